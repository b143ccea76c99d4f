"""A run's folder: one run at a time, and files that are not what their names say."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from cscl.aha import encoder_training
from cscl.assets import ASSETS
from cscl.errors import CsclError
from cscl.resumable import LOCK, claimed

SMALL = "--epochs 1 --image-size 16 --validation-episodes 2"
RUNS = {
    "best": f"train {SMALL} --episodes 2 --ways 3 --no-memory",
    "pretrained": f"pretrain {SMALL} --batch-size 15",
    "encoder": "aha train-encoder --steps 2",
}
STALLED_RUN = """
import os, pathlib, sys
from cscl.files import write_whole
from cscl.resumable import claimed
os.fsync = lambda _: input("writing\\n")
with claimed(out := pathlib.Path(sys.argv[1])):
    write_whole(out / "last.safetensors", b"half")
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(cscl, folder, out, monkeypatch):
    monkeypatch.setattr(encoder_training, "BATCH", 8)
    return lambda command: cscl(*command.split(), "--dataset", folder, "--out", out)


def contents(folder):
    """Windows lets nobody read a lock that is held."""
    return {path.name: path.name == LOCK or path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("command", [*RUNS.values(), "ablate parts", "ablate starts"])
def test_a_second_run_is_refused_and_touches_nothing(run, out, command):
    with claimed(out):
        before = contents(out)
        assert f"Another run is using {out}" in run(command)
        assert contents(out) == before


def test_a_killed_run_leaves_nothing_in_the_way(run, out):
    command = [sys.executable, "-c", STALLED_RUN, out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline().strip() == b"writing"
        with pytest.raises(CsclError, match="Another run"), claimed(out):
            pass
        first.kill()
    assert {path.suffix for path in out.iterdir()} == {".lock", ".partial"}
    assert "on validation classes" in run(RUNS["best"])
    assert contents(out).keys() == {"best.safetensors", "last.safetensors"}


@pytest.mark.parametrize("product", RUNS)
def test_a_wrong_or_damaged_last_is_refused(run, out, product):
    run(RUNS[product])
    last, whole = out / "last.safetensors", contents(out)["last.safetensors"]
    for wrong, reason in {
        contents(out)[f"{product}.safetensors"]: "Put the run's own last.safetensors back",
        (ASSETS / "autoencoder.safetensors").read_bytes(): "last.safetensors",
        whole[: len(whole) // 2].ljust(len(whole), b"\0"): "damaged",
    }.items():
        last.write_bytes(wrong)
        before, message = contents(out), run(RUNS[product])
        assert reason in message and "another --out" in message and contents(out) == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("product", RUNS)
def test_a_resumed_run_maps_no_file_that_it_replaces(run, out, product, monkeypatch):
    """Windows would refuse to replace it."""
    replace, mapped = Path.replace, []

    def watch(partial, path):
        replace(partial, path)
        if path.parent == out:
            mapped.append(str(out) in Path("/proc/self/maps").read_text())
        if path.name == "last.safetensors" and not resumed and b"optimiser.0" in path.read_bytes():
            raise KeyboardInterrupt

    monkeypatch.setattr(encoder_training, "SAVE_EVERY", 1)
    monkeypatch.setattr(Path, "replace", watch)
    for resumed in (False, True):
        mapped.clear()
        assert (run(RUNS[product].replace("--epochs 1", "--epochs 2")) != 130) == resumed
    assert mapped and not any(mapped)


@pytest.mark.parametrize("product", ["best", "pretrained"])
def test_a_result_that_is_not_the_runs_is_refused(run, out, product):
    run(RUNS[product])
    for wrong in (out / "last.safetensors", ASSETS / "omniglot.safetensors"):
        shutil.copy(wrong, out / f"{product}.safetensors")
        assert f"Put the run's own {product}.safetensors back" in run(RUNS[product])


@pytest.mark.parametrize("product", RUNS)
def test_a_run_in_format_1_is_taken_up_unless_it_is_zeroed(run, out, product):
    printed = run(RUNS[product])
    for path in list(out.iterdir()):
        with safe_open(path, "pt") as file:
            metadata = {key: file.metadata()[key] for key in ("kind", "header")}
        tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
        save_file(tensors, path, metadata | {"format_version": "1"})
    assert run(RUNS[product]) == printed
    whole = contents(out)["last.safetensors"]
    (out / "last.safetensors").write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    assert "overwritten by zeros" in run(RUNS[product])
