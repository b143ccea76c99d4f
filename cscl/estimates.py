"""A mean that carries its uncertainty."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its 95% confidence interval."""

    mean: float
    ci95: float

    @classmethod
    def of(cls, samples: ArrayLike) -> "Estimate":
        """Student's interval, for independent samples. One sample has an infinite interval."""
        return cls.of_rows(np.reshape(np.asarray(samples), (1, -1)))[0]

    @classmethod
    def of_rows(cls, samples: np.ndarray) -> list["Estimate"]:
        """`of` for each row of a table."""
        values, count = samples.astype(np.float64), samples.shape[1]
        spread = values.std(1, ddof=1) if count > 1 else np.full(len(values), np.inf)
        halves = stdtrit(max(1, count - 1), 0.975) * spread / np.sqrt(count)
        return list(map(cls, values.mean(1).tolist(), halves.tolist()))

    @classmethod
    def from_json(cls, score: Mapping[str, float]) -> "Estimate":
        return cls(score["accuracy"], score["ci95"])

    def as_json(self) -> dict[str, float]:
        return {"accuracy": self.mean, "ci95": self.ci95}

    def __format__(self, spec: str) -> str:
        spec = spec or ".1f"
        return f"{self.mean:{spec}} ± {self.ci95:{spec.lstrip('+')}}"

    def __str__(self) -> str:
        return format(self)
