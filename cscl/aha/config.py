"""One config for the whole model. The paper's model and the default are two values of it."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from cscl.aha.answering import Mix
from cscl.aha.associators import NetworkConfig, RidgeConfig
from cscl.aha.completer import CompleterConfig
from cscl.aha.hippocampus import HippocampusConfig
from cscl.aha.neocortex import NeocortexConfig
from cscl.aha.prototypes import PrototypeConfig
from cscl.aha.replay import ReplayConfig
from cscl.aha.separator import SeparatorConfig
from cscl.errors import CsclError, require_choice


@dataclass(frozen=True)
class AHAConfig:
    hippocampus: HippocampusConfig = HippocampusConfig()
    neocortex: PrototypeConfig | NeocortexConfig = PrototypeConfig()
    replay: ReplayConfig = ReplayConfig()
    mix: Mix = "pooled"  # of the two systems' answers

    def __post_init__(self) -> None:
        require_choice("mix", self.mix, get_args(Mix))
        if self.mix != "equal" and not self.hippocampus.feature_mapper:
            raise CsclError(f'mix="{self.mix}" needs a feature mapper.')
        if isinstance(self.neocortex, NeocortexConfig):
            mixes = ("confidence", "equal") if self.neocortex.cosine else ("equal",)
            require_choice("With this neocortex, mix", self.mix, mixes)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "AHAConfig":
        """The inverse of `dataclasses.asdict`."""
        parts = dict(fields["hippocampus"])
        parts["separator"] = SeparatorConfig(**parts["separator"])
        parts["completer"] = CompleterConfig(**parts["completer"])
        for name in ("retriever", "image_mapper", "label_mapper", "feature_mapper"):
            if part := parts[name]:
                parts[name] = (RidgeConfig if "penalty" in part else NetworkConfig)(**part)
        kind = NeocortexConfig if "cosine" in fields["neocortex"] else PrototypeConfig
        neocortex, replay = kind(**fields["neocortex"]), ReplayConfig(**fields["replay"])
        return cls(HippocampusConfig(**parts), neocortex, replay, fields["mix"])

    def with_hippocampus(self, **changes: Any) -> "AHAConfig":
        return replace(self, hippocampus=replace(self.hippocampus, **changes))

    def with_neocortex(self, **changes: Any) -> "AHAConfig":
        return replace(self, neocortex=replace(self.neocortex, **changes))

    def with_replay(self, **changes: Any) -> "AHAConfig":
        return replace(self, replay=replace(self.replay, **changes))


DEFAULT = AHAConfig()
LINEAR = NeocortexConfig(cosine=False, scale=5.5, learning_rate=1e-3, fit_steps=1000, rehearsal=0)

# The paper's text, and the authors' code where the text is silent.
PAPER = AHAConfig(
    HippocampusConfig(
        separator=SeparatorConfig(units=225, active=10, persistence=0.95, signed=False),
        completer=CompleterConfig(dynamics="tanh", steps=70, cue_weight=1.0),
        retriever=NetworkConfig(hidden=800, weight_decay=2.5e-5, corrupt=True),
        image_mapper=NetworkConfig(hidden=100, weight_decay=4e-5),
        label_mapper=NetworkConfig(hidden=800, weight_decay=2.5e-5),
        feature_mapper=None,
        capacity=22,  # beyond which 225 units cannot give every item ten of its own
    ),
    LINEAR,
    ReplayConfig(noise="features", loops=1, threshold=100.0, bias="label", learning_rate=1e-3),
    mix="equal",
)

# The default hippocampus beside the paper's kind of classifier, which learns a class gradually.
GRADUAL = AHAConfig(
    neocortex=replace(LINEAR, learning_rate=0.003, fit_steps=100),
    replay=ReplayConfig(rounds=10, learning_rate=0.01),
    mix="equal",
)

# Gradient steps made as safe as we could: they suit Omniglot, and forget classes that look alike.
COSINE = AHAConfig(neocortex=NeocortexConfig(), mix="confidence")
