"""The whole game as a mixed-integer program with bilinear rows.

Each attribute k has flows that carry its bad shares p to the shown shares y. A combination c is one level of each
attribute. With q the good shares and s the strategic share,

    share[c] = the product of y_k[c_k]                        the players who show it
    seen[c]  = the product of s * y_k[c_k] + (1 - s) * p_k[c_k]      which is share[c] if all play
    cap[c]   = tau * the product of q_k[c_k]

    maximise    sum_c profit[c] * passing[c]  -  the cost of all flows
    subject to  passing[c] = share[c] and seen[c] <= cap[c],   if passes[c] = 1
                passing[c] = 0        and seen[c] >  cap[c],   if passes[c] = 0

A product of many shares is a chain of products of two. The two cases are big-M rows, whose M is the most that a
product can be. So the tighter the bounds on the shown shares are, the sooner a solver closes the gap.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import ArrayLike

from lpgame.game.milp.forms import MAX_ARCS, ruinous_price
from lpgame.game.milp.formulation import OVER_CAP
from lpgame.game.milp.transport import add_arrivals, add_budget, add_flows
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.stakes import TIE
from lpgame.model.strategy import Strategy, rebalanced
from lpgame.solvers.linear_model import LinearModel, Product, Sense

MAX_COMBINATIONS = 20_000  # such a model takes seconds to write, and is far past what any solver proves


def count_combinations(game: Game) -> int:
    return math.prod(attribute.size for attribute in game.attributes)


def check_paid_flows(game: Game, what: str) -> None:
    """Refuse a game in which the cost of the moves is not linear in the flows."""
    if game.pay != "always":
        raise LpgameError(f'{what} needs pay="always". For pay={game.pay!r}, call solve(game) alone.')
    for attribute in game.attributes:
        if attribute.family is not None:
            raise LpgameError(
                f"{what} needs flows, but attribute {attribute.name!r} moves within a family. Call solve(game) alone."
            )


def check_listable(game: Game) -> None:
    """Refuse a game that cannot be written as a whole, and say what to call instead."""
    check_paid_flows(game, "The model of the whole game")
    combinations, moves = count_combinations(game), sum(each.size**2 for each in game.attributes)
    if combinations > MAX_COMBINATIONS or moves > MAX_ARCS:
        raise LpgameError(
            f"The whole game has {combinations:,} combinations of levels and {moves:,} moves, and one model takes at "
            f"most {MAX_COMBINATIONS:,} and {MAX_ARCS:,}. Call solve(game), which bounds a game of any size, or "
            "formulate(game, name, given=result) for one attribute's best response. Or keep fewer attributes or levels."
        )


def by_combination(by_level: Sequence[Floats], combine: np.ufunc = np.multiply) -> Floats:
    """The product, or the sum, of one number for each attribute's level, with an axis for each attribute."""
    return np.asarray(reduce(combine.outer, by_level))


def seen_shares(game: Game, shown: Sequence[Floats]) -> list[Floats]:
    """Each attribute's shares among all bad objects, when the players show these."""
    share = game.strategic_share
    return [share * own + (1 - share) * each.bad for each, own in zip(game.attributes, shown, strict=True)]


class AllFlows:
    """A linear model with every attribute's `flow` and `shown`. Its objective is minus their cost, in `unit`."""

    def __init__(self, game: Game, unit: Money, budget: Money = math.inf) -> None:
        self.game = game
        self.model = LinearModel()
        self.shown: list[Integers] = []
        for attribute in game.attributes:
            own = LinearModel()
            add_flows(own, attribute, attribute.move_costs <= ruinous_price(game), -attribute.move_costs / unit)
            shown = own.add_variables("shown", np.arange(attribute.size))
            own.add_terms(add_arrivals(own, attribute, "arrival", "="), shown, -1.0)
            own.upper[:] = 1.0
            self.shown.append(self.model.include(own, attribute.name)["shown"])
        self._flows = [block for block in self.model.variables.values() if block.name == "flow"]
        if budget < math.inf:
            flows = np.concatenate([block.positions for block in self._flows])
            add_budget(self.model, flows, -self.model.objective[flows] * unit, budget, game.money_scale)

    def strategy(self, values: Floats) -> list[Floats]:
        """The flow matrices of a solution, with their rows made to sum to the bad shares."""
        strategy = []
        for attribute, block in zip(self.game.attributes, self._flows, strict=True):
            flows = np.zeros((attribute.size, attribute.size))
            flows[block.keys] = np.maximum(values[block.positions], 0.0)
            strategy.append(rebalanced(flows, attribute.bad))
        return strategy

    def values(self, strategy: Strategy) -> Floats:
        """The values of the flows and the shown shares in a strategy. Any later variable gets 0."""
        values = np.zeros(len(self.model.objective))
        for flows, block, shown in zip(map(np.asarray, strategy), self._flows, self.shown, strict=True):
            values[block.positions], values[shown] = flows[block.keys], flows.sum(axis=0)
        return values


@dataclass(frozen=True, eq=False)
class WholeFormulation:
    """The game as a model whose objective is the gain divided by `money_unit`."""

    game: Game
    moves: AllFlows
    money_unit: Money

    @property
    def model(self) -> LinearModel:
        return self.moves.model

    @classmethod
    def of(
        cls,
        game: Game,
        money_unit: Money,
        *,
        budget: Money = math.inf,
        most_spend: Money = math.inf,
        over_cap: float = OVER_CAP,
    ) -> "WholeFormulation":
        """Write the game. `most_spend` is known not to cut off the optimum, and only serves to bound the shares.

        A blocked combination must be over its cap by the share `over_cap`. With 0, no strategy is left out.
        """
        check_listable(game)
        whole = cls(game, AllFlows(game, money_unit, budget), money_unit)
        model, shown = whole.model, whole.moves.shown
        for attribute, own in zip(game.attributes, shown, strict=True):
            model.lower[own], model.upper[own] = _share_bounds(attribute, min(budget, most_spend))
        share = _add_chain(model, "share", shown)
        seen = share if game.strategic_share == 1 else _add_chain(model, "seen", whole._add_seen())
        whole._add_verdicts(share, seen, over_cap)
        return whole

    @cached_property
    def caps(self) -> Floats:
        """The greatest share of the bad objects at which each combination passes."""
        return self.game.threshold * by_combination([each.good for each in self.game.attributes]).ravel()

    def _add_seen(self) -> list[Integers]:
        """Add each attribute's shares among all bad objects, whether or not they play."""
        model, share = self.model, self.game.strategic_share
        lower = seen_shares(self.game, [model.lower[own] for own in self.moves.shown])
        upper = seen_shares(self.game, [model.upper[own] for own in self.moves.shown])
        seen = []
        for index, attribute in enumerate(self.game.attributes):
            own, levels = LinearModel(), np.arange(attribute.size)
            variables = own.add_variables("seen", levels, upper=upper[index])
            own.lower = lower[index]
            own.add_terms(own.add_rows("mixing", levels, sense="=", limit=(1 - share) * attribute.bad), variables)
            seen.append(model.include(own, attribute.name)["seen"])
            mixing = np.arange(len(model.limits) - attribute.size, len(model.limits))
            model.add_terms(mixing, self.moves.shown[index], -share)
        return seen

    def _add_verdicts(self, share: Integers, seen: Integers, over_cap: float) -> None:
        """Add `passes` and `passing`, and the rows that give them their meaning in both directions."""
        game, model, caps = self.game, self.model, self.caps
        keys = _keys([attribute.size for attribute in game.attributes])
        profits = by_combination(game.parts, np.add).ravel()
        passes = model.add_variables("passes", *keys, binary=True)
        passing = model.add_variables("passing", *keys, gain=profits / self.money_unit, upper=1.0)
        most_share, most_seen = model.upper[share], model.upper[seen]
        most_passing = np.minimum(most_share, caps / game.strategic_share ** len(game.attributes))
        excess = np.maximum(most_seen - caps, 0.0)
        # Staying put must not fall into the gap between a cap and its floor.
        unmoved = by_combination([each.bad for each in game.attributes]).ravel()
        floors = np.where(unmoved > caps * (1 + TIE), np.minimum(caps + over_cap, unmoved), caps + over_cap)

        def add(name: str, sense: Sense, limit: ArrayLike, *terms: tuple[Integers, ArrayLike]) -> None:
            rows = model.add_rows(name, *keys, sense=sense, limit=limit)
            for variables, coefficients in terms:
                model.add_terms(rows, variables, coefficients)

        add("capacity", "<=", caps + excess, (seen, 1.0), (passes, excess))
        # Where all play, what is seen and does not pass says the same more tightly.
        blocked = [(seen, 1.0), (passing, -1.0)] if seen is share else [(seen, 1.0)]
        add("over_cap", ">=", floors, *blocked, (passes, floors))
        add("only_shown_pass", "<=", 0.0, (passing, 1.0), (share, -1.0))
        add("none_pass", "<=", 0.0, (passing, 1.0), (passes, -most_passing))
        add("all_pass", "<=", most_share, (share, 1.0), (passing, -1.0), (passes, most_share))

    def values(self, strategy: Strategy) -> Floats:
        """What each variable is for this strategy, by the classifier's own rule."""
        values, blocks = self.moves.values(strategy), self.model.variables
        shown = [values[own] for own in self.moves.shown]
        seen = seen_shares(self.game, shown)
        passes = by_combination(seen).ravel() <= self.caps * (1 + TIE)
        values[blocks["passes"].positions] = passes
        values[blocks["passing"].positions] = passes * by_combination(shown).ravel()
        own_seen = [block for block in blocks.values() if block.name == "seen" and block.owner is not None]
        for block, shares in zip(own_seen, seen, strict=False):  # there are none if all play
            values[block.positions] = shares
        # A product's row holds just its result, which comes after its factors.
        results = self.model.terms_by_row()
        for row, first, second, _ in self.model.products:
            values[results[row][0][0]] = values[first] * values[second]
        return values


def _keys(sizes: Sequence[int]) -> list[Integers]:
    """For each attribute, its level in every combination."""
    return list(np.indices(sizes).reshape(len(sizes), -1))


def _add_chain(model: LinearModel, name: str, factors: Sequence[Integers]) -> Integers:
    """Add the products of one variable of each attribute. Those of the first k attributes are `name_k`."""
    products = factors[0]
    for count, factor in enumerate(factors[1:], start=2):
        own_name = name if count == len(factors) else f"{name}_{count}"
        keys = _keys([len(each) for each in factors[:count]])
        first, second = products.repeat(len(factor)), np.tile(factor, len(products))
        products = model.add_variables(own_name, *keys, upper=model.upper[first] * model.upper[second])
        model.lower[products] = model.lower[first] * model.lower[second]
        rows = model.add_rows(f"{own_name}_is_product", *keys, sense="=")
        model.add_terms(rows, products)
        model.products += map(Product, rows.tolist(), first.tolist(), second.tolist(), itertools.repeat(-1.0))
    return products


def _share_bounds(attribute: Attribute, money: Money) -> tuple[Floats, Floats]:
    """The least and the greatest share that can show each level, by allowed moves that cost at most `money`."""
    bad, costs = attribute.bad, attribute.move_costs
    lower, upper = np.zeros(attribute.size), np.zeros(attribute.size)
    for level in range(attribute.size):
        cheapest_way_out = np.delete(costs[level], level).min(initial=np.inf)
        if cheapest_way_out > 0:
            lower[level] = bad[level] if cheapest_way_out == np.inf else max(0.0, bad[level] - money / cheapest_way_out)
        # The level fills up from the cheapest sources first.
        sources = [each for each in costs[:, level].argsort() if costs[each, level] < np.inf]
        bills = np.cumsum(bad[sources] * costs[sources, level])
        upper[level] = np.interp(min(money, bills[-1]), bills, np.cumsum(bad[sources]))
    return lower, upper
