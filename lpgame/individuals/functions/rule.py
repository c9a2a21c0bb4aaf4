"""A function as a rule. Its levels are the scenario's and have no points, so only a search finds a way through."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from lpgame.individuals.functions.cheapest import find_cheapest
from lpgame.individuals.functions.model import ChanceOfBad, RawModel
from lpgame.individuals.functions.search import Search
from lpgame.individuals.moves import Moves, Prices
from lpgame.individuals.rule import Lies, Responses, Rule
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks
from lpgame.tables.columns.book import or_ones
from lpgame.tables.files.header import position_of


class FunctionRule(Rule):
    """Approves a row whose chance of being bad is at most `threshold`. The training rows give each level a value."""

    kind = "the model"

    def __init__(self, function: ChanceOfBad, threshold: float, training: Applicants) -> None:
        self.bins = training.bins
        self._function = function
        self._threshold = threshold
        self._values: dict[str, pd.Series[Any]] = {}
        self._open_levels: list[list[int]] = []
        frame = training.cells.raw_rows(training.table_rows)
        self._training = training
        self._choices = Moves(training, training).choices(self.menu)
        for (name, bins), choices in zip(self.bins.items(), self._choices, strict=True):
            cells = frame.iloc[:, position_of(name, list(frame.columns))]
            typical = _typical_rows(bins, training, cells)
            self._values[name] = cells.iloc[[typical.get(level, 0) for level in choices.rule_levels.tolist()]]
            self._open_levels.append(np.flatnonzero(np.isin(choices.rule_levels, list(typical))).tolist())
        # The function may be slow, and an audit asks some questions twice.
        self._chances: dict[Applicants, Floats] = {}
        self._responses: dict[tuple[Applicants, Checks, float, bool], Responses] = {}

    def risks(self, applicants: Applicants) -> Floats:
        return _log_odds(self._own_chances(applicants))

    def decide(self, applicants: Applicants) -> Booleans:
        return self._own_chances(applicants) <= self._threshold

    def respond(self, moves: Moves, *, with_least_costs: bool = True) -> Responses:
        """Cost gaps count up to a row's budget, beyond which no response depends on them."""
        question = (moves.applicants, moves.checks, moves.cost_factor, with_least_costs)
        if question not in self._responses:
            self._responses[question] = self._search(moves, with_least_costs)
        return self._responses[question]

    def _own_chances(self, applicants: Applicants) -> Floats:
        if applicants not in self._chances:
            model = self._model(applicants)
            self._chances[applicants] = model.chances(np.arange(len(applicants)), model.levels)
        return self._chances[applicants]

    def _search(self, moves: Moves, with_least_costs: bool) -> Responses:
        model = self._model(moves.applicants)
        passes = self.decide(moves.applicants)
        budgets = moves.budgets(self.menu, passes)
        prices, losses = self._open_only(moves.prices(self.menu)), self._open_only(moves.losses(self.menu))

        best = cheapest = Search(model, prices if with_least_costs else losses, passes)
        find_cheapest(cheapest, budgets, beyond_budget=with_least_costs)
        if with_least_costs and not all(map(np.array_equal, losses.costs, prices.costs)):
            best = Search(model, losses, passes)
            _share_findings(cheapest, best)
            find_cheapest(best, budgets, beyond_budget=False)
            _share_findings(best, cheapest)

        is_moving = best.costs < budgets
        shown = np.where(is_moving[:, None], best.shown, prices.levels)
        chances = model.chances(np.arange(len(shown)), shown)
        return Responses(
            moves=is_moving,
            risks=_log_odds(chances),
            least_costs=cheapest.costs,
            cost_gaps=np.maximum(_gaps(best, budgets), _gaps(cheapest, budgets)),
            is_in_doubt=np.isin(np.arange(len(shown)), best.rows_in_doubt(budgets)),
            lies=Lies.of(self._choices, moves.payments(self.menu), shown, _gains(model, shown, chances)),
        )

    def _model(self, applicants: Applicants) -> RawModel:
        frame = applicants.cells.raw_rows(applicants.table_rows)
        levels, cells = Moves(applicants, self._training).prices(self.menu).levels, {}
        for name in self.bins:
            place = position_of(name, list(frame.columns))
            cells[place] = _joined(frame.iloc[:, place], self._values[name])
        return RawModel(self._function, self._threshold, frame, levels, cells)

    def _open_only(self, prices: Prices) -> Prices:
        """Forbid moves to levels that no training row has, as those have no real value to show."""
        costs = []
        for at, (own, open_levels) in enumerate(zip(prices.costs, self._open_levels, strict=True)):
            staying = prices.origins[:, at], prices.levels[:, at]
            costs.append(np.full(own.shape, np.inf))
            costs[-1][:, open_levels] = own[:, open_levels]
            costs[-1][staying] = own[staying]
        return replace(prices, costs=costs)


def _log_odds(chances: Floats) -> Floats:
    """On this scale, chances near 0 or 1 are not taken for ties."""
    return np.asarray(np.nan_to_num(logit(chances)))


def _gains(model: RawModel, shown: Integers, chances: Floats) -> Floats:
    """By row and attribute, how much its chance of being bad would rise if it took back that move alone."""
    gains = np.zeros(shown.shape)
    for at, true in enumerate(model.levels.T):
        rows = np.flatnonzero(shown[:, at] != true)
        taken_back = shown[rows]
        taken_back[:, at] = true[rows]
        gains[rows, at] = np.maximum(model.chances(rows, taken_back) - chances[rows], 0.0)
    return gains


def _share_findings(finder: Search, other: Search) -> None:
    rows = np.flatnonzero(np.isfinite(finder.costs))
    other.keep(rows, finder.shown[rows])


def _gaps(search: Search, budgets: Floats) -> Floats:
    return np.asarray(np.maximum(np.minimum(search.costs, budgets) - search.bounds, 0.0))


def _typical_rows(bins: Bins, training: Applicants, cells: "pd.Series[Any]") -> dict[int, int]:
    """For each level that some row has, the position of a row whose cell stands for it.

    That is the lower median of numbers and dates, and otherwise the commonest cell. Weights count as repeated rows.
    """
    column = training.column(bins.name, bins.reading)
    levels = training.levels(bins)
    weights = or_ones(training.book.weights, len(levels))
    typical = {}
    for level in np.unique(levels).tolist():
        members = np.flatnonzero(levels == level)
        if bins.is_numeric and level not in bins.asides:
            median = np.quantile(column.numbers[members], 0.5, method="inverted_cdf", weights=weights[members])
            members = members[column.numbers[members] == median]
        typical[level] = _commonest(cells, members, weights)
    return typical


def _joined(cells: "pd.Series[Any]", further: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells with further ones after them. The type of `cells` is widened only if it cannot hold those."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        new = [each for each in further.dropna().unique() if each not in cells.cat.categories]
        if new:
            cells = cells.cat.add_categories(new)
        further = further.astype(object).astype(cells.dtype)
    return pd.concat([cells, further], ignore_index=True)


def _commonest(cells: "pd.Series[Any]", members: Integers, weights: Floats) -> int:
    """A row with the commonest cell among these. Of equally common cells, the first in the alphabet is taken."""
    codes, distinct = pd.factorize(cells.iloc[members], use_na_sentinel=False)
    totals = np.bincount(codes, weights[members])
    commonest = min(np.flatnonzero(totals == totals.max()).tolist(), key=lambda code: str(distinct[code]))
    return int(members[np.argmax(codes == commonest)])
