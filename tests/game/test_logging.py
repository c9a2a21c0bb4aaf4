"""The search tells its progress to those who ask, and to nobody else."""

import logging
import subprocess
import sys

import lpgame as lg
from support import random_game

SCRIPT = """
import lpgame as lg
game = lg.Game([lg.Attribute(name, [2, 8], [7, 3], cost=lg.flat(30)) for name in "xy"], profit=100)
lg.worst_case(game, lg.solve(game))
lg.anneal(game, schedule=lg.Schedule(steps=1))
"""


def test_the_search_is_silent_by_default():
    # In a process of its own, because pytest installs log handlers.
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("", "")


def test_stages_are_logged_at_info_and_steps_at_debug(caplog):
    game = random_game(21, [4, 3, 3], "flat")
    unlogged = lg.solve(game)
    with caplog.at_level(logging.DEBUG, logger="lpgame.game"):
        result = lg.solve(game)
    assert result.gain == unlogged.gain
    stages = [record.getMessage() for record in caplog.records if record.levelno == logging.INFO]
    steps = [record.getMessage() for record in caplog.records if record.levelno == logging.DEBUG]
    for stage in ("simple bound", "priced bound", "planned starts", "random restarts", "exchanges", "polish"):
        assert sum(stage in message for message in stages) == 1
    assert f"{result.gain:.8g}" in stages[-1]
    assert any(message.startswith("Sweep") for message in steps)
