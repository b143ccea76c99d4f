"""Sleep: the hippocampus recalls from noise, and what it recalls becomes the neocortex's data."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor

from cscl.aha.hippocampus import Hippocampus, Recall
from cscl.aha.neocortex import Neocortex
from cscl.aha.prototypes import PrototypeNeocortex
from cscl.aha.vision import SIDE, Encoder, Percepts
from cscl.errors import CsclError, require_choice, require_positive

AnyNeocortex = Neocortex | PrototypeNeocortex
Bias = Literal["novelty", "label", "none", "focused"]
Noise = Literal["completer", "features", "pixels"]
CHUNK = 250  # cues recalled at once
TOO_FAINT = "No recall was vivid enough to replay, so the hippocampus is kept."


@dataclass(frozen=True)
class ReplayConfig:
    """The default neocortex hears each item once, so it has no use for the last four fields.

    `bias` decides what is replayed most.

    "novelty": what the neocortex gets wrong. "label": the paper's rule, which is told the new
    classes and puts one in every batch. "none": everything alike. "focused": new classes only.

    `noise` is where a random cue enters: the paper says "pixels", and its code uses "features".
    Both can pass over an item that lies among similar ones. At the "completer", every item has an
    equal chance, so none is lost.
    """

    rounds: int = 25  # random cues for each item held, at most
    noise: Noise = "completer"
    loops: int = 0  # times that a recall is fed back in as a cue: the big loop
    threshold: float = 0.0  # the least ink that a recalled image must have
    bias: Bias = "novelty"
    steps: int = 160
    batch: int = 20
    learning_rate: float = 0.05

    def __post_init__(self) -> None:
        require_choice("bias", self.bias, get_args(Bias))
        require_choice("noise", self.noise, get_args(Noise))
        require_positive(rounds=self.rounds, steps=self.steps, batch=self.batch)


@dataclass(frozen=True)
class Buffer:
    """What one night's recall produced. It is thrown away on waking."""

    features: Tensor  # (B, F)
    labels: Tensor  # (B, classes) probabilities


def replay(
    hippocampus: Hippocampus,
    encoder: Encoder,
    neocortex: AnyNeocortex,
    config: ReplayConfig,
    generator: torch.Generator,
) -> Iterator[None]:
    """Teach `neocortex` from dreams alone, yielding before its first change and after each."""
    if isinstance(neocortex, PrototypeNeocortex):
        items, labels = recall_each_item(hippocampus, encoder, config, generator)
        yield
        neocortex.fit(items.features, labels.argmax(1), labels.shape[1])
        yield
    else:
        buffer = fill_buffer(hippocampus, encoder, config, generator)
        batches = replay_batches(buffer, neocortex, config, generator)
        rate = config.learning_rate
        yield from neocortex.learn(buffer.features, buffer.labels, batches, rate, generator)


def dream(
    hippocampus: Hippocampus,
    encoder: Encoder,
    count: int,
    config: ReplayConfig,
    generator: torch.Generator,
) -> list[Recall]:
    """Recall from `count` random cues, then once more for each trip round the big loop."""

    def noise(*shape: int) -> Tensor:
        return torch.rand(count, *shape, generator=generator).to(encoder.device)

    if config.noise == "completer":
        passes = [hippocampus.complete(noise(hippocampus.config.separator.units))]
    elif config.noise == "features":
        passes = [hippocampus.recall(2 * noise(encoder.width) - 1)]
    else:
        passes = [hippocampus.recall(encoder.encode(noise(1, SIDE, SIDE)).features)]
    for _ in range(config.loops):
        passes.append(hippocampus.recall(perceived(passes[-1], encoder)))
    return passes


def perceived(recall: Recall, encoder: Encoder) -> Tensor:
    """A recall as features: from the feature mapper, or else by looking at the recalled image."""
    return encoder.encode(recall.image).features if recall.features is None else recall.features


def vivid(recall: Recall, config: ReplayConfig) -> Tensor:
    """(B,) which dreams are worth replaying."""
    inky = recall.image.sum((1, 2, 3)) >= config.threshold
    return inky if recall.features is None else inky & recall.features.any(1)


def recall_each_item(
    hippocampus: Hippocampus, encoder: Encoder, config: ReplayConfig, generator: torch.Generator
) -> tuple[Percepts, Tensor]:
    """One dream of each item, and its labels (items, classes). Dreams are told apart by their code.

    A stored item keeps coming back and a chance blend does not, so this dreams until as many codes
    have come twice as there are items, and keeps the commonest.
    """
    items, total = hippocampus.items, config.rounds * hippocampus.items
    first: dict[frozenset[int], list[Tensor]] = {}
    times: Counter[frozenset[int]] = Counter()
    chunk = min(CHUNK, 4 * items)
    for done in range(0, total, chunk):
        recall = dream(hippocampus, encoder, min(chunk, total - done), config, generator)[-1]
        parts = recall.image, perceived(recall, encoder), recall.labels
        codes = list(map(frozenset, recall.pattern.topk(hippocampus.active).indices.tolist()))
        for index in vivid(recall, config).nonzero()[:, 0].tolist():
            if codes[index] not in first:
                first[codes[index]] = [part[index].clone() for part in parts]
            times[codes[index]] += 1
        if sum(count > 1 for count in times.values()) >= items:
            break
    if not times:
        raise CsclError(TOO_FAINT)
    kept = (first[code] for code, _ in times.most_common(items))
    ink, features, labels = map(torch.stack, zip(*kept, strict=True))
    return Percepts(ink, features), labels


def fill_buffer(
    hippocampus: Hippocampus, encoder: Encoder, config: ReplayConfig, generator: torch.Generator
) -> Buffer:
    features, labels, total = [], [], config.rounds * hippocampus.items
    for done in range(0, total, CHUNK):
        recall = dream(hippocampus, encoder, min(CHUNK, total - done), config, generator)[-1]
        kept = vivid(recall, config)
        features.append(perceived(recall, encoder)[kept])
        labels.append(recall.labels[kept])
    if not any(map(len, labels)):
        raise CsclError(TOO_FAINT)
    return Buffer(torch.cat(features), torch.cat(labels))


@torch.no_grad()
def novelty(neocortex: Neocortex, buffer: Buffer) -> Tensor:
    """(B,) from 0 to 1: how little the neocortex expects each recall's own label."""
    expected = neocortex(buffer.features).softmax(1)
    return 1 - (expected * buffer.labels[:, : neocortex.classes]).sum(1)


def replay_batches(
    buffer: Buffer, neocortex: Neocortex, config: ReplayConfig, generator: torch.Generator
) -> Tensor:
    """(steps, batch) indices into the buffer."""
    recalled = buffer.labels.argmax(1).cpu()
    new, weights = (recalled >= neocortex.classes).float(), torch.ones(len(recalled))
    if config.bias == "novelty":  # and an item that is dreamt often gains nothing by that
        weights = (0.25 + novelty(neocortex, buffer).cpu()) / recalled.bincount()[recalled]
    if config.bias == "focused" and new.any():
        weights = new
    batches = weights.multinomial(config.steps * config.batch, True, generator=generator)
    batches = batches.view(config.steps, config.batch)
    if config.bias == "label" and new.any():
        batches[:, 0] = new.multinomial(config.steps, True, generator=generator)
    return batches
