"""Which of a query's patches account for each class's share of Eq. 2."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cscl.scamnet.backbone import Backbone
from cscl.scamnet.matching import patch_evidence


@dataclass(frozen=True)
class Matches:
    """One query image against one example of each of N classes."""

    support: Tensor  # (N, C, S, S)
    query: Tensor  # (C, S', S')
    shares: Tensor  # (N, rows, columns): each query patch's share of Eq. 2. They sum to 1 in all.

    @property
    def probabilities(self) -> Tensor:
        """Each class's probability (N,): the softmax in Eq. 2."""
        return self.shares.sum((1, 2))


@torch.no_grad()
def match(
    backbone: Backbone, support: Tensor, query: Tensor, temperature: float | None = None
) -> Matches:
    """Split Eq. 2's sum by class and by query patch. The images are seen at their own sizes."""
    examples, scene = backbone(support, resize=False), backbone(query[None], resize=False)
    # With the roles swapped, the sum runs over support patches and leaves one term a query patch.
    evidence = patch_evidence(
        scene.patches[None], examples.patches, temperature or backbone.temperature
    )
    rows = query.shape[1] // backbone.patch_size
    shares = evidence.flatten().softmax(0).view(len(support), rows, -1)
    return Matches(support, query, shares.cpu())
