"""One-shot classification within an alphabet, scored at each stage of the circuit."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cscl.aha.associators import NetworkConfig
from cscl.aha.autoencoder import SparseAutoencoder
from cscl.aha.config import AHAConfig
from cscl.aha.learner import ContinualLearner
from cscl.aha.vision import Encoder, Percepts
from cscl.progress import progress

STAGES = ("features", "retriever", "completer", "label")


def one_shot(
    encoder: Encoder, config: AHAConfig, percepts: Percepts, runs: Tensor, seed: int = 0
) -> dict[str, np.ndarray]:
    """Each run's accuracy in percent. `runs` (count, 2, ways) picks study and test percepts.

    Under a stage's name, each test image chooses a study image on its own: ordinary classification.
    Under "<stage>_study_first", each study image chooses among all the test images, which is how
    the authors score. That compares test images with one another, so it is a different task.
    """
    scores = defaultdict(list)
    for index, (study, test) in enumerate(progress(runs, "Runs")):
        learner = ContinualLearner(encoder, config, seed=seed + index)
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
    return {name: np.array(values) for name, values in scores.items()}


def sister_paper(encoder: Encoder, config: AHAConfig) -> AHAConfig:
    """The published one-shot figures are the sister paper's, so take its final settings.

    This returns the config with a wider retriever, and changes the encoder's interest filter.
    """
    if isinstance(encoder, SparseAutoencoder):
        encoder.points, encoder.centre_width = 20, 0.82
    retriever = config.hippocampus.retriever
    assert isinstance(retriever, NetworkConfig)
    return config.with_hippocampus(retriever=replace(retriever, hidden=1000))


def perceive_runs(encoder: Encoder, pixels: Tensor, runs: Tensor) -> tuple[Percepts, Tensor]:
    """Encode each image that `runs` picks from `pixels` once, and renumber the runs to match."""
    used, runs = runs.unique(return_inverse=True)
    return encoder.perceive(pixels[used]), runs


def _percent(answers: list[Any]) -> float:
    """Answer i is right if it is i."""
    return 100 * sum(answer == index for index, answer in enumerate(answers)) / len(answers)
