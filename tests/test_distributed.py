"""Two CPU processes on loopback, against one process on the same global batch."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from helpers import same_tensors
from ranks import final_states
from safetensors.torch import load_file
from torch.testing import assert_close

from cscl import distributed
from cscl.resumable import claimed
from cscl.scamnet.plumbing.checkpoints import LAST, read_checkpoint

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="names a Unix loopback interface")


def torchrun(*arguments, succeeds=True):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, *launcher.split(), *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | loopback, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode == 0) == succeeds, done.stderr
    return done


def test_two_ranks_agree_with_each_other_and_with_one_process(folder, tmp_path):
    alone = final_states(folder)
    torchrun(Path(__file__).with_name("ranks.py"), folder, tmp_path)
    first, second = (load_file(tmp_path / f"{rank}.safetensors") for rank in (0, 1))
    assert first["ibot.centres"].any() and first["dualnet.memory.tokens"].any()
    assert same_tensors(first, second)
    assert_close(first, alone, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    "command", ["pretrain --batch-size 9", "train --episodes 3 --ways 3 --queries 3"]
)
def test_a_command_under_torchrun(cscl, folder, tmp_path, command):
    options = f"{command} --epochs 1 --image-size 16 --validation-episodes 2 --device cpu --json"
    options = [*options.split(), "--dataset", folder, "--out"]
    done = torchrun("-m", "cscl", *options, tmp_path / "two")
    together, alone = json.loads(done.stdout), json.loads(cscl(*options, tmp_path / "one"))
    assert done.stderr.count("Epoch 1 of 1") == 1 and "deprecated" not in done.stderr
    assert together["history"][1]["loss"] == pytest.approx(alone["history"][1]["loss"], rel=0.02)
    assert read_checkpoint(tmp_path / "two" / LAST)[1]["steps_done"] == torch.tensor(3)
    assert json.loads(cscl(*options, tmp_path / "two")) == together  # one process can take it up


def test_a_folder_in_use_is_refused_under_torchrun(folder, tmp_path):
    options = ["train", "--device", "cpu", "--dataset", folder, "--out", tmp_path / "run"]
    with claimed(tmp_path / "run"):
        done = torchrun("-m", "cscl", *options, succeeds=False)
    assert "Error: Another run is using" in done.stderr and "Connection" not in done.stderr


def test_an_older_torch_gets_the_older_option(monkeypatch):
    monkeypatch.setattr(distributed.dist, "is_initialized", lambda: True)
    monkeypatch.setattr(
        distributed, "DistributedDataParallel", lambda net, broadcast_buffers: broadcast_buffers
    )
    assert distributed.parallel(None) is False
