"""--where and --show on each command, against brute force."""

import csv
import itertools
import math
import random

import pytest

pytestmark = pytest.mark.usefixtures("each_kind")

# Each filter with its meaning. A missing attribute satisfies no comparison, nor its negation.
FILTERS = {
    "year >= 2020": lambda item: item.get("year", 0) >= 2020,
    "NOT year >= 2020": lambda item: item.get("year", 9999) < 2020,
    "year IS NULL OR price <= 1": lambda item: "year" not in item or item["price"] <= 1,
    "lang IN ('en','de') AND NOT draft": lambda item: item["lang"] != "fr" and not item["draft"],
    "tags CONTAINS 'x' AND seen < '2024-03-10'": lambda item: (
        "x" in item["tags"] and item["seen"] < "2024-03-10"
    ),
    "FALSE": lambda _: False,
}
RECENT, OLD = "year >= 2020", "NOT year >= 2020"


def make_items(count, seed):
    """Small integers give exact distances and many ties."""
    dice = random.Random(seed)
    items = [
        {
            "id": id_,
            "vector": [dice.randrange(12), dice.randrange(12)],
            "year": dice.randrange(2015, 2025),
            "price": dice.randrange(-8, 40) / 4,
            "lang": dice.choice(["en", "de", "fr"]),
            "draft": dice.random() < 0.3,
            "tags": dice.sample("xyz", dice.randrange(3)),
            "seen": f"2024-03-{dice.randrange(1, 29):02}T12:00:00Z",
        }
        for id_ in range(count)
    ]
    for item in dice.sample(items, count // 10):
        del item["year"]
    return items


ITEMS = make_items(300, seed=1)
NAMES = ["year", "price", "lang", "draft", "tags", "seen"]


def distance(a, b):
    return math.sqrt(sum((x - y) ** 2 for x, y in zip(a["vector"], b["vector"], strict=True)))


def nearest(query, items):
    return sorted(items, key=lambda item: (distance(query, item), item["id"]))


def matching(where, items=ITEMS):
    return list(filter(FILTERS[where], items))


@pytest.fixture(autouse=True)
def index(nearstone, each_kind):
    nearstone.build_rows(ITEMS)


def test_every_form_of_search_finds_the_nearest_that_match(nearstone, write):
    query = ITEMS[7]
    file = write("q.jsonl", f'{{"vector":{query["vector"]}}}')
    for where in FILTERS:
        found = nearest(query, matching(where))
        others = [item for item in found if item is not query]
        for form, items in [([file], found), (["--like", 7], others)]:
            call = ["search", "index", *form, "--where", where]
            assert nearstone.rows(*call, "-k", 20, "--show", "*") == [
                {"query": 7 if items is others else 0, "rank": rank, "id": item["id"]}
                | {"distance": distance(query, item)}
                | {name: item.get(name) for name in NAMES}
                for rank, item in enumerate(items[:20], 1)
            ]
            (row,) = nearstone.rows(*call, "--radius", 3, "--count")
            assert row["count"] == sum(distance(query, item) <= 3 for item in items)


def test_box_info_and_export_take_only_what_matches(nearstone):
    for where in FILTERS:
        items = matching(where)
        assert nearstone.rows("info", "index", "--where", where)[0]["matches"] == len(items)
        exported = nearstone.rows("export", "index", "-", "--where", where)
        assert sorted(exported, key=lambda item: item["id"]) == items
        inside = [item for item in items if item["vector"][0] >= 3 and item["vector"][1] <= 8]
        box = ["box", "index", "--min", "3,-inf", "--max", "inf,8", "--where", where]
        assert nearstone.rows(*box, "--count") == [{"count": len(inside)}]
        fields = ["id", "vector", "tags", "year"]
        rows = nearstone.rows(*box, "--show", "TAGS,year,tags")
        assert [list(row.items()) for row in rows] == [
            [(field, item.get(field)) for field in fields] for item in inside
        ]


def test_a_join_filters_both_sides_and_shows_each(nearstone):
    for name in ["price", "lang"]:
        rows = nearstone.rows("join", "index", "--radius", 2, "--where", RECENT, "--show", name)
        assert list(rows[0]) == ["left", "right", "distance", f"left.{name}", f"right.{name}"]
        assert sorted(tuple(row.values()) for row in rows) == [
            (a["id"], b["id"], distance(a, b), a[name], b[name])
            for a, b in itertools.combinations(matching(RECENT), 2)
            if distance(a, b) <= 2
        ]


def test_the_other_index_has_its_own_filter_and_attributes(nearstone):
    others = [item | {"name": f"n{item['id']}"} for item in make_items(80, seed=2)]
    nearstone.build_rows(others, index="other")
    for more, there in [([], RECENT), (["--other-where", OLD], OLD)]:
        options = ["--where", RECENT, *more, "--show", "name"]
        pairs = [(a, nearest(a, matching(there, others))[0]) for a in matching(RECENT)]
        expected = [(a["id"], b["id"], distance(a, b), b["name"]) for a, b in pairs]
        rows = nearstone.rows("join", "index", "other", "-k", 1, *options)
        assert sorted(tuple(row.values()) for row in rows) == expected
        rows = nearstone.rows("dedup", "index", "--against", "other", "--radius", 1, *options)
        assert [tuple(row.values()) for row in rows] == [row for row in expected if row[2] <= 1]
        assert list(rows[0]) == ["id", "kept", "distance", "kept.name"]


def test_dedup_sees_only_what_matches(nearstone):
    kept, dropped = [], []
    for item in matching(RECENT):
        first = next((other for other in kept if distance(item, other) <= 1), None)
        if first:
            dropped.append([item["id"], first["id"], item["lang"], first["lang"]])
        else:
            kept.append(item)
    call = ["dedup", "index", "--radius", 1, "--where", RECENT, "--show", "lang", "--format", "csv"]
    done = nearstone.run(*call)
    rows = csv.DictReader(done.stdout.splitlines())
    assert [[int(r["id"]), int(r["kept"]), r["id.lang"], r["kept.lang"]] for r in rows] == dropped
    assert f"among {len(matching(RECENT))} items, which leaves {len(kept)}," in done.stderr


def test_delete_takes_what_matches(nearstone):
    assert f"Deleted {len(matching(OLD))} items" in nearstone.delete("--where", OLD)
    assert "Deleted 0 items" in nearstone.delete("--where", OLD)
    assert nearstone.whole_items() == {i["id"]: i for i in ITEMS if not FILTERS[OLD](i)}


def test_a_mistake_in_a_filter_or_a_name_is_a_wrong_call(nearstone):
    queries = ["search --like 1", "box --min 0,0 --max 1,1", "join -k 1", "dedup --radius 0"]
    for call in [*queries, "info", "recall", "recall --calibrate", "export a.csv"]:
        command, *rest = call.split()
        message = nearstone.error(command, "index", *rest, "--where", "yaer > 1", status=2)
        assert "yaer" in message and "year" in message
    for call in queries:
        command, *rest = call.split()
        rest += ["--where", "FALSE", "--show", "yaer"]
        assert "yaer" in nearstone.error(command, "index", *rest, status=2)
    for where in ["", " ", "year >", "lang = 1", "year = NULL", "year > ?"]:
        nearstone.refusal("delete", "index", "--where", where, status=2)
    assert len(nearstone.rows("recall", "index", "--where", RECENT)) == 4
