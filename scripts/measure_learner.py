"""Measure `ContinualLearner` and `FewShotClassifier` on data that their settings never met.

Usage: python -m scripts.measure_learner

Needs Omniglot, CIFAR-100 and the model `photos`, and about half an hour. The result goes to
learner.json, beside this file.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn.functional import normalize, one_hot

import cscl
from cscl import aha, data
from cscl.aha.vision import Encoder
from cscl.estimates import Estimate
from cscl.provenance import provenance

ORDERS = ("all at once", "a class a day", "an example a day", "a fit a class", "more of half")
PEOPLE = ["baby", "boy", "girl", "man", "woman"]
# Settings were chosen on the first images of each digit, of FC100's val classes, and of these.
TUNED_ON = (
    "_tree orchid poppy rose flower tulip bus train streetcar truck tank bed chair couch table"
)
TUNED_ON += " wardrobe"
TUNING_DIGITS, TUNING_PHOTOS = 40, 50
REPEATS, MOST_SHOTS = 20, 15

Scores = dict[str, list[float]]


@dataclass(frozen=True)
class Pool:
    """Classes to draw tasks from, and other classes that stay unknown."""

    encoder: Encoder
    features: Tensor  # (classes, images, F)
    ways: int
    model: str | None = None  # for FewShotClassifier
    pixels: Tensor | None = None  # (classes, images, C, S, S)

    def draw(self, seed: int, shots: int) -> list[tuple[Tensor, Tensor]]:
        """Indices of examples, tests and strangers, each (class, image) and class by class."""
        generator, (classes, images, _) = torch.Generator().manual_seed(seed), self.features.shape
        rows = torch.randperm(classes, generator=generator)[:, None]
        columns = torch.rand(classes, images, generator=generator).argsort(1)
        known, unknown = slice(self.ways), slice(self.ways, 2 * self.ways)
        parts = (known, slice(shots)), (known, slice(MOST_SHOTS, 40)), (unknown, slice(5))
        return [(rows[a], columns[a, b]) for a, b in parts]


def as_percepts(features: Tensor) -> aha.Percepts:
    features = features.reshape(-1, features.shape[-1])
    return aha.Percepts(torch.zeros(()).expand(len(features), 1, aha.SIDE, aha.SIDE), features)


def made_up(noise: float, classes: int = 40, images: int = 40, seed: int = 1) -> Tensor:
    """Class means with a cosine of 0.9, and round noise of that length about them."""
    generator = torch.Generator().manual_seed(seed)
    common, own, scatter = (
        normalize(torch.randn(*shape, 256, generator=generator), dim=-1)
        for shape in ((1, 1), (classes, 1), (classes, images))
    )
    return normalize(0.9**0.5 * common + 0.1**0.5 * own + noise * scatter, dim=-1)


def labels_of(grid: Tensor) -> Tensor:
    return torch.arange(len(grid)).repeat_interleave(grid.shape[1])


def lessons(order: str, labels: Tensor) -> list[Tensor]:
    """Which examples come on each day. `labels` go class by class, with equally many of each."""
    grid = torch.arange(len(labels)).view(int(labels.max()) + 1, -1)
    if order == "an example a day":
        return list(
            torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))[:, None]
        )
    if order == "more of half":
        return [grid[:, 0], grid[::2, 1:].flatten()]
    return [grid.flatten()] if order == "all at once" else list(grid)


def live(learner: aha.ContinualLearner, order: str, examples: Tensor) -> tuple[Tensor, Tensor]:
    """Teach `examples` (classes, shots, F), up to the last evening. Returns what was taught."""
    percepts, labels = as_percepts(examples), labels_of(examples)
    for today in (days := lessons(order, labels)):
        if order == "a fit a class":
            learner.fit(percepts[today], labels[today])
            continue
        for part in today.split(learner.config.hippocampus.capacity):
            learner.sleep().study(percepts[part], labels[part])
    return percepts.features[torch.cat(days)], labels[torch.cat(days)]


def nearest_mean(features: Tensor, labels: Tensor, tests: Tensor) -> Tensor:
    return (tests @ normalize(one_hot(labels).float().T @ features).T).argmax(1)


def percent(answers: object, truth: Tensor) -> float:
    return 100 * float(np.mean(np.asarray(answers) == truth.numpy()))


def orders(pool: Pool, seed: int) -> Iterator[tuple[str, float]]:
    examples, tests, _ = (pool.features[indices] for indices in pool.draw(seed, 5))
    truth, tests = labels_of(tests), as_percepts(tests)
    for order in ORDERS:
        learner = cscl.ContinualLearner(pool.encoder, seed=seed)
        baseline = percent(nearest_mean(*live(learner, order, examples), tests.features), truth)
        yield f"{order}: class mean", baseline
        yield f"{order}: awake", percent(learner.predict(tests), truth) - baseline
        yield f"{order}: asleep", percent(learner.sleep().predict(tests), truth) - baseline


def confidence(pool: Pool, seed: int, shots: int) -> Iterator[tuple[str, float]]:
    drawn = pool.draw(seed, shots)
    examples, tests, strangers = (pool.features[indices] for indices in drawn)
    learner, truth = cscl.ContinualLearner(pool.encoder, seed=seed), labels_of(tests)
    taught = live(learner, "all at once", examples)
    yield "class mean", percent(nearest_mean(*taught, tests.flatten(0, 1)), truth)
    everything = as_percepts(torch.cat([tests.flatten(0, 1), strangers.flatten(0, 1)]))
    for state in ("awake", "asleep"):
        yield from judged(
            state, learner.predict_proba(everything), learner.familiarity(everything), truth
        )
        learner.sleep()
    if pool.model and pool.pixels is not None and shots < MOST_SHOTS:
        examples, tests, strangers = (pool.pixels[indices] for indices in drawn)
        tests, strangers = tests[:, : 100 // pool.ways], strangers[:, :2]
        classifier = cscl.FewShotClassifier(pool.model)
        classifier.fit(list(examples.flatten(0, 1)), labels_of(examples))
        pixels = classifier._read([*tests.flatten(0, 1), *strangers.flatten(0, 1)])
        answers = classifier.examples_.answer(pixels)  # one pass gives both
        yield from judged(
            "classifier", answers.probabilities, answers.familiarity, labels_of(tests)
        )


def judged(
    name: str, probabilities: Tensor, familiarity: Tensor, truth: Tensor
) -> Iterator[tuple[str, float]]:
    """The first rows are of known classes, and any others are of strangers."""
    sureness, answers = probabilities.max(1)
    known = torch.arange(len(answers)) < len(truth)
    accuracy, sure = percent(answers[known], truth), 100 * sureness[known].mean().item()
    yield from {f"{name}: accuracy": accuracy, f"{name}: excess": sure - accuracy}.items()
    if not known.all():
        yield f"{name}: strangers", 100 * sureness[~known].mean().item() - sure
        yield f"{name}: auroc", 100 * roc_auc_score(known, familiarity)


def incremental(pool: Pool, seed: int) -> Iterator[tuple[str, float]]:
    """All the classes, five a day, with half of the images of each. The rest are the test."""
    generator = torch.Generator().manual_seed(seed)
    grid = pool.features[torch.randperm(len(pool.features), generator=generator)]
    examples, tests = grid[:, torch.randperm(grid.shape[1], generator=generator)].chunk(2, 1)
    percepts, labels, truth = as_percepts(examples), labels_of(examples), labels_of(tests)
    for name, config in {"default": aha.DEFAULT, "gradient steps": aha.COSINE}.items():
        learner = cscl.ContinualLearner(pool.encoder, config, seed=seed)
        for today in torch.arange(len(labels)).chunk(len(grid) // 5):
            learner.study(percepts[today], labels[today])
            learner.sleep()
        yield name, percent(learner.predict(as_percepts(tests)), truth)
    yield "class mean", percent(nearest_mean(percepts.features, labels, tests.flatten(0, 1)), truth)
    ridge = RidgeClassifierCV(np.logspace(-3, 2, 11)).fit(percepts.features, labels)
    yield "ridge", percent(ridge.predict(tests.flatten(0, 1)), truth)


def summarised(runs: Iterator[Iterator[tuple[str, float]]]) -> dict[str, list[float]]:
    scores: Scores = defaultdict(list)
    for run in runs:
        for name, value in run:
            scores[name].append(value)
    estimates = {name: Estimate.of(values) for name, values in scores.items()}
    return {name: [round(x.mean, 2), round(x.ci95, 2)] for name, x in estimates.items()}


def pools() -> Iterator[tuple[str, Pool]]:
    def encoded(learner: aha.ContinualLearner, pixels: Tensor) -> Tensor:
        return torch.stack([learner.perceive(list(row)).features for row in pixels])

    reader, digits = cscl.ContinualLearner(), load_digits()
    pixels = data.load_images("omniglot", "test", 105).by_class()
    yield "Omniglot", Pool(reader.encoder, encoded(reader, pixels), 20, "omniglot", pixels)
    rows = [digits.images[digits.target == n][TUNING_DIGITS:170] / 16 for n in range(10)]
    pixels = torch.from_numpy(np.stack(rows))
    yield "Digits", Pool(reader.encoder, encoded(reader, pixels), 10, "omniglot", pixels)
    for noise in (0.6, 1.0):
        yield f"Made up, noise {noise}", Pool(reader.encoder, made_up(noise), 20)

    reader = cscl.ContinualLearner("photos")
    splits = {x: data.load_images("fc100", x) for x in ("train", "val", "test")}
    names = [name for images in splits.values() for name in images.catalogue.classes]
    pixels = torch.cat([x.by_class()[:, TUNING_PHOTOS:][:, :100] for x in splits.values()])
    features = encoded(reader, pixels)
    fresh = [x for x in names if not x.endswith(tuple(TUNED_ON.split()))]
    fresh = [x for x in fresh if x not in splits["val"].catalogue.classes]
    for name, chosen, ways in (("CIFAR-100", fresh, 20), ("CIFAR-100's people", PEOPLE, 5)):
        rows = [names.index(x) for x in chosen]
        yield name, Pool(reader.encoder, features[rows], ways, "photos", pixels[rows])
    yield "all of CIFAR-100", Pool(reader.encoder, features, 100)


def main() -> None:
    result: dict = {"orders": {}, "confidence": defaultdict(dict)}
    for name, pool in pools():
        if pool.ways == 100:
            result["incremental"] = summarised(incremental(pool, seed) for seed in range(5))
            continue
        result["orders"][name] = summarised(orders(pool, seed) for seed in range(REPEATS))
        for shots in (1, 5, MOST_SHOTS):
            runs = (confidence(pool, seed, shots) for seed in range(REPEATS))
            result["confidence"][name][shots] = summarised(runs)
        print(name, result["orders"][name], result["confidence"][name], flush=True)
    about = "Omniglot's test split, scikit-learn's digits, and 100 images of each CIFAR-100 class"
    result |= provenance("python -m scripts.measure_learner", 0, about, torch.device("cpu"))
    Path(__file__).with_name("learner.json").write_text(json.dumps(result) + "\n")


if __name__ == "__main__":
    main()
