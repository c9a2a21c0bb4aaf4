"""One column that the classifier uses."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import methodcaller

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.costs import Cost, fixed, free
from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.family import Family
from lpgame.model.quantities import Floats, frozen
from lpgame.model.read_only import ReadOnly

MAX_LEVELS = 2_000


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Attribute(ReadOnly):
    """How good and bad objects spread over the levels of one column, and what it costs to fake.

    `good` and `bad` are counts or shares, one per level, and are stored as shares. `levels` are labels,
    0, 1, ... by default. `values` are the levels' typical values, which `per_unit` needs; levels that are
    numbers serve as their own. Adapters set `family`, and `rebin`, which gives the attribute with a
    multiple of its bins. Tables set `sample`, the numbers of good and of bad rows on each level.

    >>> Attribute("home", good=[45, 55], bad=[60, 40], levels=["rent", "own"]).bad
    array([0.6, 0.4])
    """

    name: str
    good: Floats
    bad: Floats
    levels: tuple[Hashable, ...]
    cost: Cost
    values: Floats | None
    family: Family | None
    rebin: Callable[[float], "Attribute"] | None
    sample: Floats | None

    def __init__(
        self,
        name: str,
        good: ArrayLike,
        bad: ArrayLike,
        levels: Iterable[Hashable] | None = None,
        cost: Cost | None = None,
        values: ArrayLike | None = None,
        family: Family | None = None,
        rebin: Callable[[float], "Attribute"] | None = None,
        sample: ArrayLike | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise LpgameError(f"An attribute's name is {name!r}. Give it as text that is not empty.")
        try:
            good, bad = _shares("good", good), _shares("bad", bad)
            labels = _labels(levels, good, bad, limited=family is None)
            if values is None and levels is not None:
                values = _numeric(labels)
            vars(self).update(name=name, good=good, bad=bad, levels=labels, family=family, rebin=rebin)
            vars(self).update(cost=_cost(cost), values=_values(values, len(labels)))
            vars(self).update(sample=None if sample is None else frozen(np.array(sample, dtype=float)))
            if family is None:
                _ = self.move_costs  # fails now if the cost does not fit the levels
        except LpgameError as error:
            raise LpgameError(f"Attribute {name!r}: {error}") from None

    def __repr__(self) -> str:
        return f"Attribute({self.name!r}, {self.size} levels, {self.family or self.cost})"

    @property
    def size(self) -> int:
        return len(self.levels)

    @cached_property
    def move_costs(self) -> Floats:
        """The cost by true and shown level; infinite where the move is forbidden."""
        return frozen(self.cost.matrix(self.size, self.values))

    @cached_property
    def can_move(self) -> bool:
        if self.family is not None:
            return self.family.low < self.family.high or self.family.low != self.family.stay
        return bool((np.isfinite(self.move_costs[self.bad > 0]).sum(axis=1) > 1).any())

    @cached_property
    def is_free(self) -> bool:
        """Whether every move is allowed and costs nothing."""
        return self.family is None and not self.move_costs.any()

    @cached_property
    def is_flat(self) -> bool:
        """Whether every move costs the same."""
        moves = self.move_costs[~np.eye(self.size, dtype=bool)]
        return bool((moves == moves[:1]).all())

    @cached_property
    def rungs(self) -> tuple[Floats, Floats] | None:
        """The costs of each step up and down, if every move costs the sum of its steps."""
        costs = self.move_costs
        steps = costs.diagonal(1), costs.diagonal(-1)
        above = np.triu(np.ones((self.size, self.size - 1), dtype=bool))
        for matrix, step in zip((costs, costs.T), steps, strict=True):
            sums = np.where(above, step, 0.0).cumsum(axis=1)[above]
            if not np.allclose(matrix[:, 1:][above], sums, rtol=1e-9, atol=0):
                return None
        return steps

    def with_cost(self, cost: Cost) -> "Attribute":
        """The same attribute at another cost. One with a family takes only `fixed()` or `free()`."""
        if self.family is not None:
            if cost not in (fixed(), free()):
                raise LpgameError(
                    f"Attribute {self.name!r} moves within a family, so it has a penalty and no cost. "
                    "Give fixed() or free(), or build it again with another penalty."
                )
            return self.scaled(0 if cost == free() else np.inf)
        return self._changed(cost, None, methodcaller("with_cost", cost))

    def scaled(self, factor: float) -> "Attribute":
        """The same attribute at `factor` times its costs or penalty."""
        check_number("The factor on the costs", factor, "[0, inf]")
        family = self.family and self.family.scaled(factor)
        return self._changed(self.cost.scaled(factor), family, methodcaller("scaled", factor))

    def _changed(self, cost: Cost, family: Family | None, change: Callable[["Attribute"], "Attribute"]) -> "Attribute":
        changed_rebin = None if self.rebin is None else partial(_rebinned, self.rebin, change)
        return Attribute(
            self.name, self.good, self.bad, self.levels, cost, self.values, family, changed_rebin, self.sample
        )


def _rebinned(
    rebin: Callable[[float], Attribute], change: Callable[[Attribute], Attribute], multiple: float
) -> Attribute:
    return change(rebin(multiple))


def _shares(kind: str, counts: ArrayLike) -> Floats:
    array = check_array(kind, counts)
    wrong = np.flatnonzero(~(np.isfinite(array) & (array >= 0)))
    if wrong.size:
        raise LpgameError(
            f"{kind} has {array[wrong[0]]} at position {wrong[0]}. Give a finite count or share of 0 or more."
        )
    if not array.any():
        raise LpgameError(f"the {kind} class is empty. Give at least one level a {kind} count above 0.")
    # Dividing shares again would change their last digits, and with them the path of a search.
    return array if abs(array.sum() - 1) < 1e-14 else frozen(array / array.sum())


def _labels(levels: Iterable[Hashable] | None, good: Floats, bad: Floats, limited: bool) -> tuple[Hashable, ...]:
    labels = tuple(range(len(good)) if levels is None else levels)
    if not len(good) == len(bad) == len(labels):
        named = "" if levels is None else f", levels has {len(labels)}"
        raise LpgameError(
            f"the lengths differ: good has {len(good)}, bad has {len(bad)}{named}. Give one entry per level."
        )
    if limited and len(labels) > MAX_LEVELS:
        raise LpgameError(
            f"{len(labels):,} levels are past the limit of {MAX_LEVELS:,}. "
            "Group them into fewer, or leave the attribute out if it is an id."
        )
    if len(set(labels)) < len(labels):
        repeated = Counter(labels).most_common(1)[0][0]
        raise LpgameError(f"the level {repeated!r} is repeated. Give each level its own label.")
    return labels


def _numeric(labels: tuple[Hashable, ...]) -> Floats | None:
    if not all(isinstance(label, int | float | np.number) for label in labels):
        return None
    values = np.array(labels, dtype=float)
    return values if np.isfinite(values).all() else None


def _values(values: ArrayLike | None, size: int) -> Floats | None:
    if values is None:
        return None
    array = check_array("values", values)
    if len(array) != size or not np.isfinite(array).all():
        raise LpgameError(f"values must hold one finite number for each of the {size} levels.")
    return array


def _cost(cost: object) -> Cost:
    if cost is None:
        return free()
    if not isinstance(cost, Cost):
        raise LpgameError(f"the cost is {cost!r}. Say how it is charged, as in flat(50) or per_level(500).")
    return cost
