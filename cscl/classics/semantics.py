"""Rumelhart's network, as McClelland, McNaughton and O'Reilly (1995) use it, on our own facts.

item -> 8 representation units -> 15 hidden units -> attributes
                       relation ->
"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cscl.classics.network import Subjects
from cscl.errors import require_choice

RELATIONS = ("is a", "is", "can", "has")
# Each concept: what it is a kind of, then what it is, can do and has, beyond what that gives it.
CONCEPTS = {
    "living thing": ("", "living", "grow", ""),
    "plant": ("living thing", "", "", "roots"),
    "animal": ("living thing", "", "move", "skin"),
    "tree": ("plant", "tall", "", "bark branches"),
    "flower": ("plant", "pretty", "", "petals leaves"),
    "bird": ("animal", "", "fly", "wings feathers"),
    "fish": ("animal", "", "swim", "scales gills"),
    "pine": ("tree", "green", "", ""),
    "oak": ("tree", "", "", "leaves"),
    "rose": ("flower", "red", "", ""),
    "daisy": ("flower", "yellow", "", ""),
    "robin": ("bird", "red", "", ""),
    "canary": ("bird", "yellow", "sing", ""),
    "sunfish": ("fish", "yellow", "", ""),
    "salmon": ("fish", "red", "", ""),
}
ITEMS = tuple(CONCEPTS)[-8:]
# Birds, and what each can do besides grow and move.
NEWCOMERS = {"penguin": "swim", "sparrow": "fly"}
RATE, EPOCHS = 0.1, 2500


def facts(concept: str, relation: str) -> set[str]:
    if not concept:
        return set()
    parent, *own = CONCEPTS[concept]
    mine = [concept] if relation == "is a" else own[RELATIONS.index(relation) - 1].split()
    return facts(parent, relation) | set(mine)


QUESTIONS = [(item, relation) for item in ITEMS for relation in RELATIONS]
ATTRIBUTES = sorted(set().union(*(facts(*question) for question in QUESTIONS)))


def patterns(answers: dict[tuple[str, str], set[str]]) -> tuple[Tensor, Tensor, Tensor]:
    """Items, relations and attributes, one row a question. A newcomer has the spare item unit."""
    items = [ITEMS.index(item) if item in ITEMS else len(ITEMS) for item, _ in answers]
    relations = [RELATIONS.index(relation) for _, relation in answers]
    targets = [[float(name in true) for name in ATTRIBUTES] for true in answers.values()]
    return (
        torch.eye(len(ITEMS) + 1)[items],
        torch.eye(len(RELATIONS))[relations],
        torch.tensor(targets),
    )


CORPUS = patterns({question: facts(*question) for question in QUESTIONS})


@dataclass(frozen=True)
class Development:
    net: Subjects  # at the end
    epochs: list[int]
    distances: np.ndarray  # (epochs, subjects, items, items), between representations

    def gap(self, level: int) -> np.ndarray:
        """(epochs, subjects): the mean distance between items whose paths part at `level`.

        Level 0 is plant or animal, 1 is tree or flower and bird or fish, and 2 is the individual.
        """
        place = np.arange(len(ITEMS))
        return self.distances[..., (place[:, None] ^ place) >> (2 - level) == 1].mean(2)


def develop(subjects: int = 10, seed: int = 0, every: int = 50) -> Development:
    """Slow, interleaved learning: each epoch is one small step on all the facts."""
    shapes = [(len(ITEMS) + 1, 8), (8 + len(RELATIONS), 15), (15, len(ATTRIBUTES))]
    net = Subjects(shapes, subjects, torch.Generator().manual_seed(seed))
    net.weights[0] *= 0.1  # so that all items start out alike
    net.biases[-1] -= 2  # most attributes are false of most things
    (items, relations, targets), distances = CORPUS, []
    for epoch in range(EPOCHS + 1):
        if epoch % every == 0:
            codes = net.activity(items, relations)[0][:, :: len(RELATIONS)]
            distances.append(torch.cdist(codes, codes))
        net.learn(items, targets, RATE, relations)
    return Development(net, list(range(0, EPOCHS + 1, every)), torch.stack(distances).numpy())


@dataclass(frozen=True)
class Acquisition:
    """Errors are the absolute error of a "can" answer, summed over attributes."""

    new: np.ndarray  # (1 + epochs, subjects)
    old: np.ndarray  # (1 + epochs, subjects, items)

    @property
    def damage(self) -> np.ndarray:
        """The rise in each old item's error."""
        return self.old - self.old[0]


def introduce_a_bird(net: Subjects) -> Subjects:
    """A copy of `net` that has learnt that the newcomer is a bird, and nothing else about it.

    Only the newcomer's own weights change, so no other item is disturbed.
    """
    items, relations, targets = patterns({("newcomer", "is a"): facts("bird", "is a")})
    told = copy.deepcopy(net)
    for _ in range(100):
        told.learn(items, targets, 3.0, relations, only=told.weights[:1])
    return told


def newcomer_facts(name: str) -> tuple[Tensor, Tensor, Tensor]:
    """`patterns` for two facts: that the newcomer is a bird, and what it can do."""
    require_choice("name", name, tuple(NEWCOMERS))
    return patterns(
        {(name, "is a"): facts("bird", "is a"), (name, "can"): {"grow", "move", NEWCOMERS[name]}}
    )


def examine(nets: Iterable[Subjects], name: str) -> Acquisition:
    """Ask a network, as it stands at each epoch, what the old items and the newcomer can do."""
    new = newcomer_facts(name)
    items, relations, targets = (torch.cat(pair) for pair in zip(CORPUS, new, strict=True))
    can = relations[:, RELATIONS.index("can")] == 1
    asked = items[can], relations[can]
    errors = (torch.stack([net(*asked) for net in nets]) - targets[can]).abs().sum(3).numpy()
    return Acquisition(errors[..., -1], errors[..., :-1])


@torch.inference_mode()
def learn_newcomer(
    net: Subjects, name: str, interleaved: bool, rate: float = RATE, epochs: int = 300
) -> Acquisition:
    """Teach a copy of `net`, which knows the newcomer for a bird, what it can do."""
    new = newcomer_facts(name)
    items, relations, targets = (torch.cat(pair) for pair in zip(CORPUS, new, strict=True))
    taught = slice(0 if interleaved else len(QUESTIONS), None)
    lesson = items[taught], targets[taught], rate, relations[taught]

    def practise(net: Subjects) -> Iterator[Subjects]:
        for _ in range(epochs + 1):
            yield net
            net.learn(*lesson)

    return examine(practise(copy.deepcopy(net)), name)
