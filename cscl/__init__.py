"""Complementary learning systems: a fast hippocampus and a slow neocortex, in PyTorch.

Importing this package is instant. Import the part you need: `cscl.data`, `cscl.scamnet`,
`cscl.aha`, `cscl.lifetime`, `cscl.classics`, `cscl.plots`, `cscl.widgets` or `cscl.exercises`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cscl.continual import ContinualLearner
    from cscl.lifetime import LifetimeLearner
    from cscl.scamnet.classifier import FewShotClassifier

__all__ = ["ContinualLearner", "FewShotClassifier", "LifetimeLearner"]
__version__ = "0.6.0"

_HOMES = {
    "LifetimeLearner": "cscl.lifetime",
    "ContinualLearner": "cscl.continual",
    "FewShotClassifier": "cscl.scamnet.classifier",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cscl' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
