"""From pixels to tokens: a vision transformer (ViT), any other timm model, or your own network."""

import copy
import math
from dataclasses import asdict, dataclass, replace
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
OWN = "your own network"  # in place of a timm name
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
    pooling: bool = False  # halve each side by keeping the strongest response, and not by a stride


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

    def as_dict(self) -> dict[str, Any]:
        """As files hold it. They name `pooling` only where it is used."""
        fields = asdict(self)
        if self.tiny and not self.tiny.pooling:
            del fields["tiny"]["pooling"]
        return fields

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
    tokens_per_image: int
    width: int
    vit: Any  # timm's ViT, or whichever network takes its place
    frozen_blocks: int | None = None  # see `plumbing.freezing`

    def __init__(
        self,
        config: BackboneConfig,
        seed: int = 0,
        weights: Path | None = None,
        drop_path: float = 0.0,
        network: nn.Module | None = None,
        feature_shape: tuple[int, ...] = (),
    ) -> None:
        """Random weights from `seed`, timm's from the file `weights`, or see `own_backbone`."""
        super().__init__()
        self.config, self.feature_shape = config, feature_shape
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.vit = _create(config, weights, drop_path) if network is None else network
        for name, values in (("mean", config.mean), ("std", config.std)):
            self.register_buffer(name, torch.tensor(values).view(-1, 1, 1), persistent=False)
        self.precision = torch.float32  # of the arithmetic. Weights and tokens are always float32.
        self.eval()
        self.is_vit = network is None and getattr(self.vit, "dynamic_img_size", False)
        if self.is_vit:
            shape = 1 + self.vit.patch_embed.num_patches, self.vit.embed_dim
        else:  # only trying it can tell
            shape = self(torch.zeros(1, *feature_shape or (len(config.mean), 1, 1))).rows.shape[1:]
        self.tokens_per_image, self.width = shape
        self.grid = math.isqrt(self.tokens_per_image - 1)  # patches along a side
        self.patch_size = config.image_size // self.grid
        self.temperature: float = self.width**-0.5  # as in FewTURE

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
        if self.frozen_blocks is not None and images.ndim == 3:  # tokens, from the frozen blocks
            with precision(self.device, self.precision):
                output = self.vit.norm(self.vit.blocks[self.frozen_blocks :](images))
            return Tokens(_as_rows(output, self.vit).float())
        inputs = self.resize_and_crop(images) if resize else images
        inputs = to_unit_range(send(inputs, self.device))
        if not self.feature_shape:
            # Broadcasting also spreads a grey image over a colour model's three channels.
            inputs = ((grey(inputs) if self.is_grey else inputs) - self.mean) / self.std
        with precision(self.device, self.precision):
            output = getattr(self.vit, "forward_features", self.vit)(inputs)
        return Tokens(_as_rows(output, self.vit).float())

    def embed_both(self, first: Tensor, second: Tensor) -> tuple[Tokens, Tokens]:
        """Two batches, unresized. Where their images have one size, one pass is quicker."""
        if first.shape[1:] != second.shape[1:]:
            return self(first, resize=False), self(second, resize=False)
        images = torch.cat([first, second])
        learning = any(weight.requires_grad for weight in self.parameters())
        parts = images.split(len(images) if learning else self.batch_size)
        rows = torch.cat([self(part, resize=False).rows for part in parts])
        one, other = rows.split([len(first), len(second)])
        return Tokens(one), Tokens(other)

    def resize_and_crop(self, images: Tensor) -> Tensor:
        """The images at the input size, as floats from 0 to 1 on this backbone's device."""
        images = to_unit_range(send(images, self.device))
        if images.shape[1:] == self.feature_shape:
            return images
        if self.feature_shape or images.ndim != 4 or images.shape[1] not in (1, 3):
            wanted = self.feature_shape or "(1 or 3, height, width)"
            raise CsclError(f"Each input must have shape {wanted}, not {tuple(images.shape[1:])}.")
        stored, size = self.config.stored_size, self.config.image_size
        if images.shape[2:] != (stored, stored):
            shrinking = max(images.shape[2:]) > stored
            images = interpolate(images, stored, mode="bicubic", antialias=shrinking).clamp(0, 1)
        margin = (stored - size) // 2
        return images[..., margin : margin + size, margin : margin + size]

    def cropped(self, crop: float | None) -> "Backbone":
        """The same network, seeing only this central share of each side."""
        other = copy.copy(self)
        other.config = replace(self.config, crop=crop or self.config.crop)
        return other

    def resized(self, image_size: int) -> "Backbone":
        """A copy for another input size, with its position embeddings interpolated."""
        from timm.layers import resample_abs_pos_embed

        other = Backbone(replace(self.config, image_size=image_size)).to(self.device)
        weights = self.vit.state_dict()
        if self.is_vit and "pos_embed" in weights and image_size != self.config.image_size:
            prefix = weights["pos_embed"].shape[1] - self.vit.patch_embed.num_patches
            grid = list(other.vit.patch_embed.grid_size)
            weights["pos_embed"] = resample_abs_pos_embed(weights["pos_embed"], grid, None, prefix)
        other.vit.load_state_dict(weights)
        return other


def own_backbone(network: nn.Module, input_shape: tuple[int, ...]) -> Backbone:
    """A copy of a network that takes images (C, S, S) from 0 to 1, or features (D,) or (T, D)."""
    features = tuple(input_shape) if len(input_shape) < 3 else ()
    channels, side = (3, 1) if features else input_shape[:2]
    config = BackboneConfig(OWN, None, side, mean=(0.0,) * channels, std=(1.0,) * channels)
    return Backbone(config, network=copy.deepcopy(network).cpu(), feature_shape=features)


def _as_rows(output: Any, network: nn.Module) -> Tensor:
    """Tokens (B, 1 + M, D), from a vector (B, D), a sequence (B, T, D) or a map (B, D, H, W)."""
    if not isinstance(output, Tensor) or output.ndim not in (2, 3, 4):
        raise CsclError("A backbone must give one tensor: (B, D), (B, T, D) or (B, D, H, W).")
    has_class = output.ndim == 3  # and it is the first token
    if hasattr(network, "pretrained_cfg"):  # timm's models say whether they have one
        has_class &= getattr(network, "cls_token", None) is not None
    if output.ndim == 4 and getattr(network, "output_fmt", None) != "NHWC":
        output = output.movedim(1, -1)
    tokens = output.reshape(len(output), -1, output.shape[-1])
    prefix = getattr(network, "num_prefix_tokens", int(has_class))  # with any register tokens
    patches = tokens[:, prefix:] if tokens.shape[1] > prefix else tokens
    return torch.cat([tokens[:, :1] if has_class else patches.mean(1, True), patches], 1)


def compile_backbones(net: nn.Module) -> None:
    """Have `torch.compile` fuse the transformer blocks of every backbone in `net`, on first use."""
    for module in net.modules():
        if isinstance(module, Backbone) and module.frozen_blocks is not None:
            for block in module.vit.blocks[module.frozen_blocks :]:
                block.compile()
        elif isinstance(module, Backbone):
            (module.vit.blocks if module.is_vit else module.vit).compile()


def _create(config: BackboneConfig, weights: Path | None, drop_path: float) -> Any:
    import timm  # only here, since it takes seconds and much of the course needs no ViT

    if not timm.is_model(name := config.architecture):
        raise CsclError(f"timm cannot build {name}, at this size or any other.")
    options: dict[str, Any] = {"in_chans": len(config.mean), "num_classes": 0}
    is_vit = timm.models.is_model_in_modules(name, VIT_FAMILIES)
    if is_vit or getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
        options |= {"img_size": config.image_size}
    if weights:
        options |= {"pretrained_cfg_overlay": {"file": str(weights), "custom_load": False}}
    if not is_vit:
        return timm.create_model(name, bool(weights), **options)
    options |= {"dynamic_img_size": True, "drop_path_rate": drop_path}
    if tiny := config.tiny:
        options |= {"embed_dim": tiny.width, "depth": tiny.depth, "num_heads": tiny.heads}
        options |= {"patch_size": STEM_STRIDE, "mlp_ratio": 2}
    vit: Any = timm.create_model(name, bool(weights), **options)
    patch = vit.patch_embed.patch_size[0]
    if config.image_size % patch:
        raise CsclError(
            f"This model cuts images into {patch}-pixel patches, so the image size must be a "
            f"multiple of {patch}, such as {-(-config.image_size // patch) * patch}."
        )
    vit.fc_norm = nn.Identity()  # part of timm's classifier, which is never used
    if tiny:
        vit.patch_embed.proj = _stem(len(config.mean), tiny)
    return vit


def _stem(channels: int, shape: TinyShape) -> nn.Sequential:
    """Group norm, not batch norm, so that an image's tokens never depend on the other images."""
    layers: list[nn.Module] = []
    width = shape.width
    for kernel, features in ((5, width // 4), (3, width // 2), (3, width)):
        if shape.pooling:
            layers += [nn.Conv2d(channels, features, 3, padding=1), nn.MaxPool2d(2)]
        else:
            layers += [nn.Conv2d(channels, features, kernel, stride=2, padding=kernel // 2)]
        layers += [nn.GroupNorm(8, features), nn.ReLU()]
        channels = features
    stem = nn.Sequential(*layers, nn.Conv2d(width, width, 3, padding=1))
    if shape.pooling:  # which is several times as quick with the channels side by side in memory
        stem.register_forward_pre_hook(_channels_last)
    return stem


def _channels_last(_stem: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].contiguous(memory_format=torch.channels_last)
