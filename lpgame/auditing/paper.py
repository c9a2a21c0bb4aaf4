"""The audit's sections on the paper's game. They need nothing from the others, so they can run beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lpgame.auditing.plan import Plan, best_plan
from lpgame.evidence.figures import DecidedRows
from lpgame.evidence.split import TEST, Fold, Split
from lpgame.game.bounds.least import compile_priced_bound
from lpgame.game.on_rows import Spread, on_rows, play, spread_over
from lpgame.game.selection.scoring import VariantEvaluator
from lpgame.game.solve import Solver
from lpgame.game.worst_case import worst_case
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.results import Evaluation
from lpgame.model.strategy import moved_share, observed_shares
from lpgame.runtime.workers import Workers
from lpgame.tables.checks import as_checks

STATES = ("initial", "equilibrium", "worst_case")

_MOST_MOVES = 3  # for each attribute, so that they fit one sentence of the report
_LEAST_SHARE = 0.002  # of the players: a rarer move is not worth the reader's time
_CLEARLY_RISKIER = 0.2  # in log-likelihood ratio, about 22% on the odds: a smaller rise is not called giving up
_WORTH_DIGITS = 9  # so that an attribute that saves nothing is worth 0, and not a rounding error
_RANK_DIGITS = 6  # attributes that agree to so many digits share a rank, whatever the solver's rounding

_QUICK_EFFORT = 0.3  # the folds, the plan and the stress test need many solves, so each searches less
_PLAN_FINALISTS = 2  # the coordinated plan is shown only as a curve, whose sets go to the folds in any case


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


@dataclass(frozen=True)
class Alone:
    """A classifier on one attribute, by the model.

    Attributes
    ----------
    worth : float
        The share that it saves of the cost without a classifier.
    error, expected_cost, auc : float
        Its figures, as in `Evaluation`.
    rank : int
        Its place among the attributes, from 1, by worth and then by AUC. Equal attributes share a rank.
    """

    worth: float
    error: float
    expected_cost: Money
    auc: float
    rank: int


@dataclass(frozen=True)
class Fake:
    """One move of the equilibrium.

    Attributes
    ----------
    true, shown : str
        The level that the players have, and the one that they show.
    share : float
        The share of all players who make the move.
    cost : float
        What it costs each of them.
    gives_up : bool
        Whether the level shown counts against them and looks clearly riskier than the true one, after retraining.
    """

    true: str
    shown: str
    share: float
    cost: Money
    gives_up: bool


@dataclass(frozen=True)
class AttributeAudit:
    """What an audit says about one attribute.

    Attributes
    ----------
    name : str
        The attribute.
    is_free : bool
        Whether it has several levels and costs nothing to fake.
    before, after : Alone
        The classifier on this attribute alone, with no moves and at its own equilibrium.
    moved : float
        The share of the players who fake it at the equilibrium of the whole game.
    largest_moves : tuple of Fake
        The commonest moves there, at most three.
    """

    name: str
    is_free: bool
    before: Alone
    after: Alone
    moved: float
    largest_moves: tuple[Fake, ...]


def audit_attributes(equilibrium: Evaluation, solver: Solver, workers: Workers) -> tuple[AttributeAudit, ...]:
    """Solve each attribute alone, and describe its moves in the `equilibrium` of the whole game."""
    game = equilibrium.game
    solved = workers.map("Attributes alone", partial(_before_and_after, solver, game), game.names)
    before = _ranked([initial for initial, _ in solved])
    after = _ranked([adapted for _, adapted in solved])
    return tuple(
        AttributeAudit(
            name=attribute.name,
            is_free=attribute.is_free and attribute.size > 1,
            before=before[index],
            after=after[index],
            moved=moved_share(attribute, equilibrium.strategy[index]),
            largest_moves=_largest_moves(equilibrium, index),
        )
        for index, attribute in enumerate(game.attributes)
    )


def _before_and_after(solver: Solver, game: Game, name: str) -> tuple[Evaluation, Evaluation]:
    alone = game.subset([name])
    return evaluate(alone), solver.solve(alone)


def _ranked(results: Sequence[Evaluation]) -> list[Alone]:
    merits = [(round(_worth(result), _RANK_DIGITS), round(result.auc, _RANK_DIGITS)) for result in results]
    ranked = []
    for result, merit in zip(results, merits, strict=True):
        better = [other for other in merits if other > merit]
        ranked.append(
            Alone(
                worth=_worth(result),
                error=result.error,
                expected_cost=result.expected_cost,
                auc=result.auc,
                rank=len(better) + 1,
            )
        )
    return ranked


def _worth(result: Evaluation) -> float:
    saving = 1 - result.expected_cost / result.game.cost_without_classifier
    return round(saving, _WORTH_DIGITS) + 0.0  # adding 0.0 turns -0.0 into 0.0


def _largest_moves(equilibrium: Evaluation, index: int) -> tuple[Fake, ...]:
    attribute = equilibrium.game.attributes[index]
    log_ratio = observed_shares(equilibrium.game, index, equilibrium.strategy[index]).log_ratio
    flows = np.array(equilibrium.strategy[index])
    np.fill_diagonal(flows, 0.0)  # staying put is no move
    moves = []
    for cell in np.argsort(-flows, axis=None, kind="stable")[:_MOST_MOVES]:
        true, shown = divmod(int(cell), attribute.size)
        if flows[true, shown] >= _LEAST_SHARE:
            move = Fake(
                true=str(attribute.levels[true]),
                shown=str(attribute.levels[shown]),
                share=float(flows[true, shown]),
                cost=float(attribute.move_costs[true, shown]),
                gives_up=bool(log_ratio[shown] > max(log_ratio[true], 0) + _CLEARLY_RISKIER),
            )
            moves.append(move)
    return tuple(moves)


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
    return best_plan(evaluator, as_checks(scenario.checks, scenario), scenario.budget, _PLAN_FINALISTS)


@dataclass(frozen=True, eq=False)
class PlanToCome:
    """All that the coordinated plan needs, until it is read. It has no progress bar, which could not be pickled."""

    split: Split
    solver: Solver
    n_jobs: int | None

    @cached_property
    def plan(self) -> Plan:
        return coordinated_plan(self.split, self.solver, Workers(self.n_jobs))
