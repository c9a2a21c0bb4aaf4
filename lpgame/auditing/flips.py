"""At about what cost of faking another contender becomes the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np

from lpgame.evidence.comparison import HARDENED, Comparison
from lpgame.individuals.fitting.settings import COST_FACTORS

Side: TypeAlias = Literal["below", "above"]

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
    holds: Side


def find_flips(contenders: Comparison, columns: Mapping[str, Sequence[str]], advised: str) -> tuple[Flip, ...]:
    """Return the flips from the lowest cost factor to the highest. The hardened cards' `columns` are by contender."""
    factors = np.geomspace(min(COST_FACTORS), max(COST_FACTORS), _FACTORS_TRIED).tolist()
    winners = {factor: contenders.ranked(cost_factor=factor)[0] for factor in factors}

    def kind(contender: str) -> str:
        return HARDENED if contender in columns else contender

    def flips_to(winner: str, other: str, factor: float, side: Side) -> Iterator[Flip]:
        if kind(winner) == advised != kind(other):
            yield Flip("card", None, factor, side)
        further_checks = [
            each for each in contenders.rules[winner].checks if each not in contenders.rules[other].checks
        ]
        for check in further_checks:
            yield Flip("check", check.name, factor, side)
        if other in columns:
            # Two fits also differ by a few points on other columns, but that is chance.
            verified = {name for check in further_checks for name in check.attributes}
            for name in columns.get(winner, ()):
                if name in verified and name not in columns[other]:
                    yield Flip("column", name, factor, side)

    flips: list[Flip] = []
    for lower, higher in pairwise(factors):
        below, above, factor = winners[lower], winners[higher], round((lower + higher) / 2, 2)
        flips += [*flips_to(below, above, factor, "below"), *flips_to(above, below, factor, "above")]
    return tuple(flips)
