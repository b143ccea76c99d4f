"""Whatever the controls say, each curve stays in its axes and clear of the legends."""

import itertools

import ipywidgets as ipw
import numpy as np
import pytest
from matplotlib.legend import Legend
from widgets.test_widgets import BUILDERS

from cscl import plots, widgets
from cscl.classics.notebook import Nights
from cscl.estimates import Estimate
from cscl.plots.style import hold, panels
from cscl.scamnet.experiments.averaging import LearningCurves
from cscl.scamnet.pretraining import Vitals

pytestmark = pytest.mark.filterwarnings("error")


def faults(figure):
    figure.draw_without_rendering()
    legends = [legend.get_window_extent() for legend in figure.findobj(Legend)]
    found = {"a legend is cut off" for box in legends if not inside(box.corners(), figure.bbox)}
    if any(one.overlaps(other) for one, other in itertools.combinations(legends, 2)):
        found.add("two legends collide")
    for ax in figure.axes:
        for line in ax.lines:
            path = line.get_transform().transform_path(line.get_path())
            if not inside(path.vertices, ax.bbox):
                found.add("a curve leaves its axes")
            if any(path.intersects_bbox(box, filled=False) for box in legends):
                found.add("a legend covers a curve")
    return found


def inside(points, box):
    return ((points >= box.min - 0.5) & (points <= box.max + 0.5)).all()


def options(control):
    return list(control._options_values)


def pictures(widget, values):
    for setting in itertools.product(*map(values, widget.controls.values())):
        yield setting, widget.draw(**dict(zip(widget.controls, setting, strict=True)))


def test_faults_are_found():
    figure, (ax,) = panels()
    ax.plot([0, 1], [0, 2], label="Rising")
    ax.set_ylim(0, 1.8)
    ax.legend(loc="center")
    assert faults(figure) == {"a curve leaves its axes", "a legend covers a curve"}


@pytest.mark.parametrize("name", ["gradient", "overfitting", "lesion"])
def test_every_setting_of_lesson_09(name):
    nights = [] if name == "gradient" else [Nights.simulate()]
    for setting, figure in pictures(getattr(widgets, f"{name}_explorer")(*nights), options):
        assert not faults(figure), setting


@pytest.mark.parametrize("name", [name for name in BUILDERS if "experiment" not in name])
def test_the_ends_of_every_control_are_clear_and_described(name):
    def ends(control):
        values = options(control)
        return values if isinstance(control, ipw.Dropdown) else [values[0], values[-1]]

    descriptions = set()
    for setting, figure in pictures(BUILDERS[name](), ends):
        assert not faults(figure), setting
        assert 60 < len(figure.description) < 420 and "nan" not in figure.description
        descriptions.add(figure.description)
    assert len(descriptions) > 1


def test_experiments_that_go_to_extremes():
    swing = np.tile([0.0, 100.0], (2, 3, 2, 1)).transpose(0, 1, 3, 2).reshape(2, 6, 2)
    scores = [Estimate(value, 1) for value in (100, 0, 100)]
    figures = [
        plots.many_days({"Swinging": swing}),
        plots.sleep_curves({"Swinging": swing}, range(6)),
        plots.learning({"Swinging": LearningCurves(range(0), [0, 5, 10], scores, scores)}),
        plots.vital_signs({"Diverging": [Vitals(loss, 1, 1, 2) for loss in (1, 90)]}, 64, 2),
    ]
    assert [faults(figure) for figure in figures] == [set()] * 4


def test_an_axis_holds_still_until_a_curve_needs_more():
    def limits(top):
        _, (ax,) = panels()
        ax.plot([0, top])
        hold([ax], 0, 10)
        return ax.get_ylim()

    assert limits(1) == limits(9) == pytest.approx((-0.3, 10.3))
    assert limits(20) == pytest.approx((-0.6, 20.6))
