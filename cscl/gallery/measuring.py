"""The command behind each stored result, and a way to run them all again that resumes."""

import json
import logging
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from cscl.assets import RESULTS
from cscl.data import open_catalogue
from cscl.errors import CsclError
from cscl.estimates import Estimate
from cscl.files import anchor_folders, write_whole
from cscl.scamnet.plumbing.loading import fetch_model, on_hub

DINO = "--model vit_small_patch16_224.dino --image-size 96"
TOP = "--image-size 64 --trained-blocks 1 --images 60"  # which brings a run down to a minute
TUNE = "--trained-blocks 0 --epochs 3 --episodes 160 --learning-rate 2e-5 --bfloat16"
# Each command comes with its rough minutes on two cores. These train the unshipped models.
RUNS = {
    "runs/cifar-fs": [(f"train --dataset cifar-fs {DINO} {TUNE} --out runs/cifar-fs", 8)],
    "runs/fc100": [(f"train --dataset fc100 {DINO} {TUNE} --out runs/fc100", 8)],
    "runs/cifar-photos": [("train --dataset cifar-fs --model photos --out runs/cifar-photos", 12)],
    "runs/cifar-tiny": [("train --dataset cifar-fs --out runs/cifar-tiny", 7)],
    "runs/cifar-ibot": [("pretrain --dataset cifar-fs --out runs/cifar-ibot", 3)],
    "runs/cifar-pixels": [
        ("pretrain --dataset cifar-fs --objective pixels --out runs/cifar-pixels", 3)
    ],
}
COMMANDS = {
    "omniglot-1-shot": ("evaluate --dataset omniglot --model omniglot --shots 1", 1),
    "omniglot-5-shot": ("evaluate --dataset omniglot --model omniglot --shots 5", 1),
    "glyphs-1-shot": ("evaluate --dataset glyphs --model omniglot --shots 1", 1),
    "cifar-fs-dino": (f"evaluate --dataset cifar-fs {DINO} --shots 1", 1),
    "cifar-fs-dino-carry": (f"evaluate --dataset cifar-fs {DINO} --shots 1 --memory carry", 1),
    **{
        f"{dataset}-{name}-{shots}-shot": (
            f"evaluate --dataset {dataset} {model} --shots {shots} --no-baselines --bfloat16",
            1,
        )
        for dataset in ("cifar-fs", "fc100")
        for name, model in (("frozen", DINO), ("tuned", f"--model runs/{dataset}"))
        for shots in (1, 5)
    },
    "cifar-fs-dinov2": (
        "evaluate --dataset cifar-fs --model vit_small_patch14_dinov2.lvd142m --image-size 224 "
        "--episodes 600 --budget-mib 4096 --no-baselines --bfloat16",
        3,
    ),
    "cifar-fs-photos": ("evaluate --dataset cifar-fs --model runs/cifar-photos --no-baselines", 10),
    "cifar-fs-tiny-1-shot": ("evaluate --dataset cifar-fs --model runs/cifar-tiny --shots 1", 1),
    "cifar-fs-tiny-5-shot": ("evaluate --dataset cifar-fs --model runs/cifar-tiny --shots 5", 1),
    "ablate-parts": ("ablate parts --out runs/parts", 15),
    "ablate-starts": ("ablate starts --out runs/starts", 25),
    "ablate-sweep": (f"ablate sweep {TOP} --out runs/sweep", 20),
    "ablate-parts-cifar-fs": (
        f"ablate parts --dataset cifar-fs --model vit_small_patch16_224.dino {TOP} "
        "--learning-rate 1.2e-3 --steps 400 --out runs/parts-cifar-fs",
        15,
    ),
    "ablate-starts-cifar-fs": (
        "ablate starts --dataset cifar-fs --ibot runs/cifar-ibot --pixels runs/cifar-pixels "
        "--steps 300 --out runs/starts-cifar-fs",
        20,
    ),
    "ablate-speed": ("ablate speed", 2),
    "prior-omniglot": ("ablate prior --ways 20 --episodes 1000", 1),
    "prior-cifar-fs-tiny": ("ablate prior --dataset cifar-fs --model runs/cifar-tiny", 1),
    "prior-cifar-fs-tuned": ("ablate prior --dataset cifar-fs --model runs/cifar-fs --bfloat16", 1),
    "heat-omniglot": ("ablate heat", 1),
    "heat-glyphs": ("ablate heat --dataset glyphs --episodes 200", 1),
    "heat-cifar-fs": (
        "ablate heat --dataset cifar-fs --model photos --image-size 84 --episodes 30",
        1,
    ),
    "aha-lake": ("aha lake", 1),
    "aha-lake-no-separator": ("aha lake --lesion separator", 1),
    "aha-lake-no-completer": ("aha lake --lesion completer", 1),
    "aha-lake-paper": ("aha lake --preset paper", 1),
    "aha-consolidate": ("aha consolidate", 2),
    "aha-consolidate-no-completer": ("aha consolidate --lesion completer --seeds 2", 1),
    "aha-consolidate-paper": ("aha consolidate --preset paper", 5),
    "aha-stream": ("aha stream", 2),
    "aha-instances": ("aha instances", 1),
    "aha-instances-paper": ("aha instances --preset paper --no-lesions", 2),
    "aha-life": ("aha life --lesions", 22),
    "aha-life-100": ("aha life --capacity 100 --conditions both,hippocampus_alone", 2),
    "aha-life-short-nights": ("aha life --steps 10 --conditions both", 1),
    "aha-life-glyphs": ("aha life --dataset glyphs", 9),
    "aha-life-cifar-fs": ("aha life --dataset cifar-fs --per-day 2 --capacity 50", 3),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    """What figures are drawn from: a folder of results, and the seed of the quick simulations."""

    folder: Path = RESULTS
    seed: int = 0
    own: Mapping[str, Path] = field(default_factory=dict)  # files that stand in for some results

    def __getitem__(self, name: str) -> dict[str, Any]:
        path = self.own.get(name, self.folder / f"{name}.json")
        try:
            return json.loads(path.read_bytes())  # also in UTF-16, as PowerShell's `>` writes
        except ValueError as error:
            raise CsclError(f"{path} is damaged. Delete it, and measure it again.") from error

    def score(self, name: str, *keys: str) -> Estimate:
        """The accuracy that `keys` lead to. Table I and its kin keep each row's intervals apart."""
        result = self[name]
        for key in keys:
            if isinstance(result[key], float):
                return Estimate(result[key], result["ci95"][key])
            result = result[key]
        return Estimate.from_json(result)


def minutes(names: Sequence[str]) -> int:
    return sum(time for _, time in {step for name in names for step in _steps(name)})


def measure(names: Sequence[str], folder: Path, seed: int = 0, device: str | None = None) -> None:
    """Run the commands of the results that `folder` lacks. Their training runs resume there too."""
    missing = [name for name in names if not (folder / f"{name}.json").exists()]
    if kept := len(names) - len(missing):
        log.info("Keeping %d already measured in %s. Delete it to start afresh.", kept, folder)
    if not missing:
        return
    log.info("%d to measure: about %d minutes on two cores.", len(missing), minutes(missing))
    for command in dict.fromkeys(command for name in missing for command, _ in _steps(name)):
        _require_inputs(command.split())

    options = ["--seed", str(seed)] * bool(seed) + (["--device", device] if device else [])
    anchor_folders()
    folder.mkdir(parents=True, exist_ok=True)
    for name in missing:
        for command, _ in _steps(name):
            log.info("cscl %s", command)
            arguments = [sys.executable, "-m", "cscl", *command.split(), *options, "--json"]
            done = subprocess.run(arguments, stdout=subprocess.PIPE, cwd=folder)
            if done.returncode:
                raise CsclError(f"`cscl {command}` stopped. What was measured before it is kept.")
        write_whole(folder / f"{name}.json", done.stdout)


def _steps(name: str) -> list[tuple[str, int]]:
    training = (step for word in COMMANDS[name][0].split() for step in RUNS.get(word, ()))
    return [*training, COMMANDS[name]]


def _require_inputs(words: list[str]) -> None:
    """Missing data is named now, and not an hour into the work."""
    options = dict(pairwise(words))
    if "speed" not in words:
        open_catalogue(options.get("--dataset", "cifar-fs" if "sweep" in words else "omniglot"))
    if on_hub(model := options.get("--model", "")):
        fetch_model(model)
