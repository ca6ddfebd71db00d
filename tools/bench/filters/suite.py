"""The filters suite's data, peers and sections."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from .. import OURS, recipes
from ..datasets import LEAST_ITEMS, Dataset, Recipe, vectors_in
from ..dense.contender import K
from ..dense.host import LEAST_QUERIES
from ..effort import HEADLINE_RECALL, add_recalls
from ..field import PASSES
from ..sets import corpus
from ..suite import Suite
from ..worker import CORES
from ..writes.stages import Stages
from . import reading, versus
from .cases import Workload
from .contenders import CONTENDERS
from .field import FilterField
from .promise import recall_promise
from .unused import unused

PASS_SECONDS, QUICK_PASS_SECONDS = 0.5, 0.005
FILE_BYTES, QUICK_FILE_BYTES = 100_000_000, 2_000_000
MOST_ITEMS, MOST_CLASSIC_ITEMS, QUICK_ITEMS = 250_000, 100_000, 20_000
RECIPES = (
    Recipe("sift", recipes.sift),
    Recipe("sentences", recipes.sentences, "cosine"),
    Recipe("fashion", recipes.fashion),
    Recipe("sift16", partial(recipes.sift_cut, 16)),
    Recipe("orb", recipes.orb, "hamming"),
    Recipe("dictionary", corpus.dictionary, "jaccard"),
    Recipe("tiny", recipes.tiny),
    Recipe("tiny-signs", recipes.tiny_signs, "hamming"),
    Recipe("walk", recipes.walk),
    Recipe("babble", corpus.babble, "jaccard"),
)
SECTIONS = {
    "recall": recall_promise,
    "speed": versus.speed,
    "unused": unused,
    "reading": reading.reading,
}
PREFACE = f"""\
Written by `tools/dev bench filters`. Every contender is searched through Python, in a process of
its own, with the same float32 items, attributes and queries; no query is among the items.
Contenders take turns, and a timing is the median of {PASSES} passes. A filter is named by the share
of the items that it keeps, by whether those are random or lie together, and by its comparison. Each
library is timed at the fastest of its indexes and settings that reaches the recall@{K} shown,
against brute force over the matches, with ties counted as hits. A slow setting's recall is measured
on the first queries only, {LEAST_QUERIES} or more. Searches use one thread; LanceDB has no such
setting, and may use {CORES} cores."""


class Filters(Suite[FilterField]):
    summary = "filtered searches against zvec and LanceDB, and reading files against pyarrow"
    examples = """\
  tools/dev bench filters --quick
  tools/dev bench filters --data sentences sift16 orb dictionary --sections recall
  tools/dev bench filters --sections speed --peers zvec --recalls 0.9 0.99
  tools/dev bench filters --data embeddings.npy --metric cosine --items 1000000

The sections speed and reading need vectors of over 16 dimensions, and unused dense ones."""
    preface, sections, recipes = PREFACE, SECTIONS, RECIPES
    own_files = "a .npy matrix, or an ann-benchmarks HDF5 file"
    data, quick_data = ("sift",), ("fashion",)
    peers = quick_peers = (*(name for name in CONTENDERS if name != OURS), reading.PEER)
    prepare_peers = staticmethod(versus.prepare_peers)

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--metric", choices=["euclidean", "cosine"], help="for your own file")
        parser.add_argument(
            "--items", type=int, help=f"the most to draw from the data (default: {MOST_ITEMS:,})"
        )
        add_recalls(parser, [HEADLINE_RECALL])

    def own_data(self, path: Path, options: Namespace) -> Recipe:
        return vectors_in(path, options.metric)

    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> FilterField:
        most = MOST_CLASSIC_ITEMS if dataset.metric in ("hamming", "jaccard") else MOST_ITEMS
        most = max(options.items or (QUICK_ITEMS if options.quick else most), LEAST_ITEMS)
        if dataset.metric == "jaccard":
            dataset = corpus.Corpus(dataset.name, dataset.metric)
        dataset = Stages(dataset, most).sample()
        return FilterField(
            dataset=dataset,
            chosen_peers=peers,
            pass_seconds=QUICK_PASS_SECONDS if options.quick else PASS_SECONDS,
            contenders=CONTENDERS,
            recalls=sorted(options.recalls),
            workload=Workload(dataset),
            file_bytes=QUICK_FILE_BYTES if options.quick else FILE_BYTES,
        )
