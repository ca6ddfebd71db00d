"""The race from raw text to verified duplicates."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .. import OURS
from ..effort import HEADLINE_RECALL
from ..field import Figures, note
from ..report import Finding, Verdict, mebibytes, table
from ..targets import judge_false, judge_lead
from .field import SetsField
from .peers import PLAIN_PEERS
from .truth import dropped_by, true_pairs

SIMILARITIES = (0.8, 0.5)
LEADS = {"datasketch": 20, "rensa": 2}
STEPS = {"shingles": "shingling", "index": "index", "pairs": "join or check"}
HEADER = ["setting", "recall", "seconds", "× nearstone's", *STEPS.values(), "memory, MiB"]
ABOUT = """\
Seconds from a list of strings to arrays of pairs, and the steps in them. Under index, nearstone
shingles the texts and writes them with their index to disk; a peer makes signatures and finds
candidates in memory, so that column is a peer's time without shingling and checking. A dedup runs
at the join's setting, and its recall is the share that it drops of the texts that an exact one
drops. The peers are not charged for choosing among their pairs what to drop."""


def row(label: str, setting: Any, figures: Figures, ours: float | None) -> list[str]:
    asked = isinstance(setting, int)
    return [
        label,
        f"`recall` {setting / 1000}" if asked else "{} bands of {}".format(*setting),
        f"{figures['recall']:.3f}",
        f"{figures['seconds']:.2f}",
        f"{figures['seconds'] / ours:.2f}" if ours else "",
        *(f"{figures[step]:.2f}" if step in figures else "" for step in STEPS),
        mebibytes(figures["memory"]),
    ]


def judge_leads(similarity: float, timed: dict[tuple[str, str], Figures]) -> Iterator[Verdict]:
    """`timed` is by contender and call."""
    for call in ("join", "dedup"):
        speeds = {
            name: 1 / figures["seconds"]
            for (name, made), figures in timed.items()
            if name != OURS or made == call
        }
        what = f"build and {call} at similarity {similarity} and recall {HEADLINE_RECALL}"
        for peer, least in LEADS.items():
            yield judge_lead(f"{what}, against {peer}", speeds, [peer], least)


def race(field: SetsField, similarity: float, finding: Finding) -> int:
    """Adds to `finding`, and returns the number of false pairs."""
    true = true_pairs(field.dataset, similarity)
    finding.paragraphs.append(
        f"At similarity {similarity} there are {len(true):,} pairs, and an exact dedup drops "
        f"{len(dropped_by(true)):,} texts."
    )
    plans = field.plans([OURS, *field.chosen_peers], similarity)
    turns = {
        recall: [
            (name, (call, plan[recall]))
            for name, plan in plans.items()
            for call in (("join", "dedup") if name == OURS else ("join",))
            if recall in plan
        ]
        for recall in field.recalls
    }
    medians = field.take_turns(
        dict.fromkeys(turn for level in turns.values() for turn in level),
        lambda name, job: field.ask(name, similarity, *job),
    )
    for recall, level in turns.items():
        timed = {
            (name, job[0]): medians[name, job] for name, job in level if (name, job) in medians
        }
        ours = timed.get((OURS, "join"), {}).get("seconds")
        rows = [
            row(f"{name}, {call}" if name == OURS else name, plans[name][recall], figures, ours)
            for (name, call), figures in timed.items()
        ]
        if recall == HEADLINE_RECALL:
            finding.verdicts += judge_leads(similarity, timed)
            if similarity == SIMILARITIES[0]:
                for name in (name for name, _ in timed if name != OURS):
                    note(f"  {name}, plainly")
                    with field.attempt(name):
                        setting = plans[name][recall]
                        once = field.ask(name, similarity, "join", setting, peers=PLAIN_PEERS)
                        rows.append(row(f"{name}, plain Python, timed once", setting, once, ours))
        finding.paragraphs.append(table([f"at recall {recall:.2f}", *HEADER], rows))
        if short := [name for name, plan in plans.items() if recall not in plan]:
            finding.paragraphs.append(f"Out of reach for {', '.join(short)}.")
    return int(sum(figures["false"] for (name, _), figures in medians.items() if name == OURS))


def duplicates(field: SetsField) -> Finding:
    finding = Finding("From raw text to verified duplicates", [ABOUT], [])
    false = sum(race(field, similarity, finding) for similarity in SIMILARITIES)
    finding.verdicts.append(judge_false("false pairs in those", false))
    return finding


def prepare_peers(field: SetsField) -> None:
    for similarity in SIMILARITIES:
        field.plans(field.chosen_peers, similarity)
