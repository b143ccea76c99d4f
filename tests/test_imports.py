"""Imports run one way: a part may import only from the layers below its own."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import timm

from cscl.data.fetch import PHOTOS
from scripts.mutate import ALGORITHM

PACKAGE = Path(__file__).parents[1] / "cscl"
BASE = {"assets", "devices", "distributed", "errors", "estimates", "files", "progress"}
LAYERS = [
    BASE | {"confidence", "provenance", "resumable", "schedule", "storage", "__version__"},
    {"data"},
    {"scamnet", "aha", "classics"},
    {"continual", "lifetime"},
    {"plots"},
    {"widgets", "exercises", "gallery", "lab"},
    {"cli"},
    {"__init__", "__main__"},
]
DRAWING = ["matplotlib", "IPython", "ipywidgets", "anywidget", "jupyterlab", "nbformat", "jupytext"]
MODELS = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for part in ("data", "scamnet", "aha", "classics", "lifetime")
    for path in (PACKAGE / part).rglob("*.py")
]


def imported(path):
    """Dotted names, including those imported inside functions."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_ahas_algorithm_is_short_and_imports_no_plumbing():
    paths = [PACKAGE / "aha" / f"{name}.py" for name in ALGORITHM["aha"]]
    ours = {name for path in paths for name in imported(path) if name.startswith("cscl.")}
    assert all(name.startswith(("cscl.aha.", "cscl.errors.")) for name in ours)
    assert not any("plumbing" in name for name in ours)
    assert sum(path.read_bytes().count(b"\n") for path in paths) <= 500


def test_scamnets_algorithm_is_short_and_imports_no_plumbing():
    paths = [PACKAGE / "scamnet" / f"{name}.py" for name in ALGORITHM["scamnet"]]
    ours = {name for path in paths for name in imported(path) if name.startswith("cscl.")}
    allowed = ("cscl.scamnet.", "cscl.errors.", "cscl.schedule.", "cscl.data.episodes.Episode")
    assert all(name.startswith(allowed) and "plumbing" not in name for name in ours)
    assert sum(path.read_bytes().count(b"\n") for path in paths) <= 500


def test_imports_run_one_way():
    level = {part: index for index, layer in enumerate(LAYERS) for part in layer}
    faults = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, part, *_ in (f"{name}.".split(".") for name in imported(path)):
            if top == "cscl" and part != own and level[part] >= max(1, level[own]):
                faults.append(f"{path.name} in {own} imports {part}")
            if top in DRAWING and level[own] < level["plots"]:
                faults.append(f"{path.name} in {own} imports {top}")
    assert faults == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import cscl, cscl.cli", ["torch", "numpy", *DRAWING]),
        pytest.param(f"import cscl.continual, {', '.join(MODELS)}", DRAWING, id="models"),
        ("from benchmarks import commands, course, functions, matching, training", DRAWING),
    ],
)
def test_what_runs_without_a_library(code, absent):
    run_without(absent, code)


def run_without(absent, code):
    block = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    command = [sys.executable, "-c", f"{block}\n{code}"]
    return subprocess.check_output(command, cwd=PACKAGE.parent, text=True)


def test_listing_data_needs_no_torch(data_root):
    (data_root / "omniglot" / "Greek").mkdir(parents=True)
    (data_root / "omniglot" / "Greek" / "a.png").touch()
    code = "import cscl.cli; cscl.cli.app(['data', 'list'])"
    assert "lacks the train classes" in run_without(["torch", "timm"], code)


def test_only_a_vit_needs_timm():
    code = """
import cscl.classics, cscl.exercises, cscl.plots, cscl.widgets
from cscl.data.glyphs import draw_glyph
drawings = [draw_glyph(0, character, 0) for character in range(2)]
print(cscl.ContinualLearner("characters").fit(drawings, ["a", "b"]).predict(drawings))
"""
    assert run_without(["timm"], code) == "['a', 'b']\n"


def test_photos_is_listed_from_where_it_is_loaded():
    assert timm.get_pretrained_cfg(PHOTOS).hf_hub_id == f"timm/{PHOTOS}"
