"""Real Lending Club loans and a scenario for them. README.md in this folder has their credit and licence."""

from pathlib import Path

import pandas as pd

LOANS = Path(__file__).with_name("lending_club.csv.gz")
LOANS_SCENARIO = Path(__file__).with_name("lending_club.toml")


def load_loans() -> pd.DataFrame:
    """9,857 loans of early 2016. The column `Class` is "bad" for 517 of them."""
    return pd.read_csv(LOANS)
