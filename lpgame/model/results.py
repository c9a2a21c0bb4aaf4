"""What a strategy leads to, and what a search can say about it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.attribute import Attribute
from lpgame.model.errors import SolverError
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.read_only import ReadOnly, read_only
from lpgame.model.score_distribution import GOOD, PLAYERS, UNMOVED
from lpgame.model.stakes import Stakes
from lpgame.model.strategy import Strategy, all_scores, moved_share

Interval: TypeAlias = tuple[float, float]

CLOSED_GAP = 1e-6  # as a share of the profit
BOUND_ROUNDING = 1e-7  # of the profit: how far rounding and the slack of a tie can put a gain above its bound
_AUC_ATOMS = 500
_AUC_TIE = 1e-9


class Status(StrEnum):
    OPTIMAL = "optimal"  # the bound proves that no strategy gains more
    BEST_FOUND = "best_found"
    TIME_LIMIT = "time_limit"


class Ties(StrEnum):
    """Which strategies a result's ranges cover."""

    ALL = "all strategies that tie for the best gain"
    FOUND = "the strategies found within 1% of the best gain"


@dataclass(frozen=True, eq=False)
class Figures:
    """How well a classifier does. Every result that judges one, by the model or on rows, extends this."""

    expected_cost: Money
    error: float
    miss_rate: float
    false_alarm_rate: float

    @staticmethod
    def of_rates(stakes: Stakes, miss_rate: float, false_alarm_rate: float) -> "Figures":
        expected_cost = stakes.expected_cost(miss_rate, false_alarm_rate)
        return Figures(expected_cost, stakes.error(miss_rate, false_alarm_rate), miss_rate, false_alarm_rate)


FIGURE_NAMES = tuple(each.name for each in fields(Figures))


@dataclass(frozen=True, eq=False)
class Evaluation(Figures, ReadOnly):
    """A strategy's figures against the retrained classifier.

    Where they are not exact, each is the middle of a bracket that holds the true value.
    """

    game: Game = field(repr=False)
    strategy: Strategy = field(repr=False)
    gain: Money
    gain_bracket: Interval = field(repr=False)
    error_bracket: Interval = field(repr=False)

    def __post_init__(self) -> None:
        vars(self)["strategy"] = read_only(tuple(self.strategy))

    def as_evaluation(self) -> "Evaluation":
        """The strategy and its figures, without anything that a search said about them."""
        return Evaluation(**{each.name: getattr(self, each.name) for each in fields(Evaluation)})

    @property
    def flows(self) -> Mapping[str, pd.DataFrame]:
        """For each attribute without a family: the share of players by true level (rows) and shown level."""
        return {
            attribute.name: pd.DataFrame(np.array(move), _axis(attribute, "true"), _axis(attribute, "shown"))
            for attribute, move in zip(self.game.attributes, self.strategy, strict=True)
            if attribute.family is None
        }

    @property
    def parameters(self) -> Mapping[str, float]:
        """T for each attribute with a family."""
        pairs = zip(self.game.attributes, self.strategy, strict=True)
        return {attribute.name: float(move) for attribute, move in pairs if attribute.family is not None}

    @property
    def moved(self) -> Mapping[str, float]:
        """For each attribute, the share of players that show another level than their own."""
        pairs = zip(self.game.attributes, self.strategy, strict=True)
        return {attribute.name: moved_share(attribute, move) for attribute, move in pairs}

    @cached_property
    def auc(self) -> float:
        """The chance that a bad object outscores a good one, ties counting half; good to about 1e-3."""
        scores = all_scores(self.game, self.strategy, _AUC_ATOMS)
        share = self.game.strategic_share
        bad = share * scores.weights[PLAYERS] + (1 - share) * scores.weights[UNMOVED]
        outscored = scores.below(scores.values - _AUC_TIE) + scores.below(scores.values + _AUC_TIE)
        return float(bad @ outscored[GOOD] / 2)


@dataclass(frozen=True)
class CrossCheck:
    """What annealing found, and whether that replaced the search's strategy."""

    gain: float
    adopted: bool


@dataclass(frozen=True, eq=False)
class Result(Evaluation):
    """The best strategy that a search found. No strategy gains more than `gain_bound`."""

    gain_bound: float
    status: Status
    method: str
    rivals: tuple[Evaluation, ...] = field(default=(), repr=False)
    ties: Ties = field(default=Ties.FOUND, repr=False)
    check: CrossCheck | None = field(default=None, repr=False)
    refine: Callable[[Evaluation], float] | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        best: Evaluation,
        bound: float,
        method: str,
        out_of_time: bool = False,
        rivals: Iterable[Evaluation] = (),
        **more: Any,
    ) -> "Result":
        """`best` with the status that `bound` earns it. `rivals` gain as much, or nearly."""
        check_bound(bound, best.gain_bracket[0], best.game)
        closed = bound - best.gain_bracket[0] <= CLOSED_GAP * best.game.money_scale
        unproven = Status.TIME_LIMIT if out_of_time else Status.BEST_FOUND
        status = Status.OPTIMAL if closed else unproven
        bound = max(bound, best.gain)  # they differ by rounding, or the gain is the middle of a bracket
        return cls(
            **vars(best.as_evaluation()),
            gain_bound=bound,
            status=status,
            method=method,
            rivals=tuple(rivals),
            **more,
        )

    @property
    def error_range(self) -> Interval:
        """The least and the greatest error among the strategies that `ties` names."""
        errors = [each.error for each in (self, *self.rivals)]
        return min(errors), max(errors)

    @property
    def expected_cost_range(self) -> Interval:
        costs = [each.expected_cost for each in (self, *self.rivals)]
        return min(costs), max(costs)

    @cached_property
    def discretisation_error(self) -> float:
        """An estimate of how much the bins of continuous attributes change the gain. It is found on first use."""
        return self.refine(self) if self.refine else 0.0

    @property
    def gap(self) -> float:
        """How much more a strategy might gain, as a share of the profit."""
        return (self.gain_bound - self.gain) / self.game.money_scale


def check_bound(bound: float, gain: float, game: Game) -> None:
    """Refuse a bound that a strategy's `gain` disproves."""
    if not bound >= gain - BOUND_ROUNDING * max(game.money_scale, abs(gain)):
        raise SolverError(
            f"A strategy gains {gain:.10g}, above the bound of {bound:.10g} on all strategies. "
            "This is a bug in lpgame. Please report it with the game."
        )


def _axis(attribute: Attribute, name: str) -> "pd.Index[Any]":
    return pd.Index(attribute.levels, name=name, tupleize_cols=False)
