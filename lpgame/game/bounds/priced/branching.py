"""Branch and bound on the shown shares, with the priced bound in each box.

The boxes always cover all strategies, so the greatest of their bounds is a bound. That box is worked on next.
The work is counted in passes: one pass estimates one order on the usual grid.
"""

import logging
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lpgame.game.bounds.priced.certificate import certified_bound
from lpgame.game.bounds.priced.fit import Fit, Passes, fit
from lpgame.game.bounds.priced.grid import KNOTS, DualPrices, StateGrid, grid_for
from lpgame.game.bounds.priced.relaxation import Box, Relaxation
from lpgame.model.quantities import InProfits
from lpgame.runtime.deadline import Deadline

# Each of these trades time against tightness. The bound is valid at any value.
_OVERSHOOT: InProfits = 0.005  # a fit stops this far below the known gain, as a certificate is above the estimate

logger = logging.getLogger(__name__)

_SUM_ROUNDING = 1e-9  # a box is empty only if its shares miss a sum of 1 by more
_NARROWEST_PART = 1e-6  # a cut leaves at least this range of shares on each side

# Each of these trades time against tightness. The bound is valid at any value.
_REFITTING = Passes(passes=30, steps=(0.007, 0.0008), softness=(0.003, 0.0006))
_REFINING = Passes(passes=17, steps=(0.005, 0.0005), softness=(0.002, 0.0006))
_SMALL_GAP: InProfits = 0.002  # not worth more work, as certificates are seldom that exact
_LOOSE_CERTIFICATE: InProfits = 0.004  # so far above its estimate, a box is fitted again on a finer grid
_LOOSE_SHARE = 0.3  # but it is split instead, while that is less than this share of the gap
_WIDE_GAP: InProfits = 0.1  # a wider gap counts as this there
_PATIENCE = 30  # the work stops if so many steps in a row
_LEAST_PROGRESS: InProfits = 0.0005  # lower the bound by less than this together
_SPREAD_WEIGHT = 0.025  # of a share's whole spread, beside the part of it that a cut would remove


class _Fineness(NamedTuple):
    """How a grid is certified, and about how many passes its work counts for."""

    certified_parts: int  # into which a certificate cuts each of its cells
    one_pass: int
    certificate: int


# By the parts into which a grid cuts each cell of the usual one.
_FINENESS = {1: _Fineness(4, 1, 12), 2: _Fineness(3, 3, 25), 4: _Fineness(2, 7, 45)}
FINEST_PARTS = max(_FINENESS)


@dataclass(eq=False)
class Work:
    """The work on one game's bound. `reached` is a known gain, below which no bound need fall."""

    relaxation: Relaxation
    reached: InProfits
    passes_left: float
    deadline: Deadline
    greatest_step: float  # longer steps of a schedule are cut to this
    _grids: dict[int, StateGrid] = field(default_factory=dict)

    def grid(self, parts: int = 1) -> StateGrid:
        """Return the usual grid, with each cell cut into `parts`."""
        if parts not in self._grids:
            self._grids[parts] = grid_for(self.relaxation, parts)
        return self._grids[parts]

    def can_fit(self, passes: int, orders: int, parts: int = 1) -> bool:
        """Whether enough work is left to fit so many orders for so many passes on a grid, and to certify them."""
        fineness = _FINENESS[parts]
        return self.passes_left >= orders * (passes * fineness.one_pass + fineness.certificate)

    def fitted(self, box: Box, prices: DualPrices, schedule: Passes) -> Fit:
        """Fit prices for the strategies in a box."""
        self.passes_left -= len(prices.orders) * schedule.passes * _FINENESS[prices.grid.parts].one_pass
        first_step, last_step = schedule.steps
        schedule = schedule._replace(steps=(min(first_step, self.greatest_step), last_step))
        return fit(self.relaxation, box, prices, schedule, self.deadline, enough=self.reached - _OVERSHOOT)

    def bound(self, box: Box, prices: DualPrices) -> InProfits:
        """Return the bound that prices prove for the strategies in a box."""
        fineness = _FINENESS[prices.grid.parts]
        self.passes_left -= len(prices.orders) * fineness.certificate
        return certified_bound(self.relaxation, box, prices, self.deadline, parts=fineness.certified_parts)


@dataclass(frozen=True, eq=False)
class Branch:
    """A box, with its prices and its proven bound."""

    box: Box
    fit: Fit
    bound: InProfits


class _Cut(NamedTuple):
    """A share at which to split a level's range, and how much that promises."""

    promise: float
    level: int
    share: float


def branch_and_bound(work: Work, root: Branch) -> InProfits:
    """Split the root's box while work is left and the bound falls, and return the bound."""
    branches, history = [root], []
    while True:
        highest = max(branches, key=lambda branch: branch.bound)
        history.append(highest.bound)
        logger.debug("With %d boxes, the bound is %.6f of the profit", len(branches), highest.bound)
        has_stalled = len(history) > _PATIENCE and history[-1 - _PATIENCE] - highest.bound < _LEAST_PROGRESS
        if has_stalled or highest.bound - work.reached <= _SMALL_GAP or work.deadline.passed():
            return highest.bound
        successors = _successors(work, highest)
        if not successors:
            return highest.bound
        branches.remove(highest)
        branches += successors


def _successors(work: Work, branch: Branch) -> list[Branch]:
    """Return branches that cover the same strategies more tightly, or none if that cannot be done."""
    prices = branch.fit.prices
    orders, parts = len(prices.orders), prices.grid.parts
    gap = min(branch.bound - work.reached, _WIDE_GAP)
    can_split = work.can_fit(_REFITTING.passes, 2 * orders, parts)
    tolerated = max(_LOOSE_CERTIFICATE, _LOOSE_SHARE * gap) if can_split else _LOOSE_CERTIFICATE
    is_loose = branch.bound - branch.fit.estimate > tolerated
    if is_loose and parts < FINEST_PARTS and work.can_fit(_REFINING.passes, orders, 2 * parts):
        # H has jumps that the fit's grid misses.
        boxes, prices, schedule = [branch.box], prices.on(work.grid(2 * parts)), _REFINING
    elif can_split:
        boxes, schedule = _halves(work.relaxation, branch), _REFITTING
    else:
        return []

    successors = []
    for box in boxes:
        fit = work.fitted(box, prices, schedule)
        successors.append(Branch(box, fit, bound=min(branch.bound, work.bound(box, fit.prices))))
    return successors


def _halves(relaxation: Relaxation, branch: Branch) -> list[Box]:
    """Cut the box where that promises most, and return the parts that hold any strategy."""
    cuts = [cut for index in range(len(relaxation.stages)) for cut in _cuts(relaxation, branch, index)]
    if not cuts:
        return []
    cut = max(cuts)
    lower = Box(branch.box.low, branch.box.high.copy())
    upper = Box(branch.box.low.copy(), branch.box.high)
    lower.high[cut.level] = upper.low[cut.level] = cut.share
    return [box for box in (lower, upper) if _can_sum_to_one(relaxation, box)]


def _cuts(relaxation: Relaxation, branch: Branch, index: int) -> list[_Cut]:
    """Return a cut for each level of a stage, at the knot nearest to the mean of the shares that its paths show.

    A real strategy shows one share. So a cut promises more, the further the paths spread to both sides of it.
    """
    stage, levels, prices = relaxation.stages[index], relaxation.levels[index], branch.fit.prices
    is_last = [order[-1] == index for order in prices.orders]
    foresight = 1 + float(prices.order_weights @ is_last)  # the last stage has the most
    cuts = []
    for level, scale, shift in zip(range(levels.start, levels.stop), stage.scale, stage.shift, strict=True):
        low, high = branch.box.low[level], branch.box.high[level]
        shares = np.clip(scale * KNOTS - shift, low, high)
        inner = shares[(low + _NARROWEST_PART < shares) & (shares < high - _NARROWEST_PART)]
        if len(inner) == 0:
            continue
        chances = branch.fit.knot_use[level] / branch.fit.knot_use[level].sum()
        mean = chances @ shares
        share = inner[np.abs(inner - mean).argmin()]
        both_sides = min(chances @ np.maximum(shares - share, 0.0), chances @ np.maximum(share - shares, 0.0))
        spread = chances @ np.abs(shares - mean)
        cuts.append(_Cut(foresight * (both_sides + _SPREAD_WEIGHT * spread), level, share))
    return cuts


def _can_sum_to_one(relaxation: Relaxation, box: Box) -> bool:
    return all(
        box.low[levels].sum() - _SUM_ROUNDING <= 1 <= box.high[levels].sum() + _SUM_ROUNDING
        for levels in relaxation.levels
    )
