"""The sections that set nearstone against its peers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import OURS
from ..report import Finding, Verdict, mebibytes, table
from ..targets import judge_lead
from ..worker import CORES
from .contenders import IN_MEMORY, ON_DISK, able
from .field import LEAST_QUERIES, Race, SpatialField
from .task import K, Task

BATCH_LEAD, SINGLE_LEAD, RTREE_LEAD = 2, 1, 10
# In so few dimensions a k-NN batch has all the queries, however long a peer takes.
LOW_DIMENSIONS = 3
RTREE_VALUES = 4_000_000  # It is loaded six times, and is slow to search in many dimensions.


def threads_named(threads: int) -> str:
    return f"{threads} thread{'s' * (threads > 1)}"


def lead(race: Race, name: str) -> str:
    return "" if name == OURS else f"{race.timings[OURS].rate / race.timings[name].rate:.2f}×"


def race_table(race: Race, heading: str) -> str:
    """The fastest comes first."""
    task = race.task
    header = [
        heading,
        "queries/s",
        *["p99, µs"] * task.single,
        "our lead",
        "memory, MiB",
        "setting",
    ]
    rows = (
        [
            name,
            f"{timing.rate:,.0f}",
            *([f"{timing.p99 * 1e6:,.1f}"] if timing.p99 else []),
            lead(race, name),
            mebibytes(timing.memory),
            timing.setting,
        ]
        for name, timing in sorted(race.timings.items(), key=lambda entry: -entry[1].rate)
    )
    return table(header, rows)


def overview(races: Sequence[Race], names: Sequence[str]) -> str:
    """One row for each race, and one column for each contender that lasted."""
    names = [name for name in names if name in races[0].timings]

    def cell(race: Race, name: str) -> str:
        if not (timing := race.timings.get(name)):
            return "none"
        return f"{timing.rate:,.0f}" + (f" ({timing.setting})" if timing.setting else "")

    def row(race: Race) -> list[str]:
        fastest = max(able(names[1:], race.task), key=race.rates().__getitem__, default=OURS)
        cells = [cell(race, name) for name in names]
        task = race.task
        return [str(task), str(task.threads), f"{task.count:,}", *cells, lead(race, fastest)]

    return table(["queries/s", "threads", "queries", *names, "our lead"], map(row, races))


def hits_of(race: Race) -> str:
    return f"{race.median_hits:,.0f} items at the median and {race.mean_hits:,.0f} on average"


def batch(field: SpatialField) -> Finding:
    names = field.entrants(IN_MEMORY)
    low = field.truth.items.shape[1] <= LOW_DIMENSIONS
    everything = len(field.truth.queries) if low else LEAST_QUERIES
    sized = [
        field.sized(names, Task(), everything),
        field.sized(names, Task(k=1), everything),
        field.sized(names, Task(k=100)),
        field.sized(names, field.truth.radius_task()),
    ]
    races = field.race(names, [replace(t, threads=n) for t in sized for n in (1, CORES)])
    about = (
        f"The radius, {races[-1].task.reach:.3g}, holds {hits_of(races[-1])}. pykdtree has no "
        "radius search. cKDTree's radius hits are unsorted, and have distances only when it "
        "searches tree against tree, which it does on one thread."
    )
    verdicts = [
        judge_lead(
            f"warm batch, {race.task}, {threads_named(race.task.threads)}",
            race.rates(),
            able(IN_MEMORY, race.task),
            BATCH_LEAD,
        )
        for race in races
        if race.task.k == K
    ]
    return Finding("Warm batches", [overview(races, names), about], verdicts)


def single(field: SpatialField) -> Finding:
    names = field.entrants(IN_MEMORY)
    (race,) = field.race(names, [field.sized(names, Task(single=True))])
    verdict = judge_lead(f"warm single queries, {race.task}", race.rates(), IN_MEMORY, SINGLE_LEAD)
    heading = f"{race.task}, {race.task.count:,} queries"
    return Finding("Warm single queries", [race_table(race, heading)], [verdict])


def bulk_load(field: SpatialField, names: Sequence[str]) -> tuple[str, Verdict]:
    """Each contender loads with the leaf size that was quickest when its trees were first made."""
    turns = [(OURS, (0, 1)), (OURS, (0, CORES))]
    for name in names[1:]:
        with field.attempt(name):
            seconds = [figures["seconds"] for figures in field.store_all(name)]
            turns.append((name, (seconds.index(min(seconds)), 1)))
    loads = field.take_turns(turns, lambda name, job: field.store(name, *job))
    rows = (
        [
            name,
            str(threads),
            f"{load['seconds']:,.3f}",
            *map(mebibytes, (load["memory"], load["bytes"])),
        ]
        for (name, (_, threads)), load in loads.items()
    )
    speeds = {name: 1 / load["seconds"] for (name, job), load in loads.items() if job[1] == 1}
    verdict = judge_lead(f"bulk load, {threads_named(1)}", speeds, ON_DISK, RTREE_LEAD)
    return table(["bulk load", "threads", "seconds", "memory, MiB", "disk, MiB"], rows), verdict


def rtree(whole: SpatialField) -> Finding:
    field, count = whole.thinned(RTREE_VALUES), len(whole.dataset.items())
    names = field.entrants(ON_DISK)
    with field.kept:
        loads, loading = bulk_load(field, names)
        searches = (field.truth.box_task(), Task())
        tasks = [replace(task, single=single) for task in searches for single in (False, True)]
        races = field.race(names, [field.sized(names, task) for task in tasks])
    paragraphs = [
        f"On {len(field.truth.items):,} of the {count:,} items. Both indexes are opened from their "
        "files, with caches that hold them whole, and searched on one thread. rtree loads from "
        "arrays, has no threads, and does not sync its files as nearstone does. A box is a cube of "
        f"side {2 * races[0].task.reach:.3g} around the query, and holds {hits_of(races[0])}.",
        loads,
    ]
    verdicts = [loading]
    for race in races:
        what = f"{race.task}, {'single calls' if race.task.single else 'batch'}"
        paragraphs.append(race_table(race, f"{what}, {race.task.count:,} queries"))
        verdicts.append(judge_lead(what, race.rates(), ON_DISK, RTREE_LEAD))
    return Finding("Against rtree on disk", paragraphs, verdicts)
