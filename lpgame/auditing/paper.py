"""The audit's sections on the paper's game. They need nothing from the others, so they can run beside them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lpgame.auditing.holdout import STATES, held_out
from lpgame.auditing.plan import Plan, best_plan
from lpgame.auditing.worth import audit_attributes
from lpgame.evidence.split import Split
from lpgame.game.bounds.least import compile_priced_bound
from lpgame.game.on_rows import on_rows
from lpgame.game.selection.scoring import VariantEvaluator
from lpgame.game.solve import Solver
from lpgame.game.worst_case import worst_case
from lpgame.model.evaluator import evaluate
from lpgame.runtime.workers import Workers
from lpgame.tables.checks import as_checks

_QUICK_EFFORT = 0.3  # the folds, the plan and the stress test need many solves, so each searches less
_PLAN_FINALISTS = 2  # the coordinated plan is shown only as a curve, whose sets go to the folds in any case


def papers_game(split: Split, solver: Solver, workers: Workers, *, approval_rate: float, check: bool) -> dict[str, Any]:
    """Find the three states, measure them on rows, and solve each attribute alone. These are fields of an `Audit`."""
    rows, game = split.training, split.training.game
    # This comes first, so that the workers of the folds find the search's kernels loaded. In a first run it compiles
    # for longer than anything else, so a worker takes on the kernels of its last step.
    with workers.beside(lambda _: compile_priced_bound()):
        full_solver = replace(solver, ties=True, check=check)
        (equilibrium,) = replace(workers, n_jobs=1).map("The equilibrium", full_solver.solve, [game])
    worst = worst_case(game, equilibrium, time_limit=solver.time_limit)
    states = dict(zip(STATES, (evaluate(game), equilibrium, worst), strict=True))
    quick_solver = replace(solver, effort=_QUICK_EFFORT)
    return states | {
        "holdout": held_out(split, solver=quick_solver, approval_rate=approval_rate, workers=workers),
        "training": {name: on_rows(state, rows, rows, solver.seed, approval_rate) for name, state in states.items()},
        "attributes": audit_attributes(equilibrium, solver, workers),
    }


def quick_evaluator(split: Split, solver: Solver, workers: Workers) -> VariantEvaluator:
    """The evaluator of the plan and of the stress test."""
    return VariantEvaluator.of(split, replace(solver, effort=_QUICK_EFFORT), workers)


def coordinated_plan(split: Split, solver: Solver, workers: Workers) -> Plan:
    """The best of the scenario's checks against a coordinated adversary."""
    scenario = split.training.scenario
    evaluator = quick_evaluator(split, solver, workers)
    return best_plan(evaluator, as_checks(scenario.checks), scenario.budget, _PLAN_FINALISTS)


@dataclass(frozen=True, eq=False)
class PlanToCome:
    """All that the coordinated plan needs, until it is read. It has no progress bar, which could not be pickled."""

    split: Split
    solver: Solver
    n_jobs: int | None

    @cached_property
    def plan(self) -> Plan:
        return coordinated_plan(self.split, self.solver, Workers(self.n_jobs))
