"""AHA (arXiv 2102.07503): an artificial hippocampus that learns at once, and teaches a neocortex.

The paper, in order: `separator`, `completer`, `associators`, `hippocampus`, `neocortex`, `replay`,
with its numbers in `config`. Then our own `variants` and `prototypes`, `answering` and `learner`.
"""

from cscl.aha.adapters import Features
from cscl.aha.completer import Completer, HopfieldCompleter
from cscl.aha.config import (
    COSINE,
    DEFAULT,
    GRADUAL,
    PAPER,
    AHAConfig,
    CompleterConfig,
    HippocampusConfig,
    NeocortexConfig,
    PrototypeConfig,
    ReplayConfig,
    SeparatorConfig,
)
from cscl.aha.hippocampus import Hippocampus, Recall
from cscl.aha.learner import ContinualLearner
from cscl.aha.neocortex import Neocortex
from cscl.aha.plumbing.loading import load_encoder
from cscl.aha.prototypes import PrototypeNeocortex
from cscl.aha.replay import dream
from cscl.aha.separator import Separator, overlap
from cscl.aha.variants import CosineNeocortex, WinnersCompleter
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
    "CosineNeocortex",
    "Features",
    "Hippocampus",
    "HippocampusConfig",
    "HopfieldCompleter",
    "Neocortex",
    "NeocortexConfig",
    "Percepts",
    "PrototypeConfig",
    "PrototypeNeocortex",
    "Recall",
    "ReplayConfig",
    "Separator",
    "SeparatorConfig",
    "WinnersCompleter",
    "dream",
    "load_encoder",
    "overlap",
]
