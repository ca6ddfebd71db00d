"""create, add and delete: each changes all that it is given, or nothing."""

import json
import resource
import signal
import subprocess

import numpy as np
import pytest


@pytest.mark.usefixtures("each_kind")
def test_an_empty_index_answers_every_command(nearstone):
    assert "Created index: 0 items" in nearstone.create("--dimensions", 2)
    for call in ["search --vector 1,2", "box --min 0,0 --max 9,9", "join -k 1", "export -"]:
        command, *rest = call.split()
        assert nearstone.rows(command, "index", *rest) == []
    for command in ["compact", "verify"]:
        assert "0 items" in nearstone.run(command, "index").stderr


def test_settings_last_and_a_second_creation_changes_nothing(nearstone):
    nearstone.create("--dimensions", 2, "--metric", "manhattan", "--split-rule", "mean")
    nearstone.add_items({1: (3, 4)})
    assert "already" in nearstone.error("create", "index", "--dimensions", 3)
    assert nearstone.near((0, 0)) == [(1, 7)]
    assert nearstone.info()["split_rule"] == "mean"


def test_a_first_item_needs_no_company(nearstone, write, clustered):
    nearstone.create("--dimensions", 3, "--kind", "lsh")
    nearstone.add_items({1: (1, 2, 3)})
    assert "Numbered: 2 to 2001" in nearstone.add(write("a.npy", clustered(2000, 3)))
    assert nearstone.hits("a.npy", "-k", 1) == [(id_, 0) for id_ in range(2, 2002)]


@pytest.mark.parametrize("options", [[], ["--no-sync"]])
@pytest.mark.usefixtures("each_kind")
def test_add_replaces_whole_items_and_the_last_row_wins(nearstone, options):
    nearstone.build_items({"k": (0, 0)})
    rows = [("a", (1, 1)), ("k", (30, 40)), ("b", (2, 2)), ("a", (5, 5))]
    summary = nearstone.add_items(rows, *options)
    assert "Added 2 items and replaced 2 in index, which makes 3" in summary
    assert nearstone.exported() == {"k": [30, 40], "a": [5, 5], "b": [2, 2]}
    assert nearstone.near((0, 0), "--radius", 2) == []


def test_rows_without_ids_never_take_an_id_that_was_used(nearstone, write):
    nearstone.build_items({3: [3], 9: [9]})
    nearstone.delete(9)
    nearstone.add(write("a.csv", "vector\n1.5\n2.5\n"))
    assert nearstone.exported() == {3: [3], 10: [1.5], 11: [2.5]}


def test_string_ids_cannot_be_left_out(nearstone, write):
    nearstone.build_items({"a": [1]})
    assert "string" in nearstone.refusal("add", "index", write("a.csv", "vector\n1.5\n"))


@pytest.mark.parametrize("start", ["build", "create"])
def test_later_files_are_matched_by_name(nearstone, write, start):
    first = [write("a.csv", "name,x,y\noak,1,2\n"), "--id-column", "name"]
    if start == "build":
        nearstone.build(*first)
    else:
        nearstone.create("--dimensions", 2)
        nearstone.add(*first)
    summary = nearstone.add(write("b.csv", "Y,age,NAME,x\n4,80,elm,3\n"))
    assert "Ids: column NAME (string)\nVector: 2 values from x, Y\nAttributes: age (" in summary
    assert nearstone.exported() == {"oak": [1, 2], "elm": [3, 4]}
    lacking = write("c.csv", "name,x,z\nash,1,2\n")
    assert "'y', which is missing" in nearstone.refusal("add", "index", lacking)


def test_an_index_of_strings_reads_every_id_as_one(nearstone, write):
    nearstone.create("--dimensions", 1, "--id-type", "string")
    nearstone.add(write("a.csv", "id,x\n7,1\n8,2\n"))
    nearstone.add(write("b.csv", "id,x\n007,3\n"))
    nearstone.add_items({8: [4]})
    assert nearstone.exported() == {"7": [1], "8": [4], "007": [3]}
    nearstone.delete("007")
    nearstone.delete("--ids", "-", stdin=b"8\n")
    assert nearstone.exported() == {"7": [1]}


def test_an_index_of_numbers_takes_007_for_7_only_when_told(nearstone, write):
    nearstone.build_items({7: [1]})
    file = write("a.csv", "id,vector\n007,2\n")
    for call in [["add", "index", file], ["delete", "index", "007"]]:
        assert "pass --id-type uint64" in nearstone.refusal(*call)
        assert "cannot change" in nearstone.refusal(*call, "--id-type", "string", status=2)
    nearstone.add(file, "--id-type", "uint64")
    assert nearstone.exported() == {7: [2]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5,nan,1", "line 3, column 'x': 'nan' is not a finite"),
        ("5,0,0", "line 3: "),
        ("five,1,1", "line 3, column 'id': the index's ids are numbers"),
    ],
)
@pytest.mark.usefixtures("each_kind")
def test_one_bad_row_refuses_all_the_files(nearstone, write, row, cause):
    nearstone.build_items({1: (2, 1), 2: (1, 2)}, "--metric", "cosine")
    files = write("a.csv", "id,x,y\n1,9,9\n"), write("b.csv", f"id,x,y\n4,1,1\n{row}\n6,1,1\n")
    assert f"b.csv, {cause}" in nearstone.refusal("add", "index", *files)


def test_values_of_another_sort_or_length_are_refused(nearstone, write):
    nearstone.build_items({1: (1, 2)})
    for file, cause in [
        (write("a.npy", np.ones((2, 3))), "the index has 2 dimensions"),
        (write("a.jsonl", '{"text": "words"}\n'), "no column is named 'vector'"),
    ]:
        assert cause in nearstone.refusal("add", "index", file)


def test_input_larger_than_memory_is_added_whole_or_not_at_all(nearstone, write, clustered):
    nearstone.build(write("a.npy", clustered(100, 128, seed=2)))
    rows = clustered(120_000, 128)
    rows[-2, 5] = np.inf
    budget = ["--memory", "16MiB"]
    assert "row 119998 " in nearstone.refusal("add", "index", write("b.npy", rows), *budget)
    rows[-2, 5] = 1
    for call in [["add", "index", write("b.npy", rows)], ["compact", "index"]]:
        assert nearstone.peak_mib(*call, *budget) <= 16 + 32
        assert nearstone.near(rows[-2].tolist(), "-k", 1) == [(120_098, 0)]
    assert nearstone.peak_mib("export", "index", "-", *budget) <= 16 + 32


def test_an_add_that_cannot_be_written_changes_nothing(nearstone, write, clustered):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    nearstone.build(write("a.npy", clustered(10, 64)))
    call = ["add", "index", write("b.npy", clustered(5000, 64))]
    assert "File too large" in nearstone.refusal(*call, preexec_fn=limit_file_size)
    assert "which makes 5010" in nearstone.run(*call).stderr


@pytest.fixture(params=["add", "delete"])
def unfinished_write(nearstone, request):
    """A write to the index {1: [1]} that has taken rows and waits for more."""
    nearstone.build_items({1: [1]})
    source = ["-", "--input-format", "csv"] if request.param == "add" else ["--ids", "-"]
    line = nearstone.line(request.param, "index", *source)
    with subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # Far more than the pipe and the reader hold.
        process.stdin.write(b"1\n" * 800_000)
        process.stdin.flush()
        yield process
        process.kill()


def test_a_write_under_way_admits_readers_but_no_writer(nearstone, write, unfinished_write):
    for call in [["add", write("a.csv", "vector\n2\n")], ["delete", 1], ["compact"]]:
        assert "writ" in nearstone.run(call[0], "index", *call[1:], status=1).stderr
    nearstone.run("verify", "index")
    nearstone.run("backup", "index", "copy")
    assert nearstone.exported() == nearstone.exported("copy") == {1: [1]}
    unfinished_write.kill()
    unfinished_write.wait()
    nearstone.add("a.csv")
    assert nearstone.exported() == {1: [1], 2: [2]}


def test_an_interrupted_write_changes_nothing(nearstone, unfinished_write):
    unfinished_write.send_signal(signal.SIGINT)
    assert unfinished_write.wait(60) == -signal.SIGINT
    assert unfinished_write.stderr.read().endswith(b"nearstone: interrupted\n")
    assert nearstone.exported() == {1: [1]}


@pytest.mark.usefixtures("each_kind")
def test_a_deleted_item_stays_deleted(nearstone):
    nearstone.build_items({1: (0, 0), 2: (0, 3), 3: (0, 7)})
    summary = nearstone.delete(1, 8, 9)
    assert summary.startswith("Absent: 2 ids\nDeleted 1 item from index, which leaves 2")
    assert nearstone.near((0, 0), "-k", 1) == [(2, 3)]
    nearstone.run("compact", "index")
    assert nearstone.near((0, 0), "-k", 1) == [(2, 3)]


@pytest.mark.usefixtures("each_kind")
def test_an_index_can_be_emptied_and_filled_again(nearstone, write, clustered):
    nearstone.build(write("a.npy", clustered(300, 4)))
    nearstone.delete(*range(300))
    assert nearstone.near((0, 0, 0, 0)) == []
    nearstone.add("a.npy")
    found = nearstone.near((0, 0, 0, 0), "-k", 1000)
    assert sorted(id_ for id_, _ in found) == list(range(300, 600))


@pytest.mark.parametrize("format_", ["jsonl", "csv"])
def test_delete_reads_what_dedup_prints(nearstone, format_):
    doubles = ["id", "007", "-1", "@ann", "'=a", 'a,"b"', " a ", "a\nb", "a;b;c", "a\tb", "東京"]
    nearstone.build_items({" !": [1], "7": [2], "'x": [3]} | dict.fromkeys(doubles, (1,)))
    printed = nearstone.run("dedup", "index", "--radius", 0, "--format", format_).stdout
    assert "Absent" not in nearstone.delete("--ids", "-", stdin=printed.encode())
    assert nearstone.exported() == {" !": [1], "7": [2], "'x": [3]}
    printed = nearstone.run("dedup", "index", "--radius", 0, "--format", format_).stdout
    assert "Deleted 0 items" in nearstone.delete("--ids", "-", stdin=printed.encode())


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("ids.txt", "\ufeffoak\r\n\r\nelm \r\n", ""),
        ("ids.txt", "oak\nelm\n".encode("utf-16"), "--encoding utf-16"),
        ("ids.txt", "id,x\noak\nelm\n", "--input-format text"),
        ("ids.csv", 'oak\n"elm"\n', ""),
        ("ids.csv", "ID\noak\nelm\n", ""),
        ("ids.csv", "To fell\n\nx;Name\n1;oak\n;\n2;elm\n", ""),
        ("ids.out", "x\ttree\n1\toak\n2\telm\n", "--id-column tree"),
        ("ids.out", '{"x": 1, "name": "oak"}\n{"Id": "elm"}\n', ""),
    ],
)
def test_ids_are_read_as_people_save_them(nearstone, write, name, content, options):
    nearstone.build(write("a.csv", "name,x\noak,1\nelm,2\nash,3\n"), "--id-column", "name")
    nearstone.delete("--ids", write(name, content), *options.split())
    assert nearstone.exported() == {"ash": [3]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ids.txt", "a\n" + "b" * 1025, "line 2: the id has 1025 bytes"),
        ("ids.txt", "a\n".encode("utf-16-le"), "pass --encoding utf-16le"),
        ("ids.txt", "id  kept  distance\na   b     0\n", "print it with --format jsonl"),
        ("ids.txt", json.dumps({"id": "a"}) + '\n{"left": "b"}', "line 2: the field 'id' is"),
        ("ids.txt", '["a", "b"]', "is not a whole JSON object"),
        ("ids.txt", '// To go\n{"id": "a"}', "is not a whole JSON object"),
        ("ids.csv", "tree,x\na,1\n", "pass --id-column"),
        ("ids.csv", "id,x\na,1\n,2\n", "line 3: the id is empty"),
        ("ids.csv", "id\na\nb,c\n", "line 3: the row has 2 cells"),
        ("ids.csv", "id\na\n'-1\n", "line 3: the index has the id '-1' both with and without"),
    ],
)
def test_a_bad_file_of_ids_deletes_nothing(nearstone, write, name, content, cause):
    nearstone.build_items({"a": [1], "-1": [2], "'-1": [3]})
    assert cause in nearstone.refusal("delete", "index", "--ids", write(name, content))
