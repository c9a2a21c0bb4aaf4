"""From rows to a game."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.binning import Binning, Levels, fit_binning
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.sources import Source
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario
from lpgame.tables.tally import Tally


@dataclass(frozen=True, eq=False)
class Fit:
    """A game with the binnings that made it."""

    game: Game
    binnings: Mapping[str, Binning]

    def levels(self, columns: Mapping[str, Column]) -> dict[str, Levels]:
        return {name: binning.levels(columns[name]) for name, binning in self.binnings.items()}


def build_game(table: Source, scenario: Scenario) -> Game:
    """The game of a DataFrame or a file. Each level's counts get one added, so that none is impossible."""
    rows = load_rows(table, scenario)
    # Most of the work is sorting, which lets other threads run. More than two would cost too much memory.
    with ThreadPoolExecutor(2) as pool:
        fitted = pool.map(lambda name: fit_column(name, rows.column(name), rows.is_bad, scenario), scenario.attributes)
        return assembled(fitted, float(rows.is_bad.mean()), scenario).game


def bin_table(table: Source, scenario: Scenario) -> pd.DataFrame:
    """The good and bad rows with each attribute's level as a category, and the label as True for bad."""
    rows = load_rows(table, scenario)
    binned: dict[str, object] = {}
    for name, column in rows.columns():
        binning = fit_binning(name, Tally.of(column), scenario.attributes[name], scenario.bins)
        binned[name] = pd.Categorical.from_codes(binning.levels(column), pd.Index(binning.labels))
    index = table.index if isinstance(table, pd.DataFrame) else rows.table.frame.index
    return pd.DataFrame(binned | {scenario.label: rows.is_bad}, index=index[rows.kept])


def fit_game(
    columns: Iterable[tuple[str, Column]], is_bad: Booleans, scenario: Scenario, weights: Floats | None = None
) -> Fit:
    """`weights` undo a sampling by class, for the sake of the bins."""
    fitted = (fit_column(name, column, is_bad, scenario, weights) for name, column in columns)
    return assembled(fitted, float(is_bad.mean()), scenario)


def fit_column(
    name: str, column: Column, is_bad: Booleans, scenario: Scenario, weights: Floats | None = None
) -> tuple[Binning, Attribute]:
    everyone = Tally.of(column)
    weighted = everyone if weights is None else Tally.of(column, weights)
    binning = fit_binning(name, weighted, scenario.attributes[name], scenario.bins)
    bad = binning.totals(Tally.of(column.take(np.flatnonzero(is_bad))))
    return binning, smoothed(binning, binning.totals(everyone) - bad, bad, scenario)


def smoothed(binning: Binning, good: Floats, bad: Floats, scenario: Scenario) -> Attribute:
    cost = binning.cost(scenario.attributes[binning.name].cost)
    values = binning.values
    if values is not None:  # levels off the ladder have no value of their own
        values = np.append(values, [np.median(values)] * (len(binning.labels) - len(values)))
    return Attribute(binning.name, good + 1, bad + 1, binning.labels, cost, values, sample=[good, bad])


def assembled(fitted: Iterable[tuple[Binning, Attribute]], observed_bad_share: float, scenario: Scenario) -> Fit:
    binnings, attributes = zip(*fitted, strict=True)
    game = Game(attributes, **scenario.stakes(observed_bad_share).stake_arguments)
    return Fit(game, dict(zip(game.names, binnings, strict=True)))
