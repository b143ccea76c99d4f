import io

import pytest
import torch
from helpers import class_files, image_bytes, write_files, write_zip
from PIL import Image

from cscl.data import copies, load_images, open_catalogue, sources
from cscl.errors import CsclError

FILES = class_files({"cat": 3, "dog": 3})


def saved_again(name, format, **options):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(FILES[name])).save(buffer, format, **options)
    return buffer.getvalue()


def names(path):
    return [str(entry) for entry in open_catalogue(path, "all").entries]


@pytest.mark.parametrize("write", [write_files, write_zip])
def test_a_set_with_copies_equals_one_without(tmp_path, write, caplog):
    extra = {
        "cat/0 (1).png": FILES["cat/0.png"],
        "cat/backup/1.png": FILES["cat/1.png"],
        "dog/0 copy.png": saved_again("dog/0.png", "PNG", compress_level=0),
        "dog/1.tiff": saved_again("dog/1.png", "TIFF"),
    }
    clean = load_images(write(tmp_path / "clean", FILES))
    messy = load_images(write(tmp_path / "messy", FILES | extra))
    assert messy.catalogue.counts == (3, 3) and torch.equal(messy.pixels, clean.pixels)
    assert "cat/0.png = cat/0 (1).png" in caplog.text


def test_one_changed_pixel_makes_another_image(tmp_path):
    image = Image.open(io.BytesIO(FILES["cat/0.png"]))
    image.putpixel((0, 0), (1, 2, 3))
    image.save(write_files(tmp_path, FILES) / "cat" / "3.png")
    assert open_catalogue(tmp_path).counts == (4, 3)


def test_a_copy_in_train_and_in_test_counts_once(tmp_path):
    files = {f"{split}/{name}": data for split in ("train", "test") for name, data in FILES.items()}
    assert open_catalogue(write_files(tmp_path, files)).counts == (3, 3)


def test_an_image_in_two_classes_is_reported_and_in_neither_split(tmp_path, caplog):
    files = class_files({"train/a": 2, "train/b": 2, "test/c": 2, "test/d": 2})
    write_files(tmp_path, files | {"test/c/0.png": files["train/a/1.png"]})
    assert [open_catalogue(tmp_path, split).counts for split in ("train", "test")] == [(1, 2)] * 2
    assert "two classes: train/a/1.png = test/c/0.png" in caplog.text


def test_a_class_that_only_repeats_others_is_refused(tmp_path):
    write_files(tmp_path, FILES | {"best/a.png": FILES["cat/0.png"]})
    with pytest.raises(CsclError, match=r"every image of best .* best/a\.png = cat/0\.png"):
        open_catalogue(tmp_path)


def test_a_large_set_decodes_only_likely_copies_and_only_once(tmp_path, monkeypatch):
    photo = image_bytes("photo", "JPEG", 64)
    tagged = photo[:2] + b"\xff\xfe\x00\x04hi" + photo[2:]  # with a comment
    write_files(tmp_path, FILES | {"dog/3.jpg": photo, "dog/3 tagged.jpg": tagged})
    decoded, read = [], sources.read_image
    monkeypatch.setattr(sources, "read_image", lambda file: decoded.append(file) or read(file))
    monkeypatch.setattr(copies, "MOST_DECODED", 2)
    assert names(tmp_path) == names(tmp_path) == [*FILES, "dog/3.jpg"]
    assert len(decoded) == 2 + 2


def test_a_large_set_that_was_saved_twice_is_searched_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "MOST_DECODED", 2)
    again = {name.replace("png", "tiff"): saved_again(name, "TIFF") for name in FILES}
    assert names(write_files(tmp_path, FILES | again)) == list(FILES)
