"""The types that the cells of tables and the fields of JSON Lines are given."""

import csv
import io
import json

import pytest

NOON = "2024-03-14T14:30:00Z"
DAY = "2024-03-14T00:00:00Z"


def table_of(cells, delimiter=","):
    """With the cells in the column a."""
    text = io.StringIO()
    rows = [("id", "vector", "a"), *((i, "[1]", cell) for i, cell in enumerate(cells))]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def stored(nearstone):
    """As JSON, which tells 1 from 1.0 and from true."""
    items = nearstone.whole_items()
    return json.dumps([items[id_].get("a") for id_ in sorted(items)])


@pytest.mark.parametrize(
    ("cells", "options", "type_", "values"),
    [
        (["1", "", "-7", "NA", str(2**63 - 1)], "", "integer", [1, None, -7, None, 2**63 - 1]),
        (["1", "2.5", "1e3", "−0.5", "NaN"], "", "real", [1.0, 2.5, 1000.0, -0.5, None]),
        (["1,200.5", "1,200", "(3.25)"], "", "real", [1200.5, 1200.0, -3.25]),
        (["1.200,5", "1\u00a0200", "0,25"], "", "real", [1200.5, 1200.0, 0.25]),
        (["$5", "-$1,200.50", "7"], "", "real", [5.0, -1200.5, 7.0]),
        (["1,250"], "--decimal-mark .", "integer", [1250]),
        (["1,250"], "--decimal-mark ,", "real", [1.25]),
        (["12.0", "007"], "--types a:integer", "integer", [12, 7]),
        (["5", "-999"], "--null=-999", "integer", [5, None]),
        (["10115", "007"], "", "string", ["10115", "007"]),
        (["+4930123456", "+15550100"], "", "string", ["+4930123456", "+15550100"]),
        (["1" * 20, "5"], "", "string", ["1" * 20, "5"]),
        (["$5", "€5"], "", "string", ["$5", "€5"]),
        (["1.50", "2"], "--types A:string", "string", ["1.50", "2"]),
        (["NA", "DE", "", "\\N", 'a "b"\nc'], "", "string", ["NA", "DE", None, None, 'a "b"\nc']),
        (["NA", "DE"], "--null NA", "string", [None, "DE"]),
        (["NO", "SE", "N"], "", "string", ["NO", "SE", "N"]),
        (["1.2.10", "2.10.11"], "", "string", ["1.2.10", "2.10.11"]),
        (["TRUE", "false", "", "WAHR"], "", "boolean", [True, False, None, True]),
        (["Y", "n"], "", "boolean", [True, False]),
        (["1", "0"], "--types a:bool", "boolean", [True, False]),
        (["20240314"], "--types a:date", "timestamp", [DAY]),
        (['["a", "b"]', "['it\\'s' 'c']", "[]"], "", "list", [["a", "b"], ["it's", "c"], []]),
        (["a| b", "c, d", ""], "--types a:list", "list", [["a", "b"], ["c, d"], None]),
        (['{a,"b, \\"c"}', "{}"], "--types a:list", "list", [["a", 'b, "c'], []]),
        (["a/b|c"], "--types a:list --list-separator /", "list", [["a", "b|c"]]),
        (["", ""], "", "null", [None, None]),
        ([""], "--types a:string", "null", [None]),
    ],
    ids=str,
)
def test_a_column_gets_the_type_of_its_cells(nearstone, write, cells, options, type_, values):
    nearstone.build(write("a.csv", table_of(cells)), *options.split())
    assert nearstone.info()["attributes"] == {"a": type_}
    assert stored(nearstone) == json.dumps(values)


DATES = {
    "2024-03-14": DAY,
    "2024/3/14": DAY,
    "2024.03.14": DAY,
    "14/03/2024": DAY,
    "3/14/24": DAY,
    "14.03.2024": DAY,
    "14-Mar-24": DAY,
    "14 March 2024": DAY,
    "Thursday, March 14th, 2024": DAY,
    "Sept. 1, 1969": "1969-09-01T00:00:00Z",
    "29/02/2024": "2024-02-29T00:00:00Z",
    "2024-03-14 14:30": NOON,
    "2024-03-14T16:30:00+02:00": NOON,
    "2024-03-14 14:30:00 UTC": NOON,
    "3/14/2024 2:30\u202fPM": NOON,
    "3/14/2024 12:00 AM": DAY,
    "14.03.2024 14:30:00,25": "2024-03-14T14:30:00.25Z",
    "Thu, 14 Mar 2024 09:30:00 -0500": NOON,
    "Thu Mar 14 14:30:00 2024": NOON,
    "Thu Mar 14 15:30:00 +0100 2024": NOON,
    "14/Mar/2024:15:30:00 +0100": NOON,
}


def test_dates_are_read_as_people_spell_them_in_any_time_zone(nearstone, write):
    text = io.StringIO()
    csv.writer(text).writerows([["vector", *(f"d{i}" for i in range(len(DATES)))], ["[1]", *DATES]])
    nearstone.build(write("a.csv", text.getvalue()), env={"TZ": "America/New_York"})
    (item,) = nearstone.whole_items().values()
    assert dict(zip(DATES, list(item.values())[2:], strict=True)) == DATES


@pytest.mark.parametrize(
    ("cells", "options", "day"),
    [
        (["03/04/2024", "13/04/2024"], [], "2024-04-03"),
        (["03/04/2024", "04/13/2024"], [], "2024-03-04"),
        (["03.04.2024"], [], "2024-04-03"),
        (["03/04/2024"], ["--date-order", "dmy"], "2024-04-03"),
        (["03/04/2024"], ["--date-order", "mdy"], "2024-03-04"),
        (["03/04/05"], ["--date-order", "ymd"], "2003-04-05"),
    ],
)
def test_other_dates_or_an_option_settle_the_order(nearstone, write, cells, options, day):
    nearstone.build(write("a.csv", table_of(cells)), *options)
    assert nearstone.whole_items()[0]["a"] == f"{day}T00:00:00Z"


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["1/1/2024", "03/04/2024"], "", "pass --date-order dmy or --date-order mdy"),
        (["13/04/2024", "14/04/2024", "04/15/2024"], "", "is no date under --date-order dmy"),
        (["2023-02-27", "2023-02-28", "2023-02-29"], "", "'2023-02-29' is not a date"),
        (["45365"], "--types a:timestamp", "is a number, and days or seconds are counted"),
        (["1", "2", "3", "4o"], "", "'4o' is not an integer; correct it, or pass --types a:string"),
        (["1.5", "2", "1e999"], "", "'1e999' is not a number"),
        (["1", "1.5"], "--types a:integer", "'1.5' is not an integer"),
        (["1", "2", "1,250"], "", "pass --decimal-mark , for decimals"),
        (["true", "false", "maybe"], "", "'maybe' is not true or false"),
        (['["a"]', "[]", '["b"'], "", "is not a list"),
        (['{"a": 1}'], "--types a:list", "is not a list"),
    ],
    ids=str,
)
def test_a_bad_or_ambiguous_cell_is_named(nearstone, write, cells, options, cause):
    message = nearstone.error("build", "index", write("a.csv", table_of(cells)), *options.split())
    assert f"a.csv, line {len(cells) + 1}, column 'a': " in message
    assert cause in message


@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        (["12 kg", "3 kg"], "many look like numbers; --types a:real"),
        (["Drama|War", "Drama"], "many look like lists; --types a:list"),
        (["12%", "3%"], "the % is left out"),
        (["NA", "NA"], "'NA' is kept as a string; --null NA"),
        (["3/14/24"], "two-digit years are 1969 to 2068"),
    ],
)
def test_a_choice_that_may_not_be_meant_is_told(nearstone, write, cells, remark):
    assert remark in nearstone.build(write("a.csv", table_of(cells)))


@pytest.mark.parametrize(
    ("name", "content", "remark"),
    [
        ("a.csv", "vector,Start date\n[1],45365\n", "'Start date': kept as numbers; to filter by"),
        ("a.jsonl", '{"vector": [1], "year": "2005"}', "'year': kept as strings, although many"),
        ("a.csv", "text,n\na,1\nb,2\nTotal,3\n", "line 4: this looks like a row of totals"),
    ],
)
def test_what_may_be_something_else_is_told(nearstone, write, name, content, remark):
    assert remark in nearstone.build(write(name, content))


def test_what_one_column_shows_holds_for_the_others(nearstone, write):
    nearstone.build(write("a.csv", "vector;a;b;c;d\n[1];1.250;0,5;03/04/2024;13/04/2024\n"))
    item = nearstone.whole_items()[0]
    assert (item["a"], item["c"]) == (1250, "2024-04-03T00:00:00Z")


def test_later_files_are_read_in_the_types_of_the_index(nearstone, write):
    nearstone.build(write("a.csv", "id,vector,zip,n,tags\n1,[1],02134,1,[]\n"))
    nearstone.add(write("b.csv", "id,vector,ZIP,N,tags\n2,[1],10115,2.5,a|b\n"))
    item = {"id": 2, "vector": [1], "zip": "10115", "n": 2.5, "tags": ["a", "b"]}
    assert nearstone.whole_items()[2] == item
    message = nearstone.refusal("add", "index", write("c.csv", "id,vector,n\n3,[1],few\n"))
    assert "line 2, column 'n': 'few' is not a number, and the index has" in message
    assert "for good" in nearstone.refusal("add", "index", "c.csv", "--types", "n:string", status=2)


def test_json_keeps_its_types(nearstone):
    row = {"id": 1, "vector": [1], "i": 1, "r": 1.0, "b": True, "s": "12", "l": ["a"], "t": NOON}
    row |= {"empty": "", "words": "14 Mar 2024", "marker": "NA"}
    nested = {"meta": {"year": 2024, "by": {"name": "Ann"}}, "none": None, "nan": float("nan")}
    nearstone.build_rows([row | nested])
    flat = {"meta.year": 2024, "meta.by.name": "Ann"}
    assert json.dumps(nearstone.whole_items()[1]) == json.dumps(row | flat)


def test_types_apply_to_json_too(nearstone):
    row = {"vector": [1], "t": "14 Mar 2024", "s": 12, "n": "12", "o": {"a": 1}, "d": "2024-03-14"}
    nearstone.build_rows([row], "--types", "t:timestamp,s:string,n:integer,o:string,d:string")
    values = list(nearstone.whole_items()[0].values())[2:]
    assert values == [DAY, "12", 12, '{"a": 1}', "2024-03-14"]


def test_a_timestamp_may_have_its_plus_escaped_as_dotnet_writes_it(nearstone, write):
    nearstone.build(write("a.jsonl", '{"vector":[1],"a":"2024-03-14T16:30:00\\u002B02:00"}'))
    assert stored(nearstone) == json.dumps([NOON])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"a": "few"', "column 'a': 'few' is not an integer"),
        ('"a": Infinity', "column 'a': 'Infinity' is not an integer"),
        ('"a": 1, "A": 2', "column 'A': the field appears twice"),
        ('"b": tru', "column 'b': 'tru' is not valid JSON"),
    ],
)
def test_a_bad_field_is_named(nearstone, write, fields, cause):
    lines = '{"vector": [1], "a": 1}\n' * 3 + f'{{"vector": [1], {fields}}}\n'
    assert f"line 4, {cause}" in nearstone.error("build", "index", write("a.jsonl", lines))
