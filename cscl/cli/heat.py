"""`cscl ablate heat`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cscl.cli import common
from cscl.cli.ablate import about_run, load_placed

if TYPE_CHECKING:
    from cscl.scamnet.experiments.heat import Trials


def heat(
    dataset: common.Dataset = "omniglot",
    model: Annotated[str, Option(help="omniglot, photos or any other model.")] = "omniglot",
    episodes: Annotated[int, Option(min=2, help="Test episodes, of one query each.")] = 400,
    image_size: common.ImageSize = None,
    seed: common.Seed = 0,
    device: common.Device = None,
    json: common.Json = False,
) -> None:
    """Test the heat maps: do they lie on the object, and does hiding them lower the score?"""
    from cscl.data import load_images
    from cscl.scamnet.experiments.heat import Layout, heat_trials

    loaded = load_placed(model, device, image_size=image_size, seed=seed)
    backbone = loaded.backbone
    images = load_images(dataset, "test", backbone.config.stored_size)
    loaded.require_unseen(images.catalogue)
    layouts: list[Layout] = ["alone", "cluttered"]
    layouts += ["shifted"] if backbone.is_grey else []
    trials = {name: heat_trials(backbone, images, name, episodes, seed) for name in layouts}
    results = {name: _summary(one, name != "alone") for name, one in trials.items()}
    if json:
        common.print_json(
            {"layouts": results, "episodes": episodes} | about_run(loaded, dataset, seed)
        )
        return
    for layout, result in results.items():
        print(f"{layout.title()}: {result['accuracy']} % answered right")
        print(f"  {'Heat from':<12}{'In quarter, %':<16}{'Logit falls by':<16}Times random")
        for name, row in result["maps"].items():
            cells = row.get("on_object"), f"{row['logit_fall']:.2f}", row["logit_ratio"]
            print(f"  {name:<12}" + "".join(f"{cell or '-'!s:<16}" for cell in cells).rstrip())


def _summary(trials: "Trials", has_quarters: bool) -> dict[str, Any]:
    from cscl.estimates import Estimate
    from cscl.scamnet.experiments.heat import ratio

    maps: dict[str, dict[str, Estimate | None]] = {name: {} for name in trials.on_object}
    for name, row in maps.items():
        if has_quarters:
            found = trials.on_object[name][trials.right]
            row["on_object"] = Estimate.of(trials.on_object[name])
            row["on_object_if_right"] = Estimate.of(found) if len(found) else None
        for score, falls in (
            ("logit", trials.logit_fall),
            ("probability", trials.probability_fall),
        ):
            row[f"{score}_fall"] = Estimate.of(falls[name])
            row[f"{score}_ratio"] = ratio(falls[name], falls["random"])
            row[f"{score}_ratio_to_ink"] = ratio(falls[name], falls["random_ink"])
    return {"accuracy": Estimate.of(100 * trials.right), "maps": maps}
