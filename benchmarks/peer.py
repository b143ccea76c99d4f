"""Avalanche's replay, DER, EWC and LwF, with the lifetime learner's lives, network and budget.

Usage: python -m benchmarks.peer [--afresh | --time [--days DAYS]]
"""

import json
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.utils.data import TensorDataset

from benchmarks.measuring import processor
from cscl.aha.convnet import distorted_grids
from cscl.estimates import Estimate
from cscl.lifetime import Life, LifetimeConfig, LifetimeLearner
from cscl.lifetime.life import one_shot, open_lives
from cscl.lifetime.neocortex import BENDS
from cscl.lifetime.network import Network, glance
from cscl.provenance import provenance
from cscl.scamnet.experiments.speed import take_turns

try:
    sys.modules["wandb"] = ModuleType("wandb")  # Avalanche imports it. An empty one sends nothing.
    warnings.filterwarnings("ignore", "no QP solver|No loggers")
    from avalanche.benchmarks import CLExperience, nc_benchmark
    from avalanche.core import SupervisedPlugin
    from avalanche.models import DynamicModule, IncrementalClassifier
    from avalanche.training import DER, EWC, ClassBalancedBuffer, LwF, Naive
    from avalanche.training.plugins import EvaluationPlugin, ReplayPlugin
    from avalanche.training.templates import SupervisedTemplate
except ModuleNotFoundError as error:
    sys.exit(f"{error}. In an environment of its own, run: pip install -e . avalanche-lib==0.6.0")

Json = dict[str, Any]
STORED = Path(__file__).with_name("peer.json")
OURS, CPU = LifetimeConfig(), torch.device("cpu")
TUNING_SEED, SEEDS = 1, range(5)
# `today` is how many of a batch's images are today's. The rest come from memory.
GRID: dict[str, list[Json]] = {
    "replay": [
        {"head": "cosine", "rate": 3e-3, "today": 6},
        {"head": "linear", "rate": 3e-3, "today": 6},
        {"head": "cosine", "rate": 1e-3, "today": 6},
        {"head": "cosine", "rate": 1e-3, "today": 3},
    ],
    "der": [
        {"head": "cosine", "rate": 3e-3, "today": 6, "alpha": 0.3, "beta": 7},
        {"head": "linear", "rate": 3e-3, "today": 6, "alpha": 0.3, "beta": 7},
        {"head": "cosine", "rate": 3e-3, "today": 6, "alpha": 1, "beta": 3},
        {"head": "cosine", "rate": 1e-3, "today": 6, "alpha": 0.1, "beta": 7},
    ],
    "ewc": [
        {"head": "cosine", "rate": 1e-3, "ewc_lambda": 1000},
        {"head": "linear", "rate": 1e-3, "ewc_lambda": 1000},
        {"head": "linear", "rate": 1e-3, "ewc_lambda": 100_000},
        {"head": "linear", "rate": 1e-3, "ewc_lambda": 1_000_000},
    ],
    "lwf": [
        {"head": "cosine", "rate": 1e-3, "alpha": 10},
        {"head": "linear", "rate": 1e-3, "alpha": 10},
        {"head": "cosine", "rate": 1e-3, "alpha": 3},
        {"head": "cosine", "rate": 3e-4, "alpha": 30},
    ],
}


class CosineHead(DynamicModule):
    """Our head. As in `SlowNeocortex`, new directions start short, and old ones at unit length."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.directions = nn.Parameter(0.1 * normalize(torch.randn(classes, OURS.width)))

    def adaptation(self, experience: CLExperience) -> None:
        if (new := 1 + max(experience.classes_in_this_experience) - len(self.directions)) > 0:
            self.directions = nn.Parameter(torch.cat([self.directions, CosineHead(new).directions]))

    def settle(self, classes: int) -> None:
        self.directions.data[:classes] = normalize(self.directions.data[:classes])

    def forward(self, features: Tensor) -> Tensor:
        return OURS.scale * normalize(features) @ normalize(self.directions).T


class Model(nn.Module):
    """Our network under a head. While it trains, it distorts a whole batch at once."""

    def __init__(self, network: Network, head: nn.Module, grids: Callable[[], Tensor]) -> None:
        """A copy shares the function `grids`, so LwF's teacher sees what its student sees."""
        super().__init__()
        self.layers, self.straight, self.head = network.layers, network.straight, head
        self.grids = grids

    def features(self, ink: Tensor) -> Tensor:
        grids = self.grids() if self.training else self.straight.expand(len(ink), -1, -1, -1)
        return self.layers(glance(ink, grids))

    def forward(self, ink: Tensor) -> Tensor:
        return self.head(self.features(ink))


class Night(SupervisedPlugin):
    """Draws distortions as we do, counts the updates and their images, and stops when we would."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.generator, self.steps, self.images = torch.Generator().manual_seed(seed), 0, 0

    def before_training_exp(self, strategy: SupervisedTemplate, **_: Any) -> None:
        self.bends = distorted_grids(BENDS, OURS.distortion, self.generator)

    def before_training_iteration(self, strategy: SupervisedTemplate, **_: Any) -> None:
        self.grids = self.bends[torch.randint(BENDS, (OURS.batch,), generator=self.generator)]

    def after_update(self, strategy: SupervisedTemplate, **_: Any) -> None:
        self.steps, self.images = self.steps + 1, self.images + len(strategy.mb_output)
        if self.steps % OURS.steps == 0:
            strategy.stop_training()

    def after_training_exp(self, strategy: SupervisedTemplate, **_: Any) -> None:
        if isinstance(head := strategy.model.head, CosineHead):  # before EWC copies the weights
            head.settle(len(strategy.experience.classes_seen_so_far))


def experiences(life: Life) -> list[CLExperience]:
    """One for each day, with no task labels."""
    classes, shots = life.studied.shape[:2]
    labels = torch.arange(classes).repeat_interleave(shots)
    data = TensorDataset(life.studied.flatten(0, 1), labels)
    return list(nc_benchmark(data, data, life.days, task_labels=False, shuffle=False).train_stream)


def train(
    method: str, settings: Json, days: list[CLExperience], seed: int
) -> tuple[Model, dict[str, int]]:
    """The model after its last night, and what it used."""
    torch.manual_seed(seed)  # which gives the weights that our learner is born with
    network, night, own = Network(OURS.width), Night(seed), dict(settings)
    kind, rate, today = own.pop("head"), own.pop("rate"), own.pop("today", OURS.batch)
    # DER stores logits, so its head cannot grow: it has every class of the life from the start.
    fixed = method == "der"
    classes = len(days[-1 if fixed else 0].classes_seen_so_far)
    linear = IncrementalClassifier(OURS.width, classes, masking=not fixed)
    model = Model(network, linear if kind == "linear" else CosineHead(classes), lambda: night.grids)
    own |= {
        "model": model,
        "optimizer": torch.optim.Adam(model.parameters(), rate, fused=True),
        "criterion": nn.CrossEntropyLoss(),
        "train_mb_size": OURS.batch,
        "train_epochs": OURS.steps + 1,  # more than enough, so it is `Night` that ends each
        "plugins": [night],
        "evaluator": EvaluationPlugin(loggers=[]),
    }
    memory, recalled = None, OURS.batch - today
    if method == "replay":
        memory = ClassBalancedBuffer(OURS.capacity)
        own["plugins"].append(ReplayPlugin(OURS.capacity, today, recalled, storage_policy=memory))
        strategy = Naive(**own)
    elif method == "der":
        strategy = DER(mem_size=OURS.capacity, batch_size_mem=recalled, **own)
        memory = strategy.storage_policy
    elif method == "ewc":
        strategy = EWC(mode="online", decay_factor=1.0, **own)
    else:
        strategy = LwF(temperature=2, **own)
    for day in days:
        with warnings.catch_warnings(record=True):  # it warns daily of its own deprecated calls
            strategy.train(day, drop_last=True)
        strategy.train_mb_size = today  # on the first day, with no memory, it was the whole batch
    held = len(memory.buffer) if memory else 0
    return model, {"steps": night.steps, "images": night.images, "memory": held}


@torch.no_grad()
def scores(model: Model, life: Life) -> dict[str, float]:
    """`all` and `unseen`, as in `cscl.lifetime.report`."""
    model.eval()
    answers = model(life.tested.flatten(0, 1)).argmax(1).view(len(life.tested), -1)
    right = answers == torch.arange(len(answers))[:, None]
    strangers = normalize(model.features(life.strangers.flatten(0, 1)))
    unseen = one_shot(strangers.unflatten(0, life.strangers.shape[:2]))
    return {"all": round(100 * right.float().mean().item(), 2), "unseen": round(unseen, 2)}


def lived(method: str, settings: Json, life: Life, seed: int) -> Json:
    model, used = train(method, settings, experiences(life), seed)
    result = scores(model, life) | used
    print(method, settings, f"seed {seed}:", result, flush=True)
    return result


def tune(stored: Json) -> None:
    """Choose on background alphabets. Each life is stored as it ends, and is not run again."""
    data, lives = open_lives("omniglot", "train", [TUNING_SEED])
    result = stored.setdefault("accuracy", about(""))
    result["tuning"] = {"data": data, "seed": TUNING_SEED, "by": "all"}
    for method, grid in GRID.items():
        entry = result.setdefault("methods", {}).setdefault(method, {"grid": []})
        for settings in grid:
            if settings not in [row["settings"] for row in entry["grid"]]:
                row = lived(method, settings, lives[TUNING_SEED], TUNING_SEED)
                entry["grid"].append({"settings": settings} | row)
                store(stored)
        best = max(entry["grid"], key=lambda row: row["all"])["settings"]
        if entry.get("settings") != best:
            entry |= {"settings": best, "lives": []}


def evaluate(stored: Json) -> None:
    """Each tuned method lives those of the test lives that are not stored yet."""
    result = stored["accuracy"]
    result["data"], lives = open_lives("omniglot", "test", SEEDS)
    result["days"] = lives[0].days
    for method, entry in result["methods"].items():
        for seed in SEEDS[len(entry["lives"]) :]:
            row = lived(method, entry["settings"], lives[seed], seed)
            entry["lives"].append({"seed": seed} | row)
            store(stored)
        for score in ("all", "unseen"):
            estimate = Estimate.of([row[score] for row in entry["lives"]])
            entry[score] = {name: round(x, 2) for name, x in estimate.as_json().items()}
            print(f"{method}, {score}: {estimate}")
    store(stored)


def timing(settings: Json, days: int | None) -> Json:
    """A life of ours and one of Avalanche's replay, in turns, twice after a warm-up. No testing."""
    data, lives = open_lives("omniglot", "test", [0], days)
    life, stream = lives[0], experiences(lives[0])

    def ours() -> None:
        learner = LifetimeLearner(device="cpu")
        for day in range(life.days):
            learner.study(*life.lessons(day))
            learner.sleep()

    times = take_turns([ours, lambda: train("replay", settings, stream, 0)], 2, CPU)
    result = about(" --time") | {"data": data, "seed": 0, "days": life.days, "settings": settings}
    for name, row in zip(("ours", "replay"), times, strict=True):
        result[name] = {"seconds": round(np.median(row), 2), "each": row.round(2).tolist()}
    return result


def about(options: str) -> Json:
    result = provenance(f"python -m benchmarks.peer{options}", 0, "", CPU)
    result["version"] += f", avalanche-lib {version('avalanche-lib')}"
    del result["seed"], result["data"]
    return result | {"processor": processor()}


def store(stored: Json) -> None:
    draft = STORED.with_suffix(".part")
    draft.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
    draft.replace(STORED)


def main(
    afresh: Annotated[bool, typer.Option(help="Rerun the lives that are stored.")] = False,
    time: Annotated[bool, typer.Option(help="Time our learner and the tuned replay.")] = False,
    days: Annotated[
        int | None, typer.Option(min=1, max=20, help="Try --time on a short life, storing nothing.")
    ] = None,
) -> None:
    if (days and not time) or (afresh and time):
        raise typer.BadParameter("--days goes only with --time, and --afresh only without it.")
    stored = json.loads(STORED.read_text("utf-8")) if STORED.exists() else {}
    if not time:
        if afresh:
            stored.pop("accuracy", None)
        tune(stored)
        evaluate(stored)
        return
    replay = stored.get("accuracy", {}).get("methods", {}).get("replay", {})
    if "settings" not in replay:
        raise typer.BadParameter("Replay has not been tuned yet. Run without --time first.")
    stored["timing"] = timing(replay["settings"], days)
    print(json.dumps(stored["timing"], indent=1))
    if not days:
        store(stored)


if __name__ == "__main__":
    typer.run(main)
