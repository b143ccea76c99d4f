"""Whole commands, from the start of Python to the last line of output."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks import baselines
from benchmarks.measuring import Row, process
from cscl.data import Episodes, Task, open_catalogue
from cscl.data.benchmarks import on_disk
from cscl.data.photographs import sample_photographs
from cscl.scamnet import load_model
from cscl.scamnet.experiments.speed import take_turns

EPISODES = 2500


def command(device: torch.device, name: str, words: str, *paths: Path) -> Row:
    return process(name, "-m", "cscl", *words.split(), *paths, "--device", device)


def evaluation(device: torch.device) -> Row:
    """The baseline is the median of 25 episodes, times 2,500."""
    dataset = "cifar-fs" if on_disk("cifar-fs") else "glyphs"
    catalogue, backbone = open_catalogue(dataset), load_model("omniglot").backbone.to(device)
    plain, load = baselines.plain_vit(backbone), baselines.resizer(backbone)
    episodes = Episodes(catalogue, Task(), 26)
    scores = (baselines.accuracy(plain, load, catalogue, episode) for episode in episodes)
    an_episode = float(np.median(take_turns([scores.__next__], 25, device)))
    name = f"`cscl evaluate`, tiny ViT, {len(catalogue.entries):,} images of {dataset}"
    row = command(device, name, f"evaluate --dataset {dataset} --model omniglot")
    return replace(row, baseline_seconds=EPISODES * an_episode)


def photographs(folder: Path, count: int) -> Path:
    """JPEG files of 12 megapixels, as a phone's are."""
    for index, crop in enumerate(sample_photographs(168)[1].permute(0, 2, 3, 1).numpy()):
        (place := folder / f"class {index}").mkdir(parents=True)
        Image.fromarray(crop).resize((4000, 3000)).save(place / "0.jpg")
        for copy in range(1, count // 3):
            (place / f"{copy}.jpg").hardlink_to(place / "0.jpg")
    return folder


def run(device: torch.device) -> Iterator[Row]:
    yield process("`cscl --help`", "-m", "cscl", "--help", rounds=5)
    yield process("`cscl data list`", "-m", "cscl", "data", "list", rounds=3)
    yield evaluation(device)
    with tempfile.TemporaryDirectory() as folder:
        name = "`cscl predict`, 6 examples and 6 images of 12 megapixels"
        yield command(device, name, "predict", *[photographs(Path(folder), 6)] * 2)
