"""Find a character's ink: even out the light, erase ruled lines, and drop what lies apart.

`marks` are (H, W) uint8: how far each pixel stands out from the paper beneath it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw
from scipy import ndimage

GLANCE = 256  # pixels across the copy on which the ink's colour and width are guessed
GREY_FAVOUR = 4  # how much clearer one colour must show the ink, to be read in place of grey
WINDOW_PENS, LEAST_WINDOW = 3.5, 1 / 14  # anything wider than both is lighting, and not ink
DESK, DIMMEST = 0.45, 0.33  # of the paper's brightness
FEWEST_RULES, STEEPEST_RULE = 4, 0.15
RULE_SAMPLES, RULE_COVER = 32, 0.8  # points tried along a line, and the share that must be marked
FAINT, STROKE, FIRM, TOO_DARK = 0.15, 0.35, 0.7, 1.7  # times the ink's shade
SPECK, EDGE = 0.02, 0.05  # shares of the picture's longer side
SMALLEST_DOT = 0.3  # in square pens
REACH_PENS, REACH_EXTENTS = 7, 0.5  # how far from a character its own dot may lie


def pen_width(strokes: np.ndarray) -> float:
    """Twice the area over the outline, as for any long thin shape."""
    steps = sum(np.count_nonzero(np.diff(strokes, axis=axis)) for axis in (0, 1))
    return 2 * np.count_nonzero(strokes) / max(1, steps * np.pi / 4)


def marks_on_flat_paper(grey: np.ndarray) -> np.ndarray | None:
    """A drawing made on a screen has one exact shade of paper, and no light to even out."""
    for paper in (grey.max(), grey.min()):
        marked = rim(grey) != paper
        bare_rim = marked.mean() < 0.04 and len(_runs(marked)) < 2 * FEWEST_RULES
        if bare_rim and np.count_nonzero(grey == paper) > grey.size / 2:
            return np.maximum(grey, paper) - np.minimum(grey, paper)
    return None


def marks_on_lit_paper(image: Image.Image) -> np.ndarray:
    """Closing wipes out narrow dark shapes, which leaves the paper, even at a shadow's edge."""
    grey, light_ink, pen = _guess_ink(image)
    page = ~grey if light_ink else grey
    window = max(9, WINDOW_PENS * pen, LEAST_WINDOW * max(page.shape))
    paper = ndimage.grey_closing(page, int(window) | 1)
    close_up = pen > max(page.shape) / 10  # so the ink may cover over half of the picture
    noise = np.float32(np.percentile((paper - page)[::3, ::3], 25 if close_up else 50))
    light = (~paper if light_ink else paper) + np.float32(1)
    light /= np.percentile(light[::4, ::4], 90)
    marks = ((paper - page - noise) / light.clip(min=DIMMEST)).clip(0, 255).astype(np.uint8)
    if not light_ink:  # what is dark, wide and not in the middle is the desk, with its grain
        desk, (rows, columns) = light < DESK, np.array(page.shape) // 4 + 1
        desk[rows:-rows, columns:-columns] = False
        marks[desk] = 0
    return _without_rules(marks, max(float(noise), 5, 0.06 * marks.max()))


def _guess_ink(image: Image.Image) -> tuple[np.ndarray, bool, float]:
    """The channel that shows the ink best, whether the ink is the lighter, and its rough width."""
    channels = [image.convert("L"), *(image.split() if image.mode == "RGB" else ())]
    surveys = [_survey(channel) for channel in channels]
    clarity = [abs((dark - light) @ widths**-0.5) for widths, dark, light in surveys]
    best = np.argmax([GREY_FAVOUR * clarity[0], *clarity[1:]])
    grey, (widths, dark, light) = np.asarray(channels[best]), surveys[best]
    # Gaps between thick strokes are lines too, so it also counts where most of the picture lies.
    low, middle, high = np.percentile(grey[::2, ::2], [0, 50, 100])
    light_ink = light.sum() > dark.sum() * np.clip(2 * (middle - low) / (high - middle + 1), 0.3, 3)
    lines = light - dark if light_ink else dark - light  # noise adds to both alike
    return grey, light_ink, widths[np.argmax(lines >= 0.15 * lines.max())]


def _survey(grey: Image.Image) -> np.ndarray:
    """(3, scales): a width, and how much dark line and light line of that width there is.

    A line differs in the same way from both its sides, which the edge of a shadow does not.
    """
    step = -(-max(grey.size) // GLANCE)
    grey, rows = grey.reduce(step), list[tuple[float, ...]]()
    paper = np.median(np.asarray(grey))
    while not rows or max(grey.size) >= 8:
        page = np.full((grey.height + 4, grey.width + 4), paper, np.float32)
        page[2:-2, 2:-2] = middle = np.asarray(grey)
        sides = np.stack([[page[:-4, 2:-2], page[2:-2, :-4]], [page[4:, 2:-2], page[2:-2, 4:]]])
        depths = np.stack([sides.min(0) - middle, middle - sides.max(0)]).clip(min=0)
        down, across = (np.sin(np.pi * (np.arange(n, dtype="f4") + 0.5) / n) for n in middle.shape)
        dark, light = (down @ depths**2 @ across).sum(1)  # the centre counts most
        grey, step = grey.reduce(2), 2 * step
        rows.append((step, step * dark, step * light))
    return np.array(rows).T


def _without_rules(marks: np.ndarray, visible: float) -> np.ndarray:
    """One or two straight lines may be strokes. Several that cross the page are printed on it."""
    across, down = (_find_rules(way > visible) for way in (marks, marks.T))
    cuts = [rules[:, len(rules.T) // 2] for rules in (across, down)]
    if not any(len(_runs(x)) >= FEWEST_RULES and np.ptp(x.nonzero()) > len(x) / 2 for x in cuts):
        return marks
    return _erase_rules(_erase_rules(marks, across).T, down).T


def _find_rules(marked: np.ndarray) -> np.ndarray:
    """Try every height and every gentle slope, at a few columns: a Hough transform."""
    height, width = marked.shape
    columns = np.linspace(0, width - 1, RULE_SAMPLES).astype(int)
    most = int(STEEPEST_RULE * width / 2)
    samples = np.pad(ndimage.maximum_filter1d(marked.T[columns], 3), ((0, 0), (most, most)))
    shifts = np.outer(np.arange(-most, most + 1), np.linspace(-1, 1, RULE_SAMPLES)).round()
    lines = sliding_window_view(samples, height, 1)[range(RULE_SAMPLES), most + shifts.astype(int)]
    found = lines.sum(1, dtype=np.uint8) > RULE_COVER * RULE_SAMPLES  # (slopes, heights)
    pen = ImageDraw.Draw(rules := Image.new("1", (width, height)))
    if found.mean() < 0.1:  # or else there are marks everywhere
        for rise, row in (np.argwhere(found) - (most, 0)).tolist():
            pen.line([0, row - rise, width, row + rise], 1, 3)
    return np.asarray(rules)


def _erase_rules(marks: np.ndarray, rules: np.ndarray) -> np.ndarray:
    """A stroke survives where it is darker than a rule, or goes on beyond it."""
    if not rules.any():
        return marks
    crossing = ndimage.grey_opening(marks, (int(np.median(_runs(rules.T.ravel()))), 1))
    shade = np.percentile((marks * rules).max(0), 30)  # from the columns with no ink
    return np.where(rules & (marks < 1.4 * shade), crossing, marks)


def find_strokes(marks: np.ndarray) -> np.ndarray:
    """The character's pixels: its main stroke, then other strokes near it, and last its dots."""
    if not marks.any():
        return np.zeros(marks.shape, bool)
    faint = marks > int(FAINT * marks.max())
    if ndimage.label(faint, np.ones((3, 3)))[1] == 1:  # all in one piece, so nothing lies apart
        return marks > int(STROKE * np.percentile(marks[faint], 80))
    seed, length = _main_stroke(marks), max(marks.shape)
    shade = np.percentile(marks[seed], 80)
    pieces = _Pieces(marks, STROKE * shade)
    main = np.bincount(pieces.labels[seed])[1:].argmax()
    pen = pen_width(pieces.labels == main + 1)
    inky = pieces.total(pieces.shades > FIRM * shade) >= SMALLEST_DOT * pen**2
    inky &= pieces.total(pieces.shades > TOO_DARK * shade) == 0  # such as dirt beside pencil
    if pieces.room[main]:  # a character that is cropped tight may lie along the border
        inky &= ~pieces.is_edge

    kept, small = np.arange(len(inky)) == main, pieces.size < SPECK * length
    while True:
        low, high = pieces.low[kept].min(0), pieces.high[kept].max(0)
        gap = np.maximum(low - pieces.high, pieces.low - high).max(1)
        near = inky & (gap < pieces.size + max(REACH_PENS * pen, REACH_EXTENTS * max(high - low)))
        if not (strokes := near & ~small & ~kept).any():
            break
        kept |= strokes
    # On a dirty page, a dot must outweigh the specks that are too far off to be anything else.
    mass = pieces.total(pieces.shades)
    kept |= near & ((mass > 1.3 * mass[inky & small & ~near].max(initial=0)) | (gap < pen))
    return np.append(False, kept).take(pieces.labels)


def _main_stroke(marks: np.ndarray) -> np.ndarray:
    """The longest and darkest piece, with little credit for dots, or for reaching the border."""
    pieces = _Pieces(marks, FAINT * marks.max())
    area = pieces.total(None)
    merit = (
        (pieces.size - 1.3 * area / pieces.size).clip(min=0.01) * pieces.total(pieces.shades) / area
    )
    merit *= np.select([pieces.is_edge, pieces.room == 0], [0.02, 0.3], 1)
    return pieces.labels == merit.argmax() + 1


class _Pieces:
    """The connected pieces of the marks above a shade, with arrays of one value a piece."""

    def __init__(self, marks: np.ndarray, above: float) -> None:
        marked = marks > int(above)
        self.labels, count = ndimage.label(marked, np.ones((3, 3)))
        self.owners, self.shades = self.labels[marked] - 1, marks[marked]
        boxes = ndimage.find_objects(self.labels, count)
        self.low = np.array([(rows.start, columns.start) for rows, columns in boxes])
        self.high = np.array([(rows.stop, columns.stop) for rows, columns in boxes])
        self.size = (self.high - self.low).max(1)
        self.room = np.minimum(self.low, marks.shape - self.high).min(1)  # to the border
        depth = np.minimum(self.high, marks.shape - self.low).min(1)
        contact = np.bincount(rim(self.labels), minlength=count + 1)[1:]
        self.is_edge = (contact > 0.8 * self.size) | (depth < EDGE * max(marks.shape))

    def total(self, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.owners, values)


def rim(picture: np.ndarray) -> np.ndarray:
    """The outermost pixels."""
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _runs(line: np.ndarray) -> np.ndarray:
    """The length of each unbroken run of True."""
    ends = np.flatnonzero(np.diff(line, prepend=False, append=False))
    return ends[1::2] - ends[::2]
