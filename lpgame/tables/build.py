"""From rows to a game."""

import pandas as pd

from lpgame.model.game import Game
from lpgame.tables.applicants import read_applicants
from lpgame.tables.binning import fit_binning
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.tables.tally import Tally


def build_game(table: Source, scenario: Scenario) -> Game:
    """Make the game of a labelled table.

    Each attribute's column is cut into levels, and the good and the bad rows on each level are counted. Every count
    gets one added, so that no level is impossible for a class.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The label, the attributes with their levels and costs, and the stakes.

    Returns
    -------
    Game
        Its attributes are in the scenario's order.

    Raises
    ------
    LpgameError
        If the table cannot be read, lacks a column or a class, or has a cell whose meaning is in doubt.

    Examples
    --------
    Both good rows own, so with one added to each count their shares are 3 in 4 and 1 in 4.

    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home": ["own", "own", "rent"], "status": ["paid", "paid", "default"]})
    >>> scenario = lg.Scenario(label="status", bad="default", profit=100, attributes={"home": {"flat": 10}})
    >>> home = lg.build_game(table, scenario).attribute("home")
    >>> home.levels, home.good.tolist()
    (('own', 'rent'), [0.75, 0.25])
    """
    return read_applicants(table, scenario).game


def bin_table(table: Source, scenario: Scenario) -> pd.DataFrame:
    """Replace each cell of a table by its level, as `build_game` makes the levels.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The label, and the attributes with their levels.

    Returns
    -------
    DataFrame
        The good and the bad rows, under their own index. Each attribute is a categorical column, and the label is
        True for bad.

    Raises
    ------
    LpgameError
        If the table cannot be read, lacks a column or a class, or has a cell whose meaning is in doubt.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"fico": [640, 700], "status": ["default", "paid"]})
    >>> scenario = lg.Scenario(label="status", bad="default", profit=100, attributes={"fico": {"edges": [660]}})
    >>> lg.bin_table(table, scenario)
       fico  status
    0  <660    True
    1  660+   False
    """
    applicants = read_applicants(table, scenario)
    binned: dict[str, object] = {}
    for name, spec in scenario.attributes.items():
        column = applicants.read_column(name)
        binning = fit_binning(name, Tally.of(column, applicants.book.weights), spec, scenario.bins)
        binned[name] = pd.Categorical.from_codes(binning.levels(column), pd.Index(binning.labels))
    return pd.DataFrame(binned | {scenario.label: applicants.is_bad}, index=applicants.index)
