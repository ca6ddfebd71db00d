"""Reading, searching and printing sets and weighted sets."""

import pytest
from pytest import approx


def test_empty_sets_are_equal(nearstone):
    nearstone.build_items({1: [], 2: ["x"], 3: []}, field="set")
    assert nearstone.hits("--set", "", "-k", 3) == [(1, 0), (3, 0), (2, 1)]


def test_a_distance_is_the_true_one(nearstone):
    nearstone.build_items({1: list("pqrs"), 2: list("pqrstuv")}, field="set")
    assert nearstone.hits("--set", "p,q,r", "--radius", 0.5) == [(1, 0.25)]


def test_a_similarity_is_inclusive(nearstone):
    nearstone.build_items({1: range(10), 2: range(11)}, field="set")
    assert nearstone.hits("--set", "0,1,2,3,4,5,6", "--similarity", 0.7) == [(1, approx(0.3))]


@pytest.mark.parametrize(
    "query", ["--weights a=2,b=1", '--weights {"a":2,"b":1}', "--set a,b,a", "q.jsonl"]
)
def test_weighted_sets_compare_by_minima_and_maxima(nearstone, write, query):
    write("q.jsonl", '{"set": ["a", "a", "b"]}')
    nearstone.build_items({1: {"a": 2, "b": 1}, 2: {"a": 1, "b": 1, "c": 2}}, field="weights")
    assert nearstone.info()["metric"] == "weighted_jaccard"
    assert nearstone.hits(*query.split()) == [(1, 0), (2, approx(0.6))]


@pytest.mark.parametrize(
    ("query", "id_"), [("7", "number"), ('["7"]', "string"), (" 007 ,", "code")]
)
def test_a_typed_token_is_a_number_if_it_is_written_as_one(nearstone, query, id_):
    nearstone.build_items({"number": [7], "string": ["7"], "code": ["007"]}, field="set")
    assert nearstone.hits("--set", query, "--radius", 0) == [(id_, 0)]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.jsonl", '{"set": [ "a b" , -7 ]}\n{"Set": []}', ""),
        ("a.jsonl", '["a b", -7]\n[]', "--type set"),
        ("a.jsonl", '{"tags": ["a\\u0020b", -7]}\n{"tags": []}', "--set-column tags"),
        ("a.csv", 'id,set\n0,"[""a b"", -7]"\n1,\n', ""),
        ("a.csv", "id,tags\n0,a b | -7\n1,\n", "--set-column tags --set-separator |"),
    ],
)
def test_sets_are_the_same_however_they_were_written(nearstone, write, name, content, options):
    nearstone.build(write(name, content), *options.split())
    assert nearstone.items() == {0: ["a b", -7], 1: []}


def test_a_numeric_column_named_weights_is_a_coordinate(nearstone, write):
    nearstone.build(write("a.csv", "heights,weights\n1.8,75\n"))
    assert nearstone.items() == {0: [1.8, 75]}


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("set", "[1.5]", "the token '1.5' is not a string or an integer"),
        ("set", "[9223372036854775808]", "is not a string or an integer from -2^63"),
        ("set", "[null]", "the token 'null'"),
        ("set", '["a" "b"]', "is not JSON such as"),
        ("set", "null", "'null' is not JSON such as"),
        ("set", '"a\\u0000b"', "--set-separator"),
        ("set", '{"a": 1}', "weighted_jaccard"),
        ("weights", '{"a": -1}', "the weight '-1' is not a number from 0"),
        ("weights", '{"a": NaN}', "the weight 'NaN'"),
        ("weights", '{"a": "1"}', "is not a number"),
        ("weights", '[["a", 1, 2]]', "a token and its weight"),
    ],
)
def test_a_bad_set_is_refused_with_its_place_and_cause(nearstone, write, field, value, cause):
    file = write("a.jsonl", f'{{"{field}": []}}\n{{"{field}": {value}}}\n')
    message = nearstone.error("build", "index", file)
    assert f"a.jsonl, line 2, column '{field}': " in message
    assert cause in message


def test_weights_are_refused_under_plain_jaccard(nearstone, write):
    file = write("a.jsonl", '{"weights": {"a": 2}}')
    assert "weighted_jaccard" in nearstone.error(
        "build", "index", file, "--metric", "jaccard", status=2
    )
    nearstone.build_items({1: ["a"]}, field="set")
    assert "a.jsonl" in nearstone.error("search", "index", file)
    assert "weighted_jaccard" in nearstone.error("search", "index", "--weights", "a=2", status=2)


def test_a_set_too_large_for_the_memory_is_named(nearstone, write):
    file = write("a.jsonl", '{"set": []}\n{"set": [' + "1," * 400_000 + "1]}")
    message = nearstone.error("build", "index", file, "--memory", "16MiB")
    assert "a.jsonl, line 2, column 'set': this is too long to read within --memory" in message


@pytest.mark.parametrize(
    ("field", "value", "options"),
    [
        ("text", ' a\r\n"b"\t\\ \x00\x1b[0m\u2028é😀 ', []),
        ("set", ["", "7", 7, -(2**63), 2**63 - 1, 'é"\n'], []),
        ("weights", {"7": 0.1, 'é"': 1e290, "z": 5e-324}, []),
        ("weights", [[7, 0.5], ["7", 2]], []),
        ("vector", [1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1], ["--type", "bits"]),
    ],
)
def test_what_get_prints_is_read_back_unchanged(nearstone, write, field, value, options):
    nearstone.build_items({"k": value}, *options, field=field)
    assert nearstone.items() == {"k": value}
    printed = nearstone.run("get", "index", "k").stdout
    nearstone.build(write("a.jsonl", printed), *options, "--force")
    assert nearstone.run("get", "index", "k").stdout == printed


@pytest.mark.parametrize(("field", "value"), [("text", "=1\x1b[2J"), ("set", ["=1\x1b[2J", 2])])
def test_documents_stay_text_in_every_format(nearstone, field, value):
    nearstone.build_items({1: value}, field=field)
    for format_ in ["table", "csv"]:
        header, row = nearstone.run("get", "index", 1, "--format", format_).stdout.splitlines()
        assert header.endswith(field)
        assert row.isprintable()
        assert not row.startswith("1,=")
