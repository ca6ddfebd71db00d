"""Runs every section of the dense suite on tiny data. No speed is asserted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

TOOLS = Path(__file__).parents[2] / "tools"


def run_bench(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "bench", "dense", "--quick", "--output", folder, *arguments],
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


@pytest.mark.parametrize("option", ["--data", "--peers", "--sections"])
def test_an_unknown_name_is_a_wrong_call(tmp_path, option):
    done = run_bench(tmp_path, option, "nonesuch")
    assert done.returncode == 2 and "'nonesuch'" in done.stderr
