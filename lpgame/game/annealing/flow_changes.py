"""Random changes to one attribute's flows.

The best strategies show many levels at one likelihood ratio, often one that just passes, and crowd the surplus onto a
level that is blocked. Changing one flow at a time seldom gets there, so two of the changes set the shown shares, and
then find flows that give them.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.game.milp.transport import along_ladder
from lpgame.game.search.objectives import GREATEST_LOG_RATIO
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution
from lpgame.model.strategy import observed_shares

_WHOLE_WAY_CHANCE = 0.5  # of a blend; mimicry often pays only when it is exact
_TIE_CHANCE = 0.4  # of a cap that just passes, which a blind step would never hit
_LOG_RATIO_STEP = 0.5  # the deviation of any other cap, at full reach
_SAME_LOG_RATIO = 1e-9  # log-ratios this close differ by rounding alone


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
