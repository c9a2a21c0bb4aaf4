"""The workers of a command."""

import multiprocessing
import operator
import os
import signal
from unittest.mock import Mock

import pytest

import lpgame as lg
from lpgame.runtime import forks, workers
from lpgame.runtime.workers import Workers, as_command, worker_pool

pytestmark = pytest.mark.skipif(not forks.CAN_FORK, reason="needs fork")


@pytest.fixture(autouse=True)
def command():
    before = set(multiprocessing.active_children())  # joblib keeps its workers from earlier tests
    with as_command():
        yield
    assert set(multiprocessing.active_children()) <= before


def in_both(action):
    """Two tasks, which wait for each other and so run in two processes. `action` is told if it is in the copy."""
    together, parent = multiprocessing.Barrier(2), os.getpid()

    def task(_):
        together.wait(60)
        return action(os.getpid() != parent)

    return Workers(2).map("Meeting", task, range(2))


@pytest.mark.parametrize("count", [0, 1, 5, 3000])
def test_outcomes_keep_their_order_and_progress_only_rises(count, monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_FOR_A_FORK", 1e-12)
    done = []
    outcomes = Workers(3, lambda _, so_far, __: done.append(so_far)).map("Negating", operator.neg, range(count))
    assert outcomes == [-each for each in range(count)]
    assert done == sorted(done) and sum(done[-1:]) == count


def test_a_large_outcome_comes_back():
    assert sorted(map(len, in_both(lambda is_copy: bytes(1_000_000 * is_copy)))) == [0, 1_000_000]


def test_quick_tasks_start_no_worker(monkeypatch):
    monkeypatch.setattr(workers, "time", Mock(perf_counter=Mock(side_effect=[0, 1e-4])))
    monkeypatch.setattr(forks, "Copy", None)
    assert Workers(4).map("Negating", abs, range(50)) == list(range(50))


def test_an_error_in_a_copy_is_raised_here():
    together = multiprocessing.Barrier(2)
    parent, failing = os.getpid(), multiprocessing.Value("i", -1)

    def task(number):
        if number != failing.value:
            together.wait(60)
            if os.getpid() == parent:
                return
            failing.value = number
        raise KeyError(number)

    with pytest.raises(KeyError):
        Workers(2).map("Failing", task, range(2))


def test_a_killed_worker_is_explained():
    with pytest.raises(lg.LpgameError, match="fewer jobs"):
        in_both(lambda is_copy: is_copy and signal.raise_signal(signal.SIGKILL))


def test_work_beside_runs_in_a_worker_and_keeps_its_errors():
    with Workers(2, print).beside(lambda own: (os.getpid(), own.progress)) as outcome:
        process, progress = outcome()
    assert process != os.getpid() and progress is None
    with pytest.raises(ZeroDivisionError), Workers(2).beside(lambda _: 1 / 0) as outcome:
        outcome()


def test_work_that_nobody_waits_for_is_given_up():
    with Workers(2).beside(lambda _: signal.pause()):
        assert multiprocessing.active_children()


@pytest.mark.parametrize(("seconds_so_far", "is_here"), [(1, True), (100, False)])
def test_without_fork_workers_start_only_in_a_long_run(seconds_so_far, is_here, monkeypatch):
    monkeypatch.setattr(forks, "CAN_FORK", False)
    monkeypatch.setattr(workers, "time", Mock(process_time=lambda: seconds_so_far))
    monkeypatch.setattr(workers, "worker_pool", pool := Mock(side_effect=lambda _: worker_pool(1)))
    assert Workers(2).map("Negating", operator.neg, range(3)) == [0, -1, -2]
    assert pool.called != is_here
