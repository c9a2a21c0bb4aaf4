"""Columns that go together, as one attribute of the game. Its levels are combinations of theirs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers, Money


@dataclass(frozen=True, eq=False)
class GroupCost(Cost):
    """Each column's own price for its part of a move. `combinations` has the columns' levels for each level."""

    columns: tuple[Attribute, ...]
    combinations: Integers

    def matrix(self, size: int, values: Floats | None) -> Floats:
        pairs = zip(self.columns, self.combinations.T, strict=True)
        return np.asarray(sum(column.move_costs[np.ix_(levels, levels)] for column, levels in pairs))

    def scaled(self, factor: float) -> Cost:
        return replace(self, columns=tuple(column.scaled(factor) for column in self.columns))

    def with_column(self, changed: Attribute) -> Cost:
        """The same, with another version of one of its columns."""
        return replace(self, columns=tuple(changed if each.name == changed.name else each for each in self.columns))

    @property
    def quoted_price(self) -> Money:
        """That of the cheapest column."""
        return min(column.cost.quoted_price for column in self.columns)

    def __str__(self) -> str:
        return "; ".join(f"{column.name}: {column.cost}" for column in self.columns)


def group_name(columns: Sequence[str]) -> str:
    return " & ".join(columns)


def crossed(columns: Sequence[Attribute], combinations: Integers, good: Floats, bad: Floats) -> Attribute:
    """The attribute of these columns, with these counts on their combinations, each raised by one."""
    labels = [
        " & ".join(f"{column.name}: {column.levels[level]}" for column, level in zip(columns, levels, strict=True))
        for levels in combinations.tolist()
    ]
    name, cost = group_name([column.name for column in columns]), GroupCost(tuple(columns), combinations)
    return Attribute(name, good + 1, bad + 1, labels, cost, sample=[good, bad])


def find_column(game: Game, name: str) -> tuple[Attribute, Attribute]:
    """A column on its own, and the attribute of the game that holds it. Outside a group, the two are the same."""
    for attribute in game.attributes:
        for column in attribute.cost.columns if isinstance(attribute.cost, GroupCost) else ():
            if column.name == name:
                return column, attribute
    return game.attribute(name), game.attribute(name)


def with_column_cost(game: Game, name: str, cost: Cost) -> Game:
    """The game in which one column has this cost, whether it stands alone or in a group."""
    column, holder = find_column(game, name)
    if holder is not column and isinstance(holder.cost, GroupCost):
        cost = holder.cost.with_column(column.with_cost(cost))
    return game.with_costs({holder.name: cost})
