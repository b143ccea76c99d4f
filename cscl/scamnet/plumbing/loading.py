"""From a model's name or path to a `Model`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cscl.assets import ASSETS
from cscl.data.fetch import PHOTOS, fetch_weights, find_weights
from cscl.errors import CsclError
from cscl.scamnet.backbone import Backbone, BackboneConfig, TinyShape
from cscl.scamnet.model import Model
from cscl.scamnet.plumbing.checkpoints import BEST, LAST, PRETRAINED, read_checkpoint
from cscl.scamnet.plumbing.foreign_checkpoints import SUFFIXES, read_foreign

SHIPPED = ("omniglot", "omniglot-ibot", "omniglot-pixels")
PHOTOS_SIZE = 168
PAPER_ARCHITECTURE = "vit_small_patch16_224"
TINY_FOR_PHOTOGRAPHS = BackboneConfig(
    tiny=TinyShape(width=128, depth=1, heads=4, pooling=True),
    image_size=32,
    mean=(0.5,) * 3,
    std=(0.25,) * 3,
)


def load_model(
    name: str | Path | Model,
    image_size: int | None = None,
    *,
    random_weights: bool = False,
    seed: int = 0,
    channels: int = 1,
    **parts: Any,
) -> Model:
    """A model on the CPU, at its own input size unless `image_size` gives another.

    `name` is one of `SHIPPED`, "photos" or a timm name (from the hub), the path of a checkpoint
    (cscl's, iBOT's, DINO's or FewTURE's) or of a run's folder, or "tiny" (random weights, for
    images with `channels`). `random_weights` takes only the architecture. `parts` are your own
    `backbone`, `distance` or `memory_rule`: a file that was made with one is refused without it.
    """
    if name == "tiny":
        config = TINY_FOR_PHOTOGRAPHS if channels == 3 else BackboneConfig()
        random_weights = True
    elif on_hub(name):
        config = _timm_config(str(name))
    else:
        model = replace(name, **parts) if isinstance(name, Model) else _load_checkpoint(name, parts)
        config = model.backbone.config
        if not random_weights:
            if image_size is None:
                return model
            return replace(model, backbone=model.backbone.resized(image_size))

    if image_size is not None:
        config = replace(config, image_size=image_size)
    backbone = Backbone(config, seed)  # a wrong size is refused here, before any download
    if random_weights:
        return Model(f"{name} (random weights)", backbone, **parts)
    backbone = Backbone(config, weights=fetch_model(str(name)))
    return Model(str(name), backbone, outside_pretraining=True, **parts)


def fetch_model(name: str) -> Path:
    """The weights of "photos" or of a timm model, downloaded unless they are on disk."""
    return fetch_weights(_repository(name))


def model_on_disk(name: str) -> Path | None:
    return find_weights(_repository(name))


def on_hub(name: object) -> bool:
    if not isinstance(name, str) or Path(name).name != name or Path(name).is_file():
        return name == "photos"
    import timm

    return name == "photos" or timm.is_model(name)


def checkpoint_path(name: str | Path) -> Path:
    """The file that a shipped model's name, a run's folder or a path stands for."""
    path = ASSETS / f"{name}.safetensors" if name in SHIPPED else Path(name).expanduser()
    if path.is_dir():
        results = [path / file for file in (BEST, PRETRAINED) if (path / file).exists()]
        if not results and (path / LAST).exists():
            raise CsclError(f"The run in {name} is unfinished. Resume it, or give {path / LAST}.")
        path = results[0] if results else path
    if not path.is_file():
        raise CsclError(
            f"{name} is not a model. Give omniglot, photos, tiny, a timm name such as "
            "vit_small_patch16_224.dino, or the path of a checkpoint."
        )
    return path


def _load_checkpoint(name: str | Path, parts: dict[str, Any]) -> Model:
    path = checkpoint_path(name)
    if path.suffix.lower() in SUFFIXES:  # what it was trained on cannot be checked
        return Model(str(name), read_foreign(path), outside_pretraining=True, **parts)
    return replace(read_checkpoint(path, **parts)[0], name=str(name))


def _published(name: str) -> Any:
    import timm

    try:
        return timm.get_pretrained_cfg(PHOTOS if name == "photos" else name, False)
    except RuntimeError as error:
        raise CsclError(f"timm does not know {name}: {error}") from error


def _timm_config(name: str) -> BackboneConfig:
    published = _published(name)
    size = PHOTOS_SIZE if name == "photos" else published.input_size[-1]
    architecture = f"{published.architecture}.{published.tag}".removesuffix(".None")
    return BackboneConfig(architecture, None, size, 1.0, published.mean, published.std)


def _repository(name: str) -> str:
    if repository := _published(name).hf_hub_id:
        return repository
    raise CsclError(f"timm has no weights on the hub for {name}.")
