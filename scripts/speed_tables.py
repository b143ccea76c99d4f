"""The tables of docs/speed.md, from benchmarks/results.json."""

import json
from pathlib import Path

from scripts.doc_tables import Rows

STORED = json.loads((Path(__file__).parents[1] / "benchmarks" / "results.json").read_bytes())


def time(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def size(mib: float) -> str:
    return f"{mib:,.0f}" if mib >= 10 else f"{mib:.2g}"


CELLS = {
    "Processor": lambda row: row["processor"],
    "Time": lambda row: time(row["seconds"]),
    "Median": lambda row: time(row["seconds"]),
    "Worst": lambda row: time(row["worst_seconds"]),
    "MiB": lambda row: size(row["mib"]),
    "Baseline's MiB": lambda row: size(row["baseline_mib"]),
    "Speed-up": lambda row: f"{row['baseline_seconds'] / row['seconds']:.1f}",
    "At the limit": lambda row: f"{row['baseline_seconds'] / row['limit_seconds']:.1f}",
    "Share of the limit": lambda row: f"{row['limit_seconds'] / row['seconds']:.0%}",
}
ONE_SHOT, FIVE_SHOT = "1-shot, 196 patches of 384", "5-shot, 196 patches of 384"
DUAL_NET, EVALUATE = "Dual-net step, ViT-S/16, `paper`", "`cscl evaluate`, tiny ViT"
SLOWEST = "The slowest lesson"
# Each table's columns, and its rows: a section of the results, a suite and how a row's name starts.
TABLES = {
    "matching": (
        ("Time", "Speed-up", "At the limit", "Share of the limit", "MiB", "Baseline's MiB"),
        [
            ("cpu", "matching", ONE_SHOT),
            ("cpu", "matching", f"{ONE_SHOT}, with backward"),
            ("cpu", "matching", f"{FIVE_SHOT}, with backward"),
            ("avx2", "matching", f"{ONE_SHOT}, with backward"),
            ("avx2", "matching", f"{FIVE_SHOT}, with backward"),
        ],
    ),
    "models": (
        ("Time", "Speed-up", "MiB"),
        [
            ("cpu", "steps", DUAL_NET),
            ("cpu", "steps", "iBOT step, ViT-S/16"),
            ("cpu", "commands", EVALUATE),
        ],
    ),
    "top": (
        ("Time", "Speed-up", "MiB", "Baseline's MiB"),
        [("cpu", "top", "Top two blocks, `vit"), ("cpu", "top", "Top two blocks, `photos`")],
    ),
    "waiting": (
        ("Time", "MiB"),
        [
            ("cpu", "commands", "`cscl data list`"),
            ("cpu", "functions", "Learner on `characters`: study 20, predict 20"),
            ("cpu", "life", "One life of 20 days"),
            ("cpu", "life", "One life of 60 days"),
            ("cpu", "lessons", SLOWEST),
            ("cpu", "lessons", "The whole course"),
        ],
    ),
    "widgets": (
        ("Median", "Worst"),
        [
            ("cpu", "widgets", "Any value not drawn yet"),
            ("cpu", "widgets", "Any value seen before"),
            ("cpu", "widgets", "Any, after a second's rest"),
        ],
    ),
}


def find(section: str, suite: str, start: str) -> dict:
    """The first such row with its processor, or only its name if it has not been measured."""
    result = STORED.get(section, {}).get(suite, {})
    rows = result.get("rows", [])
    if start == SLOWEST and rows:
        rows = [max(rows[:-1], key=lambda row: row["seconds"])]
        rows = [rows[0] | {"work": f"{SLOWEST}: {rows[0]['work']}"}]
    found = (row | {"processor": result["processor"]} for row in rows)
    return next((row for row in found if row["work"].startswith(start)), {"work": start})


def cell(column: str, row: dict) -> str:
    return CELLS[column](row) if "seconds" in row else "not measured"


def table(name: str) -> Rows:
    columns, places = TABLES[name]
    rows, columns = [find(*place) for place in places], ("Processor", *columns)
    return [["", *columns], *([row["work"], *(cell(c, row) for c in columns)] for row in rows)]


def headline() -> Rows:
    def gain(suite: str, start: str) -> str:
        row = find("cpu", suite, start)
        return cell("Speed-up", row) + " times as fast" * ("seconds" in row)

    slowest = find("cpu", "lessons", SLOWEST)
    machine = f"On two CPU cores ({cell('Processor', slowest).split(',')[0]})"
    return [
        [machine, "Measured, or against a [plain baseline](docs/speed.md)"],
        ["The slowest lesson, Run All", cell("Time", slowest)],
        ["`cscl evaluate` with the tiny ViT", gain("commands", EVALUATE)],
        ["Patch matching, 1-shot", gain("matching", ONE_SHOT)],
        ["A dual-net training step with a ViT-S/16", gain("steps", DUAL_NET)],
    ]
