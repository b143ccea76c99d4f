import io
import json
import zipfile

import numpy as np
import pytest
import torch
from helpers import dense_logits, write_files, write_zip
from PIL import Image, ImageOps
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from torch.nn.functional import cosine_similarity, normalize

from cscl import FewShotClassifier, plots
from cscl.data import sources
from cscl.data.glyphs import draw_glyph
from cscl.data.photographs import sample_photographs
from cscl.errors import CsclError
from cscl.scamnet import examples, load_model

NAMES = ["$x^{", "[b]", "a b", "café"]


def glyphs(writers):
    return [draw_glyph(30, c, w) for c in range(4) for w in writers], np.repeat(NAMES, len(writers))


def encoded(image, format="PNG", **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


@pytest.fixture
def classifier():
    return FewShotClassifier("omniglot")


@pytest.fixture
def files():
    return {
        f"{name}/{i}.png": encoded(x)
        for i, (x, name) in enumerate(zip(*glyphs([0, 1]), strict=True))
    }


def test_scikit_learns_conventions(classifier):
    with pytest.raises(NotFittedError, match="Call fit"):
        classifier.predict(draw_glyph(30, 0, 0))
    assert cross_val_score(classifier, *glyphs(range(4)), cv=2).min() > 0.85
    assert classifier.fit(*glyphs([0])).classes_.tolist() == NAMES
    assert classifier.score(*glyphs([1, 2])) > 0.85 and not hasattr(clone(classifier), "classes_")
    assert classifier.fit(glyphs([0])[0], [7, -1, 3, 0]).predict(draw_glyph(30, 1, 5)).tolist() == [
        -1
    ]


def test_unequal_classes_follow_the_equations():
    model, (images, _) = load_model("omniglot-ibot"), glyphs([0, 1, 2])
    pixels, counts = examples.read_for(model.backbone, images), [1, 2, 3]
    ours = examples.Examples(model, pixels[:6], [0, 1, 1, 2, 2, 2]).answer(pixels[6:])
    rows = model.backbone(pixels).rows.detach().double()
    tau, logits, means = model.backbone.temperature, [], []
    for group in rows[:6].split(counts):
        patch = dense_logits(group[None, :, 1:], rows[6:, 1:], tau)[:, 0] - np.log(len(group))
        token = cosine_similarity(rows[6:, :1], group[:, 0], dim=-1).mean(1) / tau
        logits.append(tau * (patch - np.log(36**2) + 10 * token) / 11)
        means.append(normalize(group[:, 0]).mean(0))
    torch.testing.assert_close(ours.similarity, torch.stack(logits, 1).float())
    assert torch.equal(ours.probabilities.argmax(1), ours.similarity.argmax(1))
    cosines = cosine_similarity(rows[6:, :1], torch.stack(means), dim=-1)
    torch.testing.assert_close(ours.familiarity, cosines.amax(1).float())


@pytest.mark.parametrize("shots", [1, 5])
def test_confidence_matches_accuracy_on_digits_and_falls_for_strangers(classifier, shots):
    digits = load_digits()
    grid = np.stack([digits.images[digits.target == n][40:100] / 16 for n in range(10)])
    tests, truth, gaps = list(grid[:, 40:].reshape(-1, 8, 8)), np.arange(10).repeat(20), []
    for start in range(0, 40, 5):
        examples = list(grid[:7, start : start + shots].reshape(-1, 8, 8))
        answers = classifier.fit(examples, np.arange(7).repeat(shots)).predict_proba(tests)
        sure, right = answers.max(1), answers.argmax(1) == truth
        gaps.append((sure[:140].mean() - right[:140].mean(), sure[:140].mean() - sure[140:].mean()))
    excess, drop = np.mean(gaps, 0)
    assert abs(excess) < 0.08 and drop > 0.05
    assert roc_auc_score(truth < 7, classifier.familiarity(tests)) > 0.7


def test_labels_may_be_a_tensor(classifier):
    assert classifier.fit(glyphs([0])[0], torch.arange(4)).predict(glyphs([1])[0][2]).tolist() == [
        2
    ]


def test_copies_of_an_example_win_nothing(classifier):
    (images, labels), tests = glyphs([0]), glyphs([1])[0]
    once = classifier.fit(images, labels).predict_proba(tests)
    often = classifier.fit(images + 30 * images[:1], [*labels, *30 * [labels[0]]]).predict_proba(
        tests
    )
    np.testing.assert_allclose(often, once, atol=1e-5)


def test_the_explanation(classifier):
    images, labels = glyphs([0, 1])
    result = classifier.fit(images, labels).explain(images[1])
    assert result.classes[0] == NAMES[0] and torch.equal(
        result.matches.support[0], result.matches.query
    )
    assert result.probabilities == pytest.approx(
        sorted(classifier.predict_proba(images[1])[0])[::-1]
    )
    assert plots.explanation(result, "$a^{").png()


@pytest.mark.hub("photos")
def test_the_default_model_suits_photographs():
    names, crops, _ = sample_photographs(200)
    classifier = FewShotClassifier().fit(list(crops), names)
    assert classifier.predict(list(crops.flip(3)[..., 30:, :150])).tolist() == names


def test_too_many_examples_are_refused_before_any_is_read(classifier, monkeypatch):
    monkeypatch.setattr(examples, "TOKEN_BUDGET", 3 * 4 * 37 * 96)
    with pytest.raises(CsclError, match="at most 3 examples"):
        classifier.fit(4 * ["absent.png"], NAMES)


def as_people_save_it(image):
    exif, ink = Image.Exif(), Image.new("LA", image.size)
    exif[0x0112] = 6
    ink.putalpha(ImageOps.invert(image))
    page = Image.new("L", (2400, 900), 255)
    page.paste(image.resize((420, 420)), (1900, 30))
    return {
        "phone.JPG": encoded(image.rotate(90), "JPEG", exif=exif),
        "clear.Png": encoded(ink),
        "print.jpeg": encoded(image.convert("CMYK"), "JPEG"),
        "deep.png": encoded(Image.fromarray(np.asarray(image).astype(np.uint16) * 200 + 9000)),
        "really heic.jpg": encoded(image.convert("RGB"), "HEIF"),
        "chalk.png": encoded(ImageOps.invert(image)),
        "corner e\u0301.png": encoded(page),
    }


@pytest.mark.parametrize("write", [write_files, write_zip])
def test_predict_on_peoples_files(cscl, files, tmp_path, write):
    junk = [".DS_Store", "café/._0.png", "__MACOSX/café/0.png", ".ipynb_checkpoints/0.png"]
    folder = write(tmp_path / "examples", files | dict.fromkeys(junk, b"junk"))
    queries = as_people_save_it(draw_glyph(30, 3, 5))
    write_files(tmp_path / "new", queries | {".DS_Store": b"junk"})
    command = [
        "predict",
        folder,
        tmp_path / "new",
        "--model",
        "omniglot",
        "--pictures",
        tmp_path / "why",
    ]
    rows = json.loads(cscl(*command, "--json"))
    assert [row["path"] for row in rows] == [
        str(tmp_path / "new" / name) for name in sorted(queries)
    ]
    assert all(row["label"] == "café" and 0.6 < row["probability"] <= 1 for row in rows)
    assert len(list((tmp_path / "why").iterdir())) == 7 and "not empty" in cscl(*command)


def test_every_broken_file_is_named_before_any_work(cscl, files, tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "embed_pixels", None)
    folder = write_files(tmp_path / "examples", files | {"a b/cut.png": files["café/7.png"][:200]})
    (tmp_path / "text.jpg").write_text("hello")
    printed = cscl(
        "predict", folder, tmp_path / "text.jpg", tmp_path / "absent.png", "--model", "omniglot"
    )
    assert all(name in printed for name in ("a b/cut.png", "text.jpg (not an image)", "absent.png"))


def test_an_archive_that_unpacks_too_far_is_refused(cscl, files, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "examples.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in files:
            archive.writestr(name, bytes(10**6))
    monkeypatch.setattr(sources, "ALWAYS_ALLOWED", 10**6)
    assert "over 100 times" in cscl("predict", tmp_path / "examples.zip", "absent.png")
