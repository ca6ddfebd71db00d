"""How answers arrive: whole, counted or in parts."""

import gc
import tracemalloc

import numpy as np
import pytest

import nearstone
from python_support import each_kind, refused

LINE = np.arange(600_000.0)[:, None]  # Each item lies at its id.


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "index"
    nearstone.build(path, LINE).close()
    with nearstone.open(path, memory="16MiB") as opened:
        yield opened


def parts_of(call, *arguments, **options):
    parts = []
    assert call(*arguments, receive=lambda *part: parts.append(part), **options) is None
    return parts


def queries_and_ids(parts):
    """For each hit."""
    queries = [first + np.repeat(range(len(part.counts)), part.counts) for first, part in parts]
    return np.concatenate(queries), np.concatenate([part.ids for _, part in parts])


def test_the_arrays_of_a_batch_are_not_copies(index):
    tracemalloc.start()  # It sees NumPy's allocations, and not the library's.
    found, box = index.search(LINE[:50_000], k=3), index.box([0], [50_000])
    arrays = [found.ids, found.distances, found.offsets, box.ids, box.vectors]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < min(array.nbytes for array in arrays) / 10


def test_arrays_outlive_their_result_and_their_index(tmp_path):
    with nearstone.build(tmp_path / "index", LINE[:50_000]) as index:
        ids, vectors = index.search(LINE[:50_000], k=1).ids, index.box([0], [np.inf]).vectors
        index.search(LINE[50_000:100_000], k=1)
    gc.collect()
    assert np.array_equal(ids, LINE[:50_000]) and np.array_equal(vectors, LINE[:50_000])


@pytest.mark.parametrize("label", [int, "{:05}".format])
@pytest.mark.parametrize("options", [{"k": 2}, {"radius": 1}])
def test_converted_queries_get_the_answers_of_those_read_in_place(tmp_path, label, options):
    items = LINE[:20_000]
    with nearstone.build(tmp_path / "index", items, ids=map(label, range(20_000))) as index:
        whole, pieced = (index.search(rows, **options) for rows in (items, items.astype(int)))
    for name in ("ids", "distances", "offsets"):
        assert np.array_equal(getattr(whole, name), getattr(pieced, name))


@each_kind
def test_count_gives_only_the_size_of_each_answer(tmp_path, kind):
    with nearstone.build(tmp_path / "index", LINE[:50], kind=kind) as index:
        options = {"radius": 3, "exact": True, "count": True}
        one, like = index.search([1], **options), index.search(like=1, **options)
        batch = index.search(np.tile([[1], [25], [99]], (4000, 1)), **options)
    assert (type(one), one, type(like), like) == (int, 5, int, 4)
    assert batch.dtype == np.int64 and batch.tolist() == [5, 7, 0] * 4000


@pytest.mark.parametrize(
    ("options", "cause"), [({}, "radius"), ({"radius": 1, "receive": print}, "not both")]
)
def test_a_wrong_count_is_explained(index, options, cause):
    with refused("invalid_argument", cause):
        index.search([1], count=True, **options)


@pytest.mark.parametrize("dtype", [float, int])
def test_parts_are_numbered_through_the_whole_batch(index, dtype):
    queries, ids = queries_and_ids(parts_of(index.search, LINE[:20_000].astype(dtype), k=1))
    assert queries.tolist() == ids.tolist() == list(range(20_000))


def test_a_vast_answer_comes_in_parts_that_may_be_kept(index):
    for parts, first_id in [
        (parts_of(index.search, [0], radius=np.inf), 0),
        (parts_of(index.search, like=0, radius=np.inf), 1),
        (parts_of(index.box, [-np.inf], [np.inf]), 0),
    ]:
        queries, ids = queries_and_ids(parts)
        assert len(parts) > 1 and not queries.any()
        assert np.array_equal(ids, LINE[first_id:, 0])
    assert np.array_equal(np.vstack([part.vectors for _, part in parts]), LINE)


def test_a_receiver_may_use_the_index(index):
    seen = []
    index.box(
        [[1], [5]],
        [[2], [5]],
        receive=lambda _, part: seen.extend(index.search(part.vectors, k=1).ids.ravel()),
    )
    assert seen == [1, 2, 5]


def test_an_exception_from_the_receiver_ends_the_call(index):
    with pytest.raises(ZeroDivisionError):
        index.search([0], radius=np.inf, receive=lambda *_: 1 / 0)
    assert index.search([7], k=1).ids.tolist() == [7]
