"""What is left when the hippocampus is removed, and when replay does harm."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from cscl.classics.amnesia import TwoTraces, experiment
from cscl.classics.notebook import EPOCHS, Consolidation
from cscl.plots.style import (
    GREEN,
    HIPPOCAMPUS,
    INK,
    NEOCORTEX,
    PURPLE,
    Picture,
    band_over,
    panels,
    reference_line,
)
from cscl.plots.words import (
    course,
    number,
    shortened,
    titled,
)

WHEN = [f"epoch {epoch}" for epoch in EPOCHS]


def gradient(model: TwoTraces, ages: Sequence[int]) -> Picture:
    """The two traces of one memory, and a simulated lesion experiment."""
    figure, (traces, scores) = panels(1, 2, (9, 3.3))
    figure.subplots_adjust(wspace=0.25)
    h, c = model.strengths(max(ages)).T
    traces.plot(h, color=HIPPOCAMPUS, label="Hippocampus")
    traces.plot(c, "--", color=NEOCORTEX, label="Neocortex")
    traces.set(xlabel="Days since learning", ylabel="Strength of the trace", ylim=(0, 1))
    groups = experiment(model, ages)
    band_over(scores, ages, groups["Intact"], INK, "Intact", "o-")
    band_over(scores, ages, groups["Lesioned"], NEOCORTEX, "Hippocampus removed", "s--")
    scores.set(
        xlabel="Days from learning to surgery", ylabel="Correct (%), 95% band", ylim=(0, 100)
    )
    for ax, title in ((traces, "One memory"), (scores, "Simulated animals")):
        ax.set_title(title, fontsize=11)
        ax.legend(frameon=False, loc="upper right")
    days = [f"day {age}" for age in ages]
    intact, lesioned = (course(groups[name], 0, "%", days) for name in ("Intact", "Lesioned"))
    return figure.described(
        f"Curves of a memory over {max(ages)} days, and of a lesion experiment",
        f"The hippocampal trace {course(h)}, and the neocortical one {course(c)}",
        f"From the newest memory to the oldest, the intact score {intact}, "
        f"and the lesioned score {lesioned}",
    )


def replay_errors(runs: Mapping[str, Consolidation]) -> Picture:
    """The student's error on the stored examples and on new ones, with one panel a teacher."""
    figure, axes = panels(1, len(runs), (9 if len(runs) > 1 else 6.5, 3.3), sharey=True)
    figure.subplots_adjust(wspace=0.1)
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        band_over(ax, 1 + EPOCHS, run.generalisation, PURPLE, "New examples")
        band_over(ax, 1 + EPOCHS, run.memory, GREEN, "Stored examples", "--")
        reference_line(ax, 1, "")
        _logarithmic(ax)
        ax.set(xlabel="Epochs of replay + 1", ylim=(0, 2.5))
        ax.set_title(title, fontsize=11)
    axes[0].set_ylabel("Squared error, 95% band")
    axes[0].legend(frameon=False, loc="upper left")
    said = [
        f"{shortened(title)}: on new examples it {course(run.generalisation, at=WHEN)}, "
        f"and on stored ones it ends at {number(run.memory[-1].mean())}"
        for title, run in runs.items()
    ]
    return figure.described(f"Curves of squared error over {EPOCHS[-1]:,} epochs of replay", *said)


def after_a_lesion(run: Consolidation, title: str) -> Picture:
    """Memory for the stored examples with and without the notebook, and generalisation."""
    figure, (memory, new) = panels(1, 2, (9, 3.5), (0.75, 0.55, 0.2, 0.6))
    figure.subplots_adjust(wspace=0.28)
    band_over(memory, 1 + EPOCHS, run.memory_score(False), INK, "Intact")
    band_over(memory, 1 + EPOCHS, run.memory_score(True), NEOCORTEX, "Notebook removed", "--")
    memory.set(
        xlabel="Epochs before the lesion + 1",
        ylabel="Memory score (%), 95% band",
        ylim=(-3, 120),
        yticks=range(0, 101, 25),
    )
    memory.legend(frameon=False, loc="upper center", ncols=2)
    memory.set_title("The stored examples", fontsize=10)
    band_over(new, 1 + EPOCHS, run.generalisation, PURPLE, "")
    reference_line(new, 1, "always guessing 0")
    new.set(
        xlabel="Epochs + 1",
        ylabel="Squared error",
        ylim=(0, max(1.5, 1.1 * np.mean(run.generalisation, 1).max())),
    )
    new.set_title("New examples", fontsize=10)
    _logarithmic(memory)
    _logarithmic(new)
    figure.suptitle(title, fontsize=11, y=1 - 0.08 / figure.get_figheight())
    return figure.described(
        titled(f"Curves over {EPOCHS[-1]:,} epochs", title),
        f"The intact memory score {course(run.memory_score(False), 0, '%')}, and with the notebook "
        f"removed it {course(run.memory_score(True), 0, '%')}",
        f"The error on new examples {course(run.generalisation, at=WHEN)}",
    )


def _logarithmic(ax: Axes) -> None:
    ax.set_xscale("log")
    ax.minorticks_off()
    ax.set_xticks(ticks := (1, 10, 100, 1000), map(str, ticks))
