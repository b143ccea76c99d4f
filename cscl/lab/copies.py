"""Hand out copies of the lessons, and keep them up to date without ever writing over work."""

import json
import logging
import os
from enum import Enum, auto
from itertools import count
from pathlib import Path

from cscl.errors import CsclError, listing
from cscl.files import write_whole
from cscl.lab.notebook import Notebook
from cscl.lab.record import Record

HERE = Path(__file__).parent

log = logging.getLogger(__name__)


class Written(Enum):
    COPIED = auto()  # the folder lacked it
    REFRESHED = auto()  # over an older copy that nobody had edited or run
    BESIDE = auto()  # under another name, because the older copy holds work


def lessons() -> list[Path]:
    """A wheel holds them here. In a clone, they are in notebooks/."""
    folder = HERE / "lessons" if (HERE / "lessons").is_dir() else HERE.parents[1] / "notebooks"
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def copy_lessons(folder: Path, solutions: bool = True) -> dict[Path, Written]:
    """Bring `folder` up to date, and return the files that were written."""
    copies = {path: Notebook.read(path) for path in sorted(folder.glob("[0-9][0-9]_*.ipynb"))}
    full = [path.name for path, copy in copies.items() if copy and copy.has_answers]
    if full and not solutions:
        raise CsclError(
            f"{folder} already holds lessons with their solutions: {listing(full, 3)}. They were "
            "left as they are. Give a new folder for the handouts."
        )
    if folder.resolve() == lessons()[0].parent.resolve():  # an author opens the originals
        return {}

    record = Record.read(folder)
    handouts = sum(copy.is_handout for copy in copies.values() if copy)
    record.handouts |= not solutions or handouts > len(full)  # they may come without the record
    if record.handouts and solutions:
        log.info("%s holds handouts. For lessons with solutions, give a new folder.", folder)

    written: dict[Path, Written] = {}
    for original in lessons():
        lesson = Notebook(json.loads(original.read_bytes())).for_student(record.handouts)
        written |= _hand_out(lesson, folder / original.name, record)
    record.write(folder)
    return written


def _hand_out(lesson: Notebook, path: Path, record: Record) -> dict[Path, Written]:
    """Go through NAME, NAME-new, NAME-new-2 and so on, to the first that holds no work."""
    for number in count():
        suffix = {0: "", 1: "-new"}.get(number, f"-new-{number}")
        place = path.with_stem(path.stem + suffix)
        copy = Notebook.read(place)
        if not os.path.lexists(place):
            how = Written.COPIED
            break
        if copy and copy.whole != lesson.whole and record.is_untouched(copy):
            how = Written.REFRESHED
            break
        if not copy:
            log.warning("%s does not open. Rename or delete it to get a fresh copy.", place)
        if record.was_given(lesson) or (copy and copy.text == lesson.text):
            record.add(lesson)
            return {}
    write_whole(place, json.dumps(lesson.contents, indent=1).encode())
    record.add(lesson)
    return {place: Written.BESIDE if number else how}
