"""What is left when the hippocampus is removed, and when replay does harm."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from cscl.classics.amnesia import TwoTraces, experiment
from cscl.classics.notebook import EPOCHS, Consolidation
from cscl.plots.style import (
    GREEN,
    GREY,
    HIPPOCAMPUS,
    INK,
    KEYED,
    NEOCORTEX,
    PURPLE,
    Picture,
    band_over,
    headline,
    hold,
    key_below,
    panels,
    reference_line,
)
from cscl.plots.words import course, number, shortened, titled

WHEN = [f"epoch {epoch}" for epoch in EPOCHS]


def gradient(model: TwoTraces, ages: Sequence[int]) -> Picture:
    """The two traces of one memory, and a simulated lesion experiment."""
    figure, (traces, scores) = panels(1, 2, (9, 3.6), KEYED)
    figure.subplots_adjust(wspace=0.25)
    h, c = model.strengths(max(ages)).T
    traces.plot(h, color=HIPPOCAMPUS, label="Hippocampus")
    traces.plot(c, "--", color=NEOCORTEX, label="Neocortex")
    traces.set(xlabel="Days since learning", ylabel="Strength of the trace", yticks=(0, 0.5, 1))
    groups = experiment(model, ages)
    band_over(scores, ages, groups["Intact"], INK, "Intact", "o-")
    band_over(scores, ages, groups["Lesioned"], NEOCORTEX, "Hippocampus removed", "s--")
    scores.set(
        xlabel="Days from learning to surgery", ylabel="Correct (%), 95% band", yticks=(0, 50, 100)
    )
    for ax, title, top in ((traces, "One memory", 1), (scores, "Simulated animals", 100)):
        ax.set_title(title, fontsize=11)
        hold([ax], 0, top)
        key_below(ax)
    days = [f"day {age}" for age in ages]
    intact, lesioned = (course(groups[name], 0, "%", days) for name in ("Intact", "Lesioned"))
    return figure.described(
        f"Curves of a memory over {max(ages)} days, and of simulated animals' noisy scores",
        f"The hippocampal trace {course(h)}, and the neocortical one {course(c)}",
        f"From the newest memory to the oldest, the intact score {intact}, "
        f"and the lesioned score {lesioned}",
    )


def replay_errors(runs: Mapping[str, Consolidation]) -> Picture:
    """The student's error on the stored examples and on new ones, with one panel a teacher."""
    figure, axes = panels(1, len(runs), (9 if len(runs) > 1 else 6.5, 3.6), KEYED, sharey=True)
    figure.subplots_adjust(wspace=0.1)
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        band_over(ax, 1 + EPOCHS, run.generalisation, PURPLE, "New examples")
        band_over(ax, 1 + EPOCHS, run.memory, GREEN, "Stored examples", "--")
        reference_line(ax, 1, "")
        _logarithmic(ax)
        ax.set_xlabel("Epochs of replay + 1")
        ax.set_title(title, fontsize=11)
    axes[0].set_ylabel("Squared error, 95% band")
    hold(axes, 0, 2)
    key_below(axes[len(axes) // 2])
    said = [
        f"{shortened(title)}: on new examples it {course(run.generalisation, at=WHEN)}, "
        f"and on stored ones it ends at {number(run.memory[-1].mean())}"
        for title, run in runs.items()
    ]
    return figure.described(f"Curves of squared error over {EPOCHS[-1]:,} epochs of replay", *said)


def after_a_lesion(run: Consolidation, title: str) -> Picture:
    """Memory for the stored examples with and without the notebook, and generalisation."""
    figure, (memory, new) = panels(1, 2, (9, 3.8), (0.75, 0.9, 0.2, 0.6))
    figure.subplots_adjust(wspace=0.28)
    band_over(memory, 1 + EPOCHS, run.memory_score(False), INK, "Intact")
    band_over(memory, 1 + EPOCHS, run.memory_score(True), NEOCORTEX, "Notebook removed", "--")
    memory.set(
        xlabel="Epochs before the lesion + 1",
        ylabel="Memory score (%), 95% band",
        yticks=(0, 50, 100),
    )
    hold([memory], 0, 100)
    key_below(memory)
    memory.set_title("The stored examples", fontsize=10)
    band_over(new, 1 + EPOCHS, run.generalisation, PURPLE, "The student")
    new.axhline(1, color=GREY, linestyle=":", linewidth=1, label="Always guessing 0")
    new.set(xlabel="Epochs + 1", ylabel="Squared error")
    hold([new], 0, 1.5)
    key_below(new)
    new.set_title("New examples", fontsize=10)
    _logarithmic(memory)
    _logarithmic(new)
    headline(figure, title)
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
