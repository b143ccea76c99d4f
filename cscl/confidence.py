"""From an image's similarity with each class to probabilities that match how often it is right.

A softmax at a fixed temperature cannot do this. A lead of 0.05 in cosine is decisive where all the
other classes score nearly the same, and means little where they differ by as much among themselves.
So each image gets a sharpness of its own, from its own scores and from nothing else in its batch.

The form follows signal detection theory: lead over noise. The powers and constants are empirical,
and were fitted on validation classes. docs/results.md shows how well they hold.
"""

from torch import Tensor

USUAL_SPREAD, USUAL_WEIGHT = 0.1, 0.25  # stands in where few classes give no spread to measure
TAIL = 3  # a rival's odds fall as this power of its gap. An exponential would be too certain.


def confidence_logits(similarity: Tensor, examples: Tensor) -> Tensor:
    """Logits (B, classes), in the same order as `similarity` (B, classes), where 1 is identical.

    `examples` (classes,) says how many each class was learnt from.
    """
    distance, classes = (1 - similarity).clamp(min=1e-5), similarity.shape[1]
    closeness = -distance.log()
    ranked, order = closeness.sort(1, descending=True)
    best, losers = ranked[:, :1], ranked[:, 1:] if classes > 1 else ranked

    lead = (best - losers).mean(1, keepdim=True)
    squares = (losers - losers.mean(1, keepdim=True)).square().sum(1, keepdim=True)
    noise = (squares + USUAL_WEIGHT * USUAL_SPREAD**2) / (max(0, classes - 2) + USUAL_WEIGHT)
    nearest, experience = distance.amin(1, keepdim=True), examples[order[:, :1]]
    sharpness = 0.008 * lead**1.5 * experience**0.25 / (noise**1.6 * nearest**1.3)
    return -TAIL * (sharpness.clamp(min=1 / TAIL) * (best - closeness)).log1p()
