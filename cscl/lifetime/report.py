"""Lives with several seeds, as scores and curves with their intervals."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from cscl.estimates import Estimate
from cscl.lifetime.config import LifetimeConfig
from cscl.lifetime.learner import LifetimeLearner
from cscl.lifetime.life import Day, Life, one_shot
from cscl.lifetime.rivals import LESIONS, settings

SCORES = ("all", "today", "unseen")
Record = dict[str, Any]  # one life's scores and curves, by name

log = logging.getLogger(__name__)


def record(days: Sequence[Day], at_birth: float) -> Record:
    """`all`, `today` and `unseen` are the scores. `today` is the mean of the last five days."""
    result = {
        "all": days[-1].by_day.mean().item(),
        "today": np.mean([day.today for day in days[-5:]]),
        "unseen": days[-1].unseen,
        "unseen_at_birth": at_birth,
        "all_by_night": [day.by_day.mean().item() for day in days],
        "first_by_night": [day.by_day[0].item() for day in days],
        "unseen_by_night": [at_birth, *(day.unseen for day in days)],
        "all_by_age": days[-1].by_day.flip(0).tolist(),
    }
    if (evening := days[-1].evening) is not None and len(days) > 1:
        # On the last evening the neocortex is as it was at dawn, and has no output for today.
        result["awake"], result["awake_by_age"] = evening.mean().item(), evening.flip(0).tolist()
        result["lesioned_by_age"] = [0.0, *days[-2].by_day.flip(0).tolist()]
    return result


def lived(life: Life, learner: LifetimeLearner) -> Record:
    at_birth = life.unseen(learner)
    return record([day for day in life.live(learner) if day], at_birth)


def nearest_pixels(life: Life) -> Record:
    """The baseline that anyone would write first: keep every drawing, and find the most alike."""
    studied, tested, strangers = (
        normalize(x.flatten(2), dim=2) for x in (life.studied, life.tested, life.strangers)
    )
    answers = (tested @ studied.flatten(0, 1).T).argmax(2) // studied.shape[1]
    right = answers == torch.arange(len(tested))[:, None]
    return {"all": 100 * right.float().mean().item(), "unseen": one_shot(strangers)}


def summary(records: Sequence[Record]) -> dict[str, Any]:
    """Means over lives, with their intervals under "ci95"."""
    means, halves = {}, {}
    for name, first in records[0].items():
        table = np.array([record[name] for record in records]).reshape(len(records), -1)
        estimates = np.array([(x.mean, x.ci95) for x in Estimate.of_rows(table.T)])
        means[name], halves[name] = estimates.T.reshape(2, *np.shape(first)).tolist()
    return means | {"ci95": halves}


def compare(
    lives: Mapping[int, Life],
    config: LifetimeConfig,
    conditions: Iterable[str],
    lesions: Iterable[str] = (),
    device: str | None = None,
) -> dict[str, Any]:
    """Every learner lives each of `lives`, which are given by seed. A lesion's change is paired."""
    learners = {name: settings(name, config) for name in conditions}
    lesioned = {name: settings("both", replace(config, **LESIONS[name])) for name in lesions}
    intact = settings("both", config)
    wanted = {f"no {k}": v for k, v in lesioned.items()} | ({"both": intact} if lesioned else {})
    names = {key: name for name, key in (wanted | learners).items()}  # equal learners live once
    records: dict[tuple[Any, ...], list[Record]] = {key: [] for key in names}
    for count, (seed, (kind, its_config)) in enumerate(product(lives, records), 1):
        learner = kind(its_config, seed=seed, device=device)
        records[kind, its_config].append(one := lived(lives[seed], learner))
        done, name = f"{count} of {len(lives) * len(records)}", names[kind, its_config]
        log.info("Life %s: %s, seed %d, scores %.1f on all", done, name, seed, one["all"])

    result = {"conditions": {name: summary(records[key]) for name, key in learners.items()}}
    result["nearest_pixels"] = summary([nearest_pixels(life) for life in lives.values()])
    for name, key in lesioned.items():
        pairs = zip(records[key], records[intact], strict=True)
        changes = [{score: part[score] - whole[score] for score in SCORES} for part, whole in pairs]
        scores = summary([{score: part[score] for score in SCORES} for part in records[key]])
        result.setdefault("lesions", {})[name] = scores | {"change": summary(changes)}
    return result
