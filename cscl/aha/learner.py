"""AHA as one object: a frozen encoder, a slow neocortex and a fast hippocampus."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from cscl.aha.answering import AnyNeocortex, together
from cscl.aha.autoencoder import SparseAutoencoder
from cscl.aha.config import DEFAULT, PAPER, AHAConfig, NeocortexConfig, ReplayConfig
from cscl.aha.hippocampus import Hippocampus, Recall
from cscl.aha.neocortex import Neocortex
from cscl.aha.plumbing.loading import load_encoder
from cscl.aha.plumbing.saving import SavedLearner, write_learner
from cscl.aha.plumbing.upgrading import UpgradedNeocortex, upgraded_config
from cscl.aha.prototypes import PrototypeNeocortex, recall_each_item
from cscl.aha.replay import perceived, replay
from cscl.aha.variants import CosineNeocortex
from cscl.aha.vision import Encoder, Percepts
from cscl.data.labels import Label, Labels, plain_label, read_labels
from cscl.data.pictures import ImagesLike
from cscl.devices import pick_device
from cscl.errors import CsclError, listing, require_choice

SYSTEMS = ("neocortex", "hippocampus")
Images = ImagesLike | Percepts | Sequence[Percepts]


class ContinualLearner:
    """Learns classes slowly (`fit`) or at once (`study`), and keeps them by sleeping.

    `images` is a sequence of paths, PIL images or arrays, or one of them alone, or what `perceive`
    returned. Labels are all strings or all integers, and come back as they went in.

    Every change is made to a copy that then replaces its system, so an interrupt changes nothing.
    """

    load_encoder = staticmethod(load_encoder)
    _sorts_classes = False  # whether new classes are added in sorted order, and not as they come

    def __init__(
        self,
        model: str | Path | nn.Module = "characters",
        config: AHAConfig | None = None,
        *,
        seed: int = 0,
        device: str | None = None,
        clean: bool = True,
        **parts: Any,
    ) -> None:
        """With no `config`: the paper's for the model "autoencoder", and otherwise the default.

        An `Encoder` that is passed as an object stays on its own device. Without `clean`, pictures
        of characters are only resized, and must be dark ink on white. `parts` may give the class of
        a `separator`, `completer` or `neocortex` of one's own, which is built as the stock one is.
        """
        if not isinstance(config, AHAConfig | None):
            raise CsclError(f"config must be an AHAConfig, such as aha.PAPER, not {config!r}.")
        self.arguments: dict[str, Any] = {"model": model, "config": config, "seed": seed}
        self.arguments |= {"device": device, "clean": clean, **parts}
        self.parts: dict[str, Any] = {name: part for name, part in parts.items() if part}
        for name, part in parts.items():
            require_choice("The name of a part", name, ("separator", "completer", "neocortex"))
            if isinstance(part, nn.Module):
                raise CsclError(f"Give the {name}'s class, and not one that is already made.")
        if not isinstance(model, Encoder):
            model = self.load_encoder(model).to(pick_device(device))
        self.encoder, self.clean = model, clean
        self.config = config or (PAPER if isinstance(self.encoder, SparseAutoencoder) else DEFAULT)
        looks = self.config.replay.noise == "pixels" or not self.config.hippocampus.feature_mapper
        if looks and not model.has_ink:
            raise CsclError("With no images, sleep needs a feature mapper and no pixel noise.")
        self.generator, self.seed = torch.Generator().manual_seed(seed), seed
        self.classes: list[Label] = []  # the neocortex's come first
        self.neocortex, self.hippocampus = self._empty_neocortex(), self._empty_hippocampus()
        self.outdated = False  # from a file of format 1, and upgraded when it next learns
        self._reminded: tuple[AnyNeocortex, Hippocampus, AnyNeocortex] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).keys() & SYSTEMS and not isinstance(value, UpgradedNeocortex):
            old, new = ([type(x), *map(type, x.children())] for x in (getattr(self, name), value))
            if old != new:
                raise CsclError(f"This {name} would not last. Give own parts to ContinualLearner.")
        super().__setattr__(name, value)

    def perceive(self, images: Images) -> Percepts:
        """Encode images once, to use them many times."""
        parts = images if isinstance(images, list | tuple) else [images]
        if not any(isinstance(part, Percepts) for part in parts):
            return self.encoder.read(images, self.clean)  # type: ignore[arg-type]
        if not isinstance(images, Percepts):
            images = Percepts.join([self.perceive(part) for part in parts])
        if not len(images):
            raise CsclError("No images were given.")
        if images.features.shape[1] != self.encoder.width:
            raise CsclError("These percepts are from another encoder. Perceive the images again.")
        return images

    def fit(self, images: Images, labels: Labels) -> Self:
        """Ordinary learning, straight into the neocortex. It adds to what is already known."""
        if self.hippocampus.items:
            raise CsclError("The hippocampus holds items. Call sleep() before fit().")
        percepts = self.perceive(images)
        classes, indices = self._index(labels, len(percepts))
        self._upgrade()
        neocortex = copy.deepcopy(self.neocortex)
        neocortex.fit(percepts.features, indices, len(classes), self.generator)
        self.classes, self.neocortex = classes, neocortex
        return self

    def study(self, images: Images, labels: Labels) -> Tensor:
        """One exposure to each image, into the hippocampus. Returns the separator's codes."""
        if isinstance(images, list | tuple):  # refuse before the slow work of encoding
            self.hippocampus.require_room(len(images))
        percepts = self.perceive(images)
        classes, indices = self._index(labels, len(percepts))
        hippocampus = copy.deepcopy(self.hippocampus)
        codes = hippocampus.study(percepts, indices, len(classes))
        self._upgrade()
        self.classes, self.hippocampus = classes, hippocampus
        return codes

    def recall(self, images: Images) -> Recall:
        """The activity of every stage of the hippocampus, with the images as cues."""
        return self.hippocampus.recall(self.perceive(images).features)

    def predict(self, images: Images) -> list[Label]:
        """The answer of both systems together."""
        return [self.classes[index] for index in self.predict_proba(images).argmax(1).tolist()]

    @torch.no_grad()
    def predict_proba(self, images: Images) -> Tensor:
        """(B, classes), in the order of `self.classes`."""
        neocortex, features = self._answerer(), self.perceive(images).features
        if not self.hippocampus.items:
            return neocortex(features).softmax(1)
        return together(self.config.mix, neocortex, self.hippocampus.recall(features), features)

    @torch.no_grad()
    def familiarity(self, images: Images) -> Tensor:
        """(B,) each image's cosine with the class that it is most like. Low means a stranger."""
        if not hasattr(self.neocortex, "similarity"):
            raise CsclError("A linear neocortex has no likeness of a class to judge by.")
        neocortex, features = self._answerer(), self.perceive(images).features
        cosines = neocortex.similarity(features)
        if self.hippocampus.items and self.config.mix != "pooled":
            recalled = perceived(self.hippocampus.recall(features), self.encoder)
            cosines = torch.cat([cosines, (recalled * features).sum(1, keepdim=True)], 1)
        return cosines.amax(1)

    def sleep(self) -> Self:
        """Replay into the neocortex, then empty the hippocampus."""
        list(self.sleeping())
        return self

    def sleeping(self) -> Iterator[AnyNeocortex]:
        """`sleep`, a step at a time. Until it ends, the learner itself is unchanged."""
        if not self.hippocampus.items:
            return
        self._upgrade()
        bedtime = self.neocortex, self.hippocampus
        neocortex, config = copy.deepcopy(self.neocortex), self.config.replay
        if isinstance(neocortex, Neocortex):
            for _ in replay(self.hippocampus, self.encoder, neocortex, config, self.generator):
                yield neocortex
        else:  # it takes no gradient steps, so it hears each item once
            items, labels = recall_each_item(self.hippocampus, self.encoder, config, self.generator)
            yield neocortex
            neocortex.fit(items.features, labels.argmax(1), labels.shape[1], self.generator)
            yield neocortex
        if bedtime != (self.neocortex, self.hippocampus):
            raise CsclError("The learner changed while it slept, which voids it. Sleep again.")
        self.neocortex, self.hippocampus = neocortex, self._empty_hippocampus()
        self._reminded = None

    def forget(self, label: Label) -> Self:
        """Remove a class from both systems."""
        return self._relabel(label, None)

    def rename(self, old: Label, new: Label) -> Self:
        """Give a class another name. If a class has that name already, the two become one."""
        return self._relabel(old, read_labels(new, 1, self.classes)[0])

    def without_hippocampus(self) -> Self:
        """A copy that knows only what has reached the neocortex."""
        lesioned = copy.copy(self)
        lesioned.neocortex = copy.deepcopy(self.neocortex)
        lesioned.generator = self.generator.clone_state()
        lesioned.classes = self.classes[: self.neocortex.classes]
        lesioned.hippocampus = self._empty_hippocampus()
        return lesioned

    def blank(self, **changes: Any) -> Self:
        """A learner that knows nothing, with this one's encoder and arguments but for `changes`."""
        changes.setdefault("model", self.encoder)
        return type(self)(**self.arguments | changes)

    def save(self, path: str | Path) -> None:
        """Both systems, slept or not, in one file that is written whole or not at all."""
        header = {
            "encoder": {"name": self.encoder.name, "sha256": self.encoder.fingerprint()},
            "config": asdict(self.config),
            "parts": self._part_names(),
            "items": self.hippocampus.items,
        } | {name: getattr(self, name) for name in ("classes", "seed", "clean", "outdated")}
        state = self.generator.get_state()
        write_learner(Path(path).expanduser(), header, self.neocortex, self.hippocampus, state)

    @classmethod
    def load(
        cls,
        path: str | Path,
        model: str | Path | nn.Module | None = None,
        *,
        device: str | None = None,
        **parts: Any,
    ) -> Self:
        """Give `model` if it has no name or has moved, and own `parts`. Others are refused."""
        saved = SavedLearner(Path(path).expanduser())
        model = saved.encoder_name() if model is None else model
        config, seed = None if saved.config == DEFAULT else saved.config, saved.header["seed"]
        learner = cls(model, config, seed=seed, device=device, clean=saved.header["clean"], **parts)
        saved.require_same(learner.encoder, learner._part_names())
        learner.neocortex = saved.restore(learner.neocortex, learner.hippocampus)
        learner.generator.set_state(saved.tensors["generator"])
        learner.classes, learner.outdated = saved.header["classes"], saved.header["outdated"]
        if learner.outdated:
            learner.arguments["config"] = upgraded_config(saved.config)
        return learner

    def _part_names(self) -> dict[str, str]:
        made = dict(self.hippocampus.named_children(), neocortex=self.neocortex)
        return {name: type(made[name]).__name__ for name in self.parts}

    def _answerer(self) -> AnyNeocortex:
        """The neocortex or, to pool the systems, a passing copy that has heard today's recalls."""
        if not self.classes:
            raise CsclError("Nothing has been learnt yet. Call fit() or study() first.")
        slow, fast = self.neocortex, self.hippocampus
        if not (fast.items and self.config.mix == "pooled"):
            return slow
        if not self._reminded or self._reminded[:2] != (slow, fast):
            (items, labels), reminded = self._recall_all(), copy.deepcopy(slow)
            reminded.fit(items.features, labels.argmax(1), len(self.classes), self.generator)
            self._reminded = slow, fast, reminded
        return self._reminded[2]

    def _relabel(self, old: Label, new: Label | None) -> Self:
        if (old := plain_label(old)) not in self.classes:
            known = listing(list(map(repr, self.classes))) or "none"
            raise CsclError(f"There is no class {old!r}. It knows {known}.")
        names = [new if name == old else name for name in self.classes]
        place = {x: i for i, x in enumerate(dict.fromkeys(x for x in names if x is not None))}
        neocortex, hippocampus = self.neocortex, self.hippocampus
        if len(place) < len(names):
            places = [-1 if name is None else place[name] for name in names]
            moves = torch.tensor(places, device=self.encoder.device)
            neocortex, hippocampus = copy.deepcopy(neocortex), self._restudied(moves, len(place))
            neocortex.regroup(moves[: neocortex.classes])
        self.classes, self.neocortex, self.hippocampus = list(place), neocortex, hippocampus
        self._reminded = None
        return self

    def _restudied(self, moves: Tensor, classes: int) -> Hippocampus:
        """A new hippocampus, which has studied what this one recalls, under the moved labels."""
        old, new = self.hippocampus, self._empty_hippocampus()
        if not old.items:
            return new
        items, labels = self._recall_all()
        if not (old.feature_mapper and len(items) == old.items and labels.amax(1).min() > 0.99):
            raise CsclError("This hippocampus cannot recall its items exactly. Call sleep() first.")
        labels = moves[labels.argmax(1)]
        if (kept := labels >= 0).any():
            new.study(items[kept], labels[kept], classes)
        return new

    def _recall_all(self) -> tuple[Percepts, Tensor]:
        """Each item in the hippocampus, and its labels. It leaves sleep's generator alone."""
        generator = torch.Generator().manual_seed(0)
        return recall_each_item(self.hippocampus, self.encoder, ReplayConfig(), generator)

    def _upgrade(self) -> None:
        if self.outdated and isinstance(self.neocortex, Neocortex):
            self.neocortex = UpgradedNeocortex(self.neocortex.weights.detach())
            self.config, self.outdated = upgraded_config(self.config), False

    def _empty_neocortex(self) -> AnyNeocortex:
        stock: type = PrototypeNeocortex
        if isinstance(config := self.config.neocortex, NeocortexConfig):
            stock = CosineNeocortex if config.cosine else Neocortex
        neocortex = self.parts.get("neocortex", stock)(self.encoder.width, config)
        if isinstance(neocortex, Neocortex) != isinstance(config, NeocortexConfig):
            raise CsclError("A subclass of Neocortex, and no other, needs a config like GRADUAL.")
        return neocortex.to(self.encoder.device)

    def _empty_hippocampus(self) -> Hippocampus:
        made = Hippocampus(self.encoder.width, self.config.hippocampus, self.seed, **self.parts)
        return made.to(self.encoder.device)

    def _index(self, labels: Labels, count: int) -> tuple[list[Label], Tensor]:
        """The class list with any new labels added, and each label's place in it."""
        labels = read_labels(labels, count, self.classes)
        order = self.classes + (sorted(labels) if self._sorts_classes else labels)
        places = {label: i for i, label in enumerate(dict.fromkeys(order))}
        return list(places), torch.tensor([places[x] for x in labels], device=self.encoder.device)
