"""The card's MILP as an object that users extend, export and solve anywhere."""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.cards.card import Scorecard
from lpgame.cards.labels import with_range_labels
from lpgame.individuals.bound.cut import minimum_cut
from lpgame.individuals.fitting.candidates import Candidate
from lpgame.individuals.fitting.cards import FittedCards
from lpgame.individuals.fitting.groundwork import Groundwork
from lpgame.individuals.fitting.merged_rows import row_kinds
from lpgame.individuals.fitting.problem import Problem
from lpgame.individuals.fitting.settings import COST_FACTORS, FitSettings
from lpgame.individuals.program.formulation import CardFormulation
from lpgame.individuals.program.generation import MOST_SHOWINGS, solved
from lpgame.individuals.program.players import Players
from lpgame.milp.files.names import MemberNames, level_names, names_by
from lpgame.milp.linear_model import Block, LinearModel
from lpgame.milp.linear_program import LinearProgram, money_unit_for
from lpgame.milp.solvers.outcome import Outcome
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Integers, Money
from lpgame.model.results import CLOSED_GAP, Status
from lpgame.runtime.deadline import Deadline
from lpgame.tables.applicants import checked_scenario, read_applicants
from lpgame.tables.bins import Bins
from lpgame.tables.files.sources import Source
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
    Unlike `fit_scorecard`, it does nothing against following the chance patterns of the rows. docs/card-milp.md has it.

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
    return CardProgram(Groundwork(applicants, settings), max_points)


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


@dataclass(frozen=True, eq=False, repr=False)
class CardProgram(LinearProgram):
    """The MILP of the best card, as `formulate_card` makes it.

    Its objective is the attacked cost divided by `money_unit`. A model or a file is always the whole problem.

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

    _groundwork: Groundwork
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
        return self._groundwork.training.counts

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
        applicants, cells = self._groundwork.training, self._whole.cells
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
        applicants = self._groundwork.training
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

    def solve(
        self,
        solver: str = "highs",
        *,
        model: Any = None,
        time_limit: float | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> CardSolution:
        """Solve the program, or a model of it with constraints of your own.

        Parameters
        ----------
        solver : str, default "highs"
            As in `Program.solve`. HiGHS without a `model` starts from the descent's card, and lists only the responses
            that matter. So it also takes problems that are too large for a file.
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            A model from `to_pyomo` or `to_pulp`.
        time_limit : float, optional
            The most seconds that the solver may take. Give one for more than a few attributes.
        options : mapping, optional
            The solver's options, as in `Program.solve`.

        Returns
        -------
        CardSolution
            The best card found, and a bound on what was solved, with your constraints.

        Raises
        ------
        SolverError
            If the solver is not installed, fails, or finds no solution to your model.
        LpgameError
            If the model is not of this program, or the problem must be listed whole and is too large for that.
        """
        deadline = Deadline(time_limit)
        if solver == "highs" and model is None:
            best, bound = solved(self._start, self.max_points, deadline, options or {})
            return self._solution(best.points, best.cutoff, bound, deadline.was_hit)
        outcome = self._solve_outside(solver, model, time_limit, options or {})
        if outcome.values is None:  # the time ran out
            best, bound = solved(self._start, self.max_points, Deadline(0), {})
            return self._solution(best.points, best.cutoff, max(bound, self._cut_bound), timed_out=True)
        return self._checked(outcome)

    def result(self, solved: Any, model: Any = None) -> CardSolution:
        """Check and score a solution that you found yourself.

        Parameters
        ----------
        solved : pyomo.environ.ConcreteModel, pulp.LpProblem, str or path-like
            A solved model from `to_pyomo` or `to_pulp`, or the path of a solution file, as in `Program.result`.
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            The model whose file was solved. Give it for any file that Pyomo wrote, as that leaves out fixed points.

        Returns
        -------
        CardSolution
            The solution's card. A file proves nothing, so the bound is that of `cost_bound`, or 0 if good rows game.

        Raises
        ------
        SolverError
            If there is no solution, or it breaks the program's constraints.
        LpgameError
            If the file cannot be read, or the file or model is not of this program.
        """
        return self._checked(self._outcome_of(solved, model))

    def _checked(self, outcome: Outcome) -> CardSolution:
        assert outcome.values is not None
        bound = self._cut_bound
        if outcome.slack is not None and not outcome.timed_out:
            bound = max(bound, -float(self._model.objective @ outcome.values + outcome.slack) * self.money_unit)
        return self._solution(*self._whole.card(outcome.values), bound, outcome.timed_out)

    def _solution(self, points: Integers, cutoff: int, bound: Money, timed_out: bool) -> CardSolution:
        problem = self._problem
        by_name = dict(zip(self._bins, (each.tolist() for each in np.split(points, problem.starts[1:-1])), strict=True))
        card = Scorecard(
            by_name, cutoff, bins=self._bins, unseen_points={name: min(own) for name, own in by_name.items()}
        )
        scale = problem.cost_without_classifier
        cost = Candidate(problem, points).cost_at(cutoff) * scale
        unproven = Status.TIME_LIMIT if timed_out else Status.BEST_FOUND
        return CardSolution(
            card, cost, min(bound, cost), Status.OPTIMAL if cost - bound <= CLOSED_GAP * scale else unproven
        )

    @property
    def _problem(self) -> Problem:
        return self._groundwork.problem

    @cached_property
    def _bins(self) -> dict[str, Bins]:
        return {name: with_range_labels(bins) for name, bins in self._groundwork.training.bins.items()}

    @cached_property
    def _start(self) -> Candidate:
        return FittedCards(self._groundwork).unpruned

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

    def _add_pyomo_data(self, model: Any) -> None:
        """`levels`, `cell_of_row` and `shares` serve both libraries, so the model needs no data of its own."""
