import datetime
import io

import pytest

import cscl
from cscl import widgets
from cscl.data.glyphs import draw_glyph

CROSS = [[[0.2, 0.5], [0.8, 0.5]], [[0.5, 0.2], [0.5, 0.8]]]
ZED = [[[0.2, 0.2], [0.8, 0.2], [0.2, 0.8], [0.8, 0.8]], [[0.9, 0.5]]]


@pytest.fixture
def pad():
    return widgets.teaching_pad(cscl.ContinualLearner(), draw_glyph(30, 0, 0))


def press(pad, button, strokes=None, name=""):
    pad.name.value = name
    if strokes:
        pad.pad.strokes = strokes
    pad.buttons[button].click()
    assert pad.message.value == ""
    return pad.status.value


def upload(pad, name, contents):
    file = {"name": name, "type": "", "size": len(contents), "content": memoryview(contents)}
    pad.upload.value = [file | {"last_modified": datetime.datetime.now(datetime.UTC)}]


def test_teach_lesion_sleep_lesion(pad):
    press(pad, "Teach", CROSS, "<b>$x^{")
    press(pad, "Teach", ZED, "zed")
    shaky = [[[x + 0.05 * y, 0.9 * y] for x, y in stroke] for stroke in CROSS]
    assert pad.pad.strokes == [] and "&lt;b&gt;$x^{" in press(pad, "What is it?", shaky)
    pad.removed.value = True
    assert pad.status.value == "It knows no class." and "Put it back" in press(pad, "Sleep")
    pad.removed.value = False
    assert "replayed: 2" in press(pad, "Sleep")
    pad.removed.value = True
    assert "&lt;b&gt;$x^{" in pad.status.value and "zed" in press(pad, "What is it?", ZED)


def test_buttons_in_a_poor_order(pad):
    assert "Draw something" in press(pad, "What is it?") and "replayed: 0" in press(pad, "Sleep")
    assert "name" in press(pad, "Teach", CROSS) and pad.pad.strokes == CROSS
    press(pad, "Clear")
    assert "Draw something" in press(pad, "Teach", name="x") and not pad.learner.classes


def test_uploads(pad):
    upload(pad, "notes.txt", b"hello")
    assert "notes.txt is not a whole image" in pad.status.value
    draw_glyph(30, 1, 0).save(file := io.BytesIO(), "PNG")
    upload(pad, "mine.png", file.getvalue())
    press(pad, "Teach", name="mine")
    press(pad, "Teach", CROSS, "cross")
    assert pad.learner.predict(draw_glyph(30, 1, 3)) == ["mine"]


def test_it_says_when_it_has_not_seen_something(pad):
    press(pad, "Teach", CROSS, "cross")
    assert "I have not seen this" in press(pad, "What is it?", ZED)
    assert press(pad, "What is it?", CROSS) == "Its best guess is “cross”."


def test_a_name_can_be_taken_back(pad):
    press(pad, "Teach", CROSS, "cross")
    press(pad, "Teach", ZED, "zde")
    assert pad.name.value == "" and "Type the name" in press(pad, "Forget this name")
    assert "no class" in press(pad, "Forget this name", name="zed")
    assert "Forgot" in press(pad, "Forget this name", name="zde")
    assert pad.learner.classes == ["cross"] and pad.learner.hippocampus.items == 1
