"""Runs that are stopped, lose a worker or cannot write."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import lpgame as lg
from lpgame import datasets
from lpgame.runtime import output

LONG_MILP = """
import sys, numpy as np, lpgame as lg
levels = np.arange(1, 1201)
game = lg.Game([lg.Attribute("x", levels, levels[::-1], cost=lg.per_level(3e-3))], 1)
try:
    lg.formulate(game, "x", form="ladder").solve(options={"presolve": "on"})  # an option asks for the MILP itself
except KeyboardInterrupt:
    sys.exit(130)
"""
LONG_CALL = """
import lpgame as lg, lpgame.datasets as data
lg.select(data.LOANS, lg.Scenario.read(data.LOANS_SCENARIO), search="exhaustive", n_jobs=2)
"""
LONG_COMMAND = ["-m", "lpgame", "select", datasets.LOANS, "--scenario", datasets.LOANS_SCENARIO]
LONG_COMMAND += ["--search", "exhaustive", "--jobs", "2"]
LARGE_TASKS = """
import sys, numpy as np
from lpgame.runtime.workers import Workers
from lpgame.cli.endings import clean_ending
with clean_ending():
    Workers(2).map("Summing", np.sum, [np.ones(500_000)] * 4)
"""
SIGNALLED_WHILE_WRITING = """
import signal, sys
from pathlib import Path
from lpgame.cli.endings import clean_ending
from lpgame.runtime.output import written_whole
ending = signal.Signals[sys.argv[1]]
signal.signal(ending, signal.Handlers[sys.argv[2]])
with clean_ending(), written_whole(Path("scores.csv")) as draft:
    draft.write_text("applicants")
    try:
        signal.raise_signal(ending)
    finally:
        signal.raise_signal(ending)
        print("cleaned up")
"""


def busy(arguments):
    """A process that is well into its work, and its descendants."""
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # the tests may run under nohup
    )
    family = [process]
    while process.poll() is None and sum(each.cpu_times().user for each in family) < 4 + 1.5 * (len(family) - 1):
        time.sleep(0.1)
        family = [process, *process.children(recursive=True)]
    return process, family[1:]


def ending(process, descendants):
    """The exit code and the errors, once every descendant has ended too."""
    try:
        # The runs would take minutes; benchmarks/interrupts.py measures how soon they end.
        errors = process.communicate(timeout=20)[1]
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(descendants, timeout=1)[1])
    finally:
        for each in (process, *descendants):
            if each.is_running():
                each.kill()
    progress = re.compile(r".*: \d+ of \d+$")
    return process.returncode, [line for line in errors.splitlines() if not progress.match(line)]


@pytest.mark.parametrize("arguments", [["-c", LONG_MILP], LONG_COMMAND], ids=["inside HiGHS", "with workers"])
def test_ctrl_c_ends_a_long_run_and_its_workers(arguments):
    process, descendants = busy(arguments)
    os.killpg(process.pid, signal.SIGINT)
    assert ending(process, descendants) == (130, [])


def test_sigterm_leaves_no_worker():
    process, descendants = busy(LONG_COMMAND)
    process.terminate()
    assert ending(process, descendants) == (143, [])


def test_a_closed_terminal_leaves_no_worker():
    process, descendants = busy(LONG_COMMAND)
    os.killpg(process.pid, signal.SIGHUP)
    assert ending(process, descendants) == (129, [])


@pytest.mark.parametrize(
    ("name", "handler", "code", "left"),
    [("SIGTERM", "SIG_DFL", 143, []), ("SIGHUP", "SIG_DFL", 129, []), ("SIGHUP", "SIG_IGN", 0, ["scores.csv"])],
    ids=["killed", "closed terminal", "nohup"],
)
def test_a_signal_that_comes_twice_leaves_no_draft(name, handler, code, left, tmp_path):
    command = [sys.executable, "-c", SIGNALLED_WHILE_WRITING, name, handler]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (code, "cleaned up\n", "")
    assert [path.name for path in tmp_path.iterdir()] == left


def test_workers_end_when_a_python_program_is_killed():
    process, descendants = busy(["-c", LONG_CALL])
    process.kill()
    assert len(descendants) >= 2
    assert ending(process, descendants)[0] == -signal.SIGKILL


def test_a_killed_worker_gives_one_line():
    process, descendants = busy(LONG_COMMAND)
    max(descendants, key=lambda each: each.cpu_times().user).kill()
    code, (line,) = ending(process, descendants)
    assert code == 1 and line.startswith("Error: A worker was killed")


def failure(arguments, folder, stdout=subprocess.DEVNULL, largest_file=resource.RLIM_INFINITY):
    """The one line with which a run fails. A limit on the size of files stands in for a full disk."""
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        # Coverage could not write its own file under this limit.
        env={name: value for name, value in os.environ.items() if not name.startswith("COVERAGE")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


INIT = ["-m", "lpgame", "init", "loans.csv", "--label", "status", "--bad", "Charged Off"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [INIT, ["-u", *INIT]], ids=["buffered", "unbuffered"])
def test_a_full_output_gives_one_line(arguments, files, tmp_path):
    with Path("/dev/full").open("w") as full:
        assert "the output: No space left" in failure(arguments, tmp_path, full)


def test_a_closed_pipe_gives_one_line(files, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert "Broken pipe" in failure(["-E", *INIT], tmp_path, pipe)


def test_an_export_without_room_gives_one_line_and_no_half_file(files, tmp_path):
    line = failure(["-m", "lpgame", "export", *files, "--out", "programs"], tmp_path, largest_file=100)
    assert "Cannot write programs" in line
    assert not list((tmp_path / "programs").iterdir())


def test_no_room_for_the_workers_arrays_gives_one_line(tmp_path):
    assert "JOBLIB_TEMP_FOLDER" in failure(["-c", LARGE_TASKS], tmp_path, largest_file=100_000)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def half_written(path, text, **_):
        path.write_bytes(text[:2].encode())
        raise OSError(28, "No space left on device")

    (tmp_path / "x.lp").write_text("old")
    monkeypatch.setattr(Path, "write_text", half_written)
    with pytest.raises(lg.LpgameError, match="No space left"):
        output.write_whole(tmp_path / "x.lp", "new text")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
