"""SCAM-Net on a user's own examples, of which each class may have any number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from cscl.confidence import confidence_logits
from cscl.data.characters import read_characters
from cscl.data.labels import Label
from cscl.data.pictures import ImagesLike, read_pictures
from cscl.data.tensors import as_tensor
from cscl.errors import CsclError
from cscl.progress import progress
from cscl.scamnet.attribution import Matches, match
from cscl.scamnet.backbone import Backbone, Tokens
from cscl.scamnet.matching import patch_evidence
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.token_cache import TOKEN_BUDGET, embed_pixels, token_bytes
from cscl.scamnet.prototypes import class_logits

MOST_EVIDENCE = 2**24  # numbers held at once while queries are scored
SHOWN = 5  # classes in an explanation


def read_for(backbone: Backbone, images: ImagesLike, clean: bool = True) -> Tensor:
    """A one-channel model is for characters: it gets dark ink on white, and refuses photographs."""
    if backbone.feature_shape:
        return as_tensor(images)
    side = backbone.config.stored_size
    return read_characters(images, side, clean) if backbone.is_grey else read_pictures(images, side)


def require_room(backbone: Backbone, examples: int) -> None:
    if examples > (most := TOKEN_BUDGET // token_bytes(backbone)):
        raise CsclError(f"This model holds at most {most:,} examples, not {examples:,}.")


@dataclass(frozen=True)
class Answers:
    similarity: Tensor  # (B, classes): both heads' logits, scaled so that 1 is a perfect match
    probabilities: Tensor  # (B, classes)
    familiarity: Tensor  # (B,): the class token's highest cosine with a class's mean


@dataclass(frozen=True)
class Explanation:
    classes: list[Label]  # the likeliest few, in order
    probabilities: list[float]  # from both heads
    matches: Matches  # of the image with the nearest example of each


class Examples:
    """Embeds labelled images once, and classifies others against them."""

    def __init__(self, model: Model, pixels: Tensor, labels: Sequence[Label]) -> None:
        require_room(model.backbone, len(pixels))
        self.model, self.pixels, self.classes = model, pixels, sorted(set(labels))
        place = {label: index for index, label in enumerate(self.classes)}
        self.labels = torch.tensor([place[x] for x in labels], device=model.backbone.device)
        self.rows = embed_pixels(model.backbone, pixels)
        members = one_hot(self.labels).float()
        self.shares = members / members.sum(0)  # (examples, classes)
        self.means = normalize(self.shares.T @ normalize(self.rows[:, 0]))
        # A copy of an example is no reason to be surer.
        distinct = {(x, image.numpy().tobytes()) for x, image in zip(labels, pixels, strict=True)}
        self.counts = torch.tensor([place[x] for x, _ in distinct]).bincount()

    @torch.no_grad()
    def answer(self, pixels: Tensor) -> Answers:
        numbers_a_query = max(self.rows.shape[:2].numel(), self.shares.numel())
        at_once = min(32, max(1, MOST_EVIDENCE // numbers_a_query))
        similarities, familiarities = [], []
        for batch in progress(pixels.split(at_once), "Classifying"):
            query = self.model.backbone(batch)
            similarities.append(self._similarity(query))
            familiarities.append((normalize(query.cls_token) @ self.means.T).amax(1))
        similarity = torch.cat(similarities).cpu()
        probabilities = confidence_logits(similarity, self.counts).softmax(1)
        return Answers(similarity, probabilities, torch.cat(familiarities).cpu())

    def _similarity(self, query: Tokens) -> Tensor:
        """Each head scores every example, and averages over a class.

        Eq. 2's sum and Eq. 8's mean prototype would both favour the classes with most examples.
        """
        model, temperature = self.model, self.model.backbone.temperature
        evidence = [
            patch_evidence(rows[:, None, 1:], query.patches, temperature).logsumexp((2, 3))
            for rows in self.rows.split(256)
        ]
        patch = (torch.cat(evidence, 1)[..., None] + self.shares.log()).logsumexp(1)
        token = class_logits(self.rows[:, 0], query.cls_token, temperature, model.distance)
        # The rest changes no answer. It puts each head on the scale of a cosine.
        patch = temperature * (patch - 2 * math.log(query.patches.shape[1]))
        token = temperature * token @ self.shares + (model.distance != "cosine")
        return (patch + model.lambda_ * token) / (1 + model.lambda_)

    @torch.no_grad()
    def explain(self, image: Tensor) -> Explanation:
        """Which patches of one image (C, S, S) match the likeliest classes."""
        if self.model.backbone.feature_shape:
            raise CsclError("Features have no picture on which to show the matches.")
        backbone, probabilities = self.model.backbone, self.answer(image[None]).probabilities[0]
        chances, best = probabilities.topk(min(SHOWN, len(self.classes)))
        likeness = class_logits(self.rows[:, 0], backbone(image[None]).cls_token, 1)[0]
        nearest = [int(likeness.where(self.labels == n, -2).argmax()) for n in best.tolist()]
        shown = backbone.resize_and_crop(torch.cat([self.pixels[nearest], image[None]])).cpu()
        classes = [self.classes[n] for n in best.tolist()]
        return Explanation(classes, chances.tolist(), match(backbone, shown[:-1], shown[-1]))
