"""What a solver outside our control reported."""

from dataclasses import dataclass

from lpgame.model.arrays import Floats


@dataclass(frozen=True, eq=False)
class Outcome:
    values: Floats
    optimal: bool = False
    timed_out: bool = False
