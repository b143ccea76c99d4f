"""Schematic drawings: a model beside the brain, and Algorithm 1 as boxes and arrows."""

from collections.abc import Collection

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Polygon

from cscl.plots.style import GREEN, GREY, HIPPOCAMPUS, INK, NEOCORTEX, PURPLE, Picture, canvas

Point = tuple[float, float]

# A left hemisphere seen from the side, and the hippocampus inside its temporal lobe.
CORTEX = [(0.2, 1.9), (0.45, 2.7), (1.3, 3.25), (2.4, 3.35), (3.4, 2.95), (4.0, 2.1), (4.1, 1.35),
          (3.4, 1.1), (2.7, 0.95), (1.9, 0.55), (1.2, 0.65), (1.1, 1.15), (1.4, 1.45),
          (1.0, 1.3), (0.4, 1.3)]  # fmt: skip
SEAHORSE = [(1.55, 0.95), (1.65, 1.3), (2.1, 1.3), (2.55, 1.5), (2.7, 1.85), (2.6, 2.05),
            (2.9, 1.9), (2.85, 1.35), (2.35, 1.08), (1.85, 0.88)]  # fmt: skip
CEREBELLUM = [(2.7, 1.2), (3.9, 1.4), (3.9, 0.7), (3.3, 0.45), (2.8, 0.65)]
STEM = [(2.3, 1.1), (2.9, 1.1), (2.85, 0.5), (3.0, 0.15), (2.65, 0.1), (2.45, 0.5)]

# name: (centre, text, colour)
BOXES = {
    "episode": ((0.75, 1.75), "Episode\nsupport, queries", INK),
    "neocortex": ((2.65, 2.85), "Neocortex\nslow copy", NEOCORTEX),
    "hippocampus": ((2.65, 0.65), "Hippocampus\nfast learner", HIPPOCAMPUS),
    "memory": ((5.0, 2.85), "Memory\nEq. 7", GREEN),
    "class_token": ((6.95, 2.85), "Class-token\nloss, Eq. 8", INK),
    "consistency": ((5.0, 1.75), "Consistency\nEq. 3", INK),
    "cross_entropy": ((5.0, 0.65), "Cross-entropy\nof Eq. 2", INK),
    "loss": ((8.2, 1.2), "Total loss\nEq. 4", INK),
}
# (from, to): the points that the arrow passes through
ARROWS: dict[tuple[str, str], list[Point]] = {
    ("episode", "neocortex"): [(1.1, 2.1), (1.95, 2.75)],
    ("episode", "hippocampus"): [(1.1, 1.4), (1.95, 0.75)],
    ("neocortex", "memory"): [(3.35, 2.85), (4.3, 2.85)],
    ("neocortex", "consistency"): [(3.35, 2.55), (4.3, 1.9)],
    ("hippocampus", "consistency"): [(3.3, 1.0), (4.3, 1.65)],
    ("hippocampus", "cross_entropy"): [(3.35, 0.6), (4.3, 0.6)],
    ("memory", "class_token"): [(5.7, 2.85), (6.25, 2.85)],
    ("hippocampus", "class_token"): [(3.35, 0.8), (4.1, 1.2), (6.1, 1.2), (6.7, 2.5)],
    ("class_token", "loss"): [(7.5, 2.5), (8.1, 1.55)],
    ("consistency", "loss"): [(5.7, 1.7), (7.5, 1.3)],
    ("cross_entropy", "loss"): [(5.7, 0.65), (7.5, 1.1)],
    ("loss", "hippocampus"): [(8.2, 0.85), (8.2, 0.05), (2.65, 0.05), (2.65, 0.3)],
    ("hippocampus", "neocortex"): [(2.65, 1.0), (2.65, 2.5)],
}
LABELS = {
    ("neocortex", "memory"): (3.82, 3.0, "class tokens"),
    ("memory", "class_token"): (5.97, 3.3, "prototypes"),
    ("hippocampus", "class_token"): (6.85, 1.95, "query\ntokens"),
    ("class_token", "loss"): (8.05, 2.1, "× λ"),
    ("loss", "hippocampus"): (7.5, 0.2, "gradient, Eq. 5"),
    ("hippocampus", "neocortex"): (3.0, 1.75, "average\nEq. 6"),
}


def brain_map(neocortex: str, hippocampus: str, upward: str, downward: str) -> Picture:
    """What plays each system's part in a model, and what passes up to the neocortex and down."""
    figure, ax = canvas(9, 3.6)
    brain(ax)
    ax.plot([3.2, 4.8], [2.7, 2.8], ":", color=NEOCORTEX)
    ax.plot([2.85, 4.8], [1.55, 0.75], ":", color=HIPPOCAMPUS)
    box(ax, (6.8, 2.8), (4.0, 0.95), neocortex, NEOCORTEX)
    box(ax, (6.8, 0.65), (4.0, 0.95), hippocampus, HIPPOCAMPUS)
    arrow(ax, [(6.6, 1.15), (6.6, 2.3)], HIPPOCAMPUS)
    arrow(ax, [(7.0, 2.3), (7.0, 1.15)], NEOCORTEX)
    ax.text(6.48, 1.72, upward, ha="right", va="center", fontsize=9.5)
    ax.text(7.12, 1.72, downward, ha="left", va="center", fontsize=9.5)
    ax.text(2.1, 3.45, "The brain (schematic)", ha="center", va="center", color="#555555")
    ax.text(6.8, 3.45, "The model", ha="center", va="center", color="#555555")
    return figure.described(
        "A diagram of a model beside the brain",
        f"In the neocortex's place: {neocortex}",
        f"In the hippocampus's place: {hippocampus}",
        f"Up to the neocortex: {upward}",
        f"Down to the hippocampus: {downward}",
    )


def course_map() -> Picture:
    """The lessons, and which leads to which."""
    figure, ax = canvas(10, 3.3)
    stops = {
        "01 Why two\nsystems": ((0.8, 1.6), GREY),
        "02 Episodes and\npatches": ((2.3, 2.5), GREEN),
        "03 Masked\nimages": ((3.9, 2.5), GREEN),
        "04 The\ndual-net": ((5.5, 2.5), GREEN),
        "05 Memory\nregulation": ((7.1, 2.5), GREEN),
        "06 Pattern\nseparation": ((2.3, 0.7), PURPLE),
        "07 Pattern\ncompletion": ((3.9, 0.7), PURPLE),
        "08 Replay and\nconsolidation": ((5.5, 0.7), PURPLE),
        "09 When\nit hurts": ((7.1, 0.7), GREY),
        "10 Your own\nimages": ((7.6, 1.6), GREY),
        "13 A lifetime\nof learning": ((9.2, 1.6), INK),
    }
    for text, (centre, colour) in stops.items():
        box(ax, centre, (1.3, 0.62), text, colour)
    for y, edge in ((2.5, 1.91), (0.7, 1.29)):
        arrow(ax, [(0.8, edge), (0.8, y), (1.65, y)], GREY)
        for x in (2.95, 4.55, 6.15):
            arrow(ax, [(x, y), (x + 0.3, y)], GREY)
        arrow(ax, [(7.75, y), (8.05, y), (8.05, edge)], GREY)
    arrow(ax, [(8.25, 1.6), (8.55, 1.6)], GREY)
    ax.text(4.7, 3.0, "SCAM-Net: a fast network and a slow one learn to see", ha="center")
    ax.text(3.9, 0.12, "AHA: an artificial hippocampus", ha="center")
    first, *middle, meeting, last = stops
    return figure.described(
        f"A map of the course, with two paths from {first} to {meeting}, and then {last}",
        f"SCAM-Net's path is {', '.join(middle[:4])}",
        f"AHA's path is {', '.join(middle[4:7])}, and then {middle[7]}",
    )


def algorithm_diagram(
    arrows: Collection[tuple[str, str]] | None = None, caption: str = ""
) -> Picture:
    """Algorithm 1, with only the given arrows and the boxes at their ends lit."""
    lit = ARROWS.keys() if arrows is None else arrows
    figure, ax = canvas(9, 3.6 + 0.6 * bool(caption), bottom=-0.1 - 0.6 * bool(caption))
    for name, (centre, text, colour) in BOXES.items():
        on = any(name in pair for pair in lit) or (name == "episode" and not lit)
        box(ax, centre, (1.32, 0.62), text, colour if on else "#BBBBBB", INK if on else "#999999")
    for pair, points in ARROWS.items():
        arrow(ax, points, BOXES[pair[0]][2] if pair in lit else "#DDDDDD")
    for pair, (x, y, label) in LABELS.items():
        ink = INK if pair in lit else "#AAAAAA"
        ax.text(x, y, label, ha="center", va="center", fontsize=9, color=ink)
    ax.text(4.5, -0.42, caption, ha="center", va="center", fontsize=10.5)
    paths = [f"{start} to {end}".replace("_", " ") for start, end in ARROWS if (start, end) in lit]
    which = f"arrows from {', '.join(paths)}" if paths else "only the episode lit"
    return figure.described(f"A diagram of Algorithm 1, with {which}", caption)


def brain(ax: Axes) -> None:
    """The two systems, labelled, within 4.2 by 3.4 inches."""
    for outline, colour, strength in (
        (STEM, GREY, 0.15),
        (CEREBELLUM, GREY, 0.15),
        (CORTEX, NEOCORTEX, 0.14),
        (SEAHORSE, HIPPOCAMPUS, 0.8),
    ):
        fill = tint(colour, strength)
        ax.add_artist(Polygon(_rounded(outline), facecolor=fill, edgecolor=colour, linewidth=1.5))
    for x, y, text, colour in (
        (2.1, 2.6, "Neocortex\nslow, general", NEOCORTEX),
        (1.0, 0.25, "Hippocampus\nfast, specific", HIPPOCAMPUS),
    ):
        ax.text(x, y, text, color=colour, weight="bold", ha="center", va="center")
    ax.plot([1.35, 1.75], [0.48, 1.0], color=HIPPOCAMPUS, linewidth=1)


def tint(colour: str, strength: float) -> tuple[float, float, float]:
    red, green, blue = (1 - strength * (1 - part) for part in to_rgba(colour)[:3])
    return red, green, blue


def _rounded(corners: list[Point]) -> np.ndarray:
    """Cut a polygon's corners until it is smooth."""
    points = np.array(corners)
    for _ in range(4):
        following = np.roll(points, -1, 0)
        points = np.stack([3 * points + following, points + 3 * following], 1).reshape(-1, 2) / 4
    return points


def box(ax: Axes, centre: Point, size: Point, text: str, colour: str, ink: str = INK) -> None:
    corner = (centre[0] - size[0] / 2, centre[1] - size[1] / 2)
    style = "round,pad=0,rounding_size=0.1"
    ax.add_artist(
        FancyBboxPatch(
            corner, *size, style, facecolor=tint(colour, 0.1), edgecolor=colour, linewidth=1.5
        )
    )
    ax.text(*centre, text, ha="center", va="center", fontsize=10, color=ink)


def arrow(ax: Axes, points: list[Point], colour: str) -> None:
    ax.plot(*zip(*points[:-1], strict=True), color=colour, linewidth=1.5)
    ax.add_artist(
        FancyArrowPatch(
            points[-2],
            points[-1],
            arrowstyle="-|>",
            mutation_scale=14,
            color=colour,
            linewidth=1.5,
            shrinkA=0,
        )
    )
