"""A picture that was drawn earlier, on data that the reader may not have."""

from pathlib import Path

from matplotlib.image import imread

from cscl.plots.style import Picture, picture


def stored_picture(path: str | Path, description: str) -> Picture:
    """A PNG file, pixel for pixel, with a description for those who cannot see it."""
    pixels = imread(path)
    figure = picture(pixels.shape[1] / 100, pixels.shape[0] / 100)
    figure.figimage(pixels, resize=True)
    return figure.described(description)
