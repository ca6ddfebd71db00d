"""export, in each format, and what reads back from it."""

import gzip
import json
import resource
from pathlib import Path

import numpy as np
import pytest

IDS = ["007", "7", " a ", "=1", '\x1b"\\\r\n\u2028', "東京"]

# The options of build, the value's field, and values as export writes them.
VALUES = [
    ("--type float64", "vector", [[0.1, 16777217, 5e-324], [1.7976931348623157e308, -1, 0]]),
    ("--type float32 --kind lsh", "vector", [[0.1, -7.0385307e-26], [3.4028235e38, 1e-45]]),
    ("--type float16", "vector", [[65504, 0.099975586], [-5.9604645e-08, 0]]),
    ("--type uint8 --metric cosine", "vector", [[0, 255], [1, 1]]),
    ("--type int8", "vector", [[-128, 127], [0, 1]]),
    ("--metric haversine", "vector", [[-33.86, 151.21], [90, -180]]),
    ("--type bits", "vector", [[1, 0, 0, 1, 1, 0, 1, 0, 1], [0] * 9]),
    ("--type set", "set", [["7", 7, -(2**63), "", 'a"\n'], []]),
    ("--type weights", "weights", [{"a": 0.1, "7": 1e290}, [[7, 2], ["7", 0]], {}]),
    ("--type text", "text", [' A\x00b\r\n\t"\\\x7f\u202e\ufeff😀 ', ""]),
]


@pytest.mark.parametrize(("options", "field", "values"), VALUES)
def test_add_and_build_read_an_export_back_unchanged(nearstone, options, field, values):
    ids = IDS if field == "text" or "64" in options else [2**64 - 1, 0, 7]
    items = {id_: values[i % len(values)] for i, id_ in enumerate(ids)}
    nearstone.build_items(items, *options.split(), field=field)
    nearstone.run("export", "index", "a.jsonl")
    printed = nearstone.run("get", "index", "--", *ids).stdout
    assert sorted(Path("a.jsonl").read_text().splitlines()) == sorted(printed.splitlines())

    nearstone.run("build", "built", "a.jsonl", *options.split())
    dimensions = ["--dimensions", len(values[0])] if field == "vector" else []
    nearstone.run("create", "added", *options.split(), *dimensions)
    nearstone.run("add", "added", "a.jsonl")
    for index in ["index", "built", "added"]:
        assert nearstone.exported(index) == items


def test_an_export_is_read_whatever_the_columns_were_called(nearstone, write):
    table = write("a.csv", "name,lon,lat\nSydney,151.21,-33.86\n")
    nearstone.build(table, "--id-column", "name", "--metric", "haversine")
    nearstone.run("export", "index", "a.JSONL.gz")
    line = b'{"id":"Sydney","vector":[-33.86,151.21]}\n'
    assert gzip.decompress(Path("a.JSONL.gz").read_bytes()) == line
    assert "Added 0 items and replaced 1" in nearstone.add("a.JSONL.gz")
    assert nearstone.exported() == {"Sydney": [-33.86, 151.21]}


def test_a_file_is_replaced_only_with_force_and_only_by_a_whole_one(nearstone, write, clustered):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    rows = clustered(5000, 64)
    nearstone.build(write("a.npy", rows))
    file = Path(write("a.jsonl", "precious"))
    file.chmod(0o600)
    assert "--force" in nearstone.error("export", "index", file)
    call = ["export", "index", file, "--force"]
    assert "a.jsonl: File too large" in nearstone.error(*call, preexec_fn=limit_file_size)
    assert "No such file" in nearstone.error("export", "index", "absent/a.jsonl")
    assert file.read_text() == "precious"
    assert "Exported 5000 items" in nearstone.run(*call).stderr
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_text() == nearstone.run("export", "index", "-").stdout
    assert np.array_equal(np.float32([v for _, v in sorted(nearstone.exported().items())]), rows)


# As export writes them. The names come on different lines, and some are those of other fields.
TYPED_LINES = r"""{"id":1,"vector":[1],"n":-9223372036854775808,"x":2.0,"ok":false,"tags":[],"s":""}
{"id":2,"vector":[2],"x":9007199254740993,"tags":["","a\"\u001b"],"s":"007","attribute.ID":5}
{"id":3,"vector":[3],"x":-1e+300,"seen":"0001-01-01T00:00:00Z","day":"\u0032024-03-01"}
{"id":4,"vector":[4],"seen":"2024-03-01T12:30:05.25Z","attribute.vector":"v","text":"true"}
{"id":5,"vector":[5],"attribute.attribute.n":1," =\u202e\n":"\u009b\u000d"}
{"id":6,"vector":[6]}
"""
TYPES = {"n": "integer", "x": "real", "ok": "boolean", "tags": "list", "s": "string"}
TYPES |= {"ID": "integer", "seen": "timestamp", "day": "string", "vector": "string"}
TYPES |= {"text": "string", "attribute.n": "integer", " =\u202e\n": "string"}


def test_attributes_read_back_with_their_names_and_types(nearstone, write):
    nearstone.build(write("a.jsonl", TYPED_LINES))
    assert nearstone.run("get", "index", *range(1, 7)).stdout == TYPED_LINES
    nearstone.run("export", "index", "b.jsonl")
    assert sorted(Path("b.jsonl").read_text().splitlines()) == TYPED_LINES.splitlines()
    nearstone.run("export", "index", "c.npy", "--attributes-file", "c.jsonl.gz")

    nearstone.run("build", "built", "b.jsonl")
    nearstone.run("build", "paired", "c.npy", "--attributes-file", "c.jsonl.gz")
    nearstone.run("create", "added", "--dimensions", 1)
    for _ in range(2):
        nearstone.run("add", "added", "b.jsonl")
    items = {row["id"]: row for row in map(json.loads, TYPED_LINES.splitlines())}
    for index in ["index", "built", "paired", "added"]:
        assert nearstone.info(index)["attributes"] == TYPES
        assert nearstone.whole_items(index) == items


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz"])
def test_a_table_changes_only_what_the_manual_says(nearstone, name):
    kept = {"n": -5, "x": -2.0, "ok": True, "seen": "2024-03-01T12:30:05.000001Z"}
    kept |= {"tags": ["=a,b", '"\r'], "note": ' a,;\t"b"\nc\\ ', "word": "NA"}
    rows = [{"id": "a", "vector": [-0.1, 2], **kept}, {"id": "b", "vector": [0, 0]}]
    changed = {"id": "@c", "vector": [1, 1], "note": "-a\r", "word": "", "=zip": "10115"}
    nearstone.build_rows([*rows, changed])
    assert "Altered: 3 cells" in nearstone.run("export", "index", name, "--quiet").stderr
    nearstone.run("build", "again", name)
    rows.append({"id": "'@c", "vector": [1, 1], "note": "'-a\\x0d", "'=zip": 10115})
    assert nearstone.whole_items("again") == {row["id"]: row for row in rows}
    assert nearstone.info("again")["attributes"]["x"] == "real"


@pytest.mark.parametrize(("options", "field", "values"), VALUES[:-1])
def test_a_table_holds_every_type_of_value(nearstone, options, field, values):
    nearstone.build_items(enumerate(values), *options.split(), field=field)
    nearstone.run("export", "index", "a.csv")
    nearstone.run("build", "again", "a.csv", *options.split())
    assert nearstone.exported("again") == dict(enumerate(values))


@pytest.mark.parametrize("type_", ["float64", "float32", "float16", "uint8", "int8", "bool"])
def test_numpy_loads_the_array_that_was_built_from(nearstone, write, type_):
    bits = np.random.default_rng(1).bytes(3000 * 20 * np.dtype(type_).itemsize)
    rows = np.frombuffer(bits, "uint8" if type_ == "bool" else type_).reshape(3000, 20)
    if type_ == "bool":
        rows = rows > 127
    elif type_.startswith("float"):
        rows = np.where(np.isfinite(rows) & (abs(rows) <= 65504), rows, 1).astype(type_)
    options = ["--kind", "kdtree"] if type_ == "float64" else []
    nearstone.build(write("a.npy", rows), "--type", type_.replace("bool", "bits"), *options)
    nearstone.run("export", "index", "b.npy")
    assert Path("b.npy").read_bytes() == Path("a.npy").read_bytes()


@pytest.mark.parametrize(
    ("format_", "element"),
    [("fvecs", "<f4"), ("bvecs", "u1"), ("fbin", "<f4"), ("u8bin", "u1"), ("i8bin", "i1")],
)
def test_an_array_and_its_ids_go_row_by_row(nearstone, format_, element):
    items = {f"n{i}": [i, 127 - i, 3] for i in range(100)}
    nearstone.build_rows({"id": id_, "vector": v, "n": v[0]} for id_, v in items.items())
    name = f"a.{format_}.gz"
    nearstone.run("export", "index", name, "--ids", "ids.txt", "--where", "n < 60", "--values-only")
    ids = Path("ids.txt").read_text().split()
    assert sorted(ids) == sorted(list(items)[:60])
    rows = [np.array(items[id_], element).tobytes() for id_ in ids]
    if format_.endswith("bin"):
        expected = np.uint32([60, 3]).tobytes() + b"".join(rows)
    else:
        expected = b"".join(np.uint32(3).tobytes() + row for row in rows)
    assert gzip.decompress(Path(name).read_bytes()) == expected
    nearstone.run("build", "again", name, "--ids", "ids.txt")
    assert nearstone.exported("again") == {id_: items[id_] for id_ in ids}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", b"9a8\n"), ("a.bvecs", b"\2\0\0\0\x9a\x80"), ("a.i8bin", None), ("a.fvecs", None)],
)
def test_bits_read_back_from_each_format(nearstone, name, content):
    items = {0: [1, 0, 0, 1, 1, 0, 1, 0, 1]}
    nearstone.build_items(items, "--type", "bits")
    nearstone.run("export", "index", name)
    assert content in (None, Path(name).read_bytes())
    nearstone.run("build", "again", name, "--type", "bits", "--dimensions", 9)
    assert nearstone.exported("again") == items


def test_lines_come_back_in_their_order_and_never_on_a_terminal(nearstone, write):
    lines = "".join(f" line {i} \x1b[2J\n\n" for i in range(500))
    nearstone.build(write("a.txt", lines))
    call = ["export", "index", "-", "--format", "text"]
    assert nearstone.run(*call).stdout == lines
    assert "not for a terminal" in nearstone.on_terminal(*call, status=2)
    nearstone.run("add", "index", write("b.jsonl", r'{"text":"two\nlines"}'))
    assert "the item '1000' has a line break" in nearstone.error("export", "index", "b.txt")


@pytest.mark.parametrize(
    ("value", "name", "cause"),
    [
        (0.1, "a.fvecs", "0.1, which the float32 of fvecs cannot hold; export it as npy, or allow"),
        (1e300, "a.fbin --round", "1e+300, which the float32"),
        (0.5, "a.bvecs --round", "0.5, which the uint8"),
        (-1, "a.u8bin", "-1, which the uint8"),
        (128, "a.i8bin", "128, which the int8"),
    ],
)
def test_a_value_is_never_narrowed_unasked(nearstone, value, name, cause):
    nearstone.build_items({0: [1], 1: [value]})
    message = nearstone.error("export", "index", *name.split(), "--ids", "ids.txt")
    assert f"the item '1' has the value {cause}" in message


def test_round_takes_the_nearest_float32(nearstone):
    nearstone.build_items({0: [0.1]})
    nearstone.run("export", "index", "a.fbin", "--round")
    assert np.fromfile("a.fbin", "<f4", offset=8).tolist() == [float(np.float32(0.1))]


def test_ids_and_attributes_are_never_dropped_unasked(nearstone, write):
    nearstone.build_items({0: [1], 2: [2]})
    call = ["export", "index", "a.npy"]
    assert "(--ids)" in nearstone.error(*call, status=2)
    nearstone.update_rows([{"id": 2, "n": 7}])
    assert "(--attributes-file)" in nearstone.error(*call, "--ids", "ids.txt", status=2)
    assert "b.csv exists" in nearstone.error(*call, "--attributes-file", write("b.csv", "precious"))
    nearstone.run(*call, "--attributes-file", "b.csv", "--force")
    nearstone.run("build", "again", "a.npy", "--attributes-file", "b.csv")
    assert nearstone.whole_items("again") == nearstone.whole_items()
    rows = nearstone.rows("export", "index", "-", "--values-only", "--where", "n = 7")
    assert rows == [{"vector": [2]}]
    nearstone.run("export", "index", "none.npy", "--values-only", "--where", "FALSE")
    assert np.load("none.npy").shape == (0, 1)


@pytest.mark.parametrize("id_", [" a", "a\t", "a\rb", '{"id":1}', "\ufeffa"])
def test_an_id_that_no_line_can_hold_needs_json_lines(nearstone, id_):
    nearstone.build_items({id_: [1]})
    assert "ends in .jsonl" in nearstone.error("export", "index", "a.npy", "--ids", "ids.txt")
    nearstone.run("export", "index", "a.npy", "--ids", "ids.jsonl")
    nearstone.run("build", "again", "a.npy", "--ids", "ids.jsonl")
    assert nearstone.exported("again") == {id_: [1]}


@pytest.mark.parametrize("name", ["b.jsonl", "b.csv"])
def test_an_attribute_is_not_taken_for_the_column_of_its_name(nearstone, write, name):
    table = write("a.csv", "name,lat,lon\na,1,2\n")
    nearstone.build(table, "--id-column", "name", "--metric", "haversine")
    namesakes = {"attribute.Name": "z", "attribute.lat": 5, "attribute.lon": 7}
    nearstone.update_rows([{"id": "a", **namesakes}])
    nearstone.run("export", "index", name)
    assert "Added 0 items and replaced 1" in nearstone.add(name)
    assert nearstone.rows("get", "index", "a") == [{"id": "a", "vector": [1, 2], **namesakes}]


# Sorted in memory, and in several ranges of which the last is full or short.
@pytest.mark.parametrize("shape", [(50, 2), (2 * 15_197, 32), (50_001, 32)])
def test_rows_come_in_the_order_of_their_ids(nearstone, write, shape):
    random = np.random.default_rng(1)
    rows, ids = random.random(shape), random.permutation(shape[0])
    id_file = write("ids.txt", "\n".join(map(str, ids)))
    nearstone.build(write("a.npy", rows[ids]), "--ids", id_file, "--kind", "kdtree")
    nearstone.run("export", "index", "b.npy")
    with Path("c.npy").open("wb") as piped:
        nearstone.run("export", "index", "-", "--format", "npy", stdout=piped)
    assert np.array_equal(np.load("b.npy"), rows)
    assert np.array_equal(np.load("c.npy"), rows)
    assert not list(Path().glob(".nearstone-*"))


def test_a_line_that_was_replaced_keeps_its_place(nearstone, write):
    nearstone.build(write("a.txt", "one\ntwo\nthree\n"))
    nearstone.add(write("b.jsonl", '{"id":0,"text":"first"}'))
    assert nearstone.run("export", "index", "-", "--format", "txt").stdout == "first\ntwo\nthree\n"


def test_a_sort_without_room_names_the_folder(nearstone, write):
    nearstone.build(write("a.npy", np.random.default_rng(1).random((40_000, 16))))
    call = ["export", "index", "-", "--format", "npy"]
    assert "in TMPDIR: No such file" in nearstone.error(*call, env={"TMPDIR": "absent"})
