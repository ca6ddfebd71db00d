"""The attributes that the items get, and the filters on them.

The items are ranked twice: at random, and by position. Each ranking gives one attribute for ranges,
which grows with the rank, and one for each share to keep, which numbers runs of that many ranks.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..datasets import Dataset, Vectors, save
from ..dense.contender import K
from ..sets.corpus import Corpus

Integers = NDArray[np.int64]

SHARES = (0.5, 0.05, 0.005, 0.0001)
RANKINGS = ("random", "correlated")
QUERY_COUNT, ITEMS_A_QUERY = 1000, 50  # Small data gets fewer queries.
# The values for ranges lie so far apart, as timestamps do, that many bounds keep the same items.
SPACING = 10**7
LEAF_ITEMS, AXIS_SAMPLE, POWER_STEPS = 100, 500, 8


@dataclass(frozen=True)
class Case:
    share: float
    ranking: str
    equality: bool

    def __str__(self) -> str:
        return f"{100 * self.share:g}%, {self.ranking}, {'equality' if self.equality else 'range'}"

    @property
    def attribute(self) -> str:
        return f"{self.ranking}_{f'class{round(1 / self.share)}' if self.equality else 'value'}"

    @property
    def key(self) -> str:
        return f"{self.attribute}-{round(1 / self.share)}"


CASES = tuple(Case(*choice) for choice in product(SHARES, RANKINGS, (True, False)))


def by_position(dataset: Dataset) -> Integers:
    """The rows in an order that keeps similar items together."""
    values = dataset.values()
    if isinstance(dataset, Corpus):
        return np.argsort(np.array(values, object))
    if values.dtype == np.uint8:
        values = np.unpackbits(values, axis=1).astype(np.float32)
    return in_tree_order(values)


def in_tree_order(items: Vectors) -> Integers:
    """The tree halves each node across its principal axis."""
    random = np.random.default_rng(1)

    def arrange(rows: Integers) -> Integers:
        sample = items[random.choice(rows, min(len(rows), AXIS_SAMPLE))].astype(np.float64)
        sample -= sample.mean(axis=0)
        axis: Vectors = random.normal(size=(items.shape[1],))
        for _ in range(POWER_STEPS):
            axis = sample @ axis @ sample
            axis /= np.linalg.norm(axis) or 1
        rows = rows[np.argsort(items[rows] @ axis.astype(items.dtype))]
        if len(rows) <= LEAF_ITEMS:
            return rows
        return np.concatenate([arrange(half) for half in np.array_split(rows, 2)])

    return arrange(np.arange(len(items)))


class Workload:
    """A data set's attributes, and for each case a filter for each query."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.count = len(dataset.values() if isinstance(dataset, Corpus) else dataset.items())
        self.queries = dataset.query_values()[: min(QUERY_COUNT, self.count // ITEMS_A_QUERY)]

    def kept(self, case: Case) -> int:
        """On small data, a filter still keeps enough for a full answer."""
        return max(round(case.share * self.count), K)

    @cached_property
    def attributes(self) -> dict[str, Integers]:
        if not (path := self.dataset.folder / "ranks-by-position.npy").exists():
            save(path, np.argsort(by_position(self.dataset)))
        shuffled = np.random.default_rng(2).permutation(self.count)
        ranks = dict(zip(RANKINGS, (shuffled, np.load(path)), strict=True))
        return {
            case.attribute: (
                ranks[case.ranking] // self.kept(case)
                if case.equality
                else ranks[case.ranking] * SPACING
            )
            for case in CASES
        }

    def bounds(self, case: Case) -> Integers:
        """For each query, wherever it lies, the lowest value kept and the first beyond those."""
        random, kept = np.random.default_rng(3), self.kept(case)
        if case.equality:
            return random.integers(self.count // kept, size=(len(self.queries), 1)) + np.arange(2)
        first = random.integers(self.count - kept + 1, size=(len(self.queries), 1))
        return np.hstack([first * SPACING, (first + kept) * SPACING])


def as_text(case: Case, low: int, high: int) -> str:
    name = case.attribute
    return f"{name} = {low}" if case.equality else f"{name} >= {low} AND {name} < {high}"


def as_bound(case: Case, low: int, high: int, serial: int | None) -> tuple[str | int, ...]:
    """With parameters. Each `serial` gives other ones, which keep the same items."""
    name, shift = case.attribute, (serial or 0) % SPACING
    if not case.equality:
        return f"{name} >= ? AND {name} < ?", low - shift, high - shift
    return (f"{name} = ?", low) if serial is None else (f"{name} IN (?, ?)", low, -1 - serial)
