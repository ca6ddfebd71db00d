"""Makes collections of texts from packaged material, and keeps them as data sets."""

from __future__ import annotations

import gzip
import html
import re
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..datasets import LEAST_ITEMS, QUERY_COUNT, Dataset, Split, Vectors, draw_rows

KERNEL_DOCS = Path("/usr/share/doc/linux-doc-6.1")
LEAST_WORDS = 8  # Shorter paragraphs of the dictionary are mostly its formulas.


@dataclass(frozen=True)
class Corpus(Dataset):
    """Its arrays are the bytes of UTF-8 texts, each followed by a NUL."""

    # Only the first so many items count. Thinning them would part the near-duplicates.
    most: int | None = None

    def values(self) -> list[str]:
        return unpacked(self.items())[: self.most]

    def query_values(self) -> list[str]:
        return unpacked(self.queries())

    def raw_bytes(self) -> int:
        return sum(len(text.encode()) for text in self.values())

    def extent(self) -> str:
        return f"{len(self.values()):,} texts, {self.raw_bytes() / 1e6:,.1f} MB"


def unpacked(array: Vectors) -> list[str]:
    return array.tobytes().decode().split("\0")[:-1]


def packed(texts: Iterable[str]) -> Vectors:
    joined = "".join(text.replace("\0", " ") + "\0" for text in texts)
    return np.frombuffer(joined.encode(), np.uint8)


def hold_out_texts(texts: Sequence[str]) -> Split:
    """The items keep their order."""
    items, queries = draw_rows(len(texts), QUERY_COUNT, None)
    return packed(texts[row] for row in sorted(items)), packed(texts[row] for row in queries)


def unzipped(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode(errors="replace")


def article_of(page: Path) -> str:
    """What a reader sees of a rendered page, without its navigation."""
    body = page.read_text().partition('<div itemprop="articleBody">')[2].partition("<footer>")[0]
    return html.unescape(re.sub(r"<[^>]*>", "", body))


def documents() -> Split:
    """Each of the kernel's documents is followed by its rendered page, if it has one."""
    texts, sources = [], KERNEL_DOCS / "Documentation"
    for path in sorted(sources.rglob("*.gz")):
        if path.name.endswith((".rst.gz", ".txt.gz", ".yaml.gz")) and not path.is_symlink():
            texts.append(unzipped(path))
            page = KERNEL_DOCS / "html" / f"{path.relative_to(sources)}".replace(".rst.gz", ".html")
            if page.suffix == ".html" and page.exists():
                texts.append(article_of(page))
    listing = subprocess.check_output(["dpkg", "-L", "manpages-dev"], text=True)
    manual = (Path(line) for line in sorted(listing.splitlines()) if line.endswith(".gz"))
    texts += [unzipped(path) for path in manual if not path.is_symlink()]
    return hold_out_texts(texts)


def dictionary() -> Split:
    """Its paragraphs, each once. Many quote the same passage or define related words alike."""
    paragraphs = re.split(r"\n\s*\n", unzipped(Path("/usr/share/dictd/gcide.dict.dz")))
    return hold_out_texts([p for p in dict.fromkeys(paragraphs) if len(p.split()) >= LEAST_WORDS])


def babble() -> Split:
    """Synthetic, for the smoke run: groups of four texts that differ in more and more words."""
    random, texts = np.random.default_rng(1), []
    for original in random.integers(5000, size=(650, 40)):
        for changed in (0, 0.02, 0.05, 0.1):
            words = np.where(random.random(40) < changed, random.integers(5000, size=40), original)
            texts.append(" ".join(f"w{word}" for word in words))
    return hold_out_texts(texts)


def read_lines(path: Path) -> Split:
    texts = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    if len(texts) < LEAST_ITEMS:
        raise ValueError(f"expected {LEAST_ITEMS:,} lines or more, not {len(texts):,}")
    return hold_out_texts(texts)
