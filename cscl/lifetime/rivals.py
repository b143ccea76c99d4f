"""What the whole learner is compared with: one system alone, one part less, and no limit at all."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cscl.data.labels import Labels
from cscl.errors import CsclError, require_choice
from cscl.lifetime.config import LifetimeConfig
from cscl.lifetime.learner import Images, LifetimeLearner
from cscl.lifetime.neocortex import SlowNeocortex


class Rival(LifetimeLearner):
    def save(self, path: str | Path) -> None:
        raise CsclError(f"{type(self).__name__} is only for comparisons, and cannot be saved.")


class NeocortexAlone(Rival):
    """No hippocampus. It trains on a day's drawings as they come, and then they are gone."""

    def study(self, images: Images, labels: Labels) -> Tensor:
        ink = self.perceive(images).ink
        self.classes, indices = self._index(labels, len(ink))
        today = indices.bincount(minlength=len(self.classes)) > 0
        list(self.neocortex.learn(ink, indices, today, self.generator))
        return ink.new_zeros(len(ink), 0)  # there is no separator to give codes


class KeepEverything(Rival):
    """In place of a hippocampus, a plain list of every drawing, which is replayed evenly."""

    kept: tuple[tuple[Tensor, Tensor], ...] = ()  # each day's ink and labels

    def study(self, images: Images, labels: Labels) -> Tensor:
        ink = self.perceive(images).ink
        self.classes, indices = self._index(labels, len(ink))
        self.kept += ((ink, indices),)
        return ink.new_zeros(len(ink), 0)

    def sleeping(self) -> Iterator[SlowNeocortex]:
        if not self.kept:
            return
        ink, labels = map(torch.cat, zip(*self.kept, strict=True))
        every_class = labels.bincount() > 0
        for _ in self.neocortex.learn(ink, labels, every_class, self.generator):
            yield self.neocortex

    def _recalled(self, features: Tensor) -> tuple[Tensor, Tensor] | None:
        if not self.kept:
            return None
        ink, labels = map(torch.cat, zip(*self.kept, strict=True))
        likeness, nearest = (features @ self.neocortex.slow.encode(ink).features.T).max(1)
        return labels[nearest], likeness

    def without_hippocampus(self) -> "KeepEverything":
        lesioned = super().without_hippocampus()
        lesioned.kept = ()
        return lesioned


# Each condition's class, and the settings that did best for it on background alphabets.
CONDITIONS: dict[str, tuple[type[LifetimeLearner], dict[str, Any]]] = {
    "both": (LifetimeLearner, {}),
    "neocortex_alone": (NeocortexAlone, {"learning_rate": 1e-2, "decay": 0.99}),
    "hippocampus_alone": (LifetimeLearner, {"steps": 0, "width": 1024, "retriever_penalty": 1}),
    "focused_replay": (LifetimeLearner, {"recent": 1}),
    "keep_everything": (KeepEverything, {"decay": 0.9, "consistency": 0}),
    "plain_network": (NeocortexAlone, {"shelter": False, "consistency": 0, "decay": 0}),
}
# One change each to the whole learner, with nothing tuned again.
LESIONS: dict[str, dict[str, Any]] = {
    "separator": {"lesion": "separator"},
    "completer": {"lesion": "completer"},
    "interleaving": {"recent": 1},
    "moving_average": {"decay": 0},
    "consistency": {"consistency": 0},
    "rehearsal": {"rehearsal": 0},
    "shelter": {"shelter": False},
    "realignment": {"realign": False},
}


def settings(
    condition: str, config: LifetimeConfig
) -> tuple[type[LifetimeLearner], LifetimeConfig]:
    require_choice("condition", condition, list(CONDITIONS))
    kind, changes = CONDITIONS[condition]
    return kind, replace(config, **changes)


def newborn(
    condition: str = "both",
    config: LifetimeConfig | None = None,
    *,
    seed: int = 0,
    device: str | None = None,
) -> LifetimeLearner:
    """A learner of one of the CONDITIONS."""
    kind, config = settings(condition, config or LifetimeConfig())
    return kind(config, seed=seed, device=device)
