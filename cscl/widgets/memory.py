"""The widgets of lesson 05."""

import torch
from torch import Tensor

from cscl import plots
from cscl.scamnet.experiments import regulation
from cscl.widgets.explorer import Explorer, choice, slider

KEEPS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1.0)


def weights_explorer() -> Explorer:
    return Explorer(
        lambda visits, keep: plots.memory_weights(regulation.visit_weights(visits, keep)),
        visits=slider("Examples seen", range(1, 31), 10),
        keep=slider("Old value's share", KEEPS, 0.5),
    )


def map_explorer(tokens: Tensor) -> Explorer:
    """Figure 4 for one task, from `regulation.class_tokens`."""

    def draw(noise: bool, method: regulation.Projection, keep: float, task: int) -> plots.Picture:
        support = regulation.redraw_task(tokens, seed=task)
        result = regulation.regulate(
            regulation.noise_like(support, task) if noise else support, keep
        )
        return plots.one_map(result, result.project(method), method)

    return Explorer(
        draw,
        noise=choice("Points", {"Class tokens": False, "Random vectors": True}),
        method=choice("Map", {"PCA": "PCA", "t-SNE": "t-SNE"}),
        keep=slider("Old value's share", KEEPS, 0.5),
        task=slider("Task", range(1, 11), 1),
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
