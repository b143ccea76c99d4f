"""`cscl aha`: the experiments of the AHA paper, and the training of its encoders."""

from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from cscl.cli import common
from cscl.cli.life import life

if TYPE_CHECKING:
    from cscl.continual import ContinualLearner
    from cscl.estimates import Estimate

app = typer.Typer(help="AHA, an artificial hippocampus, and its encoders.", no_args_is_help=True)
app.command()(life)

Preset = Annotated[Literal["default", "paper"], Option(help="The best config, or the paper's.")]
Split = Annotated[Literal["val", "test"], Option(help="Choose settings on val; report on test.")]
Lesion = Annotated[Literal["none", "separator", "completer"], Option(help="A part to do without.")]
Model = Annotated[str | None, Option(help="An encoder's name or path.  [default: the preset's]")]


def _learner(
    preset: str, model: str | None, seed: int, device: str | None, lesion: str = "none"
) -> "ContinualLearner":
    from cscl import aha, continual

    name, config = ("autoencoder", aha.PAPER) if preset == "paper" else ("characters", aha.DEFAULT)
    config = config.with_hippocampus(lesion=lesion)
    return continual.ContinualLearner(model or name, config, seed=seed, device=device)


def _as_json(table: dict[str, dict[str, "Estimate"]]) -> dict[str, Any]:
    """Each row's means, with their intervals under "ci95"."""
    return {
        name: {k: v.mean for k, v in row.items()} | {"ci95": {k: v.ci95 for k, v in row.items()}}
        for name, row in table.items()
    }


def _report(
    json: bool, result: dict, tables: dict, data: object, learner: "ContinualLearner"
) -> None:
    """Print `result`, or else `tables`: in each, rows by name, and their cells by column."""
    from cscl.provenance import provenance

    labels = learner.encoder.learnt_from_labels
    if json:
        origin = provenance(common.command_line(), learner.seed, str(data), learner.encoder.device)
        return common.print_json(result | {"encoder_learnt_from_labels": labels} | origin)
    source = {True: "from labels", False: "without labels", None: "from outside data"}[labels]
    print(f"{data}\nThe encoder learnt {source}. Accuracies are in percent.")
    for title, rows in tables.items():
        heading = {title: {column: column for column in next(iter(rows.values()))}}
        for name, row in (heading | rows).items():
            print(f"{name:<20}" + "".join(f"{cell!s:<14}" for cell in row.values()).rstrip())


@app.command()
def lake(
    preset: Preset = "default",
    fresh: Annotated[
        int | None, Option(min=0, help="More runs, by random writers.  [default: 200, 0 for paper]")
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

    learner = _learner(preset, model, seed, device, lesion)
    fresh = (0 if preset == "paper" else 200) if fresh is None else fresh
    data, result, tables = "omniglot: Lake's runs, and the test split", {}, {}
    for name, scores in one_shot.lake(learner, fresh).items():
        stages = {stage: Estimate.of(values) for stage, values in scores.items()}
        result[name] = {stage: score.as_json() for stage, score in stages.items()}
        tables[f"{len(scores['label'])} {name} runs"] = {
            x: {"each alone": stages[x], "authors' way": stages.get(f"{x}_study_first", "")}
            for x in one_shot.STAGES
        }
    headline = result["lake"]["label"] | {"fresh_runs": fresh}
    _report(json, headline | result | {"preset": preset}, tables, data, learner)


@app.command()
def consolidate(
    preset: Preset = "default",
    runs: int = 20,
    seeds: Annotated[int | None, Option(help="For each run.  [default: 10, 1 for paper]")] = None,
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

    learner = _learner(preset, model, seed, device, lesion)
    images, columns = learner.encoder.open(dataset, split), ("known", "novel", "all")
    seeds = (1 if preset == "paper" else 10) if seeds is None else seeds
    table = table_one(learner, images, runs, seeds)
    cells = {row: {column: table.cell(row, column) for column in columns} for row in CONDITIONS}
    result = _as_json(cells) | {"runs": runs, "seeds": seeds, "preset": preset}
    _report(json, result, {"Condition": cells}, images, learner)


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

    learner = _learner("default", model, seed, device)
    images = learner.encoder.open(dataset, split)
    curves = many_days(learner, images, days, per_day, seeds)
    rows = {name: summary(curve) for name, curve in curves.items()}
    table, plan = _as_json(rows), {"days": days, "per_day": per_day, "seeds": seeds}
    result = table["sleep"] | {"conditions": table, **plan, "preset": "default"}
    _report(json, result, {"Condition": rows}, images, learner)


@app.command()
def instances(
    preset: Preset = "default",
    runs: Annotated[int, Option(help="Characters, each with its twenty drawings.")] = 20,
    lesions: Annotated[bool, Option(help="Also lesion the separator, and the completer.")] = True,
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

    learner = _learner(preset, model, seed, device)
    images, parts = learner.encoder.open(dataset, split), ("separator", "completer") * lesions
    accuracy, error = instance_recall(learner, images, runs=runs, lesions=parts)
    result: dict[str, Any] = {"levels": list(LEVELS), "runs": runs} | {x: {} for x in DAMAGES}
    tables: dict[str, Any] = {kind.title(): {} for kind in DAMAGES}
    for (index, kind), name in product(enumerate(DAMAGES), accuracy):
        row = Estimate.of_rows(accuracy[name][index].numpy())
        tables[kind.title()][name] = dict(zip(LEVELS, row, strict=True))
        result[kind][name] = {"accuracy": [x.mean for x in row], "ci95": [x.ci95 for x in row]}
        result[kind][name]["image_error"] = error[name][index].mean(1).tolist()
    _report(json, result | {"preset": preset}, tables, images, learner)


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
        return common.print_json({"encoder": str(path), "loss": loss})
    print(f"{path}: final loss {loss:.4f}")
