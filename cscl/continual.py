"""Where the two papers meet: AHA's hippocampus and sleep, on the features of any SCAM-Net model."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from cscl import aha
from cscl.aha.adapters import ModuleEncoder
from cscl.aha.encoder_training import ENCODER_FILE
from cscl.aha.learner import Images
from cscl.aha.plumbing.loading import SHIPPED
from cscl.aha.vision import BATCH, SIDE, Encoder, Percepts
from cscl.data.colour import grey
from cscl.data.images import to_unit_range
from cscl.data.labels import Labels, read_labels
from cscl.data.pictures import ImagesLike, read_pictures
from cscl.devices import send
from cscl.errors import CsclError
from cscl.progress import progress
from cscl.scamnet import Model
from cscl.scamnet.examples import read_for
from cscl.scamnet.plumbing import loading
from cscl.storage import kind_of


class PictureEncoder(Encoder):
    """An encoder of whole pictures. The hippocampus's images are small grey negatives of them."""

    embed: Any  # a method, from grey or colour pixels of any size to features (B, F)

    @torch.no_grad()
    def perceive(self, pixels: Tensor) -> Percepts:
        inks, tokens = [], []
        for batch in progress(pixels.split(BATCH), "Encoding"):
            # On the CPU, because MPS averages areas only if one side is a multiple of the other.
            paper = interpolate(grey(to_unit_range(batch.cpu())), SIDE, mode="area")
            inks.append(send(1 - paper, self.device))
            tokens.append(normalize(self.embed(batch)))
        return Percepts(torch.cat(inks), torch.cat(tokens))

    def forward(self, ink: Tensor) -> Tensor:
        return normalize(self.embed(1 - ink))


class TimmEncoder(PictureEncoder, ModuleEncoder):
    """A frozen copy of any timm model. Its features are what its classifier would be given."""

    def __init__(self, network: Any) -> None:
        self.channels, side, _ = network.pretrained_cfg["input_size"]
        self.side = getattr(getattr(network, "patch_embed", None), "img_size", [side])[0]
        super().__init__(network)

    def read(self, images: ImagesLike, clean: bool = True) -> Percepts:
        return self.perceive(read_pictures(images, self.side))

    def embed(self, pixels: Tensor) -> Tensor:
        net: Any = self.network
        x = interpolate(to_unit_range(send(pixels, self.device)), self.side)
        mean, std = (x.new_tensor(net.pretrained_cfg[k]).view(-1, 1, 1) for k in ("mean", "std"))
        return net.forward_head(net.forward_features((x - mean) / std), pre_logits=True).flatten(1)


class ViTEncoder(PictureEncoder):
    """A SCAM-Net model, whose features are its class token."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.backbone, self.width = model.backbone.requires_grad_(False), model.backbone.width
        self.side, self.channels = self.backbone.config.stored_size, len(self.backbone.mean)
        if not model.outside_pretraining:
            self.learnt_from_labels = "memory_classes" in model.record
        self.trained_classes = model.trained_classes
        self.stranger = 0.6 if self.backbone.is_grey else 0.3

    def identity(self) -> dict[str, Tensor]:
        """Position embeddings are resized on loading, and processors round that differently."""
        weights = {k: v for k, v in self.backbone.vit.state_dict().items() if k != "pos_embed"}
        return weights | {"image_size": torch.tensor(self.backbone.config.image_size)}

    def read(self, images: ImagesLike, clean: bool = True) -> Percepts:
        return self.perceive(read_for(self.backbone, images, clean))

    def embed(self, pixels: Tensor) -> Tensor:
        return self.backbone(pixels).cls_token


def load_any_encoder(name: str | Path | nn.Module) -> Encoder:
    """One of AHA's encoders, any model that `cscl.scamnet.load_model` knows, or any network."""
    if isinstance(name, nn.Module):
        return TimmEncoder(name) if hasattr(name, "pretrained_cfg") else ModuleEncoder(name)
    if name in SHIPPED:
        return aha.load_encoder(name)
    path, named = Path(name).expanduser(), name in loading.SHIPPED or loading.on_hub(name)
    if not named and ((path / "encoder.safetensors").exists() or kind_of(path) == ENCODER_FILE):
        return aha.load_encoder(name)
    if not (named or path.exists()):
        raise CsclError(
            f"{name} is not an encoder. Give characters, photos, omniglot, a timm name or a path."
        )
    encoder = ViTEncoder(loading.load_model(name if named else path))
    encoder.name = str(name if named else path.resolve())
    return encoder


class ContinualLearner(aha.ContinualLearner, ClassifierMixin, BaseEstimator):
    """AHA on a frozen encoder: "characters", "photos", a timm name, a path or a network.

    It also has what scikit-learn's `clone`, `cross_val_score` and searches need.
    """

    load_encoder = staticmethod(load_any_encoder)

    @property
    def classes_(self) -> np.ndarray:
        if not self.classes:
            raise AttributeError("Nothing has been learnt yet. Call fit() or study() first.")
        return np.array(self.classes)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self.arguments)

    def set_params(self, **changes: Any) -> Self:
        if self.classes and changes:
            raise CsclError("That would erase what has been learnt. Change a clone(learner).")
        self.__dict__ = vars(type(self)(**self.arguments | changes)).copy()
        return self

    def score(self, X: Images, y: Labels, sample_weight: Any = None) -> float:
        percepts = self.perceive(X)
        return super().score(percepts, read_labels(y, len(percepts), self.classes), sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.classes)

    def __sklearn_clone__(self) -> Self:
        """scikit-learn's scorers take the columns of `predict_proba` to be in sorted order."""
        clone = type(self)(**self.arguments)
        clone._sorts_classes = True
        return clone
