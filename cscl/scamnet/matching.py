"""Patch matching (Eq. 1-2): compare every patch of a query with every patch of the support set.

    s[i, j]  = cosine(support patch i, query patch j)                                   (Eq. 1)
    logit[n] = log of the sum of exp(s[i, j] / temperature) over class n's pairs        (Eq. 2)

Shapes: N classes, K shots, Q queries, M patches an image, D features a patch.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from cscl.errors import CsclError, require_positive
from cscl.scamnet import tiles

NEIGHBOURS = 4  # how far FewTURE's one-shot mask reaches, in flattened patch positions


def plain_evidence(support: Tensor, query: Tensor, temperature: float) -> Tensor:
    """Eq. 1, and Eq. 2's sum over query patches: each support patch's evidence, (Q, N, K, M)."""
    support, query = normalize(support, dim=-1), normalize(query, dim=-1)
    cosines = torch.einsum("nkid,qjd->qnkij", support, query)  # Eq. 1
    return (cosines / temperature).logsumexp(-1)  # Eq. 2, over j


def patch_logits(
    support: Tensor, query: Tensor, temperature: float, *, mask_self: bool = False
) -> Tensor:
    """Eq. 1-2 before the softmax: support (N, K, M, D) and query (Q, M, D) give (Q, N)."""
    evidence = patch_evidence(support, query, temperature, mask_self=mask_self)
    return evidence.logsumexp((2, 3))  # Eq. 2, over i: every patch of every shot


def patch_evidence(
    support: Tensor, query: Tensor, temperature: float, *, mask_self: bool = False
) -> Tensor:
    """`plain_evidence` at any size. Large inputs are worked through in `tiles`, to the same result.

    `mask_self` is the block-diagonal mask, for scoring the support set against itself, with
    `query = support.flatten(0, 1)`: no image may match its own patches. One shot would leave a
    class nothing to match, so there, as in FewTURE, only each patch's neighbours are hidden.
    """
    require_positive(temperature=temperature)
    if support.ndim != 4 or query.ndim != 3 or support.shape[-1] != query.shape[-1]:
        raise CsclError(
            "Expected support (N, K, M, D) and query (Q, M, D), "
            f"not {tuple(support.shape)} and {tuple(query.shape)}."
        )
    ways, shots, patches, _ = support.shape
    if mask_self and query.shape[:2] != (ways * shots, patches):
        raise CsclError("mask_self needs the support set as its query: support.flatten(0, 1).")
    if mask_self:
        reach = patches if shots > 1 else NEIGHBOURS
        return tiles.tiled_evidence(support, query, temperature, reach)
    if tiles.needed(support, query):
        return tiles.tiled_evidence(support, query, temperature)
    return plain_evidence(support, query, temperature)
