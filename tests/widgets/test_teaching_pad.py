import io

import pytest
from PIL import Image

import cscl
from cscl import widgets
from cscl.data.glyphs import draw_glyph
from cscl.errors import CsclError
from cscl.widgets.pad import MOST_BYTES, SAMPLES

CROSS = [[[0.2, 0.5], [0.8, 0.5]], [[0.5, 0.2], [0.5, 0.8]]]
ZED = [[[0.2, 0.2], [0.8, 0.2], [0.2, 0.8], [0.8, 0.8]], [[0.9, 0.5]]]


def new_pad(keep=None, model="characters"):
    return widgets.teaching_pad(cscl.ContinualLearner(model), draw_glyph(30, 0, 0), keep)


@pytest.fixture
def pad():
    return new_pad()


@pytest.fixture
def keep(tmp_path):
    return tmp_path / "mine.safetensors"


def do(pad, action, *values, on=None):
    """As the browser would, after drawing the strokes `on` a clear square."""
    if on:
        pad.act("clear", [], [])
        for stroke in on:
            pad.act("draw", [stroke], [])
    pad.act(action, list(values), [])
    return pad.screen.message


def upload(pad, files):
    for name, contents in files.items():
        for start in range(0, len(contents), 100):
            pad.act("piece", [start], [memoryview(contents[start : start + 100])])
        do(pad, "file", name, len(contents))
    return do(pad, "uploaded")


def png(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_teach_lesion_sleep_lesion(pad):
    do(pad, "teach", "<b>$x^{", on=CROSS)
    do(pad, "teach", "zed", on=ZED)
    shaky = [[[x + 0.05 * y, 0.9 * y] for x, y in stroke] for stroke in CROSS]
    assert pad.pad.strokes == [] and "<b>$x^{" in do(pad, "ask", on=shaky)
    assert do(pad, "remove_hippocampus", True) == "It knows no class."
    assert "Put it back" in do(pad, "sleep") and "Put it back" in do(pad, "teach", "x")
    do(pad, "remove_hippocampus", False)
    assert "replayed: 2" in do(pad, "sleep")
    assert "<b>$x^{" in do(pad, "remove_hippocampus", True)


def test_a_lesion_answers_for_what_is_in_the_square_now(pad):
    do(pad, "teach", "cross", on=CROSS)
    do(pad, "teach", "zed", on=ZED)
    do(pad, "sleep")
    assert "zed" in do(pad, "ask", on=ZED)
    assert "cross" in do(pad, "remove_hippocampus", True, on=CROSS)


def test_buttons_in_a_poor_order(pad):
    assert "nothing more" in do(pad, "undo")
    assert "Draw something" in do(pad, "ask") and "replayed: 0" in do(pad, "sleep")
    assert "name" in do(pad, "teach", " ", on=CROSS) and pad.pad.strokes == CROSS
    do(pad, "clear")
    assert "Draw something" in do(pad, "teach", "x") and not pad.learner.classes


def test_several_uploads_are_shown_and_taught_one_by_one_over_the_drawing(pad):
    do(pad, "ask", on=CROSS)
    files = {f"{n}.png": png(draw_glyph(30, n, 0)) for n in range(3)}
    assert "This is 0.png" in upload(pad, files) and pad.pad.caption == "0.png, and 2 more"
    first = pad.pad.preview
    assert "This is 1.png" in do(pad, "teach", "zero") and pad.pad.preview != first
    assert "This is 2.png" in do(pad, "clear")
    do(pad, "teach", "two")
    assert pad.pad.preview == b"" and pad.pad.strokes == CROSS
    assert pad.learner.predict([draw_glyph(30, n, 3) for n in (2, 0)]) == ["two", "zero"]


def test_a_bad_upload_is_named_with_its_reason_and_the_drawing_stays(pad):
    do(pad, "ask", on=CROSS)
    do(pad, "file", "film.png", MOST_BYTES + 1)
    said = upload(pad, {"notes.txt": b"hello", "white.png": png(Image.new("L", (99, 99), 255))})
    assert said == (
        "Could not use film.png (it is over 100 MB: save it smaller); notes.txt (not an image); "
        "white.png (it is blank)."
    )
    assert pad.pad.strokes == CROSS and not pad.pad.uploads


def test_it_says_when_it_has_not_seen_something(pad):
    do(pad, "teach", "cross", on=CROSS)
    assert "I have not seen this" in do(pad, "ask", on=ZED)
    assert do(pad, "ask", on=CROSS) == "Its best guess is “cross”."


def test_a_name_can_be_taken_back(pad):
    do(pad, "teach", "cross", on=CROSS)
    do(pad, "teach", "zde", on=ZED)
    assert "Type the name" in do(pad, "forget", "") and "no class" in do(pad, "forget", "zed")
    assert "Forgot" in do(pad, "forget", "zde")
    assert pad.learner.classes == ["cross"] and pad.learner.hippocampus.items == 1


def test_undo_takes_back_a_stroke_a_clear_a_lesson_and_a_forgetting(keep):
    pad = new_pad(keep)
    do(pad, "undo", on=CROSS)
    assert pad.pad.strokes == CROSS[:1]
    do(pad, "clear")
    do(pad, "undo")
    assert pad.pad.strokes == CROSS[:1]
    do(pad, "teach", "cross", on=CROSS)
    do(pad, "teach", "cross", on=ZED)
    do(pad, "undo")
    assert pad.pad.strokes == ZED and pad.learner.hippocampus.items == 1
    do(pad, "forget", "cross")
    do(pad, "undo")
    assert cscl.ContinualLearner.load(keep).classes == pad.learner.classes == ["cross"]


def test_the_samples_differ_each_time_and_are_told_apart(pad):
    for name in SAMPLES:
        do(pad, "sample", name)
        do(pad, "teach", name)
    for name in SAMPLES:
        do(pad, "sample", name)
        strokes = pad.pad.strokes
        do(pad, "sample", name)
        assert pad.pad.strokes != strokes and do(pad, "ask") == f"Its best guess is “{name}”."


def test_what_was_taught_survives_a_restart_asleep_or_not(keep):
    before = new_pad(keep)
    assert not keep.exists()
    do(before, "teach", "cross", on=CROSS)
    do(before, "sleep")
    do(before, "teach", "zed", on=ZED)
    after = new_pad(keep)
    assert after.screen.message == "Carrying on from mine.safetensors. It knows cross, zed."
    assert "zed" in do(after, "ask", on=ZED)
    assert after.learner.without_hippocampus().classes == ["cross"]


def test_two_tabs_add_to_one_file(keep):
    one, other = new_pad(keep), new_pad(keep)
    do(one, "teach", "cross", on=CROSS)
    do(other, "teach", "zed", on=ZED)
    assert "changed elsewhere" in do(one, "undo")
    assert cscl.ContinualLearner.load(keep).classes == ["cross", "zed"]


def test_a_file_that_is_not_this_learners_is_never_overwritten(keep):
    do(new_pad(keep), "teach", "cross", on=CROSS)
    contents = keep.read_bytes()
    with pytest.raises(CsclError, match=r"another encoder.*Move it away"):
        new_pad(keep, "omniglot")
    assert keep.read_bytes() == contents


def test_a_file_that_cannot_be_written_is_reported_and_the_lesson_is_still_learnt(tmp_path):
    (tmp_path / "file").touch()
    pad = new_pad(tmp_path / "file" / "mine.safetensors")
    assert "a restart will lose it" in do(pad, "teach", "cross", on=CROSS)
    assert pad.learner.classes == ["cross"]
