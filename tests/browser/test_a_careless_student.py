"""Restarts, reopened lessons, large uploads, double clicks, and no mouse."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from driving import (
    assert_no_error,
    button,
    changes_the_picture,
    command,
    open_notebook,
    restart,
    run_all,
    run_code,
    sources_of,
    visit,
)
from PIL import Image
from playwright.sync_api import expect

from cscl.data.glyphs import draw_glyph
from cscl.lab import lessons
from cscl.widgets.pad import MOST_BYTES

PAD = """import cscl
from cscl import widgets
from cscl.data.glyphs import draw_glyph
widgets.teaching_pad(cscl.ContinualLearner(), draw_glyph(30, 0, 0))"""
SLOW = """import time
from cscl import plots
from cscl.widgets.explorer import Experiment, Explorer, choice, slider
drawn = []
def draw(x, colour="red"):
    drawn.append(x)
    time.sleep(0.1)
    return plots.algorithm_diagram(caption=str(x)).described(f"{colour} {x}, {len(drawn)} drawn")
def run(steps):
    for step in range(1, steps + 1):
        yield step / steps, draw(step)
colours = choice("Colour", {name: name for name in ("red", "dark", "dun")})"""
EXPLORER = "Explorer(draw, x=slider('Tens', range(0, 1000, 10), 0), colour=colours)"


@pytest.fixture
def first_lesson(server, request):
    """A copy in a folder of its own, since the pad saves beside it."""
    (folder := server.folder / request.node.name).mkdir()
    shutil.copy(server.folder / lessons()[0].name, folder)
    return f"{folder.name}/{lessons()[0].name}"


def find(page, text):
    return visit(page, next(i for i, source in enumerate(sources_of(page)) if text in source))


def draw(page, cell, shift=0):
    """A Z, once the page is still: JupyterLab goes on scrolling for a while after Run All."""
    canvas, box = cell.locator("canvas"), None
    while box is None or box != canvas.bounding_box():
        canvas.evaluate("x => x.scrollIntoView({block: 'center'})")  # clear of the toolbar
        box = canvas.bounding_box()
        page.wait_for_timeout(700)
    page.mouse.move(box["x"] + 50, box["y"] + 60 - shift)
    page.mouse.down()
    for count, (x, y) in enumerate([(180, 60), (50, 180), (180, 180)], 1):
        page.mouse.move(box["x"] + x + shift * count, box["y"] + y - shift, steps=8)
    page.mouse.up()
    expect(cell.get_by_role("img", name="Strokes so far: 1")).to_be_visible()


def upload(page, cell, *files):
    with page.expect_file_chooser() as chooser:
        button(cell, "Upload").click()
    chooser.value.set_files(files)


def tab_to(page, control):
    for _ in range(30):
        if control.evaluate("x => x === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {control}")


def test_teach_then_restart_and_run_all(page, server, first_lesson):
    run_all(page, server, first_lesson)
    cell, name = find(page, "widgets.teaching_pad"), "<b>$z^$</b> 山"
    status = cell.get_by_role("status")
    draw(page, cell)
    cell.get_by_label("A name for it").fill(name)
    button(cell, "Teach").dblclick()
    expect(status).to_contain_text(f"Studied a first “{name}”.")
    expect(cell.get_by_label("A name for it")).to_be_empty()

    restart(page)
    expect(status).to_contain_text("Run the cells again")
    assert command(page, "notebook:run-all-cells")
    find(page, "widgets.teaching_pad")
    expect(status).to_contain_text("Carrying on from my-first-learner.safetensors")
    draw(page, cell, shift=5)
    button(cell, "What is it?").click()
    expect(status).to_have_text(f"Its best guess is “{name}”.")
    changes_the_picture(cell, cell.get_by_role("checkbox").check)
    expect(status).not_to_contain_text(name)
    changes_the_picture(cell, cell.get_by_role("checkbox").uncheck)
    button(cell, "Sleep").click()
    expect(status).to_contain_text("Items replayed: 2")
    cell.get_by_role("checkbox").check()
    expect(status).to_have_text(f"Its best guess is “{name}”.")
    assert_no_error(page, server)


@pytest.mark.parametrize("saved", [False, True])
def test_a_lesson_opens_on_its_pictures_and_says_to_run_it(page, server, first_lesson, saved):
    if saved:
        run_all(page, server, first_lesson)
        command(page, "docmanager:save")
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    open_notebook(page, server, first_lesson)
    cell = find(page, "widgets.forgetting_explorer")
    expect(cell).to_contain_text("For the controls, run the lesson down to this cell.")
    expect(cell.get_by_role("img")).to_be_hidden()
    cell.get_by_text("Show the picture").click()
    expect(cell.get_by_role("img", name="Old characters")).to_have_js_property("naturalWidth", 820)
    expect(page.get_by_text("model not found")).to_have_count(0)


def test_large_uploads_several_at_once_and_one_that_is_too_large(page, server, tmp_path):
    noise = np.random.default_rng(0).integers(0, 12, (2400, 2400, 3), np.uint8)
    for n in range(2):
        paper = np.asarray(draw_glyph(30, n, 0).convert("RGB").resize((2400, 2400)))
        Image.fromarray((0.7 * paper + 30).astype(np.uint8) + noise).save(tmp_path / f"{n}.bmp")
        assert (tmp_path / f"{n}.bmp").stat().st_size > 15_000_000
    draw_glyph(30, 1, 4).save(tmp_path / "again.png")
    with (tmp_path / "film.png").open("wb") as file:
        file.truncate(MOST_BYTES + 1)

    cell = run_code(page, server, "uploads.ipynb", PAD)
    status, name = cell.get_by_role("status"), cell.get_by_label("A name for it")
    draw(page, cell)
    upload(page, cell, tmp_path / "film.png")
    expect(status).to_have_text("Could not use film.png (it is over 100 MB: save it smaller).")
    expect(cell.get_by_role("img", name="Strokes so far: 1")).to_be_visible()
    upload(page, cell, tmp_path / "0.bmp", tmp_path / "1.bmp")
    for n in range(2):
        expect(cell.get_by_role("img", name=f"The upload {n}.bmp")).to_be_visible()
        name.fill(f"photo {n}")
        name.press("Enter")
        expect(name).to_be_empty()
    expect(cell.get_by_role("img", name="Strokes so far: 1")).to_be_visible()
    upload(page, cell, tmp_path / "again.png")
    expect(status).to_contain_text("This is again.png")
    button(cell, "What is it?").click()
    expect(status).to_have_text("Its best guess is “photo 1”.")
    assert_no_error(page, server)


def test_the_pad_by_keyboard(page, server):
    cell = run_code(page, server, "pad.ipynb", PAD)
    status, name = cell.get_by_role("status"), cell.get_by_label("A name for it")
    name.focus()
    for shape in ("spiral", "ladder"):
        tab_to(page, button(cell, f"Draw a {shape}"))
        page.keyboard.press("Enter")
        while not name.evaluate("x => x === document.activeElement"):
            page.keyboard.press("Shift+Tab")
        page.keyboard.type(f"odd {shape}\n")
        expect(status).to_contain_text(f"Studied a first “odd {shape}”")
        expect(name).to_be_empty()
    tab_to(page, button(cell, "Draw a spiral"))
    page.keyboard.press("Space")
    button(cell, "What is it?").press("Enter")
    expect(status).to_have_text("Its best guess is “odd spiral”.")
    expect(cell.locator("figcaption")).to_contain_text("odd spiral")
    assert sources_of(page)[0] == PAD


def test_controls_by_keyboard_keep_their_keys_from_jupyterlab(page, server):
    cell = run_code(page, server, "keys.ipynb", SLOW, EXPLORER)
    before, words = sources_of(page), cell.locator("figcaption[aria-live]")
    expect(tens := cell.get_by_role("slider", name="Tens")).to_be_visible()
    cell.locator(".jp-InputPrompt").click()
    tab_to(page, tens)
    page.keyboard.press("ArrowRight")
    expect(words).to_contain_text("red 10,")
    expect(tens).to_have_attribute("aria-valuetext", "10")
    tab_to(page, cell.get_by_label("Colour"))
    page.keyboard.press("ArrowDown")
    expect(words).to_contain_text("dark 10,")
    page.keyboard.type("ddd")
    expect(words).to_contain_text("dun 10,")
    assert sources_of(page) == before


def test_a_slider_follows_a_drag_and_skips_what_it_has_passed(page, server):
    cell = run_code(page, server, "drag.ipynb", SLOW, EXPLORER)
    cell.get_by_role("slider").hover()
    box = cell.locator(".noUi-base").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 20, box["y"], steps=100)
    expect(cell.locator("figcaption")).to_contain_text("red 990,")  # with the button still down
    assert int(cell.locator("figcaption").inner_text().split()[2]) < 70


def test_downloads(page, server):
    cell = run_code(page, server, "files.ipynb", SLOW, EXPLORER)
    cell.get_by_label("Colour").select_option("dun")
    files = {}
    for kind in ("PNG", "SVG"):
        with page.expect_download() as download:
            button(cell, f"Save as {kind}").click()
        assert download.value.suggested_filename == f"tens-0-colour-dun.{kind.lower()}"
        files[kind] = download.value.path()
    with Image.open(files["PNG"]) as image:
        assert image.info["Title"] == "Tens: 0 · Colour: dun" and image.width > 1000
    assert ElementTree.parse(files["SVG"]).getroot().tag.endswith("svg")


def test_an_experiment_stops_is_interrupted_and_ignores_a_double_click(page, server):
    source = "Experiment(run, draw(0), steps=choice('Steps', {'Few': 4, 'Many': 9000}))"
    cell = run_code(page, server, "runs.ipynb", SLOW, source)
    status, start = cell.get_by_role("status"), cell.get_by_role("button", name="Train")
    start.dblclick()
    expect(status).to_have_text("Finished.")
    expect(cell.locator("figcaption")).to_have_text("red 4, 5 drawn")
    cell.get_by_label("Steps").select_option("Many")
    changes_the_picture(cell, start.click)
    cell.get_by_role("button", name="Stop").click()
    expect(status).to_contain_text("Stopped at 0%")
    changes_the_picture(cell, start.click)
    command(page, "notebook:interrupt-kernel")
    expect(status).to_contain_text("Interrupted at 0%")
    expect(start).to_be_enabled()
