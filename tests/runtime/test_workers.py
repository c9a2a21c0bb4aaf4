import logging
import operator
import signal
import threading
from concurrent.futures import BrokenExecutor
from unittest.mock import Mock

import joblib
import numpy as np
import pytest

import lpgame as lg
from lpgame.runtime import forks
from lpgame.runtime.workers import Workers, worker_pool


@pytest.mark.parametrize(("n_jobs", "batch"), [(1, 1), (2, 4)])
def test_outcomes_keep_their_order_and_progress_follows_the_batches(n_jobs, batch):
    reports = []
    with joblib.parallel_config("threading"):
        outcomes = Workers(n_jobs, lambda *report: reports.append(report)).map("Negating", operator.neg, range(64))
    assert outcomes == list(range(0, -64, -1))
    assert reports == [("Negating", done, 64) for done in range(0, 65, batch)]


def test_no_tasks_give_no_report():
    progress = Mock()
    assert Workers(progress=progress).map("Negating", operator.neg, []) == []
    progress.assert_not_called()


def test_the_work_is_logged(caplog):
    with caplog.at_level(logging.INFO, logger="lpgame"):
        Workers().map("Negating", operator.neg, [1, 2, 3])
    assert "Negating: 3 tasks" in caplog.text


@pytest.mark.parametrize("settings", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"progress": True}])
def test_bad_settings_are_named(settings):
    with pytest.raises(lg.LpgameError, match=f"{next(iter(settings))} is"):
        Workers(**settings)


@pytest.mark.parametrize("n_jobs", [np.int64(1), np.int32(-1), np.int8(2), np.uint8(2)], ids=repr)
def test_n_jobs_may_be_any_whole_number(n_jobs):
    with joblib.parallel_config("threading"):
        assert Workers(n_jobs).map("Negating", operator.neg, range(300)) == list(range(0, -300, -1))


@pytest.mark.parametrize("backend", ["multiprocessing", "sequential", "threading", "loky"])
def test_one_worker_suits_any_backend(backend):
    with joblib.parallel_config(backend):
        assert Workers(1).map("Negating", operator.neg, [1, 2]) == [-1, -2]


def test_a_backend_that_holds_back_its_results_is_explained():
    with joblib.parallel_config("multiprocessing", n_jobs=2), pytest.raises(lg.LpgameError, match="backend 'loky'"):
        Workers().map("Negating", operator.neg, [1, 2])


def test_work_that_cannot_be_sent_is_explained():
    with pytest.raises(lg.LpgameError, match=r"could not be sent .*cannot pickle"):
        Workers(2).map("Naming", str, [threading.Lock()])


def test_a_lost_worker_is_explained():
    with pytest.raises(lg.LpgameError, match="fewer jobs"), worker_pool(1):
        raise BrokenExecutor


def test_a_worker_ignores_ctrl_c_and_ends_once_it_is_an_orphan(monkeypatch):
    system = Mock(getppid=Mock(side_effect=[7, 7, 1]))
    system.name = "posix"
    signals, threads = Mock(SIGINT=signal.SIGINT, SIG_IGN=signal.SIG_IGN), Mock()
    for name, stand_in in {"os": system, "signal": signals, "threading": threads, "time": Mock()}.items():
        monkeypatch.setattr(forks, name, stand_in)
    forks.set_up_worker(parent=7)
    signals.signal.assert_called_once_with(signal.SIGINT, signal.SIG_IGN)
    threads.Thread.call_args.kwargs["target"]()
    assert system.getppid.call_count == 3
    system._exit.assert_called_once_with(1)
