"""One-shot classification within an alphabet, scored at each stage of the circuit."""

import copy
from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cscl.aha.autoencoder import SparseAutoencoder
from cscl.aha.config import NetworkConfig
from cscl.aha.learner import ContinualLearner
from cscl.aha.vision import SIDE, Percepts
from cscl.data.lake import fresh_runs, lake_runs
from cscl.progress import progress

STAGES = ("features", "retriever", "completer", "label")


def one_shot(learner: ContinualLearner, percepts: Percepts, runs: Tensor) -> dict[str, np.ndarray]:
    """Each run's accuracy in percent. `runs` (count, 2, ways) picks study and test percepts.

    Under a stage's name, each test image chooses a study image on its own: ordinary classification.
    Under "<stage>_study_first", each study image chooses among all the test images, which is how
    the authors score. That compares test images with one another, so it is a different task.
    """
    scores = defaultdict(list)
    for index, (study, test) in enumerate(progress(runs, "Runs")):
        blank = learner.blank(seed=learner.seed + index)
        codes = blank.study(percepts[study], range(len(study)))
        recall = blank.recall(percepts[test])
        distances = {  # (study, test)
            "features": torch.cdist(percepts.features[study], percepts.features[test]),
            "retriever": torch.cdist(2 * codes - 1, recall.retrieved),
            "completer": torch.cdist(codes, recall.pattern),
        }
        for stage, gaps in distances.items():
            scores[stage].append(_percent(gaps.argmin(0)))
            scores[f"{stage}_study_first"].append(_percent(gaps.argmin(1)))
        scores["label"].append(_percent(recall.labels.argmax(1)))
        scores["gain_over_features"].append(scores["label"][-1] - scores["features"][-1])
    return {name: np.array(values) for name, values in scores.items()}


def lake(learner: ContinualLearner, fresh: int = 0) -> dict[str, dict[str, np.ndarray]]:
    """`one_shot` on Lake's twenty runs, "lake", and on that many "fresh" ones by random writers."""
    pixels, learner = lake_runs(SIDE), _as_in_sister_paper(learner)
    runs = torch.arange(pixels.shape[:3].numel()).view(pixels.shape[:3])
    scores = {"lake": one_shot(learner, learner.encoder.perceive(pixels.flatten(0, 2)), runs)}
    if fresh:
        images = learner.encoder.open("omniglot", "test")
        used, runs = fresh_runs(images.catalogue, fresh, learner.seed).unique(return_inverse=True)
        scores["fresh"] = one_shot(learner, learner.encoder.perceive(images[used]), runs)
    return scores


def _as_in_sister_paper(learner: ContinualLearner) -> ContinualLearner:
    """The published figures are the sister paper's, so the paper's parts take its settings."""
    encoder, config = copy.copy(learner.encoder), learner.config
    if isinstance(encoder, SparseAutoencoder):
        encoder.points, encoder.centre_width = 20, 0.82
    if isinstance(retriever := config.hippocampus.retriever, NetworkConfig):
        config = config.with_hippocampus(retriever=replace(retriever, hidden=1000))
    return learner.blank(model=encoder, config=config)


def _percent(answers: Tensor) -> float:
    """Answer i is right if it is i."""
    return 100 * int((answers.cpu() == torch.arange(len(answers))).sum()) / len(answers)
