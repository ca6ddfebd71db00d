"""The section on an index far larger than its memory budget."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from .. import OURS
from ..command import run_command
from ..datasets import Vectors
from ..report import Finding, Verdict, mebibytes, table
from ..targets import judge_growth
from ..worker import Worker, WorkerError, release_of, scratch_folder
from .field import SpatialField
from .reads import Reader, Totals
from .task import K
from .truth import blocks_of, nearest

# The data from which synthetic points are derived: the real one, and the smoke run's.
SOURCES = ("coast", "walk")
POINTS = 100_000_000
COPIES = 10
JITTER = 1e-5  # Of the data's extent: about 400 m on coast.
BUDGET_MIB = 128
MOST_READS = 5
FRESH_QUERIES, SCATTERED_QUERIES, CHECKED_QUERIES = 200, 1000, 5


def synthetic(items: Vectors, count: int) -> Iterator[Vectors]:
    """Goes through the items again and again, moving each a little. Every call gives the same."""
    random, spread = np.random.default_rng(1), JITTER * float(np.ptp(items))
    while count:
        for block in blocks_of(items[:count]):
            count -= len(block)
            yield block + random.normal(0, spread, block.shape)


def as_npy(blocks: Iterator[Vectors], shape: tuple[int, int]) -> Iterator[bytes]:
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    yield header.getvalue()
    yield from (block.tobytes() for block in blocks)


def judge_reads(what: str, means: Totals) -> Verdict:
    """A page may take several reads, and the kernel may not count them all."""
    kernel = max(means["calls"], means["disk"])
    measured = f"{means['pages']:.2f} pages; {kernel:.2f} reads by the kernel's count"
    met = max(means["pages"], kernel) <= MOST_READS
    return Verdict(what, f"at most {MOST_READS} reads", measured, met)


def reads_table(rows: dict[str, Totals]) -> str:
    header = ["on average", "pages", "read calls", "disk reads", "KiB", "µs"]
    return table(
        header,
        (
            [
                what,
                *(f"{means[count]:.2f}" for count in ("pages", "calls", "disk")),
                f"{means['bytes'] / 1024:,.1f}",
                f"{means['seconds'] * 1e6:,.0f}",
            ]
            for what, means in rows.items()
        ),
    )


def large(field: SpatialField) -> Finding | None:
    if field.dataset.name not in SOURCES:
        return None
    items, queries = field.dataset.items(), field.dataset.queries()[:SCATTERED_QUERIES]
    count, budget = min(POINTS, COPIES * len(items)), f"{BUDGET_MIB}MiB"
    at_rest = run_command("--version").peak_bytes
    with scratch_folder() as scratch:
        index, feed = scratch / "index", as_npy(synthetic(items, count), (count, 2))
        options = ("--input-format", "npy", "--memory", budget)
        built = run_command("build", index, "-", *options, feed=feed)
        size = json.loads(run_command("info", index, "--format", "jsonl").output)["bytes"]
        os.sync()
        with Worker(partial(Reader, index, budget)) as reader:
            found = reader.call("distances", queries[:CHECKED_QUERIES])
            opening, fresh = reader.call("nearest", list(queries[:FRESH_QUERIES, None]))
            _, scattered = reader.call("nearest", [queries])
    field.versions.add(release_of(OURS))
    true = nearest(queries[:CHECKED_QUERIES], synthetic(items, count), K, cube=False)
    if not np.allclose(found, true, rtol=1e-12, atol=0):
        raise WorkerError(f"brute force finds other neighbours among the {count:,} points")

    growth, raw = built.peak_bytes - at_rest, 16 * count
    about = (
        f"{count:,} synthetic points ({mebibytes(raw)} MiB), made by moving copies of the items a "
        f"little, are piped into `nearstone build --memory {budget}` as they are made. That takes "
        f"{built.seconds:,.1f} seconds, once. Its resident size peaks {mebibytes(growth)} MiB "
        f"above the {mebibytes(at_rest)} MiB of `nearstone --version`, and the index takes "
        f"{mebibytes(size)} MiB."
    )
    method = (
        f"Searches for {K} neighbours then use direct I/O and the same budget; {CHECKED_QUERIES} "
        "are checked against brute force. Pages are `pages_read`; the other counts are the "
        "kernel's. Read calls leave out io_uring. Disk reads are those of the whole disk, and 0 "
        "where the system does not count them."
    )
    searches = {
        "the first query of a handle": fresh,
        f"each of {len(queries):,} queries on one handle": scattered,
    }
    verdicts = [judge_growth(BUDGET_MIB, **{f"build {count:,} points": growth})]
    verdicts += [judge_reads(f"cold {K}-NN, {what}", means) for what, means in searches.items()]
    paragraphs = [about, method, reads_table({"opening a handle": opening, **searches})]
    return Finding("Larger than memory", paragraphs, verdicts)
