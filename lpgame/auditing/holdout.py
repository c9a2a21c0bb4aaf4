"""The held-out run: bins and strategy are fitted inside each training fold, and scored on the rest."""

from dataclasses import dataclass
from functools import partial

from lpgame.equilibrium.solve import Solver
from lpgame.equilibrium.worst_case import worst_case
from lpgame.model.evaluator import evaluate
from lpgame.runtime.workers import Workers
from lpgame.scorecards.coordinated import on_rows
from lpgame.validation.figures import RowFigures, Spread
from lpgame.validation.study import Fold, Study

STATES = ("initial", "equilibrium", "worst_case")


@dataclass(frozen=True)
class Holdout:
    folds: int
    rows: int
    is_sampled: bool
    initial: Spread
    equilibrium: Spread
    worst_case: Spread


def held_out(study: Study, folds: int, solver: Solver, approval_rate: float, workers: Workers) -> Holdout | None:
    if not (stages := study.folds(folds)):
        return None
    by_fold = workers.map("Held-out folds", partial(_fold, solver, approval_rate), stages)
    return Holdout(len(stages), len(study.is_bad), study.is_sampled, *map(Spread.over, zip(*by_fold, strict=True)))


def _fold(solver: Solver, approval_rate: float, stage: Fold) -> list[RowFigures]:
    game = stage.fit.game
    equilibrium = solver.solve(game)
    states = (evaluate(game), equilibrium, worst_case(game, equilibrium))
    figures = [on_rows(state, stage, solver.seed, approval_rate) for state in states]
    # The model's worst case need not be the worst on these rows.
    return [*figures[:2], max(reversed(figures), key=lambda each: each.expected_cost)]
