"""Whatever a user holds images as (paths, PIL images or arrays), turned into pixels."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from cscl.data.images import flatten, read_image, refusals, to_pixels
from cscl.data.sources import Entry
from cscl.errors import CsclError
from cscl.progress import progress

Picture = str | Path | Image.Image | np.ndarray | Tensor | Entry
Pictures = Picture | Sequence[Picture]


def read_pictures(
    images: Pictures, side: int, convert: Callable[[Image.Image, int], Tensor] = to_pixels
) -> Tensor:
    """(B, C, side, side) uint8. One image alone counts as a sequence of one.

    Arrays are (H, W), or have 1, 3 or 4 channels first or last, as uint8 or floats from 0 to 1.
    Every image is tried, so that one error names all the bad ones.
    """
    sequence: Any = [images] if _is_one(images) else images
    pixels, problems = [], []
    for index, image in enumerate(progress(sequence, "Reading")):
        name = str(image) if isinstance(image, str | Path | Entry) else f"image {index}"
        try:
            pixels.append(convert(_open(image), side))
        except Exception as error:
            problems.append((name, error))
    if problems or not pixels:
        raise CsclError(
            f"Cannot use {refusals(problems)}." if problems else "No images were given."
        )
    return torch.stack(pixels)


def _is_one(images: Any) -> bool:
    if isinstance(images, np.ndarray | Tensor) and images.dtype != object:
        if isinstance(images, Tensor) and images.ndim == 3 and len(images) in (3, 4):
            raise CsclError(
                f"A tensor of shape {tuple(images.shape)} could be one colour image or several "
                "grey ones. Pass [tensor] for one, or list(tensor) for several."
            )
        return images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4))
    return isinstance(images, str | Path | Image.Image | Entry)


def _open(image: Any) -> Image.Image:
    if isinstance(image, Entry):
        return image.read()
    if isinstance(image, str | Path):
        return read_image(image)
    if isinstance(image, Image.Image):
        return flatten(image)
    array = image.detach().cpu().numpy() if isinstance(image, Tensor) else np.asarray(image)
    if array.ndim == 3 and array.shape[2] not in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise CsclError(f"an array of shape {array.shape} is not an image")
    if array.dtype != np.uint8:
        if not (array.dtype.kind in "fb" and ((array >= 0) & (array <= 1)).all()):
            raise CsclError("arrays must be uint8, or floats from 0 to 1")
        array = (255.0 * array).round().astype(np.uint8)
    return flatten(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))
