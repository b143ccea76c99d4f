"""Many short runs on the top blocks of one pretrained ViT, whose frozen blocks run only once."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from cscl.data import Episodes, ImageSet, Task, decode, open_catalogue
from cscl.errors import CsclError
from cscl.files import write_whole
from cscl.progress import progress
from cscl.resumable import require_same_settings
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.experiments.ablation import Study
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.freezing import frozen_tokens
from cscl.scamnet.plumbing.run_folder import run_settings
from cscl.scamnet.plumbing.token_cache import TokenStore
from cscl.scamnet.plumbing.train_on_disk import recipe_settings, training_splits, validate
from cscl.scamnet.prototypes import Distance
from cscl.scamnet.recipes import Recipe
from cscl.scamnet.scoring import Logits, fit_lambda
from cscl.scamnet.trainer import Trainer

VALIDATION = Task(queries=5), 400  # episodes
SCORES_FORMAT = 1
# The paper's optimiser, on small episodes, with a rate that falls to zero at the end.
TOP = Recipe(task=Task(ways=10, shots=1, queries=1), cosine_span=1.0, trained_blocks=2)


@dataclass(frozen=True)
class TopStudy(Study):
    """A run is short and a ViT is large, so `out` keeps each run's scores and not its weights."""

    preset: Recipe = TOP
    stores: dict[tuple[Backbone, str], TokenStore] = field(default_factory=dict, repr=False)

    def run(self, name: str, start: Model, recipe: Recipe, carry: bool) -> dict[str, list[float]]:
        def train_and_test() -> dict[str, list[float]]:
            trainer, distance = self.trainer(start, recipe), recipe.dualnet.distance
            for _ in progress(trainer.run(recipe.steps), "Training", recipe.steps):
                pass
            kept, lambda_ = trainer.net.kept_backbone, 0.0
            if recipe.dualnet.class_token:
                lambda_ = fit_lambda(self.validate(start, kept, distance))
            model = Model(name, kept, lambda_, distance, memory_rule=recipe.dualnet.memory_rule)
            return self.test(name, model, carry, self.frozen(start, "test"))

        return self.once(name, start, recipe, train_and_test)

    def trainer(self, start: Model, recipe: Recipe) -> Trainer:
        images = self.images(start, "train")
        return Trainer(start.backbone, images, recipe, frozen=self.frozen(start, "train"))

    def validate(self, start: Model, net: Backbone, distance: Distance = "cosine") -> list[Logits]:
        """One of a trainer's networks, on the same validation episodes every time."""
        (task, count), catalogue = VALIDATION, self.images(start, "val").catalogue
        episodes = Episodes(catalogue, task.shrunk_to(catalogue), count)
        return validate(net, self.frozen(start, "val"), episodes, distance)

    def once(self, name: str, start: Model, recipe: Recipe, measure: Callable[[], Any]) -> Any:
        """What `measure` gives, unless this run's file already holds it."""
        path = self.out / f"{name}-{recipe.seed}.json"
        for split in ("val", "test"):
            start.require_unseen(open_catalogue(self.dataset, split))
        settings = recipe_settings(recipe) | {"test_episodes": self.episodes}
        catalogue, held_out = training_splits(self.dataset, start.backbone, clean=True)
        settings = run_settings(start, catalogue, held_out, settings)
        if not path.exists():
            kept = {"format_version": SCORES_FORMAT, "settings": settings, "scores": measure()}
            write_whole(path, json.dumps(kept).encode())
        try:
            kept = json.loads(path.read_bytes())
            require_same_settings(kept["settings"], settings, path)
            return kept["scores"]
        except (json.JSONDecodeError, KeyError) as error:
            raise CsclError(f"{path} is damaged. Delete it, and its run is repeated.") from error

    def images(self, start: Model, split: str) -> ImageSet:
        catalogue = open_catalogue(self.dataset, split).for_model(start.backbone.is_grey)
        return decode(catalogue, start.backbone.config.stored_size)

    def frozen(self, start: Model, split: str) -> TokenStore:
        if (key := (start.backbone, split)) not in self.stores:
            images, blocks = self.images(start, split), self.preset.trained_blocks
            twice = [torch.arange(len(images))] * 2  # so that all are worth keeping
            self.stores[key] = frozen_tokens(start.backbone, blocks, images, twice)
        return self.stores[key]
