"""Backbones other than a ViT, and data other than files."""

from dataclasses import replace
from itertools import starmap

import numpy as np
import pytest
import torch
from helpers import BRIEF, QUICK, random, same_tensors
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import check_is_fitted
from torch import nn
from torch.testing import assert_close
from torch.utils.data import TensorDataset

from cscl import FewShotClassifier
from cscl.data import Task, decode, from_tensors
from cscl.errors import CsclError
from cscl.scamnet import Backbone, Model, Trainer, evaluate, load_model, own_backbone, train
from cscl.scamnet.experiments import ablation
from cscl.scamnet.pretraining import Pretrainer, pretrain

PLAIN = replace(QUICK, epochs=1, jitter=0, turns=False, clutter=0)
LABELS = torch.arange(12).repeat(8)
FEATURES = (random(12, 6)[LABELS] + 0.05 * random(96, 6, seed=1)).float()


def convnet():
    return nn.Sequential(nn.Conv2d(1, 8, 4, 4), nn.BatchNorm2d(8), nn.Dropout(), nn.ReLU())


@pytest.mark.parametrize(
    ("name", "side", "as_patches"),
    [
        ("test_resnet", 64, lambda x: x.flatten(2).mT),
        ("swinv2_tiny_window8_256", 64, lambda x: x.flatten(1, 2)),
        ("mixer_s32_224", 64, lambda x: x),
        ("vit_wee_patch16_reg1_gap_256", 32, lambda x: x[:, 1:]),
    ],
)
def test_a_timm_model_with_no_class_token_gets_the_mean_patch(name, side, as_patches):
    backbone, images = (
        load_model(name, side, random_weights=True).backbone,
        random(2, 3, side, side),
    )
    images = images.sigmoid().float()
    patches = as_patches(backbone.vit.forward_features((images - backbone.mean) / backbone.std))
    assert_close(backbone(images).rows, torch.cat([patches.mean(1, True), patches], 1))
    assert (backbone.grid, backbone.tokens_per_image, backbone.width) == (2, 5, patches.shape[2])


def test_a_timm_convnet_is_trained_and_loaded_by_name(folder, tmp_path):
    model = train(load_model("test_resnet", 32, random_weights=True), folder, QUICK, tmp_path)
    assert same_tensors(load_model(tmp_path).backbone.state_dict(), model.backbone.state_dict())


def test_your_network_trains_repeatably_and_is_needed_to_load(folder, glyphs, tmp_path):
    backbone = own_backbone(convnet(), (1, 16, 16))
    trainers = [Trainer(backbone, glyphs, QUICK) for _ in range(2)]
    for trainer in trainers:
        list(trainer.run(3))
    assert same_tensors(*(trainer.state() for trainer in trainers))
    assert not torch.equal(trainer.net.neocortex.vit[0].weight, backbone.vit[0].weight)

    model = train(Model("mine", backbone), "glyphs", PLAIN, tmp_path)
    with pytest.raises(CsclError, match="Sequential> as its backbone"):
        load_model(tmp_path)
    loaded = load_model(tmp_path, backbone=own_backbone(convnet(), (1, 16, 16)))
    assert same_tensors(loaded.backbone.state_dict(), model.backbone.state_dict())
    images = glyphs.by_class()[:3, 0]
    classifier = clone(FewShotClassifier(loaded, clean=False)).fit(images, [0, 1, 2])
    assert classifier.explain(images[1]).matches.shares.shape == (3, 4, 4)


def test_tensors_and_a_dataset_score_as_the_files_do(backbone, glyphs):
    labels = np.array(glyphs.catalogue.classes)[glyphs.catalogue.labels]
    mixed = torch.arange(240).view(12, 20).T.flatten()
    catalogues = (
        glyphs.catalogue,
        from_tensors(glyphs.pixels[mixed], labels[mixed]),
        from_tensors(list(zip(glyphs.pixels / 255, labels, strict=True))),
    )
    scores = [evaluate(Model("", backbone), x, episodes=5).per_episode["joint"] for x in catalogues]
    assert scores[0].tolist() == scores[1].tolist() == scores[2].tolist()


def test_a_sample_of_tensors_keeps_each_row_with_its_label():
    part = from_tensors(TensorDataset(LABELS[:, None], LABELS)).sample(3, 2)
    assert decode(part, 1).pixels[:, 0].tolist() == [int(part.classes[n]) for n in part.labels]


def test_features_are_evaluated_and_trained_on(tmp_path):
    model = Model("features", own_backbone(nn.Identity(), (6,)))
    assert evaluate(model, from_tensors(FEATURES, LABELS), Task(5, 1, 5), 5)["joint"].mean == 100
    old = LABELS < 6
    splits = {k: from_tensors(FEATURES[x], LABELS[x]) for k, x in (("train", old), ("val", ~old))}
    start = Model("linear", own_backbone(nn.Linear(6, 4), (6,)))
    assert train(start, splits, PLAIN, tmp_path).trained_classes == tuple("012345")
    with pytest.raises(CsclError, match="dataset was tensors"):
        train(start, splits | {"train": from_tensors(-FEATURES[old], LABELS[old])}, PLAIN, tmp_path)


def test_a_search_over_lambda_embeds_each_image_once(glyphs, monkeypatch):
    images, labels = glyphs.by_class()[:4, :4].flatten(0, 1), np.arange(4).repeat(4)
    direct, embedded, forward = FewShotClassifier("omniglot"), [], Backbone.forward

    def counted(self, images):
        embedded.append(len(images) * self.is_vit)
        return forward(self, images)

    monkeypatch.setattr(Backbone, "forward", counted)
    tokens = direct.encode(images)
    search = GridSearchCV(FewShotClassifier("features"), {"lambda_": [0, 3]}, cv=2)
    search.fit(tokens, labels)
    assert sum(embedded) == 16
    answers = []
    for lambda_ in (0, 3):
        ours = FewShotClassifier("features", lambda_=lambda_).fit(tokens[::2], labels[::2])
        direct.set_params(lambda_=lambda_).fit(images[::2], labels[::2])
        answers.append(ours.predict_proba(tokens))
        np.testing.assert_allclose(answers[-1], direct.predict_proba(images), atol=1e-4)
    assert not np.allclose(*answers, atol=1e-3)
    with pytest.raises(NotFittedError):
        check_is_fitted(FewShotClassifier())


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda b, c: Trainer(own_backbone(nn.Identity(), (6,)), c, PLAIN), "no weights"),
        (lambda b, c: Trainer(own_backbone(nn.Linear(6, 4), (6,)), c, QUICK), "distorted"),
        (lambda b, c: Pretrainer(own_backbone(convnet(), (1, 16, 16)), c, BRIEF), "ViT"),
        (lambda b, c: evaluate(Model("", b), c, Task(5, 1, 1), 1), r"height, width\), not \(6,\)"),
        (lambda b, c: own_backbone(nn.Identity(), (5,))(FEATURES), r"\(5,\), not \(6,\)"),
        (lambda b, c: own_backbone(nn.LSTM(6, 4), (6,)), "one tensor"),
        (lambda b, c: from_tensors(random(2, 3, 8, 8), [0, 1]), "normalisation"),
        (lambda b, c: from_tensors(FEATURES / 0, LABELS), "infinite"),
        (lambda b, c: from_tensors([(random(2), 0), (random(3), 1)]), "one shape"),
        (lambda b, c: from_tensors(FEATURES), "labels"),
        (lambda b, c: train(Model("", b), {"train": c}, PLAIN, None), "not 'val'"),
        (lambda b, c: FewShotClassifier("features", lambda_=-1).fit(FEATURES, LABELS), "lambda_"),
        (
            lambda b, c: FewShotClassifier("features").fit(FEATURES, LABELS).explain(FEATURES[0]),
            "no picture",
        ),
    ],
)
def test_refusals(backbone, attempt, message):
    with pytest.raises(CsclError, match=message):
        attempt(backbone, from_tensors(FEATURES, LABELS))


def test_pretraining_and_a_study_take_tensors(backbone, glyphs, tmp_path, monkeypatch):
    monkeypatch.setattr(ablation, "VALIDATION_EPISODES", 1)
    pixels, labels = glyphs.by_class()[:, :6].flatten(0, 1), torch.arange(12).repeat_interleave(6)
    pairs = zip(pixels.chunk(3), labels.chunk(3), strict=True)
    splits = dict(zip(("train", "val", "test"), starmap(from_tensors, pairs), strict=True))
    model = pretrain(Model("start", backbone), splits, BRIEF, tmp_path / "ibot")
    result = ablation.compare(ablation.Study(splits, tmp_path, 1, range(1), 2), model)
    assert model.trained_classes == tuple("0123")
    assert result["by_seed"]["yours"] == result["by_seed"]["stock"]
