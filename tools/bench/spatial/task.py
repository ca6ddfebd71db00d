"""The searches that the spatial suite asks of every contender."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..datasets import Vectors

K = 10


@dataclass(frozen=True)
class Task:
    kind: Literal["nearest", "radius", "box"] = "nearest"
    k: int = K
    reach: float = 0  # The radius, or half the side of a box around the query.
    single: bool = False  # One call for each query, and not one for them all.
    threads: int = 1
    recall: float | None = None
    count: int = 0  # It asks the first so many queries.

    def corners(self, centres: Vectors) -> tuple[Vectors, Vectors]:
        return centres - self.reach, centres + self.reach

    def __str__(self) -> str:
        return f"k = {self.k}" if self.kind == "nearest" else self.kind
