"""Simulated annealing on a game.

It uses neither a best response nor any answer of the search, which makes it a check on the search.

Random changes to one attribute's flows.

The best strategies show many levels at one likelihood ratio, often one that just passes, and crowd the surplus onto a
level that is blocked. Changing one flow at a time seldom gets there, so two of the changes set the shown shares, and
then find flows that give them.
"""

import logging
from dataclasses import dataclass

import numpy as np

from lpgame.game.annealing.cooling import Schedule, nearby_parameter, walk
from lpgame.game.bounds.simple import simple_bound
from lpgame.game.milp.transport import along_ladder
from lpgame.game.resolution import coarse
from lpgame.game.search.objectives import GREATEST_LOG_RATIO, Gain
from lpgame.game.search.starts import mimicking_move
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.results import Evaluation, Result
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution, sum_of_scores
from lpgame.model.strategy import Move, Strategy, observed_shares, resting_move, with_exact_rows
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)


# The default proposals at each temperature. More attributes need more, up to a limit that keeps the time in hand.
_BASE_STEPS = 50
_STEPS_PER_ATTRIBUTE = 25
_MAX_COUNTED_ATTRIBUTES = 20

_ATOMS = 300  # values kept of the other attributes' score; more make the gains more exact, and slower
_PROPOSALS_PER_VISIT = 25  # a longer visit to one attribute saves sums of the others, but the walk mixes more slowly

_WHOLE_WAY_CHANCE = 0.5  # of a blend; mimicry often pays only when it is exact
_TIE_CHANCE = 0.4  # of a cap that just passes, which a blind step would never hit
_LOG_RATIO_STEP = 0.5  # the deviation of any other cap, at full reach
_SAME_LOG_RATIO = 1e-9  # log-ratios this close differ by rounding alone


def anneal(
    game: Game,
    seed: int = 0,
    *,
    hill_climb: bool = False,
    start: Evaluation | None = None,
    schedule: Schedule | None = None,
    time_limit: float | None = None,
) -> Result:
    """Search for the strategy of greatest gain by simulated annealing (the paper's Algorithm 3.2).

    Each step changes one attribute's move at random. A change that loses ``loss`` of the profit is accepted with the
    chance ``exp(-loss / temperature)``. This is slower than `solve` and seldom as good: use it as a second opinion.

    Parameters
    ----------
    game : Game
        The game to solve.
    seed : int, default 0
        Fixes the random steps.
    hill_climb : bool, default False
        Accept only changes that gain, as in the paper's section 10.
    start : Evaluation, optional
        A result of this game to start from. By default there are two walks. In one, only the attributes that are free
        to fake start by mimicking the good class. In the other, all do.
    schedule : Schedule, optional
        The temperatures of each walk. By default ``Schedule``'s own, with 50 steps at each, and 25 more for each of up
        to 20 movable attributes.
    time_limit : float, optional
        Seconds after which the best strategy so far is scored and returned.

    Returns
    -------
    Result
        The best strategy visited, which is no worse than `start`, or without one, than no moves. Its ``gain_bound``
        is the simple bound.

    Raises
    ------
    LpgameError
        If `game` is not a Game, `start` is a result of another game, or `seed` or `time_limit` is out of its range.

    Notes
    -----
    A step reroutes one flow, goes towards mimicry or towards staying put, gives a run of levels one ratio, or caps the
    ratios and sends the surplus to one level.

    Examples
    --------
    At best, half of the bad objects pay 10 to move, and then all earn 100. Annealing comes close to that.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> result = lg.anneal(lg.Game([home], profit=100))
    >>> 94 < round(result.gain, 6) <= 95
    True
    """
    checked_game(game)
    check_whole_number("seed", seed, 0)
    if start is not None and start.game is not game:
        raise LpgameError("The start is a result of another game. Give one from evaluate(game) or solve(game).")
    deadline = Deadline(time_limit)
    strategy = None if start is None else with_exact_rows(game, start.strategy)
    best = annealed(game, seed, deadline, start=strategy, hill_climb=hill_climb, schedule=schedule)
    method = "hill_climb" if hill_climb else "anneal"
    return Result.of(best, simple_bound(game), method, out_of_time=deadline.was_hit)


def annealed(
    game: Game,
    seed: int,
    deadline: Deadline,
    *,
    start: Strategy | None = None,
    hill_climb: bool = False,
    schedule: Schedule | None = None,
) -> Evaluation:
    """Walk from each start, and return the evaluator's choice between the best found and `start`, or no moves."""
    random = np.random.default_rng(seed)
    resting: Strategy = [resting_move(attribute) for attribute in game.attributes]
    if not any(attribute.can_move for attribute in game.attributes):
        return evaluate_strategy(game, resting)
    # Mimicry can take a linear program, for which there may be no time.
    mimicry = [
        resting[index] if deadline.passed() else mimicking_move(attribute, game.strategic_share)
        for index, attribute in enumerate(game.attributes)
    ]
    # Full mimicry is a narrow peak: a walk seldom finds it, and seldom finds better from it. So it has its own walk.
    free_mimicry = [(mimicry if each.is_free else resting)[index] for index, each in enumerate(game.attributes)]
    starts: list[Strategy] = [free_mimicry, mimicry] if start is None else [start]

    neighbourhood = Neighbourhood(coarse(game) if len(game.attributes) > 1 else game, mimicry, random)
    if schedule is None:
        counted = min(len(neighbourhood.movable), _MAX_COUNTED_ATTRIBUTES)
        schedule = Schedule(steps=_BASE_STEPS + _STEPS_PER_ATTRIBUTE * counted)

    fallback = resting if start is None else start
    best, best_gain = fallback, -np.inf
    for origin in starts:
        for strategy, gain in walk(origin, neighbourhood.gain, neighbourhood.neighbour, schedule, random, hill_climb):
            if gain > best_gain:
                best, best_gain = strategy, gain
            if deadline.passed():
                break
    result = best_of([evaluate_strategy(game, fallback), evaluate_strategy(game, best)])
    logger.info("Annealing reached %.6f of the profit", result.gain / game.money_scale)
    return result


class Neighbourhood:
    """What annealing walks on a game: random changes to one attribute's move, and their gains.

    It proposes changes to one attribute for a while, so that the score of the others can be kept between them.
    """

    def __init__(self, game: Game, mimicry: Strategy, random: np.random.Generator) -> None:
        self._game = game
        self._mimicry = mimicry
        self._objective = Gain(game)
        self._random = random
        self.movable = [index for index, attribute in enumerate(game.attributes) if attribute.can_move]
        self._visited = 0  # the index of the attribute that is being changed
        self._proposals = 0

        # The other attributes' moves as last seen, with their score and what they pay.
        self._other_moves: dict[int, Move] = {}
        self._others = ScoreDistribution.point()
        self._others_paid: InProfits = 0.0

    def gain(self, strategy: Strategy) -> InProfits:
        """Estimate the strategy's gain."""
        self._update_others(strategy)
        observed = observed_shares(self._game, self._visited, strategy[self._visited])
        return float(self._objective.value(observed, self._others)) - self._others_paid

    def neighbour(self, strategy: Strategy, reach: float) -> Strategy:
        """Return the strategy with one move changed, by a step whose size grows with `reach`, from 0 to 1."""
        if self._proposals % _PROPOSALS_PER_VISIT == 0:
            self._visited = self.movable[self._random.integers(len(self.movable))]
        self._proposals += 1
        self._update_others(strategy)
        changed = list(strategy)
        changed[self._visited] = self._nearby_move(self._visited, strategy[self._visited], reach)
        return changed

    def _update_others(self, strategy: Strategy) -> None:
        """Sum the other attributes again, unless their moves are the very objects that were summed last."""
        moves = {index: move for index, move in enumerate(strategy) if index != self._visited}
        if all(move is self._other_moves.get(index) for index, move in moves.items()):
            return
        observed = [observed_shares(self._game, index, move) for index, move in moves.items()]
        scores = [ScoreDistribution.of_observed(each) for each in observed]
        self._other_moves = moves
        self._others = sum_of_scores(ScoreDistribution.point(), scores, _ATOMS)
        self._others_paid = sum(self._objective.paid(each) for each in observed)

    def _nearby_move(self, index: int, move: Move, reach: float) -> Move:
        family = self._game.attributes[index].family
        if family is None:
            changes = FlowChanges(self._game, index, np.asarray(self._mimicry[index]), self._random)
            return changes.nearby(np.asarray(move), reach, self._others)
        return nearby_parameter(float(move), family.low, family.high, reach, self._random)


@dataclass(frozen=True, eq=False)
class FlowChanges:
    """The changes to the attribute at `index`. A `reach` from 0 to 1 sets the size of a step."""

    game: Game
    index: int
    mimicry: Floats
    random: np.random.Generator

    @property
    def attribute(self) -> Attribute:
        return self.game.attributes[self.index]

    def nearby(self, flows: Floats, reach: float, others: ScoreDistribution) -> Floats:
        """Return the flows after one change of a random kind. `others` is the score of the other attributes."""
        match self.random.integers(4):
            case 0:
                return self.rerouted(flows, reach)
            case 1:
                return self.blended(flows, reach)
            case 2:
                return self.pooled(flows)
            case _:
                return self.capped(flows, reach, others)

    def rerouted(self, flows: Floats, reach: float) -> Floats:
        """Send some or all of one flow to another level."""
        used = np.argwhere(flows > 0)
        source, old_target = used[self.random.integers(len(used))]
        allowed = np.flatnonzero(np.isfinite(self.attribute.move_costs[source]))
        new_target = allowed[self.random.integers(len(allowed))]
        amount = flows[source, old_target] * min(1.0, self.random.exponential(reach))
        flows = flows.copy()
        flows[source, old_target] -= amount
        flows[source, new_target] += amount
        return flows

    def blended(self, flows: Floats, reach: float) -> Floats:
        """Go some or all of the way to mimicry, or to staying put."""
        goal = self.mimicry if self.random.integers(2) else np.diag(self.attribute.bad)
        weight = 1.0 if self.random.random() < _WHOLE_WAY_CHANCE else reach * self.random.random()
        return (1 - weight) * flows + weight * goal

    def pooled(self, flows: Floats) -> Floats:
        """Share out the objects on a run of levels so that all those levels have one ratio."""
        first, last = sorted(self._two_levels())
        run = slice(first, last + 1)
        observed = observed_shares(self.game, self.index, flows)
        if not observed.good[run].any():
            return flows
        shown = observed.shown.copy()
        shown[run] = self._shown_at(observed.seen[run].sum() / observed.good[run].sum())[run]
        return self._flows_showing(shown)

    def capped(self, flows: Floats, reach: float, others: ScoreDistribution) -> Floats:
        """Give one new ratio to a level and to all that look worse. One level, the sink, takes up the difference."""
        level, sink = self._two_levels()
        observed = observed_shares(self.game, self.index, flows)
        if self.random.random() < _TIE_CHANCE:
            # The cap just passes together with the other attributes' score of a random player.
            score = others.values[others.cumulative[PLAYERS, 1:-1].searchsorted(self.random.random())]
            log_cap = np.log(self.game.threshold) - score
        else:
            log_cap = observed.log_ratio[level] + self.random.normal() * reach * _LOG_RATIO_STEP
        is_capped = observed.log_ratio >= observed.log_ratio[level] - _SAME_LOG_RATIO
        shown = np.where(is_capped, self._shown_at(np.exp(min(log_cap, GREATEST_LOG_RATIO))), observed.shown)
        shown[sink] = 0.0
        shown[sink] = max(1 - shown.sum(), 0.0)
        return self._flows_showing(shown)

    def _two_levels(self) -> tuple[int, int]:
        one, other = self.random.choice(self.attribute.size, 2, replace=False)
        return one, other

    def _shown_at(self, ratio: float) -> Floats:
        """Return the players' share that gives each level this ratio, or 0 where the unmoved objects exceed it."""
        share = self.game.strategic_share
        return np.maximum(ratio * self.attribute.good - (1 - share) * self.attribute.bad, 0.0) / share

    def _flows_showing(self, shown: Floats) -> Floats:
        """Match the levels in their order. Where that is dear or forbidden, `rerouted` can mend it later."""
        return along_ladder(self.attribute, shown / shown.sum())
