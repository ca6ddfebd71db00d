"""The section on deduplicating far more text than the memory budget holds."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import OURS
from ..command import Outcome, run_command
from ..field import note
from ..report import Finding, Verdict, mebibytes, table
from ..targets import judge_false, judge_growth, judge_promise
from ..worker import release_of, scratch_folder
from .field import SetsField
from .shingles import plain_shingles

# The data from which the text is derived: the real one, and the smoke run's.
SOURCES = ("documents", "babble")
BUDGET_MIB = 256
SIMILARITY, RECALL = 0.8, 0.95
SHARES = (0.25, 0.5, 1)  # Of the largest size.
PIECE_WORDS, PIECES = 12, 24
PLANTED_SHARE = 0.1
BYTES_AN_EQUAL_ITEM = 20_000  # Of the largest size: 100,000 in 2 GB.
EQUAL_TEXT = "This page was left blank on purpose, as were very many others, word for word alike."
CHECKED = 2000
MOST_SLOWDOWN = 1.25


def pieces_of(texts: Sequence[str]) -> list[str]:
    words = " ".join(texts).split()
    runs = (words[start : start + PIECE_WORDS] for start in range(0, len(words), PIECE_WORDS))
    return list(dict.fromkeys(map(" ".join, runs)))


class Synthetic:
    """Texts of random pieces. Some copy another but for one or two pieces, and some are equal."""

    def __init__(self, pieces: list[str], size: int, equal_count: int) -> None:
        random, self.pieces = np.random.default_rng(1), pieces
        lengths = np.array([len(piece.encode()) + 1 for piece in pieces])
        count = round((size - equal_count * len(EQUAL_TEXT)) / (PIECES * lengths.mean()))
        self.choices = random.integers(len(pieces), size=(count + equal_count, PIECES))
        planted = int(PLANTED_SHARE * count)
        cuts = np.cumsum([equal_count, planted, planted])
        equal, self.originals, self.copies, _ = np.split(
            random.permutation(len(self.choices)), cuts
        )
        self.equal = set(equal.tolist())
        self.choices[self.copies] = self.choices[self.originals]
        changed = random.integers(PIECES, size=(2, planted))
        self.choices[self.copies, changed] = random.integers(len(pieces), size=(2, planted))

    def text(self, row: int) -> str:
        if row in self.equal:
            return EQUAL_TEXT
        return " ".join(map(self.pieces.__getitem__, self.choices[row].tolist()))

    def alike(self, one: int, other: int) -> bool:
        first, second = (set(plain_shingles(self.text(row))) for row in (one, other))
        return len(first & second) / len(first | second) >= SIMILARITY


@dataclass(frozen=True)
class Run:
    texts: int
    size: int
    build: Outcome
    dedup: Outcome
    recall: float  # Of the planted pairs.
    equal_dropped: int
    false: int

    @property
    def seconds(self) -> float:
        return self.build.seconds + self.dedup.seconds


def run(synthetic: Synthetic) -> Run:
    count, limit = len(synthetic.choices), ("--memory", f"{BUDGET_MIB}MiB")
    with scratch_folder() as scratch:
        source, index = scratch / "texts.txt", scratch / "index"
        with source.open("w", encoding="utf-8") as file:
            file.writelines(f"{synthetic.text(row)}\n" for row in range(count))
        size = source.stat().st_size
        os.sync()
        built = run_command("build", index, source, "--input-format", "text", *limit)
        options = ("--similarity", str(SIMILARITY), "--recall", str(RECALL))
        found = run_command("dedup", index, *options, *limit)
    kept = {row["id"]: row["kept"] for row in map(json.loads, found.output.splitlines())}
    planted = zip(synthetic.originals[:CHECKED].tolist(), synthetic.copies.tolist(), strict=False)
    recall = float(np.mean([max(pair) in kept for pair in planted if synthetic.alike(*pair)]))
    others = [row for row in kept if row not in synthetic.equal]
    checked = others[:: len(others) // CHECKED + 1]
    false = sum(not synthetic.alike(row, kept[row]) for row in checked)
    first = min(synthetic.equal)
    equal_dropped = sum(kept.get(row) == first for row in synthetic.equal)
    return Run(count, size, built, found, recall, equal_dropped, false)


def large(field: SetsField) -> Finding | None:
    if field.dataset.name not in SOURCES:
        return None
    pieces, equal = pieces_of(field.dataset.values()), field.largest_bytes // BYTES_AN_EQUAL_ITEM
    at_rest, runs = run_command("--version").peak_bytes, []
    for share in SHARES:
        note(f"  {share * field.largest_bytes / 1e6:,.0f} MB")
        runs.append(run(Synthetic(pieces, int(share * field.largest_bytes), equal)))
    field.versions.add(release_of(OURS))

    about = (
        f"Synthetic texts, each of {PIECES} random runs of {PIECE_WORDS} words from the items. "
        f"In the file, {PLANTED_SHARE:.0%} are changed copies of another, and {equal:,} more are "
        f"equal. `nearstone build` and `nearstone dedup --similarity {SIMILARITY}` run once on "
        f"each size, with `--memory {BUDGET_MIB}MiB`. Peaks are whole resident sizes, of which "
        f"`nearstone --version` has {mebibytes(at_rest)} MiB. Up to {CHECKED:,} planted pairs and "
        "as many reported rows are checked against their shingles."
    )
    header = ["MB", "texts", "build, seconds", "peak, MiB", "dedup, seconds", "peak, MiB"]
    rows = (
        [
            f"{done.size / 1e6:,.0f}",
            f"{done.texts:,}",
            *(
                cell
                for outcome in (done.build, done.dedup)
                for cell in (f"{outcome.seconds:,.1f}", mebibytes(outcome.peak_bytes))
            ),
            f"{done.seconds / done.size * 1e9:,.1f}",
            f"{done.recall:.3f}",
        ]
        for done in runs
    )
    figures = table([*header, "seconds a GB", "planted pairs found"], rows)
    return Finding("Larger than memory", [about, figures], judge(runs, at_rest, equal))


def judge(runs: Sequence[Run], at_rest: int, equal: int) -> list[Verdict]:
    least, most = runs[0], runs[-1]
    slowdown = (most.seconds / most.size) / (least.seconds / least.size)
    dropped = min(done.equal_dropped for done in runs)
    return [
        judge_growth(
            BUDGET_MIB,
            build=max(done.build.peak_bytes for done in runs) - at_rest,
            dedup=max(done.dedup.peak_bytes for done in runs) - at_rest,
        ),
        Verdict(
            f"time a byte at {most.size / 1e6:,.0f} MB, against that at {least.size / 1e6:,.0f} MB",
            f"at most {MOST_SLOWDOWN}×",
            f"{slowdown:.2f}×",
            slowdown <= MOST_SLOWDOWN,
        ),
        Verdict(
            f"dropped of {equal:,} equal texts", "all but one", f"{dropped:,}", dropped == equal - 1
        ),
        judge_promise(
            {(f"{done.size / 1e6:,.0f} MB", RECALL): done.recall for done in runs},
            "planted pairs found",
        ),
        judge_false("false rows among those checked", sum(done.false for done in runs)),
    ]
