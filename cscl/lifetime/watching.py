"""Three learners who live one life side by side, with a map of each one's features."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import orthogonal_procrustes
from torch import Tensor

from cscl.lifetime.config import LifetimeConfig
from cscl.lifetime.life import Day, Life, seen_by
from cscl.lifetime.rivals import newborn

WATCHED = ("both", "neocortex_alone", "hippocampus_alone")


@dataclass
class Diary:
    """One learner's life so far. All but `days` begin with an entry for its birth."""

    days: list[Day] = field(default_factory=list)
    unseen: list[float] = field(default_factory=list)
    maps: list[np.ndarray] = field(default_factory=list)  # each (classes, drawings, 2)
    tidiness: list[float] = field(default_factory=list)  # percent of variance between classes

    def add(self, unseen: float, features: Tensor) -> None:
        """`features` (classes, drawings, F) are mapped onto their two main axes."""
        x = (features - features.mean((0, 1))).numpy()
        points = np.linalg.svd(x.reshape(-1, x.shape[2]), full_matrices=False)[0][:, :2]
        if self.maps:  # the axes' signs and order are arbitrary, so turn it to match yesterday's
            points = points @ orthogonal_procrustes(points, self.maps[-1].reshape(-1, 2))[0]
        self.maps.append(points.reshape(*x.shape[:2], 2))
        self.tidiness.append(float(100 * np.mean(x.mean(1) ** 2) / np.mean(x**2)))
        self.unseen.append(unseen)


def side_by_side(
    life: Life, config: LifetimeConfig, lesion_day: int | None = None, seed: int = 0
) -> Iterator[dict[str, Diary] | None]:
    """Yield the diaries at each dawn, and None in between. Only "both" has the lesion."""
    learners = {name: newborn(name, config, seed=seed, device="cpu") for name in WATCHED}
    lives = {k: life.live(x, lesion_day if k == "both" else None) for k, x in learners.items()}
    diaries = {name: Diary() for name in WATCHED}
    for name, learner in learners.items():
        diaries[name].add(life.unseen(learner), seen_by(learner, life.followed))
    for _ in range(life.days):
        for name, learner in learners.items():
            while not (day := next(lives[name])):
                yield None
            diaries[name].days.append(day)
            diaries[name].add(day.unseen, seen_by(learner, life.followed))
            yield None
        yield diaries
