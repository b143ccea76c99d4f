"""`cscl train`."""

import logging
from typing import Annotated, Literal

from typer import Context, Option

from cscl.cli import common

Count = Annotated[int | None, Option(help="Of a training episode.")]

log = logging.getLogger(__name__)


def train(
    context: Context,
    dataset: common.Dataset,
    out: common.Out,
    model: Annotated[
        str | None,
        Option(help="tiny, omniglot, photos, a timm name or a checkpoint.  [default: tiny]"),
    ] = None,
    preset: Annotated[
        Literal["scratch", "finetune", "paper"] | None,
        Option(
            help="Sets every option below.  [default: scratch for random weights and for a tiny "
            "ViT from cscl pretrain, else finetune]"
        ),
    ] = None,
    ways: Count = None,
    shots: Count = None,
    queries: Count = None,
    epochs: int | None = None,
    episodes: Annotated[int | None, Option(help="Training episodes an epoch.")] = None,
    validation_episodes: int | None = None,
    learning_rate: float | None = None,
    trained_blocks: common.TrainedBlocks = None,
    flips: Annotated[bool | None, Option(help="Mirror half of the images.")] = None,
    class_vectors: Annotated[
        bool | None, Option(help="Also learn to name every training class.")
    ] = None,
    clutter: Annotated[
        float | None,
        Option(min=0, max=1, help="Share of episodes whose queries lie among other characters."),
    ] = None,
    neocortex: Annotated[bool | None, Option(help="Without it, a single net.")] = None,
    decay: Annotated[float | None, Option(help="Of the Neocortex's moving average.")] = None,
    consistency: Literal["mse", "logits", "kl", "none"] | None = None,
    class_token: Annotated[bool | None, Option(help="Without it, the patch head alone.")] = None,
    memory: Annotated[bool | None, Option(help="The long-term memory of training classes.")] = None,
    distance: Literal["cosine", "euclidean", "manhattan"] | None = None,
    learn_lambda: Annotated[bool | None, Option(help="Without it, lambda stays at 0.2.")] = None,
    image_size: common.ImageSize = None,
    random_weights: common.RandomWeights = False,
    clean: common.Clean = True,
    bfloat16: common.Bfloat16 = False,
    compiled: common.Compiled = False,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Train SCAM-Net's dual-net on a data set's training classes."""
    from dataclasses import replace
    from functools import partial

    from cscl import distributed, scamnet
    from cscl.data import Episodes, open_catalogue
    from cscl.devices import pick_device
    from cscl.scamnet.plumbing.checkpoints import BEST
    from cscl.scamnet.plumbing.choosing import as_begun, choose_recipe
    from cscl.scamnet.plumbing.freezing import blocks_below
    from cscl.scamnet.plumbing.loading import PAPER_ARCHITECTURE, on_hub

    pick_device(device)  # refuse before any download
    catalogue = open_catalogue(dataset, "train")
    if preset == "paper" and model is None:
        model, random_weights = PAPER_ARCHITECTURE, True
        log.warning("Starting from random weights. The paper starts from iBOT's: give --model.")
    load = partial(scamnet.load_model, model or "tiny", image_size, seed=seed)
    load = partial(load, channels=catalogue.channels)
    waits = on_hub(model) and not random_weights  # a download, until the episodes are checked
    start = load(random_weights=random_weights or waits)
    recipe = choose_recipe(preset, start, random_weights, catalogue, shots, trained_blocks)
    recipe = common.with_options(recipe, context.params)
    recipe = replace(recipe, refit_lambda=recipe.refit_lambda and recipe.dualnet.learn_lambda)
    start, recipe = as_begun(out, common.command_line(), start, recipe)
    Episodes(catalogue, recipe.task, recipe.steps, seed)
    if recipe.trained_blocks:
        blocks_below(start.backbone, recipe.trained_blocks)
    start = load() if waits else start
    with distributed.joined(device) as where:
        start.backbone.place(where, bfloat16)
        trained = scamnet.train(start, dataset, recipe, out, common.command_line(), compiled, clean)
        if distributed.rank():
            return
    history = trained.record["history"]
    best = max(history, key=lambda epoch: epoch["accuracy"])
    if json:
        summary = {"checkpoint": str(out / BEST), "lambda": trained.lambda_, "history": history}
        common.print_json({key: best[key] for key in ("accuracy", "ci95", "epoch")} | summary)
    else:
        print(f"{out / BEST}: epoch {best['epoch']}, {best['accuracy']:.1f}% on validation classes")
