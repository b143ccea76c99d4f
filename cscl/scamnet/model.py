"""A model: a backbone, the rule that joins its two heads, and where its weights came from."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from cscl.data import Catalogue
from cscl.scamnet.backbone import Backbone, BackboneConfig
from cscl.scamnet.prototypes import Distance
from cscl.storage import add_prefix, read_file, take_prefix, write_file

CHECKPOINT = "SCAM-Net checkpoint"
# In the folder of a run.
BEST, PRETRAINED, LAST = "best.safetensors", "pretrained.safetensors", "last.safetensors"
# For a backbone that was not trained here. Chosen on validation classes: see docs/results.md.
DEFAULT_LAMBDA = 10.0


@dataclass(frozen=True)
class Model:
    """What evaluation needs. After training, `backbone` is the Neocortex."""

    name: str
    backbone: Backbone = field(repr=False)
    lambda_: float = DEFAULT_LAMBDA  # joint logits = patch logits + lambda * class-token logits
    distance: Distance = "cosine"
    outside_pretraining: bool = False
    trained_classes: tuple[str, ...] = field(default=(), repr=False)
    record: dict[str, Any] = field(default_factory=dict, repr=False)  # of the run that made it

    def seen_classes(self, catalogue: Catalogue) -> list[str]:
        """The catalogue's classes that this model, or one it started from, was trained on."""
        return catalogue.among(self.trained_classes)

    def require_unseen(self, catalogue: Catalogue) -> None:
        catalogue.require_new_to(self.name, self.trained_classes)


def write_checkpoint(path: Path, model: Model, state: dict[str, Tensor]) -> None:
    """Store a model, and beside it `state`: the memory and whatever resuming needs."""
    header = {
        "backbone": asdict(model.backbone.config),
        "lambda": model.lambda_,
        "distance": model.distance,
        "outside_pretraining": model.outside_pretraining,
        "trained_classes": model.trained_classes,
        "record": model.record,
    }
    write_file(path, CHECKPOINT, add_prefix("model", model.backbone.state_dict()) | state, header)


def read_checkpoint(path: Path) -> tuple[Model, dict[str, Tensor]]:
    """The model, and all of the file's tensors."""
    tensors, header = read_file(path, CHECKPOINT)
    backbone = Backbone(BackboneConfig.from_dict(header["backbone"]))
    backbone.load_state_dict(take_prefix("model", tensors))
    model = Model(
        str(path),
        backbone,
        header["lambda"],
        header["distance"],
        header["outside_pretraining"],
        tuple(header["trained_classes"]),
        header["record"],
    )
    return model, tensors
