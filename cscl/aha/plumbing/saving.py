"""A learner as one file: both systems, its classes, its config, and which encoder it needs."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from cscl.aha.associators import Network
from cscl.aha.config import COSINE, AHAConfig
from cscl.aha.upgrading import UpgradedNeocortex, upgraded_config
from cscl.errors import CsclError
from cscl.storage import add_prefix, read_file, take_prefix, write_file

if TYPE_CHECKING:
    from cscl.aha.learner import ContinualLearner

LEARNER_FILE = "saved learner"


def write_learner(path: Path, learner: "ContinualLearner") -> None:
    tensors = {"generator": learner.generator.get_state()}
    tensors |= add_prefix("neocortex", learner.neocortex.state_dict())
    if learner.hippocampus.items:  # an empty one follows from the seed
        tensors |= add_prefix("hippocampus", learner.hippocampus.state_dict())
    header = {
        "encoder": {"name": learner.encoder.name, "sha256": learner.encoder.fingerprint()},
        "config": asdict(learner.config),
        "classes": learner.classes,
        "items": learner.hippocampus.items,
        "seed": learner.seed,
        "clean": learner.clean,
        "outdated": learner.outdated,
    }
    write_file(path, LEARNER_FILE, tensors, header)


@dataclass(frozen=True)
class SavedLearner:
    path: Path
    tensors: dict[str, Tensor]
    header: dict[str, Any]

    @property
    def config(self) -> AHAConfig:
        return AHAConfig.from_dict(self.header["config"])

    @property
    def seed(self) -> int:
        return self.header["seed"]

    @property
    def clean(self) -> bool:
        return self.header.get("clean", True)

    def encoder_name(self) -> str:
        name = self.header["encoder"]["name"]
        if not name or (Path(name).is_absolute() and not Path(name).exists()):
            raise CsclError(
                f"{self.path} needs the encoder {name or 'that it was made with'}, which cannot be "
                "found. Give it as load(path, model=...)."
            )
        return name

    def restore(self, learner: "ContinualLearner") -> None:
        """Fill in a new learner that has this file's config and seed."""
        if learner.encoder.fingerprint() != self.header["encoder"]["sha256"]:
            raise CsclError(
                f"{self.path} was learnt with another encoder ({self.header['encoder']['name']}, "
                "as it then was). Its memories would mean nothing to this one."
            )
        learner.classes, learner.hippocampus.items = self.header["classes"], self.header["items"]
        # Format 1 has no such key, and its default neocortex was the one that COSINE has.
        learner.outdated = self.header.get("outdated", self.config.neocortex == COSINE.neocortex)
        if learner.outdated:
            learner.arguments["config"] = upgraded_config(self.config)
        if "neocortex.past.means" in self.tensors:
            learner.neocortex = UpgradedNeocortex(self.tensors["neocortex.past.means"])
        learner.generator.set_state(self.tensors["generator"])
        for name in ("neocortex", "hippocampus"):
            if tensors := take_prefix(name, self.tensors):
                _put(tensors, getattr(learner, name).cpu())
                getattr(learner, name).to(learner.encoder.device)


def read_learner(path: Path) -> SavedLearner:
    return SavedLearner(path, *read_file(path, LEARNER_FILE))


def _put(tensors: dict[str, Tensor], system: nn.Module) -> None:
    """Like `load_state_dict`, for tensors whose shapes have grown with what was learnt."""
    for name, part in system.named_children():
        if isinstance(part, Network) and (layers := take_prefix(f"{name}.layers", tensors)):
            part.layers = nn.ParameterList(layers[str(index)] for index in range(len(layers)))
    for name, tensor in system.state_dict(keep_vars=True).items():
        tensor.data = tensors[name].clone()
