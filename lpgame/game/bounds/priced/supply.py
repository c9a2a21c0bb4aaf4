"""What a level pays for the objects that it shows, when the objects of each true level have a price.

A strategy moves at most p[i] objects from level i to level j, and none where the move is forbidden. So level j pays
at least what it would by buying the cheapest objects first, each at its price plus the weighted cost of its move.

If the costs obey the triangle inequality, some cheapest flow to any y leaves min(y[j], p[j]) objects where they are.
The level then buys its own objects first, whatever their price, which is tighter.
"""

from typing import NamedTuple

from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.compiled import compiled


class Stage(NamedTuple):
    """A movable attribute. A level with the ratio r shows the share `scale * r - shift`."""

    bad: Floats
    scale: Floats
    shift: Floats
    costs: Floats  # by shown level and true level
    sources: Integers  # by shown level: the level itself, and then the others whose objects may move there
    source_counts: Integers  # how much of each row of `sources` is in use
    own_first: bool  # whether the costs obey the triangle inequality


class Charges(NamedTuple):
    """The prices of one stage."""

    supply: Floats  # by state and true level
    good_penalty: Floats  # by level and knot, for each unit of a path's good mass
    shown_penalty: Floats  # likewise for its shown mass
    good_weight: float  # on the costs, for each unit of a path's good mass
    shown_weight: float  # likewise for its shown mass


class Box(NamedTuple):
    """The least and the greatest share that each level may show."""

    low: Floats
    high: Floats


@compiled
def sort_sources(sources: Integers, unit_prices: Floats, first: int, count: int) -> None:
    """Sort `sources[first:count]` by price. Insertion is quickest, as they are in the order of a similar state."""
    for position in range(first + 1, count):
        source = sources[position]
        gap = position
        while gap > first and unit_prices[sources[gap - 1]] > unit_prices[source]:
            sources[gap] = sources[gap - 1]
            gap -= 1
        sources[gap] = source


@compiled
def supply_curve(
    bad: Floats, sources: Integers, count: int, unit_prices: Floats, low: float, high: float, corners: Floats
) -> int:
    """Buy from the first `count` sources in turn, and return the number of corners of the bill from `low` to `high`.

    Each row of `corners` receives a share, the bill for it, and the unit price just below it.
    """
    bought, bill = 0.0, 0.0
    written = 0
    for position in range(count):
        source = sources[position]
        price = unit_prices[source]
        is_last = position == count - 1 or bought + bad[source] >= high
        end = high if is_last else bought + bad[source]
        if written == 0 and end >= low:
            corners[0, 0] = low
            corners[0, 1] = bill + (low - bought) * price
            corners[0, 2] = price
            written = 1
        bill += (end - bought) * price
        bought = end
        if written > 0:
            corners[written, 0] = bought
            corners[written, 1] = bill
            corners[written, 2] = price
            written += 1
        if is_last:
            break
    return written
