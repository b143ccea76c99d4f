"""Ravi's miniImageNet: one flat folder, and `filename,label` tables that give the classes."""

import csv
import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from cscl.data.sources import Entry
from cscl.errors import CsclError

TABLE = re.compile(r"(train|val|test)\.[ct]sv", re.IGNORECASE)
COLUMNS = ("filename", "label")


def read_tables(entries: Iterable[Entry]) -> tuple[dict[str, str], list[str]]:
    """Each file's label, both in lower case, and what is wrong with each table that was left out.

    A bad table is not yet an error, since a copy that has class folders does not need it.
    """
    labels: dict[str, str] = {}
    problems = []
    for entry in entries:
        if TABLE.fullmatch(entry.name):
            try:
                with entry.open() as file:
                    labels |= _read_table(file.read().decode("utf-8-sig").splitlines())
            except UnicodeDecodeError:
                problems.append(f"{entry} is not UTF-8 text. Save it as CSV UTF-8.")
            except (CsclError, csv.Error) as error:
                problems.append(f"{entry}: {error}")
    return labels, problems


def _read_table(lines: list[str]) -> dict[str, str]:
    start, separator, columns = _find_header(lines)
    labels: dict[str, str] = {}
    rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    for row in rows:
        cells = dict(zip(columns, (cell.strip().lower() for cell in row), strict=False))
        name, label = PureWindowsPath(cells.get("filename", "")).name, cells.get("label", "")
        where = f"line {start + rows.line_num}"
        if bool(name) != bool(label) and (label or "." in name):  # and not a note under the table
            raise CsclError(f"{where} needs a file name and a label, with {separator!r} between.")
        if labels.setdefault(name, label) != label:
            raise CsclError(f"{where} gives {name} a second label. Remove one of the two.")
    if not any(labels.values()):
        raise CsclError("it has no rows under its header.")
    return labels


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of the line that names the columns, what separates them, and their names."""
    for number, line in enumerate(lines, 1):
        for separator in ",;\t| ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            columns = [re.sub("[^a-z]", "", cell.lower()) for cell in cells]
            if set(COLUMNS) <= set(columns):
                return number, separator, columns
    raise CsclError(f"no line names the columns. Begin it with {','.join(COLUMNS)}.")
