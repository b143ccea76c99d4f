"""Recall of one particular drawing, among twenty of the same character, from a damaged cue."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cscl.aha.learner import ContinualLearner
from cscl.aha.vision import Percepts
from cscl.data import ImageSet
from cscl.data.augment import DAMAGES, Damage, damage
from cscl.errors import CsclError
from cscl.progress import progress

LEVELS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)


def instance_recall(
    learner: ContinualLearner,
    images: ImageSet,
    kinds: Sequence[Damage] = DAMAGES,
    levels: Sequence[float] = LEVELS,
    runs: int = 20,
    lesions: Sequence[str] = (),
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Accuracy in percent, and the recalled image's error, each by name: (kinds, levels, runs).

    The names are "hippocampus", "no_<part>" for each of `lesions`, and nearest neighbour on
    "features" and on "pixels". The error is the mean squared difference from the clean drawing.
    """
    if not 0 < runs <= (most := len(images.catalogue.classes)):
        raise CsclError(f"runs must be from 1 to {most}, one for each class.")
    encoder, seed, configs = learner.encoder, learner.seed, {"hippocampus": learner.config}
    configs |= {f"no_{part}": learner.config.with_hippocampus(lesion=part) for part in lesions}
    generator, names = torch.Generator().manual_seed(seed), ("features", "pixels", *configs)
    accuracy = {name: torch.empty(len(kinds), len(levels), runs) for name in names}
    error = {name: torch.empty(len(kinds), len(levels), runs) for name in names}
    classes = torch.randperm(most, generator=generator)[:runs]
    for run, label in enumerate(progress(classes.tolist(), "Characters")):
        studied = encoder.perceive(images[images.catalogue.members[label][:20]])
        items, shape = torch.arange(len(studied)), (len(kinds), len(levels), len(studied))
        damaged = [damage(studied.ink, kind, x, generator) for kind in kinds for x in levels]
        cues = encoder.encode(torch.cat(damaged))
        answers = _nearest(studied, cues)
        for name, config in configs.items():
            blank = learner.blank(config=config, seed=seed + label)
            blank.study(studied, items)
            recall = blank.recall(cues)
            answers[name] = recall.labels.argmax(1), recall.image
        for name, (answer, image) in answers.items():
            accuracy[name][..., run] = 100 * (answer.cpu().view(shape) == items).float().mean(2)
            gaps = image.view(*shape, -1) - studied.ink.flatten(1)
            error[name][..., run] = gaps.square().mean((2, 3))
    return accuracy, error


def _nearest(studied: Percepts, cues: Percepts) -> dict[str, tuple[Tensor, Tensor]]:
    """Two baselines that keep every example in a list."""
    answers = {
        "features": torch.cdist(cues.features, studied.features).argmin(1),
        "pixels": torch.cdist(cues.ink.flatten(1), studied.ink.flatten(1)).argmin(1),
    }
    return {name: (answer, studied.ink[answer]) for name, answer in answers.items()}
