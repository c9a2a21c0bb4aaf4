"""One column that the classifier uses."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.costs import Cost, LadderCost, fixed, free
from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.family import Family
from lpgame.model.network import Network, ladder_network, sparse_network
from lpgame.model.quantities import Floats, frozen
from lpgame.model.read_only import ReadOnly

MAX_LEVELS = 2_000  # costs and flows are square in the levels: 32 MB a matrix at this limit
MANY_LEVELS = 100  # with more, a pass over a whole matrix is slow enough to be worth avoiding
_STEP_SUM_ROUNDING = 1e-9  # relative: a cost this close to the sum of its steps differs by rounding alone
_SHARE_SUM_ROUNDING = 1e-14  # numbers that sum to 1 this closely are shares already


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Attribute(ReadOnly):
    """How good and bad objects spread over the levels of one column, and what it costs to fake.

    Parameters
    ----------
    name : str
        The column's name, which must be unique within a game.
    good, bad : array_like
        Counts or shares of each class, one for each level. They are stored as shares.
    levels : iterable, optional
        A label for each level. The default is 0, 1, ...
    cost : Cost, optional
        What a bad object pays to show another level. The default is `free()`.
    values : array_like, optional
        Each level's typical value, which `per_unit` needs. Labels that are numbers serve as their own.
    family : Family, optional
        Ties all moves to one parameter T, in place of a cost. `discretize` and `bernoulli` set it.
    rebin : callable, optional
        Gives the attribute with a multiple of its bins. `discretize` sets it.
    sample : array_like, optional
        The numbers of good and of bad rows on each level, as two rows. `build_game` sets it.

    Raises
    ------
    LpgameError
        If a count is negative, a class is empty, the lengths differ, a label is repeated, there are more
        than 2,000 levels, or the cost does not fit the levels.

    Examples
    --------
    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[45, 55], bad=[60, 40], levels=["rent", "own"], cost=lg.flat(50))
    >>> home.bad
    array([0.6, 0.4])
    >>> home.move_costs.tolist()
    [[0.0, 50.0], [50.0, 0.0]]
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
            good, bad = _checked_shares("good", good), _checked_shares("bad", bad)
            labels = _checked_labels(levels, good, bad, limited=family is None)
            if values is None and levels is not None:
                values = _labels_as_values(labels)
            vars(self).update(  # a frozen dataclass refuses plain assignment
                name=name,
                good=good,
                bad=bad,
                levels=labels,
                cost=_checked_cost(cost),
                values=_checked_values(values, len(labels)),
                family=family,
                rebin=rebin,
                sample=None if sample is None else frozen(np.array(sample, dtype=float)),
            )
            if family is None:
                _ = self.move_costs  # fails now if the cost does not fit the levels
        except LpgameError as error:
            raise LpgameError(f"Attribute {name!r}: {error}") from None

    def __repr__(self) -> str:
        return f"Attribute({self.name!r}, {self.size} levels, {self.family or self.cost})"

    @property
    def size(self) -> int:
        """The number of levels."""
        return len(self.levels)

    @cached_property
    def move_costs(self) -> Floats:
        """The cost by true and shown level; infinite where the move is forbidden."""
        return frozen(self.cost.matrix(self.size, self.values))

    @cached_property
    def can_move(self) -> bool:
        """Whether any bad object may show another level than its own."""
        if self.family is not None:
            return self.family.low < self.family.high or self.family.low != self.family.stay
        choices = np.isfinite(self.move_costs)[self.bad > 0].sum(axis=1)  # staying put is one of them
        return bool((choices > 1).any())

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
        """The costs of each step up and of each step down, or None unless every move costs the sum of its steps."""
        costs = self.move_costs
        if self._is_plain_ladder or (_upward_moves_add_up(costs) and _upward_moves_add_up(costs.T)):
            return costs.diagonal(1), costs.diagonal(-1)
        return None

    @cached_property
    def network(self) -> Network | None:
        """The moves between neighbours, or None unless every move costs what its cheapest path along a few does."""
        if self.rungs is not None:
            return ladder_network(*self.rungs)
        return None if self.is_flat else sparse_network(self.move_costs)

    @property
    def _is_plain_ladder(self) -> bool:
        """Whether the kind of cost shows that it is a ladder, without a look at every move."""
        if not isinstance(self.cost, LadderCost):
            return self.cost in (free(), fixed())
        rises = not self.cost.by_value or (self.values is not None and bool((np.diff(self.values) >= 0).all()))
        return rises and self.cost.is_additive

    def with_cost(self, cost: Cost) -> "Attribute":
        """Give the same attribute at another cost.

        Parameters
        ----------
        cost : Cost
            The new cost. An attribute with a family takes only `fixed()` or `free()`.

        Returns
        -------
        Attribute
            A new attribute with the same shares.

        Raises
        ------
        LpgameError
            If the cost does not fit the levels or the family.
        """
        if self.family is not None:
            if cost not in (fixed(), free()):
                raise LpgameError(
                    f"Attribute {self.name!r} moves within a family, so it has a penalty and no cost. "
                    "Give fixed() or free(), or build it again with another penalty."
                )
            return self.scaled(0 if cost == free() else np.inf)
        return self._changed(cost, None, methodcaller("with_cost", cost))

    def scaled(self, factor: float) -> "Attribute":
        """Give the same attribute at a multiple of its costs, or of its family's penalty.

        Parameters
        ----------
        factor : float
            From 0 to `math.inf`. Moves that a `Cost` makes free stay free, and forbidden ones stay forbidden.

        Returns
        -------
        Attribute
            A new attribute with the same shares.

        Raises
        ------
        LpgameError
            If `factor` is not a number of 0 or more.
        """
        check_number("The factor on the costs", factor, "[0, inf]")
        family = None if self.family is None else self.family.scaled(factor)
        return self._changed(self.cost.scaled(factor), family, methodcaller("scaled", factor))

    def _changed(self, cost: Cost, family: Family | None, change: Callable[["Attribute"], "Attribute"]) -> "Attribute":
        """A copy with this cost and family. `change` makes the same change to each rebinned version of it."""
        rebin = None if self.rebin is None else partial(_rebinned, self.rebin, change)
        return replace(self, cost=cost, family=family, rebin=rebin)


def _rebinned(
    rebin: Callable[[float], Attribute], change: Callable[[Attribute], Attribute], multiple: float
) -> Attribute:
    return change(rebin(multiple))


def _upward_moves_add_up(costs: Floats) -> bool:
    """Whether each move to a later level costs the sum of the single steps on its way."""
    size = len(costs)
    if not np.allclose(costs[0, 1:], costs.diagonal(1).cumsum(), rtol=_STEP_SUM_ROUNDING, atol=0):
        return False  # the first row settles it for most costs
    step_is_ahead = np.triu(np.ones((size, size - 1), dtype=bool))  # by starting level and step
    sums = np.where(step_is_ahead, costs.diagonal(1), 0.0).cumsum(axis=1)
    return np.allclose(costs[:, 1:][step_is_ahead], sums[step_is_ahead], rtol=_STEP_SUM_ROUNDING, atol=0)


def _checked_shares(kind: str, counts: ArrayLike) -> Floats:
    """Check the counts of the good or the bad class, and return them as shares."""
    array = check_array(kind, counts)
    wrong = np.flatnonzero(~(np.isfinite(array) & (array >= 0)))
    if wrong.size:
        raise LpgameError(
            f"{kind} has {array[wrong[0]]} at position {wrong[0]}. Give a finite count or share of 0 or more."
        )
    if not array.any():
        raise LpgameError(f"the {kind} class is empty. Give at least one level a {kind} count above 0.")
    # Dividing shares again would change their last digits, and with them the path of a search.
    if abs(array.sum() - 1) < _SHARE_SUM_ROUNDING:
        return array
    return frozen(array / array.sum())


def _checked_labels(
    levels: Iterable[Hashable] | None, good: Floats, bad: Floats, limited: bool
) -> tuple[Hashable, ...]:
    """Check that there is one distinct label for each level and, if `limited`, that the levels are not too many."""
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


def _labels_as_values(labels: tuple[Hashable, ...]) -> Floats | None:
    """The labels as typical values, or None unless all are finite numbers."""
    if not all(isinstance(label, int | float | np.number) for label in labels):
        return None
    values = np.array(labels, dtype=float)
    return values if np.isfinite(values).all() else None


def _checked_values(values: ArrayLike | None, size: int) -> Floats | None:
    if values is None:
        return None
    array = check_array("values", values)
    if len(array) != size or not np.isfinite(array).all():
        raise LpgameError(f"values must hold one finite number for each of the {size} levels.")
    return array


def _checked_cost(cost: object) -> Cost:
    if cost is None:
        return free()
    if not isinstance(cost, Cost):
        raise LpgameError(f"the cost is {cost!r}. Say how it is charged, as in flat(50) or per_level(500).")
    return cost
