"""Accuracies with their 95% intervals, as bars or as curves."""

from collections.abc import Mapping, Sequence

import numpy as np

from cscl.estimates import Estimate
from cscl.plots.lettering import plain
from cscl.plots.style import (
    CLASS_COLOURS,
    CLASS_MARKERS,
    GREEN,
    GREY,
    INK,
    SKY,
    Picture,
    band,
    headline,
    name_rows,
    panels,
    reference_line,
)
from cscl.plots.words import course, interval, listing, means, number, shortened, titled


def score_bars(
    scores: Mapping[str, Estimate],
    title: str,
    chance: float | None = None,
    measure: str = "Accuracy",
) -> Picture:
    figure, (ax,) = panels(size=(8, 1.1 + 0.36 * len(scores)), margins=(2.6, 0.55, 1.1, 0.4))
    means, halves = zip(*((score.mean, score.ci95) for score in scores.values()), strict=True)
    ax.barh(range(len(scores)), means, xerr=halves, color=SKY, height=0.65, capsize=3)
    name_rows(ax, range(len(scores)), scores)
    for row, score in enumerate(scores.values()):
        ax.text(102, row, str(score), va="center")
    label = f"{measure} (%), with 95% interval"
    if chance:
        ax.axvline(chance, color="black", linestyle=":", linewidth=1)
        label += "; dotted: chance"
    ax.set(xlim=(0, 100), xlabel=label)
    ax.invert_yaxis()
    headline(figure, title)
    return figure.described(
        titled(f"Bars of {measure.lower()} in percent", title),
        _ranked(scores),
        f"Chance is {chance:g}" if chance else "",
    )


def grouped_bars(
    groups: Mapping[str, Sequence[Estimate]], names: Sequence[str], title: str
) -> Picture:
    """Each group has one accuracy for each of `names`, in their order."""
    height = 1.1 + 0.36 * len(groups) * len(names)
    figure, (ax,) = panels(size=(8, height), margins=(2.6, 0.55, 1.1, 0.4))
    rows, thick = np.arange(len(groups)), 0.75 / len(names)
    for place, (name, *scores) in enumerate(zip(names, *groups.values(), strict=True)):
        heights = rows + thick * (place - (len(names) - 1) / 2)
        halves, colour = [score.ci95 for score in scores], CLASS_COLOURS[place]
        ax.barh(heights, means(scores), 0.92 * thick, xerr=halves, color=colour, capsize=3)
        for y, score in zip(heights, scores, strict=True):
            plain(ax.text(2, y, name, va="center"))  # a key could not name a bar of no length
            ax.text(102, y, str(score), va="center")
    name_rows(ax, rows, groups)
    ax.set(xlim=(0, 100), xlabel="Accuracy (%), with 95% interval")
    ax.invert_yaxis()
    headline(figure, title)
    said = [
        f"{shortened(group, 80)}. {_ranked(dict(zip(names, scores, strict=True)))}"
        for group, scores in groups.items()
    ]
    return figure.described(titled("Groups of bars of accuracy in percent", title), *said)


def effect_bars(
    effects: Mapping[str, Estimate], published: Mapping[str, float], title: str
) -> Picture:
    """Differences in accuracy that we measured, beside those that the paper reports."""
    figure, (ax,) = panels(size=(8.5, 1.5 + 0.4 * len(effects)), margins=(3.1, 0.55, 1.3, 0.75))
    means, halves = zip(*((effect.mean, effect.ci95) for effect in effects.values()), strict=True)
    rows = {name: row for row, name in enumerate(effects)}
    ours = "Measured here, with 95% interval"
    ax.errorbar(
        means, list(rows.values()), xerr=halves, fmt="o", color=GREEN, capsize=3, label=ours
    )
    theirs = list(published.values()), [rows[name] + 0.2 for name in published]
    ax.plot(*theirs, "D", color=INK, fillstyle="none", label="Published, on miniImageNet")
    for row, effect in enumerate(effects.values()):
        ax.text(1.03, row, f"{effect:+.2f}", va="center", transform=ax.get_yaxis_transform())
    ax.axvline(0, color=GREY, linewidth=1)
    name_rows(ax, range(len(effects)), effects)
    ax.set(xlabel="Change in accuracy (points)", ylim=(len(effects) - 0.4, -0.5))
    figure.legend(
        frameon=False,
        ncols=2,
        loc="upper center",
        bbox_to_anchor=(0.5, 1 - 0.3 / figure.get_figheight()),
    )
    headline(figure, title)
    said = [
        f"{shortened(name)}: {interval(effect, 2)} here"
        + (f", {published[name]:.2f} published" if name in published else "")
        for name, effect in effects.items()
    ]
    return figure.described(titled("Changes in accuracy, in points", title), listing(said))


def published_and_measured(
    names: Sequence[str],
    published: Sequence[float],
    measured: Sequence[Estimate],
    titles: tuple[str, str],
) -> Picture:
    """Two panels that span equally many points, so that their slopes can be compared."""
    figure, axes = panels(1, 2, (9, 3.7), (0.75, 0.6, 0.2, 0.6))
    means, halves = zip(*((score.mean, score.ci95) for score in measured), strict=True)
    axes[0].plot(names, published, "D--", color=INK, fillstyle="none")
    axes[1].errorbar(names, means, halves, fmt="o-", color=GREEN, capsize=3)
    span = 1.6 * max(max(published) - min(published), max(means) - min(means) + 2 * max(halves))
    for ax, values, title in zip(axes, (published, means), titles, strict=True):
        middle = (max(values) + min(values)) / 2
        ax.set(xlim=(-0.5, len(names) - 0.4), ylim=(middle - span / 2, middle + span / 2))
        ax.set_title(title, fontsize=11)
        for place, value in enumerate(values):
            ax.annotate(f"{value:.2f}", (place, value), (7, -14), textcoords="offset points")
    axes[0].set_ylabel("5-way 1-shot accuracy (%)")
    theirs, ours = (title.replace("\n", ", ") for title in titles)
    return figure.described(
        f"Two lines of accuracy in percent, through: {listing(map(shortened, names))}",
        f"{theirs}: {listing(map(number, published))}",
        f"{ours}: {listing(interval(score, 2) for score in measured)}",
    )


def score_curves(
    x: Sequence[float] | Sequence[str],
    curves: Mapping[str, Sequence[Estimate]],
    xlabel: str,
    title: str,
    chance: float | None = None,
    measure: str = "Accuracy (%)",
) -> Picture:
    figure, (ax,) = panels(size=(7, 3.75), margins=(0.75, 0.9, 0.2, 0.4))
    looks = zip(CLASS_COLOURS, CLASS_MARKERS, ("-", "--", "-.", ":", "-"), strict=True)
    for (name, scores), (colour, marker, line) in zip(curves.items(), looks, strict=False):
        band(ax, x, scores, colour, name, marker + line)
        ax.lines[-1].set(fillstyle="none", markersize=6)  # so that one curve cannot hide another
    if chance:
        reference_line(ax, chance, "chance")
    if all(isinstance(value, int) for value in x):
        ax.set_xticks(x)
    ax.set(xlabel=xlabel, ylabel=f"{measure}, 95% band")
    ax.set_ylim(max(-2, ax.get_ylim()[0]), min(102, ax.get_ylim()[1]))
    plain(ax.set_title(title, fontsize=11))
    key = figure.legend(frameon=False, loc="lower center", ncols=len(curves), columnspacing=1)
    for label in key.get_texts():
        plain(label)
    places = [f"{value:g}" if isinstance(value, float) else shortened(value) for value in x]
    digits = 1 if "%" in measure else 2
    said = [
        f"“{shortened(name)}” {_read_out(means(scores), places, digits)}"
        for name, scores in curves.items()
    ]
    return figure.described(
        titled("Curves", title),
        f"{measure} against “{shortened(xlabel)}”, from {places[0]} to {places[-1]}",
        listing(said, len(CLASS_COLOURS)),
        f"Chance is {chance:g}" if chance else "",
    )


def _read_out(values: Sequence[float], places: Sequence[str], digits: int) -> str:
    """Every point of a short curve, or the course of a long one."""
    if len(values) > 9:
        return course(values, digits, at=places)
    pairs = zip(values, places, strict=True)
    return "is " + ", ".join(f"{number(value, digits)} at {place}" for value, place in pairs)


def _ranked(scores: Mapping[str, Estimate], most: int = 8) -> str:
    """Every score in its order or, if they are too many, the highest and the lowest."""
    said = {name: f"{shortened(name)}: {interval(score)}" for name, score in scores.items()}
    if len(scores) <= most:
        return listing(said.values(), most)
    order = sorted(scores, key=lambda name: np.nan_to_num(scores[name].mean))
    return f"Of {len(scores):,}, the highest is {said[order[-1]]}, and the lowest {said[order[0]]}"
