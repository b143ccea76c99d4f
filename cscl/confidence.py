"""From an image's similarity with each class to probabilities that match how often it is right.

A softmax at a fixed temperature cannot do this. A lead of 0.05 in cosine is decisive where all the
other classes score nearly the same, and means little where they differ by as much among themselves.
So each image gets a sharpness of its own, from its own scores and from nothing else in its batch.

The form follows signal detection theory: lead over noise. The powers and constants are empirical,
and were fitted on validation classes. docs/results.md shows how well they hold.
"""

from torch import Tensor

SHARPNESS = 0.05
USUAL_SPREAD, USUAL_WEIGHT = 0.1, 0.25  # stands in where few classes give no spread to measure


def confidence_logits(similarity: Tensor, examples: Tensor) -> Tensor:
    """Logits (B, classes), in the same order as `similarity` (B, classes), where 1 is identical.

    `examples` (classes,) says how many each class was learnt from.
    """
    distance, classes = (1 - similarity).clamp(min=1e-5), similarity.shape[1]
    closeness = -distance.log()
    ranked, order = closeness.sort(1, descending=True)
    best, losers = ranked[:, :1], ranked[:, 1:] if classes > 1 else ranked

    lead = best - losers.mean(1, keepdim=True)
    squares = (losers - losers.mean(1, keepdim=True)).square().sum(1, keepdim=True)
    variance = (squares + USUAL_WEIGHT * USUAL_SPREAD**2) / (max(0, classes - 2) + USUAL_WEIGHT)
    experience = examples[order[:, :1]] ** 0.25
    sharpness = SHARPNESS * experience * lead / (variance**1.25 * distance.amin(1, keepdim=True))
    return sharpness.clamp(min=1) * (closeness - best)
