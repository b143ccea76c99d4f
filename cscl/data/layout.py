"""Which of a user's folders are classes, which group classes, and which split a data set."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from cscl.data.sources import Entry
from cscl.errors import CsclError, listing, warn_once

SPLIT_WORD = re.compile(
    r"(meta)?((?P<train>train(ing|val)?|base)|(?P<val>val(id|idation)?|dev)"
    r"|(?P<test>test(ing)?|novel)|(?P<held>eval(uation)?|holdout))(set|data)?"
)
CHARACTER = re.compile(r"(char|letter|glyph|symbol|sign)[a-z -]*\d+", re.IGNORECASE)


@dataclass
class Folder:
    """A folder with images in it, at some depth."""

    path: tuple[str, ...]
    images: list[Entry] = field(default_factory=list)
    inside: dict[str, "Folder"] = field(default_factory=dict)

    def everything(self) -> list[Entry]:
        return self.images + [entry for sub in self.inside.values() for entry in sub.everything()]


@dataclass(frozen=True)
class Layout:
    classes: dict[str, list[Folder]]  # a class has a folder in each split that it is part of
    splits: dict[str, set[str]] = field(default_factory=dict)  # the classes of each named split


def find_layout(source: object, images: Iterable[Entry]) -> Layout:
    """Sort images into classes. Those that belong to none are left out."""
    root = Folder(())
    for entry in images:
        folder = root
        for name in entry.folder:
            if name not in folder.inside:
                folder.inside[name] = Folder((*folder.path, name))
            folder = folder.inside[name]
        folder.images.append(entry)
    while len(root.inside) == 1:  # a folder that only wraps the data set
        (root,) = root.inside.values()
    return _arrange(source, root)


def split_of(name: str) -> str | None:
    """`seg_train`, `TrainingSet` and `train2017` are all "train"."""
    for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name):
        if match := SPLIT_WORD.fullmatch(word.lower()):
            return next(split for split, found in match.groupdict().items() if found)
    return None


def spelling(name: str) -> str:
    """The same for `Red fox` and `red_fox`, but not for the letters `A` and `a`."""
    parts = (re.split(r"[\s_]+", part.strip()) for part in name.split("/"))
    return "/".join(" ".join(w.casefold() if len(w) > 1 else w for w in words) for words in parts)


def _arrange(source: object, folder: Folder) -> Layout:
    """The classes that lie in the folders inside this one."""
    inside = {name: _unzipped(sub) for name, sub in folder.inside.items()}
    splits = {n: _arrange(source, sub) for n, sub in inside.items() if sub.inside and split_of(n)}
    if _are_splits(splits, inside):
        return _pool(splits)

    beside_class = any(not sub.inside for sub in inside.values())
    groups = {
        name: _arrange(source, sub)
        for name, sub in inside.items()
        if not _is_class(sub, beside_class)
    }
    if len(groups) == 1 and (only := next(iter(groups.values()))).splits:
        return only
    if _share_classes(source, groups, len(inside)):
        warn_once(
            f"In {source}, {listing(list(groups))} hold folders of the same names, and each name "
            "was taken as one class. If they are different classes, give them different names."
        )
        return Layout(_pool(groups).classes)

    spelt: dict[str, str] = {}
    for name in inside:
        if (other := spelt.setdefault(spelling(name), name)) != name:
            raise CsclError(
                f"{source} has both {other!r} and {name!r}. Merge the two folders if they are one "
                "class, or else rename one so that more than case and spacing tells them apart."
            )
    classes = {name: [sub] for name, sub in inside.items() if name not in groups}
    nested = {f"{g}/{n}": found for g in groups for n, found in groups[g].classes.items()}
    if classes and nested:
        warn_once(
            f"In {source}, {listing(list(nested), 3)} were taken as classes beside "
            f"{listing(list(classes), 3)}. If that is wrong, give each class one folder, with its "
            "images straight inside."
        )
    return Layout(classes | nested)


def _unzipped(folder: Folder) -> Folder:
    """Unpacking an archive often leaves `train/train/`."""
    if list(folder.inside) == [folder.path[-1]] and not folder.images:
        return replace(folder.inside[folder.path[-1]], path=folder.path)
    return folder


def _is_class(folder: Folder, beside_class: bool) -> bool:
    """`cat/more/` is part of `cat/`, but a stray picture does not make an alphabet one class."""
    if len(folder.inside) > 1 and all(
        split_of(n) and not f.inside for n, f in folder.inside.items()
    ):
        return True  # cat/train/ and cat/test/
    return len(folder.images) >= len(folder.inside) or (beside_class and bool(folder.images))


def _are_splits(named: dict[str, Layout], inside: dict[str, Folder]) -> bool:
    """A name is not enough, since a train is also a vehicle."""
    classes = {name for layout in named.values() for name in layout.classes}
    if len(classes) < 2:
        return False
    if len({split_of(name) for name in named}) > 1:
        return True
    others = [folder for name, folder in inside.items() if not split_of(name)]
    return len(others) < len(classes) and not (
        any(folder.inside for folder in others) or any(inside[name].images for name in named)
    )


def _share_classes(source: object, groups: dict[str, Layout], folders: int) -> bool:
    """`2023/cat` and `2024/cat` are one class. `Greek/character01` and `Latin/character01` are two.

    `folders` counts the groups and whatever lies beside them.
    """
    held = [set(map(spelling, layout.classes)) for layout in groups.values()]
    shared = {name for name, count in Counter(n for h in held for n in h).items() if count > 1}
    if not any(len(names & shared) > max(1, len(names) / 2) for names in held):
        return False
    if any(map(split_of, groups)) and folders <= 3:
        return True
    if all(map(CHARACTER.fullmatch, shared)):
        return False
    numbered = len({re.sub(r"\d+", "0", name) for name in shared}) == 1
    if numbered and len(held) > 3 and len(set(map(len, held))) > 1:
        return False  # as in alphabets of many sizes
    if numbered or folders > max(3, len(shared)):
        raise CsclError(
            f"In {source}, {listing(list(groups), 3)} each hold folders called "
            f"{listing(sorted(shared), 3)}, so it is not clear what the classes are. If each of "
            "those names is one class, put train or test in the outer folders' names. Otherwise "
            "give each class one folder with a name of its own, and its images straight inside."
        )
    return True


def _pool(parts: dict[str, Layout]) -> Layout:
    """Join the folders of each class, under the first spelling of its name."""
    classes: dict[str, list[Folder]] = defaultdict(list)
    splits, spelt = defaultdict(set), dict[str, str]()
    for part in sorted(parts, key=lambda part: (split_of(part) != "train", part)):
        for name, folders in parts[part].classes.items():
            name = spelt.setdefault(spelling(name), name)
            classes[name] += folders
            splits[split_of(part) or part].add(name)
    if "held" in splits:  # train and eval, or train, eval and test
        splits["val" if "test" in splits else "test"] |= splits.pop("held")
    return Layout(dict(classes), dict(splits))
