"""Every interface gives a character model the same pixels."""

import json

import pytest
import torch
from PIL import ImageOps

from cscl import FewShotClassifier
from cscl.data import decode, imageset, open_catalogue
from cscl.data.characters import read_characters
from cscl.data.glyphs import draw_glyph


def write(root, change=lambda image: image, classes=10, writers=3):
    for character in range(classes):
        (root / f"c{character}").mkdir(parents=True)
        for writer in range(writers):
            change(draw_glyph(30, character, writer)).save(root / f"c{character}/{writer}.png")
    return root


@pytest.fixture
def chalk(tmp_path):
    return write(tmp_path / "chalk", ImageOps.invert)


@pytest.mark.parametrize("cached", [True, False])
def test_a_data_set_is_read_as_predict_reads_it(chalk, data_root, monkeypatch, cached):
    monkeypatch.setattr(imageset, "MOST_CACHED_BYTES", 2**30 * cached)
    catalogue = open_catalogue(chalk)
    for clean in (True, False):
        pixels = decode(catalogue.for_model(True, clean), 48)[torch.arange(30)]
        assert torch.equal(pixels, read_characters(catalogue.entries, 48, clean))
        assert (pixels.float().mean() > 128) == clean


def test_evaluate_scores_chalk_as_it_scores_ink(cscl, chalk, tmp_path):
    def accuracy(folder, *more):
        line = "--model omniglot --ways 10 --queries 2 --episodes 10 --no-baselines --json"
        return json.loads(cscl("evaluate", "--dataset", folder, *line.split(), *more))["accuracy"]

    ink = accuracy(write(tmp_path / "ink"))
    assert accuracy(chalk) == pytest.approx(ink, abs=2) and accuracy(chalk, "--no-clean") < ink - 15


@pytest.mark.parametrize(
    "line",
    [
        "train --model omniglot --epochs 1 --episodes 1 --validation-episodes 1",
        "pretrain --model omniglot --preset characters --epochs 1 --batch-size 4 "
        "--validation-episodes 1",
        "aha train-encoder --steps 1",
    ],
)
def test_training_cleans_and_will_not_resume_without(cscl, chalk, tmp_path, monkeypatch, line):
    seen, real = [], imageset.ImageSet.__getitem__
    monkeypatch.setattr(imageset.ImageSet, "stream", lambda s, batches: (s[b] for b in batches))
    monkeypatch.setattr(
        imageset.ImageSet, "__getitem__", lambda *x: seen.append(real(*x)) or seen[-1]
    )
    arguments = *line.split(), "--dataset", chalk, "--out", tmp_path / "run"
    assert "Error" not in cscl(*arguments)
    assert seen and min(pixels.float().mean() for pixels in seen) > 128
    assert "--no-clean" in cscl(*arguments, "--no-clean")


def test_photographs_given_to_a_character_model_are_named(folder, caplog):
    decode(open_catalogue(folder).for_model(True), 16)
    assert "like photographs, so were only resized: kind 0/0.png" in caplog.text


def test_predict_reports_familiarity_and_can_skip_the_clean_up(cscl, chalk, tmp_path):
    examples = write(tmp_path / "examples", classes=5)
    queries = [chalk / f"c{character}/0.png" for character in (0, 9)]
    line = "predict", examples, *queries, "--model", "omniglot", "--json"
    known, stranger = json.loads(cscl(*line))
    files = sorted(examples.glob("*/*"))
    classifier = FewShotClassifier("omniglot").fit(files, [x.parent.name for x in files])
    wanted = classifier.familiarity(queries).tolist()
    assert [known["familiarity"], stranger["familiarity"]] == pytest.approx(wanted, abs=1e-4)
    assert known["label"] == "c0" and known["familiarity"] > stranger["familiarity"] + 0.1
    assert json.loads(cscl(*line, "--no-clean"))[0]["familiarity"] < known["familiarity"] - 0.1


def test_the_leak_guard_sees_through_an_outer_folder(tmp_path):
    for outer, alphabet in (("first", "Greek"), ("second", "Invented")):
        for number in (1, 2):
            (folder := tmp_path / "set" / outer / alphabet / f"character0{number}").mkdir(
                parents=True
            )
            draw_glyph(30, number, len(outer)).save(folder / "1.png")
    seen = open_catalogue(tmp_path / "set").among(["Greek/character01", "character02"])
    assert seen == ["first/Greek/character01"]
