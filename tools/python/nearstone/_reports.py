"""What `compact` and `verify` return."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Footprint:
    """The size of an index. `buckets` are those of lsh, and `leaves` those of a kdtree."""

    count: int
    bytes: int
    buckets: int
    leaves: int


@dataclass(frozen=True)
class CompactSummary:
    """`dropped` counts the items that salvage could not read, and `damage` says what it met."""

    before: Footprint
    after: Footprint
    dropped: int
    damage: list[str]


@dataclass(frozen=True)
class Verdict:
    """True if the index is sound. `count` is the number of items that could be read.

    If `items_are_intact`, `compact` repairs the damage without `salvage`.
    """

    count: int
    bytes: int
    damage: list[str]
    items_are_intact: bool

    @property
    def is_sound(self) -> bool:
        return not self.damage

    def __bool__(self) -> bool:
        return self.is_sound
