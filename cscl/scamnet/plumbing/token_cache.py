"""Embed the images that a run of episodes needs: once each, as far as there is room."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from shutil import disk_usage
from tempfile import TemporaryFile
from typing import Any

import torch
from torch import Tensor

from cscl.data import Episode, ImageSet
from cscl.data.locations import cache_folder
from cscl.devices import send
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone, Tokens

TOKEN_BUDGET = 2**31  # bytes of tokens held at once, on the model's device
DISK_BUDGET = 2**34  # and in a temporary file


def embed(backbone: Backbone, images: ImageSet, indices: Tensor | None = None) -> Tokens:
    """The tokens of the chosen images (by default all), with no gradient."""
    indices = torch.arange(len(images)) if indices is None else indices
    chunks = batches(backbone, indices)
    pixels = progress(images.stream(chunks), "Embedding", len(chunks))
    return Tokens(fill(backbone, pixels, len(indices)))


def embed_pixels(backbone: Backbone, pixels: Tensor) -> Tensor:
    """The tokens (B, 1 + M, D) of images that are already in memory, with no gradient."""
    return fill(backbone, progress(pixels.split(backbone.batch_size), "Embedding"), len(pixels))


def embed_episodes(
    backbone: Backbone, images: ImageSet, episodes: Sequence[Episode], budget: int = TOKEN_BUDGET
) -> Iterator[tuple[Episode, Tokens]]:
    """Each episode with the tokens of its `indices`.

    The most used images are embedded once and held, as many as fit `budget`. The next go on a
    shelf on disk. Any others are embedded when an episode needs them, so any set can be scored.
    """
    uses = torch.zeros(len(images), dtype=torch.long)
    for episode in episodes:
        uses[episode.indices] += 1
    order = uses.argsort(descending=True, stable=True)[: int(uses.count_nonzero())]
    each = token_bytes(backbone)
    held = embed(backbone, images, order[: budget // each]).rows
    shelved = order[len(held) : int((uses > 1).sum())]
    shelved = shelved[: _disk_budget(backbone.device) // each] if len(shelved) else shelved
    kept = len(held) + len(shelved)
    slots = torch.full_like(uses, -1).index_copy_(0, order[:kept], torch.arange(kept))

    def missing(episode: Episode) -> Sequence[Tensor]:
        return batches(backbone, episode.indices[slots[episode.indices] < 0])

    # The shelf is a file with no name, which the system removes however the program ends.
    chunks = batches(backbone, shelved)
    with TemporaryFile(dir=cache_folder()) if chunks else io.BytesIO() as shelf:
        for chunk in progress(images.stream(chunks), "Embedding to disk", len(chunks)):
            shelf.write(fill(backbone, [chunk], len(chunk)).cpu().numpy().data)
        pixels = images.stream(batch for episode in episodes for batch in missing(episode))
        for episode in episodes:
            slot = slots[episode.indices]
            absent, on_disk = slot < 0, slot >= len(held)
            if not (away := absent | on_disk).any():
                yield episode, Tokens(held.index_select(0, send(slot, held.device)))
                continue
            rows = held.new_empty(len(slot), *held.shape[1:])
            rows[~away] = held[slot[~away]]
            rows[on_disk] = _read_shelf(shelf, slot[on_disk] - len(held), rows.shape[1:]).to(held)
            rows[absent] = fill(backbone, islice(pixels, len(missing(episode))), int(absent.sum()))
            yield episode, Tokens(rows)


def _read_shelf(shelf: Any, places: Tensor, shape: torch.Size) -> Tensor:
    rows = torch.empty(len(places), *shape)
    for row, place in zip(rows.numpy(), places.tolist(), strict=True):
        shelf.seek(place * row.nbytes)
        shelf.readinto(row.data)
    return rows


def _disk_budget(device: torch.device) -> int:
    if device.type == "cuda":  # it embeds an image again about as quickly as a disk returns it
        return 0
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache_folder()).close()
    except OSError:  # a cache that cannot be written only costs time
        return 0
    return min(DISK_BUDGET, disk_usage(cache_folder()).free // 4)


def token_bytes(backbone: Backbone) -> int:
    """The bytes that one image's tokens take."""
    return 4 * backbone.tokens_per_image * backbone.width


def batches(backbone: Backbone, indices: Tensor) -> Sequence[Tensor]:
    return indices.split(backbone.batch_size) if len(indices) else ()


@torch.no_grad()
def fill(backbone: Backbone, pixels: Iterable[Tensor], count: int) -> Tensor:
    """Embed batches that hold `count` images in all: (count, 1 + M, D)."""
    rows = torch.empty(count, backbone.tokens_per_image, backbone.width, device=backbone.device)
    done = 0
    for batch in pixels:
        rows[done : done + len(batch)] = backbone(batch).rows
        done += len(batch)
    return rows
