"""Compares an index that was grown, replaced or compacted with a fresh build of its items."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from .. import OURS
from ..datasets import Dataset
from ..field import Figures, note
from ..promise import K
from ..report import Finding, Verdict, mebibytes, table
from ..sets.corpus import Corpus
from ..sets.truth import TextTruth
from ..targets import PROMISED_RECALLS, judge_false, judge_promise
from ..truth import Distances, Truth
from ..worker import CORES, Worker, release_of, scratch_folder
from .field import BATCH, WritesField
from .twins import QUERIES_AT_ONCE, Twins, radius_for

LEAST_SHARE = 0.8
COMPACTED_SLACK = 0.05
Asked = float | None  # None is an exact search.


class PointTruth(Truth):
    """Subtracts coordinates: squared norms would drown the gaps between close points."""

    def measure(self, rows: slice, ids: NDArray[Any]) -> Distances:
        return np.asarray(cdist(self.queries[rows], self.items[ids], self.dataset.metric))


@dataclass(frozen=True)
class State:
    """One index at one moment. The mappings are by the recall asked for."""

    name: str
    recalls: dict[Asked, float]
    speeds: dict[Asked, Figures]
    size: int | None

    def share(self, asked: Asked) -> float:
        return self.speeds[asked]["share"]


class Comparison:
    """Measures the states of a history, each beside the same fresh build."""

    def __init__(self, field: WritesField, dataset: Dataset, twins: Worker) -> None:
        self.field, self.dataset, self.twins = field, dataset, twins
        self.structure: str = twins.call("structure")
        self.exact = self.structure == "kdtree"
        self.asked: tuple[Asked, ...] = (None,) if self.exact else PROMISED_RECALLS
        self.radius = radius_for(dataset)
        judge = TextTruth if isinstance(dataset, Corpus) else PointTruth if self.exact else Truth
        self.truth = judge(dataset)
        self.false_hits = 0
        self.fresh = State("fresh build", self.recalls("fresh"), {}, twins.call("size", "fresh"))
        self.states: list[State] = []
        self.remarks: list[str] = []

    def recall(self, twin: str, asked: Asked) -> float:
        answers = self.twins.call("answers", twin, asked)
        self.false_hits += self.truth.false_hits(answers, self.radius)
        return self.truth.recall([ids for ids, _ in answers], K, self.radius)

    def recalls(self, twin: str) -> dict[Asked, float]:
        return {asked: self.recall(twin, asked) for asked in self.asked}

    def matching(self, asked: Asked) -> Asked:
        """What to ask of the aged index, for it to find as much as the fresh build does."""
        if asked is None or self.structure != "learned":  # Only that one is calibrated.
            return asked
        choices: list[float] = (1 - (1 - asked) * np.geomspace(2, 0.5, 64)).tolist()
        due = self.fresh.recalls[asked]
        return choices[bisect_left(choices[:-1], due, key=partial(self.recall, "aged"))]

    def measure(
        self, name: str, seconds: float, size: int | None = None, matched: bool = False
    ) -> None:
        note(f"  {name}")
        recalls = self.recalls("aged")
        asks = {a: {"aged": self.matching(a) if matched else a, "fresh": a} for a in self.asked}
        timed = self.field.take_turns(
            [(OURS, asked) for asked in self.asked],
            lambda _, asked: self.twins.call("race", asks[asked], seconds / len(self.asked)),
        )
        self.states.append(State(name, recalls, {a: timed[OURS, a] for a in self.asked}, size))

    def measure_reopened(self, name: str, seconds: float, matched: bool = False) -> None:
        self.twins.call("reopen", "aged")
        self.measure(name, seconds, self.twins.call("size", "aged"), matched)

    def follow(self, history: str, writes: Figures) -> None:
        """Measures through the handle that has just written, and then through a new one."""
        self.remarks.append(
            f"{history.capitalize()}: {writes['rate']:,.0f} rows a second in unsynced batches of "
            f"{BATCH:,}, upkeep included; the longest call took {writes['longest']:.2f} s, and "
            f"{writes['since_build']:,} rows came after the index was last built."
        )
        self.measure(f"{history}, still open", self.field.pass_seconds)
        self.measure_reopened(f"{history}, reopened", self.field.pass_seconds)

    def judge_recall(self, history: str) -> Verdict:
        what = f"recall of `{self.structure}`, {history}"
        recalls = {(s.name, a or 1.0): s.recalls[a] for s in self.states for a in self.asked}
        if not self.exact:
            return judge_promise(recalls, what)
        worst = min(recalls.values())
        return Verdict(what, "exact", f"at worst {worst:.4f}", worst == 1)

    def judge_speed(self, history: str, least: float) -> Verdict:
        worst = min(state.share(asked) for state in self.states for asked in self.asked)
        target = f"{least:.0%} of a fresh build's"
        return Verdict(f"speed, {history}", target, f"at worst {worst:.1%}", worst >= least)

    def cells(self, state: State) -> list[str]:
        def speed(asked: Asked) -> str:
            if state is self.fresh:
                return f"{self.states[-1].speeds[asked]['fresh_rate']:,.0f}/s"
            return f"{state.share(asked):.0%}"

        figures = (f"{state.recalls[asked]:.3f} at {speed(asked)}" for asked in self.asked)
        return [state.name, *figures, mebibytes(state.size) if state.size else ""]

    def finding(self, title: str, history: str, least_share: float = LEAST_SHARE) -> Finding:
        self.field.versions.add(release_of(OURS))
        task, judged = f"k = {K}", self.truth.query_count
        if self.radius is not None:
            task, judged = f"radius {self.radius}", int((self.truth.counts(self.radius) > 0).sum())
        about = (
            f"`{self.structure}` on {self.dataset.extent()}, {task}. Recall, of {judged:,} queries "
            "with a neighbour, and speed as a share of the fresh build's, in batches of "
            f"{QUERIES_AT_ONCE} on {CORES} threads."
        )
        asked = (f"asked for {recall}" if recall else "exact" for recall in self.asked)
        figures = table(["index", *asked, "MiB"], map(self.cells, [self.fresh, *self.states]))
        verdicts = [
            self.judge_recall(history),
            self.judge_speed(history, least_share),
            judge_false(f"false hits, {history}", self.false_hits),
        ]
        return Finding(title, [about, figures, *self.remarks], verdicts)


@contextmanager
def comparing(field: WritesField, dataset: Dataset, folder: Path) -> Iterator[Comparison]:
    with Worker(partial(Twins, dataset, folder)) as twins:
        yield Comparison(field, dataset, twins)
        twins.call("close", "aged")


def grown(field: WritesField) -> Finding:
    with scratch_folder() as folder, comparing(field, field.stages.sample(), folder) as comparison:
        comparison.follow("grown", comparison.twins.call("grow", False))
        if comparison.exact:
            comparison.follow("grown in sorted order", comparison.twins.call("grow", True))
    return comparison.finding("Grown from empty", "grown")


def replaced(field: WritesField) -> Finding:
    folder = field.kept.enter_context(scratch_folder())
    with comparing(field, field.stages.after(), folder) as comparison:
        comparison.follow("replaced", comparison.twins.call("replace", field.stages.before()))
    field.replaced = folder / "aged"
    return comparison.finding("Every item replaced", "replaced")


def compacted(field: WritesField) -> Finding:
    with scratch_folder() as folder, comparing(field, field.stages.after(), folder) as comparison:
        if field.replaced:
            comparison.twins.call("adopt", field.replaced)
        else:
            comparison.twins.call("replace", field.stages.before())
        seconds = comparison.twins.call("compact")
        # Its target is close to the noise, so it gets longer passes.
        comparison.measure_reopened("compacted", 2 * field.pass_seconds, matched=True)
        ratio = comparison.twins.call("size", "aged") / comparison.twins.call("size", "fresh")
    comparison.remarks.append(
        f"Compacting took {seconds:.1f} s. Speeds are compared at equal measured recall."
    )
    finding = comparison.finding("Replaced, then compacted", "compacted", 1 - COMPACTED_SLACK)
    most = 1 + COMPACTED_SLACK
    finding.verdicts.append(
        Verdict("size, compacted", f"at most {most}× a fresh build", f"{ratio:.3f}×", ratio <= most)
    )
    return finding
