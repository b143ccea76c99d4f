"""The one image reader: whatever a file holds, out comes what a person sees on opening it."""

import re
import warnings
from contextlib import nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import torch
from PIL import Image, ImageOps, TiffImagePlugin, UnidentifiedImageError
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from pillow_heif import register_heif_opener
from torch import Tensor

from cscl.errors import CsclError, listing

register_heif_opener()
# Grey TIFFs of 64-bit floats, NumPy's default, which Pillow can decode but does not list.
TiffImagePlugin.OPEN_INFO.setdefault((b"II", 1, (3,), 1, (64,), ()), ("F", "F;64F"))

# Pillow picks a decoder by content. Naming them keeps out those that start other programs.
DECODERS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF", "PPM")
MOST_PIXELS, MOST_JPEG_PIXELS = 80_000_000, 250_000_000
# Pillow refuses twice this. It judges a JPEG by its full size, although we read it smaller.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_JPEG_PIXELS // 2)
PALE = 190  # a lighter grey hardly shows on white


def read_image(file: Path | str | IO[bytes]) -> Image.Image:
    """Decode a file, and `flatten` it."""
    with (
        Path(file).open("rb") if isinstance(file, str | PathLike) else nullcontext(file) as stream,
        warnings.catch_warnings(action="ignore"),  # Pillow's are of size and of metadata
    ):
        opened = _open(stream)
        _require_size(opened, MOST_JPEG_PIXELS if opened.format == "JPEG" else MOST_PIXELS)
        opened.draft(None, (1024, 1024))  # no model needs more, and a JPEG then decodes sooner
        _require_size(opened, MOST_PIXELS)
        deep_colour = any(re.search("RGB.?;16[BLN]", str(tile.args)) for tile in opened.tile)
        image = flatten(opened)
    # Of 16-bit colour Pillow keeps the high byte, which a camera of 10 to 14 bits does not fill.
    if deep_colour and 0 < (high := int(np.asarray(image).max())) < 64:
        white = next(white for white in (3, 15, 63) if high <= white)
        return image.point(lambda value: value * 255 // white)
    return image


def _open(stream: IO[bytes]) -> ImageFile:
    stream.seek(0)
    signature = stream.read(4)
    stream.seek(0)
    try:
        if signature.startswith(b"\xff\xd8\xff"):
            with suppress(SyntaxError):  # as a plain JPEG, even if a phone has added more frames
                return JpegImageFile(stream)
        return Image.open(stream, formats=DECODERS)
    except Image.DecompressionBombError as error:
        raise CsclError(f"it has over {MOST_PIXELS:,} pixels: save it smaller") from error
    except UnidentifiedImageError as error:
        if signature in TiffImagePlugin.PREFIXES:
            raise CsclError(
                "a TIFF that is damaged or of a rare kind, such as colour in floats: save it as PNG"
            ) from error
        raise


def _require_size(image: Image.Image, most: int) -> None:
    if image.width * image.height > most:
        raise CsclError(f"{image.width} × {image.height} pixels is over {most:,}: save it smaller")


def refusals(problems: list[tuple[str, Exception]]) -> str:
    """Bad images, with each reason once: "a.png, b.png (not an image); c.png (it is blank)"."""
    names: dict[str, list[str]] = {}
    for name, error in problems:
        names.setdefault(_reason(error), []).append(name)
    return "; ".join(f"{listing(bad, 50)} ({reason})" for reason, bad in names.items())


def _reason(error: Exception) -> str:
    """Without the file's name or a count of bytes, which would make each file's reason its own."""
    if isinstance(error, UnidentifiedImageError):
        return "not an image"
    if "truncated" in str(error).lower() and not getattr(error, "strerror", None):
        return "image file is truncated"
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def flatten(image: Image.Image) -> Image.Image:
    """A copy that is upright, opaque, and 8-bit grey or RGB."""
    # Pillow holds a TIFF's unsigned 32-bit values as signed ones.
    tags = getattr(image, "tag_v2", None)
    unsigned = tags is not None and tags.get(TiffImagePlugin.SAMPLEFORMAT, (1,)) == (1,)
    image = _upright(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.asarray(image)
        image = Image.fromarray(_eight_bit(values.astype(np.uint32) if unsigned else values))
    elif image.mode == "L" and image.getextrema() == (0, 1):  # a mask
        image = image.point(lambda value: 255 * value)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if _is_pale_ink(image):
            black = Image.new("L", image.size)
            image = Image.merge("RGBA", (black, black, black, image.getchannel("A")))
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _upright(image: Image.Image) -> Image.Image:
    """Broken EXIF, for which Pillow has many errors, is no reason to refuse sound pixels."""
    image = image.copy()
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        ImageOps.exif_transpose(image, in_place=True)
    image.info.pop("exif", None)  # so that it is never turned twice
    return image


def _eight_bit(values: np.ndarray) -> np.ndarray:
    """A deep file seldom says which value is white, so take the least usual one that fits."""
    overshoot = 0.3 if values.dtype.kind == "f" else 0  # resampling leaves floats out of range
    values = values.astype(float)
    known = np.abs(values) < 1e30  # NaN, infinity and the largest float all stand for "no data"
    if not known.any():
        raise CsclError("none of its pixels is a number")
    if not known.all():
        values[~known] = np.median(values[known])
    low, high = values.min(), values.max()
    if low < -overshoot * high:  # signed, so there is no agreed black either
        values = 255 * (values - low) / (high - low or 1)
    elif 1 / 255 < high <= 1 + overshoot:
        values = 255 * values
    elif high < 32:  # on any usual scale it would be all but black
        values = 255 * values / (high or 1)
    elif high < 2**16 and (high >= 2**14 or not (values % 257).any()):  # 16 bits, however dark
        values = values / 257
    elif high > 255 * (1 + overshoot):  # 10, 12, 14 or over 16 bits, of which we keep the top 8
        bits = next((n for n in (10, 12, 14) if high < 2**n), int(high).bit_length())
        values = values // 2.0 ** (bits - 8)
    return values.round().clip(0, 255).astype(np.uint8)


def _is_pale_ink(image: Image.Image) -> bool:
    """Whether an RGBA image holds strokes that a white page would hide.

    Ink is thin, and has few shades. A cut-out photograph, or paper with clear corners, is neither.
    """
    alpha = np.asarray(image.getchannel("A"))
    if alpha.min() >= alpha.max() / 2:  # there is no clear background
        return False
    solid, grey = alpha >= 0.9 * alpha.max(), np.asarray(image.convert("L"))
    shades = grey[solid]
    if (pale := (shades > PALE).mean()) < 0.05:
        return False
    around = np.pad(solid, 1)
    rim = solid & ~(around[2:, 1:-1] & around[:-2, 1:-1] & around[1:-1, 2:] & around[1:-1, :-2])
    extent = 1 + max(np.ptp(solid.any(axis).nonzero()) for axis in (0, 1))
    thin = 2 * len(shades) / rim.sum() < 0.2 * extent  # a stroke's area is its width × half its rim
    if pale > 0.999:
        return bool(thin or np.ptp(shades) < 8)
    # Several pens, of which some are pale. An outline or a halo would have the whole rim.
    few_shades = np.sort(np.bincount(shades))[-6:].sum() > 0.9 * len(shades)
    return bool(thin and few_shades and 0.05 < (grey[rim] > PALE).mean() < 0.99)


def to_pixels(image: Image.Image, size: int, channels: int = 3) -> Tensor:
    """Stretch an image to a square: (channels, size, size), uint8."""
    square = image.resize((size, size), Image.Resampling.BICUBIC)
    pixels = np.array(square.convert("L" if channels == 1 else "RGB"))
    return torch.from_numpy(pixels.reshape(size, size, channels)).permute(2, 0, 1)


def to_unit_range(images: Tensor) -> Tensor:
    """Pixels as floats from 0 (black) to 1 (white), whether they come as uint8 or as such."""
    return images / 255 if images.dtype == torch.uint8 else images.float()
