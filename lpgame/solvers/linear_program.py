"""What every program offers its users: Pyomo, PuLP, files and outside solvers. It knows nothing of games or cards.

Pyomo and PuLP are slow to import, so their bridges are imported only where they are used.

The shadow prices of a MILP's rows: the duals of the linear program that is left when its integers are held.

    shadow price of a row  =  change in the objective / change in the row's limit

With the integers held, the optimum is piecewise linear in a limit. At a kink, the price lies between the two slopes.
"""

import logging
import math
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, SolverError, check_choice
from lpgame.model.quantities import Floats, Money
from lpgame.runtime.deadline import Deadline
from lpgame.runtime.output import write_whole
from lpgame.solvers import routes
from lpgame.solvers.extended import Extended
from lpgame.solvers.files.names import MemberNames
from lpgame.solvers.files.writers import FORMATS
from lpgame.solvers.highs import Highs, showing_log
from lpgame.solvers.linear_model import Block, LinearModel, subscript
from lpgame.solvers.request import Reply, Request
from lpgame.solvers.verdict import Meaning, confirmed

logger = logging.getLogger(__name__)


Solved = TypeVar("Solved", covariant=True)  # what a program's solutions mean: a result of the game, or a card

_ADVICE = "The model may be infeasible, or changed since it was solved, or the solution may be of another program."
_FIXED_ADVICE = " If Pyomo wrote the file, it left out any fixed variables: call result(path, model=model)."
# Solvers' tolerances are absolute. An amount outside this range is scaled, or they would be too coarse or too fine.
_LEAST_PLAIN_AMOUNT: Money = 0.1
_GREATEST_PLAIN_AMOUNT: Money = 1e6
_LOG_ROUNDING = 1e-9  # keeps an amount that is a power of ten, but for rounding, from getting the next lower unit


def money_unit_for(scale: Money) -> Money:
    """1 for an ordinary amount, and otherwise the power of ten that brings it between 1 and 10."""
    if scale == 0 or _LEAST_PLAIN_AMOUNT <= scale <= _GREATEST_PLAIN_AMOUNT:
        return 1.0
    return 10.0 ** math.floor(math.log10(scale) + _LOG_ROUNDING)


@dataclass(frozen=True, eq=False)
class Answer:
    """A solution that has been checked against its model. `values` are those of the program's own variables.

    `objective` is the value of the model's objective. `reached` is the same in money, and negated if it is minimised.
    `bound` is what the solver has proven of `reached`, or infinity.
    """

    values: Floats
    objective: float
    reached: Money
    bound: Money
    timed_out: bool


class LinearProgram(Generic[Solved]):
    """A MILP that users extend, export and solve anywhere. A subclass says what its solutions mean."""

    _own_solvers: ClassVar[tuple[str, ...]] = ("highs",)  # for which the program as it is has a method of its own

    if TYPE_CHECKING:  # a subclass gives each of these as a field or as a property

        @property
        def description(self) -> str:
            """A sentence that says which program this is."""

        @property
        def money_unit(self) -> Money:
            """The money that one unit of the objective stands for."""

        @property
        def _model(self) -> LinearModel: ...

        @property
        def _names(self) -> MemberNames: ...

        @property
        def _legend_lines(self) -> list[str]:
            """The comments in a file's header that explain the names."""

        @property
        def _greatest_objective(self) -> float:
            """The greatest size that the objective can reach, which sets the solvers' tolerances."""

        @property
        def _decisions(self) -> tuple[str, ...]:
            """The blocks of variables that a solution chooses, and from which the others follow."""

        def _true_values(self, values: Floats) -> Floats:
            """What each variable truly is, under the decisions in `values`."""

        def _solved_by_own_method(self, request: Request, deadline: Deadline) -> Solved:
            """The best solution of the program as it is, through one of its `_own_solvers`."""

        def _scored(self, answer: Answer) -> Solved:
            """What an answer means."""

    def _add_pyomo_data(self, model: Any) -> None:
        """Add the program's data as parameters, for users to write their constraints with."""

    def _labels(self, block: Block, index: tuple[int, ...]) -> tuple[Hashable, ...]:
        """What users know a variable's or a row's index by. Without labels, that is the index itself."""
        return index

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.description}>"

    def to_pyomo(self) -> Any:
        """Build the program in Pyomo.

        Returns
        -------
        pyomo.environ.ConcreteModel
            A new model, whose components are indexed by positions, such as those of levels.
            docs/game/milp.md lists them.
        """
        from lpgame.solvers import pyomo_bridge

        model = pyomo_bridge.to_pyomo(self._model, self.description)
        self._add_pyomo_data(model)
        return model

    def to_pulp(self) -> Any:
        """Build the program in PuLP.

        Returns
        -------
        pulp.LpProblem
            A new problem. `pulp_variables` finds its variables by index.
        """
        from lpgame.solvers import pulp_bridge

        return pulp_bridge.to_pulp(self._model, self._names)

    def pulp_variables(self, problem: Any, name: str) -> dict[Any, Any]:
        """Find the variables of one kind in a PuLP problem.

        Parameters
        ----------
        problem : pulp.LpProblem
            A problem from `to_pulp`.
        name : str
            The kind of variable, such as "flow" for an attribute or "points" for a card.

        Returns
        -------
        dict
            The variables, indexed as they are in Pyomo: by a position, or by a tuple of positions.

        Raises
        ------
        LpgameError
            If the program has no such variables, or the problem is of another program.
        """
        return {subscript(index): variable for _, index, variable in self._members(problem, name)}

    def by_label(self, model: Any, name: str) -> dict[Any, Any]:
        """Find the variables of one kind by their labels, in a model of either library.

        Parameters
        ----------
        model : pyomo.environ.ConcreteModel or pulp.LpProblem
            A model from `to_pyomo` or `to_pulp`.
        name : str
            The kind of variable, such as "flow".

        Returns
        -------
        dict
            The variables, with a label in place of each position, as in ``flow["rent", "own"]``.

        Raises
        ------
        LpgameError
            If the program has no such variables, or the model is of another program.
        """
        return {
            subscript(self._labels(block, index)): variable for block, index, variable in self._members(model, name)
        }

    def solve(
        self,
        solver_or_model: Any = None,
        /,
        solver: str = "highs",
        *,
        model: Any = None,
        time_limit: float | None = None,
        options: Mapping[str, Any] | None = None,
        tee: bool = False,
    ) -> Solved:
        """Solve the program, or a model of it that you have changed.

        Parameters
        ----------
        solver_or_model : str, pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            Either may come first, as in ``solve("cbc")`` or ``solve(model)``.
        solver : str, default "highs"
            "highs", "cbc", "glpk", "gurobi", "cplex", "scip", or any other name that Pyomo or PuLP knows. A prefix
            picks the library, as in "pyomo:cbc" or "pulp:cbc". The whole game needs "scip" or "gurobi".
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            A model from `to_pyomo` or `to_pulp`. Its variables get the solution's values.
        time_limit : float, optional
            The most seconds that the solver may take. Give one for a card of more than a few attributes.
        options : mapping, optional
            The solver's options, by the names that they have in the library used. Gurobi, CPLEX and SCIP also take
            their own names in either library, such as "MIPGap", "mip.tolerances.mipgap" and "limits/gap".
        tee : bool, default False
            Show the solver's log.

        Returns
        -------
        Result or CardSolution
            The flows or the card that were found, scored anew. The status and the bound speak of what was solved,
            with your constraints. Where the model's `objective` is not that score, the status is never "optimal".

        Raises
        ------
        SolverError
            If the solver is not installed, refuses an option or the program's size, fails or finds no solution, or if
            its solution breaks a row.
        LpgameError
            If the model is not of this program or has a component that cannot be carried over, or if the library or
            the time limit is not valid.

        Notes
        -----
        A solver's own "optimal" holds only within its tolerances. So its gaps are set to 0, and what is left is added
        to the bound. Its word is no proof under another objective, an edited built-in row, or `options` that may loosen
        a tolerance. Nor is the word of a solver other than the six above. HiGHS then bounds the program without your
        constraints.

        Pyomo is not safe in threads, and swallows Ctrl-C.
        """
        if isinstance(solver_or_model, str):
            solver = solver_or_model
        elif solver_or_model is not None:
            if model is not None:
                raise LpgameError('Give the solver by its name, as in solve("cbc", model=model), and one model only.')
            model = solver_or_model
        deadline = Deadline(time_limit)
        logger.info("%s Solving it with %s", self.description, solver)
        request = Request(solver, time_limit, options or {}, self._greatest_objective, tee)
        if model is None and solver in self._own_solvers:
            with showing_log(tee):
                return self._solved_by_own_method(request, deadline)
        changed = self._read(model)
        outcome = routes.solve_outside(changed, model, request, Deadline(time_limit))
        if outcome.values is None:  # the time ran out
            return self._solved_by_own_method(replace(request, options={}), deadline)
        if options or not (changed.has_objective_of(self._model) and changed.has_rows_of(self._model)):
            outcome = replace(outcome, slack=None)  # the solver's word then proves nothing of the program's objective
        return self._scored(self._answer(changed, outcome, _ADVICE))

    def result(self, solved: Any, model: Any = None) -> Solved:
        """Check and score a solution that you found yourself.

        Parameters
        ----------
        solved : pyomo.environ.ConcreteModel, pulp.LpProblem, str or path-like
            A solved model from `to_pyomo` or `to_pulp`, or the path of a solution file of HiGHS, CBC, GLPK, Gurobi,
            CPLEX or SCIP.
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            With a path, the model whose file was solved. The solution is checked against its rows, and loaded into
            its variables. Always give it for a file that Pyomo wrote, as only the model knows Pyomo's names.

        Returns
        -------
        Result or CardSolution
            The solution's flows or card, scored anew. The bound holds without your constraints, so "optimal" means
            that they did not bind. For a card it is that of `cost_bound`, or 0 if good rows game.

        Raises
        ------
        SolverError
            If there is no solution, or it breaks an active row.
        LpgameError
            If the file cannot be read or does not prove which value is which variable, if the file or model is not
            of this program, or if the model has a component that cannot be carried over.
        """
        return self._scored(self._answer(*self._solution_in(solved, model)))

    def write(self, path: str | os.PathLike[str], model: Any = None) -> None:
        """Write the program, or a model of it with constraints of your own, to a file that other solvers read.

        Parameters
        ----------
        path : str or path-like
            A name that ends in ".lp" gives a CPLEX LP file, and one that ends in ".mps" a free MPS file. Both
            minimise a cost. A gain is maximised in an LP file, and an MPS file minimises its negative.
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            A model from `to_pyomo` or `to_pulp`, with your constraints, variables, bounds and objective. The names
            of what you added start with "user.". `result` reads the file's solution.

        Raises
        ------
        LpgameError
            If the extension is another, the file cannot be written, or the model is not linear or not of this
            program.
        """
        path = Path(path)
        extension = path.suffix.lower()
        check_choice("extension", extension, tuple(FORMATS))
        file_format = FORMATS[extension]
        changed = self._read(model)
        linear, names = changed.model, changed.names
        description = self.description if model is None else f"{self.description} It has your changes."
        is_own = linear.is_cost == self._model.is_cost and changed.has_objective_of(self._model)
        objective = f"{file_format.objective(linear, is_own)}, with money_unit = {self.money_unit:g}."
        write_whole(path, file_format.text(linear, names, [description, objective, *self._legend_lines]))

    def shadow_prices(self, solved: Any = None, model: Any = None) -> "pd.Series[float]":
        """Price each row, yours included, with the binaries and other integers held at a solution's values.

        Parameters
        ----------
        solved : pyomo.environ.ConcreteModel, pulp.LpProblem, str or path-like, optional
            A solved model, or the path of a solution file, as `result` takes them. By default HiGHS first solves the
            program, with no time limit.
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            With a path or without `solved`, the model that holds your constraints.

        Returns
        -------
        pandas.Series
            How fast the objective rises with each row's limit, times `money_unit`, so in money. The program's rows
            are named by their labels, as in "capacity[own]", and yours as their library names them. Where raising
            and lowering a limit have different slopes, the price lies between them.

        Raises
        ------
        SolverError
            If there is no solution, or it does not fit the constraints.
        LpgameError
            If the model is not linear, or the file or model is not of this program.
        """
        self._model.refuse_products("shadow_prices")
        if solved is None:
            changed = self._read(model)
            values = np.full(len(changed.held), np.nan)
        else:
            changed, outcome, advice = self._solution_in(solved, model)
            assert outcome.values is not None
            values = confirmed(self._meaning, changed, outcome.values, advice)
        rows = pd.Index(changed.labels.rows, name="row")
        prices = pd.Series(row_prices(changed.model, values) * self.money_unit, rows, name="price")
        return prices.groupby(level="row", sort=False).sum()  # a range has a price for each side

    @cached_property
    def _row_labels(self) -> list[str]:
        return [
            f"{block.name}[{', '.join(map(str, self._labels(block, index)))}]" if index else block.name
            for block in self._model.constraints.values()
            for index in block.indices()
        ]

    def _members(self, model: Any, name: str) -> list[tuple[Block, tuple[int, ...], Any]]:
        """The model's variables of one kind, each with its block and its index."""
        blocks = self._model.variables.values()
        check_choice("variable", name, dict.fromkeys(block.name for block in blocks))
        variables = routes.variables_of(self._model, self._names, model)
        return [
            (block, index, variables[at])
            for block in blocks
            if block.name == name
            for index, at in zip(block.indices(), block.positions, strict=True)
        ]

    def _read(self, model: Any) -> Extended:
        return routes.read_model(self._model, self._names, self._row_labels, model)

    @property
    def _meaning(self) -> Meaning:
        return Meaning(self._read(None), self._decisions, self._true_values, self._greatest_objective)

    def _solution_in(self, solved: Any, model: Any) -> tuple[Extended, Reply, str]:
        """The model and the solution in a solved model or a file, with the advice in case the two do not fit."""
        if isinstance(solved, str | os.PathLike):
            changed = self._read(model)
            outcome = routes.filed_solution(self._model, changed, Path(solved), model)
            return changed, outcome, _ADVICE + (_FIXED_ADVICE if model is None else "")
        if model is not None:
            raise LpgameError("model= goes with the path of a solution file. Give a solved model on its own.")
        changed = self._read(solved)
        own, added = np.split(changed.held, [len(self._model.objective)])
        is_free = (changed.model.lower < changed.model.upper)[: len(own)]
        if np.isnan(own[is_free]).all() and is_free.any():
            raise SolverError("The model holds no solution. Solve it first, and check that it is feasible.")
        # Solvers give no value to a variable that stands in no row. The model keeps the values that it has.
        return replace(changed, load=None), Reply(np.append(np.nan_to_num(own), added)), _ADVICE

    def _answer(self, changed: Extended, outcome: Reply, advice: str) -> Answer:
        """Check the outcome against the model, and load it into the user's variables."""
        assert outcome.values is not None
        linear = changed.model
        values = confirmed(self._meaning, changed, outcome.values, advice)
        if changed.load is not None:
            changed.load(values.tolist())
        reached = float(linear.objective @ values)
        bound = math.inf
        if outcome.slack is not None:
            bound = max(reached, float(linear.objective @ outcome.values) + outcome.slack)
        return Answer(
            values=values[: len(self._model.objective)],
            objective=float(linear.stated_objective @ values),
            reached=reached * self.money_unit,
            bound=bound * self.money_unit,
            timed_out=outcome.timed_out,
        )


def row_prices(model: LinearModel, values: Floats) -> Floats:
    """Each row's price in the objective that users see. If the values are NaN, the model is solved first."""
    if np.isnan(values).any():
        best, _ = Highs(model).solve()
        if best is None:
            raise SolverError("The model is infeasible, so it has no shadow prices. Relax your constraints.")
        values = best.values
    held = values.round()
    lower, upper = (np.where(model.whole, held, side) for side in (model.lower, model.upper))
    highs = Highs(replace(model, lower=lower, upper=upper))
    if highs.solve_relaxation() is None:
        raise SolverError("With its integers held, the model is only just infeasible, so it has no shadow prices.")
    return 0.0 - highs.duals() if model.is_cost else highs.duals() + 0.0  # neither leaves a -0.0
