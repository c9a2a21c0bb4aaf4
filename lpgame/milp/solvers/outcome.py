"""What an outside solver is asked, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lpgame.model.quantities import Floats


@dataclass(frozen=True, eq=False)
class Request:
    """Solve `model`, of Pyomo or PuLP, with this solver. A model of None stands for the program as it is."""

    solver: str
    model: Any
    time_limit: float | None
    options: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Outcome:
    """The value of each variable, or None if there is no solution.

    `slack` is how far the program's objective may rise above that of `values`, or None if nothing was proven.
    """

    values: Floats | None = None
    slack: float | None = None
    timed_out: bool = False
    infeasible: bool = False
