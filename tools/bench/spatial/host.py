"""Builds, tunes and times one spatial contender, inside its own process."""

from __future__ import annotations

import importlib
import math
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Dataset
from ..meters import MemoryWatch, clock_calls, latency, measure_build
from ..worker import release_of
from .contenders import Call, Tree, trees_of
from .task import Task

TRIAL_SHARE = 1 / 8  # Of a task's queries, for each leaf size and call.


class Host:
    """The calls that a `Worker` forwards."""

    def __init__(self, name: str, dataset: Dataset, folder: Path) -> None:
        self.items, self.queries = dataset.items(), dataset.queries()
        self.trees = trees_of(name, self.items, folder)
        importlib.import_module(self.trees[0].library)  # So it counts as neither time nor memory.
        self.memory: dict[int, int] = {}  # By leaf size.
        self.chosen: dict[Task, tuple[Tree, int]] = {}  # With the number of the call.

    def version(self) -> str:
        return release_of(self.trees[0].library)

    def store(self, place: int, threads: int) -> dict[str, float]:
        tree, items = self.trees[place], np.array(self.items)
        shutil.rmtree(tree.folder, ignore_errors=True)
        return measure_build(partial(tree.store, items, threads), tree.folder)

    def open(self) -> None:
        self.items.max()  # The pages of the mapped file are not to count as a tree's memory.
        for tree in self.trees:
            watch = MemoryWatch()
            tree.calls(Task())
            self.memory[tree.leaf_size] = watch.growth()

    def inputs(self, call: Call, task: Task) -> list[Any]:
        queries = self.queries[: task.count]
        return [call.argument(part) for part in (queries if task.single else [queries])]

    def seconds(self, call: Call, task: Task) -> float:
        return float(clock_calls(call.run, self.inputs(call, task), math.inf).sum())

    def pace(self, task: Task, seconds: float) -> float:
        """Queries a second, roughly, from a trial of about that length."""
        call, count = self.trees[len(self.trees) // 2].calls(task)[0], 2
        while True:
            taken = self.seconds(call, replace(task, count=count))
            if taken > seconds / 2 or count == len(self.queries):
                return count / taken
            count = min(2 * count, len(self.queries))

    def tune(self, task: Task) -> dict[str, Any]:
        """Chooses the fastest leaf size and call. Returns their description, and their memory."""
        trial = replace(task, count=math.ceil(task.count * TRIAL_SHARE))
        ways = [(tree, *call) for tree in self.trees for call in enumerate(tree.calls(task))]
        # The better of two turns, so that one hiccup does not pick a slow way.
        turns = ways * 2 if len(ways) > 1 else ways
        tree, number, call = min(turns, key=lambda way: self.seconds(way[2], trial))
        self.chosen[task] = tree, number
        leaves = f"leaves of {tree.leaf_size}" if tree.leaf_size else ""
        setting = ", ".join(filter(None, [leaves, call.remark]))
        return {"setting": setting, "memory": self.memory[tree.leaf_size]}

    def call_for(self, task: Task) -> Call:
        tree, number = self.chosen[task]
        return tree.calls(task)[number]  # Asked for anew, since that may set the threads.

    def answers(self, task: Task, most: int) -> tuple[list[Any], Any]:
        """The ids for the first queries, and the number of hits for all, from the timed call."""
        call = self.call_for(task)
        rows = [ids for given in self.inputs(call, task) for ids in call.ids(call.run(given))]
        hits = np.array([np.size(ids) for ids in rows])
        return [np.ravel(ids).astype(np.int64) for ids in rows[:most]], hits

    def time(self, task: Task, seconds: float) -> dict[str, float]:
        """Goes through the queries whole, as often as it takes to fill the seconds."""
        call = self.call_for(task)
        inputs, rounds = self.inputs(call, task), []
        while seconds > 0:
            rounds.append(clock_calls(call.run, inputs, math.inf))
            seconds -= rounds[-1].sum()
        figures = latency(np.concatenate(rounds))
        return figures if task.single else {"rate": figures["rate"] * task.count}
