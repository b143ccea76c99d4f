"""AHA's short-term memory: the whole circuit.

    study:   features -> separator -> code, which the other three parts then learn
    recall:  features -> retriever -> completer -> mappers -> image, label and features

The separator plays no part in recall. It gives similar inputs unrelated codes, so a new drawing
of a studied character would get the wrong one. The retriever learns the way back to the right one.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from cscl.aha.associators import Network, associator
from cscl.aha.completer import HopfieldCompleter
from cscl.aha.config import HippocampusConfig
from cscl.aha.separator import Separator
from cscl.aha.variants import Ridge, WinnersCompleter
from cscl.aha.vision import SIDE, Percepts
from cscl.errors import CsclError


@dataclass(frozen=True)
class Recall:
    """Each stage's activity. `Hippocampus.settling` gives the completer's steps."""

    retrieved: Tensor  # (B, units), the retriever's graded guess at a code
    pattern: Tensor  # (B, units), where the completer settled
    image: Tensor  # (B, 1, SIDE, SIDE) ink
    labels: Tensor  # (B, classes) probabilities
    features: Tensor | None  # (B, F), if there is a feature mapper


class Hippocampus(nn.Module):
    def __init__(self, inputs: int, config: HippocampusConfig, seed: int = 0, **parts: Any) -> None:
        """`parts` may give a `separator` or a `completer` class, in place of the stock one."""
        super().__init__()
        generator, coding = torch.Generator().manual_seed(seed), config.separator
        stock = HopfieldCompleter if config.completer.dynamics == "tanh" else WinnersCompleter
        make = {"separator": Separator, "completer": stock} | parts
        if config.lesion == "separator":
            coding = replace(coding, active=coding.units // 4, inhibition=0)
            make["separator"] = Separator
        self.config, self.active, self.items = config, coding.active, 0
        self.separator = make["separator"](inputs, coding, generator)
        self.completer = make["completer"](coding.units, coding.active, config.completer)
        self.retriever = associator(config.retriever, inputs, "code", generator)
        self.image_mapper = associator(config.image_mapper, coding.units, "image", generator)
        self.label_mapper = associator(config.label_mapper, coding.units, "label", generator)
        self.feature_mapper = config.feature_mapper and Ridge(coding.units, config.feature_mapper)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._modules:
            raise CsclError(f"Sleep would undo a new {name}. Give its class to ContinualLearner.")
        super().__setattr__(name, value)

    def require_room(self, items: int) -> None:
        if self.items + items > self.config.capacity:
            raise CsclError(
                f"The hippocampus holds {self.items} of its {self.config.capacity} items, and has "
                f"no room for {items} more. Study fewer at a time, and call sleep() in between."
            )
        if self.items and any(isinstance(part, Network) for part in self.children()):
            raise CsclError("This hippocampus learns one batch at a time. Call sleep() first.")

    @torch.no_grad()
    def study(self, percepts: Percepts, labels: Tensor, classes: int) -> Tensor:
        """One exposure to each item, with labels (B,) below `classes`. Returns their codes."""
        self.require_room(len(percepts))
        codes = self.separator(percepts.features)
        self.completer.store(codes)
        self.retriever.learn(percepts.features, codes)
        self.image_mapper.learn(codes, percepts.ink.flatten(1))
        self.label_mapper.learn(codes, one_hot(labels, classes).float())
        if self.feature_mapper:
            self.feature_mapper.learn(codes, percepts.features)
        self.items += len(percepts)
        return codes

    @torch.no_grad()
    def recall(self, features: Tensor) -> Recall:
        """What features (B, F) bring to mind. Each row is recalled on its own."""
        if not self.items:
            raise CsclError("The hippocampus is empty. Call study() first.")
        guess = self.retriever(features).clamp(min=0)
        return self.complete(guess * (self.config.lesion != "retriever"))

    @torch.no_grad()
    def complete(self, activity: Tensor) -> Recall:
        """Recall from any input to the completer, (B, units) and not negative."""
        lesion, total = self.config.lesion, activity.sum(1, keepdim=True).clamp(min=1e-30)
        retrieved = self.active * activity / total  # as much activity as one code has
        cue = self.completer.cue(retrieved)
        pattern = retrieved if lesion == "completer" else self.completer(cue)
        # With no input nothing fires, although k-winners-take-all would still name k winners.
        pattern = pattern * retrieved.any(1, keepdim=True)
        output = pattern * (lesion != "mapper")
        labels = self.label_mapper(output).clamp(min=1e-9)
        return Recall(
            retrieved=retrieved,
            pattern=pattern,
            image=self.image_mapper(output).view(-1, 1, SIDE, SIDE),
            labels=labels / labels.sum(1, keepdim=True),
            features=normalize(self.feature_mapper(output)) if self.feature_mapper else None,
        )

    @torch.no_grad()
    def settling(self, features: Tensor) -> Tensor:
        """The completer's state before its first step and after each: (1 + steps, B, units)."""
        cue = self.completer.cue(self.recall(features).retrieved)
        return torch.stack(list(self.completer.settle(cue)))
