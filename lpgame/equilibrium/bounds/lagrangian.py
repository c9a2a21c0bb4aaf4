"""One step of the staged bound, by Lagrangian relaxation of an attribute's flows. All money is in profits.

In the notation of `staged`, it bounds

    max over y of  sum_j y[j] * V(t * q[j] / y[j])  -  cost(y).

Proof. Give each level a price for entering it and a refund for leaving it, such that every move from i to j costs
at least entry[j] - refund[i].

1. Charge those prices in place of the costs. No strategy pays more than before.
2. A level then pays entry[j] * (y[j] - p[j]) if it grows, and is refunded refund[j] * (p[j] - y[j]) if it shrinks.
   Objects that leave while others enter add at most p[j] * max(refund[j] - entry[j], 0).
3. Drop the rule that the y[j] sum to 1, so that each level picks its share alone. To leave the threshold u, it shows
   y[j] = room / u, where room = t * q[j]. It then earns

       room * (V(u) - price) / u  +  price * p[j].

   Growing means a lower u than staying put, and shrinking a higher one. So the best u of each is a running maximum
   over the grid, which serves all levels and all t.

Every such list of prices gives a bound, so several are tried and the least is taken.
"""

from typing import NamedTuple

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Floats, Integers

# More prices and lists make the bound tighter and slower. Any choice is valid.
_PRICES = np.linspace(-1, 1, 161)  # all prices and refunds lie on this grid, so that they share the running maxima
_BASE_PRICES = np.linspace(-0.2, 1, 49)  # of entering a level where the bad objects are in surplus
_SLOPES = (0.5, 1.0)  # how much of the cost of getting from there to another level is added to its price

_ENTRY_ROUNDING = 1e-9  # an entry price this close above a grid point is that point
_REFUND_ROUNDING = 1e-12  # likewise for a refund, which must otherwise be rounded up to stay valid
_TINY_SHARE = 1e-100  # stands for an empty level in a division


class _PriceLists(NamedTuple):
    """Positions in `_PRICES`, with one row for each list and one column for each level."""

    entry: Integers
    refund: Integers


def add_attribute(values: Floats, thresholds: Floats, attribute: Attribute, costs: Floats) -> Floats:
    """Given bounds on V at the thresholds, return bounds on V with one more attribute, whose moves cost `costs`."""
    # (V(u) - price) / u at its greatest, by price and by interval of u between the thresholds.
    # Under the grid, u may be near 0. V counts as 0 there, and `values[0]` is granted to all objects instead.
    margins = np.concatenate([[0.0], values[1:], [1.0]]) - _PRICES[:, None]
    lower_ends, upper_ends = np.append(np.inf, thresholds), np.append(thresholds, np.inf)
    per_room = margins / np.where(margins > 0, lower_ends, upper_ends)
    best_at_or_below = np.maximum.accumulate(per_room, axis=1)
    best_at_or_above = np.maximum.accumulate(per_room[:, ::-1], axis=1)[:, ::-1]

    lists = _price_lists(attribute, costs)
    totals = np.full((len(lists.entry), len(thresholds)), values[0])  # by list and threshold
    from_swaps = np.maximum(_PRICES[lists.refund] - _PRICES[lists.entry], 0.0) @ attribute.bad
    totals += from_swaps[:, None]
    for level, (good, bad) in enumerate(zip(attribute.good, attribute.bad, strict=True)):
        room = thresholds * good
        staying = thresholds.searchsorted(room / max(bad, _TINY_SHARE))  # the interval of u if nobody moves
        growing = np.where(staying > 0, room * best_at_or_below[:, staying] + _PRICES[:, None] * bad, 0.0)
        shrinking = np.maximum(room * best_at_or_above[:, staying] + _PRICES[:, None] * bad, 0.0)
        totals += np.maximum(growing[lists.entry[:, level]], shrinking[lists.refund[:, level]])

    bounds = np.minimum(totals.min(axis=0), 1.0)
    return np.minimum.accumulate(bounds[::-1])[::-1]  # a bound at one threshold holds at all lower ones


def _price_lists(attribute: Attribute, costs: Floats) -> _PriceLists:
    """Return lists of entry prices, each with the least refunds that make it valid.

    Prices are flat, or rise with the cost of reaching a level from where the bad objects are in surplus.
    """
    surplus = attribute.bad - attribute.good
    capped_costs = np.minimum(costs, 1.0)
    has_surplus = surplus >= min(surplus.max(), 0)  # true of some level, even if rounding makes all negative
    from_any_surplus = capped_costs[has_surplus].min(axis=0)
    from_greatest_surplus = capped_costs[surplus.argmax()]

    shapes = [np.zeros(attribute.size)]
    for distances in (from_any_surplus, from_greatest_surplus):
        shapes += [slope * distances for slope in _SLOPES]
    entry_prices = (_BASE_PRICES[:, None, None] + np.array(shapes)).reshape(-1, attribute.size).clip(0, 1)
    entry = np.unique(_PRICES.searchsorted(entry_prices - _ENTRY_ROUNDING), axis=0)

    costs_of_leaving = np.where(np.eye(attribute.size, dtype=bool), np.inf, costs)
    least_refunds = (_PRICES[entry][:, None, :] - costs_of_leaving).max(axis=2)
    return _PriceLists(entry, refund=_PRICES.searchsorted(least_refunds - _REFUND_ROUNDING))
