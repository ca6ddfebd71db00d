"""The sections that compare nearstone's own settings."""

from __future__ import annotations

from dataclasses import replace

from .. import OURS
from ..report import Finding, mebibytes, table
from ..targets import PROMISED_RECALLS, judge_promise
from ..worker import CORES
from .contenders import SPLIT_RULES
from .field import SpatialField
from .task import K, Task

RULE_VALUES = 8_000_000  # Each rule is built in every pass.
RECALL_QUERIES = 1000
APPROXIMATE_DIMENSIONS = 16


def rules(whole: SpatialField) -> Finding:
    import nearstone

    field, names = whole.thinned(RULE_VALUES), list(SPLIT_RULES)
    with field.kept:
        builds = field.take_turns([(name, 0) for name in names], field.store)
        field.stored.update({name: [builds[name, 0]] for name in names})
        tasks = [field.sized(names, task) for task in (Task(), field.truth.radius_task())]
        races = field.race(names, tasks)

        def row(name: str) -> list[str]:
            with nearstone.open(field.trees(name)[0].folder) as index:
                depth = index.info()["depth"]
            build, rates = builds[name, 0], (f"{race.timings[name].rate:,.0f}" for race in races)
            figures = [f"{build['seconds']:.3f}", mebibytes(build["bytes"]), str(depth), *rates]
            return [f"`{SPLIT_RULES[name]}`", *figures]

        speeds = [f"{task}, queries/s" for task in tasks]
        rows = table(["rule", "build, seconds", "disk, MiB", "depth", *speeds], map(row, names))
    about = (
        f"On {len(field.truth.items):,} items, built on {CORES} threads and searched on one, in "
        f"batches of {tasks[0].count:,} and {tasks[1].count:,} queries."
    )
    return Finding("Split rules", [about, rows], [])


def approximate(field: SpatialField) -> Finding | None:
    if field.dataset.items().shape[1] < APPROXIMATE_DIMENSIONS:
        return None
    task = field.sized([OURS], Task(), RECALL_QUERIES)
    exact, *races = field.race(
        [OURS], [task, *(replace(task, recall=asked) for asked in PROMISED_RECALLS)]
    )
    count = min(task.count, 2 * RECALL_QUERIES)
    true, _ = field.worker(OURS).call("answers", task, count)
    exact_rate, recalls = exact.timings[OURS].rate, {}
    rows = [["exact", "1", f"{exact_rate:,.0f}", ""]]
    for asked, race in zip(PROMISED_RECALLS, races, strict=True):
        answers, _ = field.worker(OURS).call("answers", race.task, count)
        recall = recalls[f"k = {K}", asked] = field.truth.recall(answers, true)
        rate = race.timings[OURS].rate
        figures = [f"{recall:.4f}", f"{rate:,.0f}", f"{rate / exact_rate:.1f}×"]
        rows.append([str(asked), *figures])
    about = (
        f"A batch of {task.count:,} queries at {task}, on one thread. Recall is measured against "
        f"the exact search on {count:,} of them, with ties counted as hits."
    )
    header = ["`recall`", "measured", "queries/s", "speed-up"]
    return Finding("Approximate search", [about, table(header, rows)], [judge_promise(recalls)])
