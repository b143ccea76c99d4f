"""What memory regulation does to class tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from torch import Tensor

from cscl.plots.lettering import plain
from cscl.plots.style import (
    CLASS_COLOURS,
    CLASS_MARKERS,
    GREEN,
    GREY,
    INK,
    SKY,
    Picture,
    key_below,
    panels,
)
from cscl.plots.words import counted, listing, number, shortened
from cscl.scamnet.experiments.regulation import RedrawnTask, Regulation
from cscl.scamnet.memory import effective_shots


def memory_weights(weights: Tensor) -> Picture:
    """Each example's share of the memory. `weights` is (visits,), oldest first."""
    figure, (ax,) = panels(size=(7, 3))
    ax.bar(range(1, len(weights) + 1), weights.numpy(), color=GREEN)
    ax.set(xlabel="Example, in the order seen", ylabel="Share of the memory", ylim=(0, 1.02))
    ax.set_xticks(range(1, len(weights) + 1, 1 + len(weights) // 13))
    ax.set_title(
        f"Examples seen: {len(weights)}.  Effective shots: {effective_shots(weights):.2f}",
        fontsize=11,
    )
    return figure.described(
        f"Bars of each example's share of the memory, after {counted(len(weights), 'example')}",
        f"The oldest has {number(weights[0])} and the newest {number(weights[-1])}",
        f"That is worth {effective_shots(weights):.2f} effective shots",
    )


def before_and_after(tasks: Mapping[str, RedrawnTask]) -> Picture:
    """The paper's Figure 4: one column a task, before above after."""
    figure, axes = panels(2, len(tasks), (1.9 * len(tasks) + 0.5, 6.4), (0.4, 1.05, 0.1, 0.8))
    figure.subplots_adjust(wspace=0.05, hspace=0.25)
    said = []
    for (title, task), pair in zip(tasks.items(), axes.reshape(2, -1).T, strict=True):
        strays, silhouettes, count = task.strays(), task.silhouettes(), task.margins[0].numel()
        for row, points in enumerate((task.maps.before, task.maps.after)):
            _frame(pair[row], task.maps)
            _dots(pair[row], points, _names(task), markersize=3.2, markeredgewidth=0)
            if strays[0] < count / 2:  # in the control, rings would hide everything
                _rings(pair[row], points[task.margins[0] < 0].numpy(), 8)
            lines = [f"strays {strays[row]} of {count}", f"silhouette {number(silhouettes[row])}"]
            lines += [f"variance × {task.variance_left():.2f}"] * row
            pair[row].set_xlabel("\n".join(lines), fontsize=9.5)
        pair[0].set_title(title, fontsize=11, pad=40)
        look = {"frameon": False, "fontsize": 8, "handlelength": 0.6, "handletextpad": 0.4}
        look |= {"columnspacing": 0.7, "labelspacing": 0.2, "borderaxespad": 0, "markerscale": 1.5}
        key = pair[0].legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), **look)
        for name in key.get_texts():
            plain(name)
        said.append(
            f"{shortened(title)}: strays {strays[0]} to {strays[1]}, "
            f"silhouette {number(silhouettes[0])} to {number(silhouettes[1])}"
        )
    axes[0].set_ylabel("Before regulation", fontsize=11)
    axes[len(tasks)].set_ylabel("After regulation", fontsize=11)
    figure.supxlabel(
        "t-SNE maps, with numbers from the tokens' own space. A stray is nearer to another class's "
        "centre than to its own.\nRings mark each task's raw strays, and where they go. "
        "Successive memories share examples, so even noise forms chains.",
        fontsize=9,
    )
    return figure.described(
        "t-SNE maps of each class's tokens, before and after regulation",
        f"In the tokens' own space, from before to after: {listing(said)}",
    )


def regulation_step(task: RedrawnTask, draws: int) -> Picture:
    """A task after some draws: on its maps, and in real distances for its worst stray's class."""
    figure, (plane, line) = panels(1, 2, (9.6, 4.6), (0.3, 0.95, 0.15, 0.4), width_ratios=(5, 4))
    figure.subplots_adjust(wspace=0.2)
    maps, (when, label) = task.maps, task.worst_stray()
    names = _names(task)
    look = {"color": CLASS_COLOURS[label], "marker": CLASS_MARKERS[label], "markersize": 4.5}

    _frame(plane, maps)
    _dots(plane, maps.after[:draws], names, markersize=4.5, markeredgewidth=0)
    waiting = maps.before[max(draws - 1, 0) :]
    _dots(plane, waiting, [""] * len(names), markersize=4.5, fillstyle="none", markeredgewidth=0.7)
    if draws:
        for start, end in zip(maps.before[draws - 1], maps.after[draws - 1], strict=True):
            _arrow(plane, start.numpy(), end.numpy(), GREY)
    plane.set_xlabel("Hollow: raw. Solid: regulated. Ring: the worst stray.")
    plane.set_title(f"On the t-SNE maps, after {counted(draws, 'draw')}", fontsize=11)
    key_below(plane, ncols=len(names), handletextpad=0, columnspacing=0.3, fontsize=9)

    x, (raw, kept) = np.arange(1, len(maps.before) + 1), task.margins[..., label].numpy()
    line.plot(x, raw, linestyle="", fillstyle="none", label="Raw token", **look)
    line.plot(x[:draws], kept[:draws], label="Memory", **look)
    low, high = min(raw.min(), 0) - 0.15, max(raw.max(), 1) + 0.1
    line.axhspan(low, 0, color=GREY, alpha=0.2, linewidth=0, label="Strays")
    line.set(xlabel="Draw", ylabel="Margin (1: own centre, 0: border)", ylim=(low, high))
    plain(line.set_title(f"In the tokens' own space: {names[label]}", fontsize=11))
    key_below(line, fontsize=9)

    on_map = np.array([maps.before[when, label].tolist(), maps.after[when, label].tolist()])
    in_full = np.array([[x[when], raw[when]], [x[when], kept[when]]])
    for ax, (start, end) in ((plane, on_map), (line, in_full)):
        ax.plot(*start, fillstyle="none", **look)
        _rings(ax, start, 13)
        if draws > when:
            _arrow(ax, start, end, INK)
    strays = (task.margins[:, :draws] < 0).sum((1, 2)).tolist()
    return figure.described(
        f"A t-SNE map of {len(names)} classes after {counted(draws, 'draw')}, beside the margins "
        f"of {names[label]}",
        f"Strays so far: {strays[0]} among the raw tokens, and {strays[1]} among the memories",
        f"The worst comes at draw {when + 1}, with a margin of {number(raw[when])}",
        f"Regulated, it has {number(kept[when])}" * (draws > when),
    )


def real_distances(tasks: Mapping[str, Regulation]) -> Picture:
    """Each token's distance from its class's centre, before and after, with no projection."""
    figure, (ax,) = panels(size=(9, 3.4), margins=(0.8, 0.6, 0.2, 0.4))
    rng = np.random.default_rng(0)
    for column, task in enumerate(tasks.values()):
        gaps = [
            (part - task.before.mean(0)).norm(dim=-1).flatten().numpy()
            for part in (task.before, task.after)
        ]
        unit = np.sqrt(np.mean(gaps[0] ** 2))
        for gap, shift, colour, label in zip(
            gaps, (-0.18, 0.18), (GREY, GREEN), ("Before", "After"), strict=True
        ):
            x = column + shift + rng.uniform(-0.1, 0.1, len(gap))
            ax.scatter(
                x,
                gap / unit,
                s=8,
                color=colour,
                alpha=0.6,
                linewidths=0,
                label=label * (column == 0),
            )
            ax.hlines(np.sqrt(np.mean(gap**2)) / unit, x.min() - 0.04, x.max() + 0.04, INK)
    ax.axhline(
        3**-0.5,
        color=SKY,
        linestyle="--",
        linewidth=1.2,
        label="Theory for any noise: √(1/3)",
        zorder=0,
    )
    ax.set_xticks(
        range(len(tasks)),
        [f"{name}\nvariance × {task.variance_left():.2f}" for name, task in tasks.items()],
    )
    ax.set(ylabel="Distance from class centre\n(1 = root mean square before)", ylim=(0, None))
    ax.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), markerscale=2)
    return figure.described(
        "Dots for each token's real distance from its class's centre, before and after regulation",
        f"Share of variance left: {_variances(tasks)}",
        "Theory gives a third for any noise",
    )


def _variances(tasks: Mapping[str, Regulation]) -> str:
    return listing(f"{shortened(k)}, {number(task.variance_left())}" for k, task in tasks.items())


def _frame(ax: Axes, maps: Regulation) -> None:
    both = np.concatenate([maps.before.numpy(), maps.after.numpy()]).reshape(-1, 2)
    pad = 0.07 * np.ptp(both, axis=0)
    low, high = both.min(0) - pad, both.max(0) + pad
    ax.set(xticks=[], yticks=[], xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.spines[:].set(visible=True, color=GREY)


def _names(task: RedrawnTask) -> list[str]:
    return [shortened(name.replace("_", " "), 16) for name in task.classes]


def _dots(ax: Axes, points: Tensor, names: Sequence[str], **look: Any) -> None:
    """Points (T, N, 2), with a colour and a shape for each of up to five classes."""
    for label, (cloud, name) in enumerate(zip(points.unbind(1), names, strict=True)):
        colour, marker = CLASS_COLOURS[label], CLASS_MARKERS[label]
        ax.plot(*cloud.numpy().T, marker, color=colour, alpha=0.85, label=name, **look)


def _rings(ax: Axes, points: np.ndarray, size: float) -> None:
    ax.plot(*points.T, "o", color=INK, fillstyle="none", markersize=size, markeredgewidth=0.8)


def _arrow(ax: Axes, start: Any, end: Any, colour: str) -> None:
    look: dict[str, Any] = {"mutation_scale": 12, "linewidth": 1.6 if colour == INK else 0.8}
    ax.add_artist(FancyArrowPatch(start, end, arrowstyle="-|>", color=colour, zorder=3, **look))
