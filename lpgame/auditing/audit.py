"""`audit`: how a classifier on a table does before and after the adversary adapts."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from lpgame.auditing.advice import Advice, advise
from lpgame.auditing.dependence import DependentPair, dependent_pairs
from lpgame.auditing.individuals import RULES, Individuals, against_individuals
from lpgame.auditing.paper import (
    STATES,
    AttributeAudit,
    Holdout,
    PlanToCome,
    coordinated_plan,
    papers_game,
    quick_evaluator,
)
from lpgame.auditing.plan import Plan
from lpgame.auditing.stress import Stress, checked_factors, stress_test
from lpgame.evidence.out_of_time import Date
from lpgame.evidence.split import ALL_ROWS, TRAINING
from lpgame.game.on_rows import APPROVAL_RATE, RowFigures, Spread
from lpgame.game.solve import Method, Solver
from lpgame.model.errors import check_choice, check_number
from lpgame.model.game import Game
from lpgame.model.results import Evaluation, Result
from lpgame.runtime.display import Displayed
from lpgame.runtime.workers import Progress, Workers
from lpgame.scorecards.advice.comparison import NO_CLASSIFIER, Headroom
from lpgame.scorecards.advice.contest import hold_contest
from lpgame.scorecards.advice.headroom import headroom_of
from lpgame.scorecards.advice.own_rule import OwnRule, read_split, rule_on
from lpgame.scorecards.advice.ranking import Ranking, ranking_under
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.attack.cutoffs import Reach
from lpgame.scorecards.attack.frozen import FrozenAttack, summary_of
from lpgame.scorecards.attack.models.encoding import Inputs
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import attack
from lpgame.scorecards.fit.settings import COST_FACTORS, FitSettings
from lpgame.tables.checks import as_checks
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.limits import check_limits
from lpgame.tables.proposals import placeholders_in
from lpgame.tables.scenario import Scenario

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Audit(Displayed):
    """What `audit` finds. `audit_text` and `audit_data` present it.

    Attributes
    ----------
    rows : RowCounts
        How many rows are good, bad and left out.
    initial : Evaluation
        The model's figures if nobody moves.
    equilibrium : Result
        The model's figures when a coordinated adversary gains most.
    worst_case : Evaluation
        The model's figures for the strategy that costs the defender most.
    holdout : Holdout or None
        The same three states on held-out rows, which deserve more trust than the model. None without folds.
    scenario : Scenario
        The scenario that was audited.
    training : mapping of str to RowFigures
        The three states, by name, on the rows that the game was fitted to.
    attributes : tuple of AttributeAudit
        What each attribute is worth alone, and how it is faked.
    frozen : FrozenAttack
        What individuals do to the score in production if nobody retrains it.
    ranking : Ranking
        That score's AUC, Gini, KS and bad rate by approval rate, today and under that attack.
    individuals : Individuals
        What that score, retraining and three scorecards cost against individuals, with the hardened card.
    headroom : Headroom or None
        How much better than that card any rule without checks could do on the training rows, as in `Comparison`.
    advice : Advice
        The rule to deploy against individuals, with its checks and its columns, and what it saves.
    table_name : str or None
        The name of the table's file, without its folders. None for a table in memory.
    test_rows : dict of str to int, or None
        The number of `good` and of `bad` test rows. None without a test table.
    test_bad_share : float or None
        The share of bad at which they are costed: their own, unless the scenario sets one.
    repeated_test_rows : list
        The test rows that repeat a training row, by their number in a file or their index in a DataFrame.
    copied_rows : int
        How many training rows are further rows of one applicant, and so share a fold with the first.
    stability : dict of str to float, or None
        Each attribute's population stability index between the training and the test rows. None without the latter.
    dependent_pairs : list of (str, str, float)
        Columns that go together within a class, with the strength of that from 0 to 1, the strongest first.
    settled_apart : list of (str, str)
        Columns of which the first settles the second, though the scenario does not have them `together`.
    placeholders : list of str
        What the scenario still has as `lpgame init` wrote it: "stakes", "costs of faking", both or neither.
    hints : list of str
        What may make these rows prove less than they could.
    stress : Stress or None
        The best columns and checks against a coordinated adversary at other costs, if `cost_factors` were given.
    rows_scored : int
        The number of rows behind `training` and `holdout`. Of a very large table, these are a sample.
    folds_asked : int
        The number of folds that was asked for.
    approval_rate : float
        The share of the applicants to which `bad_rate_approved` refers.

    Examples
    --------
    A fifth of each class looks like the other.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> table = pd.DataFrame({"home": ["own"] * 40 + ["rent"] * 50 + ["own"] * 10, "y": [0] * 50 + [1] * 50})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 10}})
    >>> result = lg.audit(table, scenario, folds=0)
    >>> result.rows.bad, result.game.names, round(result.on_rows("initial").error, 2)
    (50, ('home',), 0.2)
    """

    rows: RowCounts
    initial: Evaluation
    equilibrium: Result
    worst_case: Evaluation
    holdout: Holdout | None
    scenario: Scenario = field(repr=False)
    training: Mapping[str, RowFigures] = field(repr=False)
    attributes: tuple[AttributeAudit, ...] = field(repr=False)
    frozen: FrozenAttack = field(repr=False)
    ranking: Ranking = field(repr=False)
    individuals: Individuals = field(repr=False)
    headroom: Headroom | None = field(repr=False)
    advice: Advice = field(repr=False)
    table_name: str | None = field(repr=False)
    test_rows: dict[str, int] | None = field(repr=False)
    test_bad_share: float | None = field(repr=False)
    repeated_test_rows: list[Any] = field(repr=False)
    copied_rows: int = field(repr=False)
    stability: dict[str, float] | None = field(repr=False)
    dependent_pairs: list[DependentPair] = field(repr=False)
    settled_apart: list[tuple[str, str]] = field(repr=False)
    placeholders: list[str] = field(repr=False)
    hints: list[str] = field(repr=False)
    stress: Stress | None = field(repr=False)
    rows_scored: int = field(repr=False)
    folds_asked: int = field(repr=False)
    approval_rate: float = field(repr=False)
    _plan: Plan | PlanToCome | None = field(repr=False)

    @property
    def plan(self) -> Plan | None:
        """The best checks against a coordinated adversary, or None if the scenario lists none.

        The advice does not use it, and it can take longer than all the rest. So it is found when it is first read.
        """
        return self._plan.plan if isinstance(self._plan, PlanToCome) else self._plan

    @property
    def game(self) -> Game:
        """The game that was fitted to all rows."""
        return self.equilibrium.game

    def on_rows(self, state: str) -> RowFigures:
        """Return a state's figures on held-out rows or, without a held-out run, on the training rows.

        Parameters
        ----------
        state : {"initial", "equilibrium", "worst_case"}
            The state.

        Returns
        -------
        RowFigures
            The figures, pooled over the folds if there are any.

        Raises
        ------
        LpgameError
            If there is no such state.
        """
        check_choice("state", state, STATES)
        if self.holdout is None:
            return self.training[state]
        spread: Spread = getattr(self.holdout, state)
        return spread.mean


def audit(
    table: Source,
    scenario: Scenario,
    *,
    folds: int = 5,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
    method: Method = "joint",
    score: Any = None,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
    fitted_elsewhere: bool = False,
    approval_rate: float = APPROVAL_RATE,
    cost_factors: Iterable[float] | None = None,
    plan: bool = False,
    check: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Measure how a classifier on a table does before and after the adversary adapts.

    Parameters
    ----------
    table : DataFrame or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, the stakes, and any checks to choose from.
    folds : int, default 5
        The number of folds of the held-out run, or 0 to skip it.
    test : DataFrame, Arrow table or path, optional
        Later labelled rows, which are held out in place of the folds. Nothing is fitted to them.
    date_column : str, optional
        A column of dates by which to split the table, in place of `test`.
    split_at : date or str, optional
        The first day of the test rows, as in "2011-01-01".
    method : {"joint", "per_attribute"}, default "joint"
        How each game is solved, as in `solve`.
    score : Scorecard or fitted classifier, optional
        The score in production, for `frozen_attack`. By default the scenario's scorecard, or else Naive Bayes.
    threshold : float, optional
        The greatest chance of being bad that a classifier in `score` passes, as in `frozen_attack`.
    inputs : {"codes", "dummies", "raw"} or callable, optional
        What that classifier takes, as in `frozen_attack`.
    bad_label : optional
        Which of that classifier's classes is bad, as in `frozen_attack`.
    fitted_elsewhere : bool, default False
        Your word that your score was fitted to none of these rows. Without it or test rows, no saving of your score is
        beyond the noise, so neither a new cut-off nor a check is advised for it.
    approval_rate : float, default 0.7
        The share of the applicants to approve for the figure `bad_rate_approved`. It does not constrain the advice.
    cost_factors : iterable of float, optional
        Factors on all costs of faking, such as (0.1, 1, 10), at which to test the choices against a coordinated
        adversary.
    plan : bool, default False
        Whether to find `Audit.plan` now, and not when it is first read. `cost_factors` need it in any case.
    check : bool, default False
        Whether to cross-check the equilibrium by annealing, as in `solve`.
    time_limit : float, optional
        The limit for each solve and for each worst case, in seconds.
    seed : int, default 0
        Seeds the folds, the moves of the rows and the searches.
    n_jobs : int, optional
        The number of workers, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    Audit
        The initial state, the equilibrium and the worst case, by the model and on rows, with the advice that follows.

    Raises
    ------
    LpgameError
        If the table cannot be read or does not fit the scenario, a check or the score does not fit the attributes,
        a setting is out of range, or there are more levels or checks than docs/audit.md allows.

    Notes
    -----
    Sets of checks are ranked by quick cards on the training rows, and the best few contend. Against a function, whose
    attack is a long search, only one set does. The new cut-off of a card with `higher_is_riskier` is given with its
    sign turned.

    Without a scenario's `group`, copies of an applicant are sought in all columns of a file of up to 50 MB, and in the
    scenario's columns of a larger one.

    With several jobs, a backend of joblib that holds back all results until the end, such as "multiprocessing", is
    refused.

    Examples
    --------
    Seeming to own a home costs 10 and earns 100, so the column ends up telling nothing.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> table = pd.DataFrame({"home": ["own"] * 40 + ["rent"] * 50 + ["own"] * 10, "y": [0] * 50 + [1] * 50})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 10}})
    >>> result = lg.audit(table, scenario, folds=2)
    >>> round(result.holdout.initial.mean.error, 2), round(result.equilibrium.error, 2)
    (0.2, 0.5)
    """
    solver = Solver(method, time_limit=time_limit, seed=seed)
    workers = Workers(n_jobs, progress)
    check_number("approval_rate", approval_rate, "(0, 1]")
    factors = None if cost_factors is None else checked_factors(cost_factors)

    has_plan = bool(scenario.checks) and (plan or bool(factors))
    read = partial(
        read_split,
        scenario=scenario,
        folds=folds,
        seed=seed,
        test=test,
        date_column=date_column,
        split_at=split_at,
        score=score,
    )
    (split,) = replace(workers, n_jobs=1).map("Reading the table", read, [table])
    game = split.training.game
    logger.info("Auditing %d attributes on %d rows", len(game.names), len(split.training))

    # Too large a table, or a score or a check that does not fit it, fails now and not after the long work.
    checks = as_checks(scenario.checks, scenario)
    check_limits(split.training, checks)
    rule = rule_on(split, score, threshold=threshold, inputs=inputs, bad_label=bad_label)
    has_own = score is not None or scenario.scorecard is not None
    own = OwnRule(rule, fitted_elsewhere, COST_FACTORS) if has_own else None
    for each in checks:
        each.applied(game, split.training.binnings)

    # The two sides have different kernels, so a first run also compiles them side by side.
    with workers.beside(partial(papers_game, split, solver, approval_rate=approval_rate, check=check)) as finish:
        attacked_rows = split.own_rule_rows
        frozen = attack(rule, Moves(attacked_rows, split.everyone), explained=True)
        reach = Reach.of(rule, Moves(split.test or split.training, split.everyone), (1.0,))
        trials = Trials(split, FitSettings.of(scenario, seed=seed), workers)
        individuals = against_individuals(trials, own)
        advice = advise(hold_contest(trials, own, tuple(checks), scenario.budget), individuals.current, rule)
        reported = [getattr(individuals, name).expected_cost for name in (*RULES, NO_CLASSIFIER)]
        headroom = headroom_of(trials, reported if advice.checks else [*reported, advice.expected_cost])
        paper = finish()

    found_plan = stress = None
    if has_plan:
        found_plan = coordinated_plan(split, solver, workers)
    if factors:
        stress = stress_test(quick_evaluator(split, solver, workers), checks, found_plan, factors)
    basis = TRAINING if own is None and split.own_rule_basis == ALL_ROWS else split.own_rule_basis
    return Audit(
        **paper,
        rows=split.training.counts,
        scenario=scenario,
        frozen=summary_of(frozen, rule, attacked_rows, split.cost_without_classifier),
        ranking=ranking_under(frozen, reach, basis),
        individuals=individuals,
        headroom=headroom,
        advice=advice,
        table_name=Path(table).name if isinstance(table, str | os.PathLike) else None,
        test_rows=split.test_rows,
        test_bad_share=split.test_bad_share,
        repeated_test_rows=split.repeated_test_rows,
        copied_rows=split.copied_rows,
        stability=split.stability,
        dependent_pairs=dependent_pairs(split.training),
        settled_apart=split.training.settled_apart,
        placeholders=placeholders_in(split.training),
        hints=split.training.book.about_weights,
        stress=stress,
        rows_scored=len(split.training),
        folds_asked=folds,
        approval_rate=approval_rate,
        _plan=found_plan or (PlanToCome(split, solver, n_jobs) if checks else None),
    )
