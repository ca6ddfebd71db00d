"""Makes the benchmark's data sets from packaged material, and caches them."""

from __future__ import annotations

import gzip
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files import replacing

Vectors = NDArray[np.float32]

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "nearstone"
QUERY_COUNT = 2000
LEAST_ITEMS = 1000
HDF5_METRICS = {"euclidean": "euclidean", "angular": "cosine"}
WALLPAPER_PACKAGES = (
    "mate-backgrounds",
    "plasma-workspace-wallpapers",
    "ukui-wallpapers",
    "lomiri-wallpapers-16.04",
    "lomiri-wallpapers-20.04",
)


@dataclass(frozen=True)
class Dataset:
    """Stored items and queries that are not among them, as float32 `.npy` files in one folder."""

    name: str
    metric: str

    @property
    def folder(self) -> Path:
        return CACHE / "data" / self.name

    def items(self) -> Vectors:
        vectors: Vectors = np.load(self.folder / "items.npy", mmap_mode="r")
        return vectors

    def raw_bytes(self) -> int:
        return self.items().nbytes

    def queries(self) -> Vectors:
        vectors: Vectors = np.load(self.folder / "queries.npy")
        return vectors


def hold_out(vectors: Vectors, most: int | None = None) -> tuple[Vectors, Vectors]:
    """Shuffles, then splits off the queries."""
    order = np.random.default_rng(1).permutation(len(vectors))
    queries = min(QUERY_COUNT, len(vectors) // 10)
    return vectors[order[queries:][:most]], vectors[order[:queries]]


def fashion() -> tuple[Vectors, Vectors]:
    def images(name: str) -> Vectors:
        path = Path("/usr/share/datasets/fashion-mnist") / f"{name}-images-idx3-ubyte.gz"
        pixels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
        return pixels.reshape(-1, 784).astype(np.float32)

    return images("train"), images("t10k")[:QUERY_COUNT]


def wallpapers() -> list[Path]:
    """The largest file of each picture: other sizes would give near-duplicate descriptors."""
    listing = subprocess.check_output(["dpkg", "-L", *WALLPAPER_PACKAGES], text=True)
    largest: dict[str, Path] = {}
    for line in sorted(listing.splitlines()):
        path = Path(line)
        if path.suffix.lower() not in (".jpg", ".png") or path.stem == "screenshot":
            continue
        picture = re.sub(r"/contents/.*|_\d+x\d+", "", line)
        if picture not in largest or path.stat().st_size > largest[picture].stat().st_size:
            largest[picture] = path
    return sorted({path.resolve() for path in largest.values()})


def sift() -> tuple[Vectors, Vectors]:
    import cv2

    detector = cv2.SIFT.create(contrastThreshold=0.02)
    found = []
    for path in wallpapers():
        picture = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        shrink = 4096 / max(picture.shape)
        if shrink < 1:
            picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        _, descriptors = detector.detectAndCompute(picture, None)
        if descriptors is not None:
            found.append(descriptors)
    return hold_out(np.concatenate(found), most=1_000_000)


def sentences() -> tuple[Vectors, Vectors]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    glosses = {
        line.split("|", 1)[1].split(";")[0].strip()
        for path in Path("/usr/share/wordnet").glob("data.*")
        for line in path.read_text(encoding="latin-1").splitlines()
        if "|" in line and not line.startswith(" ")
    }
    # Sorted by length, a batch needs little padding.
    texts = sorted(glosses, key=lambda gloss: (len(gloss), gloss))
    model = "Xenova/all-MiniLM-L6-v2"
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.enable_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(model, "onnx/model.onnx"))
    embedded = []
    for start in range(0, len(texts), 64):
        batch = tokenizer.encode_batch(texts[start : start + 64])
        tokens = np.array([text.ids for text in batch])
        mask = np.array([text.attention_mask for text in batch])
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * tokens}
        pooled = (session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
        embedded.append(pooled / np.linalg.norm(pooled, axis=1, keepdims=True))
    return hold_out(np.concatenate(embedded).astype(np.float32))


def tiny() -> tuple[Vectors, Vectors]:
    """Synthetic, for the smoke run."""
    random = np.random.default_rng(1)
    return hold_out((random.normal(size=(3000, 8)) @ random.normal(size=(8, 64))).astype("f4"))


def from_file(path: Path) -> tuple[Vectors, Vectors]:
    """A user's `.npy` matrix, or an ann-benchmarks HDF5 file."""
    if path.suffix == ".npy":
        return hold_out(checked(np.load(path), LEAST_ITEMS))
    import h5py

    with h5py.File(path) as file:
        return checked(file["train"][:], LEAST_ITEMS), checked(file["test"][:QUERY_COUNT], 1)


def checked(array: NDArray[Any], least_rows: int) -> Vectors:
    if array.ndim != 2 or len(array) < least_rows:
        raise ValueError(f"expected a matrix of {least_rows:,} rows or more, not {array.shape}")
    vectors = array.astype(np.float32)
    if len(faulty := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise ValueError(f"row {faulty[0]} (counting from 0) holds a value that is not finite")
    return vectors


def metric_of(path: Path) -> str:
    """An ann-benchmarks file names its own."""
    if path.suffix == ".npy":
        return "euclidean"
    import h5py

    with h5py.File(path) as file:
        distance = file.attrs["distance"]
    if distance not in HDF5_METRICS:
        raise ValueError(f"its distance is {distance}, not one of {', '.join(HDF5_METRICS)}")
    return HDF5_METRICS[distance]


RECIPES: dict[str, tuple[Callable[[], tuple[Vectors, Vectors]], str]] = {
    "fashion": (fashion, "euclidean"),
    "sift": (sift, "euclidean"),
    "sentences": (sentences, "cosine"),
    "tiny": (tiny, "euclidean"),
}


def prepare(source: str, metric: str | None = None) -> Dataset:
    """The data set of that name, or the user's file under `metric`; made on first use."""
    if source in RECIPES:
        make, metric = RECIPES[source]
        dataset = Dataset(source, metric)
    else:
        path = Path(source)
        make, metric = partial(from_file, path), metric or metric_of(path)
        dataset = Dataset(f"{path.stem}-{metric}-{path.stat().st_mtime_ns}", metric)

    if not (dataset.folder / "queries.npy").exists():
        items, queries = make()
        save(dataset.folder / "items.npy", items)
        save(dataset.folder / "queries.npy", queries)
    return dataset


def save(path: Path, array: NDArray[Any]) -> None:
    with replacing(path) as draft:
        np.save(draft, np.ascontiguousarray(array))
