"""What memory regulation does to class tokens."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from torch import Tensor

from cscl.plots.style import CLASS_COLOURS, CLASS_MARKERS, GREEN, GREY, INK, SKY, Picture, panels
from cscl.plots.words import counted, listing, number, shortened
from cscl.scamnet.experiments.regulation import Regulation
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


def before_and_after(maps: Mapping[str, Regulation], method: str = "t-SNE") -> Picture:
    """The paper's Figure 4, from `Regulation.project`: one column a task, before above after."""
    figure, axes = panels(2, len(maps), (1.85 * len(maps) + 0.55, 4.5), (0.45, 0.4, 0.1, 0.35))
    figure.subplots_adjust(wspace=0.06, hspace=0.06)
    for column, (title, points) in enumerate(maps.items()):
        _pair(axes[column], axes[len(maps) + column], points)
        axes[column].set_title(title, fontsize=11)
    axes[0].set_ylabel("Before regulation")
    axes[len(maps)].set_ylabel("After regulation")
    figure.supxlabel(
        f"Axes: {method} coordinates, shared within a column. Colour and shape: class.",
        fontsize=9,
    )
    return figure.described(
        f"{method} maps of each class's tokens, before and after regulation",
        f"Share of variance left on the map: {_variances(maps)}",
    )


def one_map(tokens: Regulation, points: Regulation, method: str) -> Picture:
    """One task's map, with the same comparison in the tokens' own space beneath it."""
    figure, axes = panels(1, 2, (7.5, 3.9), (0.4, 0.75, 0.2, 0.35))
    figure.subplots_adjust(wspace=0.12)
    _pair(axes[0], axes[1], points)
    for ax, title in zip(axes, ("Before regulation", "After regulation"), strict=True):
        ax.set(xlabel=f"{method} 1", ylabel=f"{method} 2")
        ax.set_title(title, fontsize=11)
    figure.supxlabel(
        f"Share of variance left: {points.variance_left():.2f} on this map, "
        f"{tokens.variance_left():.2f} in the full space",
        fontsize=11,
    )
    return figure.described(
        f"Two {method} maps of points with {tokens.before.shape[1]} labels, before and after "
        "regulation",
        f"A label's cloud is {_elongation(points.before)} times as long as wide before, "
        f"and {_elongation(points.after)} after",
        f"The share of variance left is {number(points.variance_left())} on the map, "
        f"and {number(tokens.variance_left())} in the full space",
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


def _elongation(points: Tensor) -> str:
    """The median class's length over its width, for points (draws, classes, 2)."""
    long, wide = np.linalg.svd((points - points.mean(0)).transpose(0, 1), compute_uv=False).T
    return number(np.median(long / wide.clip(1e-9)), 1) if wide.max() > 1e-6 else "many"


def _variances(tasks: Mapping[str, Regulation]) -> str:
    return listing(f"{shortened(k)}, {number(task.variance_left())}" for k, task in tasks.items())


def _pair(before: Axes, after: Axes, points: Regulation) -> None:
    both = np.concatenate([points.before.numpy(), points.after.numpy()]).reshape(-1, 2)
    pad = 0.06 * np.ptp(both, axis=0)
    low, high = both.min(0) - pad, both.max(0) + pad
    for ax, cloud in ((before, points.before), (after, points.after)):
        for tokens, colour, marker in zip(
            cloud.unbind(1), CLASS_COLOURS, CLASS_MARKERS, strict=True
        ):
            ax.plot(
                *tokens.T.numpy(),
                marker,
                color=colour,
                markersize=3.5,
                alpha=0.8,
                markeredgewidth=0,
            )
        ax.set(xticks=[], yticks=[], xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        ax.spines[:].set(visible=True, color=GREY)
