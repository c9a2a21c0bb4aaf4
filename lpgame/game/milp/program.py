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

from lpgame.game.milp.best_response import best_response, quick_bound
from lpgame.game.milp.forms import BY_STEP, build
from lpgame.game.milp.formulation import OVER_CAP, Form, Formulation, ResponseProblem
from lpgame.game.milp.staircase import Staircase
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_choice, check_whole_number
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import CLOSED_GAP, Evaluation, Result, Status
from lpgame.model.score_distribution import ScoreDistribution, sum_with_error
from lpgame.model.stakes import TIE
from lpgame.model.strategy import Strategy, all_observed_shares, checked_strategy, with_exact_rows
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.files.names import MemberNames, level_names, names_by
from lpgame.solvers.linear_model import Block, LinearModel
from lpgame.solvers.linear_program import Answer, LinearProgram, money_unit_for

logger = logging.getLogger(__name__)

# The other attributes' scores are merged down to so many. More would tighten the bound, and be slower.
_MAX_SCORES = 1_000
# A presolve may take a share or a cap for 0 where it is near the solver's feasibility tolerance, of up to 1e-6.
_FAINT_SHARE = 1e-5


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
        import pyomo.environ as pyo  # slow to import

        attribute = self.attribute
        labels = [str(label) for label in attribute.levels]
        costs = {move: float(cost) for move, cost in np.ndenumerate(attribute.move_costs) if cost < math.inf}
        model.levels = pyo.RangeSet(0, attribute.size - 1)
        model.label = pyo.Param(model.levels, initialize=dict(enumerate(labels)), within=pyo.Any)
        model.good = pyo.Param(model.levels, initialize=dict(enumerate(attribute.good.tolist())))
        model.bad = pyo.Param(model.levels, initialize=dict(enumerate(attribute.bad.tolist())))
        model.move_cost = pyo.Param(model.levels, model.levels, initialize=costs)

    @property
    def _decisions(self) -> tuple[str, ...]:
        return ("shown",) if self.form == "ladder" else ("flow",)

    def _true_values(self, values: Floats) -> Floats:
        return self._formulation.values(self._formulation.flows(values))

    def _solved_by_own_method(self, deadline: Deadline, options: Mapping[str, Any]) -> Result:
        found = best_response(self._formulation.response, deadline, options=options)
        result = self._result(self._evaluated(found.flows), found.bound, timed_out=deadline.was_hit)
        return replace(result, objective=found.gain / self.money_unit)

    def _scored(self, answer: Answer) -> Result:
        best = self._evaluated(self._formulation.flows(answer.values))
        result = self._result(best, self._bound(answer, best.gain), timed_out=answer.timed_out)
        is_gain = abs(answer.reached - best.gain) <= CLOSED_GAP * best.game.money_scale
        if result.status.startswith(Status.OPTIMAL) and not is_gain:
            result = replace(result, status=Status.BEST_FOUND)
        return replace(result, objective=answer.objective)

    def _bound(self, answer: Answer, gain: Money) -> Money:
        """A bound on the program's objective: the solver's, or our own if that leaves a gap."""
        response = self._formulation.response
        scale = response.game.money_scale
        if answer.timed_out:
            return scale
        proven = answer.bound + _faint_share(response) * scale
        if proven + response.staircase.shortfall * scale < gain:  # the solver's tolerances misled it
            proven = math.inf
        if proven - gain <= CLOSED_GAP * scale:
            return proven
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


def _faint_share(response: ResponseProblem) -> float:
    """The share of the objects that an outside solver may overlook."""
    bad, caps = response.attribute.bad, response.caps
    faint_caps = np.where((caps > 0) & (caps < _FAINT_SHARE), caps, 0.0)
    # If the caps only just fail to hold everyone, the model blocks more objects than the classifier does.
    without_room = 1 - caps.max(axis=1, initial=0.0).sum()
    needlessly_blocked = OVER_CAP if TIE < without_room < OVER_CAP else 0.0
    return float(bad[bad < _FAINT_SHARE].sum() + faint_caps.max(axis=1, initial=0.0).sum()) + needlessly_blocked
