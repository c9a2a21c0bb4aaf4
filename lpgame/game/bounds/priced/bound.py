"""The priced bound of a game: choose an order of the stages, fit its prices, certify them, and branch."""

import math

from lpgame.game.bounds.priced.branching import Branch, Work, branch_and_bound
from lpgame.game.bounds.priced.fit import Fit, Passes
from lpgame.game.bounds.priced.grid import DualPrices, Order
from lpgame.game.bounds.priced.relaxation import Box, Relaxation, relax
from lpgame.game.search.starts import Starts
from lpgame.model.quantities import InProfits
from lpgame.runtime.deadline import Deadline

_GREATEST_LOG_CUTOFF = 20  # with a more extreme one the states lose their precision, and the bound is not tried

# Each of these trades time against tightness. The bound is valid at any value.
_PASSES = 280  # at an effort of 1
_PASSES_IF_FEW_PLAY = 180  # the fit then settles sooner, and free attributes are stages that make each pass longer
_STEPS_IF_FEW_PLAY = 0.15  # shared among the stages: with longer steps, the fit of many stages then diverges
_FULL_SIZE = 100  # a game of a greater `_size` gets fewer passes, in proportion
_FEWEST_PASSES = 70  # but no fewer than these, which a useful fit needs
_SOURCES_AS_SLOW = 25  # buying from so many sources takes about as long as the rest of a level's choice

_TRIAL = Passes(passes=33, steps=(0.03, 0.004), softness=(0.008, 0.002))
_FINISH = Passes(passes=90, steps=(0.018, 0.0006), softness=(0.004, 0.0006))
_FEWEST_FINISHING_PASSES = 50  # without room for these, only the first order is tried
_TIED = Passes(passes=200, steps=(0.03, 0.0007), softness=(0.008, 0.0006))
_TIED_SHARE = 0.85  # of the gap: tied orders make branching slower, so they must leave no more than this
_WIDE_GAP: InProfits = 0.1  # a wider gap counts as this there
_NARROW_GAP: InProfits = 0.06  # branching on one order does better on a narrower gap


def priced_bound(starts: Starts, effort: float, deadline: Deadline, *, reached: InProfits = -math.inf) -> InProfits:
    """Return a gain that no strategy exceeds, or infinity. Work stops once it is near the known gain `reached`."""
    relaxation = relax(starts, deadline)
    if abs(relaxation.log_cutoff) > _GREATEST_LOG_CUTOFF:
        return math.inf
    passes, greatest_step = _PASSES, math.inf
    if starts.game.strategic_share < 1:
        passes = _PASSES_IF_FEW_PLAY
        greatest_step = _STEPS_IF_FEW_PLAY / max(len(relaxation.stages), 1)
    passes_for_size = max(passes * _FULL_SIZE / max(_size(relaxation), _FULL_SIZE), _FEWEST_PASSES)
    work = Work(relaxation, reached, effort * passes_for_size, deadline, greatest_step)
    box, orders = relaxation.whole_box(), _orders(len(relaxation.stages))
    if not relaxation.stages:
        return work.bound(box, DualPrices.first(relaxation, work.grid(), orders))

    fit = _fit_of_best_order(work, box, orders)
    root = Branch(box, fit, work.bound(box, fit.prices))
    gap = min(root.bound - reached, _WIDE_GAP)
    if len(orders) > 1 and gap > _NARROW_GAP and work.can_fit(_TIED.passes, len(orders)):
        fit = work.fitted(box, DualPrices.first(relaxation, work.grid(), orders), _TIED)
        bound = work.bound(box, fit.prices)
        if bound < root.bound - (1 - _TIED_SHARE) * gap:
            root = Branch(box, fit, bound)
        else:
            root = Branch(box, root.fit, min(root.bound, bound))
    return branch_and_bound(work, root)


def _size(relaxation: Relaxation) -> float:
    """Return about how long a pass takes, as a number of levels that have few sources."""
    return sum(len(stage.bad) * (1 + len(stage.bad) / _SOURCES_AS_SLOW) for stage in relaxation.stages)


def _orders(stages: int) -> list[Order]:
    """Return the orders to try: the dearest stage last, the second dearest last, and the dearest first."""
    cheapest_first = tuple(range(stages))
    swapped = cheapest_first[:-2] + cheapest_first[-2:][::-1]
    return list(dict.fromkeys([cheapest_first, swapped, cheapest_first[::-1]]))


def _fit_of_best_order(work: Work, box: Box, orders: list[Order]) -> Fit:
    """Try each order briefly, and finish the fit of the most promising."""
    if not work.can_fit(len(orders) * _TRIAL.passes + _FEWEST_FINISHING_PASSES, orders=1):
        orders = orders[:1]
    trials = [work.fitted(box, DualPrices.first(work.relaxation, work.grid(), [order]), _TRIAL) for order in orders]
    best = min(trials, key=lambda trial: trial.estimate)
    return work.fitted(box, best.prices, _FINISH._replace(passes=min(_FINISH.passes, int(work.passes_left))))
