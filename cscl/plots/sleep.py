"""Learning during sleep, and Table I."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cscl.plots.style import (
    GREEN,
    INK,
    KEYED,
    NEOCORTEX,
    PURPLE,
    SKY,
    Picture,
    band_over,
    key_below,
    panels,
)
from cscl.plots.words import course, listing, number, shortened

ROWS = {
    "frozen": "Frozen",
    "fine_tuned": "Fine-tuned\non real examples",
    "short_term": "Short term\n(both systems)",
    "long_term": "Long term\n(after sleep)",
    "upper_bound": "No one-shot\nlearning",
}


def sleep_curves(nights: Mapping[str, np.ndarray], steps: Sequence[int]) -> Picture:
    """One panel for each stack of accuracies (runs, steps, old or new). Step 1 is marked."""
    figure, axes = panels(1, len(nights), (9 if len(nights) > 1 else 7, 3.6), KEYED, sharey=True)
    figure.subplots_adjust(wspace=0.08)
    said, places = [], [f"step {step}" for step in steps]
    for ax, (title, curves) in zip(axes, nights.items(), strict=True):
        old, new = curves.T
        band_over(ax, steps, old, GREEN, "Old classes")
        band_over(ax, steps, new, PURPLE, "New classes", "--")
        ax.set(xlabel="Replay steps", ylim=(-3, 103))
        ax.set_title(title, fontsize=11)
        said.append(
            f"{shortened(title, 110)}: the old classes' score {course(old, 0, '%', places)}, "
            f"and the new classes' {course(new, 0, '%', places)}"
        )
        if 1 in steps:
            once = new[steps.index(1)].mean()
            ax.plot(1, once, "o", color=INK, markersize=5, label="New classes after one step")
            said[-1] += f" ({number(once, 0, '%')} after one step)"
    axes[0].set_ylabel("Accuracy (%), 95% band")
    key_below(axes[0])
    return figure.described("Curves of accuracy during sleep", *said)


def table_one(
    results: Mapping[str, Mapping[str, Any]], published: Mapping[str, Mapping[str, float]]
) -> Picture:
    """Up to two results of `cscl aha consolidate` as bars, and the paper's figures as diamonds."""
    figure, axes = panels(2, 1, (9, 5), (0.75, 0.6, 0.2, 0.7), sharex=True)
    for ax, (column, label) in zip(
        axes, (("novel", "New class (%)"), ("all", "All classes (%)")), strict=True
    ):
        for (name, result), shift, colour in zip(
            results.items(), (-0.1, 0.2), (SKY, NEOCORTEX), strict=False
        ):
            means, halves = np.array(
                [(result[row][column], result[row]["ci95"][column]) for row in ROWS]
            ).T
            middles = np.arange(len(ROWS)) + shift
            ax.bar(middles, means, 0.28, yerr=halves, color=colour, label=name, capsize=2)
        marks = {
            row: (place - 0.33, published[row][column])
            for place, row in enumerate(ROWS)
            if column in published.get(row, {})
        }
        baseline, diamond = marks.pop("fine_tuned"), {"marker": "D", "ls": "", "color": INK}
        ax.plot(*zip(*marks.values(), strict=True), **diamond, label="Published, on its protocol")
        ax.plot(*baseline, **diamond, fillstyle="none", label="Its baseline, placed by us")
        ax.set(ylabel=label, ylim=(0, 105))
        ax.set_xticks(range(len(ROWS)), list(ROWS.values()))
    axes[0].legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=9)
    said = [
        f"{shortened(name)}: {_stages(result)}"
        for name, result in {**results, "Published": published}.items()
    ]
    return figure.described(
        "Bars of accuracy in percent, on a new class and on all classes",
        *said,
        "That the published baseline is fine-tuning is our inference",
    )


def _stages(result: Mapping[str, Any]) -> str:
    columns = {"novel": "new", "all": "all"}
    return listing(
        f"{ROWS[row].splitlines()[0].lower()}, "
        + ", ".join(
            f"{v} {number(result[row][k], 1)}" for k, v in columns.items() if k in result[row]
        )
        for row in ROWS
        if row in result
    )
