"""How long `lpgame audit --report` takes, from the start of the command to its end.

    python benchmarks/audit_time.py [CASE ...] [--table FILE --scenario FILE] [--other CHECKOUT]

The case "loans" audits your table with your scenario, also under the lpgame in the folder CHECKOUT if that is given.
"checks" has twenty made-up columns with a check for each, and "wide" has sixty columns. The times leave out compiling,
which happens once after installing.
"""

import argparse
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

HERE = Path(__file__).resolve().parents[1]
ROWS = 3000
MADE_UP = {"checks": {"columns": 20, "checks": 20}, "wide": {"columns": 60, "checks": 0}}
CASES = ("loans", *MADE_UP)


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


def audit_seconds(checkout, table, scenario, folder):
    """The CPU time and the wall time of the command, with the lpgame in the folder `checkout`."""
    command = [sys.executable, "-m", "lpgame", "audit", table, "--scenario", scenario, "--report", "audit.html"]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    cpu_before, start = cpu_of_children(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return cpu_of_children() - cpu_before, time.perf_counter() - start


def parsed_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--table", type=Path)
    parser.add_argument("--scenario", type=Path)
    parser.add_argument("--other", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    if not set(arguments.cases) <= set(CASES):
        parser.error(f"The cases are {', '.join(CASES)}.")
    if "loans" in arguments.cases and not (arguments.table and arguments.scenario):
        parser.error('The case "loans" needs --table and --scenario.')
    if arguments.other and not (arguments.other / "lpgame").is_dir():
        parser.error(f"There is no lpgame in {arguments.other}.")
    return arguments


def main(arguments, folder):
    audit_seconds(HERE, *made_up(folder, columns=4, checks=0), folder)  # compiles the inner loops
    header("Case", "Checkout", "CPU (s)", "Wall (s)")
    for case in arguments.cases:
        checkouts = {"this": HERE}
        if case in MADE_UP:
            files = made_up(folder, **MADE_UP[case])
        else:
            files = arguments.table.resolve(), arguments.scenario.resolve()
            if arguments.other:
                checkouts["other"] = arguments.other.resolve()
        for name, checkout in checkouts.items():
            cpu, wall = audit_seconds(checkout, *files, folder)
            row(case, name, f"{cpu:.1f}", f"{wall:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(parsed_arguments(), Path(temporary))
