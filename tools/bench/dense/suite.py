"""The dense suite's data, peers and options."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import OURS, recipes
from ..datasets import Dataset, Recipe, vectors_in
from ..effort import add_recalls
from ..suite import Suite
from . import speed
from .contenders import CONTENDERS
from .field import DenseField
from .host import PASS_SECONDS
from .sections import PREFACE, SECTIONS

QUICK_PASS_SECONDS = 0.1
RECIPES = (
    Recipe("fashion", recipes.fashion),
    Recipe("sift", recipes.sift),
    Recipe("sentences", recipes.sentences, "cosine"),
    Recipe("tiny", recipes.tiny),
)


class Dense(Suite[DenseField]):
    summary = "approximate search among long vectors"
    examples = """\
  tools/dev bench dense --quick
  tools/dev bench dense --data sift --sections warm disk --peers zvec --recalls 0.95
  tools/dev bench dense --data embeddings.npy --metric cosine"""
    preface, sections, recipes = PREFACE, SECTIONS, RECIPES
    own_files = "a .npy matrix, or an ann-benchmarks HDF5 file"
    data, quick_data = ("fashion", "sift", "sentences"), ("fashion",)
    peers = tuple(name for name in CONTENDERS if name != OURS)
    quick_peers = ("zvec HNSW int8", "zvec IVF-RaBitQ", "zvec DiskANN", "faiss IVF fast-scan")
    prepare_peers = staticmethod(speed.prepare_peers)

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--metric", choices=["euclidean", "cosine"], help="for your own file")
        add_recalls(parser)

    def own_data(self, path: Path, options: Namespace) -> Recipe:
        return vectors_in(path, options.metric)

    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> DenseField:
        return DenseField(
            dataset=dataset,
            chosen_peers=peers,
            pass_seconds=QUICK_PASS_SECONDS if options.quick else PASS_SECONDS,
            contenders=CONTENDERS,
            recalls=sorted(options.recalls),
        )
