import json
import subprocess
import sys
import time
from contextlib import redirect_stdout

import pytest
from helpers import make_folder, same_tensors

from cscl.data.glyphs import draw_glyph
from cscl.scamnet.plumbing.checkpoints import BEST, LAST, read_checkpoint

SHORT = ["--image-size", 16, "--epochs", 1, "--episodes", 2, "--validation-episodes", 2]


def test_train_then_evaluate_on_a_users_folder(cscl, folder, tmp_path):
    trained = json.loads(
        cscl("train", "--dataset", folder, "--out", tmp_path / "run", *SHORT, "--json")
    )
    assert trained["checkpoint"] == str(tmp_path / "run" / BEST) and len(trained["history"]) == 2

    command = ["evaluate", "--dataset", folder, "--model", trained["checkpoint"], "--episodes", 4]
    assert "--shots 1 --queries 5" in cscl(*command)
    result = json.loads(cscl(*command, "--queries", 5, "--json"))
    assert result["data"] == "mine, test split: 5 classes, 30 images"
    assert result["scores"].keys() == {"joint", "patch", "class_token", "prototypes", "fewture"}
    assert result["accuracy"] == result["scores"]["joint"]["accuracy"] and result["ci95"] >= 0
    assert "trained on 5 of the 15" in cscl(*command, "--queries", 5, "--split", "all")


def test_every_switch_reaches_the_run(cscl, folder, tmp_path):
    switches = "--no-neocortex --decay 0.5 --consistency kl --no-class-token --no-memory"
    switches += " --distance manhattan --no-learn-lambda --ways 3 --shots 2 --queries 4 --seed 7"
    cscl("train", "--dataset", folder, "--out", tmp_path / "run", *SHORT, *switches.split())
    model = read_checkpoint(tmp_path / "run" / BEST)[0]
    settings = model.record["settings"]
    assert list(settings["dualnet"].values()) == [
        False,
        0.5,
        "kl",
        False,
        False,
        "manhattan",
        0.2,
        False,
    ]
    assert (list(settings["task"].values()), settings["seed"], model.lambda_) == ([3, 2, 4], 7, 0)


def test_the_paper_preset_runs_a_vit_small(cscl, folder, tmp_path):
    cscl(
        "train",
        "--dataset",
        folder,
        "--out",
        tmp_path / "run",
        "--preset",
        "paper",
        "--queries",
        1,
        *SHORT,
    )
    model = read_checkpoint(tmp_path / "run" / BEST)[0]
    assert sum(p.numel() for p in model.backbone.parameters()) == 21_665_664 - 195 * 384
    assert model.backbone.config.crop == 0.875 and model.record["settings"]["optimiser"] == "sgd"


def test_a_killed_process_resumes_to_the_same_weights(folder, tmp_path):
    def command(out):
        options = "--image-size 16 --epochs 12 --episodes 10 --validation-episodes 2 --device cpu"
        return [
            sys.executable,
            "-m",
            "cscl",
            "train",
            "--dataset",
            folder,
            "--out",
            tmp_path / out,
            *options.split(),
        ]

    subprocess.run(command("unbroken"), check=True)
    with subprocess.Popen(command("killed"), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Epoch 2 of" in line)
        time.sleep(0.05)
        process.kill()
    assert 20 <= read_checkpoint(tmp_path / "killed" / LAST)[1]["steps_done"] < 120
    subprocess.run(command("killed"), check=True)
    for name in (BEST, LAST):
        assert same_tensors(
            *(read_checkpoint(tmp_path / out / name)[1] for out in ("killed", "unbroken"))
        )


def test_redirected_output_keeps_a_name_outside_the_code_page(cscl, tmp_path):
    for character, name in enumerate(["examples/猫", "examples/b", "new"]):
        (tmp_path / name).mkdir(parents=True)
        draw_glyph(30, character % 2, character).save(tmp_path / name / "0.png")
    with (tmp_path / "out").open("w", encoding="cp1252") as file, redirect_stdout(file):
        cscl("predict", tmp_path / "examples", tmp_path / "new", "--model", "omniglot")
    assert (tmp_path / "out").read_text("utf-8").split("\t")[1] == "猫"


def test_carry_is_labelled(cscl):
    printed = cscl(
        "evaluate",
        "--dataset",
        "glyphs",
        "--model",
        "omniglot",
        "--episodes",
        3,
        "--memory",
        "carry",
    )
    assert (
        "not a 1-shot result" in printed and "nothing carried" in printed and "synthetic" in printed
    )


def test_one_episode_is_still_valid_json(cscl):
    printed = cscl(
        "evaluate", "--dataset", "glyphs", "--model", "omniglot", "--episodes", 1, "--json"
    )
    assert json.loads(printed)["ci95"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--device abacus", "cannot be used here"),
        ("--episodes 0", "episodes must be a positive"),
        ("--ways 1000", "--ways 200"),
        ("--split all", "split must be one of"),
    ],
)
def test_errors_are_messages(cscl, options, message):
    printed = cscl("evaluate", "--dataset", "glyphs", "--model", "omniglot", *options.split())
    assert printed.startswith("Error: ") and message in printed


def test_aha_consolidate(cscl):
    command = ["aha", "consolidate", "--dataset", "glyphs", "--split", "val", "--seeds", 1]
    result = json.loads(cscl(*command, "--runs", 2, "--json"))
    assert result["frozen"]["novel"] == 0 and result["frozen"]["known"] > 95
    assert all(result[row]["novel"] > 70 for row in ("fine_tuned", "short_term", "long_term"))
    assert "20 runs need 400 classes" in cscl(*command)


def test_aha_instances_and_an_encoder_of_ones_own(cscl, folder, tmp_path):
    assert "final loss" in cscl(
        "aha", "train-encoder", "--dataset", folder, "--steps", 1, "--out", tmp_path / "run"
    )
    printed = cscl(
        "aha", "instances", "--dataset", folder, "--model", tmp_path / "run", "--runs", 2
    )
    assert "no_separator" in printed and "Occlusion" in printed and "Noise" in printed
    seen = make_folder(tmp_path / "again" / "test", {f"kind {index}": 2 for index in range(15)})
    make_folder(seen.parent / "train", {"other": 2})
    assert "trained on 5 of the 15" in cscl(
        "aha", "instances", "--dataset", seen.parent, "--model", tmp_path / "run"
    )


@pytest.mark.real_data("omniglot")
def test_aha_lake(cscl):
    result = json.loads(cscl("aha", "lake", "--fresh", 3, "--json"))
    assert result["accuracy"] == result["lake"]["label"]["accuracy"] > 90
    assert result["encoder_learnt_from_labels"] and result["fresh"]["label"]["accuracy"] > 70


def test_data_commands(cscl, data_root):
    places = json.loads(cscl("data", "list", "--json"))
    assert places["glyphs"] == "built in" and places["omniglot"] is None
    printed = cscl("data", "fetch", "omniglot", "nonsense")
    assert "CSCL_OFFLINE" in printed and "nonsense is not" in printed


@pytest.mark.parametrize(
    ("module", "forbidden"),
    [
        ("cscl.cli", {"torch"}),
        ("cscl.scamnet", {"matplotlib", "ipywidgets", "cscl.aha"}),
        ("cscl.classics", {"matplotlib", "ipywidgets", "cscl.aha", "cscl.scamnet"}),
        ("cscl.aha", {"matplotlib", "ipywidgets", "cscl.scamnet"}),
    ],
)
def test_imports_stay_light(module, forbidden):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert forbidden.isdisjoint(loaded.stdout.split())
