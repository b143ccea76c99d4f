"""Every setting of the lifetime learner. The defaults were chosen on background alphabets."""

from dataclasses import dataclass
from typing import Literal, get_args

from cscl.aha.config import CompleterConfig, HippocampusConfig, RidgeConfig, SeparatorConfig
from cscl.errors import CsclError, require_choice, require_positive

Lesion = Literal["none", "separator", "completer"]
MOST_ITEMS = 800  # the hippocampus's matrices grow with the square of its capacity


@dataclass(frozen=True)
class LifetimeConfig:
    # The hippocampus
    capacity: int = 250  # items, today's included
    retriever_penalty: float = 10.0
    doubt: float = 0.05  # taken from a recall's cosine before it competes with the neocortex's
    lesion: Lesion = "none"

    # A night
    steps: int = 50  # 0: the neocortex never learns
    batch: int = 48
    recent: float = 0.125  # the share of a batch kept for today's classes. 1 is focused replay.
    distortion: float = 1.5  # how far each replay is bent and stretched
    rehearsal: float = 0.5  # the share of a batch that is turned or mirrored into made-up classes

    # The neocortex
    width: int = 128  # features
    scale: float = 12.0  # from cosines to logits
    learning_rate: float = 3e-3
    decay: float = 0.97  # of the moving average. 0: there is none.
    consistency: float = 0.3  # the weight of that loss
    shelter: bool = True  # False: every class's direction learns at every step, as is usual
    realign: bool = True  # at dawn, move the sheltered directions as the features have moved

    def __post_init__(self) -> None:
        require_choice("lesion", self.lesion, get_args(Lesion))
        positive = ("retriever_penalty", "width", "scale", "learning_rate")
        require_positive(**{name: getattr(self, name) for name in positive})
        if not 1 <= self.capacity <= MOST_ITEMS:
            raise CsclError(f"capacity must be from 1 to {MOST_ITEMS}, not {self.capacity}.")
        if not (0 <= self.recent <= 1 and 0 <= self.rehearsal <= 1 and 0 <= self.decay < 1):
            raise CsclError("recent and rehearsal run from 0 to 1, and decay from 0 to below 1.")
        if self.steps < 0 or self.consistency < 0 or self.batch < 2:
            raise CsclError("steps and consistency cannot be negative, nor batch below 2.")

    @property
    def hippocampus(self) -> HippocampusConfig:
        """AHA's default circuit, with just enough units to give each item five of its own."""
        exact = RidgeConfig(penalty=1e-4)  # a memory is copied every night, and must not fade
        return HippocampusConfig(
            SeparatorConfig(units=5 * self.capacity + 30, active=5),
            CompleterConfig(steps=3, cue_weight=0.005),
            RidgeConfig(self.retriever_penalty),
            image_mapper=exact,
            capacity=self.capacity,
            lesion=self.lesion,
        )
