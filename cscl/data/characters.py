"""A picture of a character, however it was drawn or scanned, as dark ink on a white square."""

from functools import partial

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from torch import Tensor

from cscl.data import ink
from cscl.data.images import to_pixels
from cscl.data.pictures import ImagesLike, read_pictures
from cscl.errors import CsclError

WORKING_SIDE = 512  # larger pictures are shrunk before the ink is looked for
FRAME = 1.7  # times the character's extent
CANVAS, PEN = 105, 5.5  # pixels, about as in Omniglot, on which both encoders were trained
USUAL_PENS = (0.029, 0.08)  # of a drawing's side: the range of Omniglot and the glyphs
COARSE = 32  # in a frame of so few pixels the greys hold the shape, and redrawing would lose it
FAINTEST = 12  # shades between the ink and the paper, of 255
FINE, BLOT = 0.015, 0.2  # widths of a stroke, as shares of the picture's
LONGEST_JOURNEY, MOST_LITTER, MOST_HALF_TONES, MOST_INK = 10, 0.15, 0.42, 0.6  # for handwriting
BLANK = "it is blank"
PHOTOGRAPH = (
    'it looks like a photograph, which needs the model "photos"; '
    "if it is handwriting, light it evenly and leave a margin"
)


def read_characters(images: ImagesLike, side: int, clean: bool = True) -> Tensor:
    """(B, 1, side, side) uint8. Without `clean`, the pictures are only made grey and resized."""
    convert = character_pixels if clean else partial(to_pixels, channels=1)
    return read_pictures(images, side, convert)


def character_pixels(image: Image.Image, side: int) -> Tensor:
    """(1, side, side) uint8, from an opaque image. Refuses a blank page and a photograph."""
    step = -(-max(image.size) // WORKING_SIDE)
    page = (image if image.mode == "L" else image.convert("RGB")).reduce(step)
    grey, length = np.asarray(page.convert("L")), max(page.size)
    on_screen = ink.marks_on_flat_paper(grey)
    marks = ink.marks_on_lit_paper(page) if on_screen is None else on_screen
    strokes = ink.find_strokes(marks)
    (middle, extent), pen = _bounds(strokes), ink.pen_width(strokes)
    if step > 2 and 0 < extent < length / 8:  # shrinking left too little of it, so look closer
        half = np.add(image.size, 1) // 2
        corner = (step * middle - half / 2).clip(0, image.size - half).round()
        return character_pixels(image.crop((*corner, *corner + half)), side)
    if extent < max(2, ink.SPECK * length):
        raise CsclError(BLANK)
    if on_screen is None:
        _require_handwriting(grey, marks, strokes)

    # A clean drawing on a square page keeps its pen, and its place unless it is small.
    square = page.width == page.height
    usual = on_screen is not None and square and USUAL_PENS[0] < pen / length < USUAL_PENS[1]
    keep_pen = usual or min(length, FRAME * extent) <= COARSE
    if square and extent < length <= max(2.5 * extent, 2.1 * side):
        middle = np.divide(page.size, 2)
    else:
        length = int(FRAME * (extent if keep_pen else max(extent - pen, extent * 0.7)))
    left, top = (middle - length / 2).round()
    frame = (left, top, left + length, top + length)
    if keep_pen:
        drawing = Image.fromarray(marks * ndimage.maximum_filter(strokes, 5)).crop(frame)
        drawing = drawing if marks.max() > 127 else ImageOps.autocontrast(drawing)
    else:
        drawing = _with_usual_pen(Image.fromarray(strokes).convert("L").crop(frame), pen)
    contrast = 255 - to_pixels(ImageOps.invert(drawing), side, 1).float()
    return (255 * (1 - contrast / contrast.max().clamp(min=1))).round().byte()


def _bounds(strokes: np.ndarray) -> tuple[np.ndarray, int]:
    """The middle (x, y) of the strokes, and the longer side of the box around them."""
    low, high = np.reshape(Image.fromarray(strokes).getbbox() or (0, 0, 0, 0), (2, 2))
    return (low + high - 1) / 2, max(high - low)


def _require_handwriting(grey: np.ndarray, marks: np.ndarray, strokes: np.ndarray) -> None:
    """A page in shadow has as many shades as a photograph, but has crisp lines on bare ground."""
    (middle, extent), pen = _bounds(strokes), ink.pen_width(strokes)
    shade, thickness = np.percentile(marks[strokes], 80), pen / max(grey.shape)
    journey = strokes.sum() / pen / extent  # of the pen: 1 for a straight line
    room = 0.75 * extent + 2
    around = tuple(slice(max(0, int(at - room)), int(at + room)) for at in middle[::-1])
    marked = marks > ink.FAINT * shade
    litter = (marked[part][~strokes[part]] for part in (around, np.s_[:]))
    messy = journey > LONGEST_JOURNEY or any(x.sum() > MOST_LITTER * x.size for x in litter)
    half_tones = (marks[around][marked[around]] < ink.FIRM * shade).mean()
    smudged = thickness > FINE and half_tones > MOST_HALF_TONES
    blot = thickness > BLOT or strokes.mean() > MOST_INK
    only_noise = messy and max(shade, grey.std()) < 3 * FAINTEST
    if shade < FAINTEST or only_noise:
        raise CsclError(BLANK)
    if (messy or smudged or blot) and _has_many_shades(grey):
        raise CsclError(PHOTOGRAPH)
    if _is_edge_or_shadow(grey, strokes, journey, extent):
        raise CsclError(BLANK)


def _has_many_shades(grey: np.ndarray) -> bool:
    """Much of it is far from its middle shade, and little is pure black or pure white."""
    spread = np.abs(grey[::2, ::2] - np.median(grey[::2, ::2]))
    pure = max((grey == 0).mean(), (grey == 255).mean())
    return (spread > ink.FAINT * spread.max()).mean() > 0.3 and pure < 0.2


def _is_edge_or_shadow(grey: np.ndarray, strokes: np.ndarray, journey: float, extent: int) -> bool:
    """On a page with no character, the best stroke is a strip at its edge, or a wide pale band."""
    contact, inset = ink.rim(strokes).sum(), min(grey.shape) // 7 + 1
    in_margin = journey < 2 and not strokes[inset:-inset, inset:-inset].any()
    if strokes.mean() < 0.1 and (in_margin or contact > journey * extent):
        return True
    dim, bright = sorted(grey[part].mean() for part in (strokes, ~strokes))
    wide = ink.pen_width(strokes) > 2 * FINE * max(grey.shape)
    return contact > 0 and wide and journey < 1.3 and dim > ink.DESK * bright


def _with_usual_pen(drawing: Image.Image, pen: float) -> Image.Image:
    """Widen a thin line. Pare a thick one to its core, which keeps the shape of merged strokes."""
    canvas = np.asarray(drawing.resize((CANVAS, CANVAS), Image.Resampling.BILINEAR))
    core = canvas > min(0.5, pen * CANVAS / drawing.width / 8) * canvas.max()
    radius = (PEN - ink.pen_width(core)) / 2 + 1
    if radius < 1:
        depth = ndimage.distance_transform_edt(core)
        ridge = core & ((ndimage.gaussian_laplace(depth, 1) < -0.4) | (depth == depth.max()))
        core, radius = ridge | (depth > np.percentile(depth[ridge], 10)), 0.4 * PEN
    shades = (radius - ndimage.distance_transform_edt(~core)).clip(0, 1)
    return Image.fromarray((255 * shades).astype(np.uint8))
