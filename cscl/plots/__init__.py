"""A result in, a matplotlib figure out. Show one as a cell's last line, or call `savefig`."""

from cscl.plots.classics import ab_ac, differentiation, newcomer
from cscl.plots.continual import answer, many_days
from cscl.plots.diagrams import algorithm_diagram, brain_map, course_map
from cscl.plots.dualnet import learning, rate_sweep, tracking, training_history
from cscl.plots.episodes import episode_grid, image_row
from cscl.plots.hippocampus import circuit, ink_rows, morph_codes, separation_curve, settling
from cscl.plots.lesions import after_a_lesion, gradient, replay_errors
from cscl.plots.lifetime import memory_ages, three_lives, whole_life
from cscl.plots.matching import collapse_curves, collapse_trial, explanation, heat_maps
from cscl.plots.memory import before_and_after, memory_weights, real_distances, regulation_step
from cscl.plots.pretraining import distillation_step, filled_in, inside, vital_signs
from cscl.plots.scores import (
    effect_bars,
    grouped_bars,
    published_and_measured,
    score_bars,
    score_curves,
)
from cscl.plots.sleep import sleep_curves, table_one
from cscl.plots.stored import stored_picture
from cscl.plots.style import Picture
from cscl.plots.systems import aha_protocol, aha_system, overview
from cscl.plots.tables import Table, table

__all__ = [
    "Picture",
    "Table",
    "ab_ac",
    "after_a_lesion",
    "aha_protocol",
    "aha_system",
    "algorithm_diagram",
    "answer",
    "before_and_after",
    "brain_map",
    "circuit",
    "collapse_curves",
    "collapse_trial",
    "course_map",
    "differentiation",
    "distillation_step",
    "effect_bars",
    "episode_grid",
    "explanation",
    "filled_in",
    "gradient",
    "grouped_bars",
    "heat_maps",
    "image_row",
    "ink_rows",
    "inside",
    "learning",
    "many_days",
    "memory_ages",
    "memory_weights",
    "morph_codes",
    "newcomer",
    "overview",
    "published_and_measured",
    "rate_sweep",
    "real_distances",
    "regulation_step",
    "replay_errors",
    "score_bars",
    "score_curves",
    "separation_curve",
    "settling",
    "sleep_curves",
    "stored_picture",
    "table",
    "table_one",
    "three_lives",
    "tracking",
    "training_history",
    "vital_signs",
    "whole_life",
]
