"""How each contender takes writes through its fastest Python calls, and shows what it holds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import OURS
from ..datasets import Vectors
from ..dense.contender import Contender, Entry
from ..dense.contenders import LanceIvfRq, Nearstone, ZvecHnsw
from ..worker import CORES

Ids = NDArray[np.uint64]


@dataclass(frozen=True)
class Holdings:
    count: int
    vectors: dict[int, Any]  # Of the ids that were asked for and are there.
    indexed: bool  # Whether the vector index covers every item.


class Writer(Contender):
    """It is built as in the dense suite."""

    def open_to_write(self, sync: bool) -> None:
        raise NotImplementedError

    def keys(self, ids: Ids) -> Any:
        """The ids as the library takes them; not timed."""
        raise NotImplementedError

    def insert(self, keys: Any, vectors: Vectors) -> None:
        raise NotImplementedError

    def replace(self, keys: Any, vectors: Vectors) -> None:
        raise NotImplementedError

    def delete(self, keys: Any) -> None:
        raise NotImplementedError

    def catch_up(self) -> None:
        """Indexes the rows that the writes left unindexed."""

    def reclaim(self) -> None:
        """The library's own step for taking out the rows that deletes only marked."""
        self.catch_up()

    def close(self) -> None:
        """Nothing, for a library that has no such call."""

    def holdings(self, ids: Ids) -> Holdings:
        """Opens the index anew."""
        raise NotImplementedError


class NearstoneWriter(Nearstone, Writer):
    def open_to_write(self, sync: bool) -> None:
        import nearstone

        self.index = nearstone.open(
            self.folder, writable=True, sync=sync, threads=CORES, preload=True
        )

    def keys(self, ids: Ids) -> Any:
        return ids.tolist()

    def insert(self, keys: Any, vectors: Vectors) -> None:
        self.index.add(vectors, ids=keys)

    replace = insert

    def delete(self, keys: Any) -> None:
        self.index.delete(keys)

    def close(self) -> None:
        self.index.close()

    def holdings(self, ids: Ids) -> Holdings:
        import nearstone

        with nearstone.open(self.folder) as index:
            vectors = {key: index.get(key) for key in ids.tolist() if key in index}
            return Holdings(len(index), vectors, index.verify().is_sound)


class ZvecWriter(ZvecHnsw, Writer):
    """A write goes to its log unsynced. flush() syncs that log, though not the vectors' files."""

    def open_to_write(self, sync: bool) -> None:
        import zvec

        self.collection, self.sync, self.make_doc = zvec.open(str(self.folder)), sync, zvec.Doc

    def keys(self, ids: Ids) -> Any:
        return list(map(str, ids.tolist()))

    def docs(self, keys: list[str], vectors: Vectors) -> list[Any]:
        make, rows = self.make_doc, zip(keys, vectors.tolist(), strict=True)
        return [make(key, vectors={"v": vector}) for key, vector in rows]

    def insert(self, keys: Any, vectors: Vectors) -> None:
        self.collection.insert(self.docs(keys, vectors))
        if self.sync:
            self.collection.flush()

    def replace(self, keys: Any, vectors: Vectors) -> None:
        self.collection.upsert(self.docs(keys, vectors))
        if self.sync:
            self.collection.flush()

    def delete(self, keys: Any) -> None:
        self.collection.delete(keys)
        if self.sync:
            self.collection.flush()

    def catch_up(self) -> None:
        import zvec

        self.collection.optimize(zvec.OptimizeOption(concurrency=CORES))

    def close(self) -> None:
        self.collection.close()

    def holdings(self, ids: Ids) -> Holdings:
        self.open_to_write(sync=False)
        stats, docs = self.collection.stats, self.collection.fetch(self.keys(ids))
        vectors = {int(key): doc.vector("v") for key, doc in docs.items()}
        self.close()
        return Holdings(stats.doc_count, vectors, stats.index_completeness["v"] == 1)


@dataclass
class LanceWriter(LanceIvfRq, Writer):
    """It syncs nothing. An index on the ids speeds some of its writes, and slows others."""

    btree: bool = False
    # optimize() is its only call that indexes rows. With these it does not compact as well.
    no_compaction: ClassVar[Any] = {"target_rows_per_fragment": 1, "materialize_deletions": False}

    def build(self, items: Vectors) -> None:
        import lancedb.index

        super().build(items)
        if self.btree:
            self.open(None)
            self.table.create_index("id", config=lancedb.index.BTree())

    def open_to_write(self, sync: bool) -> None:
        self.open(None)

    def keys(self, ids: Ids) -> Any:
        """The column, and the filter that selects it."""
        return ids.astype(np.int64), f"id IN ({','.join(map(str, ids.tolist()))})"

    def rows(self, keys: Any, vectors: Vectors) -> Any:
        import pyarrow

        column = pyarrow.FixedSizeListArray.from_arrays(vectors.reshape(-1), self.dimensions)
        return pyarrow.table({"id": keys[0], "vector": column})

    def insert(self, keys: Any, vectors: Vectors) -> None:
        self.table.add(self.rows(keys, vectors))

    def replace(self, keys: Any, vectors: Vectors) -> None:
        if len(vectors) == 1:
            self.table.update(keys[1], {"vector": vectors[0].tolist()})
        else:
            merge = self.table.merge_insert("id").when_matched_update_all()
            merge.use_index(False).execute(self.rows(keys, vectors))

    def delete(self, keys: Any) -> None:
        self.table.delete(keys[1])

    def catch_up(self) -> None:
        self.table.optimize(compaction_options=self.no_compaction)

    def reclaim(self) -> None:
        self.table.optimize(compaction_options={"materialize_deletions_threshold": 0.0})

    def holdings(self, ids: Ids) -> Holdings:
        self.open(None)
        rows = self.table.search().where(self.keys(ids)[1]).limit(None).to_list()
        indexed = self.table.index_stats("vector_idx").num_unindexed_rows == 0
        return Holdings(self.table.count_rows(), {r["id"]: r["vector"] for r in rows}, indexed)


CONTENDERS = {
    OURS: Entry(NearstoneWriter, "ours"),
    "zvec HNSW int8": Entry(partial(ZvecWriter, quantize="INT8"), "persistent"),
    "LanceDB IVF_RQ": Entry(LanceWriter, "persistent"),
    "LanceDB IVF_RQ, BTree": Entry(partial(LanceWriter, btree=True), "persistent"),
}
ABLE_TO_SYNC = (OURS, "zvec HNSW int8")
