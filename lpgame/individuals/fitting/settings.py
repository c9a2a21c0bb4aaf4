"""What a user can ask of a fit, and the scale of its points."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.tables.scenario import Scenario

COST_FACTORS = (0.5, 1.0, 2.0)  # a card that is fitted to one guess of the costs fails when they are a little lower

# The conventional scale of credit scores: 600 points at odds of 50 good to 1 bad, and 20 more to double the odds.
BASE_SCORE = 600
BASE_ODDS = 50
POINTS_PER_LOG_ODDS = 20 / math.log(2)


@dataclass(frozen=True, eq=False)
class FitSettings:
    """`fit_scorecard` describes these."""

    size: int | None
    keep: tuple[str, ...]
    cost_factors: tuple[float, ...]
    monotone: Mapping[str, Literal["up", "down"]]
    seed: int

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        size: int | None = None,
        keep: str | Iterable[str] = (),
        cost_factors: Iterable[float] = COST_FACTORS,
        seed: int = 0,
    ) -> "FitSettings":
        """Check a user's arguments."""
        return cls(
            size=None if size is None else check_whole_number("size", size, 1),
            keep=(keep,) if isinstance(keep, str) else tuple(keep),
            cost_factors=checked_cost_factors(cost_factors),
            monotone={name: spec.monotone for name, spec in scenario.attributes.items() if spec.monotone},
            seed=check_whole_number("seed", seed, 0),
        )


def checked_cost_factors(factors: Iterable[float]) -> tuple[float, ...]:
    """The factors on all costs of faking, in rising order and each once."""
    if not isinstance(factors, Iterable):
        raise LpgameError(f"cost_factors is {factors!r}. Give a list, such as [0.5, 1, 2].")
    checked = sorted({check_number("A cost factor", factor) for factor in factors})
    if not checked:
        raise LpgameError("There are no cost factors. Give some, such as 0.5, 1 and 2.")
    return tuple(checked)
