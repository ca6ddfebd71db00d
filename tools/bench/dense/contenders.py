"""How each dense-vector contender is built, opened and queried through its fastest Python call."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from .. import OURS
from ..datasets import Vectors
from ..worker import CORES
from .contender import Contender, Entry, K, Search


class Nearstone(Contender):
    """Effort is the recall asked for, in thousandths."""

    library = "nearstone"
    efforts = (500, 999)
    family: ClassVar[str | None] = None

    def build(self, items: Vectors) -> None:
        import nearstone

        settings: dict[str, Any] = {"metric": self.metric, "family": self.family}
        attributes = dict(self.attributes) or None
        nearstone.build(
            self.folder, items, attributes=attributes, threads=CORES, **settings
        ).close()

    def open(self, memory: int | None) -> None:
        import nearstone

        disk, ample = memory is not None, 2**30 + 2 * self.count * self.dimensions * 4
        self.index = nearstone.open(
            self.folder, memory=memory or ample, threads=1, direct_io=disk, preload=True
        )
        if disk and not self.index.info()["direct_io"]:
            raise RuntimeError(f"{self.folder} refuses direct I/O; set XDG_CACHE_HOME elsewhere")

    def single(self, effort: int, variant: int) -> Search:
        search, recall = self.index.search, effort / 1000
        # The array of ids is made on demand, so asking for it is part of the timed call.
        k, radius = K if self.radius is None else None, self.radius
        return lambda query: search(query, k=k, radius=radius, recall=recall).ids

    batch = single


@dataclass
class Zvec(Contender):
    library = "zvec"
    settings: dict[str, float] = field(default_factory=dict, kw_only=True)  # For its process.

    def index_param(self, zvec: Any, metric: Any) -> Any:
        raise NotImplementedError

    def query_param(self, zvec: Any, effort: int, variant: int) -> Any:
        raise NotImplementedError

    def scalar_fields(self, zvec: Any) -> list[Any] | None:
        return None

    def build(self, items: Vectors) -> None:
        import zvec

        # Unit vectors rank alike under l2, which every quantiser of zvec supports.
        unit = self.cosine and np.allclose(np.linalg.norm(items[:1000], axis=1), 1, atol=1e-4)
        metric = zvec.MetricType.COSINE if self.cosine and not unit else zvec.MetricType.L2
        vectors = zvec.VectorSchema(
            "v", zvec.DataType.VECTOR_FP32, self.dimensions, self.index_param(zvec, metric)
        )
        schema = zvec.CollectionSchema("bench", self.scalar_fields(zvec), vectors)
        collection = zvec.create_and_open(str(self.folder), schema)

        def doc(row: int) -> Any:
            fields = {name: int(values[row]) for name, values in self.attributes.items()}
            return zvec.Doc(str(row), vectors={"v": items[row]}, fields=fields)

        for start in range(0, len(items), 1024):
            collection.insert([doc(row) for row in range(len(items))[start : start + 1024]])
        collection.optimize(zvec.OptimizeOption(concurrency=CORES))
        collection.close()

    def open(self, memory: int | None) -> None:
        import zvec

        zvec.init(query_threads=1, **self.settings)
        self.collection = zvec.open(str(self.folder), zvec.CollectionOption(read_only=True))

    def single(self, effort: int, variant: int) -> Search:
        import zvec

        search, make = self.collection.query_internal_ids, zvec.Query
        param = self.query_param(zvec, effort, variant)
        return lambda query: search(make("v", vector=query, param=param), topk=K)

    def ids(self, result: Any) -> Any:
        return [int(key) for key in self.collection.resolve_internal_ids(result) if key]


@dataclass
class ZvecHnsw(Zvec):
    """The variant is whether quantised scores are refined."""

    quantize: str = "UNDEFINED"
    variants = (0, 1)

    def index_param(self, zvec: Any, metric: Any) -> Any:
        quantize = getattr(zvec.QuantizeType, self.quantize)
        return zvec.HnswIndexParam(metric, 16, 200, quantize, use_contiguous_memory=True)

    def query_param(self, zvec: Any, effort: int, variant: int) -> Any:
        refine = bool(variant) and self.quantize != "UNDEFINED"
        return zvec.HnswQueryParam(ef=effort, is_using_refiner=refine)


class ZvecHnswRabitq(Zvec):
    """The variant is the refinement factor."""

    variants = (0, 2)

    def index_param(self, zvec: Any, metric: Any) -> Any:
        return zvec.HnswRabitqIndexParam(metric, m=16, ef_construction=200)

    def query_param(self, zvec: Any, effort: int, variant: int) -> Any:
        return zvec.HnswRabitqQueryParam(
            effort, is_using_refiner=bool(variant), scale_factor=variant
        )


class ZvecIvfRabitq(Zvec):
    """The variant is the refinement factor."""

    efforts = (1, 512)
    variants = (0, 2)

    def index_param(self, zvec: Any, metric: Any) -> Any:
        return zvec.IvfRabitqIndexParam(metric, nlist=self.lists // 4)

    def query_param(self, zvec: Any, effort: int, variant: int) -> Any:
        return zvec.IvfRabitqQueryParam(
            effort, is_using_refiner=bool(variant), scale_factor=variant or 1
        )


class ZvecDiskAnn(Zvec):
    def index_param(self, zvec: Any, metric: Any) -> Any:
        return zvec.DiskAnnIndexParam(metric, max_degree=64, list_size=100)

    def query_param(self, zvec: Any, effort: int, variant: int) -> Any:
        return zvec.DiskAnnQueryParam(effort)


class DiskAnn(Contender):
    """The variant is the beam width. Codes get an eighth of the raw size, as our budget does."""

    library = "diskannpy"
    variants = (2, 4, 8)

    def build(self, items: Vectors) -> None:
        import diskannpy

        self.folder.mkdir()
        codes_gib = items.nbytes / 8 / 2**30
        diskannpy.build_disk_index(
            self.comparable(items), "l2", str(self.folder), 100, 64, codes_gib, 16, CORES
        )
        (self.folder / "ann_vectors.bin").unlink(missing_ok=True)

    def comparable(self, vectors: Vectors) -> Vectors:
        """Its disk index has no cosine; unit vectors rank alike under l2."""
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True) if self.cosine else vectors

    def open(self, memory: int | None) -> None:
        import diskannpy

        # Opening hangs with scratch space for one thread only; searches still use one.
        self.index = diskannpy.StaticDiskIndex(str(self.folder), 2, self.count // 100)

    def single(self, effort: int, variant: int) -> Search:
        return lambda query: self.index.search(self.comparable(query), K, effort, variant)

    def batch(self, effort: int, variant: int) -> Search:
        search = self.index.batch_search
        return lambda queries: search(self.comparable(queries), K, effort, 1, variant)

    def ids(self, result: Any) -> Any:
        return result.identifiers


class Lance(Contender):
    """The variant is the refinement factor."""

    library = "lancedb"

    def config(self, kinds: Any, distance: str) -> Any:
        raise NotImplementedError

    def tune(self, query: Any, effort: int) -> Any:
        raise NotImplementedError

    def build(self, items: Vectors) -> None:
        import lancedb
        import lancedb.index
        import pyarrow

        vectors = pyarrow.FixedSizeListArray.from_arrays(items.reshape(-1), self.dimensions)
        rows = pyarrow.table({"id": np.arange(len(items)), "vector": vectors, **self.attributes})
        table = lancedb.connect(self.folder).create_table("bench", rows)
        distance = "cosine" if self.cosine else "l2"
        table.create_index("vector", config=self.config(lancedb.index, distance))

    def open(self, memory: int | None) -> None:
        import lancedb

        self.table = lancedb.connect(self.folder).open_table("bench")

    def query(self, vectors: Vectors, effort: int, variant: int) -> Any:
        # Row numbers equal our ids, so no column has to be fetched.
        query = self.table.search(vectors).limit(K).select(["_distance"]).with_row_id(True)
        query = self.tune(query, effort)
        return query.refine_factor(variant) if variant else query

    def single(self, effort: int, variant: int) -> Search:
        return lambda vector: self.query(vector, effort, variant).to_arrow()

    def ids(self, result: Any) -> Any:
        return result["_rowid"].to_numpy()


class LanceIvfRq(Lance):
    efforts = (1, 256)
    variants = (0, 4, 16)

    def config(self, kinds: Any, distance: str) -> Any:
        return kinds.IvfRq(distance)

    def tune(self, query: Any, effort: int) -> Any:
        return query.nprobes(effort)


class LanceHnswSq(Lance):
    efforts = (2 * K, 1024)
    variants = (0, 2)

    def config(self, kinds: Any, distance: str) -> Any:
        return kinds.IvfHnswSq(distance, m=16, ef_construction=200)

    def tune(self, query: Any, effort: int) -> Any:
        return query.ef(effort)


class SqliteVec(Contender):
    """Exact, so it has no effort to choose."""

    library = "sqlite_vec"
    efforts = (0, 0)

    def open(self, memory: int | None) -> None:
        import apsw
        import sqlite_vec

        self.db = apsw.Connection(str(self.folder / "index.db"))
        self.db.enable_load_extension(True)
        self.db.load_extension(sqlite_vec.loadable_path())
        self.db.execute("PRAGMA mmap_size = 8000000000")

    def build(self, items: Vectors) -> None:
        self.folder.mkdir()
        self.open(None)
        column = f"v float[{self.dimensions}] distance_metric={'cosine' if self.cosine else 'l2'}"
        with self.db:
            self.db.execute(f"CREATE VIRTUAL TABLE bench USING vec0({column})")
            rows = ((row, vector.tobytes()) for row, vector in enumerate(items))
            self.db.executemany("INSERT INTO bench(rowid, v) VALUES (?, ?)", rows)

    def single(self, effort: int, variant: int) -> Search:
        sql = f"SELECT rowid FROM bench WHERE v MATCH ? AND k = {K}"
        return lambda query: self.db.execute(sql, [query.tobytes()]).fetchall()


def faiss_on_one_thread() -> Any:
    import faiss

    if not any(name in faiss.get_compile_options() for name in ("AVX", "NEON", "SVE")):
        raise RuntimeError("this faiss build has no SIMD kernels")
    faiss.omp_set_num_threads(1)
    return faiss


class FaissFastScan(Contender):
    """The variant is the refinement factor."""

    library = "faiss"
    efforts = (1, 512)
    variants: ClassVar[tuple[int, ...]] = (2, 4, 10)

    def description(self) -> str:
        return f"IVF{self.lists},PQ{self.dimensions // 2}x4fs,RFlat"

    def build(self, items: Vectors) -> None:
        import faiss

        index = faiss.index_factory(self.dimensions, "L2norm," * self.cosine + self.description())
        index.train(items[: 64 * self.lists])
        index.add(items)
        self.folder.mkdir()
        faiss.write_index(index, str(self.folder / "index"))

    def open(self, memory: int | None) -> None:
        self.index = faiss_on_one_thread().read_index(str(self.folder / "index"))

    def batch(self, effort: int, variant: int) -> Search:
        if effort:
            settings = f"nprobe={effort},k_factor_rf={variant}"
            faiss_on_one_thread().ParameterSpace().set_index_parameters(self.index, settings)
        return lambda queries: self.index.search(queries.reshape(-1, self.dimensions), K)[1]

    single = batch


class FaissFlat(FaissFastScan):
    efforts = (0, 0)
    variants = (0,)

    def description(self) -> str:
        return "Flat"


class Hnswlib(Contender):
    library = "hnswlib"

    def make(self) -> Any:
        import hnswlib

        return hnswlib.Index("cosine" if self.cosine else "l2", self.dimensions)

    def build(self, items: Vectors) -> None:
        index = self.make()
        index.init_index(len(items), M=16, ef_construction=200)
        index.add_items(items, num_threads=CORES)
        self.folder.mkdir()
        index.save_index(str(self.folder / "index"))

    def open(self, memory: int | None) -> None:
        self.index = self.make()
        self.index.load_index(str(self.folder / "index"))

    def batch(self, effort: int, variant: int) -> Search:
        self.index.set_ef(effort)
        return lambda queries: self.index.knn_query(queries, K, 1)[0]

    single = batch


class Usearch(Contender):
    library = "usearch.index"

    def build(self, items: Vectors) -> None:
        from usearch.index import Index

        index = Index(ndim=self.dimensions, metric="cos" if self.cosine else "l2sq", dtype="f32")
        index.add(np.arange(len(items)), items, threads=CORES)
        self.folder.mkdir()
        index.save(self.folder / "index")

    def open(self, memory: int | None) -> None:
        from usearch.index import Index

        self.index = Index.restore(self.folder / "index")

    def batch(self, effort: int, variant: int) -> Search:
        self.index.expansion_search = effort
        return lambda queries: self.index.search(queries, K, threads=1).keys

    single = batch


class RabitqIvf(Contender):
    """The variant is whether it scans with its more accurate tables."""

    library = "rabitqlib"
    efforts = (1, 512)
    variants = (0, 1)

    def build(self, items: Vectors) -> None:
        import rabitqlib

        metric = "cosine" if self.cosine else "l2"
        index = rabitqlib.IvfIndex(self.dimensions, self.lists, nbits=9, metric=metric, seed=1)
        index.add(items, num_threads=CORES, fast_quantization=True)
        self.folder.mkdir()
        index.save(self.folder / "index")

    def open(self, memory: int | None) -> None:
        import rabitqlib

        self.index = rabitqlib.IvfIndex.load(self.folder / "index")

    def batch(self, effort: int, variant: int) -> Search:
        search, shape = self.index.search, (-1, self.dimensions)
        accurate = bool(variant)
        return lambda queries: search(
            queries.reshape(shape), K, effort, high_accuracy=accurate, num_threads=1
        )[0]

    single = batch


CONTENDERS = {
    OURS: Entry(Nearstone, "ours"),
    "zvec HNSW": Entry(ZvecHnsw, "persistent"),
    "zvec HNSW int8": Entry(partial(ZvecHnsw, quantize="INT8"), "persistent"),
    "zvec HNSW uint8": Entry(partial(ZvecHnsw, quantize="UNIFORM_UINT8"), "persistent"),
    "zvec HNSW-RaBitQ": Entry(ZvecHnswRabitq, "persistent"),
    "zvec IVF-RaBitQ": Entry(ZvecIvfRabitq, "persistent"),
    "LanceDB IVF_RQ": Entry(LanceIvfRq, "persistent"),
    "LanceDB IVF_HNSW_SQ": Entry(LanceHnswSq, "persistent"),
    "sqlite-vec": Entry(SqliteVec, "persistent", exact=True),
    "zvec DiskANN": Entry(ZvecDiskAnn, "disk"),
    "diskannpy": Entry(DiskAnn, "disk", environment="diskann"),
    "faiss IVF fast-scan": Entry(FaissFastScan, "memory"),
    "faiss flat": Entry(FaissFlat, "memory", exact=True),
    "hnswlib": Entry(Hnswlib, "memory"),
    "usearch": Entry(Usearch, "memory"),
    "rabitqlib IVF": Entry(RabitqIvf, "memory"),
}
