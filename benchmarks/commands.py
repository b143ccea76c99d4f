"""Whole commands, from the start of Python to the last line of output."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from PIL import Image

from benchmarks import baselines
from benchmarks.measuring import Row, process
from cscl.data import Episodes, Task, open_catalogue
from cscl.data.benchmarks import on_disk
from cscl.data.glyphs import draw_glyph
from cscl.data.photographs import sample_photographs
from cscl.scamnet import load_model
from cscl.scamnet.experiments.speed import take_turns
from cscl.scamnet.plumbing.loading import PAPER_ARCHITECTURE

EPISODES = 2500


def command(device: torch.device, name: str, words: str, *paths: Path) -> Row:
    return process(name, "-m", "cscl", *words.split(), *paths, "--device", device)


def evaluation(device: torch.device) -> Iterator[Row]:
    """The baseline is the median of five episodes, times 2,500. Random weights take as long."""
    dataset = "cifar-fs" if on_disk("cifar-fs") else "glyphs"
    catalogue = open_catalogue(dataset)
    for model, options in ((PAPER_ARCHITECTURE, "--random-weights"), ("omniglot", "")):
        backbone = load_model(model, random_weights=True).backbone.to(device)
        plain, load = baselines.plain_vit(backbone), baselines.resizer(backbone)
        scores = (
            baselines.accuracy(plain, load, catalogue, episode)
            for episode in Episodes(catalogue, Task(), 6)
        )
        an_episode = float(np.median(take_turns([scores.__next__], 5, device)))
        name = f"`{model}` on {dataset}, {len(catalogue.entries):,} images"
        row = command(device, name, f"evaluate --dataset {dataset} --model {model} {options}")
        yield replace(row, baseline_seconds=EPISODES * an_episode)


def characters(folder: Path, classes: int) -> Path:
    for number in range(classes):
        (folder / f"{number}").mkdir(parents=True)
        for writer in range(20):
            drawing = draw_glyph(number // 20, number % 20, writer)
            drawing.save(folder / f"{number}" / f"{writer}.png")
    return folder


def photographs(folder: Path, count: int) -> Path:
    """JPEG files of 12 megapixels, as a phone's are."""
    for index, crop in enumerate(sample_photographs(168)[1].permute(0, 2, 3, 1).numpy()):
        (place := folder / f"class {index}").mkdir(parents=True)
        Image.fromarray(crop).resize((4000, 3000)).save(place / "0.jpg")
        for copy in range(1, count // 3):
            (place / f"{copy}.jpg").hardlink_to(place / "0.jpg")
    return folder


def run(device: torch.device) -> Iterator[Row]:
    yield process("`import cscl`", "-c", "import cscl", rounds=5)
    yield process("`cscl --help`", "-m", "cscl", "--help", rounds=5)
    yield process("`cscl data list`", "-m", "cscl", "data", "list")
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        yield process("`cscl lab --copy-only`", "-m", "cscl", "lab", root / "lab", "--copy-only")
        yield process("`cscl figures`", "-m", "cscl", "figures", "--out", root / "figures")
        for count in (6, 60):
            name = f"`cscl predict`, {count} examples and {count} images of 12 megapixels"
            yield command(device, name, "predict", *[photographs(root / f"{count}", count)] * 2)
        yield command(
            device, "`cscl aha consolidate`", "aha consolidate --dataset glyphs --runs 10"
        )
        yield command(device, "`cscl aha stream`", "aha stream --dataset glyphs")
        yield command(device, "`cscl aha instances`", "aha instances --dataset glyphs")
        short = "evaluate --dataset glyphs --model omniglot --episodes 600"
        evaluate = partial(command, device, "`cscl evaluate`, 600 episodes", short)
        yield evaluate()
        with ThreadPoolExecutor() as pool:
            both = [pool.submit(evaluate) for _ in range(2)]
        yield replace(both[1].result(), work="The same, while another shares the cores")
        if on_disk("omniglot"):
            yield command(device, "`cscl aha lake`", "aha lake")
        for classes in (100, 1000):
            folder, out = characters(root / f"{classes} classes", classes), root / f"run {classes}"
            for name, words, *paths in (
                ("evaluate --budget-mib 16", "--model omniglot"),
                ("train --epochs 1", "--out", out / "train"),
                ("pretrain --epochs 1", "--preset characters --out", out / "pretrain"),
            ):
                label = f"`cscl {name}`, a new folder of {20 * classes:,} drawings"
                with mock.patch.dict(os.environ, CSCL_CACHE=str(root / name)):
                    yield command(device, label, f"{name} {words}", *paths, "--dataset", folder)
