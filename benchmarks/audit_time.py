"""How long `lpgame audit --report` and the first `lpgame demo` take, from the start of the command to its end.

    python benchmarks/audit_time.py [CASE ...] [--table FILE --scenario FILE]
                                    [--other CHECKOUT] [--other-cases CASE ...]

The case "loans" audits your table with your scenario. "checks" has twenty made-up columns with a check for each, and
"wide" has sixty columns. These leave out compiling, which happens once after installing. "demo" is that first run,
with an empty cache. The lpgame in the folder CHECKOUT runs each case right after this one. The CPU time is that of all
processes together.
"""

import argparse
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

HERE = Path(__file__).resolve().parents[1]
ROWS = 3000
MADE_UP = {"checks": {"columns": 20, "checks": 20}, "wide": {"columns": 60, "checks": 0}}
CASES = ("loans", *MADE_UP, "demo")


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


def seconds(checkout, arguments, folder, cache):
    """The CPU time and the wall time of a command, with the lpgame in `checkout` and numba's files in `cache`."""
    command = [sys.executable, "-m", "lpgame", *arguments]
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache)}
    cpu_before, start = cpu_of_children(), time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return cpu_of_children() - cpu_before, time.perf_counter() - start


def audit_of(case, arguments, folder):
    if case in MADE_UP:
        table, scenario = made_up(folder, **MADE_UP[case])
    else:
        table, scenario = arguments.table.resolve(), arguments.scenario.resolve()
    return ["audit", table, "--scenario", scenario, "--report", "audit.html"]


def parsed_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--table", type=Path)
    parser.add_argument("--scenario", type=Path)
    parser.add_argument("--other", type=Path, metavar="CHECKOUT")
    parser.add_argument("--other-cases", nargs="+", choices=CASES, default=CASES, help="those that it runs too")
    arguments = parser.parse_args()
    if not set(arguments.cases) <= set(CASES):
        parser.error(f"The cases are {', '.join(CASES)}.")
    if "loans" in arguments.cases and not (arguments.table and arguments.scenario):
        parser.error('The case "loans" needs --table and --scenario.')
    if arguments.other and not (arguments.other / "lpgame").is_dir():
        parser.error(f"There is no lpgame in {arguments.other}.")
    return arguments


def main(arguments, folder):
    checkouts = {"this": HERE} | ({"other": arguments.other.resolve()} if arguments.other else {})
    for checkout in checkouts.values():
        compileall.compile_dir(checkout / "lpgame", quiet=1)  # to bytecode, as an install does
    # The first demo also fills each checkout's cache for the other cases.
    first_runs = {name: seconds(checkout, ["demo"], folder, folder / name) for name, checkout in checkouts.items()}
    header("Case", "Checkout", "CPU (s)", "Wall (s)")
    for case in arguments.cases:
        for name, checkout in checkouts.items():
            if name == "other" and case not in arguments.other_cases:
                continue
            if case == "demo":
                cpu, wall = first_runs[name]
            else:
                cpu, wall = seconds(checkout, audit_of(case, arguments, folder), folder, folder / name)
            row(case, name, f"{cpu:.1f}", f"{wall:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(parsed_arguments(), Path(temporary))
