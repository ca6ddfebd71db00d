"""Holds an index with a history beside a fresh build of the same items, inside one process."""

from __future__ import annotations

import shutil
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import Dataset
from ..field import Figures
from ..meters import clock_turns, folder_bytes
from ..promise import Answer, K, answers_in
from ..sets.corpus import Corpus
from ..sets.suite import RADIUS
from ..worker import CORES
from .field import BATCH
from .stages import rows_of

QUERIES_AT_ONCE = 250


def radius_for(dataset: Dataset) -> float | None:
    """Most texts have no K neighbours that share a shingle, so they are searched by radius."""
    return RADIUS if isinstance(dataset, Corpus) else None


def shape_of(dataset: Dataset) -> dict[str, Any]:
    """What an index must be told when it has no rows to look at."""
    if isinstance(dataset, Corpus):
        return {"type": "text"}
    return {"dimensions": dataset.items().shape[1] * (8 if dataset.metric == "hamming" else 1)}


class Twins:
    """The calls that a `Worker` forwards. An item's id is its row in `dataset`."""

    def __init__(self, dataset: Dataset, folder: Path) -> None:
        import nearstone

        self.library, self.dataset = nearstone, dataset
        self.folders = {"aged": folder / "aged", "fresh": folder / "fresh"}
        self.indexes: dict[str, Any] = {}
        self.build("fresh", dataset)
        self.reopen("fresh")
        queries = dataset.query_values()
        starts = range(0, len(queries), QUERIES_AT_ONCE)
        self.batches = [queries[start : start + QUERIES_AT_ONCE] for start in starts]

    def build(self, twin: str, dataset: Dataset) -> None:
        folder, values = self.folders[twin], dataset.values()
        self.library.build(folder, values, metric=dataset.metric, threads=CORES).close()

    def close(self, twin: str) -> None:
        if twin in self.indexes:
            self.indexes.pop(twin).close()

    def reopen(self, twin: str, **options: Any) -> None:
        self.close(twin)
        folder = self.folders[twin]
        self.indexes[twin] = self.library.open(folder, threads=CORES, preload=True, **options)

    def structure(self) -> str:
        info = self.indexes["fresh"].info()
        return str(info.get("family") or info["kind"])

    def size(self, twin: str) -> int:
        return folder_bytes(self.folders[twin])

    def grow(self, in_order: bool) -> Figures:
        """With `in_order`, the items arrive sorted by their first coordinate."""
        self.close("aged")
        shutil.rmtree(self.folders["aged"], ignore_errors=True)
        settings = {"metric": self.dataset.metric, **shape_of(self.dataset)}
        self.indexes["aged"] = self.library.create(
            self.folders["aged"], threads=CORES, sync=False, **settings
        )
        rows = rows_of(self.dataset)
        return self.write(np.argsort(rows[:, 0]) if in_order else np.arange(len(rows)))

    def replace(self, before: Dataset) -> Figures:
        self.build("aged", before)
        self.reopen("aged", writable=True, sync=False)
        return self.write(np.random.default_rng(2).permutation(len(self.indexes["aged"])))

    def write(self, order: NDArray[Any]) -> Figures:
        index, rows = self.indexes["aged"], rows_of(self.dataset)
        # An automatic rebuild moves this pointer, and would flatter an index measured just after.
        pointer = self.folders["aged"] / "nearstone.current"
        generation, times, since_build = pointer.read_bytes(), [], 0
        for ids in np.split(order.astype(np.uint64), range(BATCH, len(order), BATCH)):
            values, start = np.asarray(rows[ids]), time.perf_counter()
            index.add(values, ids=ids)
            times.append(time.perf_counter() - start)
            earlier, generation = generation, pointer.read_bytes()
            since_build = since_build + len(ids) if generation == earlier else 0
        if len(index) != len(rows):
            raise RuntimeError(f"it holds {len(index):,} items, not {len(rows):,}")
        return {"rate": len(rows) / sum(times), "longest": max(times), "since_build": since_build}

    def adopt(self, index: Path) -> None:
        shutil.copytree(index, self.folders["aged"])

    def compact(self) -> float:
        self.reopen("aged", writable=True)
        start = time.perf_counter()
        self.indexes["aged"].compact()
        return time.perf_counter() - start

    def search(self, twin: str, recall: float | None, queries: Any) -> Any:
        radius = radius_for(self.dataset)
        k = K if radius is None else None
        return self.indexes[twin].search(queries, k, radius=radius, recall=recall)

    def answers(self, twin: str, recall: float | None) -> list[Answer]:
        found = (self.search(twin, recall, batch) for batch in self.batches)
        return [answer for result in found for answer in answers_in(result)]

    def race(self, recalls: dict[str, float | None], seconds: float) -> Figures:
        searches = [partial(self.search, twin, recalls[twin]) for twin in ("aged", "fresh")]
        aged, fresh = clock_turns(searches, self.batches, seconds).T
        sizes = np.resize([len(batch) for batch in self.batches], len(fresh))
        return {"share": float(median(fresh / aged)), "fresh_rate": float(median(sizes / fresh))}
