"""Our errors, and the input checks that several modules share."""

import difflib
import math
import numbers
from collections.abc import Iterable

import numpy as np

from lpgame.model.arrays import Floats, frozen


class LpgameError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class SolverError(LpgameError):
    """A solver is missing, refused an option, or found no solution."""


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name nearest to `name`, or else lists some."""
    by_folded = {str(option).casefold(): option for option in known}
    if near := difflib.get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    options = [repr(option) for option in by_folded.values()]
    return f"Choose from: {', '.join(options[:12])}{', ...' if len(options) > 12 else '.'}"


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    choices = list(choices)
    if value not in choices:
        raise LpgameError(f"Unknown {what} {value!r}. {suggestion(value, choices)}")


def check_number(what: str, value: object, interval: str = "[0, inf)") -> float:
    """Return `value` as a float if it lies in `interval`, which is written like "(0, 1]"."""
    low, high = (float(end) for end in interval[1:-1].split(","))
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    number = float(value) if is_number else math.nan  # type: ignore[arg-type]
    above = number >= low if interval[0] == "[" else number > low
    below = number <= high if interval[-1] == "]" else number < high
    if not (above and below):
        raise LpgameError(f"{what} is {number if is_number else value!r}. Give a number in {interval}.")
    return number


def check_whole_number(what: str, value: object, least: int) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise LpgameError(f"{what} is {value!r}. Give a whole number of at least {least}.")
    return int(value)


def check_array(what: str, values: object, dimensions: int = 1) -> Floats:
    """Return a read-only float copy of `values`."""
    shape = "a list of numbers" if dimensions == 1 else "a square table of numbers"
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise LpgameError(f"{what} must be {shape}: {error}.") from None
    if array.ndim != dimensions or len(set(array.shape)) != 1:
        raise LpgameError(f"{what} must be {shape}, but has the shape {array.shape}.")
    return frozen(array)
