"""Where to spend a budget for verification. `evidence/plan_search.py` searches, and each wing values the sets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import pandas as pd

from lpgame.evidence.out_of_time import Date
from lpgame.evidence.plan_search import PlanSearch, SearchResult
from lpgame.evidence.split import Split
from lpgame.game.selection.scoring import EquilibriumValuer, VariantEvaluator, game_or_split
from lpgame.game.solve import Method, Solver
from lpgame.model.errors import LpgameError, check_choice
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.runtime.display import Displayed
from lpgame.runtime.workers import Progress, Workers
from lpgame.scorecards.advice.contest import hold_contest
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.advice.valuers import CardValuer, figures_of
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.fit.settings import COST_FACTORS, FitSettings, checked_cost_factors
from lpgame.tables.checks import Check, CheckLike, Checks, as_checks
from lpgame.tables.files.sources import Source
from lpgame.tables.limits import check_limits
from lpgame.tables.scenario import Scenario

Adversary: TypeAlias = Literal["coordinated", "individuals"]


@dataclass(frozen=True, eq=False)
class Plan(Displayed):
    """The best checks to buy, as `plan_verification` finds them.

    Attributes
    ----------
    checks : tuple of str
        The names of the checks.
    price : float
        What they cost together, for each applicant.
    expected_cost : float
        The expected cost with these checks, without their price: at the equilibrium or, against individuals, once
        they have gamed the card, as a mean over the cost factors.
    error : float
        The error in that state.
    checked_share : float
        The share of the applicants on whom a check is run. In the paper's game, that is everyone.
    budget : float or None
        The budget, if there was one.
    basis : {"model", "training rows", "held-out rows"}
        Where the figures come from.
    is_exhaustive : bool
        Whether every set within the budget was tried.
    against : {"coordinated", "individuals"}
        The adversary that the plan assumes.
    curve : DataFrame
        A row for each `budget` at which the best set changes.
    options : DataFrame
        A row for each set tried, the best first. Here and in `curve`, `score` is the expected cost before the price.
        `fold_scores` has it for each held-out fold, and is empty for a set that was not measured on them.
        In both tables, `is_tied` marks the best set and those within `tie_margin` of it, the noise of paired folds.
        Against a coordinated adversary, the score gives no credit for noise or bait, and the other figures are those
        of `select`. Against individuals, `cost_by_factor` maps each cost factor to the attacked cost, and
        `initial_expected_cost` is the card's cost while nobody games it.
    card : Scorecard or None
        Against individuals, the hardened card to deploy with these checks, fitted on all rows. If no card beats
        having none, it approves everyone or declines everyone.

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
    checked_share: float
    budget: Money | None
    basis: str
    is_exhaustive: bool
    against: Adversary
    curve: pd.DataFrame = field(repr=False)
    options: pd.DataFrame = field(repr=False)
    card: Scorecard | None = field(repr=False)


def plan_verification(
    source: Game | Source,
    scenario: Scenario | Iterable[CheckLike] | None = None,
    budget: Money | None = None,
    *,
    checks: Iterable[CheckLike] | Scenario | None = None,
    against: Adversary = "coordinated",
    cost_factors: Iterable[float] = COST_FACTORS,
    method: Method = "joint",
    folds: int = 5,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
    seed: int = 0,
    effort: float = 1.0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Find the checks that are best to buy, against a coordinated adversary or against individuals.

    Call it as `plan_verification(game, checks, budget)` or as `plan_verification(table, scenario)`. For a table, the
    best sets of checks are ranked again on held-out folds. For the winner's figures, each fold is measured with the
    set that the other folds choose, so that winning does not flatter them.

    Parameters
    ----------
    source : Game, DataFrame or path
        A game, or a labelled table.
    scenario : Scenario or iterable of Check, optional
        A table's scenario. A game needs none, so its checks may stand here.
    budget : float, optional
        The most that the checks may cost for each applicant, by default the scenario's. Against a coordinated
        adversary, the best set has the least score within it. Without any budget, it is the cheapest whose score plus
        price is within one standard error of the least. Against individuals, the price always counts.
    checks : iterable of Check or dict, optional
        The checks to choose from, in place of the scenario's. A dict has the keys of `Check`.
    against : {"coordinated", "individuals"}, default "coordinated"
        Against one coordinated adversary, a set has the score of `select`: the expected cost at the equilibrium, with
        no credit for noise or bait. Against individuals, such as applicants, its score is the attacked cost of the
        card that `fit_scorecard` finds once the set is bought. That needs a table. A check is then paid for only where
        it is run, and the plan is what `audit` advises: a check is bought only if it saves beyond the noise.
    cost_factors : iterable of float, default (0.5, 1, 2)
        Against individuals, factors on all costs of faking, the checks' too, as in `fit_scorecard`.
    method : {"joint", "per_attribute"}, default "joint"
        Against a coordinated adversary, how each game is solved, as in `solve`.
    folds : int, default 5
        The number of folds for a table, or 0 to rank on the training rows alone.
    test : DataFrame, Arrow table or path, optional
        Later labelled rows, on which the figures are measured.
    date_column : str, optional
        A column of dates by which to split the table, in place of `test`.
    split_at : date or str, optional
        The first day of the test rows, as in "2011-01-01".
    seed : int, default 0
        Seeds the folds, and the search for each equilibrium or card.
    effort : float, default 1.0
        Against a coordinated adversary, the effort of each solve, as in `solve`. With at least nine checks and nine
        attributes, a fifth of it is spent.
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
        lacks its scenario. Also for a game against individuals, and for cost factors against a coordinated adversary.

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
    check_choice("against", against, get_args(Adversary))
    scenario, listed = _scenario_and_checks(scenario, checks)
    if not listed:
        raise LpgameError("There are no checks to choose from. Give some, or list them under [[checks]].")
    if budget is None and scenario is not None:
        budget = scenario.budget
    solver = Solver(method, seed=seed, effort=effort)
    workers = Workers(n_jobs, progress)
    rows: dict[str, Any] = {
        "folds": folds,
        "seed": seed,
        "test": test,
        "date_column": date_column,
        "split_at": split_at,
    }
    if against == "individuals":
        if isinstance(source, Game) or scenario is None:
            raise LpgameError("A plan against individuals fits cards to rows. Give a table with its Scenario.")
        settings = FitSettings.of(scenario, cost_factors=cost_factors, seed=seed)
        split = Split.read(source, scenario, **rows)
        check_limits(split.training, listed)
        return best_plan_against_individuals(Trials(split, settings, workers), tuple(listed), budget)
    if checked_cost_factors(cost_factors) != COST_FACTORS:
        raise LpgameError("cost_factors is for against='individuals'. Give that too, or leave the factors out.")
    # Beside a game, a scenario gives only its checks and its budget.
    subject = game_or_split(source, None if isinstance(source, Game) else scenario, **rows)
    return best_plan(VariantEvaluator.of(subject, solver, workers), listed, budget)


def _scenario_and_checks(*arguments: Scenario | Iterable[CheckLike] | None) -> tuple[Scenario | None, Sequence[Check]]:
    """Tell the scenario from the checks by their types, since either may follow the source."""
    scenarios = [each for each in arguments if isinstance(each, Scenario)]
    lists = [each for each in arguments if each is not None and not isinstance(each, Scenario)]
    if len(scenarios) > 1 or len(lists) > 1:
        raise LpgameError("The checks are given twice. Give at most one Scenario and one list of checks.")
    scenario = scenarios[0] if scenarios else None
    if lists:
        return scenario, as_checks(lists[0], scenario)
    return scenario, as_checks(scenario.checks if scenario else [], scenario)


def best_plan(
    evaluator: VariantEvaluator, checks: Sequence[Check], budget: Money | None, finalists: int | None = None
) -> Plan:
    """Return the best plan against a coordinated adversary, in the evaluator's game.

    `finalists` limits how many of the best sets go to the folds, besides those of the curve.
    """
    valuer = EquilibriumValuer(evaluator, checks)
    limits = valuer.limits._replace(finalists=finalists or valuer.limits.finalists)
    found = PlanSearch(valuer, checks, budget, limits).run()
    return _plan(found, budget, against="coordinated", card=None)


def best_plan_against_individuals(trials: Trials, checks: Checks, budget: Money | None) -> Plan:
    """Return what an audit advises, with the other sets beside it. Without held-out rows, the best in training."""
    if not trials.split.held_out:
        valuer = CardValuer(trials)
        found = PlanSearch(valuer, checks, budget, valuer.limits).run()
        return _plan(found, budget, against="individuals", card=trials.card(found.best))
    contest = hold_contest(trials, None, checks, budget)
    advised = contest.advised or contest.changes[0]
    valuer = CardValuer(trials)  # it takes the contest's own cards from the trials, and fits none again
    found = PlanSearch(valuer, checks, budget, valuer.limits, advised.contender.checks).run()
    for column, figure in (figures_of(advised.record) | {"price": advised.record.price}).items():
        found.options.at[0, column] = figure
    return _plan(found, budget, against="individuals", card=contest.judge.card(advised.contender))


def _plan(found: SearchResult, budget: Money | None, *, against: Adversary, card: Scorecard | None) -> Plan:
    figures = found.options.iloc[0]
    return Plan(
        checks=tuple(check.name for check in found.best),
        price=float(figures["price"]),
        expected_cost=float(figures["expected_cost"]),
        error=float(figures["error"]),
        checked_share=float(figures.get("checked_share", bool(found.best))),
        budget=budget,
        basis=figures["basis"],
        is_exhaustive=found.is_exhaustive,
        against=against,
        curve=found.curve,
        options=found.options,
        card=card,
    )
