"""A square to draw on with a mouse, a finger or a pen."""

from pathlib import Path

import anywidget
import traitlets
from PIL import Image, ImageDraw

SIDE = 420  # of the picture that the strokes become


class Pad(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("pad.js").read_text(encoding="utf-8")
    strokes = traitlets.List[list[list[float]]]().tag(sync=True)  # of [x, y], from 0 to 1
    pen = traitlets.Float(0.045).tag(sync=True)  # its width, about that of Omniglot's

    def picture(self) -> Image.Image:
        page, width = Image.new("L", (SIDE, SIDE), 255), round(self.pen * SIDE)
        ink = ImageDraw.Draw(page)
        for stroke in self.strokes:
            points = [(SIDE * x, SIDE * y) for x, y in stroke]
            ink.line(points, 0, width)
            for point in points:
                ink.circle(point, width / 2, 0)
        return page
