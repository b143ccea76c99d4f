"""Options and output that the commands share."""

import json
import math
import os
import shlex
import sys
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option


def at_home(path: Path | None) -> Path | None:
    """Expand a ~ that the shell has left alone, as it does in --out=~/run."""
    return path and Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises on ~name


def folder_option(about: str) -> Any:
    return Option(file_okay=False, callback=at_home, help=about)


Dataset = Annotated[
    str,
    Option(
        help="glyphs, omniglot, cifar-fs, fc100, mini-imagenet, tiered-imagenet, "
        "or a folder or zip of class folders."
    ),
]
Out = Annotated[Path, folder_option("The run's folder. A run there is resumed.")]
ImageSize = Annotated[int | None, Option(help="Input side in pixels.  [default: the model's own]")]
RandomWeights = Annotated[
    bool, Option("--random-weights", help="Take only the architecture from --model.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds the episodes and random weights.")]
Device = Annotated[
    str | None, Option(help="Such as cpu or cuda:1.  [default: CUDA, MPS, then CPU]")
]
Bfloat16 = Annotated[
    bool,
    Option("--bfloat16", help="Run the backbone in bfloat16: quicker on a CPU that has it."),
]
Compiled = Annotated[
    bool, Option("--compile", help="Use torch.compile, which a long run on a GPU may repay.")
]
TrainedBlocks = Annotated[
    int | None,
    Option(
        min=0,
        help="Train only so many of a ViT's top blocks, or 0 for the whole network.  "
        "[default: 2 when a pretrained ViT is fine-tuned, else 0]",
    ),
]
Clean = Annotated[
    bool, Option(help="For a character model: find the ink, and even out the light and the pen.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]

Config = TypeVar("Config", bound=Any)


def with_options(config: Config, options: dict[str, Any]) -> Config:
    """A copy of a config, and of those in it, with the given options that match their fields."""
    given = {name: options[name] for name in vars(config) if options.get(name) is not None}
    inner = {name: with_options(x, options) for name, x in vars(config).items() if is_dataclass(x)}
    return replace(config, **given | inner)


def command_line() -> str:
    return shlex.join(["cscl", *sys.argv[1:]])


def print_json(document: dict[str, Any] | list[Any]) -> None:
    print(json.dumps(_rounded(document), indent=2))


def _rounded(value: Any) -> Any:
    """Four decimals, and null for the infinite interval of a single episode, which JSON lacks."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        return round(value, 4) if math.isfinite(value) else None
    return value
