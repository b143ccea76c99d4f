"""AHA's experiments. Each returns numbers, which `cscl.cli` prints and `cscl.plots` draws.

Where one takes `**parts`, they are one's own, as `ContinualLearner` takes them.
"""

from collections.abc import Callable
from typing import Any

from cscl.estimates import Estimate


def gain_over_stock(measure: Callable[..., Any], **parts: Any) -> Estimate:
    """What `parts` add to `measure(**parts)`, which gives one score for each of the same runs."""
    return Estimate.of(measure(**parts) - measure())
