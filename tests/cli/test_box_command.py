"""What box finds."""

import json

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("each_kind")


def box(low, high, *options):
    return ["box", "index", "--min", low, "--max", high, *options]


def test_a_box_is_inclusive(nearstone):
    nearstone.build_items({1: (2, 2), 2: (4, 3), 3: (4, 6), 4: (4.001, 3)})
    assert [row["id"] for row in nearstone.rows(*box("2,2", "4,6"))] == [1, 2, 3]
    assert nearstone.rows(*box("4,3", "4,3")) == [{"id": 2, "vector": [4, 3]}]


@pytest.mark.parametrize(
    ("low", "high"), [("-10,-inf", "-1,inf"), ("-inf,-.5", "inf,0.25"), ("-2e0,-3", "1,-1")]
)
def test_a_box_agrees_with_brute_force(nearstone, write, clustered, low, high):
    items = clustered(5000, 2)
    nearstone.build(write("a.npy", items))
    least, most = np.array([low.split(","), high.split(",")], float)
    inside = np.flatnonzero(((least <= items) & (items <= most)).all(axis=1))
    rows = nearstone.rows(*box(low, high))
    assert [row["id"] for row in rows] == inside.tolist()
    assert np.array_equal(np.float32([row["vector"] for row in rows]), items[inside])
    assert nearstone.rows(*box(low, high, "--count")) == [{"count": len(inside)}]


def test_a_printed_value_finds_its_item_again(nearstone):
    nearstone.build_items({"a,b": [0.1]})
    printed = nearstone.run(*box(0.1, 0.1, "--format", "csv")).stdout
    assert printed == 'id,vector\n"a,b","[0.1]"\n'


def test_a_box_is_one_query_in_the_stats(nearstone):
    nearstone.build_items({1: [1]})
    stats = json.loads(nearstone.run(*box(0, 2, "--stats")).stderr)
    assert stats["queries"] == 1 and stats["seconds"] > 0


def test_a_corner_of_another_length_is_refused(nearstone):
    nearstone.build_items({1: (1, 1)})
    assert "--min and --max: " in nearstone.error(*box("0,0", "1,1,1"))
