"""What Eq. 7 does to class tokens: the paper's Figure 4, and the same in the tokens' own space.

Shapes: T visits to each of N classes, D features.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import torch
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from torch import Tensor
from torch.nn.functional import normalize

from cscl.data import ImageSet
from cscl.errors import require_choice
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.memory import LongTermMemory
from cscl.scamnet.plumbing.token_cache import embed
from cscl.scamnet.prototypes import class_logits
from cscl.scamnet.trainer import Trainer

Projection = Literal["t-SNE", "PCA"]


@dataclass(frozen=True)
class Regulation:
    """One 1-shot task whose support set is redrawn T times, with the memory carried."""

    before: Tensor  # (T, N, D) the support tokens
    after: Tensor  # (T, N, D) the memory, just after each was written

    def variance_left(self) -> float:
        """Mean squared distance from the class's centre: after, as a share of before."""
        centres = self.before.mean(0)
        return float((self.after - centres).square().sum() / (self.before - centres).square().sum())

    def separation_left(self) -> float:
        """Mean distance between the classes' centres: after, as a share of before."""
        return float(torch.pdist(self.after.mean(0)).sum() / torch.pdist(self.before.mean(0)).sum())

    def project(self, method: Projection = "t-SNE", perplexity: float = 15) -> "Regulation":
        """Both sets of points on one shared two-dimensional map."""
        require_choice("method", method, get_args(Projection))
        points = torch.stack([self.before, self.after])
        flat = points.flatten(0, 2).numpy()
        reducer = PCA(2, random_state=0)
        if method == "t-SNE":  # which needs more points than its perplexity
            reducer = TSNE(
                perplexity=min(perplexity, (len(flat) - 1) / 3), max_iter=350, random_state=0
            )
        return Regulation(*torch.from_numpy(reducer.fit_transform(flat)).view(*points.shape[:3], 2))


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


def redraw_task(tokens: Tensor, seed: int, ways: int = 5) -> Tensor:
    """From `class_tokens`, pick a task and let each drawing be its support once: (T, N, D).

    The task is a hard one: a random class, and the classes that are most like it.
    """
    generator, centres = torch.Generator().manual_seed(seed), tokens.mean(1)
    first = torch.randint(len(tokens), (), generator=generator)
    classes = (centres - centres[first]).norm(dim=1).argsort()[:ways]
    order = torch.rand(tokens.shape[1], ways, generator=generator).argsort(0)
    return tokens[classes, order]


def noise_like(tokens: Tensor, seed: int = 0) -> Tensor:
    """The control: independent Gaussian vectors, whose labels mean nothing."""
    return torch.randn(tokens.shape, generator=torch.Generator().manual_seed(seed))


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
