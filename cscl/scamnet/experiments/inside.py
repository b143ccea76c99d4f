"""A look inside a ViT: how its patch tokens differ, and where its class token attends."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from cscl.scamnet.backbone import Backbone


@dataclass(frozen=True)
class Inside:
    images: Tensor  # (B, C, S, S)
    colours: Tensor  # (B, 3, G, G), from 0 to 1. Similar tokens get similar colours.
    attention: Tensor  # (B, G, G), the class token's in the last block, averaged over heads


@torch.no_grad()
def look_inside(backbone: Backbone, images: Tensor) -> Inside:
    """The colours are the first three principal components of all these images' patch tokens."""
    layer, caught = backbone.vit.blocks[-1].attn, []
    with layer.qkv.register_forward_hook(lambda _module, _tokens, qkv: caught.append(qkv)):
        patches = normalize(backbone(images).patches, dim=-1)
    queries, keys, _ = caught[0].unflatten(2, (3, layer.num_heads, -1)).unbind(2)  # (B, T, H, d)
    weights = (layer.scale * torch.einsum("bhd,bthd->bht", queries[:, 0], keys)).softmax(2)
    attention = weights.mean(1)[:, backbone.vit.num_prefix_tokens :]

    rows = patches.flatten(0, 1) - patches.mean((0, 1))
    components = rows @ torch.linalg.svd(rows, full_matrices=False).Vh[:3].T
    colours = (0.5 + components / (4 * components.std(0))).clamp(0, 1)
    grid = backbone.grid, backbone.grid
    colours = colours.view(len(images), *grid, 3).permute(0, 3, 1, 2)
    return Inside(backbone.resize_and_crop(images), colours, attention.unflatten(1, grid))


def before_and_after(backbone: Backbone, images: Tensor) -> dict[str, Inside]:
    """A pretrained backbone, beside the same architecture with random weights."""
    untrained = Backbone(backbone.config)
    return {
        "Random weights": look_inside(untrained, images),
        "Pretrained": look_inside(backbone, images),
    }
