"""The benchmark's arithmetic: sweeps, recall and verdicts."""

import h5py
import numpy as np
import pytest

from bench import datasets, targets
from bench.dense.sweep import least_effort
from bench.dense.truth import Truth
from bench.report import Finding, Report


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


def test_recall_counts_ties_and_ignores_repeats_and_padding():
    line = datasets.Dataset("line", "euclidean")
    datasets.save(line.folder / "items.npy", np.arange(200, dtype=np.float32)[:, None])
    datasets.save(line.folder / "queries.npy", np.array([[50]], np.float32))
    truth = Truth(line)
    assert truth.recall([[50, 49]], 2) == truth.recall([[50, 51]], 2) == 1
    for half in ([50, 52], [50, 50], [50, -1], [50]):
        assert truth.recall([half], 2) == 0.5


def test_a_lead_is_judged_against_the_best_peer_of_the_group():
    speeds = {"nearstone": 100, "slow": 10, "quick": 51, "outsider": 500}
    assert targets.judge_lead("", speeds, ["slow"]).met is True
    verdict = targets.judge_lead("", speeds, ["slow", "quick", "absent"])
    assert verdict.met is False
    assert verdict.measured == "1.96× quick, with figures for 2 of 3 peers"
    assert targets.judge_lead("", speeds, ["absent"]).met is None
    assert targets.judge_lead("", {"slow": 10}, ["slow"]).met is False


def test_limits_are_met_at_their_bound_and_missed_past_it():
    assert targets.judge_promise({(1, 0.8): 0.79, (10, 0.99): 0.98}).met
    assert not targets.judge_promise({(1, 0.8): 0.85, (10, 0.99): 0.979}).met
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
