"""Which columns become attributes, in files of every size and beside arrays."""

import gzip
import json

import numpy as np
import pytest

from conftest import json_rows

ROWS = np.array([[1, 2], [3, 4], [5, 6]])
FILMS = "id,x,y,Title,year\n1,1,2,Up,2009\n"


def attributes(nearstone):
    items = nearstone.whole_items()
    return {id_: dict(list(item.items())[2:]) for id_, item in items.items()}


@pytest.mark.parametrize(
    ("options", "vector", "kept"),
    [
        ([], [1, 2, 2009], {"Title": "Up"}),
        (["--columns", "x,y"], [1, 2], {"Title": "Up", "year": 2009}),
        (["--attributes", "YEAR"], [1, 2], {"year": 2009}),
        (["--types", "year:string"], [1, 2], {"Title": "Up", "year": "2009"}),
        (["--columns", "x,y", "--attributes", "x"], [1, 2], {"attribute.x": 1}),
        (["--columns", "x,y", "--attributes", ""], [1, 2], {}),
    ],
)
def test_add_and_queries_take_the_columns_as_the_build_did(nearstone, write, options, vector, kept):
    nearstone.build(write("a.csv", FILMS), *options)
    nearstone.add(write("b.csv", FILMS.replace("\n1,", "\n2,")))
    assert nearstone.whole_items() == {id_: {"id": id_, "vector": vector, **kept} for id_ in (1, 2)}
    assert nearstone.hits("a.csv") == [(1, 0), (2, 0)]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
@pytest.mark.parametrize("option", [["--attributes", "yeer"], ["--types", "yeer:string"]])
def test_a_misspelled_name_is_refused(nearstone, write, name, option):
    content = FILMS if name == "a.csv" else '{"vector": [1], "year": 2009}\n'
    assert "'yeer'" in nearstone.error("build", "index", write(name, content), *option)


def test_an_export_keeps_every_attribute_and_its_type(nearstone):
    strings = {"day": "2024-03-14", "spaced": " 2024-03-14", "spelled": "3/14/2024", "n": "12"}
    strings |= {"nothing": "", "marker": "NA", "truth": "true", "like list": '["a"]', "o": "{}"}
    others = {"i": -(2**63), "r": 2.0, "big": 1e300, "b": False, "l": ["", '"', "1"], "e": []}
    others |= {"t": "0001-01-01T00:00:00.000001Z", "a.b": 1, "text": "x", "set": "y"}
    others |= {"attribute.ID": 5, "attribute.vector": "v", "attribute.attribute.x": 6}
    rows = [{"id": 1, "vector": [1]}, {"id": 2, "vector": [1], **strings, **others}]
    nearstone.build_rows(rows, "--types", "day:string")
    printed = nearstone.run("get", "index", 1, 2).stdout
    assert json.dumps([json.loads(line) for line in printed.splitlines()]) == json.dumps(rows)

    nearstone.run("export", "index", "a.jsonl")
    nearstone.run("build", "built", "a.jsonl")
    nearstone.add("a.jsonl")
    for index in ["built", "index"]:
        assert nearstone.run("get", index, 1, 2).stdout == printed
    assert nearstone.info("built")["attributes"] == nearstone.info()["attributes"]


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.csv", "year,tag\n1999,a\n,\n2001,c\n,\n\n", [0, 1, 2]),
        ("a.tsv", "id\tyear\ttag\n007\t1999\ta\n8\t\t\n\t\t\n9\t2001\tc\n", ["007", "8", "9"]),
        ("a.jsonl", '{"year":1999,"tag":"a"}\n{}\n{"tag":"c","year":2001}\n', [0, 1, 2]),
    ],
)
def test_attributes_accompany_an_array_row_by_row(nearstone, write, name, content, ids):
    nearstone.build(write("a.npy", ROWS), "--attributes-file", write(name, content))
    expected = [{"year": 1999, "tag": "a"}, {}, {"year": 2001, "tag": "c"}]
    assert attributes(nearstone) == dict(zip(ids, expected, strict=True))
    assert nearstone.exported() == dict(zip(ids, ROWS.tolist(), strict=True))


def test_an_empty_line_of_a_single_column_is_a_null(nearstone, write):
    options = ["--attributes-file", "-", "--attributes-format", "csv"]
    nearstone.build(write("a.npy", ROWS), *options, stdin=b"label\n7\n\n9\n")
    assert attributes(nearstone) == {0: {"label": 7}, 1: {}, 2: {"label": 9}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("year\n1\n2\n", "a.npy, row 2 (counting from 0): there are no attributes for this row"),
        ("year\n1\n2\n3\n4\n", "a.csv, line 5: there are more rows of attributes than the 3 rows"),
        ("id,year\n5,1\n7,2\n6,3\n", "a.csv, line 3: the id is '7', but that of the same row"),
    ],
)
def test_attributes_that_do_not_fit_the_rows_are_refused(nearstone, write, content, cause):
    files = [write("a.npy", ROWS), "--ids", write("ids.txt", "5\n6\n7\n")]
    files += ["--attributes-file", write("a.csv", content)]
    assert cause in nearstone.error("build", "index", *files)


def long_file(name, count):
    """Has rows of many lengths, quoted line breaks, and a column that starts far down."""
    rows = [{"id": i, "vector": [i, i / 4], "note": "a\n" * (i % 23) + "z"} for i in range(count)]
    for row in rows[count // 2 :]:
        row["late"] = row["id"] % 7
    if name.endswith(".jsonl"):
        return rows, json_rows(rows).decode()
    lines = (f'{r["id"]},"{r["vector"]}","{r["note"]}",{r.get("late", "")}\n' for r in rows)
    return rows, "id,vector,note,late\n" + "".join(lines)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_several_threads_give_the_rows_and_the_first_error_as_one_does(nearstone, write, name):
    rows, text = long_file(name, 70_000)
    nearstone.build(write(name, text), "--threads", 2)
    assert nearstone.whole_items() == {row["id"]: row for row in rows}

    spoiled = text.replace("[60000,", "[6oooo,").replace("[65000,", "[65ooo,")
    line = spoiled[: spoiled.index("6oooo")].count("\n") + 1
    call = ["build", "other", write(name, spoiled), "--dry-run", "--threads"]
    for threads in [1, 2]:
        assert f"{name}, line {line}, column 'vector'" in nearstone.error(*call, threads)


@pytest.mark.parametrize("threads", [1, 2])
def test_damage_that_is_met_in_reading_ahead_is_reported(nearstone, write, threads):
    text = "x,a\n" + "1.5,word\n" * 300_000
    call = ["build", "index", "--dry-run", "--threads", threads]
    cut_off = write("a.csv.gz", gzip.compress(text.encode())[:-20])
    assert "the gzip data is cut off" in nearstone.error(*call, cut_off)
    odd = write("a.csv", text.encode("utf-16") + b"1")
    assert "line 300002: this is not utf-16" in nearstone.error(*call, odd, "--encoding", "utf-16")
    latin = write("a.csv", f"{text}2.5,Zoë\n".encode("latin-1"))
    assert "line 300002: this is not UTF-8" in nearstone.error(*call, latin)


def test_a_code_far_down_a_numeric_column_does_not_lose_its_zeros(nearstone, write):
    file = write("a.csv", "vector,zip\n" + "[1],10115\n" * 150_000 + "[1],02134\n")
    message = nearstone.error("build", "index", file, "--dry-run")
    assert "line 150002, column 'zip': '02134' would lose digits" in message
    assert "--types zip:string" in message


@pytest.mark.parametrize("beside", [False, True])
def test_attributes_are_read_within_the_memory(nearstone, write, beside):
    count = 60_000
    header, value = ("", "") if beside else ("vector,", "[1],")
    file = write("a.csv", f"{header}a,b\n" + f"{value}{'x' * 1500},7\n" * count)
    files = [write("a.npy", np.ones((count, 1))), "--attributes-file", file] if beside else [file]
    assert nearstone.peak_mib("build", "index", *files, "--memory", "32MiB") < 64
    assert nearstone.info()["count"] == count


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"a": "x" * (3 << 20), "b": "x" * (2 << 20)}, "take more than 4 MiB, the limit"),
        ({"n" * 256: 1}, "that of an attribute has 1 to 255"),
        ({f"a{i}": 1 for i in range(4097)}, "more than 4096 attributes, the limit"),
        ({"a": " " * (33 << 20)}, "the line is longer than 32 MiB, the limit"),
    ],
    ids=["bytes", "name", "names", "line"],
)
def test_a_row_past_a_limit_is_refused(nearstone, write, row, cause):
    file = write("a.jsonl", json_rows([{"vector": [1]}, {"vector": [1], **row}]))
    message = nearstone.error("build", "index", file)
    assert "a.jsonl, line 2" in message
    assert cause in message


def test_the_memory_that_a_long_line_asks_for_is_enough(nearstone, write):
    rows = [{"vector": [1]}] * 3 + [{"vector": [1], "a": "x" * (3 << 20)}]
    call = ["build", "index", write("a.jsonl", json_rows(rows)), "--dry-run", "--memory"]
    message = nearstone.error(*call, "16MiB")
    assert "line 4: this is too long to read within --memory; give at least " in message
    assert "Read 4 rows" in nearstone.run(*call, message.split()[-1]).stderr


def test_a_gzip_bomb_is_refused(nearstone, write):
    member = gzip.compress(bytes(32 << 20))
    header = gzip.compress(np.uint32([1 << 30, 1024]).tobytes())
    message = nearstone.error("build", "i", write("a.u8bin.gz", header + 12 * member), "--dry-run")
    assert "it unpacks to more than 1000 times its size, the limit" in message
