"""A lifetime of learning: what each learner remembers, and how its features improve."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cscl.estimates import Estimate
from cscl.lifetime.watching import Diary
from cscl.plots.style import (
    CLASS_COLOURS,
    CLASS_MARKERS,
    GREY,
    HIPPOCAMPUS,
    INK,
    NEOCORTEX,
    Picture,
    add_panel,
    band,
    headline,
    hold,
    key_below,
    panels,
    picture,
)
from cscl.plots.words import course, listing, number, titled

LEARNERS = {
    "both": ("Both systems", INK, "-"),
    "neocortex_alone": ("Neocortex alone", NEOCORTEX, "--"),
    "hippocampus_alone": ("Hippocampus alone", HIPPOCAMPUS, "-."),
    "plain_network": ("A plain network", GREY, ":"),
}


def whole_life(result: Mapping[str, Any]) -> Picture:
    """A result of `cscl aha life`: both systems, beside each alone and a plain network."""
    figure, axes = panels(1, 3, (10, 3.9), (0.7, 0.9, 0.15, 0.75), sharey=True)
    figure.subplots_adjust(wspace=0.08)
    days, said = np.arange(1 + result["days"]), []
    for name, row in result["conditions"].items():
        if name not in LEARNERS:
            continue
        label, colour, line = LEARNERS[name]
        band(axes[0], days[1:], _curve(row, "all_by_night"), colour, label, line)
        band(axes[1], days[:0:-1], _curve(row, "all_by_age"), colour, label, line)
        band(axes[2], days, _curve(row, "unseen_by_night"), colour, label, line)
        scores = row["all"], row["all_by_age"][-1], row["unseen"]
        said.append(f"{label}: {', '.join(number(x, 0) for x in scores)}")
    for ax, title, xlabel in zip(
        axes,
        ("Every class met so far", "What is left at the end", "One-shot, on alphabets never met"),
        ("Days lived", "Day on which the class was met", "Days lived"),
        strict=True,
    ):
        ax.set_title(title, fontsize=10)
        ax.set(xlabel=xlabel, xticks=days[:: max(1, len(days) // 4)])
    axes[0].set_ylabel("Right (%), 95% band")
    hold(axes, 0, 100)
    key_below(axes[1])
    title = (
        f"From random weights: {result['per_day']} new classes a day, each drawing seen once, "
        f"and a hippocampus of {result['capacity']} items"
    )
    headline(figure, title)
    return figure.described(
        f"Curves over a life of {result['days']} days",
        "Percent right at the end on all classes, on the first day's, and one-shot on new ones",
        listing(said),
    )


def memory_ages(results: Mapping[str, Mapping[str, Any]]) -> Picture:
    """A panel for each result of `cscl aha life`: its last evening, intact and lesioned."""
    figure, axes = panels(1, len(results), (9, 3.9), (0.75, 0.9, 0.2, 0.7), sharey=True)
    figure.subplots_adjust(wspace=0.08)
    said = []
    for ax, (title, result) in zip(axes, results.items(), strict=True):
        row, ages = result["conditions"]["both"], np.arange(result["days"])
        band(ax, ages, _curve(row, "awake_by_age"), INK, "Intact", "o-")
        band(ax, ages, _curve(row, "lesioned_by_age"), NEOCORTEX, "Hippocampus removed", "s--")
        ax.set(xlabel="Nights since the class was met", xticks=ages[::2])
        ax.set_title(title, fontsize=10)
        lesioned = ", ".join(number(x, 0) for x in row["lesioned_by_age"][:5])
        said.append(
            f"{title}: intact, it {course(row['awake_by_age'], 0, '%')}, and lesioned it begins "
            f"{lesioned}, and ends at {number(row['lesioned_by_age'][-1], 0, '%')}"
        )
    axes[0].set_ylabel("Right (%), 95% band")
    hold(axes, 0, 100)
    figure.legend(handles=axes[0].lines, frameon=False, ncols=2, loc="lower center")
    headline(figure, "Removing the hippocampus on the last evening")
    return figure.described("Curves of accuracy against a memory's age, newest first", *said)


def three_lives(diaries: Mapping[str, Diary], day: int, days: int, title: str = "") -> Picture:
    """One column for each learner on `day` of `days`, where birth is 0. Then their one-shot."""
    figure, said = picture(10, 5.2), []
    skill = add_panel(figure, (7.85, 0.95, 2, 3.55))
    for column, (name, diary) in enumerate(diaries.items()):
        (label, colour, line), left = LEARNERS[name], 0.7 + 2.2 * column
        scores = diary.days[day - 1].by_day.tolist() if day else []
        overall = number(np.mean(scores), 0, "%") if day else "newborn"
        bars = add_panel(figure, (left, 3.05, 2, 1.45))
        bars.bar(range(1, day + 1), scores, color=colour)
        bars.set(xlim=(0.4, days + 0.6), ylim=(0, 100), xticks=(1, days), yticks=())
        bars.set_xlabel("Day of the class", labelpad=-6)
        bars.set_title(f"{label}: {overall}", fontsize=10)
        _map(chart := add_panel(figure, (left, 0.45, 2, 2)), diary.maps[day], diary.tidiness[day])
        if not column:
            bars.set(ylabel="Remembered (%)", yticks=(0, 50, 100))
            chart.set_ylabel("Features of 5 characters\nthat it has never met")
        skill.plot(diary.unseen[: day + 1], line, marker=".", color=colour, label=label)
        said.append(f"{label}: {overall}, and one-shot {number(diary.unseen[day], 0, '%')}")
    skill.set(xlim=(-0.4, days + 0.4), xticks=(0, days), ylabel="Right (%)")
    skill.set_xlabel("Days lived", labelpad=-6)
    skill.set_title("One-shot, on strangers", fontsize=10)
    hold([skill], 60, 100)
    figure.legend(handles=skill.lines, frameon=False, fontsize=9, loc="lower right", borderpad=0)
    headline(figure, heading := f"Day {day} of {days}" + f" · {title}" * bool(title))
    return figure.described(
        titled("Bars of what each learner remembers, and maps of its features", heading),
        listing(said),
    )


def _map(ax: Axes, points: np.ndarray, tidiness: float) -> None:
    for cloud, colour, marker in zip(points, CLASS_COLOURS, CLASS_MARKERS, strict=False):
        ax.plot(*cloud.T, marker, color=colour, markersize=3.5, alpha=0.8, markeredgewidth=0)
    reach = 1.08 * np.abs(points).max()
    ax.set(xticks=(), yticks=(), xlim=(-reach, reach), ylim=(-reach, reach))
    ax.set_xlabel(f"{tidiness:.0f}% of variance is class", fontsize=9)
    ax.spines[:].set(visible=True, color=GREY)


def _curve(row: Mapping[str, Any], name: str) -> Sequence[Estimate]:
    """JSON has null for a score that could not be taken, and for the interval of one life."""
    means, halves = np.array([row[name], row["ci95"][name]], dtype=float)
    return list(map(Estimate, means, np.where(np.isfinite(halves), halves, 0)))
