"""Runs every section of each suite on tiny data. No speed is asserted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

TOOLS = Path(__file__).parents[2] / "tools"


def run_bench(folder, *arguments, suite="dense"):
    return subprocess.run(
        [sys.executable, "-m", "bench", suite, "--quick", "--output", folder, *arguments],
        env={**os.environ, "XDG_CACHE_HOME": str(folder), "PYTHONPATH": str(TOOLS)},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """sqlite-vec is installed with the tests; diskannpy is not, so it fails."""
    path = tmp_path_factory.mktemp("bench")
    done = run_bench(path, "--data", "tiny", "--recalls", "0.95", "--peers", "sqlite", "diskannpy")
    assert done.returncode == 0, done.stderr
    return path


def test_every_target_with_a_peer_gets_a_verdict(folder):
    findings = json.loads((folder / "dense.json").read_text())["tiny"]
    verdicts = {section: finding["verdicts"][0] for section, finding in findings.items()}
    assert verdicts.pop("disk")["met"] is None
    assert list(verdicts) == ["recall", "warm", "build", "budget", "size"]
    assert all(isinstance(verdict["met"], bool) for verdict in verdicts.values())
    assert verdicts["budget"]["met"]
    assert float(re.search(r"at recall (\d\.\d+)", findings["budget"]["text"])[1]) > 0.9


def test_the_page_shows_each_contender_or_why_it_failed(folder):
    page = (folder / "dense.md").read_text()
    assert "| sqlite-vec | persistent | 1.000 |" in page
    assert "diskannpy failed: its environment, diskann-env, is not installed" in page
    assert "dense-tiny-warm.svg" in page
    labels = set(ElementTree.parse(folder / "dense-tiny-warm.svg").getroot().itertext())
    assert labels >= {"nearstone", "sqlite-vec", "single queries", "batches"}


def test_a_rerun_builds_our_index_again_but_reuses_a_peers_index_and_sweep(folder):
    def written(name):
        return (folder / "nearstone/indexes/tiny" / name).stat().st_mtime_ns

    files = ["nearstone.json", "sqlite-vec.json", "sqlite-vec.sweep.json"]
    before = [written(name) for name in files]
    done = run_bench(folder, "--data", "tiny", "--sections", "warm", "--peers", "sqlite")
    assert done.returncode == 0, done.stderr
    changed = [name for name, time in zip(files, before, strict=True) if written(name) != time]
    assert changed == ["nearstone.json"]


def run_suite(suite, folder, *arguments):
    done = run_bench(folder, *arguments, suite=suite)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / f"{suite}.json").read_text())


@pytest.fixture(scope="module")
def walk(folder):
    return run_suite("spatial", folder, "--data", "walk")["walk"]


def test_every_spatial_target_gets_a_verdict_with_every_peer_in_the_race(folder, walk):
    counts = {section: len(finding["verdicts"]) for section, finding in walk.items()}
    assert counts == {"batch": 4, "single": 1, "rtree": 5, "large": 3, "growth": 3, "rules": 0}
    page = (folder / "spatial.md").read_text()
    assert "failed" not in page and "not measured" not in page
    assert (
        "| queries/s | threads | queries | nearstone | pykdtree | cKDTree | pynanoflann |" in page
    )
    assert "| `direction` |" in page


def test_the_synthetic_points_are_built_within_the_budget_and_leave_no_index(folder, walk):
    assert walk["large"]["verdicts"][0]["met"]
    assert not list(folder.glob("nearstone/scratch-*"))


def test_the_pages_of_a_thin_box_are_plotted_against_their_bounds(folder, walk):
    labels = set(ElementTree.parse(folder / "spatial-walk-growth.svg").getroot().itertext())
    assert labels >= {"2-D, against √n + output", "1-D, against log n + output", "the bound"}


def test_a_users_points_join_the_report_with_the_sections_that_suit_them(folder, walk):
    np.save(folder / "own.npy", np.random.default_rng(1).random((2000, 16), np.float32))
    arguments = ("--data", folder / "own.npy", "--sections")
    findings = run_suite("spatial", folder, *arguments, "large", "approximate")
    assert findings["walk"] == walk and list(findings["own.npy"]) == ["approximate"]
    assert findings["own.npy"]["approximate"]["verdicts"][0]["met"]
    done = run_bench(folder, *arguments, "large", suite="spatial")
    assert done.returncode == 1 and "none of these sections" in done.stderr


def outcomes(findings):
    return {section: [v["met"] for v in found["verdicts"]] for section, found in findings.items()}


def test_every_target_of_sets_gets_a_verdict_and_no_pair_is_false(folder):
    met = outcomes(run_suite("sets", folder, "--data", "babble", "--peers", "rensa")["babble"])
    assert [outcome is None for outcome in met["duplicates"]] == [True, False] * 4 + [False]
    assert met["duplicates"][-1] and met["recall"] == [True, True]
    assert met["large"][0] and met["large"][2] and met["large"][4]
    assert "| rensa, plain Python, timed once |" in (folder / "sets.md").read_text()


def test_every_family_is_judged_and_raced_against_faiss(folder):
    data = ("--data", "tiny-signs", "tiny-cosine", "tiny-counts")
    findings = run_suite("families", folder, *data, "--recalls", "0.95")
    met = {name: outcomes(found) for name, found in findings.items()}
    assert {name: list(sections) for name, sections in met.items()} == {
        "tiny-signs": ["nearest", "radius", "near", "recall"],
        "tiny-cosine": ["hyperplane", "recall"],
        "tiny-counts": ["recall"],
    }
    assert all(sections["recall"][-1] for sections in met.values())  # No false pair.
    page = (folder / "families.md").read_text()
    assert "failed" not in page and "not measured" not in page
    for family in ("learned", "hyperplane", "pstable", "bits", "minhash"):
        assert f"recall asked of `{family}`" in page


def test_every_kind_of_index_is_grown_replaced_and_compacted_and_keeps_its_recall(folder):
    findings = run_suite("writes", folder, "--data", "tiny", "walk", "babble", "--peers")
    met = {name: outcomes(found) for name, found in findings.items()}
    assert met["tiny"].pop("rates") == [None] * 12  # The peers are not installed with the tests.
    for sections in met.values():
        assert list(sections) == ["grown", "replaced", "compacted"]
        assert all(recall and none_false for recall, _, none_false, *_ in sections.values())
        assert sections["compacted"][-1]  # The size.
    page = (folder / "writes.md").read_text()
    assert re.search(r"\| deletes in batches of 1,000, synced \| [\d,]+ \|\n", page)
    assert "| grown in sorted order, reopened | 1.000 at " in page


def test_every_target_of_filters_gets_a_verdict_and_answers_are_full_in_every_kind(folder):
    findings = run_suite("filters", folder, "--data", "tiny", "--peers", "pyarrow")
    met = outcomes(findings["tiny"])
    assert met["recall"] == [True] * 3
    assert met["speed"] == [None] * 16  # zvec and LanceDB are not installed with the tests.
    assert len(met["unused"]) == 3 and len(met["reading"]) == 8 and None not in met["reading"]
    others = ("--data", "walk", "tiny-signs", "babble", "--sections", "recall", "speed", "reading")
    findings = run_suite("filters", folder, *others, "--items", "1000")
    for name in others[1:4]:
        assert outcomes(findings[name]) == {"recall": [True, True]}
    page = (folder / "filters.md").read_text()
    assert "failed" not in page
    for family in ("learned", "pstable", "kdtree", "bits", "minhash"):
        assert f"recall asked of `{family}`" in page


@pytest.mark.parametrize("suite", ["dense", "spatial", "sets", "families", "writes", "filters"])
@pytest.mark.parametrize("option", ["--data", "--peers", "--sections"])
def test_an_unknown_name_is_a_wrong_call(tmp_path, option, suite):
    done = run_bench(tmp_path, option, "nonesuch", suite=suite)
    assert done.returncode == 2 and "'nonesuch'" in done.stderr
