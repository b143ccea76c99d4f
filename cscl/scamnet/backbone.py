"""A vision transformer (ViT) from timm, as a function from pixels to tokens."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from cscl.data.colour import grey
from cscl.data.images import to_unit_range
from cscl.devices import precision, send
from cscl.errors import CsclError

VIT_FAMILIES = ("vision_transformer", "deit", "eva")  # timm modules
STEM_STRIDE = 8
LARGEST_IMAGE = 1024
CPU_BATCH, ACCELERATOR_BATCH = 2**19, 2**25  # tokens × width


@dataclass(frozen=True)
class TinyShape:
    """A ViT small enough to train on a laptop.

    Four convolutions replace the usual linear projection of each patch, because a ViT learns local
    structure slowly from little data. There is still one token for each 8 × 8 patch, but a token
    starts from the 33 × 33 pixels around it.
    """

    width: int = 96
    depth: int = 3
    heads: int = 3


@dataclass(frozen=True)
class BackboneConfig:
    """The defaults are the tiny ViT for black ink on white paper."""

    architecture: str = "vit_tiny_patch16_224"  # a timm name, which `tiny` reshapes
    tiny: TinyShape | None = TinyShape()
    image_size: int = 48
    crop: float = 1.0  # the central share of each side that the network sees
    mean: tuple[float, ...] = (0.92,)  # one a channel
    std: tuple[float, ...] = (0.25,)

    def __post_init__(self) -> None:
        if not 0 < self.image_size <= LARGEST_IMAGE:
            raise CsclError(
                f"The image size must be from 1 to {LARGEST_IMAGE}, not {self.image_size}."
            )

    @property
    def stored_size(self) -> int:
        """The side to decode images at, before cropping."""
        return round(self.image_size / self.crop)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "BackboneConfig":
        tiny = fields["tiny"] and TinyShape(**fields["tiny"])
        fields = fields | {"tiny": tiny, "mean": tuple(fields["mean"]), "std": tuple(fields["std"])}
        return cls(**fields)


@dataclass(frozen=True)
class Tokens:
    """What a ViT makes of B images: one class token each, then M patch tokens in reading order."""

    rows: Tensor  # (B, 1 + M, D)

    @property
    def cls_token(self) -> Tensor:
        return self.rows[:, 0]

    @property
    def patches(self) -> Tensor:
        return self.rows[:, 1:]


class Backbone(nn.Module):
    """Takes images of any size, grey or colour: (B, C, H, W), as uint8 or floats from 0 to 1."""

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        config: BackboneConfig,
        seed: int = 0,
        weights: Path | None = None,
        drop_path: float = 0.0,
    ) -> None:
        """Random weights from `seed`, or timm's pretrained ones from the file `weights`."""
        super().__init__()
        self.config = config
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.vit = _create_vit(config, weights, drop_path)
        for name, values in (("mean", config.mean), ("std", config.std)):
            self.register_buffer(name, torch.tensor(values).view(-1, 1, 1), persistent=False)
        self.width: int = self.vit.embed_dim
        self.patch_size: int = self.vit.patch_embed.patch_size[0]
        self.grid: int = config.image_size // self.patch_size  # patches along a side
        self.tokens_per_image: int = 1 + self.vit.patch_embed.num_patches
        self.temperature: float = self.width**-0.5  # as in FewTURE
        self.precision = torch.float32  # of the arithmetic. Weights and tokens are always float32.
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.mean.device

    @property
    def is_grey(self) -> bool:
        """A one-channel model is for characters."""
        return len(self.mean) == 1

    @property
    def batch_size(self) -> int:
        """The images to embed at once, with no gradient: to suit a cache, or to fill a card."""
        numbers = CPU_BATCH if self.device.type == "cpu" else ACCELERATOR_BATCH
        return max(1, numbers // (self.tokens_per_image * self.width))

    def place(self, device: torch.device, bfloat16: bool = False) -> None:
        self.to(device)
        self.precision = torch.bfloat16 if bfloat16 else torch.float32

    def forward(self, images: Tensor, resize: bool = True) -> Tokens:
        """Without `resize`, sides are any multiple of the patch size, and M follows from them."""
        pixels = (
            self.resize_and_crop(images) if resize else to_unit_range(send(images, self.device))
        )
        pixels = grey(pixels) if self.is_grey else pixels
        with precision(self.device, self.precision):
            # Broadcasting also spreads a grey image over a colour model's three channels.
            tokens = self.vit.forward_features((pixels - self.mean) / self.std)
        if (prefix := self.vit.num_prefix_tokens) > 1:  # drop register and distillation tokens
            tokens = torch.cat([tokens[:, :1], tokens[:, prefix:]], 1)
        return Tokens(tokens.float())

    def resize_and_crop(self, images: Tensor) -> Tensor:
        """The images at the input size, as floats from 0 to 1 on this backbone's device."""
        images = to_unit_range(send(images, self.device))
        stored, size = self.config.stored_size, self.config.image_size
        if images.shape[2:] != (stored, stored):
            shrinking = max(images.shape[2:]) > stored
            images = interpolate(images, stored, mode="bicubic", antialias=shrinking).clamp(0, 1)
        margin = (stored - size) // 2
        return images[..., margin : margin + size, margin : margin + size]

    def resized(self, image_size: int, crop: float | None = None) -> "Backbone":
        """A copy for another input size, with its position embeddings interpolated."""
        from timm.layers import resample_abs_pos_embed

        config = replace(self.config, image_size=image_size, crop=crop or self.config.crop)
        other = Backbone(config).to(self.device)
        weights = self.vit.state_dict()
        if "pos_embed" in weights and image_size != self.config.image_size:
            prefix = weights["pos_embed"].shape[1] - self.vit.patch_embed.num_patches
            grid = list(other.vit.patch_embed.grid_size)
            weights["pos_embed"] = resample_abs_pos_embed(weights["pos_embed"], grid, None, prefix)
        other.vit.load_state_dict(weights)
        return other


def compile_backbones(net: nn.Module) -> None:
    """Have `torch.compile` fuse the transformer blocks of every backbone in `net`, on first use."""
    for module in net.modules():
        if isinstance(module, Backbone):
            module.vit.blocks.compile()


def _create_vit(config: BackboneConfig, weights: Path | None, drop_path: float) -> Any:
    import timm  # only here, since it takes seconds and much of the course needs no ViT

    if not timm.models.is_model_in_modules(config.architecture, VIT_FAMILIES):
        raise CsclError(f"{config.architecture} is not one of timm's vision transformers.")
    options: dict[str, Any] = {"img_size": config.image_size, "in_chans": len(config.mean)}
    options |= {"dynamic_img_size": True, "num_classes": 0, "drop_path_rate": drop_path}
    if tiny := config.tiny:
        options |= {"embed_dim": tiny.width, "depth": tiny.depth, "num_heads": tiny.heads}
        options |= {"patch_size": STEM_STRIDE, "mlp_ratio": 2}
    if weights:
        options |= {"pretrained_cfg_overlay": {"file": str(weights), "custom_load": False}}
    vit: Any = timm.create_model(config.architecture, bool(weights), **options)
    patch = vit.patch_embed.patch_size[0]
    if config.image_size % patch:
        raise CsclError(
            f"This model cuts images into {patch}-pixel patches, so the image size must be a "
            f"multiple of {patch}, such as {-(-config.image_size // patch) * patch}."
        )
    if vit.cls_token is None:
        raise CsclError(f"{config.architecture} has no class token, which SCAM-Net needs.")
    vit.fc_norm = nn.Identity()  # part of timm's classifier, which is never used
    if tiny:
        vit.patch_embed.proj = _stem(len(config.mean), tiny.width)
    return vit


def _stem(channels: int, width: int) -> nn.Sequential:
    """Group norm, not batch norm, so that an image's tokens never depend on the other images."""
    layers: list[nn.Module] = []
    for kernel, features in ((5, width // 4), (3, width // 2), (3, width)):
        convolution = nn.Conv2d(channels, features, kernel, stride=2, padding=kernel // 2)
        layers += [convolution, nn.GroupNorm(8, features), nn.ReLU()]
        channels = features
    return nn.Sequential(*layers, nn.Conv2d(width, width, 3, padding=1))
