"""A model: a backbone, the rule that joins its two heads, and where its weights came from."""

from dataclasses import dataclass, field
from typing import Any

from cscl.data import Catalogue
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.prototypes import Distance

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
