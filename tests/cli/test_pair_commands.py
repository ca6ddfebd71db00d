"""join and dedup, and the families that serve them."""

import json
import re
import signal
import subprocess

import numpy as np
import pytest
from pytest import approx


def table(nearstone, *arguments):
    return [tuple(row.values()) for row in nearstone.rows(*arguments)]


@pytest.mark.usefixtures("each_kind")
def test_equal_items_are_paired_once(nearstone):
    nearstone.build_items({1: (2, 2), 2: (2, 2), 3: (2, 2), 4: (9, 9)})
    assert table(nearstone, "join", "index", "--radius", 0.5) == [(1, 2, 0), (1, 3, 0), (2, 3, 0)]
    assert table(nearstone, "dedup", "index", "--radius", 0.5) == [(2, 1, 0), (3, 1, 0)]


@pytest.mark.usefixtures("each_kind")
def test_an_empty_index_has_no_pairs(nearstone, write):
    nearstone.build(write("a.npy", np.zeros((0, 2))))
    assert nearstone.run("join", "index", "-k", 1, "--format", "csv").stdout == (
        "left,right,distance\n"
    )
    assert nearstone.rows("dedup", "index", "--radius", 1) == []


def test_no_chain_of_small_steps_drops_an_item(nearstone):
    nearstone.build_items({"a": [0], "b": [1], "c": [2]})
    done = nearstone.run("dedup", "index", "--radius", 1, "--format", "table")
    assert done.stdout == "id  kept  distance\nb   a     1\n"
    assert done.stderr.startswith("Found 1 duplicate among 3 items, which leaves 2, in ")


def test_two_indexes_are_paired_from_left_to_right(nearstone, write):
    nearstone.build_items({1: "a b c d", 2: "x y z", 3: "a b c d"}, field="text")
    write("docs/near", "A b c d e")
    write("docs/far", "p q r")
    nearstone.run("build", "other", "docs")
    near = [(1, "near", approx(1 / 3)), (3, "near", approx(1 / 3))]
    assert sorted(table(nearstone, "join", "index", "other", "--similarity", 0.6)) == near
    assert table(nearstone, "dedup", "index", "--against", "other", "--similarity", 0.6) == near
    pairs = sorted(table(nearstone, "join", "other", "index", "-k", 1))
    assert pairs == [("far", 1, 1), ("near", 1, approx(1 / 3))]
    assert "32MiB" in nearstone.error("join", "index", "other", "-k", 1, "--memory", "16MiB")
    assert "absent" in nearstone.error("dedup", "index", "--against", "absent", "--radius", 0)


@pytest.mark.usefixtures("each_kind")
def test_an_exact_join_agrees_with_brute_force(nearstone, write, clustered):
    items = clustered(2500, 4).astype("float64")
    nearstone.build(write("a.npy", items))
    distances = np.linalg.norm(items - items[:, None], axis=2)
    pairs = sorted(table(nearstone, "join", "index", "--radius", 0.4, "--exact"))
    true = np.argwhere(np.triu(distances <= 0.4, 1)).tolist()
    assert pairs == [(a, b, approx(distances[a, b], rel=1e-5)) for a, b in true] != []
    nearest = sorted(table(nearstone, "join", "index", "-k", 1, "--exact"))
    assert [right for _, right, _ in nearest] == np.argsort(distances)[:, 1].tolist()


@pytest.mark.parametrize("radius", [0.1, 0.2])
def test_planted_pairs_of_sets_are_found_at_any_radius(nearstone, radius):
    starts = [100 * (i // 2) + 2 * (i % 2) for i in range(3000)]
    nearstone.build_items(enumerate(range(start, start + 50) for start in starts), field="set")
    pairs = table(nearstone, "join", "index", "--radius", radius)
    assert len(set(pairs)) == len(pairs) >= 0.94 * 1500
    assert {(left % 2, right - left, round(d, 4)) for left, right, d in pairs} == {(0, 1, 0.0769)}


@pytest.fixture
def equal_texts(nearstone, write):
    nearstone.build(write("a.txt", "the same few words\n" * 100_000))


@pytest.mark.usefixtures("equal_texts")
def test_equal_items_cost_a_row_each(nearstone):
    done = nearstone.run("dedup", "index", "--similarity", 0.8, "--format=csv", "--stats")
    assert done.stdout.splitlines()[1:] == [f"{i},0,0" for i in range(1, 100_000)]
    assert json.loads(done.stderr.splitlines()[-1])["distances"] < 5_000_000
    assert nearstone.peak_mib("dedup", "index", "--radius", 0, "--memory", "16MiB") <= 16 + 32


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGPIPE])
@pytest.mark.usefixtures("equal_texts")
def test_a_vast_join_streams_and_ends_quietly_when_it_is_stopped(nearstone, number):
    line = nearstone.line("join", "index", "--radius", 0, "--memory", "16MiB")
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert list(json.loads(process.stdout.readline())) == ["left", "right", "distance"]
            if number == signal.SIGPIPE:
                process.stdout.close()
            else:
                process.send_signal(number)
            assert process.wait(60) == -number
            assert process.stderr.read() == b""
        finally:
            process.kill()


def test_a_bar_never_shares_a_line_with_results(nearstone, write):
    nearstone.build(write("a.txt", "".join(f"text number {i // 2}\n" for i in range(5000))))
    shown = nearstone.on_terminal("dedup", "index", "--radius", 0)
    assert "% [" in shown
    lines = [line.rpartition("\x1b[K")[2] for line in shown.split("\r\n")]
    assert sum(bool(re.fullmatch(r"\d+ +\d+ +0", line)) for line in lines) == 2500


def test_much_text_is_built_and_deduplicated_within_the_budget(nearstone, write):
    random = np.random.default_rng(1)
    letters = np.frombuffer(b"abcdefghijklmn  ", "uint8")
    rows = letters[random.integers(16, size=(30_000, 2000), dtype="uint8")]
    rows[:, -1] = ord("\n")
    rows[-1] = rows[0]
    for call in [["build", "index", write("a.txt", rows.tobytes())], ["dedup", "index"]]:
        options = ["--similarity", 0.8] if call[0] == "dedup" else []
        assert nearstone.peak_mib(*call, *options, "--memory", "24MiB") <= 24 + 32
    assert table(nearstone, "dedup", "index", "--similarity", 0.8) == [(29_999, 0, 0)]


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("--family hyperplane --metric cosine --tables 5 --hashes 7", {"tables": 5, "hashes": 7}),
        ("--family pstable --bin-width 2.5", {"family": "pstable", "bin_width": 2.5}),
    ],
)
def test_overrides_reach_the_index(nearstone, write, clustered, options, facts):
    nearstone.build(write("a.npy", clustered(3000, 20)), *options.split())
    assert facts.items() <= nearstone.info().items()


@pytest.mark.parametrize("field", ["text", "set", "weights", "vector"])
def test_recall_is_measured_for_every_type(nearstone, write, field):
    random = np.random.default_rng(1)
    rows = (random.random((100, 64)) < 0.5)[np.arange(5200) % 100]
    rows ^= random.random(rows.shape) < 0.05
    words = [[f"w{i}" for i in np.flatnonzero(row)] for row in rows]
    values = {
        "text": [" ".join(row) for row in words],
        "set": words,
        "weights": [{word: len(word) for word in row} for row in words],
        "vector": rows.tolist(),
    }[field]
    options = ["--type", "bits"] if field == "vector" else []
    nearstone.build_items(enumerate(values[:3000]), *options, field=field)
    queries = write("q.jsonl", "\n".join(json.dumps({field: value}) for value in values[3000:]))
    done = nearstone.run("recall", "index", queries, "-k", 5)
    assert "Using 2000 of the 2200 queries" in done.stderr
    measured = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(measured) == 4
    assert all(row["recall"] >= row["target"] - 0.02 for row in measured)
