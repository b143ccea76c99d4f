"""Handwriting as people photograph it, and what each way of doing so costs in accuracy.

`python -m scripts.handwriting` prints one JSON document. The examples are always clean drawings,
and only the queries are rendered. Choose settings with `--split val`.
"""

import argparse
import io
import json
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy import ndimage
from torch import Tensor

from cscl.aha import load_encoder
from cscl.aha.vision import SIDE
from cscl.data import open_catalogue
from cscl.data.characters import read_characters
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.provenance import provenance
from cscl.scamnet import load_model
from cscl.scamnet.examples import Examples

WAYS, ROUNDS, SEED = 20, 5, 0
Colour = tuple[int, int, int]
Rendering = Callable[[Image.Image, np.random.Generator], Image.Image]


@dataclass(frozen=True)
class Page:
    """A recipe for a photograph of a drawing. Call it with a drawing and a generator."""

    shape: tuple[int, int] = (800, 600)
    size: int = 480  # of the drawing, with its margins
    wander: float = 0  # from the middle: 1 is anywhere on the page
    pen: float | None = None  # in the drawing's pixels. Omniglot's is 5.
    paper: Colour = (215, 215, 215)
    ink: Colour = (40, 40, 40)
    pencil: bool = False  # grainy, and pressed unevenly
    ruling: str = ""  # "lines" or "squares"
    rule: Colour = (140, 160, 200)
    specks: int = 0
    clutter: tuple[str, ...] = ()  # see `_add_clutter`
    shadow: str = ""  # "half", "band" or "hand"
    penumbra: float = 2  # pixels
    depth: float = 0.45  # the share of the light that the shadow takes
    vignette: float = 0
    blur: float = 0
    noise: float = 0
    jpeg: int | None = None  # quality
    tight: bool = False

    def __call__(self, drawing: Image.Image, rng: np.random.Generator) -> Image.Image:
        ink = self._ink(drawing, rng)
        page = Image.new("RGB", ink.size if self.tight else self.shape, self.paper)
        if self.ruling:
            _add_ruling(page, self.ruling, self.rule, rng)
        room = np.subtract(page.size, ink.size) / 2
        page.paste(
            self.ink, tuple((room * (1 + self.wander * rng.uniform(-1, 1, 2))).astype(int)), ink
        )
        for x, y in rng.uniform(0, page.size, (self.specks, 2)):
            ImageDraw.Draw(page).circle((x, y), rng.uniform(1, 2.5), (30, 30, 30))
        for kind in self.clutter:
            _add_clutter(page, kind, rng)
        if self.shadow or self.vignette:
            page.paste("black", mask=self._darkness(page.size, rng))
        if self.blur:
            page = page.filter(ImageFilter.BoxBlur(self.blur))
        if self.noise:
            grain = np.roll(_grain(page.size), rng.integers(10**6))
            noisy = np.asarray(page) + (self.noise * grain).astype(np.int16)[..., None]
            page = Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
        if self.jpeg:
            page.save(file := io.BytesIO(), "JPEG", quality=self.jpeg)
            page = Image.open(file).convert("RGB")
        return page

    def _ink(self, drawing: Image.Image, rng: np.random.Generator) -> Image.Image:
        ink = ImageOps.invert(drawing).resize((self.size, self.size))
        if self.pen:
            ink = _redraw(drawing, self.pen, self.size)
        if self.pencil:
            pressure = Image.fromarray(rng.integers(150, 256, (6, 6), np.uint8)).resize(ink.size)
            grain = rng.uniform(0.5, 1, ink.size) * np.asarray(pressure) / 255
            ink = Image.fromarray((np.asarray(ink) * grain).astype(np.uint8))
        return ink.crop(ink.point(lambda v: v > 60).getbbox()) if self.tight else ink

    def _darkness(self, shape: tuple[int, int], rng: np.random.Generator) -> Image.Image:
        """Shadows fall across the middle of the page."""
        width, height = shape[0] // 2, shape[1] // 2
        y, x = np.ogrid[-height : height : height * 1j, -width : width : width * 1j]
        angle = rng.uniform(0, 2 * np.pi)
        across = (x * np.cos(angle) + y * np.sin(angle)).astype("f4") + rng.uniform(-40, 40)
        along = (y * np.cos(angle) - x * np.sin(angle)).astype("f4")
        inside = {
            "": lambda: np.float32(-np.inf),
            "half": lambda: across,
            "band": lambda: 60 - abs(across),
            "hand": lambda: 130 - np.hypot(across, along.clip(max=0)),
        }[self.shadow]()
        light = 1 - self.depth * np.clip(0.5 + inside / self.penumbra, 0, 1)
        light = light * (1 - self.vignette * (x**2 + y**2) / (width**2 + height**2))
        darkness = Image.fromarray((255 * (1 - light)).astype(np.uint8))
        return darkness.resize(shape, Image.Resampling.BILINEAR)


@cache
def _grain(shape: tuple[int, int]) -> np.ndarray:
    return np.random.default_rng(SEED).standard_normal(shape[::-1], np.float32)


def _redraw(drawing: Image.Image, pen: float, size: int) -> Image.Image:
    """Thin the strokes to their centre lines, and go over those with another pen."""
    lines = np.pad(_centre_lines(drawing.tobytes(), drawing.size), 1)
    scale, ink = size / drawing.width, Image.new("L", (size, size))
    draw = ImageDraw.Draw(ink)
    for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1)):
        for y, x in np.argwhere(lines & np.roll(lines, (-dy, -dx), (0, 1))) - 0.5:
            ends = [scale * x, scale * y, scale * (x + dx), scale * (y + dy)]
            draw.line(ends, 255, max(1, round(scale * min(pen, 2))))
    for y, x in np.argwhere(lines) - 0.5:
        draw.circle((scale * x, scale * y), max(0, scale * pen / 2 - 0.5), 255)
    return ink


@cache
def _centre_lines(pixels: bytes, shape: tuple[int, int]) -> np.ndarray:
    """Zhang and Suen's thinning, which here leaves a point where a dot would vanish."""
    ink = np.frombuffer(pixels, np.uint8).reshape(shape[::-1]) < 128
    lines = np.pad(ink, 1)
    around = ((1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1))
    for step in range(10):
        ring = np.stack([np.roll(lines, shift, (0, 1)) for shift in around])
        north, east, south, west = np.roll(ring, 4 * (step % 2), 0)[::2]
        simple = (~ring & np.roll(ring, 1, 0)).sum(0) == 1
        lines &= ~(simple & (abs(ring.sum(0) - 4) <= 2) & ~(east & south & (north | west)))
    lines = lines[1:-1, 1:-1]
    for rows, columns in ndimage.find_objects(ndimage.label(ink)[0]):
        if not lines[rows, columns].any():
            lines[(rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2] = True
    return lines


def _add_ruling(page: Image.Image, kind: str, colour: Colour, rng: np.random.Generator) -> None:
    """Up to 4 degrees off the level, and not quite parallel, as a camera sees them."""
    draw, far = ImageDraw.Draw(page), max(page.size)
    gap, tilt = rng.uniform(35, 70), far * rng.uniform(-0.07, 0.07)
    for at in np.arange(-rng.uniform(gap, 2 * gap), 1.1 * far, gap):
        draw.line([0, at, far, 1.01 * at + tilt], colour, 2)
        if kind == "squares":
            draw.line([at, 0, 1.01 * at - tilt, far], colour, 2)
    if kind == "lines":
        draw.line([0.12 * far, 0, 0.12 * far - tilt, far], (200, 90, 90), 2)


def _add_clutter(page: Image.Image, kind: str, rng: np.random.Generator) -> None:
    draw, (width, height) = ImageDraw.Draw(page), page.size
    if kind == "edge":
        draw.rectangle([0, 0, int(rng.integers(2, max(4, width // 80))), height], (25, 25, 25))
    elif kind == "frame":
        draw.rectangle([0, 0, width - 1, height - 1], None, (0, 0, 0), int(rng.integers(2, 12)))
    elif kind == "title":
        draw.rectangle([0, 0, width, 36], (45, 45, 55))
        draw.text((12, 8), "untitled.png - Paint      File  Edit  View", "white", font_size=17)
    elif kind == "holes":
        for y in (0.25 * height, 0.75 * height):
            draw.circle((35, y), 14, (30, 30, 30))
    elif kind == "caption":
        draw.text((width - 190, height - 35), "Scanned 12 March, p. 3", (40, 40, 40), font_size=15)
    else:  # a strip of wooden "desk" on the right, or a "table" all round
        wood = Image.fromarray(rng.integers(50, 110, (60, 6), np.uint8)).resize(page.size)
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
        inward = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * rng.uniform(5, (130, 60), (4, 2))
        if kind == "desk":
            inward *= [[0, 0], [1, 0], [1, 0], [0, 0]]
        mask = Image.new("L", page.size, 255)
        ImageDraw.Draw(mask).polygon((corners + inward).ravel().tolist(), 0)
        page.paste(ImageOps.colorize(wood, "black", (255, 190, 130)), mask=mask)


def on_transparency(colour: str) -> Rendering:
    def render(drawing: Image.Image, rng: np.random.Generator) -> Image.Image:
        layer = Image.new("RGBA", drawing.size, colour)
        layer.putalpha(ImageOps.invert(drawing))
        return layer

    return render


DIGITAL = Page((105, 105), 105, paper=(255, 255, 255), ink=(0, 0, 0))
PHONE = Page(vignette=0.35, blur=1, noise=5, jpeg=70, wander=0.5, size=400)
PENCIL = replace(PHONE, pencil=True, ink=(95, 95, 100), pen=2)
BOARD = replace(PHONE, paper=(40, 65, 50), ink=(235, 235, 225), pencil=True)
RENDERINGS: dict[str, Rendering] = {
    "clean": lambda drawing, rng: drawing,
    "white on black": lambda drawing, rng: ImageOps.invert(drawing),
    "mask of 0 and 1": lambda drawing, rng: drawing.point(lambda v: v < 128),
    "black on transparency": on_transparency("black"),
    "white on transparency": on_transparency("white"),
    "yellow on transparency": on_transparency("yellow"),
    "28 pixels, light on dark": lambda drawing, rng: ImageOps.invert(drawing).resize((28, 28)),
    "tight crop": replace(DIGITAL, tight=True),
    "tight crop, photographed": replace(PHONE, tight=True),
    "tight crop, thin pen": replace(PHONE, tight=True, pen=1.5),
    "small scan with an edge": replace(DIGITAL, clutter=("edge",)),
    "a fine pen on a screen": replace(DIGITAL, shape=(420, 420), size=420, pen=2.3),
    "pen x 0.2": replace(DIGITAL, pen=1),
    "pen x 2": replace(DIGITAL, pen=10),
    "pen x 3": replace(DIGITAL, pen=15),
    "plain page": Page(),
    "small, off centre": Page(size=100, wander=1),
    "specks": Page(specks=30),
    "small, with specks": Page(size=130, specks=10, wander=0.8),
    "scanner's edge": Page(size=160, clutter=("edge",)),
    "black frame": Page(clutter=("frame",)),
    "title bar": Page(clutter=("title",)),
    "strip of desk": Page(clutter=("desk",)),
    "punched holes and a caption": Page(size=300, clutter=("holes", "caption")),
    "hard shadow": Page(shadow="half"),
    "soft shadow": Page(shadow="half", penumbra=120),
    "deep shadow": replace(PHONE, shadow="half", penumbra=10, depth=0.7),
    "band of shadow": Page(shadow="band", penumbra=6),
    "phone": PHONE,
    "phone, heavy noise and JPEG": replace(PHONE, noise=20, jpeg=25),
    "phone, out of focus": replace(PHONE, blur=9),
    "phone, ballpoint": replace(PHONE, pen=0.8, ink=(30, 50, 150)),
    "phone, marker, shadow": replace(PHONE, pen=10, shadow="half", penumbra=20),
    "phone, yellow ink": replace(PHONE, ink=(225, 210, 40)),
    "phone, red on green": replace(PHONE, paper=(70, 150, 80), ink=(230, 70, 70)),
    "phone, ruled": replace(PHONE, ruling="lines", pen=2),
    "phone, black squares": replace(PHONE, ruling="squares", rule=(40, 40, 40), pen=2),
    "phone, page on a table": replace(PHONE, clutter=("table",), size=300, pen=2),
    "chalk, shadow": replace(BOARD, shadow="half", penumbra=20),
    "pencil": PENCIL,
    "pencil, tight crop": replace(PENCIL, tight=True, pen=3),
    "pencil, squared": replace(PENCIL, ruling="squares"),
    "pencil, hand's shadow": replace(PENCIL, shadow="hand", penumbra=15),
    "ballpoint, ruled, desk, shadow, specks": replace(
        PHONE, pen=1.2, ruling="lines", clutter=("desk",), shadow="hand", penumbra=15, specks=10
    ),
    "pencil, squared, table, shadow, specks": replace(
        PENCIL, ruling="squares", clutter=("table",), shadow="band", penumbra=15, specks=10
    ),
}


class Judge:
    """Both models, each holding the clean examples of the same 20-way one-shot episodes."""

    def __init__(self, examples: Sequence[Sequence[Image.Image]]) -> None:
        """`examples[round][character]`. Each round deals every character into one episode."""
        self.encoder, model = load_encoder("characters"), load_model("omniglot")
        self.sides = {"characters": SIDE, "omniglot": model.backbone.config.stored_size}
        self.episodes, generator = [], torch.Generator().manual_seed(SEED)
        for drawings in examples:
            features = self.encoder.perceive(read_characters(drawings, SIDE)).features
            pixels = read_characters(drawings, self.sides["omniglot"])
            for who in torch.randperm(len(drawings), generator=generator).view(-1, WAYS):
                self.episodes.append(
                    (who, features[who], Examples(model, pixels[who], range(WAYS)))
                )

    def marks(self, model: str, pixels: Tensor) -> np.ndarray:
        """For each query, the percentage of its episodes in which it was right."""
        seen = self.encoder.perceive(pixels).features if model == "characters" else None
        right = torch.zeros(len(pixels))
        for who, features, examples in self.episodes:
            if seen is None:
                scores = examples.answer(pixels[who]).probabilities
            else:
                scores = seen[who] @ features.T
            right[who] += scores.argmax(1) == torch.arange(WAYS)
        return 100 * right.numpy() / ROUNDS


def try_reading(image: Image.Image, side: int, clean: bool) -> Tensor:
    """All black where the picture is refused."""
    try:
        return read_characters([image], side, clean)[0]
    except CsclError:
        return torch.zeros(1, side, side, dtype=torch.uint8)


def measure(dataset: str, split: str, characters: int, names: Sequence[str]) -> dict[str, Any]:
    """One query a character, so that queries are independent samples. A refusal is an error."""
    catalogue = open_catalogue(dataset, split)
    catalogue = catalogue.sample(min(characters, len(catalogue.classes)) // WAYS * WAYS)
    rng = np.random.default_rng(SEED)
    chosen = np.stack([rng.permutation(m.numpy())[: 1 + ROUNDS] for m in catalogue.members], 1)
    queries, *examples = [[catalogue.entries[index].read() for index in row] for row in chosen]
    judge, results, baseline = Judge(examples), {}, dict[str, np.ndarray]()
    ways_in = [(model, clean) for model in judge.sides for clean in (True, False)]
    for name in dict.fromkeys(["clean", *names]):
        rng, seconds, area = np.random.default_rng(SEED), 0.0, 0
        read: dict[tuple[str, bool], list[Tensor]] = {way: [] for way in ways_in}
        for query in queries:
            image = RENDERINGS[name](query, rng)
            area += image.width * image.height
            for model, clean in ways_in:
                start = time.process_time()
                read[model, clean].append(try_reading(image, judge.sides[model], clean))
                seconds += clean * (time.process_time() - start) / len(judge.sides)
        row: dict[str, Any] = {
            "ms_per_image": round(1e3 * seconds / len(queries), 2),
            "ms_per_megapixel": round(1e9 * seconds / area, 1),
            "refused": sum(not pixels.any() for pixels in read["characters", True]),
        }
        for model in judge.sides:
            on, off = (torch.stack(read[model, clean]) for clean in (True, False))
            marks = judge.marks(model, on) * on.flatten(1).any(1).numpy()
            loss = Estimate.of(baseline.setdefault(model, marks) - marks)
            row[model] = Estimate.of(marks).as_json() | {
                "loss": loss.mean,
                "loss_ci95": loss.ci95,
                "without_clean_up": Estimate.of(judge.marks(model, off)).as_json(),
            }
        results[name] = row
    command = " ".join(["python -m scripts.handwriting", *sys.argv[1:]])
    return {
        "provenance": provenance(command, SEED, str(catalogue), torch.device("cpu")),
        "ways": WAYS,
        "queries": len(queries),
        "episodes": len(judge.episodes),
        "renderings": results,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="omniglot")
    parser.add_argument("--split", default="test")
    parser.add_argument("--characters", type=int, default=200, help="one query of each")
    parser.add_argument("--only", nargs="+", choices=RENDERINGS, default=RENDERINGS, metavar="NAME")
    given = parser.parse_args()
    print(json.dumps(measure(given.dataset, given.split, given.characters, given.only), indent=1))


if __name__ == "__main__":
    main()
