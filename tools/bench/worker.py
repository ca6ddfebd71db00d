"""Runs one contender in a process of its own, and lets the benchmark call into it."""

from __future__ import annotations

import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import metadata
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contenders import BUILD_THREADS, CONTENDERS, Search
from .datasets import CACHE, QUERY_COUNT, Dataset, Vectors
from .files import write_json

PASS_SECONDS = 0.5


def proc_field(file: str, name: str) -> int:
    match = re.search(rf"^{name}:\s*(\d+)", Path("/proc/self", file).read_text(), re.MULTILINE)
    return int(match[1]) if match else 0


class Host:
    """The calls that a `Worker` forwards."""

    def __init__(self, name: str, dataset: Dataset) -> None:
        self.dataset, self.queries = dataset, dataset.queries()
        self.folder = index_folder(name, dataset)
        shape = dataset.items().shape
        self.contender = CONTENDERS[name].make(self.folder, dataset.metric, *shape)
        self.stored_sample = np.array(dataset.items()[:: max(shape[0] // QUERY_COUNT, 1)])
        self.resident_before = 0
        self.on_disk = False

    def start_memory_watch(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        self.resident_before = proc_field("status", "VmRSS")

    def memory_growth(self) -> int:
        return (proc_field("status", "VmHWM") - self.resident_before) * 1024

    def build(self) -> dict[str, float]:
        """Builds the cached index anew. Its report is written last, and marks it as whole."""
        for stale in (build_report_path(self.folder), sweep_path(self.folder)):
            stale.unlink(missing_ok=True)
        report = self.build_in(self.folder)
        write_json(build_report_path(self.folder), report)
        return report

    def time_build(self) -> dict[str, float]:
        """Builds a copy that is thrown away, so the cached index and its sweep stay valid."""
        with scratch_folder() as scratch:
            return self.build_in(scratch / "index")

    def build_in(self, folder: Path) -> dict[str, float]:
        items, contender = np.array(self.dataset.items()), replace(self.contender, folder=folder)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        contender.load_library()
        os.sync()
        self.start_memory_watch()
        start = time.perf_counter()
        contender.build(items)
        report = {"seconds": time.perf_counter() - start, "memory": self.memory_growth()}
        report["bytes"] = sum(f.stat().st_size for f in folder.rglob("*") if f.is_file())
        return report

    def open(self, memory: int | None) -> None:
        """`memory` is set in disk mode only."""
        self.on_disk = memory is not None
        self.contender.load_library()
        self.start_memory_watch()
        self.contender.open(memory)

    def version(self) -> str:
        package = metadata.packages_distributions()[self.contender.library.split(".")[0]][0]
        return f"{package} {metadata.version(package)}"

    def answers(self, effort: int, variant: int, count: int) -> list[list[int]]:
        search = self.contender.single(effort, variant)
        return [np.ravel(self.contender.ids(search(q))).tolist() for q in self.queries[:count]]

    def warm_up(self, effort: int, variant: int, seconds: float) -> None:
        """Fills caches by searching for stored items, so the timed queries are still new."""
        clock_calls(self.contender.single(effort, variant), self.stored_sample, seconds)

    def rounds(self, inputs: list[Vectors]) -> Iterable[Vectors]:
        """In disk mode no query comes twice, since a cache would answer it."""
        return inputs if self.on_disk else cycle(inputs)

    def time_single(
        self, effort: int, variant: int, seconds: float = PASS_SECONDS
    ) -> dict[str, float]:
        search, queries = self.contender.single(effort, variant), list(self.queries)
        bytes_before, reads_before = proc_field("io", "read_bytes"), device_reads(self.folder)
        times = clock_calls(search, self.rounds(queries), seconds)
        return {
            "rate": float(1 / times.mean()),
            "p99": float(np.quantile(times, 0.99)),
            "reads": (device_reads(self.folder) - reads_before) / len(times),
            "bytes": (proc_field("io", "read_bytes") - bytes_before) / len(times),
        }

    def time_batch(
        self, effort: int, variant: int, count: int, seconds: float = PASS_SECONDS
    ) -> float:
        search, queries = self.contender.batch(effort, variant), self.queries[:count]
        return float(len(queries) / clock_calls(search, self.rounds([queries]), seconds).mean())


def clock_calls(search: Search, inputs: Iterable[Vectors], seconds: float) -> NDArray[np.float64]:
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


def device_reads(folder: Path) -> int:
    """Reads completed by the disk under `folder`; 0 where it is no block device."""
    device = folder.stat().st_dev
    stat = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    return int(stat.read_text().split()[0]) if stat.exists() else 0


def index_folder(name: str, dataset: Dataset) -> Path:
    return CACHE / "indexes" / dataset.name / re.sub(r"\W+", "-", name)


def build_report_path(index: Path) -> Path:
    return index.with_suffix(".json")


def sweep_path(index: Path) -> Path:
    return index.with_suffix(".sweep.json")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the cache's disk, since the system's temporary folder may be in memory."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as folder:
        yield Path(folder)


class WorkerError(Exception):
    """A contender failed; the message is its reason."""


class Worker:
    """The benchmark's handle on one `Host` process."""

    def __init__(self, name: str, dataset: Dataset) -> None:
        self.name, self.dataset = name, dataset
        environment = CONTENDERS[name].environment
        python = sys.executable if environment == "bench" else CACHE / "diskann-env/bin/python"
        if not Path(python).exists():
            raise WorkerError(f"its environment, {environment}-env, is not installed")
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / "peers.log").open("a") as log:
            self.process = subprocess.Popen(
                [python, "-m", "bench.worker", name, dataset.name, dataset.metric],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=Path(__file__).parents[1],
            )

    def call(self, method: str, *arguments: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump((method, arguments), self.process.stdin)
            self.process.stdin.flush()
            failure, result = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            failure = f"its process ended with status {self.process.wait()}"
        if failure:
            raise WorkerError(failure)
        return result

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()


def serve(name: str, dataset: Dataset) -> None:
    # Peers print to standard output, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Some peers size their thread pools by the cores that they see.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:BUILD_THREADS])
    host = Host(name, dataset)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        reply: tuple[str | None, Any]
        try:
            reply = (None, getattr(host, method)(*arguments))
        except Exception as error:
            reply = (f"{type(error).__name__}: {error}".splitlines()[0], None)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1], Dataset(sys.argv[2], sys.argv[3]))
