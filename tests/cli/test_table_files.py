"""Reading CSV and TSV as people and programs write them."""

import gzip

import numpy as np
import pytest

CLEAN = "id,name,x,y\n7,Zoë,1.5,-2\n9,Ann,0.25,1200.5\n4,Bo,3,4\n"
ITEMS = {7: [1.5, -2], 9: [0.25, 1200.5], 4: [3, 4]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SPELLINGS = {
    "clean": CLEAN,
    "gzipped": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "CRLF and a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "capitals": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "a title": "Survey of 2024,,,\n\n" + CLEAN,
    "a line that names the separator": "sep=;\n" + EUROPEAN,
    "all in quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.split()),
    "quotes and a line break in a cell": CLEAN.replace("Ann", '"Ann, ""A""\nLee"'),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "signs and exponents": CLEAN.replace("-2", "−2").replace("1.5", "+15E-1"),
    "ids that were floats": CLEAN.replace("7,", "7.0,"),
    "lists": 'id,vector\n7,"[1.5, -2]"\n9,"{0.25,1200.5}"\n4,"[3.\n 4.]"\n',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_gives_the_same_items_however_it_was_saved(nearstone, write, spelling):
    nearstone.build(write("a.csv", SPELLINGS[spelling]))
    assert nearstone.items() == ITEMS


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_another_encoding_is_read_once_it_is_named(nearstone, write, encoding):
    rows = "".join(f"Zoë {row},{row}.5\r\n" for row in range(20_000))
    file = write("a.csv", f"id,x\r\n{rows}".encode(encoding))
    assert f"--encoding {encoding}" in nearstone.error("build", "index", file)
    nearstone.build(file, "--encoding", encoding)
    assert nearstone.info()["count"] == 20_000
    assert nearstone.near([19_999.5], "-k", 1, "--exact") == [("Zoë 19999", 0)]


def test_text_that_is_not_in_the_named_encoding_is_refused(nearstone, write):
    file = write("a.csv", CLEAN.encode("utf-16")[:-1])
    message = nearstone.error("build", "index", file, "--encoding", "utf-16")
    assert "line 4: this is not utf-16 text" in message


@pytest.mark.parametrize(
    "options", [{}, {"delimiter": ","}, {"delimiter": ",", "header": "x,y"}, {"delimiter": "\t"}]
)
def test_what_numpy_savetxt_writes_is_read(nearstone, options):
    np.savetxt("a.txt", list(ITEMS.values()), **options)
    assert "--input-format csv" in nearstone.error("build", "index", "a.txt", status=2)
    nearstone.build("a.txt", "--input-format", "csv")
    assert nearstone.items() == dict(enumerate(ITEMS.values()))


@pytest.mark.parametrize(
    ("content", "options", "items"),
    [
        ("a:1:2\n", ["--delimiter", ":", "--header", "id,x,y"], {"a": [1, 2]}),
        ("id x y\nto 1 2\n", ["--delimiter", " "], {"to": [1, 2]}),
        ("sep=:\n1.5:2\n", [], {0: [1.5, 2]}),
        ("by,me\nx,y\n1,2\n", ["--skip-lines", 1], {0: [1, 2]}),
        ("id,a,b,c,d\n5,1,2,3,4\n", ["--columns", "D,a..c"], {5: [4, 1, 2, 3]}),
        ("id,x\n5,1\n", ["--id-type", "string"], {"5": [1]}),
        ("id,x\n007,1\n8,2\n", [], {"007": [1], "8": [2]}),
    ],
)
def test_options_say_what_a_table_cannot(nearstone, write, content, options, items):
    nearstone.build(write("a.csv", content), *options)
    assert nearstone.items() == items


@pytest.mark.parametrize(
    ("content", "option", "items"),
    [
        ("movieId,x\n5,1.5\n", "--id-column movieId", {5: [1.5]}),
        ("x,y,label\n1,2,0\n", "--columns x,y", {0: [1, 2]}),
        ("x,y,label\n1,2,0\n", "--columns x,y,label", {0: [1, 2, 0]}),
        (",x\n0,1.5\n1,2.5\n", "--columns x", {0: [1.5], 1: [2.5]}),
        ("1,0.5\n2,0.5\n3,1.5\n", "--id-column column1", {1: [0.5], 2: [0.5], 3: [1.5]}),
        ('id,embedding\n5,"[1,2]"\n', "--columns embedding", {5: [1, 2]}),
        ("0,1,2\n7,5,9\n", "--first-row names", {0: [7, 5, 9]}),
        ("0,1,2\n7,5,9\n", "--first-row data", {0: [0, 1, 2], 1: [7, 5, 9]}),
        ("oak,tall,7\nelm,low,5\n", "--first-row data", {0: [7], 1: [5]}),
        ("x\ty\n1,250\t2\n", "--decimal-mark ,", {0: [1.25, 2]}),
        ("x\ty\n1,250\t2\n", "--decimal-mark .", {0: [1250, 2]}),
        ("x;y\n1.250;2\n", "--decimal-mark ,", {0: [1250, 2]}),
        ("x;y\n1.250;2\n", "--decimal-mark .", {0: [1.25, 2]}),
        ("Points\n1.5,2\n3,4\n", "--skip-lines 1", {0: [1.5, 2], 1: [3, 4]}),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_option_that_settles_it(
    nearstone, write, content, option, items
):
    assert option in nearstone.error("build", "index", write("a.csv", content))
    nearstone.build("a.csv", *option.split())
    assert nearstone.items() == items


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5,Al,abc,1", ", column 'x': 'abc' is not a number"),
        ("5,Al,--1,1", ", column 'x': '--1' is not a number"),
        ("5,Al,+-1,1", ", column 'x': '+-1' is not a number"),
        ("5,Al,-,1", ", column 'x': '-' is not a number"),
        ("5,Al,1,", ", column 'y': the value is empty"),
        ("5,Al,NaN,1", ", column 'x': 'NaN' is not a finite number"),
        ("5,Al,1e999,1", ", column 'x': '1e999' is not a finite number"),
        ('5,Al,"1,5",1', ", column 'x': '1,5' is not a number with the decimal mark '.'"),
        ("5,Al,1", ": the row has 3 cells, but the table has 4 columns"),
        ("5,Al,1,2,3", ": the row has 5 cells, but the table has 4 columns"),
        ('5,"Al,1,2', ": a quote opens in this row and is not closed"),
        ('5,"A"l,1,2', ": a quote is out of place"),
        (",Al,1,2", ", column 'id': the id is empty"),
        ("-5,Al,1,2", ", column 'id': the ids are read as numbers, but '-5'"),
        ("18446744073709551616.0,Al,1,2", ", column 'id': the ids are read as numbers"),
        ("20,Total,4.75,1202.5", ": this row holds the totals"),
        ("," * 40_000, ": the row has more than 32768 cells"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_row_is_refused_with_its_line_and_cause(nearstone, write, row, cause):
    file = write("a.csv", f"{CLEAN}{row}\n")
    assert f"a.csv, line 5{cause}" in nearstone.error("build", "index", file)


def test_a_bad_cell_far_down_is_named_by_its_line(nearstone, write):
    file = write("a.csv", "x,y\r\n" + "1.25,2.5\r\n" * 200_000 + "1,?\r\n")
    assert "a.csv, line 200002, column 'y'" in nearstone.error("build", "index", file)


def test_the_summary_says_what_was_taken_for_what(nearstone, write):
    summary = nearstone.build(write("a.csv", CLEAN)).splitlines()
    assert summary[:3] == [
        "Ids: column id (uint64)",
        "Vector: 2 values from x, y",
        "Attributes: name (string)",
    ]


def test_later_files_are_matched_by_name(nearstone, write):
    first = write("a.csv", "key,x,y\na,1,2\n")
    nearstone.build(first, write("b.tsv", "Y\tyear\tKey\tX\n4\t1999\tb\t3\n"), "--id-column", "key")
    assert nearstone.items() == {"a": [1, 2], "b": [3, 4]}


@pytest.mark.parametrize(
    ("name", "content", "query"),
    [
        ("q.csv", "Y,year,X,key\n4,1999,3,mine\n", "mine"),
        ("q.csv", "3,4\n", 0),
        ("q.jsonl", '{"y": 4, "x": 3}\n', 0),
        ("q.jsonl", '{"id": 12, "vector": [3, 4]}\n', 12),
    ],
)
def test_queries_follow_the_stored_mapping(nearstone, write, name, content, query):
    nearstone.build(write("a.csv", "key,x,y\na,4,3\nb,3,4\n"), "--id-column", "key")
    rows = nearstone.rows("search", "index", write(name, content), "-k", 1)
    assert rows == [{"query": query, "rank": 1, "id": "b", "distance": 0}]


def test_queries_with_other_names_are_not_matched_by_position(nearstone, write):
    nearstone.build(write("a.csv", CLEAN))
    message = nearstone.error("search", "index", write("q.csv", "x,z\n3,4\n"))
    assert "q.csv: the index takes the column 'y', which is missing" in message
    assert nearstone.hits("q.csv", "--columns", "x,z", "-k", 1) == [(4, 0)]


def test_queries_without_names_are_reordered_as_the_items_were(nearstone, write):
    nearstone.build(write("a.csv", "1.5,2\n2,1.5\n"), "--columns", "column2,column1")
    assert nearstone.hits("a.csv", "-k", 1) == [(0, 0), (1, 0)]


def test_files_with_ids_and_without_do_not_mix(nearstone, write):
    files = [write("a.csv", "x,y\n1,2\n"), write("b.csv", CLEAN)]
    assert "b.csv: it has ids, but the files" in nearstone.error("build", "index", *files)
