"""Derives from one data set the items that an index holds at each stage of a history."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import QUERY_COUNT, Dataset, Recipe, Split, Vectors
from ..sets.corpus import Corpus, packed

WRITTEN_SHARE = 10  # A timed pass writes at most one row for so many that are stored.


def rows_of(dataset: Dataset) -> Vectors:
    """The items, in a form that takes an array of row numbers."""
    return np.array(dataset.values(), object) if isinstance(dataset, Corpus) else dataset.items()


def trait(rows: Vectors) -> NDArray[Any]:
    """What sets items apart most: a text's length, or the place along the principal axis."""
    if rows.dtype == object:
        return np.array([len(text) for text in rows])
    numbers = np.unpackbits(rows, axis=1) if rows.dtype == np.uint8 else rows
    covariance = np.atleast_2d(np.cov(numbers, rowvar=False))
    return np.asarray(numbers @ np.linalg.eigh(covariance).eigenvectors[:, -1])


def moved(rows: Vectors) -> Vectors:
    """Vectors get their dimensions permuted, and each offset by its standard deviation."""
    if rows.dtype.kind != "f":
        return rows
    random = np.random.default_rng(1)
    rows = rows[:, random.permutation(rows.shape[1])]
    offsets = rows.std(axis=0, dtype=np.float64) * random.choice([-1, 1], rows.shape[1])
    return np.asarray(rows + offsets, rows.dtype)


def beginnings(texts: Vectors) -> Iterator[str]:
    """These serve as queries, since too few held-out texts have a near one among the items."""
    shares = np.random.default_rng(1).uniform(0.35, 0.9, len(texts))
    for words, share in zip(map(str.split, texts), shares, strict=True):
        yield " ".join(words[: int(share * len(words))])


@dataclass(frozen=True)
class Stages:
    """Each stage is a cached data set of at most `most` items, in random order."""

    source: Dataset
    most: int

    @property
    def available(self) -> int:
        return len(rows_of(self.source))

    def drawn(self, start: int, stop: int) -> Vectors:
        rows = rows_of(self.source)
        return np.asarray(rows[np.random.default_rng(1).permutation(len(rows))[start:stop]])

    def derived(self, stage: str, make: Callable[[], Split]) -> Dataset:
        def stored_form() -> Split:
            items, queries = make()
            if items.dtype == object:
                return packed(items), packed(beginnings(items[: len(queries)]))
            return items, queries

        name = f"{self.source.name}-{stage}-{self.most}"
        Recipe(name, stored_form).prepare()
        return replace(self.source, name=name)

    @property
    def sample_count(self) -> int:
        return min(self.most, self.available * WRITTEN_SHARE // (WRITTEN_SHARE + 1))

    def sample(self) -> Dataset:
        """Items from all over the source."""
        return self.derived(
            "sample",
            lambda: (self.drawn(0, self.sample_count), self.source.query_values()[:QUERY_COUNT]),
        )

    def newcomers(self) -> Vectors:
        """Items like those of the sample, and not among them."""
        return self.drawn(self.sample_count, self.sample_count + self.sample_count // WRITTEN_SHARE)

    def half(self, upper: bool) -> Split:
        query_count = min(QUERY_COUNT, self.available // 10)
        size = min(self.most + query_count, self.available // 2)
        rows = self.drawn(0, 2 * size)
        chosen = np.argsort(trait(rows), kind="stable").reshape(2, size)[int(upper)]
        rows = rows[np.random.default_rng(1).permutation(chosen)]
        if upper:
            rows = moved(rows)
        return rows[query_count:], rows[:query_count]

    def before(self) -> Dataset:
        return self.derived("before", lambda: self.half(upper=False))

    def after(self) -> Dataset:
        """As many items as `before`, from the source's other half, and queries like them."""
        return self.derived("after", lambda: self.half(upper=True))
