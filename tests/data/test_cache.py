"""One cache, many kernels, and interrupts at any moment."""

import multiprocessing
import os
import signal
import sys
import threading
import time

import pytest
import torch
from tqdm.auto import tqdm

from cscl.data import imageset, load_images
from cscl.storage import read_file

SIZES = range(8, 28)


def pixels(size):
    return load_images("glyphs", "val", size, classes=1).pixels


def kernel(cache, gate, wanted):
    tqdm.set_lock(threading.RLock())  # forks share tqdm's own, which a killed one could leave held
    os.environ["CSCL_CACHE"] = cache
    torch.set_num_threads(1)
    os.read(gate, 1)
    sys.exit(any(pixels(size).numpy().tobytes() != wanted[size] for size in SIZES))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_thirty_kernels_fill_one_cache_while_some_are_stopped(data_root, tmp_path):
    wanted = {size: pixels(size).numpy().tobytes() for size in SIZES}
    forks, cache = multiprocessing.get_context("fork"), tmp_path / "everyone"
    gate, opener = os.pipe()  # a barrier has a lock, which a killed kernel could leave held
    arguments = (str(cache), gate, wanted)
    kernels = [forks.Process(target=kernel, args=arguments, daemon=True) for _ in range(30)]
    for process in kernels:
        process.start()
    os.write(opener, bytes(30))
    for index, process in enumerate(kernels[:16]):
        time.sleep(0.03)
        os.kill(process.pid, signal.SIGKILL if index % 2 else signal.SIGINT)
    for process in kernels:
        process.join()
    os.close(gate)
    os.close(opener)
    assert [process.exitcode for process in kernels[16:]] == [0] * 14
    found = [read_file(path, imageset.CACHE_KIND)[0] for path in cache.rglob("*.safetensors")]
    assert {x["pixels"].shape[-1]: x["pixels"].numpy().tobytes() for x in found} == wanted


def test_a_damaged_entry_is_made_again(data_root, tmp_path):
    wanted = pixels(8).clone()
    (entry,) = (tmp_path / "cache" / "decoded").iterdir()
    whole = entry.stat().st_size
    entry.write_bytes(entry.read_bytes()[:-9])
    assert torch.equal(pixels(8), wanted) and entry.stat().st_size == whole


def test_a_cache_that_cannot_be_written_only_costs_time(data_root, tmp_path, monkeypatch):
    wanted = pixels(8)
    (tmp_path / "a file").touch()
    monkeypatch.setenv("CSCL_CACHE", str(tmp_path / "a file" / "cache"))
    assert torch.equal(pixels(8), wanted)
