"""A lesson's notebook: its answers, and the fingerprints that tell whether it has changed."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

ANSWERS = {"solution", "answer"}  # the tags of the cells that a handout lacks

Json = dict[str, Any]


@dataclass(frozen=True)
class Notebook:
    contents: Json

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is not there, or is no longer a notebook."""
        try:
            notebook = cls(json.loads(path.read_bytes()))
            _ = notebook.tags, notebook.text
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        return notebook

    def for_student(self, handout: bool) -> "Notebook":
        cells, metadata = self.contents["cells"], dict(self.contents["metadata"])
        metadata.pop("jupytext", None)  # a copy has no .py to be paired with
        if handout:
            cells = [cell for cell in cells if not _tags(cell) & ANSWERS]
            metadata = {"kernelspec": metadata["kernelspec"]}
        return Notebook(self.contents | {"cells": cells, "metadata": metadata})

    @cached_property
    def tags(self) -> set[str]:
        return {tag for cell in self.contents["cells"] for tag in _tags(cell)}

    @property
    def has_answers(self) -> bool:
        return bool(self.tags & ANSWERS)

    @property
    def is_handout(self) -> bool:
        return "exercise" in self.tags and not self.has_answers

    @cached_property
    def text(self) -> str:
        """A fingerprint of the prose and the code, which running the notebook does not change."""
        return _fingerprint(["".join(cell["source"]) for cell in self.contents["cells"]])

    @cached_property
    def whole(self) -> str:
        """A fingerprint of the cells with their outputs, which merely saving does not change."""
        return _fingerprint([cell | {"id": None} for cell in self.contents["cells"]])


def _tags(cell: Json) -> set[str]:
    return set(cell["metadata"].get("tags", ()))


def _fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(_joined(value), sort_keys=True).encode()).hexdigest()[:16]


def _joined(value: object) -> object:
    """Jupyter stores text either as one string or as a list of its lines."""
    if isinstance(value, dict):
        return {key: _joined(item) for key, item in value.items()}
    if isinstance(value, list):
        is_text = all(isinstance(item, str) for item in value)
        return "".join(value) if is_text else [_joined(item) for item in value]
    return value
