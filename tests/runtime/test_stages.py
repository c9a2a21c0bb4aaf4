import operator
from unittest.mock import Mock

import pandas as pd
import pytest

import lpgame as lg
from lpgame.report import progress
from lpgame.runtime.stages import RunProgress
from lpgame.runtime.workers import Workers

GAME = lg.Game([lg.Attribute(name, good=[80, 20], bad=[30, 70], cost=lg.fixed()) for name in "abc"], profit=100)


class Recorder(RunProgress):
    def __init__(self):
        super().__init__()
        self.shares, self.names, self.endings = [], [], 0

    def _show(self, doing, share):
        self.shares.append(share)
        if self.names[-1:] != [doing]:
            self.names.append(doing)

    def close(self):
        self.endings += 1

    def check_one_run(self):
        assert self.shares == sorted(self.shares)
        assert len(set(self.names)) == len(self.names)
        assert (self.shares[0], self.shares[-1], self.endings) == (0, 1, 1)


def test_stages_share_the_run_and_unforeseen_tasks_take_half_of_what_is_left():
    recorder = Recorder()
    workers = Workers(progress=recorder)
    with workers.stage("All", size=4):
        with workers.stage("First", work=1, size=2):
            workers.map("Negating", operator.neg, range(2))
        with workers.stage("Second", work=3, size=1):
            workers.map("Negating", operator.neg, range(3))
            workers.map("Negating", operator.neg, range(1))
    recorder.check_one_run()
    assert sorted(set(recorder.shares)) == [0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.8125, 1]


def test_a_run_that_fails_is_ended():
    recorder = Recorder()
    workers = Workers(progress=recorder)
    with pytest.raises(TypeError), workers.stage("All"):
        workers.map("Negating", operator.neg, ["text"])
    assert recorder.endings == 1


def test_a_selection_is_one_run():
    recorder = Recorder()
    lg.select(GAME, size=2, progress=recorder)
    recorder.check_one_run()


def test_a_plan_is_one_run():
    recorder = Recorder()
    lg.plan_verification(GAME, [lg.Check(name, 0.01, {name: lg.flat(5)}) for name in "ab"], progress=recorder)
    recorder.check_one_run()


@pytest.mark.parametrize("is_terminal", ["0", "1"])
def test_the_bar_gives_the_time_left_of_the_whole_run(is_terminal, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    console = progress.Console(stderr=True, force_terminal=is_terminal == "1", width=100)
    clock = Mock(return_value=0)
    monkeypatch.setattr(progress, "Console", Mock(return_value=console))
    monkeypatch.setattr(progress, "time", Mock(monotonic=clock))
    bar = lg.ProgressBar()
    with Workers(progress=bar).stage("All", size=8):
        bar("[b]Folds", 0, 4)
        clock.return_value = 30
        bar("[b]Folds", 2, 4)
        bar.close()
    assert "25%, about 1:30 left. [b]Folds: 2 of 4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("has_check", "settings", "last_stages"),
    [
        (False, {"plan": True}, []),
        (True, {}, []),
        (True, {"cost_factors": [1, 10]}, ["Checks in the paper's game", "The paper's game at other costs"]),
    ],
)
def test_an_audit_names_each_stage_that_it_runs_once_and_no_other(has_check, settings, last_stages):
    table = pd.DataFrame({"home": ["own"] * 40 + ["rent"] * 50 + ["own"] * 10, "y": [0] * 50 + [1] * 50})
    checks = [lg.Check("deed", 0.01, {"home": lg.fixed()})] * has_check
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 10}}, checks=checks)
    recorder = Recorder()
    lg.audit(table, scenario, folds=2, progress=recorder, **settings)
    recorder.check_one_run()
    assert recorder.names == [
        "Auditing",
        "Reading the table",
        "Attacking the current rule",
        "Fitting and comparing rules",
        "Choosing the advice",
        "The paper's game",
        *last_stages,
    ]
