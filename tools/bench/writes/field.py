"""One data set's stages, and what the sections of the writes suite share of them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..field import Field
from .stages import Stages

BATCH = 1000


@dataclass(kw_only=True)
class WritesField(Field):
    stages: Stages
    # The closed index whose every item was replaced, once a section has made it.
    replaced: Path | None = None
