"""Reading and searching bit vectors."""

import json

import numpy as np
import pytest

BITS = np.random.default_rng(1).random((3, 128)) < 0.5
PACKED = np.packbits(BITS, axis=1)
WORDS = PACKED.view(">u8").astype("<u8")
HEX = [row.tobytes().hex() for row in PACKED]
NAMES = ",".join(f"b{i}" for i in range(128)) + "\n"


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


SPELLINGS = {
    "bool.npy": BITS,
    "int64.npy": BITS.astype("int64"),
    "packed.npy": PACKED,
    "words.npy": WORDS,
    "big-endian.npy": WORDS.astype(">u8"),
    "column-major.npy": np.asfortranarray(WORDS),
    "a.u8bin": np.array(PACKED.shape, "<u4").tobytes() + PACKED.tobytes(),
    "a.bvecs": b"".join(np.uint32(16).tobytes() + row.tobytes() for row in PACKED),
    "a.txt": lines(HEX),
    "prefixed.txt": "\ufeff" + lines(f" 0x{row.upper()}\r" for row in HEX) + "\r\n",
    "hex.jsonl": lines(json.dumps({"vector": row}) for row in HEX),
    "truths.jsonl": lines(json.dumps({"vector": row}) for row in BITS.tolist()),
    "hex.csv": "id,vector\n" + lines(f"{i},{row}" for i, row in enumerate(HEX)),
    "columns.csv": lines(",".join(map(str, row)) for row in BITS.astype(int)),
    "truths.csv": NAMES + lines(",".join(map(str, row)) for row in BITS),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_bits_are_the_same_however_they_were_saved(nearstone, write, name):
    nearstone.build(write(name, SPELLINGS[name]), "--metric", "hamming")
    assert nearstone.items() == dict(enumerate(BITS.tolist()))
    assert nearstone.hits(name, "-k", 1) == [(0, 0), (1, 0), (2, 0)]


def test_files_of_bits_may_differ_in_format_but_not_in_length(nearstone, write):
    files = [write(name, SPELLINGS[name]) for name in ["packed.npy", "bool.npy", "a.txt"]]
    assert "storing 128 bits" in nearstone.build(*files, "--type", "bits")
    assert (nearstone.info()["count"], nearstone.info()["metric"]) == (9, "hamming")
    short = write("short.txt", "ff\n")
    assert "short.txt" in nearstone.error("build", "new", *files, short, "--type", "bits")
    assert "short.txt" in nearstone.error("search", "index", short)


@pytest.mark.parametrize("query", ["a4", "0xA4", "101001", "1,0,1,0,0,1"])
def test_a_query_is_hex_or_a_bit_at_a_time(nearstone, write, query):
    nearstone.build(write("a.txt", "a4\n24\n"), "--type", "bits", "--dimensions", 6)
    assert nearstone.hits("--vector", query) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("size", [1, 7, 8, 9, 33, 260])
def test_the_last_bit_counts(nearstone, size):
    nearstone.build_items({1: "ab" * size, 2: "ab" * (size - 1) + "aa"}, "--metric", "hamming")
    assert nearstone.hits("--like", 1) == [(2, 1)]


def test_jaccard_takes_vectors_as_bits(nearstone, write):
    nearstone.build(write("a.csv", "id,hash\n1,f0\n2,3c\n"), "--metric=jaccard", "--columns=hash")
    assert nearstone.hits("--like", 1) == [(2, pytest.approx(4 / 6))]


def test_one_axis_of_words_is_a_code_each(nearstone, write):
    nearstone.build(write("a.npy", np.array([2**63, 2**63 + 3], "uint64")), "--type", "bits")
    assert nearstone.hits("--vector", "8000000000000000") == [(0, 0), (1, 2)]


@pytest.mark.parametrize(("type_", "width"), [("uint8", 8), ("uint64", 64)])
def test_words_of_only_0_and_1_need_their_dimensions(nearstone, write, type_, width):
    build = [write("a.npy", np.array([[1, 0]], type_)), "--type", "bits", "--force"]
    assert "dimensions" in nearstone.error("build", "index", *build, status=2)
    nearstone.build(*build, "--dimensions", 2)
    assert nearstone.items() == {0: [1, 0]}
    nearstone.build(*build, "--dimensions", 2 * width)
    assert nearstone.items() == {0: [0] * (width - 1) + [1] + [0] * width}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "ff\nfg\n", "line 2: 'fg' is not a hex string"),
        ("a.txt", "ff\nf\n", "line 2: a vector has 4 bits, but those before it have 8"),
        ("a.txt", "ff\n\nff\n", "line 2: the line is empty"),
        ("a.txt", "1 0 1\n", "line 1: '1 0 1' is not a hex string; for a table"),
        ("a.jsonl", '{"vector": 1234}', "line 1, column 'vector': '1234' is not a hex string in"),
        ("a.jsonl", "[true, 2]", "line 1, column 'vector': '2' is neither true nor false"),
        ("a.csv", "x,y\n0,1\n1,2\n", "line 3: "),
    ],
)
def test_bad_bits_are_refused_with_their_place(nearstone, write, name, content, cause):
    message = nearstone.error("build", "index", write(name, content), "--type", "bits")
    assert f"{name}, {cause}" in message


def test_hex_is_not_read_without_being_asked_for(nearstone, write):
    file = write("a.jsonl", SPELLINGS["hex.jsonl"])
    assert "--type bits" in nearstone.error("build", "index", file)
