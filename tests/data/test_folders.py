import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch
from helpers import class_files, image_bytes, make_folder, write_files, write_zip

from cscl.data import imageset, load_images, open_catalogue, sources
from cscl.data.glyphs import draw_glyph
from cscl.errors import CsclError

COUNTS = {"café $1": 3, "[b]&dog": 2}
LITTER = {
    ".DS_Store": b"x",
    "[b]&dog/._0.png": b"x",
    "[b]&dog/notes.txt": b"x",
    "__MACOSX/[b]&dog/0.png": b"x",
    "[b]&dog/.ipynb_checkpoints/0.png": image_bytes("x"),
    "[b]&dog/@eaDir/0.png/SYNOPHOTO_THUMB_M.jpg": image_bytes("y"),
    "#recycle/0.png": image_bytes("z"),
    "$RECYCLE.BIN/S-1-5/0.png": image_bytes("w"),
    "cover.png": image_bytes("x"),
}


@pytest.mark.parametrize("write", [write_files, write_zip])
@pytest.mark.parametrize("prefix", ["", "my pictures/2027/"])
def test_a_folder_or_zip_as_people_save_it_equals_a_clean_one(tmp_path, write, prefix, caplog):
    clean = load_images(make_folder(tmp_path / "clean", COUNTS))
    files = {
        name.replace("1.png", "1.PNG").replace("é", "e\u0301"): data
        for name, data in class_files(COUNTS).items()
    }
    messy = load_images(
        write(tmp_path / "messy", {prefix + k: v for k, v in (files | LITTER).items()})
    )
    assert messy.catalogue.classes == ("[b]&dog", "café $1") and messy.catalogue.counts == (2, 3)
    assert torch.equal(messy.pixels, clean.pixels)
    assert "Skipped 2" in caplog.text


def test_a_windows_zip(tmp_path):
    files = {name.replace("/", "\\"): data for name, data in class_files(COUNTS).items()}
    assert open_catalogue(write_zip(tmp_path / "a.zip", files)).counts == (2, 3)


def unmarked_zip(path, name):
    """A zip that does not say how its class `name` is encoded, as `zip -r` writes them."""
    stand_in = "x" * len(name)
    write_zip(path, class_files({stand_in: 2, "dog": 2}))
    path.write_bytes(path.read_bytes().replace(f"{stand_in}/".encode(), name + b"/"))
    return path


def test_names_in_a_zip_are_utf8(tmp_path):
    images = load_images(unmarked_zip(tmp_path / "a.zip", "café 猫".encode()))
    assert images.catalogue.classes == ("café 猫", "dog")
    with pytest.raises(CsclError, match=r"b\.zip has names that are not UTF-8, such as caf"):
        open_catalogue(unmarked_zip(tmp_path / "b.zip", "café".encode("cp850")))


@pytest.mark.parametrize(
    ("field", "value", "reason"), [("flag_bits", 1, "password"), ("compress_type", 9, "method 9")]
)
def test_a_zip_that_cannot_be_unpacked_says_why_once(tmp_path, field, value, reason):
    with zipfile.ZipFile(write_zip(tmp_path / "a.zip", class_files(COUNTS)), "a") as archive:
        archive.writestr("notes.txt", "")
        for member in archive.infolist():
            setattr(member, field, value)
    with pytest.raises(CsclError, match="Unpack it") as refusal:
        load_images(tmp_path / "a.zip")
    assert str(refusal.value).count(reason) == 1


def link(path, target):
    try:
        path.symlink_to(target, target_is_directory=(path.parent / target).is_dir())
    except OSError:  # Windows, outside its developer mode
        pytest.skip("this system cannot make links")


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    link(make_folder(tmp_path, COUNTS) / "[b]&dog" / "loop", tmp_path)
    assert open_catalogue(tmp_path).counts == (2, 3)


def test_only_a_dangling_link_to_an_image_stops_anything(tmp_path, caplog):
    link(make_folder(tmp_path, COUNTS) / "[b]&dog" / "notes.txt", "gone")
    link(tmp_path / "itself", "itself")
    assert open_catalogue(tmp_path).counts == (2, 3) and "notes.txt -> gone" in caplog.text
    link(tmp_path / "[b]&dog" / "8.png", "moved")
    link(tmp_path / "[b]&dog" / "9.png", "lost")
    for listing in (open_catalogue, sources.image_paths):
        with pytest.raises(CsclError, match=r"lead nowhere: .*8\.png -> moved, .*9\.png -> lost\."):
            listing(tmp_path)


def test_linked_folders_of_queries_are_read(tmp_path):
    new = make_folder(tmp_path, {"new": 1, "new/@eaDir": 1, "elsewhere": 2}) / "new"
    link(new / "linked", tmp_path / "elsewhere")
    link(new / "loop", new)
    assert sources.image_paths(new) == [new / "0.png", new / "linked/0.png", new / "linked/1.png"]


@pytest.mark.parametrize(
    ("extra", "queries", "counts"),
    [
        ("unsorted", ["unsorted"], (3, 3)),
        ("To_label", ["To_label/0.png"], (3, 3)),
        ("unsorted/monday", ["unsorted"], (3, 3)),
        ("unsorted", ["."], (3, 3)),
        ("cat/more", ["cat/more"], (3, 3)),
        ("cat/more", ["dog/0.png"], (5, 2)),
        ("cat/more", ["cat", "dog"], (5, 3)),
    ],
)
def test_queries_are_not_examples(tmp_path, extra, queries, counts):
    make_folder(tmp_path, {"cat": 3, "dog": 3, extra: 2})
    catalogue = open_catalogue(tmp_path, "all", [tmp_path / query for query in queries])
    assert (catalogue.classes, catalogue.counts) == (("cat", "dog"), counts)


def test_queries_may_be_the_test_folder_unless_it_has_classes_of_its_own(tmp_path):
    make_folder(tmp_path, {"train/cat": 3, "train/dog": 3, "test/cat": 1, "test/dog": 1})
    assert open_catalogue(tmp_path, "all", [tmp_path / "test"]).counts == (3, 3)
    with pytest.raises(CsclError, match="owl holds only images to label"):
        open_catalogue(make_folder(tmp_path, {"test/owl": 1}), "all", [tmp_path / "test"])


def test_predict_never_answers_with_the_queries_own_folder(cscl, tmp_path):
    for index, name in enumerate(["cat", "dog", "unsorted"]):
        (tmp_path / name).mkdir()
        draw_glyph(30, index % 2, index).save(tmp_path / name / "0.png")
    answer = cscl("predict", tmp_path, tmp_path / "unsorted", "--model", "omniglot")
    assert answer.split("\t")[1] == "cat"
    refusal = cscl("predict", tmp_path, tmp_path / "dog", "--model", "omniglot")
    assert "dog holds only images to label" in refusal


@pytest.mark.parametrize("zipped", [False, True])
def test_an_empty_class_is_refused(tmp_path, zipped):
    path = make_folder(tmp_path / "set", {"cat": 2, "dog": 2})
    (path / "cat" / "later").mkdir()
    (path / "owl").mkdir()
    if zipped:
        path = Path(shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set"))
    with pytest.raises(CsclError, match=r"class folder (set/)?owl in .* is empty"):
        open_catalogue(path)


def test_a_class_may_be_empty_in_one_split(tmp_path):
    (make_folder(tmp_path, {"train/a": 2, "train/b": 2, "test/a": 1}) / "test" / "b").mkdir()
    assert open_catalogue(tmp_path).counts == (3, 2)


def test_a_folder_of_other_files_is_named_once(tmp_path, caplog):
    write_files(make_folder(tmp_path, COUNTS), {"owl/0.svg": b"<svg/>"})
    assert open_catalogue(tmp_path).counts == open_catalogue(tmp_path).counts == (2, 3)
    assert caplog.text.count(f"owl in {tmp_path} has no images") == 1


def test_pixels_from_an_older_reader_are_not_reused(folder, monkeypatch):
    load_images(folder)
    monkeypatch.setattr(sources, "READER_VERSION", sources.READER_VERSION + 1)
    monkeypatch.setattr(imageset, "to_pixels", lambda *_: torch.tensor(7))
    assert (load_images(folder).pixels == 7).all()


def test_a_flat_folder_splits_into_disjoint_classes(folder):
    splits = [open_catalogue(folder, split).classes for split in ("train", "val", "test")]
    assert [len(names) for names in splits] == [5, 5, 5]
    assert tuple(sorted(sum(splits, ()))) == open_catalogue(folder).classes


def test_split_folders_are_respected_if_they_split_classes(tmp_path):
    make_folder(tmp_path, {"meta-train/a": 1, "meta-train/b": 1, "Test/c": 1, "Test/d": 1})
    assert open_catalogue(tmp_path).classes == ("c", "d")
    assert open_catalogue(tmp_path, "train").classes == ("a", "b")
    with pytest.raises(CsclError, match="no val folder"):
        open_catalogue(tmp_path, "val")


def test_split_folders_are_pooled_if_they_split_images(tmp_path):
    catalogue = open_catalogue(
        make_folder(tmp_path, {"train/a": 3, "train/b": 3, "test/a": 1, "test/b": 2})
    )
    assert (catalogue.split, catalogue.classes, catalogue.counts) == ("all", ("a", "b"), (4, 5))


@pytest.mark.parametrize("limit", [2**30, 0], ids=["cached", "streamed"])
def test_every_broken_file_is_named_up_front(folder, monkeypatch, limit):
    monkeypatch.setattr(imageset, "MOST_CACHED_BYTES", limit)
    write_files(
        folder, {"kind 1/cut.jpg": image_bytes("a", "JPEG", 64)[:1500], "kind 9/text.png": b"hello"}
    )
    with pytest.raises(CsclError, match=r"kind 1/cut\.jpg .*truncated.*kind 9/text\.png"):
        load_images(folder)


def test_an_oversized_zip_member_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MOST_BYTES", 10)
    with pytest.raises(CsclError, match="unpacks to more than"):
        load_images(write_zip(tmp_path / "a.zip", class_files(COUNTS)))


def test_small_sets_are_decoded_once_and_again_when_a_file_changes(folder, monkeypatch):
    first = load_images(folder)
    with monkeypatch.context() as patch:
        patch.setattr(imageset, "to_pixels", None)
        assert torch.equal(load_images(folder).pixels, first.pixels)
    write_files(folder, {"kind 0/0.png": image_bytes("another")})
    assert (load_images(folder).pixels != first.pixels).flatten(1).any(1).nonzero().tolist() == [
        [0]
    ]


@pytest.mark.parametrize("write", [write_files, write_zip])
def test_large_sets_stream_the_same_pixels(tmp_path, monkeypatch, write):
    path = write(tmp_path / "set", class_files({"a": 600, "b": 600}))
    cached = load_images(path, size=8)
    monkeypatch.setattr(imageset, "MOST_CACHED_BYTES", 1000)
    streamed = pickle.loads(
        pickle.dumps(load_images(path, size=8))
    )  # as Windows and macOS start workers
    batches = torch.randperm(1200, generator=torch.Generator().manual_seed(0)).split(100)
    assert streamed.pixels is None
    assert torch.equal(torch.cat(list(streamed.stream(batches))), cached[torch.cat(batches)])


UNGUARDED_SCRIPT = """
import multiprocessing, sys, torch
from cscl.data import imageset, load_images
multiprocessing.set_start_method("spawn", force=True)
imageset.MOST_CACHED_BYTES = 0
images = load_images(sys.argv[1], size=8)
print(len(next(images.stream([torch.arange(len(images))]))))
"""


def test_a_plain_script_reads_many_images_where_workers_are_spawned(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    command = [sys.executable, script, make_folder(tmp_path / "set", {"a": 600, "b": 600})]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["1200"], done.stderr


@pytest.mark.parametrize("file", ["bin/cscl", "Scripts/cscl.exe/__main__.py", None])
def test_the_command_and_a_notebook_keep_their_spawned_workers(monkeypatch, file):
    monkeypatch.setattr(imageset, "get_start_method", lambda allow_none: "spawn")
    monkeypatch.delattr("__main__.__file__", raising=False)
    if file:
        monkeypatch.setattr("__main__.__file__", file, raising=False)
    assert imageset._workers() > 0


@pytest.mark.parametrize(
    ("files", "target", "split", "message"),
    [
        ({}, "absent", None, "neither a path nor one of glyphs"),
        ({}, ".", None, "two or more class folders"),
        (class_files({"only": 3}), ".", None, "two or more class folders"),
        (class_files(COUNTS), ".", "train", "need two each"),
        (class_files(COUNTS), ".", "dev", "split must be one of"),
        ({"a.zip": b"PK cut short"}, "a.zip", None, "not a folder or a whole zip file"),
    ],
)
def test_bad_data_sets(tmp_path, files, target, split, message):
    with pytest.raises(CsclError, match=message):
        open_catalogue(write_files(tmp_path, files) / target, split)
