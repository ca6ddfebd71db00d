"""What the sets suite judges by: its shingles, its truth and the peers' exact check."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from bench.datasets import Recipe
from bench.sets import corpus, shingles
from bench.sets.peers import PEERS, PLAIN_PEERS, pairs_of_equals
from bench.sets.truth import TextTruth, dropped_by, pair_ids, pair_keys, true_pairs

ODD_TEXTS = ["", " ", "?!", "? !", "one", "One, two", "a b c a b c", "内核 文档", "ﬁ b c", "fi b c"]
WORDS = ["a", "b", "c", "d", "eight_ch", "eight_cha", "seventeen_letters", "seventeen_letterz"]


@pytest.fixture
def texts():
    random = np.random.default_rng(1)
    stem = random.choice(WORDS, 30)
    varied = (np.where(random.random(30) < 0.1, random.choice(WORDS, 30), stem) for _ in range(60))
    return ODD_TEXTS + [" ".join(words[: random.integers(20, 31)]) for words in varied]


@pytest.fixture
def collection(texts):
    Recipe("texts", lambda: corpus.hold_out_texts(texts), "jaccard").prepare()
    return corpus.Corpus("texts", "jaccard")


def similarity(one, other, weighted=False):
    counts = (shingles.plain_shingles(text) for text in (one, other))
    first, second = (Counter(found if weighted else set(found)) for found in counts)
    return (first & second).total() / (first | second).total() if first or second else 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's A_b, c", ["it s a_b", "s a_b c"]),
        ("Straße—ﬁn", ["strasse fin"]),
        ("x内核😀", ["x 内 核", "内 核 😀"]),
        ("? !", ["?!"]),
        (" \n", []),
    ],
)
def test_shingles_are_runs_of_three_folded_words(text, expected):
    assert [shingle.decode() for shingle in shingles.plain_shingles(text)] == expected


@pytest.mark.parametrize("part", [1, 500, 10**6])
def test_hashed_shingles_overlap_as_the_plain_ones_do(texts, part, monkeypatch):
    monkeypatch.setattr(shingles, "PART_CHARACTERS", part)
    with ThreadPoolExecutor(2) as pool:
        matrix = shingles.hashed_shingles(texts, pool)
    hashed = [set(row) for row in np.split(matrix.indices, matrix.indptr[1:-1])]
    plain = [set(shingles.plain_shingles(text)) for text in texts]
    assert np.diff(matrix.indptr).tolist() == list(map(len, plain))
    assert [len(a & b) for a, b in combinations(hashed, 2)] == [
        len(a & b) for a, b in combinations(plain, 2)
    ]


def test_the_true_pairs_are_those_of_comparing_each_with_each(collection):
    items = collection.values()
    pairs = combinations(range(len(items)), 2)
    expected = [(a, b) for a, b in pairs if similarity(items[a], items[b]) >= 0.5]
    assert len(expected) > 20
    assert list(zip(*pair_ids(true_pairs(collection, 0.5)), strict=True)) == expected


@pytest.mark.parametrize("metric", ["jaccard", "weighted_jaccard"])
def test_the_truth_of_queries_counts_repeats_only_when_weighted(collection, metric):
    items, weighted = collection.values(), metric != "jaccard"
    found = TextTruth(replace(collection, metric=metric)).between(
        slice(None), np.arange(len(items))
    )
    expected = [
        [similarity(q, item, weighted) for item in items] for q in collection.query_values()
    ]
    assert np.allclose(1 - found, expected)


@pytest.mark.parametrize("make", [*PEERS.values(), *PLAIN_PEERS.values()])
def test_a_peer_with_many_short_bands_gives_exactly_the_true_pairs(collection, make):
    peer = make()
    sets = peer.shingle(collection.values())
    found = peer.check(sets, peer.candidates(sets, 64, 1), 0.5)
    assert sorted(found) == list(true_pairs(collection, 0.5))


def test_every_two_equal_values_are_paired():
    found = pairs_of_equals(np.array([5, 7, 5, 9, 7, 5]))
    assert sorted(found) == list(pair_keys([0, 0, 1, 2], [2, 5, 4, 5]))


def test_a_chain_of_small_steps_drops_only_the_partners_of_kept_items():
    assert dropped_by(pair_keys([0, 1, 2], [1, 2, 3])) == {1, 3}
