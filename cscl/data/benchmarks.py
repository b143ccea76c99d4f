"""The named data sets: their standard class splits, and where on disk to look for them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cscl.data.cifar import CIFAR_ARCHIVE, CIFAR_FILES, list_cifar
from cscl.data.locations import data_folders
from cscl.data.ravi import read_tables
from cscl.data.sources import Entry, is_image, list_files
from cscl.errors import CsclError, listing

SPLITS = ("train", "val", "test")
LAKE_FILE = "all_runs.zip"


@dataclass(frozen=True)
class Benchmark:
    folder_names: tuple[str, ...]  # how its folder's name may begin, in letters and digits only
    channels: int = 3
    side: int | None = None  # of the original images, where they all have the same
    per_class: int | None = None  # images, in a complete copy
    class_depth: int = 1  # folders in a class name: Omniglot's is alphabet/character


BENCHMARKS = {
    "omniglot": Benchmark(("omniglot",), channels=1, side=105, per_class=20, class_depth=2),
    "cifar-fs": Benchmark(("cifarfs", "cifar100", "fc100"), side=32, per_class=600),
    "fc100": Benchmark(("fc100", "cifar100", "cifarfs"), side=32, per_class=600),
    "mini-imagenet": Benchmark(("miniimagenet",), per_class=600),
    "tiered-imagenet": Benchmark(("tieredimagenet",)),
}


def plain(name: str) -> str:
    """`miniImageNet`, `mini_imagenet` and `mini-imagenet` are all one name."""
    return re.sub("[^a-z0-9]", "", name.lower())


@cache
def split_classes(dataset: str, split: str) -> tuple[str, ...]:
    """The class names of one standard split."""
    names = json.loads(Path(__file__).with_name("splits.json").read_text())[dataset][split]
    if dataset == "omniglot":  # stored as alphabet: number of characters
        return tuple(f"{a}/character{i + 1:02}" for a, count in names.items() for i in range(count))
    return tuple(names)


def find_copies(dataset: str) -> Iterator[Path]:
    """Folders and archives whose name says that they hold `dataset`, most likely first."""
    for root in data_folders():
        present = sorted(root.iterdir()) if root.is_dir() else []
        for start in BENCHMARKS[dataset].folder_names:
            for path in present:
                readable = path.is_dir() or path.name.lower().endswith((".zip", "binary.tar.gz"))
                if readable and plain(path.name).startswith(start):
                    yield path


def find_lake_runs() -> Path | None:
    files = (path / LAKE_FILE for path in find_copies("omniglot"))
    return next(filter(Path.is_file, files), None)


def list_split(dataset: str, split: str) -> tuple[Path, dict[str, list[Entry]]]:
    """The first copy on disk that has every class of the split, and its images by class."""
    wanted, depth = split_classes(dataset, split), BENCHMARKS[dataset].class_depth
    spelt, problems, unusable = {name.lower(): name for name in wanted}, [], ""
    for path in find_copies(dataset):
        # An archive often lies beside its unpacked copy. Each image must still count once, or it
        # could be both support and query.
        found: dict[str, dict[tuple[str, int], Entry]] = {name: {} for name in wanted}
        entries = _list_copy(path)
        labels, bad_tables = read_tables(entries)
        for entry in entries:
            if label := labels.get(entry.name.lower()):
                entry = entry._replace(folder=(spelt.get(label, label),))
            if (name := "/".join(entry.folder[-depth:])) in found and is_image(entry.name):
                found[name].setdefault((entry.name, entry.size), entry)
        if not (missing := [name for name in wanted if not found[name]]):
            return path, {name: list(entries.values()) for name, entries in found.items()}
        problems.append(f"{path} lacks the {split} classes {listing(missing, 3)}. ")
        if bad_tables:
            unusable = f"{path} has no usable table of its {split} classes. {' '.join(bad_tables)}"
    remedy = f"Run `cscl data fetch {dataset}`, or put" if BENCHMARKS[dataset].side else "Put"
    raise NotOnDiskError(
        unusable
        or f"{dataset} is not on disk. {''.join(problems)}{remedy} your copy in a folder named "
        f"{dataset} inside the folder that CSCL_DATA names (docs/data.md has the layouts)."
    )


def _list_copy(path: Path) -> list[Entry]:
    """Every file of a benchmark as people hold it: loose, zipped or as CIFAR's records."""
    if path.name == CIFAR_ARCHIVE:
        return list(list_cifar(path))
    entries = list(list_files(path))
    for entry in entries.copy() if path.is_dir() else ():
        if entry.name in (CIFAR_ARCHIVE, CIFAR_FILES[0]):
            return list(list_cifar(path / str(entry)))
        if entry.name.lower().endswith(".zip"):
            entries.extend(list_files(path / str(entry)))
    return entries


class NotOnDiskError(CsclError):
    """A named data set has no complete copy in any of the data folders."""


def locate(dataset: str) -> Path:
    """Where a benchmark lies. Says why not, unless all three of its splits are there."""
    return [list_split(dataset, split)[0] for split in SPLITS][-1]


def on_disk(dataset: str) -> Path | None:
    try:
        return locate(dataset)
    except NotOnDiskError:
        return None
