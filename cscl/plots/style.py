"""One palette and one kind of figure for the whole course."""

import base64
import html
import io
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from torch import Tensor

from cscl.data.images import to_unit_range
from cscl.estimates import Estimate
from cscl.plots.words import sentences

# Okabe and Ito's colour-blind-safe palette. The first two are kept for the two systems.
HIPPOCAMPUS, NEOCORTEX = "#D55E00", "#0072B2"
GREEN, PURPLE, AMBER, SKY = "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY = "#222222", "#888888"
CLASS_COLOURS, CLASS_MARKERS = (GREEN, PURPLE, AMBER, SKY, INK), "osD^v"
LOOKS = (GREEN, "-"), (PURPLE, "--"), (AMBER, "-."), (INK, ":")  # for curves on one panel


class Picture(Figure):
    """A figure that a notebook shows once, as a cell's value. It never touches pyplot's state."""

    description = ""  # what it shows, with the numbers that matter, for those who cannot see it
    _folded = False

    def described(self, description: str, *more: str) -> Self:
        """Several parts are joined as sentences."""
        self.description = sentences(description, *more) if more else description
        return self

    def folded(self) -> Self:
        """In a notebook, it stays hidden until the reader asks. For the answer to a prediction."""
        self._folded = True
        return self

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", pil_kwargs={"compress_level": 3})
        return buffer.getvalue()

    def _repr_mimebundle_(self, **_options: Any) -> dict[str, str]:
        return notebook_output(self.png(), self.description, self._folded)


def notebook_output(png: bytes, description: str, folded: bool) -> dict[str, str]:
    """A picture by media type. JupyterLab and nbconvert give alternative text only to HTML."""
    text = base64.b64encode(png).decode()
    image = f'<img alt="{html.escape(description)}" src="data:image/png;base64,{text}">'
    if folded:
        image = f"<details><summary>Show the picture</summary>{image}</details>"
    return {"text/html": image, "image/png": text, "text/plain": description}


def picture(width: float, height: float) -> Picture:
    """An empty figure, in inches. White in both of JupyterLab's themes."""
    return Picture((width, height), dpi=100, facecolor="white")


def panels(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (6.5, 3.4),
    margins: tuple[float, float, float, float] = (0.75, 0.55, 0.2, 0.4),
    **grid: Any,
) -> tuple[Picture, np.ndarray]:
    """A figure and its axes, in a flat array. `margins` are inches: left, bottom, right, top.

    Fixed margins, because automatic layout doubles the time that a widget takes to redraw.
    """
    figure, (left, bottom, right, top), (width, height) = picture(*size), margins, size
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
    axes = figure.subplots(rows, columns, squeeze=False, **grid).ravel()
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def show_image(ax: Axes, image: Tensor, title: str = "", frame: str = GREY) -> None:
    """Draw an image (C, H, W), grey or colour, on the unit square. The title is never TeX."""
    pixels = to_unit_range(image).cpu().expand(3, -1, -1).permute(1, 2, 0).clamp(0, 1)
    ax.imshow(pixels.numpy(), extent=(0, 1, 1, 0), interpolation="bilinear")
    ax.set_title(title, fontsize=10, parse_math=False)
    ax.set_axis_off()
    width = 0.8 if frame == GREY else 3
    ax.plot(
        [0, 1, 1, 0, 0],
        [0, 0, 1, 1, 0],
        color=frame,
        lw=width,
        clip_on=False,
        scalex=False,
        scaley=False,
    )


def band(
    ax: Axes, x: ArrayLike, scores: Sequence[Estimate], colour: str, label: str, style: str = "-"
) -> None:
    """A line through the means, in a band of their 95% intervals."""
    mean, half = np.array([(score.mean, score.ci95) for score in scores]).T
    ax.plot(x, mean, style, color=colour, label=label, markersize=4)
    ax.fill_between(x, mean - half, mean + half, color=colour, alpha=0.18, linewidth=0)


def band_over(
    ax: Axes, x: ArrayLike, samples: np.ndarray, colour: str, label: str, style: str = "-"
) -> None:
    """`band`, for samples (x, subjects). One subject has no interval."""
    if samples.shape[1] == 1:
        ax.plot(x, samples[:, 0], style, color=colour, label=label, markersize=4)
    else:
        band(ax, x, Estimate.of_rows(samples), colour, label, style)


def reference_line(ax: Axes, y: float, label: str) -> None:
    ax.axhline(y, color=GREY, linestyle=":", linewidth=1)
    ax.text(
        0.995,
        y,
        label,
        color="#555555",
        fontsize=9,
        ha="right",
        va="bottom",
        transform=ax.get_yaxis_transform(),
    )
