"""The time of scoring one applicant and a large file, beside a pandas script that gives only points and decisions.

The card has points on all eight attributes of the bundled loans. The files repeat those loans with all their columns,
and with incomes that differ from row to row. Each run has a process of its own.
"""

import json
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
from measure import header, row, timed
from lpgame import datasets

WITH_PANDAS = """
import json, sys, numpy as np, pandas as pd
cutoff, columns = json.load(open("plain.json"))
table = pd.read_csv(sys.argv[1])
table["points"] = sum(
    table[name].map(points) if edges is None else np.array(points)[np.searchsorted(edges, table[name], "right")]
    for name, (edges, points) in columns.items()
)
table.assign(decision=np.where(table["points"] >= cutoff, "approve", "decline")).to_csv(sys.argv[2], index=False)
"""


def run(folder, *arguments):
    """The time and the peak memory in megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 2**10


def plain_points(card, name, values):
    """A column's edges and the points between them or, for categories, None and the points of each."""
    bins, alone = card.bins[name], lg.Scorecard({name: card.points[name]}, 0, bins={name: card.bins[name]})
    if bins.is_numeric:
        return bins.edges.tolist(), [alone.score({name: each}) for each in (values.min(), *bins.edges)]
    return None, {each: alone.score({name: each}) for each in values.unique()}


def write_files(folder):
    """In a process of its own, as a child's peak memory starts from its parent's."""
    loans, scenario = datasets.load_loans(), lg.Scenario.read(datasets.LOANS_SCENARIO)
    attributes = {name: {"fixed": True} for name in scenario.attributes}
    card = lg.fit_scorecard(loans, scenario.changed(attributes=attributes, checks=[]), keep=attributes)
    card.write(folder / "card.json")
    columns = {name: plain_points(card, name, loans[name]) for name in card.points}
    (folder / "plain.json").write_text(json.dumps([card.cutoff, columns]))
    random = np.random.default_rng(0)
    million = loans.sample(1_000_000, replace=True, random_state=0)
    million["annual_inc"] = (million["annual_inc"] * random.lognormal(0, 0.1, len(million))).round()
    million.to_csv(folder / "1.csv", index=False)
    names, rows = (folder / "1.csv").read_bytes().split(b"\n", 1)
    (folder / "4.csv").write_bytes(names + b"\n" + rows * 4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_files, folder).result()
        header("Million rows", "lpgame", "pandas", "Ratio")
        for millions in ("4", "1"):
            ours = run(folder, "-m", "lpgame", "score", f"{millions}.csv", "--card", "card.json", "--out", "ours.csv")
            theirs = run(folder, "-c", WITH_PANDAS, f"{millions}.csv", "theirs.csv")
            cells = ("{:.1f} s, {:,.0f} MB".format(*each) for each in (ours, theirs))
            row(millions, *cells, f"{theirs[0] / ours[0]:.1f}")
        points = [pd.read_csv(folder / each, usecols=["points", "decision"]) for each in ("ours.csv", "theirs.csv")]
        pd.testing.assert_frame_equal(*points, check_dtype=False)

        card, applicants = lg.Scorecard.read(folder / "card.json"), datasets.load_loans().to_dict("records")
        seconds, _ = timed(lambda: [card.score(each) for each in applicants], repeats=3)
        print(f"\nOne applicant: {1e6 * seconds / len(applicants):.0f} µs")
