"""The settings of a pretraining run, its schedules, and three presets."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

from cscl.errors import require_choice, require_positive
from cscl.scamnet.pretraining.ibot import IBotConfig
from cscl.scamnet.pretraining.masking import MaskConfig
from cscl.scamnet.pretraining.views import ViewConfig

Objective = Literal["ibot", "pixels"]
FINAL_RATE = 1e-6


@dataclass(frozen=True)
class Schedule:
    """The values that change during a run, at one step."""

    learning_rate: float
    weight_decay: float
    momentum: float
    teacher_temperature: float
    frozen_prototypes: bool


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's: iBOT as FewTURE runs it."""

    objective: Objective = "ibot"
    views: ViewConfig = ViewConfig()
    masks: MaskConfig = MaskConfig()
    ibot: IBotConfig = IBotConfig()
    epochs: int = 1600  # passes over the training images
    batch_size: int = 512  # images a step, over all processes
    learning_rate: float = 5e-4  # the peak, for a batch of 256. It scales with the batch.
    warmup: float = 10  # epochs
    weight_decay: tuple[float, float] = (0.04, 0.4)  # first and last
    clip: float = 3.0  # the largest norm of each tensor's gradient
    drop_path: float = 0.1  # the student's
    validation_episodes: int = 600
    seed: int = 0
    muon: bool = False  # in place of AdamW

    def __post_init__(self) -> None:
        require_choice("objective", self.objective, get_args(Objective))
        require_positive(
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            validation_episodes=self.validation_episodes,
        )

    def for_pixels(self) -> "Recipe":
        """Reconstruction learns only from hidden patches: mask every view, and make no others."""
        masks, views = MaskConfig("either", (0.1, 0.7), 1.0), replace(self.views, local_views=0)
        return replace(self, objective="pixels", masks=masks, views=views)

    def at(self, step: int, steps_an_epoch: int) -> Schedule:
        epoch, peak = step / steps_an_epoch, self.learning_rate * self.batch_size / 256
        warmup = min(self.warmup, self.epochs / 2)
        if epoch < warmup:
            rate = peak * min(1, (step + 1) / (warmup * steps_an_epoch))
        else:
            rate = _cosine(peak, FINAL_RATE, (epoch - warmup) / (self.epochs - warmup))
        cold, warm = self.ibot.teacher_temperature
        return Schedule(
            rate,
            _cosine(*self.weight_decay, epoch / self.epochs),
            _cosine(self.ibot.momentum, 1, epoch / self.epochs),
            cold + (warm - cold) * min(1, epoch / self.ibot.temperature_warmup),
            epoch < self.ibot.frozen_prototypes,
        )


def _cosine(first: float, last: float, done: float) -> float:
    return last + (first - last) * (1 + math.cos(math.pi * done)) / 2


_LAPTOP = Recipe(
    ibot=IBotConfig(
        hidden=192,
        bottleneck=64,
        prototypes=1024,
        initial_deviation=0.08,
        teacher_temperature=(0.02, 0.03),  # at iBOT's 0.04, a short run starts slowly or not at all
        temperature_warmup=4,
        frozen_prototypes=0,
        momentum=0.98,
    ),
    epochs=8,
    batch_size=64,
    learning_rate=4e-3,
    warmup=0.25,
    weight_decay=(0.04, 0.1),
    drop_path=0.0,
    validation_episodes=200,
)
PRESETS = {
    "paper": Recipe(),
    # A mirrored or tightly cropped character is often another character.
    "characters": replace(
        _LAPTOP, views=ViewConfig((0.8, 1.0), 2, 0.5, (0.4, 0.8), False, 1.0, turns=True)
    ),
    "photographs": replace(
        _LAPTOP,
        views=ViewConfig((0.4, 1.0), local_views=0),
        ibot=replace(
            _LAPTOP.ibot,
            teacher_temperature=(0.04, 0.04),
            momentum=0.9,
            balancing=True,
            spreading=0.5,
        ),
        learning_rate=6e-3,
        epochs=3,
        muon=True,
    ),
}
