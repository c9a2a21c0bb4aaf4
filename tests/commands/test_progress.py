from unittest.mock import Mock

import pytest

import lpgame as lg
from lpgame.report import progress


@pytest.mark.parametrize(("is_terminal", "count"), [(True, "2/4"), (False, "2 of 4")])
def test_the_bar_names_the_step_and_counts_its_tasks(is_terminal, count, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    console, clock = progress.Console(stderr=True, force_terminal=is_terminal, width=100), Mock(return_value=0)
    monkeypatch.setattr(progress, "Console", Mock(return_value=console))
    monkeypatch.setattr(progress, "time", Mock(monotonic=clock))
    bar = lg.ProgressBar()
    for done in range(5):
        clock.return_value = 6 * done
        bar("[b]Folds", done, 4)
    shown = capsys.readouterr().err
    assert "[b]Folds" in shown and count in shown and "1 of 4" not in shown
