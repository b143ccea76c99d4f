"""Each lesson as a student meets it. CSCL_SCREENSHOTS names a folder for pictures of it."""

import os
import re
from pathlib import Path
from urllib.error import HTTPError

import pytest
from driving import assert_no_error, button, changes_the_picture, run_all, visit
from playwright.sync_api import expect

from cscl.lab import lessons

CUT_SHORT = """cell => [...cell.querySelectorAll('.widget-label, .widget-readout, .jupyter-button')]
    .filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.textContent)"""
PROSE = """cell => [...cell.querySelectorAll('.jp-RenderedMarkdown')].map(markdown => {
    const copy = markdown.cloneNode(true);
    copy.querySelectorAll('mjx-container, code').forEach(x => x.remove());
    return copy.textContent}).join()"""


def move_every_control(cell):
    start = cell.locator("button.mod-primary")

    def change(action):  # a widget that trains waits for its button
        action() if start.count() else changes_the_picture(cell, action)

    for menu in cell.locator("select").all():
        change(lambda menu=menu: menu.select_option(index=1))
    for track in cell.locator(".noUi-base").all():
        box, place = track.bounding_box(), track.locator(".noUi-handle").bounding_box()
        x = box["width"] - 1 if place["x"] < box["x"] + box["width"] / 2 else 1
        change(lambda track=track, x=x: track.click(position={"x": x, "y": 2}))
    if start.count():
        changes_the_picture(cell, start.click)
        expect(cell.get_by_role("status")).to_have_text("Finished.")
        expect(cell.locator(".progress-bar")).to_have_attribute("style", re.compile("width: 100%"))


def screenshots(page, name):
    folder, scroller = Path(os.environ["CSCL_SCREENSHOTS"]), page.locator(".jp-WindowedPanel-outer")
    for theme in ("Dark", "Light"):
        page.evaluate(
            f"jupyterapp.commands.execute('apputils:change-theme', {{theme: 'JupyterLab {theme}'}})"
        )
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        for number, top in enumerate(range(0, scroller.evaluate("x => x.scrollHeight") - 700, 740)):
            scroller.evaluate(f"x => x.scrollTo(0, {top})")
            page.wait_for_timeout(150)
            page.screenshot(path=folder / f"{name}-{theme.lower()}-{number:02}.png")


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_a_lesson_runs_reads_well_and_answers_every_control(page, server, lesson):
    sources = run_all(page, server, lesson.name)
    for index, source in enumerate(sources):
        cell = visit(page, index)
        if "$" in source and "jp-MarkdownCell" in cell.get_attribute("class"):
            expect(cell.locator("mjx-container").first).to_be_attached()
            assert "$" not in cell.evaluate(PROSE) and not cell.locator("mjx-merror").count()
        if source.startswith("widgets.") and "teaching_pad" not in source:
            expect(button(cell, "Show the picture")).to_be_visible()
            expect(cell.locator("figure")).to_be_hidden()
            button(cell, "Show the picture").click()
            expect(cell.locator("figure img")).to_be_visible()
        pictures = cell.locator(".jp-OutputArea img[src]").all()
        assert len(pictures) <= 1, f"two figures from {source}"
        assert all(len(x.get_attribute("alt")) > 30 for x in pictures), f"no words from {source}"
    if os.environ.get("CSCL_SCREENSHOTS"):
        screenshots(page, lesson.stem)
    for index, source in enumerate(sources):
        if source.startswith("widgets.recall_player"):
            cell = visit(page, index)
            changes_the_picture(cell, button(cell, "Play or pause").click)
            assert int(cell.locator(".widget-readout").first.inner_text()) < 6
            expect(cell.locator(".widget-readout").first).to_have_text("40")
        if source.startswith("widgets."):
            assert visit(page, index).evaluate(CUT_SHORT) == []
            move_every_control(visit(page, index))
            assert visit(page, index).evaluate(CUT_SHORT) == []
    assert_no_error(page, server)


def test_the_server_keeps_its_token_and_opens_on_the_first_lesson(server):
    with pytest.raises(HTTPError, match="403"):
        server.get("/api/contents")
    assert server.get(f"/api/contents?token={server.token}").status == 200
    assert f"{server.address}/lab/tree/{lessons()[0].name}" in server.log.read_text()
