from dataclasses import replace
from pathlib import Path

import pytest
import timm
import torch
from helpers import MINUTE, random
from safetensors.torch import save_file
from torch.testing import assert_close

from cscl.assets import ASSETS
from cscl.errors import CsclError
from cscl.scamnet import Backbone, load_model
from cscl.scamnet.plumbing.checkpoints import read_checkpoint

FORMAT_1 = Path(__file__).with_name("format-1.safetensors")


def pictures(side, channels=3):
    return random(2, channels, side, side).sigmoid().float()


@pytest.mark.parametrize(
    ("name", "size", "shape"),
    [
        ("tiny", None, (36, 96)),
        ("tiny", 32, (16, 96)),
        ("omniglot", 64, (64, 96)),
        ("vit_small_patch16_224", None, (196, 384)),
        ("vit_small_patch14_reg4_dinov2", 56, (16, 384)),
        ("deit_tiny_distilled_patch16_224", 32, (4, 192)),
        ("eva02_tiny_patch14_224", 42, (9, 192)),
    ],
)
def test_any_vit_at_any_size(name, size, shape):
    backbone = load_model(name, size, random_weights=name != "omniglot").backbone
    for images in (pictures(20), (255 * pictures(300, 1)).byte()):
        tokens = backbone(images)
        assert tokens.patches.shape == (2, *shape) and tokens.cls_token.shape == (2, shape[1])
    assert backbone.temperature == pytest.approx(shape[1] ** -0.5)


def test_pretrained_weights_give_timms_own_tokens(data_root):
    """A stand-in for a hub model, laid out as the hub's cache is, in a shared data folder."""
    theirs = timm.create_model("deit_tiny_patch16_224").eval()
    repository = data_root / "models" / "models--timm--deit_tiny_patch16_224.fb_in1k"
    (repository / "snapshots" / "abc").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc")
    save_file(theirs.state_dict(), repository / "snapshots" / "abc" / "model.safetensors")

    model, images = load_model("deit_tiny_patch16_224"), pictures(224)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    assert model.outside_pretraining
    assert_close(model.backbone(images).rows, theirs.forward_features((images - mean) / std))
    small = pictures(96)
    assert_close(
        load_model("deit_tiny_patch16_224", 96).backbone(small).rows,
        model.backbone.resized(96)(small).rows,
    )


def test_random_weights_depend_on_the_seed_alone():
    state = torch.get_rng_state()
    first, again, other = (Backbone(MINUTE, seed)(pictures(16)).rows for seed in (0, 0, 1))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_the_crop_is_central():
    images = pictures(32)
    assert torch.equal(
        Backbone(replace(MINUTE, crop=0.5)).resize_and_crop(images), images[..., 8:24, 8:24]
    )


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("nonsense", None, "not a model"),
        ("hf-hub:someone/something", None, "not a model"),
        ("vit_small_patch16_224.nonsense", None, "timm does not know"),
        ("vit_small_patch16_224.dino", 100, "multiple of 16, such as 112"),
        ("vit_tiny_patch16_224.augreg_in21k", 32, "CSCL_OFFLINE"),
        ("omniglot", 0, "from 1 to 1024"),
        ("tiny", 10**6, "from 1 to 1024"),
    ],
)
def test_bad_models(name, size, message):
    with pytest.raises(CsclError, match=message):
        load_model(name, size)


def test_format_1_still_opens():
    """The file holds a model, and beside it a picture and the tokens that it gave when written."""
    model, tensors = read_checkpoint(FORMAT_1)
    assert_close(
        model.backbone(tensors["probe.images"]).rows, tensors["probe.tokens"], atol=1e-4, rtol=0
    )
    assert (model.lambda_, model.distance, model.trained_classes) == (
        0.5,
        "manhattan",
        ("cat", "dog"),
    )


def test_shipped_weights_are_small_and_name_their_command():
    assert sum(path.stat().st_size for path in ASSETS.glob("*.safetensors")) < 15e6
    assert load_model("omniglot").record["command"].startswith("cscl train --dataset omniglot")


def test_format_4_gives_the_tokens_that_it_gave_when_it_was_written():
    model, kept = read_checkpoint(Path(__file__).with_name("format-4.safetensors"))
    assert model.backbone.config.tiny.pooling
    assert_close(model.backbone(kept["image"]).rows, kept["tokens"], atol=1e-4, rtol=0)
