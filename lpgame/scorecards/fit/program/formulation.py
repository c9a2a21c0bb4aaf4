"""The card of least attacked cost as a MILP.

Each cell c has a binary `approved[c]`, and each group g of strategic rows a variable that says whether it gets through.
With M above any score,

    minimise    the cost of declining everyone  +  sum_c (bad_c - good_c) * approved[c]
                +  sum_g bad_g * bad_through[g]  -  sum_g good_g * good_through[g]
    subject to  score(c) - cutoff >= -M * (1 - approved[c])                  (passes)
                score(c) - cutoff <= -1 + M * approved[c]                    (fails)
                bad_through[g] >= approved[c], for each c in its reach       (gets_through)
                good_through[g] <= the sum of approved[c] over its reach     (needs_a_way)
                bad_through[b] >= good_through[g], if b reaches all g does   (follows)

where score(c) is the sum of the whole `points` of its levels, and bad_c and good_c are the money on its rows that stay
put. With only some of the bad groups' cells listed, the optimum is a lower bound.

The last rows follow from the others. But without them, the relaxation lets a good group through by a little of each of
many cells, and a bad group with the same reach only by the most of those. Two such groups get through together, so
only the difference of their money counts.

To minimise the cost, that is enough. A model that users may extend gives every group both `gets_through` and
`needs_a_way`, so that its variable is 1 exactly if it gets through, whatever the other rows and the objective.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.program.players import Players, Showings
from lpgame.solvers.linear_model import LinearModel
from lpgame.tables.groups import row_kinds


@dataclass(frozen=True, eq=False)
class CardFormulation:
    """The model in which the groups can show just these cells, and each level gets from 0 to `most_points`.

    It `is_whole` if no group can show any other cell, and `is_extensible` if users may add to it.
    """

    problem: Problem
    good: Players
    bad: Players
    good_showings: Showings
    bad_showings: Showings
    most_points: int
    money_unit: Money
    is_whole: bool
    is_extensible: bool = False

    @cached_property
    def _numbered_cells(self) -> tuple[Integers, list[Integers]]:
        """The levels of each cell. Then the cell of each good row, bad row, good showing and bad showing."""
        listed = [self.problem.good.levels, self.problem.bad.levels, self.good_showings.cells, self.bad_showings.cells]
        levels = np.concatenate(listed)
        cell_of, firsts = row_kinds(list(levels.T))
        return levels[firsts], np.split(cell_of, np.cumsum([len(each) for each in listed])[:-1])

    @property
    def cells(self) -> Integers:
        """The levels of each cell."""
        return self._numbered_cells[0]

    @cached_property
    def model(self) -> LinearModel:
        problem, model = self.problem, LinearModel(is_cost=True)
        cells, (of_good_rows, of_bad_rows, shown_by_good, shown_by_bad) = self._numbered_cells
        big = self.most_points * problem.attributes + 1
        numbers = np.arange(len(cells))
        good_money, bad_money = (
            np.bincount(own, rows.costs * (1 - rows.strategic_share), len(cells))
            for own, rows in ((of_good_rows, problem.good), (of_bad_rows, problem.bad))
        )

        followers, leaders, are_alike = self._followers()
        good_stakes, bad_stakes = self.good.costs.copy(), self.bad.costs.copy()
        for follower, leader in zip(followers[are_alike], leaders[are_alike], strict=True):
            cancelled = min(bad_stakes[follower], good_stakes[leader])
            bad_stakes[follower] -= cancelled
            good_stakes[leader] -= cancelled

        level_numbers = np.arange(problem.levels) - problem.starts[problem.attribute_of]
        points = model.add_variables("points", problem.attribute_of, level_numbers, upper=self.most_points, whole=True)
        cutoff = model.add_variables("cutoff", upper=big, whole=True)
        approved = model.add_variables(
            "approved", numbers, gain=(good_money - bad_money) / self.money_unit, binary=True
        )
        bad_through = model.add_variables(
            "bad_through", np.arange(len(self.bad)), gain=-bad_stakes / self.money_unit, upper=1.0
        )
        good_through = model.add_variables(
            "good_through", np.arange(len(self.good)), gain=good_stakes / self.money_unit, upper=1.0
        )
        # Not every reader of files takes a constant in the objective.
        one = model.add_variables("one", gain=-problem.good.stake / self.money_unit)
        model.add_terms(model.add_rows("is_one", sense="=", limit=1.0), one)

        for rows in (
            model.add_rows("passes", numbers, sense=">=", limit=-big),
            model.add_rows("fails", numbers, sense="<=", limit=-1),
        ):
            model.add_terms(rows.repeat(problem.attributes), points[cells.ravel()])
            model.add_terms(rows, cutoff, -1.0)
            model.add_terms(rows, approved, -big)

        matters = (bad_stakes[self.bad_showings.groups] > 0) | self.is_extensible
        _add_gets_through(model, "gets_through", bad_through, self.bad_showings.groups[matters], shown_by_bad[matters])
        _add_needs_a_way(model, "needs_a_way", good_through, self.good_showings.groups, shown_by_good)
        if self.is_extensible:
            _add_gets_through(model, "good_gets_through", good_through, self.good_showings.groups, shown_by_good)
            _add_needs_a_way(model, "bad_needs_a_way", bad_through, self.bad_showings.groups, shown_by_bad)
        rows = model.add_rows("follows", followers, leaders, sense=">=")
        model.add_terms(rows, bad_through[followers])
        model.add_terms(rows, good_through[leaders], -1.0)

        steps = [
            (level, 1.0 if direction == "up" else -1.0)
            for attribute, direction in problem.monotone.items()
            for level in range(problem.ladders[attribute].start + 1, problem.ladders[attribute].stop)
        ]
        upper, signs = np.array([level for level, _ in steps], dtype=np.intp), np.array([sign for _, sign in steps])
        rows = model.add_rows("monotone", problem.attribute_of[upper], level_numbers[upper], sense=">=")
        model.add_terms(rows, points[upper], signs)
        model.add_terms(rows, points[upper - 1], -signs)
        return model

    def _followers(self) -> tuple[Integers, Integers, Booleans]:
        """Pairs of a bad and a good group from one cell, where the bad one reaches all that the good one does.

        Last comes whether it is known to reach no more.
        """
        cells, (of_good_rows, of_bad_rows, shown_by_good, shown_by_bad) = self._numbered_cells

        def marks(groups: Integers, own_cells: Integers, players: Players) -> sparse.csr_array:
            return sparse.csr_array((np.ones(len(groups)), (groups, own_cells)), (len(players), len(cells)))

        good_reach = marks(self.good_showings.groups, shown_by_good, self.good)
        bad_reach = marks(self.bad_showings.groups, shown_by_bad, self.bad)
        good_starts = marks(np.arange(len(self.good)), of_good_rows[self.good.members], self.good)
        bad_starts = marks(np.arange(len(self.bad)), of_bad_rows[self.bad.members], self.bad)
        followers, leaders = (bad_starts @ good_starts.T).nonzero()
        covers = (bad_reach[followers] * good_reach[leaders]).sum(axis=1) == good_reach.sum(axis=1)[leaders]
        followers, leaders = followers[covers].astype(np.intp), leaders[covers].astype(np.intp)
        return followers, leaders, self.is_whole & (bad_reach.sum(axis=1)[followers] == good_reach.sum(axis=1)[leaders])

    def card(self, values: Floats) -> tuple[Integers, int]:
        """The points and the cut-off in a solution."""
        whole, variables = np.round(values).astype(np.intp), self.model.variables
        return whole[variables["points"].positions], int(whole[variables["cutoff"].positions[0]])

    def values(self, points: Integers, cutoff: int) -> Floats:
        """What each variable is for this card."""
        cells, (_, _, shown_by_good, shown_by_bad) = self._numbered_cells
        approved = points[cells].sum(axis=1) >= cutoff
        bad_through = np.bincount(self.bad_showings.groups, approved[shown_by_bad], len(self.bad)) > 0
        good_through = np.bincount(self.good_showings.groups, approved[shown_by_good], len(self.good)) > 0
        return np.concatenate([points, [cutoff], approved, bad_through, good_through, [1.0]])


def _add_gets_through(model: LinearModel, name: str, through: Integers, groups: Integers, cells: Integers) -> None:
    """Add the rows that let a group through if a cell that it can show is approved."""
    rows = model.add_rows(name, groups, cells, sense=">=")
    model.add_terms(rows, through[groups])
    model.add_terms(rows, model.variables["approved"].positions[cells], -1.0)


def _add_needs_a_way(model: LinearModel, name: str, through: Integers, groups: Integers, cells: Integers) -> None:
    """Add the rows that let a group through only if a cell that it can show is approved."""
    rows = model.add_rows(name, np.arange(len(through)), sense="<=")
    model.add_terms(rows, through)
    model.add_terms(rows[groups], model.variables["approved"].positions[cells], -1.0)
