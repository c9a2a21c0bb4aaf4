"""Fitting and certifying, with the work counted in passes: one pass estimates one order on the usual grid."""

from dataclasses import dataclass
from functools import cached_property

from lpgame.equilibrium.bounds.priced.certificate import certified_bound
from lpgame.equilibrium.bounds.priced.fit import Fit, Schedule, fit
from lpgame.equilibrium.bounds.priced.grid import Grid, grid_for
from lpgame.equilibrium.bounds.priced.prices import Prices
from lpgame.equilibrium.bounds.priced.relaxation import Relaxation
from lpgame.equilibrium.bounds.priced.supply import Box
from lpgame.model.quantities import InProfits
from lpgame.runtime.deadline import Deadline

# Each of these trades time against tightness. The bound is valid at any value.
_FINE_PARTS = 2  # into which the fine grid cuts each cell of the usual one
_CERTIFIED_PARTS = 4  # likewise for a certificate
_REFINING = Schedule(passes=20, steps=(0.004, 0.0005), softness=(0.002, 0.0006))
_OVERSHOOT: InProfits = 0.005  # a fit stops this far below the known gain, as a certificate is above the estimate

# About what other work takes, in passes.
_FINE_PASS = 3
_CERTIFICATE = 12


@dataclass(eq=False)
class Work:
    """The work on one game's bound. `reached` is a known gain, below which no bound need fall."""

    relaxation: Relaxation
    reached: InProfits
    passes_left: float
    deadline: Deadline
    greatest_step: float  # longer steps of a schedule are cut to this

    @cached_property
    def grid(self) -> Grid:
        """The usual grid."""
        return grid_for(self.relaxation)

    @cached_property
    def _fine_grid(self) -> Grid:
        return grid_for(self.relaxation, _FINE_PARTS)

    def can_fit(self, passes: int, orders: int) -> bool:
        """Whether enough work is left to fit so many orders for so many passes, and to certify them."""
        return self.passes_left >= orders * (passes + _CERTIFICATE)

    def can_refine(self, orders: int) -> bool:
        """Whether enough work is left for `refined_bound` with so many orders."""
        return self.can_fit(_FINE_PASS * _REFINING.passes, orders)

    def fitted(self, box: Box, prices: Prices, schedule: Schedule) -> Fit:
        """Fit prices on the usual grid."""
        self.passes_left -= len(prices.orders) * schedule.passes
        first_step, last_step = schedule.steps
        schedule = schedule._replace(steps=(min(first_step, self.greatest_step), last_step))
        return fit(self.relaxation, box, prices, schedule, self.deadline, enough=self.reached - _OVERSHOOT)

    def bound(self, box: Box, prices: Prices) -> InProfits:
        """Return the bound that prices on the usual grid prove."""
        self.passes_left -= len(prices.orders) * _CERTIFICATE
        return certified_bound(self.relaxation, box, prices, self.deadline, parts=_CERTIFIED_PARTS)

    def refined_bound(self, box: Box, prices: Prices) -> InProfits:
        """Fit on the fine grid, which sees jumps of H that the usual one misses, and return the bound."""
        self.passes_left -= len(prices.orders) * (_FINE_PASS * _REFINING.passes + _CERTIFICATE)
        fine = fit(
            self.relaxation, box, prices.on(self._fine_grid), _REFINING, self.deadline, enough=self.reached - _OVERSHOOT
        )
        return certified_bound(self.relaxation, box, fine.prices, self.deadline, parts=_CERTIFIED_PARTS // _FINE_PARTS)
