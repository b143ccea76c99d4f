"""The paper's ablations, and what pretraining buys, as short runs that are repeated and paired.

With one seed, every variant trains on the same episodes. All are tested on the same episodes.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cscl.data import Splits, Task, open_catalogue
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.resumable import claimed
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.dualnet import DualNetConfig
from cscl.scamnet.evaluation import evaluate
from cscl.scamnet.experiments.published import FIGURE_THREE, VARIANTS
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.token_cache import TokenStore
from cscl.scamnet.plumbing.train_on_disk import train
from cscl.scamnet.recipes import PRESETS, Recipe

PARTS = {
    "single_net": DualNetConfig(neocortex=False, class_token=False),
    "dual_net": DualNetConfig(class_token=False),
    "no_memory": DualNetConfig(memory=False),
    "full": DualNetConfig(),
    "kl": DualNetConfig(consistency="kl"),
    "logits": DualNetConfig(consistency="logits"),
    "euclidean": DualNetConfig(distance="euclidean"),
    "manhattan": DualNetConfig(distance="manhattan"),
}
# Each effect is one variant minus another.
PART_EFFECTS = {
    "dual_net": ("dual_net", "single_net"),  # Table 3
    "class_token": ("no_memory", "dual_net"),  # Figure 3
    "memory": ("full", "no_memory"),
    "memory_carried": ("full_carried", "full_not_carried"),
    "kl": ("kl", "full"),  # Table 5
    "logits": ("logits", "full"),  # the authors' code
    "euclidean": ("euclidean", "full"),  # Table 6
    "manhattan": ("manhattan", "full"),
}
# The paper's differences on miniImageNet, at one shot and at five. Its text has Figure 3's for one.
PUBLISHED = {
    name: tuple(round(x[0] - y[0], 2) for x, y in zip(VARIANTS[a], VARIANTS[b], strict=True))
    for name, (a, b) in PART_EFFECTS.items()
    if a in VARIANTS and b in VARIANTS
} | {
    "class_token": (round(FIGURE_THREE[1] - FIGURE_THREE[0], 2), None),
    "memory": (round(FIGURE_THREE[2] - FIGURE_THREE[1], 2), None),
}
SHOTS, VALIDATION_EPISODES = (1, 5), 200

Scores = dict[str, list[list[float]]]  # for each variant: accuracy by seed, then by shots

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Study:
    """Runs are kept in `out`, so a study that is stopped goes on where it left off."""

    dataset: Splits
    out: Path
    steps: int = 600
    seeds: range = range(3)
    episodes: int = 600  # at test
    preset: Recipe = PRESETS["scratch"]

    def recipe(self, **changes: Any) -> Recipe:
        task = self.preset.task.shrunk_to(open_catalogue(self.dataset, "train"))
        short = replace(self.preset, task=task, epochs=1, episodes=self.steps)
        return replace(short, validation_episodes=VALIDATION_EPISODES, **changes)

    def scores(
        self, name: str, start: Model | Callable[[int], Model], carry: bool = False, **changes: Any
    ) -> Scores:
        """Train a variant for each seed, which may choose `start`. Test it at each of SHOTS."""
        scores = defaultdict(list)
        for seed in self.seeds:
            log.info("%s, seed %d", name, seed)
            first = start(seed) if callable(start) else start
            for key, row in self.run(name, first, self.recipe(seed=seed, **changes), carry).items():
                scores[key].append(row)
        return scores

    def run(self, name: str, start: Model, recipe: Recipe, carry: bool) -> dict[str, list[float]]:
        model = train(start, self.dataset, recipe, self.out / f"{name}-{recipe.seed}")
        model.backbone.to(start.backbone.device)
        return self.test(name, model, carry)

    def test(
        self, name: str, model: Model, carry: bool, frozen: TokenStore | None = None
    ) -> dict[str, list[float]]:
        catalogue = open_catalogue(self.dataset, "test")
        tasks = [Task(shots=shots).shrunk_to(catalogue) for shots in SHOTS]
        score = partial(evaluate, model, catalogue, episodes=self.episodes, frozen=frozen)
        scores = {name: [score(task)["joint"].mean for task in tasks]}
        if carry:
            runs = [score(task, memory="carry") for task in tasks]
            scores[f"{name}_carried"] = [x["joint"].mean for x in runs]
            scores[f"{name}_not_carried"] = [x["joint_without_carry"].mean for x in runs]
        return scores


def compare(study: Study, start: Model, **changes: Any) -> dict[str, Any]:
    """The effect of your `changes` to the recipe, such as a `dualnet` with a part of your own."""
    with claimed(study.out):
        scores = study.scores("stock", start) | study.scores("yours", start, **changes)
    return _summary(scores, {"yours": ("yours", "stock")})


def parts(study: Study, start: Model) -> dict[str, Any]:
    """Tables 3, 5 and 6 and Figure 3."""
    scores: Scores = {}
    with claimed(study.out):
        for name, config in PARTS.items():
            scores |= study.scores(name, start, carry=name == "full", dualnet=config)
    return _summary(scores, PART_EFFECTS)


def starts(study: Study, pretrained: Mapping[str, Model]) -> dict[str, Any]:
    """The same fine-tuning from each pretrained model and from random weights.

    "random_longer" spends on the dual-net what the dearest pretraining cost as well.
    """
    backbone = next(iter(pretrained.values())).backbone
    if any(
        m.backbone.config != backbone.config or "cost" not in m.record for m in pretrained.values()
    ):
        raise CsclError("The models must all come from cscl pretrain, and have one architecture.")
    task = study.recipe().task
    step = 4 * task.ways * (task.shots + task.queries) * backbone.tokens_per_image  # as in `cost`
    extra = {name: round(model.record["cost"] / step) for name, model in pretrained.items()}
    longer = study.steps + max(extra.values())

    def random(seed: int) -> Model:
        return Model("random weights", Backbone(backbone.config, seed).to(backbone.device))

    scores: Scores = {}
    with claimed(study.out):
        for name, start in pretrained.items():
            scores |= study.scores(name, start)
        scores |= study.scores("random", random)
        scores |= study.scores("random_longer", random, episodes=longer)
    effects = {f"{a}_over_{b}": (a, b) for a in pretrained for b in ("random", "random_longer")}
    return _summary(scores, effects) | {"pretraining_in_steps": extra, "longer_steps": longer}


def _summary(scores: Scores, effects: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
    def by_shots(table: np.ndarray) -> dict[str, dict[str, float]]:
        estimates = map(Estimate.of, table.T)
        return {f"{k}-shot": e.as_json() for k, e in zip(SHOTS, estimates, strict=True)}

    return {
        "scores": {name: by_shots(np.array(values)) for name, values in scores.items()},
        "effects": {
            k: by_shots(np.subtract(scores[a], scores[b])) for k, (a, b) in effects.items()
        },
        "by_seed": scores,
    }
