"""The best flows of one attribute, with an upper bound on what any flows gain.

The optimum sits exactly on the classifier's boundary, where a solver's slack flips a decision. So no objective value
is taken for a gain. Each attempt gives flows, which the classifier's own rule scores, and a bound:

1. The linear relaxation comes first. Its flows often reach its bound already.
2. Then the MILP is solved. Its pattern, the values of its binaries, is held while the flows are solved again.
3. If those flows fall short, the pattern held only within the solver's tolerances. It is excluded, and step 2 repeats.

The bound stays valid, because it is the greater of the bound on the patterns that remain and the true optima of those
that were excluded. The model's objective and its bounds are in profits.

Where the levels are so many that the MILP may stall, the methods in `large` make the first attempts. HiGHS then
starts from their best flows, in place of step 1. It gets the near moves alone at first, and then the whole program.
"""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from lpgame.game.milp.forms import MAX_ARCS, build
from lpgame.game.milp.formulation import Form, Formulation, ResponseProblem
from lpgame.game.milp.large.near import NEAR_MOVES, with_near_moves
from lpgame.model.errors import SolverError
from lpgame.model.evaluator import EQUAL_GAIN
from lpgame.model.quantities import Floats, InProfits, Money
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import LARGE_PROGRAM, Highs, keeps_proof

logger = logging.getLogger(__name__)

# Flows, each with an upper bound on the objective.
Attempts: TypeAlias = Iterator[tuple[Floats, InProfits]]

# Flows confirm an objective if they earn within this of it. It is a little wider than the gap at which HiGHS stops.
CONFIRMED: InProfits = 3e-7
# Settles ties for the least movement. It lowers the objective by no more than itself, and the bound adds it back.
_PRICE_OF_MOVING: InProfits = 1e-7
_NODE_WORK = 20_000_000  # nodes times variables: a limit on effort that does not depend on the clock
_MOST_NODES = 2**31 - 1  # HiGHS takes no higher limit
_MAX_PATTERNS = 20  # each costs a whole MILP solve; after these, the gap is left open
_QUICK_BOUND_NODES = 500  # more would tighten the bound of a solution that the user is already waiting for
_INTEGRALITY = 1e-6  # a relaxed binary this close to 1 counts as 1, as is usual among solvers
_CAP_ROUNDING = 1e-10  # a level this little over its cap keeps to it, within HiGHS's tolerance

# Up to these sizes HiGHS proves an answer in moments. Past them its time grows steeply.
_ORDINARY_LADDER = 100  # levels
_ORDINARY_MOVES = 2_500
_MOST_QUICK_MOVES = 10_000  # with more, even the first node of the MILP can take many seconds
_QUICK_NODE_WORK = 3_000_000  # in place of `_NODE_WORK`, for a large response that is one of many
_NEAR_WORK = 0.4  # times the work on the whole program: for their size, the nodes of the near moves are slower
_NODES_PER_ROUND = 4  # a round of cuts takes about as long as so many nodes
# On a network of many levels the good flows come from a search near the relaxation, and hardly from branching.
_ON_A_NETWORK = {"mip_heuristic_run_rens": True, "mip_allow_restart": False}
_SMALL_NETWORK = 1_000  # variables. In a larger one a node takes longer and gains less, so it gets fewer
_LEAST_NODES = 12  # less work would be spent before HiGHS has a bound
_SECONDS_PER_ARC = 1.5e-5  # roughly, to stop HiGHS and to solve its flows again
_LEAST_TIME_FOR_WHOLE = 5  # times those seconds: in less, HiGHS would not get as far as a bound
_DEAREST_RUNG: InProfits = 1e4  # steeper lines would bring rounding into the dynamic program's bound


@dataclass(frozen=True, eq=False)
class BestResponse:
    """The best flows found and their gain. No flows gain more than `bound`."""

    flows: Floats
    gain: Money
    bound: Money


class _Progress:
    """The best flows and the least bound among the attempts so far. At first everyone stays put."""

    def __init__(self, response: ResponseProblem) -> None:
        self.response = response
        self.flows = np.diag(response.attribute.bad)
        self.gain = response.gain(self.flows)
        self.bound = response.game.money_scale - response.others_paid

    def follow(self, attempts: Attempts) -> BestResponse:
        """Take in the attempts until the best flows are proven, or none is left."""
        response, scale = self.response, self.response.game.money_scale
        for flows, bound_in_profits in attempts:
            self.bound = min(self.bound, (bound_in_profits + _PRICE_OF_MOVING) * scale)
            gain = response.gain(flows)
            if gain > self.gain + EQUAL_GAIN * scale:
                self.flows, self.gain = flows, gain
            logger.debug("Best response of %r: gain %.9g, bound %.9g", response.attribute.name, self.gain, self.bound)
            if self.bound - self.gain <= (CONFIRMED + _PRICE_OF_MOVING) * scale:
                break
        return BestResponse(self.flows, self.gain, self.bound)


def best_response(
    response: ResponseProblem,
    deadline: Deadline,
    form: Form | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    effort: float = 1.0,
) -> BestResponse:
    """Solve the response, by default in the way that suits its size.

    HiGHS may work until the deadline. Without one its work is counted, and `effort` multiplies the count.
    A `form`, or `options` of HiGHS, ask for the MILP alone at any size.
    """
    options = options or {}
    progress = _Progress(response)
    if not response.attribute.can_move and not options:  # options still go to HiGHS, which checks them
        return BestResponse(progress.flows, progress.gain, bound=progress.gain)

    work = effort * _NODE_WORK if deadline.remaining == np.inf else np.inf
    if is_large(response) and not form and not options:
        return progress.follow(_large_attempts(progress, work, deadline))
    answer = progress.follow(_milp_attempts(response, form or response.smallest_form, options, work, deadline))
    return answer if keeps_proof(options) else replace(answer, bound=quick_bound(response, deadline))


def quick_response(response: ResponseProblem, deadline: Deadline) -> BestResponse:
    """Solve a response that is one of many. The work is always counted, and a large program gets little or none."""
    progress = _Progress(response)
    if not response.attribute.can_move:
        return BestResponse(progress.flows, progress.gain, bound=progress.gain)
    if is_large(response):
        return progress.follow(_quick_large_attempts(progress, deadline))
    return progress.follow(_milp_attempts(response, response.smallest_form, {}, _NODE_WORK, deadline))


def quick_bound(response: ResponseProblem, deadline: Deadline) -> Money:
    """A bound from a short solve of our own, for a solution that comes without a proof."""
    if is_large(response) and (response.has_ladder or len(response.staircase) == 1):
        return quick_response(response, deadline).bound
    return best_response(response, deadline, options={"mip_max_nodes": _QUICK_BOUND_NODES}).bound


def is_large(response: ResponseProblem) -> bool:
    """Whether the MILP may stall, so that another method goes first."""
    if response.has_ladder:
        return response.attribute.size > _ORDINARY_LADDER
    return _count_moves(response) > _ORDINARY_MOVES


def _count_moves(response: ResponseProblem) -> int:
    """The moves in the smallest form. A ladder has them only between neighbours, and so counts its levels."""
    if response.has_ladder:
        return response.attribute.size
    return int(np.isfinite(response.attribute.move_costs)[response.attribute.bad > 0].sum())


def _attempts_without_milp(response: ResponseProblem, deadline: Deadline) -> Attempts:
    """Yield the attempts of the dynamic program and of the rounded relaxation, where they suit the response."""
    if response.has_ladder and _has_moderate_rungs(response) and not deadline.passed():
        from lpgame.game.milp.large.ladder import best_on_ladder  # compiled, and so slow to import

        found = best_on_ladder(response, _PRICE_OF_MOVING, deadline)
        if found is not None:
            yield found
    if len(response.staircase) == 1 and not deadline.passed():
        from lpgame.game.milp.large.rounding import rounded_attempts  # loads highspy, which not every command needs

        yield from rounded_attempts(response, deadline)


def _quick_large_attempts(progress: _Progress, deadline: Deadline) -> Attempts:
    response = progress.response
    yield from _attempts_without_milp(response, deadline)
    if _count_moves(response) <= _MOST_QUICK_MOVES:
        yield from _milp_attempts(response, response.smallest_form, {}, _QUICK_NODE_WORK, deadline, progress.flows)


def _large_attempts(progress: _Progress, work: float, deadline: Deadline) -> Attempts:
    """Yield the attempts of each method, the quickest first. Each MILP starts from the best flows so far."""
    response = progress.response
    yield from _attempts_without_milp(response, deadline)
    moves = _count_moves(response)
    arcs = moves * len(response.staircase)
    if arcs > MAX_ARCS and not response.has_ladder:
        return

    # HiGHS looks at the clock seldom in a large program, and its flows must still be solved again afterwards.
    kept_back = _SECONDS_PER_ARC * arcs
    if moves > 2 * NEAR_MOVES * response.attribute.size:  # else the near moves are most of the program
        near = with_near_moves(response, progress.flows)
        half_suffices = deadline.remaining / 2 > _LEAST_TIME_FOR_WHOLE * kept_back
        near_deadline = Deadline(deadline.remaining * (0.5 if half_suffices else 0.9))
        attempts = _milp_attempts(near, "flow", {}, work * _NEAR_WORK, near_deadline, progress.flows)
        for flows, _ in islice(attempts, 2):  # the start and HiGHS's best; later attempts would only serve a proof
            yield flows, np.inf

    whole_deadline = Deadline(max(deadline.remaining - kept_back, 0.0))
    yield from _milp_attempts(response, response.smallest_form, {}, work, whole_deadline, progress.flows)
    deadline.was_hit |= whole_deadline.was_hit


def _has_moderate_rungs(response: ResponseProblem) -> bool:
    if response.attribute.rungs is None:
        return False
    costs = np.concatenate(response.attribute.rungs)
    return bool((costs[np.isfinite(costs)] <= _DEAREST_RUNG * response.game.money_scale).all())


def _charge_for_moving(formulation: Formulation) -> None:
    """Put a price on movement that adds up to `_PRICE_OF_MOVING` at most."""
    prices = formulation.movement() * _PRICE_OF_MOVING
    if formulation.form == "ladder":
        prices /= formulation.response.attribute.size  # an object may cross every rung
    formulation.model.objective -= prices


def _pattern_of(formulation: Formulation, flows: Floats) -> Floats:
    """The binaries that these flows imply: each level stands on the first step whose cap it keeps to."""
    response, keys = formulation.response, formulation.model.variables["passes"].keys
    is_over_cap = flows.sum(axis=0)[:, None] > response.caps + _CAP_ROUNDING
    step_of_level = is_over_cap.sum(axis=1)
    step = keys[1] if response.has_several_steps else 0
    return np.asarray(step_of_level[keys[0]] == step, dtype=float)


def _milp_attempts(
    response: ResponseProblem,
    form: Form,
    options: Mapping[str, Any],
    work: float,
    deadline: Deadline,
    start: Floats | None = None,
) -> Attempts:
    """Yield attempts until the caller is content or nothing is left to try.

    `work` is in nodes times variables. A large program comes with the flows to `start` from.
    """
    if start is not None and deadline.passed():
        return
    formulation = build(response, form, money_unit=response.game.money_scale)
    _charge_for_moving(formulation)
    nodes = int(min(work / len(formulation.model.objective), _MOST_NODES))
    if start is None:
        highs = Highs(formulation.model, {"mip_max_nodes": nodes, **options})
        started = None
    elif nodes >= _LEAST_NODES:
        limits = {"mip_max_nodes": nodes}
        if form == "ladder" and response.attribute.rungs is None:
            share = min(_SMALL_NETWORK / len(formulation.model.objective), 1.0) ** 2 if work < np.inf else 1.0
            limits = {"mip_max_nodes": math.ceil(nodes * share), **_ON_A_NETWORK}
        highs = Highs(formulation.model, {**LARGE_PROGRAM, **limits, **options})
        highs.limit_rounds(nodes // _NODES_PER_ROUND)
        started = highs.solve_with_pattern(_pattern_of(formulation, start), deadline)
    else:
        return

    first = started or highs.solve_relaxation(deadline)
    if first is None:
        return
    yield formulation.flows(first.values), np.inf if started else first.objective

    is_binary = formulation.model.binary
    excluded_bound = -np.inf  # on the patterns tried so far
    for attempt in range(_MAX_PATTERNS):
        found, bound = highs.solve(deadline, started.values if started and attempt == 0 else None)
        if bound == -np.inf and attempt == 0:
            bound = np.inf  # staying put is feasible, so rounding misled HiGHS; the earlier bounds stand
        # If HiGHS found nothing, pass the levels at which the first solution blocks nobody.
        pattern = found.values[is_binary].round() if found else np.floor(first.values[is_binary] + _INTEGRALITY)

        try:
            polished = highs.solve_with_pattern(pattern)
        except SolverError:  # the pattern is neither confirmed nor ruled out, so it stays in the bound
            polished = None
            excluded_bound = max(excluded_bound, bound)
        if polished is not None:
            excluded_bound = max(excluded_bound, polished.objective)
        solution = polished or first
        yield formulation.flows(solution.values), max(bound, excluded_bound)

        if found is None or deadline.was_hit or bound - found.objective > CONFIRMED:
            return  # HiGHS stopped at a limit, and would stop there again
        logger.debug("Excluding a pattern that held only within the solver's tolerances")
        highs.exclude(pattern)
