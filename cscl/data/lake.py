"""Twenty-way one-shot runs within an alphabet: Lake's own twenty, and fresh ones like them."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from cscl.data.benchmarks import LAKE_FILE, NotOnDiskError, find_lake_runs
from cscl.data.catalogue import Catalogue
from cscl.data.images import to_pixels
from cscl.data.sources import list_files
from cscl.errors import CsclError

WAYS = 20


def lake_runs(side: int) -> Tensor:
    """(runs, study or test, WAYS, 1, side, side), with each class in one place in both."""
    if not (path := find_lake_runs()):
        raise NotOnDiskError(
            f"Lake's runs are not on disk. Run `cscl data fetch omniglot`, or put {LAKE_FILE} in "
            "your omniglot folder."
        )
    files = {str(entry): entry for entry in list_files(path)}
    runs = []
    for key in sorted(name for name in files if name.endswith("class_labels.txt")):
        lines = files[key].open().read().decode().splitlines()  # a test image, then its match
        study, test = zip(*sorted(line.split()[::-1] for line in lines if line), strict=True)
        runs.append([to_pixels(files[name].read(), side, 1) for name in study + test])
    return torch.stack([torch.stack(run) for run in runs]).unflatten(1, (2, WAYS))


def fresh_runs(catalogue: Catalogue, count: int, seed: int = 0) -> Tensor:
    """Indices (count, study or test, WAYS): one alphabet's characters, by two random writers."""
    alphabets = defaultdict(list)
    for name, members in zip(catalogue.classes, catalogue.members, strict=True):
        alphabets[name.partition("/")[0]].append(members[: min(catalogue.counts)])
    large = [torch.stack(classes) for classes in alphabets.values() if len(classes) >= WAYS]
    if not large or min(catalogue.counts) < 2:
        raise CsclError(
            f"{catalogue.dataset} has no alphabet of {WAYS} characters, each drawn twice."
        )
    rng, runs = np.random.default_rng(seed), torch.empty(count, 2, WAYS, dtype=torch.long)
    for run in runs:
        grid = large[rng.integers(len(large))]  # (characters, writers)
        characters = rng.choice(grid.shape[0], WAYS, replace=False)
        writers = rng.choice(grid.shape[1], 2, replace=False)
        run.copy_(grid[characters][:, writers].T)
    return runs
