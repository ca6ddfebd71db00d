"""What `build` takes, what it refuses, and what `get` gives back."""

import pickle
import tracemalloc

import numpy as np
import pytest

import nearstone
from python_support import build_items, clustered, each_kind, hits, refused

ROWS = np.array([[1, 2, 3], [4, 5, 6]], np.float32)


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "row-major": lambda: ROWS,
    "column-major": lambda: np.asfortranarray(ROWS),
    "strided": lambda: np.repeat(ROWS, 2, axis=1)[:, ::2],
    "reversed": lambda: ROWS[::-1].copy()[::-1],
    "big-endian": lambda: ROWS.astype(">f4"),
    "misaligned": lambda: misaligned(ROWS),
    "float64": lambda: ROWS.astype(np.float64),
    "int64": lambda: ROWS.astype(np.int64),
    "lists": ROWS.tolist,
    "tuple of rows": lambda: tuple(ROWS),
    "generator of rows": lambda: (row for row in ROWS),
    "generator of arrays": lambda: (ROWS[row : row + 1] for row in range(2)),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@each_kind
def test_every_layout_gives_the_same_items_and_results(tmp_path, layout, kind):
    with nearstone.build(tmp_path / "index", layout(), kind=kind) as index:
        assert index.get([0, 1]).tolist() == ROWS.tolist()
        found = index.search(layout(), k=2)
        assert found.ids.tolist() == [[0, 1], [1, 0]]
        assert found.distances == pytest.approx(np.array([[0, 27**0.5]] * 2))
        for row, query in enumerate(layout()):
            assert index.search(query, k=1).ids.item() == row


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int8"])
@each_kind
def test_vectors_keep_the_type_that_they_arrive_in(tmp_path, dtype, kind):
    with nearstone.build(tmp_path / "index", ROWS.astype(dtype), kind=kind) as index:
        assert index.info()["type"] == index.get(1).dtype == index.get([1]).dtype == dtype
        assert index.get(1).tolist() == [4, 5, 6]
        assert hits(index.search([1, 2, 3.5], k=1)) == [(0, 0.5)]


def test_a_value_outside_the_chosen_type_is_refused(tmp_path):
    with refused("invalid_value", row=1):
        nearstone.build(tmp_path / "index", [[0, 255], [0, 256]], type="uint8")


def test_get_returns_what_was_stored_and_never_rescales(tmp_path):
    with build_items(tmp_path, {1: (3, 4), 2: (0.1, 7)}, metric="cosine", kind="lsh") as index:
        assert index.get([2, 1]).tolist() == [[float(np.float32(0.1)), 7], [3, 4]]
        assert index.get([]).shape == (0, 2)
        assert index.get(3) is None
        with refused("not_found", "id 3"):
            index.get([1, 3])


@pytest.mark.parametrize("form", [list, np.array, iter])
@pytest.mark.parametrize("row", [[0.1, 16777217], [2**53, 16777217]])
def test_a_kdtree_keeps_every_bit_of_floats_and_integers(tmp_path, form, row):
    with nearstone.build(tmp_path / "index", form([row])) as index:
        assert index.get(0).tolist() == row
        assert index.search(form([row]), radius=0).distances.tolist() == [0]
        assert index.box(form([row]), form([row])).vectors.tolist() == [row]


@pytest.mark.parametrize(
    ("dimensions", "options", "structure"),
    [
        (16, {}, {"kind": "kdtree", "split_rule": "widest", "type": "float64"}),
        (17, {}, {"kind": "lsh", "family": "learned", "type": "float32"}),
        (2, {"metric": "dot"}, {"kind": "lsh"}),
        (2, {"family": "learned"}, {"kind": "lsh"}),
        (17, {"split_rule": "mean"}, {"kind": "kdtree", "split_rule": "mean"}),
        (2, {"metric": "minkowski", "p": 0.5}, {"kind": "kdtree", "p": 0.5}),
    ],
)
def test_info_has_the_structure_that_was_chosen(tmp_path, dimensions, options, structure):
    with nearstone.build(tmp_path / "index", np.eye(dimensions), **options) as index:
        info = index.info()
    assert info.items() >= structure.items()
    own = {"lsh": {"family", "buckets"}, "kdtree": {"split_rule", "leaves", "depth"}}
    assert info.keys() & (own["lsh"] | own["kdtree"]) == own[structure["kind"]]
    assert ("p" in info) == ("p" in options)


def test_an_array_of_ids_stays_in_step_with_many_rows(tmp_path):
    ids = np.arange(20_000)[::-1]
    with nearstone.build(tmp_path / "index", ids[:, None], ids=ids) as index:
        assert index.get(range(20_000)).ravel().tolist() == list(range(20_000))


def test_membership_is_false_for_whatever_is_no_stored_id(tmp_path):
    with build_items(tmp_path, {1: (3, 4)}) as index:
        assert 1 in index and np.uint8(1) in index
        assert not any(key in index for key in (2, -1, 1.5, "1", None, 2**64))


@pytest.mark.parametrize("ids", [[7, 3], np.array([7, 3]), ["é", "007"], np.array(["é", "007"])])
def test_ids_come_beside_the_values_or_paired_with_them(tmp_path, ids):
    forms = [
        {"values": ROWS, "ids": ids},
        {"values": iter(ROWS), "ids": iter(ids)},
        {"values": (ids, ROWS)},
        {"values": zip(ids, ROWS, strict=True)},
        {"values": [(ids[:1], ROWS[:1]), (ids[1:], ROWS[1:])]},
    ]
    for form in forms:
        with nearstone.build(tmp_path / "index", force=True, **form) as index:
            assert index.search(ROWS[0]).ids.tolist() == list(ids)


@each_kind
def test_the_last_row_with_an_id_wins(tmp_path, kind):
    with nearstone.build(
        tmp_path / "index", [(1, 1), (2, 2), (5, 5)], ids=[8, 9, 8], kind=kind
    ) as index:
        assert (len(index), index.replaced) == (2, 1)
        assert index.get(8).tolist() == [5, 5]
        assert hits(index.search([1, 1], radius=1)) == []


@each_kind
def test_ids_use_all_64_bits(tmp_path, kind):
    ids = [2**64 - 1, 0, 2**63]
    with nearstone.build(tmp_path / "index", np.ones((3, 2)), ids=ids, kind=kind) as index:
        assert index.search([1, 1], k=3).ids.tolist() == sorted(ids)


@pytest.mark.parametrize("bad", [-1, 2**64, 1.0, True, None, b"x", "\ud800", "a string"])
def test_a_bad_id_is_refused_with_its_row(tmp_path, bad):
    with refused("invalid_value", row=9000):
        nearstone.build(tmp_path / "index", np.ones((9001, 2)), ids=[*range(9000), bad])


@pytest.mark.parametrize(
    ("ids", "cause"), [([1], "more rows"), ([1, 2, 3], "more ids"), ("ab", "one id for each row")]
)
def test_there_must_be_one_id_for_each_row(tmp_path, ids, cause):
    with refused("invalid_argument", cause):
        nearstone.build(tmp_path / "index", ROWS, ids=ids)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_leaves_the_old_index_as_it_was(tmp_path, bad):
    nearstone.build(tmp_path / "index", ROWS).close()
    rows = np.ones((5, 3))
    rows[3, 1] = bad
    with refused("invalid_value", "row 3", row=3):
        nearstone.build(tmp_path / "index", rows, force=True)
    with nearstone.open(tmp_path / "index") as index:
        assert index.get(range(len(index))).tolist() == ROWS.tolist()


@pytest.mark.parametrize("metric", ["cosine", "angular"])
def test_a_zero_vector_has_no_angle(tmp_path, metric):
    items = {1: (2, 1), 2: (0, 0), 3: (1, 2)}
    with refused("invalid_value", "zero", row=1):
        build_items(tmp_path, items, metric=metric)
    assert list(tmp_path.iterdir()) == []
    with build_items(tmp_path, {1: (2, 1)}, metric=metric) as index, refused("invalid_value"):
        index.search([0, 0])
    with build_items(tmp_path, items, force=True) as index:
        assert hits(index.search([0, 0], k=1)) == [(2, 0)]


def test_a_row_of_another_length_is_named(tmp_path):
    with refused("dimension_mismatch", row=2):
        nearstone.build(tmp_path / "index", [[1, 2], [3, 4], [5], [6, 7]])


def test_a_row_that_is_not_numbers_is_named(tmp_path):
    with refused("invalid_value", "real numbers", row=2):
        nearstone.build(tmp_path / "index", [[1, 2], [3, 4], [5, "x"]])


@pytest.mark.parametrize(
    "values", ["text", {"a", "b"}, 5, None, {1: (1, 2)}, np.ones(3), np.ones((2, 2, 2))]
)
def test_what_holds_no_rows_is_refused(tmp_path, values):
    with refused("invalid_argument", "expected"):
        nearstone.build(tmp_path / "index", values)


def test_complex_and_masked_values_are_not_silently_altered(tmp_path):
    with refused("invalid_value", "real numbers"):
        nearstone.build(tmp_path / "index", ROWS * 1j)
    with refused("invalid_value", row=1):
        nearstone.build(tmp_path / "index", np.ma.masked_equal(ROWS, 5))


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"metric": "nearest"}, "invalid_argument", "cosine"),
        ({"metric": "minkowski"}, "invalid_argument", r"\bp\b"),
        ({"metric": "dot", "kind": "kdtree"}, "invalid_argument", "dot"),
        ({"split_rule": "best"}, "invalid_argument", "widest"),
        ({"memory": "lots"}, "invalid_argument", "lots"),
        ({"memory": "1KiB"}, "memory_too_small", "MiB"),
        ({"threads": -1}, "invalid_argument", "threads"),
        ({"dimensions": 4}, "dimension_mismatch", "4"),
    ],
)
def test_a_wrong_option_is_explained(tmp_path, options, code, cause):
    with refused(code, cause):
        nearstone.build(tmp_path / "index", ROWS, **options)


def test_settings_survive_reopening_and_a_second_build_is_refused(tmp_path):
    build_items(tmp_path, {"k": (3, 4)}, metric="dot", type="int8").close()
    with refused("already_exists"):
        nearstone.build(tmp_path / "index", ROWS)
    with nearstone.open(str(tmp_path / "index"), memory="32MiB") as index:
        settings = {"count": 1, "metric": "dot", "type": "int8", "id_type": "string"}
        assert index.info().items() >= settings.items()
        assert hits(index.search([1, 1])) == [("k", -7)]


def test_a_folder_that_is_no_index_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("keep")
    with refused("not_an_index"):
        nearstone.build(tmp_path, ROWS, force=True)
    with refused("not_an_index"):
        nearstone.open(tmp_path)
    with refused("not_found", "absent"):
        nearstone.open(tmp_path / "absent")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_exception_from_the_source_comes_through_and_leaves_nothing(tmp_path):
    def failing():
        yield ROWS
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        nearstone.build(tmp_path / "index", failing())
    assert list(tmp_path.iterdir()) == []


def test_a_generator_may_refill_one_buffer(tmp_path):
    def refilled():
        buffer = np.zeros(3, np.float32)
        for buffer[:] in ROWS:
            yield buffer

    with nearstone.build(tmp_path / "index", refilled()) as index:
        assert index.get([0, 1]).tolist() == ROWS.tolist()


def test_arrays_of_the_stored_type_are_not_copied(tmp_path):
    np.save(tmp_path / "items.npy", clustered(2000, 256))
    items = np.load(tmp_path / "items.npy", mmap_mode="r")

    def peak_allocation(values):
        tracemalloc.start()  # It sees NumPy's allocations, and not the library's.
        with nearstone.build(tmp_path / "index", values, force=True) as index:
            index.search(values, k=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_allocation(items) < items.nbytes / 10 < peak_allocation(np.asfortranarray(items))


def test_an_error_survives_pickling(tmp_path):
    with pytest.raises(nearstone.Error) as caught:
        nearstone.build(tmp_path / "index", [[np.nan]])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, copy.row, str(copy)) == ("invalid_value", 0, str(caught.value))
