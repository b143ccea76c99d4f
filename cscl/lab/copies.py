"""Hand out copies of the lessons."""

import json
import os
from pathlib import Path
from typing import Any

from cscl.errors import CsclError, listing
from cscl.files import write_whole

HERE = Path(__file__).parent
ANSWERS = {"solution", "answer"}  # the tags of the cells that a handout lacks


def lessons() -> list[Path]:
    """A wheel holds them here. In a clone, they are in notebooks/."""
    folder = HERE / "lessons" if (HERE / "lessons").is_dir() else HERE.parents[1] / "notebooks"
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def copy_lessons(folder: Path, solutions: bool = True) -> list[Path]:
    """Write the lessons that `folder` lacks, and return them. No file there is ever changed."""
    if not solutions and (full := [p.name for p in lessons() if _has_answers(folder / p.name)]):
        raise CsclError(
            f"{folder} already holds lessons with their solutions: {listing(full, 3)}. They were "
            "left as they are. Give a new folder for the handouts."
        )
    written = []
    for lesson in lessons():
        if not os.path.lexists(copy := folder / lesson.name):
            notebook = json.loads(lesson.read_bytes())
            notebook["metadata"].pop("jupytext", None)  # a copy has no .py to be paired with
            text = json.dumps(notebook if solutions else _handout(notebook), indent=1)
            write_whole(copy, text.encode())
            written.append(copy)
    return written


def _handout(notebook: dict[str, Any]) -> dict[str, Any]:
    cells = [cell for cell in notebook["cells"] if not _tags(cell) & ANSWERS]
    metadata = {"kernelspec": notebook["metadata"]["kernelspec"]}
    return notebook | {"cells": cells, "metadata": metadata}


def _has_answers(path: Path) -> bool:
    try:
        return any(_tags(cell) & ANSWERS for cell in json.loads(path.read_bytes())["cells"])
    except (OSError, ValueError, KeyError, TypeError):  # not there, or no longer a notebook
        return False


def _tags(cell: dict[str, Any]) -> set[str]:
    return set(cell["metadata"].get("tags", ()))
