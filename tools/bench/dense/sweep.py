"""Finds the least effort at which a contender reaches a recall."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..files import read_json, write_json
from ..worker import Worker
from .contenders import CONTENDERS, K
from .field import DenseField
from .host import index_folder, sweep_path

# A slow contender's recall is measured on as many queries as it answers in this time.
SECONDS_A_SETTING = 2.0
LEAST_QUERIES = 100
# A setting may miss this much less than the target allows and still count as equal to it.
CLOSE_ENOUGH = 0.03


@dataclass(frozen=True)
class Setting:
    effort: int
    variant: int
    recall: float


def least_effort(
    recall_at: Callable[[int], float], efforts: tuple[int, int], target: float
) -> int | None:
    """Doubles, then bisects. None if the target is out of reach."""
    lowest, highest = efforts
    short, enough = lowest - 1, lowest
    while recall_at(enough) < target:
        # The highest efforts are the slowest to try, and quantised scores level off well before.
        levelled_off = enough >= 16 * lowest and (
            recall_at(enough) - recall_at(short) < (target - recall_at(enough)) / 10
        )
        if enough == highest or levelled_off:
            return None
        short, enough = enough, min(2 * enough, highest)
    while enough - short > 1 and recall_at(enough) - target > CLOSE_ENOUGH * (1 - target):
        middle = (short + enough) // 2
        short, enough = (middle, enough) if recall_at(middle) < target else (short, middle)
    return enough


class Sweep:
    """The recall of each setting tried, kept beside the index until that is built again.

    No speed is kept: that depends on the moment, and is measured in every run.
    """

    def __init__(self, field: DenseField, name: str, worker: Worker) -> None:
        self.worker, self.truth = worker, field.truth
        folder = index_folder(name, field.dataset)
        self.path = sweep_path(folder)
        self.contender = CONTENDERS[name].make(folder, self.truth.metric, *self.truth.items.shape)
        self.known = read_json(self.path) or {"queries": self.affordable_queries(), "recalls": {}}
        self.query_count: int = self.known["queries"]

    def affordable_queries(self) -> int:
        cheapest = (self.contender.efforts[0], self.contender.variants[0])
        self.worker.call("answers", *cheapest, 10)  # The first queries may load the index.
        rate: float = self.worker.call("time_single", *cheapest)["rate"]
        return min(len(self.truth.queries), max(LEAST_QUERIES, int(rate * SECONDS_A_SETTING)))

    def recall(self, effort: int, variant: int) -> float:
        recalls: dict[str, float] = self.known["recalls"]
        key = f"effort {effort}, variant {variant}"
        if key not in recalls:
            answers = self.worker.call("answers", effort, variant, self.query_count)
            recalls[key] = self.truth.recall(answers, K)
            write_json(self.path, self.known)
        return recalls[key]

    def candidates(self, target: float) -> list[Setting]:
        """The cheapest setting of each variant that reaches the target."""
        settings = []
        for variant in self.contender.variants:
            recall_at = partial(self.recall, variant=variant)
            effort = least_effort(recall_at, self.contender.efforts, target)
            if effort is not None:
                settings.append(Setting(effort, variant, recall_at(effort)))
        return settings
