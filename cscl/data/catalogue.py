"""From a data set's name or path to the list of its images. Nothing is decoded yet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from cscl.data import glyphs
from cscl.data.benchmarks import BENCHMARKS, SPLITS, list_split, on_disk, plain
from cscl.data.copies import without_copies
from cscl.data.folders import list_folder_split
from cscl.data.sources import Entry, fingerprint
from cscl.errors import CsclError, listing, require_choice

DATASETS = ("glyphs", *BENCHMARKS)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The images of one split, ordered by class and then by file name."""

    dataset: str
    split: str
    classes: tuple[str, ...] = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)  # images in each class
    entries: tuple[Entry, ...] = field(repr=False)
    channels: int = 3
    side: int | None = None  # of the original images, where it is known
    per_class: int | None = None  # images, in a complete copy of a benchmark
    clean: bool = False  # whether decoding finds each character's ink
    tensor: Tensor | None = field(default=None, repr=False)  # see `from_tensors`

    @cached_property
    def members(self) -> tuple[Tensor, ...]:
        """For each class, the indices of its images."""
        return torch.arange(len(self.entries)).split(list(self.counts))

    @cached_property
    def labels(self) -> Tensor:
        """For each image, the index of its class."""
        return torch.repeat_interleave(torch.tensor(self.counts))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when an image is added, removed, renamed or edited."""
        return fingerprint(self.entries, self.classes, self.counts)

    def sample(self, classes: int, images: int | None = None, seed: int = 0) -> "Catalogue":
        """A smaller catalogue: some random classes, with at most `images` of each."""
        order = torch.randperm(len(self.classes), generator=torch.Generator().manual_seed(seed))
        chosen = {
            self.classes[label]: [self.entries[index] for index in self.members[label][:images]]
            for label in order[:classes]
        }
        part = _catalogue(self.dataset, self.split, chosen)
        return replace(self, classes=part.classes, counts=part.counts, entries=part.entries)

    def thinned(self, images: int) -> "Catalogue":
        """At most `images` of each class, evenly spaced, since neighbours by name look alike."""
        kept = [x[torch.arange(n := min(images, len(x))) * len(x) // n] for x in self.members]
        entries = tuple(self.entries[index] for index in torch.cat(kept).tolist())
        return replace(self, counts=tuple(map(len, kept)), entries=entries)

    def for_model(self, grey: bool, clean: bool = True) -> "Catalogue":
        """A grey model is for characters, and gets a user's images as `cscl predict` gives them."""
        return replace(self, channels=1, clean=clean) if grey and not self.side else self

    @property
    def reading(self) -> str:
        """For a run's settings: nothing, unless a user has switched the clean-up off."""
        return " with --no-clean" * (self.channels == 1 and not (self.side or self.clean))

    def among(self, names: Iterable[str]) -> list[str]:
        """Its classes that are in `names`, where a/Greek/character01 is Greek/character01."""
        known = set(names)
        return [x for x in self.classes if known & {x, "/".join(x.split("/")[-2:])}]

    def require_new_to(self, model: str, trained_classes: Iterable[str]) -> None:
        """Refuse to score a model on classes that it was trained on."""
        if seen := self.among(trained_classes):
            raise CsclError(
                f"{model} was trained on {len(seen)} of the {len(self.classes)} classes "
                f"in the {self.split} split of {self.dataset}: {listing(seen)}. A score "
                "on them would not measure few-shot learning. Classes are compared by name."
            )

    def __str__(self) -> str:
        name = "glyphs (synthetic)" if self.dataset == "glyphs" else self.dataset
        size = f"{len(self.classes)} classes, {len(self.entries):,} images"
        if self.per_class and set(self.counts) != {self.per_class}:
            held = len(self.entries) / len(self.classes)
            size += f" ({held:.0f} of {self.per_class} images per class)"
        return f"{name}, {self.split} split: {size}"


Splits = str | Path | Mapping[str, Catalogue]  # a name, a path, or {"train": ..., "val": ...}


def dataset_name(dataset: str | Path) -> str | None:
    """The named data set that `dataset` spells, or None if it is a path."""
    if isinstance(dataset, Path) or not dataset.replace("-", "").replace("_", "").isalnum():
        return None
    return {plain(name): name for name in DATASETS}.get(plain(dataset))


def lesson_dataset() -> str:
    """Real Omniglot if it is on disk, and otherwise the synthetic glyphs. Never downloads."""
    return "omniglot" if on_disk("omniglot") else "glyphs"


def open_catalogue(
    dataset: Splits, split: str | None = None, queries: Sequence[Path] = ()
) -> Catalogue:
    """List a split ("train", "val", "test" or, for a path, "all") of a named data set or a path.

    With no `split`, this is the test split, or all of a folder that has no split of its own.
    `queries` are files and folders to be labelled. Any that lie in the folder are left out.
    """
    if isinstance(dataset, Mapping):
        require_choice("split", split := split or "test", list(dataset))
        return replace(dataset[split], split=split)
    name = dataset_name(dataset)
    if split is not None:
        require_choice("split", split, SPLITS if name else (*SPLITS, "all"))
    if name is None:
        path = Path(dataset).expanduser().absolute()
        if not path.exists():
            raise CsclError(f"{dataset} is neither a path nor one of {', '.join(DATASETS)}.")
        return _catalogue(path.resolve().name, *list_folder_split(path, split, queries))
    split = split or "test"
    if name == "glyphs":
        classes = defaultdict(list)
        for entry in glyphs.list_glyphs(split):
            classes["/".join(entry.folder)].append(entry)
        return _catalogue(name, split, classes, 1, glyphs.SIDE)
    benchmark, found = BENCHMARKS[name], list_split(name, split)[1]
    # The few copies that a benchmark was published with stay, as they do in everyone's results.
    if benchmark.per_class and max(map(len, found.values())) > benchmark.per_class:
        found = without_copies(name, found)
    return _catalogue(name, split, found, benchmark.channels, benchmark.side, benchmark.per_class)


def _catalogue(
    dataset: str,
    split: str,
    classes: dict[str, list[Entry]],
    channels: int = 3,
    side: int | None = None,
    per_class: int | None = None,
) -> Catalogue:
    names = tuple(sorted(classes))
    groups = [sorted(classes[name], key=lambda entry: (entry.name, entry.folder)) for name in names]
    entries = tuple(entry for group in groups for entry in group)
    return Catalogue(
        dataset, split, names, tuple(map(len, groups)), entries, channels, side, per_class
    )
