"""What search finds, down to ties, bounds and badly scaled numbers."""

import json
import math

import numpy as np
import pytest
from pytest import approx


@pytest.mark.usefixtures("each_kind")
def test_equal_distances_are_ordered_by_id(nearstone):
    nearstone.build_items({40: (1, 0), 10: (0, 1), 30: (-1, 0), 20: (0, -1)})
    assert nearstone.near((0, 0), "-k", 2) == [(10, 1), (20, 1)]
    assert nearstone.near((0, 0), "-k", 4) == [(10, 1), (20, 1), (30, 1), (40, 1)]


@pytest.mark.usefixtures("each_kind")
def test_many_equal_items_are_loaded_and_found(nearstone, write):
    nearstone.build(write("a.csv", "x\n" + "4\n" * 50_000 + "9\n" * 50_000))
    assert nearstone.near([8], "-k", 3, "--exact") == [(50_000, 1), (50_001, 1), (50_002, 1)]


@pytest.mark.usefixtures("each_kind")
def test_a_large_offset_costs_no_precision_alone_or_in_a_batch(nearstone, write):
    nearstone.build_items(
        {1: (1000006, 1000008), 2: (1000003, 1000004), 3: (1e6, 1e6)}, "--type", "float32"
    )
    expected = [(3, 0), (2, 5), (1, 10)]
    assert nearstone.near((1e6, 1e6), "-k", 3) == expected
    assert nearstone.hits(write("q.npy", np.full((100, 2), 1e6, "f4")), "-k", 3) == expected * 100


@pytest.mark.usefixtures("each_kind")
def test_length_never_affects_a_cosine_distance(nearstone):
    items = {1: (3e25, 4e25), 2: (4e25, -3e25), 3: (-3e25, -4e25)}
    nearstone.build_items(items, "--metric", "cosine", "--type", "float32")
    assert dict(nearstone.near((6e25, 8e25))) == approx({1: 0, 2: 1, 3: 2}, abs=1e-6)


@pytest.mark.parametrize(("metric", "most"), [("cosine", 1e-6), ("angular", 1e-3)])
@pytest.mark.usefixtures("each_kind")
def test_parallel_vectors_are_at_zero_and_never_below(nearstone, metric, most):
    nearstone.build_items({1: [0.7] * 300}, "--metric", metric)
    printed = nearstone.run("search", "index", "--vector", ",".join(["0.3"] * 300)).stdout
    assert ":-" not in printed
    assert 0 <= json.loads(printed)["distance"] <= most


@pytest.mark.parametrize("metric", ["cosine", "angular"])
@pytest.mark.usefixtures("each_kind")
def test_a_zero_vector_has_no_direction(nearstone, write, metric):
    file = write("a.csv", "id,x,y\n1,2,1\n2,0,0\n3,1,2\n")
    assert "a.csv, line 3: " in nearstone.error("build", "index", file, "--metric", metric)
    nearstone.build_items({1: (2, 1)}, "--metric", metric)
    assert "--vector: " in nearstone.error("search", "index", "--vector", "0,0")
    assert "a.csv, line 3: " in nearstone.error("search", "index", file)
    nearstone.build(file, "--force")
    assert nearstone.near((0, 0), "-k", 1) == [(2, 0)]


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
@pytest.mark.usefixtures("each_kind")
def test_a_query_that_is_not_finite_is_refused(nearstone, write, value):
    nearstone.build_items({1: (2, 1)})
    file = write("q.npy", np.array([[1, 1], [1, value]]))
    assert "q.npy, row 1 (counting from 0): " in nearstone.error("search", "index", file)
    message = nearstone.error("search", "index", "--vector", f"1,{value}", status=2)
    assert "not a finite number" in message


def test_a_query_of_another_length_is_refused_with_both_lengths(nearstone, write):
    nearstone.build_items({1: (2, 1)})
    for query in [["--vector", "1,2,3"], [write("q.npy", np.ones((1, 3)))]]:
        message = nearstone.error("search", "index", *query)
        assert f"{query[0]}: " in message
        assert {"2", "3"} <= set(message.replace(";", " ").split())


@pytest.mark.usefixtures("each_kind")
def test_fewer_items_than_k_is_no_error(nearstone):
    nearstone.build_items({5: (0, 0), 6: (0, 2)})
    assert nearstone.near((0, 0), "-k", 10) == [(5, 0), (6, 2)]


@pytest.mark.usefixtures("each_kind")
def test_an_index_may_be_empty(nearstone, write):
    nearstone.build(write("a.npy", np.zeros((0, 2), "uint8")))
    info = nearstone.info()
    assert (info["count"], info["dimensions"], info["type"]) == (0, 2, "uint8")
    assert nearstone.near((0, 0)) == nearstone.near((0, 0), "--radius", 5) == []
    assert nearstone.rows("box", "index", "--min", "0,0", "--max", "9,9") == []
    nearstone.build(write("a.csv", "id,x,y,z\n"), "--dimensions", 3, "--force")
    assert nearstone.near((0, 0, 0)) == []


@pytest.mark.usefixtures("each_kind")
def test_a_radius_is_inclusive(nearstone):
    nearstone.build_items({1: (6, 8), 2: (0, 0), 3: (6, 8.01)})
    assert nearstone.near((0, 0), "--radius", 10) == [(2, 0), (1, 10)]
    assert nearstone.near((0, 0), "--radius", 0) == [(2, 0)]
    assert nearstone.near((0, 0), "--radius", 10, "-k", 1) == [(2, 0)]
    hits = nearstone.near((0, 0))
    assert nearstone.near((0, 0), "--radius", hits[-1][1]) == hits


@pytest.mark.usefixtures("each_kind")
def test_a_radius_alone_returns_everything_within_it_and_count_says_how_many(nearstone):
    nearstone.build_items({i: [i] for i in range(50)})
    assert nearstone.near([0], "--radius", 29) == [(i, i) for i in range(30)]
    rows = nearstone.rows("search", "index", "--vector", 0, "--radius", 29, "--count")
    assert rows == [{"query": 0, "count": 30}]
    rows = nearstone.rows("search", "index", "--like", 1, "--radius", 29, "--count")
    assert rows == [{"query": 1, "count": 30}]


@pytest.mark.usefixtures("each_kind")
def test_similarity_stands_for_a_cosine_radius(nearstone):
    nearstone.build_items({1: (1, 0), 2: (3, 4), 3: (0, 1)}, "--metric", "cosine")
    assert dict(nearstone.near((1, 0), "--similarity", 0.6)) == approx({1: 0, 2: 0.4})


def test_dot_keeps_negative_distances(nearstone):
    nearstone.build_items({1: (1, 0), 2: (5, 5), 3: (-2, 0), 4: (-1, 3)}, "--metric", "dot")
    assert nearstone.near((1, 0)) == [(2, -5), (1, -1), (4, 1), (3, 2)]
    assert nearstone.near(("-.5", 0), "--radius", -0.5) == [(3, -1), (4, -0.5)]


@pytest.mark.usefixtures("each_kind")
def test_a_query_is_not_narrowed_to_the_stored_type(nearstone):
    nearstone.build_items({1: [0], 2: [255]}, "--type", "uint8")
    assert nearstone.near([-0.5]) == [(1, 0.5), (2, 255.5)]


@pytest.mark.usefixtures("each_kind")
def test_like_leaves_the_item_itself_out(nearstone):
    nearstone.build_items({"a": (0, 0), "b": (3, 4)})
    rows = nearstone.rows("search", "index", "--like", "a")
    assert rows == [{"query": "a", "rank": 1, "id": "b", "distance": 5}]
    assert "zebra" in nearstone.error("search", "index", "--like", "zebra")


def test_queries_are_numbered_through_all_batches(nearstone, write):
    nearstone.build_items({0: [0]})
    rows = nearstone.rows("search", "index", write("q.npy", np.arange(70_000.0)))
    assert [(row["query"], row["distance"]) for row in rows] == [(i, i) for i in range(70_000)]
    rows = nearstone.rows("search", "index", "q.npy", "--radius", 68_000, "--count")
    assert rows == [{"query": i, "count": int(i <= 68_000)} for i in range(70_000)]


def test_ranks_go_on_through_a_vast_answer(nearstone, write):
    count = 600_000
    nearstone.build(write("a.npy", np.arange(count).reshape(-1, 1)))
    options = ["--radius", "inf", "--memory", "16MiB", "--format", "csv"]
    printed = nearstone.run("search", "index", write("q.csv", "0\n-1\n"), *options).stdout
    expected = [f"{query},{i + 1},{i},{i + query}" for query in (0, 1) for i in range(count)]
    assert printed.split()[1:] == expected


@pytest.mark.parametrize(
    ("options", "exponent"),
    [
        ("--split-rule median", 2),
        ("--metric manhattan --split-rule mean", 1),
        ("--metric chebyshev --split-rule random", np.inf),
        ("--metric minkowski --p 0.5 --split-rule direction", 0.5),
        ("--metric minkowski --p 3 --kind lsh", 3),
    ],
)
def test_every_lp_metric_agrees_with_brute_force(nearstone, write, clustered, options, exponent):
    items, queries = clustered(3000, 3), clustered(20, 3, seed=2)
    nearstone.build(write("a.npy", items), *options.split())
    true = np.linalg.norm(np.float64(items) - queries[:, None], exponent, axis=2)
    ids, distances = zip(*nearstone.hits(write("q.npy", queries), "--exact"), strict=True)
    assert list(ids) == np.argsort(true)[:, :10].ravel().tolist()
    assert distances == approx(np.sort(true)[:, :10].ravel())


@pytest.mark.parametrize("unit", ["e-200", "e200"])
def test_distances_neither_underflow_nor_overflow(nearstone, write, unit):
    nearstone.build(write("a.csv", "id,x,y\n1,3_,4_\n2,6_,8_\n".replace("_", unit)))
    assert nearstone.near((0, 0), "--radius", f"7{unit}") == [
        (1, approx(float(f"5{unit}"), rel=1e-14, abs=0))
    ]


@pytest.mark.parametrize(("format_", "end"), [("jsonl", ":1e999}\n"), ("csv", ",inf\n")])
def test_a_distance_beyond_float64_reads_back_as_infinite(nearstone, format_, end):
    nearstone.build_items({1: [1.5e308]})
    done = nearstone.run("search", "index", "--vector", -1.5e308, "--format", format_)
    assert done.stdout.endswith(end)


def test_exact_search_agrees_with_brute_force_and_the_default_comes_close(
    nearstone, write, clustered
):
    items, queries = clustered(20_000, 32), clustered(200, 32, seed=2)
    nearstone.build(write("a.npy", items))
    write("q.npy", queries)
    truth = [np.argsort(np.linalg.norm(np.float64(items) - q, axis=1))[:10] for q in queries]

    def found(*options):
        return np.reshape([id_ for id_, _ in nearstone.hits("q.npy", *options)], (200, 10))

    assert np.array_equal(np.sort(found("--exact")), np.sort(truth))
    assert np.mean([np.isin(*pair) for pair in zip(truth, found(), strict=True)]) >= 0.93


@pytest.mark.parametrize("options", [[], ["q.npy"], ["--calibrate"], ["q.npy", "--calibrate"]])
@pytest.mark.usefixtures("each_kind")
def test_recall_measures_several_targets(nearstone, write, clustered, options):
    nearstone.build(write("a.npy", clustered(10_000, 32)))
    write("q.npy", clustered(2500, 32, seed=2))
    rows = nearstone.rows("recall", "index", *options)
    assert [row["target"] for row in rows] == [0.8, 0.9, 0.95, 0.99]
    for row in rows:
        assert row["target"] - 0.02 <= row["recall"] <= 1
        assert row["queries_per_second"] > 0


def test_calibration_needs_enough_queries(nearstone, write, clustered):
    nearstone.build(write("a.npy", clustered(500, 8)), "--kind", "lsh")
    file = write("q.npy", clustered(5, 8))
    assert "100" in nearstone.refusal("recall", "index", file, "--calibrate", status=2)
