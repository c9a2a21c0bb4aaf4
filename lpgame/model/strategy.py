"""A strategy: for each attribute, a flow matrix or the parameter of its family."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lpgame.model.attribute import MANY_LEVELS, Attribute
from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.score_distribution import ScoreDistribution, sum_of_scores

Move: TypeAlias = Floats | float
Strategy: TypeAlias = Sequence[Move]

_ROW_TOLERANCE = 1e-6  # how far a row of a user's flows may miss its sum, as they may be typed with few digits
_FLOW_ROUNDING = 1e-12  # a flow, or a miss of a row's sum, this small is left by arithmetic alone
_BUDGET_ROUNDING = 1e-15  # keeps the rounding of a sum from putting it over a budget again
_FINGERPRINT_DIGITS = 13  # strategies that agree to so many decimals differ by rounding alone


class MoveWorth(NamedTuple):
    """What one attribute's moves are worth, by true and shown level. Forbidden moves have 0 in both."""

    earned: Floats  # by an object that passes
    paid: Floats  # whether or not it passes


def stay(attribute: Attribute) -> Move:
    """The move in which every object shows its own level."""
    return np.diag(attribute.bad) if attribute.family is None else attribute.family.stay


def resting_move(attribute: Attribute) -> Move:
    """Staying put or, for a family whose range leaves that out, the T nearest to it."""
    family = attribute.family
    if family is None:
        return stay(attribute)
    return min(max(family.stay, family.low), family.high)


def moved_share(attribute: Attribute, move: Move) -> float:
    """The mass off the diagonal. For a family, the distance of T from staying put, as a share of its range."""
    if attribute.family is None:
        return max(0.0, 1 - float(np.trace(np.asarray(move))))
    family = attribute.family
    return abs(float(move) - family.stay) / (family.high - family.low or 1.0)


def fingerprint(strategy: Strategy) -> bytes:
    """A key that is equal for strategies that are the same but for rounding."""
    return b"".join(_move_fingerprint(np.asarray(move)) for move in strategy)


def _move_fingerprint(move: Floats) -> bytes:
    if move.size <= MANY_LEVELS**2:
        return np.round(move, _FINGERPRINT_DIGITS).tobytes()
    cells: Integers = np.flatnonzero(move != 0)
    rounded: Floats = np.round(move.flat[cells], _FINGERPRINT_DIGITS)
    return b"".join(each[rounded != 0].tobytes() for each in (cells, rounded))


def prices(game: Game, index: int) -> MoveWorth:
    """What each move of the attribute at `index` earns and costs, under the game's way to pay."""
    return _prices_of(game, game.attributes[index].move_costs, game.parts[index])


def _prices_of(game: Game, costs: Floats, part: Floats) -> MoveWorth:
    if game.pay == "on_pass":
        return MoveWorth(earned=np.maximum(part - costs, 0.0), paid=np.zeros_like(costs))
    allowed = np.isfinite(costs)
    return MoveWorth(earned=np.where(allowed, part, 0.0), paid=np.where(allowed, costs, 0.0))


def observed_shares(game: Game, index: int, move: Move) -> ObservedShares:
    """The shares and earnings of the attribute at `index` after `move`."""
    attribute = game.attributes[index]
    if attribute.family is not None:
        part = float(game.parts[index][0])
        return attribute.family.observed_shares(np.array([move], dtype=float), part, game.strategic_share).row(0)
    flows = np.asarray(move)
    if attribute.size <= MANY_LEVELS:
        earned, paid = prices(game, index)
        shown, earnings, spent = flows.sum(axis=0), (flows * earned).sum(axis=0), (flows * paid).sum()
    else:  # few of the moves are used, so price only those
        source, target = _used_moves(flows)
        moved = flows[source, target]
        earned, paid = _prices_of(game, attribute.move_costs[source, target], game.parts[index][target])
        shown = np.bincount(target, moved, attribute.size)
        earnings, spent = np.bincount(target, moved * earned, attribute.size), moved @ paid
    return ObservedShares(
        good=attribute.good,
        unmoved=attribute.bad,
        shown=shown,
        earnings=earnings,
        strategic_share=game.strategic_share,
        paid=float(spent),
    )


def _used_moves(flows: Floats) -> tuple[Integers, Integers]:
    """The sources and the targets of the flows that are not 0."""
    return np.divmod(np.flatnonzero(flows != 0), len(flows))


def all_observed_shares(game: Game, strategy: Strategy) -> list[ObservedShares]:
    """The shares and earnings of every attribute under `strategy`."""
    return [observed_shares(game, index, move) for index, move in enumerate(strategy)]


def all_scores(game: Game, strategy: Strategy, atoms: int) -> ScoreDistribution:
    """The distribution of the classifier's score in every population, condensed where it is large."""
    terms = (ScoreDistribution.of_observed(each, rows=4) for each in all_observed_shares(game, strategy))
    return sum_of_scores(ScoreDistribution.point(rows=4), terms, atoms)


def checked_strategy(game: Game, flows: Mapping[str, ArrayLike], parameters: Mapping[str, float]) -> Strategy:
    """A user's moves as a strategy, in which the attributes that are not named stay put."""
    strategy = [stay(attribute) for attribute in game.attributes]
    for name, matrix in flows.items():
        strategy[game.index(name)] = _checked_flows(game.attribute(name), matrix)
    for name, value in parameters.items():
        family = game.attribute(name).family
        if family is None:
            raise LpgameError(f"Attribute {name!r} has no family, so it takes flows and no parameter.")
        if value != family.stay:
            check_number(f"The parameter of {name!r}", value, f"[{family.low}, {family.high}]")
        strategy[game.index(name)] = float(value)
    return strategy


def rebalanced(flows: Floats, bad: Floats) -> Floats:
    """Scale each row of `flows` to sum to its bad share. The objects of an empty row stay put."""
    totals = flows.sum(axis=1)
    empty = totals <= 0
    factors = bad / np.where(empty, 1.0, totals)
    staying = np.where(empty, bad, 0.0)
    return np.asarray(flows * factors[:, None] + np.diag(staying))


def spends(game: Game, strategy: Strategy) -> Floats:
    """What the moves of each attribute cost in advance."""
    return np.array([each.paid for each in all_observed_shares(game, strategy)], dtype=float)


def within_budget(game: Game, strategy: Strategy, budget: Money) -> Strategy:
    """A strategy of flows, with all its paid moves shrunk alike if they cost more than the budget."""
    while (spend := sum(spends(game, strategy).tolist())) > budget:
        factor = budget / spend * (1 - _BUDGET_ROUNDING)
        shrunk = []
        for attribute, flows in zip(game.attributes, strategy, strict=True):
            given_up = np.where(attribute.move_costs > 0, (1 - factor) * np.asarray(flows), 0.0)
            shrunk.append(flows - given_up + np.diag(given_up.sum(axis=1)))
        strategy = shrunk
    return strategy


def with_exact_rows(game: Game, strategy: Strategy) -> Strategy:
    """The strategy with every row of flows at its exact sum.

    `evaluate` takes rows that are a little off, but bounds hold only for flows that move each object once.
    """
    exact = list(strategy)
    for index, attribute in enumerate(game.attributes):
        flows = np.asarray(strategy[index])
        if attribute.family is None and np.abs(flows.sum(axis=1) - attribute.bad).max() > _FLOW_ROUNDING:
            exact[index] = rebalanced(flows, attribute.bad)
    return exact


def _checked_flows(attribute: Attribute, matrix: ArrayLike) -> Floats:
    """A user's flows for one attribute, checked, with rounding taken out of negative and forbidden cells."""
    what, levels = f"The flows of {attribute.name!r}", attribute.levels
    if attribute.family is not None:
        raise LpgameError(f"Attribute {attribute.name!r} moves within a family. Give it in parameters=.")
    if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns) == set(levels):
        matrix = matrix.reindex(index=list(levels), columns=list(levels))
    flows = check_array(what, matrix, dimensions=2)
    if len(flows) != attribute.size:
        raise LpgameError(f"{what} have {len(flows)} rows. Give a row and a column for each of {len(levels)} levels.")
    if not (flows >= -_FLOW_ROUNDING).all():
        raise LpgameError(f"{what} hold {flows.min()}. Give shares of 0 or more.")
    excess = np.abs(flows.sum(axis=1) - attribute.bad)
    if excess.max() > _ROW_TOLERANCE:
        row = int(excess.argmax())
        raise LpgameError(
            f"{what} from level {levels[row]!r} sum to {flows[row].sum():.6g}. "
            f"They must sum to its bad share, {attribute.bad[row]:.6g}."
        )
    forbidden = np.isinf(attribute.move_costs)
    used = np.argwhere(forbidden & (flows > _FLOW_ROUNDING))
    if used.size:
        source, target = used[0]
        raise LpgameError(f"{what} use the forbidden move from {levels[source]!r} to {levels[target]!r}.")
    return np.where(forbidden, 0.0, np.maximum(flows, 0.0))
