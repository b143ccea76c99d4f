"""Real steps of both `paper` presets: ViT-S/16 at 224 px, on folders laid out as people's are."""

import json
import math

import pytest
import torch
from helpers import image_bytes, write_files

from cscl.data.benchmarks import SPLITS, split_classes
from cscl.scamnet.plumbing.checkpoints import LAST, read_checkpoint
from cscl.scamnet.pretraining import Pretrainer

PICTURES = [image_bytes(str(index), "JPEG", 84) for index in range(7)]


def mini_imagenet():
    """Ravi's flat folder and tables."""
    files = {}
    for split in SPLITS:
        rows = [
            (f"{c}{i:08}.jpg", c) for c in split_classes("mini-imagenet", split) for i in (0, 1)
        ]
        files |= {f"images/{name}": PICTURES[n % 7] for n, (name, _) in enumerate(rows)}
        table = "\n".join(",".join(row) for row in [("filename", "label"), *rows])
        files[f"split/{split}.csv"] = table.encode()
    return files


def tiered_imagenet():
    return {
        f"{split}/{name}/{name}_{i}.JPEG": PICTURES[(2 * n + i) % 7]
        for split in SPLITS
        for n, name in enumerate(split_classes("tiered-imagenet", split))
        for i in (0, 1)
    }


@pytest.mark.parametrize("layout", [mini_imagenet, tiered_imagenet])
def test_pretrain_then_train(cscl, data_root, tmp_path, monkeypatch, layout):
    write_files(data_root / layout.__name__, layout())
    run = Pretrainer.run
    monkeypatch.setattr(Pretrainer, "run", lambda self, steps: run(self, 2))  # of an epoch's many
    shared = f"--dataset {layout.__name__} --preset paper --epochs 1 --validation-episodes 1 --json"
    first, second = tmp_path / "ibot", tmp_path / "dual-net"

    printed = cscl(
        "pretrain", *shared.split(), "--batch-size", 2, "--micro-batch", 1, "--out", first
    )
    assert 0 < json.loads(printed)["history"][1]["entropy"] < math.log(8192)
    pretrained, state = read_checkpoint(first / LAST)
    assert state["steps_done"] == 2 and state["centres"].shape == (2, 8192)
    assert sum(map(torch.numel, pretrained.backbone.parameters())) == 21_665_664
    assert not torch.equal(state["student.backbone.vit.norm.bias"], state["teacher.vit.norm.bias"])

    cscl(
        "train", *shared.split(), "--model", first, "--episodes", 2, "--queries", 1, "--out", second
    )
    model = read_checkpoint(second / LAST)[0]
    assert model.record["history"][1]["loss"] > 0 and not model.outside_pretraining
    assert (model.backbone.config.image_size, model.backbone.config.stored_size) == (224, 256)
    for file in tmp_path.glob("*/*.safetensors"):
        file.unlink()  # a gigabyte in all
