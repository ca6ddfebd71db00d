"""The spatial suite's data, peers and sections."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path

from .. import recipes
from ..datasets import Dataset, Recipe, points_in
from ..field import PASSES
from ..suite import Suite
from . import settings, versus
from .contenders import IN_MEMORY, LEAF_SIZES, ON_DISK, Rtree
from .field import SpatialField
from .growth import growth
from .large import large
from .truth import CHECKED_QUERIES

PASS_SECONDS, QUICK_PASS_SECONDS = 0.6, 0.05
QUICK_ITEMS = 500_000
RECIPES = (
    Recipe("coast", recipes.coast),
    Recipe("cities", recipes.cities),
    *(Recipe(f"sift{cut}", partial(recipes.sift_cut, cut)) for cut in (3, 8, 16, 50)),
    Recipe("walk", recipes.walk),
)
SECTIONS = {
    "batch": versus.batch,
    "single": versus.single,
    "rtree": versus.rtree,
    "large": large,
    "growth": growth,
    "rules": settings.rules,
    "approximate": settings.approximate,
}
PREFACE = f"""\
Written by `tools/dev bench spatial`. Every contender is called through Python, in a process of its
own, with the same items, queries and threads. Distances are Euclidean, also between latitudes and
longitudes, since the peers have no other for them. The items keep the order of their source; the
queries are held out from them, in random order. Contenders take turns, and a timing is the median
of {PASSES} passes. For each task a peer uses the fastest of its calls and of the leaf sizes
{", ".join(map(str, LEAF_SIZES))} (rtree: {", ".join(map(str, Rtree.leaf_sizes))}). Every exact
answer to the first {CHECKED_QUERIES} queries is checked against brute force. Memory is the peak
growth of the process's resident size as it opens or builds one tree, with the items if it needs
them."""


class Spatial(Suite[SpatialField]):
    summary = "exact neighbours, radius and box with the k-d tree"
    examples = f"""\
  tools/dev bench spatial --quick
  tools/dev bench spatial --data coast sift8 --sections batch single --peers pykdtree
  tools/dev bench spatial --data points.npy

The sections large and growth run on coast, and approximate from \
{settings.APPROXIMATE_DIMENSIONS} dimensions up."""
    preface, sections, recipes = PREFACE, SECTIONS, RECIPES
    own_files = "a .npy matrix"
    data, quick_data = ("coast", "cities", "sift3", "sift8", "sift16", "sift50"), ("coast",)
    peers = quick_peers = (*IN_MEMORY, *ON_DISK)

    def own_data(self, path: Path, options: Namespace) -> Recipe:
        return points_in(path)

    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> SpatialField:
        return SpatialField(
            dataset=dataset.thinned(QUICK_ITEMS) if options.quick else dataset,
            chosen_peers=peers,
            pass_seconds=QUICK_PASS_SECONDS if options.quick else PASS_SECONDS,
        )
