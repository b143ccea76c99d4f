"""Each lesson on a machine with a GPU, and with its cells run again and out of order."""

import ast
import io
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

import jupytext
import pytest
from stand_in import DEVICE, stand_in

LESSONS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.py"))

pytestmark = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run a cell as a kernel would, and return what it printed and what it showed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "lesson", module := ModuleType("lesson"))

    def run_cell(source):
        *body, last = ast.parse(source).body
        value, printed = None, io.StringIO()
        with redirect_stdout(printed):
            if isinstance(last, ast.Expr):
                exec(compile(ast.Module(body, []), "cell", "exec"), vars(module))
                value = eval(compile(ast.Expression(last.value), "cell", "eval"), vars(module))
            else:
                exec(compile(source, "cell", "exec"), vars(module))
        shown = value._repr_mimebundle_() if hasattr(value, "_repr_mimebundle_") else {}
        text = re.sub(r"[\d.]+ (ms|s|seconds)\b", "", printed.getvalue())
        return text, shown.get("text/plain"), hash(shown.get("image/png"))

    return run_cell


def code_of(lesson):
    return [cell.source for cell in jupytext.read(lesson).cells if cell.cell_type == "code"]


def test_every_cell_gives_the_same_again_after_all_later_ones(lesson, run):
    first = [(source, run(source)) for source in code_of(lesson)]
    assert [source for source, output in reversed(first) if run(source) != output] == []


def test_it_runs_where_the_default_device_is_a_gpu(lesson, run, monkeypatch):
    monkeypatch.setattr("cscl.devices.default_device", lambda: DEVICE)
    with stand_in():
        for source in code_of(lesson):
            run(source)
