"""A square to draw on, or to lay uploaded pictures over. pad.js has its buttons too."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import anywidget
import numpy as np
import traitlets
from PIL import Image, ImageDraw, ImageOps

from cscl.aha import Percepts

SIDE = 420  # of the picture that the strokes become
PEN = 0.045  # its width as a share of the side, about that of Omniglot's
MOST_BYTES = 100_000_000  # of one uploaded file
Stroke = list[list[float]]  # of [x, y], from 0 to 1

_TURNS = np.linspace(0.1, 1, 40)
SAMPLES = {
    "Zigzag": [[[0.15, 0.75], [0.32, 0.25], [0.5, 0.75], [0.68, 0.25], [0.85, 0.75]]],
    "Spiral": [
        (0.5 + 0.36 * _TURNS * [np.cos(11 * _TURNS), np.sin(11 * _TURNS)]).T.tolist(),
    ],
    "Ladder": [
        *([[x, 0.15], [x, 0.85]] for x in (0.33, 0.67)),
        *([[0.33, y], [0.67, y]] for y in (0.3, 0.5, 0.7)),
    ],
}


@dataclass(frozen=True)
class Upload:
    name: str
    preview: bytes  # a small JPEG
    percept: Percepts

    @classmethod
    def of(cls, name: str, image: Image.Image, percept: Percepts) -> Self:
        ImageOps.contain(image, (SIDE, SIDE)).save(file := io.BytesIO(), "JPEG", quality=90)
        return cls(name, file.getvalue(), percept)


class Pad(anywidget.AnyWidget):
    """Only Python changes its state. The browser sends each thing that was done, in order."""

    _esm = Path(__file__).with_name("pad.js").read_text(encoding="utf-8")
    strokes = traitlets.Any([]).tag(sync=True)
    pen = traitlets.Float(PEN).tag(sync=True)
    removed = traitlets.Bool(False).tag(sync=True)  # the box for the hippocampus is ticked
    samples = traitlets.Any(list(SAMPLES)).tag(sync=True)
    most_bytes = traitlets.Int(MOST_BYTES).tag(sync=True)
    preview = traitlets.Bytes().tag(sync=True)  # of the upload that lies over the drawing
    caption = traitlets.Unicode().tag(sync=True)
    uploads: tuple[Upload, ...] = ()

    def lay_over(self, uploads: tuple[Upload, ...]) -> None:
        """Show the first of `uploads`. The drawing waits underneath until the last has gone."""
        self.uploads = uploads
        more = f", and {len(uploads) - 1} more" if len(uploads) > 1 else ""
        with self.hold_sync():
            self.preview = uploads[0].preview if uploads else b""
            self.caption = uploads[0].name + more if uploads else ""


def drawing(strokes: list[Stroke]) -> Image.Image:
    page, width = Image.new("L", (SIDE, SIDE), 255), round(PEN * SIDE)
    ink = ImageDraw.Draw(page)
    for stroke in strokes:
        points = [(SIDE * x, SIDE * y) for x, y in stroke]
        ink.line(points, 0, width)
        for point in points:
            ink.circle(point, width / 2, 0)
    return page


def sample_strokes(name: str, seed: int) -> list[Stroke]:
    """One of `SAMPLES`, with a slant and a size of its own, as a hand would give it."""
    random = np.random.default_rng(seed)
    warp = np.eye(2) + random.uniform(-0.12, 0.12, (2, 2))
    return [
        ((np.array(stroke) - 0.5) @ warp + 0.5 + random.uniform(-0.02, 0.02, 2)).tolist()
        for stroke in SAMPLES[name]
    ]


def sample_drawings(seed: int) -> list[Image.Image]:
    """One of each of `SAMPLES`."""
    return [drawing(sample_strokes(name, seed)) for name in SAMPLES]
