"""The card's MILP as an object that users extend, export and solve anywhere."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.results import CLOSED_GAP, Status
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.labels import with_range_labels
from lpgame.scorecards.fit.bound.cut import minimum_cut
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.program.formulation import CardFormulation
from lpgame.scorecards.fit.program.generation import MOST_SHOWINGS, solved
from lpgame.scorecards.fit.program.players import Players
from lpgame.scorecards.fit.regression import Regression
from lpgame.scorecards.fit.rounds import fitted_points
from lpgame.scorecards.fit.scale import finely_rounded
from lpgame.scorecards.fit.settings import COST_FACTORS, FitSettings
from lpgame.solvers.files.names import MemberNames, level_names, names_by
from lpgame.solvers.linear_model import Block, LinearModel
from lpgame.solvers.linear_program import Answer, LinearProgram, money_unit_for
from lpgame.solvers.request import Request
from lpgame.tables.applicants import Applicants, checked_scenario, read_applicants
from lpgame.tables.bins import Bins
from lpgame.tables.files.sources import Source
from lpgame.tables.groups import row_kinds
from lpgame.tables.labels import RowCounts
from lpgame.tables.limits import check_limits
from lpgame.tables.scenario import Scenario

_BY_LEVEL = ("points", "monotone")  # the blocks that are indexed by attribute and level
_GREATEST_MAX_POINTS = 1_000  # beyond it, solvers' tolerances times the big M come to whole points


def formulate_card(
    table: Source, scenario: Scenario, cost_factors: Iterable[float] = COST_FACTORS, *, max_points: int = 100
) -> "CardProgram":
    """Write the card of least attacked cost on these rows as a MILP.

    It can prove a card best, and takes any linear constraint of yours. It suits a few attributes with few levels.
    Unlike `fit_scorecard`, it does nothing against following the chance patterns of the rows.
    docs/scorecards/card-milp.md has the formulation.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes with their levels, what each costs to fake, and the stakes. Its `monotone` holds, and none of
        its checks is bought.
    cost_factors : iterable of float, default (0.5, 1, 2)
        Factors on all costs of faking. The attacked cost is the mean over them.
    max_points : int, default 100
        Each level gets a whole number of points from 0 to this. The bound speaks of such cards.

    Returns
    -------
    CardProgram
        The MILP, to solve, extend or export.

    Raises
    ------
    LpgameError
        If the table does not fit the scenario, or a setting is out of range.

    Examples
    --------
    Seeming to own a home is too dear at all but half the costs.

    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home": ["own"] * 9 + ["rent"] * 11, "y": [0] * 10 + [1] * 10})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 150}})
    >>> solution = lg.formulate_card(table, scenario).solve()
    >>> round(solution.expected_cost, 3), solution.status == "optimal", solution.card.approves({"home": "own"})
    (0.217, True, True)
    """
    settings = FitSettings.of(checked_scenario(scenario), cost_factors=cost_factors)
    if check_whole_number("max_points", max_points, 1) > _GREATEST_MAX_POINTS:
        raise LpgameError(
            f"max_points is {max_points}, more than solvers can tell apart. Give at most {_GREATEST_MAX_POINTS}."
        )
    applicants = read_applicants(table, scenario)
    check_limits(applicants, ())
    return CardProgram(applicants, Problem.of(Moves(applicants, applicants), settings), max_points)


@dataclass(frozen=True, eq=False)
class CardSolution:
    """The best card that a solve of `CardProgram` found.

    Attributes
    ----------
    card : Scorecard
        Its points and cut-off are the program's own, on the scenario's levels. They stand for no odds.
    expected_cost : float
        Its attacked cost on the program's rows, for each applicant. It is worked out anew from the card.
    cost_bound : float
        No card that the program allows has a lower one.
    status : Status
        "optimal" if the two agree to a millionth of the cost without a classifier, or "time_limit" or "best_found".
    objective : float
        The value of the model's objective, which may be one of your own.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home": ["own", "rent"], "y": [0, 1]})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"fixed": True}})
    >>> lg.formulate_card(table, scenario).solve().cost_bound
    0.0
    """

    card: Scorecard = field(repr=False)
    expected_cost: Money
    cost_bound: Money
    status: Status
    objective: float = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class CardProgram(LinearProgram[CardSolution]):
    """The MILP of the best card, as `formulate_card` makes it.

    Its objective is the attacked cost divided by `money_unit`. A model or a file is always the whole problem.
    `solve()` without either lists only the responses that matter, so it also takes problems too large for a file.

    Attributes
    ----------
    max_points : int
        The most points that a level can get.

    Examples
    --------
    If all must be approved, every bad applicant is.

    >>> import lpgame as lg, pandas as pd, pulp
    >>> table = pd.DataFrame({"home": ["own", "rent"], "y": [0, 1]})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"fixed": True}})
    >>> program = lg.formulate_card(table, scenario)
    >>> problem = program.to_pulp()
    >>> approved = program.pulp_variables(problem, "approved")
    >>> problem += pulp.lpSum(share * approved[cell] for cell, share in program.shares().items()) >= 0.9
    >>> program.solve(model=problem).expected_cost
    0.5
    """

    _training: Applicants
    _problem: Problem
    max_points: int

    @property
    def description(self) -> str:
        """A sentence that says which program this is."""
        return f"The MILP of the card of least attacked cost on {', '.join(map(json.dumps, self._bins))}."

    @property
    def money_unit(self) -> Money:
        """The money that one unit of the objective stands for: 1, or a power of ten for extreme stakes."""
        return money_unit_for(self._problem.cost_without_classifier)

    @property
    def counts(self) -> RowCounts:
        """How many of the table's rows are good, bad and left out."""
        return self._training.counts

    @property
    def levels(self) -> pd.DataFrame:
        """The `attribute` and the `level` of each variable `points`, by its index: their two positions."""
        rows = [
            (at, number, name, label)
            for at, (name, bins) in enumerate(self._bins.items())
            for number, label in enumerate(bins.labels)
        ]
        table = pd.DataFrame(rows, columns=["attribute_number", "level_number", "attribute", "level"])
        return table.set_index(["attribute_number", "level_number"])

    @cached_property
    def cell_of_row(self) -> "pd.Series[int]":
        """By each good or bad row's index in the table, the cell whose `approved` is the decision on it today."""
        applicants, cells = self._training, self._whole.cells
        own = (
            np.column_stack([applicants.levels(bins) for bins in applicants.bins.values()]) + self._problem.starts[:-1]
        )
        numbers, _ = row_kinds(list(np.concatenate([cells, own]).T))  # the cells are in this order, and hold all rows
        return pd.Series(numbers[len(cells) :], applicants.index, name="cell")

    def shares(self, among: Any = None) -> "pd.Series[float]":
        """Give the weights by which the variables `approved` add up to an approval rate.

        Parameters
        ----------
        among : Series or array of bool, optional
            Marks some of the table's rows, such as one group's. It has an entry for each row. By default all count.

        Returns
        -------
        Series
            By cell, its share of those applicants today. Rows count by `weight`, and the classes by `bad_share`.

        Raises
        ------
        LpgameError
            If `among` is not such a mark, or marks no good or bad row.
        """
        applicants = self._training
        shares = applicants.book.shares(applicants.is_bad, applicants.stakes.bad_share)
        if among is not None:
            marks, rows = np.asarray(among), len(applicants.cells.raw.row_labels)
            if marks.dtype != bool or marks.shape != (rows,) or not marks[applicants.table_rows].any():
                raise LpgameError(
                    f"among needs True or False for each of the table's {rows:,} rows, and must mark some."
                )
            shares = shares * marks[applicants.table_rows]
        by_cell = pd.Series(shares / shares.sum(), name="share").groupby(self.cell_of_row.to_numpy()).sum()
        return by_cell[by_cell > 0].rename_axis("cell")

    @property
    def _decisions(self) -> tuple[str, ...]:
        return ("points", "cutoff")

    def _true_values(self, values: Floats) -> Floats:
        return self._whole.values(*self._whole.card(values))

    def _solved_by_own_method(self, request: Request, deadline: Deadline) -> CardSolution:
        best, bound = solved(self._start, self.max_points, deadline, request.options)
        return self._solution(best.points, best.cutoff, bound, deadline.was_hit)

    def _scored(self, answer: Answer) -> CardSolution:
        bound = max(self._cut_bound, -answer.bound)
        solution = self._solution(*self._whole.card(answer.values), bound, answer.timed_out)
        is_cost = abs(answer.reached + solution.expected_cost) <= CLOSED_GAP * self._problem.cost_without_classifier
        if solution.status == Status.OPTIMAL and not is_cost:
            solution = replace(solution, status=Status.BEST_FOUND)
        return replace(solution, objective=answer.objective)

    def _solution(self, points: Integers, cutoff: int, bound: Money, timed_out: bool) -> CardSolution:
        problem = self._problem
        by_name = dict(zip(self._bins, (each.tolist() for each in np.split(points, problem.starts[1:-1])), strict=True))
        card = Scorecard(
            by_name, cutoff, bins=self._bins, unseen_points={name: min(own) for name, own in by_name.items()}
        )
        scale = problem.cost_without_classifier
        cost = Candidate(problem, points).cost_at(cutoff) * scale
        unproven = Status.TIME_LIMIT if timed_out else Status.BEST_FOUND
        status = Status.OPTIMAL if cost - bound <= CLOSED_GAP * scale else unproven
        return CardSolution(card, cost, min(bound, cost), status, objective=cost / self.money_unit)

    @cached_property
    def _bins(self) -> dict[str, Bins]:
        return {name: with_range_labels(bins) for name, bins in self._training.bins.items()}

    @cached_property
    def _start(self) -> Candidate:
        problem, everything = self._problem, np.ones(self._problem.attributes, dtype=bool)
        return finely_rounded(problem, fitted_points(problem, Regression.of(problem, everything), everything, seed=0))

    @cached_property
    def _cut_bound(self) -> Money:
        return 0.0 if self._problem.good.strategic_share else minimum_cut(self._problem).cost

    @cached_property
    def _whole(self) -> CardFormulation:
        problem = self._problem
        good, bad = Players.of(problem, problem.good), Players.of(problem, problem.bad)
        showings = good.all_showings(MOST_SHOWINGS), bad.all_showings(MOST_SHOWINGS)
        return CardFormulation(
            problem, good, bad, *showings, self.max_points, self.money_unit, is_whole=True, is_extensible=True
        )

    @property
    def _model(self) -> LinearModel:
        return self._whole.model

    @property
    def _greatest_objective(self) -> float:
        return self._problem.cost_without_classifier / self.money_unit

    @cached_property
    def _level_names(self) -> list[list[str]]:
        """What files call each level, by attribute."""
        attributes = [f"A{name[1:]}" for name in level_names(list(self._bins))]
        pairs = zip(attributes, self._bins.values(), strict=True)
        return [[f"{attribute}.{level}" for level in level_names(bins.labels)] for attribute, bins in pairs]

    @cached_property
    def _names(self) -> MemberNames:
        def parts(block: Block, index: tuple[int, ...]) -> list[str]:
            if block.name in _BY_LEVEL:
                return [self._level_names[index[0]][index[1]]]
            return list(map(str, index))

        return names_by(self._model, parts)

    def _labels(self, block: Block, index: tuple[int, ...]) -> tuple[Hashable, ...]:
        if block.name not in _BY_LEVEL:
            return index
        name = list(self._bins)[index[0]]
        return name, self._bins[name].labels[index[1]]

    @property
    def _legend_lines(self) -> list[str]:
        lines = ["Attributes and levels, as JSON strings:"]
        for (name, bins), own_names in zip(self._bins.items(), self._level_names, strict=True):
            lines += [f"{own} = {json.dumps([name, label])}" for own, label in zip(own_names, bins.labels, strict=True)]
        return lines
