"""A variant of a game, such as a subset of its attributes, and the trial that solves and measures it.

A classifier's figures in a form that can be pooled over folds, without keeping the rows.

The cost and the error each have a part from the bad rows and a part from the good ones. Over all folds together,

    a class's part = the mean of its part in each fold, weighted by the weight of that class in the fold.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from lpgame.evidence.figures import DecidedRows
from lpgame.evidence.paired import standard_deviation
from lpgame.evidence.set_search import Score
from lpgame.evidence.split import HELD_OUT, MODEL, TEST, TRAINING, Fold
from lpgame.game.on_rows import play
from lpgame.game.selection.bait import Bait, find_bait
from lpgame.game.solve import Solver
from lpgame.game.worst_case import worst_case
from lpgame.model.costs import fixed
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Money
from lpgame.model.results import Evaluation, Figures, Status
from lpgame.model.stakes import Stakes
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import Check
from lpgame.tables.columns.book import or_ones


@dataclass(frozen=True)
class Part:
    """What the mistakes on one class add to the cost and to the error, and the `weight` of its rows."""

    cost: Money
    error: float
    weight: float = 1.0


@dataclass(frozen=True)
class Mistakes:
    """The expected cost and the error of a classifier, by class."""

    bad: Part
    good: Part

    @classmethod
    def of_model(cls, stakes: Stakes, figures: Figures) -> "Mistakes":
        """The mistakes by the model's own figures."""
        missed, blocked = figures.miss_rate, figures.false_alarm_rate
        return cls(
            bad=Part(stakes.expected_cost(missed, 0.0), stakes.error(missed, 0.0)),
            good=Part(stakes.expected_cost(0.0, blocked), stakes.error(0.0, blocked)),
        )

    @classmethod
    def of_rows(cls, rows: DecidedRows) -> "Mistakes":
        """The mistakes of a decision on each row."""
        stakes, is_bad = rows.stakes, rows.is_bad

        def part(in_class: Booleans, cost_of_all: Money, share: float) -> Part:
            own, mistakes = rows.book.take(in_class), (rows.passes == is_bad)[in_class]
            weight = float(or_ones(own.weights, len(mistakes)).sum())
            return Part(cost_of_all * own.mean_loss(mistakes), share * own.mean(mistakes), weight)

        return cls(
            bad=part(is_bad, stakes.miss_weight, stakes.bad_share),
            good=part(~is_bad, stakes.false_alarm_weight, 1 - stakes.bad_share),
        )

    @classmethod
    def pooled(cls, folds: Sequence["Mistakes"]) -> "Mistakes":
        """The mistakes on all these folds' rows together."""
        return cls(_pooled([fold.bad for fold in folds]), _pooled([fold.good for fold in folds]))

    @staticmethod
    def greatest(among: Sequence["Mistakes"]) -> "Mistakes":
        """The greatest cost, with the greatest error."""
        return max(among, key=lambda each: each.expected_cost).with_error_of(max(among, key=lambda each: each.error))

    @property
    def expected_cost(self) -> Money:
        return self.bad.cost + self.good.cost

    @property
    def error(self) -> float:
        return self.bad.error + self.good.error

    def with_error_of(self, other: "Mistakes") -> "Mistakes":
        """This cost, with the error of other mistakes on the same rows."""
        return Mistakes(replace(self.bad, error=other.bad.error), replace(self.good, error=other.good.error))


def _pooled(parts: Sequence[Part]) -> Part:
    weights = [part.weight for part in parts]
    return Part(
        cost=float(np.average([part.cost for part in parts], weights=weights)),
        error=float(np.average([part.error for part in parts], weights=weights)),
        weight=sum(weights),
    )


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
        checks = tuple(check for check in self.checks if not all(name in names for name in check.attributes))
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
class Trial:
    """All that is known of a variant once it is solved and measured.

    Attributes
    ----------
    initial, equilibrium, worst_case : Mistakes
        The classifier's figures in the three states, by the model or on rows.
    gain, gain_bound, status
        What the solver says of the equilibrium.
    bait : Bait
        The bait that the equilibrium uses.
    scores, plain_gain
        The figures and the adversary's gain without any credit for noise or bait. `run_trial` does not remove that
        credit yet. It gives the greater of the equilibrium's figures and today's, and `scoring.py` goes on from there.
    by_model : Mistakes or None
        The model's figures for the equilibrium, if the others come from rows.
    folds : tuple of Trial
        The trial on each held-out fold, if the figures are pooled over those.
    is_tested : bool
        Whether the figures come from a test table.
    """

    initial: Mistakes
    equilibrium: Mistakes
    worst_case: Mistakes
    gain: Money
    gain_bound: Money
    status: Status
    bait: Bait
    scores: Mistakes
    plain_gain: Money
    by_model: Mistakes | None = None
    folds: tuple["Trial", ...] = ()
    is_tested: bool = False

    def pooled_over(self, folds: Sequence["Trial"]) -> "Trial":
        """This trial with the states and the scores of all the held-out rows of these trials together."""
        return replace(
            self,
            initial=Mistakes.pooled([fold.initial for fold in folds]),
            equilibrium=Mistakes.pooled([fold.equilibrium for fold in folds]),
            worst_case=Mistakes.pooled([fold.worst_case for fold in folds]),
            scores=Mistakes.pooled([fold.scores for fold in folds]),
            folds=tuple(folds),
        )

    def score_by(self, criterion: str) -> Score:
        """The trial as a search over sets takes it."""
        return Score(
            getattr(self.scores, criterion),
            self.columns(),
            by_fold=tuple(getattr(fold.scores, criterion) for fold in self.folds),
            results=self.folds,
            pool=lambda trials: self.pooled_over(trials).score_by(criterion),
        )

    @property
    def basis(self) -> str:
        """Where the figures of the three states come from."""
        if self.by_model is None:
            return MODEL
        if self.is_tested:
            return TEST
        return HELD_OUT if self.folds else TRAINING

    def columns(self) -> dict[str, Any]:
        """Flatten the trial into the columns that the DataFrames of selections and plans share."""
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
            columns["expected_cost_sd"] = standard_deviation([fold.equilibrium.expected_cost for fold in self.folds])
            columns["error_sd"] = standard_deviation([fold.equilibrium.error for fold in self.folds])
        columns["basis"] = self.basis
        return columns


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
    bait = find_bait(result)
    lasting = [name for name in game.names if name not in bait.erasable]
    # Correlated columns can do harm today, so the erasable ones could make today's figure too high a floor.
    today = evaluate(game.subset(lasting)) if bait.erasable and lasting else initial
    equilibrium = _worst_of(equilibria, choose_by=on_training, report=measure)
    return Trial(
        initial=measure(initial),
        equilibrium=equilibrium,
        worst_case=_worst_of(costliest, choose_by=on_training, report=measure),
        gain=result.gain,
        gain_bound=result.gain_bound,
        status=result.status,
        bait=bait,
        scores=Mistakes.greatest([equilibrium, measure(today)]),
        plain_gain=result.gain,
        by_model=_worst_of(equilibria, choose_by=_by_model, report=_by_model) if fold else None,
    )


def _worst_of(strategies: Sequence[Evaluation], choose_by: _Measure, report: _Measure) -> Mistakes:
    """Return the figures of the costliest strategy, but with the error of the one that causes most errors."""
    costliest = max(strategies, key=lambda each: choose_by(each).expected_cost)
    most_errors = max(strategies, key=lambda each: choose_by(each).error)
    return report(costliest).with_error_of(report(most_errors))


def _by_model(strategy: Evaluation) -> Mistakes:
    return Mistakes.of_model(strategy.game, strategy)
