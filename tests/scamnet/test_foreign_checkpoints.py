"""The files are made here, laid out as each project's training script writes them."""

import argparse
import pathlib
import zipfile

import numpy as np
import pytest
import timm
import torch
from helpers import random
from torch.testing import assert_close

from cscl.errors import CsclError
from cscl.scamnet import load_model


@pytest.fixture(scope="module")
def vit():
    return timm.create_model("vit_tiny_patch16_224", num_classes=0, img_size=32).eval()


def named(prefix, weights):
    return {prefix + name: value for name, value in weights.items()}


def student(weights):
    extras = {
        "module.head.mlp.0.weight": torch.ones(2),
        "module.backbone.masked_embed": torch.ones(2),
    }
    return named("module.backbone.", weights) | extras


LAYOUTS = {
    "full": lambda w: {
        "student": student({name: value + 1 for name, value in w.items()}),
        "teacher": named("backbone.", w) | {"head.last_layer.weight_g": torch.ones(2)},
        "optimizer": {"param_groups": [{"lr": np.float64(1e-3)}]},
        "args": argparse.Namespace(arch="vit_small", global_crops_scale=(0.25, 1)),
        "epoch": 1600,
    },
    "student": lambda w: {"student": student(w)},
    "ibot teacher": lambda w: {"state_dict": w},
    "dino": lambda w: w,
    "meta_best": lambda w: {"params": named("module.", w), "val_acc": np.float64(0.7)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_tokens(vit, layout, tmp_path):
    torch.save(LAYOUTS[layout](vit.state_dict()), tmp_path / "theirs.pth")
    model, images = load_model(tmp_path / "theirs.pth"), random(2, 3, 32, 32).sigmoid().float()
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    assert_close(model.backbone(images).rows, vit.forward_features((images - mean) / std))
    assert model.outside_pretraining


@pytest.mark.parametrize(
    ("dataset", "mean", "std"),
    [
        ("cifar_fs", (0.5071, 0.4866, 0.4409), (0.2009, 0.1984, 0.2023)),
        ("fc100", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ],
)
def test_fewtures_normalisation_follows_its_data_set(vit, tmp_path, dataset, mean, std):
    contents = LAYOUTS["full"](vit.state_dict()) | {"args": argparse.Namespace(dataset=dataset)}
    torch.save(contents, tmp_path / "theirs.pth")
    config = load_model(tmp_path / "theirs.pth").backbone.config
    assert (config.mean, config.std) == (mean, std)


def test_a_vit_small_written_under_numpy_1(tmp_path):
    weights = timm.create_model("vit_small_patch16_224", num_classes=0).state_dict()
    torch.save(LAYOUTS["meta_best"](weights), tmp_path / "new.pth")
    with (
        zipfile.ZipFile(tmp_path / "new.pth") as new,
        zipfile.ZipFile(tmp_path / "old.pth", "w") as old,
    ):
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    loaded = load_model(tmp_path / "old.pth").backbone.vit.state_dict()
    assert len(loaded) == 150 and sum(map(torch.numel, loaded.values())) == 21_665_664


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: {k: v for k, v in w.items() if k != "norm.bias"}, "norm.bias is missing"),
        (lambda w: w | {"blocks.12.norm1.bias": torch.ones(192)}, "is unexpected"),
        (lambda w: w | {"norm.bias": torch.ones(3)}, "norm.bias has the wrong shape"),
        (lambda w: w | {"norm.bias": torch.full((192,), torch.nan)}, "norm.bias holds NaN"),
        (lambda w: w | {"pos_embed": 0 * w["pos_embed"]}, "overwritten by zeros"),
        (lambda w: {"conv1.weight": torch.ones(3)}, "holds no ViT"),
        (lambda w: torch.ones(3), "holds no ViT"),
    ],
)
def test_loading_is_strict(vit, tmp_path, change, message):
    torch.save(change(dict(vit.state_dict())), tmp_path / "odd.pth")
    with pytest.raises(CsclError, match=message):
        load_model(tmp_path / "odd.pth")


def test_a_pickle_cannot_run_code(vit, tmp_path):
    class Touch:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "touched",)

    torch.save({"state_dict": vit.state_dict(), "args": Touch()}, tmp_path / "bad.pth")
    with pytest.raises(CsclError, match="could run code"):
        load_model(tmp_path / "bad.pth")
    assert not (tmp_path / "touched").exists()


def test_a_file_cut_short(vit, tmp_path):
    torch.save(vit.state_dict(), file := tmp_path / "cut.pth")
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(CsclError, match="cut short"):
        load_model(file)
