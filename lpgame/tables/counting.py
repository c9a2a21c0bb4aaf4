"""From one column to an attribute of the paper's game: its bins, and the count of each class on them."""

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.binning import Binning, fit_binning
from lpgame.tables.columns.reading import Column
from lpgame.tables.scenario import Scenario
from lpgame.tables.tally import Tally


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
