"""Exit statuses, output formats, and what goes to a terminal."""

import csv
import json
from pathlib import Path

import pytest

COMMANDS = ["build", "create", "add", "delete", "search", "box", "join", "dedup", "get", "info"]
COMMANDS += ["recall", "dump", "compact", "verify", "backup", "export", "merge", "update"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(nearstone, command):
    assert f"Examples:\n  nearstone {command} " in nearstone.run(command, "--help").stdout
    assert command in nearstone.run("--help").stdout


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("", "a command is needed"),
        ("serch index", "'serch' is no command"),
        ("build new", "FILE is required"),
        ("build new -", "--input-format"),
        ("build new - --ids - --input-format csv", "can be read only once"),
        ("build new - --input-format csv --encoding klingon", "'klingon' is unknown"),
        ("build new - --input-format npy --columns x", "need a table"),
        ("build new a.csv --metric taxi", "euclidean"),
        ("build new a.csv --split-rule best", "widest"),
        ("build new a.csv --latitude y", "--latitude requires --longitude"),
        ("build new - --input-format csv --latitude y --longitude x", "need the metric haversine"),
        ("box index --min 1", "--max is required"),
        ("box index --min nan --max 1", "--min: "),
        ("box index --min 2 --max 1", "--min and --max: "),
        ("search index --vector 1 --probes 2", "probes"),
        ("info index --memory lots", "--memory"),
        ("info index --format xml", "table, csv or jsonl"),
        ("info index --colour", "--colour"),
        ("info index dump index", "dump"),
        ("search index", "one of FILE, --vector, --text"),
        ("search index --vector 1 --like 1", "one of FILE, --vector, --text"),
        ("search index --vector 1,x", "'x' is not a number"),
        ("search index --vector 1 -k 0", "from 1 up"),
        ("search index --vector 1 --recall 95", "recall"),
        ("search index --vector 1 --recall 0.9 --exact", "excludes"),
        ("search index --vector 1 --similarity 0.5", "cosine"),
        ("search index --text a --set a", "one of FILE, --vector, --text"),
        ("search index --text a", "--text: the index holds vectors; give the query with --vector"),
        ("build new a.txt --shingle letters:3", "--shingle: "),
        ("build new a.txt --tables 0", "--tables: "),
        ("build new - --input-format text --text-column a", "pass --input-format csv"),
        ("build new - --input-format text --include *.txt", "--include needs a folder"),
        ("build new . --input-format csv", "each file of a folder is read as one text"),
        ("build new a.csv --text-column a --columns b", "excludes"),
        ("join index", "join needs --radius, --similarity or -k"),
        ("join index --radius 1 --similarity 1", "excludes"),
        ("join index --similarity 0.5", "cosine"),
        ("dedup index", "dedup needs --radius or --similarity"),
        ("dedup index --radius 1 -k 1", "-k"),
        ("search index --vector 1 --count", "--count needs --radius"),
        ("create new", "dimensions"),
        ("delete index", "delete needs an ID, --ids or --where"),
        ("delete index 1 --where TRUE", "excludes"),
        ("search index --vector 1 --radius 1 --count --show a", "excludes"),
        ("join index -k 1 --other-where TRUE", "--other-where requires OTHER"),
        ("search index --row x=1 --like 1", "one of FILE, --vector, --text"),
        ("update index", "FILE is required"),
        ("delete index 1 --ids -", "excludes"),
        ("compact index --dimensions 2", "--dimensions"),
        ("export index a.xlsx", "a.xlsx: its name does not tell its format"),
        ("export index - --format table", "'table' cannot be exported"),
        ("export index a.csv --ids b.txt", "holds ids and attributes itself"),
        ("export index a.txt", "holds only texts and bits, but the index stores float64"),
        ("export index a.npy --ids b.csv", "b.csv: ids are written to a .txt or .jsonl file"),
        ("export index a.npy --ids -", "-: ids are written to a .txt or .jsonl file"),
        ("export index a.npy --attributes-file b.txt", "b.txt: attributes are written to"),
        ("export index a.npy --ids b.jsonl --attributes-file ./b.jsonl", "named twice"),
        ("merge new", "INDEX is required"),
        ("merge new index --on-clash both", "first"),
    ],
)
def test_a_wrong_call_exits_with_2(nearstone, call, cause):
    nearstone.build_items({1: [1]})
    assert cause in nearstone.error(*call.split(), status=2)


@pytest.mark.parametrize(
    "call",
    [
        *["info", "dump", "recall", "get 1", "search --like 1", "box --min 1 --max 2", "join -k 1"],
        *["add -", "update -", "delete 1", "compact", "verify", "backup copy", "export a.jsonl"],
    ],
)
def test_a_missing_index_exits_with_1(nearstone, call):
    command, *rest = call.split()
    assert "absent.ns" in nearstone.error(command, "absent.ns", *rest)


def test_get_prints_what_it_finds_and_names_what_it_does_not(nearstone):
    nearstone.build_items({1: [5]})
    done = nearstone.run("get", "index", 2, 1, "x", status=1)
    assert done.stdout == '{"id":1,"vector":[5]}\n'
    assert "no item has the ids '2', 'x'" in done.stderr


@pytest.mark.parametrize(
    ("format_", "expected"),
    [
        ("jsonl", '{"query":0,"rank":1,"id":"東京都","distance":0.5}\n'),
        ("csv", "query,rank,id,distance\n0,1,東京都,0.5\n"),
        ("table", "query  rank  id      distance\n0      1     東京都  0.5\n"),
    ],
)
def test_every_format_has_the_same_fields(nearstone, format_, expected):
    nearstone.build_items({"東京都": [1]})
    assert nearstone.run("search", "index", "--vector", 1.5, "--format", format_).stdout == expected


@pytest.mark.parametrize("source", ["csv", "jsonl", "ids"])
@pytest.mark.usefixtures("each_kind")
def test_the_largest_ids_keep_every_digit(nearstone, write, source):
    ids = [2**64 - 1, 0, 2**63]
    if source == "jsonl":
        nearstone.build_items(dict.fromkeys(ids, (1, 1)))
    elif source == "csv":
        nearstone.build(write("a.csv", "id,x,y\n" + "".join(f"{id_},1,1\n" for id_ in ids)))
    else:
        lines = write("ids.txt", "\n".join(map(str, ids)))
        nearstone.build(write("a.csv", "1,1\n" * 3), "--ids", lines)
    assert list(nearstone.items()) == sorted(ids)
    for format_, separator in [("csv", ","), ("table", None)]:
        printed = nearstone.run("search", "index", "--vector", "1,1", "--format", format_).stdout
        assert [int(row.split(separator)[2]) for row in printed.splitlines()[1:]] == sorted(ids)


@pytest.mark.usefixtures("each_kind")
def test_an_id_cannot_drive_a_terminal(nearstone, write):
    hostile = "\x1b[2J\x9b\u202e\r"
    nearstone.build_items({hostile: [1]})
    assert nearstone.near([1]) == [(hostile, 0)]
    search = ["search", "index", "--vector", 1, "--format"]
    shown = [nearstone.run(*search, format_).stdout for format_ in ["table", "csv", "jsonl"]]
    shown.append(nearstone.run("dump", "index").stdout)
    shown.append(nearstone.error("build", "new", write("a.csv", f"x\n1\n{hostile}\n")))
    for text in shown:
        assert text.replace("\n", "").isprintable()


def test_an_id_cannot_become_a_formula(nearstone):
    formulas = ["=1+1", "+1", "-1", "@A1", " =1", "\tx", "\uff1d1"]
    plain = ['a,"b"', "a;b", "a\n\nb"]
    # As a spreadsheet that splits at semicolons or tabs would cut them.
    pieces = {"a;=1": "a;'=1", 'a; "@1': "a;' \"@1", "a\n-1\t+1": "a\n'-1\t'+1"}
    nearstone.build_items({id_: [i] for i, id_ in enumerate([*formulas, *plain, *pieces])})
    printed = nearstone.run("search", "index", "--vector", 0, "-k", 99, "--format", "csv").stdout
    ids = [row["id"] for row in csv.DictReader(printed.splitlines(keepends=True))]
    assert ids == ["'" + id_ for id_ in formulas] + plain + list(pieces.values())


@pytest.mark.parametrize(
    ("options", "facts", "absent"),
    [
        (
            "--kind lsh",
            {"kind": "lsh", "family": "learned", "buckets": 1},
            {"p", "split_rule", "leaves", "depth"},
        ),
        (
            "--metric minkowski --p 1.5",
            {"kind": "kdtree", "split_rule": "widest", "leaves": 1, "p": 1.5},
            {"family", "buckets"},
        ),
    ],
)
def test_info_describes_the_index(nearstone, write, options, facts, absent):
    nearstone.build(write("a.csv", "id,x,y\na,1,2\nb,3,4\n"), *options.split())
    info = nearstone.info()
    assert (facts | {"count": 2, "dimensions": 2, "id_type": "string"}).items() <= info.items()
    assert not absent & info.keys()
    assert info["bytes"] > 0
    assert json.loads(info["mapping"]) == {"id": "id", "x": "value", "y": "value"}
    table = nearstone.run("info", "index", "--format", "table").stdout
    fields = dict(line.split(maxsplit=1) for line in table.splitlines()[1:])
    assert list(fields) == list(info)
    assert fields["mapping"] == "id from id; vector from x, y"


@pytest.mark.usefixtures("each_kind")
def test_dump_is_stable_and_fails_on_damage(nearstone, write, clustered):
    nearstone.build(write("a.npy", clustered(2000, 64)))
    assert nearstone.run("dump", "index").stdout == nearstone.run("dump", "index").stdout != ""
    largest = max(Path("index").rglob("*.sst"), key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 0xFF
    largest.write_bytes(content)
    assert "damaged" in nearstone.error("dump", "index")


@pytest.mark.usefixtures("each_kind")
def test_stats_are_the_last_line_even_when_quiet(nearstone, write, clustered):
    assert nearstone.build(write("a.npy", clustered(300, 8)), "--quiet") == ""
    done = nearstone.run("search", "index", "a.npy", "--stats", "--quiet", "--threads", 1)
    stats = json.loads(done.stderr)
    assert list(stats) == ["queries", "seconds", "pages_read", "bytes_read", "distances"]
    assert stats["queries"] == 300
    assert min(stats.values()) > 0


@pytest.mark.usefixtures("each_kind")
def test_direct_io_gives_the_same_results(nearstone, write, clustered):
    nearstone.build(write("a.npy", clustered(3000, 16)), "--direct-io")
    assert nearstone.hits("--like", 5, "--direct-io") == nearstone.hits("--like", 5) != []


def test_output_that_cannot_be_written_is_a_failure(nearstone):
    nearstone.build_items({1: [1]})
    with Path("/dev/full").open("wb") as full:
        assert "No space left" in nearstone.error("get", "index", 1, stdout=full)


def test_only_a_terminal_gets_bars_and_tables(nearstone, write, clustered):
    build = ["build", "index", write("a.npy", clustered(3000, 16)), "--force"]
    assert "% [" not in nearstone.run(*build).stderr
    assert "% [" in nearstone.on_terminal(*build)
    assert nearstone.on_terminal(*build, "--quiet") == ""
    assert nearstone.on_terminal("search", "index", "--like", 0).startswith("query  rank")
