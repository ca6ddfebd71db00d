"""The peers' three steps from texts to verified pairs: shingle, find candidates, check them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations, pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..truth import jaccard, widened
from ..worker import CORES
from .shingles import ODD, hashed_shingles, mixed, plain_shingles
from .truth import pair_ids, pair_keys

SEED = 1
CHECKED_AT_ONCE = 500_000  # Shingles.
Keys = NDArray[np.int64]


def distinct(keys: Keys) -> Keys:
    keys = np.sort(keys)  # np.unique takes longer, since it hashes.
    return keys.compress(np.diff(keys, prepend=-1) != 0)


def listed_pairs(partners: Sequence[Sequence[int]]) -> Keys:
    """`partners` are those of each item, itself among them."""
    right = np.fromiter(chain.from_iterable(partners), np.int64)
    left = np.arange(len(partners)).repeat(list(map(len, partners)))
    return pair_keys(left, right).compress(left < right)


def pairs_of_equals(values: NDArray[Any]) -> Keys:
    order = np.argsort(values)
    places, ordered = np.arange(len(values)), values[order]
    later = np.searchsorted(ordered, ordered, "right") - places - 1
    left = places.repeat(later)
    steps = np.arange(len(left)) - (later.cumsum() - later).repeat(later) + 1
    return pair_keys(order[left], order[left + steps])


class Peer:
    """Shingles and checks with NumPy and SciPy, on all the threads."""

    library: ClassVar[str]

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(CORES)

    def shingle(self, texts: Sequence[str]) -> Any:
        return hashed_shingles(texts, self.pool)

    def candidates(self, sets: Any, bands: int, rows: int) -> Keys:
        """The pairs whose signatures agree in all `rows` of a band."""
        raise NotImplementedError

    def sizes(self, sets: Any) -> NDArray[Any]:
        return np.asarray(np.diff(sets.indptr))

    def shared(self, sets: Any, left: NDArray[Any], right: NDArray[Any]) -> Any:
        def count(part: NDArray[Any]) -> NDArray[Any]:
            first, second = sets[left[part]], sets[right[part]]
            first.has_canonical_format = second.has_canonical_format = True
            return self.sizes(first.multiply(second))

        parts = np.array_split(
            np.arange(len(left)), self.sizes(sets)[left].sum() // CHECKED_AT_ONCE + 1
        )
        return np.concatenate(list(self.pool.map(count, parts)))

    def check(self, sets: Any, keys: Keys, similarity: float) -> Keys:
        sizes, radius = self.sizes(sets), widened(1 - similarity)
        ones, others = (sizes[ids] for ids in pair_ids(keys))
        # Sets of very different sizes need no look at their shingles.
        possible = jaccard(np.minimum(ones, others), ones + others) <= radius
        keys, summed = keys[possible], (ones + others)[possible]
        return np.extract(jaccard(self.shared(sets, *pair_ids(keys)), summed) <= radius, keys)


class Datasketch(Peer):
    library = "datasketch"

    def signatures(self, sets: Any, length: int) -> Any:
        from datasketch import MinHash

        hashes = sets.indices.astype(np.uint32)
        tokens = (hashes[start:end].tolist() for start, end in pairwise(sets.indptr.tolist()))
        return MinHash.bulk(tokens, num_perm=length, seed=SEED, hashfunc=operator.index)

    def candidates(self, sets: Any, bands: int, rows: int) -> Keys:
        from datasketch import MinHashLSH

        index = MinHashLSH(num_perm=bands * rows, params=(bands, rows))
        for key, signature in enumerate(self.signatures(sets, bands * rows)):
            index.insert(key, signature, check_duplication=False)
        # Reading the buckets spares a query for each text.
        buckets = (table.get(key) for table in index.hashtables for key in table)
        return distinct(pairs_in(bucket for bucket in buckets if len(bucket) > 1))


def pairs_in(buckets: Iterable[Iterable[int]]) -> Keys:
    pairs = chain.from_iterable(combinations(bucket, 2) for bucket in buckets)
    ids = np.fromiter(chain.from_iterable(pairs), np.int64)
    return pair_keys(ids[::2], ids[1::2])


class Rensa(Peer):
    """Its calls on a matrix of signatures are its fastest, but only flag the texts with a partner.

    NumPy then pairs those, which is faster than querying an object for each.
    """

    library = "rensa"

    def candidates(self, sets: Any, bands: int, rows: int) -> Keys:
        from rensa import RMinHash, RMinHashLSH

        def signatures(part: Any) -> Any:
            flat = part.indices.view(np.uint64), part.indptr.view(np.uint64)
            return RMinHash.digest_matrix_from_flat_token_hashes(*flat, bands * rows, SEED)

        index, matrix = RMinHashLSH(0.5, bands * rows, bands), signatures(sets)
        ids = np.flatnonzero(index.query_duplicate_flags_matrix_one_shot(matrix))
        # Signatures leave rensa as Python lists. For a few texts, making them again costs less.
        if len(ids) < sets.shape[0] / 2:
            matrix = signatures(sets[ids])
        else:
            ids = np.arange(sets.shape[0])
        values = np.array(matrix.to_rows(), np.uint64).reshape(len(ids), bands, rows)
        hashes = mixed(values) @ np.full(rows, ODD).cumprod()
        left, right = pair_ids(distinct(np.concatenate(list(map(pairs_of_equals, hashes.T)))))
        return pair_keys(ids[left], ids[right])


class Plain(Peer):
    """Shingles and checks with Python's sets of strings."""

    def shingle(self, texts: Sequence[str]) -> Any:
        return [set(plain_shingles(text)) for text in texts]

    def sizes(self, sets: Any) -> NDArray[Any]:
        return np.array(list(map(len, sets)))

    def shared(self, sets: Any, left: NDArray[Any], right: NDArray[Any]) -> Any:
        return np.array(
            [len(sets[one] & sets[other]) for one, other in zip(left, right, strict=True)]
        )


class PlainDatasketch(Plain, Datasketch):
    def signatures(self, sets: Any, length: int) -> Any:
        from datasketch import MinHash

        return MinHash.bulk(sets, num_perm=length, seed=SEED)


class PlainRensa(Plain, Rensa):
    def candidates(self, sets: Any, bands: int, rows: int) -> Keys:
        from rensa import RMinHash, RMinHashLSH

        index = RMinHashLSH(0.5, bands * rows, bands)  # Its threshold does not bear on queries.
        index.insert_many(signatures := RMinHash.from_token_sets(sets, bands * rows, SEED))
        return listed_pairs(index.query_all(signatures))


PEERS: dict[str, type[Peer]] = {"datasketch": Datasketch, "rensa": Rensa}
PLAIN_PEERS: dict[str, type[Peer]] = {"datasketch": PlainDatasketch, "rensa": PlainRensa}
