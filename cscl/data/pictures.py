"""Whatever a user holds images as (paths, PIL images or arrays), turned into pixels."""

import math
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from cscl.data.images import flatten, read_image, refusals, to_pixels
from cscl.data.sources import Entry
from cscl.errors import CsclError
from cscl.progress import progress

ImageLike = str | Path | Image.Image | np.ndarray | Tensor | Entry
ImagesLike = ImageLike | Iterable[ImageLike]

UNZIP = "Part images from their labels with: images, labels = zip(*dataset)"


def read_pictures(
    images: ImagesLike, side: int, convert: Callable[[Image.Image, int], Tensor] = to_pixels
) -> Tensor:
    """(B, C, side, side) uint8. One image alone counts as a sequence of one.

    Arrays are (H, W), or have 1, 3 or 4 channels first or last, as integers from 0 to 255 or floats
    from 0 to 1. Every image is tried, so that one error names all the bad ones.
    """
    pixels, problems = [], []
    for index, image in enumerate(progress(_each(images), "Reading")):
        if isinstance(image, tuple | list) and len(image) == 2 and isinstance(image[0], ImageLike):
            raise CsclError(f"These are pairs, not images. {UNZIP}")
        name = str(image) if isinstance(image, str | PathLike | Entry) else f"image {index}"
        try:
            pixels.append(convert(_open(image), side))
        except Exception as error:
            problems.append((name, error))
    if problems or not pixels:
        raise CsclError(
            f"Cannot use {refusals(problems)}." if problems else "No images were given."
        )
    return torch.stack(pixels)


def _each(images: Any) -> Iterable[Any]:
    """The images one by one. Where that could be done in two ways, the user is asked which."""
    if isinstance(images, DataLoader):
        raise CsclError(f"A DataLoader gives batches, not images. Use its .dataset. {UNZIP}")
    if isinstance(images, Dataset) and not isinstance(images, Iterable):
        return (images[index] for index in range(len(images)))  # type: ignore[arg-type]
    if isinstance(images, str | Entry) or not isinstance(images, Iterable):
        return [images]
    if not hasattr(images, "__array__"):
        return images
    if isinstance(images, Tensor) and images.ndim == 3 and len(images) in (3, 4):
        raise CsclError(
            f"A tensor of shape {tuple(images.shape)} could be one colour image or several "
            "grey ones. Pass [tensor] for one, or list(tensor) for several."
        )
    array = _as_array(images)
    if array.dtype.kind in "OU":  # of paths or images, perhaps as a table's one column
        return array.ravel() if array.shape[1:] in ((), (1,)) else array
    if array.ndim == 2 and _is_flattened(array):
        raise CsclError(
            f"An array of shape {array.shape} looks like one flattened image to a row. Pass "
            "array.reshape(-1, height, width), with the channels too if it is in colour. If it is "
            "one grey image, pass [array]."
        )
    is_one = array.ndim < 3 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    return [array] if is_one else array


def _is_flattened(array: np.ndarray) -> bool:
    """Whether (n, d) is n images, as scikit-learn holds them, and not one.

    Shape alone cannot tell 100 digits of 8 × 8 from a page of 100 × 64. But a picture's row is like
    the next one, and a flattened image is like itself moved along by its width.
    """
    n, d = array.shape
    if d < 32 or not n:
        return False
    square = any(channels * math.isqrt(d // channels) ** 2 == d for channels in (1, 3))
    aspect = max(n / d, d / n)
    if n < (24 if square else 8) or (square and aspect > 20):
        return True

    def change(values: np.ndarray, shift: int, axis: int) -> float:
        return float(np.square(values - np.roll(values, shift, axis)).mean())

    columns = array[:, :: 1 + d // 512].astype(np.float32)
    if change(columns, 1, 0) < 0.5 * change(columns, min(n // 2, 8), 0):
        return False
    rows = array[:: 1 + n // 512].astype(np.float32)
    widths = (width for width in range(8, d // 8 + 1) if d % width == 0)
    is_static = change(rows, 1, 1) > 0.05 * rows.max() ** 2  # as shuffled pixels are
    return (square and aspect > 3 and is_static) or any(
        change(rows, width, 1) < 0.75 * change(rows, width // 2, 1) for width in widths
    )


def _as_array(image: Any) -> np.ndarray:
    if isinstance(image, Tensor):
        return (image.float() if image.is_floating_point() else image).numpy(force=True)
    return np.asarray(image)


def _open(image: Any) -> Image.Image:
    if isinstance(image, Entry):
        return image.read()
    if isinstance(image, str | PathLike):
        if (path := Path(image).expanduser()).is_dir():
            raise CsclError('a folder: give its images, as in sorted(Path(folder).glob("*.png"))')
        return read_image(path)
    if isinstance(image, Image.Image):
        return flatten(image)
    array = _as_array(image)
    if array.dtype.kind not in "buif":
        raise CsclError(f"{type(image).__name__} is not an image: give a path, PIL image or array")
    if array.ndim == 3 and array.shape[2] not in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise CsclError(
            f"an array of shape {array.shape} is not an image: reshape it to (height, width) or "
            "(height, width, 3)"
        )
    if array.dtype != np.uint8:
        white = 255 if array.dtype.kind in "ui" else 1
        if not ((array >= 0) & (array <= white)).all():
            raise CsclError(
                "arrays must be integers from 0 to 255, or floats from 0 to 1: divide by the value "
                "of white, and undo any normalisation"
            )
        array = (255 / white * array).round().astype(np.uint8)
    return flatten(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))
