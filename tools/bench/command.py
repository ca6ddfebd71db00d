"""Measures how far the `nearstone` command's resident memory grows."""

from __future__ import annotations

import json
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .worker import WorkerError, scratch_folder


@dataclass(frozen=True)
class Outcome:
    output: str
    errors: str
    seconds: float
    peak_bytes: int

    def neighbours(self) -> list[list[int]]:
        """The ids that a search printed for each query."""
        ids = defaultdict(list)
        for hit in map(json.loads, self.output.splitlines()):
            ids[hit["query"]].append(hit["id"])
        return [ids[query] for query in range(max(ids) + 1)]


def run_command(*arguments: str | Path, feed: Iterable[bytes] = ()) -> Outcome:
    """`feed` is streamed to its standard input."""
    # A child of this large process would inherit its peak size; a child of GNU time does not.
    with scratch_folder() as scratch:
        usage = scratch / "usage"
        timed = ["/usr/bin/time", "--format=%e %M", f"--output={usage}"]
        command = os.environ.get("NEARSTONE_COMMAND", "nearstone")
        # Files cannot fill up, as pipes would while the input is being written.
        output, errors = scratch / "output", scratch / "errors"
        with output.open("wb") as out, errors.open("wb") as err:
            process = subprocess.Popen(
                [*timed, command, *arguments], stdin=subprocess.PIPE, stdout=out, stderr=err
            )
        with suppress(BrokenPipeError), process:  # Its status tells why it stopped reading.
            assert process.stdin
            process.stdin.writelines(feed)
        if status := process.wait():
            raise WorkerError(f"{arguments[0]} ended with status {status}: {errors.read_text()}")
        seconds, peak_kib = usage.read_text().split()
        return Outcome(output.read_text(), errors.read_text(), float(seconds), int(peak_kib) * 1024)
