"""How a row gets past a rule's checks.

For each check, a liar either meets its dearer costs, and holds, or pays the plain ones and gambles that it misses him.
Checks miss independently. With q the chance that all those he gambles on do, a route leaves him

    q * profit - cost  =  q * (profit - cost / q).

So each route is one best response at costs that are 1 / q times as high, and the row takes the best of staying put and
these. Under "on_pass", a liar who is found pays nothing, and the costs stay as they are.

Where two checks share a column, it matters which of them is run. Further routes then pass with fewer checks.
Such a route counts only if the rule would not run another check on one of its lies.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.moves import INDIFFERENCE, Moves
from lpgame.scorecards.attack.rule import Lies, Responses, Rule
from lpgame.tables.checks import Checks

_STAYING = -1  # in place of a route's position


class Gamble(NamedTuple):
    """The checks whose costs a liar meets, and the chance that all others miss him."""

    held: Checks
    chance: float

    def moves(self, moves: Moves) -> Moves:
        """The moves, at the prices by which he judges them."""
        held, markup = moves.with_checks(self.held), self.markup(moves)
        return held if markup == 1 else held.scaled(markup)

    def markup(self, moves: Moves) -> float:
        return 1 / self.chance if moves.pay == "always" else 1.0


def gambles(checks: Checks) -> list[Gamble]:
    """One for each set of the checks that can miss, the safest first."""
    fallible = [check for check in checks if check.miss]
    sets = (each for size in range(len(fallible) + 1) for each in itertools.combinations(fallible, size))
    listed = [
        Gamble(tuple(check for check in checks if check not in each), math.prod(check.miss for check in each))
        for each in sets
    ]
    return sorted(listed, key=lambda gamble: -gamble.chance)


def main_gambles(checks: Checks) -> list[Gamble]:
    """Those on no check, on one, and on all. They stand for the rest where a rule is chosen, and not measured."""
    *others, on_all = gambles(checks)
    return [*(each for each in others if len(each.held) >= len(checks) - 1), on_all]


def shares_of_gambles(safest_first: Sequence[Gamble], cost_factors: int) -> Floats:
    """For each cost factor and gamble, the weight of the best score that a row reaches by it or by a safer one.

    The row then gets through with the chance of the safest gamble that reaches the cut-off, which is the most.
    """
    chances = np.array([*(gamble.chance for gamble in safest_first), 0.0])
    return np.tile(-np.diff(chances) / cost_factors, cost_factors)


@dataclass(frozen=True, eq=False)
class Attempt:
    """What some rows of one class do if they are strategic, and each one's chance of getting through with its lies."""

    responses: Responses
    chances: Floats


class Routes:
    """All routes of some rows past one rule. Their prices are worked out once, for all cost factors."""

    def __init__(self, rule: Rule, moves: Moves) -> None:
        self._rule, self._moves = rule, moves
        self._routes = [
            (stricter, gamble, gamble.moves(moves))
            for stricter in (rule, *rule.narrowed())
            for gamble in gambles(stricter.checks)
        ]

    def best(self, cost_factor: float, *, with_least_costs: bool) -> Attempt:
        """Each row's best route. Of two that leave it the same, it takes the safer."""
        rule, moves = self._rule, self._moves
        by_route = []
        for stricter, gamble, own in self._routes:
            responses = stricter.respond(own.scaled(cost_factor), with_least_costs=with_least_costs)
            by_route.append(_at_true_prices(responses, gamble.markup(moves)))
        if len(by_route) == 1:
            return Attempt(by_route[0], by_route[0].moves.astype(float))

        passes = rule.decide(moves.applicants)
        profits = self._routes[0][2].budgets(rule.menu, np.zeros_like(passes))
        most = profits - self._routes[0][2].budgets(rule.menu, passes)
        choice, forgone = np.full(len(passes), _STAYING), np.zeros(len(passes))
        for position, ((stricter, gamble, _), responses) in enumerate(zip(self._routes, by_route, strict=True)):
            is_open, left = self._is_open(stricter, responses), gamble.chance * responses.kept
            is_best = is_open & (left > most + INDIFFERENCE * profits * (choice != _STAYING))
            choice[is_best], most[is_best] = position, left[is_best]
            forgone = np.maximum(forgone, np.where(is_open, 0.0, left))
        # A dearer lie on a route that was closed might have kept it open.
        doubts = np.where(forgone > most + INDIFFERENCE * profits, forgone - most, 0.0)
        chances = np.array([*(gamble.chance for _, gamble, _ in self._routes), 0.0])[choice]
        return Attempt(_chosen(by_route, choice, rule.risks(moves.applicants), doubts), chances)

    def _is_open(self, stricter: Rule, responses: Responses) -> Booleans:
        """Whether the rule spares each row's lies the checks that its route does not reckon with."""
        rule, lies = self._rule, responses.lies
        is_open = np.ones(len(responses.moves), dtype=bool)
        if stricter is not rule:
            others = [
                [check not in stricter.checks and name in check.attributes for check in rule.checks]
                for name in rule.bins
            ]
            is_met = rule.checks_run(self._moves.applicants, lies)[lies.rows] & np.array(others)[lies.attributes]
            is_open[lies.rows[is_met.any(axis=1)]] = False
        return is_open


def _at_true_prices(responses: Responses, markup: float) -> Responses:
    return replace(
        responses,
        least_costs=responses.least_costs / markup,
        cost_gaps=responses.cost_gaps / markup,
        lies=responses.lies._replace(paid=responses.lies.paid / markup),
    )


def _chosen(by_route: Sequence[Responses], choice: Integers, own_risks: Floats, doubts: Floats) -> Responses:
    """Each row's response on the route of its choice."""
    rows = np.arange(len(choice))
    lies = [Lies(*(part[choice[each.lies.rows] == at] for part in each.lies)) for at, each in enumerate(by_route)]
    return Responses(
        moves=choice != _STAYING,
        risks=np.array([*(each.risks for each in by_route), own_risks])[choice, rows],
        kept=np.array([*(each.kept for each in by_route), np.zeros(len(rows))])[choice, rows],
        least_costs=np.min([each.least_costs for each in by_route], axis=0),
        cost_gaps=np.max([doubts, *(each.cost_gaps for each in by_route)], axis=0),
        is_in_doubt=np.any([doubts > 0, *(each.is_in_doubt for each in by_route)], axis=0),
        lies=Lies(*map(np.concatenate, zip(*lies, strict=True))),
    )
