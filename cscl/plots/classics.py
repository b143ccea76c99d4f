"""Interference, and a network that learns the structure of what it is told."""

from collections.abc import Mapping

import numpy as np

from cscl.classics.interference import HUMAN, Forgetting
from cscl.classics.semantics import ITEMS, Acquisition, Development
from cscl.plots.style import (
    GREEN,
    GREY,
    HIPPOCAMPUS,
    KEYED,
    LOOKS,
    PURPLE,
    Picture,
    band_over,
    hold,
    key_below,
    panels,
)
from cscl.plots.words import course, shortened

LISTS = {"ab": ("First list (AB)", PURPLE, "-"), "ac": ("Second list (AC)", GREEN, "--")}


def ab_ac(result: Forgetting | None = None, title: str = "") -> Picture:
    """The human data, and beside it a simulation if one is given."""
    figure, axes = panels(1, 2 if result else 1, (9 if result else 5.5, 3.6), KEYED, sharey=True)
    figure.subplots_adjust(wspace=0.08)
    for name, (label, colour, style) in LISTS.items():
        axes[0].plot(HUMAN["trials"], HUMAN[name], f"o{style}", color=colour, label=label)
        if result:
            scores = getattr(result, name)
            band_over(axes[1], range(len(scores)), scores, colour, label, style)
    axes[0].set(ylabel="Correct (%)", yticks=range(0, 101, 25), xticks=range(0, 21, 5))
    hold(axes, 0, 100)
    key_below(axes[0])
    for ax, heading in zip(axes, ("People (published)", title), strict=False):
        ax.set_xlabel("Trials on the second list")
        ax.set_title(heading, fontsize=11)
    said = [
        "Curves of recall while a second list is learnt",
        f"In people the first list {course(HUMAN['ab'], 0, '%')}, "
        f"and the second {course(HUMAN['ac'], 0, '%')}",
    ]
    if result:
        said.append(
            f"{shortened(title, 110) or 'Simulated'}: the first list {course(result.ab, 0, '%')}, "
            f"and the second {course(result.ac, 0, '%')}"
        )
        said += [f"It passes half at trial {n}" for n in np.flatnonzero(result.ac.mean(1) > 50)[:1]]
    return figure.described(*said)


def differentiation(development: Development, epoch: int) -> Picture:
    """How far apart the items' representations are at one epoch, and over all of learning."""
    figure, (grid, curves) = panels(1, 2, (9, 4), (0.7, 1.05, 0.2, 0.4), width_ratios=(1, 1.25))
    figure.subplots_adjust(wspace=0.25)
    means = development.distances.mean(1)
    shown = grid.imshow(means[development.epochs.index(epoch)], "Greys", vmin=0, vmax=means.max())
    grid.set_xticks(range(len(ITEMS)), ITEMS, rotation=60, ha="right", rotation_mode="anchor")
    grid.set_yticks(range(len(ITEMS)), ITEMS)
    grid.set_title(f"Distances after {epoch} epochs", fontsize=11)
    figure.colorbar(shown, ax=grid, ticks=(0, 1))
    levels = "Plant, animal", "Tree, flower; bird, fish", "Robin, canary; and so on"
    for level, (label, (colour, style)) in enumerate(zip(levels, LOOKS, strict=False)):
        band_over(curves, development.epochs, development.gap(level), colour, label, style)
    curves.axvline(epoch, color=GREY, linewidth=1)
    curves.set(xlabel="Epoch", ylabel="Mean distance, 95% band", ylim=(0, None))
    key_below(curves, ncols=2, fontsize=9)
    moment = development.epochs.index(epoch)
    broad, middle, fine = (development.gap(level)[moment].mean() for level in range(3))
    return figure.described(
        f"A grid of distances between {len(ITEMS)} items after {epoch} epochs, and their curves",
        f"Plants are {broad:.2f} from animals on average, trees from flowers and birds from fish "
        f"{middle:.2f}, and two of a kind, such as robin and canary, {fine:.2f}",
    )


def newcomer(runs: Mapping[str, Acquisition], hippocampus: np.ndarray | None = None) -> Picture:
    """Learning what a new bird can do, and the harm to what is known of the old birds.

    `hippocampus` is the error (subjects,) of a hippocampus's own answer, drawn as a level line.
    """
    figure, (new, old) = panels(1, 2, (9, 3.6), KEYED)
    figure.subplots_adjust(wspace=0.25)
    if len(runs) + (hippocampus is not None) > 2:  # room for a second row of the key
        figure.subplots_adjust(bottom=0.31)
    birds = [ITEMS.index("robin"), ITEMS.index("canary")]
    for (name, run), (colour, style) in zip(runs.items(), LOOKS, strict=False):
        epochs = np.arange(len(run.new))
        band_over(new, epochs, run.new, colour, name, style)
        band_over(old, epochs, run.damage[..., birds].mean(2), colour, name, style)
    if hippocampus is not None:
        level = np.stack([hippocampus, hippocampus])
        band_over(new, epochs[[0, -1]], level, HIPPOCAMPUS, "The hippocampus's own answer", ":")
    new.set(xlabel="Epoch", ylabel="Error, 95% band")
    hold([new], 0, 2.2)
    new.set_title("What the newcomer can do", fontsize=11)
    key_below(new, ncols=2)
    old.axhline(0, color=GREY, linewidth=1)
    old.set(xlabel="Epoch", ylabel="Rise in error")
    hold([old], -0.2, 2)
    old.set_title("What robins and canaries can do", fontsize=11)
    said = [
        f"{shortened(name)}: its error {course(run.new)}, and the harm to robins and canaries "
        + course(run.damage[..., birds].mean(2))
        for name, run in runs.items()
    ]
    if hippocampus is not None:
        said.append(f"The hippocampus's own answer has an error of {hippocampus.mean():.2f}")
    return figure.described("Curves of error while a new bird is learnt", *said)
