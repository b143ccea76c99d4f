"""The default neocortex, and the learner's answers in any order."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import oas
from sklearn.datasets import load_digits
from torch.nn.functional import normalize
from torch.testing import assert_close

from cscl import aha
from cscl.aha.prototypes import recall_each_item, trust_in, whitening
from cscl.errors import CsclError
from scripts.measure_learner import (
    ORDERS,
    as_percepts,
    labels_of,
    live,
    made_up,
    nearest_mean,
    percent,
)


@pytest.fixture(scope="module")
def digits(encoder):
    """Features (10, 100, F)."""
    data = load_digits()
    images = [x / 16 for n in range(10) for x in data.images[data.target == n][40:140]]
    order = torch.randperm(100, generator=torch.Generator().manual_seed(0))
    return encoder.read(images).features.view(10, 100, -1)[:, order]


def fitted(encoder, examples, config=None):
    return aha.ContinualLearner(encoder, config).fit(as_percepts(examples), labels_of(examples))


def score(learner, tests):
    return percent(learner.predict(as_percepts(tests)), labels_of(tests))


def class_mean(examples, tests):
    answers = nearest_mean(examples.flatten(0, 1), labels_of(examples), tests.flatten(0, 1))
    return percent(answers, labels_of(tests))


@given(st.lists(st.integers(0, 3), min_size=4, max_size=30), st.integers(1, 9))
def test_the_sums_are_those_of_all_the_examples_however_they_arrive(labels, batch):
    x = torch.randn(len(labels), 6, generator=torch.Generator().manual_seed(batch))
    y = torch.tensor(labels).unique(return_inverse=True)[1]
    neocortex = aha.PrototypeNeocortex(6, aha.PrototypeConfig())
    for part in torch.arange(len(y)).split(batch):
        neocortex.fit(x[part], y[part], int(y.max()) + 1)
    means = torch.stack([x[y == k].double().mean(0) for k in y.unique()])
    assert_close(neocortex.means, means.float())
    assert_close(neocortex.scatter, ((x - means[y]).T @ (x - means[y])).float(), atol=1e-4, rtol=0)
    assert neocortex.deviations == len(y) - len(means)


def test_trust_is_scikit_learns_shrinkage_and_whitening_whitens():
    x = np.random.default_rng(0).normal(size=(60, 200)) * np.linspace(0.1, 1, 200) ** 4
    covariance = torch.from_numpy(x.T @ x / 60)
    wanted = (1 - oas(x, assume_centered=True)[1]) * 60 / 260
    assert trust_in(covariance, 60) == pytest.approx(wanted) and wanted > 0.05
    whitener = whitening(full := covariance[-20:, -20:], 1.0)
    assert_close(whitener.T @ full @ whitener, full.diagonal().mean() * torch.eye(20).double())


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("data", ["digits", 0.6, 1.0])
def test_no_order_falls_behind_the_class_mean(encoder, digits, order, data):
    features = digits if data == "digits" else made_up(data, classes=10, images=100)
    learner, tests = aha.ContinualLearner(encoder), features[:, 4:]
    taught = live(learner, order, features[:, :4])
    least = percent(nearest_mean(*taught, tests.flatten(0, 1)), labels_of(tests)) - 1
    assert score(learner, tests) >= least and score(learner.sleep(), tests) >= least

    at_once, seen = aha.ContinualLearner(encoder).fit(as_percepts(taught[0]), taught[1]), tests[0]
    ours, theirs = (x.predict_proba(as_percepts(seen)).amax(1) for x in (learner, at_once))
    assert_close(ours, theirs, atol=0.01, rtol=0)


def test_gradient_steps_do_fall_behind(encoder):
    features, learner = made_up(0.6, classes=6), aha.ContinualLearner(encoder, aha.COSINE)
    live(learner, "a class a day", features[:, :5])
    assert (
        score(learner.sleep(), features[:, 5:]) < 50 < class_mean(features[:, :5], features[:, 5:])
    )


def test_whitening_removes_many_of_the_class_means_errors_on_digits(encoder, digits):
    off, errors = aha.DEFAULT.with_neocortex(whitening=0, denoising=0, allowance=0), []
    for start in range(0, 90, 15):
        examples, tests = digits.roll(-start, 1).split([15, 85], 1)
        assert score(fitted(encoder, examples, off), tests) == class_mean(examples, tests)
        errors.append([100 - score(fitted(encoder, examples, x), tests) for x in (None, off)])
    ours, plain = np.mean(errors, 0)
    assert ours < 0.65 * plain


def test_round_noise_is_not_whitened(encoder):
    examples, tests = made_up(1.0, classes=20, images=115).split([15, 100], 1)
    assert score(fitted(encoder, examples), tests) > class_mean(examples, tests) - 0.5


def test_more_examples_of_some_classes_do_not_swallow_the_rest(encoder):
    features, scores = made_up(0.6, classes=10), []
    for config in (aha.DEFAULT, aha.DEFAULT.with_neocortex(allowance=0)):
        learner = fitted(encoder, features[:, :1], config)
        learner.study(as_percepts(features[5:, 1]), range(5, 10))
        scores.append(score(learner.sleep(), features[:5, 2:]))
    assert scores[0] > 85 and scores[1] < 65


def test_denoising_helps_a_class_that_was_seen_once(encoder):
    """Classes differ along 16 directions, and examples along twice as many."""
    generator, scores = torch.Generator().manual_seed(0), []
    features = torch.zeros(120, 20, 256)
    features[..., :16] = torch.randn(120, 1, 16, generator=generator)
    features[..., :32] += 0.6 * torch.randn(120, 20, 32, generator=generator)
    features = normalize(features, dim=-1)
    for config in (aha.DEFAULT, aha.DEFAULT.with_neocortex(denoising=0)):
        learner = fitted(encoder, features[:, :1], config)
        learner.fit(as_percepts(features[40:, 1:]), labels_of(features[40:, 1:]) + 40)
        scores.append(score(learner, features[:40, 1:]))
    assert scores[0] > scores[1] + 5


@pytest.mark.parametrize("shots", [1, 5])
@pytest.mark.parametrize("data", ["digits", 0.3, 0.6])
def test_confidence_matches_accuracy_awake_and_asleep(encoder, digits, data, shots):
    features, rows = digits if data == "digits" else made_up(data, classes=10, images=100), []
    tests, truth = as_percepts(features[:, 40:]), labels_of(features[:, 40:])
    for start in range(0, 40, 5):
        learner = aha.ContinualLearner(encoder)
        live(learner, "all at once", features[:8, start : start + shots])
        for _ in ("awake", "asleep"):
            sure, answers = learner.predict_proba(tests).max(1)
            right = (answers == truth)[:480].float()
            rows.append((sure[:480].mean() - right.mean(), sure[:480].mean() - sure[480:].mean()))
            learner.sleep()
    excess, drop = np.reshape(rows, (-1, 2, 2)).mean(0).T
    limit = 0.11 if shots == 1 else 0.08  # with one example it is too modest: see docs/results.md
    assert (abs(excess) < limit).all() and (drop > 0.1).all()


def test_familiarity_is_the_best_cosine_on_one_scale(encoder, digits):
    learner, tests = fitted(encoder, digits[:3, :5]), as_percepts(digits[:, 50:55])
    learner.study(as_percepts(digits[3:6, :5]), labels_of(digits[3:6, :5]) + 3)
    wanted = (tests.features @ normalize(digits[:6, :5].mean(1)).T).amax(1)
    assert_close(learner.familiarity(tests), wanted)
    assert (wanted - learner.without_hippocampus().familiarity(tests))[15:30].mean() > 0.1
    assert_close(learner.sleep().familiarity(tests), wanted)


def test_the_hippocampus_knows_exceptions_that_the_class_means_do_not(encoder, digits):
    learner, odd = fitted(encoder, digits[:, :50]), as_percepts(digits[:, 50])
    learner.study(odd, wrong := [*range(1, 10), 0])
    assert learner.predict(odd) == wrong and score(learner, digits[:, 51:]) > 90
    assert percent(learner.sleep().predict(odd), torch.tensor(wrong)) < 50


def test_the_neocortex_learns_what_is_replayed_and_not_what_was_studied(encoder, digits):
    learner = aha.ContinualLearner(encoder)
    learner.study(as_percepts(digits[:2, 0]), ["zero", "one"])
    mapper = learner.hippocampus.label_mapper
    mapper.weights = mapper.weights.flip(1)
    assert learner.sleep().predict(as_percepts(digits[:2, 0])) == ["one", "zero"]


@pytest.mark.parametrize("seed", range(3))
def test_a_full_hippocampus_gives_back_each_item_once(encoder, seed):
    features, learner = made_up(0.1, 250, 1, seed), aha.ContinualLearner(encoder, seed=seed)
    learner.study(as_percepts(features), range(250))
    config, generator = learner.config.replay, learner.generator
    items, labels = recall_each_item(learner.hippocampus, encoder, config, generator)
    assert_close(items.features[labels.argmax(1).argsort()], features[:, 0])


@pytest.mark.parametrize("slept", [0, 2, 4])
def test_forget_and_rename_equal_having_taught_it_right(encoder, digits, slept):
    """`slept` of the four classes are in the neocortex, and the rest in the hippocampus."""
    examples = digits[[0, 1, 2, 1], torch.arange(12).view(4, 3).T].transpose(0, 1)
    percepts, tests = as_percepts(examples), as_percepts(digits[:3, 50:60])

    def taught(names):
        learner = aha.ContinualLearner(encoder)
        for index, name in enumerate(names):
            if name:
                learner.study(percepts[3 * index : 3 * index + 3], [name] * 3)
            learner.sleep() if index < slept else None
        return learner

    merged, wanted = taught("abcd").rename("b", "d").rename("a", "z"), taught("zdcd")
    assert merged.classes == list("zdc")
    assert_close(merged.predict_proba(tests), wanted.predict_proba(tests), atol=1e-3, rtol=0)

    shorter, wanted = taught("abcd").forget("c").forget("b"), taught(["a", "", "", "d"])
    for _ in ("awake", "asleep"):
        assert shorter.classes == list("ad")
        assert shorter.hippocampus.items == wanted.hippocampus.items
        assert_close(shorter.familiarity(tests), wanted.familiarity(tests))
        assert shorter.predict(tests[:20]) == list(10 * "a" + 10 * "d")
        shorter.sleep(), wanted.sleep()
    with pytest.raises(CsclError, match="Nothing has been learnt"):
        shorter.forget("a").forget("d").predict(tests)


def test_forget_and_rename_refuse_what_they_cannot_do(encoder, digits):
    learner = aha.ContinualLearner(encoder, aha.GRADUAL.with_hippocampus(lesion="completer"))
    learner.fit(as_percepts(digits[:3, :5]), sorted("abc" * 5))
    assert learner.forget("a").predict(as_percepts(digits[1:3, 0])) == ["b", "c"]
    learner.study(as_percepts(digits[3:5, 0]), ["d", "e"])
    with pytest.raises(CsclError, match=r"no class 'a'\. It knows 'b', 'c'"):
        learner.forget("a")
    with pytest.raises(CsclError, match="all strings or all integers"):
        learner.rename("b", 1)
    with pytest.raises(CsclError, match=r"Call sleep\(\) first"):
        learner.forget("d")
    assert learner.rename("d", "x").classes == list("bcxe") and learner.hippocampus.items == 2


@pytest.mark.parametrize("first", ["a new class", "a known class", "something unlike"])
def test_an_upgraded_learner_keeps_its_look_alike_classes(encoder, first):
    features = made_up(0.4, classes=8)
    learner = fitted(encoder, features[:4, :5], aha.COSINE)
    learner.outdated = True  # as `load` leaves a learner of format 1
    if first == "a known class":
        learner.fit(as_percepts(features[0, 5]), 0)
    if first == "something unlike":
        learner.fit(as_percepts(made_up(0.4, seed=2)[0, 0]), 99)
    for label in range(4, 8):
        learner.study(as_percepts(features[label, :5]), [label] * 5)
        learner.sleep()
    assert score(learner, features[:, 6:]) > 98
    answers = learner.forget(0).rename(1, 7).predict(as_percepts(features[1:, 6]))
    assert answers[1:6] == [2, 3, 4, 5, 6] and len(learner.neocortex.past.means) == 3


def test_a_one_shot_mistake_is_corrected_at_once(encoder, digits):
    learner = fitted(encoder, digits[:3, :1])
    learner.study(zero := as_percepts(digits[0, 0]), 1)
    assert learner.predict(zero) == [1]


def test_a_lesson_in_the_middle_of_a_sleep_is_not_lost(encoder, digits):
    learner, seen = aha.ContinualLearner(encoder), as_percepts(digits[:3, 0])
    learner.study(seen[:2], [0, 1])
    next(night := learner.sleeping())
    learner.study(seen[2], 2)
    with pytest.raises(CsclError, match="Sleep again"):
        list(night)
    assert learner.sleep().predict(list(seen)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda learner, seen: learner.fit(seen, {"a", "b"}), "no order"),
        (lambda learner, seen: learner.study(seen[:0], []), "No images"),
        (lambda learner, seen: learner.predict(as_percepts(seen.features[:, :9])), "another enc"),
        (lambda learner, seen: learner.forget([0, 1]), r"no class \[0, 1\]"),
        (lambda learner, seen: learner.config.with_neocortex(whitening=5), "from 0 to 1"),
        (lambda learner, seen: aha.ContinualLearner(config="PAPER"), "aha.PAPER"),
        (
            lambda learner, seen: aha.ContinualLearner(config=aha.GRADUAL).familiarity(seen),
            "linear",
        ),
    ],
)
def test_slips_are_named(encoder, digits, slip, message):
    with pytest.raises(CsclError, match=message):
        slip(fitted(encoder, digits[:2, :1]), as_percepts(digits[:2, 1]))
