"""The program 9.1–9.4 of the paper, with its indicator linearised by binaries. It is written only here.

    maximise  sum_j [y_j <= cap_j] * y_j * u_j  -  sum_ij f_ij * d_ij

Against a staircase a level has one cap and one binary for each step. docs/milp.md derives both forms.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.staircase import Staircase
from lpgame.milp.transport import along_ladder
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers
from lpgame.model.stakes import TIE
from lpgame.model.strategy import prices, rebalanced

Form: TypeAlias = Literal["flow", "ladder"]

BY_STEP = ("passes", "passing", "capacity")  # against several steps, these have the step as their last index
MAX_ARCS = 250_000
_TINY = 2e-9  # solvers take coefficients of 1e-9 or less for 0


@dataclass(frozen=True, eq=False)
class Response:
    """The problem of one attribute that faces a staircase."""

    game: Game
    index: int
    staircase: Staircase
    others_paid: float = 0.0  # for the other attributes' moves

    @property
    def attribute(self) -> Attribute:
        return self.game.attributes[self.index]

    @property
    def has_ladder(self) -> bool:
        return self.game.pay == "always" and self.attribute.rungs is not None

    @cached_property
    def caps(self) -> Floats:
        """By level and step: the greatest share of players that may show it. Negative if none will do."""
        attribute, share = self.attribute, self.game.strategic_share
        room = np.outer(attribute.good, self.staircase.ratios)
        caps = (room - (1 - share) * attribute.bad[:, None]) / share
        # A level that the classifier passes as it stands, by the slack of a tie, must pass here too.
        ties = attribute.bad[:, None] <= room * (1 + TIE)
        caps = np.where(ties, np.maximum(caps, attribute.bad[:, None]), caps)
        return np.where(caps * share < -TIE * room, -1.0, np.where(caps < _TINY, 0.0, np.minimum(caps, 1.0)))

    def gain(self, flows: Floats) -> float:
        """What these flows earn on the staircase, by the classifier's own rule."""
        attribute, share, stairs = self.attribute, self.game.strategic_share, self.staircase
        earned, paid = prices(self.game, self.index)
        shown = flows.sum(axis=0)
        seen = share * shown + (1 - share) * attribute.bad
        steps = (seen[:, None] > np.outer(attribute.good, stairs.ratios * (1 + TIE))).sum(axis=1)
        chances, others = np.append(stairs.chances, 0.0)[steps], np.append(stairs.earnings, 0.0)[steps]
        return float(chances @ (flows * earned).sum(axis=0) + others @ shown - (flows * paid).sum()) - self.others_paid


@dataclass(frozen=True, eq=False)
class Formulation:
    """A response as a linear model whose objective is the gain divided by `money_unit`."""

    response: Response
    model: LinearModel
    money_unit: float

    def flows(self, values: Floats) -> Floats:
        """The flow matrix of a solution, with its rows made to sum to the bad shares."""
        attribute, variables = self.response.attribute, self.model.variables
        values = np.maximum(values, 0.0)
        if "flow" not in variables:
            return along_ladder(attribute, values[variables["shown"].positions])
        flows = np.zeros((attribute.size, attribute.size))
        flows[variables["flow"].keys] = values[variables["flow"].positions]
        return rebalanced(flows, attribute.bad)

    def movement(self) -> Floats:
        """1 for each variable that moves objects."""
        moving = np.zeros(len(self.model.objective))
        for name, block in self.model.variables.items():
            if name in ("flow", "up", "down"):
                moving[block.positions] = block.keys[0] != block.keys[1] if name == "flow" else 1.0
        return moving


def build(response: Response, form: Form, money_unit: float, extensible: bool = False) -> Formulation:
    """`extensible` leaves out shortcuts that hold only as long as nobody adds rows or changes the objective."""
    model = LinearModel()
    levels = np.arange(response.attribute.size)
    shown = model.add_variables("shown", levels)
    level, step = np.nonzero(response.caps >= 0)
    keys = (level, step) if len(response.staircase) > 1 else (level,)
    passes = model.add_variables("passes", *keys, binary=True)
    capacity = model.add_rows("capacity", *keys, sense="<=")
    model.add_terms(capacity, passes, -response.caps[level, step])
    if len(response.staircase) > 1:
        standing, row = np.unique(level, return_inverse=True)
        model.add_terms(model.add_rows("one_step", standing, sense="<=", limit=1.0)[row], passes)
    steps = _Steps(level, step, keys, passes, capacity)
    if form == "ladder":
        _add_ladder(model, response, shown, steps, extensible)
    else:
        _add_flows(model, response, shown, steps, extensible)
    if response.others_paid:  # a variable, as some formats and readers drop a constant
        constant = model.add_variables("others_moves", gain=-response.others_paid)
        model.add_terms(model.add_rows("others_pay", sense="=", limit=1.0), constant)
    model.objective /= money_unit
    return Formulation(response, model, money_unit)


@dataclass(frozen=True)
class _Steps:
    """The steps that each level can stand on, with their binaries and capacity rows."""

    level: Integers
    step: Integers
    keys: tuple[Integers, ...]
    passes: Integers
    capacity: Integers


def _add_flows(model: LinearModel, response: Response, shown: Integers, steps: _Steps, extensible: bool) -> None:
    """Split the flow on each arc into the part that passes and the part that is blocked."""
    attribute, stairs = response.attribute, response.staircase
    earned, paid = prices(response.game, response.index)
    usable = np.isfinite(attribute.move_costs) & (paid <= _ruinous(response))
    if not extensible:
        usable &= attribute.bad[:, None] > 0
    source, target = np.nonzero(usable)
    if len(source) * len(stairs) > MAX_ARCS:
        raise LpgameError(
            f"Attribute {attribute.name!r} has {len(source) * len(stairs):,} possible moves, past the limit of "
            f"{MAX_ARCS:,}. Use fewer levels, or a per_level or per_unit cost with pay='always'."
        )
    levels = np.arange(attribute.size)
    flow = model.add_variables("flow", source, target, gain=-paid[source, target])
    model.add_terms(model.add_rows("supply", levels, sense="=", limit=attribute.bad)[source], flow)
    arrival = model.add_rows("arrival", levels, sense="=")
    model.add_terms(arrival[target], flow)
    model.add_terms(arrival, shown, -1.0)

    arc, option = np.nonzero(target[:, None] == steps.level)
    step = steps.step[option]
    gain = earned[source, target][arc] * stairs.chances[step] + stairs.earnings[step]
    passing = model.add_variables("passing", source[arc], *(key[option] for key in steps.keys), gain=gain)
    blocked = model.add_variables("blocked", source, target)
    split = model.add_rows("split", source, target, sense="=")
    model.add_terms(split, flow, -1.0)
    model.add_terms(split[arc], passing)
    model.add_terms(split, blocked)
    model.add_terms(steps.capacity[option], passing)

    supply = np.maximum(attribute.bad[source], _TINY)
    blocking = model.add_rows("blocking", source, target, sense="<=", limit=supply)
    model.add_terms(blocking, blocked)
    model.add_terms(blocking[arc], steps.passes[option], supply[arc])


def _ruinous(response: Response) -> float:
    """A price at which moving more than a rounding error costs all the profit. It would upset a solver."""
    return response.game.money_scale / _TINY


def _add_ladder(model: LinearModel, response: Response, shown: Integers, steps: _Steps, extensible: bool) -> None:
    """Let flow run only between neighbours, which is all that a cost by distance needs."""
    attribute, stairs = response.attribute, response.staircase
    assert attribute.rungs is not None
    levels, bad = np.arange(attribute.size), attribute.bad
    balance = model.add_rows("balance", levels, sense="=", limit=bad)
    model.add_terms(balance, shown)
    for name, costs, direction in zip(("up", "down"), attribute.rungs, (1, -1), strict=True):
        rung = np.flatnonzero(costs <= _ruinous(response))
        source = rung + (direction < 0)
        moves = model.add_variables(name, source, gain=-costs[rung])
        model.add_terms(balance[source], moves)
        model.add_terms(balance[source + direction], moves, -1.0)

    part = response.game.parts[response.index]
    gain = part[steps.level] * stairs.chances[steps.step] + stairs.earnings[steps.step]
    passing = model.add_variables("passing", *steps.keys, gain=gain)
    blocked = model.add_variables("blocked", levels)
    split = model.add_rows("split", levels, sense="=")
    model.add_terms(split, shown, -1.0)
    model.add_terms(split[steps.level], passing)
    model.add_terms(split, blocked)
    model.add_terms(steps.capacity, passing)

    most = np.ones(attribute.size)
    if not extensible and len(stairs):
        # Nobody pays to be blocked, except to bring the level that they leave down to its cap.
        excess = np.maximum(bad - np.maximum(response.caps[:, 0], 0.0), 0.0)
        most = np.maximum(bad + excess.sum() - excess, _TINY)
    blocking = model.add_rows("blocking", levels, sense="<=", limit=most)
    model.add_terms(blocking, blocked)
    model.add_terms(blocking[steps.level], steps.passes, most[steps.level])
