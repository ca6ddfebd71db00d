"""The sets suite's data, peers and sections."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..datasets import Dataset, Recipe, cached_name
from ..effort import HEADLINE_RECALL, add_recalls
from ..field import PASSES
from ..promise import Trial, promise
from ..report import Finding
from ..suite import Suite
from ..worker import CORES
from . import corpus, versus
from .corpus import Corpus
from .field import SetsField
from .large import large
from .peers import PEERS
from .truth import TextTruth

PASS_SECONDS, QUICK_PASS_SECONDS = 0.25, 0.03
QUICK_BYTES = 15_000_000
# Synthetic text is at most so many bytes, and so many times its source.
LARGEST, QUICK_LARGEST = (2_000_000_000, 50), (100_000_000, 10)
RADIUS = 0.7
RECIPES = (
    Recipe("documents", corpus.documents, "jaccard"),
    Recipe("dictionary", corpus.dictionary, "jaccard"),
    Recipe("babble", corpus.babble, "jaccard"),
)
PREFACE = f"""\
Written by `tools/dev bench sets`. Texts are compared by their runs of three words, and the truth
comes from a product of sparse matrices of those. Every contender is called through Python, in a
process of its own, on {CORES} threads; datasketch itself can use only one. Contenders take turns,
and a timing is the median of {PASSES} passes. Each is timed at the fastest of its settings that
finds the share of the true pairs shown. The peers take shingles, not text, and give candidates, so
both get the same NumPy code, which hashes shingles without making an object for any word, and
SciPy's exact check. The rows marked plain use Python's sets of strings instead, and the peer's own
hashing; no target is judged by them. Memory is the peak growth of the process's resident size."""


def recall(field: SetsField) -> Finding:
    spaces = (replace(field.dataset, metric=metric) for metric in ("jaccard", "weighted_jaccard"))
    return promise(field, [Trial("minhash", data, data, RADIUS) for data in spaces], TextTruth)


SECTIONS = {"duplicates": versus.duplicates, "recall": recall, "large": large}


class Sets(Suite[SetsField]):
    summary = "near-duplicate texts, against datasketch and rensa"
    examples = """\
  tools/dev bench sets --quick
  tools/dev bench sets --data dictionary --sections duplicates --peers rensa --recalls 0.9 0.99
  tools/dev bench sets --data lines.txt

The section large runs on documents."""
    preface, sections, recipes = PREFACE, SECTIONS, RECIPES
    own_files = "a UTF-8 file with a text on each line"
    data, quick_data = ("documents", "dictionary"), ("documents",)
    peers = quick_peers = tuple(PEERS)
    prepare_peers = staticmethod(versus.prepare_peers)

    def add_options(self, parser: ArgumentParser) -> None:
        add_recalls(parser, [HEADLINE_RECALL])

    def own_data(self, path: Path, options: Namespace) -> Recipe:
        return Recipe(cached_name(path, "texts"), partial(corpus.read_lines, path), "jaccard")

    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> SetsField:
        texts = Corpus(dataset.name, dataset.metric)
        if options.quick:
            texts = replace(texts, most=texts.items()[:QUICK_BYTES].tobytes().count(0))
        most, multiple = QUICK_LARGEST if options.quick else LARGEST
        return SetsField(
            dataset=texts,
            chosen_peers=peers,
            pass_seconds=QUICK_PASS_SECONDS if options.quick else PASS_SECONDS,
            recalls=sorted(options.recalls),
            largest_bytes=min(most, multiple * texts.raw_bytes()),
        )
