"""How far the scenario's guesses may be off before the advice changes.

The rules stay as they were fitted. The advice gives way to a rule that it had to beat as soon as it no longer saves
anything over that one, and to any other change once that one is ahead by more than the margin.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lpgame.model.quantities import Money
from lpgame.scorecards.advice.comparison import Record
from lpgame.scorecards.advice.contenders import OWN_RULES, Change, Contender, Judge
from lpgame.scorecards.fit.settings import COST_FACTORS
from lpgame.tables.checks import CAUTIOUS_CATCH

Side: TypeAlias = Literal["below", "above"]

_FACTORS_TRIED = 201  # they are then under 1% apart, which is far finer than the interpolation is right
_CATCHES_APART = 0.11  # each catch that is tried takes an attack on every fold
_ROUNDING = 1e-9  # of a cost


@dataclass(frozen=True)
class Flip:
    """A cost of faking at which a part of the advice changes.

    Attributes
    ----------
    kind : {"check", "column", "card"}
        What changes: whether a check pays, whether a column that it verifies earns points, or which rule is best.
    name : str or None
        The check or the column. None for "card".
    factor : float
        The factor on all costs of faking, approximately.
    holds : {"below", "above"}
        The side of that factor on which the check pays, the column earns points, or the advised rule is best.
    """

    kind: Literal["check", "column", "card"]
    name: str | None
    factor: float
    holds: Side


class Standing(NamedTuple):
    """A contender with its record and its columns. It overtakes the advice once it is ahead by its `handicap`."""

    contender: Contender
    record: Record
    columns: tuple[str, ...]
    handicap: Money = 0.0

    def cost_at(self, factor: float) -> Money:
        return self.record.cost_at(factor) + self.handicap


def find_flips(advised: Standing, others: Sequence[Standing]) -> tuple[Flip, ...]:
    """Return the flips from the lowest cost factor to the highest."""
    factors = np.geomspace(min(COST_FACTORS), max(COST_FACTORS), _FACTORS_TRIED).tolist()

    def winner_at(factor: float) -> Standing:
        best = min(others, key=lambda each: each.cost_at(factor), default=advised)
        return best if best.cost_at(factor) < advised.cost_at(factor) * (1 - _ROUNDING) else advised

    def flips_to(winner: Standing, other: Standing, factor: float, side: Side) -> Iterator[Flip]:
        if winner.contender.rule == advised.contender.rule != other.contender.rule:
            yield Flip("card", None, factor, side)
        further_checks = [each for each in winner.contender.checks if each not in other.contender.checks]
        for check in further_checks:
            yield Flip("check", check.name, factor, side)
        if winner.contender.rule == other.contender.rule:
            # Two fits also differ by a few points on other columns, but that is chance.
            verified = {name for check in further_checks for name in check.attributes}
            for name in winner.columns:
                if name in verified and name not in other.columns:
                    yield Flip("column", name, factor, side)

    flips: list[Flip] = []
    for (lower, below), (higher, above) in pairwise(zip(factors, map(winner_at, factors), strict=True)):
        factor = round((lower + higher) / 2, 2)
        flips += [*flips_to(below, above, factor, "below"), *flips_to(above, below, factor, "above")]
    return tuple(flips)


def strategic_share_range(advised: Record, rivals: Sequence[Record]) -> tuple[float, float]:
    """The least and the greatest share of bad applicants who game, between which the advice beats all these rivals.

    Costs are linear in that share. A rival that is not beaten at the scenario's own share is left out.
    """
    least, greatest = 0.0, 1.0
    share = advised.pooled.stakes.strategic_share
    for rival in rivals:
        if_none, as_set, if_all = (rival.cost_at_share(at) - advised.cost_at_share(at) for at in (0.0, share, 1.0))
        rounding = _ROUNDING * rival.cost_at_share(share)
        if as_set > rounding and if_none < -rounding:
            least = max(least, if_none / (if_none - if_all))
        elif as_set > rounding and if_all < -rounding:
            greatest = min(greatest, if_none / (if_none - if_all))
    return least, greatest


def least_catch(judge: Judge, change: Change) -> float | None:
    """The catch at which a change with checks no longer saves anything, by interpolation between the catches tried."""
    if judge.own and change.contender.rule in OWN_RULES and not judge.own.rule.is_quick:
        return None
    has_no_catch = all(check.catch is None for check in change.contender.checks)

    def saving(catch: float) -> Money:
        return judge.saving_at(change, None if has_no_catch and catch == CAUTIOUS_CATCH else catch)

    low, high = (0.0, CAUTIOUS_CATCH) if saving(CAUTIOUS_CATCH) > 0 else (CAUTIOUS_CATCH, 1.0)
    while high - low > _CATCHES_APART:
        middle = (low + high) / 2
        low, high = (low, middle) if saving(middle) > 0 else (middle, high)
    return round(float(np.interp(0.0, [saving(low), saving(high)], [low, high])), 2)
