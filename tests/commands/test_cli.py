import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import lpgame as lg
from lpgame import datasets, output
from support import loans


def test_init_then_audit(lpgame, tmp_path):
    loans(300)[0][["score", "home", "status"]].to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.toml").write_text(lpgame("init", "t.csv", "--label", "status", "--bad", "Charged Off"))
    data = json.loads(lpgame("audit", "t.csv", "--scenario", "t.toml", "--json", "--folds", 0, "--check"))
    assert sum(data["rows"].values()) == 300 and data["holdout"] is None
    assert data["initial"]["gain"] <= data["equilibrium"]["gain"] <= data["equilibrium"]["gain_bound"]
    assert data["equilibrium"]["check"]["adopted"] is False


def test_the_text_leads_with_held_out_rows_and_acts_on_no_label(lpgame, files):
    text = lpgame("audit", *files, "--folds", 2)
    assert text.index("On held-out rows") < text.index("By the model") and "Pass everyone" in text
    assert "\x1b" not in text and r"[red]\x1b[31m" in text and "[/bold]" in text


def test_select(lpgame, files):
    data = json.loads(lpgame("select", *files, "--size", 1, "--json", "--folds", 2))
    assert (data["best"]["attributes"], len(data["subsets"]), data["rows"]["left_out"]) == (["usage"], 2, 0)


def test_export_stays_inside_its_folder(lpgame, files, tmp_path):
    lpgame("export", *files, "--out", "programs", "--format", "mps")
    written = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.mps"))
    assert [path.parent for path in written] == [Path("programs")] * 2 and written[1].name == "usage.mps"
    assert all((tmp_path / path).read_text().replace("\n", "").isprintable() for path in written)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["audit", "--report", "missing/r.html"], "the folder missing does not exist"),
        (["audit", "--report", "./loans.csv"], "one of the inputs"),
        (["export", "--out", "loans.toml"], "it is a file"),
        (["select", "--size", "9"], "size is 9"),
    ],
)
def test_mistakes_end_without_a_traceback_or_a_loss(lpgame, files, arguments, words, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert words in lpgame(arguments[0], *files, *arguments[1:], fails=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def half_written(path, text, **_):
        path.write_bytes(text[:2].encode())
        raise OSError(28, "No space left on device")

    (tmp_path / "x.lp").write_text("old")
    monkeypatch.setattr(Path, "write_text", half_written)
    with pytest.raises(lg.LpgameError, match="No space left"):
        output.write_whole(tmp_path / "x.lp", "new text")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


LONG_MILP = """
import sys, numpy as np, lpgame as lg
levels = np.arange(1, 1201)
try:
    lg.solve(lg.Game([lg.Attribute("x", levels, levels[::-1], cost=lg.per_level(3e-3))], 1))
except KeyboardInterrupt:
    sys.exit(130)
"""
LONG_SELECTION = [
    "-m",
    "lpgame",
    "select",
    datasets.LOANS,
    "--scenario",
    datasets.LOANS_SCENARIO,
    "--search",
    "exhaustive",
    "--jobs",
    "2",
]


@pytest.mark.parametrize("arguments", [["-c", LONG_MILP], LONG_SELECTION], ids=["inside HiGHS", "with workers"])
def test_ctrl_c_ends_a_long_run_and_its_workers(arguments):
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    family = [process]
    while process.poll() is None and sum(each.cpu_times().user for each in family) < 4 + 1.5 * (len(family) - 1):
        time.sleep(0.1)
        family = [process, *process.children(recursive=True)]
    os.killpg(process.pid, signal.SIGINT)
    # The runs would take minutes; benchmarks/interrupts.py measures how soon they end.
    errors = process.communicate(timeout=20)[1]
    assert (process.returncode, "Traceback" in errors) == (130, False), errors
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(family[1:], timeout=5)[1])
