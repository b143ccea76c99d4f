"""The exercises of lesson 13."""

from collections.abc import Callable

import torch
from torch import Tensor

from cscl.exercises.checking import Exercise, example
from cscl.lifetime.episodes import worth_keeping
from cscl.lifetime.neocortex import drift


def _kept(choose: Callable[[Tensor, int], Tensor]) -> Callable[[list[int], int], Tensor]:
    """From a rule that picks items by their labels, to one that counts them for each class."""

    def counted(counts: list[int], room: int) -> Tensor:
        labels = torch.repeat_interleave(torch.tensor(counts))
        return labels[choose(labels, room)].bincount(minlength=len(counts))

    return counted


share_out = Exercise(
    cases=[([1, 3, 2, 5, 5], 9), ([1, 1, 1, 5], 2), ([2, 1], 8), ([4, 4, 1, 4], 11)],
    reference=_kept(worth_keeping),
    mistakes={
        "Where classes are equally full, take from the newest, which is last in the list.": _kept(
            lambda labels, room: worth_keeping(labels.max() - labels, room)
        ),
        "That keeps the newest items, so old classes vanish. Take from the fullest class.": _kept(
            lambda labels, room: torch.arange(len(labels))[-room:]
        ),
    },
    hint="While the total is above room, take one item from the last of the fullest classes.",
    moral="No class loses its last item while another has two.",
)

realign = Exercise(
    cases=[
        (example(3, 4, seed=s), example(9, 4, seed=s + 1), example(9, 4, seed=s + 2))
        for s in (0, 3)
    ],
    reference=lambda directions, before, after: directions @ drift(before, after, penalty=0),
    mistakes={
        "That map runs backwards, from after to before.": (
            lambda directions, before, after: directions @ drift(after, before, penalty=0)
        ),
        "That adds one average shift to every class, but features also turn and stretch.": (
            lambda directions, before, after: directions + (after - before).mean(0)
        ),
    },
    hint="torch.linalg.lstsq(a, b).solution is the matrix m that brings a @ m nearest to b.",
    moral="The replayed items show how the features moved, and every class is moved to match.",
)
