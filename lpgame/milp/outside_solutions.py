"""Checks a solution that another solver found, and bounds the gain of the program that it solves.

Nothing that the solver says is taken on trust. Its rounding is undone where that would put a level just over its cap.
Its claim of optimality counts only with its tolerances added, and where there is no such claim, we bound
the program ourselves.
"""

import logging
import math

import numpy as np

from lpgame.milp.best_response import CONFIRMED, quick_bound
from lpgame.milp.formulation import Formulation, ResponseProblem
from lpgame.milp.solvers.highs import Highs
from lpgame.milp.solvers.outcome import Outcome
from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import CLOSED_GAP
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_ROUNDINGS = (1e-9, 1e-8, 1e-7, 1e-6, 1e-5)  # how far a value may be off, from a tight solver to a file of six digits
# A presolve may take a share or a cap for 0 where it is near the solver's feasibility tolerance, of up to 1e-6.
_FAINT_SHARE = 1e-5


def checked_flows(formulation: Formulation, outcome: Outcome) -> Floats:
    """The flows of the outcome's solution, or those of staying put if it has none."""
    if outcome.values is None:
        return np.diag(formulation.response.attribute.bad)
    return _repaired_flows(formulation, outcome.values)


def checked_bound(formulation: Formulation, outcome: Outcome, gain: Money) -> Money:
    """An upper bound on the program's objective, in money. `gain` is what the evaluator gives the outcome's flows."""
    response = formulation.response
    scale = response.game.money_scale
    if outcome.timed_out:
        return scale
    proven = _proven_bound(formulation, outcome, gain)
    if proven - gain <= CLOSED_GAP * scale:
        return proven
    # There is no proof, or the solver's tolerances leave a gap that our tighter ones may close.
    logger.info("The solver's word does not close the gap, so HiGHS bounds the program")
    return min(proven, quick_bound(response, Deadline()))


def _repaired_flows(formulation: Formulation, values: Floats) -> Floats:
    """The flows of a solution, moved by no more than its rounding so that they earn what it claims."""
    model, response = formulation.model, formulation.response
    scale = response.game.money_scale
    claimed = float(model.objective @ values) * formulation.money_unit
    enough = claimed - CONFIRMED * scale
    best = formulation.flows(values)
    if response.gain(best) >= enough:
        return best

    highs = Highs(model)
    highs.set_objective(model.objective * formulation.money_unit / scale)
    pattern = values[model.binary].round()
    continuous = np.flatnonzero(~model.binary)
    for rounding in _ROUNDINGS:
        logger.debug("The flows earn less than the claimed %.9g; solving again within %g of them", claimed, rounding)
        # With equal room, two variables at their limits would repeat the rounding, within HiGHS's tolerance.
        room = rounding * np.linspace(1, 2, len(continuous))
        lower = np.maximum(values[continuous] - room, 0.0)
        upper = np.maximum(values[continuous] + room, 0.0)
        highs.set_bounds(continuous, lower, upper)
        try:
            solution = highs.solve_with_pattern(pattern)
        except SolverError:  # too little room for HiGHS to decide; the next round has more
            continue
        if solution is not None:
            best = max(best, formulation.flows(solution.values), key=response.gain)
        if response.gain(best) >= enough:
            break
    return best


def _proven_bound(formulation: Formulation, outcome: Outcome, gain: Money) -> Money:
    """The bound that follows from the solver's own word, or infinity if none does."""
    if outcome.values is None or outcome.slack is None:
        return math.inf
    response = formulation.response
    scale = response.game.money_scale
    claimed = float(formulation.model.objective @ outcome.values + outcome.slack) * formulation.money_unit
    claimed += _faint_share(response) * scale
    # Added constraints can hold the objective below what its flows earn, as `passes[j] == 0` does.
    # It is then not the gain, and says nothing of it.
    covers_gain = claimed + response.staircase.shortfall * scale >= gain
    return claimed if covers_gain else math.inf


def _faint_share(response: ResponseProblem) -> float:
    """The share of the objects that an outside solver may overlook."""
    bad, caps = response.attribute.bad, response.caps
    faint_caps = np.where((caps > 0) & (caps < _FAINT_SHARE), caps, 0.0)
    return float(bad[bad < _FAINT_SHARE].sum() + faint_caps.max(axis=1, initial=0.0).sum())
