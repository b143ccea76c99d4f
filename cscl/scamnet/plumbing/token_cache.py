"""Embed the images that a run of episodes needs: once each, as far as there is room."""

import io
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from shutil import disk_usage
from tempfile import TemporaryFile
from typing import Any, TypeAlias

import torch
from torch import Tensor

from cscl.data import Episode, ImageSet
from cscl.data.locations import cache_folder
from cscl.devices import send
from cscl.progress import progress
from cscl.scamnet.backbone import Backbone, Tokens

TOKEN_BUDGET = 2**31  # bytes of tokens held at once, on the model's device
DISK_BUDGET = 2**34  # and in a temporary file

Inputs: TypeAlias = "ImageSet | TokenStore"  # pixels, or what frozen blocks made of them


def embed(backbone: Backbone, images: Inputs, indices: Tensor | None = None) -> Tokens:
    """The tokens of the chosen images (by default all), with no gradient."""
    indices = torch.arange(len(images)) if indices is None else indices
    chunks = batches(backbone, indices)
    pixels = progress(images.stream(chunks), "Embedding", len(chunks))
    return Tokens(fill(backbone, pixels, len(indices)))


def embed_pixels(backbone: Backbone, pixels: Tensor) -> Tensor:
    """The tokens (B, 1 + M, D) of images that are already in memory, with no gradient."""
    return fill(backbone, progress(pixels.split(backbone.batch_size), "Embedding"), len(pixels))


def embed_episodes(
    backbone: Backbone,
    images: Inputs,
    episodes: Sequence[Episode],
    budget: int = TOKEN_BUDGET,
) -> Iterator[tuple[Episode, Tokens]]:
    """Each episode with the tokens of its `indices`."""
    wanted = [episode.indices for episode in episodes]
    rows = TokenStore(backbone, images, wanted, budget).stream(wanted)
    return zip(episodes, map(Tokens, rows), strict=True)


class TokenStore:
    """The tokens for some batches of indices. It streams them as an `ImageSet` streams pixels.

    The most used images are embedded once and held, as many as fit `budget`. The next go on a
    shelf on disk. Any others are embedded when they are asked for, so any set can be used.
    """

    def __init__(
        self,
        backbone: Backbone,
        images: Inputs,
        wanted: Iterable[Tensor],
        budget: int = TOKEN_BUDGET,
    ) -> None:
        self.backbone, self.images = backbone, images
        uses = torch.zeros(len(images), dtype=torch.long)
        for indices in wanted:
            uses[indices] += 1
        order = uses.argsort(descending=True, stable=True)[: int(uses.count_nonzero())]
        each = token_bytes(backbone)
        self.held = embed(backbone, images, order[: budget // each]).rows
        shelved = order[len(self.held) : int((uses > 1).sum())]
        shelved = shelved[: _disk_budget(backbone.device) // each] if len(shelved) else shelved
        kept = len(self.held) + len(shelved)
        self.slots = torch.full_like(uses, -1).index_copy_(0, order[:kept], torch.arange(kept))

        # The shelf is a file with no name, which the system removes however the program ends.
        chunks = batches(backbone, shelved)
        self.shelf = TemporaryFile(dir=cache_folder()) if chunks else io.BytesIO()  # noqa: SIM115
        weakref.finalize(self, self.shelf.close)
        for chunk in progress(images.stream(chunks), "Embedding to disk", len(chunks)):
            self.shelf.write(fill(backbone, [chunk], len(chunk)).cpu().numpy().data)

    def __len__(self) -> int:
        return len(self.slots)

    def stream(self, wanted: Iterable[Tensor]) -> Iterator[Tensor]:
        """The tokens (B, 1 + M, D) of each batch of indices."""
        wanted, held = list(wanted), self.held
        missing = [batches(self.backbone, x[self.slots[x] < 0]) for x in wanted]
        pixels = self.images.stream(chain.from_iterable(missing))
        for indices, chunks in zip(wanted, missing, strict=True):
            slot = self.slots[indices]
            absent, on_disk = slot < 0, slot >= len(held)
            if not (away := absent | on_disk).any():
                yield held.index_select(0, send(slot, held.device))
                continue
            rows = held.new_empty(len(slot), *held.shape[1:])
            rows[~away] = held[slot[~away]]
            shelved = _read_shelf(self.shelf, slot[on_disk] - len(held), rows.shape[1:])
            rows[on_disk] = shelved.to(held)
            rows[absent] = fill(self.backbone, islice(pixels, len(chunks)), int(absent.sum()))
            yield rows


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
