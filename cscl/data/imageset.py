"""The pixels of a catalogue: small sets are decoded once and cached, large ones are streamed."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import get_all_start_methods, get_start_method
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from cscl.data.catalogue import Catalogue, open_catalogue
from cscl.data.characters import character_pixels
from cscl.data.images import refusals, to_pixels
from cscl.data.locations import cache_folder
from cscl.data.sources import Entry
from cscl.errors import CsclError, listing, require_positive, warn_once
from cscl.progress import progress
from cscl.storage import read_file, write_file

MOST_CACHED_BYTES = 2**30
CACHE_KIND = "set of decoded images"

Chunk = tuple[int, Tensor, list[tuple[str, Exception]], list[str]]


@dataclass(frozen=True, eq=False)
class ImageSet(Dataset[Tensor]):
    """`images[indices]` gives uint8 pixels, (*indices.shape, channels, size, size)."""

    catalogue: Catalogue
    size: int
    pixels: Tensor | None = field(default=None, repr=False)  # None: decode on demand

    def __len__(self) -> int:
        return len(self.catalogue.entries)

    def __getitem__(self, indices: Tensor | int) -> Tensor:
        if self.pixels is not None:
            return self.pixels[indices]
        indices = torch.as_tensor(indices)
        entries = [self.catalogue.entries[index] for index in indices.flatten().tolist()]
        pixels = [_square(entry, self.catalogue, self.size)[0] for entry in entries]
        return torch.stack(pixels).reshape(*indices.shape, *pixels[0].shape)

    def stream(self, batches: Iterable[Tensor]) -> Iterator[Tensor]:
        """The pixels of each batch of indices. Workers decode ahead if the set is not in memory."""
        if self.pixels is not None:
            return (self.pixels[batch] for batch in batches)
        # Plain lists, because tensors sent to workers each hold a file descriptor open.
        indices = (batch.tolist() for batch in batches)
        return iter(DataLoader(self, batch_size=None, sampler=indices, num_workers=_workers()))

    def by_class(self) -> Tensor:
        """(classes, images, channels, size, size), with each class cut to the smallest one."""
        count = min(self.catalogue.counts)
        return self[torch.stack([members[:count] for members in self.catalogue.members])]

    def __str__(self) -> str:
        return str(self.catalogue)


def load_images(
    dataset: str | Path, split: str | None = None, size: int = 48, classes: int | None = None
) -> ImageSet:
    """List and decode one split of a named data set or a path, or a fixed sample of its classes."""
    catalogue = open_catalogue(dataset, split)
    return decode(catalogue.sample(classes) if classes else catalogue, size)


def decode(catalogue: Catalogue, size: int) -> ImageSet:
    """Squares of side `size`, or of the original side if that is less (a model enlarges them).

    Every file is opened the first time, even in a set that is then streamed, so that a broken one
    is named now and does not end a run hours later.
    """
    require_positive(size=size)
    if (held := catalogue.tensor) is not None:  # there is nothing to decode
        rows = held[[int(entry.name) for entry in catalogue.entries]]
        return ImageSet(catalogue, held.shape[-1], rows)
    size = min(size, catalogue.side or size)
    shape = (len(catalogue.entries), catalogue.channels, size, size)
    fits = torch.Size(shape).numel() <= MOST_CACHED_BYTES
    key = f"{catalogue.fingerprint}-{catalogue.channels}-{size if fits else 'checked'}"
    key += "-clean" * catalogue.clean
    cached = cache_folder() / "decoded" / f"{key}.safetensors"
    with suppress(OSError, CsclError):  # absent or damaged, so make it again
        tensors, uncleaned = read_file(cached, CACHE_KIND)
        return _reported(ImageSet(catalogue, size, tensors.get("pixels")), uncleaned)

    pixels = torch.empty(shape if fits else (*shape[:2], 1, 1), dtype=torch.uint8)
    chunks = _Chunks(catalogue, pixels.shape[-1])
    # Workers pay for their start-up only where images are many and of photographic size.
    workers = _workers() if catalogue.side is None and len(chunks) > 8 else 0
    loader = DataLoader(chunks, batch_size=None, num_workers=workers)
    broken, uncleaned = [], []
    for start, chunk, failures, doubts in progress(loader, f"Reading {catalogue.dataset}"):
        pixels[start : start + len(chunk)] = chunk
        broken += failures
        uncleaned += doubts
    if broken:
        raise CsclError(
            f"{catalogue.dataset} has images that cannot be read: {refusals(broken)}. "
            "Replace or remove them."
        )
    with suppress(OSError):  # the cache is full or read-only, or another kernel has this file open
        write_file(cached, CACHE_KIND, {"pixels": pixels} if fits else {}, uncleaned)
    return _reported(ImageSet(catalogue, size, pixels if fits else None), uncleaned)


def _square(entry: Entry, catalogue: Catalogue, size: int) -> tuple[Tensor, bool]:
    """An image's pixels, and whether it is not the picture of a character that it should be."""
    image = entry.read()
    with suppress(CsclError):
        if catalogue.clean:
            return character_pixels(image, size), False
    return to_pixels(image, size, catalogue.channels), catalogue.clean


def _reported(images: ImageSet, uncleaned: list[str]) -> ImageSet:
    if uncleaned:
        warn_once(
            f"This model is for characters, and in {images.catalogue.dataset} these look blank or "
            f"like photographs, so were only resized: {listing(uncleaned, 3)}. Photographs need a "
            'model such as "photos".'
        )
    return images


def _workers() -> int:
    """Zero under a user's script, unless they are forked: any other kind would run it again."""
    method = get_start_method(allow_none=True) or get_all_start_methods()[0]
    program = Path(getattr(sys.modules["__main__"], "__file__", "__main__")).stem
    if method != "fork" and program not in ("cscl", "__main__"):  # our command, or a notebook
        return 0
    return min(8, torch.get_num_threads(), os.cpu_count() or 1)


@dataclass(frozen=True)
class _Chunks(Dataset[Chunk]):
    """Runs of consecutive images, each with those that could not be decoded or cleaned."""

    catalogue: Catalogue
    size: int
    length: int = 128

    def __len__(self) -> int:
        return -(-len(self.catalogue.entries) // self.length)

    def __getitem__(self, index: int) -> Chunk:
        start, channels = index * self.length, self.catalogue.channels
        entries = self.catalogue.entries[start : start + self.length]
        pixels = torch.zeros(len(entries), channels, self.size, self.size, dtype=torch.uint8)
        failures, doubts = [], []
        for row, entry in zip(pixels, entries, strict=True):
            try:
                square, doubtful = _square(entry, self.catalogue, self.size)
                row.copy_(square)
                doubts += [str(entry)] * doubtful
            except Exception as error:
                failures.append((str(entry), error))
        return start, pixels, failures, doubts
