"""A small convolutional network, from ink to features, and a direction for each class."""

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample, interpolate, normalize

from cscl.aha.convnet import RETINA
from cscl.aha.vision import SIDE, Encoder, centre

# The eight ways to turn or mirror a square. The first leaves it as it is.
TURNS = torch.stack(
    [
        axes * torch.tensor([across, down])
        for axes in (torch.eye(2), torch.eye(2).flip(0))
        for across in (1, -1)
        for down in (1, -1)
    ]
)


class Network(Encoder):
    straight: Tensor  # (1, RETINA, RETINA, 2), the sampling grid that distorts nothing

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.layers = nn.Sequential(
            nn.Conv2d(1, 16, 5, stride=2, padding=2, bias=False),
            nn.BatchNorm2d(16),
            nn.ReLU(inplace=True),
            *_block(16, 32),
            *_block(32, 64),
            nn.Flatten(),
            nn.Linear(64 * 4 * 4, width, bias=False),
            nn.BatchNorm1d(width),
        ).to(memory_format=torch.channels_last)
        for name, buffer in self.named_buffers():
            if name.endswith("running_var"):  # torch's guess of 1 would blind it after one night
                buffer.fill_(0.01)
        # A class has one direction for each of the TURNS. Only the first is a real character's.
        self.directions = nn.Parameter(torch.zeros(0, len(TURNS), width))
        straight = affine_grid(torch.eye(2, 3)[None], [1, 1, RETINA, RETINA], False)
        self.register_buffer("straight", straight, persistent=False)

    def frame(self, ink: Tensor) -> Tensor:
        return framed(ink)

    def forward(self, ink: Tensor) -> Tensor:
        return self.features(glance(ink, self.straight.expand(len(ink), -1, -1, -1)))

    def features(self, glances: Tensor) -> Tensor:
        """Unit vectors (B, width)."""
        return normalize(self.layers(glances))

    def cosines(self, glances: Tensor) -> Tensor:
        """(B, classes × turns)"""
        return self.features(glances) @ normalize(self.directions.flatten(0, 1)).T


def framed(ink: Tensor) -> Tensor:
    """Centred and evened in size, at AHA's side. This much of seeing is given, and not learnt."""
    return centre(interpolate(ink, SIDE, mode="bilinear"), zoom=1.18, equalise=0.75)


def glance(ink: Tensor, grids: Tensor) -> Tensor:
    """What falls on the retina, (B, 1, RETINA, RETINA), with one sampling grid for each image."""
    return grid_sample(ink, grids, align_corners=False)


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    """Pooling comes straight after the convolution, which leaves the rest a quarter of the work."""
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
