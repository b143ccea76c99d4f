import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from cscl import storage
from cscl.assets import ASSETS
from cscl.errors import CsclError
from cscl.storage import kind_of, read_file, write_file

WEIGHTS = [path for path in ASSETS.glob("*.safetensors") if "tokens" not in path.name]
FORMAT_1 = [*Path(__file__).parent.rglob("*format-1.safetensors"), *WEIGHTS]
STALLED_WRITER = """
import os, pathlib, sys
from cscl.files import write_whole
os.fsync = lambda _: input("writing\\n")
write_whole(pathlib.Path(sys.argv[1]), b"whole")
"""


@pytest.fixture
def path(tmp_path):
    write_file(tmp_path / "file", "thing", {"a": torch.arange(100)}, {"name": "café"})
    return tmp_path / "file"


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_file(path, "thing", {"a": torch.zeros(1)}, None)
    tensors, header = read_file(path, "thing")
    assert torch.equal(tensors["a"], torch.arange(100)) and header == {"name": "café"}
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "not a safetensors file"),
        (lambda path: save_file({"a": torch.zeros(1)}, path), "not a thing written by cscl"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(path, damage, message):
    damage(path)
    with pytest.raises(CsclError, match=message):
        read_file(path, "thing")


def test_a_newer_format_asks_for_an_upgrade(path, monkeypatch):
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(CsclError, match="Upgrade cscl"):
        read_file(path, "thing")


@pytest.mark.parametrize("killed", [False, True])
def test_a_write_clears_up_after_dead_writers_only(path, killed):
    other, users = path.with_name("other"), path.with_name(".notes.partial")
    users.touch()
    command = [sys.executable, "-c", STALLED_WRITER, other]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline().strip() == b"writing"
        if killed:
            writer.kill()
            writer.wait()
        write_file(path, "thing", {}, None)
        writer.communicate(None if killed else b"\n")
    assert set(path.parent.iterdir()) == {path, users} | (set() if killed else {other})
    assert killed or other.read_bytes() == b"whole"


def test_every_kind_of_tensor_comes_back(path):
    tensors = {
        "scalar": torch.tensor(1.5),
        "empty": torch.zeros(0, 3),
        "zero.weight": torch.zeros(40, 40),
        "turned": torch.arange(6).view(2, 3).T,
        "half": torch.full((3,), 3e38, dtype=torch.bfloat16),
        "flags": torch.tensor([True, False]),
    }
    write_file(path, "thing", tensors, None)
    torch.testing.assert_close(read_file(path, "thing")[0], tensors, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\x63" + bytes(7), b"\x62" + bytes(7)),
        (b"caf", b"cab"),
        (b'"a"', b'"b"'),
        (b"I64", b"F64"),
        (b"checksum", b"checksun"),
    ],
)
def test_one_changed_byte_is_noticed(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(CsclError, match=r"checksum.*good copy"):
        read_file(path, "thing")


@pytest.mark.parametrize("original", FORMAT_1, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_format_1_opens_unless_it_is_zeroed(original, path):
    kind = kind_of(original)
    assert read_file(original, kind)[0]
    contents = original.read_bytes()
    kept = 8 + int.from_bytes(contents[:8], "little") + len(contents) // 4  # with all the header
    path.write_bytes(contents[:kept].ljust(len(contents), b"\0"))
    with pytest.raises(CsclError, match=r"overwritten by zeros.*good copy"):
        read_file(path, kind)


def test_one_zeroed_block_in_format_1_is_noticed(path):
    contents = bytearray((ASSETS / "characters.safetensors").read_bytes())
    contents[2**20 : 2**20 + 4096] = bytes(4096)
    path.write_bytes(contents)
    with pytest.raises(CsclError, match="overwritten by zeros"):
        read_file(path, kind_of(path))


@pytest.mark.parametrize("value", [torch.nan, torch.inf, -torch.inf])
def test_weights_must_be_finite_in_either_format(path, value):
    tensors = {"a": torch.ones(1000).index_fill(0, torch.tensor(501), value)}
    write_file(path, "thing", tensors, None)
    metadata = {"kind": "thing", "format_version": "1", "header": json.dumps(None)}
    save_file(tensors, old := path.with_name("old"), metadata)
    for file in (path, old):
        with pytest.raises(CsclError, match="a holds NaN or infinity"):
            read_file(file, "thing")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_what_was_read_does_not_keep_its_file_mapped(path):
    """Windows could not then save over it."""
    held = read_file(path, "thing"), kind_of(path)
    assert held and str(path) not in Path("/proc/self/maps").read_text()


def test_a_folder_or_a_missing_file(tmp_path):
    with pytest.raises(CsclError, match="is a folder, and a thing is one file"):
        read_file(tmp_path, "thing")
    with pytest.raises(FileNotFoundError, match="absent does not exist") as caught:
        read_file(tmp_path / "absent", "thing")
    assert isinstance(caught.value, CsclError)
