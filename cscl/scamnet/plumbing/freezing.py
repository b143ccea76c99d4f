"""Train only the top blocks of a ViT, and compute what the frozen ones make of an image once."""

import copy
from collections.abc import Iterable
from typing import Any

from torch import Tensor, nn

from cscl.data import ImageSet
from cscl.errors import CsclError
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.plumbing.token_cache import TokenStore


def depth(backbone: Backbone) -> int:
    """How many blocks there are to cut between. It is 0 for anything but a plain ViT."""
    plain = backbone.is_vit and isinstance(backbone.vit.blocks, nn.Sequential)
    return len(backbone.vit.blocks) if plain else 0


def blocks_below(backbone: Backbone, trained: int) -> int:
    if not depth(backbone):
        raise CsclError("Only a plain ViT's blocks can be frozen. This network is trained whole.")
    if trained > depth(backbone):
        raise CsclError(f"Cannot train {trained} blocks of a ViT that has {depth(backbone)}.")
    return depth(backbone) - trained


def freeze(backbone: Backbone, trained: int) -> None:
    """Fix every weight under the top `trained` blocks. Then it also takes `frozen_tokens`."""
    backbone.frozen_blocks = blocks_below(backbone, trained)
    top = {*backbone.vit.blocks[backbone.frozen_blocks :].parameters()}
    for weight in {*backbone.parameters()} - top - {*backbone.vit.norm.parameters()}:
        weight.requires_grad_(False)


def frozen_tokens(
    backbone: Backbone, trained: int, images: ImageSet, wanted: Iterable[Tensor]
) -> TokenStore:
    """What enters the top `trained` blocks, for the batches of indices that will be `wanted`."""
    lower = Backbone(backbone.config, network=_Lower(backbone.vit, blocks_below(backbone, trained)))
    lower.to(backbone.device).precision = backbone.precision
    return TokenStore(lower, images, wanted)


class _Lower(nn.Module):
    """A copy of a ViT that stops after some blocks, and gives every token, registers too."""

    def __init__(self, vit: Any, blocks: int) -> None:
        super().__init__()
        self.vit = copy.deepcopy(vit).cpu()
        self.vit.blocks, self.vit.norm = self.vit.blocks[:blocks], nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        return self.vit.forward_features(images)
