"""Whom a card checks, and with what.

| An applicant who                                                 | Is                                      |
|------------------------------------------------------------------|-----------------------------------------|
| Is below the cut-off                                             | Declined, unchecked                     |
| Would pass even with the checked columns at their fewest points  | Approved, unchecked                     |
| Is neither                                                       | Checked, by the cheapest securing set   |

A set of checks secures an approval if the applicant passes with the columns that only other checks verify at their
fewest points.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Integers, Money
from lpgame.scorecards.cards.content import CardContent, least_approved, points_by_label
from lpgame.scorecards.cards.scoring import total_points
from lpgame.tables.bins import Levels

DECLINED = -1  # stands in for the set of checks of a row that is below the cut-off
_PRICE_DIGITS = 12  # so that 0.1 + 0.2 ties with 0.3


class CheckSet(NamedTuple):
    """Some of a card's checks, what they cost together, and the columns that only its other checks verify."""

    names: tuple[str, ...]
    price: Money
    unverified: tuple[str, ...]


def check_sets(columns: Mapping[str, Sequence[str]], prices: Mapping[str, Money]) -> list[CheckSet]:
    """The sets that an applicant can get, in the order in which they are tried: the empty one first.

    Of sets at one price, that of fewer checks goes first, and then that of the earlier ones. A set is left out if one
    before it verifies as much. So the last verifies all.
    """
    checked = dict.fromkeys(column for own in columns.values() for column in own)
    sets = []
    for size in range(len(columns) + 1):
        for names in itertools.combinations(columns, size):
            unverified = tuple(each for each in checked if not any(each in columns[name] for name in names))
            sets.append(CheckSet(names, math.fsum(prices[name] for name in names), unverified))
    useful: list[CheckSet] = []
    for each in sorted(sets, key=lambda each: float(f"{each.price:.{_PRICE_DIGITS}g}")):
        if not any(set(earlier.unverified) <= set(each.unverified) for earlier in useful):
            useful.append(each)
    return useful


def fewest_points(card: CardContent, name: str) -> float:
    """The fewest points that any value of an attribute gets."""
    return min(*points_by_label(card, name).values(), card.unseen_points.get(name, math.inf))


def sets_to_run(card: CardContent, levels: Mapping[str, Levels]) -> Integers:
    """For each row, the position of its set among the card's `check_sets`, or `DECLINED`. Position 0 is no check."""
    positions = np.full(len(next(iter(levels.values()))), DECLINED)
    for position, each in reversed(list(enumerate(check_sets(card.checks, card.check_prices)))):
        lowest = {name: np.full(len(positions), lowest_level(card, name), np.int16) for name in each.unverified}
        positions[total_points(card, {**levels, **lowest}) >= least_approved(card)] = position
    return positions


def lowest_level(card: CardContent, name: str) -> int:
    """A level with an attribute's `fewest_points`. After the last level comes that of unseen values."""
    return [*points_by_label(card, name).values(), card.unseen_points.get(name)].index(fewest_points(card, name))
