"""Whatever decides on applicants, and what they do about it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks


class Lies(NamedTuple):
    """One entry for each cell in which a row shows another value than its own."""

    rows: Integers
    attributes: Integers  # positions among the scenario's
    true: Integers  # the rule's levels, with one further for values that it has no level for
    shown: Integers
    values: NDArray[Any]  # what is shown
    paid: Floats
    gains: Floats  # by how much the lie lowers the row's risk

    @classmethod
    def of(cls, moves: Moves, menu: Menu, options: Integers, risks: Sequence[Floats]) -> "Lies":
        """The lies of rows that show these options of the bundles. The `risks` are by column and choice."""
        offers, payments = moves.offers(menu), moves.payments(menu)
        own_choices, shown_choices = moves.offers(menu.alone).prices.levels, offers.bundles.by_column(options)
        options, by_attribute = offers.for_columns(options), []
        for at, each in enumerate(moves.choices(menu)):
            rows = np.flatnonzero(options[:, at] != payments.levels[:, at])
            cells = payments.origins[rows, at], options[rows, at]
            own, faked = own_choices[rows, at], shown_choices[rows, at]
            values, is_lie = each.values_shown(own, faked), faked != own
            if at in offers.numbers:  # it may show another number within its own choice
                numbers = offers.numbers[at][cells]
                values = np.where(np.isnan(numbers), values, numbers)
                is_lie |= ~np.isnan(numbers) & (numbers != each.amounts(moves.applicants)[rows])
            levels = each.rule_levels.astype(np.int16)  # there can be many millions of lies
            attributes = np.full(len(rows), at, dtype=np.int16)
            gains = np.maximum(risks[at][own] - risks[at][faked], 0.0)
            entries = (rows, attributes, levels[own], levels[faked], values, payments.costs[at][cells], gains)
            by_attribute.append([entry[is_lie] for entry in entries])
        return cls(*map(np.concatenate, zip(*by_attribute, strict=True)))


@dataclass(frozen=True, eq=False)
class Responses:
    """What some rows of one class do if they are strategic. Each array has one entry for each row."""

    moves: Booleans
    risks: Floats  # of what it shows
    kept: Floats  # money: what a row that moves has left of its profit if it passes; 0 for the others
    least_costs: Floats  # money: the least that passing costs, infinite where it cannot be done
    cost_gaps: Floats  # money: how far its least cost, or its loss, may be overstated; 0 unless the work ran out
    is_in_doubt: Booleans  # it stays put, but the work ran out before that was proven best
    lies: Lies

    @classmethod
    def of_staying(cls, risks: Floats, passes: Booleans) -> "Responses":
        """Nobody moves, as no lie would change anything."""
        nobody, no_cells, no_amounts = np.zeros(len(risks), dtype=bool), np.empty(0, np.intp), np.empty(0)
        no_lies = Lies(no_cells, no_cells, no_cells, no_cells, np.empty(0, object), no_amounts, no_amounts)
        nothing = np.zeros(len(risks))
        return cls(nobody, risks, nothing, np.where(passes, 0.0, np.inf), nothing, nobody, no_lies)

    @classmethod
    def joined(cls, blocks: Sequence["Responses"]) -> "Responses":
        """The responses of these blocks of rows, one after the other."""
        names = [each.name for each in fields(cls) if each.name != "lies"]
        arrays = {name: np.concatenate([getattr(block, name) for block in blocks]) for name in names}
        starts = np.cumsum([0, *(len(block.moves) for block in blocks)])
        lies = [block.lies._replace(rows=block.lies.rows + start) for block, start in zip(blocks, starts, strict=False)]
        return cls(**arrays, lies=Lies(*map(np.concatenate, zip(*lies, strict=True))))

    @property
    def paid(self) -> Floats:
        """What each row pays for its lies."""
        return np.bincount(self.lies.rows, self.lies.paid, len(self.moves)).astype(float)


class Rule(ABC):
    """Whatever approves or declines applicants, and stays as it is while they game it.

    Attributes
    ----------
    kind : str
        What a report calls it, such as "the points table".
    bins : mapping of str to Bins
        The levels among which a row chooses, for each of the scenario's attributes and in their order.
    checks : tuple of Check
        The checks that it may run. `respond` knows nothing of them, and `routes.py` does.
    """

    kind: str
    bins: Mapping[str, Bins]
    checks: Checks = ()

    @property
    def menu(self) -> Menu:
        """What to ask `Moves` for."""
        return Menu(tuple(self.bins.values()))

    @abstractmethod
    def risks(self, applicants: Applicants) -> Floats:
        """How bad each row looks as it is. Only the order of the risks counts."""

    @abstractmethod
    def decide(self, applicants: Applicants) -> Booleans:
        """Whether each row is approved as it is."""

    @abstractmethod
    def respond(self, moves: Moves, *, with_least_costs: bool = True) -> Responses:
        """The best response of each of these rows, which are all of one class.

        Without `with_least_costs`, no work is spent on the least cost of passing where that is not the way taken.
        """

    def gets_through(self, moves: Moves) -> Booleans:
        """Whether each of these rows passes if it is strategic. Some rules can tell that sooner than `respond`."""
        return self.decide(moves.applicants) | self.respond(moves).moves

    def checks_run(self, applicants: Applicants, lies: Lies | None = None) -> Booleans:
        """By row and check, whether it is run if the row, with any lies, is approved.

        A rule without points cannot tell on what an approval depends, so it runs them all.
        """
        return np.ones((len(applicants), len(self.checks)), dtype=bool)

    def narrowed(self) -> Iterator["Rule"]:
        """Stricter rules with fewer checks. Whoever passes one may be spared another check of the same column."""
        return iter(())


class ScoringRule(Rule):
    """A rule that approves up to some risk, and whose cut-off could be moved.

    Attributes
    ----------
    is_quick : bool
        Whether an attack on it takes moments, so that many variants of it can be tried.
    """

    is_quick: ClassVar[bool]

    @property
    @abstractmethod
    def cutoff(self) -> float | None:
        """The least points that it approves, or the greatest chance of being bad. None if that is hidden."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The attributes on which its decisions may depend."""

    @abstractmethod
    def with_limit(self, limit: float) -> "ScoringRule":
        """The same score, with a cut-off that approves the risks up to this limit."""

    @abstractmethod
    def with_checks(self, checks: Checks) -> "ScoringRule":
        """The same score, with these checks too."""

    @abstractmethod
    def least_risks(self, moves: Moves) -> Floats:
        """The least risk that each of these rows, which are all of one class, is found to afford."""


@dataclass(frozen=True, eq=False)
class NoClassifier(Rule):
    """Approves everyone or declines everyone."""

    approves: bool
    kind: str = "no classifier"
    bins: Mapping[str, Bins] = field(default_factory=dict)

    def risks(self, applicants: Applicants) -> Floats:
        return np.zeros(len(applicants))

    def decide(self, applicants: Applicants) -> Booleans:
        return np.full(len(applicants), self.approves)

    def respond(self, moves: Moves, *, with_least_costs: bool = True) -> Responses:
        return Responses.of_staying(self.risks(moves.applicants), self.decide(moves.applicants))
