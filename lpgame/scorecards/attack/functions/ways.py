"""Each row's cheapest way through a function, from three searches.

The first is on the scenario's edges. The second is on a fine grid, and the third, for few rows, on the
thresholds that the first two ran into. Each way that a search finds is pulled back to the nearest numbers that pass.
"""

from collections.abc import Sequence

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.functions.cheapest import find_cheapest
from lpgame.scorecards.attack.functions.column import Shown
from lpgame.scorecards.attack.functions.grid import Grid, Measure
from lpgame.scorecards.attack.functions.heuristics import balance, cheapen, single_changes
from lpgame.scorecards.attack.functions.menus import Extent
from lpgame.scorecards.attack.functions.model import RawModel
from lpgame.scorecards.attack.functions.nearest import pull_back, spread_by_slopes
from lpgame.scorecards.attack.functions.search import Search
from lpgame.scorecards.attack.moves import Moves

_FINE_CUTS = 32  # at the quantiles of a column; about as many again lie beyond the data and within reach of it
_THRESHOLDS = 12  # of a column, the commonest
_THOROUGH_CELLS = 2_000  # blocked rows times attributes: up to here, the later searches do all that the first does
_LATER_EFFORT = 0.1  # of the first search's enumeration
_ROUNDING = 1e-12  # of a cost, which two grids may add up differently


class WaysThrough:
    """The cheapest way that each row has found, by one measure.

    Attributes
    ----------
    shown : Shown
        What each row shows.
    costs : array
        What that costs, or infinity if the row has found no way.
    bounds : array
        No way costs less, whatever the function does at the values that were not tried.
    grid : Grid
        That of the first search, which can price any lie.
    """

    def __init__(
        self, model: RawModel, moves: Moves, extents: Sequence[Extent], passes: Booleans, measure: Measure
    ) -> None:
        self.grid = Grid(model, moves, extents, [np.empty(0)] * len(extents), measure)
        self.shown = Shown.truth(len(passes), len(extents))
        self.costs = np.where(passes, self.grid.prices.total(self.grid.prices.levels), np.inf)
        self.bounds = np.zeros(len(passes))
        self._moves, self._passes = moves, passes
        self._is_waiting: Booleans = np.zeros(len(passes), dtype=bool)  # for their way to be pulled back
        self._cuts_met: list[list[Floats]] = [[np.empty(0)] for _ in extents]

    def find(self, budgets: Floats) -> None:
        """Settle who gets through below its budget, as far as the searches can."""
        extents, everyone = self.grid.extents, np.arange(len(budgets))
        search = Search(self.grid, self._passes, everyone)
        find_cheapest(search, budgets)
        is_thorough = (~self._passes).sum() * len(extents) <= _THOROUGH_CELLS
        # Many rows pull back only their best way, and those that are through search no further. That will not do
        # where every unit has a price.
        is_quick = not is_thorough and not any(extent.ladder.counts_units for extent in extents)
        self._is_waiting[:] = is_quick
        self._take_over(search, everyone)
        is_unsettled = self.bounds < budgets  # no proof yet that the row cannot afford a way
        is_through = self.costs < budgets
        if is_thorough:
            is_open = np.ones(len(budgets), dtype=bool)
        else:
            is_open = is_unsettled & ~is_through if is_quick else is_unsettled
        if not all(extent.is_fixed for extent in extents):
            self._search_again(is_open, [extent.fine_cuts(_FINE_CUTS) for extent in extents], budgets, is_thorough)
        self._stop_waiting(self.costs >= budgets)

        rows = np.flatnonzero(np.isfinite(self.costs) & (self.gaps(np.inf) > 0))
        self._pull_back(*spread_by_slopes(self.grid, rows, self.shown.take(rows), self.costs[rows]))
        thresholds = [_commonest(np.concatenate(each)) for each in self._cuts_met]
        if is_thorough and any(map(len, thresholds)):
            self._search_again(is_open, thresholds, budgets, is_thorough)

    def finish(self) -> None:
        """Pull back the ways of the rows that `find` has left as soon as they were through."""
        self._stop_waiting(self._is_waiting)

    def keep(self, owners: Integers, passing: Shown) -> None:
        """Let each row keep the cheapest of its ways, then that with the fewest lies, and then the newest."""
        rows = np.unique(owners)
        costs = np.append(self.costs[rows], sum(self.grid.costs(owners, passing, self.grid.measure).T))
        kept = self.shown.take(rows)
        ways = Shown(np.vstack([kept.words, passing.words]), np.vstack([kept.numbers, passing.numbers]))
        owners = np.append(rows, owners)
        order = np.lexsort((-np.arange(len(owners)), ways.is_lie.sum(axis=1), costs, owners))
        best = order[owners[order].searchsorted(rows)]
        self.shown.put(rows, ways.take(best))
        self.costs[rows] = costs[best]

    def gaps(self, budgets: Floats | float) -> Floats:
        """By how much each row's cost may be overstated, up to its budget."""
        ceilings = np.minimum(self.costs, budgets)
        is_open = self.bounds < ceilings * (1 - _ROUNDING)
        return np.asarray(np.subtract(ceilings, self.bounds, out=np.zeros(len(ceilings)), where=is_open))

    def _stop_waiting(self, is_chosen: Booleans) -> None:
        rows = np.flatnonzero(self._is_waiting & is_chosen & np.isfinite(self.costs))
        self._is_waiting = self._is_waiting & ~is_chosen
        self._pull_back(rows, self.shown.take(rows))

    def _search_again(self, is_open: Booleans, cuts: Sequence[Floats], budgets: Floats, is_thorough: bool) -> None:
        rows = np.flatnonzero(is_open & (self.gaps(np.inf) > 0))
        if not len(rows):
            return
        search = Search(
            Grid(self.grid.model, self._moves, self.grid.extents, cuts, self.grid.measure), self._passes, rows
        )
        balance(search, rows)
        if is_thorough:
            find_cheapest(search, budgets, effort=_LATER_EFFORT)
        else:
            cheapen(search, rows)
        self._take_over(search, rows)
        if is_thorough:  # a way that is second best on the grid may be the best once it is pulled back
            owners, levels = single_changes(search, rows, self.costs)
            self._pull_back(owners, search.grid.values(owners, levels))

    def _take_over(self, search: Search, rows: Integers) -> None:
        """Keep what a search of these rows has found and proven."""
        proven = search.least.sum(axis=1) if self.grid.model.has_failed else search.bounds
        self.bounds[rows] = np.maximum(self.bounds, np.minimum(proven, search.grid.least_untried()))[rows]
        found = rows[(search.shown != search.levels).any(axis=1)[rows]]
        self._pull_back(found, search.grid.values(found, search.shown[found]))

    def _pull_back(self, owners: Integers, passing: Shown) -> None:
        is_now = ~self._is_waiting[owners]
        self.keep(owners[~is_now], passing.take(~is_now))
        owners, passing = owners[is_now], passing.take(is_now)
        pull_back(self.grid, owners, passing)
        self.keep(owners, passing)
        for met, own, numbers in zip(self._cuts_met, self.grid.own_numbers, passing.numbers.T, strict=True):
            met += [numbers[numbers > own[owners]], np.nextafter(numbers[numbers < own[owners]], np.inf)]


def _commonest(cuts: Floats) -> Floats:
    """The cuts that most ways end at."""
    distinct, counts = np.unique(cuts, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:_THRESHOLDS]]
