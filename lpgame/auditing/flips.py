"""Which contender is best, and at about what cost of faking another takes its place.

Each contender was attacked at a few cost factors. Between them, its cost is taken as linear in the factor's logarithm.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Literal

import numpy as np

from lpgame.auditing.contenders import Contender, Deploy
from lpgame.decisions.scoring import SCORE_DIGITS
from lpgame.individuals.fitting.settings import COST_FACTORS
from lpgame.model.quantities import Money

_FACTORS_TRIED = 201  # they are then under 1% apart, which is far finer than the interpolation is right


@dataclass(frozen=True)
class Flip:
    """A cost of faking at which a part of the advice changes.

    Attributes
    ----------
    kind : {"check", "column", "card"}
        What changes: whether a check pays, whether a column that it verifies earns points, or which of the hardened
        card, the current rule and having no classifier is best.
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
    holds: Literal["below", "above"]


def best_first(contenders: Sequence[Contender], unit: Money, factor: float | None = None) -> list[Contender]:
    """Order them by cost plus price, at one cost factor or as a mean over all.

    Costs that differ only by rounding, as shares of `unit`, are equal. The cheaper checks then win, and next the
    fewer, and next the earlier contender.
    """

    def rank(contender: Contender) -> tuple[float, Money, int]:
        costs = [contender.deciding_costs[each] for each in COST_FACTORS]
        cost = fmean(costs) if factor is None else float(np.interp(math.log(factor), np.log(COST_FACTORS), costs))
        return round((cost + contender.price) / unit, SCORE_DIGITS), contender.price, len(contender.checks)

    return sorted(contenders, key=rank)


def find_flips(contenders: Sequence[Contender], advised: Deploy, unit: Money) -> tuple[Flip, ...]:
    """Return the flips from the lowest cost factor to the highest."""
    factors = np.geomspace(min(COST_FACTORS), max(COST_FACTORS), _FACTORS_TRIED).tolist()
    winners = {factor: best_first(contenders, unit, factor)[0] for factor in factors}
    flips: list[Flip] = []
    for lower, higher in pairwise(factors):
        flips += _flips_between(winners[lower], winners[higher], advised, factor=round((lower + higher) / 2, 2))
    return tuple(flips)


def _flips_between(below: Contender, above: Contender, advised: Deploy, factor: float) -> Iterator[Flip]:
    sides: dict[Literal["below", "above"], tuple[Contender, Contender]]
    sides = {"below": (below, above), "above": (above, below)}
    for side, (winner, other) in sides.items():
        if winner.deploy == advised != other.deploy:
            yield Flip("card", None, factor, side)
        further_checks = [check for check in winner.checks if check.name not in other.check_names]
        for check in further_checks:
            yield Flip("check", check.name, factor, side)
        if other.deploy == "hardened":
            # Two fits also differ by a few points on other columns, but that is chance.
            verified = {name for check in further_checks for name in check.attributes}
            for name in winner.columns:
                if name in verified and name not in other.columns:
                    yield Flip("column", name, factor, side)
