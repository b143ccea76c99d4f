"""The settings of a training run, and three presets."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from cscl.data import Task
from cscl.errors import CsclError, require_choice, require_positive
from cscl.scamnet.dualnet import DualNet, DualNetConfig

Optimiser = Literal["adamw", "sgd", "muon"]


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
    flips: bool = False  # mirror half of the images
    trained_blocks: int = 0  # train only so many of a ViT's top blocks. 0: the whole network.
    class_vectors: bool = False  # add the loss of `supervision`

    def __post_init__(self) -> None:
        require_choice("optimiser", self.optimiser, get_args(Optimiser))
        require_positive(
            epochs=self.epochs,
            episodes=self.episodes,
            validation_episodes=self.validation_episodes,
            learning_rate=self.learning_rate,
        )
        if self.class_vectors and self.net is not DualNet:
            raise CsclError("With a net of your own, subclass SupervisedDualNet for class vectors.")
        if self.trained_blocks < 0:
            raise CsclError(f"trained_blocks must not be negative, not {self.trained_blocks}.")

    @property
    def distorts(self) -> bool:
        """Whether an image looks different each time that it is drawn."""
        return bool(self.jitter or self.turns or self.clutter or self.flips)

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
# What those two presets become for photographs. Chosen on CIFAR-FS's validation classes.
FOR_PHOTOGRAPHS = {
    # For the tiny ViT for colour.
    "scratch": replace(
        PRESETS["scratch"],
        task=Task(ways=32, shots=1, queries=1),
        epochs=10,
        optimiser="muon",
        learning_rate=3e-3,
        jitter=1.0,
        turns=False,
        flips=True,
        class_vectors=True,
    ),
    # For a ViT. With no distortion, the frozen blocks need see each image only once.
    "finetune": replace(
        PRESETS["finetune"],
        task=Task(ways=10, shots=1, queries=1),
        dualnet=DualNetConfig(decay=0.97, initial_lambda=2.0),
        epochs=3,
        validation_episodes=200,
        learning_rate=4e-5,
        jitter=0.0,
        trained_blocks=2,
    ),
}
