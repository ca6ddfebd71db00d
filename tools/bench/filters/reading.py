"""Times the reading of numeric CSV and JSON Lines against pyarrow's readers."""

from __future__ import annotations

import json
import os
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from .. import OURS, targets
from ..command import run_command
from ..datasets import Dataset
from ..field import Figures
from ..files import replacing
from ..report import Finding, table
from ..worker import CORES, Worker, release_of, scratch_folder
from .field import FilterField

PEER = "pyarrow"
FORMATS = {"csv": "CSV", "jsonl": "JSON Lines"}
NARROW = 3
NUMBER_BYTES = 11  # About what a float32 takes in text, with its separator.
ROWS_AT_ONCE = 5000
# pyarrow's block size, of which the second is its default, and whether it streams.
WAYS = tuple(product((1 << 18, 1 << 20, 1 << 22, 1 << 24), (False, True)))


@dataclass(frozen=True)
class NumberFile:
    """Rows of an id and float32 numbers, each in the shortest form that reads back the same."""

    dataset: Dataset
    format: str
    width: int
    rows: int

    def __str__(self) -> str:
        return f"{FORMATS[self.format]}, {self.width} numbers a row"

    @property
    def path(self) -> Path:
        return self.dataset.folder / f"numbers-{self.rows}x{self.width}.{self.format}"

    @property
    def columns(self) -> list[str]:
        return [f"c{column}" for column in range(self.width)]

    def write(self) -> None:
        """The items are standardised, since whole numbers would be too easy to read."""
        items = np.array(self.dataset.items()[: self.rows, : self.width])
        items = (items - items.mean(axis=0)) / items.std()
        line = "{},{}\n" if self.format == "csv" else '{{"id":{},"vector":[{}]}}\n'
        with replacing(self.path) as draft, draft.open("w") as file:
            if self.format == "csv":
                file.write(line.format("id", ",".join(self.columns)))
            for ids in np.array_split(np.arange(self.rows), self.rows // ROWS_AT_ONCE + 1):
                texts = map(",".join, items[ids % len(items)].astype(str).tolist())
                file.writelines(map(line.format, ids.tolist(), texts))


class Reader:
    """The calls that a `Worker` forwards. Its process has as many cores as threads."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.ways: dict[NumberFile, tuple[int, bool]] = {}  # pyarrow's fastest.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])

    def time(self, name: str, file: NumberFile) -> Figures:
        if name == OURS:
            rows, seconds = self.ours(file)
        else:
            if file not in self.ways:
                self.ways[file] = min(WAYS, key=lambda way: self.pyarrow(file, *way)[1])
            rows, seconds = self.pyarrow(file, *self.ways[file])
        if rows != file.rows:
            raise RuntimeError(f"it read {rows:,} rows, not {file.rows:,}")
        return {"rate": file.path.stat().st_size / seconds}

    def ours(self, file: NumberFile) -> tuple[int, float]:
        with scratch_folder() as scratch:
            options = f"--dry-run --stats --quiet --type float32 --threads {self.threads}"
            outcome = run_command("build", scratch / "index", file.path, *options.split())
        stats = json.loads(outcome.errors.splitlines()[-1])
        return stats["rows"], stats["seconds"]

    def pyarrow(self, file: NumberFile, block_size: int, streamed: bool) -> tuple[int, float]:
        """It is told the types, which nearstone has to find out."""
        import pyarrow
        import pyarrow.csv
        import pyarrow.json

        pyarrow.set_cpu_count(self.threads)
        types, number = {"id": pyarrow.uint64()}, pyarrow.float32()
        options: dict[str, Any]
        if file.format == "csv":
            module, types = pyarrow.csv, types | dict.fromkeys(file.columns, number)
            read = module.open_csv if streamed else module.read_csv
            options = {"convert_options": module.ConvertOptions(column_types=types)}
        else:
            module, types = pyarrow.json, types | {"vector": pyarrow.list_(number)}
            read = module.open_json if streamed else module.read_json
            options = {"parse_options": module.ParseOptions(explicit_schema=pyarrow.schema(types))}
        pace = module.ReadOptions(use_threads=self.threads > 1, block_size=block_size)
        start = time.perf_counter()
        found = read(file.path, read_options=pace, **options)
        rows = sum(map(len, found)) if streamed else len(found)
        return rows, time.perf_counter() - start


def files_for(dataset: Dataset, size: int) -> list[NumberFile]:
    files = [
        NumberFile(dataset, format, width, size // (NUMBER_BYTES * (width + 1)))
        for format, width in product(FORMATS, (dataset.items().shape[1], NARROW))
    ]
    for file in files:
        if not file.path.exists():
            file.write()
    return files


def reading(field: FilterField) -> Finding | None:
    if not field.dataset.has_long_vectors():
        return None
    names = [OURS, *({PEER} & set(field.chosen_peers))]
    jobs = list(product(files_for(field.dataset, field.file_bytes), (1, CORES)))
    with ExitStack() as processes:
        workers = {n: processes.enter_context(Worker(partial(Reader, n))) for n in (1, CORES)}
        timed = field.take_turns(
            [(name, job) for job in jobs for name in names],
            lambda name, job: workers[job[1]].call("time", name, job[0]),
        )
    names = [name for name in names if name not in field.failures]
    field.versions.update(map(release_of, names[1:]))
    rows, verdicts = [], []
    for file, threads in jobs:
        rates = {name: timed[name, (file, threads)]["rate"] for name in names}
        size = f"{file.path.stat().st_size / 1e6:,.0f}"
        rows.append([str(file), size, str(threads), *(f"{r / 1e6:,.0f}" for r in rates.values())])
        what = f"reading {file}, {threads} thread{'s' * (threads > 1)}"
        verdicts.append(targets.judge_lead(what, rates, [PEER], least=1))
    header = ["file", "MB", "threads", *(f"{name}, MB/s" for name in names)]
    about = "From a file in the system's cache to ids and float32 numbers."
    return Finding("Reading files", [about, table(header, rows)], verdicts)
