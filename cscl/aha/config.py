"""Every setting. The paper's model and the default are two values of one `AHAConfig`."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from cscl.errors import CsclError, require_choice, require_positive

Rule = Literal["pseudo-inverse", "hebbian"]
Dynamics = Literal["winners", "tanh"]
Lesion = Literal["none", "separator", "retriever", "completer", "mapper"]
Bias = Literal["novelty", "label", "none", "focused"]
Noise = Literal["completer", "features", "pixels"]
# "pooled": the neocortex is reminded of today's items, and the hippocampus overrules it for a cue
# that is very like one of them. "confidence": they compete. "equal": the paper's even mix.
Mix = Literal["pooled", "confidence", "equal"]


@dataclass(frozen=True)
class SeparatorConfig:
    """By default a unit fires once between sleeps, so up to 256 items share no unit at all."""

    units: int = 1280
    active: int = 5  # odd, so that two memories cannot tie in the completer
    inhibition: float = 1.0  # how strongly a unit that has just fired is silenced, from 0 to 1
    persistence: float = 1.0  # the share of its inhibition that is left one item later
    signed: bool = True  # False: the paper's weights, which are all positive

    def __post_init__(self) -> None:
        if not 0 < self.active < self.units:
            raise CsclError(f"active must be from 1 to {self.units - 1}, not {self.active}.")


@dataclass(frozen=True)
class CompleterConfig:
    """`dynamics` chooses the class: "tanh" is the paper's, and "winners" is the default's."""

    rule: Rule = "pseudo-inverse"
    dynamics: Dynamics = "winners"
    steps: int = 4
    cue_weight: float = 0.05  # the cue stays on at this strength
    gain: float = 2.7  # of tanh
    updates: int = 20  # tanh units a step

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, get_args(Rule))
        require_choice("dynamics", self.dynamics, get_args(Dynamics))


@dataclass(frozen=True)
class RidgeConfig:
    penalty: float


@dataclass(frozen=True)
class NetworkConfig:
    hidden: int
    weight_decay: float
    steps: int = 60
    learning_rate: float = 0.01
    corrupt: bool = False  # add noise to the inputs, and drop some, while learning


@dataclass(frozen=True)
class HippocampusConfig:
    separator: SeparatorConfig = SeparatorConfig()
    completer: CompleterConfig = CompleterConfig()
    retriever: RidgeConfig | NetworkConfig = RidgeConfig(penalty=3.0)
    image_mapper: RidgeConfig | NetworkConfig = RidgeConfig(penalty=0.01)
    label_mapper: RidgeConfig | NetworkConfig = RidgeConfig(penalty=0.01)
    feature_mapper: RidgeConfig | None = RidgeConfig(penalty=0.01)  # the paper has none
    capacity: int = 250  # items
    # "separator": dense codes with no inhibition. "completer": the cue goes straight to the
    # mappers. "retriever" and "mapper": that part is silent.
    lesion: Lesion = "none"

    def __post_init__(self) -> None:
        require_choice("lesion", self.lesion, get_args(Lesion))


@dataclass(frozen=True)
class NeocortexConfig:
    """`cosine` chooses the class: `CosineNeocortex`, or else the paper's `Neocortex`."""

    cosine: bool = True
    scale: float = 10.0  # multiplies the features, which have unit length
    learning_rate: float = 0.05  # in `fit`. Replay has its own.
    fit_steps: int = 100
    fit_batch: int = 64
    rehearsal: int = 64  # samples of known classes that it makes up for itself, in each batch
    rehearsal_noise: float = 0.6  # their distance from the class's direction


@dataclass(frozen=True)
class PrototypeConfig:
    """Chosen on validation classes. Zero switches each off, and all zeros give the class mean."""

    whitening: float = 1.0  # the most that the spread is trusted, from 0 to 1
    denoising: float = 5.0  # how far a mean of few examples is made to look like other classes
    allowance: float = 0.1  # for the noise in such a mean, where classes have nothing in common

    def __post_init__(self) -> None:
        if not (0 <= self.whitening <= 1 and 0 <= self.allowance <= 1 and self.denoising >= 0):
            raise CsclError("whitening and allowance run from 0 to 1, and denoising from 0 up.")


@dataclass(frozen=True)
class ReplayConfig:
    """The default neocortex hears each item once, so it has no use for the last four fields.

    `bias` decides what is replayed most.

    "novelty": what the neocortex gets wrong. "label": the paper's rule, by which every batch has a
    recall that names a new class. "none": everything alike. "focused": new classes only.

    `noise` is where a random cue enters: the paper says "pixels", and its code uses "features".
    Both can pass over an item that lies among similar ones. At the "completer", every item has an
    equal chance, so none is lost.
    """

    rounds: int = 25  # random cues for each item held, at most
    noise: Noise = "completer"
    loops: int = 0  # times that a recall is fed back in as a cue: the big loop
    threshold: float = 0.0  # the least ink that a recalled image must have
    bias: Bias = "novelty"
    steps: int = 160
    batch: int = 20
    learning_rate: float = 0.05

    def __post_init__(self) -> None:
        require_choice("bias", self.bias, get_args(Bias))
        require_choice("noise", self.noise, get_args(Noise))
        require_positive(rounds=self.rounds, steps=self.steps, batch=self.batch)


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
