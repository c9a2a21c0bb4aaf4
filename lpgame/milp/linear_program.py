"""What every program offers its users: Pyomo, PuLP, files and outside solvers. It knows nothing of games or cards.

Pyomo and PuLP are slow to import, so their bridges are imported only where they are used.
"""

import math
import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lpgame.milp.files.names import MemberNames
from lpgame.milp.files.writers import FORMATS
from lpgame.milp.linear_model import Block, LinearModel, subscript
from lpgame.milp.shadow_prices import row_prices
from lpgame.milp.solvers import routes
from lpgame.milp.solvers.outcome import Outcome, Request
from lpgame.model.errors import LpgameError, SolverError, check_choice
from lpgame.model.quantities import Money
from lpgame.runtime.deadline import Deadline
from lpgame.runtime.output import write_whole

_FEASIBLE = 1e-4  # how far a solution may break a row: glpsol prints only six digits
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


class LinearProgram:
    """A MILP that users extend, export and solve anywhere. A subclass says what its solutions mean."""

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

    def _add_pyomo_data(self, model: Any) -> None:
        """Add the program's data as parameters, for users to write their constraints with."""
        raise NotImplementedError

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
            A new model, whose components are indexed by positions, such as those of levels. docs/milp.md lists them.
        """
        from lpgame.milp.solvers import pyomo_bridge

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
        from lpgame.milp.solvers import pulp_bridge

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
        return {subscript(index): variable for index, variable in self._members(problem, name)}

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
        members = self._members(model, name)
        block = self._model.variables[name]
        return {subscript(self._labels(block, index)): variable for index, variable in members}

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
        linear, names, description = self._model, self._names, self.description
        if model is not None:
            changed = routes.read_model(linear, names, model)
            linear, names, description = changed.model, changed.names, f"{description} It has your changes."
        padded = np.pad(self._model.objective, (0, len(linear.objective) - len(self._model.objective)))
        is_own = linear.is_cost == self._model.is_cost and np.array_equal(linear.objective, padded)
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
        found = None if solved is None else self._outcome_of(solved, model).values
        is_solved_model = solved is not None and not isinstance(solved, str | os.PathLike)
        model = solved if is_solved_model else model
        linear, rows = self._model, self._row_labels()
        values = np.full(len(linear.objective), np.nan)
        if model is not None:
            changed = routes.read_model(linear, self._names, model)
            linear = changed.model
            rows = [row.name if row.position is None else rows[row.position] for row in changed.sources]
            values = np.array(changed.held) if is_solved_model else np.full(len(changed.held), np.nan)
        if found is not None:
            values[: len(found)] = found
        prices = pd.Series(row_prices(linear, values) * self.money_unit, pd.Index(rows, name="row"), name="price")
        return prices.groupby(level="row", sort=False).sum()  # a range has a price for each side

    def _row_labels(self) -> list[str]:
        return [
            f"{block.name}[{', '.join(map(str, self._labels(block, index)))}]" if index else block.name
            for block in self._model.constraints.values()
            for index in block.indices()
        ]

    def _members(self, model: Any, name: str) -> list[tuple[tuple[int, ...], Any]]:
        """The model's variables of one kind, each with its index."""
        check_choice("variable", name, self._model.variables)
        block = self._model.variables[name]
        variables = routes.variables_of(self._model, self._names, model)
        return [(index, variables[at]) for index, at in zip(block.indices(), block.positions, strict=True)]

    def _solve_outside(
        self, solver: str, model: Any, time_limit: float | None, options: Mapping[str, Any] | None
    ) -> Outcome:
        """What a solver finds through Pyomo or PuLP. It lacks values only if time ran out, and `model` is None."""
        deadline = Deadline(time_limit)
        request = Request(solver, model, time_limit, options or {}, self._greatest_objective)
        return self._feasible(routes.solve_outside(self._model, self._names, request, deadline))

    def _outcome_of(self, solved: Any, model: Any = None) -> Outcome:
        """The solution in a solved model of Pyomo or PuLP, or in the file at a path, which may be of `model`."""
        if isinstance(solved, str | os.PathLike):
            outcome = routes.filed_solution(self._model, self._names, Path(solved), model)
            return self._feasible(outcome, _FIXED_ADVICE if model is None else "")
        if model is not None:
            raise LpgameError("model= goes with the path of a solution file. Give a solved model on its own.")
        return self._feasible(routes.held_solution(self._model, self._names, solved))

    def _feasible(self, outcome: Outcome, advice: str = "") -> Outcome:
        """The outcome, unless its values break the program's rows."""
        violation = 0.0 if outcome.values is None else self._model.violation(outcome.values)
        if violation > _FEASIBLE:
            raise SolverError(
                f"The solution breaks this program's constraints by {violation:.2g}. "
                f"The model may be infeasible, or the solution may be of another program.{advice}"
            )
        return outcome
