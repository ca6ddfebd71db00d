"""The sections of the families suite. Each gives None on data of a metric that is not its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..dense.contender import K
from ..dense.field import DenseField
from ..dense.host import RADIUS_QUERIES
from ..dense.sections import SPEED_COLUMNS, judge_speed, speed_finding
from ..dense.speed import time_warm
from ..effort import HEADLINE_RECALL
from ..promise import Trial, promise
from ..report import Finding
from ..truth import Truth

SEARCHED_ITEMS, JOINED_ITEMS = 50_000, 5_000
# By the data's metric: the metrics tried on it, each with its p and its families.
TRIALS: dict[str, list[tuple[str, float | None, str]]] = {
    "hamming": [("hamming", None, "bits"), ("jaccard", None, "minhash")],
    "cosine": [("cosine", None, "learned hyperplane")],
    "euclidean": [
        ("euclidean", None, "learned pstable"),
        ("manhattan", None, "learned pstable"),
        ("minkowski", 0.5, "learned pstable"),
        ("minkowski", 3, "learned"),
        ("chebyshev", None, "learned"),
        ("angular", None, "learned hyperplane"),
        ("dot", None, "learned"),
        ("weighted_jaccard", None, "minhash"),
    ],
}


def race(field: DenseField, title: str, rival: str) -> Finding:
    timings = time_warm(field)
    finding = speed_finding(field, title, timings, SPEED_COLUMNS)
    for calls, rate in (("single queries", "rate"), ("batches", "batch_rate")):
        what = f"{title}, {calls} at recall {HEADLINE_RECALL}, against the best {rival}"
        finding.verdicts += judge_speed(field, what, timings, "memory", rate)
    return finding


def nearest(field: DenseField) -> Finding | None:
    if field.dataset.metric != "hamming":
        return None
    return race(field, f"Hamming, k = {K}", "binary index")


def within(field: DenseField, hits: int, share: float) -> Finding | None:
    if field.dataset.metric != "hamming":
        return None
    radius = field.truth.radius(hits, share)
    finding = race(replace(field, radius=radius), f"Hamming, radius {radius:.0f}", "binary index")
    counts = field.truth.counts(radius)
    about = (
        f"Here {(counts > 0).mean():.0%} of the queries find an item, and a query finds "
        f"{counts.mean():,.1f} on average. Timings are of the first {RADIUS_QUERIES} queries, "
        "or of fewer for a contender that is far slower than a scan."
    )
    finding.paragraphs.insert(0, about)
    return finding


def hyperplane(field: DenseField) -> Finding | None:
    if field.dataset.metric != "cosine":
        return None
    return race(field, f"Hyperplanes, k = {K}", "IndexLSH with refinement")


def recall(field: DenseField) -> Finding:
    searched, joined = (field.dataset.thinned(count) for count in (SEARCHED_ITEMS, JOINED_ITEMS))
    vectors = np.vstack([searched.items(), joined.items(), searched.queries()])
    unfit = {"weighted_jaccard": vectors.min() < 0, "angular": not vectors.any(axis=1).all()}
    trials = [
        Trial(family, replace(searched, metric=metric, p=p), replace(joined, metric=metric, p=p))
        for metric, p, families in TRIALS[field.dataset.metric]
        for family in families.split()
        if not unfit.get(metric)
    ]
    return promise(field, trials, Truth)


SECTIONS: dict[str, Callable[[DenseField], Finding | None]] = {
    "nearest": nearest,
    "radius": partial(within, hits=K, share=0.5),
    "near": partial(within, hits=1, share=0.1),
    "hyperplane": hyperplane,
    "recall": recall,
}
