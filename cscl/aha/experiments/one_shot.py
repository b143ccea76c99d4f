"""One-shot classification within an alphabet, scored at each stage of the circuit."""

import copy
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cscl.aha.autoencoder import SparseAutoencoder
from cscl.aha.config import PAPER, AHAConfig
from cscl.aha.learner import ContinualLearner
from cscl.aha.vision import SIDE, Encoder, Percepts
from cscl.data.lake import fresh_runs, lake_runs
from cscl.progress import progress

STAGES = ("features", "retriever", "completer", "label")


def one_shot(
    encoder: Encoder,
    config: AHAConfig,
    percepts: Percepts,
    runs: Tensor,
    seed: int = 0,
    **parts: Any,
) -> dict[str, np.ndarray]:
    """Each run's accuracy in percent. `runs` (count, 2, ways) picks study and test percepts.

    Under a stage's name, each test image chooses a study image on its own: ordinary classification.
    Under "<stage>_study_first", each study image chooses among all the test images, which is how
    the authors score. That compares test images with one another, so it is a different task.
    """
    scores = defaultdict(list)
    for index, (study, test) in enumerate(progress(runs, "Runs")):
        learner = ContinualLearner(encoder, config, seed=seed + index, **parts)
        codes = learner.study(percepts[study], range(len(study)))
        recall = learner.recall(percepts[test])
        distances = {  # (study, test)
            "features": torch.cdist(percepts.features[study], percepts.features[test]),
            "retriever": torch.cdist(2 * codes - 1, recall.retrieved),
            "completer": torch.cdist(codes, recall.pattern),
        }
        for stage, gaps in distances.items():
            scores[stage].append(_percent(gaps.argmin(0).tolist()))
            scores[f"{stage}_study_first"].append(_percent(gaps.argmin(1).tolist()))
        scores["label"].append(_percent(recall.labels.argmax(1).tolist()))
        scores["gain_over_features"].append(scores["label"][-1] - scores["features"][-1])
    return {name: np.array(values) for name, values in scores.items()}


def lake(
    encoder: Encoder, config: AHAConfig, fresh: int = 0, seed: int = 0, **parts: Any
) -> dict[str, dict[str, np.ndarray]]:
    """`one_shot` on Lake's twenty runs, "lake", and on that many "fresh" ones by random writers."""
    pixels = lake_runs(SIDE)
    grid = pixels.shape[:3]  # runs, study or test, ways
    runs = {"lake": (pixels.flatten(0, 2), torch.arange(grid.numel()).view(grid))}
    if fresh:
        images = encoder.open("omniglot", "test")
        runs["fresh"] = images[torch.arange(len(images))], fresh_runs(images.catalogue, fresh, seed)
    if config.hippocampus.retriever == PAPER.hippocampus.retriever:
        encoder, config = sister_paper(encoder, config)
    seen = {name: perceive_runs(encoder, *chosen) for name, chosen in runs.items()}
    return {name: one_shot(encoder, config, *seen[name], seed, **parts) for name in seen}


def sister_paper(encoder: Encoder, config: AHAConfig) -> tuple[Encoder, AHAConfig]:
    """The published figures are the sister paper's, so take its interest filter and retriever."""
    if isinstance(encoder, SparseAutoencoder):
        encoder = copy.copy(encoder)
        encoder.points, encoder.centre_width = 20, 0.82
    retriever: Any = config.hippocampus.retriever
    return encoder, config.with_hippocampus(retriever=replace(retriever, hidden=1000))


def perceive_runs(encoder: Encoder, pixels: Tensor, runs: Tensor) -> tuple[Percepts, Tensor]:
    """Encode each image that `runs` picks from `pixels` once, and renumber the runs to match."""
    used, runs = runs.unique(return_inverse=True)
    return encoder.perceive(pixels[used]), runs


def _percent(answers: list[Any]) -> float:
    """Answer i is right if it is i."""
    return 100 * sum(answer == index for index, answer in enumerate(answers)) / len(answers)
