"""From rows to a game."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lpgame.model.arrays import Booleans, Floats
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.tables.binning import Binning, Levels, fit_binning
from lpgame.tables.cells import Column
from lpgame.tables.reading import Source
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario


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
    return fit_game(rows.columns(), rows.is_bad, scenario).game


def bin_table(table: Source, scenario: Scenario) -> pd.DataFrame:
    """The good and bad rows with each attribute's level as a category, and the label as True for bad."""
    rows = load_rows(table, scenario)
    binned: dict[str, object] = {}
    for name, column in rows.columns():
        binning = fit_binning(name, column, scenario.attributes[name], scenario.bins)
        binned[name] = pd.Categorical.from_codes(binning.levels(column), pd.Index(binning.labels))
    index = table.index if isinstance(table, pd.DataFrame) else rows.frame.index
    return pd.DataFrame(binned | {scenario.label: rows.is_bad}, index=index[rows.kept])


def fit_game(
    columns: Iterable[tuple[str, Column]],
    is_bad: Booleans,
    scenario: Scenario,
    weights: Floats | None = None,
    watch: Callable[[str, Column, Levels], None] = lambda *_: None,
) -> Fit:
    """`weights` undo a sampling by class. `watch` sees each column, with its levels, while it is in memory."""
    attributes, binnings = [], {}
    for name, column in columns:
        binnings[name] = binning = fit_binning(name, column, scenario.attributes[name], scenario.bins, weights)
        watch(name, column, levels := binning.levels(column))
        attributes.append(counted(binning, levels, is_bad, scenario))
    return Fit(game_of(attributes, float(is_bad.mean()), scenario), binnings)


def counted(binning: Binning, levels: Levels, is_bad: Booleans, scenario: Scenario) -> Attribute:
    counts = np.bincount(2 * levels + is_bad, minlength=2 * len(binning.labels)).astype(float)
    return smoothed(binning, counts[::2], counts[1::2], scenario)


def smoothed(binning: Binning, good: Floats, bad: Floats, scenario: Scenario) -> Attribute:
    cost = binning.cost(scenario.attributes[binning.name].cost)
    values = binning.values
    if values is not None:  # levels off the ladder have no value of their own
        values = np.append(values, [np.median(values)] * (len(binning.labels) - len(values)))
    return Attribute(binning.name, good + 1, bad + 1, binning.labels, cost, values)


def game_of(attributes: list[Attribute], observed_bad_share: float, scenario: Scenario) -> Game:
    return Game(attributes, bad_share=scenario.bad_share or observed_bad_share, **scenario.stakes)
