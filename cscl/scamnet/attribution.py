"""Where in a query the evidence for each class lies.

Eq. 2 is a sum over the query's tokens, and `token_shares` takes it apart. But every token has read
the whole image, so a token over blank paper can hold the evidence for a stroke elsewhere. `match`
asks the pixels: it shows the network one window of the query at a time, and blanks the rest.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, interpolate

from cscl.data.images import to_unit_range
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.matching import patch_evidence, patch_logits

PLACES = 4  # of a window, along each side
TRACE = 1e-9  # of heat, so that a map with nothing to show is even


@dataclass(frozen=True)
class Matches:
    """One query image against one example of each of N classes."""

    support: Tensor  # (N, C, S, S)
    query: Tensor  # (C, S', S')
    shares: Tensor  # (N, rows, columns): each class's probability, spread over the query's patches

    @property
    def probabilities(self) -> Tensor:
        """Each class's probability (N,): the softmax in Eq. 2."""
        return self.shares.sum((1, 2))


@torch.no_grad()
def match(
    backbone: Backbone, support: Tensor, query: Tensor, temperature: float | None = None
) -> Matches:
    """Heat where windows give a class more evidence than most. Images keep their own sizes."""
    examples = backbone(support, resize=False).patches
    temperature = temperature or backbone.temperature
    tokens = _split(backbone, examples, query, temperature)
    masks = windows(*tokens.shape[1:])
    logits = masked_logits(backbone, examples, query, masks, temperature)  # (windows, N)
    surplus = logits.softmax(0) - 1 / len(masks)  # a window's share of the evidence, above even
    heat = torch.einsum("wn,wij->nij", surplus, masks).relu() + TRACE

    # Windows are coarse. The detail comes from a character's ink, or from a photograph's tokens.
    marks, probabilities = ink(query, *tokens.shape[1:]), tokens.sum((1, 2), keepdim=True)
    detail = marks if backbone.is_grey else (marks > 0) * _normalised(tokens)
    return Matches(support, query, probabilities * _normalised(heat * detail))


@torch.no_grad()
def token_shares(
    backbone: Backbone, support: Tensor, query: Tensor, temperature: float | None = None
) -> Matches:
    """Split Eq. 2's sum by class and by query token, wherever that token got its evidence."""
    examples = backbone(support, resize=False).patches
    temperature = temperature or backbone.temperature
    return Matches(support, query, _split(backbone, examples, query, temperature))


def windows(rows: int, columns: int) -> Tensor:
    """Up to 16 masks (windows, rows, columns), which are 1 over half of each side of the grid."""

    def spans(length: int) -> Tensor:
        half, places = (length + 1) // 2, torch.arange(length)
        starts = torch.linspace(0, length - half, PLACES).round().unique()[:, None]
        return ((starts <= places) & (places < starts + half)).float()

    return torch.einsum("ai,bj->abij", spans(rows), spans(columns)).flatten(0, 1)


def masked_logits(
    backbone: Backbone, examples: Tensor, query: Tensor, masks: Tensor, temperature: float
) -> Tensor:
    """Eq. 2's logits (B, N) against tokens (N, M, D), with the query blank where a mask is 0."""
    query = to_unit_range(query).cpu()
    shown = torch.where(interpolate(masks[:, None], query.shape[1:]) > 0, query, blank(query))
    patches = [backbone(part, resize=False).patches for part in shown.split(backbone.batch_size)]
    return patch_logits(examples[:, None], torch.cat(patches), temperature).cpu()


def blank(image: Tensor) -> Tensor:
    """The median colour (C, 1, 1), which for a character is its paper."""
    return image.flatten(1).median(1).values.view(-1, 1, 1)


def ink(image: Tensor, rows: int, columns: int) -> Tensor:
    """How far each patch is from blank, (rows, columns)."""
    image = to_unit_range(image).cpu()
    return adaptive_avg_pool2d((image - blank(image)).abs(), (rows, columns)).mean(0)


def _split(backbone: Backbone, examples: Tensor, query: Tensor, temperature: float) -> Tensor:
    # With the roles swapped, the sum runs over support patches and leaves one term a query patch.
    scene = backbone(query[None], resize=False).patches
    evidence = patch_evidence(scene[None], examples, temperature)
    rows = query.shape[1] // backbone.patch_size
    return evidence.flatten().softmax(0).view(len(examples), rows, -1).cpu()


def _normalised(maps: Tensor) -> Tensor:
    maps = maps + TRACE**2
    return maps / maps.sum((1, 2), keepdim=True)
