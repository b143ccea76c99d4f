"""Controls wired to a computation and a plot. Each takes all that it needs, and shares nothing."""

from cscl.widgets.classics import (
    development_explorer,
    forgetting_explorer,
    gradient_explorer,
    interference_explorer,
    lesion_explorer,
    newcomer_explorer,
    overfitting_explorer,
)
from cscl.widgets.days import days_experiment
from cscl.widgets.dualnet import (
    algorithm_stepper,
    sweep_explorer,
    tracking_explorer,
    training_experiment,
)
from cscl.widgets.episodes import collapse_explorer, episode_explorer, patch_explorer
from cscl.widgets.hippocampus import (
    capacity_explorer,
    circuit_explorer,
    morph_explorer,
    recall_player,
    separation_explorer,
)
from cscl.widgets.lifetime import life_experiment, life_player
from cscl.widgets.memory import regulation_player, staleness_explorer, weights_explorer
from cscl.widgets.pad import sample_drawings
from cscl.widgets.pretraining import (
    collapse_experiment,
    distillation_stepper,
    inside_explorer,
    mask_explorer,
)
from cscl.widgets.sleep import dream_gallery, replay_experiment
from cscl.widgets.teaching import teaching_pad

__all__ = [
    "algorithm_stepper",
    "capacity_explorer",
    "circuit_explorer",
    "collapse_experiment",
    "collapse_explorer",
    "days_experiment",
    "development_explorer",
    "distillation_stepper",
    "dream_gallery",
    "episode_explorer",
    "forgetting_explorer",
    "gradient_explorer",
    "inside_explorer",
    "interference_explorer",
    "lesion_explorer",
    "life_experiment",
    "life_player",
    "mask_explorer",
    "morph_explorer",
    "newcomer_explorer",
    "overfitting_explorer",
    "patch_explorer",
    "recall_player",
    "regulation_player",
    "replay_experiment",
    "sample_drawings",
    "separation_explorer",
    "staleness_explorer",
    "sweep_explorer",
    "teaching_pad",
    "tracking_explorer",
    "training_experiment",
    "weights_explorer",
]
