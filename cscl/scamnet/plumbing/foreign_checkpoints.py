"""Read the ViT in a checkpoint as iBOT, DINO, FewTURE or SCAM-Net's own code writes it.

These files are pickles, and a pickle can run code. So torch is allowed to rebuild only tensors,
plain containers, and the few harmless types that those projects store beside their weights.
"""

import argparse
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cscl.errors import CsclError, listing
from cscl.scamnet.backbone import Backbone, BackboneConfig
from cscl.storage import REMEDY, require_finite, require_no_holes

SUFFIXES = (".pth", ".pt")
SECTIONS = ("teacher", "student", "state_dict", "params")  # the first that a file has is used
NOT_BACKBONE = ("head.", "masked_embed")
SIZES = {192: "tiny", 384: "small", 768: "base", 1024: "large"}
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # each channel's mean and deviation
CIFAR_FS = (0.5071, 0.4866, 0.4409), (0.2009, 0.1984, 0.2023)  # FewTURE's, for that data set alone

_SCALAR = np.float64(0).__reduce__()[0]  # NumPy 1 and NumPy 2 pickle it under different names
HARMLESS: list[Any] = [
    argparse.Namespace,
    np.dtype,
    np.dtypes.Float64DType,
    np.dtypes.Float32DType,
    np.dtypes.Int64DType,
    (_SCALAR, "numpy.core.multiarray.scalar"),
    (_SCALAR, "numpy._core.multiarray.scalar"),
]


def read_foreign(path: Path) -> Backbone:
    """Strictly: every tensor of the ViT must be there, at its shape, and nothing else may be."""
    weights, dataset = _read(path)
    try:
        width, _, patch, _ = weights["patch_embed.proj.weight"].shape
        side = patch * math.isqrt(weights["pos_embed"].shape[1] - 1)
        architecture = f"vit_{SIZES[width]}_patch{patch}_224"
    except (KeyError, ValueError, IndexError) as error:
        raise CsclError(f"{path} holds no ViT from iBOT, DINO or FewTURE.") from error
    mean, std = CIFAR_FS if dataset == "cifar_fs" else IMAGENET
    backbone = Backbone(BackboneConfig(architecture, None, side, 1.0, mean, std))
    wanted = {name: tensor.shape for name, tensor in backbone.vit.state_dict().items()}
    faults = [f"{name} is missing" for name in wanted if name not in weights]
    faults += [
        f"{name} has the wrong shape" if name in wanted else f"{name} is unexpected"
        for name, tensor in weights.items()
        if wanted.get(name) != tensor.shape
    ]
    if faults:
        raise CsclError(f"{path} does not fit a {architecture}: {listing(faults)}.")
    require_no_holes(path, weights)
    require_finite(path, weights)
    backbone.vit.load_state_dict(weights)
    return backbone


def _read(path: Path) -> tuple[dict[str, Tensor], str]:
    """The ViT's weights, and the data set that the run's settings name, if they were kept."""
    try:
        with torch.serialization.safe_globals(HARMLESS):
            contents = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise CsclError(
            f"{path} is not a PyTorch file, or holds objects other than weights and settings. "
            "Opening those could run code, so it was not opened."
        ) from error
    except Exception as error:  # torch raises many kinds, and each means a bad file
        raise CsclError(f"{path} is cut short or is not a PyTorch file. {REMEDY}") from error
    contents = contents if isinstance(contents, dict) else {}
    section = next((contents[key] for key in SECTIONS if key in contents), contents)
    weights = {
        str(name).replace("module.", "").removeprefix("backbone."): value
        for name, value in (section.items() if isinstance(section, dict) else ())
        if isinstance(value, Tensor)
    }
    weights = {name: value for name, value in weights.items() if not name.startswith(NOT_BACKBONE)}
    return weights, str(getattr(contents.get("args"), "dataset", ""))
