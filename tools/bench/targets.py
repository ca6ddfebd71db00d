"""Judges the dense suite's figures against the project's targets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .contenders import OURS
from .report import Verdict, mebibytes

LEAD = 2
RECALL_SHORTFALL = 0.01
BUDGET = "64MiB"
MOST_GROWTH = 96 * 2**20
MOST_SIZE = 1.4


def judge_lead(what: str, speeds: Mapping[str, float], peers: Sequence[str]) -> Verdict:
    """Our speed against the best of `peers`. Those without a speed are counted, not hidden."""
    target = f"{LEAD}×"
    measured = [name for name in peers if name in speeds]
    if not measured:
        return Verdict(what, target, "no peer has a figure", None)
    best = max(measured, key=speeds.__getitem__)
    ratio = speeds.get(OURS, 0) / speeds[best]
    lead = f"{ratio:.2f}× {best}"
    if len(measured) < len(peers):
        lead += f", with figures for {len(measured)} of {len(peers)} peers"
    return Verdict(what, target, lead, ratio >= LEAD)


def judge_promise(recalls: Mapping[tuple[int, float], float]) -> Verdict:
    """`recalls` are measured ones, by k and the recall asked for."""
    (k, asked), worst = min(recalls.items(), key=lambda entry: entry[1] - entry[0][1])
    return Verdict(
        "recall asked for",
        f"at most {RECALL_SHORTFALL} below",
        f"at worst {worst:.4f} for {asked}, at k = {k}",
        round(asked - worst, 9) <= RECALL_SHORTFALL,
    )


def judge_growth(build: int, search: int) -> Verdict:
    return Verdict(
        f"peak resident growth with `--memory {BUDGET}`",
        f"at most {MOST_GROWTH >> 20} MiB",
        f"{mebibytes(build)} MiB to build, {mebibytes(search)} MiB to search",
        max(build, search) <= MOST_GROWTH,
    )


def judge_size(ratio: float) -> Verdict:
    target = f"at most {MOST_SIZE}× the raw vectors"
    return Verdict("size on disk", target, f"{ratio:.2f}×", ratio <= MOST_SIZE)
