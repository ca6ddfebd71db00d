"""Runs one contender in a process of its own, and lets the benchmark call into it."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from .datasets import CACHE

CORES = 2


def release_of(library: str) -> str:
    package = metadata.packages_distributions()[library.split(".")[0]][0]
    return f"{package} {metadata.version(package)}"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the cache's disk, since the system's temporary folder may be in memory."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as folder:
        yield Path(folder)


class WorkerError(Exception):
    """A contender failed; the message is its reason."""


class Worker:
    """The handle on a process that holds a host: an object whose methods `call` names."""

    def __init__(self, make_host: Callable[[], object], environment: str = "bench") -> None:
        python = (
            sys.executable if environment == "bench" else CACHE / f"{environment}-env/bin/python"
        )
        if not Path(python).exists():
            raise WorkerError(f"its environment, {environment}-env, is not installed")
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / "peers.log").open("a") as log:
            self.process = subprocess.Popen(
                [python, "-m", "bench.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=Path(__file__).parents[1],
            )
        assert self.process.stdin
        pickle.dump(make_host, self.process.stdin)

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


def serve() -> None:
    # Peers print to standard output, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Some peers size their thread pools by the cores that they see.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    host = cache(pickle.load(sys.stdin.buffer))  # Made in the first call, which reports a failure.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        reply: tuple[str | None, Any]
        try:
            reply = (None, getattr(host(), method)(*arguments))
        except Exception as error:
            reply = (f"{type(error).__name__}: {error}".splitlines()[0], None)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
