"""The answer checks. In a lesson: `exercises.half_life.check(my_function)`."""

from cscl.exercises.classics import (
    accuracy,
    accuracy_of_one_answer,
    either_trace,
    least_error,
    spillover,
    steps_to_learn,
    stopping_points,
)
from cscl.exercises.continual import fair_evidence, imagine
from cscl.exercises.dualnet import half_life, kl_consistency
from cscl.exercises.episodes import episodes_needed, nearest_example, patch_shares
from cscl.exercises.hippocampus import (
    chance_of_a_free_unit,
    hopfield_energy,
    novelty_signal,
    overlap_matrix,
    pseudo_inverse_rule,
    replay_chances,
    standard_error,
)
from cscl.exercises.lifetime import realign, share_out
from cscl.exercises.memory import running_mean, shots_in_the_limit
from cscl.exercises.pretraining import hidden_error, information, teacher_targets

__all__ = [
    "accuracy",
    "accuracy_of_one_answer",
    "chance_of_a_free_unit",
    "either_trace",
    "episodes_needed",
    "fair_evidence",
    "half_life",
    "hidden_error",
    "hopfield_energy",
    "imagine",
    "information",
    "kl_consistency",
    "least_error",
    "nearest_example",
    "novelty_signal",
    "overlap_matrix",
    "patch_shares",
    "pseudo_inverse_rule",
    "realign",
    "replay_chances",
    "running_mean",
    "share_out",
    "shots_in_the_limit",
    "spillover",
    "standard_error",
    "steps_to_learn",
    "stopping_points",
    "teacher_targets",
]
