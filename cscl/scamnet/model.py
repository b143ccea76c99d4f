"""A model: a backbone, the rule that joins its two heads, and where its weights came from."""

import math
from dataclasses import dataclass, field
from typing import Any

from cscl.data import Catalogue
from cscl.errors import CsclError
from cscl.scamnet.backbone import OWN, Backbone
from cscl.scamnet.memory import MemoryRule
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
    memory_rule: MemoryRule | None = None  # your own, for when the memory is carried at test

    def __post_init__(self) -> None:
        if not 0 <= self.lambda_ < math.inf:
            raise CsclError(f"lambda_ must be a number from 0 upwards, not {self.lambda_}.")

    @property
    def own_parts(self) -> dict[str, Any]:
        """Your own code that the answers depend on. A file holds only its name."""
        backbone = self.backbone if self.backbone.config.architecture == OWN else None
        parts = {"backbone": backbone, "distance": self.distance, "memory_rule": self.memory_rule}
        return {role: part for role, part in parts.items() if callable(part)}

    def require_unseen(self, catalogue: Catalogue) -> None:
        catalogue.require_new_to(self.name, self.trained_classes)
