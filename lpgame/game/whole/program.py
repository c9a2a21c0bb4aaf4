"""The whole game as an object that users extend, export and solve."""

import json
import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from lpgame.game.bounds.least import gain_bound
from lpgame.game.milp.program import add_pyomo_data, as_answered
from lpgame.game.search.starts import Starts
from lpgame.game.solve import Solver
from lpgame.game.whole.formulation import WholeFormulation
from lpgame.game.whole.proof import proven
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import CLOSED_GAP, Result
from lpgame.runtime.deadline import Deadline
from lpgame.solvers import bilinear
from lpgame.solvers.files.names import MemberNames, level_names, names_by
from lpgame.solvers.linear_model import Block, LinearModel
from lpgame.solvers.linear_program import Answer, LinearProgram
from lpgame.solvers.request import Request


@dataclass(frozen=True, eq=False, repr=False)
class WholeProgram(LinearProgram[Result]):
    """The whole game as one model with bilinear rows, as `formulate` makes it. SCIP and Gurobi solve it.

    Its objective is the gain divided by `money_unit`. Results are in the game's money. PuLP, MPS files, shadow prices
    and all other solvers take only linear rows, and so refuse it.

    Examples
    --------
    Both attributes together may cost a player 5, on average.

    >>> import lpgame as lg, pyomo.environ as pyo
    >>> attributes = [lg.Attribute(name, good=[20, 80], bad=[70, 30], cost=lg.flat(10)) for name in ("home", "job")]
    >>> program = lg.formulate(lg.Game(attributes, profit=100))
    >>> model = program.to_pyomo()
    >>> model.budget = pyo.Constraint(expr=model.spend <= 5)
    >>> program.solve("scip", model=model).spend <= 5.000001
    True
    """

    _formulation: WholeFormulation

    _own_solvers: ClassVar[tuple[str, ...]] = tuple(bilinear.PACKAGES)

    @property
    def game(self) -> Game:
        """The game that the program states."""
        return self._formulation.game

    @property
    def money_unit(self) -> Money:
        """The money that one unit of the objective stands for: 1, or a power of ten for an extreme profit."""
        return self._formulation.money_unit

    @property
    def description(self) -> str:
        """A sentence that says which program this is."""
        return f"The whole game on {', '.join(map(json.dumps, self.game.names))}, with bilinear rows."

    @property
    def _model(self) -> LinearModel:
        return self._formulation.model

    @property
    def _greatest_objective(self) -> float:
        return self.game.money_scale / self.money_unit

    @cached_property
    def _words(self) -> dict[str, tuple[str, list[str]]]:
        """What files call each attribute, and each of its levels."""
        named = zip(self.game.attributes, level_names(self.game.names), strict=True)
        return {attribute.name: (f"A{word[1:]}", level_names(attribute.levels)) for attribute, word in named}

    def _attributes_of(self, block: Block, index: tuple[int, ...]) -> list[tuple[str, int]]:
        """Each position of an index, with the attribute whose level it is."""
        names = self.game.names if block.owner is None else [block.owner] * len(index)
        return list(zip(names, index, strict=False))

    @cached_property
    def _names(self) -> MemberNames:
        def parts(block: Block, index: tuple[int, ...]) -> list[str]:
            levels = self._attributes_of(block, index)
            if block.owner is None:  # the labels of many attributes would be too long for a name
                return [f"L{level}" for _, level in levels]
            return [self._words[block.owner][0], *(self._words[name][1][level] for name, level in levels)]

        return names_by(self._model, parts)

    def _labels(self, block: Block, index: tuple[int, ...]) -> tuple[Hashable, ...]:
        labels = tuple(self.game.attribute(name).levels[level] for name, level in self._attributes_of(block, index))
        return labels if block.owner is None else (block.owner, *labels)

    @property
    def _legend_lines(self) -> list[str]:
        lines = ["Attributes, in the order of a combination, and their levels, as JSON strings:"]
        for attribute in self.game.attributes:
            word, level_words = self._words[attribute.name]
            for level_word, label in zip(level_words, attribute.levels, strict=True):
                lines.append(f"{word}.{level_word} = {json.dumps([attribute.name, str(label)])}")
        return lines

    def _add_pyomo_data(self, model: Any) -> None:
        import pyomo.environ as pyo  # slow to import

        for attribute in self.game.attributes:
            block = model.attribute[attribute.name]
            add_pyomo_data(block, attribute)
            block.spend = pyo.Expression(expr=sum(block.move_cost[move] * block.flow[move] for move in block.flow))
        model.spend = pyo.Expression(expr=sum(block.spend for block in model.attribute.values()))

    @property
    def _decisions(self) -> tuple[str, ...]:
        return ("flow",)

    def _true_values(self, values: Floats) -> Floats:
        return self._formulation.values(self._formulation.moves.strategy(values))

    def _solved_by_own_method(self, request: Request, deadline: Deadline) -> Result:
        bilinear.package_of(request.solver)  # fails before the search, and not after it
        found = Solver(time_limit=None if request.time_limit is None else deadline.remaining / 2).solve(self.game)
        result = proven(found, request, budget=math.inf, effort=1.0, deadline=deadline)
        return replace(result, method="program", objective=result.gain / self.money_unit)

    def _scored(self, answer: Answer) -> Result:
        game = self.game
        best = evaluate_strategy(game, self._formulation.moves.strategy(answer.values))
        bound = answer.bound if answer.bound >= best.gain else math.inf  # else the solver's rounding has misled it
        if bound - best.gain > CLOSED_GAP * game.money_scale:
            effort = 0.0 if answer.timed_out else 1.0
            bound = min(bound, gain_bound(Starts(game), effort, Deadline(), reached=best.gain / game.money_scale))
        return as_answered(Result.of(best, bound, "program", answer.timed_out), answer)
