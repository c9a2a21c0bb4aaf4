"""The edges among which the fit chooses, for each column of numbers or dates whose `edges` the scenario leaves open.

They are those of the scenario's ladder, those at which the share of bad rows clearly jumps, and a grid that is fine in
the tails. The price of a lie stays that of the ladder, whatever the edges.
"""

from bisect import bisect, insort
from dataclasses import replace

import numpy as np

from lpgame.model.costs import Cost, MatrixCost
from lpgame.model.quantities import Floats
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.fit.kernels import best_split
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.cuts import edge_before
from lpgame.tables.tally import Tally

# A level needs so many rows to have points of its own. In a small table, this share of the rows will do.
_ENOUGH_ROWS = 30
_ENOUGH_SHARE = 0.05

JUMP = 20.0  # the chi-squared of a clear jump. The best split of pure noise reaches it in about 3 columns of 10,000
_MOST_JUMPS = 8

# The shares of the rows below the grid's edges. Where there is no room for all, the earlier ones go first.
_GRID = np.array([0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.4, 0.6, 0.8, 0.05, 0.95, 0.02, 0.98, 0.005, 0.995])
_LEAST_BINS = 0.4 * np.minimum(np.minimum(_GRID, 1 - _GRID), 0.1)  # the share of the rows beside each of those edges


def enough_rows(rows: float) -> float:
    """How many of a table's rows a level needs."""
    return min(_ENOUGH_ROWS, _ENOUGH_SHARE * rows)


def costs_of(name: str, moves: Moves) -> list[Cost]:
    """An attribute's own cost, and those of all checks that are on offer or bought."""
    scenario = moves.training.scenario
    on_offer = [check.attributes[name].cost for check in scenario.checks if name in check.attributes]
    bought = [check.attributes[name] for check in moves.checks if name in check.attributes]
    return [scenario.attributes[name].cost, *on_offer, *bought]


def is_tied_to_levels(name: str, moves: Moves) -> bool:
    """Whether a matrix or a profit is written level by level for this attribute."""
    profit = moves.training.scenario.profit
    has_profit_by_level = isinstance(profit, dict) and isinstance(profit.get(name), list)
    return has_profit_by_level or any(isinstance(cost, MatrixCost) for cost in costs_of(name, moves))


def has_open_edges(bins: Bins, moves: Moves) -> bool:
    """Whether a card may cut this column elsewhere than the scenario's bins do."""
    is_given = moves.training.scenario.attributes[bins.name].edges is not None
    return bins.is_numeric and not is_given and not is_tied_to_levels(bins.name, moves)


def refined(bins: Bins, moves: Moves) -> tuple[Bins, bool]:
    """The scenario's bins with further edges, if it allows any. Then whether the share of bad rows jumps anywhere."""
    if not has_open_edges(bins, moves):
        return bins, False
    training = moves.training
    values, rows, bad = _rows_below(bins, training)
    enough = enough_rows(len(training))
    # An edge is known here by its start: the position of the first value above it.
    own = {0, *values.searchsorted(bins.edges, side=bins.closed).tolist(), len(values)}
    jumps = _jumps(rows, bad, enough)
    starts = sorted(own.union(jumps))
    # The lies in a group are combinations of its columns' levels, which a grid would multiply.
    if not any(bins.name in group for group in training.scenario.groups):
        for start, least in zip(rows.searchsorted(_GRID * rows[-1]).tolist(), _LEAST_BINS * rows[-1], strict=True):
            above = min(bisect(starts, start), len(starts) - 1)
            if min(rows[start] - rows[starts[above - 1]], rows[starts[above]] - rows[start]) >= max(enough, least):
                insort(starts, start)
    edges = [edge_before(values, start, bins.closed) for start in starts if start not in own]
    return with_edges(bins, np.union1d(bins.edges, edges)) if edges else bins, bool(jumps)


def with_edges(bins: Bins, edges: Floats) -> Bins:
    """Bins of numbers or dates with other edges, and with the same empty cells and codes. The ranges are unlabelled."""
    further, first_above = len(edges) - len(bins.edges), bins.first_bin + len(bins.edges) + 1

    def moved(level: int) -> int:
        return level + further if level >= first_above else level

    return replace(
        bins,
        labels=(*bins.labels[: bins.first_bin], *map(str, range(len(edges) + 1)), *bins.labels[first_above:]),
        edges=edges,
        by_key={key: moved(level) for key, level in bins.by_key.items()},
        asides={moved(level): place for level, place in bins.asides.items()},
        values=None,
    )


def _rows_below(bins: Bins, training: Applicants) -> tuple[Floats, Floats, Floats]:
    """The distinct amounts. Then how many rows and how many bad rows lie below each, and last in all."""
    column, codes = training.column(bins.name, bins.reading), list(bins.special_numbers)
    values, rows = Tally.of(column, training.evidence).without(codes)
    bad_values, bad = Tally.of(training.bad.column(bins.name, bins.reading), training.bad.evidence).without(codes)
    by_value = np.zeros(len(rows))
    by_value[values.searchsorted(bad_values) + 1] = np.diff(bad)
    return values, rows, by_value.cumsum()


def _jumps(rows: Floats, bad: Floats, enough: float) -> list[int]:
    """The starts at which the share of bad rows clearly jumps. Each splits a run of values, as a tree's node does."""
    runs, jumps = [(0, len(rows) - 1)], list[int]()
    while runs and len(jumps) < _MOST_JUMPS:
        first, stop = runs.pop(0)
        start, chi_squared = best_split(rows, bad, first, stop, enough)
        if chi_squared > JUMP:
            jumps.append(start)
            runs += [(first, start), (start, stop)]
    return jumps
