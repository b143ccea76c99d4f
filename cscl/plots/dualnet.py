"""A fast learner beside its moving average."""

from bisect import bisect
from collections.abc import Mapping
from operator import lt
from typing import Any

import numpy as np

from cscl.estimates import Estimate
from cscl.plots.style import (
    AMBER,
    GREEN,
    GREY,
    HIPPOCAMPUS,
    INK,
    KEYED,
    NEOCORTEX,
    PURPLE,
    Picture,
    band,
    hold,
    key_below,
    panels,
    reference_line,
)
from cscl.plots.words import course, listing, means, number, shortened
from cscl.scamnet import PRESETS
from cscl.scamnet.experiments import sweep
from cscl.scamnet.experiments.averaging import STEPS, LearningCurves, Tracking

PAPER_RATE = PRESETS["paper"].learning_rate
SWEPT = {
    "single": ("Hippocampus alone", HIPPOCAMPUS),
    "average": ("Neocortex", NEOCORTEX),
    "tethered": ("With MSE on logits", PURPLE),
    "class_token": ("With the class token", GREEN),
    "memory": ("With the memory too", AMBER),
}


def tracking(result: Tracking) -> Picture:
    """One simulated learner's path, and the error of all of them."""
    figure, (path, error) = panels(1, 2, (9, 3.6), KEYED, width_ratios=(3, 2))
    figure.subplots_adjust(wspace=0.28)
    path.plot(result.observations[0], ".", color=GREY, alpha=0.3, markersize=3)
    path.plot(result.truth, "--", color=INK, linewidth=1, label="Truth")
    for name, values, colour in (
        ("Hippocampus", result.hippocampus, HIPPOCAMPUS),
        ("Neocortex", result.neocortex, NEOCORTEX),
    ):
        path.plot(values[0], color=colour, linewidth=1.4, label=name)
        error.plot(((values - result.truth) ** 2).mean(0) ** 0.5, color=colour)
    path.set(xlabel="Step", ylabel="Weight", xticks=(0, 300, 600))
    path.set_title("One learner (dots: what it observes)", fontsize=11)
    hold([path], -1, 2)
    key_below(path)
    error.set(xlabel="Step", ylabel="Root mean square error", xticks=(0, 300, 600))
    hold([error], 0, 1)
    error.set_title(f"{len(result.hippocampus)} learners", fontsize=11)
    steps = len(result.truth)
    jump = int(abs(result.truth[1:] - result.truth[:-1]).argmax()) + 1
    fast, slow = result.errors(steps - steps // 10, steps)
    behind = sum(lt(*result.errors(step, step + 1)) for step in range(jump, steps))
    return figure.described(
        f"Curves of a fast learner and its moving average, chasing a weight for {steps} steps",
        f"After a jump at step {jump}, the Neocortex's error is the larger for {behind} steps",
        f"At the end, the root mean square error is {number(fast, 3)} for the Hippocampus "
        f"and {number(slow, 3)} for the Neocortex",
    )


def learning(runs: Mapping[str, LearningCurves]) -> Picture:
    """One panel a run."""
    figure, axes = panels(1, len(runs), (9 if len(runs) > 1 else 7, 3.75), KEYED, sharey=True)
    figure.subplots_adjust(wspace=0.08)
    for ax, (title, curves) in zip(axes, runs.items(), strict=True):
        if stretch := curves.bad_stretch:
            ax.axvspan(stretch.start, stretch.stop, color=GREY, alpha=0.2, linewidth=0)
            ax.text((stretch.start + stretch.stop) / 2, 87, "bad labels", ha="center", fontsize=9)
        name = "Hippocampus" if curves.neocortex else "Single net"
        band(
            ax,
            curves.steps,
            curves.hippocampus,
            HIPPOCAMPUS if curves.neocortex else INK,
            name,
            "o-",
        )
        if curves.neocortex:
            band(ax, curves.steps, curves.neocortex, NEOCORTEX, "Neocortex", "s-")
        reference_line(ax, 20, "chance")
        ax.set(xlabel="Training episodes", xlim=(0, STEPS))
        ax.set_title(title, fontsize=11)
        key_below(ax)
    hold(axes, 17, 90)
    axes[0].set_ylabel("Validation accuracy (%)")
    return figure.described(
        "Curves of validation accuracy during training",
        *(f"{shortened(title, 110)}: {_accuracies(curves)}" for title, curves in runs.items()),
    )


def rate_sweep(result: Mapping[str, Any], effect: str = "average", length: int = -1) -> Picture:
    """Two curves of `cscl ablate sweep` against the learning rate, and their paired difference."""
    figure, (score, gain) = panels(1, 2, (9, 3.9), KEYED)
    figure.subplots_adjust(wspace=0.28)
    rates, said = result["rates"], []
    for curve, style in zip(reversed(sweep.EFFECTS[effect]), ("o--", "s-"), strict=True):
        (label, colour), values = SWEPT[curve], np.array(result["by_seed"][curve])[:, length]
        score.plot(rates, values, style[0], color=colour, alpha=0.35, markersize=3)
        score.plot(rates, values.mean(1), style, color=colour, label=label)
        said.append(f"{label}: {listing([f'{x:.1f}%' for x in values.mean(1)])}")
    gains = [sweep.effect(result, effect, rate, length) for rate in range(len(rates))]
    gain.errorbar(rates, means(gains), [x.ci95 for x in gains], fmt="o", color=INK, capsize=3)
    gain.axhline(0, color=GREY, linewidth=1)
    names = [f"{rate:g}" for rate in rates]
    for ax in (score, gain):
        ax.set(xscale="log", xlabel=f"Learning rate (the paper's is {PAPER_RATE:g})")
        ax.set_xticks(rates, names)
        ax.minorticks_off()
    everything, episodes = (
        np.array([result["by_seed"][x] for x in sweep.EFFECTS[effect]]),
        result["lengths"][length],
    )
    score.set(ylabel="Validation accuracy (%)", ylim=(everything.min() - 1, everything.max() + 1))
    score.set_title(f"After {episodes} episodes (dots: seeds)", fontsize=11)
    key_below(score, ncols=2)
    tuned = sweep.effect(result, effect, None, length)
    gain.set(ylabel="Gain (points), with 95% interval")
    gain.set_title(f"With each at its best rate: {tuned:+.1f}", fontsize=11)
    return figure.described(
        f"Validation accuracy after {episodes} episodes, at learning rates {listing(names)}",
        *said,
        f"With each at its best rate, the second gains {tuned:+.1f} points",
    )


def training_history(record: Mapping[str, Any]) -> Picture:
    """Validation accuracy and the learnt lambda by epoch, from a checkpoint's record."""
    history, length = record["history"], record["settings"]["episodes"]
    steps = [epoch["epoch"] * length for epoch in history]
    figure, (score, weight) = panels(1, 2, (9, 3.2))
    figure.subplots_adjust(wspace=0.28)
    band(score, steps, [Estimate(e["accuracy"], e["ci95"]) for e in history], NEOCORTEX, "", "s-")
    score.set(xlabel="Training episodes", ylabel="Validation accuracy (%)", ylim=(None, 100))
    score.set_title("The Neocortex", fontsize=11)
    weight.plot(steps, [epoch["learnt_lambda"] for epoch in history], "o-", color=INK, markersize=4)
    weight.set(xlabel="Training episodes", ylabel="λ", ylim=(0, None))
    weight.set_title("The learnt weight of the class token", fontsize=11)
    return figure.described(
        f"Two curves over {max(steps, default=0):,} training episodes",
        f"The Neocortex's validation accuracy {course([e['accuracy'] for e in history], 1, '%')}",
        f"Lambda, the class token's weight, {course([e['learnt_lambda'] for e in history])}",
    )


def _accuracies(curves: LearningCurves) -> str:
    fast, slow = (course(means(net), 0, "%") for net in (curves.hippocampus, curves.neocortex))
    said = f"the Hippocampus {fast}; the Neocortex {slow}"
    if not curves.neocortex:
        said = f"a single net {fast}"
    if stretch := curves.bad_stretch:
        said += f". Labels are bad in episodes {stretch.start} to {stretch.stop}"
        nets = filter(None, (curves.hippocampus, curves.neocortex))
        since = [means(net[bisect(curves.steps, stretch.start) :]) for net in nets]
        if since[0]:
            said += f", and from then the worst is {' and '.join(f'{min(x):.0f}%' for x in since)}"
    return said
