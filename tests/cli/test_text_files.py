"""Reading texts: from lines, tables, JSON Lines and folders."""

import csv
import gzip
import io
import json
import os
import re
from pathlib import Path

import pytest

TEXTS = ["Zoë, the total; of all", '"Well" | she said', "東京に行く", "12 500"]
LINES = "".join(text + "\n" for text in TEXTS)
MIB = 1 << 20


def as_table(rows, **options):
    table = io.StringIO()
    csv.writer(table, **options).writerows(rows)
    return table.getvalue()


SPELLINGS = {
    "a.txt": LINES,
    "windows.txt": "\ufeff" + LINES.replace("\n", "\r\n"),
    "unended.TXT": LINES.rstrip(),
    "a.txt.gz": gzip.compress(LINES.encode()),
    "a.jsonl": "".join(json.dumps({"text": text, "year": 1}) + "\n" for text in TEXTS),
    "alone.csv": as_table([["text"], *zip(TEXTS)]),
    "a.csv": as_table([["id", "Text", "year"], *((i, t, 1) for i, t in enumerate(TEXTS))]),
    "a.tsv": as_table([["text", "id"], *((t, i) for i, t in enumerate(TEXTS))], delimiter="\t"),
    "titled.csv": as_table([["Notes"], [], ["id", "text"], *enumerate(TEXTS)], delimiter=";"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_texts_are_the_same_however_they_were_saved(nearstone, write, name):
    nearstone.build(write(name, SPELLINGS[name]))
    assert nearstone.items() == dict(enumerate(TEXTS))
    assert nearstone.hits(name, "-k", 1) == [(i, 0) for i in range(len(TEXTS))]


def test_ids_are_line_numbers_and_an_empty_line_is_an_item(nearstone, write):
    more = write("more.txt", "last\n")
    summary = nearstone.build("-", more, "--input-format", "text", stdin=b"first\n\n third \n \n")
    assert "Text: each line\nEmpty: 2 rows" in summary
    assert nearstone.items() == {0: "first", 1: "", 2: " third ", 3: " ", 4: "last"}


@pytest.mark.parametrize(
    ("content", "format_"),
    [
        ("id\ttext\n1\tone two\n2\tthree\n", "csv"),
        ("name,city\nAnn,Paris\nBo,Rome\n", "csv"),
        ("x, y\n1.5, 2\n3, 4\n", "csv"),
        ("1 2 3\n4 5 6\n", "csv"),
        ('{"text": "one"}\n', "jsonl"),
    ],
)
def test_a_txt_that_is_of_another_format_is_refused_until_that_is_settled(
    nearstone, write, content, format_
):
    message = nearstone.error("build", "index", write("a.txt", content), status=2)
    assert f"--input-format {format_}" in message
    assert "--input-format text" in message
    nearstone.build("a.txt", "--input-format", "text")
    assert list(dict(sorted(nearstone.items().items())).values()) == content.splitlines()


@pytest.mark.parametrize(
    "content", ["Yes, she said\nNo, he said\n", "\tone\n\ttwo\n", "1,000 men\nand a dog\n"]
)
def test_prose_is_not_taken_for_a_table(nearstone, write, content):
    nearstone.build(write("a.txt", content))
    assert nearstone.items() == dict(enumerate(content.splitlines()))


@pytest.mark.parametrize(
    ("name", "content", "options", "items"),
    [
        ("a.csv", 'n,body\n5,"a\r\n\r\n""b"""\n', "--text-column Body", {0: 'a\n\n"b"'}),
        ("a.csv", "text\na, b\nc, d\n", "", {0: "a, b", 1: "c, d"}),
        ("a.csv", 'text\n""\nb\n', "", {0: "", 1: "b"}),
        ("a.csv", "id,text\n1,\n2,b\n", "", {1: "", 2: "b"}),
        ("a.csv", "x,text\n1.5,a\n", "--metric euclidean", {0: [1.5]}),
        ("a.tsv", 'id\ttext\n1\t"a" b\n', "--no-quotes", {1: '"a" b'}),
        ("a.tsv", "k\tone two\n", "--header id,text", {"k": "one two"}),
        ("a.jsonl", '{"text": "a", "vector": [1]}', "", {0: [1]}),
        ("a.jsonl", '{"text": "a", "vector": [1]}', "--metric jaccard", {0: "a"}),
        ("a.jsonl", '{"text": "a", "set": [1]}', "--type text", {0: "a"}),
    ],
)
def test_the_text_is_found_among_other_columns(nearstone, write, name, content, options, items):
    nearstone.build(write(name, content), *options.split())
    assert nearstone.items() == items


def test_queries_follow_the_stored_text_column(nearstone, write):
    nearstone.build(write("a.csv", "title,body\nb,a\na,b\n"), "--text-column", "body")
    assert nearstone.hits(write("q.jsonl", '{"title": "a", "body": "b"}'), "-k", 1) == [(1, 0)]
    assert nearstone.hits(write("q.txt", "a\n"), "-k", 1) == [(0, 0)]
    assert "--text-column" in nearstone.error("search", "index", write("q.csv", "words\na\n"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"one\nZo\xeb\n", "a.txt, line 2: this is not UTF-8 text"),
        ("a.txt", "one\ntwo\n".encode("utf-16le"), "a.txt, line 1: this has a NUL byte"),
        ("a.jsonl", '{"text": "a"}\n{"text": null}', "line 2, column 'text': the text is 'null'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "\\ud800"}', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"set": [1]}', "line 2, column 'text': the field is missing"),
        ("a.jsonl", '{"body": "a"}', "--text-column"),
        ("a.csv", "id,text\n1,a, b\n2,c, d\n", "line 2: the row has 3 cells"),
        ("a.tsv", 'id\ttext\n1\t"a" b\n', "--no-quotes"),
        ("a.txt", "", "a.txt: there are no rows"),
    ],
)
def test_malformed_text_is_refused_with_its_place(nearstone, write, name, content, cause):
    assert cause in nearstone.error("build", "index", write(name, content))


def test_texts_do_not_mix_with_other_values(nearstone, write):
    files = [write("a.txt", "one\n"), write("b.jsonl", '{"set": [1]}'), write("c.csv", "x\n1\n")]
    assert "b.jsonl, line 1: the index takes text" in nearstone.error("build", "new", *files[:2])
    assert "takes vectors" in nearstone.error("build", "new", files[2], files[0], status=2)


def test_an_empty_index_of_text_is_built_on_request(nearstone, write):
    nearstone.build(write("a.txt", ""), "--type", "text")
    assert nearstone.hits("--text", "one") == nearstone.rows("dedup", "index", "--radius", 1) == []


@pytest.mark.parametrize(
    ("options", "distance"),
    [
        ("", 1 - 1 / 4),
        ("--shingle words:1", 1 - 3 / 4),
        ("--shingle words:1 --metric weighted_jaccard", 1 - 3 / 6),
        ("--shingle chars:64", 1),
    ],
)
def test_texts_are_compared_by_the_shingles_asked_for(nearstone, options, distance):
    nearstone.build_items({1: "a b c a b d"}, *options.split(), field="text")
    assert nearstone.hits("--text", "A B ｃ") == [(1, distance)]  # noqa: RUF001
    assert nearstone.info()["shingle"] == (options.split() or [0, "words:3"])[1]


def test_a_folder_gives_its_files_by_path(nearstone, write):
    write("docs/a.txt", "\ufeffone\r\ntwo\r\n")
    write("docs/a/b/Zoë", "Zoë".encode("utf-16"))
    write("docs/c.txt.gz", gzip.compress(b"three"))
    write("docs/empty.md", "")
    write("docs/.git/config", "hidden")
    Path("docs/a/loop").symlink_to("..")
    Path("docs/a/self").symlink_to("self")
    Path("docs/link").symlink_to("empty.md")
    os.mkfifo("docs/pipe")
    summary = nearstone.build("docs/")
    assert "Passed over in docs/: .git/, a/loop, a/self, pipe\n" in summary
    assert nearstone.items() == {
        "a.txt": "one\r\ntwo\r\n",
        "a/b/Zoë": "Zoë",
        "c.txt.gz": "three",
        "empty.md": "",
        "link": "",
    }


def test_a_folder_too_large_to_list_at_once_is_read_in_order(nearstone, write):
    nearstone.build_items({1: ""}, field="text")
    folder = Path(write("docs/0/inner", "")).parent.parent
    names = [f"{i * 7919 % 10_007:x}.{'x' * 200}" for i in range(10_000)]
    for name in names:
        os.link("docs/0/inner", folder / name)
    rows = nearstone.rows("search", "index", folder, "--memory", "16MiB")
    assert [row["query"] for row in rows] == sorted([*names, "0/inner"])


def test_indexes_within_the_folder_are_left_out(nearstone, write):
    write("a/one", "one")
    nearstone.run("build", "old", ".")
    nearstone.build(".")
    nearstone.build(".", "--force")
    assert nearstone.items() == {"a/one": "one"}
    assert "old: this is an index" in nearstone.error("build", "new", "old")


def test_files_of_several_folders_do_not_replace_each_other(nearstone, write):
    write("a/same", "one")
    write("b/same", "two")
    nearstone.build("./a", "b/")
    assert nearstone.items() == {"a/same": "one", "b/same": "two"}


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x00", b"Zo\xeb"])
def test_a_file_that_is_no_text_is_named_and_can_be_left_out(nearstone, write, content):
    write("docs/sub/a.TXT", "one")
    write("docs/sub/b.png", content)
    message = nearstone.error("build", "index", "docs")
    assert message.startswith("nearstone: docs/sub/b.png: ")
    assert "--include" in message
    nearstone.build("docs", "--include", "*.txt,*.md")
    assert nearstone.items() == {"sub/a.TXT": "one"}


def test_a_byte_order_mark_in_a_folder_outranks_the_named_encoding(nearstone, write):
    encodings = ["windows-1252", "utf-8-sig", "utf-16"]
    for encoding in encodings:
        write(f"docs/{encoding}", "Zoë".encode(encoding))
    nearstone.build("docs", "--encoding", "windows-1252")
    assert nearstone.items() == dict.fromkeys(encodings, "Zoë")


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.csv", "docs/long"])
def test_a_long_text_is_read_within_the_memory_that_its_refusals_name(nearstone, write, name):
    text = " ".join(f"{'word' * 10}{i}" for i in range(100_000))
    forms = {
        "a.txt": "short\n" + text,
        "a.jsonl": json.dumps({"text": "short"}) + "\n" + json.dumps({"text": text}),
        "a.csv": f'text\nshort\n"""{text}"',
    }
    write(name, forms.get(name, text))
    source = name.split("/")[0]
    memory = 16
    for cause in ["too long to read", "too small for so long a document"]:
        message = nearstone.error("build", "index", source, "--memory", f"{memory}MiB")
        assert re.match(rf"nearstone: {name}(, line [23])?: .*{cause}", message)
        memory = int(re.search(r"at least (\d+)MiB", message)[1])
    assert nearstone.peak_mib("build", "index", source, "--memory", f"{memory}MiB") <= memory + 32
    assert text in [value.lstrip('"') for value in nearstone.items().values()]


@pytest.mark.parametrize("source", ["docs/a.txt.gz", "docs"])
def test_a_text_past_the_limit_is_refused(nearstone, write, source):
    write("docs/a.txt.gz", gzip.compress(b"word" * (MIB // 4)) * 129)
    message = nearstone.error("build", "index", source, "--memory", "16MiB")
    assert message.startswith("nearstone: docs/a.txt.gz")
    assert "longer than 128 MiB" in message
