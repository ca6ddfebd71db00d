"""Sweeps and times one contender on texts, inside its own process."""

from __future__ import annotations

import gc
import importlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..effort import least_effort
from ..field import Figures
from ..meters import MemoryWatch
from ..worker import CORES, release_of
from .corpus import Corpus
from .peers import Keys, Peer
from .truth import dropped_by, pair_ids, pair_keys, true_pairs

BAND_ROWS = (12, 8, 6, 5, 4, 3, 2, 1)
LONGEST_SIGNATURE = 512
# The cost falls and then rises as bands get shorter, so a sweep ends this far above its best.
HOPELESS = 1.3


def share_found(keys: Keys, true: Keys) -> float:
    return float(np.isin(true, keys).mean()) if len(true) else 1


def false_pairs(keys: Keys, true: Keys) -> int:
    """A repeat is false too."""
    return len(keys) - int(np.isin(true, keys).sum())


class Host:
    def __init__(self, corpus: Corpus, similarity: float, library: str) -> None:
        importlib.import_module(library)  # So it counts as neither time nor memory.
        gc.disable()  # Its sweeps over a peer's many objects would free nothing.
        self.library, self.similarity = library, similarity
        self.texts, self.true = corpus.values(), true_pairs(corpus, similarity)
        self.figures: Figures = {"seconds": 0}
        self.watch = MemoryWatch()

    def version(self) -> str:
        return release_of(self.library)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.figures[name] = time.perf_counter() - start
        self.figures["seconds"] += self.figures[name]
        self.figures["memory"] = self.watch.growth()

    def judged(self, keys: Keys) -> Figures:
        quality = {"recall": share_found(keys, self.true), "false": false_pairs(keys, self.true)}
        return self.figures | quality


class OurHost(Host):
    """A setting is the recall asked for, in thousandths."""

    def __init__(self, corpus: Corpus, similarity: float, folder: Path) -> None:
        super().__init__(corpus, similarity, "nearstone")
        self.folder = folder

    def build(self) -> Any:
        import nearstone

        with self.step("index"):
            return nearstone.build(self.folder, self.texts, threads=CORES)

    def sweep(self, recalls: list[float]) -> list[int | None]:
        index = self.build()

        @cache
        def recall_at(effort: int) -> float:
            pairs = index.join(similarity=self.similarity, recall=effort / 1000)
            return share_found(pair_keys(pairs.left, pairs.right), self.true)

        return [least_effort(recall_at, (50, 1000), recall) for recall in recalls]

    def join(self, effort: int) -> Figures:
        with self.build() as index, self.step("pairs"):
            pairs = index.join(similarity=self.similarity, recall=effort / 1000)
            left, right = pairs.left, pairs.right
        return self.judged(pair_keys(left, right))

    def dedup(self, effort: int) -> Figures:
        """Its recall is the share that it drops of the items that an exact dedup drops."""
        with self.build() as index, self.step("pairs"):
            found = index.dedup(similarity=self.similarity, recall=effort / 1000)
            ids, kept = found.ids, found.kept
        due = np.array(list(dropped_by(self.true)))
        return self.judged(pair_keys(ids, kept)) | {"recall": share_found(ids, due)}


class PeerHost(Host):
    """A setting is a number of bands, and of rows in each."""

    def __init__(self, corpus: Corpus, similarity: float, make: type[Peer]) -> None:
        super().__init__(corpus, similarity, make.library)
        self.peer = make()

    def sweep(self, recalls: list[float]) -> list[tuple[int, int] | None]:
        sets = self.peer.shingle(self.texts)
        # Whether a pair is found does not depend on the other texts.
        paired = np.unique(pair_ids(self.true))
        paired_sets = sets[paired]

        @cache
        def recall_at(bands: int, rows: int) -> float:
            left, right = pair_ids(self.peer.candidates(paired_sets, bands, rows))
            return share_found(pair_keys(paired[left], paired[right]), self.true)

        def cheapest(recall: float) -> tuple[int, int] | None:
            best, least = None, math.inf
            for rows in BAND_ROWS:
                most = LONGEST_SIGNATURE // rows
                # Bands so long that even all of them miss most pairs at the threshold are no use.
                if (1 - self.similarity**rows) ** most > 0.5:
                    continue
                if bands := least_effort(partial(recall_at, rows=rows), (2, most), recall):
                    if (seconds := cost(bands, rows)) > HOPELESS * least:
                        break
                    if seconds < least:
                        best, least = (bands, rows), seconds
            return best

        def cost(bands: int, rows: int) -> float:
            start = time.process_time()  # The choice is cached, so a busy machine must not sway it.
            self.peer.check(sets, self.peer.candidates(sets, bands, rows), self.similarity)
            return time.process_time() - start

        return [cheapest(recall) if len(paired) else (2, BAND_ROWS[0]) for recall in recalls]

    def join(self, setting: tuple[int, int]) -> Figures:
        with self.step("shingles"):
            sets = self.peer.shingle(self.texts)
        with self.step("index"):
            candidates = self.peer.candidates(sets, *setting)
        with self.step("pairs"):
            keys = self.peer.check(sets, candidates, self.similarity)
        return self.judged(keys)
