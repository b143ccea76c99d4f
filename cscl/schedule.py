"""How a learning rate rises and falls over a run."""

import math


def warm_cosine(step: int, warmup: float, span: float | None) -> float:
    """A linear rise over `warmup` steps, times a cosine that reaches zero at step `span`."""
    rise = min(1, (step + 1) / max(1, warmup))
    return rise * (1 + math.cos(math.pi * step / span)) / 2 if span else rise
