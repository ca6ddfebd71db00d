"""The families suite's data, peers and options."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import recipes
from ..datasets import Dataset, Recipe, codes_in, vectors_in
from ..dense import speed
from ..dense.field import DenseField
from ..dense.host import LEAST_QUERIES
from ..effort import add_recalls
from ..field import PASSES
from ..suite import Suite
from .contenders import BINARY_PEERS, CONTENDERS, LSH_PEERS
from .sections import SECTIONS, TRIALS

PASS_SECONDS, QUICK_PASS_SECONDS = 0.25, 0.03
RECIPES = (
    Recipe("orb", recipes.orb, "hamming"),
    Recipe("signs", recipes.sift_signs, "hamming"),
    Recipe("sentences", recipes.sentences, "cosine"),
    Recipe("fashion-cosine", recipes.fashion, "cosine"),
    Recipe("sift-cosine", recipes.sift, "cosine"),
    Recipe("sift", recipes.sift),
    Recipe("tiny-signs", recipes.tiny_signs, "hamming"),
    Recipe("tiny-cosine", recipes.tiny, "cosine"),
    Recipe("tiny-counts", recipes.tiny_counts),
)
PREFACE = f"""\
Written by `tools/dev bench families`. Every contender is called through Python, in a process of its
own, with the same items and queries; no query is among the items. Contenders take turns, and a
timing is the median of {PASSES} passes. Against a peer, each is timed on one thread, at the fastest
of its settings that reaches the recall shown. That is the average share found of a query's true
neighbours, against brute force, with ties counted as hits. A slow setting's is measured on the
first queries only, {LEAST_QUERIES} or more. IndexBinaryMultiHash is swept over its tables and
flipped bits, as far as it could beat a scan; IndexLSH, rotated and with trained thresholds, over
its refinement factor. Memory is the peak growth of the process's resident size."""


class Families(Suite[DenseField]):
    summary = "bits and hyperplanes against faiss, and the recall of every family"
    examples = """\
  tools/dev bench families --quick
  tools/dev bench families --data orb --sections nearest radius --recalls 0.95
  tools/dev bench families --data codes.npy --metric hamming

The sections nearest, radius and near run on bits, and hyperplane under cosine."""
    preface, sections, recipes = PREFACE, SECTIONS, RECIPES
    own_files = "a .npy matrix (under hamming, of bits packed in uint8), or an HDF5 file"
    data = ("orb", "signs", "sentences", "fashion-cosine", "sift-cosine", "sift")
    quick_data = ("signs", "fashion-cosine")
    peers = (*BINARY_PEERS, *LSH_PEERS)
    quick_peers = ("faiss BinaryFlat", "faiss BinaryMultiHash, keys of 16", "faiss LSH, 256 bits")
    prepare_peers = staticmethod(speed.prepare_peers)

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--metric", choices=list(TRIALS), help="for your own file")
        add_recalls(parser)

    def own_data(self, path: Path, options: Namespace) -> Recipe:
        return codes_in(path) if options.metric == "hamming" else vectors_in(path, options.metric)

    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> DenseField:
        return DenseField(
            dataset=dataset,
            chosen_peers=peers,
            pass_seconds=QUICK_PASS_SECONDS if options.quick else PASS_SECONDS,
            contenders=CONTENDERS.get(dataset.metric, {}),
            recalls=sorted(options.recalls),
        )
