"""The benchmark's arithmetic: sweeps, recall and verdicts."""

import h5py
import numpy as np
import pytest

from bench import datasets, targets
from bench.effort import least_effort
from bench.report import Finding, Report
from bench.truth import Truth, distances


@pytest.mark.parametrize(("target", "effort"), [(0.4, 1), (0.9, 9), (0.95, 19), (0.999, None)])
def test_a_sweep_finds_the_least_effort_that_reaches_the_recall(target, effort):
    assert least_effort(lambda probes: probes / (probes + 1), (1, 100), target) == effort


def test_a_sweep_gives_up_when_recall_levels_off():
    tried = []

    def capped(effort):
        tried.append(effort)
        return min(effort / 10, 0.8)

    assert least_effort(capped, (1, 4096), 0.9) is None
    assert max(tried) == 16


@pytest.fixture
def line():
    line = datasets.Dataset("line", "euclidean")
    datasets.save(line.folder / "items.npy", np.arange(200, dtype=np.float32)[:, None])
    datasets.save(line.folder / "queries.npy", np.array([[50], [500]], np.float32))
    return line


def test_recall_counts_ties_and_ignores_repeats_and_padding(line):
    truth = Truth(line)
    assert truth.recall([[50, 49]], 2) == truth.recall([[50, 51]], 2) == 1
    for half in ([50, 52], [50, 50], [50, -1], [50]):
        assert truth.recall([half], 2) == 0.5


def test_a_radius_is_inclusive_and_a_query_with_nothing_in_it_does_not_count(line):
    assert Truth(line).recall([[48, 49, 50, 53], []], 1, radius=2) == 3 / 5


def test_a_stored_item_is_not_its_own_neighbour(line):
    truth = Truth(line, stored=True)
    assert truth.counts(1).tolist() == [1, *[2] * 198, 1]
    assert truth.false_hits([([0, 1], [0, 1])], 1) == 1


@pytest.mark.parametrize(
    ("ids", "given", "false"),
    [
        ([52, 49], [2, 1], 0),
        ([49, 53], [1, 3], 1),
        ([49, 49], [1, 1], 1),
        ([49, 200], [1, 1], 1),
        ([49, 52], [1, 1.9], 1),
    ],
)
def test_a_hit_is_false_if_too_far_repeated_unknown_or_mismeasured(line, ids, given, false):
    assert Truth(line).false_hits([(ids, given)], 2) == false


def test_a_lead_is_judged_against_the_best_peer_of_the_group():
    speeds = {"nearstone": 100, "slow": 10, "quick": 51, "outsider": 500}
    assert targets.judge_lead("", speeds, ["slow"]).met is True
    verdict = targets.judge_lead("", speeds, ["slow", "quick", "absent"])
    assert verdict.met is False
    assert verdict.measured == "1.96× quick, with figures for 2 of 3 peers"
    assert targets.judge_lead("", speeds, ["absent"]).met is None
    assert targets.judge_lead("", {"slow": 10}, ["slow"]).met is False


def test_limits_are_met_at_their_bound_and_missed_past_it():
    assert targets.judge_promise({("k = 1", 0.8): 0.79, ("k = 10", 0.99): 0.98}).met
    assert not targets.judge_promise({("k = 1", 0.8): 0.85, ("k = 10", 0.99): 0.979}).met
    assert targets.judge_growth(64, build=96 << 20, search=0).met
    assert not targets.judge_growth(64, build=0, search=97 << 20).met
    assert targets.judge_size(1.4).met
    assert not targets.judge_size(1.41).met


def test_a_run_replaces_only_the_sections_that_it_measures(tmp_path):
    for section, ratio in (("second", 1.2), ("first", 1.1), ("second", 1.5)):
        report = Report(tmp_path, "suite", ["first", "second"], "")
        report.add("data", section, Finding(section, [], [targets.judge_size(ratio)]))
    page = report.page.read_text()
    assert page.index("| 1.10× | met |") < page.index("| 1.50× | **missed** |")
    assert "1.20×" not in page


def test_queries_are_held_out_of_a_users_file(tmp_path):
    np.save(tmp_path / "own.npy", np.arange(2000).reshape(1000, 2))
    own = datasets.vectors_in(tmp_path / "own.npy", "cosine").prepare()
    assert (own.metric, own.items().shape, own.queries().shape) == ("cosine", (900, 2), (100, 2))
    assert not set(own.items()[:, 0]) & set(own.queries()[:, 0])


def test_an_hdf5_file_brings_its_queries_and_metric(tmp_path):
    with h5py.File(tmp_path / "own.hdf5", "w") as file:
        file["train"], file["test"] = np.ones((1000, 3)), np.full((7, 3), 2)
        file.attrs["distance"] = "angular"
    own = datasets.vectors_in(tmp_path / "own.hdf5").prepare()
    assert (own.metric, len(own.items()), own.queries().tolist()) == ("cosine", 1000, [[2] * 3] * 7)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones(5000), "matrix"),
        (np.ones((50, 2)), "1,000 rows"),
        (np.where(np.arange(1000) == 7, np.nan, 1)[:, None], "row 7"),
    ],
)
@pytest.mark.parametrize("recipe", [datasets.vectors_in, datasets.points_in])
def test_an_unfit_file_is_refused_and_not_cached(tmp_path, array, cause, recipe):
    np.save(tmp_path / "own.npy", array)
    with pytest.raises(ValueError, match=cause):
        recipe(tmp_path / "own.npy").prepare()
    assert not datasets.CACHE.exists()


@pytest.mark.parametrize(
    ("metric", "p", "query", "item", "distance"),
    [
        ("euclidean", None, [1, 1], [4, 5], 5),
        ("manhattan", None, [1, 1], [4, 5], 7),
        ("chebyshev", None, [1, 1], [4, 5], 4),
        ("minkowski", 0.5, [0, 0], [1, 1], 4),
        ("cosine", None, [3, 4], [4, -3], 1),
        ("angular", None, [2, 0], [3, 3], np.pi / 4),
        ("dot", None, [1, 2], [3, 4], -11),
        ("weighted_jaccard", None, [2, 1, 0], [1, 1, 2], 0.6),
        ("hamming", None, np.uint8([0b1100, 255]), np.uint8([0b0110, 254]), 3),
        ("jaccard", None, np.uint8([0b1100]), np.uint8([0b0110]), 2 / 3),
        ("jaccard", None, np.uint8([0]), np.uint8([0]), 0),
    ],
)
def test_brute_force_knows_every_metric(metric, p, query, item, distance):
    found = distances(metric, np.array([query]), np.array([item]), p)
    assert found.tolist() == [[pytest.approx(distance)]]
