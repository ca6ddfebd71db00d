"""Runs one contender in a process of its own, and lets the benchmark call into it."""

from __future__ import annotations

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .contenders import CONTENDERS
from .datasets import CACHE, Dataset

PASS_SECONDS = 1.0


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
        self.resident_before = 0

    def start_memory_watch(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        self.resident_before = proc_field("status", "VmRSS")

    def memory_growth(self) -> int:
        return (proc_field("status", "VmHWM") - self.resident_before) * 1024

    def build(self) -> dict[str, float]:
        items = np.array(self.dataset.items())
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.contender.load_library()
        os.sync()
        self.start_memory_watch()
        start = time.perf_counter()
        self.contender.build(items)
        report = {"seconds": time.perf_counter() - start, "memory": self.memory_growth()}
        report["bytes"] = sum(f.stat().st_size for f in self.folder.rglob("*") if f.is_file())
        self.folder.with_suffix(".json").write_text(json.dumps(report))
        return report

    def open(self, memory: int | None) -> None:
        self.contender.load_library()
        self.start_memory_watch()
        self.contender.open(memory)

    def answers(self, effort: int, variant: int, count: int) -> list[list[int]]:
        search = self.contender.single(effort, variant)
        return [np.ravel(self.contender.ids(search(q))).tolist() for q in self.queries[:count]]

    def time_single(self, effort: int, variant: int) -> dict[str, float]:
        """One pass over the queries, cut short if it is slow."""
        search, clock = self.contender.single(effort, variant), time.perf_counter
        queries = list(self.queries)
        bytes_before, reads_before = proc_field("io", "read_bytes"), device_reads(self.folder)
        marks = [clock()]
        for query in queries:
            search(query)
            marks.append(clock())
            if marks[-1] - marks[0] > PASS_SECONDS:
                break
        count = len(marks) - 1
        return {
            "rate": count / (marks[-1] - marks[0]),
            "p99": float(np.quantile(np.diff(marks), 0.99)),
            "reads": (device_reads(self.folder) - reads_before) / count,
            "bytes": (proc_field("io", "read_bytes") - bytes_before) / count,
        }

    def time_batch(self, effort: int, variant: int, count: int) -> float:
        search, queries = self.contender.batch(effort, variant), self.queries[:count]
        start = time.perf_counter()
        search(queries)
        return len(queries) / (time.perf_counter() - start)


def device_reads(folder: Path) -> int:
    """Reads completed by the disk under `folder`; 0 where it is no block device."""
    device = folder.stat().st_dev
    stat = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    return int(stat.read_text().split()[0]) if stat.exists() else 0


def index_folder(name: str, dataset: Dataset) -> Path:
    return CACHE / "indexes" / dataset.name / re.sub(r"\W+", "-", name)


class WorkerError(Exception):
    """A contender failed; the message is its reason."""


class Worker:
    """The benchmark's handle on one `Host` process."""

    def __init__(self, name: str, dataset: Dataset) -> None:
        self.name = name
        environment = CONTENDERS[name].environment
        python = sys.executable if environment == "bench" else CACHE / "diskann-env/bin/python"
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
    host = Host(name, dataset)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = (None, getattr(host, method)(*arguments))
        except Exception as error:
            reply = (f"{type(error).__name__}: {error}".splitlines()[0], None)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve(sys.argv[1], Dataset(sys.argv[2], sys.argv[3]))
