"""What a solver outside our control reported."""

from dataclasses import dataclass

from lpgame.model.quantities import Floats


@dataclass(frozen=True, eq=False)
class Outcome:
    """`slack` is how far the program's objective may rise above that of `values`, or None if nothing was proven."""

    values: Floats
    slack: float | None = None
    timed_out: bool = False
    infeasible: bool = False
