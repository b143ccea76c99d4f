"""The simpler objective: redraw the hidden patches' pixels from the visible ones.

The targets are plain pixels, not normalised patch by patch, so a prediction can be looked at.
"""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, pixel_shuffle

from cscl.devices import send
from cscl.errors import CsclError
from cscl.scamnet.backbone import Backbone, Tokens
from cscl.scamnet.plumbing.checkpoints import read_checkpoint
from cscl.scamnet.plumbing.loading import checkpoint_path
from cscl.scamnet.pretraining.masking import Masked, pixel_masks
from cscl.scamnet.pretraining.views import Views
from cscl.scamnet.pretraining.vitals import mean_direction
from cscl.storage import take_prefix


@dataclass(frozen=True)
class Redrawing:
    loss: Tensor
    means: dict[str, Tensor]  # over these images, for `Vitals`


class Reconstructor(nn.Module):
    """A masked backbone, and a small decoder from each patch's token to its pixels."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.student = Masked(backbone)
        pixels, hidden = len(backbone.mean) * backbone.patch_size**2, 2 * backbone.width
        self.decoder = nn.Sequential(
            nn.Linear(backbone.width, hidden), nn.GELU(), nn.Linear(hidden, pixels)
        )

    @property
    def kept_backbone(self) -> Backbone:
        return self.student.backbone

    def forward(self, views: Views) -> Redrawing:
        """The squared error on each view's hidden pixels, in units of the pixels' variance."""
        images = views.whole.flatten(0, 1)
        masks = send(views.masks.flatten(0, 1), images.device)
        tokens = self.student(images, masks)
        squares = ((self.draw(tokens) - images) / self.kept_backbone.std).square().mean(1)
        errors = avg_pool2d(squares, self.kept_backbone.patch_size)  # (B, G, G)
        loss = ((errors * masks).sum((1, 2)) / masks.sum((1, 2)).clamp(min=1)).mean()
        return Redrawing(loss, {"loss": loss.detach(), "direction": mean_direction(tokens)})

    def draw(self, tokens: Tokens) -> Tensor:
        """Every patch's predicted pixels, put back in place: (B, C, S, S)."""
        backbone = self.kept_backbone
        patches = self.decoder(tokens.patches).mT.unflatten(2, (backbone.grid, backbone.grid))
        return backbone.mean + backbone.std * pixel_shuffle(patches, backbone.patch_size)

    @torch.no_grad()
    def fill_in(self, images: Tensor, masks: Tensor) -> Tensor:
        """The images at the model's size, with predictions in place of their hidden patches."""
        images = self.kept_backbone.resize_and_crop(images)
        drawn = self.draw(self.student(images, masks)).clamp(0, 1)
        return torch.where(pixel_masks(masks, self.kept_backbone.patch_size), drawn, images)

    def extras(self) -> dict[str, Tensor]:
        """What a finished run keeps beside the backbone."""
        return {k: v for k, v in self.state_dict().items() if not k.startswith("student.backbone.")}


def load_reconstructor(name: str | Path = "omniglot-pixels") -> Reconstructor:
    """The shipped one, or the result of `cscl pretrain --objective pixels`."""
    model, tensors = read_checkpoint(checkpoint_path(name))
    if not (decoder := take_prefix("decoder", tensors)):
        raise CsclError(f"{name} has no decoder. Train one with cscl pretrain --objective pixels.")
    with torch.random.fork_rng(devices=[]):
        net = Reconstructor(model.backbone)
    net.decoder.load_state_dict(decoder)
    net.student.mask_token.data = tensors["student.mask_token"]
    return net
