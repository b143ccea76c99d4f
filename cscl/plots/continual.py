"""A learner that lives for many days, and its answer to one picture."""

from collections.abc import Mapping

import numpy as np
from matplotlib.patches import Patch
from torch import Tensor

from cscl.aha import ContinualLearner
from cscl.plots.lettering import fitted
from cscl.plots.style import (
    CLASS_MARKERS,
    HIPPOCAMPUS,
    LOOKS,
    NEOCORTEX,
    Picture,
    add_panel,
    band_over,
    canvas,
    headline,
    hold,
    key_below,
    name_rows,
    panels,
    show_image,
)
from cscl.plots.words import counted, course, listing, number, shortened, titled


def many_days(curves: Mapping[str, np.ndarray], title: str = "") -> Picture:
    """Each curve is (seeds, 1 + days, known or novel), as `aha.experiments.stream` gives it."""
    figure, axes = panels(1, 2, (9, 3.95), (0.75, 0.9, 0.2, 0.6), sharey=True)
    figure.subplots_adjust(wspace=0.08)
    for (name, curve), (colour, line), marker in zip(
        curves.items(), LOOKS, CLASS_MARKERS, strict=False
    ):
        days, style = np.arange(curve.shape[1]), marker + line
        band_over(axes[0], days, curve[..., 0].T, colour, name, style)
        band_over(axes[1], days[1:], curve[:, 1:, 1].T, colour, name, style)
    for ax, heading in zip(
        axes, ("Classes known from the start", "New classes so far"), strict=True
    ):
        ax.set(xlabel="Nights slept", xticks=days)
        ax.set_title(heading, fontsize=10)
    axes[0].set_ylabel("Neocortex's accuracy (%), 95% band")
    hold(axes, 0, 100)
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=4, loc="lower center")
    headline(figure, title)
    said = [
        f"{shortened(name)}: the known classes' score {course(curve[..., 0].T, 0, '%')}, "
        f"and the new classes' ends at {number(curve[:, -1, 1].mean(), 0, '%')}"
        for name, curve in curves.items()
    ]
    return figure.described(
        titled(f"Curves of accuracy over {counted(len(days) - 1, 'night')}", title), *said
    )


def answer(
    learner: ContinualLearner, ink: Tensor, probabilities: Tensor, familiarity: float | None
) -> Picture:
    """The likeliest classes for one picture (1, S, S), coloured by the system that holds each."""
    figure, page = canvas(7.5, 3)
    show_image(page, (0.15, 0.85, 1.75, 1.75), 1 - ink, "As the model sees it")
    bars = add_panel(figure, (3.7, 0.85, 3.6, 1.75))
    chances, best = probabilities.cpu().topk(min(5, len(probabilities)))
    colours = [NEOCORTEX if n < learner.neocortex.classes else HIPPOCAMPUS for n in best]
    bars.barh(range(len(best)), chances.tolist(), color=colours)
    name_rows(bars, range(len(best)), [fitted(learner.classes[n], 16) for n in best])
    bars.tick_params("y", labelsize=9)
    bars.set(xlim=(0, 1), ylim=(4.5, -0.5), xlabel="Probability, if it is one of the known classes")
    title, limit = "", learner.encoder.stranger
    if familiarity is not None:
        title = f"Familiarity {familiarity:.2f} (a stranger is below {limit})"
    bars.set_title(title, fontsize=10)
    key = (
        Patch(color=NEOCORTEX, label="In the neocortex"),
        Patch(color=HIPPOCAMPUS, label="Only in the hippocampus"),
    )
    key_below(bars, handles=key, fontsize=9)
    said = [
        f"“{shortened(learner.classes[n])}” {number(chance)}, "
        + ("in the neocortex" if colour == NEOCORTEX else "only in the hippocampus")
        for n, chance, colour in zip(best, chances, colours, strict=True)
    ]
    return figure.described(
        f"Bars of probability among {counted(len(probabilities), 'class', 'classes')}: "
        + listing(said[:3]),
        title,
    )
