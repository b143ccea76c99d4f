"""A pretraining run on disk.

out/last.safetensors         the latest epoch, with everything that resuming needs
out/pretrained.safetensors   the backbone, once the last epoch is done
"""

import copy
import logging
import math
from dataclasses import asdict, replace
from pathlib import Path

from cscl.data import Episodes, Splits, Task, decode
from cscl.estimates import Estimate
from cscl.resumable import claimed
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.checkpoints import LAST, PRETRAINED
from cscl.scamnet.plumbing.run_folder import RunFolder
from cscl.scamnet.plumbing.train_on_disk import training_splits, validate
from cscl.scamnet.pretraining.pretrainer import Pretrainer
from cscl.scamnet.pretraining.recipes import Recipe
from cscl.scamnet.pretraining.reconstruction import Reconstructor
from cscl.scamnet.pretraining.vitals import Vitals

VALIDATIONS = 10  # in a run, at most, after the one of the starting weights
SOURCE_SIDE = 256 / 224  # views are cut from an image a little larger than they are

log = logging.getLogger(__name__)


def pretrain(
    start: Model,
    dataset: Splits,
    recipe: Recipe,
    out: Path,
    command: str = "",
    micro_batch: int | None = None,
    compiled: bool = False,
    clean: bool = True,
) -> Model:
    """Pretrain on the training classes' images, or go on with the run in `out`.

    The result is the last epoch. Few-shot accuracy on validation classes is recorded, as a sign of
    progress, and chooses nothing.
    """
    catalogue, held_out = training_splits(dataset, start.backbone, clean)
    task = Task().shrunk_to(held_out)
    episodes = Episodes(held_out, task, recipe.validation_episodes, recipe.seed)
    with claimed(out):
        run = RunFolder(out, PRETRAINED, start, catalogue, held_out, asdict(recipe), command)
        images = decode(catalogue, round(SOURCE_SIDE * start.backbone.config.image_size))
        validation_images = decode(held_out, start.backbone.config.stored_size)
        trainer = Pretrainer(start.backbone, images, recipe, micro_batch, compiled)
        net = trainer.net
        model = run.begin(trainer, start, cost=trainer.cost)

        for epoch in range(len(run.history), recipe.epochs + 1):
            entry: dict[str, float | None] = {"epoch": epoch}
            report = []
            if epoch:
                steps = trainer.steps_an_epoch
                loss, means = run.epoch(trainer.run(steps), steps, lambda means: means["loss"], net)
                vitals = replace(Vitals.of(means), loss=loss)
                entry |= asdict(vitals) | {"collapsed": bool(vitals.collapse)}
                report += [f"{k.replace('_', ' ')} {v:.3f}" for k, v in asdict(vitals).items() if v]
                if vitals.collapse and epoch > min(recipe.warmup, recipe.epochs - 1):
                    log.warning("Collapse, or nothing learnt yet: %s.", vitals.collapse)
            if epoch % math.ceil(recipe.epochs / VALIDATIONS) == 0 or epoch == recipe.epochs:
                backbone = copy.deepcopy(net.kept_backbone).eval()
                logits = validate(backbone, validation_images, episodes, model.distance)
                score = Estimate.of([one.accuracy(one.joint(model.lambda_)) for one in logits])
                entry |= score.as_json()
                report.append(f"validation {score}% ({task})")
            run.history.append(entry)
            if epoch == recipe.epochs:
                run.write(PRETRAINED, model, net.extras() if isinstance(net, Reconstructor) else {})
            run.write(LAST, model, trainer.state())
            log.info("Epoch %d of %d: %s", epoch, recipe.epochs, ", ".join(report))
        return run.result()
