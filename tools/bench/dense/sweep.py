"""Finds the least effort at which a contender reaches a recall."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..effort import least_effort
from ..files import read_json, write_json
from ..worker import Worker
from .contender import K
from .field import DenseField
from .host import LEAST_QUERIES

# A slow contender's recall is measured on as many queries as it answers in this time.
SECONDS_A_SETTING = 2.0


@dataclass(frozen=True)
class Setting:
    effort: int
    variant: int
    recall: float


class Sweep:
    """The recall of each setting tried, kept beside the index until that is built again.

    No speed is kept: that depends on the moment, and is measured in every run.
    """

    def __init__(self, field: DenseField, name: str, worker: Worker) -> None:
        self.worker, self.truth, self.radius = worker, field.truth, field.radius
        self.path = field.sweep_file(name)
        self.contender = field.contenders[name].on(field.folder(name), field.dataset)
        self.known = read_json(self.path) or {"queries": self.affordable_queries(), "recalls": {}}
        self.query_count: int = self.known["queries"]

    def affordable_queries(self) -> int:
        cheapest = (self.contender.efforts[0], self.contender.variants[0])
        self.worker.call("answers", *cheapest, 10)  # The first queries may load the index.
        rate: float = self.worker.call("time_single", *cheapest)["rate"]
        return min(len(self.truth.queries), max(LEAST_QUERIES, int(rate * SECONDS_A_SETTING)))

    def key(self, effort: int, variant: int) -> str:
        within = "" if self.radius is None else f", radius {self.radius}"
        return f"effort {effort}, variant {variant}{within}"

    def recall(self, effort: int, variant: int) -> float:
        recalls: dict[str, float] = self.known["recalls"]
        if (key := self.key(effort, variant)) not in recalls:
            answers = self.worker.call("answers", effort, variant, self.query_count)
            recalls[key] = self.truth.recall(answers, K, self.radius)
            write_json(self.path, self.known)
        return recalls[key]

    def candidates(self, target: float) -> Iterator[Setting]:
        """The cheapest setting of each variant that reaches the target."""
        for variant in self.contender.variants:
            recall_at = partial(self.recall, variant=variant)
            lowest, highest = efforts = self.contender.efforts_of(variant)
            effort = least_effort(recall_at, efforts, target) if lowest <= highest else None
            if effort is not None:
                yield Setting(effort, variant, recall_at(effort))
