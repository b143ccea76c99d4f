"""A training run on disk: validate each epoch, keep the best model, and resume after a kill.

out/best.safetensors   the Neocortex and the memory of the best epoch so far
out/last.safetensors   the latest epoch, with everything that resuming needs
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cscl.data import Catalogue, Episode, Episodes, Splits, Task, decode, open_catalogue
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.progress import progress
from cscl.resumable import claimed
from cscl.scamnet.backbone import Backbone
from cscl.scamnet.dualnet import DualNet
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.checkpoints import BEST, CHECKPOINT, LAST
from cscl.scamnet.plumbing.freezing import frozen_tokens
from cscl.scamnet.plumbing.run_folder import RunFolder
from cscl.scamnet.plumbing.token_cache import Inputs, embed_episodes
from cscl.scamnet.prototypes import Distance
from cscl.scamnet.recipes import Recipe
from cscl.scamnet.scoring import Logits, fit_lambda, score_episode
from cscl.scamnet.trainer import Trainer
from cscl.storage import add_prefix, read_file

VALIDATION_IMAGES = 50  # of each class, besides the shots, in a run with frozen blocks

log = logging.getLogger(__name__)


def train(
    start: Model,
    dataset: Splits,
    recipe: Recipe,
    out: Path,
    command: str = "",
    compiled: bool = False,
    clean: bool = True,
) -> Model:
    """Train from `start`, or go on with the run in `out`, and return the best model.

    Epoch 0 is `start` itself, so training that only does harm leaves it as the best. The result's
    `record["history"]` covers the whole run. `command` is stored in the checkpoints.
    """
    rule, distance = recipe.dualnet.memory_rule, recipe.dualnet.distance
    if callable(start.distance) and start.distance != distance:
        raise CsclError("Training uses the recipe's distance. Give yours to its DualNetConfig.")
    older_crop = _crop_of_an_older_run(out) if recipe.crop else None
    recipe = replace(recipe, crop=older_crop or recipe.crop)
    backbone = start.backbone.cropped(recipe.crop)
    start = replace(start, backbone=backbone, distance=distance, memory_rule=rule)
    catalogue, held_out = training_splits(dataset, backbone, clean)
    if recipe.trained_blocks:  # or validation would cost more than training
        held_out = held_out.thinned(VALIDATION_IMAGES + recipe.task.shots)
    Episodes(catalogue, recipe.task, recipe.steps, recipe.seed)  # refuse before decoding anything
    validation_task = Task(shots=recipe.task.shots).shrunk_to(held_out)
    episodes = Episodes(held_out, validation_task, recipe.validation_episodes, recipe.seed)
    with claimed(out):
        run = RunFolder(out, BEST, start, catalogue, held_out, recipe_settings(recipe), command)
        size = backbone.config.stored_size
        trainer = Trainer(backbone, decode(catalogue, size), recipe, compiled)
        net, history = trainer.net, run.history
        model = run.begin(trainer, start, memory_classes=catalogue.classes, older_crop=older_crop)
        images = decode(held_out, size)
        validation_images: Inputs = images
        if (blocks := recipe.trained_blocks) and len(history) <= recipe.epochs:
            twice = [episode.indices for episode in episodes] * 2  # every epoch wants them again
            validation_images = frozen_tokens(net.kept_backbone, blocks, images, twice)

        for epoch in range(len(history), recipe.epochs + 1):
            loss, steps = None, recipe.episodes
            if epoch:
                loss, _ = run.epoch(trainer.run(steps), steps, lambda activity: activity.loss, net)
            logits = validate(net.kept_backbone, validation_images, episodes, distance)
            learnt = net.lambda_.item()
            refit = recipe.refit_lambda and recipe.dualnet.class_token
            model = replace(model, lambda_=fit_lambda(logits) if refit else learnt)
            accuracy = Estimate.of([one.accuracy(one.joint(model.lambda_)) for one in logits])
            is_best = all(accuracy.mean > earlier["accuracy"] for earlier in history)
            history.append(dict(epoch=epoch, loss=loss, **accuracy.as_json(), learnt_lambda=learnt))
            if is_best:  # first, so that a kill between the two writes only repeats this epoch
                run.write(BEST, model, add_prefix("memory", net.memory.state_dict()))
            run.write(LAST, model, trainer.state())
            report = f"loss {loss:.3f}, " if epoch else ""
            report += f"validation {accuracy}% ({validation_task})" + ", the best so far" * is_best
            log.info("Epoch %d of %d: %s", epoch, recipe.epochs, report)
        return run.result()


def recipe_settings(recipe: Recipe) -> dict[str, Any]:
    """The crop is among the backbone's settings, and only a net of one's own is named."""
    unnamed = ("crop", "net") if recipe.net is DualNet else ("crop",)
    return {name: x for name, x in asdict(recipe).items() if name not in unnamed}


def _crop_of_an_older_run(out: Path) -> float | None:
    """Up to version 0.3.0, `paper` cropped only in the command. Such a run ends as it began."""
    with suppress(CsclError):  # there is no run, or resuming will say what is wrong with it
        header = read_file(out / LAST, CHECKPOINT)[1]
        return header["record"].get("older_crop", header["backbone"]["crop"])
    return None


def training_splits(dataset: Splits, backbone: Backbone, clean: bool) -> list[Catalogue]:
    """The training classes and the validation classes, as this backbone reads them."""
    return [open_catalogue(dataset, x).for_model(backbone.is_grey, clean) for x in ("train", "val")]


def validate(
    backbone: Backbone, images: Inputs, episodes: Sequence[Episode], distance: Distance = "cosine"
) -> list[Logits]:
    embedded = progress(embed_episodes(backbone, images, episodes), "Validating", len(episodes))
    return [score_episode(*pair, backbone.temperature, distance) for pair in embedded]
