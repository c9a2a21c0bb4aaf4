"""Keeps the rows that a function is handed true to the scenario's `follows`, `together`, `min` and `max`."""

from collections.abc import Sequence

import numpy as np

from lpgame.model.quantities import Booleans, Integers
from lpgame.scorecards.attack.functions.column import RawColumn, Shown
from lpgame.tables.amounts import amounts_in, check_holds_numbers, followed, powers_by_position
from lpgame.tables.applicants import Applicants
from lpgame.tables.groups import combinations_in, positions_in


class Consistency:
    """What some applicants can show as a whole. Methods take positions among them."""

    def __init__(self, columns: Sequence[RawColumn], training: Applicants, applicants: Applicants) -> None:
        scenario, names = training.scenario, [column.bins.name for column in columns]
        self._columns, self._applicants = columns, applicants
        self._powers = powers_by_position(scenario.attributes, names, names)
        self._amounts = {}
        for at in (names.index(name) for ratio in scenario.ratios for name in ratio):
            bins = columns[at].bins
            check_holds_numbers(bins)
            self._amounts[at] = amounts_in(applicants.column(bins.name, bins.reading), bins, columns[at].spec)
        self._groups = []
        for together in scenario.together:
            members = [names.index(name) for name in together]
            combinations, _ = combinations_in({names[at]: training.levels(columns[at].bins) for at in members})
            self._groups.append((members, combinations))
        # The search keeps to the limits by itself, but for a follower, and between a limit and a row beyond it.
        has_limits = [each.spec.follows or each.spec.min is not None or each.spec.max is not None for each in columns]
        self._limits = {at: each.limits for at, each in enumerate(columns) if has_limits[at] and len(each.amounts)}

    def completed(self, rows: Integers, shown: Shown) -> Shown:
        """What the rows show, with the columns that follow the faked ones."""
        if not self._powers:
            return shown
        numbers = shown.numbers.copy(order="F")
        for at, powers in self._powers.items():
            own = self._amounts[at][rows]
            new = followed(own, [(self._amounts[each][rows], numbers[:, each], powers[each]) for each in powers])
            numbers[:, at] = np.where(np.isnan(new) | (new == own), np.nan, self._columns[at].nearest_held(new))
        return Shown(shown.words, numbers)

    def allows(self, rows: Integers, completed: Shown) -> Booleans:
        """Whether each row can show these values."""
        is_allowed = np.ones(len(rows), dtype=bool)
        for at, (low, high) in self._limits.items():
            is_allowed &= ~((completed.numbers[:, at] < low) | (completed.numbers[:, at] > high))
        for members, combinations in self._groups:
            is_lie = Shown(completed.words[:, members], completed.numbers[:, members]).is_lie
            levels = np.column_stack([self._applicants.levels(self._columns[at].bins)[rows] for at in members])
            for place, at in enumerate(members):
                lying = is_lie[:, place]
                levels[lying, place] = self._columns[at].levels(
                    completed.words[lying, at], completed.numbers[lying, at]
                )
            is_allowed &= ~is_lie.any(axis=1) | (positions_in(combinations, levels) >= 0)
        return is_allowed
