"""A hippocampus that catches the day, and a neocortex that learns to see from its replay."""

import copy
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from cscl.aha import Hippocampus, Percepts, Recall
from cscl.aha.plumbing.saving import put_tensors
from cscl.data.labels import Label, Labels, read_labels
from cscl.data.pictures import ImagesLike
from cscl.devices import pick_device
from cscl.errors import CsclError
from cscl.lifetime.config import LifetimeConfig
from cscl.lifetime.episodes import dream_everything, worth_keeping
from cscl.lifetime.neocortex import SlowNeocortex
from cscl.storage import add_prefix, read_file, take_prefix, write_file

Images = ImagesLike | Percepts
LIFETIME_FILE = "saved lifetime learner"


class LifetimeLearner:
    """Starts from random weights. `study` changes the hippocampus, and only `sleep` the neocortex.

    Images and labels are as for `ContinualLearner`. Every change is made to a copy that then
    replaces its system, so an interrupt changes nothing.
    """

    def __init__(
        self,
        config: LifetimeConfig | None = None,
        *,
        seed: int = 0,
        device: str | None = None,
        clean: bool = True,
    ) -> None:
        """Without `clean`, pictures are only made grey and resized, and should be dark on white."""
        if not isinstance(config, LifetimeConfig | None):
            raise CsclError(f"config must be a LifetimeConfig, not {config!r}.")
        self.config, self.seed, self.clean = config or LifetimeConfig(), seed, clean
        self.generator = torch.Generator().manual_seed(seed)
        self.neocortex = SlowNeocortex(self.config, seed).to(where := pick_device(device))
        self.hippocampus = self._empty_hippocampus()
        self.classes: list[Label] = []  # the neocortex's come first
        # The class and the code of each item that has been studied since the last sleep.
        self.today: list[int] = []
        self.codes = torch.zeros(0, self.config.hippocampus.separator.units, device=where)

    def perceive(self, images: Images) -> Percepts:
        """Ink, and its features as the neocortex sees it now. Older percepts are seen afresh."""
        network = self.neocortex.slow
        if not isinstance(images, Percepts):
            return network.read(images, self.clean)
        if not len(images):
            raise CsclError("No images were given.")
        return network.encode(images.ink.to(network.device))

    def study(self, images: Images, labels: Labels) -> Tensor:
        """One exposure to each image. Older items make way if need be. Returns the codes."""
        if isinstance(images, list | tuple):  # refuse before the slow work of reading
            self._require_room(len(images))
        percepts = self.perceive(images)
        self._require_room(len(percepts))
        classes, indices = self._index(labels, len(percepts))
        hippocampus, earlier = self._with_room_for(len(percepts))
        codes = hippocampus.study(percepts, indices, len(classes))
        self.classes, self.hippocampus = classes, hippocampus
        self.today, self.codes = self.today + indices.tolist(), torch.cat([earlier, codes])
        return codes

    def sleep(self) -> Self:
        """Replay old and new to the neocortex, and make room for another day like this one."""
        list(self.sleeping())
        return self

    def sleeping(self) -> Iterator[SlowNeocortex]:
        """`sleep`, a step at a time. Until it ends, the learner itself is unchanged."""
        if not self.hippocampus.items:
            return
        bedtime, neocortex = (self.neocortex, self.hippocampus), copy.deepcopy(self.neocortex)
        ink, labels = dream_everything(self.hippocampus, self.generator)
        if self.config.steps:
            today = self._is_today()
            replayed = today[labels] | (self.config.recent < 1 or not self.today)
            for _ in neocortex.learn(ink[replayed], labels[replayed], today, self.generator):
                yield neocortex
        capacity = self.config.capacity
        kept = worth_keeping(labels, capacity - min(len(self.today), capacity // 2))
        hippocampus = self._reconsolidated(ink[kept], labels[kept], neocortex)
        if bedtime != (self.neocortex, self.hippocampus):
            raise CsclError("The learner changed while it slept, which voids it. Sleep again.")
        self.neocortex, self.hippocampus = neocortex, hippocampus
        self.today, self.codes = [], self.codes[:0]

    def recall(self, images: Images) -> Recall:
        """The activity of every stage of the hippocampus, with the images as cues."""
        return self.hippocampus.recall(self.perceive(images).features)

    def predict(self, images: Images) -> list[Label]:
        """The answer of both systems together."""
        return [self.classes[index] for index in self.predict_proba(images).argmax(1).tolist()]

    def predict_proba(self, images: Images) -> Tensor:
        """(B, classes), in the order of `self.classes`. A recall competes with the neocortex."""
        if not self.classes:
            raise CsclError("Nothing has been learnt yet. Call study() first.")
        features = self.perceive(images).features
        unlearnt = len(self.classes) - self.neocortex.classes
        cosines = pad(self.neocortex.similarity(features), (0, unlearnt), value=-2)
        if recalled := self._recalled(features):
            labels, likeness = recalled
            episode = torch.where(one_hot(labels, len(self.classes)) > 0, likeness[:, None], -2)
            cosines = cosines.maximum(episode - self.config.doubt)
        return (self.config.scale * cosines).softmax(1)

    def without_hippocampus(self) -> Self:
        """A copy that knows only what has reached the neocortex."""
        lesioned = copy.copy(self)
        lesioned.neocortex = copy.deepcopy(self.neocortex)
        lesioned.generator = self.generator.clone_state()
        lesioned.classes = self.classes[: self.neocortex.classes]
        lesioned.today, lesioned.codes = [], self.codes[:0]
        lesioned.hippocampus = self._empty_hippocampus()
        return lesioned

    def save(self, path: str | Path) -> None:
        """Both systems, slept or not, in one file that is written whole or not at all."""
        tensors = {"generator": self.generator.get_state(), "codes": self.codes}
        for name in ("neocortex", "hippocampus"):
            tensors |= add_prefix(name, getattr(self, name).state_dict())
        header = {name: getattr(self, name) for name in ("seed", "clean", "classes", "today")}
        header |= {"config": asdict(self.config), "items": self.hippocampus.items}
        write_file(Path(path).expanduser(), LIFETIME_FILE, tensors, header)

    @classmethod
    def load(cls, path: str | Path, *, device: str | None = None) -> Self:
        tensors, header = read_file(Path(path).expanduser(), LIFETIME_FILE)
        config = LifetimeConfig(**header["config"])
        learner = cls(config, seed=header["seed"], device="cpu", clean=header["clean"])
        for name in ("neocortex", "hippocampus"):
            put_tensors(take_prefix(name, tensors), getattr(learner, name))
            getattr(learner, name).to(pick_device(device), memory_format=torch.channels_last)
        learner.generator.set_state(tensors["generator"])
        learner.classes, learner.today = header["classes"], header["today"]
        learner.hippocampus.items = header["items"]
        learner.codes = tensors["codes"].to(pick_device(device))
        return learner

    def _recalled(self, features: Tensor) -> tuple[Tensor, Tensor] | None:
        """The class (B,) of the item that each cue brings to mind, and its cosine with the cue."""
        if not self.hippocampus.items:
            return None
        recall = self.hippocampus.recall(features)
        assert recall.features is not None
        return recall.labels.argmax(1), (recall.features * features).sum(1)

    def _with_room_for(self, items: int) -> tuple[Hippocampus, Tensor]:
        """A copy of the hippocampus that has dropped older items if it must, and today's codes."""
        room = self.config.capacity - items
        if self.hippocampus.items <= room:
            return copy.deepcopy(self.hippocampus), self.codes
        ink, labels = dream_everything(self.hippocampus, self.generator, but=self.codes)
        kept = worth_keeping(labels, room - len(self.today))
        hippocampus = self._reconsolidated(ink[kept], labels[kept], self.neocortex)
        if not self.today:
            return hippocampus, self.codes
        recall = self.hippocampus.complete(self.codes)
        seen = self.neocortex.slow.encode(recall.image.clamp(0, 1))
        return hippocampus, hippocampus.study(seen, recall.labels.argmax(1), len(self.classes))

    def _reconsolidated(self, ink: Tensor, labels: Tensor, neocortex: SlowNeocortex) -> Hippocampus:
        """A new hippocampus, which has studied the recalled images as `neocortex` now sees them.

        Features drift as the neocortex learns, so the old ones would soon be no use as cues.
        """
        hippocampus = self._empty_hippocampus()
        if len(ink):
            hippocampus.study(neocortex.slow.encode(ink), labels, len(self.classes))
        return hippocampus

    def _empty_hippocampus(self) -> Hippocampus:
        made = Hippocampus(self.config.width, self.config.hippocampus, self.seed)
        return made.to(self.neocortex.slow.device)

    def _is_today(self) -> Tensor:
        """(classes,) True for those studied since the last sleep."""
        studied = set(self.today)
        flags = [index in studied for index in range(len(self.classes))]
        return torch.tensor(flags, device=self.neocortex.slow.device)

    def _require_room(self, items: int) -> None:
        if len(self.today) + items > self.config.capacity:
            raise CsclError(
                f"A day of {len(self.today) + items} items is too many for a hippocampus of "
                f"{self.config.capacity}. Study fewer between sleeps, or raise the capacity."
            )

    def _index(self, labels: Labels, count: int) -> tuple[list[Label], Tensor]:
        """The class list with any new labels added, and each label's place in it."""
        labels = read_labels(labels, count, self.classes)
        places = {label: i for i, label in enumerate(dict.fromkeys(self.classes + labels))}
        device = self.neocortex.slow.device
        return list(places), torch.tensor([places[x] for x in labels], device=device)
