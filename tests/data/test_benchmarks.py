import io
import itertools
import tarfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import class_files, image_bytes, write_files, write_zip

from cscl.data import lesson_dataset, load_images, open_catalogue
from cscl.data.benchmarks import BENCHMARKS, SPLITS, split_classes
from cscl.errors import CsclError

SIZES = {
    "omniglot": [790, 174, 659],
    "cifar-fs": [64, 16, 20],
    "fc100": [60, 20, 20],
    "mini-imagenet": [64, 16, 20],
    "tiered-imagenet": [351, 97, 160],
}


def every_class(dataset):
    return sorted(name for split in SPLITS for name in split_classes(dataset, split))


@pytest.mark.parametrize("dataset", SIZES)
def test_splits_are_disjoint_and_of_the_published_sizes(dataset):
    assert [len(split_classes(dataset, split)) for split in SPLITS] == SIZES[dataset]
    assert len(set(every_class(dataset))) == sum(SIZES[dataset])


@pytest.mark.parametrize("dataset", ["omniglot", "glyphs"])
def test_no_alphabet_is_in_two_splits(dataset):
    classes = [
        open_catalogue(dataset, s).classes if dataset == "glyphs" else split_classes(dataset, s)
        for s in SPLITS
    ]
    alphabets = [{name.split("/")[0] for name in names} for names in classes]
    assert all(a.isdisjoint(b) for a, b in itertools.combinations(alphabets, 2))


def test_the_two_cifar_benchmarks_share_their_classes():
    assert every_class("cifar-fs") == every_class("fc100")


@pytest.mark.parametrize(
    ("dataset", "place", "prefix"),
    [
        ("cifar-fs", "cifar_fs", "meta-test/"),
        ("cifar-fs", "cifar100", "data/"),
        ("fc100", "FC100", "test/"),
        ("fc100", "cifar-100/images.zip", ""),
        ("miniImageNet", "mini_imagenet.zip", "all/"),
        ("tiered_imagenet", "tiered_imagenet_224", "test/"),
        ("omniglot", "omniglot-py", "images_evaluation/"),
    ],
)
def test_layouts_that_people_hold(data_root, dataset, place, prefix):
    wanted = split_classes(dataset.lower().replace("_", "-").replace("minii", "mini-i"), "test")
    write = write_zip if place.endswith(".zip") else write_files
    write(data_root / place, class_files(dict.fromkeys((*wanted, "unlisted"), 2), prefix))
    before = sorted(data_root.rglob("*"))
    catalogue = load_images(dataset, size=8).catalogue
    assert set(catalogue.classes) == set(wanted) and set(catalogue.counts) == {2}
    assert sorted(data_root.rglob("*")) == before


def test_an_archive_beside_its_unpacked_copy_counts_once(data_root):
    files = class_files(dict.fromkeys(split_classes("fc100", "test"), 2))
    write_zip(write_files(data_root / "fc100", files) / "fc100.zip", files)
    assert set(open_catalogue("fc100").counts) == {2}
    assert "2 of 600 images per class" in str(open_catalogue("fc100"))


def test_copies_added_to_a_benchmark_are_dropped_but_its_own_stay(data_root, monkeypatch):
    monkeypatch.setitem(BENCHMARKS, "fc100", replace(BENCHMARKS["fc100"], per_class=2))
    files = class_files(dict.fromkeys(split_classes("fc100", "test"), 2))
    write_files(data_root / "fc100", files | {"baby/1.png": files["baby/0.png"]})
    assert set(open_catalogue("fc100").counts) == {2}
    write_files(data_root / "fc100", files | {"baby/0 (1).png": files["baby/0.png"]})
    assert set(open_catalogue("fc100").counts) == {2}


def ravi(header="filename,label\n", row="{file},{label}\n", name="test.csv", encoding="utf-8"):
    classes = split_classes("mini-imagenet", "test")
    labels = {f"{label}{i:08}.jpg": label for label in classes for i in range(3)}
    rows = (row.format(file=f, label=c, upper=c.upper()) for f, c in labels.items())
    files = {f"images/{file}": image_bytes(file, "JPEG") for file in labels}
    return files | {name: (header + "".join(rows)).encode(encoding)}


@pytest.mark.parametrize("write", [write_files, write_zip])
@pytest.mark.parametrize(
    "form",
    [
        {"name": "split/Test.CSV"},
        {"header": "\ufefffilename,label\r\n", "row": "{file},{label}\r\n\r\n"},
        {"header": "sep=;\nfilename;label\n;\n", "row": "{file};{label}\n"},
        {"header": "Label\tFile name\n", "row": "{upper}\timages/{file}\n"},
        {"header": 'Test set\n\nid, "FILENAME", label \n', "row": '7, "{file}", {label} \n'},
    ],
)
def test_ravis_csv_files(data_root, write, form):
    write(data_root / ("miniimagenet.zip" if write is write_zip else "miniimagenet"), ravi(**form))
    catalogue = open_catalogue("mini-imagenet")
    assert catalogue.counts == (3,) * 20
    labels = [catalogue.classes[label] for label in catalogue.labels]
    assert labels == [entry.name[:9] for entry in catalogue.entries]


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"encoding": "utf-16"}, "test.csv is not UTF-8"),
        ({"header": "image,class\n"}, "test.csv: no line names the columns"),
        ({"row": "{file};{label}\n"}, "test.csv: line 2 needs a file name and a label"),
        ({"row": ""}, "test.csv: it has no rows"),
        ({"row": "a.jpg,{label}\n"}, "test.csv: line 5 gives a.jpg a second label"),
    ],
)
def test_a_bad_table_is_named_unless_it_is_not_needed(data_root, form, message):
    write_files(data_root / "miniimagenet", ravi(**form))
    with pytest.raises(CsclError, match=message) as refusal:
        open_catalogue("mini-imagenet")
    assert "not on disk" not in str(refusal.value)
    classes = dict.fromkeys(split_classes("mini-imagenet", "test"), 1)
    write_files(data_root / "miniimagenet", class_files(classes))
    assert open_catalogue("mini-imagenet").counts == (1,) * 20


def test_the_list_says_why_a_copy_cannot_be_used(data_root, cscl):
    write_files(data_root / "miniimagenet", ravi(name="train.csv", encoding="utf-16"))
    write_files(data_root, {"omniglot.zip": b"PK cut short"})
    listed = cscl("data", "list")
    assert "train.csv is not UTF-8" in listed and "whole zip file" in listed


@pytest.mark.parametrize("packed", [True, False])
def test_cifars_binary_archive(data_root, packed):
    names = every_class("cifar-fs")
    records = np.random.default_rng(0).integers(256, size=(300, 3074), dtype=np.uint8)
    records[:, 1] = np.arange(300) % 100
    files = {
        "cifar-100-binary/train.bin": records[:200].tobytes(),
        "cifar-100-binary/test.bin": records[200:].tobytes(),
        "cifar-100-binary/fine_label_names.txt": "\n".join(names).encode(),
    }
    if packed:
        with tarfile.open(data_root / "cifar-100-binary.tar.gz", "w:gz") as archive:
            for name, contents in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
    else:
        write_files(data_root, files)
    images = load_images("cifar-fs", size=224)
    wanted = records[names.index(images.catalogue.classes[0]) :: 100, 2:].reshape(3, 3, 32, 32)
    assert torch.equal(images.by_class()[0], torch.from_numpy(wanted))


def test_a_missing_or_partial_copy_says_what_to_do(data_root):
    assert lesson_dataset() == "glyphs"
    with pytest.raises(CsclError, match="cscl data fetch omniglot"):
        open_catalogue("omniglot")
    write_files(
        data_root / "fc100", class_files(dict.fromkeys(split_classes("fc100", "test")[1:], 1))
    )
    with pytest.raises(CsclError, match="lacks the test classes baby"):
        open_catalogue("fc100")


def test_a_mistyped_data_folder_is_not_ignored(monkeypatch, tmp_path):
    monkeypatch.setenv("CSCL_DATA", str(tmp_path / "typo"))
    with pytest.raises(CsclError, match="not a folder"):
        lesson_dataset()


@pytest.mark.real_data("omniglot")
def test_real_omniglot():
    assert lesson_dataset() == "omniglot"
    assert [open_catalogue("omniglot", split).counts for split in SPLITS] == [
        (20,) * n for n in SIZES["omniglot"]
    ]


@pytest.mark.real_data("cifar-fs")
@pytest.mark.parametrize("dataset", ["cifar-fs", "fc100"])
def test_real_cifar(dataset):
    images = load_images(dataset, "val")
    assert images.by_class().shape[2:] == (3, 32, 32) and min(images.catalogue.counts) >= 300
