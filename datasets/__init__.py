"""Real Lending Club loans and a scenario for them. README.md in this folder has their credit and licence."""

from pathlib import Path

import pandas as pd

LOANS = Path(__file__).with_name("lending_club.csv.gz")
LOANS_SCENARIO = Path(__file__).with_name("lending_club.toml")


def load_loans() -> pd.DataFrame:
    """Load the bundled loans of early 2016, from the file `LOANS`.

    Returns
    -------
    DataFrame
        A row for each loan. The column `Class` is "good" or "bad". The file `LOANS_SCENARIO` has a scenario for them.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame import datasets
    >>> loans = datasets.load_loans()
    >>> loans["Class"].value_counts().to_dict()
    {'good': 9340, 'bad': 517}
    >>> lg.Scenario.read(datasets.LOANS_SCENARIO).label
    'Class'
    """
    return pd.read_csv(LOANS)
