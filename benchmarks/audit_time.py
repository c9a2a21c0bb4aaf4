"""How long `lpgame audit --report` and the first `lpgame demo` take, from the start of the command to its end.

The case "loans-few-lie" is that scenario. "checks" has twenty made-up columns with a check for each, and "wide" has
sixty columns. These leave out compiling, which happens once after installing. "demo" is that first run, with an empty
cache. The CPU time is that of all processes together.
"""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from measure import header, row
from scorecards import SCENARIOS, TABLES

HERE = Path(__file__).resolve().parents[1]
ROWS = 3000
MADE_UP = {"checks": {"columns": 20, "checks": 20}, "wide": {"columns": 60, "checks": 0}}


def made_up(folder, columns, checks):
    """Write a table of normal columns that each tell a little, and its scenario. Return the two paths."""
    random = np.random.default_rng(0)
    is_bad = random.random(ROWS) < 0.5
    values = {f"c{index}": random.normal(size=ROWS) - 0.5 * is_bad * random.random() for index in range(columns)}
    lines = ["version = 1", 'label = "y"', "bad = [1]", "profit = 1000", "[attributes]"]
    lines += [f"{name} = {{ per_level = 100 }}" for name in values]
    for name in list(values)[:checks]:
        lines += ["[[checks]]", f'name = "{name}"', "price = 0.002", f"attributes = {{ {name} = {{ fixed = true }} }}"]
    table, scenario = folder / f"{columns}.csv", folder / f"{columns}.toml"
    pd.DataFrame(values).assign(y=is_bad.astype(int)).to_csv(table, index=False)
    scenario.write_text("\n".join(lines), encoding="utf-8")
    return table, scenario


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def show_time(case, arguments, folder):
    """The CPU time and the wall time of a command, with numba's files in `folder`."""
    command, environment = [sys.executable, "-m", "lpgame", *arguments], os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    cpu_before, start = cpu_of_children(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    row(case, f"{cpu_of_children() - cpu_before:.1f} s", f"{time.perf_counter() - start:.1f} s")


def main(folder):
    compileall.compile_dir(HERE / "lpgame", quiet=1)  # to bytecode, as an install does
    header("Case", "CPU", "Wall")
    show_time("demo", ["demo"], folder)  # which also fills the cache for the other cases
    files = {"loans-few-lie": (TABLES["loans-few-lie"], SCENARIOS / "loans-few-lie.toml")}
    files |= {case: made_up(folder, **sizes) for case, sizes in MADE_UP.items()}
    for case, (table, scenario) in files.items():
        show_time(case, ["audit", table, "--scenario", scenario, "--report", "audit.html"], folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
