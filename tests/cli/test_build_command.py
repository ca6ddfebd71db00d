"""What build stores, what it refuses to touch, and what it leaves when it cannot finish."""

import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

MIB = 1 << 20


@pytest.mark.usefixtures("each_kind")
def test_the_last_row_with_an_id_wins(nearstone):
    summary = nearstone.build_items([(8, (1, 1)), (9, (2, 2)), (8, (5, 5))])
    assert "Replaced: 1 row" in summary
    assert nearstone.items() == {8: [5, 5], 9: [2, 2]}
    assert nearstone.near((1, 1), "--radius", 0) == []


@pytest.mark.usefixtures("each_kind")
def test_nothing_remains_of_a_replaced_string_id(nearstone):
    nearstone.build_items([("k", (0, 0)), ("k", (30, 40))])
    assert nearstone.near((0, 0), "-k", 5) == [("k", 50)]


@pytest.mark.usefixtures("each_kind")
def test_vectors_are_stored_without_rescaling(nearstone):
    nearstone.build_items({1: (3, 4), 2: (0.1, 7)}, "--metric", "cosine")
    printed = nearstone.run("get", "index", 1, 2).stdout
    assert printed == '{"id":1,"vector":[3,4]}\n{"id":2,"vector":[0.1,7]}\n'


def test_a_kdtree_keeps_every_bit_of_what_it_reads(nearstone, write):
    nearstone.build(write("a.csv", "x,y\n0.1,16777217\n"))
    assert nearstone.run("get", "index", 0).stdout == '{"id":0,"vector":[0.1,16777217]}\n'
    assert nearstone.near((0.1, 16777217), "--radius", 0) == [(0, 0)]


@pytest.mark.parametrize(
    ("dimensions", "options", "structure"),
    [
        (16, "", "kdtree, split rule widest, storing float64"),
        (17, "", "lsh, family learned, storing float32"),
        (17, "--split-rule Mean", "kdtree, split rule mean, storing float64"),
        (2, "--metric dot", "lsh, family learned, storing float32"),
    ],
)
def test_the_summary_says_which_structure_was_taken(
    nearstone, write, dimensions, options, structure
):
    summary = nearstone.build(write("a.npy", np.eye(dimensions)), *options.split())
    assert f"\nKind: {structure}\n" in summary


@pytest.mark.parametrize(("type_", "value"), [("uint8", 256), ("int8", 0.5), ("float16", 1e5)])
def test_a_value_that_the_type_cannot_hold_is_refused(nearstone, write, type_, value):
    file = write("a.csv", f"x\n1\n{value}\n")
    assert "a.csv, line 3: " in nearstone.error("build", "index", file, "--type", type_)


def test_the_longest_vector_fits_in_a_table(nearstone, write):
    nearstone.build(write("a.csv", ",".join(["0.5"] * 16384)))
    assert nearstone.items() == {0: [0.5] * 16384}


def test_an_index_is_replaced_only_with_force_and_only_by_a_whole_one(nearstone, write):
    nearstone.build_items({1: (3, 4)}, "--metric", "Dot", "--type", "int8")
    before = nearstone.info()
    assert (before["metric"], before["type"]) == ("dot", "int8")
    good, bad = write("good.csv", "x\n1\n"), write("bad.csv", "x\n?\n")
    assert "force" in nearstone.error("build", "index", good)
    assert "bad.csv, line 2" in nearstone.error("build", "index", good, bad, "--force")
    assert nearstone.info() == before
    nearstone.build(good, "--force")
    assert nearstone.items() == {0: [1]}


def test_a_folder_that_is_no_index_is_never_touched(nearstone, write):
    Path("photos").mkdir()
    write("photos/cat.jpg", "precious")
    assert "photos" in nearstone.error("build", "photos", write("a.csv", "x\n1\n"), "--force")
    assert "photos" in nearstone.error("info", "photos")
    assert Path("photos/cat.jpg").read_text() == "precious"


def test_a_missing_file_is_noticed_before_any_is_read(nearstone, write):
    message = nearstone.error("build", "index", write("bad.csv", "x\n?\n"), "absent.csv")
    assert "absent.csv: cannot open it: No such file" in message


def test_a_write_that_fails_leaves_nothing(nearstone, write, clustered):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    file = write("a.npy", clustered(5000, 64))
    assert "File too large" in nearstone.error("build", "index", file, preexec_fn=limit_file_size)


@pytest.fixture
def unfinished_build(nearstone):
    """A build that has taken rows and waits for more."""
    line = nearstone.line("build", "index", "-", "--input-format", "csv")
    with subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # Far more than the pipe and the reader hold, so the write returns well into the build.
        process.stdin.write(b"1.5,2.5\n" * 300_000)
        process.stdin.flush()
        yield process
        process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_build_leaves_nothing(unfinished_build, number):
    unfinished_build.send_signal(number)
    assert unfinished_build.wait(60) == -number
    assert unfinished_build.stderr.read().endswith(b"nearstone: interrupted\n")
    assert list(Path().iterdir()) == []


def test_a_second_build_is_refused_until_the_first_is_killed(nearstone, write, unfinished_build):
    file = write("a.csv", "x\n1\n")
    assert "writ" in nearstone.run("build", "index", file, status=1).stderr
    unfinished_build.kill()
    unfinished_build.wait()
    nearstone.error("info", "index")
    nearstone.build(file)
    assert nearstone.items() == {0: [1]}
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "index"]


def test_a_budget_that_is_too_small_is_refused_with_the_least_that_would_do(nearstone, write):
    message = nearstone.error("build", "index", write("a.csv", "x\n1\n"), "--memory", "1MiB")
    assert "16" in message


@pytest.mark.parametrize("name", ["a.npy", "a.csv"])
def test_the_whole_process_stays_within_the_budget(nearstone, write, clustered, name):
    rows = clustered(150_000, 128)
    if name == "a.npy":
        write(name, np.asfortranarray(rows))
    else:
        cells = [",".join(map(str, row)) for row in rows[:1000]]
        lines = (f"{i:x}-key,{i / 1e5},{cells[i % 1000]}\n" for i in range(len(rows)))
        write(name, "id," + ",".join(f"d{i}" for i in range(129)) + "\n" + "".join(lines))
    queries = write("q.npy", clustered(300, 128 if name == "a.npy" else 129, seed=2))
    for call in [["build", "index", name], ["search", "index", queries]]:
        assert nearstone.peak_mib(*call, "--memory", "16MiB") <= 16 + 32
    assert nearstone.info()["bytes"] > 64 * MIB


def test_vast_answers_stay_within_the_budget(nearstone, write, clustered):
    rows = clustered(3_000_000, 2)
    ids = write("ids.txt", "\n".join(map(str, range(len(rows), 0, -1))))
    for call in [
        ["build", "index", write("a.npy", rows), "--ids", ids],
        ["search", "index", "--vector", "0,0", "--radius", "inf"],
        ["search", "index", write("q.npy", rows[:3000]), "-k", 1000],
        ["box", "index", "--min", "-inf,-inf", "--max", "inf,inf"],
    ]:
        assert nearstone.peak_mib(*call, "--memory", "16MiB") <= 16 + 32
