"""The recalls at which contenders are compared, and the least effort that reaches one."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence

RECALLS, HEADLINE_RECALL = (0.9, 0.95, 0.99), 0.95
# A setting may miss this much less than the target allows and still count as equal to it.
CLOSE_ENOUGH = 0.03


def share(text: str) -> float:
    if 0 < float(text) < 1:
        return float(text)
    raise ArgumentTypeError(f"a recall lies between 0 and 1, and {text} does not")


def add_recalls(parser: ArgumentParser, default: Sequence[float] = RECALLS) -> None:
    parser.add_argument(
        "--recalls", nargs="+", type=share, default=default, help="to compare speeds at"
    )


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
