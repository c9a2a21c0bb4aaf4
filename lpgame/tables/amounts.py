"""Which numbers a liar can show in a column: its step, its limits, and the value of a ratio."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.bins import Bins
from lpgame.tables.columns.cells import key, numbers_among
from lpgame.tables.columns.reading import Column
from lpgame.tables.sections import AttributeSpec

_DIGITS = 12  # that count. Any further ones are the rounding of a computation
_MOST_DECIMALS = 15


def amounts_in(column: Column, bins: Bins, spec: AttributeSpec) -> Floats:
    """Each row's number, or NaN where it has a special code, an empty cell or no finite number."""
    codes = [*bins.special_numbers, *numbers_among(key(each.value) for each in spec.special)]
    return np.where(np.isfinite(column.numbers) & ~np.isin(column.numbers, codes), column.numbers, np.nan)


def written_step(amounts: Floats) -> float | None:
    """The last decimal place in which these numbers are written, or None if they use all digits.

    One value that lies between others does not count, as it may be a mean that fills the empty cells.
    """
    finer = amounts[~np.isnan(amounts)]
    least, greatest = finer.min(initial=np.inf), finer.max(initial=-np.inf)
    size = max(-least, greatest)
    for decimals in range(_MOST_DECIMALS):
        if decimals and size * 10.0**decimals > 10.0 ** (_DIGITS - 2):  # any number would now pass for a multiple
            break
        finer = finer[np.abs(finer.round(decimals) - finer) > np.abs(finer) * 10.0**-_DIGITS]
        if not len(finer) or least < finer.min() == finer.max() < greatest:
            return float(f"1e-{decimals}")
    return None


def limits_of(amounts: Floats, spec: AttributeSpec) -> tuple[float, float]:
    """The least and the greatest number that can be shown.

    Unless the scenario says otherwise, by `min`, `max` or an edge, a column keeps its sign, and a share stays one.
    """
    known = np.append(amounts[~np.isnan(amounts)], np.array(spec.edges or [], dtype=float))
    low, high = -math.inf, math.inf
    if len(known) and known.min() >= 0:
        low, high = 0.0, 1.0 if known.max() <= 1 else math.inf
    elif len(known) and known.max() <= 0:
        high = 0.0
    return low if spec.min is None else spec.min, high if spec.max is None else spec.max


def check_holds_numbers(bins: Bins) -> None:
    """Refuse a column of categories or dates as a part of a ratio."""
    if bins.reading.kind != "numbers":
        raise LpgameError(f"follows is for numbers, but {bins.name!r} holds {bins.reading.kind}. Use together for it.")


def powers_by_position(
    specs: Mapping[str, AttributeSpec], names: Sequence[str], followers: Iterable[str]
) -> dict[int, dict[int, float]]:
    """For each of these columns that follows others, its drivers' powers. All go by their position in `names`."""
    return {
        names.index(name): {names.index(driver): power for driver, power in specs[name].follows.items()}
        for name in followers
        if specs[name].follows
    }


def followed(own: Floats, drivers: Iterable[tuple[Floats, Floats, float]]) -> Floats:
    """What a computed column shows. Each driver comes as its own amounts, the shown ones and its power.

    A driver that is 0, or that is or shows no amount, changes nothing. The result is infinite where it has no value.
    """
    factor = np.ones(1)
    with np.errstate(all="ignore"):
        for true, shown, power in drivers:
            factor = factor * np.where(np.isnan(true + shown) | (true == 0), 1.0, (shown / true) ** power)
        return np.where(factor == 1, own, without_rounding(own * np.where(np.isnan(factor), np.inf, factor)))


def without_rounding(numbers: Floats) -> Floats:
    """Computed numbers to their significant digits, so that one which should lie on an edge does."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(np.abs(numbers))))
        rounded = np.round(numbers * scale) / scale
    return np.where(np.isfinite(rounded), rounded, numbers)
