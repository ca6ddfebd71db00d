"""The section on how the pages that a thin box reads grow with the number of items."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import OURS
from ..datasets import Vectors
from ..plots import Curve, Plot
from ..report import Finding, Verdict, table
from ..worker import Worker, WorkerError, release_of, scratch_folder
from .field import SpatialField
from .large import SOURCES
from .reads import Reader

MOST_ITEMS = 10_000_000
SHARES = (0.01, 0.03, 0.1, 0.3, 1)
BOXES = 100
HITS = 10
# By dimensions: the name of the bound, and the pages that it allows before any output.
BOUNDS: dict[int, tuple[str, Callable[[float], float]]] = {
    1: ("log n + output", lambda leaves: 1 + math.log2(leaves)),
    2: ("√n + output", math.sqrt),
}


@dataclass(frozen=True)
class Cost:
    """Means over the boxes."""

    items: int
    leaves: int
    hits: float
    pages: float

    def bound(self, dimensions: int) -> float:
        """Pages are what is counted, so n and the output are in leaves too."""
        return BOUNDS[dimensions][1](self.leaves) + self.hits * self.leaves / self.items


def thin_boxes(points: Vectors) -> tuple[Vectors, Vectors, list[int]]:
    """Slabs across the whole space, along each axis in turn, and how many points each holds."""
    random, dimensions = np.random.default_rng(1), points.shape[1]
    lows, highs = np.full((BOXES, dimensions), -np.inf), np.full((BOXES, dimensions), np.inf)
    columns, hits = np.sort(points.T), []
    for box, first in enumerate(random.integers(len(points) - HITS, size=BOXES)):
        axis = box % dimensions
        column = columns[axis]
        lows[box, axis], highs[box, axis] = low, high = column[[first, first + HITS - 1]]
        hits.append(int(column.searchsorted(high, "right") - column.searchsorted(low, "left")))
    return lows, highs, hits


def measure(points: Vectors) -> Cost:
    import nearstone

    lows, highs, true = thin_boxes(points)
    with scratch_folder() as scratch:
        nearstone.build(scratch / "index", points).close()
        with Worker(partial(Reader, scratch / "index")) as reader:
            hits, pages, leaves = reader.call("boxes", lows, highs)
    if hits != true:
        raise WorkerError(f"a thin box among {len(points):,} points has the wrong number of hits")
    return Cost(len(points), leaves, float(np.mean(hits)), float(np.mean(pages)))


def judge_pages(name: str, dimensions: int, first: Cost, last: Cost) -> Verdict:
    grown, allowed = last.pages / first.pages, last.bound(dimensions) / first.bound(dimensions)
    return Verdict(
        f"pages read by a thin box, {name}, from {first.items:,} to {last.items:,} items",
        f"grow at most {allowed:.2f}×, as {BOUNDS[dimensions][0]} does",
        f"{grown:.2f}×",
        grown <= allowed,
    )


def growth(field: SpatialField) -> Finding | None:
    if field.dataset.name not in SOURCES:
        return None
    random, items = np.random.default_rng(1), field.dataset.items()
    shuffled = items[random.permutation(len(items))[:MOST_ITEMS]]
    series: dict[str, Vectors] = {
        "2-D": shuffled,
        "2-D, uniform": random.random(shuffled.shape),
        "1-D": shuffled[:, :1],
    }
    field.versions.add(release_of(OURS))
    rows, verdicts, panels = [], [], {}
    for name, points in series.items():
        dimensions = points.shape[1]
        costs = [measure(points[: round(share * len(points))]) for share in SHARES]
        # The bound has no constant of its own, so it starts where the measurements do.
        scale = costs[0].pages / costs[0].bound(dimensions)
        bounds = [(cost.items, scale * cost.bound(dimensions)) for cost in costs]
        rows += [
            [
                name,
                f"{c.items:,}",
                f"{c.leaves:,}",
                *(f"{x:,.1f}" for x in (c.hits, c.pages, bound)),
            ]
            for c, (_, bound) in zip(costs, bounds, strict=True)
        ]
        verdicts.append(judge_pages(name, dimensions, costs[0], costs[-1]))
        panels[f"{name}, against {BOUNDS[dimensions][0]}"] = [
            Curve(OURS, [(cost.items, cost.pages) for cost in costs], look=0),
            Curve("the bound", bounds, look=1, dashed=True),
        ]
    about = (
        f"Each of {BOXES} boxes, on a handle of its own, spans the whole space in one dimension "
        f"and holds {HITS} items, more where they tie. The items are random samples of the data, "
        "of synthetic uniform points, where a box crosses the most leaves, and of the data's first "
        "coordinate. The bound counts n and the output in leaves, and is scaled to meet the "
        "smallest size."
    )
    header = ["points", "items", "leaves", "hits", "pages read", "the bound"]
    plot = Plot("Pages read against items", "items", "log", "pages read by a thin box", panels)
    return Finding("Cost as the data grows", [about, table(header, rows)], verdicts, plot)
