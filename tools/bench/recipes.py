"""Makes the benchmark's data sets from packaged material."""

from __future__ import annotations

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .datasets import CACHE, QUERY_COUNT, Split, Vectors, hold_out, hold_out_points, save

SIFT_ITEMS = 1_000_000
ORB_FEATURES = 30_000  # At most, from one picture.
WALLPAPER_PACKAGES = (
    "mate-backgrounds",
    "plasma-workspace-wallpapers",
    "ukui-wallpapers",
    "lomiri-wallpapers-16.04",
    "lomiri-wallpapers-20.04",
)


def fashion() -> Split:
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


def describe_wallpapers(method: str) -> NDArray[np.uint8]:
    import cv2

    detector = {
        "sift": cv2.SIFT.create(contrastThreshold=0.02),
        "orb": cv2.ORB.create(nfeatures=ORB_FEATURES, fastThreshold=10),
    }[method]
    found = []
    for path in wallpapers():
        picture = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        shrink = 4096 / max(picture.shape)
        if shrink < 1:
            picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        _, described = detector.detectAndCompute(picture, None)
        if described is not None:
            found.append(described)
    return np.concatenate(found).astype(np.uint8)  # OpenCV rounds those of SIFT to bytes.


def descriptors(method: str) -> NDArray[np.uint8]:
    """Cached, since they take minutes and several data sets start from them."""
    path = CACHE / f"data/{method}-descriptors.npy"
    if not path.exists():
        save(path, describe_wallpapers(method))
    return np.asarray(np.load(path))


def centred_sift() -> Vectors:
    vectors = descriptors("sift").astype(np.float32)
    vectors -= vectors.mean(axis=0, dtype=np.float64)
    return vectors


def sift() -> Split:
    return hold_out(descriptors("sift").astype(np.float32), most=SIFT_ITEMS)


def orb() -> Split:
    return hold_out(descriptors("orb"), most=SIFT_ITEMS)


def signs_of(vectors: Vectors, bits: int) -> NDArray[np.uint8]:
    """Packed signs of projections on random orthogonal directions."""
    normal = np.random.default_rng(1).normal(size=(vectors.shape[1], bits))
    return np.packbits(vectors @ np.linalg.qr(normal).Q.astype(np.float32) > 0, axis=1)


def sift_signs() -> Split:
    return hold_out(signs_of(centred_sift(), 64), most=SIFT_ITEMS)


def sift_cut(dimensions: int) -> Split:
    """The leading principal components."""
    vectors = centred_sift()
    axes = np.linalg.eigh(np.cov(vectors, rowvar=False)).eigenvectors[:, ::-1][:, :dimensions]
    return hold_out_points(vectors @ axes.astype(np.float32), most=SIFT_ITEMS)


def sentences() -> Split:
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


def tiny() -> Split:
    """Synthetic, for the smoke run."""
    random = np.random.default_rng(1)
    return hold_out((random.normal(size=(3000, 8)) @ random.normal(size=(8, 64))).astype("f4"))


def tiny_counts() -> Split:
    """Synthetic, for the smoke run: no value is negative."""
    items, queries = tiny()
    return np.abs(items), np.abs(queries)


def tiny_signs() -> Split:
    """Synthetic, for the smoke run."""
    items, queries = tiny()
    return signs_of(items, 64), signs_of(queries, 64)


def walk() -> Split:
    """Synthetic, for the smoke run: a random walk, which is uneven, like a shoreline."""
    steps = np.random.default_rng(1).normal(size=(5000, 2))
    return hold_out_points(steps.cumsum(axis=0))


def coast() -> Split:
    """GMT files the shorelines in square bins, row by row from the north and from Greenwich."""
    import h5py

    with h5py.File("/usr/share/gmt-gshhg/binned_GSHHS_f.nc") as file:
        side = file["Bin_size_in_minutes"][0] / 60
        segments_in_bin = file["N_segments_in_a_bin"][:]
        points_in_segment = file["Embedded_npts_levels_exit_entry_for_a_segment"][:] >> 9
        north, east = (
            file[f"Relative_{axis}_from_SW_corner_of_bin"][:].view(np.uint16) / 65535
            for axis in ("latitude", "longitude")
        )
    bins = np.arange(len(segments_in_bin)).repeat(segments_in_bin).repeat(points_in_segment)
    row, column = np.divmod(bins, round(360 / side))
    latitude, longitude = 90 - (row + 1 - north) * side, ((column + east) * side + 180) % 360 - 180
    # A ring ends on its first point, and a line that leaves a bin starts again in the next.
    _, distinct = np.unique(latitude + 1j * longitude, return_index=True)
    return hold_out_points(np.column_stack([latitude, longitude])[np.sort(distinct)])


def cities() -> Split:
    path = "/usr/share/libtimezonemap/ui/cities15000.txt"
    places = np.loadtxt(path, delimiter="\t", comments=None, usecols=(4, 5), encoding="utf-8")
    return hold_out_points(places)
