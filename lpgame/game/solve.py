"""`solve`, which picks the route to the equilibrium that fits the game, and keeps it to the time limit."""

import logging
import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias

from lpgame.game.annealing.anneal import annealed
from lpgame.game.bounds.least import gain_bound
from lpgame.game.budget import best_within_budget
from lpgame.game.canonical import in_order_of, in_profits, in_standard_order
from lpgame.game.joint import joint_equilibrium
from lpgame.game.milp.best_response import best_response
from lpgame.game.milp.ties import extreme_equilibria
from lpgame.game.per_attribute import SolvedMoves, heuristic_response, heuristic_strategy
from lpgame.game.resolution import coarse, discretisation_error
from lpgame.game.rivals import rivals_of
from lpgame.game.search.starts import Starts
from lpgame.game.whole.formulation import check_listable, check_paid_flows
from lpgame.game.whole.proof import proven
from lpgame.model.errors import LpgameError, check_choice, check_number, check_whole_number
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import Money
from lpgame.model.results import CLOSED_GAP, CrossCheck, Result, Status, Ties
from lpgame.runtime.deadline import Deadline
from lpgame.solvers import bilinear
from lpgame.solvers.request import Request

logger = logging.getLogger(__name__)

Method: TypeAlias = Literal["joint", "per_attribute"]

# Rough times to finish a step that is under way, and to score what was found. They matter only in very large games.
_SECONDS_PER_ATTRIBUTE = 1e-3
_SECONDS_PER_MOVE = 5e-8
_SEARCHING_SHARE = 0.4  # of a time limit, for the plain search where a budget or a solver follows it
_PRICED_SHARE = 0.1  # of what is left, for each of the games that a budget's search solves
_PRICED_EFFORT = 0.95  # at most, on each of them: from an effort of 1, most of the time goes into tighter bounds
_MOST_KEPT_BACK = 0.5  # of the limit, so that the search gets its turn


def solve(
    game: Game,
    method: Method = "joint",
    *,
    time_limit: float | None = None,
    seed: int = 0,
    effort: float = 1.0,
    ties: bool = False,
    check: bool = False,
    solver: str = "highs",
    budget: Money | None = None,
) -> Result:
    """Find the coordinated adversary's strategy of greatest gain against a classifier that retrains.

    The gain is what the passing objects earn, less the cost of the moves. An object passes when the product of
    ``seen[j] / good[j]`` over its levels j is at most ``game.threshold``, where ``seen`` holds the bad class's shares
    after the moves. One attribute is solved exactly, unless it has very many moves that form no ladder. Several are
    searched, and the gain is bounded from above.

    Parameters
    ----------
    game : Game
        The game to solve.
    method : {"joint", "per_attribute"}, default "joint"
        "joint" searches all attributes together. "per_attribute" is the paper's heuristic, which solves each alone
        and is often far from the equilibrium.
    time_limit : float, optional
        Seconds for the whole call, after which the best strategy so far is returned with its bound. Without it, the
        answer does not depend on the clock.
    seed : int, default 0
        Fixes the random starts.
    effort : float, default 1.0
        Multiplies the work of the joint search. Below 1, the priced bound is left out too, which can widen the gap.
        With one attribute it multiplies the work of the MILP, unless a `time_limit` takes the place of that count.
    ties : bool, default False
        With one attribute, also find the ranges of error and expected cost over all equilibria.
    check : bool, default False
        Also run simulated annealing, and a hill climb from the answer, and adopt a strategy that is surely better.
        ``result.check`` has the gain of each, or is None if the time limit leaves no time for them.
    solver : {"highs", "scip", "gurobi"}, default "highs"
        SCIP or Gurobi then gets the model of the whole game, and starts from the search's answer. The better strategy
        and the lesser bound count. That proves games of up to about 30 combinations of levels. Without a `time_limit`
        its nodes are counted, and `effort` multiplies the count.
    budget : float, optional
        The most that a player may pay for the moves of all attributes, on average: a cap on ``result.spend``.

    Returns
    -------
    Result
        The strategy, its gain and the classifier's figures. No strategy gains more than ``gain_bound``, and
        ``status`` is "optimal" where the gain reaches that.

    Raises
    ------
    LpgameError
        If `game` is not a Game, or a setting is out of its range. A `budget` or another `solver` needs flows that are
        always paid for, and the solver at most 20,000 combinations of levels.
    SolverError
        If the solver fails, or a strategy disproves the bound.

    See Also
    --------
    evaluate : Score a strategy of your own.
    worst_case : The strategy that costs the defender most.

    Notes
    -----
    Past 50 levels, one attribute whose cost is no ladder starts from a rounded relaxation. HiGHS then gets the MILP
    twice. The first has only the 16 cheapest moves out of each level and those in use, and finds good flows quickly.
    The second is the whole program, and gives the bound. On a grid, HiGHS gets the network of neighbours once instead.
    The paper's heuristic keeps to the rounded relaxation past 10,000 moves, as of 100 levels.

    Among several attributes, the search leaves out a matrix of over 200 levels and, with ``pay="on_pass"``, any cost on
    over 50. Such an attribute takes its best move alone, mimics the good class or stays put. The bound still covers all
    its moves, but can be very loose.

    Building the game, scoring one strategy, and compiling after an install cannot be cut short by `time_limit`.

    Examples
    --------
    Half of the bad objects pay 10 to move to the second level. The classes then look alike, and all earn 100.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> result = lg.solve(lg.Game([home], profit=100))
    >>> round(result.gain, 6), str(result.status)
    (95.0, 'optimal')
    """
    search = Solver(method, time_limit=time_limit, seed=seed, effort=effort, ties=ties, check=check)
    game = checked_game(game)
    check_choice("solver", solver, ("highs", *bilinear.PACKAGES))
    if solver == "highs" and budget is None:
        return search.solve(game)
    if method != "joint" or (budget is not None and (ties or check)):
        raise LpgameError('A budget or another solver needs method="joint", and a budget goes without ties and check.')
    check_paid_flows(game, "A budget" if solver == "highs" else "The model of the whole game")
    limit = math.inf if budget is None else check_number("budget", budget, "[0, inf]")
    if solver != "highs":  # these fail now, and not after the search
        check_listable(game)
        bilinear.package_of(solver)

    deadline = search_deadline(game, time_limit)
    result = replace(search, time_limit=_part_of(deadline, _SEARCHING_SHARE)).solve(game)
    if result.spend > limit:

        def solve_priced(priced: Game) -> Result:
            seconds = _part_of(deadline, _PRICED_SHARE)
            return Solver(time_limit=seconds, seed=seed, effort=min(effort, _PRICED_EFFORT)).solve(priced)

        result = best_within_budget(result, limit, solve_priced, effort=effort, deadline=deadline)
    if solver == "highs":
        return result
    request = Request(solver, time_limit, options={}, greatest_objective=1.0, tee=False)
    return replace(proven(result, request, budget=limit, effort=effort, deadline=deadline), check=result.check)


def _part_of(deadline: Deadline, share: float) -> float | None:
    """A share of the time that is left, or None if there is no limit."""
    return None if deadline.remaining == math.inf else share * deadline.remaining


@dataclass(frozen=True, eq=False)
class Solver:
    """The settings of `solve`. Games that go through one Solver share the moves that the heuristic has found."""

    method: Method = "joint"
    time_limit: float | None = None
    seed: int = 0
    effort: float = 1.0
    ties: bool = False
    check: bool = False
    _solved: SolvedMoves = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("joint", "per_attribute"))
        check_number("effort", self.effort, "(0, inf)")
        check_whole_number("seed", self.seed, 0)

    def solve(self, game: Game) -> Result:
        """Solve the game."""
        logger.info("Solving a game of %d attributes by the method %r", len(game.attributes), self.method)
        deadline = search_deadline(game, self.time_limit)
        solved = self._solved if self.time_limit is None else {}  # a move that was cut short must not be used again
        is_single = len(game.attributes) == 1
        if is_single and game.attributes[0].family is None:
            result = self._by_milp(game, deadline)
        elif is_single or self.method == "joint":
            ordered = in_standard_order(game)
            result = joint_equilibrium(ordered, seed=self.seed, effort=self.effort, deadline=deadline, solved=solved)
            result = replace(in_order_of(game, result), method=self.method)
        else:
            result = self._by_heuristic(game, deadline, solved)

        if self.check and not deadline.passed():
            result = self._cross_checked(result, deadline)
        if any(attribute.rebin for attribute in game.attributes):
            plain_solver = replace(self, ties=False, check=False)
            result = replace(result, refine=partial(discretisation_error, solve=plain_solver.solve))
        logger.info("The gain is %.8g and its bound %.8g: %s", result.gain, result.gain_bound, result.status)
        return result

    def _by_milp(self, game: Game, deadline: Deadline) -> Result:
        """Solve a game of one attribute, whose best response is the equilibrium."""
        answer = best_response(heuristic_response(game, 0), deadline, effort=self.effort)
        best = evaluate_strategy(game, [answer.flows])
        result = Result.of(best, answer.bound, self.method, out_of_time=deadline.was_hit)
        if not self.ties or result.status != Status.OPTIMAL:
            return result
        rivals, is_proven = extreme_equilibria(best, deadline)
        return Result.of(best, answer.bound, self.method, rivals=rivals, ties=Ties.ALL if is_proven else Ties.FOUND)

    def _by_heuristic(self, game: Game, deadline: Deadline, solved: SolvedMoves) -> Result:
        """Solve each attribute alone, and score the moves together in the whole game."""
        rescaled = in_profits(game)
        coarse_game = coarse(rescaled)
        best = evaluate_strategy(game, heuristic_strategy(rescaled, coarse_game, deadline, solved), deadline)
        bound_in_profits = gain_bound(Starts(coarse_game), self.effort, deadline) / rescaled.money_scale
        return Result.of(best, bound_in_profits * game.money_scale, self.method, out_of_time=deadline.was_hit)

    def _cross_checked(self, result: Result, deadline: Deadline) -> Result:
        """Anneal without the result, and hill-climb from it. Adopt a strategy only if it is surely better."""
        game = result.game
        independent = annealed(game, self.seed, deadline)
        climbed = annealed(game, self.seed, deadline, start=result.strategy, hill_climb=True)
        other = max(independent, climbed, key=lambda run: run.gain)
        is_better = other.gain_bracket[0] > result.gain_bracket[1] + CLOSED_GAP * game.money_scale
        check = CrossCheck(independent.gain, adopted=is_better, climbed_gain=climbed.gain)
        if not is_better:
            return replace(result, check=check)
        return Result.of(
            other,
            result.gain_bound,
            result.method,
            out_of_time=deadline.was_hit,
            rivals=rivals_of(other, [result]),
            check=check,
        )


def search_deadline(game: Game, time_limit: float | None) -> Deadline:
    """Return the deadline of a search on this game, which keeps back time for what must follow it."""
    if time_limit is None:
        return Deadline()
    seconds = check_number("time_limit", time_limit, "[0, inf]")
    moves = sum(attribute.size**2 for attribute in game.attributes if attribute.family is None)
    needed = _SECONDS_PER_ATTRIBUTE * len(game.attributes) + _SECONDS_PER_MOVE * moves
    return Deadline(seconds - min(needed, _MOST_KEPT_BACK * seconds))
