"""Sleep: the hippocampus recalls from noise, and what it recalls becomes the neocortex's data."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from cscl.aha.config import ReplayConfig
from cscl.aha.hippocampus import Hippocampus, Recall
from cscl.aha.neocortex import Neocortex
from cscl.aha.vision import SIDE, Encoder
from cscl.errors import CsclError


def replay(
    hippocampus: Hippocampus,
    encoder: Encoder,
    neocortex: Neocortex,
    config: ReplayConfig,
    generator: torch.Generator,
) -> Iterator[None]:
    """Teach `neocortex` from dreams alone, yielding before its first change and after each."""
    features, labels = fill_buffer(hippocampus, encoder, config, generator)
    batches = replay_batches(features, labels, neocortex, config, generator)
    return neocortex.learn(features, labels, batches, config.learning_rate, generator)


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


def vivid_dreams(
    hippocampus: Hippocampus, encoder: Encoder, config: ReplayConfig, generator: torch.Generator
) -> Iterator[Recall]:
    """The dreams of one night that are worth replaying, with their features, a chunk at a time."""
    total, chunk, kept = config.rounds * hippocampus.items, min(250, 4 * hippocampus.items), 0
    for done in range(0, total, chunk):
        recall = dream(hippocampus, encoder, min(chunk, total - done), config, generator)[-1]
        vivid = (recall.image.sum((1, 2, 3)) >= config.threshold) | (not encoder.has_ink)
        if recall.features is not None:
            vivid &= recall.features.any(1)
        kept += int(vivid.sum())
        stages = vars(replace(recall, features=perceived(recall, encoder)))
        yield Recall(**{name: activity[vivid] for name, activity in stages.items()})
    if not kept:
        raise CsclError("No recall was vivid enough to replay, so the hippocampus is kept.")


def fill_buffer(
    hippocampus: Hippocampus, encoder: Encoder, config: ReplayConfig, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """One night's features (B, F) and labels (B, classes), which are thrown away on waking."""
    night = vivid_dreams(hippocampus, encoder, config, generator)
    features, labels = zip(*((recall.features, recall.labels) for recall in night), strict=True)
    return torch.cat(features), torch.cat(labels)


@torch.no_grad()
def replay_batches(
    x: Tensor, y: Tensor, neocortex: Neocortex, config: ReplayConfig, generator: torch.Generator
) -> Tensor:
    """Indices (steps, batch) into the buffer's features `x` and labels `y`."""
    recalled = y.argmax(1).cpu()
    new, weights = (recalled >= neocortex.classes).float(), torch.ones(len(recalled))
    if config.bias == "novelty":  # and an item that is dreamt often gains nothing by that
        error = 1 - (neocortex(x).softmax(1) * y[:, : neocortex.classes]).sum(1)
        weights = (0.25 + error.cpu()) / recalled.bincount()[recalled]
    if config.bias == "focused" and new.any():
        weights = new
    batches = weights.multinomial(config.steps * config.batch, True, generator=generator)
    batches = batches.view(config.steps, config.batch)
    if config.bias == "label" and new.any():
        batches[:, 0] = new.multinomial(config.steps, True, generator=generator)
    return batches
