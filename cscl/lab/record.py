"""What has been handed out to a folder, kept in a hidden file there."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cscl.files import write_whole
from cscl.lab.notebook import Notebook

RECORD = ".cscl-lessons.json"
# The `whole` fingerprints of the lessons and handouts up to 0.3.0, which kept no record.
UNRECORDED = Path(__file__).with_name("unrecorded.txt").read_text("utf-8").split()


@dataclass
class Record:
    handouts: bool = False
    fingerprints: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A lost or damaged record is an empty one, which errs towards keeping every file."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads((folder / RECORD).read_bytes())
            return cls(bool(stored["handouts"]), set(map(str, stored["fingerprints"])))
        return cls()

    def write(self, folder: Path) -> None:
        stored = {"handouts": self.handouts, "fingerprints": sorted(self.fingerprints)}
        with suppress(OSError):  # a folder that is only for reading can still be opened
            if self != self.read(folder):
                write_whole(folder / RECORD, json.dumps(stored).encode())

    def add(self, lesson: Notebook) -> None:
        self.fingerprints |= {lesson.text, lesson.whole}

    def was_given(self, lesson: Notebook) -> bool:
        return lesson.text in self.fingerprints

    def is_untouched(self, copy: Notebook) -> bool:
        """Outputs count as work: they may be all that is left of a drawing or a long run."""
        return copy.whole in self.fingerprints or copy.whole in UNRECORDED
