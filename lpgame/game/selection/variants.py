"""A variant of a game, such as a subset of its attributes, and the trial that solves and measures it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeAlias

from lpgame.evidence.paired import standard_deviation
from lpgame.evidence.split import HELD_OUT, MODEL, TEST, TRAINING, Fold
from lpgame.game.on_rows import play
from lpgame.game.selection.bait import Bait, find_bait
from lpgame.game.selection.mistakes import Mistakes
from lpgame.game.solve import Solver
from lpgame.game.worst_case import worst_case
from lpgame.model.costs import fixed
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.results import Evaluation, Status
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import Check

_Measure: TypeAlias = Callable[[Evaluation], Mistakes]


@dataclass(frozen=True, eq=False)
class Variant:
    """A change to a game.

    Attributes
    ----------
    names : tuple of str
        The attributes that are kept.
    checks : tuple of Check
        The checks that are bought.
    held_fixed : frozenset of str
        The attributes on which no move is allowed.
    """

    names: tuple[str, ...]
    checks: tuple[Check, ...] = ()
    held_fixed: frozenset[str] = frozenset()

    def without(self, names: Collection[str]) -> "Variant":
        """Drop these attributes, and the checks that then have nothing left to verify."""
        kept = tuple(name for name in self.names if name not in names)
        checks = tuple(check for check in self.checks if any(name in kept for name in check.attributes))
        return replace(self, names=kept, checks=checks)

    def holding_fixed(self, names: frozenset[str]) -> "Variant":
        """Forbid all moves on these attributes."""
        return replace(self, held_fixed=self.held_fixed | names)

    def of(self, game: Game, fold: Fold | None, cost_factor: float) -> Game:
        """Return the changed game, with all its costs of faking times `cost_factor`."""
        for check in self.checks:
            game = check.applied(game, fold.training.binnings if fold else None)
        game = game.subset(self.names)
        if cost_factor != 1:
            game = game.scaled(cost_factor)
        return game.with_costs({name: fixed() for name in game.names if name in self.held_fixed})


@dataclass(frozen=True, eq=False)
class Outcome:
    """All that is reported about a variant.

    Attributes
    ----------
    initial, equilibrium, worst_case : Mistakes
        The classifier's figures in the three states, by the model or on rows.
    gain, gain_bound, status
        What the solver says of the equilibrium.
    by_model : Mistakes or None
        The model's figures for the equilibrium, if the others come from rows.
    by_fold : tuple of Mistakes
        The equilibrium's figures in each held-out fold, if the others are pooled over those.
    is_tested : bool
        Whether the figures come from a test table.
    """

    initial: Mistakes
    equilibrium: Mistakes
    worst_case: Mistakes
    gain: Money
    gain_bound: Money
    status: Status
    by_model: Mistakes | None = None
    by_fold: tuple[Mistakes, ...] = ()
    is_tested: bool = False

    @property
    def basis(self) -> str:
        """Where the figures of the three states come from."""
        if self.by_model is None:
            return MODEL
        if self.is_tested:
            return TEST
        return HELD_OUT if self.by_fold else TRAINING

    def columns(self) -> dict[str, Any]:
        """Flatten the outcome into the columns that the DataFrames of selections and plans share."""
        columns: dict[str, Any] = {
            "expected_cost": self.equilibrium.expected_cost,
            "error": self.equilibrium.error,
            "initial_expected_cost": self.initial.expected_cost,
            "initial_error": self.initial.error,
            "worst_expected_cost": self.worst_case.expected_cost,
            "worst_error": self.worst_case.error,
            "gain": self.gain,
            "gain_bound": self.gain_bound,
            "status": self.status,
        }
        if self.by_model is not None:
            columns["model_expected_cost"] = self.by_model.expected_cost
            columns["model_error"] = self.by_model.error
            columns["expected_cost_sd"] = standard_deviation([fold.expected_cost for fold in self.by_fold])
            columns["error_sd"] = standard_deviation([fold.error for fold in self.by_fold])
        columns["basis"] = self.basis
        return columns


@dataclass(frozen=True, eq=False)
class Trial:
    """A variant's outcome, with what its score needs.

    `today` has the initial figures of the attributes that cannot be erased.
    """

    outcome: Outcome
    bait: Bait
    today: Mistakes


def run_trial(
    variant: Variant,
    *,
    game: Game,
    fold: Fold | None,
    solver: Solver,
    cost_factor: float,
    worse_end: bool,
    for_score_only: bool,
) -> Trial:
    """Solve a variant of the game, and measure its three states on the held-out rows of a fold, or by the model.

    With `worse_end`, the equilibrium's figures are those of the worst of the strategies that tie for the best gain.
    A score needs no worst case. So `for_score_only` saves that search, and lets the equilibrium stand in for it.
    """
    game = variant.of(game, fold, cost_factor)
    result = solver.solve(game)
    initial = evaluate(game)
    equilibria: list[Evaluation] = [result, *result.rivals] if worse_end else [result]

    @cache
    def figures_on(rows: Applicants | None, strategy: Evaluation) -> Mistakes:
        if fold is None or rows is None:
            return _by_model(strategy)
        return Mistakes.of_rows(play(strategy, fold.training, rows, solver.seed))

    measure, on_training = partial(figures_on, fold and fold.held_out), partial(figures_on, fold and fold.training)

    costliest = equilibria
    if not for_score_only:
        # The model's worst case need not be the worst on rows, nor worse than every equilibrium that ties.
        costliest = max(
            ([worst_case(game, result, time_limit=solver.time_limit)], equilibria, [initial]),
            key=lambda strategies: max(on_training(each).expected_cost for each in strategies),
        )
    outcome = Outcome(
        initial=measure(initial),
        equilibrium=_worst_of(equilibria, choose_by=on_training, report=measure),
        worst_case=_worst_of(costliest, choose_by=on_training, report=measure),
        gain=result.gain,
        gain_bound=result.gain_bound,
        status=result.status,
        by_model=_worst_of(equilibria, choose_by=_by_model, report=_by_model) if fold else None,
    )

    bait = find_bait(result)
    today = outcome.initial
    lasting = [name for name in game.names if name not in bait.erasable]
    if bait.erasable and lasting:
        # Correlated columns can do harm today, so the erasable ones could make today's figure too high a floor.
        today = measure(evaluate(game.subset(lasting)))
    return Trial(outcome, bait=bait, today=today)


def _worst_of(strategies: Sequence[Evaluation], choose_by: _Measure, report: _Measure) -> Mistakes:
    """Return the figures of the costliest strategy, but with the error of the one that causes most errors."""
    costliest = max(strategies, key=lambda each: choose_by(each).expected_cost)
    most_errors = max(strategies, key=lambda each: choose_by(each).error)
    return report(costliest).with_error_of(report(most_errors))


def _by_model(strategy: Evaluation) -> Mistakes:
    return Mistakes.of_model(strategy.game, strategy)
