"""`cscl evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from cscl.cli import common

ROWS = {
    "joint": "SCAM-Net, both heads",
    "patch": "  patch head",
    "class_token": "  class-token head",
    "joint_without_carry": "Both heads, nothing carried",
    "class_token_without_carry": "  class-token head",
    "prototypes": "Baseline: nearest prototype",
    "fewture": "Baseline: FewTURE reweighting",
}


def evaluate(
    dataset: common.Dataset,
    model: Annotated[str, Option(help="omniglot, photos, a timm name or a checkpoint.")],
    ways: int = 5,
    shots: int = 1,
    queries: Annotated[int, Option(help="Of each class.")] = 15,
    episodes: int = 2500,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None,
        Option(help="[default: test, or all of a folder that the model was not trained on]"),
    ] = None,
    memory: Annotated[
        Literal["episode", "carry"],
        Option(help="carry keeps test labels between episodes, which is extra labelled data."),
    ] = "episode",
    baselines: Annotated[bool, Option(help="Score two baselines on the same episodes.")] = True,
    budget_mib: Annotated[int, Option(min=0, help="Memory for holding embedded images.")] = 2048,
    image_size: common.ImageSize = None,
    random_weights: common.RandomWeights = False,
    clean: common.Clean = True,
    bfloat16: common.Bfloat16 = False,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Score a model's Neocortex on few-shot episodes, with 95% intervals."""
    from cscl import scamnet
    from cscl.data import Episodes, Task, open_catalogue
    from cscl.devices import pick_device
    from cscl.provenance import provenance

    where, task = pick_device(device), Task(ways, shots, queries)
    catalogue = open_catalogue(dataset, split)
    Episodes(catalogue, task, episodes, seed)  # refuse before any download
    loaded = scamnet.load_model(
        model, image_size, random_weights=random_weights, seed=seed, channels=catalogue.channels
    )
    if split is None and catalogue.split == "all" and catalogue.among(loaded.trained_classes):
        catalogue = open_catalogue(Path(dataset), "test")
    loaded.backbone.place(where, bfloat16)
    how: dict[str, Any] = {"memory": memory, "baselines": baselines, "budget": budget_mib * 2**20}
    result = scamnet.evaluate(loaded, catalogue, task, episodes, seed=seed, clean=clean, **how)

    scores = {name: result[name] for name in ROWS if name in result.per_episode}
    worth = float(result.effective_shots.mean())
    if json:
        common.print_json(
            {
                **scores["joint"].as_json(),
                "scores": {k: v.as_json() for k, v in scores.items()},
                "model": loaded.name,
                "image_size": loaded.backbone.config.image_size,
                "lambda": loaded.lambda_,
                "outside_pretraining": loaded.outside_pretraining,
                **vars(task),
                "episodes": episodes,
                "memory": memory,
                "effective_shots": worth,
                **provenance(common.command_line(), seed, str(catalogue), where),
            }
        )
        return
    origin = " (pretrained on outside data)" if loaded.outside_pretraining else ""
    print(f"{loaded.name}{origin} on {catalogue}")
    print(f"{task}, {queries} queries a class, {episodes:,} episodes, lambda {loaded.lambda_:.3g}")
    if memory == "carry":
        print(f"The carried memory is worth {worth:.1f} shots. This is not a {shots}-shot result.")
    for name, score in scores.items():
        print(f"{ROWS[name]:<31}{score:.2f} %")
