import numpy as np
import pytest
import torch
from helpers import image_bytes, write_zip

from cscl import aha
from cscl.aha.experiments import consolidation, instances, separation
from cscl.aha.experiments.one_shot import lake, one_shot
from cscl.assets import stored_result
from cscl.data import load_images, open_catalogue
from cscl.data.augment import damage
from cscl.data.lake import fresh_runs, lake_runs
from cscl.errors import CsclError


def test_lakes_runs_are_paired_by_their_label_files(data_root):
    with pytest.raises(CsclError, match="cscl data fetch omniglot"):
        lake_runs(12)
    pairs = [
        (f"run01/test/item{i:02}.png", f"run01/training/class{7 * i % 20:02}.png")
        for i in range(20)
    ]
    files = {name: image_bytes(pair[1]) for pair in pairs for name in pair}
    labels = "".join(f"{test} {study}\r\n" for test, study in pairs)
    write_zip(data_root / "omniglot" / "all_runs.zip", files | {"run01/class_labels.txt": labels})
    ((study, test),) = lake_runs(12)
    assert torch.equal(study, test) and len(study.unique(dim=0)) == 20


def test_fresh_runs_stay_within_an_alphabet_and_use_two_writers():
    runs = fresh_runs(open_catalogue("glyphs"), 30)
    assert torch.equal(runs[:, 0] // 20, runs[:, 1] // 20) and (runs[:, 0] != runs[:, 1]).all()
    assert all(len((run // 400).unique()) == 1 and len((run // 20).unique()) == 20 for run in runs)


def test_the_two_directions_of_scoring_differ_as_they_should(encoder):
    """Both test images are nearest study image 0, yet each study image is nearest its own."""
    angles = torch.tensor([0.0, 1.0, 0.1, 0.4])
    features = torch.nn.functional.pad(torch.stack([angles.cos(), angles.sin()], 1), (0, 254))
    scores = one_shot(
        aha.ContinualLearner(encoder),
        aha.Percepts(torch.ones(4, 1, 52, 52), features),
        torch.arange(4).view(1, 2, 2),
    )
    assert (scores["features"], scores["label"], scores["features_study_first"]) == (50, 50, 100)


def test_table_one_never_tests_on_a_drawing_that_was_learnt():
    run = consolidation.Run.shuffled(aha.Percepts(torch.arange(400), torch.arange(400)), seed=0)
    fitted, studied, tested = (
        set(part()[0].features.tolist()) for part in (run.training, run.support, run.tests)
    )
    assert (len(fitted), len(studied), len(tested)) == (304, 20, 76)
    assert len(fitted | studied | tested) == 400
    assert max(fitted) < 380 and (run.tests()[1] == 19).sum() == 19
    assert set(run.training(20)[0].features.tolist()).isdisjoint(
        run.tests(all_novel=False)[0].features.tolist()
    )


def test_all_weighs_the_twenty_classes_equally():
    table = consolidation.Table({"frozen": np.array([[[100.0, 0]], [[100, 0]]])})
    assert table.cell("frozen", "all").mean == pytest.approx(95)


def test_damage_removes_the_stated_amount():
    ink, generator = torch.ones(50, 1, 52, 52), torch.Generator().manual_seed(0)
    assert (damage(ink, "occlusion", 0.6, generator) == 0).float().mean().item() == pytest.approx(
        np.pi * 0.09, abs=0.005
    )
    assert (damage(ink, "noise", 0.3, generator) != 1).float().mean().item() == pytest.approx(
        0.3, abs=0.01
    )
    assert all(torch.equal(damage(ink, kind, 0, generator), ink) for kind in ("occlusion", "noise"))


def test_what_the_separator_and_the_completer_are_for(encoder):
    images = load_images("glyphs", "val", 52, classes=25)
    accuracy, error = instances.instance_recall(
        aha.ContinualLearner(encoder), images, ["occlusion"], [0.15], 3, ["separator", "completer"]
    )
    assert accuracy["hippocampus"].mean() > 90 and accuracy["no_separator"].mean() < 50
    assert error["no_completer"].mean() > 5 * error["hippocampus"].mean()


def test_a_morph_runs_from_one_character_to_the_other(encoder, seen):
    likeness = (
        separation.morph(encoder, seen.ink[0], seen.ink[20]).features @ seen.features[[0, 20]].T
    )
    assert likeness[0, 0] > 0.85 and likeness[-1, 1] > 0.85 and likeness[-1, 0] < 0.7


@pytest.mark.real_data("omniglot")
def test_the_default_on_lakes_runs(encoder):
    scores = lake(aha.ContinualLearner(encoder))["lake"]
    assert scores["label"].mean() == pytest.approx(stored_result("aha-lake")["accuracy"], abs=0.6)
