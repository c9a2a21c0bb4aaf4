"""The held-out run: bins and strategies are fitted to each fold's training rows, and measured on the rest."""

from dataclasses import dataclass
from functools import partial

from lpgame.evidence.figures import DecidedRows
from lpgame.evidence.split import TEST, Fold, Split
from lpgame.game.on_rows import Spread, on_rows, play, spread_over
from lpgame.game.solve import Solver
from lpgame.game.worst_case import worst_case
from lpgame.model.evaluator import evaluate
from lpgame.model.quantities import Money
from lpgame.runtime.workers import Workers

STATES = ("initial", "equilibrium", "worst_case")


@dataclass(frozen=True)
class Holdout:
    """The figures of the three states on held-out rows.

    Attributes
    ----------
    folds : int
        The number of folds. It is less than was asked for if a class has fewer rows than that.
        A test table is a single fold.
    rows : int
        The number of rows in all folds together.
    is_sampled : bool
        Whether those rows are a sample of a larger table.
    is_test : bool
        Whether they are a test table.
    cost_of_passing_everyone, cost_without_classifier : float
        What those rules cost on them. Where money differs by row, a test table has its own amounts.
    initial, equilibrium, worst_case : Spread
        Each state's `mean`, pooled over all held-out rows, and its `sd` over the folds. The worst case is chosen on
        the training rows, so by chance it can come out milder than another state.
    """

    folds: int
    rows: int
    is_sampled: bool
    is_test: bool
    cost_of_passing_everyone: Money
    cost_without_classifier: Money
    initial: Spread
    equilibrium: Spread
    worst_case: Spread


def held_out(split: Split, *, solver: Solver, approval_rate: float, workers: Workers) -> Holdout | None:
    """Cross-validate the three states. Return None if no rows are held out."""
    folds = split.held_out
    if not folds:
        return None
    by_fold = workers.map("Held-out folds", partial(_play_states, solver=solver), folds)
    spreads = {state: spread_over([fold[state] for fold in by_fold], approval_rate) for state in STATES}
    cost_of_passing_everyone, _ = split.costs_of_treating_alike
    return Holdout(
        folds=len(folds),
        rows=sum(len(fold.held_out) for fold in folds),
        is_sampled=folds[0].held_out.is_sampled,
        is_test=split.basis == TEST,
        cost_of_passing_everyone=cost_of_passing_everyone,
        cost_without_classifier=split.cost_without_classifier,
        **spreads,
    )


def _play_states(fold: Fold, *, solver: Solver) -> dict[str, DecidedRows]:
    """Find the strategy of each state on the training rows, and play it out on the held-out rows."""
    game = fold.training.game
    initial = evaluate(game)
    equilibrium = solver.solve(game)
    # The model's worst case need not be the worst on rows. A choice on the held-out rows would bias their figure.
    costliest = max(
        (worst_case(game, equilibrium, time_limit=solver.time_limit), equilibrium, initial),
        key=lambda strategy: on_rows(strategy, fold.training, fold.training, solver.seed).expected_cost,
    )
    return {
        state: play(strategy, fold.training, fold.held_out, solver.seed)
        for state, strategy in zip(STATES, (initial, equilibrium, costliest), strict=True)
    }
