"""Table I: learn one new class from one drawing, among nineteen known ones, and keep it.

Unlike the authors' protocol, every test drawing is held out, the new class is tested on all of
its other drawings, and both a frozen and a plainly fine-tuned classifier stand beside the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from cscl.aha.learner import ContinualLearner
from cscl.aha.neocortex import Neocortex
from cscl.aha.vision import Encoder, Percepts
from cscl.data import ImageSet
from cscl.errors import CsclError, require_positive
from cscl.estimates import Estimate
from cscl.progress import progress

KNOWN, DRAWINGS, TRAINING = 19, 20, 16
CONDITIONS = ("frozen", "fine_tuned", "short_term", "long_term", "upper_bound")


@dataclass(frozen=True)
class Run:
    """Twenty classes of twenty drawings, in a random order. The last class is the new one."""

    percepts: Percepts
    grid: Tensor  # (classes, drawings) indices into `percepts`

    @classmethod
    def shuffled(cls, percepts: Percepts, seed: int) -> "Run":
        generator = torch.Generator().manual_seed(seed)
        order = torch.rand(KNOWN + 1, DRAWINGS, generator=generator).argsort(1)
        return cls(percepts, order + DRAWINGS * torch.arange(KNOWN + 1)[:, None])

    def training(self, classes: int = KNOWN) -> tuple[Percepts, list[int]]:
        labels = torch.arange(classes).repeat_interleave(TRAINING)
        return self.percepts[self.grid[:classes, :TRAINING].flatten()], labels.tolist()

    def support(self) -> tuple[Percepts, list[int]]:
        """One drawing of every class, which no classifier has been fitted on."""
        return self.percepts[self.grid[:, TRAINING]], list(range(KNOWN + 1))

    def tests(self, all_novel: bool = True) -> tuple[Percepts, Tensor]:
        """The last three drawings of each class, and with `all_novel` the new one's other 16."""
        held_out = self.grid[:, TRAINING + 1 :].flatten()
        indices = torch.cat([held_out, self.grid[KNOWN, : TRAINING * all_novel]])
        return self.percepts[indices], indices // DRAWINGS

    def score(self, learner: ContinualLearner, all_novel: bool = True) -> tuple[float, float]:
        percepts, labels = self.tests(all_novel)
        right = 100.0 * (torch.tensor(learner.predict(percepts)) == labels)
        return right[labels < KNOWN].mean().item(), right[labels == KNOWN].mean().item()


@dataclass(frozen=True)
class Table:
    """For each condition, accuracy in percent: (runs, seeds, known or novel)."""

    scores: dict[str, np.ndarray]

    def cell(self, condition: str, column: str) -> Estimate:
        """The mean over runs, once seeds are averaged. "all" weighs the classes equally."""
        weights = {"known": (1, 0), "novel": (0, 1), "all": (KNOWN / (KNOWN + 1), 1 / (KNOWN + 1))}
        return Estimate.of(self.scores[condition].mean(1) @ weights[column])


def draw_runs(encoder: Encoder, images: ImageSet, count: int) -> Iterator[Percepts]:
    """Each run's 400 drawings. No class is in two runs, and every seed gets the same runs."""
    require_positive(runs=count)
    catalogue, needed = images.catalogue, count * (KNOWN + 1)
    if len(catalogue.classes) < needed or min(catalogue.counts) < DRAWINGS:
        raise CsclError(
            f"{count} runs need {needed} classes of {DRAWINGS} drawings, and there are only "
            f"{catalogue}. Each run takes {KNOWN + 1} classes, so lower --runs."
        )
    order = torch.randperm(len(catalogue.classes), generator=torch.Generator().manual_seed(0))
    for classes in order[:needed].split(KNOWN + 1):
        chosen = torch.cat([catalogue.members[c][:DRAWINGS] for c in classes])
        yield encoder.perceive(images[chosen])


def table_one(
    learner: ContinualLearner, images: ImageSet, runs: int = 20, seeds: int = 10
) -> Table:
    """A seed decides each drawing's role, and everything random in the learner."""
    require_positive(seeds=seeds)
    rows, drawn = [], draw_runs(learner.encoder, images, runs)
    for index, percepts in enumerate(progress(drawn, "Runs", runs)):
        for seed in ((learner.seed + repeat) * runs + index for repeat in range(seeds)):
            rows.append(conditions(learner.blank(seed=seed), Run.shuffled(percepts, seed)))
    return Table({x: np.reshape([row[x] for row in rows], (runs, seeds, 2)) for x in CONDITIONS})


def conditions(learner: ContinualLearner, run: Run) -> dict[str, tuple[float, float]]:
    """Known and novel accuracy in each of CONDITIONS, for a learner that knows nothing yet."""
    everything = learner.without_hippocampus().fit(*run.training(KNOWN + 1))
    scores = {"frozen": run.score(learner.fit(*run.training()))}
    scores["fine_tuned"] = run.score(_unprotected(learner).fit(*run.support()))
    learner.study(*run.support())
    scores["short_term"] = run.score(learner)
    scores["long_term"] = run.score(learner.sleep())
    return scores | {"upper_bound": run.score(everything, all_novel=False)}


def _unprotected(learner: ContinualLearner) -> ContinualLearner:
    """A copy whose `fit` takes as many steps as a sleep, with no rehearsal to protect the rest."""
    tuned, replay = learner.without_hippocampus(), learner.config.replay
    tuned.generator.manual_seed(learner.seed)
    if isinstance(tuned.neocortex, Neocortex):
        config = replace(tuned.neocortex.config, rehearsal=0, learning_rate=replay.learning_rate)
        tuned.neocortex.config = replace(config, fit_steps=replay.steps, fit_batch=replay.batch)
    return tuned
