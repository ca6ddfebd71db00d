"""Reading .npy and the vecs and bin formats, and the ids that go with them."""

import gzip
import io
import struct

import numpy as np
import pytest

ROWS = np.array([[1, 2, 3], [4, 5, 6]])
ITEMS = {0: [1, 2, 3], 1: [4, 5, 6]}


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def vecs(array):
    return b"".join(struct.pack("<I", len(row)) + row.tobytes() for row in array)


def binary(array):
    return struct.pack("<II", *array.shape) + array.tobytes()


FORMATS = {
    "npy": (npy, "float32"),
    "fvecs": (vecs, "float32"),
    "bvecs": (vecs, "uint8"),
    "fbin": (binary, "float32"),
    "u8bin": (binary, "uint8"),
    "i8bin": (binary, "int8"),
}


def encoded(name, array=ROWS):
    encode, type_ = FORMATS[name]
    return encode(array.astype(type_))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize(
    "type_", ["f2", "f4", "f8", "g", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"]
)
def test_every_npy_layout_gives_the_same_items_and_results(
    nearstone, write, type_, byte_order, order
):
    file = write("rows.npy", ROWS.astype(byte_order + type_, order=order))
    nearstone.build(file)
    assert nearstone.items() == ITEMS
    assert nearstone.hits(file, "-k", 1) == [(0, 0), (1, 0)]
    kept = {"f2": "float16", "f4": "float32", "u1": "uint8", "i1": "int8"}
    assert nearstone.info()["type"] == kept.get(type_, "float64")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_npy_version_is_read(nearstone, write, version):
    nearstone.build(write("rows.npy", npy(ROWS, version)))
    assert nearstone.items() == ITEMS


def test_an_array_with_one_axis_is_one_query(nearstone, write):
    nearstone.build(write("rows.npy", ROWS))
    assert nearstone.hits(write("query.npy", ROWS[1]), "-k", 1) == [(1, 0)]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("piped", [False, True])
def test_every_format_is_read_plain_or_gzipped_from_a_file_or_a_pipe(
    nearstone, write, name, packed, piped
):
    content = gzip.compress(encoded(name)) if packed else encoded(name)
    if piped:
        nearstone.build("-", "--input-format", name, stdin=content)
    else:
        nearstone.build(write(f"ROWS.{name.upper()}" + ".gz" * packed, content))
    assert nearstone.items() == ITEMS
    assert nearstone.info()["type"] == FORMATS[name][1]


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("npy", lambda rows: npy(np.asfortranarray(rows.astype(">f4")))),
        ("fvecs", vecs),
        ("fbin", binary),
    ],
)
def test_a_pipe_of_many_batches_keeps_its_rows_in_order(nearstone, clustered, name, encode):
    rows = clustered(140_000, 5)
    nearstone.build("-", "--input-format", name, stdin=encode(rows))
    ids = [0, 65_535, 65_536, 131_072, 139_999]
    stored = [row["vector"] for row in nearstone.rows("get", "index", *ids)]
    assert np.array_equal(np.float32(stored), rows[ids])


def test_a_bin_file_that_starts_like_gzip_by_chance_is_read_as_it_is(nearstone, write):
    nearstone.build(write("rows.u8bin", encoded("u8bin", np.arange(0x8B1F).reshape(-1, 1))))
    assert nearstone.info()["count"] == 0x8B1F


def test_rows_are_numbered_through_all_the_files(nearstone, write):
    nearstone.build(write("a.fvecs", encoded("fvecs")), write("b.csv", "7.5,8,9\n"))
    assert nearstone.items() == ITEMS | {2: [7.5, 8, 9]}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("piped", [False, True])
def test_a_file_that_is_cut_off_is_refused(nearstone, write, name, piped):
    content = encoded(name)[:-1]
    source = "-" if piped else write("rows", content)
    message = nearstone.error("build", "index", source, "--input-format", name, stdin=content)
    assert "the file is cut off" in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", b"1,2,3\n4,5,6\n", "a.npy: this is not a .npy file"),
        ("a.npy", npy(ROWS)[:40], "cut off within its header"),
        ("a.npy", npy(ROWS).replace(b"shape", b"shade"), "header is damaged"),
        ("a.npy", npy(np.zeros((2, 2, 2))), "3 axes"),
        ("a.npy", npy(ROWS.astype(complex)), "'c16' is not a real number"),
        ("a.npy", npy(ROWS.astype(object)), "'O' is not a real number"),
        ("a.npy", npy(np.zeros(2, [("x", "f4")])), "named fields"),
        ("a.npy", npy(np.zeros((2, 0))), "1 to 16384"),
        ("a.npy.gz", gzip.compress(npy(ROWS))[:-5], "gzip data is cut off"),
        ("a.npy.gz", gzip.compress(npy(ROWS))[:-8] + bytes(8), "gzip data is damaged"),
        ("a.u8bin", encoded("fbin"), "but more follow"),
        ("a.fbin", struct.pack("<II", 2**32 - 1, 3), "the limit is 4000000000"),
        ("a.fvecs", struct.pack("<I", 16385), "1 to 16384"),
        ("a.fvecs", encoded("fvecs") + encoded("fvecs", ROWS.T), "row 2 (counting from 0): a vec"),
        ("a.fvecs", b"", "there are no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(nearstone, write, name, content, cause):
    assert cause in nearstone.error("build", "index", write(name, content))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e39])
def test_a_value_that_cannot_be_stored_is_named_by_its_file_and_row(nearstone, write, value):
    rows = np.ones((70_000, 3))
    rows[68_500, 1] = value
    files = [write("a.npy", ROWS), write("b.npy", rows)]
    message = nearstone.error("build", "index", *files, "--type", "float32")
    assert "b.npy, row 68500 (counting from 0): " in message


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("10\n7\n", [10, 7]),
        ("\ufeffcafé\r\n\r\nb 2", ["café", "b 2"]),
        ("007\n8\n", ["007", "8"]),
        ("{6B29FC40}\n[CLS]\n", ["{6B29FC40}", "[CLS]"]),
        ('{"id": "1", "kept": 2}\n{"ID": "2"}\n', ["1", "2"]),
    ],
)
def test_ids_come_from_a_file_of_their_own(nearstone, write, content, ids):
    nearstone.build(write("rows.npy", ROWS), "--ids", write("ids.txt", content))
    assert nearstone.items() == dict(zip(ids, ITEMS.values(), strict=True))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1\n", "rows.npy, row 1 (counting from 0): there is no id for this row"),
        ("1\n2\n3\n", "ids.txt, line 3: there are more ids than the 2 rows"),
        ("id\n1\n2\n", "ids.txt, line 1: the ids are read as numbers, but 'id'"),
        ("a\n" + "b" * 1025, "ids.txt, line 2: the id has 1025 bytes"),
    ],
    ids=["too few", "too many", "a header", "too long"],
)
def test_ids_that_do_not_fit_the_rows_are_refused(nearstone, write, content, cause):
    files = [write("rows.npy", ROWS), "--ids", write("ids.txt", content)]
    assert cause in nearstone.error("build", "index", *files)
