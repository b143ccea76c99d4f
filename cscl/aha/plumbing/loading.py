"""From an encoder's name or path to the encoder."""

from pathlib import Path

from cscl.aha.encoder_training import read_encoder
from cscl.aha.vision import Encoder
from cscl.assets import ASSETS
from cscl.errors import CsclError

SHIPPED = ("characters", "autoencoder")


def load_encoder(name: str | Path) -> Encoder:
    """Give "characters" (the default's), "autoencoder" (the paper's), or a trained one's path."""
    path = ASSETS / f"{name}.safetensors" if name in SHIPPED else Path(name).expanduser()
    path = path / "encoder.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise CsclError(
            f"{name} is not an encoder for AHA. Give characters, autoencoder, or the path of a "
            "file from `cscl aha train-encoder`."
        )
    encoder = read_encoder(path)[0]
    encoder.name = str(name if name in SHIPPED else path.resolve())
    return encoder
