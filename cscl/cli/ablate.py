"""`cscl ablate`: what each part of SCAM-Net, and its pretraining, adds."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from cscl.cli import common

if TYPE_CHECKING:
    from cscl.data import Splits
    from cscl.scamnet import Model
    from cscl.scamnet.experiments.ablation import Study

app = typer.Typer(help="Measure what each part of SCAM-Net adds.", no_args_is_help=True)

Out = Annotated[Path, common.folder_option("Holds the runs, which are resumed.")]
Steps = Annotated[int, Option(min=1, help="Training episodes in each run.")]
Seeds = Annotated[int, Option(min=1, help="Runs of each variant, from --seed upwards.")]
Episodes = Annotated[int, Option(min=1, help="Test episodes.")]
Images = Annotated[int | None, Option(min=6, help="Use only so many images of each class.")]


@app.command()
def parts(
    out: Out,
    dataset: common.Dataset = "omniglot",
    model: Annotated[str, Option(help="Every run starts from it.")] = "omniglot-ibot",
    image_size: common.ImageSize = None,
    trained_blocks: common.TrainedBlocks = None,
    learning_rate: Annotated[
        float | None, Option(help="[default: the paper's for top blocks, else scratch's]")
    ] = None,
    images: Images = None,
    steps: Steps = 600,
    seeds: Seeds = 3,
    episodes: Episodes = 600,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """The paper's Tables 3, 5 and 6 and Figure 3: eight variants, each trained and tested."""
    from cscl.scamnet.experiments import ablation

    splits = _splits(dataset, images)
    start = load_placed(model, device, image_size=image_size)
    study = _study(
        splits,
        start,
        trained_blocks,
        learning_rate,
        out,
        steps,
        range(seed, seed + seeds),
        episodes,
    )
    _report(ablation.parts(study, start) | about_run(start, splits, seed) | {"steps": steps}, json)


@app.command()
def sweep(
    out: Out,
    dataset: common.Dataset = "cifar-fs",
    model: Annotated[str, Option(help="A pretrained ViT.")] = "vit_small_patch16_224.dino",
    image_size: common.ImageSize = None,
    trained_blocks: Annotated[int, Option(min=1, help="Of the ViT's top blocks.")] = 2,
    images: Images = None,
    steps: Steps = 400,
    seeds: Seeds = 3,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """When each part helps: four learning rates and four lengths, on validation classes."""
    from cscl.scamnet.experiments import sweep

    splits = _splits(dataset, images)
    start = load_placed(model, device, image_size=image_size)
    study: Any = _study(splits, start, trained_blocks, None, out, steps, range(seed, seed + seeds))
    result = sweep.sweep(study, start)
    if json:
        common.print_json(result | about_run(start, splits, seed, "val"))
        return
    rates = {f"{rate:g}": index for index, rate in enumerate(result["rates"])} | {"each best": None}
    for name in sweep.EFFECTS:
        print(f"{name:<12}", *(f"{length:>8} episodes" for length in result["lengths"]))
        for label, rate in rates.items():
            gains = (sweep.effect(result, name, rate, x) for x in range(len(result["lengths"])))
            print(f"  {label:<10}", *(f"{gain:+.2f}".rjust(17) for gain in gains))
    print("Gains in points by learning rate, with 95% intervals over training seeds.")


@app.command()
def starts(
    out: Out,
    dataset: common.Dataset = "omniglot",
    ibot: Annotated[str, Option(help="From cscl pretrain.")] = "omniglot-ibot",
    pixels: Annotated[str, Option(help="From --objective pixels.")] = "omniglot-pixels",
    steps: Steps = 600,
    seeds: Seeds = 3,
    episodes: Episodes = 600,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Fine-tune from iBOT, pixel reconstruction and random weights, also at equal compute."""
    from cscl.scamnet.experiments import ablation

    models = {"ibot": load_placed(ibot, device), "pixels": load_placed(pixels, device)}
    study = _study(
        dataset, models["ibot"], 0, None, out, steps, range(seed, seed + seeds), episodes
    )
    result = ablation.starts(study, models)
    _report(result | about_run(models["ibot"], dataset, seed) | {"steps": steps}, json)


@app.command()
def prior(
    dataset: common.Dataset = "omniglot",
    model: Annotated[str, Option(help="From cscl train.")] = "omniglot",
    ways: int = 5,
    episodes: Episodes = 2500,
    bfloat16: common.Bfloat16 = False,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Regulate one-shot test classes by the memory of the training classes alone."""
    from cscl.data import Task, open_catalogue
    from cscl.scamnet.experiments.prior import regulate_by_training_classes, training_memory

    memory, loaded = training_memory(model), load_placed(model, device, bfloat16)
    task = Task(ways, queries=Task().shrunk_to(open_catalogue(dataset, "test")).queries)
    outcome = regulate_by_training_classes(loaded, memory, dataset, task, episodes, seed)
    if json:
        scores = {name: getattr(outcome, name).as_json() for name in ("before", "after", "gain")}
        rest = {"rule": outcome.rule, "ways": ways} | about_run(loaded, dataset, seed)
        common.print_json(scores["after"] | scores | rest)
    else:
        print(f"Chosen on validation classes: {outcome.rule}")
        print(f"{task}: {outcome.before} % without, {outcome.after} % with: {outcome.gain:+.2f}")


@app.command()
def speed(
    model: Annotated[str, Option(help="Gives only its architecture.")] = "vit_small_patch16_224",
    steps: Annotated[int, Option(min=2, help="Timed steps of each.")] = 5,
    bfloat16: common.Bfloat16 = False,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """The paper's Table 4: training steps a second, with one network and with two."""
    from cscl.estimates import Estimate
    from cscl.provenance import provenance
    from cscl.scamnet.experiments.speed import step_seconds

    backbone = load_placed(model, device, bfloat16, random_weights=True, seed=seed).backbone
    single, dual = step_seconds(backbone, steps, seed)
    columns = {"single_net": 1 / single, "dual_net": 1 / dual, "ratio": dual / single}
    result = {name: Estimate.of(values) for name, values in columns.items()}
    if json:
        about = provenance(common.command_line(), seed, "glyphs (synthetic)", backbone.device)
        common.print_json(result | about)
    else:
        print("Steps a second: single {single_net:.3f}, dual {dual_net:.3f}".format(**result))
        print(f"A dual-net step takes {result['ratio']:.2f} times as long.")


def load_placed(name: str, device: str | None, bfloat16: bool = False, **options: Any) -> "Model":
    from cscl.devices import pick_device
    from cscl.scamnet import load_model

    model = load_model(name, **options)
    model.backbone.place(pick_device(device), bfloat16)
    return model


def _splits(dataset: str, images: int | None) -> "Splits":
    from cscl.data import open_catalogue

    if images is None:
        return dataset
    return {x: open_catalogue(dataset, x).thinned(images) for x in ("train", "val", "test")}


def _study(
    dataset: "Splits", start: "Model", blocks: int | None, rate: float | None, *settings: Any
) -> "Study":
    """A study of a ViT's top blocks, or else of all the weights, with the preset `scratch`."""
    from dataclasses import replace

    from cscl.data import open_catalogue
    from cscl.scamnet.experiments.ablation import Study
    from cscl.scamnet.experiments.top_blocks import TopStudy
    from cscl.scamnet.plumbing.choosing import choose_recipe

    choose = partial(
        choose_recipe, start=start, random=False, catalogue=open_catalogue(dataset, "train")
    )
    blocks = choose(None).trained_blocks if blocks is None else blocks
    study = TopStudy(dataset, *settings) if blocks else Study(dataset, *settings)
    preset = study.preset if blocks else choose("scratch")
    changes = {"trained_blocks": blocks, "learning_rate": rate}
    return replace(study, preset=common.with_options(preset, changes))


def about_run(model: "Model", dataset: "Splits", seed: int, split: str = "test") -> dict[str, Any]:
    from cscl.data import open_catalogue
    from cscl.provenance import provenance

    data = str(open_catalogue(dataset, split))
    about = provenance(common.command_line(), seed, data, model.backbone.device)
    return {"outside_pretraining": model.outside_pretraining} | about


def _report(result: dict[str, Any], json: bool) -> None:
    from cscl.estimates import Estimate

    if json:
        common.print_json(result)
        return
    for table, spec in (("scores", ".2f"), ("effects", "+.2f")):
        print(f"{table.title():<28}{'1-shot':<18}5-shot")
        for name, row in result[table].items():
            one, five = (format(Estimate.from_json(cell), spec) for cell in row.values())
            print(f"  {name:<26}{one:<18}{five}")
    print("95% intervals over training seeds, on the same test episodes.")
