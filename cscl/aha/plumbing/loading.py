"""From an encoder's name or path to the encoder."""

from pathlib import Path

import torch
from torch import nn

from cscl.aha.adapters import ModuleEncoder
from cscl.aha.encoder_training import ENCODER_FILE, TASKS
from cscl.aha.vision import Encoder
from cscl.assets import ASSETS
from cscl.errors import CsclError
from cscl.storage import read_file, take_prefix

SHIPPED = ("characters", "autoencoder")


def load_encoder(name: str | Path | nn.Module) -> Encoder:
    """Give "characters" (the default's), "autoencoder" (the paper's), a path, or a network."""
    if isinstance(name, nn.Module):
        return ModuleEncoder(name)
    path = ASSETS / f"{name}.safetensors" if name in SHIPPED else Path(name).expanduser()
    path = path / "encoder.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise CsclError(
            f"{name} is not an encoder for AHA. Give characters, autoencoder, or the path of a "
            "file from `cscl aha train-encoder`."
        )
    tensors, header = read_file(path, ENCODER_FILE)
    with torch.random.fork_rng(devices=[]):
        encoder = TASKS[header["settings"]["kind"]](classes=1).encoder
    encoder.load_state_dict(take_prefix("encoder", tensors))
    encoder.trained_classes = tuple(header["trained_classes"])
    encoder.name = str(name if name in SHIPPED else path.resolve())
    return encoder.eval().requires_grad_(False)
