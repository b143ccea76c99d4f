"""AHA (arXiv 2102.07503): an artificial hippocampus that learns at once, and teaches a neocortex.

Read in this order: `separator`, `completer`, `associators`, `hippocampus`, `neocortex`, `replay`,
`prototypes`, `answering`, `learner`.
"""

from cscl.aha.completer import Completer, CompleterConfig
from cscl.aha.config import COSINE, DEFAULT, GRADUAL, PAPER, AHAConfig
from cscl.aha.hippocampus import Hippocampus, HippocampusConfig, Recall
from cscl.aha.learner import ContinualLearner
from cscl.aha.loading import load_encoder
from cscl.aha.neocortex import Neocortex, NeocortexConfig
from cscl.aha.prototypes import PrototypeConfig, PrototypeNeocortex
from cscl.aha.replay import ReplayConfig, dream
from cscl.aha.separator import Separator, SeparatorConfig, overlap
from cscl.aha.vision import SIDE, Percepts

__all__ = [
    "COSINE",
    "DEFAULT",
    "GRADUAL",
    "PAPER",
    "SIDE",
    "AHAConfig",
    "Completer",
    "CompleterConfig",
    "ContinualLearner",
    "Hippocampus",
    "HippocampusConfig",
    "Neocortex",
    "NeocortexConfig",
    "Percepts",
    "PrototypeConfig",
    "PrototypeNeocortex",
    "Recall",
    "ReplayConfig",
    "Separator",
    "SeparatorConfig",
    "dream",
    "load_encoder",
    "overlap",
]
