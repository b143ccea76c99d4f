"""The answers to predictions in lessons 03 and 04 that take too long to check in the lesson.

Each runs the lesson's widget on the lesson's data, and moves only the controls in the question.
"""

import math

import pytest

from cscl import plots, widgets
from cscl.data import load_images
from cscl.scamnet.experiments import averaging, distillation

pytestmark = pytest.mark.parametrize(
    "dataset", ["glyphs", pytest.param("omniglot", marks=pytest.mark.real_data("omniglot"))]
)


@pytest.fixture
def train(dataset):
    return load_images(dataset, "train", 24, classes=300)


@pytest.fixture
def plotted(monkeypatch):
    """Run an experiment to its end, and return the one run that it last gave to `plot`."""

    def finish(widget, plot, **moved):
        runs = []
        monkeypatch.setattr(plots, plot, lambda named, *_: runs.extend(named.values()))
        list(widget.run(**widget.values() | moved))
        return runs[-1]

    return finish


@pytest.fixture
def dual_net(dataset, train, plotted):
    """The Hippocampus's accuracies and the Neocortex's, by step."""
    validation = load_images(dataset, "val", 24, classes=25)
    widget = widgets.training_experiment(train, validation, plots.algorithm_diagram())

    def accuracies(**moved):
        curves = plotted(widget, "learning", **moved)
        return [
            {step: score.mean for step, score in zip(curves.steps, curve, strict=True)}
            for curve in (curves.hippocampus, curves.neocortex)
        ]

    return accuracies


BEFORE, AFTER = averaging.BAD_STRETCH.start, averaging.BAD_STRETCH.stop


def test_with_neither_trick_it_collapses_at_a_middling_entropy(train, plotted):
    widget = widgets.collapse_experiment(train, [])
    last = plotted(widget, "vital_signs", centring=False, sharpening=False)[-1]
    assert last.information < 0.05
    assert 0.1 < last.entropy / math.log(distillation.PROTOTYPES) < 0.95


def test_a_very_slow_neocortex_lags_and_passes_through_the_bad_labels(dual_net):
    hippocampus, neocortex = dual_net(decay=0.999)
    assert neocortex[40] < hippocampus[40] - 5 and neocortex[AFTER] > neocortex[BEFORE] - 2
    assert hippocampus[AFTER] < hippocampus[BEFORE] - 3


def test_with_no_decay_both_fall_steeply(dual_net):
    hippocampus, neocortex = dual_net(decay=0.0)
    assert neocortex == pytest.approx(hippocampus, abs=0.2)
    assert hippocampus[AFTER] < hippocampus[BEFORE] - 15


def test_with_good_labels_the_two_end_close_together(dual_net):
    hippocampus, neocortex = dual_net(stretch=range(0))
    assert neocortex[averaging.STEPS] == pytest.approx(hippocampus[averaging.STEPS], abs=5)
