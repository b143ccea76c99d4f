"""Images and labels, in the containers that people hold them in."""

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image
from torch.utils.data import DataLoader, TensorDataset

from cscl.data import load_images
from cscl.data.glyphs import draw_glyph
from cscl.data.labels import read_labels
from cscl.data.pictures import read_pictures
from cscl.errors import CsclError

GLYPHS = [draw_glyph(30, character, writer) for character in range(10) for writer in range(10)]
GREYS = np.stack([glyph.resize((28, 28)) for glyph in GLYPHS[:5]])
PAIRS = TensorDataset(torch.tensor(GREYS)[:, None], torch.arange(5))


class Table:
    """As a pandas DataFrame does, it iterates over the names of its columns."""

    def __init__(self, rows):
        self.rows = rows

    def __array__(self, dtype=None, copy=None):
        return np.array(self.rows)

    def __iter__(self):
        return iter(["column"])


def flattened(d):
    if d == 64:
        return load_digits().data / 16
    if d == 3072:
        photograph = load_sample_image("china.jpg")
        corners = np.random.default_rng(0).integers(390, size=(100, 2))
        return np.stack([photograph[y : y + 32, x : x + 32].ravel() for y, x in corners])
    size = (47, 62) if d == 47 * 62 else (round(d**0.5),) * 2
    return np.stack([glyph.resize(size) for glyph in GLYPHS]).reshape(100, d)


@pytest.mark.parametrize("d", [64, 784, 2704, 11025, 3072, 47 * 62])
def test_flattened_images_are_never_taken_for_one(d):
    rows = flattened(d)
    for n in (1, 5, 20, 64, 100, 1797):
        matrix = np.resize(rows, (n, d))
        for held in (matrix, torch.tensor(matrix), Table(matrix)):
            with pytest.raises(CsclError, match=r"reshape\(-1, height, width\)"):
                read_pictures(held, 8)
    assert len(read_pictures([matrix], 8)) == 1
    with pytest.raises(CsclError, match=r"image 0, image 1 \(an array .* reshape it"):
        read_pictures(list(rows[:2]), 8)


def test_rows_sorted_by_class_or_with_shuffled_pixels():
    by_class = flattened(64)[load_digits().target.argsort()][130:230]
    shuffled = np.random.default_rng(0).permutation(255 - flattened(784), axis=1)
    for matrix in (by_class, shuffled):
        with pytest.raises(CsclError, match="flattened"):
            read_pictures(matrix, 8)


@pytest.mark.parametrize(
    "shape", [(8, 8), (28, 28), (64, 64), (100, 64), (90, 200), (100, 784), (300, 400)]
)
def test_one_grey_image_of_any_shape(shape):
    for image in (*GLYPHS, Image.fromarray(load_sample_image("china.jpg")).convert("L")):
        image = image.resize(shape[::-1])
        assert torch.equal(read_pictures(np.asarray(image), 8), read_pictures(image, 8))


def test_every_container_gives_the_same_pixels(tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(5)]
    for grey, path in zip(GREYS, paths, strict=True):
        Image.fromarray(grey).save(path)
    for images in (
        *(GREYS.astype(dtype) for dtype in ("i2", "u2", "i8")),
        GREYS.tolist(),
        torch.tensor(GREYS).long(),
        torch.tensor(GREYS / 255, requires_grad=True),
        (path for path in paths),
        np.array(paths),
        Table([[str(path)] for path in paths]),
        next(zip(*PAIRS, strict=True)),
    ):
        assert (read_pictures(images, 28)[:, 0].numpy() == GREYS).all()
    assert len(read_pictures(tmp_path.glob("*.png"), 28)) == 5


def test_a_dataset_of_images_alone():
    images = load_images("glyphs", "val", 8, classes=1)
    assert torch.equal(read_pictures(images, 8)[:, :1], images.pixels)


@pytest.mark.parametrize(
    ("images", "fix"),
    [
        (PAIRS, r"zip\(\*dataset\)"),
        ([(GLYPHS[0], "a"), (GLYPHS[1], "b")], r"zip\(\*dataset\)"),
        ([("a.png", 0)], r"zip\(\*dataset\)"),
        (DataLoader(PAIRS, batch_size=3), r"\.dataset"),
        (".", r"a folder: give its images"),
        (GREYS.astype(int) * 4, "divide by the value of white"),
        (GREYS / 128 - 1, "undo any normalisation"),
        ([{"image": GLYPHS[0]}], "dict is not an image"),
        (GREYS[0].ravel(), r"use image 0 \(an array of shape \(784,\)"),
    ],
)
def test_other_containers_name_the_fix(images, fix):
    with pytest.raises(CsclError, match=fix):
        read_pictures(images, 8)


@pytest.mark.parametrize(
    "labels",
    [
        torch.tensor([7, 0]),
        list(torch.tensor([7, 0])),
        torch.tensor([[7], [0]]),
        np.array([[7], [0]], np.uint8),
        np.array([[7, 0]]),
        np.array([7.0, 0.0]),
        [np.array([7]), np.int32(0)],
        Table([[7], [0]]),
        iter([7, 0]),
    ],
)
def test_labels_become_plain_integers(labels):
    assert repr(read_labels(labels, 2)) == "[7, 0]"


@pytest.mark.parametrize("label", ["ab", ["ab"], np.array([["ab"]]), np.str_("ab")])
def test_one_label(label):
    assert repr(read_labels(label, 1)) == "['ab']"


@pytest.mark.parametrize(
    ("labels", "known", "message"),
    [
        (np.eye(2), (), r"argmax\(1\)"),
        (["a", float("nan")], (), "not nan beside 'a'"),
        ([0.5, 1], (), r"integers, not 0\.5\."),
        ([1, 2], ["a"], "not 1 beside 'a'"),
    ],
)
def test_bad_labels_are_named(labels, known, message):
    with pytest.raises(CsclError, match=message):
        read_labels(labels, 2, known)
