"""Solves a response with HiGHS, and believes only what the classifier's own rule confirms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lpgame.milp.formulation import Form, Formulation, Response, build
from lpgame.milp.solvers.highs import Highs, Solution, keeps_proof
from lpgame.model.errors import SolverError
from lpgame.model.evaluator import EQUAL_GAIN
from lpgame.model.quantities import Floats
from lpgame.runtime.deadline import Deadline

_NUDGE = 1e-7  # a price on moving, as a share of the profit, that settles ties for the least movement
_CONFIRMED = 3e-7
_NODE_WORK = 20_000_000  # nodes times variables: a limit on effort that does not depend on the clock
_MAX_REJECTIONS = 20
_QUICK_PROOF = {"mip_max_nodes": 500}


@dataclass(frozen=True, eq=False)
class Answer:
    flows: Floats
    gain: float
    bound: float


def best_response(
    response: Response, deadline: Deadline, form: Form | None = None, options: Mapping[str, Any] | None = None
) -> Answer:
    staying, scale = np.diag(response.attribute.bad), response.game.money_scale
    best = Answer(staying, response.gain(staying), scale - response.others_paid)
    if not response.attribute.can_move and not options:
        return Answer(staying, best.gain, best.gain)
    form = form or ("ladder" if response.has_ladder else "flow")
    formulation = build(response, form, scale)
    model = formulation.model
    model.objective -= formulation.movement() * _NUDGE / (response.attribute.size if form == "ladder" else 1)
    highs = Highs(model, {"mip_max_nodes": _NODE_WORK // len(model.objective), **(options or {})})
    for flows, limit in _attempts(formulation, highs, deadline):
        bound, gain = min(best.bound, (limit + _NUDGE) * scale), response.gain(flows)
        improves = gain > best.gain + EQUAL_GAIN * scale
        best = Answer(flows, gain, bound) if improves else Answer(best.flows, best.gain, bound)
        if bound - best.gain <= (_CONFIRMED + _NUDGE) * scale:
            break
    if not keeps_proof(options or {}):
        best = replace(best, bound=quick_bound(response, deadline))
    return best


def quick_bound(response: Response, deadline: Deadline) -> float:
    """Our own bound, for a solution that comes without a proof."""
    return best_response(response, deadline, options=_QUICK_PROOF).bound


def _attempts(formulation: Formulation, highs: Highs, deadline: Deadline) -> Iterator[tuple[Floats, float]]:
    """Flows, each with an upper bound on the objective. The relaxation comes first: it often suffices."""
    relaxed = highs.solve_relaxation(deadline)
    if relaxed is None:
        return
    yield formulation.flows(relaxed.values), relaxed.objective
    binaries = np.flatnonzero(formulation.model.binary)
    unconfirmed = -np.inf
    for attempt in range(_MAX_REJECTIONS):
        found, bound = highs.solve(deadline)
        if bound == -np.inf and attempt == 0:
            bound = np.inf  # staying put is feasible, so rounding misled HiGHS; the relaxation's bound stands
        # Short of a solution, take the levels at which the relaxation blocks nobody to pass.
        pattern = np.floor(relaxed.values[binaries] + 1e-6) if found is None else found.values[binaries].round()
        try:
            polished = with_pattern(formulation, highs, pattern)
        except SolverError:  # the pattern is neither confirmed nor ruled out, so it stays in the bound
            polished, unconfirmed = None, max(unconfirmed, bound)
        if polished is not None:
            unconfirmed = max(unconfirmed, polished.objective)
        yield formulation.flows((polished or relaxed).values), max(bound, unconfirmed)
        if found is None or deadline.was_hit or bound - found.objective > _CONFIRMED:
            return
        highs.exclude(pattern)  # it held only within the solver's tolerances


def with_pattern(formulation: Formulation, highs: Highs, pattern: Floats) -> Solution | None:
    """The best flows with the binaries held, which are free of the slack that a MILP solution has."""
    binaries = np.flatnonzero(formulation.model.binary)
    highs.set_bounds(binaries, pattern, pattern)
    try:
        return highs.solve_relaxation()
    finally:
        highs.set_bounds(binaries, np.zeros_like(pattern), np.ones_like(pattern))


def repaired(formulation: Formulation, values: Floats) -> Floats:
    """The flows of another solver's solution, moved by no more than its rounding so that they keep its ties."""
    model, response = formulation.model, formulation.response
    claimed = float(model.objective @ values) * formulation.money_unit
    confirmed = claimed - _CONFIRMED * response.game.money_scale
    best = formulation.flows(values)
    if response.gain(best) >= confirmed:
        return best
    highs, continuous = Highs(model), np.flatnonzero(~model.binary)
    highs.set_objective(model.objective * formulation.money_unit / response.game.money_scale)
    near = values[continuous]
    for rounding in (1e-9, 1e-8, 1e-7, 1e-6, 1e-5):
        # With equal room, two variables at their limits would repeat the rounding, within HiGHS's tolerance.
        room = rounding * np.linspace(1, 2, len(near))
        highs.set_bounds(continuous, np.maximum(near - room, 0.0), np.maximum(near + room, 0.0))
        try:
            solution = with_pattern(formulation, highs, values[model.binary].round())
        except SolverError:  # too little room for HiGHS to decide; the next round has more
            continue
        if solution is not None:
            best = max(best, formulation.flows(solution.values), key=response.gain)
        if response.gain(best) >= confirmed:
            break
    return best
