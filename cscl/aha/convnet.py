"""The default encoder: a small convolutional network, trained on labelled characters."""

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample, interpolate, normalize

from cscl.aha.vision import Encoder, centre

RETINA = 32  # the side at which the network samples an image
GLANCES = 6


class CharacterEncoder(Encoder):
    """Its features are the mean over a few fixed, slightly distorted glances at the character."""

    width, learnt_from_labels = 256, True
    glances: Tensor  # (GLANCES, RETINA, RETINA, 2) sampling grids

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_convolution(1, 32, kernel=5, stride=2),
            *_convolution(32, 48),
            nn.MaxPool2d(2),
            *_convolution(48, 96),
            *_convolution(96, 96),
            nn.MaxPool2d(2),
            *_convolution(96, 160),
            *_convolution(160, 160),
            nn.Flatten(),
            nn.Linear(160 * 4 * 4, self.width, bias=False),
            nn.BatchNorm1d(self.width),
        )
        grids = distorted_grids(GLANCES, 0.5, torch.Generator().manual_seed(0))
        self.register_buffer("glances", grids)
        self.to(memory_format=torch.channels_last)

    def frame(self, ink: Tensor) -> Tensor:
        return centre(ink, zoom=1.18, equalise=0.75)

    def forward(self, ink: Tensor) -> Tensor:
        grids = self.glances.repeat(len(ink), 1, 1, 1)
        views = self.glance(ink.repeat_interleave(len(self.glances), 0), grids)
        return normalize(views.unflatten(0, (len(ink), -1)).mean(1))

    def glance(self, ink: Tensor, grids: Tensor) -> Tensor:
        """One view of each image, through its own grid: unit vectors (B, F)."""
        return normalize(self.layers(grid_sample(ink, grids, align_corners=False)))


def distorted_grids(count: int, strength: float, generator: torch.Generator) -> Tensor:
    """Sampling grids (count, RETINA, RETINA, 2) that turn, shear, shift and bend an image."""

    def noise(*shape: int) -> Tensor:
        return strength * torch.randn(count, *shape, generator=generator)

    turn = 0.08 * noise(1, 1) * torch.tensor([[0, -1, 0], [1, 0, 0]])
    affine = torch.eye(2, 3) + turn + noise(2, 3) * torch.tensor([0.07, 0.07, 0.03])
    bend = interpolate(0.055 * noise(2, 4, 4), RETINA, mode="bicubic", align_corners=True)
    return affine_grid(affine, [count, 1, RETINA, RETINA], False) + bend.permute(0, 2, 3, 1)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
