"""Holds nearstone to the recall that was asked for, in k-NN, radius searches and joins."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import OURS
from .datasets import Dataset
from .field import Field, Figures, note
from .meters import clock_calls
from .report import Finding, table
from .targets import PROMISED_RECALLS, judge_false, judge_promise
from .truth import Truth
from .worker import CORES, Worker, release_of, scratch_folder

K = 10
QUERIES = 1000
BATCH = 20
# A slow search is judged on the queries that it answers in so many passes' time.
JUDGED_PASSES, LEAST_QUERIES = 10, 100
Answer = tuple[NDArray[Any], NDArray[Any]]  # Ids and distances.


@dataclass(frozen=True)
class Trial:
    """One family under one metric. Joins have fewer items, since each of those is a query."""

    family: str
    searched: Dataset
    joined: Dataset
    radius: float | None = None  # By default, that at which the median query finds K items.

    @property
    def metric(self) -> str:
        return f"{self.searched.metric} {self.searched.p or ''}".strip()


def answers_in(found: Any) -> list[Answer]:
    """Splits the result of a batch by query."""
    cuts = np.cumsum(found.counts)[:-1]
    ids, distances = (np.ma.compressed(part) for part in (found.ids, found.distances))
    return list(zip(np.split(ids, cuts), np.split(distances, cuts), strict=True))


class Prober:
    """Holds one index, in a `Worker`."""

    def __init__(self, dataset: Dataset, family: str, folder: Path) -> None:
        import nearstone

        settings: dict[str, Any] = {"metric": dataset.metric, "p": dataset.p, "family": family}
        nearstone.build(folder, dataset.values(), threads=CORES, **settings).close()
        self.index = nearstone.open(folder, threads=CORES, preload=True)
        queries = dataset.query_values()[:QUERIES]
        self.batches = [queries[start : start + BATCH] for start in range(0, len(queries), BATCH)]

    def search(self, radius: float | None, recall: float, queries: Any) -> Any:
        limit: dict[str, Any] = {"k": K} if radius is None else {"radius": radius}
        return self.index.search(queries, recall=recall, **limit)

    def answers(self, radius: float | None, recall: float, seconds: float) -> list[Answer]:
        answers: list[Answer] = []
        end = time.perf_counter() + seconds
        for batch in self.batches:
            answers += answers_in(self.search(radius, recall, batch))
            if len(answers) >= LEAST_QUERIES and time.perf_counter() > end:
                break
        return answers

    def time(self, radius: float | None, recall: float, seconds: float) -> Figures:
        times = clock_calls(partial(self.search, radius, recall), cycle(self.batches), seconds)
        sizes = map(len, cycle(self.batches))
        return {"rate": sum(next(sizes) for _ in times) / float(times.sum())}

    def join(
        self, radius: float, recall: float, sample: NDArray[Any]
    ) -> tuple[list[Answer], float]:
        """The partners of the sampled items, and the items joined in a second."""
        start = time.perf_counter()
        pairs = self.index.join(radius=radius, recall=recall)
        rate = len(self.index) / (time.perf_counter() - start)
        own, other = np.append(pairs.left, pairs.right), np.append(pairs.right, pairs.left)
        order = np.argsort(own)
        own, other, distances = own[order], other[order], np.tile(pairs.distances, 2)[order]
        spans = map(slice, *(np.searchsorted(own, sample, side) for side in ("left", "right")))
        return [(other[span], distances[span]) for span in spans], rate


@dataclass
class Row:
    """What one trial gave for one kind of query. The mappings are by the recall asked for."""

    trial: Trial
    task: str
    radius: float | None
    recalls: dict[float, float]
    rates: dict[float, float]
    false_hits: int = 0
    judged: int = QUERIES

    def judge(self, truth: Truth, asked: float, answers: Sequence[Answer]) -> None:
        self.recalls[asked] = truth.recall([ids for ids, _ in answers], K, self.radius)
        due = (
            len(answers)
            if self.radius is None
            else truth.counts(self.radius)[: len(answers)].astype(bool).sum()
        )
        self.judged = min(self.judged, int(due))
        self.false_hits += truth.false_hits(answers, self.radius)

    def cells(self) -> list[str]:
        within = "" if self.radius is None else f" {self.radius:.4g}"
        figures = (
            f"{self.recalls[asked]:.3f} at {self.rates[asked]:,.0f}/s" for asked in self.recalls
        )
        names = [self.trial.metric, f"`{self.trial.family}`", self.task + within]
        return [*names, *figures, str(self.false_hits), f"{self.judged:,}"]


def start(stack: ExitStack, dataset: Dataset, family: str) -> Worker:
    folder = stack.enter_context(scratch_folder()) / "index"
    return stack.enter_context(Worker(partial(Prober, dataset, family, folder)))


def search_rows(field: Field, trials: Sequence[Trial], truth: Truth) -> list[Row]:
    """The trials are those of one metric, and take turns."""
    radius, rows, workers = trials[0].radius or truth.radius(K), [], {}
    with ExitStack() as stack:
        for trial in trials:
            workers[trial] = start(stack, trial.searched, trial.family)
            rows += [Row(trial, f"k = {K}", None, {}, {}), Row(trial, "radius", radius, {}, {})]
        jobs = list(product(range(len(rows)), PROMISED_RECALLS))

        def ask(method: str, seconds: float, job: tuple[int, float]) -> Any:
            row = rows[job[0]]
            return workers[row.trial].call(method, row.radius, job[1], seconds)

        for job in jobs:
            rows[job[0]].judge(
                truth, job[1], ask("answers", JUDGED_PASSES * field.pass_seconds, job)
            )
        timed = field.take_turns(
            [(OURS, job) for job in jobs], lambda _, job: ask("time", field.pass_seconds / 4, job)
        )
    for (_, (place, asked)), figures in timed.items():
        rows[place].rates[asked] = figures["rate"]
    return rows


def join_row(trial: Trial, truth: Truth) -> Row:
    radius = trial.radius or truth.radius(K)
    row = Row(trial, "join within", radius, {}, {})
    with ExitStack() as stack:
        worker = start(stack, trial.joined, trial.family)
        for asked in PROMISED_RECALLS:
            answers, row.rates[asked] = worker.call("join", radius, asked, truth.sample)
            row.judge(truth, asked, answers)
    return row


def promise(field: Field, trials: Sequence[Trial], truth_of: Callable[..., Truth]) -> Finding:
    rows = []
    for metric in dict.fromkeys(trial.metric for trial in trials):
        note(f"  {metric}")
        rivals = [trial for trial in trials if trial.metric == metric]
        rows += search_rows(field, rivals, truth_of(rivals[0].searched, QUERIES))
        stored = truth_of(rivals[0].joined, QUERIES, stored=True)
        rows += [join_row(trial, stored) for trial in rivals]
    field.versions.add(release_of(OURS))

    verdicts = []
    for family in dict.fromkeys(trial.family for trial in trials):
        recalls = {
            (f"{row.task.removesuffix(' within')}, {row.trial.metric}", asked): recall
            for row in rows
            for asked, recall in row.recalls.items()
            if row.trial.family == family
        }
        verdicts.append(judge_promise(recalls, f"recall asked of `{family}`"))
    false = sum(row.false_hits for row in rows)
    verdicts.append(judge_false("false pairs", false))
    about = (
        f"Measured recall, and queries a second, in batches of {BATCH} on {CORES} threads. "
        f"Searches are among {trials[0].searched.extent()}, judged on up to {QUERIES:,} queries, "
        f"a slow one on {LEAST_QUERIES} or more. Joins are among {trials[0].joined.extent()}, "
        f"judged on the partners of up to {QUERIES:,} items, and timed once, in items a second. "
        "A pair is false if it is repeated, too far, or not at the distance reported."
    )
    asked = (f"asked for {recall}" for recall in PROMISED_RECALLS)
    header = ["metric", "family", "query", *asked, "false pairs", "queries with a neighbour"]
    return Finding("Recall", [about, table(header, (row.cells() for row in rows))], verdicts)
