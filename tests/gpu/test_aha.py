"""AHA on a GPU, or on its stand-in, against the CPU."""

import json

import pytest
from torch.testing import assert_close

from cscl import ContinualLearner, aha
from cscl.aha.encoder_training import train_encoder
from cscl.aha.experiments.one_shot import one_shot
from cscl.data import load_images, open_catalogue
from cscl.data.glyphs import draw_glyph
from cscl.data.lake import fresh_runs


def drawings(characters, writer):
    return [draw_glyph(30, character, writer) for character in characters]


@pytest.mark.parametrize("model", ["characters", "autoencoder", "omniglot"])
def test_a_learner_agrees_before_and_after_sleep(device, model, tmp_path):
    learners = [ContinualLearner(model, device=where) for where in ("cpu", str(device))]
    everything = drawings(range(5), 0)
    wanted, got = (learner.perceive(everything).features.cpu() for learner in learners)
    assert ((wanted * got).sum(1) > 0.97).all()  # a tie may move one of the paper's interest points

    learner = learners[1].fit(everything[:2], [0, 1])
    learner.study(everything[2:], [2, 3, 4])
    assert learner.predict(everything[2:]) == [2, 3, 4]
    learner.save(tmp_path / "learner")
    seen = learner.perceive(everything)
    moved = ContinualLearner.load(tmp_path / "learner", device="cpu")
    same = aha.Percepts(seen.ink.cpu(), seen.features.cpu())
    assert_close(learner.predict_proba(seen).cpu(), moved.predict_proba(same), atol=0.02, rtol=0)
    assert learner.sleep().predict(seen) == moved.sleep().predict(same)
    assert learner.predict(seen)[2:] == [2, 3, 4]


def test_one_shot_runs_agree(device):
    images = load_images("glyphs", "val", aha.SIDE)
    runs, scores = fresh_runs(images.catalogue, 2), []
    for where in ("cpu", device):
        encoder = aha.load_encoder("characters").to(where)
        learner = aha.ContinualLearner(encoder)
        scores.append(one_shot(learner, encoder.perceive(images.pixels), runs))
    assert scores[1]["label"] == pytest.approx(scores[0]["label"], abs=5.01)  # one drawing in 20


@pytest.mark.parametrize(
    ("command", "score"),
    [
        ("consolidate --runs 1 --seeds 1", lambda result: result["long_term"]["all"]),
        ("stream --days 1 --seeds 1", lambda result: result["known_after"]),
        ("instances --runs 1", lambda result: result["noise"]["hippocampus"]["accuracy"][0]),
    ],
)
def test_the_experiments_agree(device, cscl, monkeypatch, command, score):
    few = open_catalogue("glyphs", "val").sample(20)
    monkeypatch.setattr("cscl.aha.vision.open_catalogue", lambda *_: few)
    cpu, ours = (cscl("aha", *command.split(), "--json", "--device", d) for d in ("cpu", device))
    assert score(json.loads(ours)) == pytest.approx(score(json.loads(cpu)), abs=5.01)


@pytest.mark.parametrize("kind", ["convnet", "autoencoder"])
def test_encoder_training_follows_the_cpu(device, folder, tmp_path, kind):
    cpu, ours = (
        train_encoder(kind, folder, tmp_path / str(where), 3, device=where)[1]
        for where in ("cpu", device)
    )
    assert ours == pytest.approx(cpu, rel=0.05)
