"""A picture that was drawn earlier, on data that the reader may not have."""

from pathlib import Path

import numpy as np
from PIL import Image

from cscl.plots.style import Picture, picture


def stored_picture(path: str | Path, description: str) -> Picture:
    """A PNG file, pixel for pixel, with a description for those who cannot see it."""
    with Image.open(path) as image:
        pixels = np.asarray(image.convert("RGB"))
    figure = picture(*(np.array(image.size) + 0.01) / 100)  # so that rounding loses no row
    figure.figimage(pixels, interpolation="nearest")
    return figure.described(description)
