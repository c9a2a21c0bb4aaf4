"""Fitting and certifying, with the work counted in passes: one pass estimates one order on the usual grid."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lpgame.equilibrium.bounds.priced.certificate import certified_bound
from lpgame.equilibrium.bounds.priced.fit import Fit, Schedule, fit
from lpgame.equilibrium.bounds.priced.grid import Grid, grid_for
from lpgame.equilibrium.bounds.priced.prices import Prices
from lpgame.equilibrium.bounds.priced.relaxation import Relaxation
from lpgame.equilibrium.bounds.priced.supply import Box
from lpgame.model.quantities import InProfits
from lpgame.runtime.deadline import Deadline

# Each of these trades time against tightness. The bound is valid at any value.
_OVERSHOOT: InProfits = 0.005  # a fit stops this far below the known gain, as a certificate is above the estimate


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
    _grids: dict[int, Grid] = field(default_factory=dict)

    def grid(self, parts: int = 1) -> Grid:
        """Return the usual grid, with each cell cut into `parts`."""
        if parts not in self._grids:
            self._grids[parts] = grid_for(self.relaxation, parts)
        return self._grids[parts]

    def can_fit(self, passes: int, orders: int, parts: int = 1) -> bool:
        """Whether enough work is left to fit so many orders for so many passes on a grid, and to certify them."""
        fineness = _FINENESS[parts]
        return self.passes_left >= orders * (passes * fineness.one_pass + fineness.certificate)

    def fitted(self, box: Box, prices: Prices, schedule: Schedule) -> Fit:
        """Fit prices for the strategies in a box."""
        self.passes_left -= len(prices.orders) * schedule.passes * _FINENESS[prices.grid.parts].one_pass
        first_step, last_step = schedule.steps
        schedule = schedule._replace(steps=(min(first_step, self.greatest_step), last_step))
        return fit(self.relaxation, box, prices, schedule, self.deadline, enough=self.reached - _OVERSHOOT)

    def bound(self, box: Box, prices: Prices) -> InProfits:
        """Return the bound that prices prove for the strategies in a box."""
        fineness = _FINENESS[prices.grid.parts]
        self.passes_left -= len(prices.orders) * fineness.certificate
        return certified_bound(self.relaxation, box, prices, self.deadline, parts=fineness.certified_parts)
