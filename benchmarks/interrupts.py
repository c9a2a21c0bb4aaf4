"""How soon each command ends after Ctrl-C, pressed at several moments, and the demo's peak memory."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from measure import header, row
from large_tables import ATTRIBUTES, write_table


def started(*arguments):
    command = [sys.executable, "-m", "lpgame", *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True)


def interrupted(arguments, after):
    """Seconds until the command and its workers are gone, and whether it ended cleanly."""
    process = started(*arguments)
    time.sleep(after)
    if process.poll() is not None:
        return 0.0, process.returncode == 0
    start = time.perf_counter()
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate()[1]  # the pipe stays open while any worker lives
    print(errors[-600:] * ("Traceback" in errors or "Error" in errors), end="", file=sys.stderr)
    return (
        time.perf_counter() - start,
        process.returncode == 130 and "Traceback" not in errors and "Error" not in errors,
    )


with tempfile.TemporaryDirectory() as folder:
    table, scenario = Path(folder, "t.csv"), Path(folder, "t.toml")
    write_table(table, 2_000_000)
    scenario.write_text(
        'label = "status"\nbad = "Charged Off"\nprofit = 1\n[attributes]\n'
        + "".join(f"{name} = {{ flat = 0.2 }}\n" for name in ATTRIBUTES)
    )
    commands = {
        "demo": ["demo", "--jobs", 2, "--report", Path(folder, "r.html")],
        "init": ["init", table, "--label", "status", "--bad", "Charged Off"],
        "audit": ["audit", table, "--scenario", scenario],
        "select": ["select", table, "--scenario", scenario, "--size", 4, "--jobs", 2],
        "export": ["export", table, "--scenario", scenario, "--out", Path(folder, "out"), "--best-response"],
    }
    header("Command", "Slowest end", "Clean ends")
    for name, arguments in commands.items():
        runs = [interrupted(arguments, after) for after in (2, 3, 4.5, 7, 11)]
        row(name, f"{max(runs)[0]:.2f} s", f"{sum(clean for _, clean in runs)} of {len(runs)}")

demo = started("demo")
print(f"\nThe demo's peak memory: {os.wait4(demo.pid, 0)[2].ru_maxrss / 1024:.0f} MB")
