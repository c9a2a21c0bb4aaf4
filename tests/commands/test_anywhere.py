"""A command with no place for a cache, stopped while it loads, or given a damaged audit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lpgame as lg
from lpgame.cli import saved_audits
from support import ROOT

SAVED = Path(__file__).parent / "audits" / "version1.json"
STOPPED_IMPORT = """
import runpy, signal, sys

class Stopper:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("initialization failed")  # as a compiled module does

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Stopper())
sys.argv += "init t.csv --label y --bad 1".split()
runpy.run_module("lpgame", {{}}, "__main__")
"""


@pytest.mark.parametrize("module", ["typer", "lpgame.tables.starter"], ids=["at the start", "inside a command"])
def test_ctrl_c_during_an_import(module, tmp_path):
    code = STOPPED_IMPORT.format(module=module)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


def test_compiling_with_no_place_for_the_cache(tmp_path):
    """Files where numba wants its folders stand in for read-only ones, which root would ignore."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    (tmp_path / "run.py").write_text(
        "from lpgame.runtime.compiled import compiled\ndef twice(x): return 2 * x\nprint(compiled(twice)(21))"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "42\n" and "NUMBA_CACHE_DIR" in done.stderr, done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: "[" * 100_000,
        lambda data: json.dumps(data | {"no_classifier": {"expected_cost": 10**400}}),
        lambda data: json.dumps(data | {"individuals": []}),
    ],
    ids=["nested", "overflow", "type"],
)
def test_a_damaged_audit_is_named(damage, tmp_path):
    path = tmp_path / "audit.json"
    path.write_text(damage(lg.read_audit(SAVED)))
    with pytest.raises(lg.LpgameError, match=r"audit\.json is damaged"):
        saved_audits.report(path)
    with pytest.raises(lg.LpgameError, match=r"audit\.json is damaged"):
        saved_audits.compare(SAVED, path)
