"""The neocortex's front end: from a picture of a character to ink, and from ink to features."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample

from cscl.data import ImageSet, decode, open_catalogue
from cscl.data.characters import read_characters
from cscl.data.images import to_unit_range
from cscl.data.pictures import ImagesLike

SIDE = 52  # of every image inside AHA, as in the authors' code
TYPICAL_RADIUS = 0.42  # of an Omniglot character's ink, where the frame runs from -1 to 1
BATCH = 32


@dataclass(frozen=True)
class Percepts:
    """Images that have been through an encoder. Index it as you would a tensor."""

    ink: Tensor  # (B, 1, SIDE, SIDE): 1 is ink and 0 is paper
    features: Tensor  # (B, F), each of unit length

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, indices: Any) -> "Percepts":
        """A single index gives a batch of one, which every method accepts."""
        ink, features = self.ink[indices], self.features[indices]
        if features.ndim < self.features.ndim:
            ink, features = ink[None], features[None]
        return Percepts(ink, features)

    @staticmethod
    def join(parts: Sequence["Percepts"]) -> "Percepts":
        return Percepts(torch.cat([x.ink for x in parts]), torch.cat([x.features for x in parts]))


class Encoder(nn.Module):
    """A frozen feature extractor. `forward` maps ink (B, 1, SIDE, SIDE) to unit vectors (B, F)."""

    width: int  # F
    learnt_from_labels: bool | None = None  # None: it was pretrained on outside data
    side, channels = SIDE, 1  # of the pixels that `perceive` expects
    has_ink = True  # False: its percepts' ink is blank
    name: str = ""  # by which it can be loaded again
    trained_classes: tuple[str, ...] = ()
    stranger = 0.4  # a familiarity below this suggests an unknown class, among a few known ones

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("anchor", torch.zeros(0), persistent=False)  # for `device`

    @property
    def device(self) -> torch.device:
        return next(chain(self.parameters(), self.buffers())).device

    def fingerprint(self) -> str:
        """A digest that differs between encoders whose features differ."""
        digest = hashlib.sha256()
        for _, tensor in sorted(self.identity().items()):
            digest.update(tensor.cpu().contiguous().numpy().tobytes())
        return digest.hexdigest()

    def identity(self) -> dict[str, Tensor]:
        return self.state_dict()

    def read(self, images: ImagesLike, clean: bool = True) -> Percepts:
        """Encode images as a user holds them."""
        return self.perceive(read_characters(images, SIDE, clean))

    def open(self, dataset: str, split: str) -> ImageSet:
        """A data set as `perceive` expects it. Classes that trained this encoder are refused."""
        catalogue = open_catalogue(dataset, split)
        catalogue.require_new_to(self.name, self.trained_classes)
        catalogue = catalogue.for_model(self.channels == 1)
        return decode(replace(catalogue, channels=self.channels), self.side)

    def frame(self, ink: Tensor) -> Tensor:
        """Move each character's centre of mass to the middle."""
        return centre(ink)

    def perceive(self, pixels: Tensor) -> Percepts:
        """Frame and encode dark characters on white paper, (B, 1, SIDE, SIDE)."""
        return self.encode(self.frame(1 - to_unit_range(pixels.to(self.device))))

    @torch.no_grad()
    def encode(self, ink: Tensor) -> Percepts:
        """Encode ink as it is, such as a damaged cue or a recalled image."""
        return Percepts(ink, torch.cat([self(batch) for batch in ink.split(BATCH)]))


def centre(ink: Tensor, zoom: float = 1.0, equalise: float = 0.0) -> Tensor:
    """Centre each character and magnify it. `equalise`, from 0 to 1, evens out their sizes."""
    side = ink.shape[-1]
    position = torch.linspace(1 / side - 1, 1 - 1 / side, side, device=ink.device)
    mass = ink[:, 0] / ink.sum((1, 2, 3)).clamp(min=1e-6)[:, None, None]
    profiles = torch.stack([mass.sum(1), mass.sum(2)], 1)  # (B, x or y, side)
    middle = profiles @ position
    radius = (profiles @ position**2 - middle**2).sum(1).clamp(min=1e-4).sqrt()
    scale = (radius / TYPICAL_RADIUS) ** equalise / zoom
    linear = scale[:, None, None] * torch.eye(2, device=ink.device)
    grid = affine_grid(torch.cat([linear, middle[..., None]], 2), list(ink.shape), False)
    return grid_sample(ink, grid, align_corners=False)
