"""A learner that starts from random weights, and needs both systems. It joins the two papers.

Read in order: `network`, `neocortex`, `episodes`, `learner`, with their numbers in `config`. Then
`life` and `rivals`, which are the experiment.
"""

from cscl.lifetime.config import LifetimeConfig
from cscl.lifetime.learner import LifetimeLearner
from cscl.lifetime.life import Day, Life
from cscl.lifetime.rivals import CONDITIONS, LESIONS, newborn

__all__ = ["CONDITIONS", "LESIONS", "Day", "Life", "LifetimeConfig", "LifetimeLearner", "newborn"]
