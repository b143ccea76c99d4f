"""What Eq. 7 does to class tokens: the paper's Figure 4, and the same in the tokens' own space.

Shapes: T visits to each of N classes (or draws of a support set), H held-out images, D features.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score
from torch import Tensor
from torch.nn.functional import normalize

from cscl.assets import PHOTO_TOKENS
from cscl.data import ImageSet
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.memory import LongTermMemory
from cscl.scamnet.plumbing.token_cache import embed
from cscl.scamnet.prototypes import class_logits
from cscl.scamnet.trainer import Trainer
from cscl.storage import read_file

KIND = "table of class tokens"


@dataclass(frozen=True)
class TokenTable:
    tokens: Tensor  # (classes, images, D)
    classes: Sequence[str]
    source: str = ""


@dataclass(frozen=True)
class Regulation:
    """Tokens as they came, and as the memory handed them back."""

    before: Tensor  # (T, N, D) the support tokens
    after: Tensor  # (T, N, D) the memory, just after each was written

    def variance_left(self) -> float:
        """Mean squared distance from the class's centre: after, as a share of before."""
        centres = self.before.mean(0)
        return float((self.after - centres).square().sum() / (self.before - centres).square().sum())

    def separation_left(self) -> float:
        """Mean distance between the classes' centres: after, as a share of before."""
        return float(torch.pdist(self.after.mean(0)).sum() / torch.pdist(self.before.mean(0)).sum())

    def silhouettes(self) -> list[float]:
        """Before and after. It is 0 where classes are mixed, and 1 where each is a single point."""
        labels = np.tile(range(self.before.shape[1]), len(self.before))
        return [float(silhouette_score(x.flatten(0, 1), labels)) for x in (self.before, self.after)]

    @cached_property
    def maps(self) -> "Regulation":
        """Two t-SNE maps (T, N, 2): of the raw tokens alone, and then of the memories.

        The second starts from the first, so that it keeps the layout. On one map of both, each raw
        token would be drawn beside the memory that it went into, and look regulated already.
        """
        first = _t_sne(self.before)
        second = _t_sne(self.after, init=first.flatten(0, 1).numpy().copy(), early_exaggeration=1)
        return Regulation(first, second * first.norm() / second.norm())  # t-SNE has no unit


@dataclass(frozen=True)
class RedrawnTask(Regulation):
    """One 1-shot task whose support set is redrawn T times, with the memory carried."""

    held_out: Tensor  # (H, N, D) of images that the memory never meets
    classes: Sequence[str]

    @cached_property
    def margins(self) -> Tensor:
        """(2, T, N) where each token lies, before and after, between its class and the nearest.

        It is 1 at its own class's centre, 0 on the border, and -1 at another class's centre. The
        centres are those of the held-out images, so no token can pull its centre towards itself.
        """
        centres = self.held_out.mean(0)
        gaps = torch.cdist(torch.stack([self.before, self.after]), centres).square()
        leads = gaps - gaps.diagonal(dim1=2, dim2=3)[..., None]  # (2, T, own class, other class)
        leads /= torch.cdist(centres, centres).square()
        leads.diagonal(dim1=2, dim2=3).fill_(torch.inf)  # a class is not its own rival
        return leads.amin(3)

    def strays(self) -> list[int]:
        """How many tokens are nearer to another class's centre than to theirs: before and after."""
        return (self.margins < 0).sum((1, 2)).tolist()

    def worst_stray(self) -> tuple[int, int]:
        """The draw and the class of the raw token with the lowest margin."""
        return divmod(int(self.margins[0].argmin()), len(self.classes))

    def accuracy(self, prototypes: Tensor) -> Tensor:
        """The percentage (T,) of held-out images that each set of prototypes (T, N, D) names."""
        answers = class_logits(prototypes, self.held_out.flatten(0, 1), 1).argmax(2)
        right = answers == torch.arange(len(self.classes)).repeat(len(self.held_out))
        return 100 * right.float().mean(1)


def photo_tokens() -> TokenTable:
    """The shipped class tokens of CIFAR-FS test images, from `scripts/store_tokens.py`."""
    tensors, header = read_file(PHOTO_TOKENS, KIND)
    source = "{data}, through {model} at {image_size} px (outside pretraining)".format(**header)
    return TokenTable(tensors["cls_token"].float(), header["classes"], source)


def regulate(tokens: Tensor, keep: float = 0.5) -> Regulation:
    """Write tokens (T, N, D), visit by visit, to a memory that starts empty."""
    _, classes, width = tokens.shape
    memory, labels = LongTermMemory(classes, width, keep), torch.arange(classes)
    return Regulation(tokens, torch.stack([memory.regulate(labels, visit) for visit in tokens]))


def visit_weights(visits: int, keep: float = 0.5) -> Tensor:
    """Each example's share (visits,) of the memory, oldest first. Eq. 7 is linear in them."""
    return regulate(torch.eye(visits)[:, None], keep).after[-1, 0]


def class_tokens(backbone: Backbone, images: ImageSet) -> Tensor:
    """Class tokens (classes, drawings, D), for a set whose classes all have the same size."""
    return embed(backbone, images).cls_token.unflatten(0, (len(images.catalogue.classes), -1)).cpu()


def recognition_rates(tokens: Tensor) -> Tensor:
    """The percentage of its classmates recognised from each drawing alone: (classes, drawings).

    Every rival class is represented by its first drawing.
    """
    unit = normalize(tokens, dim=-1)
    own = unit @ unit.mT  # (class, example, query)
    rivals = unit @ unit[:, 0].T  # (class, query, rival class)
    rivals.diagonal(dim1=0, dim2=2).fill_(-1)  # a class is not its own rival
    wins = own > rivals.amax(2)[:, None]
    wins.diagonal(dim1=1, dim2=2).fill_(False)  # an example is not its own query
    return 100 * wins.sum(2) / (tokens.shape[1] - 1)


def random_task(table: TokenTable, seed: int, ways: int = 5, draws: int = 40) -> RedrawnTask:
    """Random classes. `draws` images of each are its example once, and the rest are held out."""
    classes, images, _ = table.tokens.shape
    if not (2 <= ways <= classes and 1 <= draws < images):
        raise CsclError(f"These tokens allow 2 to {classes} ways, and 1 to {images - 1} draws.")
    generator = torch.Generator().manual_seed(seed)
    chosen = torch.randperm(classes, generator=generator)[:ways]
    tokens = table.tokens[chosen, torch.rand(images, ways, generator=generator).argsort(0)]
    result, names = regulate(tokens[:draws]), [table.classes[label] for label in chosen]
    return RedrawnTask(result.before, result.after, tokens[draws:], names)


def figure_tasks(table: TokenTable, seed: int = 0, draws: int = 40) -> dict[str, RedrawnTask]:
    """Figure 4's four tasks, and a control: Gaussian vectors, whose labels mean nothing."""
    tasks = {f"Task {n}": random_task(table, 4 * seed + n, draws=draws) for n in (1, 2, 3, 4)}
    noise = torch.randn(table.tokens.shape, generator=torch.Generator().manual_seed(seed))
    control = random_task(replace(table, tokens=noise), seed, draws=draws)
    return tasks | {"Random vectors": replace(control, classes=[f"label {x}" for x in "ABCDE"])}


def carrying(tasks: Sequence[RedrawnTask], draws: int = 10) -> dict[str, np.ndarray]:
    """Accuracy (draws, tasks) after each draw, for four ways to make a prototype."""
    ages = torch.arange(draws)[:, None] - torch.arange(draws)  # (draw, example)

    def mean_of_last(count: int) -> Tensor:
        return normalize(((ages >= 0) & (ages < count)).float(), p=1)

    rules = {
        "Eq. 7": regulate(torch.eye(draws)[:, None]).after[:, 0],
        "No memory": mean_of_last(1),
        "Mean of the last 3": mean_of_last(3),
        "Mean of all": mean_of_last(draws),
    }
    return {
        name: np.stack([t.accuracy(torch.tensordot(blend, t.before[:draws], 1)) for t in tasks], 1)
        for name, blend in rules.items()
    }


def tokens_while_learning(trainer: Trainer, images: ImageSet, visits: int = 10) -> Tensor:
    """Run a trainer to its end, and take `class_tokens` on the way: (T, classes, drawings, D)."""
    snapshots = [class_tokens(trainer.net.kept_backbone, images)]
    for _ in progress(range(visits - 1), "Training"):
        for _activity in trainer.run(trainer.recipe.steps // (visits - 1)):
            pass
        snapshots.append(class_tokens(trainer.net.kept_backbone, images))
    return torch.stack(snapshots)


def staleness(snapshots: Tensor, weights: Tensor) -> dict[str, list[Estimate]]:
    """Accuracy from memory, with the network held fixed or changing as it did.

    Each row of `weights` (rules, T) is one way to blend the visits, such as `visit_weights`.
    """
    fixed = snapshots[-1:].expand_as(snapshots)
    return {
        "Network fixed throughout": _accuracy_from_memory(fixed, weights),
        "Network still learning": _accuracy_from_memory(snapshots, weights),
    }


def _accuracy_from_memory(snapshots: Tensor, weights: Tensor, repeats: int = 40) -> list[Estimate]:
    """Write one new drawing of every class from each snapshot (T, classes, drawings, D) in turn.

    Then classify the drawings that were never written, as the last snapshot sees them.
    """
    visits, classes, drawings, _ = snapshots.shape
    generator, labels = torch.Generator().manual_seed(0), torch.arange(classes)
    scores = torch.empty(len(weights), repeats)
    for repeat in range(repeats):
        order = torch.rand(drawings, classes, generator=generator).argsort(0)
        written = snapshots[torch.arange(visits)[:, None], labels, order[:visits]]
        memories = torch.einsum("kt,tnd->knd", weights, written)  # one memory for each rule
        queries = snapshots[-1, labels, order[visits:]]  # (held-out drawings, classes, D)
        logits = class_logits(memories.flatten(0, 1), queries, 1).unflatten(2, (len(weights), -1))
        scores[:, repeat] = 100 * (logits.argmax(3) == labels[:, None]).float().mean((0, 1))
    return [Estimate.of(row) for row in scores]


def _t_sne(tokens: Tensor, **start: Any) -> Tensor:
    flat = tokens.flatten(0, 1).numpy()
    perplexity = min(30, (len(flat) - 1) / 3)  # scikit-learn's default, given enough points
    points = TSNE(perplexity=perplexity, max_iter=350, random_state=0, **start).fit_transform(flat)
    return torch.from_numpy(points - points.mean(0)).view(*tokens.shape[:2], 2)
