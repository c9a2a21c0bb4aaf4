"""Our errors, and the input checks that several modules share."""

import difflib
import itertools
import numbers
import re
from collections.abc import Iterable

import numpy as np

from lpgame.model.quantities import Floats, frozen

_LONGEST_MESSAGE = 1_000  # characters: half a terminal
_LONGEST_VALUE = 70  # characters: a name or value within a message fits a line
_LONGEST_SUGGESTION = 250  # characters: roomier, as the user is meant to copy it
_LONGEST_LIST = 10  # items; cutting a shorter list would save little
_LIST_ITEMS_KEPT = 5  # enough to recognise a list by its start
_MOST_CHOICES = 12  # as many names as one takes in at a glance

_VALUE = re.compile(
    r"""
      (?<!\w) ' (\\. | [^'\\\n])*+ '    # text in single quotes, which an apostrophe within a word does not open
    | (?<!\w) " (\\. | [^"\\\n])*+ "    # text in double quotes; in both, a backslash escapes the next character
    | [^\s'"]+                          # a word outside quotes
    """,
    re.VERBOSE,
)


class LpgameError(ValueError):
    """Bad input. It is a `ValueError` whose message names the cause and the remedy.

    A message that the input makes longer than 1,000 characters is cut short, and keeps its start and its end.

    Examples
    --------
    >>> import lpgame as lg
    >>> try:
    ...     lg.flat(-5)
    ... except lg.LpgameError as error:
    ...     print(error)
    The flat cost is -5.0. Give a number in [0, inf].
    """

    def __init__(self, message: object = "") -> None:
        super().__init__(_readable(str(message)))


class SolverError(LpgameError):
    """A solver is missing, refused an option, or found no solution. It is an `LpgameError`.

    Examples
    --------
    >>> import lpgame as lg
    >>> issubclass(lg.SolverError, lg.LpgameError)
    True
    """


def _readable(message: str) -> str:
    """Cut long values first, then long lists, then the middle: the cause leads a message and the remedy ends it."""
    if len(message) > _LONGEST_MESSAGE:
        message = _VALUE.sub(lambda value: _shortened(value[0], _LONGEST_VALUE), message)
    if len(message) > _LONGEST_MESSAGE:
        message = _with_short_lists(message)
    return _shortened(message, _LONGEST_MESSAGE)


def _with_short_lists(message: str) -> str:
    """Replace the middle of each long, comma-separated list by an ellipsis."""
    pieces = message.split(", ")
    if len(pieces) <= _LONGEST_LIST:
        return message
    kept = [pieces[0]]
    for is_list, group in itertools.groupby(pieces[1:-1], key=_is_list_item):
        # A list's first and last items are not in its run: they are joined to the words around the list.
        run = list(group)
        if is_list and len(run) + 2 > _LONGEST_LIST:
            run = [*run[: _LIST_ITEMS_KEPT - 1], "..."]
        kept += run
    return ", ".join([*kept, pieces[-1]])


def _is_list_item(piece: str) -> bool:
    """Whether the text between two commas is short, and stays within one sentence and one line."""
    return 0 < len(piece) <= _LONGEST_VALUE and not any(mark in piece for mark in (". ", ",", "\n"))


def _shortened(text: str, most: int) -> str:
    """Cut the middle out of a text that is longer than `most` characters."""
    if len(text) <= most:
        return text
    kept = (most - len(" ... ")) // 2
    return f"{text[:kept]} ... {text[-kept:]}"


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name nearest to `name`, or else lists some."""
    by_folded = {str(option).casefold(): option for option in known}
    if near := difflib.get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean {_shortened(repr(by_folded[near[0]]), _LONGEST_SUGGESTION)}?"
    options = [_shortened(repr(option), _LONGEST_VALUE) for option in by_folded.values()]
    ending = ", ..." if len(options) > _MOST_CHOICES else "."
    return f"Choose from: {', '.join(options[:_MOST_CHOICES])}{ending}"


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a `value` that is not among `choices`. In every check, `what` names the value in the message."""
    choices = list(choices)
    if value not in choices:
        raise LpgameError(f"Unknown {what} {value!r}. {suggestion(value, choices)}")


def check_number(what: str, value: object, interval: str = "[0, inf)") -> float:
    """Return `value` as a float if it lies in `interval`, which is written like "(0, 1]"."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise LpgameError(f"{what} is {value!r}. Give a number in {interval}.")
    number = float(value)
    low, high = interval[1:-1].split(",")
    above_low = number >= float(low) if interval.startswith("[") else number > float(low)
    below_high = number <= float(high) if interval.endswith("]") else number < float(high)
    if not (above_low and below_high):
        raise LpgameError(f"{what} is {number!r}. Give a number in {interval}.")
    return number


def check_whole_number(what: str, value: object, least: int) -> int:
    """Return `value` as an int if it is a whole number of at least `least`."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        raise LpgameError(f"{what} is {value!r}. Give a whole number of at least {least}.")
    return int(value)


def check_array(what: str, values: object, dimensions: int = 1) -> Floats:
    """Return a read-only float copy of `values`, which must be a list or, with two dimensions, a square table."""
    shape = "a list of numbers" if dimensions == 1 else "a square table of numbers"
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise LpgameError(f"{what} must be {shape}: {error}.") from None
    if array.ndim != dimensions or len(set(array.shape)) != 1:
        raise LpgameError(f"{what} must be {shape}, but has the shape {array.shape}.")
    return frozen(array)
