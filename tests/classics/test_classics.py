import copy
import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from cscl.classics import Subjects, amnesia, interference, notebook, semantics


@pytest.fixture(scope="module")
def development():
    return semantics.develop(seed=1)


@pytest.fixture(scope="module")
def nights():
    return notebook.Nights.simulate(seed=1)


def test_one_layer_follows_the_delta_rule():
    generator = torch.Generator().manual_seed(0)
    net = Subjects([(3, 2)], 4, generator)
    x, y = torch.rand(5, 3, generator=generator), torch.ones(5, 2)
    out = net(x)
    wanted = net.weights[0] + 0.3 * x.T @ ((y - out) * out * (1 - out))
    net.learn(x, y, 0.3)
    assert_close(net.weights[0], wanted)


@pytest.mark.parametrize("first_only", [False, True])
def test_backpropagation_agrees_with_autograd(first_only):
    generator = torch.Generator().manual_seed(0)
    net = Subjects([(3, 4), (6, 5), (5, 2)], 3, generator)
    x, context, y = torch.rand(7, 7, generator=generator).split([3, 2, 2], 1)
    before = [p.double().requires_grad_() for p in (*net.weights, *net.biases)]
    out = (x.double() @ before[0] + before[3]).sigmoid()
    out = (torch.cat([out, context.expand(3, -1, -1)], 2) @ before[1] + before[4]).sigmoid()
    (((out @ before[2] + before[5]).sigmoid() - y).square().sum() / 2).backward()
    net.learn(x, y, 2.0, context, only=net.weights[:first_only])
    for index, (got, old) in enumerate(zip((*net.weights, *net.biases), before, strict=True)):
        assert_close(got, (old - 2 * old.grad * (index == 0 or not first_only)).float())


def test_ab_collapses_before_ac_is_learnt_unless_codes_are_separated_or_lists_interleaved():
    plain, separated = interference.ab_ac(seed=1), interference.ab_ac(0.05, seed=1)
    assert plain.ab[0].mean() > 95 and plain.ab[(plain.ac.mean(1) > 50).argmax()].mean() < 35
    assert separated.ab[(separated.ac.mean(1) > 90).argmax()].mean() > 90
    assert separated.ac[-1].mean() > 90 and separated.overlap < plain.overlap / 2
    assert interference.ab_ac(interleaved=True, seed=1).ab[-1].mean() > 95


def test_broad_distinctions_come_first(development):
    halfway = [(gap > gap[-1] / 2).argmax(0) for gap in map(development.gap, range(3))]
    assert (halfway[0] < halfway[1]).all() and (halfway[1] < halfway[2]).all()
    items, relations, targets = semantics.CORPUS
    assert (development.net(items, relations).round() == targets).float().mean() > 0.98


def test_the_penguin_and_the_sparrow(development):
    told, (items, relations, _) = semantics.introduce_a_bird(development.net), semantics.CORPUS
    assert torch.equal(told(items, relations), development.net(items, relations))
    focused, interleaved = (semantics.learn_newcomer(told, "penguin", x) for x in (False, True))
    harm = focused.damage[-1].mean(0)
    assert {semantics.ITEMS[i] for i in harm.argsort()[-2:]} == {"robin", "canary"}
    assert focused.new[50].mean() < interleaved.new[50].mean() < focused.new[0].mean() / 2
    assert interleaved.damage[-1].mean(0).max() < harm.max() / 5

    sparrow = semantics.learn_newcomer(told, "sparrow", False)
    quick, slow = ((run.new.mean(1) < 0.5).argmax() for run in (sparrow, focused))
    assert quick < slow and sparrow.damage[quick].mean() < focused.damage[slow].mean() / 3


def test_a_network_is_examined_as_it_stands_at_each_epoch(development):
    def practise(net, rate):
        items, relations, targets = semantics.newcomer_facts("penguin")
        for _ in range(100):
            yield net
            net.learn(items, targets, rate, relations)

    taught, idle = (
        semantics.examine(practise(copy.deepcopy(development.net), rate), "penguin")
        for rate in (0.1, 0)
    )
    assert taught.new.shape == (100, 10) and taught.old.shape == (100, 10, 8)
    assert taught.new[-1].mean() < taught.new[0].mean() / 2 and taught.damage[-1].mean() > 0
    assert (idle.new == taught.new[0]).all() and not idle.damage.any()


def test_the_rats_gradient():
    rats, ages = amnesia.STUDIES["Kim and Fanselow, rats"], [1, 7, 14, 28]
    assert rats.performance(ages, True) == pytest.approx([0.06, 0.18, 0.26, 0.32], abs=0.005)
    assert rats.performance(ages, False) == pytest.approx([0.63, 0.56, 0.51, 0.43], abs=0.005)
    lesioned = amnesia.experiment(rats, ages, subjects=400)["Lesioned"]
    assert lesioned.mean(1) == pytest.approx([6, 18, 26, 32], abs=2)


@pytest.mark.parametrize("study", amnesia.STUDIES)
def test_every_study_has_a_gradient(study):
    model = amnesia.STUDIES[study]
    ages = [0, round(1 / model.hippocampal_decay)]
    assert np.diff(model.performance(ages, True)) > 0 > np.diff(model.performance(ages, False))


def test_the_notebook_is_a_hopfield_network():
    generator = torch.Generator().manual_seed(0)
    book, drive = notebook.Notebook(1, generator), torch.rand(1, 20, 2000, generator=generator)
    weights = (book.codes[0].T @ book.codes[0] / (2000 * 0.05 * 0.95)).fill_diagonal_(0)
    states = book.winners(drive)
    assert_close(book.recurrent(states), states @ weights)


def test_descent_in_one_sum_ends_where_its_steps_do():
    generator = torch.Generator().manual_seed(0)
    x, y = torch.randn(2, 4, 6, generator=generator), torch.randn(2, 4, 1, generator=generator)
    push, pull = 0.01 * x.mT @ y, 0.01 * x.mT @ x  # with fewer examples than weights
    steps = [torch.zeros_like(push)]
    for _ in range(notebook.EPOCHS[-1]):
        steps.append(steps[-1] + push - pull @ steps[-1])
    expected = torch.cat([steps[epoch] for epoch in notebook.EPOCHS], 2)
    assert_close(notebook.descend(push, pull), expected, atol=1e-3, rtol=0)


def test_replay_overfits_a_noisy_teacher(nights):
    """Against runs with perfect replay, and the closed form of the notebook's error."""
    none, some, mostly = (notebook.consolidate(nights, snr) for snr in (math.inf, 4, 0.05))
    ends = [run.generalisation[-1].mean() for run in (none, some, mostly)]
    assert ends == pytest.approx([0.07, 0.90, 3.82], rel=0.15, abs=0.03)
    assert some.generalisation.mean(1).min() == pytest.approx(0.53, abs=0.06)
    assert some.notebook.mean() == pytest.approx(99 / 1999, rel=0.25)

    stopped = [run.regulated() for run in (none, some, mostly)]
    assert [run.generalisation[-1].mean() for run in stopped] == pytest.approx(
        [0.07, 0.53, 1], abs=0.08
    )
    kept = [run.memory_score(lesioned=True)[-1].mean() for run in stopped]
    assert kept[0] > 95 and kept[0] > kept[1] > 70 and kept[2] < 20
    assert all(run.memory_score(lesioned=False).mean(1).min() > 90 for run in stopped)
