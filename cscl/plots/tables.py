"""A table as a picture, in which published and measured rows cannot be mistaken for each other."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from cscl.plots.diagrams import tint
from cscl.plots.style import GREEN, GREY, INK, Picture, canvas
from cscl.plots.words import listing, titled

NOT_RUN, NOT_GIVEN = "not run", "not given"
LINE, GAP = 0.3, 0.28  # inches


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    published: Sequence[Sequence[str]]
    measured: Sequence[Sequence[str]]
    note: str


def table(contents: Table) -> Picture:
    rows = [contents.header, *contents.published, *contents.measured]
    widths = [GAP + max(map(_inches, column)) for column in zip(*rows, strict=True)]
    width = max(sum(widths) + 0.3, 1.1 * _inches(contents.title) + 0.5)
    lefts = list(accumulate(widths, initial=0.25))
    note = textwrap.wrap(contents.note, int(15.2 * (width - 0.5)))
    y = LINE * (len(rows) + 2) + 0.17 * len(note) + 0.85
    figure, ax = canvas(width, y)
    ax.text(0.25, y - 0.3, contents.title, fontsize=11, weight="bold", color=INK)
    y -= 0.85
    for left, heading in zip(lefts, contents.header, strict=False):
        ax.text(left, y + 0.08, heading, weight="bold", color=INK, linespacing=1.1)

    for label, group, colour in (
        ("Published", contents.published, GREY),
        ("Measured here", contents.measured, GREEN),
    ):
        height = LINE * (1 + len(group))
        ax.add_patch(Rectangle((0.12, y), width - 0.24, -height, fc=tint(colour, 0.1), lw=0))
        ax.add_patch(Rectangle((0.12, y), width - 0.24, -LINE, fc=tint(colour, 0.35), lw=0))
        ax.text(0.25, y - LINE / 2, label, va="center", weight="bold", color=INK)
        for row in group:
            y -= LINE
            for left, cell in zip(lefts, row, strict=False):
                absent = cell in (NOT_RUN, NOT_GIVEN)
                style, ink = ("italic", "#666666") if absent else ("normal", INK)
                ax.text(left, y - LINE / 2, cell, va="center", style=style, color=ink)
        y -= LINE
    ax.text(0.25, y - 0.1, "\n".join(note), va="top", fontsize=8.5, color="#444444")
    return figure.described(
        titled("A table", contents.title),
        f"Columns: {', '.join(filter(None, contents.header))}",
        f"Published: {_read_out(contents.published)}",
        f"Measured here: {_read_out(contents.measured)}",
    )


def _read_out(rows: Sequence[Sequence[str]]) -> str:
    return listing(", ".join(cell or "blank" for cell in row) for row in rows)


def _inches(text: str) -> float:
    font = FontProperties(size=10, weight="bold")
    lines = text.splitlines() or [" "]
    return max(text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines) / 72
