"""The sections of the dense suite. Each measures one thing on one data set."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from .. import OURS, targets
from ..command import run_command
from ..effort import HEADLINE_RECALL
from ..field import PASSES
from ..plots import Curve, Plot
from ..report import Finding, Verdict, mebibytes, table
from ..targets import PROMISED_RECALLS
from ..worker import CORES, scratch_folder
from .contender import K
from .field import DenseField
from .host import LEAST_QUERIES
from .speed import Timing, Timings, time_on_disk, time_warm

BUDGET_MIB = 64
PROMISED_KS = (1, 10, 100)
PLACES = {"ours": "persistent", "persistent": "persistent", "disk": "disk", "memory": "in memory"}

PREFACE = f"""\
Written by `tools/dev bench dense`. Every contender is called through Python, in a process of its
own, with the same float32 items and queries; no query is among the items. Contenders take turns,
and a timing is the median of {PASSES} passes. Each is timed at the fastest of its settings that
reaches the recall@{K} shown, against brute force with ties counted as hits. A slow contender's
recall is measured on the first queries only, {LEAST_QUERIES} or more. Searches use one thread;
LanceDB has no such setting, and may use {CORES} cores. Memory is the peak growth of the
process's resident size."""

Columns = dict[str, Callable[[Timing], str]]
SPEED_COLUMNS: Columns = {
    "recall": lambda timing: f"{timing.recall:.3f}",
    "single, queries/s": lambda timing: f"{timing.rate:,.0f}",
    "p99, µs": lambda timing: f"{timing.p99 * 1e6:,.0f}",
    "batch, queries/s": lambda timing: f"{timing.batch_rate:,.0f}",
    "memory, MiB": lambda timing: mebibytes(timing.memory),
}
DISK_COLUMNS: Columns = {
    **SPEED_COLUMNS,
    "reads a query": lambda timing: f"{timing.reads:.1f}",
    "KiB a query": lambda timing: f"{timing.bytes / 1024:,.1f}",
}


def recall_promise(field: DenseField) -> Finding:
    import nearstone

    field.built("ours")
    truth, recalls = field.truth, {}
    with nearstone.open(field.folder(OURS)) as index:
        for k, asked in product(PROMISED_KS, PROMISED_RECALLS):
            singly = [index.search(query, k, recall=asked).ids for query in truth.queries]
            batched = map(np.ma.compressed, index.search(truth.queries, k, recall=asked).ids)
            recalls[k, asked] = min(truth.recall(singly, k), truth.recall(batched, k))
    header = ["k", *(f"asked for {asked}" for asked in PROMISED_RECALLS)]
    rows = (
        [str(k), *(f"{recalls[k, asked]:.4f}" for asked in PROMISED_RECALLS)] for k in PROMISED_KS
    )
    about = (
        f"Measured on {len(truth.queries):,} queries, singly and as a batch; the lower is shown."
    )
    labelled = {(f"k = {k}", asked): recall for (k, asked), recall in recalls.items()}
    return Finding("Recall", [about, table(header, rows)], [targets.judge_promise(labelled)])


def speed_finding(field: DenseField, title: str, timings: Timings, columns: Columns) -> Finding:
    """Tables and plots of `timings`, as yet without a verdict."""
    finding = Finding(title, [], [])
    for target in field.recalls:
        reached = {name: found[target] for name, found in timings.items() if target in found}
        rows = (
            [
                name,
                PLACES[field.contenders[name].group],
                *(show(timing) for show in columns.values()),
            ]
            for name, timing in sorted(reached.items(), key=lambda entry: -entry[1].rate)
        )
        finding.paragraphs.append(table([f"at recall {target:.2f}", "index", *columns], rows))
        if short := [name for name in timings if name not in reached]:
            finding.paragraphs.append(f"Out of reach for {', '.join(short)}.")
    rates = {"single queries": "rate", "batches": "batch_rate"}
    panels = {heading: curves(field, timings, rate) for heading, rate in rates.items()}
    measure = f"recall@{K}" if field.radius is None else "recall"
    finding.plot = Plot("Recall against speed", measure, "linear", "queries a second", panels)
    return finding


def judge_speed(
    field: DenseField, what: str, timings: Timings, group: str, rate: str = "rate"
) -> list[Verdict]:
    """Against the peers of `group` at the headline recall, if that was timed."""
    rates = {
        name: getattr(found[HEADLINE_RECALL], rate)
        for name, found in timings.items()
        if HEADLINE_RECALL in found
    }
    verdict = targets.judge_lead(what, rates, field.group_members(group))
    return [verdict] if HEADLINE_RECALL in field.recalls else []


def curves(field: DenseField, timings: Timings, rate: str) -> list[Curve]:
    return [
        Curve(
            name,
            [(timing.recall, getattr(timing, rate)) for timing in found.values()],
            look=list(field.contenders).index(name),  # A contender looks the same in every plot.
            dashed=field.contenders[name].group == "memory",
        )
        for name, found in timings.items()
    ]


def warm(field: DenseField) -> Finding:
    timings = time_warm(field)
    finding = speed_finding(field, "Warm", timings, SPEED_COLUMNS)
    what = f"warm, single queries at recall {HEADLINE_RECALL}, against the best persistent peer"
    finding.verdicts = judge_speed(field, what, timings, "persistent")
    return finding


def disk(field: DenseField) -> Finding:
    timings, memory = time_on_disk(field)
    finding = speed_finding(field, "Disk mode", timings, DISK_COLUMNS)
    what = f"disk mode, single queries at recall {HEADLINE_RECALL}, against the best DiskANN peer"
    finding.verdicts = judge_speed(field, what, timings, "disk")
    about = (
        f"nearstone reads with direct I/O, and its `memory` is {mebibytes(memory)} MiB: an eighth "
        "of the raw data, or what the fastest peer grew by if that is more. Each timing has a new "
        "process, warmed by searching for stored items, and no query comes twice. Reads are those "
        "of the whole disk, and 0 where the system does not count them."
    )
    finding.paragraphs.insert(0, about)
    return finding


def build(field: DenseField) -> Finding:
    earlier = field.built("persistent", "disk", "memory")
    persistent = field.group_members("persistent", "disk")
    indexing = [name for name in persistent if not field.contenders[name].exact]
    seconds = {name: earlier[name]["seconds"] for name in indexing if name in earlier}
    # An earlier timing is rough, so a close second is built again too. So is an exact peer, which
    # only stores the vectors.
    fastest = sorted(seconds, key=seconds.__getitem__)[:2]
    rivals = [name for name in fastest if seconds[name] <= 1.5 * seconds[fastest[0]]]
    rivals += [name for name in persistent if name in earlier and name not in indexing]

    timed = field.take_turns([(name, "time_build") for name in (OURS, *rivals)], field.build)
    fresh = {name: report for (name, _), report in timed.items()}

    reports = earlier | fresh
    rows = (
        [
            name,
            PLACES[field.contenders[name].group],
            f"{report['seconds']:,.2f}",
            mebibytes(report["memory"]),
            "side by side" if name in fresh else "once, earlier",
        ]
        for name, report in sorted(reports.items(), key=lambda entry: entry[1]["seconds"])
    )
    header = ["contender", "index", "seconds", "memory, MiB", "timed"]
    about = f"From vectors in memory to an index in files, on {CORES} threads."
    speeds = {name: 1 / report["seconds"] for name, report in reports.items()}
    what = "build, against the fastest persistent peer"
    verdicts = [
        targets.judge_lead(what, speeds, persistent),
        targets.judge_lead(f"{what} that builds an index", speeds, indexing),
    ]
    return Finding("Build", [about, table(header, rows)], verdicts)


def budget(field: DenseField) -> Finding:
    data, limit = field.dataset, ("--memory", f"{BUDGET_MIB}MiB")
    at_rest = run_command("--version").peak_bytes
    with scratch_folder() as scratch:
        index, metric = scratch / "index", ("--metric", data.metric)
        built = run_command("build", index, data.folder / "items.npy", *metric, *limit)
        searched = run_command("search", index, data.folder / "queries.npy", "-k", str(K), *limit)
    growth = {"build": built.peak_bytes - at_rest, "search": searched.peak_bytes - at_rest}
    about = (
        f"The command line, with `--memory {BUDGET_MIB}MiB`, on {mebibytes(data.raw_bytes())} MiB "
        f"of vectors. Growth is beyond the {mebibytes(at_rest)} MiB of `nearstone --version`. "
        f"The search answered {len(field.truth.queries):,} queries at recall "
        f"{field.truth.recall(searched.neighbours(), K):.3f}."
    )
    rows = (
        [name, f"{outcome.seconds:.2f}", mebibytes(growth[name])]
        for name, outcome in (("build", built), ("search", searched))
    )
    paragraphs = [about, table(["command", "seconds", "peak growth, MiB"], rows)]
    return Finding(
        "Within a small budget", paragraphs, [targets.judge_growth(BUDGET_MIB, **growth)]
    )


def size(field: DenseField) -> Finding:
    raw = field.dataset.raw_bytes()
    sizes = {name: report["bytes"] for name, report in field.built(*PLACES).items()}
    rows = (
        [name, mebibytes(sizes[name]), f"{sizes[name] / raw:.2f}"]
        for name in sorted(sizes, key=sizes.__getitem__)
    )
    paragraphs = [table(["contender", "MiB", "× the raw vectors"], rows)]
    return Finding("Size on disk", paragraphs, [targets.judge_size(sizes[OURS] / raw)])


SECTIONS: dict[str, Callable[[DenseField], Finding]] = {
    "recall": recall_promise,
    "warm": warm,
    "disk": disk,
    "build": build,
    "budget": budget,
    "size": size,
}
