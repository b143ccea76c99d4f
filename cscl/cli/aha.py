"""`cscl aha`: the experiments of the AHA paper, and the training of its encoders."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from cscl.cli import common

if TYPE_CHECKING:
    from cscl.aha import AHAConfig
    from cscl.aha.vision import Encoder
    from cscl.data import ImageSet
    from cscl.estimates import Estimate

app = typer.Typer(
    help="AHA, an artificial hippocampus: experiments and encoders.", no_args_is_help=True
)

Preset = Annotated[
    Literal["default", "paper"], Option(help="The best configuration, or the paper's.")
]
Split = Annotated[
    Literal["val", "test"], Option(help="Choose settings on val, and report on test.")
]
Lesion = Annotated[Literal["none", "separator", "completer"], Option(help="A part to do without.")]
Model = Annotated[
    str | None, Option(help="An encoder's name or path.  [default: the preset's own]")
]


def _set_up(
    preset: str, model: str | None, device: str | None, lesion: str = "none"
) -> tuple["Encoder", "AHAConfig"]:
    from cscl import aha
    from cscl.continual import load_any_encoder
    from cscl.devices import pick_device

    name, config = ("autoencoder", aha.PAPER) if preset == "paper" else ("characters", aha.DEFAULT)
    encoder = load_any_encoder(model or name).to(pick_device(device))
    return encoder, config.with_hippocampus(lesion=lesion)


def _open(dataset: str, split: str, encoder: "Encoder") -> "ImageSet":
    from cscl import data

    catalogue = data.open_catalogue(dataset, split)
    catalogue.require_new_to(encoder.name, encoder.trained_classes)
    catalogue = catalogue.for_model(encoder.channels == 1)
    return data.decode(replace(catalogue, channels=encoder.channels), encoder.side)


def _origin(encoder: "Encoder") -> str:
    if encoder.learnt_from_labels is None:
        return "The encoder was pretrained on outside data."
    return f"The encoder learnt {'from' if encoder.learnt_from_labels else 'without'} labels."


def _print_row(*cells: object) -> None:
    print("".join(f"{cell!s:<14}" for cell in cells).rstrip())


def _as_json(table: dict[str, dict[str, "Estimate"]]) -> dict[str, Any]:
    """Each row's means, with their intervals under "ci95"."""
    return {
        name: {k: v.mean for k, v in row.items()} | {"ci95": {k: v.ci95 for k, v in row.items()}}
        for name, row in table.items()
    }


def _print_json(
    result: dict[str, Any], preset: str, seed: int, data: str, encoder: "Encoder"
) -> None:
    from cscl.provenance import provenance

    about = {"preset": preset, "encoder_learnt_from_labels": encoder.learnt_from_labels}
    common.print_json(
        result | about | provenance(common.command_line(), seed, data, encoder.device)
    )


@app.command()
def lake(
    preset: Preset = "default",
    fresh: Annotated[
        int | None,
        Option(
            min=0,
            help="Fresh runs with random writers, scored apart.  [default: 200, or 0 for paper]",
        ),
    ] = None,
    lesion: Lesion = "none",
    model: Model = None,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Lake's twenty one-shot runs, with the accuracy at each stage of the circuit."""
    import torch

    from cscl.aha import SIDE
    from cscl.aha.experiments.one_shot import STAGES, one_shot, perceive_runs, sister_paper
    from cscl.data.lake import fresh_runs, lake_runs
    from cscl.estimates import Estimate

    pixels = lake_runs(SIDE)
    encoder, config = _set_up(preset, model, device, lesion)
    if preset == "paper":
        config = sister_paper(encoder, config)
    grid = pixels.shape[:3]  # runs, study or test, ways
    runs = {"lake": (pixels.flatten(0, 2), torch.arange(grid.numel()).view(grid))}
    if fresh is None:
        fresh = 0 if preset == "paper" else 200
    if fresh:
        images = _open("omniglot", "test", encoder)
        runs["fresh"] = images[torch.arange(len(images))], fresh_runs(images.catalogue, fresh, seed)

    result: dict[str, Any] = {}
    for name, chosen in runs.items():
        scores = one_shot(encoder, config, *perceive_runs(encoder, *chosen), seed)
        stages = {stage: Estimate.of(values) for stage, values in scores.items()}
        stages["gain_over_features"] = Estimate.of(scores["label"] - scores["features"])
        result[name] = {k: v.as_json() for k, v in stages.items()}
        if not json:
            print(f"{len(chosen[1])} runs, {'by Lake' if name == 'lake' else 'fresh'}")
            print(f"  {'Accuracy (%)':<14}{'each test image alone':<24}scored the authors' way")
            for stage in STAGES:
                print(f"  {stage:<14}{stages[stage]!s:<24}{stages.get(f'{stage}_study_first', '')}")
    if json:
        headline = result["lake"]["label"] | {"fresh_runs": fresh}
        _print_json(
            headline | result, preset, seed, "omniglot: Lake's runs, and the test split", encoder
        )
    else:
        print(_origin(encoder))


@app.command()
def consolidate(
    preset: Preset = "default",
    runs: int = 20,
    seeds: Annotated[
        int | None, Option(help="Repeats of each run.  [default: 10, or 1 for paper]")
    ] = None,
    dataset: common.Dataset = "omniglot",
    split: Split = "test",
    lesion: Lesion = "none",
    model: Model = None,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Table I: one new class among nineteen known ones, before and after sleep."""
    from cscl.aha.experiments.consolidation import CONDITIONS, table_one

    encoder, config = _set_up(preset, model, device, lesion)
    images, columns = _open(dataset, split, encoder), ("known", "novel", "all")
    seeds = (1 if preset == "paper" else 10) if seeds is None else seeds
    table = table_one(encoder, config, images, runs, seeds, seed)
    cells = {row: {column: table.cell(row, column) for column in columns} for row in CONDITIONS}
    if json:
        result = _as_json(cells)
        _print_json(result | {"runs": runs, "seeds": seeds}, preset, seed, str(images), encoder)
        return
    print(f"{images}\n{_origin(encoder)}")
    _print_row("Accuracy (%)", *columns)
    for name, row in cells.items():
        _print_row(name, *row.values())


@app.command()
def stream(
    days: int = 13,
    per_day: Annotated[int, Option(help="New classes a day. All other classes are known.")] = 10,
    seeds: Annotated[int, Option(min=1, help="Repeats, each with its own new classes.")] = 5,
    dataset: common.Dataset = "omniglot",
    split: Split = "test",
    model: Model = None,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Many days of one-shot classes, with a sleep after each, beside five other ways to learn."""
    from cscl.aha.experiments.stream import many_days, summary

    encoder, config = _set_up("default", model, device)
    images = _open(dataset, split, encoder)
    curves = many_days(encoder, config, images, days, per_day, range(seed, seed + seeds))
    rows = {name: summary(curve) for name, curve in curves.items()}
    if json:
        table = _as_json(rows)
        result = table["sleep"] | {"conditions": table, "days": days, "per_day": per_day}
        _print_json(result | {"seeds": seeds}, "default", seed, str(images), encoder)
        return
    print(f"{images}\n{_origin(encoder)}")
    _print_row(f"{'Accuracy (%)':<20}", *rows["sleep"])
    for name, row in rows.items():
        _print_row(f"{name:<20}", *row.values())


@app.command()
def instances(
    preset: Preset = "default",
    runs: Annotated[int, Option(help="Characters, each with its twenty drawings.")] = 20,
    lesions: Annotated[
        bool, Option(help="Also without the separator, and without the completer.")
    ] = True,
    dataset: common.Dataset = "omniglot",
    split: Split = "test",
    model: Model = None,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Recall of specific drawings under occlusion and noise, against nearest neighbour."""
    from cscl.aha.experiments.instances import LEVELS, instance_recall
    from cscl.data.augment import DAMAGES
    from cscl.estimates import Estimate

    encoder, config = _set_up(preset, model, device)
    images, configs = _open(dataset, split, encoder), {"hippocampus": config}
    if lesions:
        configs |= {
            f"no_{part}": config.with_hippocampus(lesion=part)
            for part in ("separator", "completer")
        }
    accuracy, error = instance_recall(encoder, configs, images, runs=runs, seed=seed)
    result: dict[str, Any] = {"levels": list(LEVELS), "runs": runs}
    for index, kind in enumerate(DAMAGES):
        scores = {
            name: [Estimate.of(row) for row in rows[index]] for name, rows in accuracy.items()
        }
        result[kind] = {
            name: {
                "accuracy": [score.mean for score in row],
                "ci95": [score.ci95 for score in row],
                "image_error": error[name][index].mean(1).tolist(),
            }
            for name, row in scores.items()
        }
        if not json:
            _print_row(kind.title(), *LEVELS)
            for name, row in scores.items():
                _print_row(name, *row)
    if json:
        _print_json(result, preset, seed, str(images), encoder)


@app.command()
def train_encoder(
    out: common.Out,
    dataset: common.Dataset = "omniglot",
    preset: Preset = "default",
    steps: Annotated[int | None, Option(help="[default: 14000, or 2000 for the paper's]")] = None,
    clean: common.Clean = True,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Train an encoder on a data set's training classes."""
    from cscl.aha import encoder_training
    from cscl.devices import pick_device

    kind = "autoencoder" if preset == "paper" else "convnet"
    path, loss = encoder_training.train_encoder(
        kind, dataset, out, steps, seed, pick_device(device), common.command_line(), clean
    )
    if json:
        common.print_json({"encoder": str(path), "loss": loss})
    else:
        print(f"{path}: final loss {loss:.4f}")
