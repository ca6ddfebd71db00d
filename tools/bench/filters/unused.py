"""Measures what attributes cost a search that does not use them, on twin indexes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from .. import OURS
from ..datasets import Dataset, Vectors
from ..dense import contenders
from ..dense.contender import Entry, Search
from ..dense.speed import LEAST_MEMORY
from ..effort import HEADLINE_RECALL
from ..field import note
from ..meters import clock_turns
from ..report import Finding, Verdict, mebibytes, table
from ..worker import Worker, release_of, scratch_folder
from .field import FilterField

MOST_COST = 0.03
# Where an index happens to lie in memory shifts its speed, so each pass has a new process.
PASSES, QUERIES_A_TURN, SECONDS_FACTOR = 5, 100, 4
PLAIN = Entry(contenders.Nearstone, "ours")


class Twins:
    """The calls that a `Worker` forwards."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def build_plain(self, folder: Path) -> None:
        PLAIN.on(folder, self.dataset).build(self.dataset.values())

    def open(self, folders: list[Path], memory: int | None) -> None:
        self.searches = {}
        for folder in folders:
            twin = PLAIN.on(folder, self.dataset)
            twin.open(memory)
            self.searches[folder] = twin.single(round(1000 * HEADLINE_RECALL), 0)

    def race(self, folders: list[Path], batched: bool, seconds: float) -> list[float]:
        """For each index, the median of its time over that of the first, less one."""

        def answer(search: Search, queries: Vectors) -> Any:
            return search(queries) if batched else [search(query) for query in queries]

        queries = self.dataset.queries()
        turns = np.array_split(queries, max(len(queries) // QUERIES_A_TURN, 1))
        calls: list[Callable[[Any], object]] = [partial(answer, self.searches[f]) for f in folders]
        times = clock_turns(calls, turns, seconds)
        return list(np.median(times / times[:, :1], axis=0) - 1)


def judge_cost(way: str, costs: list[float], controls: list[float]) -> Verdict:
    return Verdict(
        f"the cost of unused attributes, {way}",
        f"under {MOST_COST:.0%}",
        f"{median(costs):+.1%}, where an equal index shows {median(controls):+.1%}",
        bool(median(costs) < MOST_COST),
    )


def spread(costs: list[float]) -> str:
    return f"{median(costs):+.1%} ({min(costs):+.1%} to {max(costs):+.1%})"


def unused(field: FilterField) -> Finding | None:
    if not (field.dataset.has_long_vectors() or field.dataset.has_points()):
        return None
    field.built("ours")
    budget = max(field.dataset.raw_bytes() // 8, LEAST_MEMORY)
    ways = {
        None: {"single queries": False, "batches": True},
        budget: {f"single queries in disk mode, with {mebibytes(budget)} MiB": False},
    }
    costs: dict[str, list[float]] = {way: [] for named in ways.values() for way in named}
    controls: dict[str, list[float]] = {way: [] for way in costs}
    with scratch_folder() as scratch:
        folders = [scratch / "plain", field.folder(OURS), scratch / "control"]
        for folder in folders[::2]:
            with Worker(partial(Twins, field.dataset)) as worker:
                worker.call("build_plain", folder)
        for number in range(PASSES):
            note(f"  pass {number + 1} of {PASSES}")
            first = number % len(folders)
            for memory, named in ways.items():
                with Worker(partial(Twins, field.dataset)) as worker:
                    worker.call("open", folders[first:] + folders[:first], memory)
                    for way, batched in named.items():
                        seconds = SECONDS_FACTOR * field.pass_seconds
                        _, cost, control = worker.call("race", folders, batched, seconds)
                        costs[way].append(cost)
                        controls[way].append(control)
    field.versions.add(release_of(OURS))
    about = (
        f"The extra time of a search without a filter, at recall {HEADLINE_RECALL}, over that in "
        f"an index without attributes: the median of {PASSES} passes, and their range. A second "
        "index without attributes shows the noise."
    )
    header = ["", f"with {len(field.workload.attributes)} attributes", "without, built again"]
    rows = ([way, spread(costs[way]), spread(controls[way])] for way in costs)
    verdicts = [judge_cost(way, costs[way], controls[way]) for way in costs]
    return Finding("Attributes that are not used", [about, table(header, rows)], verdicts)
