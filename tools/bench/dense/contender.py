"""What the benchmark asks of an index of dense vectors."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from ..datasets import Dataset, Vectors

K = 10
Search = Callable[[Any], Any]


@dataclass
class Contender:
    """One index. `effort`, a whole number, buys recall; `variants` are further query settings."""

    folder: Path
    metric: str
    count: int
    dimensions: int
    _: KW_ONLY
    radius: float | None = None  # In place of K; only nearstone and the peers on bits heed it.
    # Integers by name, one for each item. Only nearstone, zvec and LanceDB store them.
    attributes: Mapping[str, Any] = field(default_factory=dict)

    library: ClassVar[str]
    efforts: ClassVar[tuple[int, int]] = (K, 1024)
    variants: ClassVar[tuple[int, ...]] = (0,)
    # The processor time after which a setting's recall is judged on the queries answered so far.
    patience: ClassVar[float] = math.inf

    @property
    def cosine(self) -> bool:
        return self.metric == "cosine"

    @property
    def lists(self) -> int:
        """Inverted lists for an IVF index: the low end of faiss's guideline, 4√n."""
        return min(int(4 * math.sqrt(self.count)), self.count // 40)

    def efforts_of(self, variant: int) -> tuple[int, int]:
        return self.efforts

    def load_library(self) -> None:
        """Called first, so that importing counts as neither time nor memory."""
        importlib.import_module(self.library)

    def build(self, items: Vectors) -> None:
        raise NotImplementedError

    def open(self, memory: int | None) -> None:
        """`memory` is set in disk mode only."""
        raise NotImplementedError

    def single(self, effort: int, variant: int) -> Search:
        """A function from one query to whatever the library returns."""
        raise NotImplementedError

    def batch(self, effort: int, variant: int) -> Search:
        """A function from a matrix of queries, on one thread."""
        search = self.single(effort, variant)
        return lambda queries: [search(query) for query in queries]

    def ids(self, result: Any) -> Any:
        """The ids in a result of `single`; not timed."""
        return result


@dataclass(frozen=True)
class Entry:
    make: Callable[..., Contender]
    # "persistent" and "memory" run warm and "disk" in disk mode; "ours" runs in both.
    group: str
    exact: bool = False
    # The Python environment that holds it: diskannpy pins an old NumPy.
    environment: str = "bench"
    index: str = ""  # The name of its cached index, if that is not its own.

    def on(self, folder: Path, dataset: Dataset, radius: float | None = None) -> Contender:
        return self.make(folder, dataset.metric, *dataset.items().shape, radius=radius)
