"""The settings of a training run, and three presets."""

from dataclasses import dataclass
from typing import Literal, get_args

from cscl.data import Task
from cscl.errors import require_choice, require_positive
from cscl.scamnet.dualnet import DualNet, DualNetConfig

Optimiser = Literal["adamw", "sgd"]


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, and FewTURE's where the paper is silent, but for `crop`."""

    task: Task = Task()
    dualnet: DualNetConfig = DualNetConfig()
    epochs: int = 100
    episodes: int = 100  # an epoch. Each episode is one gradient step.
    validation_episodes: int = 600
    optimiser: Optimiser = "sgd"
    learning_rate: float = 2e-4
    weight_decay: float = 5e-4
    warmup: float = 0.0  # the share of the run over which the learning rate rises
    cosine_span: float | None = 0.5  # the share after which it reaches zero. None: no decay.
    clip: float | None = None  # the largest gradient norm
    jitter: float = 0.0  # the strength of random affine distortion
    turns: bool = False  # each quarter turn of a class counts as a class of its own
    clutter: float = 0.0  # the share of episodes whose queries lie among other characters
    refit_lambda: bool = False  # choose the stored lambda on validation classes
    seed: int = 0
    crop: float | None = None  # the central share of each side that is seen. None: the backbone's.
    net: type[DualNet] = DualNet  # or your own subclass

    def __post_init__(self) -> None:
        require_choice("optimiser", self.optimiser, get_args(Optimiser))
        require_positive(
            epochs=self.epochs,
            episodes=self.episodes,
            validation_episodes=self.validation_episodes,
            learning_rate=self.learning_rate,
        )

    @property
    def steps(self) -> int:
        return self.epochs * self.episodes


PRESETS = {
    "paper": Recipe(crop=224 / 256),
    # From random weights, on a CPU.
    "scratch": Recipe(
        task=Task(ways=24, shots=1, queries=1),
        epochs=15,
        episodes=400,
        optimiser="adamw",
        learning_rate=1e-3,
        weight_decay=0.05,
        warmup=0.02,
        cosine_span=1.0,
        clip=1.0,
        jitter=1.0,
        turns=True,
        refit_lambda=True,
    ),
    # From weights that are already good, which a large step would ruin.
    "finetune": Recipe(
        task=Task(ways=10, shots=1, queries=3),
        epochs=10,
        optimiser="adamw",
        learning_rate=1e-5,
        weight_decay=0.05,
        warmup=0.05,
        cosine_span=1.0,
        clip=1.0,
        jitter=0.5,
        refit_lambda=True,
    ),
}
