"""The exercises of lessons 06, 07 and 08."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from cscl.aha.separator import overlap, winners
from cscl.exercises.checking import Exercise, example

overlap_matrix = Exercise(
    cases=[(winners(example(5, 12, seed=0), 4),), (winners(example(3, 9, seed=1), 2),)],
    reference=lambda codes: overlap(codes[:, None], codes),
    mistakes={
        "Those are counts. Divide by the number of units that fire in a code.": (
            lambda codes: codes @ codes.T
        ),
        "Divide by the units that fire in a code, and not by all the units.": (
            lambda codes: codes @ codes.T / codes.shape[1]
        ),
        "That also counts units that are silent in both codes. Count only those that fire.": (
            lambda codes: (codes[:, None] == codes).float().mean(2)
        ),
    },
    hint="A dot product of two binary codes counts the units that fire in both.",
    moral="A perfect separator makes this the identity matrix.",
)

chance_of_a_free_unit = Exercise(
    cases=[(0.01, 20), (0.25, 5), (0.004, 250)],
    reference=lambda activity, items: (1 - activity) ** items,
    mistakes={
        "That is the chance that it has been used. We want the chance that it has not.": (
            lambda activity, items: 1 - (1 - activity) ** items
        ),
        "That would hold if codes never shared a unit. Independent chances multiply.": (
            lambda activity, items: 1 - activity * items
        ),
        "That is the chance that every item uses it.": lambda activity, items: activity**items,
    },
    hint="One item misses the unit with probability 1 - activity.",
    moral="Sparse codes leave most units, and so most synapses, free for later memories.",
)


def _hebbian(patterns: Tensor) -> Tensor:
    return (patterns.T @ patterns / patterns.shape[1]).fill_diagonal_(0)


hopfield_energy = Exercise(
    cases=[
        (_hebbian(example(3, 8, seed=seed).sign()), example(4, 8, seed=9).sign()) for seed in (2, 3)
    ],
    reference=lambda weights, states: -torch.einsum("bi,ij,bj->b", states, weights, states) / 2,
    mistakes={
        "The sign is wrong: agreeing with the weights must lower the energy.": (
            lambda weights, states: (states @ weights * states).sum(1) / 2
        ),
        "That counts each pair of units twice. Halve it.": (
            lambda weights, states: -(states @ weights * states).sum(1)
        ),
        "That pairs every state with every other. Keep only the diagonal.": (
            lambda weights, states: -states @ weights @ states.T / 2
        ),
    },
    hint="Multiply states @ weights by states, element by element, and sum over the units.",
    moral="A state and its reverse have the same energy, so every memory has a negative twin.",
)

pseudo_inverse_rule = Exercise(
    cases=[(example(3, 8, seed=4).sign(),), (example(5, 12, seed=5).sign(),)],
    reference=lambda x: (x.T @ torch.linalg.solve(x @ x.T, x)).fill_diagonal_(0),
    mistakes={
        "Nearly: set the diagonal to zero, so that no unit drives itself.": (
            lambda x: torch.linalg.pinv(x) @ x
        ),
        "That is the Hebbian rule. Divide out the overlaps between the patterns.": _hebbian,
    },
    hint="The result has shape (units, units). Tensors have a fill_diagonal_ method.",
    moral="If the patterns are orthogonal, this is the Hebbian rule.",
)

replay_chances = Exercise(
    cases=[(torch.arange(5) > 2, 0.5), (torch.arange(8) % 3 == 0, 0.9), (torch.arange(4) < 1, 0.2)],
    reference=lambda is_new, share: torch.where(
        is_new, share / is_new.sum(), (1 - share) / (~is_new).sum()
    ),
    mistakes={
        "Those are the groups' shares. Divide each among the dreams of its group.": (
            lambda is_new, share: torch.where(is_new, share, 1 - share)
        ),
        "That adds up to 1, but favours the bigger group. Divide each group by its own size.": (
            lambda is_new, share: normalize(torch.where(is_new, share, 1 - share), p=1, dim=0)
        ),
    },
    hint="Count each group with sum(), and choose between two values with torch.where.",
    moral="However many old memories pile up, today's keep their share of the night.",
)

novelty_signal = Exercise(
    cases=[
        (example(6, 4, seed=6), torch.tensor([0, 3, 1, 1, 2, 0])),
        (example(2, 3, seed=7), torch.tensor([2, 1])),
    ],
    reference=lambda logits, recalled: 1 - logits.softmax(1)[range(len(logits)), recalled],
    mistakes={
        "That is familiarity. Novelty is one minus it.": (
            lambda logits, recalled: logits.softmax(1)[range(len(logits)), recalled]
        ),
        "That is doubt, which misses a confident mistake. Use the recalled label.": (
            lambda logits, recalled: 1 - logits.softmax(1).amax(1)
        ),
        "Turn the logits into probabilities first.": (
            lambda logits, recalled: 1 - logits[range(len(logits)), recalled]
        ),
    },
    hint="Take a softmax over the classes, and pick each row's recalled label.",
    moral="This is a prediction error, and it needs no one to say which class is new.",
)

standard_error = Exercise(
    cases=[(45.0, 20), (51.5, 20), (90.0, 380)],
    reference=lambda percent, trials: (percent * (100 - percent) / trials) ** 0.5,
    mistakes={
        "That is the variance. Take its square root.": (
            lambda percent, trials: percent * (100 - percent) / trials
        ),
        "That is a share. Give it in percentage points.": (
            lambda percent, trials: (percent * (100 - percent) / trials) ** 0.5 / 100
        ),
        "That is the half-width of a 95% interval. One standard error is enough.": (
            lambda percent, trials: 1.96 * (percent * (100 - percent) / trials) ** 0.5
        ),
    },
    hint="A proportion p of n trials has variance p * (1 - p) / n.",
    moral="With twenty trials, scores near one half are uncertain by about eleven points.",
)
