"""A life: new characters every day, each drawing shown once, and a test every evening and dawn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from cscl.aha import SIDE, Percepts
from cscl.data import ImageSet, decode, open_catalogue
from cscl.data.catalogue import dataset_name
from cscl.data.colour import grey
from cscl.data.images import to_unit_range
from cscl.errors import CsclError, listing, require_positive
from cscl.lifetime.learner import LifetimeLearner
from cscl.lifetime.network import framed

TESTS = 5  # drawings of each class that are only tested on, at most
WAYS, STRANGERS = 20, 200  # classes in a one-shot test, and at most in all of them
FOLLOWED = 5, 20  # classes, and drawings of each


@dataclass(frozen=True)
class Day:
    """Percent right among all classes so far, on drawings that were never studied."""

    today: float  # both systems, on today's classes, before sleep
    by_day: Tensor  # (days so far,) the neocortex alone, on each day's classes, after sleep
    unseen: float  # one-shot, on strangers, after sleep
    evening: Tensor | None  # on the last day only: `by_day` for both systems, before sleep


@dataclass(frozen=True)
class Life:
    """Ink (classes, drawings, 1, SIDE, SIDE). Class `i` is met on day `i // per_day`."""

    studied: Tensor
    tested: Tensor
    strangers: Tensor  # of other alphabets, which are never learnt
    followed: Tensor  # a few of those, with more drawings, to follow on a map
    per_day: int

    @classmethod
    def of(
        cls,
        images: ImageSet,
        days: int = 20,
        per_day: int = 10,
        shots: int = 5,
        seed: int = 0,
        others: ImageSet | None = None,
    ) -> "Life":
        """Up to half of the alphabets are set aside as strangers, unless `others` gives those."""
        require_positive(days=days, per_day=per_day, shots=shots)
        catalogue, needed = images.catalogue, days * per_day
        if len(catalogue.classes) < needed:
            raise CsclError(
                f"{days} days of {per_day} new classes need {needed} classes, and there are only "
                f"{catalogue}. Lower --days or --per-day."
            )
        if few := [
            x for x, n in zip(catalogue.classes, catalogue.counts, strict=True) if n <= shots
        ]:
            raise CsclError(
                f"Each class needs {shots} images to study and one to test on, and these have "
                f"fewer: {listing(few)}. Lower --shots, or add images."
            )
        generator = Generator().manual_seed(seed)
        met, unmet = _divide(
            catalogue.classes, 0 if others else len(catalogue.classes) - needed, generator
        )
        if others:
            unmet = list(range(len(others.catalogue.classes)))
        drawings = _draw(images, met, needed, shots + TESTS, generator)
        strangers = _draw(others or images, unmet, STRANGERS, TESTS, generator)
        followed = _draw(others or images, unmet, *FOLLOWED, generator)
        return cls(drawings[:, :shots], drawings[:, shots:], strangers, followed, per_day)

    @property
    def days(self) -> int:
        return len(self.studied) // self.per_day

    def lessons(self, day: int) -> tuple[Percepts, Tensor]:
        """One day's drawings and their labels. The first day is 0."""
        classes = torch.arange(day * self.per_day, (day + 1) * self.per_day)
        labels = classes.repeat_interleave(self.studied.shape[1])
        return _without_features(self.studied[classes]), labels

    def score(self, learner: LifetimeLearner, days: range) -> Tensor:
        """Percent right on the classes of each of `days`, among all that the learner knows."""
        if not learner.classes:
            return torch.zeros(len(days))
        classes = torch.arange(days.start * self.per_day, days.stop * self.per_day)
        answers = torch.tensor(learner.predict(_without_features(self.tested[classes])))
        right = answers.view(len(classes), -1) == classes[:, None]
        return 100 * right.view(len(days), -1).float().mean(1)

    def unseen(self, learner: LifetimeLearner) -> float:
        """Percent right in one-shot tests on the strangers, or NaN if there are none."""
        return one_shot(seen_by(learner, self.strangers)) if len(self.strangers) else torch.nan

    def live(self, learner: LifetimeLearner, lesion_day: int | None = None) -> Iterator[Day | None]:
        """Yield each day's tests, and None at each step of its night.

        On the evening of `lesion_day`, where the first is 1, the hippocampus is removed for good.
        """
        for day in range(1, self.days + 1):
            if lesion_day is None or day <= lesion_day:
                learner.study(*self.lessons(day - 1))
            if day == lesion_day:
                learner = learner.without_hippocampus()
            today = self.score(learner, range(day - 1, day)).item()
            evening = self.score(learner, range(day)) if day == self.days else None
            if learner.config.steps:
                yield from (None for _ in learner.sleeping())
                by_day = self.score(learner.without_hippocampus(), range(day))
            else:  # the hippocampus is alone, so it is tested while it is full
                by_day = self.score(learner, range(day))
                learner.sleep()
            yield Day(today, by_day, self.unseen(learner), evening)


def open_lives(
    dataset: str,
    split: str | None,
    seeds: Iterable[int],
    days: int | None = None,
    per_day: int = 10,
    shots: int = 5,
    clean: bool = True,
) -> tuple[str, dict[int, Life]]:
    """The data's description, and a life for each seed: of 20 days, or as many as fit.

    A named data set whose test split has too few classes to spare takes its strangers from val.
    """

    def read(split: str | None) -> ImageSet:
        return decode(open_catalogue(dataset, split).for_model(True, clean), SIDE)

    images, others = read(split), None
    classes, about = len(images.catalogue.classes), str(images)
    days = days or max(1, min(20, classes // per_day))
    if 0 <= classes - days * per_day < WAYS and dataset_name(dataset) and split != "val":
        others, about = read("val"), f"{about}, and strangers from val"
    lives = {seed: Life.of(images, days, per_day, shots, seed, others) for seed in seeds}
    if 2 <= (ways := min(len(life.strangers) for life in lives.values())) < WAYS:
        about += f"; unseen is only {ways}-way"
    if (tests := min(life.tested.shape[1] for life in lives.values())) < TESTS:
        about += f"; the smallest class leaves each only {tests} to test on"
    return about, lives


def seen_by(learner: LifetimeLearner, ink: Tensor) -> Tensor:
    """Features (classes, drawings, F), on the CPU, of ink (classes, drawings, 1, SIDE, SIDE)."""
    return learner.perceive(_without_features(ink)).features.cpu().unflatten(0, ink.shape[:2])


def one_shot(features: Tensor, ways: int = WAYS) -> float:
    """Percent right by nearest features, given one drawing each of `ways` random classes.

    `features` is (classes, drawings, F). No episodes are drawn. If `closer` other classes' examples
    are nearer to a query than its own, it is right only when none of them is among the rivals.
    """
    classes, drawings = features.shape[:2]
    if classes < 2 or drawings < 2:
        return torch.nan
    cosines = torch.einsum("qdf,sdf->dqs", features, features.roll(1, 1))
    closer = (cosines >= cosines.diagonal(dim1=1, dim2=2)[..., None]).sum(2, keepdim=True) - 1
    left = classes - 1 - torch.arange(min(ways, classes) - 1)  # to pick each rival from
    return 100 * (1 - closer / left).clamp(min=0).prod(2).mean().item()


def _divide(
    names: tuple[str, ...], spare: int, generator: Generator
) -> tuple[list[int], list[int]]:
    """Classes to meet and not to meet, with no alphabet (a class's parent folder) in both."""
    alphabets = defaultdict(list)
    for index, name in enumerate(names):
        alphabets[name.rpartition("/")[0] or name].append(index)
    met: list[int] = []
    unmet: list[int] = []
    groups = list(alphabets.values())
    for group in (groups[i] for i in torch.randperm(len(groups), generator=generator)):
        (unmet if len(unmet) + len(group) <= min(spare, len(names) // 2) else met).extend(group)
    return met, unmet


def _draw(
    images: ImageSet, among: list[int], classes: int, most: int, generator: Generator
) -> Tensor:
    """Framed ink of random drawings of random classes, with equally many of each."""
    if not among:
        return torch.zeros(0, 0, 1, SIDE, SIDE)
    order = torch.randperm(len(among), generator=generator)[:classes]
    members = [images.catalogue.members[among[i]] for i in order]
    count = min(most, *map(len, members))
    rows = torch.stack([x[torch.randperm(len(x), generator=generator)[:count]] for x in members])
    return framed(1 - grey(to_unit_range(images[rows.flatten()]))).unflatten(0, rows.shape)


def _without_features(ink: Tensor) -> Percepts:
    """Percepts with no features yet. The learner makes its own, as they change every night."""
    return Percepts(ink.flatten(0, 1), torch.zeros(len(ink) * ink.shape[1], 0))
