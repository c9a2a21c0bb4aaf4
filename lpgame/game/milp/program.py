"""One attribute's MILP as an object that users extend, export and solve anywhere."""

import json
import logging
import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.game.milp.best_response import best_response, quick_bound
from lpgame.game.milp.forms import BY_STEP
from lpgame.game.milp.formulation import OVER_CAP, Form, Formulation, ResponseProblem
from lpgame.model.attribute import Attribute
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import CLOSED_GAP, Evaluation, Result, Status
from lpgame.model.stakes import TIE
from lpgame.model.strategy import Strategy
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.files.names import MemberNames, level_names, names_by
from lpgame.solvers.linear_model import Block, LinearModel
from lpgame.solvers.linear_program import Answer, LinearProgram
from lpgame.solvers.request import Request

logger = logging.getLogger(__name__)

# A presolve may take a share or a cap for 0 where it is near the solver's feasibility tolerance, of up to 1e-6.
_FAINT_SHARE = 1e-5


@dataclass(frozen=True, eq=False, repr=False)
class Program(LinearProgram[Result]):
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
    def game(self) -> Game:
        """The game in which the program's solutions are scored."""
        return self._formulation.response.game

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
        add_pyomo_data(model, self.attribute)

    @property
    def _decisions(self) -> tuple[str, ...]:
        if self.form == "flow":
            return ("flow",)
        return ("shown",) if self.attribute.rungs is not None else ("shown", "up", "down")

    def _true_values(self, values: Floats) -> Floats:
        return self._formulation.true_values(values)

    def _solved_by_own_method(self, request: Request, deadline: Deadline) -> Result:
        found = best_response(self._formulation.response, deadline, options=request.options)
        result = self._result(self._evaluated(found.flows), found.bound, timed_out=deadline.was_hit)
        return replace(result, objective=found.gain / self.money_unit)

    def _scored(self, answer: Answer) -> Result:
        best = self._evaluated(self._formulation.flows(answer.values))
        return as_answered(self._result(best, self._bound(answer, best.gain), timed_out=answer.timed_out), answer)

    def _bound(self, answer: Answer, gain: Money) -> Money:
        """A bound on the program's objective: the solver's, or our own if that leaves a gap."""
        response = self._formulation.response
        scale = response.game.money_scale
        proven = answer.bound + _faint_share(response) * scale
        if proven + response.staircase.shortfall * scale < gain:  # the solver's tolerances misled it
            proven = math.inf
        if proven - gain <= CLOSED_GAP * scale or answer.timed_out:
            return min(proven, scale)
        logger.info("The solver's word does not close the gap, so HiGHS bounds the program")
        return min(proven, quick_bound(response, Deadline()))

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


def as_answered(result: Result, answer: Answer) -> Result:
    """The result with the model's objective. It is not called optimal unless that objective is its gain."""
    is_gain = abs(answer.reached - result.gain) <= CLOSED_GAP * result.game.money_scale
    status = Status.BEST_FOUND if result.status.startswith(Status.OPTIMAL) and not is_gain else result.status
    return replace(result, status=status, objective=answer.objective)


def add_pyomo_data(block: Any, attribute: Attribute) -> None:
    """Give a Pyomo model, or a block of one, the attribute's data as parameters."""
    import pyomo.environ as pyo  # slow to import

    labels = [str(label) for label in attribute.levels]
    costs = {move: float(cost) for move, cost in np.ndenumerate(attribute.move_costs) if cost < math.inf}
    block.levels = pyo.RangeSet(0, attribute.size - 1)
    block.label = pyo.Param(block.levels, initialize=dict(enumerate(labels)), within=pyo.Any)
    block.good = pyo.Param(block.levels, initialize=dict(enumerate(attribute.good.tolist())))
    block.bad = pyo.Param(block.levels, initialize=dict(enumerate(attribute.bad.tolist())))
    block.move_cost = pyo.Param(block.levels, block.levels, initialize=costs)


def _faint_share(response: ResponseProblem) -> float:
    """The share of the objects that an outside solver may overlook."""
    bad, caps = response.attribute.bad, response.caps
    faint_caps = np.where((caps > 0) & (caps < _FAINT_SHARE), caps, 0.0)
    # If the caps only just fail to hold everyone, the model blocks more objects than the classifier does.
    without_room = 1 - caps.max(axis=1, initial=0.0).sum()
    needlessly_blocked = OVER_CAP if TIE < without_room < OVER_CAP else 0.0
    return float(bad[bad < _FAINT_SHARE].sum() + faint_caps.max(axis=1, initial=0.0).sum()) + needlessly_blocked
