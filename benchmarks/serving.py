"""The time of scoring one applicant and a large file, beside another checkout's: `serving.py OTHER_CHECKOUT`.

The card has points on all eight attributes of the bundled loans. The files repeat those loans with all their columns,
and with incomes that differ from row to row. Each checkout runs in processes of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row
from lpgame import datasets

ONE_APPLICANT = """
import time, lpgame as lg, pandas as pd
card, table = lg.Scorecard.read("card.json"), pd.read_csv("small.csv")
applicants = {}
start = time.perf_counter()
for applicant in applicants:
    card.score(applicant)
print((time.perf_counter() - start) / len(applicants))
"""
AS_TABLES = "[table.iloc[[at]] for at in range(300)]"
AS_MAPPINGS = "table.to_dict('records')"


def run(checkout, folder, *arguments):
    """The output, the time and the peak memory in megabytes."""
    start = time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return output, time.perf_counter() - start, usage.ru_maxrss / 2**10


def write_files(folder):
    """In a process of its own, as a child's peak memory starts from its parent's."""
    loans, scenario = datasets.load_loans(), lg.Scenario.read(datasets.LOANS_SCENARIO)
    attributes = {name: {"fixed": True} for name in scenario.attributes}
    lg.fit_scorecard(loans, scenario.changed(attributes=attributes, checks=[]), keep=attributes).write(
        folder / "card.json"
    )
    random = np.random.default_rng(0)
    million = loans.sample(1_000_000, replace=True, random_state=0)
    million["annual_inc"] = (million["annual_inc"] * random.lognormal(0, 0.1, len(million))).round()
    million[:20_000].to_csv(folder / "small.csv", index=False)
    million.to_csv(folder / "1.csv", index=False)
    names, rows = (folder / "1.csv").read_bytes().split(b"\n", 1)
    (folder / "4.csv").write_bytes(names + b"\n" + rows * 4)


if __name__ == "__main__":
    ours, theirs = Path(__file__).resolve().parents[1], Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_files, folder).result()
        header("Case", "This checkout", "The other", "Ratio")
        new, old = (
            float(run(checkout, folder, "-c", ONE_APPLICANT.format(applicants))[0])
            for checkout, applicants in ((ours, AS_MAPPINGS), (theirs, AS_TABLES))
        )
        row("One applicant", f"{1e6 * new:.0f} µs", f"{1e6 * old:,.0f} µs", f"{old / new:.0f}")

        def score(checkout, table, out):
            return run(checkout, folder, "-m", "lpgame", "score", table, "--card", "card.json", "--out", out)[1:]

        new, old = score(ours, "1.csv", "ours.csv"), score(theirs, "1.csv", "theirs.csv")
        row("A million rows", *("{:.1f} s, {:,.0f} MB".format(*each) for each in (new, old)), f"{old[0] / new[0]:.1f}")
        row("Four million rows", "{:.1f} s, {:,.0f} MB".format(*score(ours, "4.csv", "more.csv")))
        points = [pd.read_csv(folder / each, usecols=["points", "decision"]) for each in ("ours.csv", "theirs.csv")]
        assert points[0].equals(points[1])
