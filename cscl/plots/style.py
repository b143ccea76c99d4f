"""One palette and one kind of figure for the whole course."""

import base64
import html
import io
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike
from PIL import Image
from torch import Tensor

from cscl.data.images import to_unit_range
from cscl.estimates import Estimate
from cscl.plots.lettering import legible, plain
from cscl.plots.words import sentences

# Okabe and Ito's colour-blind-safe palette. The first two are kept for the two systems.
HIPPOCAMPUS, NEOCORTEX = "#D55E00", "#0072B2"
GREEN, PURPLE, AMBER, SKY = "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY = "#222222", "#888888"
CLASS_COLOURS, CLASS_MARKERS = (GREEN, PURPLE, AMBER, SKY, INK), "osD^v"
LOOKS = (GREEN, "-"), (PURPLE, "--"), (AMBER, "-."), (INK, ":")  # for curves on one panel
KEYED = (0.75, 0.9, 0.2, 0.4)  # margins with room for `key_below`

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches

# A renderer remembers the size of each piece of text that it has drawn.
_renderer = lru_cache(8)(RendererAgg)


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
        renderer, buffer = _renderer(*self.canvas.get_width_height(), self.dpi), io.BytesIO()
        renderer.clear()
        self.draw(renderer)
        pixels = Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")
        pixels.save(buffer, "png", compress_level=2)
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
        _simplify(ax)
    return figure, axes


def canvas(width: float, height: float, bottom: float = 0) -> tuple[Picture, Axes]:
    """A figure, and a page over all of it whose units are inches.

    Images go on the page, because axes of their own would take longer to make than to draw.
    """
    figure = picture(width, height)
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(bottom, bottom + height))
    page.set_axis_off()
    page.set_title("", y=1)
    return figure, page


def add_panel(figure: Picture, box: Box) -> Axes:
    left, bottom, width, height = box / np.tile(figure.get_size_inches(), 2)
    return _simplify(figure.add_axes((left, bottom, width, height)))


def _simplify(ax: Axes) -> Axes:
    """Two spines and few ticks. Ticks are most of the cost of a chart."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.locator_params(nbins=5)
    ax.set_title("", y=1)  # a title with a given height needs no search for a free place
    return ax


def extent(box: Box) -> tuple[float, float, float, float]:
    """For `imshow`."""
    left, bottom, width, height = box
    return left, left + width, bottom, bottom + height


def show_image(page: Axes, box: Box, image: Tensor, title: str = "", frame: str = GREY) -> None:
    """Draw an image (C, H, W), grey or colour, in a frame."""
    pixels = to_unit_range(image).cpu().expand(3, -1, -1).permute(1, 2, 0).clamp(0, 1)
    page.imshow(pixels.numpy(), extent=extent(box), interpolation="bilinear")
    add_frame(page, box, title, frame)


def add_frame(page: Axes, box: Box, title: str = "", colour: str = GREY) -> None:
    """It is bold in any colour but grey."""
    left, bottom, width, height = box
    line = 0.8 if colour == GREY else 3
    page.add_artist(Rectangle((left, bottom), width, height, fill=False, color=colour, lw=line))
    if title:
        plain(page.text(left + width / 2, bottom + height + 0.08, title, ha="center"))


def headline(figure: Picture, text: str) -> None:
    plain(figure.suptitle(text, fontsize=11, y=1 - 0.1 / figure.get_figheight()))


def name_rows(ax: Axes, places: ArrayLike, names: Iterable[str]) -> None:
    ax.set_yticks(places, [legible(name) for name in names])
    for label in ax.get_yticklabels():
        plain(label)


def key_below(ax: Axes, **options: Any) -> None:
    """A legend under the axis's label, where no curve can cross it. It needs 0.9 inches."""
    place = ax.transAxes + ScaledTranslation(0, -0.5, ax.figure.dpi_scale_trans)
    look = {"frameon": False, "ncols": 4, "columnspacing": 1, "borderaxespad": 0} | options
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=place, **look)


def hold(axes: Collection[Axes], low: float, high: float) -> None:
    """Keep the y axes at this range while a slider moves, unless a curve would leave it."""
    curves = np.concatenate([[], *(line.get_ydata(orig=False) for ax in axes for line in ax.lines)])
    if (curves < low).any():
        low = min(ax.dataLim.y0 for ax in axes)
    if (curves > high).any():
        high = max(ax.dataLim.y1 for ax in axes)
    for ax in axes:
        ax.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))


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
