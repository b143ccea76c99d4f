"""What all widgets share. The browser's calls back are made here by `screen.resume`."""

import io
import itertools
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from PIL import Image

from cscl import plots
from cscl.lab.saving import WIDGET, leave_only_pictures
from cscl.widgets import explorer
from cscl.widgets.explorer import Experiment, Explorer, choice, slider


def picture(text):
    figure = plots.style.picture(2, 1)
    figure.text(0.1, 0.5, text, parse_math=False)
    return figure.described(f"It says {text}")


@pytest.fixture
def drawn():
    return []


@pytest.fixture
def panel(drawn):
    def draw(x, sign):
        drawn.append((x, sign))
        return picture(f"{sign / x:g}")

    signs = choice("Sign", {"<Plus> $": 1, "Minus": -1})
    return Explorer(draw, x=slider("Divisor", [0, 1, 2, 4, 5], 2), sign=signs)


def test_the_picture_is_covered_until_a_control_moves(panel):
    assert panel.screen.covered and not panel.screen.resume()
    assert panel._repr_mimebundle_()["text/html"].startswith("<details>")
    panel.controls["x"].value = 4
    assert not panel.screen.covered and panel.screen.description == "It says 0.25"


def test_no_picture_is_drawn_twice(panel, drawn):
    for x in (4, 2, 4, 5, 2):
        panel.controls["x"].value = x
        assert panel.screen.description == f"It says {1 / x:g}"
    assert drawn == [(2, 1), (4, 1), (5, 1)]


def test_at_rest_it_draws_what_is_one_move_away_nearest_first(panel, drawn):
    panel.screen.covered = False
    for count in range(2, 7):  # one at a time, so that a student's move can come between
        assert panel.screen.resume() and len(drawn) == count
    assert not panel.screen.resume()
    assert set(drawn[1:4]) == {(1, 1), (4, 1), (2, -1)} and set(drawn[4:]) == {(0, 1), (5, 1)}
    assert panel.screen.description == "It says 0.5" and panel.screen.message == ""


def test_a_call_back_that_is_out_of_date_does_nothing(panel, drawn):
    panel.controls["x"].value = 4
    stale = panel.screen.appointment
    panel.controls["x"].value = 5
    panel.screen._handle_custom_msg(stale, [])
    assert len(drawn) == 3
    panel.screen._handle_custom_msg(panel.screen.appointment, [])
    assert len(drawn) == 4


def test_an_error_is_shown_and_not_swallowed(panel):
    with pytest.raises(ZeroDivisionError):
        panel.controls["x"].value = 0
    assert "ZeroDivisionError" in panel.screen.message


def test_a_download_has_the_settings_in_its_title(panel):
    panel.controls["x"].value = 4
    name, svg = panel.download("svg")
    assert name == "divisor-4-sign-plus.svg"
    title = ElementTree.fromstring(svg).find("{http://www.w3.org/2000/svg}title").text
    assert title == "Divisor: 4 · Sign: <Plus> $"
    png = Image.open(io.BytesIO(panel.download("png")[1]))
    assert png.info["Description"] == "It says 0.25"
    assert png.convert("L").crop((0, 0, png.width, png.height // 3)).getextrema()[0] < 50


def test_a_saved_lesson_keeps_the_picture_and_no_link_to_a_kernel(panel):
    bar = {WIDGET: {}, "text/plain": "Reading:   0%|   | 0/9 [00:00<?, ?it/s]"}
    own = {WIDGET: {}, "text/plain": "IntSlider(value=0)"}

    def saved(source):
        outputs = [{"data": dict(x)} for x in (bar, panel._repr_mimebundle_(), own)]
        cell = {"source": source, "outputs": outputs}
        leave_only_pictures({"cells": [{"source": "# Title"}, cell]})
        return [output["data"] for output in cell["outputs"]]

    still, kept = saved("import cscl")
    assert set(still) == {"text/html", "image/png", "text/plain"} and kept == own
    assert "run the lesson" in still["text/html"] and still["text/plain"] == "It says 0.5"
    assert [WIDGET in output for output in saved("import numpy")] == [True] * 3


@pytest.fixture
def experiment(monkeypatch, drawn):
    clock = SimpleNamespace(monotonic=itertools.count().__next__)  # each step takes a second
    monkeypatch.setattr(explorer, "time", clock)

    def run(fault):
        for step in range(1, 5):
            if step == 3 and fault:
                raise fault
            drawn.append(step)
            yield step / 4, picture(f"step {step}") if step > 1 else None

    faults = {"None": False, "Interrupt": KeyboardInterrupt, "Error": OverflowError}
    return Experiment(run, picture("nothing yet"), fault=choice("Fault", faults))


def finish(experiment):
    while experiment.screen.resume():
        pass
    assert not experiment.button.disabled and experiment.stop_button.disabled


def test_a_double_click_is_one_run(experiment, drawn):
    experiment.button.click()
    experiment.screen.resume()
    experiment.button.click()
    finish(experiment)
    assert drawn == [1, 2, 3, 4] and experiment.screen.message == "Finished."


@pytest.mark.parametrize(
    ("steps", "message", "title"),
    [
        (1, "Stopped at 25%, before this run had a picture", "The lesson's own run"),
        (2, "Stopped at 50%. The picture shows the unfinished", "Fault: None · Stopped at 50%"),
    ],
)
def test_stop(experiment, drawn, steps, message, title):
    experiment.button.click()
    experiment.controls["fault"].label = "Error"  # too late for this run
    for _ in range(steps):
        experiment.screen.resume()
    experiment.stop_button.click()
    finish(experiment)
    assert len(drawn) == steps and experiment.screen.message.startswith(message)
    assert experiment.on_show()[1] == title and experiment.screen.covered == (steps == 1)


def test_an_interrupt_and_an_error_each_end_the_run_and_say_so(experiment):
    experiment.controls["fault"].label = "Interrupt"
    experiment.button.click()
    finish(experiment)
    assert experiment.screen.message.startswith("Interrupted at 50%")
    experiment.controls["fault"].label = "Error"
    experiment.button.click()
    with pytest.raises(OverflowError):
        finish(experiment)
    finish(experiment)
    assert "OverflowError" in experiment.screen.message
