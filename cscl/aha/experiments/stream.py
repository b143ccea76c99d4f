"""Many days: new classes come with one example each, and the hippocampus is emptied nightly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from cscl.aha.config import COSINE, PrototypeConfig
from cscl.aha.learner import ContinualLearner
from cscl.aha.vision import Percepts
from cscl.data import ImageSet
from cscl.errors import CsclError, require_positive
from cscl.estimates import Estimate
from cscl.progress import progress

CONDITIONS = ("sleep", "copy", "rehearsal", "hippocampal_replay", "no_replay", "all_at_once")
HELD_OUT = 0.2  # the share of a known class's drawings that only the test sees


@dataclass(frozen=True)
class Days:
    """A plan of the days. Class `i` is row `i` of `grid`, and the known classes come first."""

    percepts: Percepts
    grid: Tensor  # (classes, drawings) indices into `percepts`
    days: int
    per_day: int

    @classmethod
    def shuffled(
        cls, percepts: Percepts, classes: int, days: int, per_day: int, seed: int
    ) -> "Days":
        """`percepts` go class by class, with equally many drawings of each."""
        generator, drawings = torch.Generator().manual_seed(seed), len(percepts) // classes
        order = torch.rand(classes, drawings, generator=generator).argsort(1)
        rows = torch.randperm(classes, generator=generator)
        return cls(percepts, order + drawings * rows[:, None], days, per_day)

    @property
    def known(self) -> int:
        return len(self.grid) - self.days * self.per_day

    @property
    def training(self) -> int:
        """Drawings of each known class that are learnt from."""
        return self.grid.shape[1] - max(1, round(HELD_OUT * self.grid.shape[1]))

    @property
    def lessons(self) -> tuple[Tensor, Tensor]:
        """What the known classes are learnt from, as `take` gives it."""
        return self.take(range(self.known), slice(self.training))

    def fit_known(self, learner: ContinualLearner) -> ContinualLearner:
        """Teach `learner` the known classes, as it is before the first day."""
        indices, labels = self.lessons
        return learner.fit(self.percepts[indices], labels)

    def take(self, classes: range, drawings: slice) -> tuple[Tensor, Tensor]:
        """Indices into `percepts`, and their labels."""
        chosen = self.grid[classes.start : classes.stop, drawings]
        return chosen.flatten(), torch.tensor(classes).repeat_interleave(chosen.shape[1])

    @torch.no_grad()
    def score(self, learner: ContinualLearner, days: int) -> tuple[float, float]:
        """The neocortex alone, among all its classes: the known ones, then those of `days` days."""
        novel = range(self.known, self.known + days * self.per_day)
        known, scores = self.take(range(self.known), slice(self.training, None)), []
        for indices, labels in (known, self.take(novel, slice(1, None))):
            answers = learner.neocortex(self.percepts.features[indices]).argmax(1).cpu()
            scores.append(100 * (answers == labels).float().mean().item())
        return scores[0], scores[1]


def many_days(
    learner: ContinualLearner, images: ImageSet, days: int, per_day: int, seeds: int = 5
) -> dict[str, np.ndarray]:
    """`stream` once for each seed: (seeds, 1 + days, 2)."""
    require_positive(days=days, per_day=per_day, seeds=seeds)
    catalogue = images.catalogue
    if len(catalogue.classes) < days * per_day + 2 or min(catalogue.counts) < 2:
        raise CsclError(
            f"{days} days of {per_day} new classes need at least {days * per_day + 2} classes of "
            f"two images, and there are only {catalogue}. Lower --days or --per-day."
        )
    percepts, runs = learner.encoder.perceive(images.by_class().flatten(0, 1)), []
    for seed in progress(range(learner.seed, learner.seed + seeds), "Seeds"):
        plan = Days.shuffled(percepts, len(catalogue.classes), days, per_day, seed)
        runs.append(stream(learner.blank(seed=seed), plan))
    return {name: np.stack([run[name] for run in runs]) for name in CONDITIONS}


def summary(curves: np.ndarray) -> dict[str, Estimate]:
    """The scores of one condition of `many_days`, with intervals over its seeds."""
    before, after, novel = curves[:, 0, 0], curves[:, -1, 0], curves[:, -1, 1]
    columns = {"known_before": before, "known_after": after, "known_loss": before - after}
    return {name: Estimate.of(x) for name, x in (columns | {"novel": novel}).items()}


def stream(
    learner: ContinualLearner, plan: Days, conditions: Sequence[str] = CONDITIONS
) -> dict[str, np.ndarray]:
    """For each condition, accuracy at the start and after each night: (1 + days, 2).

    The two columns are the known classes and the novel ones so far.

    sleep: the model as it is. copy: the nearest class mean, with no hippocampus. rehearsal: sleep,
    for a cosine neocortex that learns by gradient steps. hippocampal_replay: the same, without that
    neocortex's own samples. no_replay: the hippocampus is emptied unread. all_at_once: a new
    neocortex is fitted each night on every example so far, which are all kept.
    """
    rivals = {
        "copy": replace(learner.config, neocortex=PrototypeConfig(0, 0, 0), mix="equal"),
        "rehearsal": COSINE,
        "hippocampal_replay": COSINE.with_neocortex(rehearsal=0),
    }
    start, stock = plan.fit_known(learner.blank()), dict.fromkeys(learner.parts)
    rivals = {name: config for name, config in rivals.items() if name in conditions}
    starts = {k: plan.fit_known(learner.blank(config=v, **stock)) for k, v in rivals.items()}
    return {name: np.array(list(live(starts.get(name, start), plan, name))) for name in conditions}


def live(
    start: ContinualLearner, plan: Days, condition: str = "sleep"
) -> Iterator[tuple[float, float]]:
    """One condition of `stream`, a day at a time, on a copy of `start`."""
    learner, (kept, labels) = start.without_hippocampus(), plan.lessons
    yield plan.score(learner, 0)
    for day in range(plan.days):
        first = plan.known + day * plan.per_day
        today, names = plan.take(range(first, first + plan.per_day), slice(1))
        if condition == "copy":
            learner.fit(plan.percepts[today], names)
        elif condition == "all_at_once":
            kept, labels = torch.cat([kept, today]), torch.cat([labels, names])
            learner = start.blank().fit(plan.percepts[kept], labels)
        elif condition != "no_replay":
            learner.study(plan.percepts[today], names)
            learner.sleep()
        yield plan.score(learner, day + 1)
