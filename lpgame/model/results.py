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
from lpgame.model.passing import passing
from lpgame.model.quantities import InProfits, Money
from lpgame.model.read_only import ReadOnly, read_only
from lpgame.model.score_distribution import EARNINGS, GOOD, PLAYERS, UNMOVED, ScoreDistribution
from lpgame.model.stakes import Stakes
from lpgame.model.strategy import Strategy, all_observed_shares, all_scores, moved_share
from lpgame.runtime.deadline import Deadline
from lpgame.runtime.display import Displayed

Interval: TypeAlias = tuple[float, float]

CLOSED_GAP: InProfits = 1e-6  # a gap this small counts as a proof; it leaves room for the tolerances of solvers
BOUND_ROUNDING: InProfits = 1e-7  # how far rounding and the slack of a tie can put a gain above its bound
_SPEND_TOLERANCE: InProfits = 1e-3  # where the scores take too many values to be summed exactly
_AUC_ATOMS = 500  # the scores are condensed to about so many, which trades the AUC's accuracy for time
_AUC_TIE = 1e-9  # scores this close differ by rounding alone, and so tie


class Status(StrEnum):
    """How much a search has proven about its result. Each member equals its text.

    Attributes
    ----------
    OPTIMAL : "optimal"
        The bound proves that no strategy gains more, within 1e-6 of the profit.
    OPTIMAL_GIVEN_OTHERS : "optimal_given_others"
        The same proof for one attribute's best response, while the other attributes keep their moves. A strategy
        that changes those too may gain more.
    BEST_FOUND : "best_found"
        The search ran to its end, but a gap to the bound remains.
    TIME_LIMIT : "time_limit"
        The time limit cut the work short, and a gap remains.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.Status.OPTIMAL == "optimal"
    True
    """

    OPTIMAL = "optimal"
    OPTIMAL_GIVEN_OTHERS = "optimal_given_others"
    BEST_FOUND = "best_found"
    TIME_LIMIT = "time_limit"


class Ties(StrEnum):
    """Which strategies a result's ranges cover."""

    ALL = "all strategies that tie for the best gain"
    FOUND = "the strategies found within 1% of the best gain"


@dataclass(frozen=True, eq=False)
class Figures:
    """How well a classifier does. Every result that judges one, by the model or on rows, extends this.

    Attributes
    ----------
    expected_cost : float
        The mean cost of the classifier's mistakes, for each object that it judges.
    error : float
        The share of all objects that it gets wrong.
    miss_rate : float
        The share of the bad objects that pass.
    false_alarm_rate : float
        The share of the good objects that are blocked.
    """

    expected_cost: Money
    error: float
    miss_rate: float
    false_alarm_rate: float

    @staticmethod
    def of_rates(stakes: Stakes, miss_rate: float, false_alarm_rate: float) -> "Figures":
        """Work out the figures from the rates of the two mistakes.

        Parameters
        ----------
        stakes : Stakes
            The bad share and the costs of mistakes. A `Game` will do.
        miss_rate, false_alarm_rate : float
            The share of the bad objects that pass, and of the good ones that are blocked.

        Returns
        -------
        Figures
            The rates, with their error and expected cost.
        """
        return Figures(
            expected_cost=stakes.expected_cost(miss_rate, false_alarm_rate),
            error=stakes.error(miss_rate, false_alarm_rate),
            miss_rate=miss_rate,
            false_alarm_rate=false_alarm_rate,
        )


FIGURE_NAMES = tuple(each.name for each in fields(Figures))


@dataclass(frozen=True, eq=False)
class Evaluation(Figures, ReadOnly, Displayed):
    """A strategy's figures against the retrained classifier, as `evaluate` returns them.

    A figure that is not exact is the middle of a bracket that holds the true value.

    Attributes
    ----------
    expected_cost : float
        The mean cost of the classifier's mistakes, for each object that it judges.
    error : float
        The share of all objects that it gets wrong.
    miss_rate : float
        The share of the bad objects that pass.
    false_alarm_rate : float
        The share of the good objects that are blocked.
    game : Game
        The game that was played.
    strategy : tuple
        Each attribute's flow matrix or T, in the game's order. `flows` and `parameters` give them by name.
    gain : float
        The adversary's expected profit less costs, for each player.
    gain_bracket, error_bracket : tuple of float
        Where the true gain and error lie. The two ends are equal if the figure is exact.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> today = lg.evaluate(game)
    >>> round(today.miss_rate, 6), round(today.false_alarm_rate, 6), round(today.auc, 6)
    (0.3, 0.2, 0.75)
    """

    game: Game = field(repr=False)
    strategy: Strategy = field(repr=False)
    gain: Money
    gain_bracket: Interval = field(repr=False)
    error_bracket: Interval = field(repr=False)

    def __post_init__(self) -> None:
        vars(self)["strategy"] = read_only(tuple(self.strategy))

    def as_evaluation(self) -> "Evaluation":
        """Leave out anything that a search said about the strategy.

        Returns
        -------
        Evaluation
            The strategy and its figures alone.
        """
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
    def spend(self) -> Money:
        """What a player pays for the moves, on average. Under ``pay="on_pass"``, only those who pass pay."""
        game, scale = self.game, self.game.money_scale
        observed = all_observed_shares(game, self.strategy)
        paid_in_advance = sum(float(each.paid) for each in observed)
        if game.pay == "always" and not self.parameters:
            return paid_in_advance
        terms = []
        for each, part in zip(observed, game.parts, strict=True):
            forgone = each.shown * np.resize(part, len(each.shown)) - each.earnings
            terms.append(ScoreDistribution.of(each.log_ratio, each.shown, np.maximum(forgone, 0.0) / scale))
        paid_on_passing = np.mean(passing(terms, game.log_cutoff, _SPEND_TOLERANCE, Deadline()), axis=0)[EARNINGS]
        return paid_in_advance + float(paid_on_passing) * scale

    @cached_property
    def auc(self) -> float:
        """The chance that a bad object outscores a good one, ties counting half; good to about 1e-3."""
        scores = all_scores(self.game, self.strategy, _AUC_ATOMS)
        share = self.game.strategic_share
        bad = share * scores.weights[PLAYERS] + (1 - share) * scores.weights[UNMOVED]
        good_below = scores.below(scores.values - _AUC_TIE)[GOOD]
        good_below_or_tied = scores.below(scores.values + _AUC_TIE)[GOOD]
        return float(bad @ (good_below + good_below_or_tied) / 2)


@dataclass(frozen=True)
class CrossCheck:
    """What annealing found as a second opinion.

    Attributes
    ----------
    gain : float
        What annealing reached on its own, as `anneal` gives it with the same seed. It knows nothing of the search's
        answer. A time limit can cut it short.
    adopted : bool
        Whether the better of the two strategies, annealed or climbed, replaced the search's.
    climbed_gain : float
        What a hill climb from the search's answer reached. It is never below that answer, and so does not confirm it.
    """

    gain: Money
    adopted: bool
    climbed_gain: Money


@dataclass(frozen=True, eq=False)
class Result(Evaluation):
    """The best strategy that a search found, as an `Evaluation` with a bound on all strategies.

    Attributes
    ----------
    expected_cost : float
        The mean cost of the classifier's mistakes, for each object that it judges.
    error : float
        The share of all objects that it gets wrong.
    miss_rate : float
        The share of the bad objects that pass.
    false_alarm_rate : float
        The share of the good objects that are blocked.
    game : Game
        The game that was played.
    strategy : tuple
        Each attribute's flow matrix or T, in the game's order. `flows` and `parameters` give them by name.
    gain : float
        The adversary's expected profit less costs, for each player.
    gain_bracket, error_bracket : tuple of float
        Where the true gain and error lie. The two ends are equal if the figure is exact.
    gain_bound : float
        No strategy gains more than this.
    status : Status
        Whether the bound proves the strategy best.
    method : str
        The method that found it.
    rivals : tuple of Evaluation
        Other strategies that gain as much, or nearly. `error_range` and `expected_cost_range` cover them.
    ties : str
        Says in words which strategies the rivals stand for.
    check : CrossCheck or None
        After `solve(check=True)`: annealing's own `gain`, the `climbed_gain` of a hill climb from the search's answer,
        and whether either strategy was `adopted`.
    refine : callable or None
        Computes `discretisation_error`, if the game has continuous attributes.
    objective : float or None
        From a `Program`: the value of the model's objective, which may be one of your own.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> result = lg.solve(game)  # half pay 10, the classes coincide, and all pass
    >>> round(result.gain, 6), round(result.gain_bound, 3), str(result.status)
    (95.0, 95.0, 'optimal')
    """

    gain_bound: Money
    status: Status
    method: str
    rivals: tuple[Evaluation, ...] = field(default=(), repr=False)
    ties: Ties = field(default=Ties.FOUND, repr=False)
    check: CrossCheck | None = field(default=None, repr=False)
    refine: Callable[[Evaluation], float] | None = field(default=None, repr=False)
    objective: float | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        best: Evaluation,
        bound: Money,
        method: str,
        out_of_time: bool = False,
        rivals: Iterable[Evaluation] = (),
        **more: Any,
    ) -> "Result":
        """Make a result from a strategy and a bound, with the status that the bound earns it.

        Parameters
        ----------
        best : Evaluation
            The best strategy found.
        bound : float
            A proven bound on the gain of every strategy.
        method : str
            The method's name.
        out_of_time : bool, default False
            Whether a time limit cut the work short.
        rivals : iterable of Evaluation, default ()
            Strategies that gain as much, or nearly.
        **more
            Any of the fields `ties`, `check` and `refine`.

        Returns
        -------
        Result
            `best`, with its bound and status.

        Raises
        ------
        SolverError
            If `best` gains more than the bound, which would be a bug in lpgame.
        """
        check_bound(bound, best.gain_bracket[0], best.game)
        if bound - best.gain_bracket[0] <= CLOSED_GAP * best.game.money_scale:
            status = Status.OPTIMAL
        elif out_of_time:
            status = Status.TIME_LIMIT
        else:
            status = Status.BEST_FOUND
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
        """The least and the greatest expected cost among the strategies that `ties` names."""
        costs = [each.expected_cost for each in (self, *self.rivals)]
        return min(costs), max(costs)

    @cached_property
    def discretisation_error(self) -> Money:
        """An estimate of how much the bins of continuous attributes change the gain. It is found on first use."""
        return self.refine(self) if self.refine else 0.0

    @property
    def gap(self) -> InProfits:
        """How much more a strategy might gain, as a share of the profit."""
        return (self.gain_bound - self.gain) / self.game.money_scale


def check_bound(bound: Money, gain: Money, game: Game) -> None:
    """Refuse a bound that a strategy's `gain` disproves."""
    if not bound >= gain - BOUND_ROUNDING * max(game.money_scale, abs(gain)):
        raise SolverError(
            f"A strategy gains {gain:.10g}, above the bound of {bound:.10g} on all strategies. "
            "This is a bug in lpgame. Please report it with the game."
        )


def _axis(attribute: Attribute, name: str) -> "pd.Index[Any]":
    """The attribute's levels as an axis of a table. Labels that are tuples stay whole."""
    return pd.Index(attribute.levels, name=name, tupleize_cols=False)
