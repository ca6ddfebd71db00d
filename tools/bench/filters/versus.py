"""Times filtered searches side by side, at equal recall."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from .. import OURS, targets
from ..dense.speed import LEAST_BATCH
from ..dense.sweep import Setting, Sweep
from ..field import Figures, note
from ..files import write_json
from ..report import Finding, table
from ..worker import Worker
from .cases import CASES
from .contenders import LIBRARIES, suits
from .field import FilterField

# A setting that takes so many times the work of its library's best so far is not swept.
HOPELESS, BEYOND_NOISE, TRIAL_SECONDS = 2.5, 10, 0.03
WAYS = {
    "changing": "Single queries, each with another filter",
    "repeated": "Single queries with one filter",
    "batch": "Batches with one filter",
}
Workers = dict[str, Worker]
Choice = tuple[str, Setting]


class BoundedSweep(Sweep):
    """A setting that takes more than `most_work` counts as enough, so lower efforts are tried."""

    most_work = math.inf

    def affordable_queries(self) -> int:
        """A contender's patience cuts a slow setting short."""
        return len(self.truth.queries)

    def recall(self, effort: int, variant: int) -> float:
        is_new = self.key(effort, variant) not in self.known["recalls"]
        if is_new and self.most_work < math.inf and self.is_hopeless(effort, variant):
            return math.inf
        return super().recall(effort, variant)

    def candidates(self, target: float) -> Iterator[Setting]:
        return (setting for setting in super().candidates(target) if setting.recall < math.inf)

    def is_hopeless(self, effort: int, variant: int) -> bool:
        """Noise can make a setting look slow, so it gets a new trial unless it is far too slow."""
        works: dict[str, float] = self.known.setdefault("works", {})
        if works.get(key := self.key(effort, variant), 0) > BEYOND_NOISE * self.most_work:
            return True
        for _ in range(2):
            works[key] = self.worker.call("time_single", effort, variant, TRIAL_SECONDS)["work"]
            if works[key] <= self.most_work:
                return False
        write_json(self.path, self.known)
        return True


def fastest(field: FilterField, workers: Workers, library: str, target: float) -> Choice | None:
    """Of all the library's indexes and settings that reach the target in the field's case."""
    trials: dict[Choice, Figures] = {}

    def most_work() -> float:
        return HOPELESS * min((trial["work"] for trial in trials.values()), default=math.inf)

    for name, worker in workers.items():
        if name.startswith(library) and name not in field.failures and suits(name, field.case):
            with field.attempt(name):
                worker.call("choose", field.case)
                sweep = BoundedSweep(field, name, worker)
                sweep.most_work = most_work()
                for setting in sweep.candidates(target):
                    knobs = (setting.effort, setting.variant, field.pass_seconds / 2)
                    trials[name, setting] = worker.call("time_single", *knobs)
                    sweep.most_work = most_work()
    return max(trials, key=lambda choice: trials[choice]["rate"], default=None)


@contextmanager
def all_open(field: FilterField, *groups: str) -> Iterator[Workers]:
    workers = {}
    with ExitStack() as processes:
        for name in field.built(*groups):
            with field.attempt(name):
                workers[name] = processes.enter_context(field.opened(name))
                field.versions.add(workers[name].call("version"))
        yield workers


def choices(field: FilterField, workers: Workers, target: float) -> list[Choice]:
    note(f"  {field.case}, at recall {target}")
    found = (fastest(field, workers, library, target) for library in (OURS, *LIBRARIES))
    return [choice for choice in found if choice]


def time_once(field: FilterField, workers: Workers, name: str, setting: Setting) -> Figures:
    worker, knobs, seconds = workers[name], (setting.effort, setting.variant), field.pass_seconds
    worker.call("choose", field.case)
    changing = worker.call("time_single", *knobs, seconds)
    worker.call("choose", field.case, True)
    repeated = worker.call("time_single", *knobs, seconds / 2)["rate"]
    count = max(LEAST_BATCH, int(repeated * seconds / 2))
    batch = worker.call("time_batch", *knobs, count, seconds / 2)
    figures = {"changing": changing["rate"], "repeated": repeated, "batch": batch}
    return figures | {"p99": changing["p99"]}


def library_of(name: str) -> str:
    return name.split()[0]


def speed_row(timed: dict[Choice, Figures], way: str) -> list[str]:
    cells, rates = dict.fromkeys((OURS, *LIBRARIES), "no figure"), {}
    for (name, setting), figures in timed.items():
        library = library_of(name)
        rates[library], cells[library] = figures[way], f"{figures[way]:,.0f}"
        if way == "changing":
            facts = [f"{setting.recall:.3f}", f"{figures['p99'] * 1e3:,.2f} ms"]
            cells[library] += f" ({'; '.join([*facts, *name.split(maxsplit=1)[1:]])})"
    ours = rates.pop(OURS, 0)
    return [*cells.values(), f"{ours / max(rates.values()):,.2f}×" if rates else ""]


def speed(field: FilterField) -> Finding | None:
    if not field.dataset.has_long_vectors():
        return None
    about = (
        "Queries a second. Beside the first figures are the recall, the p99 and the library's "
        "fastest index; the later tables keep those settings."
    )
    finding = Finding("Speed", [about], [])
    with all_open(field, "ours", "persistent") as workers:
        for target in field.recalls:
            timings = {}
            for case in CASES:
                part = replace(field, case=case)
                turns = choices(part, workers, target)
                timings[case] = timed = part.take_turns(turns, partial(time_once, part, workers))
                rates = {library_of(name): found["changing"] for (name, _), found in timed.items()}
                what = f"{case}, single queries at recall {target}"
                finding.verdicts.append(targets.judge_lead(what, rates, LIBRARIES))
            for way, title in WAYS.items():
                rows = ([str(case), *speed_row(timed, way)] for case, timed in timings.items())
                header = [f"at recall {target:.2f}", OURS, *LIBRARIES, "lead"]
                finding.paragraphs += [f"{title}:", table(header, rows)]
    return finding


def prepare_peers(field: FilterField) -> None:
    """Builds and sweeps the peers ahead of a run. A busy machine does no harm to a sweep."""
    _ = field.truth.nearest
    if not field.dataset.has_long_vectors():
        return
    with all_open(field, "persistent") as workers:
        for target in field.recalls:
            for case in CASES:
                choices(replace(field, case=case), workers, target)
