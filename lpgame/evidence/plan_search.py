"""The search over sets of checks, which is the same against either adversary.

It minimises score(S) + price(S) over the sets S with price(S) <= budget. In the paper's game every applicant is
checked, and a budget is there to be spent, so the price then does not count. Against individuals, a set's price is
known only once its card is fitted.

The worth of a check depends on the others, so this is no knapsack problem, and each set is valued as a whole. Few sets
are enumerated. Among many, a greedy search with a limit on its work

1. tries the checks alone, and orders them by what they save for their price, and then by what their attributes tell;
2. buys them in that order, which also finds checks that are of use only together;
3. adds, drops or swaps one check of the best set while that helps, and then adds one to each set on the Pareto
   frontier of price and score.

The frontier goes to the folds beside the finalists, as it draws the curve over budgets.
"""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from lpgame.evidence.paired import SCORE_DIGITS
from lpgame.evidence.set_search import Members, Score, SetSearch
from lpgame.model.errors import check_number
from lpgame.model.game import Game
from lpgame.model.group import find_column
from lpgame.model.quantities import Money
from lpgame.tables.checks import Check, Checks, price_of
from lpgame.tables.noise import total_variation

logger = logging.getLogger(__name__)

BUDGET_SLACK = 1 + 1e-12  # so that 0.1 + 0.2 fits a budget of 0.3
_LEAST_IMPROVEMENT = 1e-7  # of the score: a dearer set that saves less differs only by rounding


class SearchLimits(NamedTuple):
    """How many sets a search may value. These are counts and not seconds, so that a plan can be repeated."""

    enumerated: int
    alone: int  # the checks that a greedy search tries alone
    greedy: int  # the further sets that it tries
    finalists: int  # the best sets that go to the folds, besides the frontier
    frontier: int  # the sets of a greedy search's frontier that go there
    checks: float = math.inf  # in one set


class Valuer(Protocol):
    """Says what sets of checks are worth against one adversary."""

    @property
    def game(self) -> Game:
        """The game without any check."""

    @property
    def is_paid_by_use(self) -> bool:
        """Whether a rule runs a check only on some applicants. Its scores then have a `price`."""

    @property
    def holds_out(self) -> bool:
        """Whether there are folds or test rows to measure on."""

    def scores(self, sets: Sequence[Checks]) -> list[Score]:
        """Return each set's score by the model, or on the training rows."""

    def held_out(self, sets: Sequence[Checks]) -> list[Score]:
        """Return each set's score on the folds or, if there are none, as `scores` does."""


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The best set, and the fields of a `Plan` that describe the search."""

    best: Checks
    is_exhaustive: bool
    curve: pd.DataFrame
    options: pd.DataFrame


class PlanSearch(SetSearch):
    """One search over the sets of checks."""

    def __init__(
        self,
        valuer: Valuer,
        checks: Sequence[Check],
        budget: Money | None,
        limits: SearchLimits,
        winner: Checks | None = None,
    ) -> None:
        """A `winner` that was chosen by other means goes first, and the search only sets the others beside it."""
        super().__init__([check.name for check in checks], unit=valuer.game.miss_weight)
        self._valuer = valuer
        self._checks = {check.name: check for check in checks}
        self._budget = budget
        self._limits = limits
        self._limit = math.inf if budget is None else check_number("budget", budget, "[0, inf]") * BUDGET_SLACK
        self._winner = None if winner is None else tuple(check.name for check in winner)
        self._is_spent = budget is not None and not valuer.is_paid_by_use
        # An unknown attribute fails here.
        self._information = {check.name: _information(valuer.game, check) for check in checks}

    def run(self) -> SearchResult:
        """Search, and hold out the best sets."""
        is_exhaustive = self.try_sets()
        finalists = self._for_the_folds(is_exhaustive)
        self._hold_out(finalists)

        ranked = self._ranked()
        logger.info("The best of %d sets of checks is %s", len(ranked), ranked[0])
        options = self._table(ranked)
        options["fold_scores"] = pd.Series([self._scores[each].by_fold for each in ranked])
        options.attrs["cost_without_classifier"] = self._valuer.game.cost_without_classifier
        return SearchResult(
            best=self._listed(ranked[0]),
            is_exhaustive=is_exhaustive,
            curve=self._table(self._frontier(finalists if self._valuer.holds_out else self._scores)).rename(
                columns={"price": "budget"}
            ),
            options=options,
        )

    def try_sets(self) -> bool:
        """Value sets without holding any out, and say whether all within the budget were among them."""
        is_exhaustive = self._enumerate()
        if not is_exhaustive:
            self._search_greedily()
        return is_exhaustive

    def best_sets(self, most: int) -> list[Checks]:
        """The best sets so far that are within the budget."""
        return [self._listed(each) for each in self._finalists(most)]

    def _enumerate(self) -> bool:
        """Try all sets, or else all within the budget. If even those are too many, try none and return False."""
        most = self._limits.enumerated
        are_few = 2 ** len(self._checks) <= most
        # The curve goes on past the budget where that is cheap.
        limit = self._limit if self._is_spent and not are_few else math.inf
        sets = list(islice(self._sets_within(limit), most + 1))
        if len(sets) > most:
            return False
        self._try(sets)
        return True

    def _sets_within(self, limit: Money, bought: Members = ()) -> Iterator[Members]:
        """Yield `bought`, and each set that adds later checks to it for at most `limit`."""
        yield bought
        first = self._names.index(bought[-1]) + 1 if bought else 0
        for name in self._names[first:]:
            price = self._checks[name].price
            if price <= limit and self._fits_a_card((*bought, name)):
                yield from self._sets_within(limit - price, (*bought, name))

    def _search_greedily(self) -> None:
        affordable = [name for name in self._checks if self._is_allowed((name,))]
        likeliest = sorted(affordable, key=self._information_for_price, reverse=True)[: self._limits.alone]
        self._try([(), *((name,) for name in likeliest)])
        order = sorted(affordable, key=self._promise, reverse=True)

        allowed = self._limits.greedy
        most = len(self._scores) + allowed
        self._try(_evenly_spaced(self._bought_in_turn(order), allowed // 2))  # the other half is for step 3
        self._improve(partial(self._nearby_sets, order=order), tries=most - len(self._scores))

    def _promise(self, name: str) -> tuple[float, float]:
        """What a check saves alone for its price and, where that ties, how much its attributes tell for it."""
        saving = 0.0
        if (name,) in self._scores:
            relative_saving = (self._scores[()].value - self._scores[name,].value) / self._unit
            saving = max(0.0, round(relative_saving, SCORE_DIGITS))
        return self._for_price(saving, name), self._information_for_price(name)

    def _information_for_price(self, name: str) -> float:
        return self._for_price(self._information[name], name)

    def _for_price(self, worth: float, name: str) -> float:
        price = self._checks[name].price
        return worth / price if price else math.inf

    def _bought_in_turn(self, order: Sequence[str]) -> list[Members]:
        """Return the sets that arise by buying each check in turn, if the budget still allows it."""
        sets: list[Members] = [()]
        for name in order:
            larger = self._in_order([*sets[-1], name])
            if self._is_allowed(larger):
                sets.append(larger)
        return [each for each in sets if each not in self._scores]

    def _nearby_sets(self, best: Members, order: Sequence[str]) -> list[Members]:
        """Return the sets of step 3, with the likeliest to help first. `order` has the most promising check first."""
        to_add = [name for name in order if name not in best]
        to_drop = [name for name in reversed(order) if name in best]
        grown = [self._in_order([*bought, added]) for added in order for bought in self._frontier(self._scores)]
        return self._neighbours(best, to_add, to_drop) + grown

    def _for_the_folds(self, is_exhaustive: bool) -> list[Members]:
        """Return the frontier, the finalists and buying nothing."""
        frontier = self._frontier(self._scores)
        if not is_exhaustive:
            frontier = _evenly_spaced(frontier, self._limits.frontier)
        return list(dict.fromkeys([*frontier, *self._finalists(self._limits.finalists), self._winner or (), ()]))

    def _frontier(self, sets: Iterable[Members]) -> list[Members]:
        """Return the sets that score better than every cheaper one, the cheapest first."""
        frontier = []
        least_score = math.inf
        for bought in sorted(sets, key=lambda each: (self._price(each), self._scores[each].value, len(each))):
            if self._scores[bought].value < least_score * (1 - _LEAST_IMPROVEMENT):
                frontier.append(bought)
                least_score = self._scores[bought].value
        return frontier

    def _listed(self, bought: Members) -> Checks:
        return tuple(self._checks[name] for name in bought)

    def _price(self, bought: Members) -> Money:
        if not self._valuer.is_paid_by_use:
            return price_of(self._listed(bought))
        return (self._scores[bought].price or 0.0) if bought in self._scores else 0.0

    def _fits_a_card(self, members: Members) -> bool:
        return len(members) <= self._limits.checks

    def _choice(self, costs: Mapping[Members, float]) -> Members:
        return super()._choice(costs) if self._winner is None else self._winner

    def _score(self, sets: Sequence[Members]) -> list[Score]:
        return self._valuer.scores([self._listed(each) for each in sets])

    def _score_held_out(self, sets: Sequence[Members]) -> list[Score]:
        return self._valuer.held_out([self._listed(each) for each in sets])

    def _charge(self, members: Members) -> Money:
        """The price, unless there is a budget to spend."""
        return 0.0 if self._is_spent else self._price(members)

    def _is_allowed(self, members: Members) -> bool:
        return self._price(members) <= self._limit and self._fits_a_card(members)

    def _merit_at(self, members: Members, cost: float) -> tuple[float, ...]:
        return round(cost / self._unit, SCORE_DIGITS), self._price(members), len(members)

    def _complexity(self, members: Members) -> tuple[float, ...]:
        """Cheaper checks are simpler, unless there is a budget to spend."""
        return (self._charge(members),)

    def _row(self, members: Members) -> dict[str, Any]:
        score = self._scores[members]
        return {"checks": members, "price": self._price(members), "score": score.value, **score.columns}


def _information(game: Game, check: Check) -> float:
    """How much the attributes that a check verifies tell today, as the sum of what each tells alone."""
    attributes = dict.fromkeys(find_column(game, name)[1] for name in check.attributes)
    return math.fsum(total_variation(each.good, each.bad) for each in attributes)


def _evenly_spaced(sets: Sequence[Members], most: int) -> list[Members]:
    """Return at most so many of the sets, the first and the last among them."""
    places = np.linspace(0, len(sets) - 1, min(most, len(sets)))
    return [sets[round(place)] for place in places]
