"""compact, verify, backup, export and merge."""

import gzip
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest

IDS = ["007", "7", " a ", "=1", '\x1b"\\\r\n\u2028', "東京"]

# The options of build, the value's field, and values as export writes them.
VALUES = [
    ("--type float64", "vector", [[0.1, 16777217, 5e-324], [1.7976931348623157e308, -1, 0]]),
    ("--type float32 --kind lsh", "vector", [[0.1, -7.0385307e-26], [3.4028235e38, 1e-45]]),
    ("--type float16", "vector", [[65504, 0.099975586], [-5.9604645e-08, 0]]),
    ("--type uint8 --metric cosine", "vector", [[0, 255], [1, 1]]),
    ("--type int8", "vector", [[-128, 127], [0, 1]]),
    ("--metric haversine", "vector", [[-33.86, 151.21], [90, -180]]),
    ("--type bits", "vector", [[1, 0, 0, 1, 1, 0, 1, 0, 1], [0] * 9]),
    ("--type set", "set", [["7", 7, -(2**63), "", 'a"\n'], []]),
    ("--type weights", "weights", [{"a": 0.1, "7": 1e290}, [[7, 2], ["7", 0]], {}]),
    ("--type text", "text", [' A\x00b\r\n\t"\\\x7f\u202e\ufeff😀 ', ""]),
]


@pytest.mark.parametrize(("options", "field", "values"), VALUES)
def test_add_and_build_read_an_export_back_unchanged(nearstone, options, field, values):
    ids = IDS if field == "text" or "64" in options else [2**64 - 1, 0, 7]
    items = {id_: values[i % len(values)] for i, id_ in enumerate(ids)}
    nearstone.build_items(items, *options.split(), field=field)
    nearstone.run("export", "index", "a.jsonl")
    printed = nearstone.run("get", "index", "--", *ids).stdout
    assert sorted(Path("a.jsonl").read_text().splitlines()) == sorted(printed.splitlines())

    nearstone.run("build", "built", "a.jsonl", *options.split())
    dimensions = ["--dimensions", len(values[0])] if field == "vector" else []
    nearstone.run("create", "added", *options.split(), *dimensions)
    nearstone.run("add", "added", "a.jsonl")
    for index in ["index", "built", "added"]:
        assert nearstone.exported(index) == items


def test_an_export_is_read_whatever_the_columns_were_called(nearstone, write):
    table = write("a.csv", "name,lon,lat\nSydney,151.21,-33.86\n")
    nearstone.build(table, "--id-column", "name", "--metric", "haversine")
    nearstone.run("export", "index", "a.JSONL.gz")
    line = b'{"id":"Sydney","vector":[-33.86,151.21]}\n'
    assert gzip.decompress(Path("a.JSONL.gz").read_bytes()) == line
    assert "Added 0 items and replaced 1" in nearstone.add("a.JSONL.gz")
    assert nearstone.exported() == {"Sydney": [-33.86, 151.21]}


def test_a_file_is_replaced_only_with_force_and_only_by_a_whole_one(nearstone, write, clustered):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    rows = clustered(5000, 64)
    nearstone.build(write("a.npy", rows))
    file = Path(write("a.jsonl", "precious"))
    file.chmod(0o600)
    assert "--force" in nearstone.error("export", "index", file)
    call = ["export", "index", file, "--force"]
    assert "a.jsonl: File too large" in nearstone.error(*call, preexec_fn=limit_file_size)
    assert "No such file" in nearstone.error("export", "index", "absent/a.jsonl")
    assert file.read_text() == "precious"
    assert "Exported 5000 items" in nearstone.run(*call).stderr
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_text() == nearstone.run("export", "index", "-").stdout
    assert np.array_equal(np.float32([v for _, v in sorted(nearstone.exported().items())]), rows)


@pytest.mark.usefixtures("each_kind")
def test_ties_keep_their_order_through_compaction(nearstone):
    nearstone.build_items({40: (1, 0)})
    nearstone.add_items({10: (0, 1), 30: (-1, 0), 20: (0, -1)})
    for _ in range(2):
        assert nearstone.near((0, 0), "-k", 2) == [(10, 1), (20, 1)]
        nearstone.run("compact", "index")


def test_compact_returns_the_space_of_deleted_items(nearstone, write, clustered):
    nearstone.create("--dimensions", 64)
    for cycle in range(3):
        nearstone.add(write("a.npy", clustered(20_000, 64, seed=cycle)))
        doomed = "\n".join(str(20_000 * cycle + row) for row in range(19_000))
        nearstone.delete("--ids", "-", stdin=doomed.encode())
        done = nearstone.run("compact", "index")
    assert done.stdout == ""
    assert done.stderr.startswith("Before: 3000 items, ")
    assert "\nAfter: 3000 items, " in done.stderr
    nearstone.run("export", "index", "a.jsonl")
    nearstone.run("build", "fresh", "a.jsonl")
    assert nearstone.info()["bytes"] <= 1.05 * nearstone.info("fresh")["bytes"]


def test_compact_changes_only_the_settings_given(nearstone, write):
    nearstone.build(write("a.csv", "x,y\n3,4\n300,0\n"), "--metric", "manhattan")
    before = nearstone.info()
    assert "uint8" in nearstone.refusal("compact", "index", "--type", "uint8")
    assert (
        "Kind: lsh, family pstable"
        in nearstone.run("compact", "index", "--family", "pstable").stderr
    )
    assert nearstone.info()["mapping"] == before["mapping"]
    assert nearstone.near((0, 0)) == [(0, 7), (1, 300)]


def test_verify_names_the_remedy_for_each_damaged_file(nearstone, write, clustered):
    nearstone.build(write("a.npy", clustered(2000, 64)))
    assert "2000 items" in nearstone.run("verify", "index").stderr
    items = nearstone.exported()
    remedies = set()
    for file in Path("index").rglob("*.sst"):
        if file.stat().st_size < 50_000:
            continue
        shutil.rmtree("copy", ignore_errors=True)
        shutil.copytree("index", "copy")
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 0xFF
        Path("copy", *file.parts[1:]).write_bytes(content)

        report = nearstone.run("verify", "copy", "--quiet", status=1).stderr
        assert report.startswith("Damaged: ")
        remedy = report.split("with: nearstone ")[-1].strip()
        remedies.add(remedy)
        if "--salvage" in remedy:
            assert "salvage" in nearstone.error("compact", "copy")
            nearstone.error("export", "copy", "a.jsonl")
        dropped = {row["id"] for row in nearstone.rows(*remedy.split())}
        assert bool(dropped) == ("--salvage" in remedy)
        assert nearstone.exported("copy") == {i: v for i, v in items.items() if i not in dropped}
        nearstone.run("verify", "copy")
    assert remedies == {"compact copy", "compact --salvage copy"}


def test_a_backup_goes_its_own_way_and_is_replaced_only_with_force(nearstone, write):
    nearstone.build_items({1: [1], 2: [2]})
    assert "2 items" in nearstone.run("backup", "index", "copy").stderr
    nearstone.delete(1)
    assert "force" in nearstone.error("backup", "index", "copy")
    assert nearstone.exported("copy") == {1: [1], 2: [2]}
    nearstone.run("backup", "index", "copy", "--force")
    shutil.rmtree("index")
    assert nearstone.exported("copy") == {2: [2]}
    write("photos/cat.jpg", "precious")
    assert "not a nearstone index" in nearstone.error("backup", "copy", "photos", "--force")


def test_merge_refuses_clashing_ids_unless_told_which_wins(nearstone, write):
    nearstone.run("build", "a", write("a.csv", "id,x\noak,1\nelm,2\n"))
    nearstone.run("build", "b", write("b.csv", "id,x\nelm,3\nash,4\n"))
    assert "elm" in nearstone.error("merge", "index", "a", "b")
    done = nearstone.run("merge", "index", "a", "b", "--on-clash", "first", "--kind", "lsh")
    assert done.stderr.startswith(
        "Left out: 1 item whose id clashed; the first was kept\nKind: lsh"
    )
    assert nearstone.exported() == {"oak": [1], "elm": [2], "ash": [4]}
    call = ["merge", "a", "a", "b", "--on-clash", "last"]
    assert "force" in nearstone.error(*call)
    nearstone.run(*call, "--force")
    assert nearstone.exported("a") == {"oak": [1], "elm": [3], "ash": [4]}


def test_merge_refuses_vectors_that_mean_something_else(nearstone, write):
    nearstone.run("build", "a", write("a.csv", "id,x,y\n1,1,2\n"))
    for table, cause in [("id,y,x\n2,1,2\n", "its vectors are y, x"), ("id,x\n2,1\n", "dimension")]:
        nearstone.run("build", "b", write("b.csv", table), "--force")
        assert cause in nearstone.error("merge", "index", "a", "b", status=2)
