"""Measures the calling process: its time, its memory and its reads."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, permutations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def proc_field(file: str, name: str) -> int:
    match = re.search(rf"^{name}:\s*(\d+)", Path("/proc/self", file).read_text(), re.MULTILINE)
    return int(match[1]) if match else 0


class MemoryWatch:
    """How far the resident size has peaked above what it was when the watch was made."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        self.resident_before = proc_field("status", "VmRSS")

    def growth(self) -> int:
        return (proc_field("status", "VmHWM") - self.resident_before) * 1024


def measure_build(build: Callable[[], object], folder: Path) -> dict[str, float]:
    """`build` writes an index to `folder`."""
    os.sync()
    watch, start = MemoryWatch(), time.perf_counter()
    build()
    report = {"seconds": time.perf_counter() - start, "memory": watch.growth()}
    return report | {"bytes": folder_bytes(folder)}


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def clock_calls(
    search: Callable[[Any], object], inputs: Iterable[Any], seconds: float
) -> NDArray[np.float64]:
    """How long each call takes, until the inputs or the seconds run out."""
    clock = time.perf_counter
    marks = [clock()]
    end = marks[0] + seconds
    for queries in inputs:
        search(queries)
        marks.append(clock())
        if marks[-1] > end:
            break
    return np.diff(marks)


def clock_turns(
    searches: Sequence[Callable[[Any], object]], inputs: Sequence[Any], seconds: float
) -> NDArray[np.float64]:
    """The searches take each input in turn, so that the machine's noise meets all alike.

    A row has their times for one input. Every order of the searches comes equally often.
    """
    rows, remaining, end = [], cycle(inputs), time.perf_counter() + seconds
    while True:
        for order, queries in zip(permutations(range(len(searches))), remaining, strict=False):
            taken = {turn: clock_calls(searches[turn], [queries], 0)[0] for turn in order}
            rows.append([taken[turn] for turn in sorted(taken)])
        if time.perf_counter() > end:
            return np.array(rows)


def device_reads(folder: Path) -> int:
    """Reads completed by the disk under `folder`; 0 where it is no block device."""
    device = folder.stat().st_dev
    stat = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    return int(stat.read_text().split()[0]) if stat.exists() else 0


def latency(times: NDArray[np.float64]) -> dict[str, float]:
    return {"rate": float(1 / times.mean()), "p99": float(np.quantile(times, 0.99))}
