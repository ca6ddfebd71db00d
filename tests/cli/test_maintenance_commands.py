"""compact, verify, backup and merge."""

import shutil
from pathlib import Path

import pytest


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
