"""The one image reader: whatever a file holds, out comes what a person sees on opening it."""

from pathlib import Path
from typing import IO

import numpy as np
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener
from torch import Tensor

from cscl.errors import CsclError, listing

register_heif_opener()

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
    | {".heic", ".heif", ".pbm", ".pgm", ".ppm"}
)
# Pillow picks a decoder by content. Naming them keeps out those that start other programs.
DECODERS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF", "PPM")
MOST_PIXELS = 80_000_000


def read_image(file: Path | str | IO[bytes]) -> Image.Image:
    """Decode a file, and `flatten` it."""
    with Image.open(file, formats=DECODERS) as opened:
        if opened.width * opened.height > MOST_PIXELS:
            raise CsclError(f"{opened.width} × {opened.height} pixels is over {MOST_PIXELS:,}")
        opened.draft(None, (1024, 1024))  # no model needs more, and a JPEG then decodes sooner
        return flatten(opened)


def unreadable(name: object, error: Exception) -> str:
    """One item in a list of bad images. Decoders raise many kinds of error, and each means that."""
    return f"{name} ({'not an image' if isinstance(error, UnidentifiedImageError) else error})"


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
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip at 255
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    if image.mode == "F":
        image = Image.fromarray((np.asarray(image) * 255).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def to_pixels(image: Image.Image, size: int, channels: int = 3) -> Tensor:
    """Stretch an image to a square: (channels, size, size), uint8."""
    square = image.resize((size, size), Image.Resampling.BICUBIC)
    pixels = np.array(square.convert("L" if channels == 1 else "RGB"))
    return torch.from_numpy(pixels.reshape(size, size, channels)).permute(2, 0, 1)


def to_unit_range(images: Tensor) -> Tensor:
    """Pixels as floats from 0 (black) to 1 (white), whether they come as uint8 or as such."""
    return images / 255 if images.dtype == torch.uint8 else images.float()
