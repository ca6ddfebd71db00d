"""The filters suite's workload, its truth, and the timing of twins."""

import json
from types import SimpleNamespace

import apsw
import numpy as np
import pytest

from bench import meters, recipes
from bench.datasets import Recipe
from bench.dense.contender import K
from bench.filters.cases import CASES, Case, Workload, as_bound, as_text
from bench.filters.reading import NumberFile
from bench.filters.truth import FilteredTruth
from bench.filters.unused import judge_cost
from bench.filters.versus import BoundedSweep
from bench.truth import distances


@pytest.fixture
def workload():
    return Workload(Recipe("tiny", recipes.tiny).prepare())


def matcher(workload):
    """SQLite reads the filters as the contenders do."""
    db, names = apsw.Connection(":memory:"), list(workload.attributes)
    db.execute(f"CREATE TABLE items (id, {', '.join(names)})")
    rows = np.column_stack([np.arange(workload.count), *workload.attributes.values()])
    db.executemany(f"INSERT INTO items VALUES (?{', ?' * len(names)})", rows.tolist())
    return lambda text, *values: [
        row for (row,) in db.execute(f"SELECT id FROM items WHERE {text}", values)
    ]


def test_a_filter_keeps_its_share_and_the_same_items_for_every_contender(workload):
    matches = matcher(workload)
    for case in CASES:
        for serial, pair in enumerate(workload.bounds(case)[:5].tolist()):
            kept = matches(as_text(case, *pair))
            assert len(kept) == max(round(case.share * workload.count), K)
            assert matches(*as_bound(case, *pair, None)) == kept
            assert matches(*as_bound(case, *pair, 1000 * serial)) == kept


def test_no_changing_filter_comes_twice_though_a_half_has_only_two_values(workload):
    for case in CASES:
        pairs = workload.bounds(case).tolist() * 3
        filters = {as_bound(case, *pair, serial) for serial, pair in enumerate(pairs)}
        assert len(filters) == len(pairs)


def test_correlated_matches_lie_together_and_random_ones_do_not(workload):
    items = workload.dataset.values()

    def spread(ranking):
        classes = workload.attributes[Case(0.05, ranking, True).attribute]
        return np.mean([items[classes == value].var(axis=0).sum() for value in range(20)])

    whole = items.var(axis=0).sum()
    assert spread("random") > 0.95 * whole and spread("correlated") < 0.7 * whole


@pytest.mark.parametrize("repeated", [False, True])
def test_the_truth_is_the_nearest_among_each_querys_matches(workload, repeated):
    matches, items = matcher(workload), workload.dataset.values()
    for case in CASES:
        truth, pairs = FilteredTruth(workload, case, repeated), workload.bounds(case).tolist()
        for query in (0, 27, len(pairs) - 1):
            kept = matches(as_text(case, *pairs[0 if repeated else query]))
            found = distances("euclidean", workload.queries[[query]], items[kept])[0]
            assert truth.nearest[query] == pytest.approx(np.sort(found)[:K])


def test_an_item_that_does_not_match_is_no_hit_and_spoils_its_answer(workload):
    case = Case(0.0001, "random", False)
    truth = FilteredTruth(workload, case)
    right = matcher(workload)(as_text(case, *workload.bounds(case)[0]))
    stranger = next(row for row in np.argsort(truth.measure(slice(1), ...)[0]) if row not in right)
    assert (truth.recall([right], K), truth.faulty_answers([right])) == (1, 0)
    for wrong in (right[1:], [*right[1:], stranger], [*right[1:], right[1]]):
        assert (truth.recall([wrong], K), truth.faulty_answers([wrong])) == (0.9, 1)


def test_a_sweep_passes_over_slow_settings_only_while_a_faster_one_is_known(tmp_path):
    answered = []

    def call(method, effort, *_):
        if method == "time_single":
            return {"work": effort, "rate": 1}
        answered.append(effort)
        return effort

    contender = SimpleNamespace(variants=[0], efforts=(1, 64), efforts_of=lambda _: (1, 64))
    field = SimpleNamespace(
        truth=SimpleNamespace(queries=[0], recall=lambda effort, *_: effort / 50),
        radius=None,
        dataset=None,
        folder=str,
        sweep_file=tmp_path.joinpath,
        contenders={"peer": SimpleNamespace(on=lambda *_: contender)},
    )
    sweep = BoundedSweep(field, "peer", SimpleNamespace(call=call))
    sweep.most_work = 20
    assert list(sweep.candidates(0.9)) == [] and max(answered) == 20
    later = BoundedSweep(field, "peer", SimpleNamespace(call=call))
    assert [setting.effort for setting in later.candidates(0.9)] == [45]


def test_twins_take_each_input_in_turn_and_every_order_equally_often(monkeypatch):
    calls, now = [], [0]

    def search_taking(ticks):
        def search(query):
            calls.append((query, ticks))
            now[0] += ticks

        return search

    monkeypatch.setattr(meters, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    times = meters.clock_turns([search_taking(ticks) for ticks in (1, 2, 3)], "abcd", 40)
    assert times.tolist() == [[1, 2, 3]] * 12
    assert "".join(query for query, _ in calls) == "aaabbbcccddd" * 3
    orders = np.reshape([ticks for _, ticks in calls], (12, 3))
    assert np.unique(orders, axis=0, return_counts=True)[1].tolist() == [2] * 6


@pytest.mark.parametrize(("costs", "met"), [([0.2, 0.029, 0], True), ([0.03, 0.04, 0], False)])
def test_the_median_cost_of_attributes_must_be_under_three_percent(costs, met):
    assert judge_cost("batches", costs, [0]).met is met


def test_both_formats_hold_the_same_fractions(workload):
    csv, jsonl = (NumberFile(workload.dataset, format, 3, 6000) for format in ("csv", "jsonl"))
    csv.write()
    jsonl.write()
    table = np.loadtxt(csv.path, delimiter=",", skiprows=1)
    records = map(json.loads, jsonl.path.read_text().splitlines())
    assert table.tolist() == [[record["id"], *record["vector"]] for record in records]
    assert table[:, 0].tolist() == list(range(6000)) and (table[:, 1:] % 1).all()
