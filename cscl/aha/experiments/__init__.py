"""AHA's experiments. Each returns numbers, which `cscl.cli` prints and `cscl.plots` draws.

One that takes a learner runs on blank copies of it, with its config, seed and parts.
"""

from collections.abc import Callable
from typing import Any

from cscl.aha.learner import ContinualLearner
from cscl.estimates import Estimate


def gain_over_stock(scores: Callable[[Any], Any], learner: ContinualLearner) -> Estimate:
    """What a learner's own parts add to `scores(learner)`, run by run, over the stock parts."""
    return Estimate.of(scores(learner) - scores(learner.blank(**dict.fromkeys(learner.parts))))
