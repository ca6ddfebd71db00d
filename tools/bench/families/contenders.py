"""How the classic families and their peers are built, opened and queried."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from .. import OURS
from ..datasets import Vectors
from ..dense.contender import Contender, Entry, K, Search
from ..dense.contenders import Nearstone, faiss_on_one_thread

TRAINING_ITEMS = 20_000
PATIENCE = 1.0  # The deepest settings of these sweeps are hundreds of times slower than the first.
# Visiting a bucket or an item in it is a cache miss, which takes longer than scanning so many.
SCANNED_CODES_A_VISIT = 20


class Classic(Nearstone):
    """These families find more than is asked of them, so the sweep starts lower."""

    efforts = (50, 999)
    patience = PATIENCE


class Hyperplane(Classic):
    family = "hyperplane"


class BinaryFlat(Contender):
    """The variant is whether the nearest are kept in a heap, or by counting."""

    library = "faiss"
    efforts = (0, 0)
    patience = PATIENCE
    variants: ClassVar[tuple[int, ...]] = (1, 0)

    def empty_index(self, faiss: Any) -> Any:
        return faiss.IndexBinaryFlat(8 * self.dimensions)

    def configure(self, effort: int, variant: int) -> None:
        self.index.use_heap = bool(variant)

    def build(self, items: Vectors) -> None:
        import faiss

        index = self.empty_index(faiss)
        index.add(items)
        self.folder.mkdir()
        faiss.write_index_binary(index, str(self.folder / "index"))

    def open(self, memory: int | None) -> None:
        self.index = faiss_on_one_thread().read_index_binary(str(self.folder / "index"))

    def batch(self, effort: int, variant: int) -> Search:
        self.configure(effort, variant)
        index, shape = self.index, (-1, self.dimensions)
        if self.radius is None:
            return lambda queries: index.search(queries.reshape(shape), K)[1]
        beyond = int(self.radius) + 1  # Its bound is exclusive.
        return lambda queries: index.range_search(queries.reshape(shape), beyond)[2]

    single = batch


@dataclass
class BinaryMultiHash(BinaryFlat):
    """Effort is the number of its tables in use; the variant, how many bits of a key may differ."""

    key_bits: int = 16
    efforts = (1, 1)
    variants = (0, 1, 2, 3, 4)

    @property
    def tables(self) -> int:
        return 8 * self.dimensions // self.key_bits

    def efforts_of(self, variant: int) -> tuple[int, int]:
        """Only as many tables as could beat a scan, if the codes were spread evenly."""
        buckets = sum(math.comb(self.key_bits, flips) for flips in range(variant + 1))
        visits = buckets * (1 + self.count / 2**self.key_bits)
        return 1, min(self.tables, int(self.count / SCANNED_CODES_A_VISIT / visits))

    def empty_index(self, faiss: Any) -> Any:
        return faiss.IndexBinaryMultiHash(8 * self.dimensions, self.tables, self.key_bits)

    def configure(self, effort: int, variant: int) -> None:
        self.index.nhash, self.index.nflip = effort, variant


@dataclass
class RefinedLsh(Contender):
    """Effort is the refinement factor. Bits tell if rotated coordinates pass their medians."""

    bits: int = 256
    library = "faiss"
    efforts = (1, 1024)
    patience = PATIENCE

    def build(self, items: Vectors) -> None:
        import faiss

        refined = faiss.IndexRefineFlat(faiss.IndexLSH(self.dimensions, self.bits, True, True))
        index = faiss.IndexPreTransform(faiss.NormalizationTransform(self.dimensions), refined)
        index.train(items[:TRAINING_ITEMS])
        index.add(items)
        self.folder.mkdir()
        faiss.write_index(index, str(self.folder / "index"))

    def open(self, memory: int | None) -> None:
        self.index = faiss_on_one_thread().read_index(str(self.folder / "index"))

    def batch(self, effort: int, variant: int) -> Search:
        faiss_on_one_thread().downcast_index(self.index.index).k_factor = effort
        return lambda queries: self.index.search(queries.reshape(-1, self.dimensions), K)[1]

    single = batch


BINARY_PEERS = {
    "faiss BinaryFlat": Entry(BinaryFlat, "memory", exact=True),
    **{
        f"faiss BinaryMultiHash, keys of {bits}": Entry(
            partial(BinaryMultiHash, key_bits=bits), "memory"
        )
        for bits in (16, 21, 32)
    },
}
LSH_PEERS = {
    f"faiss LSH, {bits} bits": Entry(partial(RefinedLsh, bits=bits), "memory")
    for bits in (128, 256, 512, 1024)
}
# By the data's metric.
CONTENDERS = {
    "hamming": {OURS: Entry(Classic, "ours"), **BINARY_PEERS},
    "cosine": {OURS: Entry(Hyperplane, "ours"), **LSH_PEERS},
}
