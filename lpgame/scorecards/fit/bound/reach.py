"""Which good rows a bad row can pose as.

A cell is one level of each attribute. Only the cells that hold good rows matter, so the grid is never listed. They are
sorted with the dearest attributes first. Once a bad row cannot afford a cell's first levels, it skips all cells that
begin with them.
"""

from collections.abc import Iterator

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.runtime.compiled import compiled
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.fit.problem import Problem
from lpgame.tables.groups import row_kinds

_PAIRS_PER_SEARCH = 8  # for each attacker
_ROWS_AT_ONCE = 500  # between two looks at the limits


class GoodCells:
    """The cells that hold good rows, and the search among them.

    Attributes
    ----------
    of_good : array
        The cell of each good row.
    of_bad : array
        The cell of each bad row, or -1 if no good row shares it.
    """

    def __init__(self, problem: Problem, deadline: Deadline, most_steps: float) -> None:
        good, bad = problem.good, problem.bad
        self._bad, self._deadline, self._steps_left = bad, deadline, most_steps
        self._random = np.random.default_rng(0)
        dearness = [table.mean() for table in bad.loss_tables[-1]] if bad.loss_tables else np.zeros(problem.attributes)
        self._order = np.argsort(np.negative(dearness), kind="stable")
        cells = np.vstack([good.levels, bad.levels]) - problem.starts[:-1]
        levels = bad.bundles.by_bundle(cells)[:, self._order]
        # A cell that is no option of some bundle is out of every bad row's reach, but is a cell of its own.
        kinds, firsts = row_kinds([*levels.T, *(() if bad.bundles.are_alone else cells.T)])
        kinds_of_good, self.of_good = np.unique(kinds[: len(good.levels)], return_inverse=True)
        cell_of_kind = np.full(len(firsts), -1)
        cell_of_kind[kinds_of_good] = np.arange(len(kinds_of_good))
        self.of_bad = cell_of_kind[kinds[len(good.levels) :]]
        self._levels = levels[firsts[kinds_of_good]]
        self._is_an_option = (self._levels >= 0).all(axis=1)
        self._found_none = np.zeros(len(bad.shares_by_way) * len(bad.costs), dtype=bool)
        self._was_approved = np.zeros(len(self._levels), dtype=bool)

    def ways_through(self, is_stopped: Booleans, is_approved: Booleans) -> tuple[Integers, Integers] | None:
        """For each stopped attacker, a few approved cells that it can afford. None if time or steps run out first.

        Attackers are numbered by way, and then by bad row. The result has the attacker and the cell of each pair.
        """
        # Whoever found no way last time need only try the cells that were approved since.
        searches = [
            (is_stopped & ~self._found_none, is_approved),
            (is_stopped & self._found_none, is_approved & ~self._was_approved),
        ]
        attackers, reached = [np.empty(0, dtype=np.intp)], [np.empty(0, dtype=np.intp)]
        for is_searching, is_target in searches:
            for own, cells in self._pairs_in_blocks(is_searching, np.flatnonzero(is_target & self._is_an_option)):
                if self._steps_left < 0 or self._deadline.passed():
                    return None
                attackers.append(own)
                reached.append(cells)
        self._found_none, self._was_approved = is_stopped.copy(), is_approved
        self._found_none[np.concatenate(attackers)] = False
        return np.concatenate(attackers), np.concatenate(reached)

    def _pairs_in_blocks(self, is_searching: Booleans, targets: Integers) -> Iterator[tuple[Integers, Integers]]:
        if not len(targets):
            return
        bad, levels = self._bad, np.ascontiguousarray(self._levels[targets])
        skips = _skips(levels)
        for way, losses in enumerate(bad.losses, start=1):
            searching = np.flatnonzero(is_searching.reshape(-1, len(bad.costs))[way])
            for start in range(0, len(searching), _ROWS_AT_ONCE):
                rows = searching[start : start + _ROWS_AT_ONCE]
                lines = np.ascontiguousarray(bad.loss_starts[rows][:, self._order])
                # Rows begin at different cells, or all would crowd into the same few.
                firsts = self._random.integers(len(targets), size=len(rows))
                found = np.full((len(rows), _PAIRS_PER_SEARCH), -1)
                self._steps_left -= _search(losses, lines, bad.budgets[rows], levels, skips, firsts, found)
                yield way * len(bad.costs) + rows[np.nonzero(found >= 0)[0]], targets[found[found >= 0]]


def _skips(levels: Integers) -> Integers:
    """By cell and attribute, the next cell that differs in that attribute or in an earlier one."""
    cells = len(levels)
    differs = np.logical_or.accumulate(levels[1:] != levels[:-1], axis=1)
    skips = np.full(levels.shape, cells)
    skips[:-1] = np.where(differs, np.arange(1, cells)[:, None], cells)
    return np.ascontiguousarray(np.minimum.accumulate(skips[::-1])[::-1])


@compiled
def _search(
    losses: Floats,
    lines: Integers,
    budgets: Floats,
    levels: Integers,
    skips: Integers,
    firsts: Integers,
    found: Integers,
) -> int:
    """Fill each row's line of `found` with cells that it can afford, going once round from its first.

    Return the number of steps, each of which prices one level.
    """
    steps = 0
    cells, attributes = levels.shape
    for row in range(len(lines)):
        cell, seen, count = firsts[row], 0, 0
        while seen < cells and count < found.shape[1]:
            loss, following = 0.0, cell + 1
            for at in range(attributes):
                loss += losses[lines[row, at] + levels[cell, at]]
                steps += 1
                if loss >= budgets[row]:
                    following = skips[cell, at]
                    break
            else:
                found[row, count] = cell
                count += 1
            seen += following - cell
            cell = following if following < cells else 0
    return steps
