"""`cscl pretrain`."""

from typing import Annotated, Literal

from typer import Context, Option

from cscl.cli import common


def pretrain(
    context: Context,
    dataset: common.Dataset,
    out: common.Out,
    model: Annotated[
        str | None,
        Option(
            help="tiny, a timm name (its architecture, with random weights), or a checkpoint to go "
            "on from.  [default: tiny, or ViT-S/16 for the paper preset]"
        ),
    ] = None,
    preset: Annotated[
        Literal["characters", "photographs", "paper"] | None,
        Option(help="[default: characters for glyphs and omniglot, else photographs]"),
    ] = None,
    objective: Literal["ibot", "pixels"] = "ibot",
    epochs: Annotated[int | None, Option(help="Passes over the training images.")] = None,
    batch_size: Annotated[int | None, Option(help="Images a step, over all processes.")] = None,
    micro_batch: Annotated[
        int | None, Option(help="Images in memory at once. Lower it if memory runs out.")
    ] = None,
    learning_rate: Annotated[float | None, Option(help="The peak, for a batch of 256.")] = None,
    validation_episodes: int | None = None,
    centring: Annotated[bool | None, Option(help="Of the teacher's logits.")] = None,
    sharpening: Annotated[bool | None, Option(help="The teacher's lower temperature.")] = None,
    image_size: common.ImageSize = None,
    clean: common.Clean = True,
    bfloat16: common.Bfloat16 = False,
    compiled: common.Compiled = False,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Pretrain a ViT without labels, on a data set's training classes."""
    from cscl import distributed
    from cscl.data import open_catalogue
    from cscl.scamnet import load_model, pretraining
    from cscl.scamnet.plumbing.checkpoints import PRETRAINED
    from cscl.scamnet.plumbing.choosing import as_begun
    from cscl.scamnet.plumbing.loading import PAPER_ARCHITECTURE, on_hub

    catalogue = open_catalogue(dataset, "train")
    channels = 1 if preset == "characters" else catalogue.channels
    recipe = pretraining.PRESETS[preset or ("characters" if channels == 1 else "photographs")]
    recipe = recipe.for_pixels() if objective == "pixels" else recipe
    recipe = common.with_options(recipe, context.params)
    model = model or (PAPER_ARCHITECTURE if preset == "paper" else "tiny")
    start = load_model(
        model, image_size, random_weights=on_hub(model), seed=seed, channels=channels
    )
    command = common.command_line()
    start, recipe = as_begun(out, command, start, recipe)
    with distributed.joined(device) as where:
        start.backbone.place(where, bfloat16)
        trained = pretraining.pretrain(
            start, dataset, recipe, out, command, micro_batch, compiled, clean
        )
        if distributed.rank():
            return
    history = trained.record["history"]
    last = history[-1]
    if json:
        summary = {key: last[key] for key in ("accuracy", "ci95", "collapsed")}
        common.print_json(summary | {"checkpoint": str(out / PRETRAINED), "history": history})
    else:
        verdict = ". It has collapsed, or has not begun to learn." * last["collapsed"]
        print(f"{out / PRETRAINED}: {last['accuracy']:.1f}% on validation classes{verdict}")
