"""What nbval does not check: that each notebook is in step with its source, and well formed."""

import re
from pathlib import Path

import jupytext
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter

LESSONS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.py"))

pytestmark = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


def test_the_notebook_matches_its_source(lesson):
    source, notebook = (jupytext.read(lesson.with_suffix(suffix)) for suffix in (".py", ".ipynb"))
    assert [(c.cell_type, c.source) for c in notebook.cells] == [
        (c.cell_type, c.source) for c in source.cells
    ]


def test_the_notebook_is_small_with_its_outputs_and_no_widget_state(lesson):
    text = lesson.with_suffix(".ipynb").read_text("utf-8")
    assert len(text.encode()) <= 1_500_000 and "jupyter.widget" not in text
    cells = [cell for cell in jupytext.reads(text, "ipynb").cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in outputs)
    assert "glyphs (synthetic)" in text or "omniglot, " not in text
    for cell in cells:
        pictures = sum("image/png" in output.get("data", {}) for output in cell.outputs)
        assert pictures == 1 or not cell.source.startswith("widgets.")


def test_each_picture_has_words_of_its_own_as_text_and_in_an_export(lesson):
    notebook = jupytext.read(lesson.with_suffix(".ipynb"))
    outputs = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    words = [output["text/plain"] for output in outputs if "image/png" in output]
    assert len(set(words)) == len(words) >= 4 and all(len(x.split()) >= 8 for x in words)
    page = BeautifulSoup(HTMLExporter().from_notebook_node(notebook)[0], "html.parser")
    assert [image["alt"] for image in page.find_all("img")] == words


def test_the_lesson_has_the_courses_shape(lesson):
    cells = jupytext.read(lesson).cells
    prose = "\n".join(
        c.source for c in cells if c.cell_type == "markdown" and not c.metadata.get("tags")
    )
    least, most = (400, 900) if lesson.stem.startswith("00") else (1500, 2500)
    assert least <= len(re.findall(r"[A-Za-z][\w'-]*", re.sub(r"(?s)\$+.*?\$+", "", prose))) <= most
    assert re.findall(r"(?m)^## (\D.*)", prose) == [
        "Summary",
        "What this does not explain about the brain",
        "Sources",
    ]
    shown = [index for index, cell in enumerate(cells) if cell.source.startswith("widgets.")]
    assert 2 <= len(shown) <= 4
    assert all("**Predict first.**" in cells[index - 1].source for index in shown)
    for answer in (cells[index + 1] for index in shown):
        assert answer.metadata["tags"] == ["answer"] and answer.source.startswith("<details>")
    assert 2 <= sum("exercise" in cell.metadata.get("tags", ()) for cell in cells) <= 3
