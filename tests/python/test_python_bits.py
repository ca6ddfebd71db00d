"""Bit vectors: the forms that they arrive in, their distances, and what is refused."""

import numpy as np
import pytest

import nearstone
from python_support import hits, refused

BITS = np.random.default_rng(1).random((3000, 128)) < 0.5


def packed(bits):
    return np.packbits(bits, axis=1)


def hexadecimal(bits):
    return [row.tobytes().hex() for row in packed(bits)]


FORMS = {
    "bool": lambda bits: bits,
    "strided bool": np.asfortranarray,
    "lists of bool": lambda bits: bits.tolist(),
    "lists of 0 and 1": lambda bits: bits.astype(int).tolist(),
    "float32": lambda bits: bits.astype(np.float32),
    "uint8": packed,
    "uint64": lambda bits: packed(bits).view(">u8").astype(np.uint64),
    "big-endian uint64": lambda bits: packed(bits).view(">u8"),
    "rows of uint64": lambda bits: list(packed(bits).view(">u8")),
    "hex": hexadecimal,
    "hex array": lambda bits: np.array(["0x" + row.upper() for row in hexadecimal(bits)]),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_items_and_results(tmp_path, form):
    items, queries = BITS[:50], BITS[50:55]
    true = (queries[:, None] != items).sum(axis=2)
    with nearstone.build(tmp_path / "index", form(items), metric="hamming") as index:
        assert index.info().items() >= {"type": "bits", "dimensions": 128, "family": "bits"}.items()
        assert index.get(0).dtype == bool and index.get(range(50)).tolist() == items.tolist()
        assert index.search(form(queries), k=50).distances.tolist() == np.sort(true).tolist()
        assert hits(index.search(form(queries)[0], k=1)) == [(true[0].argmin(), true[0].min())]
        assert index.recall(form(queries), targets=[0.9])[0]["recall"] == 1


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_ids_come_paired_with_bits(tmp_path, form):
    rows = form(BITS[:2])
    for values in (zip("ab", rows, strict=True), [(["a"], rows[:1]), (["b"], rows[1:])]):
        with nearstone.build(tmp_path / "index", values, type="bits", force=True) as index:
            assert index.get(["a", "b"]).tolist() == BITS[:2].tolist()


def test_bools_are_bits_unless_the_metric_is_for_vectors(tmp_path):
    rows = np.array([[1, 1, 1, 0], [0, 1, 1, 1]], bool)
    for metric, distance in [(None, 2), ("jaccard", 0.5), ("euclidean", 2**0.5)]:
        with nearstone.build(tmp_path / "index", rows, metric=metric, force=True) as index:
            assert hits(index.search(rows[0])) == [(0, 0), (1, pytest.approx(distance))]


@pytest.mark.parametrize("length", [1, 7, 8, 9, 63, 64, 65, 260 * 8])
def test_the_last_bit_counts_at_every_length(tmp_path, length):
    rows = np.zeros((2, length), bool)
    rows[1, -1] = True
    with nearstone.build(tmp_path / "index", rows) as index:
        assert index.get(1).tolist() == rows[1].tolist()
        assert hits(index.search(rows[0])) == [(0, 0), (1, 1)]


def test_spare_bits_must_be_zero(tmp_path):
    with nearstone.build(tmp_path / "index", ["ffc"], type="bits", dimensions=10) as index:
        assert index.get(0).tolist() == [True] * 10
        for query in ("ffc0", np.array([0xFF, 0xC0], np.uint8), np.array([0xFFC << 52], np.uint64)):
            assert hits(index.search(query)) == [(0, 0)]
        with pytest.raises(nearstone.Error):
            index.search("ffd")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint64])
def test_dimensions_say_whether_zeros_and_ones_are_packed(tmp_path, dtype):
    rows = np.array([[0, 1, 1], [1, 0, 0]], dtype)
    with pytest.raises(nearstone.Error, match="dimensions"):
        nearstone.build(tmp_path / "index", rows, metric="hamming")
    width = 8 * rows.itemsize
    for dimensions, ones in [(3, [1, 2]), (3 * width, [2 * width - 1, 3 * width - 1])]:
        options = {"metric": "hamming", "dimensions": dimensions, "force": True}
        with nearstone.build(tmp_path / "index", rows, **options) as index:
            assert np.flatnonzero(index.get(0)).tolist() == ones
            assert hits(index.search(rows[1])) == [(1, 0), (0, 3)]


def test_radius_search_among_many_codes_agrees_with_brute_force(tmp_path):
    queries = BITS[:200] ^ (np.random.default_rng(2).random((200, 128)) < 0.08)
    true = (queries[:, None] != BITS).sum(axis=2)
    with nearstone.build(tmp_path / "index", BITS) as index:
        found = index.search(hexadecimal(queries), radius=12)
    query_of_hit = np.repeat(np.arange(200), found.counts)
    assert found.distances.tolist() == true[query_of_hit, found.ids].tolist()
    assert found.distances.max() <= 12 and len(found.ids) >= 0.94 * np.sum(true <= 12)


@pytest.mark.parametrize("bad", ["fg", "-1", " f", "", "0x", "éé", None, b"ff", 255])
def test_what_is_not_hex_is_refused_with_its_row(tmp_path, bad):
    with refused("invalid_value", "hex", row=2):
        nearstone.build(tmp_path / "index", ["00", "ff", bad], metric="hamming")


def test_a_wrong_length_or_number_is_refused_with_its_row(tmp_path):
    with refused("dimension_mismatch", row=2):
        nearstone.build(tmp_path / "index", ["00", "ff", "ffff"], metric="hamming")
    with refused("invalid_value", row=1):
        nearstone.build(tmp_path / "index", [[0, 1], [1, 2]], metric="hamming")
    with refused("invalid_value", row=1):
        nearstone.build(
            tmp_path / "index", np.ma.masked_array(BITS[:2, :1], [[0], [1]]), type="bits"
        )
    with nearstone.build(tmp_path / "index", ["00"], metric="hamming") as index:
        for call in (index.search, index.recall):
            with refused("dimension_mismatch", row=1):
                call(["00", "ffff"])
