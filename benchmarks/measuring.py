"""One row of results, and the ways to fill it in."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile

from cscl.scamnet.experiments.speed import take_turns

Work = Callable[[], object]
MIB = 2**20
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    mib: float | None = None
    baseline_seconds: float | None = None
    baseline_mib: float | None = None
    worst_seconds: float | None = None
    limit_seconds: float | None = None  # of the part of the work that no method could spare


def compare(
    name: str, works: list[Work], rounds: int, device: torch.device, limit: Work | None = None
) -> Row:
    """Our work, and perhaps its baseline: median times in turns, and their peaks in tensors."""
    seconds = np.median(take_turns([*works, limit] if limit else works, rounds, device), 1).tolist()
    least = seconds.pop() if limit else None
    figures = zip(seconds, (peak_mib(work, device) for work in works), strict=True)
    return Row(name, *(figure for pair in figures for figure in pair), limit_seconds=least)


def processor() -> str:
    """Its name, and the widest vectors that torch uses on it."""
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    vectors = torch.backends.cpu.get_cpu_capability().replace("AVX512", "AVX-512")
    held = "held to " * ("ATEN_CPU_CAPABILITY" in os.environ)
    return f"{name[1] if name else platform.machine()}, {held}{vectors}"


def peak_mib(work: Work, device: torch.device) -> float | None:
    """The most memory that tensors take during `work`, beyond what they took before it."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        work()
        return (torch.cuda.max_memory_allocated(device) - before) / MIB
    if device.type != "cpu":  # MPS keeps no peak
        return None
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recorded:
        work()
    events = [e for e in recorded.profiler.kineto_results.events() if e.name() == "[memory]"]
    changes = (event.nbytes() for event in sorted(events, key=lambda event: event.start_ns()))
    return max(accumulate(changes, initial=0)) / MIB


def process(name: str, *arguments: object, rounds: int = 1) -> Row:
    """A new Python process from start to end, and its peak resident memory."""
    # A small go-between, because a child's peak starts from its parent's.
    command = [sys.executable, "-c", _GO_BETWEEN, sys.executable, *map(str, arguments)]
    seconds = []
    for _ in range(rounds):
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{name} failed: {done.stderr[-2000:]}")
        took, peak = map(float, done.stdout.split())
        seconds.append(took)
    return Row(name, float(np.median(seconds)), peak * RSS_UNIT / MIB)


_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
