"""cscl's own file for a SCAM-Net model."""

from dataclasses import asdict
from pathlib import Path

from torch import Tensor

from cscl.scamnet.backbone import Backbone, BackboneConfig
from cscl.scamnet.model import Model
from cscl.storage import add_prefix, read_file, take_prefix, write_file

CHECKPOINT = "SCAM-Net checkpoint"
# In the folder of a run.
BEST, PRETRAINED, LAST = "best.safetensors", "pretrained.safetensors", "last.safetensors"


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
