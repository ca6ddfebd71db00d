"""Times searches side by side at equal recall, warm and in disk mode."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

from .. import OURS
from ..effort import HEADLINE_RECALL
from ..field import note
from ..worker import Worker
from .field import DenseField
from .host import OVERTIME, RADIUS_QUERIES
from .sweep import Setting, Sweep

LEAST_MEMORY = 16 * 2**20  # nearstone refuses less; only tiny data gets this low.
LEAST_BATCH = 20

# For each recall that a contender reaches, its fastest setting.
Plan = dict[float, Setting]
# Lends the process of a contender for one timing at a setting.
Lend = Callable[[str, Setting], AbstractContextManager[Worker]]


@dataclass(frozen=True)
class Timing:
    """Medians over the passes. Rates are queries a second; reads and bytes are for one query."""

    recall: float
    rate: float
    p99: float
    reads: float
    bytes: float
    batch_rate: float
    memory: float


# By contender, then by the recall to reach. A recall that is out of reach is absent.
Timings = dict[str, dict[float, Timing]]


def make_plan(field: DenseField, name: str, worker: Worker) -> Plan:
    note(f"  sweeping {name}")
    sweep = Sweep(field, name, worker)
    plan: Plan = {}
    field.versions.add(worker.call("version"))

    def rate(setting: Setting) -> float:
        arguments = (setting.effort, setting.variant, field.pass_seconds / 2)
        return float(worker.call("time_single", *arguments)["rate"])

    for target in sorted(field.recalls, reverse=True):
        candidates = list(sweep.candidates(target))
        if not plan and field.contenders[name].group != "memory":
            # The deepest search goes first, and loads all that a lazily opened index will need.
            for setting in candidates:
                worker.call("answers", setting.effort, setting.variant, sweep.query_count)
        if candidates:
            plan[target] = max(candidates, key=rate) if len(candidates) > 1 else candidates[0]
    return plan


def time_once(field: DenseField, name: str, setting: Setting, lend: Lend) -> dict[str, float]:
    knobs, seconds = (setting.effort, setting.variant), field.pass_seconds
    with lend(name, setting) as worker:
        figures: dict[str, float] = worker.call("time_single", *knobs, seconds)
        figures["memory"] = worker.call("memory_growth")
    with lend(name, setting) as worker:
        count = max(LEAST_BATCH, int(2 * figures["rate"] * seconds))
        if field.radius is not None:
            count = min(RADIUS_QUERIES, max(LEAST_BATCH, int(OVERTIME * figures["rate"] * seconds)))
        figures["batch_rate"] = worker.call("time_batch", *knobs, count, seconds)
    return figures


def interleave(field: DenseField, plans: dict[str, Plan], lend: Lend) -> Timings:
    # A setting that serves several recalls, as an exact search does, gets one turn.
    turns = dict.fromkeys(
        (name, plan[target])
        for target in field.recalls
        for name, plan in plans.items()
        if target in plan
    )
    figures = field.take_turns(turns, lambda name, setting: time_once(field, name, setting, lend))
    return {
        name: {
            target: Timing(setting.recall, **figures[name, setting])
            for target, setting in plan.items()
        }
        for name, plan in plans.items()
        if name not in field.failures
    }


def time_warm(field: DenseField) -> Timings:
    """Every contender stays open throughout."""
    workers, plans = {}, {}
    with ExitStack() as processes:
        for name in field.built("ours", "persistent", "memory"):
            with field.attempt(name):
                workers[name] = processes.enter_context(field.opened(name))
                plans[name] = make_plan(field, name, workers[name])
        return interleave(field, plans, lambda name, _: nullcontext(workers[name]))


def time_on_disk(field: DenseField) -> tuple[Timings, int]:
    """Also returns our budget. Each timing gets a new process, whose cache has met no query."""
    memory = max(field.dataset.raw_bytes() // 8, LEAST_MEMORY)

    @contextmanager
    def lend(name: str, setting: Setting) -> Iterator[Worker]:
        with field.opened(name, memory) as worker:
            worker.call("warm_up", setting.effort, setting.variant, field.pass_seconds)
            yield worker

    def plan_alone(name: str) -> Plan:
        with field.opened(name, memory) as worker:
            return make_plan(field, name, worker)

    plans, trials = {}, []
    for name in field.built("disk"):
        with field.attempt(name):
            plans[name] = plan = plan_alone(name)
            if plan:
                nearest = min(plan, key=lambda target: abs(target - HEADLINE_RECALL))
                trials.append(time_once(field, name, plan[nearest], lend))
    if trials:
        memory = max(memory, int(max(trials, key=lambda trial: trial["rate"])["memory"]))
    field.built("ours")
    return interleave(field, {OURS: plan_alone(OURS), **plans}, lend), memory


def prepare_peers(field: DenseField) -> None:
    """Builds and sweeps the peers ahead of a run. A busy machine does no harm to a sweep."""
    for name in field.built("persistent", "disk", "memory"):
        with field.attempt(name), field.opened(name) as worker:
            make_plan(field, name, worker)
