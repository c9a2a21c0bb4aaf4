"""The two linear forms of a response. The MILP is written here and nowhere else.

The bracket [y_j <= cap_j] of the paper's objective is not linear. So each level gets a binary z_j, called `passes`,
and whatever arrives at the level is split into a part that passes and a part that is blocked:

    flow form, for each arc (i, j)          ladder form, for each level j
    f_ij = passing_ij + blocked_ij          y_j = passing_j + blocked_j
    sum_i passing_ij <= cap_j * z_j         passing_j <= cap_j * z_j
    blocked_ij <= p_i * (1 - z_j)           blocked_j <= M_j * (1 - z_j)

Here p_i is the bad share of level i, and M_j is the most that can be blocked at level j. Only the passing part earns.
If z_j = 1, nothing is blocked and the level keeps to its cap. If z_j = 0, it may take any amount and earns nothing.
That is the bracket. Against a staircase a level has one binary for each step, of which at most one is 1.
docs/game/milp.md says why this is tighter than the textbook's big-M rows.

To maximise the gain, that is enough. Under other rows or another objective, a level could be called blocked though it
keeps to its cap. So a model that may be extended has the converse too:

    y_j >= floor_j * (1 - z_j),  where floor_j is just over cap_j
"""

from dataclasses import dataclass

import numpy as np

from lpgame.game.milp.formulation import LEAST_COEFFICIENT, Form, Formulation, ResponseProblem
from lpgame.game.milp.transport import add_arrivals, add_budget, add_flows, add_rungs
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.strategy import prices
from lpgame.solvers.linear_model import LinearModel

BY_STEP = ("passes", "passing", "capacity")  # against several steps, these blocks have the step as their last index
_MOVES = ("flow", "up", "down")  # the blocks whose coefficients in the objective are the costs of moves
MAX_ARCS = 250_000  # moves times steps: a larger flow form is refused, so that it cannot exhaust memory and time


@dataclass(frozen=True)
class _Standings:
    """Each pair of a level and a step that it can stand on, with the pair's binary and capacity row."""

    level: Integers
    step: Integers
    keys: tuple[Integers, ...]
    passes: Integers
    capacity: Integers


def build(response: ResponseProblem, form: Form, money_unit: Money, extensible: bool = False) -> Formulation:
    """Write the response as a linear model.

    An `extensible` model does without the shortcuts that hold only as long as nobody adds rows or changes the
    objective.
    """
    model = LinearModel()
    shown = model.add_variables("shown", np.arange(response.attribute.size))
    standings = _add_standings(model, response)
    if form == "ladder":
        add_rungs(model, response.attribute, shown, dearest=ruinous_price(response.game))
        _split_levels(model, response, standings, extensible=extensible)
        if response.attribute.rungs is None:
            _block_only_who_is_there(model, response, standings)
    else:
        _add_arcs(model, response, shown, extensible=extensible)
        _split_arcs(model, response, standings)
    if response.budget < np.inf:
        moves = np.concatenate([block.positions for name, block in model.variables.items() if name in _MOVES])
        add_budget(model, moves, -model.objective[moves], response.budget, response.game.money_scale)
    if extensible:
        _block_only_over_cap(model, response, standings)
        model.upper = np.minimum(model.upper, 1.0)  # a user's disjunction needs bounds, and these are all shares
    if response.others_paid:
        # This constant is a variable held at 1, as some formats and readers drop a constant from the objective.
        constant = model.add_variables("others_moves", gain=-response.others_paid)
        model.add_terms(model.add_rows("others_pay", sense="=", limit=1.0), constant)
    model.objective /= money_unit
    return Formulation(response, form, model, money_unit)


def _add_standings(model: LinearModel, response: ResponseProblem) -> _Standings:
    """Add the binaries, and their side of the capacity rows. The form adds the passing side."""
    level, step = np.nonzero(response.caps >= 0)
    keys = (level, step) if response.has_several_steps else (level,)
    passes = model.add_variables("passes", *keys, binary=True)
    capacity = model.add_rows("capacity", *keys, sense="<=")
    model.add_terms(capacity, passes, -response.caps[level, step])
    if response.has_several_steps:
        distinct_levels, row = np.unique(level, return_inverse=True)
        one_step = model.add_rows("one_step", distinct_levels, sense="<=", limit=1.0)
        model.add_terms(one_step[row], passes)
    return _Standings(level=level, step=step, keys=keys, passes=passes, capacity=capacity)


def _block_only_over_cap(model: LinearModel, response: ResponseProblem, standings: _Standings) -> None:
    """Add the rows that keep a level over the cap of each step that comes before the one on which it stands."""
    floors = np.pad(response.floors, ((0, 0), (1, 0)))  # by the step on which a level stands, and last if it is blocked
    if_blocked = floors[:, -1]
    levels, row = np.unique(standings.level, return_inverse=True)
    over_cap = model.add_rows("over_cap", levels, sense=">=", limit=if_blocked[levels])
    model.add_terms(over_cap, model.variables["shown"].positions[levels])
    relief = if_blocked[standings.level] - floors[standings.level, standings.step]
    model.add_terms(over_cap[row], standings.passes, relief)


def ruinous_price(game: Game) -> Money:
    """A price at which moving more than a rounding error costs all the profit.

    Dearer moves are left out, as they would upset a solver.
    """
    return game.money_scale / LEAST_COEFFICIENT


def _add_arcs(model: LinearModel, response: ResponseProblem, shown: Integers, extensible: bool) -> None:
    """Add a flow for each allowed move, with the rows that carry the bad shares to the shown ones."""
    attribute = response.attribute
    _, paid = prices(response.game, response.index)
    usable = np.isfinite(attribute.move_costs) & (paid <= ruinous_price(response.game))
    if not extensible:
        usable &= attribute.bad[:, None] > 0
    arcs = int(usable.sum()) * len(response.staircase)
    if arcs > MAX_ARCS:
        raise LpgameError(
            f"Attribute {attribute.name!r} has {arcs:,} possible moves, past the limit of "
            f"{MAX_ARCS:,}. Use fewer levels, or a per_level or per_unit cost with pay='always' and no flat or power."
        )

    add_flows(model, attribute, usable, -paid)
    model.add_terms(add_arrivals(model, attribute, "arrival", "="), shown, -1.0)


def _split_arcs(model: LinearModel, response: ResponseProblem, standings: _Standings) -> None:
    """Split the flow on each arc into the part that passes and the part that is blocked."""
    staircase, flow = response.staircase, model.variables["flow"]
    source, target = flow.keys
    earned, _ = prices(response.game, response.index)

    # An arc has one passing part for each step that its target can stand on.
    arc, standing = np.nonzero(target[:, None] == standings.level)
    step = standings.step[standing]
    gain = earned[source, target][arc] * staircase.chances[step] + staircase.earnings[step]
    target_keys = [key[standing] for key in standings.keys]
    passing = model.add_variables("passing", source[arc], *target_keys, gain=gain)
    blocked = model.add_variables("blocked", source, target)

    split = model.add_rows("split", source, target, sense="=")
    model.add_terms(split, flow.positions, -1.0)
    model.add_terms(split[arc], passing)
    model.add_terms(split, blocked)
    model.add_terms(standings.capacity[standing], passing)

    most_blocked = np.maximum(response.attribute.bad[source], LEAST_COEFFICIENT)
    blocking = model.add_rows("blocking", source, target, sense="<=", limit=most_blocked)
    model.add_terms(blocking, blocked)
    model.add_terms(blocking[arc], standings.passes[standing], most_blocked[arc])


def _split_levels(model: LinearModel, response: ResponseProblem, standings: _Standings, extensible: bool) -> None:
    """Split the share that shows each level into the part that passes and the part that is blocked."""
    staircase = response.staircase
    levels = np.arange(response.attribute.size)
    earned = response.game.parts[response.index]
    gain = earned[standings.level] * staircase.chances[standings.step] + staircase.earnings[standings.step]
    passing = model.add_variables("passing", *standings.keys, gain=gain)
    blocked = model.add_variables("blocked", levels)

    split = model.add_rows("split", levels, sense="=")
    model.add_terms(split, model.variables["shown"].positions, -1.0)
    model.add_terms(split[standings.level], passing)
    model.add_terms(split, blocked)
    model.add_terms(standings.capacity, passing)

    most_blocked = np.ones(len(levels))
    if not extensible and len(staircase) > 0:
        most_blocked = _most_worth_blocking(response)
    blocking = model.add_rows("blocking", levels, sense="<=", limit=most_blocked)
    model.add_terms(blocking, blocked)
    model.add_terms(blocking[standings.level], standings.passes, most_blocked[standings.level])


def _block_only_who_is_there(model: LinearModel, response: ResponseProblem, standings: _Standings) -> None:
    """Add rows that only tighten a network: a blocked level holds at most its own share and what flows into it."""
    bad = np.maximum(response.attribute.bad, LEAST_COEFFICIENT)
    rows = model.add_rows("present", np.arange(len(bad)), sense="<=", limit=bad)
    model.add_terms(rows, model.variables["blocked"].positions)
    model.add_terms(rows[standings.level], standings.passes, bad[standings.level])
    for arcs in (model.variables["up"], model.variables["down"]):
        model.add_terms(rows[arcs.keys[1]], arcs.positions, -1.0)


def _most_worth_blocking(response: ResponseProblem) -> Floats:
    """For each level, a share beyond which a best strategy need not have objects blocked there.

    Nobody pays to be blocked, except to bring the level that they leave down to its cap. So a blocked level holds
    at most its own share and the other levels' excess over their lowest caps.
    """
    bad = response.attribute.bad
    lowest_caps = np.maximum(response.caps[:, 0], 0.0)
    excess = np.maximum(bad - lowest_caps, 0.0)
    return np.asarray(np.maximum(bad + excess.sum() - excess, LEAST_COEFFICIENT))
