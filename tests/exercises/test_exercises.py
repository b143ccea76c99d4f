"""The blanks and solutions are taken from the lessons themselves."""

import math
import re
from pathlib import Path

import jupytext
import pytest
import torch
from torch.nn.functional import kl_div, normalize

from cscl import exercises

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.py"))
CELLS = [cell for lesson in LESSONS for cell in jupytext.read(lesson).cells]


def unsafe_shares(example, page, temperature):
    sums = (normalize(page, dim=1) @ normalize(example, dim=1).T / temperature).exp().sum(1)
    return sums / sums.sum()


LIKELY_MISTAKES = {
    "overlap_matrix": (lambda codes: (codes[:, None] * codes).mean(2), "not by all the units"),
    "chance_of_a_free_unit": (lambda a, n: 1 - n * a, "multiply"),
    "hopfield_energy": (lambda w, x: -torch.diag(x @ w @ x.T), "Halve"),
    "pseudo_inverse_rule": (lambda x: x.T @ (x @ x.T).inverse() @ x, "diagonal"),
    "replay_chances": (lambda new, s: new * s + ~new * (1 - s), "among the dreams"),
    "novelty_signal": (lambda logits, _: 1 - logits.softmax(1).max(1).values, "confident mistake"),
    "standard_error": (lambda p, n: math.sqrt(p / 100 * (1 - p / 100) / n), "percentage points"),
    "episodes_needed": (lambda s, h: math.ceil(s**2 / h**2), "1.96"),
    "nearest_example": (lambda s, q: (q[:, None, None] - s).norm(dim=-1).min(2).values, "sign"),
    "patch_shares": (unsafe_shares, "overflow"),
    "hidden_error": (lambda p, x, m: ((p - x) ** 2 * m).mean(), "hidden pixels only"),
    "teacher_targets": (lambda z, c, t: (z / t - c).softmax(1), "before"),
    "information": (lambda p: -(p * p.log()).sum(1).mean(), "second term"),
    "accuracy": (lambda a, y: (a == y).sum() / len(y), "Multiply by 100"),
    "accuracy_of_one_answer": (lambda n: 1 / n, "Multiply by 100"),
    "spillover": (lambda new, old, e, r: r * e * new, "change in the weights"),
    "steps_to_learn": (lambda rate, left: (1 - left) / rate, "steps get smaller"),
    "either_trace": (lambda h, c, _: 1 - (1 - h) * (1 - c), "still guesses"),
    "least_error": (lambda snr: 1 / snr, "add up to 1"),
    "stopping_points": (lambda errors: errors.min(0).values, "the row"),
    "imagine": (lambda w, y, noise: normalize(w[y] + noise), "length 1 first"),
    "fair_evidence": (lambda logits: torch.logsumexp(logits, 0), "the sum"),
    "share_out": (lambda counts, room: [room // len(counts)] * len(counts), "last of the fullest"),
    "realign": (lambda d, x, y: d @ torch.linalg.lstsq(y, x).solution, "backwards"),
    "half_life": (lambda decay: 1 / (1 - decay), "time constant"),
    "kl_consistency": (
        lambda f, s: kl_div(f.log_softmax(1), s.softmax(1), reduction="none").mean(),
        "Sum over classes",
    ),
    "shots_in_the_limit": (lambda keep: (1 - keep) ** 2 / (1 - keep**2), "one over it"),
    "running_mean": (lambda m, t, seen: (m * (seen - 1) + t) / seen, "Off by one"),
}


def from_lesson(tag, name):
    (source,) = [
        c.source for c in CELLS if tag in c.metadata.get("tags", ()) and f"def {name}(" in c.source
    ]
    if tag == "solution":
        source = re.fullmatch(r"(?s)<details>.*```python\n(.*)```\s*</details>", source)[1]
    scope = {"torch": torch, "normalize": normalize, "exercises": exercises}
    exec(source, scope)
    return scope[name]


@pytest.mark.parametrize("name", exercises.__all__)
def test_the_solution_passes_and_the_blank_and_a_likely_mistake_do_not(name):
    check = getattr(exercises, name).check
    assert check(from_lesson("solution", name)).verdict == "right"
    assert check(from_lesson("exercise", name)).verdict == "blank"
    mistake, advice = LIKELY_MISTAKES[name]
    assert check(mistake).verdict == "wrong" and advice in check(mistake).message


@pytest.mark.parametrize("name", exercises.__all__)
def test_each_listed_mistake_gets_its_own_advice(name):
    exercise = getattr(exercises, name)
    assert [exercise.check(mistake).message for mistake in exercise.mistakes.values()] == list(
        exercise.mistakes
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda m, t, seen: 1 / 0, "raised ZeroDivisionError"),
        (lambda m: m, "raised TypeError"),
        (lambda m, t, seen: torch.log(seen), "import math"),
        (lambda m, t, seen: "mean", "not a str"),
        (lambda m, t, seen: m[:2], "shape (2,), and it should be (5,)"),
        (lambda m, t, seen: m, "where it should be"),
    ],
)
def test_a_broken_answer_is_explained(answer, message):
    assert message in exercises.running_mean.check(answer).message


def test_an_answer_may_change_its_arguments():
    for _ in range(2):
        assert (
            exercises.running_mean.check(lambda m, t, seen: m.lerp_(t, 1 / (seen + 1))).verdict
            == "right"
        )


def test_feedback_is_escaped():
    assert "<b>x" not in exercises.half_life.check(lambda decay: {}["<b>x"])._repr_html_()
