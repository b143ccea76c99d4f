"""`cscl ablate`: what each part of SCAM-Net, and its pretraining, adds."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from cscl.cli import common

if TYPE_CHECKING:
    from cscl.scamnet import Model

app = typer.Typer(help="Measure what each part of SCAM-Net adds.", no_args_is_help=True)

Out = Annotated[Path, common.folder_option("Holds the runs, which are resumed.")]
Steps = Annotated[int, Option(min=1, help="Training episodes in each run.")]
Seeds = Annotated[int, Option(min=1, help="Runs of each variant, from --seed upwards.")]
Episodes = Annotated[int, Option(min=1, help="Test episodes.")]


@app.command()
def parts(
    out: Out,
    dataset: common.Dataset = "omniglot",
    model: Annotated[str, Option(help="Every run starts from it.")] = "omniglot-ibot",
    steps: Steps = 600,
    seeds: Seeds = 3,
    episodes: Episodes = 600,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """The paper's Tables 3, 5 and 6 and Figure 3: seven variants, each trained and tested."""
    from cscl.scamnet.experiments import ablation

    study = ablation.Study(dataset, out, steps, range(seed, seed + seeds), episodes)
    start = _load(model, device)
    _report(ablation.parts(study, start) | _about(start, dataset, seed) | {"steps": steps}, json)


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

    study = ablation.Study(dataset, out, steps, range(seed, seed + seeds), episodes)
    models = {"ibot": _load(ibot, device), "pixels": _load(pixels, device)}
    result = ablation.starts(study, models)
    _report(result | _about(models["ibot"], dataset, seed) | {"steps": steps}, json)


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

    memory, loaded = training_memory(model), _load(model, device, bfloat16)
    task = Task(ways, queries=Task().shrunk_to(open_catalogue(dataset, "test")).queries)
    outcome = regulate_by_training_classes(loaded, memory, dataset, task, episodes, seed)
    if json:
        scores = {name: getattr(outcome, name).as_json() for name in ("before", "after", "gain")}
        rest = {"rule": asdict(outcome.rule), "ways": ways} | _about(loaded, dataset, seed)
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

    backbone = _load(model, device, bfloat16, random_weights=True, seed=seed).backbone
    single, dual = step_seconds(backbone, steps, seed)
    columns = {"single_net": 1 / single, "dual_net": 1 / dual, "ratio": dual / single}
    result = {name: Estimate.of(values) for name, values in columns.items()}
    if json:
        about = provenance(common.command_line(), seed, "glyphs (synthetic)", backbone.device)
        common.print_json({name: asdict(value) for name, value in result.items()} | about)
    else:
        print("Steps a second: single {single_net:.3f}, dual {dual_net:.3f}".format(**result))
        print(f"A dual-net step takes {result['ratio']:.2f} times as long.")


def _load(name: str, device: str | None, bfloat16: bool = False, **options: Any) -> "Model":
    from cscl.devices import pick_device
    from cscl.scamnet import load_model

    model = load_model(name, **options)
    model.backbone.place(pick_device(device), bfloat16)
    return model


def _about(model: "Model", dataset: str, seed: int) -> dict[str, Any]:
    from cscl.data import open_catalogue
    from cscl.provenance import provenance

    data = str(open_catalogue(dataset, "test"))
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
