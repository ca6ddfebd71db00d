"""Holds filtered searches to the recall that was asked, and to full answers, in every family."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from .. import OURS, targets
from ..datasets import Dataset
from ..dense.contender import K
from ..field import note
from ..report import Finding, table
from ..targets import PROMISED_RECALLS
from ..worker import CORES, Worker, release_of, scratch_folder
from .cases import CASES, QUERY_COUNT, Case, Workload, as_bound
from .field import FilterField
from .truth import FilteredTruth

WAYS = {False: "changing", True: "one filter"}
KDTREE = "kdtree"
FAMILIES = {
    "euclidean": ("learned", "pstable"),
    "cosine": ("learned", "hyperplane"),
    "hamming": ("bits",),
    "jaccard": ("minhash",),
}
# The classic families are slower, and find so much more than is asked that fewer queries show it.
CLASSIC_QUERIES = 200
Recalls = dict[tuple[str, float], float]


class Asker:
    """Holds one index, in a `Worker`."""

    def __init__(self, dataset: Dataset, family: str, folder: Path) -> None:
        import nearstone

        self.workload = Workload(dataset)
        settings: dict[str, Any] = {"kind": KDTREE} if family == KDTREE else {"family": family}
        settings |= {"metric": dataset.metric, "attributes": self.workload.attributes}
        nearstone.build(folder, dataset.values(), threads=CORES, **settings).close()
        self.index = nearstone.open(folder, threads=CORES, preload=True)
        most = QUERY_COUNT if family in ("learned", KDTREE) else CLASSIC_QUERIES
        self.queries = self.workload.queries[:most]

    def answers(self, case: Case, repeated: bool, recall: float) -> list[Any]:
        """Queries that share their filter go as one batch."""
        search = partial(self.index.search, k=K, recall=recall)
        bounds = self.workload.bounds(case).tolist()
        filters = [as_bound(case, low, high, None) for low, high in bounds]
        if repeated:
            rows = list(search(self.queries, where=filters[0]).ids)
        else:
            rows = [search(q, where=f).ids for q, f in zip(self.queries, filters, strict=False)]
        return [np.ma.compressed(row) for row in rows]


def measure(field: FilterField, family: str) -> tuple[Recalls, int]:
    """Also counts the faulty answers."""
    recalls, faulty = {}, 0
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder()) / "index"
        worker = stack.enter_context(Worker(partial(Asker, field.dataset, family, folder)))
        for case, repeated in product(CASES, WAYS):
            truth = FilteredTruth(field.workload, case, repeated)
            for asked in PROMISED_RECALLS:
                answers = worker.call("answers", case, repeated, asked)
                recalls[f"{case}, {WAYS[repeated]}", asked] = truth.recall(answers, K)
                faulty += truth.faulty_answers(answers)
    return recalls, faulty


def recall_table(family: str, recalls: Recalls) -> str:
    columns = list(product(WAYS.values(), PROMISED_RECALLS))
    rows = (
        [str(case), *(f"{recalls[f'{case}, {way}', asked]:.3f}" for way, asked in columns)]
        for case in CASES
    )
    return table([f"`{family}`", *(f"{asked}, {way}" for way, asked in columns)], rows)


def recall_promise(field: FilterField) -> Finding:
    about = (
        f"Recall@{K} by the recall asked for, of up to {QUERY_COUNT:,} queries, or "
        f"{CLASSIC_QUERIES} in a classic family. They are sent singly with changing filters, and "
        "as a batch with one filter."
    )
    finding, faulty = Finding("Recall", [about], []), 0
    for family in [KDTREE] if field.dataset.has_points() else FAMILIES[field.dataset.metric]:
        note(f"  {family}")
        recalls, faults = measure(field, family)
        faulty += faults
        finding.paragraphs.append(recall_table(family, recalls))
        what = f"recall asked of `{family}`, under a filter"
        finding.verdicts.append(targets.judge_promise(recalls, what))
    finding.verdicts.append(targets.judge_false(f"answers that are not {K} matches", faulty))
    field.versions.add(release_of(OURS))
    return finding
