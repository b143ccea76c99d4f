"""A user's own folder or zip of class folders, and how its classes are split."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from cscl.data.copies import without_copies
from cscl.data.layout import Layout, find_layout, spelling, split_of
from cscl.data.sources import Entry, composed, is_image, list_files
from cscl.errors import CsclError, listing, warn_once

UNSORTED = re.compile(
    r"\b(un(sorted|label+ed|classified|known)|quer(y|ies)|inbox|pred(ict)?"
    r"|to[ -]?(do|sort|label|classify|predict))\b|^(new|test)( images| photos| pictures)?$"
)


def list_folder_split(
    path: Path, split: str | None, queries: Sequence[Path] = ()
) -> tuple[str, dict[str, list[Entry]]]:
    """The split's name and its images by class, less any that are among the `queries`.

    With no `split`: the test folder of a data set that came already split, and else every class.
    """
    classes, given = _list_classes(path, queries)
    split = split or ("test" if given else "all")
    if split == "all":
        return split, classes
    names = (given or _split_by_name(path, list(classes))).get(split)
    if not names:
        raise CsclError(f"{path} is split into {listing(list(given))}, and has no {split} folder.")
    return split, {name: classes[name] for name in names}


def _list_classes(
    path: Path, queries: Sequence[Path]
) -> tuple[dict[str, list[Entry]], dict[str, set[str]]]:
    """Images by class, and classes by split if train, val and test folders keep them apart."""
    files = _without_queries(path, list(list_files(path)), queries)
    layout = find_layout(path, (entry for entry in files if is_image(entry.name)))
    classes = {
        name: [entry for folder in folders for entry in folder.everything()]
        for name, folders in layout.classes.items()
    }
    _report_empty_classes(path, files, layout)
    if len(classes) < 2:
        raise CsclError(
            f"{path} needs two or more class folders with images in them, "
            "as in cat/one.jpg and dog/two.jpg."
        )
    used = {entry[:2] for entries in classes.values() for entry in entries}
    if skipped := [str(entry) for entry in files if entry.name and entry[:2] not in used]:
        warn_once(
            f"Skipped {len(skipped)} in {path} that are not images in a class folder: "
            f"{listing(skipped, 3)}"
        )
    # train/cat beside test/cat splits images, not classes. Few-shot learning pools them.
    given = layout.splits
    disjoint = len(given) > 1 and sum(map(len, given.values())) == len(classes)
    return without_copies(path, classes), given if disjoint else {}


def _without_queries(path: Path, files: list[Entry], queries: Sequence[Path]) -> list[Entry]:
    """An image that is to be labelled is not an example, and its folder need not be a class."""
    root = path.resolve()
    places = (q.resolve() if q.is_dir() else q.parent.resolve() / q.name for q in queries)
    inside = (place.relative_to(root) for place in places if place.is_relative_to(root))
    if not (given := {tuple(map(composed, place.parts)) for place in inside}):
        return files

    def is_query(entry: Entry) -> bool:
        parts = (*entry.folder, entry.name)
        return any(parts[:depth] in given for depth in range(len(parts) + 1))

    asked = {entry.folder for entry in files if entry.folder and is_query(entry)}
    unsorted = {folder for folder in asked if _is_unsorted(folder[-1])}
    files = [entry for entry in files if entry.folder not in unsorted]
    rest = [entry for entry in files if not is_query(entry)]
    kept = {entry.folder for entry in rest if is_image(entry.name)}
    if not kept:  # the user is trying the examples themselves
        return files
    names = {spelling(name) for folder in kept for name in folder}
    for folder in sorted({entry.folder for entry in files if is_image(entry.name)} - kept - {()}):
        survives = spelling(folder[-1]) in names or folder[:-1] in kept - {()}
        if not survives and not any(_is_unsorted(name) and not split_of(name) for name in folder):
            raise CsclError(
                f"{path.joinpath(*folder)} holds only images to label, but lies among the class "
                "folders. If it is not a class, move it out or name it unsorted. If it is, label "
                "other images, or the whole of the examples' folder."
            )
    if asked:
        folders = listing(sorted("/".join(folder) for folder in asked), 3)
        warn_once(f"In {path}, the images to label in {folders} were not used as examples.")
    return rest


def _is_unsorted(name: str) -> bool:
    return bool(UNSORTED.search(spelling(name)))


def _report_empty_classes(path: Path, files: list[Entry], layout: Layout) -> None:
    """A folder that lies beside the classes and has no images would quietly never be an answer."""
    found = [folder.path for folders in layout.classes.values() for folder in folders]
    homes, names = {folder[:-1] for folder in found}, {spelling(folder[-1]) for folder in found}
    contents: dict[tuple[str, ...], set[str]] = {}
    for entry in files:
        kind = "images" if is_image(entry.name) else "files" if entry.name else "folders"
        for depth in range(len(entry.folder)):
            if entry.folder[:depth] in homes:
                contents.setdefault(entry.folder[: depth + 1], set()).add(kind)
    for folder, kinds in contents.items():
        name = spelling(folder[-1])
        if "images" in kinds or name in names or _is_unsorted(name):
            continue
        if "files" not in kinds and not split_of(name):
            raise CsclError(
                f"The class folder {'/'.join(folder)} in {path} is empty. Add images, or remove it."
            )
        warn_once(f"{'/'.join(folder)} in {path} has no images that cscl reads, so is not a class.")


def _split_by_name(path: Path, names: list[str]) -> dict[str, set[str]]:
    """A fifth of the classes each for validation and testing, in an order fixed by their names."""
    if len(names) < 6:
        raise CsclError(
            f"{path} has {len(names)} classes. Training, validation and test need two each."
        )
    held = max(len(names) // 5, min(5, len(names) // 3))
    order = sorted(names, key=lambda name: hashlib.sha256(os.fsencode(name)).digest())
    test, val, train = order[:held], order[held : 2 * held], order[2 * held :]
    return {"train": set(train), "val": set(val), "test": set(test)}
