"""Solves the card's MILP in HiGHS, without listing all that the bad rows can show.

The model starts with the pairs of a bad and a good row that carry flow in the minimum cut, which lift its bound from
nearly 0 to the cut's. Each solution's best responses are then added, until they change nothing.
"""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lpgame.model.quantities import Money
from lpgame.model.results import CLOSED_GAP
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.fit.bound.cut import Cut, minimum_cut
from lpgame.scorecards.fit.candidates import Candidate, best_of
from lpgame.scorecards.fit.program.formulation import CardFormulation
from lpgame.scorecards.fit.program.players import Players, Showings, TooManyShowingsError
from lpgame.solvers.highs import Highs, keeps_proof

logger = logging.getLogger(__name__)

MOST_SHOWINGS = 1_000_000  # in a model. Pyomo and PuLP take about a minute to build so many

_FEW_SHOWINGS = 5_000  # up to so many, all are listed at once
_UNITS = 1_000.0  # of the objective in the cost of having no classifier, as a solver's tolerances are absolute
_OPTIONS = {
    "presolve": "on",
    "primal_feasibility_tolerance": 1e-7,
    "dual_feasibility_tolerance": 1e-9,
    "mip_feasibility_tolerance": 1e-6,
    "mip_abs_gap": _UNITS * CLOSED_GAP / 2,
}


def solved(
    start: Candidate, most_points: int, deadline: Deadline, options: Mapping[str, Any]
) -> tuple[Candidate, Money]:
    """Improve on a card until it is proven best, or the time is up. Return it, and what no card costs less than."""
    problem = start.problem
    scale = problem.cost_without_classifier
    good, bad = Players.of(problem, problem.good), Players.of(problem, problem.bad)
    if problem.attributes == 1:  # a card is then the set of the levels that it accepts
        most_points, start = 1, Candidate(problem, (start.points >= start.cutoff).astype(np.intp))
    best, bound = _within(start, most_points), 0.0
    showings = bad.staying + bad.responses(best.points)
    if not len(good):
        cut = minimum_cut(problem, deadline)
        bound, showings = cut.cost, showings + _conflicts(cut, bad)
    is_whole = False
    with suppress(TooManyShowingsError):
        showings, is_whole = bad.all_showings(MOST_SHOWINGS if problem.attributes == 1 else _FEW_SHOWINGS), True
    formulation = CardFormulation(
        problem, good, bad, good.all_showings(MOST_SHOWINGS), showings, most_points, scale / _UNITS, is_whole
    )

    while bound < (best.cost - CLOSED_GAP) * scale and not deadline.passed():
        start_values = formulation.values(best.points, best.cutoff)
        solution, highest = Highs(formulation.model, {**_OPTIONS, **options}).solve(deadline, start_values)
        if keeps_proof(options):
            bound = max(bound, -highest * formulation.money_unit)
        if solution is None:
            break
        points, cutoff = formulation.card(solution.values)
        best = best_of([best, Candidate(problem, points)])
        logger.info(
            "%d responses: cost %.6g, bound %.6g", len(formulation.bad_showings.groups), best.cost * scale, bound
        )
        responses = bad.responses(points)
        passes = points[responses.cells].sum(axis=1) >= cutoff
        is_unforeseen = passes & (solution.values[formulation.model.variables["bad_through"].positions] < 0.5)
        if is_whole or not is_unforeseen.any():
            break
        more = formulation.bad_showings + Showings(responses.groups[is_unforeseen], responses.cells[is_unforeseen])
        formulation = replace(formulation, bad_showings=more)
    return best, min(bound, best.cost * scale)


def _within(card: Candidate, most_points: int) -> Candidate:
    """The card with points from 0 to `most_points`. If they span more, they are shrunk."""
    problem = card.problem
    above_least = card.points - np.minimum.reduceat(card.points, problem.starts[:-1])[problem.attribute_of]
    return Candidate(problem, np.round(above_least * min(1.0, most_points / max(above_least.max(), 1))).astype(np.intp))


def _conflicts(cut: Cut, bad: Players) -> Showings:
    """The cells of good rows to which the cut's flow leads from strategic bad rows."""
    is_gaming = cut.ways > 0
    groups = bad.group_of[cut.ways[is_gaming] - 1, cut.bad_rows[is_gaming]]
    return Showings(groups, bad.problem.good.levels[cut.good_rows[is_gaming]])
