"""Keeping AHA's hippocampus for a lifetime: recalling all that it holds, and choosing what stays.

The hippocampus has no list of its items, only weights. The one way to get them out is to recall.
"""

import torch
from torch import Generator, Tensor

from cscl.aha import Hippocampus
from cscl.devices import send

ROUNDS = 30  # at most. Each finds about two thirds of the items that are left.


def dream_everything(
    hippocampus: Hippocampus, generator: Generator, but: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """One recall of each item, from noise: ink (items, 1, SIDE, SIDE), and labels (items,).

    Units that have fired in a dream tire, and take less of the noise, so the next dream is of
    something else. Items whose codes are in `but` (B, units) are tired from the start.
    """
    device, units = next(hippocampus.buffers()).device, hippocampus.config.separator.units
    but = torch.zeros(0, units, device=device) if but is None else but
    fired, wanted = but.sum(0).clamp(max=1), hippocampus.items - len(but)
    dreams: dict[frozenset[int], tuple[Tensor, Tensor]] = {}  # by the units that fired
    for _ in range(ROUNDS):
        noise = torch.rand(wanted - len(dreams), units, generator=generator)
        recall = hippocampus.complete(send(noise, device) / (1 + 10 * fired))
        codes = map(frozenset, recall.pattern.topk(hippocampus.active).indices.tolist())
        dreams |= zip(codes, zip(recall.image, recall.labels.argmax(1), strict=True), strict=True)
        fired = fired.maximum(recall.pattern.amax(0))
        if len(dreams) == wanted:
            break
    ink, labels = map(torch.stack, zip(*dreams.values(), strict=True))
    return ink.clamp(0, 1), labels


def worth_keeping(labels: Tensor, room: int) -> Tensor:
    """Indices of at most `room` items: one of each class, then a second of each, and so on.

    Where there is room for only some classes, the oldest stay: they were learnt with the poorest
    features, so need replay most.
    """
    rank = (labels[:, None] == labels).tril(-1).sum(1)  # earlier items of the same class
    return (rank * (1 + labels.max()) + labels).argsort(stable=True)[:room]
