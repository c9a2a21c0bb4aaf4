"""What a user can ask of a fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from lpgame.model.errors import LpgameError, check_choice, check_number, check_whole_number
from lpgame.tables.scenario import Scenario

Direction: TypeAlias = Literal["up", "down"]
MaxPoints: TypeAlias = int | Mapping[str, int] | None

COST_FACTORS = (0.5, 1.0, 2.0)  # a card that is fitted to one guess of the costs fails when they are a little lower
LEAST_RANGE = 3  # points. An attribute whose levels differ by less is not worth collecting, nor naming as a reason


@dataclass(frozen=True, eq=False)
class FitSettings:
    """`fit_scorecard` describes these."""

    size: int | None
    keep: tuple[str, ...]
    cost_factors: tuple[float, ...]
    monotone: Mapping[str, Direction]
    approval_rate: float | None
    max_points: Mapping[str, int]
    seed: int

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        size: int | None = None,
        keep: str | Iterable[str] = (),
        cost_factors: Iterable[float] = COST_FACTORS,
        seed: int = 0,
        approval_rate: float | None = None,
        max_points: MaxPoints = None,
    ) -> "FitSettings":
        """Check a user's arguments."""
        kept = (keep,) if isinstance(keep, str) else tuple(keep)
        for name in kept:
            check_choice("attribute", name, scenario.attributes)
        return cls(
            size=None if size is None else check_whole_number("size", size, 1),
            keep=kept,
            cost_factors=checked_cost_factors(cost_factors),
            monotone={name: spec.monotone for name, spec in scenario.attributes.items() if spec.monotone},
            approval_rate=None if approval_rate is None else check_number("approval_rate", approval_rate, "(0, 1]"),
            max_points=_checked_max_points(max_points, scenario),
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


def _checked_max_points(given: MaxPoints, scenario: Scenario) -> dict[str, int]:
    if given is None:
        return {}
    by_name = given if isinstance(given, Mapping) else dict.fromkeys(scenario.attributes, given)
    for name, most in by_name.items():
        check_choice("attribute", name, scenario.attributes)
        if check_whole_number("max_points", most, 0) < LEAST_RANGE:
            raise LpgameError(
                f"max_points is {most}, which cannot be met: an attribute spans at least {LEAST_RANGE} points."
            )
    return dict(by_name)
