"""Where to spend a budget for verification.

The plan minimises score(S) over the sets S of checks with price(S) <= budget or, without a budget, score(S) +
price(S). The worth of a check depends on the others, so this is no knapsack problem, and each set is solved as a game.
Few sets are enumerated. Of many, those on the Pareto frontier of price and score grow by one check at a time until
the frontier stays as it is, which is a heuristic.
"""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from lpgame.decisions.checks import Check, CheckLike, as_checks
from lpgame.decisions.scoring import SCORE_DIGITS, ScoredTrial, VariantEvaluator
from lpgame.decisions.subjects import subject_of
from lpgame.decisions.variants import HELD_OUT, Variant
from lpgame.equilibrium.solve import Method, Solver
from lpgame.model.errors import LpgameError, check_number
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.runtime.workers import Progress, Workers
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario

logger = logging.getLogger(__name__)

_CheckSet: TypeAlias = tuple[int, ...]  # positions in the list of checks, in rising order

MAX_ENUMERATED = 256  # all sets of eight checks; each set is a solve
_FINALISTS = 12  # sets measured on the folds besides the frontier: more take longer, and flatter the winner more
_BUDGET_SLACK = 1 + 1e-12  # so that 0.1 + 0.2 fits a budget of 0.3
_LEAST_IMPROVEMENT = 1e-7  # of the score: a dearer set that saves less differs only by rounding


@dataclass(frozen=True, eq=False)
class Plan:
    """The best checks to buy, as `plan_verification` finds them.

    Attributes
    ----------
    checks : tuple of str
        The names of the checks.
    price : float
        What they cost together, for each applicant.
    expected_cost : float
        The expected cost at the equilibrium with these checks, without their price.
    error : float
        The error at that equilibrium.
    budget : float or None
        The budget, if there was one.
    basis : {"model", "training rows", "held-out rows"}
        Where the figures come from.
    is_exhaustive : bool
        Whether every set within the budget was tried.
    curve : DataFrame
        A row for each `budget` at which the best set changes.
    options : DataFrame
        A row for each set tried, the best first. Here and in `curve`, `score` is the expected cost with no credit
        for noise or bait, before the price. The other figures are those of `select`.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("income", good=[90, 10], bad=[10, 90])], profit=100)
    >>> plan = lg.plan_verification(game, [lg.Check("payslip", 0.05, {"income": lg.fixed()})])
    >>> plan.curve[["checks", "budget", "score"]].round(2)
           checks  budget  score
    0          ()    0.00    0.5
    1  (payslip,)    0.05    0.1
    """

    checks: tuple[str, ...]
    price: Money
    expected_cost: Money
    error: float
    budget: Money | None
    basis: str
    is_exhaustive: bool
    curve: pd.DataFrame = field(repr=False)
    options: pd.DataFrame = field(repr=False)


def plan_verification(
    source: Game | Source,
    scenario: Scenario | Iterable[CheckLike] | None = None,
    budget: Money | None = None,
    *,
    checks: Iterable[CheckLike] | Scenario | None = None,
    method: Method = "joint",
    folds: int = 5,
    seed: int = 0,
    effort: float = 1.0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Find the checks that are best to buy against a coordinated adversary.

    Call it as `plan_verification(game, checks, budget)` or as `plan_verification(table, scenario)`. Sets of checks
    have the score of `select`: the expected cost at the equilibrium, with no credit for noise or bait. For a table,
    the best sets are ranked again on held-out folds.

    Parameters
    ----------
    source : Game, DataFrame or path
        A game, or a labelled table.
    scenario : Scenario or iterable of Check, optional
        A table's scenario. A game needs none, so its checks may stand here.
    budget : float, optional
        The most that the checks may cost for each applicant, by default the scenario's. Without any budget, the
        best set has the least score plus price.
    checks : iterable of Check or dict, optional
        The checks to choose from, in place of the scenario's. A dict has the keys of `Check`.
    method : {"joint", "per_attribute"}, default "joint"
        How each game is solved, as in `solve`.
    folds : int, default 5
        The number of folds for a table, or 0 to rank on the training rows alone.
    seed : int, default 0
        Seeds the folds and the search for each equilibrium.
    effort : float, default 1.0
        The effort of each solve, as in `solve`.
    n_jobs : int, optional
        The number of workers, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    Plan
        The best set, and the best one at each other budget.

    Raises
    ------
    LpgameError
        If there are no checks, two share a name, one does not fit its attribute, the budget is negative, or a table
        lacks its scenario.

    Examples
    --------
    Payslips cost 0.05 an applicant, and lower the expected cost from 0.5 to 0.1.

    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("income", good=[90, 10], bad=[10, 90])], profit=100)
    >>> checks = [lg.Check("payslip", 0.05, {"income": lg.fixed()})]
    >>> plan = lg.plan_verification(game, checks)
    >>> plan.checks, round(plan.expected_cost, 2)
    (('payslip',), 0.1)
    >>> lg.plan_verification(game, checks, budget=0.01).checks
    ()
    """
    scenario, listed = _scenario_and_checks(scenario, checks)
    if not listed:
        raise LpgameError("There are no checks to choose from. Give some, or list them under [[checks]].")
    if budget is None and scenario is not None:
        budget = scenario.budget
    solver = Solver(method, seed=seed, effort=effort)
    workers = Workers(n_jobs, progress)
    # Beside a game, a scenario gives only its checks and its budget.
    subject = subject_of(source, None if isinstance(source, Game) else scenario, folds=folds, seed=seed)
    return best_plan(VariantEvaluator(subject, solver, workers), listed, budget)


def _scenario_and_checks(*arguments: Scenario | Iterable[CheckLike] | None) -> tuple[Scenario | None, Sequence[Check]]:
    """Tell the scenario from the checks by their types, since either may follow the source."""
    scenarios = [each for each in arguments if isinstance(each, Scenario)]
    lists = [each for each in arguments if each is not None and not isinstance(each, Scenario)]
    if len(scenarios) > 1 or len(lists) > 1:
        raise LpgameError("The checks are given twice. Give at most one Scenario and one list of checks.")
    scenario = scenarios[0] if scenarios else None
    if lists:
        return scenario, as_checks(lists[0])
    return scenario, as_checks(scenario.checks if scenario else [])


def best_plan(evaluator: VariantEvaluator, checks: Sequence[Check], budget: Money | None) -> Plan:
    """Return the best plan for the evaluator's subject."""
    search = _PlanSearch(evaluator, checks, budget)
    for check in checks:
        for name in check.attributes:
            evaluator.game.index(name)  # an unknown name fails before the long work
    return search.run()


class _Rank(NamedTuple):
    """How good a set of checks is. Less is better, and an earlier field decides first."""

    is_over_budget: bool
    is_not_held_out: bool
    relative_cost: float
    price: Money
    size: int


class _PlanSearch:
    """One search over the sets of checks."""

    def __init__(self, evaluator: VariantEvaluator, checks: Sequence[Check], budget: Money | None) -> None:
        self._evaluator = evaluator
        self._checks = checks
        self._budget = budget
        self._limit = math.inf if budget is None else check_number("budget", budget, "[0, inf]") * _BUDGET_SLACK
        self._trials: dict[_CheckSet, ScoredTrial] = {}

    def run(self) -> Plan:
        is_exhaustive = self._enumerate()
        if not is_exhaustive:
            self._grow_frontier()
        finalists = self._cross_validate_finalists()

        ranked = sorted(self._trials, key=self._rank)
        best = ranked[0]
        logger.info("The best of %d sets of checks is %s", len(ranked), self._names(best))
        outcome = self._trials[best].outcome
        return Plan(
            checks=self._names(best),
            price=self._price(best),
            expected_cost=outcome.equilibrium.expected_cost,
            error=outcome.equilibrium.error,
            budget=self._budget,
            basis=outcome.basis,
            is_exhaustive=is_exhaustive,
            curve=self._table(self._frontier(finalists)).rename(columns={"price": "budget"}),
            options=self._table(ranked),
        )

    def _enumerate(self) -> bool:
        """Try all sets, or else all within the budget. If even those are too many, try none and return False."""
        are_few = 2 ** len(self._checks) <= MAX_ENUMERATED
        limit = math.inf if are_few else self._limit  # the curve goes on past the budget where that is cheap
        sets = list(islice(self._sets_within(limit), MAX_ENUMERATED + 1))
        if len(sets) > MAX_ENUMERATED:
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

    def _grow_frontier(self) -> None:
        untried: list[_CheckSet] = [()]
        while untried:
            self._try(untried)
            larger = {
                tuple(sorted({*bought, position}))
                for bought in self._frontier(self._trials)
                for position in range(len(self._checks))
            }
            untried = sorted(each for each in larger if each not in self._trials and self._price(each) <= self._limit)

    def _cross_validate_finalists(self) -> list[_CheckSet]:
        """Measure the frontier and the best sets on the folds, if there are any, and return those sets."""
        best = sorted(self._trials, key=self._rank)[:_FINALISTS]
        finalists = list(dict.fromkeys([*self._frontier(self._trials), *best]))
        held_out = self._evaluator.held_out(self._variants(finalists), [self._trials[each] for each in finalists])
        self._trials.update(zip(finalists, held_out, strict=True))
        return finalists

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
        trials = self._evaluator.score("Sets of checks", self._variants(sets))
        self._trials.update(zip(sets, trials, strict=True))

    def _variants(self, sets: Iterable[_CheckSet]) -> list[Variant]:
        names = self._evaluator.game.names
        return [Variant(names, checks=tuple(self._checks[position] for position in bought)) for bought in sets]

    def _names(self, bought: _CheckSet) -> tuple[str, ...]:
        return tuple(self._checks[position].name for position in bought)

    def _price(self, bought: _CheckSet) -> Money:
        return math.fsum(self._checks[position].price for position in bought)

    def _score(self, bought: _CheckSet) -> Money:
        return self._trials[bought].scores["expected_cost"]

    def _rank(self, bought: _CheckSet) -> _Rank:
        price = self._price(bought)
        cost = self._score(bought)
        if self._budget is None:
            cost += price
        return _Rank(
            is_over_budget=price > self._limit,
            is_not_held_out=self._trials[bought].outcome.basis != HELD_OUT,
            relative_cost=round(cost / self._evaluator.game.miss_weight, SCORE_DIGITS),
            price=price,
            size=len(bought),
        )

    def _table(self, sets: Iterable[_CheckSet]) -> pd.DataFrame:
        rows: list[dict[str, Any]] = []
        for bought in sets:
            summary = {"checks": self._names(bought), "price": self._price(bought), "score": self._score(bought)}
            rows.append(summary | self._trials[bought].outcome.columns())
        return pd.DataFrame(rows)
