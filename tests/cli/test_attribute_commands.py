"""Storing and updating attributes, and how they are printed."""

import csv
import json
from pathlib import Path

import pytest

TREES = "name,height,girth,park,planted\noak,24,5,north,1962\nelm,20.5,2,,2001\nash,9,1,south,\n"
ROLES = ["--id-column", "name", "--columns", "height,girth"]


@pytest.fixture
def trees(nearstone, write):
    """Returns the summary."""
    return nearstone.build(write("trees.csv", TREES), *ROLES)


def test_each_command_says_which_attributes_it_took(nearstone, write, trees):
    assert "\nAttributes: park (string), planted (integer)\n" in trees
    summary = nearstone.add(write("a.csv", "name,height,girth,Park,tilt\nyew,3,1,east,0.5\n"))
    assert "\nAttributes: park (string), tilt (real)\n" in summary
    types = {"park": "string", "planted": "integer", "tilt": "real"}
    assert nearstone.info()["attributes"] == types
    table = nearstone.run("info", "index", "--format", "table").stdout
    assert table.endswith("  park (string), planted (integer), tilt (real)\n")
    (row,) = csv.DictReader(nearstone.run("info", "index", "--format", "csv").stdout.splitlines())
    assert json.loads(row["attributes"]) == types


def test_a_name_that_comes_late_is_told_too(nearstone):
    summary = nearstone.build_rows([{"vector": [1], "a": 1}] * 70_000 + [{"vector": [1], "b": "x"}])
    assert ": a (integer), b (string)\n" in summary


def test_a_dry_run_reads_all_and_writes_nothing(nearstone, write):
    summary = nearstone.build(write("a.csv", TREES), *ROLES, "--dry-run", "--stats")
    assert "Attributes: park (string), planted (integer)\nRead 3 rows" in summary
    assert json.loads(summary.splitlines()[-1])["rows"] == 3
    assert not Path("index").exists()
    write("a.csv", TREES + "yew,tall,1,,\n")
    assert "line 5" in nearstone.error("build", "index", "a.csv", *ROLES, "--dry-run")


@pytest.mark.usefixtures("trees")
def test_update_changes_only_what_is_given(nearstone, write):
    survey = write("a.csv", "name,healthy,park\noak,true,\nelm,false,west\n")
    summary = nearstone.run("update", "index", survey).stderr
    assert summary.startswith("Attributes: healthy (boolean), park (string)\nUpdated 2 items")
    nearstone.update_rows([{"id": "ash", "planted": 1}, {"id": "elm", "planted": None}])
    assert nearstone.rows("get", "index", "oak", "elm", "ash") == [
        {"id": "oak", "vector": [24, 5], "planted": 1962, "healthy": True},
        {"id": "elm", "vector": [20.5, 2], "park": "west", "healthy": False},
        {"id": "ash", "vector": [9, 1], "park": "south", "planted": 1},
    ]
    assert nearstone.near([0, 0], "--where", "healthy") == [("oak", pytest.approx(601**0.5))]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name,park\noak,east\nyew,east\n", "yew"),
        ("name,planted\noak,1\nelm,long ago\n", "line 3, column 'planted'"),
        ("park,planted\neast,1\n", "id"),
        ("name,height,girth\noak,1,1\n", "attribute"),
    ],
)
@pytest.mark.usefixtures("trees")
def test_update_changes_all_or_nothing(nearstone, write, table, cause):
    assert cause in nearstone.refusal("update", "index", write("a.csv", table))


@pytest.mark.usefixtures("trees")
def test_a_row_is_matched_by_name(nearstone):
    done = nearstone.run("search", "index", "--row", "Girth=2, park=a,b,height=2e1", "-k", 1)
    assert json.loads(done.stdout) == {"query": 0, "rank": 1, "id": "elm", "distance": 0.5}
    assert "Not compared: park;" in done.stderr
    for row, cause in [
        ("height=1", "'girth' is missing"),
        ("height=1,5,girth=2", "column 'height': '1,5' is not a number"),
        ("height=1,girth=", "column 'girth': '' is not a number"),
        ("height=1,girth=2,height=3", "2 columns are named 'height'"),
        ("1,2", "expected cells such as"),
    ]:
        assert cause in nearstone.error("search", "index", "--row", row, status=2)


@pytest.mark.parametrize(
    ("format_", "expected"),
    [
        (
            "jsonl",
            '{"query":0,"rank":1,"id":1,"distance":0,"attribute.Rank":-3,"x":-2.0,"none":null,'
            '"ok":true,"tags":["a","b"],"seen":"2024-03-01T10:00:00Z"}\n',
        ),
        (
            "csv",
            "query,rank,id,distance,attribute.Rank,x,none,ok,tags,seen\n"
            '0,1,1,0,-3,-2.0,,true,"[""a"",""b""]",2024-03-01T10:00:00Z\n',
        ),
        (
            "table",
            "query  rank  id  distance  attribute.Rank  x     none  ok    tags       seen\n"
            '0      1     1   0         -3              -2.0        true  ["a","b"]  '
            "2024-03-01T10:00:00Z\n",
        ),
    ],
)
def test_every_format_shows_the_same_fields(nearstone, format_, expected):
    row = {"id": 1, "vector": [1], "Rank": -3, "x": -2.0, "none": None, "ok": True}
    nearstone.build_rows([row | {"tags": ["a", "b"], "seen": "2024-03-01T12:00:00+02:00"}])
    call = ["search", "index", "--vector", 1, "--show", "rank,x,*", "--format", format_]
    assert nearstone.run(*call).stdout == expected


PRINTERS = ["search --like 1 --show *", "box --min 0 --max 9 --show *", "join -k 1 --show *"]
PRINTERS += ["dedup --radius 9 --show *", "get 1"]


def test_an_attribute_cannot_drive_a_terminal(nearstone, write):
    hostile = "a\x1b[2J\x9b\u202e\u200f\u061c\u2066\rz"
    attributes = {hostile: hostile, "tags": [hostile]}
    rows = [{"id": id_, "vector": [1], **attributes} for id_ in (1, 2)]
    shown = [nearstone.build_rows(rows), nearstone.run("dump", "index").stdout]
    assert nearstone.rows("get", "index", 1, 2) == rows
    for call in [*PRINTERS, "info"]:
        command, *rest = call.split()
        for format_ in ["table", "csv", "jsonl"]:
            shown.append(nearstone.run(command, "index", *rest, "--format", format_).stdout)
    shown.append(nearstone.run("export", "index", "-", "--format", "tsv").stdout.replace("\t", ""))
    shown.append(nearstone.run("export", "index", f"{hostile}.jsonl").stderr)
    shown.append(nearstone.refusal("update", "index", write(f"{hostile}.csv", "id,tags\n1\n9,[]")))
    for where in ["unknown", f"tags {hostile}", f"'{hostile}"]:
        shown.append(nearstone.error("info", "index", "--where", where, status=2))
    for text in shown:
        assert text.replace("\n", "").isprintable()


def test_an_attribute_cannot_become_a_formula(nearstone):
    attributes = {"=name": "@value", "b": " +1", "c": "\tx", "n": -1, "x": -0.5}
    nearstone.build_rows({"id": id_, "vector": [1], **attributes} for id_ in (1, 2))
    for call in [*PRINTERS, "export -"]:
        command, *rest = call.split()
        printed = nearstone.run(command, "index", *rest, "--format", "csv").stdout
        header, row, *_ = csv.reader(printed.splitlines())
        assert header[-5] in ["'=name", "right.=name", "kept.=name"]
        assert row[-5:] == ["'@value", "' +1", "'\tx", "-1", "-0.5"]


def test_one_long_cell_does_not_widen_a_whole_table(nearstone):
    nearstone.build_rows({"vector": [i], "a": "x" * (1 if i else 500), "b": 7} for i in range(3))
    call = ["search", "index", "--vector", 0, "--show", "*", "--format", "table"]
    assert nearstone.run(*call).stdout.endswith("x  7\n0      3     2   2         x  7\n")


def test_long_attributes_are_shown_within_the_memory(nearstone):
    nearstone.build_rows({"vector": [i], "note": f"{i:03}" * 300_000} for i in range(100))
    for call in ["search --vector 0 -k 100", "box --min 0 --max 99", "join -k 1"]:
        command, *rest = call.split()
        assert nearstone.peak_mib(command, "index", *rest, "--show", "*", "--memory", "32MiB") < 64


@pytest.mark.parametrize(
    ("where", "shown", "column"),
    [
        ("planted < 2000 AND park = north", None, 26),
        ("planted <", None, 9),
        ("park = '東京e\u0301' OR x", None, 18),
        ("park = '\x1b\u202e'\n\tOR x", r"park = '\x1b\u202e'\n\tOR x", 26),
        (
            "TRUE OR " * 50 + "x" + " OR TRUE" * 50,
            "...R " + "TRUE OR " * 6 + "x OR TRUE OR TRUE OR...",
            53,
        ),
    ],
)
@pytest.mark.usefixtures("trees")
def test_the_pointer_stands_under_the_mistake_as_it_is_printed(nearstone, where, shown, column):
    lines = nearstone.run("delete", "index", "--where", where, status=2).stderr.splitlines()
    assert lines[:-1] == ["  " + (shown or where), "  " + " " * column + "^"]


@pytest.mark.usefixtures("trees")
def test_a_join_says_which_filter_is_at_fault(nearstone):
    nearstone.build_rows([{"vector": [1, 1], "open": True}], index="other")
    join = ["join", "index", "other", "-k", 1, "--where", "planted > 0"]
    assert "--where holds for other too" in nearstone.error(*join, status=2)
    printed = nearstone.run(*join, "--other-where", "NOT opn", status=2).stderr
    assert printed.startswith("  NOT opn\n      ^\nnearstone: --other-where: ")


@pytest.mark.usefixtures("trees")
def test_a_coordinate_in_a_filter_gets_a_remedy_that_works(nearstone):
    search = ["search", "index", "--like", "ash"]
    for mistake in [["--where", "Height > 22"], ["--show", "name"]]:
        assert "--attributes" in nearstone.error(*search, *mistake, status=2)
    assert "--attributes" not in nearstone.error(*search, "--where", "heigh > 22", status=2)
    nearstone.build("trees.csv", *ROLES, "--attributes", "height,name", "--force")
    (row,) = nearstone.rows(*search, "--where", "Height > 22", "--show", "name", "--show", "height")
    assert (row["name"], row["height"]) == ("oak", 24)
