from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import random, same_tensors
from PIL import Image

import cscl
from cscl import aha
from cscl.aha.replay import fill_buffer
from cscl.errors import CsclError

LABELS = torch.arange(25).repeat_interleave(20)
DRAWING = torch.arange(500) % 20


def accuracy(learner, seen, chosen):
    return np.mean(np.array(learner.predict(seen[chosen])) == LABELS[chosen].numpy())


@pytest.fixture
def learner(encoder):
    return cscl.ContinualLearner(encoder)


@pytest.mark.parametrize(
    ("method", "step"),
    [("study", "cscl.aha.HopfieldCompleter.store"), ("fit", "torch.Tensor.clamp")],
)
def test_an_interrupt_leaves_the_learner_as_it_was(learner, seen, monkeypatch, method, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    getattr(learner, method)(seen[:40:20], ["a", "b"])
    before = learner.predict_proba(seen), learner.hippocampus.separator.refractory.clone()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(step, interrupt)
        getattr(learner, method)(seen[40:41], ["c"])
    assert learner.classes == ["a", "b"] and torch.equal(learner.predict_proba(seen), before[0])
    assert torch.equal(learner.hippocampus.separator.refractory, before[1])


def test_fit_study_sleep(learner, seen):
    old, new, held_out = LABELS < 20, LABELS >= 20, DRAWING >= 10
    learner.fit(seen[old & ~held_out], LABELS[old & ~held_out])
    assert accuracy(learner, seen, new & held_out) == 0
    learner.study(seen[new & (DRAWING == 0)], range(20, 25))  # and no example of an old class
    for _ in ("awake", "after sleep"):
        assert (
            accuracy(learner, seen, old & held_out) > 0.95
            and accuracy(learner, seen, new & held_out) > 0.8
        )
        learner.sleep()
    assert learner.hippocampus.items == 0 and not learner.hippocampus.completer.memory.any()


def test_a_second_study_adds_to_the_first(encoder, learner, seen):
    items = seen[DRAWING == 0]
    learner.study(items[:10], range(10))
    learner.study(items[10:], range(10, 25))
    at_once = aha.ContinualLearner(encoder)
    at_once.study(items, range(25))
    assert (
        learner.predict(seen) == at_once.predict(seen)
        and accuracy(learner, seen, DRAWING > 0) > 0.85
    )


def test_a_full_hippocampus_recalls_all_refuses_more_and_loses_no_class_in_sleep(learner, seen):
    chosen = (DRAWING < 12) & (LABELS < 20) | (DRAWING < 2) & (LABELS >= 20)
    learner.study(seen[chosen], LABELS[chosen])
    before = {name: tensor.clone() for name, tensor in learner.hippocampus.state_dict().items()}
    with pytest.raises(CsclError, match=r"holds 250 of its 250.*sleep"):
        learner.study(seen[:1], [99])
    assert same_tensors(before, learner.hippocampus.state_dict()) and 99 not in learner.classes
    assert accuracy(learner, seen, chosen) > 0.98
    assert set(learner.sleep().predict(seen[chosen])) == set(range(25))


def test_sleep_passes_over_no_item_however_crowded(encoder, learner, seen):
    crowded = (LABELS == 0) | (DRAWING < 4)  # each drawing gets a label of its own
    learner.study(seen[crowded], range(116))
    _, labels = fill_buffer(learner.hippocampus, encoder, learner.config.replay, learner.generator)
    assert labels.argmax(1).bincount(minlength=116).min() >= 8
    assert labels.amax(1).min() > 0.99  # and no dream is a blend
    assert learner.sleep().predict(seen[crowded]) == list(range(116))


def test_an_interrupted_sleep_loses_nothing(learner, seen):
    learner.study(seen[DRAWING == 0], range(25))
    before, night = learner.predict_proba(seen), learner.sleeping()
    next(night), next(night)
    night.close()
    assert torch.equal(learner.predict_proba(seen), before)


def test_answers_pass_through_the_codes_and_the_completer(learner, seen):
    codes = learner.study(seen[DRAWING == 0], range(25))
    cues = seen[DRAWING == 1]
    recall = learner.recall(cues)
    answers = recall.labels.argmax(1).tolist()
    assert torch.equal(recall.pattern, codes[answers])
    assert torch.equal(learner.hippocampus.settling(cues.features)[-1], recall.pattern)
    assert learner.predict(cues) == [learner.predict(cues[i])[0] for i in range(25)]
    learner.hippocampus.completer.memory.copy_(
        codes.T @ codes.roll(1, 0)
    )  # each code leads to the next
    assert learner.recall(cues).labels.argmax(1).tolist() != answers


def test_confidence_beats_an_equal_mix_on_classes_that_were_not_studied(encoder, seen):
    scores = []
    for mix in ("confidence", "equal"):
        learner = aha.ContinualLearner(encoder, replace(aha.COSINE, mix=mix))
        learner.fit(seen[(LABELS < 20) & (DRAWING < 10)], LABELS[(LABELS < 20) & (DRAWING < 10)])
        learner.study(seen[400:401], [20])
        scores.append(accuracy(learner, seen, (LABELS < 20) & (DRAWING >= 10)))
    assert scores[0] > 0.95 and scores[1] < 0.5


def test_the_papers_model_end_to_end(drawings):
    learner = aha.ContinualLearner(
        "autoencoder", replace(aha.PAPER, neocortex=replace(aha.PAPER.neocortex, fit_steps=50))
    )
    learner.fit(drawings[:7, :8].flatten(0, 1), np.repeat(range(7), 8))
    studied = learner.perceive(drawings[:8, 10])
    codes = learner.study(studied, range(8))
    recall = learner.recall(studied)
    assert torch.equal(recall.pattern.round(), codes) and learner.hippocampus.settling(
        studied.features
    ).shape == (71, 8, 225)
    assert (recall.image - studied.ink).square().mean() < 0.1 * studied.ink.square().mean()
    assert all(parameter.grad is None for parameter in learner.encoder.parameters())
    with pytest.raises(CsclError, match="one batch at a time"):
        learner.study(studied[:1], [0])
    assert learner.sleep().predict(studied) == list(range(8))


def test_the_threshold_drops_faint_dreams_and_an_empty_night_keeps_the_hippocampus(encoder, seen):
    learner = aha.ContinualLearner(
        encoder, aha.DEFAULT.with_replay(threshold=1e6, rounds=2, noise="pixels")
    )
    faint_and_vivid = aha.Percepts(
        seen.ink[:2] * torch.tensor([0.1, 1]).view(2, 1, 1, 1), seen.features[[0, 20]]
    )
    learner.study(faint_and_vivid, ["faint", "vivid"])
    _, labels = fill_buffer(
        learner.hippocampus, encoder, aha.ReplayConfig(threshold=100), learner.generator
    )
    assert 0 < len(labels) < 50 and (labels.argmax(1) == 1).all()
    with pytest.raises(CsclError, match="hippocampus is kept"):
        learner.sleep()
    assert learner.hippocampus.items == 2


def on_wide_dark_page(pixels):
    page = np.full((90, 200), 40, np.uint8)
    page[5:57, 120:172] = 40 + (255 - pixels.astype(int)) * 200 // 255
    return page


@pytest.mark.parametrize(
    "form",
    [
        lambda pixels: pixels / 255,
        lambda pixels: torch.from_numpy(pixels)[None],
        lambda pixels: np.stack([pixels] * 3, 2),
        lambda pixels: Image.fromarray(pixels).resize((900, 900)),
        lambda pixels: np.stack([0 * pixels] * 3 + [255 - pixels], 2),  # ink on transparency
        lambda pixels: 255 - pixels,
        on_wide_dark_page,
    ],
)
def test_images_as_people_hold_them(learner, drawings, form):
    clean = drawings[:8, 0, 0].numpy()
    learner.study(clean, list("abcdefgh"))
    assert learner.predict([form(pixels) for pixels in clean]) == list("abcdefgh")
    assert learner.predict(form(clean[2])) == ["c"]


def test_paths_and_labels_come_back_as_they_went_in(learner, drawings, tmp_path):
    for index in range(2):
        Image.fromarray(drawings[index, 0, 0].numpy()).save(tmp_path / f"{index}.png")
    learner.study(tmp_path / "0.png", "<b>é$")
    learner.study([str(tmp_path / "1.png")], np.array(["other"]))
    assert learner.predict(sorted(tmp_path.iterdir())) == ["<b>é$", "other"]


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (lambda good: [good, good], ["a"], "2 images and 1 labels"),
        (lambda good: [good, good], ["a", 1], "all strings or all integers"),
        (lambda good: [good], [0.5], "all strings or all integers"),
        (lambda good: [], [], "No images"),
        (lambda good: [good, "absent.png"], ["a", "b"], r"absent\.png"),
        (lambda good: [good, 0 * good], ["a", "b"], r"image 1 \(it is blank"),
        (lambda good: good.astype(float), ["a"], "floats from 0 to 1"),
        (lambda good: torch.ones(3, 52, 52), ["a"], "one colour image or several"),
        (lambda good: [None], ["a"], "not an image"),
        (lambda good: random(60, 60, 3).sigmoid().numpy(), ["a"], 'photograph.*"photos"'),
    ],
)
def test_bad_input_changes_nothing(learner, drawings, images, labels, message):
    with pytest.raises(CsclError, match=message):
        learner.study(images(drawings[0, 0, 0].numpy()), labels)
    with pytest.raises(CsclError, match="Nothing has been learnt"):
        learner.predict(drawings[0, 0])


def test_the_learner_leaves_the_global_random_state_alone(seen):
    state = torch.get_rng_state()
    learner = aha.ContinualLearner()
    learner.study(seen[:3], [0, 1, 2])
    learner.sleep()
    assert torch.equal(state, torch.get_rng_state())
