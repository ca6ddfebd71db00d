"""Judges figures against the project's targets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from . import OURS
from .report import Verdict, mebibytes

PROMISED_RECALLS = (0.8, 0.95, 0.99)
RECALL_SHORTFALL = 0.01
OVERHEAD_MIB = 32  # What a process may grow by beyond its budget.
MOST_SIZE = 1.4


def judge_lead(
    what: str, speeds: Mapping[str, float], peers: Sequence[str], least: int = 2
) -> Verdict:
    """Our speed against the best of `peers`. Those without a speed are counted, not hidden."""
    target = f"{least}×"
    measured = [name for name in peers if name in speeds]
    if not measured:
        return Verdict(what, target, "no peer has a figure", None)
    best = max(measured, key=speeds.__getitem__)
    ratio = speeds.get(OURS, 0) / speeds[best]
    lead = f"{ratio:.2f}× {best}"
    if len(measured) < len(peers):
        lead += f", with figures for {len(measured)} of {len(peers)} peers"
    return Verdict(what, target, lead, ratio >= least)


def judge_promise(
    recalls: Mapping[tuple[str, float], float], what: str = "recall asked for"
) -> Verdict:
    """`recalls` are measured ones, by the kind of query and the recall asked for."""
    (query, asked), worst = min(recalls.items(), key=lambda entry: entry[1] - entry[0][1])
    return Verdict(
        what,
        f"at most {RECALL_SHORTFALL} below",
        f"at worst {worst:.4f} for {asked}, at {query}",
        round(asked - worst, 9) <= RECALL_SHORTFALL,
    )


def judge_growth(budget_mib: int, **growth: int) -> Verdict:
    """`growth` is in bytes, by command."""
    most = budget_mib + OVERHEAD_MIB
    return Verdict(
        f"peak resident growth with `--memory {budget_mib}MiB`",
        f"at most {most} MiB",
        ", ".join(f"{mebibytes(size)} MiB to {command}" for command, size in growth.items()),
        max(growth.values()) <= most << 20,
    )


def judge_size(ratio: float) -> Verdict:
    target = f"at most {MOST_SIZE}× the raw vectors"
    return Verdict("size on disk", target, f"{ratio:.2f}×", ratio <= MOST_SIZE)


def judge_false(what: str, count: int) -> Verdict:
    return Verdict(what, "none", f"{count:,}", count == 0)
