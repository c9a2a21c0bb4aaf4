"""One attribute's best response: its best move while the other attributes keep theirs.

The response maximises

    sum_j worth_j(y[j])  -  cost(flows),    y being the shares that the flows show.

`worth` picks the shares that each level may show, and a transport problem chooses among them. Under a ladder or a flat
cost, `ladder` solves that directly. Other costs go to HiGHS, through `milp.corners`. A family scans its T instead.

Only some corners are tried, so the best move may be missed. A move is returned only if the objective confirms it.
This module loads the compiler, so import it only when a search begins.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lpgame.game.milp.corners import Corners, improve_by_corners
from lpgame.game.milp.transport import along_ladder
from lpgame.game.search.ladder import RungCosts, better_shares
from lpgame.game.search.objectives import EQUAL_VALUE, Objective, SearchPrecision
from lpgame.game.search.scan import best_parameter
from lpgame.game.search.worth import Levels, corners_of, own_scores, running_totals, total_worth
from lpgame.model.family import ObservedShares
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.score_distribution import ScoreDistribution
from lpgame.model.strategy import Move, moved_share, observed_shares, resting_move
from lpgame.runtime.deadline import Deadline

_SHARE_ROUNDING = 1e-12  # moved shares this close differ by rounding alone
_PRICELESS: InProfits = 1e9  # a solver cannot take dearer moves, and nobody would make them
_DEAREST_RUNG: InProfits = 1e6  # at a higher price, the rounding of a flow would cost more than a trifle
_LONGEST_DEAR_LADDER = 100  # levels: with dearer rungs it goes to HiGHS, which needs a variable for each move

# Work is counted in compiled responses of an attribute of ordinary size. These say about how long others take.
_ORDINARY_SIZE = 20  # levels
_WORK_IN_HIGHS = 12
_WORK_OF_A_SCAN = 12
# A relaxation takes up to size ** 2 steps. Long ladders get fewer, so that a response stays within about 0.1 s.
_MAX_LADDER_STEPS = 10**7


@dataclass(frozen=True, eq=False)
class Stance:
    """An attribute's move, with all that the search needs to know of it."""

    good: Floats
    unmoved: Floats
    strategic_share: float
    shown: Floats
    scores: ScoreDistribution
    paid: InProfits
    make_move: Callable[[], Move]  # flows are made only on demand, as few of the stances visited ever need them

    @classmethod
    def of(cls, objective: Objective, index: int, move: Move) -> "Stance":
        """Return the stance of a move of the attribute at `index`."""
        observed = observed_shares(objective.game, index, move)
        scores = ScoreDistribution.of_observed(observed, objective.rows)
        shown, paid = np.array(observed.shown), objective.paid(observed)
        return cls(observed.good, observed.unmoved, observed.strategic_share, shown, scores, paid, lambda: move)

    @cached_property
    def scores_of_all(self) -> ScoreDistribution:
        """The attribute's score in every population, without earnings."""
        earnings = np.zeros_like(self.shown)
        observed = ObservedShares(self.good, self.unmoved, self.shown, earnings, self.strategic_share)
        return ScoreDistribution.of_observed(observed, rows=4)


class Responder(ABC):
    """Finds the best responses of the attribute at `index`. `work` is what one of them counts for."""

    work: float

    def __init__(self, objective: Objective, index: int) -> None:
        self._objective = objective
        self._index = index
        self._attribute = objective.game.attributes[index]

    def value(self, stance: Stance, others: ScoreDistribution) -> float:
        """Return the objective, leaving out what the other attributes pay for their moves."""
        return self._value_of_move(stance.make_move(), others)

    def better(
        self, stance: Stance, others: ScoreDistribution, precision: SearchPrecision, deadline: Deadline
    ) -> Stance | None:
        """Return a better stance than the present one, or None if none is found."""
        if precision.is_polish and self.value(self._resting, others) >= self.value(stance, others) - EQUAL_VALUE:
            least_moved = moved_share(self._attribute, self._resting.make_move())
            if moved_share(self._attribute, stance.make_move()) > least_moved + _SHARE_ROUNDING:
                return self._resting
        return self._search(stance, others, precision, deadline)

    @abstractmethod
    def _search(
        self, stance: Stance, others: ScoreDistribution, precision: SearchPrecision, deadline: Deadline
    ) -> Stance | None:
        """Return a stance that is better by more than the tolerance, or None."""

    @cached_property
    def _resting(self) -> Stance:
        return self._stance(resting_move(self._attribute))

    def _stance(self, move: Move) -> Stance:
        return Stance.of(self._objective, self._index, move)

    def _value_of_move(self, move: Move, others: ScoreDistribution) -> float:
        return float(self._objective.value(observed_shares(self._objective.game, self._index, move), others))


def responder_for(objective: Objective, index: int) -> Responder:
    """Return the quickest responder that can take the attribute's costs."""
    if objective.game.attributes[index].family is not None:
        return FamilyResponder(objective, index)
    ladder = ladder_of(objective, index)
    if ladder is None:
        return HighsResponder(objective, index)
    return LadderResponder(objective, index, ladder)


class FamilyResponder(Responder):
    """Scans the parameter T."""

    work = _WORK_OF_A_SCAN

    def _search(
        self, stance: Stance, others: ScoreDistribution, precision: SearchPrecision, deadline: Deadline
    ) -> Stance | None:
        known, tolerance = float(stance.make_move()), precision.tolerance
        best = best_parameter(
            self._objective, self._index, others, tolerance=tolerance, known=known, local=precision.is_polish
        )
        return (
            self._stance(best) if self._value_of_move(best, others) > self.value(stance, others) + tolerance else None
        )


class HighsResponder(Responder):
    """Solves linear programs over the corners. It takes any costs, and either way to pay."""

    def __init__(self, objective: Objective, index: int) -> None:
        super().__init__(objective, index)
        self._levels = levels_of(objective, index)
        self.work = _WORK_IN_HIGHS * max(1.0, self._attribute.size / _ORDINARY_SIZE) ** 2

    def _search(
        self, stance: Stance, others: ScoreDistribution, precision: SearchPrecision, deadline: Deadline
    ) -> Stance | None:
        starts, shown, worth, chance = corners_of(
            self._levels, stance.shown, others.values, others.weights, others.cumulative
        )
        level = np.repeat(np.arange(self._attribute.size), np.diff(starts))
        is_paid_on_passing = _is_paid_on_passing(self._objective, self._index)
        flows = improve_by_corners(
            self._attribute,
            costs=_in_profits(self._objective, self._index, self._attribute.move_costs),
            corners=Corners(level, shown, worth, chance if is_paid_on_passing else None),
            value=partial(self._value_of_move, others=others),
            to_beat=self.value(stance, others),
            tolerance=precision.tolerance,
            max_nodes=precision.nodes,
            deadline=deadline,
        )
        return None if flows is None else self._stance(flows)


class LadderResponder(Responder):
    """Works on the shown shares alone, in compiled code."""

    def __init__(self, objective: Objective, index: int, ladder: RungCosts) -> None:
        super().__init__(objective, index)
        self._levels = levels_of(objective, index)
        self._ladder = ladder
        self._max_nodes = max(1, _MAX_LADDER_STEPS // self._attribute.size**2)
        self.work = max(1.0, self._attribute.size / _ORDINARY_SIZE) ** 1.5

    def value(self, stance: Stance, others: ScoreDistribution) -> float:
        return total_worth(self._levels, stance.shown, others.values, running_totals(others.weights)) - stance.paid

    def _search(
        self, stance: Stance, others: ScoreDistribution, precision: SearchPrecision, deadline: Deadline
    ) -> Stance | None:
        nodes = min(precision.nodes, self._max_nodes)
        levels = self._levels
        shown, paid = better_shares(
            levels, self._ladder, stance.shown, stance.paid, others.values, others.weights, precision.tolerance, nodes
        )
        return self._stance_at(shown, paid) if len(shown) else None

    def _stance_at(self, shown: Floats, paid: InProfits) -> Stance:
        levels = self._levels
        scores = ScoreDistribution(*own_scores(levels, shown))
        make_flows = partial(along_ladder, self._attribute, shown)
        return Stance(levels.good, levels.bad, levels.strategic_share, shown, scores, paid, make_flows)


def levels_of(objective: Objective, index: int) -> Levels:
    """Return the attribute's levels for compiled code. The arrays are copies, as read-only ones compile separately."""
    game = objective.game
    attribute = game.attributes[index]
    slopes, intercepts = objective.coefficients(index)
    good, bad, parts = np.array([attribute.good, attribute.bad, game.parts[index]])
    return Levels(good, bad, parts, slopes, intercepts, float(game.strategic_share), game.log_cutoff)


def ladder_of(objective: Objective, index: int) -> RungCosts | None:
    """Return the attribute's costs as a ladder or a flat price, or None if the compiled response cannot take them."""
    attribute = objective.game.attributes[index]
    if _is_paid_on_passing(objective, index):
        return None
    # Where costs do not count, they are all 0, and so flat whatever their kind.
    is_flat = attribute.is_flat or not objective.counts_costs
    if attribute.size > 1 and is_flat and np.isfinite(attribute.move_costs).all():
        flat = float(_in_profits(objective, index, attribute.move_costs[0, 1]))
        up = down = np.zeros(attribute.size - 1)
    elif attribute.rungs is not None:
        flat = 0.0
        up, down = (_in_profits(objective, index, prices) for prices in attribute.rungs)
    else:
        return None
    prices = np.concatenate([up, down, [flat]])
    if prices[np.isfinite(prices)].max() <= _DEAREST_RUNG:
        return RungCosts(up, down, flat)
    if attribute.size <= _LONGEST_DEAR_LADDER:
        return None
    # At most a millionth of the objects could afford such a rung. The search forbids it, and the bounds still cover it.
    up, down = (np.where(rungs + flat > _DEAREST_RUNG, np.inf, rungs) for rungs in (up, down))
    return RungCosts(up, down, flat=0.0)


def _is_paid_on_passing(objective: Objective, index: int) -> bool:
    """Say whether the attribute has costs that count, and that only the passing objects pay."""
    game = objective.game
    return objective.counts_costs and game.pay == "on_pass" and not game.attributes[index].is_free


def _in_profits(objective: Objective, index: int, costs: Floats) -> Floats:
    """Return what the objective charges for moves of these costs, and infinity where a move is forbidden."""
    game = objective.game
    if not objective.counts_costs:
        charged = np.zeros_like(costs)
    elif _is_paid_on_passing(objective, index):
        charged = np.minimum(costs, game.parts[index])
    else:
        charged = np.minimum(costs, _PRICELESS * game.money_scale)
    return np.where(np.isfinite(costs), charged / game.money_scale, np.inf)
