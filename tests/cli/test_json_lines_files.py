"""Reading JSON Lines."""

import numpy as np
import pytest

FIRST = '{"id": 7, "vector": [1.5, -2]}\n'


@pytest.mark.parametrize(
    "line",
    [
        '{"vector":[3,4],"id":9}',
        '\r\n  {"ID": 9, "Vector": [ 3.0 , 40e-1 ]}\r\n\r\n',
        '{"id": 9.0, "vector": ["3", "4"]}',
        '{"id": 9, "more": {"id": [null, "}"]}, "score": NaN, "vector": [3, 4]}',
    ],
)
def test_a_line_gives_the_same_item_however_it_is_written(nearstone, write, line):
    nearstone.build(write("a.jsonl", FIRST + line))
    assert nearstone.items() == {7: [1.5, -2], 9: [3, 4]}


def test_a_line_may_be_just_a_vector(nearstone, write):
    nearstone.build(write("a.ndjson", "[1, 2]\n[3, 4]\n"))
    assert nearstone.items() == {0: [1, 2], 1: [3, 4]}


def test_a_vector_under_another_name_must_be_named(nearstone, write):
    file = write("a.jsonl", '{"id": "7", "embedding": [1, 2]}\n')
    assert "--columns embedding" in nearstone.error("build", "index", file)
    nearstone.build(file, "--columns", "embedding")
    assert nearstone.hits(file) == [("7", 0)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": 9, "vector": [3, 4', "is not a whole JSON object"),
        ('{"id": 9 "vector": [3, 4]}', "this is not valid JSON"),
        ('{"id": 9, "vector": [3, 4]} {"id": 10, "vector": [3, 4]}', "more follows the first"),
        ('[{"id": 9, "vector": [3, 4]}]', "this is one JSON array"),
        ('{"id": 9, "vector": [3, 4, 5]}', "a vector has 3 values, but the index has 2"),
        ('{"id": 9, "vector": [3, NaN]}', "position 1 (counting from 0), 'NaN' is not a finite"),
        ('{"id": 9, "vector": [null, 4]}', "position 0 (counting from 0), 'null' is not a number"),
        ('{"id": 9, "vector": [3, 4,]}', "position 2 (counting from 0), the value is empty"),
        ('{"id": 9, "vector": [' + "1," * 16384 + "1]}", "more than 16384 values"),
        ('{"id": 9}', "'vector': the field is missing"),
        ('{"vector": [3, 4]}', "'id': the field is missing"),
        ('{"id": 9, "id": 10, "vector": [3, 4]}', "'id': the field appears twice"),
        ('{"id": null, "vector": [3, 4]}', "it must be a string or a number"),
        ('{"id": "nine", "vector": [3, 4]}', "--id-type string"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_line_is_refused_with_its_number_and_cause(nearstone, write, line, cause):
    message = nearstone.error("build", "index", write("a.jsonl", FIRST + line))
    assert "a.jsonl, line 2" in message
    assert cause in message


@pytest.mark.parametrize("type_", ["float64", "float32", "float16", "uint8", "int8"])
def test_what_get_prints_is_read_back_unchanged(nearstone, write, type_):
    nearstone.build_options = ["--kind", "kdtree" if type_ == "float64" else "lsh"]
    bits = np.random.default_rng(1).bytes(3 * 500 * np.dtype(type_).itemsize)
    rows = np.nan_to_num(np.frombuffer(bits, type_)).reshape(3, 500)
    ids = ["12", 'a"\\b', "\x1b[0m é"]
    nearstone.build(write("a.npy", rows), "--ids", write("ids.txt", "\n".join(ids)))
    printed = nearstone.run("get", "index", *ids).stdout
    nearstone.build(write("a.jsonl", printed), "--type", type_, "--force")
    assert nearstone.run("get", "index", *ids).stdout == printed
    items = nearstone.rows("get", "index", *ids)
    assert [item["id"] for item in items] == ids
    assert np.array_equal(np.array([item["vector"] for item in items], type_), rows)
