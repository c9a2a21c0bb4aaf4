"""The neighbourhood that annealing walks on a game: random changes to one attribute's move, and their gains."""

import numpy as np

from lpgame.equilibrium.annealing.cooling import nearby_parameter
from lpgame.equilibrium.search.objectives import Gain
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.score_distribution import ScoreDistribution, sum_of_scores
from lpgame.model.strategy import Move, Strategy, observed_shares

_ATOMS = 300  # values kept of the other attributes' score; more make the gains more exact, and slower
_PROPOSALS_PER_VISIT = 25  # a longer visit to one attribute saves sums of the others, but the walk mixes more slowly

# The chances of three changes that a blind step would seldom or never make.
_RETURN_CHANCE = 0.2  # objects go back to their true level
_WHOLE_FLOW_CHANCE = 0.15  # a flow is emptied
_TIE_CHANCE = 0.3  # a level lands exactly on a ratio at which it may tie, and ties pass

_SHARE_ROUNDING = 1e-12  # a level this close to a ratio is on it already


class Neighbourhood:
    """Proposes changes to one attribute for a while, so that the score of the others can be kept between them."""

    def __init__(self, game: Game, random: np.random.Generator) -> None:
        self._game = game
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
        changed = list(strategy)
        changed[self._visited] = self._nearby_move(self._visited, strategy[self._visited], reach)
        return changed

    def perturbed(self, strategy: Strategy) -> Strategy:
        """Return the strategy with every movable attribute changed at full reach."""
        changed = list(strategy)
        for index in self.movable:
            changed[index] = self._nearby_move(index, strategy[index], reach=1.0)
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
            return self._rerouted(index, np.asarray(move), reach)
        return nearby_parameter(float(move), family.low, family.high, reach, self._random)

    def _rerouted(self, index: int, flows: Floats, reach: float) -> Floats:
        """Return the flows with part of one of them sent to another level."""
        random = self._random
        used = np.argwhere(flows > 0)
        source, old_target = used[random.integers(len(used))]
        if random.random() < _RETURN_CHANCE:
            new_target = source
        else:
            allowed = np.flatnonzero(np.isfinite(self._game.attributes[index].move_costs[source]))
            new_target = allowed[random.integers(len(allowed))]

        available = flows[source, old_target]
        amount = available
        if random.random() >= _WHOLE_FLOW_CHANCE:
            amount *= reach * random.random()
        if random.random() < _TIE_CHANCE:
            # Move just enough to bring the old level down to the ratio, or the new one up to it.
            excess = self._excess_over_a_tie(index, flows)
            gaps = [gap for gap in (excess[old_target], -excess[new_target]) if gap > _SHARE_ROUNDING]
            amount = min(available, min(gaps, default=amount))

        flows = flows.copy()
        flows[source, old_target] -= amount
        flows[source, new_target] += amount
        return flows

    def _excess_over_a_tie(self, index: int, flows: Floats) -> Floats:
        """Draw a ratio at which ties are likely, and return the share of players by which each level exceeds it."""
        game = self._game
        ratios = (1.0, game.threshold, game.threshold ** (1 / len(game.attributes)))
        ratio = ratios[self._random.integers(len(ratios))]
        seen = observed_shares(game, index, flows).seen
        return np.asarray((seen - ratio * game.attributes[index].good) / game.strategic_share)
