"""`cscl.ContinualLearner`: on any encoder, over many days, and on disk."""

import shutil
from pathlib import Path

import pytest
import torch
from helpers import MINUTE
from PIL import ImageOps
from safetensors.torch import save_file
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

import cscl
from cscl import aha, storage
from cscl.assets import ASSETS
from cscl.data.glyphs import draw_glyph
from cscl.data.photographs import sample_photographs
from cscl.errors import CsclError
from cscl.scamnet import Backbone, Model
from cscl.scamnet.plumbing.checkpoints import write_checkpoint

NAMES = ["é", "a b", "$x$", "<b>"]


def glyphs(writer, characters=range(4)):
    return [draw_glyph(30, character, writer) for character in characters]


@pytest.fixture
def saved(tmp_path):
    learner = cscl.ContinualLearner()
    learner.study(glyphs(0), NAMES)
    learner.sleep().save(tmp_path / "learner.safetensors")
    return tmp_path / "learner.safetensors"


@pytest.mark.parametrize("model", ["characters", "omniglot"])
def test_days_from_nothing(model):
    learner = cscl.ContinualLearner(model)
    for day in range(4):
        learner.study(draw_glyph(30, day, 0), NAMES[day])
        assert learner.without_hippocampus().classes == NAMES[:day]
        learner.sleep()
    assert learner.hippocampus.items == 0 and learner.predict(glyphs(1)) == NAMES


def test_a_second_example_of_a_known_class_is_learnt():
    learner = cscl.ContinualLearner()
    learner.study(glyphs(0), NAMES)
    other_style = [draw_glyph(30, 7, writer) for writer in range(2)]
    before = learner.sleep().predict_proba(other_style[1])[0]
    learner.study(other_style[0], name := NAMES[before.argmin()])
    assert learner.sleep().predict(other_style[1]) == [name] and learner.classes == NAMES
    assert learner.predict(glyphs(1)) == NAMES


@pytest.mark.hub("photos")
def test_photographs(tmp_path):
    names, examples, _ = sample_photographs(168)
    learner = cscl.ContinualLearner("photos")
    learner.study([*examples, torch.ones(3, 9, 9)], [*names, "white"])
    learner.sleep().save(tmp_path / "learner")
    again = cscl.ContinualLearner.load(tmp_path / "learner")
    assert again.predict([*examples.flip(3)[..., 20:, 20:], torch.ones(3, 5, 5)]) == [
        *names,
        "white",
    ]


@pytest.mark.parametrize(
    ("model", "config", "slept"),
    [
        ("characters", None, False),
        ("characters", None, True),
        ("characters", aha.PAPER.with_replay(threshold=0, rounds=2, steps=5), False),
        ("omniglot", aha.GRADUAL, False),
    ],
)
def test_a_loaded_learner_goes_on_as_the_original_does(tmp_path, model, config, slept):
    learner = cscl.ContinualLearner(model, config, seed=3).fit(glyphs(0, [4, 5]), [40, 50])
    learner.study(glyphs(0), range(4))
    (learner.sleep() if slept else learner).save(tmp_path / "learner")
    again, tests = cscl.ContinualLearner.load(tmp_path / "learner"), glyphs(1, range(7))
    assert again.config == learner.config and again.classes == [40, 50, 0, 1, 2, 3]
    assert torch.equal(again.predict_proba(tests), learner.predict_proba(tests))
    for one in (learner, again):
        if config is None:
            one.study(draw_glyph(30, 6, 0), 6)
        one.sleep()
    assert torch.equal(again.predict_proba(tests), learner.predict_proba(tests))


def test_a_slept_learner_keeps_no_example(saved):
    size, learner = saved.stat().st_size, cscl.ContinualLearner.load(saved)
    learner.study([x for writer in range(1, 11) for x in glyphs(writer)], NAMES * 10)
    learner.sleep().save(saved)
    assert saved.stat().st_size == size < 4 * 256 * (256 + 4) + 10_000  # the scatter and the means


@pytest.mark.filterwarnings("ignore:The y_prob values")  # float32, checked as if it were float64
def test_scikit_learn_can_clone_score_and_search():
    learner = cscl.ContinualLearner()
    images, labels = [x for writer in range(4) for x in glyphs(writer)], NAMES * 4
    assert cross_val_score(learner, images, labels, cv=2).min() > 0.85 and not learner.classes
    # NAMES are not in order, and this scorer takes the columns to be.
    seen = learner.perceive(images)
    assert cross_val_score(learner, seen, labels, cv=2, scoring="neg_log_loss").min() > -0.3
    search = GridSearchCV(learner, {"config": [aha.GRADUAL], "seed": [7]}, cv=2).fit(seen, labels)
    assert search.best_estimator_.config == aha.GRADUAL and search.best_estimator_.seed == 7

    learner.fit(seen, labels)
    assert learner.classes_.tolist() == NAMES and not clone(learner).classes
    with pytest.raises(CsclError, match="erase"):
        learner.set_params(seed=1)


def test_the_clean_up_can_be_switched_off_and_stays_off(tmp_path):
    chalk = [ImageOps.invert(image) for image in glyphs(1)]
    assert cscl.ContinualLearner().fit(glyphs(0), NAMES).familiarity(chalk).min() > 0.5
    cscl.ContinualLearner(clean=False).fit(glyphs(0), NAMES).save(tmp_path / "raw")
    raw = cscl.ContinualLearner.load(tmp_path / "raw")
    assert raw.familiarity(chalk).max() < 0.5 and raw.predict(glyphs(1)) == NAMES


def test_another_encoder_is_refused(saved, tmp_path):
    with pytest.raises(CsclError, match="another encoder"):
        cscl.ContinualLearner.load(saved, "omniglot")
    write_checkpoint(mine := tmp_path / "mine.safetensors", Model("mine", Backbone(MINUTE)), {})
    cscl.ContinualLearner(mine).fit(glyphs(0), NAMES).save(saved)
    moved = mine.rename(tmp_path / "moved.safetensors")
    with pytest.raises(CsclError, match="model="):
        cscl.ContinualLearner.load(saved)
    assert cscl.ContinualLearner.load(saved, moved).classes == NAMES
    write_checkpoint(mine, Model("mine", Backbone(MINUTE, seed=1)), {})
    with pytest.raises(CsclError, match="another encoder"):
        cscl.ContinualLearner.load(saved)


def test_bad_files_name_their_cause(saved, tmp_path, monkeypatch):
    (cut := tmp_path / "cut").write_bytes(saved.read_bytes()[:-9])
    save_file({"x": torch.ones(1)}, foreign := tmp_path / "foreign")
    shutil.copy(ASSETS / "omniglot.safetensors", model := tmp_path / "model")
    for file, cause in {
        cut: "cut short",
        foreign: "not a saved learner",
        model: "not a saved learner",
    }.items():
        with pytest.raises(CsclError, match=cause):
            cscl.ContinualLearner.load(file)
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(CsclError, match="Upgrade cscl"):
        cscl.ContinualLearner.load(saved)


def test_format_1_answers_as_it_did_and_goes_on_learning(tmp_path):
    """It has slept on two classes, and holds two more in a small hippocampus."""
    released = [  # what version 0.2.0 gives for four strangers, which both systems share out
        [0.5195, 0.2532, 0.2273, 0.0],
        [0.0134, 0.0096, 0.0, 0.9771],
        [0.7681, 0.206, 0.0, 0.0259],
        [0.5452, 0.398, 0.0284, 0.0284],
    ]
    opened = cscl.ContinualLearner.load(Path(__file__).with_name("learner-format-1.safetensors"))
    opened.save(tmp_path / "again")
    for learner in (opened, cscl.ContinualLearner.load(tmp_path / "again")):
        answers = learner.predict_proba(glyphs(1, range(4, 8)))
        torch.testing.assert_close(answers, torch.tensor(released), atol=2e-3, rtol=0)
        assert learner.without_hippocampus().classes == NAMES[:2]
        assert learner.predict(glyphs(1)) == learner.sleep().predict(glyphs(1)) == NAMES
        assert isinstance(learner.neocortex, aha.PrototypeNeocortex)
        learner.study(glyphs(0, [4]), "new")
        learner.save(tmp_path / "upgraded")
        learner = cscl.ContinualLearner.load(tmp_path / "upgraded").sleep()
        assert learner.predict(glyphs(1, range(5))) == [*NAMES, "new"]


def test_format_2_still_opens():
    """It has fitted six drawings each of two classes, and holds two more in a small hippocampus."""
    learner = cscl.ContinualLearner.load(Path(__file__).with_name("learner-format-2.safetensors"))
    assert learner.neocortex.deviations == 10 and learner.hippocampus.items == 2
    released = [0.9174, 0.8251, 0.8629, 0.9382, 0.3749, 0.6062]
    assert learner.familiarity(glyphs(1, range(6))).tolist() == pytest.approx(released, abs=2e-3)
    assert learner.predict(glyphs(1)) == learner.sleep().predict(glyphs(1)) == NAMES


def test_a_learner_of_format_3_opens_with_its_part_and_not_without():
    class Sharp(aha.PrototypeNeocortex):
        def forward(self, features):
            return 20 * self.similarity(features)

    path = Path(__file__).with_name("learner-format-3.safetensors")
    learner = cscl.ContinualLearner.load(path, neocortex=Sharp)
    assert learner.predict(glyphs(1)) == NAMES and isinstance(learner.neocortex, Sharp)
    with pytest.raises(CsclError, match="must be loaded with neocortex=Sharp"):
        cscl.ContinualLearner.load(path)


def test_a_neocortex_that_was_asked_for_is_not_upgraded(tmp_path):
    cscl.ContinualLearner(config=aha.COSINE).fit(glyphs(0), NAMES).save(tmp_path / "cosine")
    assert (
        cscl.ContinualLearner.load(tmp_path / "cosine").fit(glyphs(1), NAMES).config == aha.COSINE
    )


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("characters", "752e92118492"),
        ("autoencoder", "b9b8b30790aa"),
        ("omniglot", "be1d644ec17d"),
        ("omniglot-ibot", "444cc5b374ab"),
        ("omniglot-pixels", "8b5c30d5e7d7"),
    ],
)
def test_shipped_encoders_never_change(name, digest):
    """Users' saved learners depend on them. A better encoder needs a new name."""
    assert cscl.ContinualLearner(name).encoder.fingerprint()[:12] == digest


@pytest.mark.parametrize("model", ["characters", "omniglot"])
def test_a_character_model_says_what_photographs_need(model):
    with pytest.raises(CsclError, match='model "photos"'):
        cscl.ContinualLearner(model).study(list(sample_photographs(64)[1]), range(3))


def test_an_unknown_encoder():
    with pytest.raises(CsclError, match="characters, photos, omniglot"):
        cscl.ContinualLearner("nonsense")
