"""The widgets of lesson 05."""

from collections.abc import Mapping

import torch
from torch import Tensor

from cscl import plots
from cscl.progress import progress
from cscl.scamnet.experiments import regulation
from cscl.widgets.explorer import Explorer, choice, player, slider

KEEPS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.0)


def weights_explorer() -> Explorer:
    return Explorer(
        lambda visits, keep: plots.memory_weights(regulation.visit_weights(visits, keep)),
        visits=slider("Examples seen", range(1, 31), 10),
        keep=slider("Old value's share", KEEPS, 0.5),
    )


def regulation_player(tasks: Mapping[str, regulation.RedrawnTask]) -> Explorer:
    """Figure 4 draw by draw, for `regulation.figure_tasks`. It opens as the worst stray arrives."""
    for task in progress(tasks.values(), "Mapping"):
        _ = task.maps  # all at once, so that playing never waits for t-SNE
    first = next(iter(tasks.values()))
    draws = slider("Draws", range(len(first.before) + 1), first.worst_stray()[0] + 1)
    return Explorer(
        lambda draws, name: plots.regulation_step(tasks[name], draws),
        player(draws),
        draws=draws,
        name=choice("Points", {name: name for name in tasks}),
    )


def staleness_explorer(snapshots: Tensor) -> Explorer:
    """How much to keep, by how long the network has been learning. See `tokens_while_learning`."""
    counts = range(2, len(snapshots) + 1)
    curves = {  # all at once, so that the slider answers without delay
        visits: regulation.staleness(
            snapshots[:visits],
            torch.stack([regulation.visit_weights(visits, keep) for keep in KEEPS]),
        )
        for visits in counts
    }

    def draw(visits: int) -> plots.Picture:
        title = f"Classifying from memory after {visits} examples of each class"
        return plots.score_curves(KEEPS, curves[visits], "Old value's share", title)

    return Explorer(draw, visits=slider("Examples seen", counts, len(snapshots)))
