"""Encoders made of what a user already has: a network, or its features."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from cscl.aha.vision import SIDE, Encoder, Percepts
from cscl.errors import CsclError


class ModuleEncoder(Encoder):
    """A frozen copy of any network that takes ink. Its output is flattened and normalised."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
        self.width = self(torch.zeros(2, 1, SIDE, SIDE)).shape[1]
        layers = str([self.width, *(type(layer).__name__ for layer in network.modules())])
        self.register_buffer("layers", torch.tensor(list(layers.encode())))  # for its fingerprint

    def forward(self, ink: Tensor) -> Tensor:
        return normalize(self.network(ink).flatten(1))


class Features(Encoder):
    """No network at all: in place of images, the learner is given an array (B, width)."""

    has_ink = False

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("size", torch.tensor(width))  # for its fingerprint

    def read(self, images: Any, clean: bool = True) -> Percepts:
        rows = np.atleast_2d(images.detach().cpu().float() if torch.is_tensor(images) else images)
        if rows.shape[1:] != (self.width,) or not (np.isfinite(rows).all() and rows.any(1).all()):
            raise CsclError(f"Give rows of {self.width} finite features, and none all zeros.")
        unit = normalize(torch.tensor(rows, dtype=torch.float32, device=self.device))
        return Percepts(unit.new_zeros(()).expand(len(rows), 1, SIDE, SIDE), unit)
