"""`cscl aha`: the experiments of the AHA paper, and the training of its encoders."""

from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from cscl.cli import common

if TYPE_CHECKING:
    from cscl.aha import AHAConfig
    from cscl.aha.vision import Encoder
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


def _as_json(table: dict[str, dict[str, "Estimate"]]) -> dict[str, Any]:
    """Each row's means, with their intervals under "ci95"."""
    return {
        name: {k: v.mean for k, v in row.items()} | {"ci95": {k: v.ci95 for k, v in row.items()}}
        for name, row in table.items()
    }


def _print_json(
    result: dict[str, Any], preset: str, seed: int, data: object, encoder: "Encoder"
) -> None:
    from cscl.provenance import provenance

    about = {"preset": preset, "encoder_learnt_from_labels": encoder.learnt_from_labels}
    origin = provenance(common.command_line(), seed, str(data), encoder.device)
    common.print_json(result | about | origin)


def _print_tables(tables: dict[str, dict[str, Any]], data: object, encoder: "Encoder") -> None:
    """Each table is its rows by name, and each row is its cells by column."""
    learnt = "from labels" if encoder.learnt_from_labels else "without labels"
    origin = "from outside data" if encoder.learnt_from_labels is None else learnt
    print(f"{data}\nThe encoder learnt {origin}. Accuracies are in percent.")
    for title, rows in tables.items():
        heading = {title: {column: column for column in next(iter(rows.values()))}}
        for name, row in (heading | rows).items():
            print(f"{name:<20}" + "".join(f"{cell!s:<14}" for cell in row.values()).rstrip())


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
    from cscl.aha.experiments import one_shot
    from cscl.estimates import Estimate

    encoder, config = _set_up(preset, model, device, lesion)
    fresh = (0 if preset == "paper" else 200) if fresh is None else fresh
    data, result, tables = "omniglot: Lake's runs, and the test split", {}, {}
    for name, scores in one_shot.lake(encoder, config, fresh, seed).items():
        stages = {stage: Estimate.of(values) for stage, values in scores.items()}
        result[name] = {stage: score.as_json() for stage, score in stages.items()}
        tables[f"{len(scores['label'])} {name} runs"] = {
            x: {"each alone": stages[x], "authors' way": stages.get(f"{x}_study_first", "")}
            for x in one_shot.STAGES
        }
    if not json:
        return _print_tables(tables, data, encoder)
    headline = result["lake"]["label"] | {"fresh_runs": fresh}
    _print_json(headline | result, preset, seed, data, encoder)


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
    images, columns = encoder.open(dataset, split), ("known", "novel", "all")
    seeds = (1 if preset == "paper" else 10) if seeds is None else seeds
    table = table_one(encoder, config, images, runs, seeds, seed)
    cells = {row: {column: table.cell(row, column) for column in columns} for row in CONDITIONS}
    if not json:
        return _print_tables({"Condition": cells}, images, encoder)
    _print_json(_as_json(cells) | {"runs": runs, "seeds": seeds}, preset, seed, images, encoder)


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
    images = encoder.open(dataset, split)
    curves = many_days(encoder, config, images, days, per_day, range(seed, seed + seeds))
    rows = {name: summary(curve) for name, curve in curves.items()}
    if not json:
        return _print_tables({"Condition": rows}, images, encoder)
    table, plan = _as_json(rows), {"days": days, "per_day": per_day, "seeds": seeds}
    _print_json(table["sleep"] | {"conditions": table} | plan, "default", seed, images, encoder)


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
    images, configs = encoder.open(dataset, split), {"hippocampus": config}
    for part in ("separator", "completer") if lesions else ():
        configs[f"no_{part}"] = config.with_hippocampus(lesion=part)
    accuracy, error = instance_recall(encoder, configs, images, runs=runs, seed=seed)
    result: dict[str, Any] = {"levels": list(LEVELS), "runs": runs} | {x: {} for x in DAMAGES}
    tables: dict[str, Any] = {kind.title(): {} for kind in DAMAGES}
    for (index, kind), name in product(enumerate(DAMAGES), accuracy):
        row = Estimate.of_rows(accuracy[name][index].numpy())
        tables[kind.title()][name] = dict(zip(LEVELS, row, strict=True))
        result[kind][name] = {"accuracy": [x.mean for x in row], "ci95": [x.ci95 for x in row]}
        result[kind][name]["image_error"] = error[name][index].mean(1).tolist()
    if not json:
        return _print_tables(tables, images, encoder)
    _print_json(result, preset, seed, images, encoder)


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
    from cscl.aha.plumbing import encoder_training
    from cscl.devices import pick_device

    kind = "autoencoder" if preset == "paper" else "convnet"
    path, loss = encoder_training.train_encoder(
        kind, dataset, out, steps, seed, pick_device(device), common.command_line(), clean
    )
    if json:
        common.print_json({"encoder": str(path), "loss": loss})
    else:
        print(f"{path}: final loss {loss:.4f}")
