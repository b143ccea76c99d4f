"""The class-token head (Eq. 8): compare each query with one vector a class."""

from collections.abc import Callable
from typing import Literal, get_args

import torch
from torch import Tensor
from torch.nn.functional import normalize

from cscl.errors import require_choice

NamedDistance = Literal["cosine", "euclidean", "manhattan"]
# Your own takes query (Q, D) and prototypes (N, D), and gives (Q, N), with 0 for identical.
Distance = NamedDistance | Callable[[Tensor, Tensor], Tensor]


def class_logits(
    prototypes: Tensor, query: Tensor, temperature: float, distance: Distance = "cosine"
) -> Tensor:
    """Eq. 8 before the softmax: prototypes (N, D) and query (Q, D) give (Q, N).

    Departure: the paper has no temperature here, and a bare cosine is too flat to matter beside
    the patch logits. Distances are taken per feature, which puts them on the cosine's scale.
    """
    if callable(distance):
        return -distance(query, prototypes) / temperature
    require_choice("distance", distance, get_args(NamedDistance))
    if distance == "cosine":
        return normalize(query, dim=-1) @ normalize(prototypes, dim=-1).mT / temperature
    power = 2 if distance == "euclidean" else 1
    gaps = torch.cdist(query, prototypes, power, "donot_use_mm_for_euclid_dist")
    return -gaps / query.shape[-1] ** (1 / power) / temperature
