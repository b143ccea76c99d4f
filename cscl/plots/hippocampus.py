"""Pattern separation, pattern completion, and the circuit that joins them."""

from collections.abc import Mapping

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from torch import Tensor

from cscl.aha import Percepts, Recall
from cscl.aha.experiments.completion import Settling
from cscl.aha.experiments.separation import Pairs, expected_overlap
from cscl.plots.diagrams import arrow
from cscl.plots.lettering import plain
from cscl.plots.style import (
    GREY,
    HIPPOCAMPUS,
    INK,
    KEYED,
    NEOCORTEX,
    Box,
    Picture,
    add_frame,
    add_panel,
    canvas,
    extent,
    hold,
    key_below,
    name_rows,
    panels,
    show_image,
)
from cscl.plots.words import compared, correlation, counted, listing, number, shortened, titled

REGIONS = {
    "separator": "the dentate gyrus",
    "retriever": "the input to CA3",
    "completer": "CA3's recurrence",
    "mapper": "CA1",
}


def morph_codes(morph: Percepts, pairs: Pairs, step: int) -> Picture:
    """A character and a point along its morph: their features, their codes, and both overlaps."""
    figure, page = canvas(9, 3.7)
    for bottom, index, name in ((1.95, 0, "First"), (0.2, step, "Second")):
        show_image(page, (0.12, bottom, 1.37, 1.37), 1 - morph.ink[index], f"{name} input")
        _features(page, (1.75, bottom, 1.37, 1.37), morph.features[index], "Its features")
    gyrus = (3.35, 1.07, 2.25, 2.25)
    first, second = pairs.first[step], pairs.second[step]
    groups = (
        ("first only", first * (1 - second), GREY, "o"),
        ("second only", second * (1 - first), INK, "x"),
        ("both", first * second, HIPPOCAMPUS, "s"),
    )
    for label, units, colour, marker in groups:
        _dots(page, gyrus, units, colour, marker, label, size=5 if first.sum() < 100 else 2.5)
    add_frame(page, gyrus, "Dentate gyrus: units that fire")
    page.legend(
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, 0.28),
        fontsize=9,
        ncols=2,
        columnspacing=0.5,
    )

    ax, share = add_panel(figure, (6.35, 1.07, 2.45, 2.25)), np.linspace(0, 100, len(morph))
    for name, values, colour in (
        ("Features' cosine", pairs.similarity, NEOCORTEX),
        ("Codes' overlap", pairs.overlap, HIPPOCAMPUS),
    ):
        ax.plot(share, values.numpy(), color=colour, label=f"{name}: {values[step]:.2f}")
        ax.plot(share[step], float(values[step]), "o", color=colour)
    ax.set(xlabel="Morph (%)", ylabel="Likeness to the first", xticks=(0, 50, 100))
    ax.set_yticks((0, 0.5, 1))
    hold([ax], -0.2, 1)
    key_below(ax, ncols=1, fontsize=9)
    return figure.described(
        f"A character and its {share[step]:.0f}% morph into another, with their features and codes",
        f"The features' cosine is {number(pairs.similarity[step])}, "
        f"and the codes' overlap is {number(pairs.overlap[step])}",
        f"Of the first code's {first.sum():.0f} units, the second has {first @ second:.0f}",
    )


def separation_curve(pairs: Pairs) -> Picture:
    """Each pair's code overlap against its input similarity, beside the theory."""
    figure, (ax,) = panels(size=(7, 4.1), margins=KEYED)
    active, units, x = int(pairs.first[0].sum()), pairs.first.shape[1], torch.linspace(0, 1, 101)
    ax.plot([0, 1], [0, 1], ":", color=GREY, label="No separation")
    ax.plot(
        x.numpy(),
        expected_overlap(x, active / units).numpy(),
        color=INK,
        label="Theory, with no inhibition",
    )
    ax.plot(
        pairs.similarity.numpy(),
        pairs.overlap.numpy(),
        "o",
        color=HIPPOCAMPUS,
        alpha=0.5,
        markersize=4,
        label="One pair of inputs",
    )
    ax.set(xlabel="Input similarity (cosine)", ylabel="Code overlap", ylim=(-0.03, 1.03))
    ax.set_title(f"{active} of {units:,} units fire", fontsize=11)
    key_below(ax)
    scatter = pairs.overlap - expected_overlap(pairs.similarity, active / units)
    near = {level: (pairs.similarity - level).abs() <= 0.05 for level in (0.5, 0.7, 0.9)}
    said = [
        f"{number(pairs.overlap[chosen].mean())} at {level}"
        for level, chosen in near.items()
        if chosen.any()
    ]
    return figure.described(
        f"A scatter plot of code overlap against input similarity, where {active} of {units:,} "
        "units fire",
        f"Mean overlap, by similarity: {listing(said)}" * bool(said),
        f"On average a dot lies {number(scatter.abs().mean(), 3)} from the theory's curve",
    )


def settling(result: Settling, step: int) -> Picture:
    """The stored picture, the cue, the state at `step`, and the energy all the way."""
    (figure, page), side = canvas(9, 2.9), round(len(result.target) ** 0.5)
    shown = {
        "Stored": result.target,
        "Cue": result.states[0],
        f"Step {step}: {result.wrong[step]} wrong": result.states[step],
    }
    for index, (title, state) in enumerate(shown.items()):
        box = (0.1 + 1.75 * index, 0.63, 1.62, 1.62)
        show_image(page, box, 1 - state.view(1, side, side), title)
    ax = add_panel(figure, (6.2, 0.55, 2.6, 2))
    ax.axhline(result.target_energy, color=GREY, linestyle=":", label="The stored pattern's")
    ax.plot(result.energy.numpy(), color=HIPPOCAMPUS)
    ax.plot(step, float(result.energy[step]), "o", color=HIPPOCAMPUS)
    ax.set(xlabel="Step", ylabel="Energy")
    ax.locator_params(nbins=4)
    ax.legend(frameon=False, fontsize=9, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return figure.described(
        f"A stored picture, a cue with {result.wrong[0]} of {len(result.target)} pixels wrong, "
        f"and its recall at step {step}, with {result.wrong[step]} wrong",
        f"The energy is {number(result.energy[step], 1)}, against the stored picture's "
        f"{number(result.target_energy, 1)}",
        f"By step {len(result.states) - 1}, it has {result.wrong[-1]} wrong",
    )


def circuit(
    studied: Percepts, code: Tensor, cue: Percepts, recall: Recall, lesion: str, verdict: str
) -> Picture:
    """One item's way through AHA: as it was studied (above), and as a cue recalls it (below)."""
    figure, page = canvas(9, 4.7)

    def region(x: float, y: float, title: str, part: str = "") -> Box:
        page.text(
            x + 0.6,
            y + 1.27,
            title + (" (lesioned)" if part == lesion else ""),
            ha="center",
            fontsize=9.5,
            weight="bold" if part == lesion else None,
        )
        if part == lesion:
            page.add_artist(Rectangle((x, y), 1.2, 1.2, color="#DDDDDD", zorder=-1))
        return x, y, 1.2, 1.2

    for y, percepts, title in ((2.9, studied, "Studied"), (0.5, cue, "Cue")):
        show_image(page, region(0.1, y, title), 1 - percepts.ink[0])
        _features(page, region(1.95, y, "Entorhinal cortex\nfeatures"), percepts.features[0])
        arrow(page, [(1.35, y + 0.6), (1.92, y + 0.6)], NEOCORTEX)
    size = 5 if code.sum() < 50 else 1.5
    for box, activity, dot in (
        (region(4.7, 2.9, "Dentate gyrus\nseparator", "separator"), code, size),
        (region(3.8, 0.5, "Input to CA3\nretriever", "retriever"), recall.retrieved[0], 5),
        (region(5.65, 0.5, "CA3\ncompleter", "completer"), recall.pattern[0], size),
    ):
        _dots(page, box, activity, HIPPOCAMPUS, size=dot)
        add_frame(page, box)
    show_image(page, region(7.5, 0.5, "CA1\nmappers", "mapper"), 1 - recall.image[0])
    arrow(page, [(3.2, 3.5), (4.67, 3.5)], NEOCORTEX)
    arrow(page, [(5.95, 3.5), (6.25, 3.5), (6.25, 2.2)], HIPPOCAMPUS)
    page.text(
        6.35,
        2.8,
        "this code is stored,\nand the other parts\nlearn to use it",
        fontsize=9,
        va="center",
    )
    for x, colour in ((3.2, NEOCORTEX), (5.05, HIPPOCAMPUS), (6.9, HIPPOCAMPUS)):
        arrow(page, [(x, 1.1), (x + 0.57, 1.1)], colour)
    plain(page.text(4.5, 0.15, verdict, ha="center", fontsize=11))
    damage = "no lesion" if lesion == "none" else f"a lesion of {REGIONS[lesion]}"
    redrawn = (
        f"has {correlation(studied.ink[0], recall.image[0])}" if recall.image.any() else "is blank"
    )
    return figure.described(
        f"A diagram of one character's way through AHA, with {damage}",
        f"CA3 recovers {int((code * recall.pattern[0] > 0.5).sum())} of the {code.sum():.0f} units "
        "in the stored code",
        f"The cue has a correlation of {correlation(studied.ink[0], cue.ink[0])} with the drawing, "
        f"and CA1's redrawing {redrawn}",
        shortened(verdict, 110),
    )


def ink_rows(rows: Mapping[str, Tensor], heading: str = "") -> Picture:
    """Labelled rows of characters, each (count, 1, S, S) of ink."""
    count = len(next(iter(rows.values())))
    cell = min(0.9, 7.2 / count)
    size = (1.7 + cell * count + 0.1, cell * len(rows) + 0.5)
    figure, (ax,) = panels(size=size, margins=(1.7, 0.1, 0.1, 0.4))
    mosaic = torch.cat([torch.cat(list(row[:, 0]), 1) for row in rows.values()])
    ax.imshow(
        mosaic.cpu().numpy(),
        "gray_r",
        vmin=0,
        vmax=1,
        extent=(0, count, len(rows), 0),
        interpolation="bilinear",
    )
    name_rows(ax, np.arange(len(rows)) + 0.5, rows)
    ax.set_xticks([])
    ax.spines[:].set(visible=True, color=GREY)
    plain(ax.set_title(heading, fontsize=11))
    return figure.described(titled(f"Rows of {counted(count, 'image')}", heading), compared(rows))


def _features(page: Axes, box: Box, features: Tensor, title: str = "") -> None:
    side = round(len(features) ** 0.5)
    square = features[: side**2].view(side, side).numpy()
    page.imshow(square, "Blues", extent=extent(box), interpolation="nearest")
    add_frame(page, box, title)


def _dots(
    page: Axes,
    box: Box,
    activity: Tensor,
    colour: str,
    marker: str = "o",
    label: str = "",
    size: float = 5,
) -> None:
    """Units laid out on a square, each as large as it is active."""
    side, lit = int(np.ceil(len(activity) ** 0.5)), activity.nonzero().flatten().numpy()
    left, bottom, width, height = box
    x = left + width * (lit % side + 2) / (side + 3)
    y = bottom + height * (1 - (lit // side + 2) / (side + 3))
    area = size**2 * (activity[lit] / activity.max()).numpy() ** 2
    page.scatter(x, y, area, colour, marker=marker, label=label, linewidths=int(marker == "x"))
