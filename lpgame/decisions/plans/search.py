"""The search over sets of checks, which is the same against either adversary.

It minimises score(S) over the sets S with price(S) <= budget or, without a budget, score(S) + price(S). The worth of a
check depends on the others, so this is no knapsack problem, and each set is valued as a whole. Few sets are enumerated.
Among many, a greedy search with a limit on its work

1. tries the checks alone, and orders them by what they save for their price, and then by what their attributes tell;
2. buys them in that order, which also finds checks that are of use only together;
3. adds, drops or swaps one check of the best set while that helps, and then adds one to each set on the Pareto
   frontier of price and score.

The best sets and the frontier are then measured again on held-out folds, which have the last word. A test table
only measures them, and changes no score.
"""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd

from lpgame.decisions.checks import Check
from lpgame.decisions.noise import total_variation
from lpgame.decisions.scoring import SCORE_DIGITS, SCORE_ROUNDING
from lpgame.decisions.variants import TEST
from lpgame.model.errors import check_number
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.runtime.workers import Workers
from lpgame.validation.paired import Candidate, Tie, tie_with

logger = logging.getLogger(__name__)

Checks: TypeAlias = tuple[Check, ...]
_CheckSet: TypeAlias = tuple[int, ...]  # positions in the list of checks, in rising order

_BUDGET_SLACK = 1 + 1e-12  # so that 0.1 + 0.2 fits a budget of 0.3
_LEAST_IMPROVEMENT = 1e-7  # of the score: a dearer set that saves less differs only by rounding
_SETS_AT_ONCE = 4  # in step 3: few, so that it soon moves on from a better set, but enough to share among workers


class SearchLimits(NamedTuple):
    """How many sets a search may value. These are counts and not seconds, so that a plan can be repeated."""

    enumerated: int
    alone: int  # the checks that a greedy search tries alone
    greedy: int  # the further sets that it tries
    finalists: int  # the best sets that go to the folds, besides the frontier
    frontier: int  # the sets of a greedy search's frontier that go there. With 0, no search's frontier does


@dataclass(frozen=True, eq=False)
class SetValue:
    """A set's score before its price, and its `columns` in a plan's tables. `fold_scores` is empty until held out."""

    score: Money
    columns: Mapping[str, Any]
    fold_scores: tuple[Money, ...] = ()


class Valuer(Protocol):
    """Says what sets of checks are worth against one adversary."""

    @property
    def game(self) -> Game:
        """The game without any check."""

    @property
    def limits(self) -> SearchLimits:
        """How many sets it can value in good time."""

    def values(self, sets: Sequence[Checks]) -> list[SetValue]:
        """Return each set's value by the model, or on the training rows."""

    def held_out(self, sets: Sequence[Checks]) -> list[SetValue]:
        """Return each set's value on the folds or, if there are none, as `values` does."""


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The best set, and the fields of a `Plan` that describe the search."""

    best: Checks
    is_exhaustive: bool
    curve: pd.DataFrame
    options: pd.DataFrame


class _Rank(NamedTuple):
    """How good a set of checks is. Less is better, and an earlier field decides first."""

    is_over_budget: bool
    is_not_held_out: bool
    relative_cost: float
    price: Money
    size: int


class PlanSearch:
    """One search over the sets of checks."""

    def __init__(self, valuer: Valuer, checks: Sequence[Check], budget: Money | None) -> None:
        self._valuer = valuer
        self._checks = checks
        self._budget = budget
        self._limit = math.inf if budget is None else check_number("budget", budget, "[0, inf]") * _BUDGET_SLACK
        self._information = [_information(valuer.game, check) for check in checks]  # an unknown name fails here
        self._values: dict[_CheckSet, SetValue] = {}

    def run(self, workers: Workers | None = None, folds: int = 0) -> SearchResult:
        """Search. The valuer's `workers` and its number of `folds` serve only to show the progress."""
        workers = workers or Workers()
        limits = self._valuer.limits
        sets = min(2 ** len(self._checks), max(limits.enumerated, limits.alone + limits.greedy))
        on_folds = min(sets, limits.finalists + limits.frontier) * folds
        with workers.stage("Planning", size=sets + on_folds):
            with workers.stage("Sets of checks", work=sets, size=sets):
                is_exhaustive = self._enumerate()
                if not is_exhaustive:
                    self._search_greedily()
            with workers.stage("The best sets of checks", work=on_folds, size=folds):
                finalists = self._cross_validate_finalists(is_exhaustive)

        ranked = sorted(self._values, key=self._rank)
        logger.info("The best of %d sets of checks is %s", len(ranked), self._names(ranked[0]))
        options = self._table(ranked, winner=ranked[0])
        options["fold_scores"] = pd.Series([self._values[each].fold_scores for each in ranked])
        options.attrs["cost_without_classifier"] = self._valuer.game.cost_without_classifier
        return SearchResult(
            best=self._listed(ranked[0]),
            is_exhaustive=is_exhaustive,
            curve=self._table(self._frontier(finalists), winner=ranked[0]).rename(columns={"price": "budget"}),
            options=options,
        )

    def _enumerate(self) -> bool:
        """Try all sets, or else all within the budget. If even those are too many, try none and return False."""
        most = self._valuer.limits.enumerated
        are_few = 2 ** len(self._checks) <= most
        limit = math.inf if are_few else self._limit  # the curve goes on past the budget where that is cheap
        sets = list(islice(self._sets_within(limit), most + 1))
        if len(sets) > most:
            return False
        self._try(sets)
        return True

    def _sets_within(self, limit: Money, bought: _CheckSet = ()) -> Iterator[_CheckSet]:
        """Yield `bought`, and each set that adds later checks to it for at most `limit`."""
        yield bought
        first = bought[-1] + 1 if bought else 0
        for position in range(first, len(self._checks)):
            price = self._checks[position].price
            if price <= limit:
                yield from self._sets_within(limit - price, (*bought, position))

    def _search_greedily(self) -> None:
        affordable = [position for position, check in enumerate(self._checks) if check.price <= self._limit]
        likeliest = sorted(affordable, key=self._information_for_price, reverse=True)[: self._valuer.limits.alone]
        self._try([(), *((position,) for position in likeliest)])
        order = sorted(affordable, key=self._promise, reverse=True)

        allowed = self._valuer.limits.greedy
        most = len(self._values) + allowed
        self._try(_evenly_spaced(self._bought_in_turn(order), allowed // 2))  # the other half is for step 3
        while len(self._values) < most:
            nearby = dict.fromkeys(self._nearby_sets(order))
            untried = [each for each in nearby if each not in self._values and self._price(each) <= self._limit]
            if not untried:
                return
            self._try(untried[: min(_SETS_AT_ONCE, most - len(self._values))])

    def _promise(self, position: int) -> tuple[float, float]:
        """What a check saves alone for its price and, where that ties, how much its attributes tell for it."""
        saving = 0.0
        if (position,) in self._values:
            relative_saving = (self._score(()) - self._score((position,))) / self._valuer.game.miss_weight
            saving = max(0.0, round(relative_saving, SCORE_DIGITS))
        return self._for_price(saving, position), self._information_for_price(position)

    def _information_for_price(self, position: int) -> float:
        return self._for_price(self._information[position], position)

    def _for_price(self, worth: float, position: int) -> float:
        price = self._checks[position].price
        return worth / price if price else math.inf

    def _bought_in_turn(self, order: Sequence[int]) -> list[_CheckSet]:
        """Return the sets that arise by buying each check in turn, if the budget still allows it."""
        sets: list[_CheckSet] = [()]
        for position in order:
            larger = _with(sets[-1], position)
            if self._price(larger) <= self._limit:
                sets.append(larger)
        return [each for each in sets if each not in self._values]

    def _nearby_sets(self, order: Sequence[int]) -> list[_CheckSet]:
        """Return the sets of step 3, with the likeliest to help first. `order` has the most promising check first."""
        best = min(self._values, key=self._rank)
        to_add = [position for position in order if position not in best]
        to_drop = [position for position in reversed(order) if position in best]
        changes = [(place, _with(best, added)) for place, added in enumerate(to_add)]
        for drop_place, dropped in enumerate(to_drop):
            smaller = tuple(position for position in best if position != dropped)
            changes.append((drop_place, smaller))
            changes += [(drop_place + place + 1, _with(smaller, added)) for place, added in enumerate(to_add)]
        changes.sort(key=lambda change: change[0])
        grown = [_with(bought, added) for added in order for bought in self._frontier(self._values)]
        return [changed for _, changed in changes] + grown

    def _cross_validate_finalists(self, is_exhaustive: bool) -> list[_CheckSet]:
        """Measure the frontier, the best sets and buying nothing on the folds, if there are any. Return those sets."""
        limits = self._valuer.limits
        frontier = self._frontier(self._values)
        measured = []
        if limits.frontier:
            measured = frontier if is_exhaustive else _evenly_spaced(frontier, limits.frontier)
        best = sorted(self._values, key=self._rank)[: limits.finalists]
        finalists = list(dict.fromkeys([*measured, *best, ()]))
        held_out = self._valuer.held_out([self._listed(each) for each in finalists])
        self._values.update(zip(finalists, held_out, strict=True))
        is_measured_again = bool(held_out[0].fold_scores) or held_out[0].columns.get("basis") == TEST
        return finalists if is_measured_again else frontier

    def _frontier(self, sets: Iterable[_CheckSet]) -> list[_CheckSet]:
        """Return the sets that score better than every cheaper one, the cheapest first."""
        frontier = []
        least_score = math.inf
        for bought in sorted(sets, key=lambda each: (self._price(each), self._score(each), len(each))):
            if self._score(bought) < least_score * (1 - _LEAST_IMPROVEMENT):
                frontier.append(bought)
                least_score = self._score(bought)
        return frontier

    def _try(self, sets: Sequence[_CheckSet]) -> None:
        values = self._valuer.values([self._listed(each) for each in sets])
        self._values.update(zip(sets, values, strict=True))

    def _listed(self, bought: _CheckSet) -> Checks:
        return tuple(self._checks[position] for position in bought)

    def _names(self, bought: _CheckSet) -> tuple[str, ...]:
        return tuple(check.name for check in self._listed(bought))

    def _price(self, bought: _CheckSet) -> Money:
        return math.fsum(check.price for check in self._listed(bought))

    def _score(self, bought: _CheckSet) -> Money:
        return self._values[bought].score

    def _candidate(self, bought: _CheckSet) -> Candidate:
        """Return what the search minimises: the score and, unless there is a budget to spend, the price."""
        price = self._price(bought) if self._budget is None else 0.0
        value = self._values[bought]
        return Candidate(value.score + price, [score + price for score in value.fold_scores])

    def _tie(self, bought: _CheckSet, winner: _CheckSet) -> Tie:
        if self._price(bought) > self._limit:
            return Tie()
        rounding = SCORE_ROUNDING * self._valuer.game.miss_weight
        return tie_with(self._candidate(winner), self._candidate(bought), rounding=rounding)

    def _rank(self, bought: _CheckSet) -> _Rank:
        price = self._price(bought)
        cost = self._candidate(bought).cost
        return _Rank(
            is_over_budget=price > self._limit,
            is_not_held_out=not self._values[bought].fold_scores,
            relative_cost=round(cost / self._valuer.game.miss_weight, SCORE_DIGITS),
            price=price,
            size=len(bought),
        )

    def _table(self, sets: Iterable[_CheckSet], winner: _CheckSet) -> pd.DataFrame:
        rows = []
        for bought in sets:
            summary = {"checks": self._names(bought), "price": self._price(bought), "score": self._score(bought)}
            rows.append({**summary, **self._values[bought].columns, **self._tie(bought, winner)._asdict()})
        return pd.DataFrame(rows)


def _information(game: Game, check: Check) -> float:
    """How much the attributes that a check verifies tell today, as the sum of what each tells alone."""
    attributes = [game.attribute(name) for name in check.attributes]
    return math.fsum(total_variation(each.good, each.bad) for each in attributes)


def _with(bought: _CheckSet, position: int) -> _CheckSet:
    return tuple(sorted({*bought, position}))


def _evenly_spaced(sets: Sequence[_CheckSet], most: int) -> list[_CheckSet]:
    """Return at most so many of the sets, the first and the last among them."""
    places = np.linspace(0, len(sets) - 1, min(most, len(sets)))
    return [sets[round(place)] for place in places]
