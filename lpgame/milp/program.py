"""One attribute's MILP as an object that users extend, export and solve anywhere."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lpgame.milp.best_response import best_response, quick_bound, repaired
from lpgame.milp.files import writers
from lpgame.milp.files.names import level_names, member_names
from lpgame.milp.files.solutions import read_solution
from lpgame.milp.formulation import Form, Formulation, Response, build
from lpgame.milp.solvers.outcome import Outcome
from lpgame.milp.solvers.tolerances import faint_share
from lpgame.milp.staircase import Staircase
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, SolverError, check_choice, check_whole_number, suggestion
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import Floats
from lpgame.model.results import CLOSED_GAP, Evaluation, Result
from lpgame.model.score_distribution import ScoreDistribution, total_with_error
from lpgame.model.strategy import Strategy, all_observed_shares, checked_strategy, stay, with_exact_rows
from lpgame.runtime.deadline import Deadline
from lpgame.runtime.output import write_whole

_ATOMS = 1_000
_FEASIBLE = 1e-4  # glpsol prints six digits


def formulate(
    game: Game, name: str, given: Evaluation | None = None, form: Form = "flow", steps: int = 24
) -> "Program":
    """The MILP of one attribute: alone, or as its best response to the other attributes' moves in `given`.

    `form="ladder"` is the compact form for costs by distance. With `given`, a staircase of more than `steps`
    steps is thinned, so that the program may understate a gain.
    """
    attribute = checked_game(game).attribute(name)
    check_choice("form", form, ("flow", "ladder"))
    if attribute.family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no MILP. Use solve, which scans it.")
    if given is None:
        response, others = Response(game.subset([name]), 0, Staircase.single(game.threshold)), None
    else:
        others = with_exact_rows(game, checked_strategy(game, given.flows, given.parameters))
        index, shown = game.index(name), all_observed_shares(game, others)
        own = shown.pop(index)
        spectrum, error = total_with_error(map(ScoreDistribution.of_observed, shown), _ATOMS)
        staircase = Staircase.against(game, spectrum, check_whole_number("steps", steps, 1), own.log_ratio)
        staircase = replace(staircase, shortfall=staircase.shortfall + error)
        response = Response(game, index, staircase, sum(each.paid for each in shown))
    if form == "ladder" and not response.has_ladder:
        raise LpgameError(f"The ladder needs pay='always' and a cost by distance on {name!r}. Use form='flow'.")
    scale = response.game.money_scale
    money_unit = 1.0 if 0.1 <= scale <= 1e6 else 10.0 ** math.floor(math.log10(scale) + 1e-9)
    return Program(build(response, form, money_unit, extensible=True), form, others)


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """Made by `formulate`. Its objective is the gain divided by `money_unit`; results are in the game's money."""

    _formulation: Formulation
    form: Form
    _given: Strategy | None

    @property
    def attribute(self) -> Attribute:
        return self._formulation.response.attribute

    @property
    def money_unit(self) -> float:
        return self._formulation.money_unit

    @property
    def description(self) -> str:
        role = "alone" if self._given is None else "as a best response to the other attributes in the whole game"
        return f"The MILP of attribute {json.dumps(self.attribute.name)} {role}, in {self.form} form."

    def __repr__(self) -> str:
        return f"<Program: {self.description}>"

    @property
    def legend(self) -> "pd.Series[Any]":
        """The label of each level, by the name that it has in files and in PuLP."""
        return pd.Series(self.attribute.levels, level_names(self.attribute.levels), dtype=object, name="level")

    @cached_property
    def _names(self) -> tuple[list[str], list[str]]:
        stepped = len(self._formulation.response.staircase) > 1
        return member_names(self._formulation.model, self.attribute.levels, stepped)

    def to_pyomo(self) -> Any:
        """A new `ConcreteModel`, whose components are indexed by the levels' positions."""
        from lpgame.milp.solvers import pyomo_bridge

        return pyomo_bridge.to_pyomo(self._formulation, self.description)

    def to_pulp(self) -> Any:
        """A new `LpProblem`. `pulp_variables` finds its variables by index."""
        from lpgame.milp.solvers import pulp_bridge

        return pulp_bridge.to_pulp(self._formulation.model, *self._names)

    def pulp_variables(self, problem: Any, name: str) -> dict[Any, Any]:
        """The variables called `name` in a problem from `to_pulp`, indexed as they are in Pyomo."""
        from lpgame.milp.solvers import pulp_bridge

        check_choice("variable", name, self._formulation.model.variables)
        block, members = self._formulation.model.variables[name], pulp_bridge.members(problem, self._names[0])
        indices = (index[0] if len(index) == 1 else index for index in block.indices())
        return {index: members[position] for index, position in zip(indices, block.positions, strict=True)}

    def write(self, path: str | os.PathLike[str]) -> None:
        """A CPLEX LP file or a free MPS file, by the extension. The MPS file minimises the negated objective."""
        path = Path(path)
        check_choice("extension", path.suffix.lower(), (".lp", ".mps"))
        is_lp = path.suffix.lower() == ".lp"
        objective = "Maximises gain / money_unit" if is_lp else "Minimises -gain / money_unit"
        header = [
            self.description,
            f"{objective}, with money_unit = {self.money_unit:g}.",
            "Levels, as JSON strings:",
        ]
        header += [f"{name} = {json.dumps(str(label))}" for name, label in self.legend.items()]
        write_whole(
            path, (writers.lp_text if is_lp else writers.mps_text)(self._formulation.model, *self._names, header)
        )

    def solve(
        self,
        solver: str = "highs",
        *,
        model: Any = None,
        time_limit: float | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Result:
        """Solve the program, or a `model` from `to_pyomo` or `to_pulp` with constraints of your own.

        `solver` is any name that Pyomo or PuLP knows; "pyomo:cbc" or "pulp:cbc" picks the library. The
        status and bound speak of what was solved, not of the whole game. A model with another objective
        is solved as it stands, and gets the bound of the program without your changes.
        """
        deadline = Deadline(time_limit)
        if solver == "highs" and model is None:
            answer = best_response(self._formulation.response, deadline, options=options)
            return self._result(self._scored(answer.flows), answer.bound, deadline.was_hit)
        outcome = self._solved_outside(solver, model, time_limit, options or {})
        # Solvers call a solution optimal at a time limit too, and cbc may then call a model infeasible.
        timed_out = outcome.timed_out or deadline.passed()
        if outcome.infeasible and not timed_out:
            raise SolverError(f"{solver} found the model infeasible. Relax the constraints that you added.")
        if not len(outcome.values) and not (timed_out and model is None):
            raise SolverError(f"{solver} stopped without a solution. Give it more time, or relax your constraints.")
        return self._checked(replace(outcome, timed_out=timed_out))

    def _solved_outside(self, solver: str, model: Any, time_limit: float | None, options: Mapping[str, Any]) -> Outcome:
        from lpgame.milp.solvers import pulp_bridge, pyomo_bridge

        library, _, name = str(solver).rpartition(":")
        libraries = [library] if library else ["pyomo", "pulp"]
        check_choice("library", libraries[0], ("pyomo", "pulp"))
        if model is not None:
            libraries = [each for each in libraries if each == _library_of(model)]
        linear, size = self._formulation.model, self._formulation.response.game.money_scale / self.money_unit
        if "pyomo" in libraries and pyomo_bridge.is_available(name):
            model = self.to_pyomo() if model is None else model
            return pyomo_bridge.solve(model, linear, size, name, time_limit, options)
        if "pulp" in libraries and (found := pulp_bridge.find(name)):
            model = self.to_pulp() if model is None else model
            return pulp_bridge.solve(model, linear, self._names[0], size, found, time_limit, options)
        installed = [each for each in ("highs", "cbc", "glpk", "gurobi", "cplex", "scip") if pulp_bridge.find(each)]
        raise SolverError(
            f"The solver {solver!r} is not installed, or {' and '.join(libraries) or 'the model'} cannot use it. "
            f"{suggestion(name, installed)}"
        )

    def result(self, solved: Any) -> Result:
        """The checked result of a model that you solved in Pyomo or PuLP, or of a solver's solution file.

        The bound is that of the program without your constraints, so "optimal" means that they did not bind.
        """
        if isinstance(solved, str | os.PathLike):
            return self._checked(read_solution(Path(solved), self._names[0]))
        if _library_of(solved) == "pulp":
            from lpgame.milp.solvers import pulp_bridge

            values = [variable.varValue for variable in pulp_bridge.members(solved, self._names[0])]
        else:
            from lpgame.milp.solvers import pyomo_bridge

            values = pyomo_bridge.values(solved, self._formulation.model)
        if all(value is None for value in values):
            raise SolverError("The model holds no solution. Solve it first, and check that it is feasible.")
        return self._checked(Outcome(np.array([value or 0.0 for value in values])))

    def _checked(self, outcome: Outcome) -> Result:
        formulation = self._formulation
        flows = np.asarray(stay(self.attribute))
        if len(outcome.values):
            if (violation := formulation.model.violation(outcome.values)) > _FEASIBLE:
                raise SolverError(
                    f"The solution breaks this program's constraints by {violation:.2g}. "
                    "The model may be infeasible, or the solution may be of another program."
                )
            flows = repaired(formulation, outcome.values)
        best = self._scored(flows)
        return self._result(best, self._bound(outcome, best.gain), outcome.timed_out)

    def _bound(self, outcome: Outcome, gain: float) -> float:
        """A bound on the program's objective, in money. `gain` is what the solution earns by the evaluator."""
        response = self._formulation.response
        scale, proven = response.game.money_scale, math.inf
        if outcome.timed_out:
            return scale
        if outcome.slack is not None:
            claimed = float(self._formulation.model.objective @ outcome.values + outcome.slack) * self.money_unit
            claimed += faint_share(response) * scale
            # Added constraints can hold the objective below what its flows earn, as `passes[j] == 0` does.
            # It is then not the gain, and says nothing of it.
            if claimed + response.staircase.shortfall * scale >= gain:
                proven = claimed
        if proven - gain <= CLOSED_GAP * scale:  # else the solver's tolerances may be what leaves a gap
            return proven
        return min(proven, quick_bound(response, Deadline()))

    def _scored(self, flows: Floats) -> Evaluation:
        response = self._formulation.response
        strategy = [flows if index == response.index else move for index, move in enumerate(self._given or [flows])]
        return evaluate_strategy(response.game, strategy)

    def _result(self, best: Evaluation, bound: float, timed_out: bool) -> Result:
        response = self._formulation.response
        return Result.of(best, bound + response.staircase.shortfall * response.game.money_scale, "program", timed_out)


def _library_of(model: object) -> str:
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__} & {"pyomo", "pulp"}
    if not libraries:
        raise LpgameError(f"Expected a model from to_pyomo() or to_pulp(), not {type(model).__name__}.")
    return libraries.pop()
