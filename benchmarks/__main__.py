"""Usage: python -m benchmarks [SUITE...] [--device DEVICE] [--store]"""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import browser, commands, course, functions, life, matching, training
from benchmarks.measuring import processor
from cscl.devices import pick_device
from cscl.provenance import provenance

STORED = Path(__file__).with_name("results.json")
SUITES = {
    "matching": matching.run,
    "steps": training.steps,
    "top": training.top_blocks,
    "functions": functions.run,
    "commands": commands.run,
    "life": life.run,
    "lessons": course.lessons,
    "widgets": browser.widgets,
}


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=", ".join(SUITES))] = None,
    device: str | None = None,
    store: Annotated[bool, typer.Option(help="Keep the figures for docs/speed.md.")] = False,
) -> None:
    os.environ["KINETO_LOG_LEVEL"] = "6"  # torch's profiler would announce every use
    where = pick_device(device)
    if unknown := set(suites or ()) - SUITES.keys():
        raise typer.BadParameter(f"{unknown.pop()} is not one of {', '.join(SUITES)}.")
    for name in suites or SUITES:
        about, rows = provenance(f"python -m benchmarks {name}", 0, "", where), []
        print(f"\n{name}, on {about['hardware']} ({processor()})")
        for row in SUITES[name](where):
            rows.append({key: value for key, value in asdict(row).items() if value is not None})
            figures = ", ".join(f"{k} {v:.4g}" for k, v in rows[-1].items() if k != "work")
            ratio = f" ({row.baseline_seconds / row.seconds:.2f}×)" if row.baseline_seconds else ""
            if row.limit_seconds:
                ratio += f", {row.limit_seconds / row.seconds:.0%} of the limit"
            print(f"  {row.work}: {figures}{ratio}", flush=True)
        if store:
            stored = json.loads(STORED.read_text("utf-8"))
            result = {key: about[key] for key in ("command", "hardware", "version")}
            # A processor that is held to narrower vectors has a section of its own.
            section = stored.setdefault(os.environ.get("ATEN_CPU_CAPABILITY", where.type), {})
            section[name] = result | {"processor": processor(), "rows": rows}
            text = json.dumps(json.loads(json.dumps(stored), parse_float=_short), indent=1)
            STORED.write_text(text + "\n", "utf-8")


def _short(number: str) -> float:
    return float(f"{float(number):.4g}")


typer.run(main)
