"""Checks a solution against all that its model holds, whichever solver or file it came from.

1. Its values must meet every active row and bound, within the rounding of a solver or a file.
2. That rounding is undone, since it can put a level just over its cap.
3. Its decisions, such as flows or points, settle what all the program's other variables truly are. The rows must
   hold for those true values too, so that a variable means what its name says.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats
from lpgame.model.results import CLOSED_GAP
from lpgame.solvers.extended import Extended
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import LinearModel

logger = logging.getLogger(__name__)

_LOOSE = 1e-5  # how far a value may be off: solvers allow integers that much, and glpsol prints only six digits
_EXACT = 1e-9
_ROUNDINGS = (_EXACT, 1e-8, 1e-7, 1e-6, _LOOSE)
_ROUNDINGS_OF_FACTORS = (1e-4, 1e-3)  # to mend a product, a factor must move by the error over the other factor
_MOST_NAMED = 3  # of the rows that a message lists
_BREAKS = "The solution breaks this program's constraints: {}. "


@dataclass(frozen=True, eq=False)
class Meaning:
    """What a program's variables mean.

    `decisions` names the blocks that a solution chooses. `truth` gives each variable's true value under those choices.
    """

    program: Extended
    decisions: tuple[str, ...]
    truth: Callable[[Floats], Floats]
    greatest_objective: float


def confirmed(meaning: Meaning, changed: Extended, values: Floats, advice: str) -> Floats:
    """The values without their rounding, or an error that names what they break. NaN stands for any value that fits."""
    model, size = changed.model, len(meaning.program.held)
    values = np.where(model.whole & (np.abs(values - values.round()) <= _LOOSE), values.round(), values)
    _refuse_if_broken(changed, values, _BREAKS + advice)
    values = _unrounded(meaning, changed, values, advice)

    true_values = meaning.truth(values[:size])
    as_decided = true_values.copy()
    for block in meaning.program.model.variables.values():
        if block.name in meaning.decisions:
            as_decided[block.positions] = values[block.positions]
    _refuse_if_broken(meaning.program, as_decided, "The solution has no meaning, as it breaks the program's own {}.")
    _refuse_if_broken(
        changed,
        np.append(true_values, values[size:]),
        "By the classifier's own rule, the solution breaks {}. Have you changed or removed rows of the program, "
        "or is the model of another one?",
    )
    return values


def _refuse_if_broken(changed: Extended, values: Floats, message: str) -> None:
    rows, variables = changed.model.broken(values, _LOOSE)
    names = [f"domain of {changed.labels.variables[position]}" for position in variables[:_MOST_NAMED]]
    names += [f"row {changed.labels.rows[position]}" for position in rows[:_MOST_NAMED]]
    if names:
        raise SolverError(message.format(", ".join(names)))


def _unrounded(meaning: Meaning, changed: Extended, values: Floats, advice: str) -> Floats:
    """The nearest exact solution that loses no objective and whose integers are true, or else the next best thing."""
    model, is_whole = changed.model, meaning.program.model.whole
    unknown = np.isnan(values)
    enough = -np.inf if unknown.any() else model.objective @ values - CLOSED_GAP / 4 * meaning.greatest_objective
    exact, true = [], []
    for candidate in _exact_solutions_near(model, values):
        own = candidate[: len(is_whole)]
        exact.append(candidate)
        if np.array_equal(meaning.truth(own)[is_whole], own[is_whole]):
            if model.objective @ candidate >= enough:
                return candidate
            true.append(candidate)
    if not exact and unknown.any():
        rows = dict.fromkeys(changed.labels.rows[row] for row in np.flatnonzero(np.isnan(model.activity(values))))
        raise SolverError(_BREAKS.format(f"one of the rows {', '.join(rows)}") + advice)
    return [*true, *exact, values][0]


def _exact_solutions_near(model: LinearModel, values: Floats) -> Iterator[Floats]:
    """Yield solutions with the same integers, each within a wider rounding of `values` than the last."""
    values = values.clip(model.lower, model.upper)
    if not np.isnan(values).any() and not any(map(len, model.broken(values, _EXACT))):
        yield values
    for rounding in _ROUNDINGS + _ROUNDINGS_OF_FACTORS * bool(model.products):
        logger.debug("Solving again within %g of the solution", rounding)
        solution = _best_within(model, values, rounding)
        if solution is not None and model.products:
            # A tangent is off by the square of the step, so a step of that size removes what is left.
            solution = _best_within(model, solution, max(_EXACT, 10 * rounding**2))
        if solution is not None:
            yield solution


def _best_within(model: LinearModel, values: Floats, rounding: float) -> Floats | None:
    """The best solution with the same integers that lies within about `rounding` of the values, if any does."""
    # With equal room, two variables at their limits would repeat the rounding, within HiGHS's tolerance.
    room = rounding * np.where(model.whole, 0.0, np.linspace(1, 2, len(values)) * np.maximum(np.abs(values), 1.0))
    lower, upper = np.fmax(values - room, model.lower), np.fmin(values + room, model.upper)
    linear = model.tangent_at(np.nan_to_num(values)).normalised(values)
    objective = model.objective / (np.abs(model.objective).max() or 1.0)
    highs = Highs(replace(linear, objective=objective, lower=lower, upper=upper))
    try:
        solution = highs.solve()[0] if (np.isnan(values) & model.whole).any() else highs.solve_relaxation()
    except SolverError:  # too little room for HiGHS to decide; the next round has more
        return None
    if solution is None:
        return None
    return np.where(model.whole, solution.values.round(), solution.values.clip(lower, upper))
