"""When does each part of SCAM-Net help? A sweep of the learning rate and the length of the run.

Runs use the paper's optimiser at a constant rate, so a long run's first steps are a short run.
A sweep is a search for settings, so every score is on validation classes.
"""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cscl.estimates import Estimate
from cscl.resumable import claimed
from cscl.scamnet.dualnet import DualNetConfig
from cscl.scamnet.experiments.top_blocks import TopStudy
from cscl.scamnet.model import Model
from cscl.scamnet.recipes import Recipe
from cscl.scamnet.scoring import fit_lambda

RATES = (2e-4, 6e-4, 2e-3, 6e-3)  # the first is the paper's
# With no consistency loss, nothing reaches back to the Hippocampus: it is the single network.
VARIANTS = {
    "average": DualNetConfig(consistency="none", class_token=False),
    "tethered": DualNetConfig(consistency="logits", class_token=False),
    "class_token": DualNetConfig(consistency="none", memory=False),
    "memory": DualNetConfig(consistency="none"),
}
# Each curve is one network of one variant, and each effect is one curve minus another.
CURVES = {"single": ("average", "hippocampus")} | {name: (name, "neocortex") for name in VARIANTS}
EFFECTS = {
    "average": ("average", "single"),
    "tether": ("tethered", "average"),
    "class_token": ("class_token", "average"),
    "memory": ("memory", "class_token"),
}

log = logging.getLogger(__name__)


def sweep(study: TopStudy, start: Model, rates: Sequence[float] = RATES) -> dict[str, Any]:
    """Accuracy `by_seed` is indexed by curve, rate, length and seed."""
    lengths = sorted({max(1, study.steps // share) for share in (8, 4, 2, 1)})

    def run(name: str, rate: float, seed: int) -> dict[str, list[float]]:
        log.info("%s at rate %g, seed %d", name, rate, seed)
        recipe = study.recipe(
            dualnet=VARIANTS[name], learning_rate=rate, seed=seed, cosine_span=None
        )
        networks = [network for variant, network in CURVES.values() if variant == name]
        measure = partial(_scores_on_the_way, study, start, recipe, lengths, networks)
        return study.once(f"{name}-at-{rate:g}", start, recipe, measure)

    with claimed(study.out):
        runs = {
            x: [[run(x, rate, seed) for seed in study.seeds] for rate in rates] for x in VARIANTS
        }
    by_seed = {
        curve: np.array([[one[network] for one in row] for row in runs[name]])
        .swapaxes(1, 2)
        .tolist()
        for curve, (name, network) in CURVES.items()
    }
    return {"rates": list(rates), "lengths": lengths, "by_seed": by_seed}


def _scores_on_the_way(
    study: TopStudy, start: Model, recipe: Recipe, lengths: list[int], networks: list[str]
) -> dict[str, list[float]]:
    trainer = study.trainer(start, recipe)
    scores: dict[str, list[float]] = {network: [] for network in networks}
    for length in lengths:
        for _ in trainer.run(length - trainer.steps_done):
            pass
        for network in networks:
            logits = study.validate(start, getattr(trainer.net, network))
            lambda_ = fit_lambda(logits) if recipe.dualnet.class_token else 0
            scores[network].append(float(np.mean([x.accuracy(x.joint(lambda_)) for x in logits])))
    return scores


def effect(result: Mapping[str, Any], name: str, rate: int | None, length: int = -1) -> Estimate:
    """One of EFFECTS, paired by seed, at the rate and the length with these indices.

    With no `rate`, each of the two curves has its own best rate for that length.
    """
    one, other = (np.array(result["by_seed"][curve])[:, length] for curve in EFFECTS[name])
    if rate is None:
        return Estimate.of(one[one.mean(1).argmax()] - other[other.mean(1).argmax()])
    return Estimate.of(one[rate] - other[rate])
