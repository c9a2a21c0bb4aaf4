"""From rows to a game."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats
from lpgame.model.stakes import Stakes
from lpgame.tables.binning import Binning, fit_binning
from lpgame.tables.bins import Levels
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.sources import Source
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario
from lpgame.tables.tally import Tally

_THREADS = 2  # parsing and sorting let other threads run, but each column in work takes memory


@dataclass(frozen=True, eq=False)
class Fit:
    """A game with the binnings that made it."""

    game: Game
    binnings: Mapping[str, Binning]

    def levels(self, columns: Mapping[str, Column]) -> dict[str, Levels]:
        """The level of each row, by attribute."""
        return {name: binning.levels(columns[name]) for name, binning in self.binnings.items()}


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
    rows = load_rows(table, scenario)
    with ThreadPoolExecutor(_THREADS) as pool:
        fitted = pool.map(
            lambda name: fit_column(name, rows.column(name), rows.is_bad, scenario, rows.weights), scenario.attributes
        )
        return assembled(fitted, rows.stakes).game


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
    rows = load_rows(table, scenario)
    binned: dict[str, object] = {}
    for name, column in rows.columns():
        binning = fit_binning(name, Tally.of(column, rows.weights), scenario.attributes[name], scenario.bins)
        binned[name] = pd.Categorical.from_codes(binning.levels(column), pd.Index(binning.labels))
    index = table.index if isinstance(table, pd.DataFrame) else rows.table.frame.index
    return pd.DataFrame(binned | {scenario.label: rows.is_bad}, index=index[rows.kept])


def fit_column(
    name: str,
    column: Column,
    is_bad: Booleans,
    scenario: Scenario,
    weights: Floats | None = None,
    bin_weights: Floats | None = None,
) -> tuple[Binning, Attribute]:
    """Fit one column's bins, and count the classes on them, each row by its weight.

    `bin_weights` take the place of the weights for the edges alone. They restore the class sizes of a sample, so that
    its edges match the full table's.
    """
    everyone = Tally.of(column, weights)
    for_edges = everyone if bin_weights is None else Tally.of(column, bin_weights)
    binning = fit_binning(name, for_edges, scenario.attributes[name], scenario.bins)
    bad_rows = np.flatnonzero(is_bad)
    bad = binning.totals(Tally.of(column.take(bad_rows), None if weights is None else weights[bad_rows]))
    good = np.maximum(binning.totals(everyone) - bad, 0.0)  # weights can leave a rounding error below 0
    return binning, smoothed(binning, good, bad, scenario)


def smoothed(binning: Binning, good: Floats, bad: Floats, scenario: Scenario) -> Attribute:
    """The attribute with these counts on its levels, each raised by one (Laplace smoothing)."""
    cost = binning.cost(scenario.attributes[binning.name].cost)
    values = binning.values
    if values is not None:  # levels off the ladder have no value of their own
        values = np.append(values, [np.median(values)] * (len(binning.labels) - len(values)))
    return Attribute(binning.name, good + 1, bad + 1, binning.labels, cost, values, sample=[good, bad])


def assembled(fitted: Iterable[tuple[Binning, Attribute]], stakes: Stakes) -> Fit:
    """The game of these attributes at these stakes."""
    binnings, attributes = zip(*fitted, strict=True)
    game = Game(attributes, **stakes.stake_arguments)
    return Fit(game, dict(zip(game.names, binnings, strict=True)))
