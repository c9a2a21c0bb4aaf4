"""`solve`: picks the route to the equilibrium that fits the game."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias

from lpgame.equilibrium.annealing.anneal import annealed
from lpgame.equilibrium.canonical import in_order_of, in_profits, in_standard_order
from lpgame.equilibrium.joint import gain_bound, joint_equilibrium, rivals_of
from lpgame.equilibrium.per_attribute import Memo, heuristic_response, heuristic_strategy
from lpgame.equilibrium.resolution import coarse, discretisation_error
from lpgame.equilibrium.search.starts import Starts
from lpgame.milp.best_response import best_response
from lpgame.milp.ties import extreme_equilibria
from lpgame.model.errors import check_choice, check_number, check_whole_number
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.results import CLOSED_GAP, CrossCheck, Result, Status, Ties
from lpgame.model.strategy import Move
from lpgame.runtime.deadline import Deadline

Method: TypeAlias = Literal["joint", "per_attribute"]


def solve(
    game: Game,
    method: Method = "joint",
    *,
    time_limit: float | None = None,
    seed: int = 0,
    effort: float = 1.0,
    ties: bool = False,
    check: bool = False,
) -> Result:
    """The adversary's strategy of greatest gain against a classifier that retrains, with a bound on that gain.

    `method="per_attribute"` is the paper's heuristic, which is often far from the equilibrium. `effort`
    multiplies the work of the joint search; below 1 it also settles for the simple bound. Only `time_limit`,
    in seconds, makes the answer depend on the clock. With one attribute, `ties` finds the range of error and
    expected cost over all equilibria. `check` also anneals, and adopts any better strategy.

    >>> from lpgame import Attribute, Game, flat
    >>> home = Attribute("home", good=[20, 80], bad=[70, 30], cost=flat(10))
    >>> result = solve(Game([home], profit=100))  # half of the bad objects move, and then all pass
    >>> round(result.gain, 6), str(result.status)
    (95.0, 'optimal')
    """
    return Solver(method, time_limit, seed, effort, ties, check).solve(checked_game(game))


@dataclass(frozen=True, eq=False)
class Solver:
    """The settings of `solve`. Games that go through one Solver share its solved attributes."""

    method: Method = "joint"
    time_limit: float | None = None
    seed: int = 0
    effort: float = 1.0
    ties: bool = False
    check: bool = False
    _memo: Memo = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("joint", "per_attribute"))
        check_number("effort", self.effort, "(0, inf)")
        check_whole_number("seed", self.seed, 0)

    def solve(self, game: Game, hint: Mapping[str, Move] | None = None) -> Result:
        """`hint` holds allowed moves of some attributes, as a further start for the joint search."""
        deadline = Deadline(self.time_limit)
        memo = self._memo if self.time_limit is None else {}
        if len(game.attributes) == 1 and game.attributes[0].family is None:
            result = _alone(game, self.method, self.ties, deadline)
        elif self.method == "joint" or len(game.attributes) == 1:
            joint = joint_equilibrium(in_standard_order(game), self.seed, self.effort, deadline, hint or {}, memo)
            result = replace(in_order_of(game, joint), method=self.method)
        else:
            starts = Starts(coarse(standard := in_profits(game)))
            best = evaluate_strategy(game, heuristic_strategy(standard, starts.game, deadline, memo))
            bound = gain_bound(starts, self.effort, deadline) / standard.money_scale * game.money_scale
            result = Result.of(best, bound, self.method, deadline.was_hit)
        if self.check:
            result = _checked(result, self.seed, deadline)
        if any(attribute.rebin for attribute in game.attributes):
            again = replace(self, ties=False, check=False)
            result = replace(result, refine=partial(discretisation_error, solve=again.solve))
        return result


def _alone(game: Game, method: Method, ties: bool, deadline: Deadline) -> Result:
    answer = best_response(heuristic_response(game, 0), deadline)
    best = evaluate_strategy(game, [answer.flows])
    result = Result.of(best, answer.bound, method, deadline.was_hit)
    if not ties or result.status != Status.OPTIMAL:
        return result
    rivals, proven = extreme_equilibria(best, deadline)
    return Result.of(best, answer.bound, method, rivals=rivals, ties=Ties.ALL if proven else Ties.FOUND)


def _checked(result: Result, seed: int, deadline: Deadline) -> Result:
    """Anneal from a random start, and climb from the result's own strategy."""
    game = result.game
    runs = (annealed(game, seed, deadline), annealed(game, seed, deadline, result.strategy, hill_climb=True))
    other = max(runs, key=lambda run: run.gain)
    if other.gain_bracket[0] <= result.gain_bracket[1] + CLOSED_GAP * game.money_scale:
        return replace(result, check=CrossCheck(other.gain, adopted=False))
    rivals, check = rivals_of(other, [result]), CrossCheck(other.gain, adopted=True)
    return Result.of(other, result.gain_bound, result.method, deadline.was_hit, rivals, check=check)
