"""`cscl aha life`: a learner that starts from random weights, beside each of its systems alone."""

import math
from typing import Annotated, Any, Literal

from typer import Option

from cscl.cli import common


def life(
    capacity: Annotated[int, Option(help="Items that the hippocampus can hold.")] = 250,
    days: Annotated[int | None, Option(min=1, help="[default: 20, or as many as fit]")] = None,
    per_day: Annotated[int, Option(min=1, help="New classes a day.")] = 10,
    shots: Annotated[int, Option(min=1, help="Drawings of each, which are shown once.")] = 5,
    steps: Annotated[int, Option(min=1, help="Steps of replay in a night.")] = 50,
    seeds: Annotated[int, Option(min=1, help="Lives, each with its own classes and weights.")] = 5,
    conditions: Annotated[
        str | None, Option(help="Such as both,neocortex_alone.  [default: all of them]")
    ] = None,
    lesions: Annotated[bool, Option(help="Also live without each part in turn.")] = False,
    dataset: common.Dataset = "omniglot",
    split: Annotated[
        Literal["train", "val", "test"] | None,
        Option(help="Choose settings on train or val.  [default: test, or all of a folder]"),
    ] = None,
    clean: common.Clean = True,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """A lifetime from random weights: both systems, each alone, and keeping everything."""
    from cscl.devices import pick_device
    from cscl.errors import CsclError, require_choice
    from cscl.lifetime import CONDITIONS, LESIONS, LifetimeConfig
    from cscl.lifetime.life import open_lives
    from cscl.lifetime.report import compare
    from cscl.provenance import provenance

    config, where = LifetimeConfig(capacity, steps=steps), pick_device(device)
    names = [name.strip() for name in conditions.split(",")] if conditions else list(CONDITIONS)
    for name in names:
        require_choice("A condition", name, list(CONDITIONS))
    if per_day * shots > capacity:
        raise CsclError(
            f"A day of {per_day * shots} drawings does not fit a hippocampus of {capacity}. Raise "
            "--capacity, or lower --per-day or --shots."
        )
    plan, chosen = {"days": days, "per_day": per_day, "shots": shots}, range(seed, seed + seeds)
    data, lives = open_lives(dataset, split, chosen, days, per_day, shots, clean)
    result = compare(lives, config, names, LESIONS if lesions else (), str(where))
    if json:
        plan |= {"days": lives[seed].days, "capacity": capacity, "steps": steps, "seeds": seeds}
        return common.print_json(
            result | plan | provenance(common.command_line(), seed, data, where)
        )
    print(f"{data}\n{lives[seed].days} days of {per_day} classes. Accuracies are in percent.")
    _print_table("Condition", result["conditions"])
    pixels = _cell(result["nearest_pixels"]["all"], result["nearest_pixels"]["ci95"]["all"])
    print(f"Keeping every image, and comparing pixels, scores {pixels} on all.")
    if lesions:
        _print_table("Change without", {k: v["change"] for k, v in result["lesions"].items()})
    print(
        "all: every class at the end, by the neocortex alone (or the hippocampus, if it is alone)."
        "\ntoday: a day's classes before sleep. unseen: one-shot, on classes that were never met."
    )


def _print_table(title: str, rows: dict[str, Any]) -> None:
    from cscl.lifetime.report import SCORES

    print(f"{title:<20}" + "".join(f"{score:<14}" for score in SCORES).rstrip())
    for name, row in rows.items():
        cells = (_cell(row[score], row["ci95"][score]) for score in SCORES)
        print(f"{name:<20}" + "".join(f"{cell:<14}" for cell in cells).rstrip())


def _cell(mean: float, half: float) -> str:
    if math.isnan(mean):
        return "too few classes left over"
    return f"{mean:.1f}" + f" ± {half:.1f}" * math.isfinite(half)
