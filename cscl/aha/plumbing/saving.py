"""A learner as one file: both systems, its classes, its config, and which encoder it needs."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from cscl.aha.answering import AnyNeocortex
from cscl.aha.associators import Network
from cscl.aha.config import COSINE, AHAConfig
from cscl.aha.hippocampus import Hippocampus
from cscl.aha.plumbing.upgrading import UpgradedNeocortex
from cscl.aha.vision import Encoder
from cscl.errors import CsclError
from cscl.storage import add_prefix, read_file, take_prefix, write_file

LEARNER_FILE = "saved learner"


def write_learner(
    path: Path, header: dict[str, Any], slow: AnyNeocortex, fast: Hippocampus, state: Tensor
) -> None:
    """`state` is the generator's. An empty hippocampus is left out, as it follows from the seed."""
    for part in (*slow.modules(), *fast.modules()):
        if loose := [name for name, value in vars(part).items() if isinstance(value, Tensor)]:
            raise CsclError(f"To save {type(part).__name__}, call register_buffer for {loose[0]}.")
    tensors = {"generator": state} | add_prefix("neocortex", slow.state_dict())
    if fast.items:
        tensors |= add_prefix("hippocampus", fast.state_dict())
    # A reader of format 2 would put the stock parts in the place of one's own.
    write_file(path, LEARNER_FILE, tensors, header, version=3 if header["parts"] else 2)


class SavedLearner:
    def __init__(self, path: Path) -> None:
        self.path, (self.tensors, header) = path, read_file(path, LEARNER_FILE)
        self.config = AHAConfig.from_dict(header["config"])
        # What older files leave out. Format 1's default neocortex was the one that COSINE has.
        older = {"clean": True, "parts": {}, "outdated": self.config.neocortex == COSINE.neocortex}
        self.header: dict[str, Any] = older | header

    def encoder_name(self) -> str:
        name = self.header["encoder"]["name"]
        if not name or (Path(name).is_absolute() and not Path(name).exists()):
            raise CsclError(
                f"{self.path} needs the encoder {name or 'that it was made with'}, which cannot be "
                "found. Give it as load(path, model=...)."
            )
        return name

    def require_same(self, encoder: Encoder, parts: dict[str, str]) -> None:
        if encoder.fingerprint() != self.header["encoder"]["sha256"]:
            raise CsclError(
                f"{self.path} was learnt with another encoder ({self.header['encoder']['name']}, "
                "as it then was). Its memories would mean nothing to this one."
            )
        if parts != self.header["parts"]:
            own = ", ".join(f"{name}={kind}" for name, kind in self.header["parts"].items())
            raise CsclError(f"{self.path} must be loaded with {own or 'the stock parts'}.")

    def restore(self, slow: AnyNeocortex, fast: Hippocampus) -> AnyNeocortex:
        """Fill in two empty systems. Returns the neocortex, which an upgrade may have replaced."""
        device, fast.items = next(fast.buffers()).device, self.header["items"]
        if "neocortex.past.means" in self.tensors:
            slow = UpgradedNeocortex(self.tensors["neocortex.past.means"])
        for name, system in (("neocortex", slow), ("hippocampus", fast)):
            if tensors := take_prefix(name, self.tensors):
                put_tensors(tensors, system.cpu())
                system.to(device)
        return slow


def put_tensors(tensors: dict[str, Tensor], system: nn.Module) -> None:
    """Like `load_state_dict`, for tensors whose shapes have grown with what was learnt."""
    for name, part in system.named_children():
        if isinstance(part, Network) and (layers := take_prefix(f"{name}.layers", tensors)):
            part.layers = nn.ParameterList(layers[str(index)] for index in range(len(layers)))
    for name, tensor in system.state_dict(keep_vars=True).items():
        tensor.data = tensors[name].clone()
