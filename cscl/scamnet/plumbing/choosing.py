"""Which recipe a command starts from, before the user's own options."""

from contextlib import suppress
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from cscl.data import Catalogue
from cscl.errors import CsclError
from cscl.scamnet.backbone import Backbone, BackboneConfig
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.checkpoints import CHECKPOINT, LAST
from cscl.scamnet.plumbing.freezing import depth
from cscl.scamnet.recipes import FOR_PHOTOGRAPHS, PRESETS, Recipe
from cscl.storage import read_file

Config = TypeVar("Config", bound=Any)


def choose_recipe(
    preset: str | None,
    start: Model,
    random: bool,
    catalogue: Catalogue,
    shots: int | None = None,
    trained_blocks: int | None = None,
) -> Recipe:
    """By default, the preset that suits `start`. Its episodes shrink to fit a small data set."""
    backbone, tiny = start.backbone, start.backbone.config.tiny
    unlabelled = tiny and "memory_classes" not in start.record
    preset = preset or ("scratch" if random or unlabelled else "finetune")
    recipe = PRESETS[preset]
    if preset == "scratch" and tiny and tiny.pooling:
        recipe = FOR_PHOTOGRAPHS[preset]
    if preset == "finetune" and not tiny and depth(backbone) > 2 and trained_blocks != 0:
        recipe = FOR_PHOTOGRAPHS[preset]
    task = recipe.task if shots is None else replace(recipe.task, shots=shots)
    return replace(recipe, task=task if preset == "paper" else task.shrunk_to(catalogue))


def as_begun(out: Path, command: str, start: Model, recipe: Config) -> tuple[Model, Config]:
    """A repeated command resumes its run, even if a later release has other defaults."""
    with suppress(CsclError):  # there is no run, or resuming will say what is wrong with it
        record = read_file(out / LAST, CHECKPOINT)[1]["record"]
        if record.get("command") == command:
            settings = record["settings"]
            if start.name == "tiny (random weights)":
                backbone = Backbone(BackboneConfig.from_dict(settings["backbone"]), recipe.seed)
                start = replace(start, backbone=backbone)
            recipe = _with_settings(recipe, {"crop": vars(recipe).get("crop")} | settings)
    return start, recipe


def _with_settings(config: Config, settings: dict[str, Any]) -> Config:
    """A setting that is newer than the run takes its class's default, which switches it off."""

    def restored(now: Any, stored: Any) -> Any:
        if is_dataclass(now):
            return _with_settings(now, stored)
        return tuple(stored) if isinstance(stored, list) else stored

    known = vars(config).keys() & settings.keys()
    return type(config)(**{x: restored(getattr(config, x), settings[x]) for x in known})
