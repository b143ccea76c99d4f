"""Execute each lesson's .py into its .ipynb, as it is committed: on glyphs, with no widget state.

Usage: python scripts/run_lessons.py [LESSON.py ...]
"""

import base64
import io
import os
import sys
import tempfile
import time
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from PIL import Image

from cscl.lab.saving import leave_only_pictures
from cscl.scamnet.plumbing.loading import fetch_model

LESSONS = Path(__file__).parent.parent / "notebooks"


def run(source: Path) -> None:
    notebook = jupytext.read(source)
    NotebookClient(notebook, record_timing=False, store_widget_state=False).execute()
    leave_only_pictures(notebook)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        for output in cell.get("outputs", ()):
            if "image/png" in output.get("data", {}):
                _make_small(output.data)
    nbformat.write(notebook, source.with_suffix(".ipynb"))
    source.touch()  # jupytext will not open a notebook that is newer than its source


def _make_small(output: dict[str, str]) -> None:
    """256 colours take a third of the room, and a picture is stored twice, once as HTML."""
    large = output["image/png"]
    image = Image.open(io.BytesIO(base64.b64decode(large))).convert("RGB")
    small = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(file := io.BytesIO(), "PNG", optimize=True)
    output["image/png"] = base64.b64encode(file.getvalue()).decode()
    output["text/html"] = output["text/html"].replace(large, output["image/png"])


def main() -> None:
    weights = fetch_model("photos")
    with tempfile.TemporaryDirectory() as empty:
        # The kernels find the model `photos` through the hub's cache, and no data set.
        os.environ.pop("CSCL_DATA", None)
        os.environ |= {"CSCL_CACHE": empty, "HF_HUB_CACHE": str(weights.parents[3])}
        for source in map(Path, sys.argv[1:] or sorted(LESSONS.glob("*.py"))):
            start = time.perf_counter()
            run(source)
            print(f"{source.name}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
