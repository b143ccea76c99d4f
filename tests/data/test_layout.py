import pytest
from helpers import make_folder

from cscl.data import open_catalogue
from cscl.errors import CsclError


def tree(root, folders):
    """One image in each of the folders, which are given with spaces between them."""
    return make_folder(root, dict.fromkeys(folders.split(), 1))


def grid(outer, inner):
    return " ".join(f"{a}/{b}" for a in outer.split() for b in inner.split())


def counts(root):
    catalogue = open_catalogue(root, "all")
    return dict(zip(catalogue.classes, catalogue.counts, strict=True))


@pytest.mark.parametrize(
    "folders",
    [
        grid("seg_train seg_test", "cat dog"),
        grid("seg_train/seg_train seg_test/seg_test", "cat dog") + " seg_pred/seg_pred",
        grid("TrainingSet val2017", "cat dog"),
        grid("train test", "cat dog") + " train test samples masks/cat masks/dog",
        grid("project/data/train project/data/test", "cat dog") + " project/plots .",
        grid("lernen pruefen", "cat dog") + " beispiele",
        grid("2023 2024", "cat dog"),
        grid("cat dog", "train test"),
        "train/cat train/dog test/Cat test/DOG",
        "train/cat train/cat/more train/dog train/dog/more samples",
        "cat cat/more dog dog/more",
        "cat/cat cat/cat/more dog dog/old/blurred",
    ],
)
def test_two_cats_and_two_dogs(tmp_path, folders):
    assert counts(tree(tmp_path, folders)) == {"cat": 2, "dog": 2}


@pytest.mark.parametrize(
    "folders",
    [
        "bus bullet_train test_tube train",
        "a/one b/one",
        "train/steam train/diesel car/van car/taxi",
        "birds/crane birds/owl tools/crane tools/saw",
        grid("bullet_train test_tube cat", "images"),
        grid("Greek Latin", "character01 character02"),
        grid("a b c d", "01 02") + " a/03",
        grid("images_background/Greek images_background/Latin", "character01 character02")
        + " images_evaluation/Kannada/character01 images_evaluation/Manipuri/character01",
    ],
)
def test_each_of_these_folders_is_a_class(tmp_path, folders):
    assert counts(tree(tmp_path, folders)) == dict.fromkeys(folders.split(), 1)


def test_a_capital_letter_is_not_its_small_one(tmp_path):
    tree(tmp_path, "train/A train/letter_B test/a test/letter_b")
    assert list(counts(tmp_path)) == ["A", "a", "letter_B", "letter_b"]


def test_a_stray_picture_does_not_make_an_alphabet_one_class(tmp_path):
    folders = grid("Greek Latin", "character01 character02")
    assert counts(tree(tmp_path, f"{folders} Greek")) == dict.fromkeys(folders.split(), 1)


def test_classes_at_two_depths_are_pointed_out(tmp_path, caplog):
    assert list(counts(tree(tmp_path, "cat/old cat/young dog"))) == ["cat/old", "cat/young", "dog"]
    assert "cat/old, cat/young were taken as classes beside dog" in caplog.text


@pytest.mark.parametrize("outer", ["seg_train seg_test", "train pruefen"])
def test_no_class_is_both_trained_on_and_tested(tmp_path, outer):
    names = [f"c{index}" for index in range(10)]
    tree(tmp_path, grid(outer, " ".join(names)))
    splits = [open_catalogue(tmp_path, split).classes for split in ("train", "val", "test")]
    assert sorted(sum(splits, ())) == names


@pytest.mark.parametrize(
    "names", ["seg_train seg_val seg_test", "base dev novel", "train eval test"]
)
def test_split_folders_keep_their_own_classes(tmp_path, names):
    train, val, test = names.split()
    tree(tmp_path, f"{train}/a {train}/b {val}/c {val}/d {test}/e {test}/f samples")
    splits = [open_catalogue(tmp_path, split).classes for split in ("train", "val", "test")]
    assert splits == [("a", "b"), ("c", "d"), ("e", "f")]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("Red_fox red__fox dog", "both 'Red_fox' and 'red__fox'"),
        (grid("a b", "01 02 03"), "a, b each hold folders called 01, 02, 03"),
        (grid("cat dog fox owl", "indoor outdoor"), "not clear what the classes are"),
    ],
)
def test_a_layout_with_two_meanings_is_refused(tmp_path, folders, message):
    with pytest.raises(CsclError, match=message):
        open_catalogue(tree(tmp_path, folders))
