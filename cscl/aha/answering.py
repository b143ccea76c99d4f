"""How the two systems answer together, while the hippocampus holds something."""

from typing import Any

from torch import Tensor
from torch.nn.functional import pad

from cscl.aha.config import Mix
from cscl.aha.hippocampus import Recall

AnyNeocortex = Any  # a `Neocortex`, a `PrototypeNeocortex`, or one's own with the methods of either
SHARPNESS = 20  # how abruptly the more confident system takes over
EPISODE = 0.5  # a recall takes over when it is at most this many times as far as the nearest class


def together(mix: Mix, neocortex: AnyNeocortex, recall: Recall, features: Tensor) -> Tensor:
    """Probabilities (B, classes) for `features` (B, F), which have brought `recall` to mind."""
    if not neocortex.classes:
        return recall.labels
    slow = pad(neocortex(features).softmax(1), (0, recall.labels.shape[1] - neocortex.classes))
    if mix == "equal" or recall.features is None:
        return slow.lerp(recall.labels, 0.5)
    # How far the cue is from each system's best memory.
    episode = 1 - (recall.features * features).sum(1, keepdim=True)
    category = 1 - neocortex.similarity(features).amax(1, keepdim=True)
    if mix == "confidence":
        return slow.lerp(recall.labels, (SHARPNESS * (category - episode)).sigmoid())
    ratio = episode / category.clamp(min=1e-4)  # where both match exactly, today's label wins
    return slow.lerp(recall.labels, 1 / (1 + (ratio / EPISODE) ** 8))
