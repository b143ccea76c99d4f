"""Each lesson's Run All in a new kernel with an empty cache."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks.measuring import Row
from cscl.cli import SPIN_COUNT

ROOT = Path(__file__).parents[1]
# Not getrusage, whose peak starts from that of the process that launched the kernel.
LAST_CELL = "import time; print(time.time(), open('/proc/self/status').read())"


def lessons(_device: torch.device) -> Iterator[Row]:
    rows = []
    for source in sorted((ROOT / "notebooks").glob("*.py")):
        rows.append(_run_all(source))
        yield rows[-1]
    yield Row("The whole course", sum(row.seconds for row in rows), max(row.mib for row in rows))


def _run_all(source: Path) -> Row:
    import jupytext
    import nbformat
    from nbclient import NotebookClient

    from cscl.data.locations import download_folder

    notebook, as_in_lab = jupytext.read(source), {"GOMP_SPINCOUNT": SPIN_COUNT}
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "data").symlink_to(download_folder())  # downloads, and nothing decoded
        start = time.time()
        client = NotebookClient(notebook, store_widget_state=False)
        client.execute(env=os.environ | {"CSCL_CACHE": empty} | as_in_lab, cwd=empty)
    finished, status = notebook.cells[-1].outputs[-1].text.split(maxsplit=1)
    mib = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    return Row(source.stem.replace("_", " "), float(finished) - start, mib)
