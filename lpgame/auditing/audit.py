"""`audit`: how a classifier on a table does before and after the adversary adapts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lpgame.auditing.dependence import dependent_pairs
from lpgame.auditing.holdout import STATES, Holdout, held_out
from lpgame.auditing.worth import AttributeAudit, audit_attributes
from lpgame.decisions.checks import as_checks
from lpgame.decisions.stress import Stress, checked_factors, stress_test
from lpgame.decisions.variants import VariantEvaluator
from lpgame.decisions.verification import Plan, best_plan
from lpgame.equilibrium.solve import Method, Solver
from lpgame.equilibrium.worst_case import worst_case
from lpgame.model.errors import check_number
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.results import Evaluation, Result
from lpgame.runtime.workers import Progress, Workers
from lpgame.scorecards.attack import FrozenAttack, attack, resolve_score
from lpgame.scorecards.coordinated import on_rows
from lpgame.scorecards.model_inputs import Inputs
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.scenario import Scenario
from lpgame.validation.figures import APPROVAL_RATE, RowFigures
from lpgame.validation.study import prepare

_FOLD_EFFORT = 0.3  # for the many solves of the folds, the plan and the stress test


@dataclass(frozen=True, eq=False)
class Audit:
    """`initial`, `equilibrium` and `worst_case` are the model's figures. Those of `holdout` deserve more trust.

    `training` has the same three states on the rows that the game was fitted to.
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
    dependent_pairs: list[tuple[str, str, float]] = field(repr=False)
    plan: Plan | None = field(repr=False)
    stress: Stress | None = field(repr=False)
    rows_scored: int = field(repr=False)
    folds_asked: int = field(repr=False)
    approval_rate: float = field(repr=False)

    @property
    def game(self) -> Game:
        return self.equilibrium.game

    def on_rows(self, state: str) -> RowFigures:
        """A state's figures on held-out rows or, without a held-out run, on the training rows."""
        figures: RowFigures = getattr(self.holdout, state).mean if self.holdout else self.training[state]
        return figures


def audit(
    table: Source,
    scenario: Scenario,
    *,
    folds: int = 5,
    method: Method = "joint",
    score: Any = None,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
    approval_rate: float = APPROVAL_RATE,
    cost_factors: Iterable[float] | None = None,
    check: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Audit a DataFrame or a file. `folds=0` skips the held-out run.

    `score` is the one in production, as `frozen_attack` takes it with `threshold`, `inputs` and `bad_label`.
    With `cost_factors`, such as (0.1, 1, 10), the advice is tested against other costs. `time_limit` is for each solve.
    """
    solver, workers = Solver(method, time_limit, seed), Workers(n_jobs, progress)
    check_number("approval_rate", approval_rate, "(0, 1]")
    factors = None if cost_factors is None else checked_factors(cost_factors)
    (study,) = Workers(1, progress).map("Reading the table", lambda source: prepare(source, scenario, seed), [table])
    game, checks = study.fit.game, as_checks(scenario.checks)
    frozen_score = resolve_score(study, score, threshold, inputs, bad_label)
    for each in checks:  # a check that does not fit its attribute fails now, not after the long work
        each.applied(game, study.fit.binnings)

    quick = replace(solver, effort=_FOLD_EFFORT)
    holdout = held_out(study, folds, quick, approval_rate, workers)
    (equilibrium,) = Workers(1, progress).map("The equilibrium", replace(solver, ties=True, check=check).solve, [game])
    states = (evaluate(game), equilibrium, worst_case(game, equilibrium))
    judge = VariantEvaluator(study, quick, workers, folds, worse_end=False)
    plan = best_plan(judge, checks, scenario.budget) if checks else None
    training = [on_rows(state, study.training, seed, approval_rate) for state in states]
    return Audit(
        study.counts, states[0], equilibrium, states[2], holdout, scenario,
        training=dict(zip(STATES, training, strict=True)),
        attributes=audit_attributes(equilibrium, solver, workers),
        frozen=attack(study, frozen_score),
        dependent_pairs=dependent_pairs(study.training),
        plan=plan,
        stress=stress_test(replace(judge, folds=0), checks, plan, factors) if factors else None,
        rows_scored=len(study.is_bad),
        folds_asked=folds,
        approval_rate=approval_rate,
    )  # fmt: skip
