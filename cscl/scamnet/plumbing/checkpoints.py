"""cscl's own file for a SCAM-Net model."""

import copy
import re
from pathlib import Path
from typing import Any

from torch import Tensor

from cscl.errors import CsclError
from cscl.scamnet.backbone import Backbone, BackboneConfig
from cscl.scamnet.model import Model
from cscl.storage import add_prefix, read_file, take_prefix, write_file

CHECKPOINT = "SCAM-Net checkpoint"
# In the folder of a run.
BEST, PRETRAINED, LAST = "best.safetensors", "pretrained.safetensors", "last.safetensors"


def part_name(part: object) -> str:
    """How a file names a user's own part. The name is only ever compared, never imported."""
    if isinstance(part, Backbone):
        return f"<network {type(part.vit).__name__}>"
    return part if isinstance(part, str) else re.sub(r" at 0x\w+", "", repr(part))


def write_checkpoint(path: Path, model: Model, state: dict[str, Tensor]) -> None:
    """Store a model, and beside it `state`: the memory and whatever resuming needs."""
    header = {
        "backbone": model.backbone.config.as_dict(),
        "lambda": model.lambda_,
        "distance": part_name(model.distance),
        "outside_pretraining": model.outside_pretraining,
        "trained_classes": model.trained_classes,
        "record": model.record,
        "own_parts": {role: part_name(part) for role, part in model.own_parts.items()},
    }
    tensors = add_prefix("model", model.backbone.state_dict()) | state
    tiny = model.backbone.config.tiny
    version = 4 if tiny and tiny.pooling else 3 if model.own_parts else 2  # the least that holds it
    write_file(path, CHECKPOINT, tensors, header, version)


def read_checkpoint(path: Path, **parts: Any) -> tuple[Model, dict[str, Tensor]]:
    """The model, and all of the file's tensors. `parts` are as in `Model.own_parts`."""
    tensors, header = read_file(path, CHECKPOINT)
    for role, name in header.get("own_parts", {}).items():
        if part_name(parts.get(role)) != name:
            raise CsclError(
                f"{path} was made with {name} as its {role}, and a file holds no code. Pass it "
                f"again, in Python: in the same recipe, or as load_model(path, {role}=...)."
            )
    backbone = copy.deepcopy(parts.pop("backbone", None))
    backbone = backbone or Backbone(BackboneConfig.from_dict(header["backbone"]))
    backbone = backbone.cropped(header["backbone"]["crop"])
    backbone.load_state_dict(take_prefix("model", tensors))
    fields = {name: header[name] for name in ("distance", "outside_pretraining", "record")}
    fields |= {"lambda_": header["lambda"], "trained_classes": tuple(header["trained_classes"])}
    return Model(str(path), backbone, **fields | parts), tensors
