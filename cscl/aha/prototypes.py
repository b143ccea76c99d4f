"""The default neocortex: a mean for each class, and one account of how examples vary about it.

It holds only running sums. A sum is the same in any order, so nothing that it learns can overwrite
what it learnt before. Its slow learning is the spread, which all classes share and which takes many
examples to know. With one example of each class, it is the nearest class mean.
"""

from collections import Counter
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from cscl.aha.config import PrototypeConfig, ReplayConfig
from cscl.aha.hippocampus import Hippocampus
from cscl.aha.replay import perceived, vivid_dreams
from cscl.aha.variants import require_narrow
from cscl.aha.vision import Encoder, Percepts
from cscl.confidence import confidence_logits


class PrototypeNeocortex(nn.Module):
    counts: Tensor  # (classes,) examples of each
    means: Tensor  # (classes, F)
    scatter: Tensor  # (F, F): the sum of (x - its class's mean)(x - its class's mean)'
    deviations: Tensor  # () how many independent deviations that sum holds

    def __init__(self, inputs: int, config: PrototypeConfig) -> None:
        super().__init__()
        require_narrow("This neocortex", inputs)
        self.config = config
        self.register_buffer("counts", torch.zeros(0))
        self.register_buffer("means", torch.zeros(0, inputs))
        self.register_buffer("scatter", torch.zeros(inputs, inputs))
        self.register_buffer("deviations", torch.zeros(()))

    @property
    def classes(self) -> int:
        return len(self.means)

    def forward(self, features: Tensor) -> Tensor:
        """Logits (B, classes)."""
        whitener, prototypes, counts = self._readout
        return confidence_logits(normalize(features @ whitener) @ prototypes.T, counts)

    def similarity(self, features: Tensor) -> Tensor:
        """Plain cosines (B, classes) with each class's mean."""
        return features @ normalize(self.known()[0]).T

    def known(self) -> tuple[Tensor, Tensor]:
        """Each class's mean, and the number of examples behind it."""
        return self.means, self.counts

    def fit(self, features: Tensor, labels: Tensor, classes: int, _: object = None) -> None:
        """Add examples (B, F) with labels (B,) below `classes`. Each is a group of one."""
        self._pool(
            torch.cat([self.means, features]),
            torch.cat([self.counts, torch.ones_like(features[:, 0])]),
            torch.cat([torch.arange(self.classes, device=labels.device), labels]),
            classes,
        )

    def regroup(self, places: Tensor) -> None:
        """Class `i` becomes class `places[i]`, and is dropped if that is -1.

        A dropped class's part of the scatter cannot be told from the rest, and stays.
        """
        kept = places >= 0
        self._pool(self.means[kept], self.counts[kept], places[kept], len(places[kept].unique()))

    def _pool(self, means: Tensor, counts: Tensor, labels: Tensor, classes: int) -> None:
        """Join the groups that share a label. How they differ becomes part of the scatter."""
        counts = counts[:, None]
        self.counts = counts.new_zeros(classes).index_add(0, labels, counts[:, 0])
        sums = means.new_zeros(classes, means.shape[1]).index_add(0, labels, counts * means)
        self.means = sums / self.counts.clamp(min=1)[:, None]
        gaps = means - self.means[labels]
        self.scatter = self.scatter + (counts * gaps).T @ gaps
        self.deviations = self.deviations + (counts > 0).sum() - (self.counts > 0).sum()
        vars(self).pop("_readout", None)

    @cached_property
    def _readout(self) -> tuple[Tensor, ...]:
        """A matrix (F, F) that whitens features, what they are compared with, and the counts."""
        config, samples = self.config, self.deviations.item()
        means, counts = (x.cpu().double() for x in self.known())
        covariance = self.scatter.cpu().double() / max(1, samples)

        trust = config.whitening * trust_in(covariance, samples)
        whitener = whitening(covariance, trust)
        means = means @ whitener
        # The squared length of the error in each mean.
        noise = (whitener.T @ covariance @ whitener).trace() / counts.clamp(min=1)[:, None]
        prototypes = normalize(denoised(means, trust * config.denoising * noise))
        if config.allowance:
            prototypes = prototypes * allowances(means, noise, config.allowance)
        return tuple(x.float().to(self.means.device) for x in (whitener, prototypes, counts))


def recall_each_item(
    hippocampus: Hippocampus, encoder: Encoder, config: ReplayConfig, generator: torch.Generator
) -> tuple[Percepts, Tensor]:
    """One dream of each item, and its labels (items, classes). Dreams are told apart by their code.

    A stored item keeps coming back and a chance blend does not, so this dreams until as many codes
    have come twice as there are items, and keeps the commonest.
    """
    first: dict[frozenset[int], list[Tensor]] = {}
    times: Counter[frozenset[int]] = Counter()
    items = hippocampus.items
    for recall in vivid_dreams(hippocampus, encoder, config, generator):
        parts = recall.image, perceived(recall, encoder), recall.labels
        codes = map(frozenset, recall.pattern.topk(hippocampus.active).indices.tolist())
        for index, code in enumerate(codes):
            if code not in first:
                first[code] = [part[index].clone() for part in parts]
            times[code] += 1
        if sum(count > 1 for count in times.values()) >= items:
            break
    kept = (first[code] for code, _ in times.most_common(items))
    ink, features, labels = map(torch.stack, zip(*kept, strict=True))
    return Percepts(ink, features), labels


def trust_in(covariance: Tensor, samples: float) -> float:
    """How far the shape of a covariance should be believed, from 0 to 1.

    It needs about as many samples as it has rows. And even a round cloud gives a lumpy sample, so
    only lumpiness beyond that counts. That part is scikit-learn's `covariance.oas`.
    """
    width, size, squares = len(covariance), covariance.trace(), covariance.square().sum()
    if size < 1e-9:
        return 0.0
    chance = (squares + size**2) / ((samples + 1) * (squares - size**2 / width)).clamp(min=1e-30)
    return max(0.0, 1 - chance.item()) * samples / (samples + width)


def whitening(covariance: Tensor, trust: float) -> Tensor:
    """A matrix (F, F) that shrinks the directions in which examples of one class differ."""
    identity = torch.eye(len(covariance), dtype=covariance.dtype)
    if not trust:
        return identity
    shape = identity.lerp(covariance / covariance.diagonal().mean(), trust)
    return torch.linalg.cholesky(shape).inverse().T


def denoised(means: Tensor, noise: Tensor) -> Tensor:
    """Keep the part of each mean that lies where classes differ by more than its noise."""
    if not noise.any():
        return means
    _, lengths, directions = torch.linalg.svd(means, full_matrices=False)
    signal = lengths.square() / len(means)  # along each direction
    return (means @ directions.T * signal / (signal + noise / means.shape[1])) @ directions


def allowances(means: Tensor, noise: Tensor, least: float) -> Tensor:
    """Factors (classes, 1), at most 1, which keep well-known classes from swallowing new ones.

    Noise lengthens a mean of few examples, which lowers its cosine with everything. That matters
    most where the classes are alike, so the share of it that is allowed for is their mean cosine.
    """
    count = len(means)
    alike = (normalize(means).sum(0).square().sum() - count) / max(1, count * (count - 1))
    share = least + (1 - least) * alike.clamp(min=0)
    lengths = means.square().sum(1, keepdim=True).clamp(min=1e-12)
    factors = (1 - share * noise / lengths).clamp(min=0.25).rsqrt()
    return factors / factors.max()
