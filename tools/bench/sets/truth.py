"""The true similarities of texts, from products of sparse matrices of their shingles."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, load_npz, save_npz, triu

from ..datasets import save
from ..files import replacing
from ..truth import Distances, Truth, jaccard, widened
from .corpus import Corpus
from .shingles import plain_shingles

ROWS_AT_ONCE = 500


def elements(text: str, weighted: bool) -> Iterator[bytes]:
    """With each repeat as an element of its own, two texts share the sum of their least counts."""
    for shingle, count in Counter(plain_shingles(text)).items():
        yield shingle
        if weighted:
            yield from (b"%b\0%d" % (shingle, repeat) for repeat in range(1, count))


def incidence(texts: Sequence[str], weighted: bool) -> csr_array:
    """A row for each text, and a column for each element. Nothing is hashed."""
    numbers: dict[bytes, int] = {}
    columns, ends = array("i"), [0]
    for text in texts:
        columns.extend([numbers.setdefault(e, len(numbers)) for e in elements(text, weighted)])
        ends.append(len(columns))
    return csr_array((np.ones(len(columns), np.int32), columns, ends), (len(texts), len(numbers)))


def matrices(corpus: Corpus) -> tuple[csr_array, csr_array]:
    """Of the items and of the queries."""
    items = corpus.values()
    if not (path := corpus.folder / f"{corpus.metric}-{len(items)}.npz").exists():
        both = incidence(items + corpus.query_values(), corpus.metric == "weighted_jaccard")
        with replacing(path) as draft:
            save_npz(draft, both, compressed=False)
    both = load_npz(path)
    return both[: len(items)], both[len(items) :]


class TextTruth(Truth):
    dataset: Corpus

    def load(self) -> tuple[Any, Any]:
        return matrices(self.dataset)

    @cached_property
    def holders(self) -> csr_array:
        """For each element, the items that have it."""
        return self.items.T.tocsr()

    def measure(self, rows: slice, ids: NDArray[Any]) -> Distances:
        queries, ends = self.queries[rows], self.items.indptr
        shared = (queries @ self.holders)[:, ids].toarray()
        return jaccard(shared, np.diff(queries.indptr)[:, None] + ends[ids + 1] - ends[ids])


def pair_keys(left: Any, right: Any) -> NDArray[np.int64]:
    """One number for each pair of ids, whichever of them comes first."""
    left, right = np.asarray(left, np.int64), np.asarray(right, np.int64)
    return np.asarray(np.minimum(left, right) << 32 | np.maximum(left, right))


def pair_ids(keys: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
    return keys >> 32, keys & 0xFFFFFFFF


def true_pairs(corpus: Corpus, similarity: float) -> NDArray[np.int64]:
    """The keys, ascending, of all pairs of items with at least that similarity."""
    if not (path := corpus.folder / f"pairs-{len(corpus.values())}-{similarity}.npy").exists():
        items, _ = matrices(corpus)
        holders, sizes = items.T.tocsr(), np.diff(items.indptr)
        blank = np.flatnonzero(sizes == 0)  # They share nothing, yet are equal.
        keys = [pair_keys(*(blank[side] for side in np.triu_indices(len(blank), 1)))]
        for start in range(0, len(sizes), ROWS_AT_ONCE):
            shared = triu(items[start : start + ROWS_AT_ONCE] @ holders, start + 1)
            left, right = shared.row + start, shared.col
            near = jaccard(shared.data, sizes[left] + sizes[right]) <= widened(1 - similarity)
            keys.append(pair_keys(left[near], right[near]))
        save(path, np.sort(np.concatenate(keys)))
    return np.asarray(np.load(path))


def dropped_by(pairs: NDArray[np.int64]) -> set[int]:
    """The items that lie near an earlier one that is kept. The keys are ascending."""
    dropped: set[int] = set()
    for left, right in zip(*(ids.tolist() for ids in pair_ids(pairs)), strict=True):
        if left not in dropped:
            dropped.add(right)
    return dropped
