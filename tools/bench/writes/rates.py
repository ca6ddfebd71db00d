"""Races the contenders' inserts, replacements and deletes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import product

from .. import OURS
from ..dense.host import build_report_path, index_folder
from ..field import Figures, note
from ..report import Finding, table
from ..targets import judge_lead
from ..worker import Worker
from .contenders import ABLE_TO_SYNC
from .field import BATCH, WritesField
from .scribe import Job, Scribe
from .stages import WRITTEN_SHARE

OPERATIONS = {"insert": "inserts", "replace": "replacements", "delete": "deletes"}
JOBS = [
    Job(operation, batch, sync)
    for sync, operation, batch in product((False, True), OPERATIONS, (1, BATCH))
]
THOROUGH = {
    "insert": "inserts, indexed after every call",
    "replace": "replacements, indexed after every call",
    "delete": "deletes, then one `optimize`",
}


def title(job: Job) -> str:
    durability = "synced" if job.sync else "unsynced"
    return f"{OPERATIONS[job.operation]} in batches of {job.batch:,}, {durability}"


def cell(name: str, job: Job, figures: Figures | None) -> str:
    if not figures:
        return ""
    indexes_later = name != OURS and job.operation != "delete"
    return f"{figures['indexed']:,.0f}" + f" ({figures['bare']:,.0f})" * indexes_later


def thorough_rows(field: WritesField, workers: dict[str, Worker]) -> Iterator[list[str]]:
    for operation, what in THOROUGH.items():
        job, cells = Job(operation, BATCH, sync=False, thorough=True), {}
        for name in workers:
            if name not in field.failures:
                with field.attempt(name):
                    figures = workers[name].call("time_writes", job, field.pass_seconds)
                    cells[name] = f"{figures['indexed']:,.0f}"
        yield [what, *(cells.get(name, "") for name in workers)]


def rates(field: WritesField) -> Finding | None:
    if not field.dataset.has_long_vectors():
        return None
    stored, names, workers = field.stages.sample(), [OURS, *field.chosen_peers], {}
    turns = [(name, job) for job in JOBS for name in names if name in ABLE_TO_SYNC or not job.sync]
    with ExitStack() as stack:
        for name in names:
            with field.attempt(name):
                workers[name] = stack.enter_context(Worker(partial(Scribe, name, field.stages)))
                if name == OURS or not build_report_path(index_folder(name, stored)).exists():
                    note(f"  building {name}")
                    workers[name].call("build")
                field.versions.add(workers[name].call("version"))
        timed = field.take_turns(
            turns, lambda name, job: workers[name].call("time_writes", job, field.pass_seconds)
        )
        thorough = table(["writes", *workers], thorough_rows(field, workers))

    verdicts = [
        judge_lead(
            title(job),
            {name: timed[name, job]["indexed"] for name in names if (name, job) in timed},
            [name for name in field.chosen_peers if (name, job) in turns],
        )
        for job in JOBS
    ]
    about = (
        f"Rows a second, written to an index of {stored.extent()}, until they are indexed and the "
        "index is closed. In brackets, a peer's rate without its `optimize`, which leaves the rows "
        f"to be searched by brute force. A pass ends after {len(stored.items()) // WRITTEN_SHARE:,}"
        f" rows or {field.pass_seconds:g} s of writes. LanceDB has no call that syncs."
    )
    rows = ([title(job), *(cell(n, job, timed.get((n, job))) for n in names)] for job in JOBS)
    aside = (
        f"{OURS} indexes rows, and takes them out of their buckets, in every call. Here the peers "
        f"do more of that, by `optimize`, in unsynced batches of {BATCH:,}. These are timed once, "
        "and no target is judged by them."
    )
    return Finding("Writes", [about, table(["writes", *names], rows), aside, thorough], verdicts)
