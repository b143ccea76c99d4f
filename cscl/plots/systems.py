"""AHA's two systems at work: as boxes and arrows, and on real drawings."""

from collections.abc import Mapping

from matplotlib.colors import LinearSegmentedColormap
from torch import Tensor

from cscl.plots.diagrams import arrow, box, brain
from cscl.plots.style import GREY, HIPPOCAMPUS, INK, NEOCORTEX, Picture, canvas
from cscl.plots.words import compared


def overview(shown: Mapping[str, Tensor], produced: Mapping[str, Tensor]) -> Picture:
    """Rows of ink (count, 1, S, S): what a hippocampus was shown, then what it produced."""
    figure, page = canvas(11, 3.75, bottom=-0.1)
    brain(page)
    for row, (label, ink) in enumerate({**shown, **produced}.items()):
        colour, top = INK if label in shown else HIPPOCAMPUS, 3.55 - 0.88 * row
        shades = LinearSegmentedColormap.from_list("ink", ["#F4F4F4", colour])
        page.text(5.85, top - 0.4, label, ha="right", va="center", color=colour, fontsize=11)
        for column, image in enumerate(ink[:, 0].numpy()):
            left = 6 + 0.82 * column
            extent = (left, left + 0.78, top - 0.8, top - 0.02)
            page.imshow(image, shades, vmin=0, vmax=1, extent=extent, interpolation="bicubic")
    return figure.described(
        "A brain, with a slow neocortex and a fast hippocampus, beside rows of characters",
        compared({**shown, **produced}),
    )


def aha_system() -> Picture:
    """What passes between the long-term and the short-term memory, in three phases."""
    figure, ax = canvas(10.5, 3.9)
    for left, title in ((0, "Study, once"), (3.5, "Recall, at once"), (7, "Sleep, with no input")):
        ax.text(left + 1.75, 3.65, title, ha="center", weight="bold", fontsize=11)
        box(ax, (left + 0.85, 2.0), (1.2, 0.62), "Encoder\n(frozen)", NEOCORTEX)
        box(ax, (left + 2.55, 2.0), (1.2, 0.62), "Classifier", NEOCORTEX)
        box(ax, (left + 1.7, 0.85), (2.9, 0.62), "AHA, the hippocampus", HIPPOCAMPUS)
        if left:
            ax.plot([left - 0.03] * 2, [0.45, 3.8], color="#DDDDDD")
            arrow(ax, [(left + 1.47, 2.0), (left + 1.93, 2.0)], NEOCORTEX)
    for x, text in ((0.85, "Image"), (2.55, "Label"), (4.35, "New image"), (6.1, "Mixed answer")):
        box(ax, (x, 3.1), (1.2, 0.45), text, GREY)
    for points, colour in (
        ([(0.85, 2.86), (0.85, 2.33)], GREY),
        ([(0.85, 1.68), (0.85, 1.18)], NEOCORTEX),
        ([(1.93, 3.1), (1.7, 3.1), (1.7, 1.18)], GREY),
        ([(4.35, 2.86), (4.35, 2.33)], GREY),
        ([(4.35, 1.68), (4.35, 1.18)], NEOCORTEX),
        ([(6.05, 2.32), (6.05, 2.86)], NEOCORTEX),
        ([(6.66, 0.85), (6.82, 0.85), (6.82, 2.6), (6.45, 2.6), (6.45, 2.86)], HIPPOCAMPUS),
        ([(8.0, 1.17), (8.0, 1.67)], HIPPOCAMPUS),
        ([(7.7, 1.68), (7.7, 1.18)], NEOCORTEX),
        ([(9.55, 1.17), (9.55, 1.67)], HIPPOCAMPUS),
        ([(8.7, 0.25), (8.7, 0.53)], GREY),
    ):
        arrow(ax, points, colour)
    for x, y, text in (
        (0.17, 1.43, "features"),
        (3.67, 1.43, "features"),
        (5.8, 1.43, "recalled label"),
        (7.1, 1.43, "big loop"),
        (8.08, 1.43, "recalled\nimage"),
        (9.63, 1.43, "recalled\nlabel"),
        (8.8, 0.3, "random cues"),
    ):
        ax.text(x, y, text, va="center", fontsize=9)
    ax.text(8.75, 2.9, "Only now does\nthe classifier learn.", ha="center", va="center")
    ax.text(0.25, 0.15, "Blue: the long-term memory, or neocortex.", color=NEOCORTEX, fontsize=9)
    return figure.described(
        "A diagram of AHA in three phases. In study, a frozen encoder's features and a label go "
        "to the hippocampus. In recall, its label is mixed with the classifier's answer. In sleep, "
        "random cues make it recall images and labels, which pass round a big loop and teach the "
        "classifier."
    )


def aha_protocol() -> Picture:
    """The steps of `cscl aha consolidate`."""
    figure, ax = canvas(10.5, 2.6)
    steps = (
        ("Train the encoder\non other alphabets", NEOCORTEX, ""),
        ("Fit the classifier:\n19 classes,\n16 drawings each", NEOCORTEX, "Frozen"),
        ("Study one drawing\nof each of those,\nand of a new class", HIPPOCAMPUS, "Short term"),
        ("Sleep: replay\nfrom random cues", HIPPOCAMPUS, ""),
        ("Empty the\nhippocampus", NEOCORTEX, "Long term"),
    )
    for place, (text, colour, test) in enumerate(steps):
        x = 1.05 + 2.1 * place
        box(ax, (x, 1.95), (1.7, 0.9), text, colour)
        if place:
            arrow(ax, [(x - 1.24, 1.95), (x - 0.86, 1.95)], GREY)
        if test:
            arrow(ax, [(x, 1.49), (x, 1.07)], GREY)
            box(ax, (x, 0.8), (1.7, 0.5), f"Test: {test.lower()}", GREY)
    note = "Every test is on held-out drawings: 3 of each known class, and 19 of the new one."
    ax.text(5.25, 0.2, note, ha="center")
    said = [text + f" (test: {test.lower()})" * bool(test) for text, _, test in steps]
    return figure.described(f"A diagram of {len(steps)} steps", *said, note)
