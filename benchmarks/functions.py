"""The two classes that users call from Python, on few images and on many."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from torch.nn.functional import normalize

import cscl
from benchmarks.measuring import Row, compare
from cscl import aha
from cscl.data.glyphs import draw_glyph


def many_classes(classes: int, device: torch.device, file: Path) -> Iterator[Row]:
    features = normalize(torch.randn(classes + 20, 256, device=device))
    noise = torch.randn_like(features) / torch.arange(4, 260, device=device)  # to be whitened
    seen = aha.Percepts(features.new_ones(len(features), 1, aha.SIDE, aha.SIDE), features)
    known = cscl.ContinualLearner(device=str(device)).fit(seen[:classes], range(classes))
    known.fit(aha.Percepts(seen.ink, normalize(features + noise))[:classes], range(classes))
    empty, full = [known.without_hippocampus() for _ in range(5)], []

    def study() -> None:
        full.append(empty.pop())
        full[-1].study(seen[classes:], range(classes, classes + 20))

    def save_and_load() -> None:
        full[0].save(file)
        cscl.ContinualLearner.load(file, device=str(device))

    def sleep() -> None:  # the first answer finishes the night's arithmetic
        full.pop().sleep().predict(seen[:20])

    works = {"`study` of 20": study, "`save`, `load`": save_and_load, "`sleep`, `predict`": sleep}
    for name, work in works.items():
        yield compare(f"Learner of {classes:,} classes, encoder aside: {name}", [work], 3, device)


def study_and_recall(encoder: aha.vision.Encoder, examples: list, queries: list) -> None:
    learner = cscl.ContinualLearner(encoder)
    learner.study(examples, range(len(examples)))
    learner.predict(queries)


def classify(device: torch.device, examples: list, queries: list) -> None:
    classifier = cscl.FewShotClassifier("omniglot", device=str(device))
    classifier.fit(examples, range(len(examples))).predict(queries)


def run(device: torch.device) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for classes in (100, 10_000):
            yield from many_classes(classes, device, Path(folder, "learner"))
    drawings = [[draw_glyph(29 + n // 20, n % 20, writer) for n in range(200)] for writer in (0, 1)]
    encoder = aha.load_encoder("characters").to(device)
    for count in (20, 200):
        work = partial(study_and_recall, encoder, *(some[:count] for some in drawings))
        yield compare(f"Learner on `characters`: study {count}, predict {count}", [work], 3, device)
        work = partial(classify, device, *(some[:count] for some in drawings))
        yield compare(f"Classifier on `omniglot`: fit {count}, predict {count}", [work], 3, device)
