"""Annealing on a game. It knows nothing of the MILP, which makes it a check on the search."""

import numpy as np

from lpgame.equilibrium.annealing.cooling import Schedule, nearby_parameter, walk
from lpgame.equilibrium.bounds.simple import simple_bound
from lpgame.equilibrium.resolution import coarse
from lpgame.equilibrium.search.objectives import Gain
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation, Result
from lpgame.model.score_distribution import ScoreDistribution, total
from lpgame.model.strategy import Move, Strategy, observed_shares, resting_move, with_exact_rows
from lpgame.runtime.deadline import Deadline

_ATOMS = 300
_VISIT = 25  # proposals for one attribute before the walk turns to another


def anneal(
    game: Game,
    seed: int = 0,
    *,
    hill_climb: bool = False,
    start: Evaluation | None = None,
    schedule: Schedule | None = None,
    time_limit: float | None = None,
) -> Result:
    """The paper's simulated annealing or, with `hill_climb`, its variant that only ever goes up.

    It starts from `start`, a result of this game, or else from the best of a few random strategies.
    It is slower than `solve` and seldom as good: use it as a second opinion.
    """
    checked_game(game)
    check_whole_number("seed", seed, 0)
    if start is not None and start.game is not game:
        raise LpgameError("The start is a result of another game. Give one from evaluate(game) or solve(game).")
    deadline = Deadline(time_limit)
    first = with_exact_rows(game, start.strategy) if start else None
    best = annealed(game, seed, deadline, first, hill_climb, schedule)
    return Result.of(best, simple_bound(game), "hill_climb" if hill_climb else "anneal", deadline.was_hit)


def annealed(
    game: Game,
    seed: int,
    deadline: Deadline,
    start: Strategy | None = None,
    hill_climb: bool = False,
    schedule: Schedule | None = None,
) -> Evaluation:
    random = np.random.default_rng(seed)
    several = len(game.attributes) > 1
    walker = _Walker(coarse(game) if several else game, random)
    resting = [resting_move(attribute) for attribute in game.attributes]
    if not walker.movable:
        return evaluate_strategy(game, resting)
    best = start = start or max([resting, *(walker.shuffled(resting) for _ in range(5))], key=walker.gain)
    schedule = schedule or Schedule(steps=100 + 50 * min(len(walker.movable), 20))
    for best, _ in walk(start, walker.gain, walker.neighbour, schedule, random, hill_climb):  # noqa: B007
        if deadline.passed():
            break
    return best_of(evaluate_strategy(game, strategy) for strategy in (start, best))


class _Walker:
    """Proposes moves of one attribute at a time, so that the sum of the others can be kept between them."""

    def __init__(self, game: Game, random: np.random.Generator) -> None:
        self._game, self._objective, self._random = game, Gain(game), random
        self.movable = [index for index, attribute in enumerate(game.attributes) if attribute.can_move]
        self._index, self._proposals = 0, 0
        self._rest: list[Move] = []
        self._others, self._others_paid = ScoreDistribution.point(), 0.0

    def gain(self, strategy: Strategy) -> float:
        self._hold_others(strategy)
        shown = observed_shares(self._game, self._index, strategy[self._index])
        return float(self._objective.value(shown, self._others)) - self._others_paid

    def _hold_others(self, strategy: Strategy) -> None:
        rest = [0.0 if index == self._index else move for index, move in enumerate(strategy)]
        if [id(move) for move in rest] != [id(move) for move in self._rest]:
            shown = [
                observed_shares(self._game, index, move) for index, move in enumerate(strategy) if index != self._index
            ]
            self._rest, self._others = (
                rest,
                total(ScoreDistribution.point(), map(ScoreDistribution.of_observed, shown), _ATOMS),
            )
            self._others_paid = sum(map(self._objective.paid, shown))

    def neighbour(self, strategy: Strategy, reach: float) -> Strategy:
        if self._proposals % _VISIT == 0:
            self._index = self.movable[self._random.integers(len(self.movable))]
        self._proposals += 1
        changed = list(strategy)
        changed[self._index] = self._nearby(self._index, strategy[self._index], reach)
        return changed

    def shuffled(self, strategy: Strategy) -> Strategy:
        return [self._nearby(i, move, 1.0) if i in self.movable else move for i, move in enumerate(strategy)]

    def _nearby(self, index: int, move: Move, reach: float) -> Move:
        family = self._game.attributes[index].family
        if family is None:
            return self._rerouted(index, np.asarray(move), reach)
        return nearby_parameter(float(move), family.low, family.high, reach, self._random)

    def _rerouted(self, index: int, flows: Floats, reach: float) -> Floats:
        """Send part of one flow to another level, at times just enough to bring either end to a round ratio."""
        game, random = self._game, self._random
        attribute, used = game.attributes[index], np.argwhere(flows > 0)
        source, old = used[random.integers(len(used))]
        allowed = np.flatnonzero(np.isfinite(attribute.move_costs[source]))
        new = source if random.random() < 0.2 else allowed[random.integers(len(allowed))]
        amount = flows[source, old] * (1.0 if random.random() < 0.15 else reach * random.random())
        if random.random() < 0.3:
            # Ties pass, and a blind step would never land on one.
            ratio = (1.0, game.threshold, game.threshold ** (1 / len(game.attributes)))[random.integers(3)]
            over = (observed_shares(game, index, flows).seen - ratio * attribute.good) / game.strategic_share
            amount = min(
                flows[source, old],
                min((each for each in (over[old], -over[new]) if each > 1e-12), default=amount),
            )
        flows = flows.copy()
        flows[source, old] -= amount
        flows[source, new] += amount
        return flows
