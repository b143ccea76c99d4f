"""Find copies of one image. As support and as query, they would make an episode too easy."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import accumulate, chain

from cscl.data.locations import cache_folder
from cscl.data.sources import Entry, fingerprint
from cscl.errors import CsclError, listing, warn_once
from cscl.progress import progress
from cscl.storage import read_file, write_file

MOST_DECODED, MOST_DECODED_BYTES = 10_000, 2**27  # with no reason to think that they are copies
ENDING = 512  # bytes
CACHE_KIND = "list of copied images"


def without_copies(dataset: object, classes: dict[str, list[Entry]]) -> dict[str, list[Entry]]:
    """Keep one copy of each image, or none if the copies disagree about its class."""
    rows = [(name, entry) for name in sorted(classes) for entry in classes[name]]
    entries = [entry for _, entry in rows]
    repeated, disputed = [], []
    for group in _find_copies(entries):
        if len({rows[index][0] for index in group}) > 1:
            disputed.append(group)
        else:  # "cat.png" before "cat (1).png" and "backup/cat.png"
            repeated.append(sorted(group, key=lambda index: len(str(entries[index]))))
    dropped = {*chain(*disputed), *chain(*(group[1:] for group in repeated))}
    kept = defaultdict(list)
    for index, (name, entry) in enumerate(rows):
        if index not in dropped:
            kept[name].append(entry)

    def examples(groups: list[list[int]]) -> str:
        return listing([" = ".join(str(entries[i]) for i in group[:3]) for group in groups], 5)

    if emptied := sorted(classes.keys() - kept.keys()):
        causes = [group for group in disputed if any(rows[i][0] not in kept for i in group)]
        raise CsclError(
            f"In {dataset}, every image of {listing(emptied)} is also in another class: "
            f"{examples(causes)}. Keep each image in one class folder."
        )
    if disputed:
        warn_once(
            f"Left out images that {dataset} has in two classes: {examples(disputed)}. "
            "Keep each in one class folder to have it used."
        )
    if repeated:
        warn_once(f"Counted once each image that {dataset} has copies of: {examples(repeated)}")
    return dict(kept)


def _find_copies(entries: list[Entry]) -> list[list[int]]:
    """Groups of indices whose images have the same pixels."""
    cached = cache_folder() / "decoded" / f"{fingerprint(entries)}-copies.safetensors"
    with suppress(OSError, CsclError):  # absent or damaged, so look again
        return read_file(cached, CACHE_KIND)[1]

    # Decoding all of a large set is slow. A copy's file ends as its original does, even with other
    # metadata, unless it was saved afresh. The first images show whether this set has such copies.
    sizes = accumulate(entry.size for entry in entries[:MOST_DECODED])
    first, everything = range(sum(n <= MOST_DECODED_BYTES for n in sizes)), range(len(entries))
    groups = _alike(entries, first, _pixels)
    if first != everything:
        afresh = any(len({_ending(entries[index]) for index in group}) > 1 for group in groups)
        suspects = everything if afresh else list(chain(*_alike(entries, everything, _ending)))
        groups = _alike(entries, suspects, _pixels)
    with suppress(OSError):  # the cache is full or read-only
        write_file(cached, CACHE_KIND, {}, groups)
    return groups


def _alike(
    entries: list[Entry], indices: Iterable[int], key: Callable[[Entry], object]
) -> list[list[int]]:
    groups = defaultdict(list)
    for index in progress(indices, "Looking for copies"):
        with suppress(Exception):  # a broken file is named when the set is decoded
            found = key(entries[index])
            groups[found].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _pixels(entry: Entry) -> object:
    image = entry.read()
    return image.size, hashlib.sha256(image.convert("RGB").tobytes()).digest()


def _ending(entry: Entry) -> object:
    with entry.open() as file:
        file.seek(max(0, entry.size - ENDING))
        return hash(file.read())
