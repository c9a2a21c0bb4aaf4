"""The audit on CSV files of 15 attributes and up to 10 million rows. Each run has a process of its own."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import lpgame as lg
from measure import header, peak_megabytes, row, timed

# Like a credit table: amounts that hardly repeat, rates, counts and categories.
KINDS = ["amount"] * 4 + ["rate"] * 4 + ["count"] * 4 + ["category"] * 3
COSTS = [{"per_level": 1500}, {}, {"fixed": True}]
ATTRIBUTES = {f"{kind}{at}": {"flat": 400} if kind == "category" else COSTS[at % 3] for at, kind in enumerate(KINDS)}
SCENARIO = lg.Scenario(label="status", bad="Charged Off", profit=9000, bad_share=0.5, attributes=ATTRIBUTES)


def write_table(path, rows, block=100_000):
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, block):
            bad = random.random(block) < 0.15
            columns = {"status": np.where(bad, "Charged Off", "Fully Paid")}
            for name, kind in zip(ATTRIBUTES, KINDS, strict=True):
                z = random.normal(0.25 * bad)
                columns[name] = {
                    "amount": lambda z: np.exp(10 + z).round(2),
                    "rate": lambda z: (50 + 15 * z).round(1),
                    "count": lambda z: np.exp(z).astype(int),
                    "category": lambda z: np.array(["rent", "own", "mortgage", "other"])[
                        np.digitize(z, [-0.5, 0.3, 1.2])
                    ],
                }[kind](z)
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=start == 0, quoting_style="none"))


def step(name, path):
    work = {
        "pandas": pd.read_csv,
        "build": lambda path: lg.build_game(path, SCENARIO),
        "audit": lambda path: lg.audit(path, SCENARIO),
    }
    return timed(work[name], path)[0], peak_megabytes()


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    header("Rows", "pandas reads", "Its peak memory", "build_game", "Ratio", "Whole audit", "Its peak memory")
    for rows in (100_000, 1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as folder:
            apart(write_table, path := Path(folder, "loans.csv"), rows)
            runs = [[apart(step, name, path) for name in ("pandas", "build", "audit")] for _ in range(3)]
            (reading, held), (building, _), (auditing, memory) = np.median(runs, axis=0)
        row(
            f"{rows:,}",
            f"{reading:.2f} s",
            f"{held:,.0f} MB",
            f"{building:.2f} s",
            f"{building / reading:.2f}",
            f"{auditing:.0f} s",
            f"{memory:,.0f} MB",
        )
