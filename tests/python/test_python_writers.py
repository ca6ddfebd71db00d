"""The writer's lock, and what threads and other processes see beside a writer."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nearstone
from python_support import clustered, contents, hits, refused, run_script

# The scripts below run in a process of their own, since they signal, fork or exit.
OPENING = """
import itertools, os, signal, sys, threading
import numpy as np
import nearstone
index = nearstone.open(sys.argv[1], writable=True)
"""


@pytest.fixture
def folder(tmp_path):
    nearstone.build(tmp_path / "index", [[0, 0], [3, 4]]).close()
    return tmp_path / "index"


def test_a_reader_cannot_write_and_a_second_writer_is_locked_out(folder):
    with nearstone.open(folder, writable=True), nearstone.open(folder) as reader:
        for write in (lambda: reader.add([1, 1]), lambda: reader.delete(0), reader.batch):
            with refused("read_only", "writable"):
                write()
        with refused("locked"):
            nearstone.open(folder, writable=True)
        with refused("locked"):
            nearstone.compact(folder)


def test_a_built_index_is_locked_from_its_first_write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with nearstone.build("index", [[1]]) as index:
        index.sync()
        with nearstone.open("index", writable=True) as other:
            other.add([2])
            with refused("locked"):
                index.add([3])
        assert hits(index.search([0])) == [(0, 1)]
        monkeypatch.chdir("/")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(index.add, [[3]] * 4))
        assert len(index) == 6 and index.stats()["queries"] == 1
        with refused("locked"):
            nearstone.open(tmp_path / "index", writable=True)


def test_a_reader_sees_another_process_only_when_it_refreshes(folder):
    with nearstone.open(folder) as reader, nearstone.open(folder, refresh_interval=0) as follower:
        run_script(OPENING + "index.add([6, 8]); index.delete(0); os._exit(0)", folder)
        assert contents(follower) == {1: [3, 4], 2: [6, 8]}
        assert contents(reader) == {0: [0, 0], 1: [3, 4]}
        assert reader.refresh() and not reader.refresh()
        assert contents(reader) == contents(follower)


@pytest.mark.parametrize("interval", [0, np.inf])
def test_a_reader_follows_a_rebuild_into_another_type(folder, interval):
    with nearstone.open(folder, refresh_interval=interval) as reader:
        nearstone.build(folder, ["some words"], ids=["a"], force=True).close()
        if interval:
            assert reader.get(1).tolist() == [3, 4] and reader.refresh()
        assert hits(reader.search("some words")) == [("a", 0)]
        assert reader.get(["a"]) == ["some words"]


@pytest.mark.parametrize("interval", [-1, np.nan])
def test_a_senseless_refresh_interval_is_refused(folder, interval):
    with refused("invalid_argument", "refresh_interval"):
        nearstone.open(folder, refresh_interval=interval)


def test_threads_see_whole_batches_beside_a_writer(tmp_path):
    items, finished = clustered(400), threading.Event()

    def search_meanwhile(index):
        while True:
            found = index.search(items[:2], k=500, exact=True).ids
            assert sorted(found[0]) == sorted(found[1])
            assert found.shape == (2, 100) and np.ptp(found) == 99
            if finished.is_set():
                return

    with nearstone.build(tmp_path / "index", items[:100], sync=False) as index:
        with ThreadPoolExecutor(2) as pool:
            searches = [pool.submit(search_meanwhile, index) for _ in range(2)]
            try:
                for first in range(0, 300, 10):
                    with index.batch() as batch:
                        batch.delete(range(first, first + 10))
                        batch.add(items[first + 100 : first + 110])
                index.compact(kind="kdtree")
            finally:
                finished.set()
        for search in searches:
            search.result()


def test_closing_frees_the_lock_although_a_batch_and_an_export_live(folder):
    index = nearstone.open(folder, writable=True)
    parts = index.export()
    with refused("invalid_argument", "closed"), index.batch() as batch:
        batch.delete(0)
        index.close()
        with nearstone.open(folder, writable=True) as again:
            assert len(again) == 2
    with refused("invalid_argument", "closed"):
        next(parts)


def test_closing_frees_the_lock_although_threads_search_and_write(folder):
    index = nearstone.open(folder, writable=True, sync=False)
    calls = [lambda: index.add([1, 1]), lambda: index.add([[1, 1]]), lambda: index.join(k=1)]
    running = threading.Barrier(len(calls) + 1, timeout=60)

    def repeat_until_closed(call):
        call()
        running.wait()
        successes = 1
        with refused("invalid_argument", "closed"):
            while True:
                call()
                successes += 1
        return successes

    with ThreadPoolExecutor(len(calls)) as pool:
        counts = pool.map(repeat_until_closed, calls)
        running.wait()
        index.close()
        with nearstone.open(folder, writable=True) as again:
            assert len(again) == 2 + next(counts) + next(counts)
        next(counts)


def test_a_write_may_close_its_own_index(folder):
    index = nearstone.open(folder, writable=True)
    assert index.compact(progress=lambda *_: index.close()).after.count == 2
    nearstone.open(folder, writable=True).close()


def test_a_batch_takes_one_call_at_a_time(folder):
    with nearstone.open(folder, writable=True) as index, index.batch() as batch:
        with refused("invalid_argument", "one call at a time"):
            batch.add(batch.commit() for _ in range(1))
        assert batch.summary is None


@pytest.mark.parametrize(
    "call",
    [
        "index.add(itertools.repeat(np.ones((1000, 2))))",
        "index.delete(itertools.repeat(0))",
        "hold_a_batch(); index.delete(0)",
    ],
)
def test_a_write_stops_at_ctrl_c_and_changes_nothing(folder, call):
    script = f"""
def hold_a_batch():
    begun = threading.Event()
    def hold():
        with index.batch():
            begun.set()
            threading.Event().wait()
    threading.Thread(target=hold, daemon=True).start()
    begun.wait()
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    {call}
except KeyboardInterrupt:
    print(len(index))
index.close()
"""
    assert run_script(OPENING + script, folder) == "2"


def test_an_exception_from_progress_is_raised_even_after_the_commit(tmp_path):
    items = clustered(3000)

    def interrupt_upkeep(*_):
        if len(index) > before:
            interrupted.append(before)
            raise KeyboardInterrupt

    interrupted, raised = [], []
    with nearstone.build(tmp_path / "index", items[:100], sync=False) as index:
        for before in range(100, 3000, 100):
            try:
                index.add(items[before : before + 100], progress=interrupt_upkeep)
            except KeyboardInterrupt:
                raised.append(before)
        assert raised and raised == sorted(set(interrupted))
        assert len(index) == 3000 and index.verify()


def test_a_forked_child_neither_writes_nor_disturbs_a_batch(folder):
    script = """
batch, parts = index.batch(), index.export()
batch.add([6, 8])
if os.fork() == 0:
    signal.alarm(60)
    for call in (lambda: index.delete(0), lambda: next(parts), batch.commit):
        try:
            call()
        except nearstone.Error as error:
            print(error.code)
    index.close()
    sys.exit()
print(os.wait()[1], batch.commit().count, bool(index.verify()))
"""
    assert run_script(OPENING + script, folder).split() == [*["forked"] * 3, "0", "3", "True"]


def test_a_forked_child_does_not_keep_the_lock(folder):
    script = """
reading, writing = os.pipe()
if os.fork() == 0:
    os.close(writing)
    os.read(reading, 1)
    os._exit(0)
index.close()
print(nearstone.open(sys.argv[1], writable=True).add([6, 8]).count)
"""
    assert run_script(OPENING + script, folder) == "3"


def test_python_exits_cleanly_while_a_daemon_thread_writes(folder):
    script = """
started = threading.Event()
def write_for_ever():
    while True:
        index.add([[1, 1], [2, 2]])
        started.set()
threading.Thread(target=write_for_ever, daemon=True).start()
started.wait()
"""
    run_script(OPENING + script, folder)
    verdict = nearstone.verify(folder)
    assert verdict and verdict.count >= 4 and verdict.count % 2 == 0
