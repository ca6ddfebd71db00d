"""How each contender indexes its attributes, and searches under a filter.

A search takes a request: a query, or in a batch a matrix of them, and what `where` returned.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import OURS
from ..datasets import Vectors
from ..dense import contenders as dense
from ..dense.contender import Contender, Entry, K, Search
from .cases import Case, as_bound, as_text

# LanceDB advises a bitmap for few distinct values, and else a BTree.
BITMAP_VALUES = 1000
ZVEC_SCANS_BELOW = 0.1  # Its default.
NEVER_SCANNING, UNINDEXED = "zvec HNSW, never scanning", "zvec HNSW, ranges unindexed"


class Filtering(Contender):
    patience = 0.5

    def where(self, case: Case, low: int, high: int, serial: int | None) -> Any:
        """Not timed. The peers keep no filter's matches, so they get the plainest one."""
        return as_text(case, low, high)

    def batch(self, effort: int, variant: int) -> Search:
        search = self.single(effort, variant)
        return lambda request: [search((query, request[1])) for query in request[0]]


class Nearstone(Filtering, dense.Nearstone):
    def where(self, case: Case, low: int, high: int, serial: int | None) -> Any:
        return as_bound(case, low, high, serial)

    def single(self, effort: int, variant: int) -> Search:
        search, recall = self.index.search, effort / 1000
        return lambda request: search(request[0], k=K, recall=recall, where=request[1]).ids

    batch = single


class Zvec(Filtering, dense.Zvec):
    def scalar_fields(self, zvec: Any) -> list[Any]:
        return [
            zvec.FieldSchema(
                name,
                zvec.DataType.INT64,
                index_param=zvec.InvertIndexParam(enable_range_optimization="value" in name),
            )
            for name in self.attributes
        ]

    def single(self, effort: int, variant: int) -> Search:
        import zvec

        search, make = self.collection.query_internal_ids, zvec.Query
        param = self.query_param(zvec, effort, variant)
        return lambda request: search(
            make("v", vector=request[0], param=param), topk=K, filter=request[1]
        )


@dataclass
class ZvecHnsw(Zvec, dense.ZvecHnsw):
    quantize: str = "UNIFORM_UINT8"


class ZvecIvfRabitq(Zvec, dense.ZvecIvfRabitq):
    pass


class Lance(Filtering, dense.Lance):
    def build(self, items: Vectors) -> None:
        import lancedb.index

        super().build(items)
        self.open(None)
        for name, values in self.attributes.items():
            few = len(np.unique(values)) < BITMAP_VALUES
            self.table.create_index(
                name, config=lancedb.index.Bitmap() if few else lancedb.index.BTree()
            )

    def single(self, effort: int, variant: int) -> Search:
        return lambda request: (
            self.query(request[0], effort, variant).where(request[1], prefilter=True).to_arrow()
        )


class LanceIvfRq(Lance, dense.LanceIvfRq):
    pass


class LanceHnswSq(Lance, dense.LanceHnswSq):
    def tune(self, query: Any, effort: int) -> Any:
        return super().tune(query, effort).approx_mode("fast")  # The ACORN traversal.


def peer(index: str, make: Callable[..., Contender]) -> Entry:
    return Entry(make, "persistent", index=f"{index} with attributes")


def zvec_peer(index: str, kind: type[Zvec], scan_below: float, look_up_below: float) -> Entry:
    """Below these shares, it scans a filter's matches, and finds a range by its inverted index."""
    ratios = {
        "brute_force_by_keys_ratio": scan_below,
        "invert_to_forward_scan_ratio": look_up_below,
    }
    return peer(index, partial(kind, settings=ratios))


# Within a library, those that are never very slow come first, and bound the sweeps of the others.
CONTENDERS = {
    OURS: Entry(Nearstone, "ours", index=f"{OURS} with attributes"),
    "zvec HNSW": zvec_peer("zvec HNSW uint8", ZvecHnsw, ZVEC_SCANS_BELOW, 1),
    NEVER_SCANNING: zvec_peer("zvec HNSW uint8", ZvecHnsw, 0, 1),
    UNINDEXED: zvec_peer("zvec HNSW uint8", ZvecHnsw, ZVEC_SCANS_BELOW, 0),
    "zvec IVF-RaBitQ": zvec_peer("zvec IVF-RaBitQ", ZvecIvfRabitq, 0, 1),
    "LanceDB IVF_HNSW_SQ": peer("LanceDB IVF_HNSW_SQ", LanceHnswSq),
    "LanceDB IVF_RQ": peer("LanceDB IVF_RQ", LanceIvfRq),
}
LIBRARIES = ("zvec", "LanceDB")


def suits(name: str, case: Case) -> bool:
    """Elsewhere these two do just what the plain HNSW does."""
    differs = {NEVER_SCANNING: case.share < ZVEC_SCANS_BELOW, UNINDEXED: not case.equality}
    return differs.get(name, True)
