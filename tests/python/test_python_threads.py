"""Threads, processes, progress and Ctrl-C."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import nearstone
from python_support import clustered, hits, refused, run_script

ITEMS = clustered(20_000)
# The scripts below run in a process of their own, since they signal, fork or exit.
OPENING = """
import os, signal, sys, threading
import numpy as np
import nearstone
index = nearstone.open(sys.argv[1], threads=1)
queries = index.get(range(1000))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("threads") / "index"
    nearstone.build(path, ITEMS).close()
    return path


def test_many_threads_get_the_answers_of_one(folder):
    with nearstone.open(folder) as index, ThreadPoolExecutor(4) as pool:
        together = list(pool.map(index.search, ITEMS[:400]))
        assert list(map(hits, together)) == [hits(index.search(query)) for query in ITEMS[:400]]


def test_a_search_releases_the_gil_and_stops_at_ctrl_c(folder):
    # Python never switches threads of its own accord here, so the signal can only be sent while
    # the search has let go of the GIL.
    script = """
queries, searching = np.tile(queries, (500, 1)), threading.Event()
def interrupt():
    searching.wait()
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setswitchinterval(1000)
threading.Thread(target=interrupt, daemon=True).start()
try:
    searching.set()
    index.search(queries, k=1, exact=True)
except KeyboardInterrupt:
    print(index.stats()["distances"] < len(queries) * len(index), index.search(queries[5]).ids[0])
"""
    assert run_script(OPENING + script, folder) == "True 5"


@pytest.mark.parametrize(
    "call",
    [
        "search(points, radius=0.5, count=True)",
        "box(points - 0.5, points + 0.5, count=True)",
        "search(points, radius=0.5, receive=slice)",  # It runs no Python that would see the signal.
    ],
)
def test_a_kdtree_stops_at_ctrl_c(tmp_path, call):
    nearstone.build(tmp_path / "index", clustered(300_000, 8) / 5).close()
    script = f"""
points = np.tile(queries, (2000, 1))  # Many minutes of work.
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    index.{call}
except KeyboardInterrupt:
    print(index.search(queries[5]).ids[0])
"""
    assert run_script(OPENING + script, tmp_path / "index") == "5"


def test_python_exits_cleanly_while_a_daemon_thread_searches(folder):
    script = """
started = threading.Event()
def search_for_ever():
    while True:
        index.search(queries[0])
        started.set()
threading.Thread(target=search_for_ever, daemon=True).start()
print(started.wait())
"""
    assert run_script(OPENING + script, folder) == "True"


def test_a_forked_child_gets_an_error_and_may_open_the_index_again(folder):
    script = """
index.search(queries)
if os.fork() == 0:
    signal.alarm(60)
    try:
        print(index.search(queries).ids[5, 0])
    except nearstone.Error as error:
        print(error.code)
    index.close()
    print(nearstone.open(sys.argv[1]).search(queries).ids[6, 0], flush=True)
    os._exit(0)  # As multiprocessing does.
print(os.wait()[1], index.search(queries[5]).ids[0])
"""
    assert run_script(OPENING + script, folder).split() == ["forked", "6", "0", "5"]


def test_a_forked_child_can_exit_normally(folder):
    script = """
if os.fork() == 0:
    signal.alarm(10)
    sys.exit(3)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_script(OPENING + script, folder) == "3"


def test_closing_lets_a_search_under_way_finish_and_refuses_later_ones(folder):
    index = nearstone.open(folder)
    found = index.search(ITEMS[:300], k=1, exact=True, progress=lambda *_: index.close())
    assert found.ids.ravel().tolist() == list(range(300))
    with refused("invalid_argument", "closed"):
        index.search(ITEMS[0])


def test_progress_is_reported_in_stages(tmp_path):
    reports = []
    nearstone.build(
        tmp_path / "index", ITEMS, progress=lambda *state: reports.append(state)
    ).close()
    assert any(0 < done <= total for _, done, total in reports)
    assert all(stage and isinstance(stage, str) for stage, _, _ in reports)


def test_a_cancelled_or_interrupted_build_leaves_nothing(tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with refused("cancelled"):
        nearstone.build(tmp_path / "index", ITEMS, progress=lambda *_: False)
    with pytest.raises(KeyboardInterrupt):
        nearstone.build(tmp_path / "index", ITEMS, progress=interrupt)
    assert list(tmp_path.iterdir()) == []
