"""The writes suite's data, and its check of what a contender holds."""

import numpy as np
import pytest

from bench import recipes
from bench.datasets import Recipe
from bench.sets.corpus import Corpus, babble
from bench.writes.contenders import Holdings
from bench.writes.scribe import check
from bench.writes.stages import Stages


@pytest.fixture
def stages():
    return Stages(Recipe("tiny", recipes.tiny).prepare(), most=1000)


def test_the_rows_to_write_are_not_among_the_stored_ones(stages):
    rows = np.vstack([stages.sample().items(), stages.newcomers()])
    assert len(np.unique(rows, axis=0)) == len(rows) == 1100


def test_the_replacements_and_their_queries_lie_away_from_the_old_items(stages):
    before, after = stages.before().items(), stages.after()
    assert before.shape == after.items().shape == (1000, 64)
    centre, spread = after.items().mean(axis=0), np.linalg.norm(before.std(axis=0))
    assert np.linalg.norm(before.mean(axis=0) - centre) > spread
    assert np.linalg.norm(after.queries().mean(axis=0) - centre) < spread / 5


def test_short_texts_are_replaced_by_long_ones():
    Recipe("babble", babble).prepare()
    stages = Stages(Corpus("babble", "jaccard"), most=500)
    before, after = stages.before().values(), stages.after().values()
    assert len(before) == len(after) == 500
    assert max(map(len, before)) <= min(map(len, after))


@pytest.mark.parametrize(
    ("held", "fault"),
    [
        (Holdings(6, {1: [1, 2]}, True), "holds 6 items, not 5"),
        (Holdings(5, {}, True), "id 1 is missing"),
        (Holdings(5, {1: [1, 2], 2: [3, 4]}, True), "id 2 is still there"),
        (Holdings(5, {1: [1, 3]}, True), "id 1 has the wrong vector"),
        (Holdings(5, {1: [1, 2]}, False), "does not cover"),
    ],
)
def test_a_contender_that_skips_work_is_caught(held, fault):
    due = {1: np.array([1.0, 2.0]), 2: None}
    check(Holdings(5, {1: [1, 2]}, True), 5, due)
    with pytest.raises(RuntimeError, match=fault):
        check(held, 5, due)
