"""Compacting, verifying, backing up, exporting and merging."""

import gzip
import json

import numpy as np
import pytest

import nearstone
from python_support import build_items, clustered, contents, each_kind, hits, refused

ITEMS = clustered(3000, 64)
STORED = {
    "float32": ITEMS,
    "float16": ITEMS[:9].astype(np.float16),
    "int8": ITEMS[:9].astype(np.int8),
    "float64": np.array([[0.1, 16777217], [1e-300, 1e300]]),
    "bits": ITEMS[:9, :13] > 0,
    "text": ["", "é two"],
    "set": [set(), {"7", 7}],
    "weights": [{}, {"a": 0.1, 7: 2}],
}


def damage_an_item(folder):
    """The items take up most of the largest file."""
    path = max(folder.rglob("*.sst"), key=lambda file: file.stat().st_size)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


@each_kind
def test_compact_returns_the_space_of_deleted_items(tmp_path, kind):
    with nearstone.build(tmp_path / "fresh", ITEMS[:2000], kind=kind) as fresh:
        fresh_bytes = fresh.info()["bytes"]
    with nearstone.build(tmp_path / "index", ITEMS, kind=kind) as index:
        index.delete(range(2000, 3000))
    summary = nearstone.compact(tmp_path / "index")
    assert (summary.before.count, summary.after.count, summary.dropped) == (2000, 2000, 0)
    assert summary.after.bytes < 1.05 * fresh_bytes


def test_an_open_handle_follows_its_own_change_of_settings(tmp_path):
    with build_items(tmp_path, {1: (3, 4), 2: (1, 0)}) as index:
        assert index.get(1).dtype == np.float64
        summary = index.compact(kind="lsh", metric="manhattan", type="uint8")
        assert (summary.before.buckets, summary.after.leaves) == (0, 0)
        assert index.get(1).dtype == np.uint8
        assert hits(index.search([0, 0])) == [(2, 1), (1, 7)]
        with refused("cancelled"):
            index.compact(metric="euclidean", progress=lambda *_: False)
        assert index.info()["metric"] == "manhattan"


def test_damage_is_found_and_salvage_names_what_it_dropped(tmp_path):
    folder, dropped = tmp_path / "index", []
    nearstone.build(folder, ITEMS).close()
    sound = nearstone.verify(folder)
    assert sound and (sound.count, sound.damage) == (3000, [])
    damage_an_item(folder)
    verdict = nearstone.verify(folder)
    assert not (verdict or verdict.is_sound or verdict.items_are_intact)
    with refused("corrupt"):
        nearstone.compact(folder)
    summary = nearstone.compact(folder, salvage=True, on_dropped=dropped.append)
    assert summary.damage and 0 < summary.dropped == len(dropped)
    with nearstone.open(folder) as index:
        assert index.verify()
        assert contents(index) == {key: ITEMS[key].tolist() for key in {*range(3000)} - {*dropped}}


def test_a_backup_is_an_index_of_its_own(tmp_path):
    with build_items(tmp_path, {1: [1]}) as index:
        index.backup(tmp_path / "copy")
        index.add([2], 2)
        with refused("already_exists"):
            index.backup(tmp_path / "copy")
        assert index.backup(tmp_path / "copy", force=True) > 0
        index.delete(1)
        with nearstone.open(tmp_path / "copy", writable=True) as copy:
            assert contents(copy) == {1: [1], 2: [2]}


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("spell", [lambda row: 2**64 - 1 - row, str], ids=["numbers", "strings"])
def test_build_and_add_take_an_export_back_unchanged(tmp_path, name, spell):
    ids = list(map(spell, range(len(STORED[name]))))
    with (
        nearstone.build(tmp_path / "index", STORED[name], ids=ids) as index,
        nearstone.build(tmp_path / "copy", index.export()) as copy,
    ):
        assert copy.add(index.export()).replaced == len(ids)
        assert copy.info()["type"] == name
        assert np.array_equal(copy.get(ids), STORED[name])


def test_an_export_keeps_to_one_state_and_may_feed_its_own_index(tmp_path):
    with nearstone.build(tmp_path / "index", ITEMS) as index:
        parts = index.export()
        index.delete(range(1000))
        index.compact(type="float16")
        assert index.add((ids, -values) for ids, values, _ in parts).added == 1000
        assert index.get(range(3000)).tolist() == (-ITEMS).astype(np.float16).tolist()
        assert list(parts) == []


@pytest.mark.parametrize(("name", "decode"), [("a.jsonl", bytes), ("a.jsonl.gz", gzip.decompress)])
def test_export_writes_json_lines(tmp_path, name, decode):
    path = tmp_path / name
    with build_items(tmp_path, {"a": (0.1, 2)}) as index:
        assert index.export(path) == 1
        index.add([3, 4], "a")
        with refused("already_exists"):
            index.export(path)
        assert json.loads(decode(path.read_bytes())) == {"id": "a", "vector": [0.1, 2]}
        index.export(str(path), force=True)
        assert json.loads(decode(path.read_bytes()))["vector"] == [3, 4]


def test_merge_refuses_a_clash_unless_told_which_wins(tmp_path):
    sources = [tmp_path / "a", tmp_path / "b"]
    nearstone.build(sources[0], [[1], [2]], ids=[1, 2]).close()
    nearstone.build(sources[1], [[20], [30]], ids=[2, 3]).close()
    with refused("already_exists", "2"):
        nearstone.merge(tmp_path / "all", sources)
    with refused("invalid_argument", "first"):
        nearstone.merge(tmp_path / "all", sources, on_clash="newest")
    for rule, kept in [("first", [2]), ("last", [20])]:
        with nearstone.merge(tmp_path / "all", iter(sources), on_clash=rule, force=True) as merged:
            assert contents(merged) == {1: [1], 2: kept, 3: [30]} and merged.replaced == 1
    with nearstone.merge(tmp_path / "one", str(sources[0]), kind="lsh") as merged:
        assert merged.add([4]).count == 3 and merged.info()["kind"] == "lsh"
