"""Images, named data sets and their splits, built-in glyphs, and episodes.

The names below are imported on first use, so that finding data on disk does not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cscl.data.catalogue import DATASETS, Catalogue, Splits, lesson_dataset, open_catalogue
    from cscl.data.episodes import Episode, Episodes, Task
    from cscl.data.images import read_image, to_pixels
    from cscl.data.imageset import ImageSet, decode, load_images
    from cscl.data.tensors import from_tensors

__all__ = [
    "DATASETS",
    "Catalogue",
    "Episode",
    "Episodes",
    "ImageSet",
    "Splits",
    "Task",
    "decode",
    "from_tensors",
    "lesson_dataset",
    "load_images",
    "open_catalogue",
    "read_image",
    "to_pixels",
]


def __getattr__(name: str) -> Any:
    for part in (
        ("catalogue", "episodes", "images", "imageset", "tensors") if name in __all__ else ()
    ):
        if hasattr(module := import_module(f"cscl.data.{part}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'cscl.data' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
