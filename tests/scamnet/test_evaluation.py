from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import dense_logits
from sklearn.neighbors import NearestCentroid
from torch.testing import assert_close

from cscl.data import Episodes, Task, open_catalogue
from cscl.data.benchmarks import split_classes
from cscl.errors import CsclError
from cscl.scamnet import Model, embed, evaluate, evaluation, load_model
from cscl.scamnet.plumbing.token_cache import TokenStore, embed_episodes

IMAGE_BYTES = 4 * 5 * 32  # of the test backbone's tokens


@pytest.fixture
def model(backbone):
    return Model("test", backbone, lambda_=2.0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_match_a_plain_implementation(model, glyphs):
    task = Task(4, 2, 5)
    result = evaluate(model, glyphs.catalogue, task, 12, seed=3, baselines=True)
    wanted = {"patch": [], "class_token": [], "joint": [], "prototypes": []}
    for episode in Episodes(glyphs.catalogue, task, 12, seed=3):
        with torch.no_grad():
            support = (
                model.backbone(glyphs[episode.support.flatten()]).rows.double().view(4, 2, 5, 32)
            )
            query = model.backbone(glyphs[episode.query]).rows.double()
        patch = dense_logits(support[:, :, 1:], query[:, 1:], 32**-0.5)
        token = (
            torch.cosine_similarity(query[:, :1], support[:, :, 0].mean(1)[None], dim=2) * 32**0.5
        )
        centroids = NearestCentroid().fit(support[:, :, 0].flatten(0, 1), np.repeat(range(4), 2))
        answers = [x.argmax(1).numpy() for x in (patch, token, patch + 2 * token)]
        for name, answer in zip(wanted, [*answers, centroids.predict(query[:, 0])], strict=True):
            wanted[name].append(100 * np.mean(answer == np.repeat(range(4), 5)))
    for name, scores in wanted.items():
        assert result.per_episode[name] == pytest.approx(scores)
    error = np.std(wanted["joint"], ddof=1) / 12**0.5
    assert result["joint"].ci95 == pytest.approx(2.201 * error, 1e-4)  # t's table, for 11 degrees


@pytest.mark.parametrize(("memory", "independent"), [("episode", True), ("carry", False)])
def test_an_episode_depends_on_earlier_ones_only_if_memory_is_carried(
    model, glyphs, monkeypatch, memory, independent
):
    forwards = evaluate(model, glyphs.catalogue, episodes=20, memory=memory, baselines=True)
    monkeypatch.setattr(evaluation, "Episodes", lambda *a, **k: list(Episodes(*a, **k))[::-1])
    backwards = evaluate(model, glyphs.catalogue, episodes=20, memory=memory, baselines=True)
    same = [
        np.array_equal(scores, backwards.per_episode[name][::-1])
        for name, scores in forwards.per_episode.items()
    ]
    assert all(same) == independent


def test_carry_reports_its_shots_and_the_score_without_it(model, glyphs):
    result = evaluate(model, glyphs.catalogue, Task(12, 1, 10), 60, memory="carry")
    assert result.effective_shots[0] == 1
    assert result.per_episode["joint"][0] == result.per_episode["joint_without_carry"][0]
    assert result.gain("class_token", over="class_token_without_carry").mean > 0

    weights = np.zeros((12, len(glyphs)))
    drawn = Episodes(glyphs.catalogue, Task(12, 1, 10), 60, separate_pools=True)
    for index, episode in enumerate(drawn):
        weights /= 2
        weights[episode.classes, episode.support[:, 0]] += 0.5 if index else 1
    assert result.effective_shots[-1] == pytest.approx(np.mean(1 / (weights**2).sum(1)))


def test_each_image_is_embedded_once_if_it_fits(backbone, glyphs):
    seen = []
    backbone.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    episodes = Episodes(glyphs.catalogue, Task(3, 1, 4), 9)
    list(embed_episodes(backbone, glyphs, episodes))
    assert sum(seen) == len(torch.cat([episode.indices for episode in episodes]).unique())


def test_past_the_budget_each_image_is_still_embedded_once(backbone, glyphs, data_root):
    seen, episodes = [], Episodes(glyphs.catalogue, Task(), 6)
    backbone.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    list(embed_episodes(backbone, glyphs, episodes, 7 * IMAGE_BYTES))
    assert sum(seen) == len(torch.cat([episode.indices for episode in episodes]).unique())
    assert not list((data_root.parent / "cache").iterdir())


@pytest.mark.parametrize("capacity", [0, 7, 100])
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("on_disk", [0, 20, 240])
def test_a_small_budget_holds_few_images_and_changes_no_token(
    backbone, glyphs, monkeypatch, capacity, streamed, on_disk
):
    monkeypatch.setattr("cscl.scamnet.plumbing.token_cache.DISK_BUDGET", on_disk * IMAGE_BYTES)
    wanted, episodes = embed(backbone, glyphs).rows, Episodes(glyphs.catalogue, Task(), 6)
    images = replace(glyphs, pixels=None) if streamed else glyphs
    batches = [episode.indices for episode in episodes]
    store = TokenStore(backbone, images, batches, capacity * IMAGE_BYTES)
    for indices, rows in zip(batches, store.stream(batches), strict=True):
        assert_close(rows, wanted[indices], atol=1e-4, rtol=0)
    assert len(store.held) == capacity


def test_a_cache_that_cannot_be_written_only_costs_time(backbone, glyphs, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CSCL_CACHE", str(tmp_path / "file" / "cache"))
    wanted, episodes = embed(backbone, glyphs).rows, Episodes(glyphs.catalogue, Task(), 6)
    for episode, tokens in embed_episodes(backbone, glyphs, episodes, budget=0):
        assert_close(tokens.rows, wanted[episode.indices], atol=1e-4, rtol=0)


def test_trained_classes_are_refused_across_benchmarks(model, glyphs):
    trained = replace(model, trained_classes=split_classes("cifar-fs", "train"))
    fc100 = replace(
        glyphs.catalogue, dataset="fc100", split="test", classes=split_classes("fc100", "test")
    )
    with pytest.raises(CsclError, match="trained on 11 of the 20 classes"):
        evaluate(trained, fc100)


def test_the_shipped_model_transfers_to_glyphs():
    assert (
        evaluate(load_model("omniglot"), open_catalogue("glyphs"), episodes=200)["joint"].mean > 85
    )


@pytest.mark.real_data("omniglot")
def test_the_shipped_model_on_omniglot():
    model = load_model("omniglot")
    assert set(model.trained_classes) == set(split_classes("omniglot", "train"))
    assert evaluate(model, open_catalogue("omniglot"), episodes=300)["joint"].mean > 85


@pytest.mark.real_data("cifar-fs")
@pytest.mark.hub("vit_small_patch16_224.dino")
def test_dino_on_cifar_fs_loses_little_by_joining_the_heads():
    catalogue = open_catalogue("cifar-fs").sample(20, 50)
    result = evaluate(load_model("vit_small_patch16_224.dino", 96), catalogue, episodes=500)
    assert result["joint"].mean > max(76, result["patch"].mean, result["class_token"].mean - 0.5)
