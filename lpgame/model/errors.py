"""Our errors, and the input checks that several modules share."""

import difflib
import math
import numbers
import re
from collections.abc import Iterable

import numpy as np

from lpgame.model.quantities import Floats, frozen

# In characters. A message fits half a terminal, and a name or value within it fits a line.
_LONGEST_MESSAGE, _LONGEST_VALUE = 1_000, 70
_QUOTED_OR_WORD = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\\n])*+\1|[^\s'"]+""")
_ITEM = r"(?:, (?:(?!\. )[^,\n]){1,70}(?=, ))"  # between two commas of one sentence
_LONG_LIST = re.compile("(" + _ITEM + "{4})" + _ITEM + "{5,}")  # the group holds the items that stay


class LpgameError(ValueError):
    """Bad input. The message names the cause and the remedy, and is cut short where the input makes it long."""

    def __init__(self, message: object = "") -> None:
        super().__init__(_readable(str(message)))


class SolverError(LpgameError):
    """A solver is missing, refused an option, or found no solution."""


def _readable(message: str) -> str:
    """Cut long values first, then long lists, then the middle: the cause leads a message and the remedy ends it."""
    if len(message) > _LONGEST_MESSAGE:
        message = _QUOTED_OR_WORD.sub(lambda value: _shortened(value[0], _LONGEST_VALUE), message)
    if len(message) > _LONGEST_MESSAGE:
        message = _LONG_LIST.sub(lambda items: f"{items[1]}, ...", message)
    return _shortened(message, _LONGEST_MESSAGE)


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    kept = (most - len(" ... ")) // 2
    return f"{text[:kept]} ... {text[-kept:]}"


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name nearest to `name`, or else lists some."""
    by_folded = {str(option).casefold(): option for option in known}
    if near := difflib.get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean {_shortened(repr(by_folded[near[0]]), _LONGEST_MESSAGE // 4)}?"
    options = [_shortened(repr(option), _LONGEST_VALUE) for option in by_folded.values()]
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
