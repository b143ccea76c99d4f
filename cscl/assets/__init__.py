"""Shipped weights and tokens, stored results, and figures that need a model from the hub."""

import json
from pathlib import Path
from typing import Any

ASSETS = Path(__file__).parent
RESULTS = ASSETS / "results"
PHOTO_MATCHES = ASSETS / "photo-matches.png"
PHOTO_INSIDE = ASSETS / "photo-inside.png"
PHOTO_TOKENS = ASSETS / "cifar-fs-tokens.safetensors"


def stored_result(name: str) -> dict[str, Any]:
    """What a command printed with `--json`, including the command, data, seed and hardware."""
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))
