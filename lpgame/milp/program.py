"""One attribute's MILP as an object that users extend, export and solve anywhere."""

import json
import logging
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.milp.best_response import best_response
from lpgame.milp.files.names import MemberNames, level_names, names_by
from lpgame.milp.forms import BY_STEP, build
from lpgame.milp.formulation import Form, Formulation, ResponseProblem
from lpgame.milp.linear_model import Block, LinearModel
from lpgame.milp.linear_program import LinearProgram, money_unit_for
from lpgame.milp.outside_solutions import checked_bound, checked_flows
from lpgame.milp.solvers.outcome import Outcome
from lpgame.milp.staircase import Staircase
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_choice, check_whole_number
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Evaluation, Result, Status
from lpgame.model.score_distribution import ScoreDistribution, sum_with_error
from lpgame.model.strategy import Strategy, all_observed_shares, checked_strategy, with_exact_rows
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_MAX_SCORES = (
    1_000  # the other attributes' scores are merged down to these; more would tighten the bound, and be slower
)


def formulate(
    game: Game, name: str | None = None, given: Evaluation | None = None, form: Form = "flow", steps: int = 24
) -> "Program":
    """Write the MILP of one attribute, alone or as its best response to the other attributes' moves.

    This is the paper's program 9.1–9.4, with a binary for whether each level passes. docs/milp.md derives it.

    Parameters
    ----------
    game : Game
        The game that holds the attribute.
    name : str
        The attribute's name. Without it, the error says why the whole game is no MILP, and what to call.
    given : Evaluation, optional
        A result whose moves the other attributes keep. The program is then scored in the whole game, and
        a proven result has the status "optimal_given_others".
        By default the attribute plays alone, in ``game.subset([name])``.
    form : {"flow", "ladder"}, default "flow"
        "flow" has a variable for each move. "ladder" is smaller, as it has moves only between neighbouring levels.
        It needs ``pay="always"`` and a cost by distance.
    steps : int, default 24
        With `given`, the chance of passing is a staircase in a level's likelihood ratio. A staircase of more steps
        than this is thinned. The program may then understate a gain, and its bound allows for that.

    Returns
    -------
    Program
        The MILP, to solve, extend or export.

    Raises
    ------
    LpgameError
        If no attribute of the game is named, the attribute moves within a family or has too many moves, the form
        does not fit its cost, or `given` does not fit the game.

    Examples
    --------
    Half of the bad objects move, at 10 each, and then all pass and earn 100.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> program = lg.formulate(lg.Game([home], profit=100), "home")
    >>> round(program.solve().gain, 6)
    95.0
    """
    game = checked_game(game)
    if name is None:
        raise LpgameError(_why_a_name_is_needed(game))
    attribute = game.attribute(name)
    check_choice("form", form, ("flow", "ladder"))
    if attribute.family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no MILP. Use solve, which scans it.")
    if given is None:
        strategy = None
        response = ResponseProblem(game.subset([name]), 0, Staircase.single(game.threshold))
    else:
        strategy = with_exact_rows(game, checked_strategy(game, given.flows, given.parameters))
        response = _response_to(game, strategy, game.index(name), check_whole_number("steps", steps, 1))
    if form == "ladder" and not response.has_ladder:
        raise LpgameError(f"The ladder needs pay='always' and a cost by distance on {name!r}. Use form='flow'.")
    formulation = build(response, form, money_unit=money_unit_for(response.game.money_scale), extensible=True)
    return Program(formulation, form, strategy)


def _why_a_name_is_needed(game: Game) -> str:
    first = game.names[0]
    if len(game.names) == 1:
        return f"Name the attribute, as in formulate(game, {first!r}). Only a game of one attribute is a MILP."
    return (
        "The whole game is no MILP: the classifier multiplies the attributes' likelihood ratios, so the gain holds "
        "products of their flows. Call solve(game) for the whole game, with a bound. "
        f"For a MILP, call formulate(game, {first!r}) for one attribute alone, or "
        f"formulate(game, {first!r}, given=solve(game)) for its best response to the others."
    )


def _response_to(game: Game, strategy: Strategy, index: int, steps: int) -> ResponseProblem:
    """The problem of attribute number `index` while the others keep their moves in `strategy`."""
    others = all_observed_shares(game, strategy)
    own = others.pop(index)
    scores, merging_error = sum_with_error(map(ScoreDistribution.of_observed, others), _MAX_SCORES)
    staircase = Staircase.against(game, scores, steps, current=own.log_ratio)
    staircase = replace(staircase, shortfall=staircase.shortfall + merging_error)
    return ResponseProblem(game, index, staircase, others_paid=sum(each.paid for each in others))


@dataclass(frozen=True, eq=False, repr=False)
class Program(LinearProgram):
    """The MILP of one attribute, as `formulate` makes it.

    Its objective is the gain divided by `money_unit`. Results are in the game's money.

    Attributes
    ----------
    form : {"flow", "ladder"}
        The form in which it is written.

    Examples
    --------
    If only a fifth of the bad objects may move, half of them end up passing: 0.5 * 100 - 0.2 * 10.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> program = lg.formulate(lg.Game([home], profit=100), "home")
    >>> problem = program.to_pulp()
    >>> problem += program.pulp_variables(problem, "flow")[0, 1] <= 0.2
    >>> round(program.solve(model=problem).gain, 6)
    48.0
    """

    _formulation: Formulation
    form: Form
    _given: Strategy | None

    @property
    def attribute(self) -> Attribute:
        """The attribute whose moves the program chooses."""
        return self._formulation.response.attribute

    @property
    def money_unit(self) -> Money:
        """The money that one unit of the objective stands for: 1, or a power of ten for an extreme profit."""
        return self._formulation.money_unit

    @property
    def description(self) -> str:
        """A sentence that says which program this is."""
        role = "alone" if self._given is None else "as a best response to the other attributes in the whole game"
        return f"The MILP of attribute {json.dumps(self.attribute.name)} {role}, in {self.form} form."

    @property
    def legend(self) -> "pd.Series[Any]":
        """The label of each level, by the name that it has in files and in PuLP."""
        return pd.Series(self.attribute.levels, level_names(self.attribute.levels), dtype=object, name="level")

    @cached_property
    def _names(self) -> MemberNames:
        levels = level_names(self.attribute.levels)

        def parts(block: Block, index: tuple[int, ...]) -> list[str]:
            positions, steps = self._levels_and_step(block, index)
            return [*(levels[level] for level in positions), *(f"S{step}" for step in steps)]

        return names_by(self._model, parts)

    def _labels(self, block: Block, index: tuple[int, ...]) -> tuple[Hashable, ...]:
        positions, steps = self._levels_and_step(block, index)
        return (*(self.attribute.levels[level] for level in positions), *steps)

    def _levels_and_step(self, block: Block, index: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """An index, parted into its levels and its step, which it may lack."""
        if self._formulation.response.has_several_steps and block.name in BY_STEP:
            return index[:-1], index[-1:]
        return index, ()

    @property
    def _legend_lines(self) -> list[str]:
        labels = [f"{name} = {json.dumps(str(label))}" for name, label in self.legend.items()]
        return ["Levels, as JSON strings:", *labels]

    @property
    def _model(self) -> LinearModel:
        return self._formulation.model

    @property
    def _greatest_objective(self) -> float:
        return self._formulation.greatest_objective

    def _add_pyomo_data(self, model: Any) -> None:
        import pyomo.environ as pyo  # slow to import

        attribute = self.attribute
        labels = [str(label) for label in attribute.levels]
        costs = {move: float(cost) for move, cost in np.ndenumerate(attribute.move_costs) if cost < math.inf}
        model.levels = pyo.RangeSet(0, attribute.size - 1)
        model.label = pyo.Param(model.levels, initialize=dict(enumerate(labels)), within=pyo.Any)
        model.good = pyo.Param(model.levels, initialize=dict(enumerate(attribute.good.tolist())))
        model.bad = pyo.Param(model.levels, initialize=dict(enumerate(attribute.bad.tolist())))
        model.move_cost = pyo.Param(model.levels, model.levels, initialize=costs)

    def solve(
        self,
        solver: str = "highs",
        *,
        model: Any = None,
        time_limit: float | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Result:
        """Solve the program, or a model of it with constraints of your own.

        Parameters
        ----------
        solver : str, default "highs"
            "highs", "cbc", "glpk", "gurobi", "cplex", "scip", or any other name that Pyomo or PuLP knows. A prefix
            picks the library, as in "pyomo:cbc" or "pulp:cbc".
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            A model from `to_pyomo` or `to_pulp`. One with another objective is solved as it stands, and gets the
            bound of the program without your changes.
        time_limit : float, optional
            The most seconds that the solver may take.
        options : mapping, optional
            The solver's options, by the names that they have in the library used. Gurobi, CPLEX and SCIP also take
            their own names in either library, such as "MIPGap", "mip.tolerances.mipgap" and "limits/gap".

        Returns
        -------
        Result
            The flows found, as the evaluator scores them. The status and the bound speak of what was solved, with
            your constraints, and not of the whole game.

        Raises
        ------
        SolverError
            If the solver is not installed, refuses an option or the program's size, fails or finds no solution, or if
            its solution breaks the program's constraints.
        LpgameError
            If the model is not of this program, or the library or the time limit is not valid.
        """
        deadline = Deadline(time_limit)
        logger.info("%s Solving it with %s", self.description, solver)
        if solver == "highs" and model is None:
            answer = best_response(self._formulation.response, deadline, options=options)
            return self._result(self._evaluated(answer.flows), answer.bound, timed_out=deadline.was_hit)
        return self._checked_result(self._solve_outside(solver, model, time_limit, options))

    def result(self, solved: Any, model: Any = None) -> Result:
        """Check and score a solution that you found yourself.

        Parameters
        ----------
        solved : pyomo.environ.ConcreteModel, pulp.LpProblem, str or path-like
            A solved model from `to_pyomo` or `to_pulp`, or the path of a solution file of HiGHS, CBC, GLPK, Gurobi,
            CPLEX or SCIP.
        model : pyomo.environ.ConcreteModel or pulp.LpProblem, optional
            With a path, the model whose file was solved. Give it if Pyomo wrote that file, as only the model knows
            Pyomo's names and the variables that you fixed.

        Returns
        -------
        Result
            The solution's flows, as the evaluator scores them. The bound is that of the program without your
            constraints, so "optimal" means that they did not bind.

        Raises
        ------
        SolverError
            If there is no solution, or it breaks the program's constraints.
        LpgameError
            If the file cannot be read or does not prove which value is which variable, or if the file or model is not
            of this program.
        """
        return self._checked_result(self._outcome_of(solved, model))

    def _checked_result(self, outcome: Outcome) -> Result:
        """The result of what an outside solver reported."""
        best = self._evaluated(checked_flows(self._formulation, outcome))
        bound = checked_bound(self._formulation, outcome, best.gain)
        return self._result(best, bound, timed_out=outcome.timed_out)

    def _evaluated(self, flows: Floats) -> Evaluation:
        """The figures of these flows, together with the other attributes' given moves."""
        response = self._formulation.response
        if self._given is None:
            return evaluate_strategy(response.game, [flows])
        strategy = list(self._given)
        strategy[response.index] = flows
        return evaluate_strategy(response.game, strategy)

    def _result(self, best: Evaluation, bound: Money, timed_out: bool) -> Result:
        """The result, with the bound on the objective raised by what a thinned staircase may understate."""
        response = self._formulation.response
        understated = response.staircase.shortfall * response.game.money_scale
        result = Result.of(best, bound + understated, "program", timed_out)
        if result.status == Status.OPTIMAL and len(response.game.attributes) > 1:
            result = replace(result, status=Status.OPTIMAL_GIVEN_OTHERS)
        logger.info("Gain %.9g, bound %.9g: %s", result.gain, result.gain_bound, result.status)
        return result
