"""The writes suite's data, peers and sections."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import OURS, recipes
from ..datasets import Dataset, Recipe, vectors_in
from ..field import PASSES
from ..sets import corpus
from ..suite import Suite
from ..worker import CORES
from . import ageing
from .contenders import CONTENDERS
from .field import WritesField
from .rates import rates
from .stages import Stages

PASS_SECONDS, QUICK_PASS_SECONDS = 0.75, 0.1
# The classic families take longer to write. Growing, they rebuild at 57,000 and 95,000 items, and a
# size just past one of those would flatter them.
MOST_ITEMS, MOST_CLASSIC_ITEMS, QUICK_ITEMS = 200_000, 90_000, 25_000
RECIPES = (
    Recipe("sift", recipes.sift),
    Recipe("sentences", recipes.sentences, "cosine"),
    Recipe("fashion", recipes.fashion),
    Recipe("coast", recipes.coast),
    Recipe("orb", recipes.orb, "hamming"),
    Recipe("dictionary", corpus.dictionary, "jaccard"),
    Recipe("tiny", recipes.tiny),
    Recipe("tiny-signs", recipes.tiny_signs, "hamming"),
    Recipe("walk", recipes.walk),
    Recipe("babble", corpus.babble, "jaccard"),
)
SECTIONS = {
    "rates": rates,
    "grown": ageing.grown,
    "replaced": ageing.replaced,
    "compacted": ageing.compacted,
}
PREFACE = f"""\
Written by `tools/dev bench writes`. Every contender is called through Python, in a process of its
own, on {CORES} cores, with the same float32 rows and ids. Contenders take turns, and a timing is
the median of {PASSES} passes, each on a new copy of the index, whose items are checked afterwards.
Unsynced writes survive the end of the process, and synced ones are followed by an fsync. An index
with a history is compared with a fresh build of the same items. Recall is measured against brute
force, with ties counted as hits. A hit is false if it is repeated, or not at the distance of the
item's latest value."""


class Writes(Suite[WritesField]):
    summary = "live writes against zvec and LanceDB, and searches after many writes"
    examples = """\
  tools/dev bench writes --quick
  tools/dev bench writes --data sift --sections rates --peers zvec
  tools/dev bench writes --data embeddings.npy --metric cosine

The section rates runs on vectors of more than 16 dimensions."""
    preface, sections, recipes = PREFACE, SECTIONS, RECIPES
    own_files = "a .npy matrix, or an ann-benchmarks HDF5 file"
    data, quick_data = ("sift", "sentences", "coast", "orb", "dictionary"), ("sift", "coast")
    peers = quick_peers = tuple(name for name in CONTENDERS if name != OURS)

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--metric", choices=["euclidean", "cosine"], help="for your own file")

    def own_data(self, path: Path, options: Namespace) -> Recipe:
        return vectors_in(path, options.metric)

    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> WritesField:
        most = MOST_CLASSIC_ITEMS if dataset.metric in ("hamming", "jaccard") else MOST_ITEMS
        if dataset.metric == "jaccard":
            dataset = corpus.Corpus(dataset.name, dataset.metric)
        return WritesField(
            dataset=dataset,
            chosen_peers=peers,
            pass_seconds=QUICK_PASS_SECONDS if options.quick else PASS_SECONDS,
            stages=Stages(dataset, QUICK_ITEMS if options.quick else most),
        )
