"""Creating, adding, replacing and deleting, singly and in batches."""

import itertools

import numpy as np
import pytest

import nearstone
from python_support import (
    brute_force,
    build_items,
    clustered,
    contents,
    each_kind,
    hits,
    plain,
    refused,
)

ROWS = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
# The settings of an empty index, and two values.
VALUES = {
    "arrays": ({"dimensions": 3}, ROWS),
    "strided arrays": ({"dimensions": 3, "kind": "lsh"}, np.asfortranarray(ROWS)),
    "int64": ({"dimensions": 3}, ROWS.astype(np.int64)),
    "lists": ({"dimensions": 3}, ROWS.tolist()),
    "bools": ({"dimensions": 3, "metric": "hamming"}, ROWS > 2),
    "texts": ({"type": "text"}, ["é, one two", ""]),
    "sets": ({"type": "set"}, [set(), {"a", 7}]),
    "weights": ({"type": "weights"}, [{"a": 0.1, 7: 2}, {}]),
}
each_type = pytest.mark.parametrize(("settings", "values"), VALUES.values(), ids=VALUES)


def create(folder, dimensions=None, **settings):
    return nearstone.create(folder / "index", dimensions=dimensions, sync=False, **settings)


def changes(summary):
    return summary.added, summary.replaced, summary.removed, summary.count


@each_type
def test_add_takes_one_value_or_many(tmp_path, settings, values):
    calls = [
        (values[0], 0),
        (values[1], np.array(1)),
        (values[0], [2]),
        (values[1:], np.uint8(3)),
        (values, np.array([4, 5])),
        (iter(values), iter([6, 7])),
        (([8, 9], values),),
        (zip([10, 11], values, strict=True),),
        (values[0],),
        (values[1:],),
        (values,),
    ]
    with create(tmp_path, **settings) as index:
        for call in calls:
            index.add(*call)
        assert contents(index) == dict(enumerate(plain(values) * 8))


@each_type
def test_adding_nothing_changes_nothing(tmp_path, settings, values):
    with create(tmp_path, **settings) as index:
        for nothing in ([], iter([]), values[:0], ([], [])):
            assert changes(index.add(nothing)) == (0, 0, 0, 0)
        assert changes(index.delete([])) == (0, 0, 0, 0)
        assert index.add(values, ["a", "b"]).count == 2


def test_a_flat_list_is_one_set_only_beside_one_id(tmp_path):
    with create(tmp_path, type="set") as index:
        index.add(["a", "b"], 1)
        index.add([], 2)
        with refused("invalid_value", "not a set", row=0):
            index.add(["one text", "and another"])
        assert contents(index) == {1: {"a", "b"}, 2: set()}


def test_hex_digits_are_one_value(tmp_path):
    with create(tmp_path, 64, metric="hamming") as index:
        index.add("f" * 16, 1)
        index.add(np.array([2**64 - 2], np.uint64), 2)
        assert hits(index.search("f" * 16)) == [(1, 0), (2, 1)]


@pytest.mark.parametrize("dtype", ["float16", "uint8", "float64"])
def test_the_first_rows_decide_the_types_of_an_open_handle(tmp_path, dtype):
    with create(tmp_path, 3) as index:
        assert index.get([]).shape == (0, 3) and hits(index.search(ROWS[0])) == []
        index.add(ROWS.astype(dtype), ["a", "b"])
        assert index.get("b").dtype == index.get(["b"]).dtype == index.get([]).dtype == dtype
        assert index.search(ROWS, k=1).ids.tolist() == [["a"], ["b"]]
        assert index.join(k=1).right.tolist() == ["b", "a"]
        assert index.search([9, 9, 9], radius=0).ids.dtype == object


@each_kind
def test_a_new_index_answers_every_call(tmp_path, kind):
    with create(tmp_path, 2, kind=kind) as index:
        assert hits(index.search([0, 0])) == hits(index.search([0, 0], radius=9)) == []
        assert len(index.box([0, 0], [9, 9]).ids) == len(index.join(k=1)) == 0
        assert index.compact().after.count == 0 and index.verify()
    with nearstone.open(tmp_path / "index") as index:
        assert len(index) == 0 and list(index.export()) == []


def test_settings_survive_reopening_and_a_second_creation_is_refused(tmp_path):
    with create(tmp_path, 2, metric="manhattan", split_rule="mean", type="int8") as index:
        index.add([3, 4], 1)
    with refused("already_exists"):
        create(tmp_path, 5)
    with nearstone.open(tmp_path / "index") as index:
        assert hits(index.search([0, 0])) == [(1, 7)]
        assert index.info().items() >= {"split_rule": "mean", "type": "int8"}.items()


def test_a_wrong_creation_is_explained_and_leaves_nothing(tmp_path):
    with refused("invalid_argument", "dimensions"):
        create(tmp_path)
    with pytest.raises(TypeError, match=r"'dims'.*dimensions"):
        create(tmp_path, dims=3)
    assert list(tmp_path.iterdir()) == []


def test_lsh_grows_from_one_item(tmp_path):
    items = clustered(2000)
    with create(tmp_path, 24) as index:
        index.add(np.arange(24, dtype=np.float32))
        assert index.add(items).first_new_id == 1
        assert index.search(items, k=1).ids.ravel().tolist() == list(range(1, 2001))


@each_kind
def test_a_deleted_item_stays_deleted(tmp_path, kind):
    with build_items(tmp_path, {1: (0, 0), 2: (0, 3), 3: (0, 7)}, kind=kind) as index:
        assert changes(index.delete(1)) == (0, 0, 1, 2)
        assert changes(index.delete([1, 99])) == (0, 0, 0, 2)
        assert hits(index.search([0, 0], k=1)) == [(2, 3)]
    with nearstone.open(tmp_path / "index", writable=True) as index:
        assert hits(index.search([0, 0], k=1)) == [(2, 3)]
        index.compact()
        assert hits(index.search([0, 0], k=1)) == [(2, 3)]


@each_kind
def test_an_emptied_index_fills_again_under_new_numbers(tmp_path, kind):
    items = clustered(600, 4)
    with create(tmp_path, 4, kind=kind) as index:
        index.add(items[:300])
        assert changes(index.delete(np.arange(300))) == (0, 0, 300, 0)
        assert hits(index.search(items[0])) == []
        assert index.add(items[300:]).first_new_id == 300
        assert sorted(index.search(items[0], k=600).ids) == list(range(300, 600))


@each_kind
def test_nothing_remains_of_a_replaced_item(tmp_path, kind):
    with create(tmp_path, 2, kind=kind) as index:
        index.add([0, 0], "k")
        assert changes(index.add([30, 40], "k")) == (0, 1, 0, 1)
        assert hits(index.search([0, 0], k=5)) == [("k", 50)]
        assert hits(index.search([0, 0], radius=1)) == []
        assert changes(index.add([(1, 1), (2, 2), (5, 5)], ["8", "9", "8"])) == (2, 1, 0, 3)
        assert contents(index) == {"k": [30, 40], "8": [5, 5], "9": [2, 2]}


def test_a_string_is_one_id_and_never_its_characters(tmp_path):
    with build_items(tmp_path, {"a": [1], "b": [2], "ab": [3]}) as index:
        index.delete("ab")
        with refused("invalid_argument", "more rows"):
            index.add([[4], [5]], "ab")
        for bad in (b"ab", 1.0, True, 0):
            with refused("invalid_value"):
                index.delete(bad)
        assert contents(index) == {"a": [1], "b": [2]}


@pytest.mark.parametrize(("count", "row"), [(5, 3), (9001, 9000)], ids=["whole", "in pieces"])
def test_a_refused_row_is_named_and_nothing_is_written(tmp_path, count, row):
    rows, ids = np.ones((count, 2)), list(range(count))
    rows[row, 1], ids[row] = np.nan, -1
    with build_items(tmp_path, {0: (3, 4), 1: (6, 8)}) as index:
        with refused("invalid_value", row=row):
            index.add(rows, range(count))
        with refused("invalid_value", row=row):
            index.add(np.ones((count, 2)), ids)
        with refused("invalid_value", row=row):
            index.delete(ids)
        for wrong in ([], range(count - 1), range(count + 1)):
            with refused("invalid_argument", "one id for each row"):
                index.add(np.ones((count, 2)), wrong)
        with refused("dimension_mismatch", "^(?!row)"):
            index.add([1, 2, 3], 0)
        assert contents(index) == {0: [3, 4], 1: [6, 8]}


def test_a_failing_source_writes_nothing_and_leaves_the_index_writable(tmp_path):
    def failing():
        yield ROWS
        raise ZeroDivisionError

    with create(tmp_path, 3) as index:
        with pytest.raises(ZeroDivisionError):
            index.add(failing())
        assert changes(index.add(ROWS)) == (2, 0, 0, 2)


def test_a_memmap_larger_than_memory_streams_in_and_its_ids_out(tmp_path):
    np.save(tmp_path / "items.npy", clustered(20_000, 256))
    items = np.load(tmp_path / "items.npy", mmap_mode="r")
    with create(tmp_path, 256, memory="16MiB") as index:
        assert index.add(items).added == len(items)
        assert index.delete(itertools.chain(range(9000), [0])).removed == 9000
        assert index.get([9000, 19_999]).tolist() == items[[9000, 19_999]].tolist()


@each_kind
def test_a_random_history_agrees_with_brute_force(tmp_path, kind):
    random, model = np.random.default_rng(1), {}
    with create(tmp_path, 4, kind=kind) as index:
        for step in range(150):
            ids = random.integers(2000, size=random.choice([1, 3, 60])).tolist()
            rows = random.integers(50, size=(len(ids), 4)).astype(np.float32)
            if step % 3 == 2:
                removed = sum(model.pop(key, None) is not None for key in ids)
                assert index.delete(ids).removed == removed
            else:
                model.update(zip(ids, rows.tolist(), strict=True))
                assert index.add(rows, ids).count == len(model)
            true = np.sort(brute_force(np.array([*model.values()]), rows[0]))[:5]
            assert index.search(rows[0], k=5, exact=True).distances == pytest.approx(true)
        assert contents(index) == model and index.verify()


def test_a_batch_shows_only_when_its_block_ends(tmp_path):
    with build_items(tmp_path, {1: [1], 2: [2]}) as index:
        with index.batch() as batch:
            batch.add([[3], [4]], [3, 4])
            batch.delete([1, 3])
            batch.add([5], 2)
            assert contents(index) == {1: [1], 2: [2]} and batch.summary is None
            with refused("invalid_argument"):
                index.add([6], 6)
        assert contents(index) == {2: [5], 4: [4]}
        assert changes(batch.summary) == (2, 1, 2, 2)
        with refused("invalid_argument", "ended"):
            batch.delete(2)


def test_a_batch_that_fails_or_is_dropped_changes_nothing(tmp_path):
    with build_items(tmp_path, {1: [1]}) as index:
        with pytest.raises(KeyboardInterrupt), index.batch() as batch:
            batch.delete(1)
            raise KeyboardInterrupt
        with index.batch() as batch:
            batch.delete(1)
            batch.discard()
        index.batch().delete(1)
        batch = index.batch()
        batch.add([2], 2)
        assert changes(batch.commit()) == (1, 0, 0, 2)


def test_a_batch_outlives_a_refused_call_unless_it_took_a_part(tmp_path):
    with create(tmp_path, 1) as index:
        with index.batch() as batch:
            batch.add([[1], [2]], [1, 2])
            batch.delete(2)
            for _ in range(2):
                with refused("invalid_value", row=1):
                    batch.add([[3], [np.nan]], [3, 4])
        with refused("invalid_argument", "discarded"), index.batch() as batch:
            batch.add([5], 5)
            with refused("invalid_value", row=1):
                batch.add([np.ones((1, 1)), np.full((1, 1), np.nan)])
        assert contents(index) == {1: [1]}
