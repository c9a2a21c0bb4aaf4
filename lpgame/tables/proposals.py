"""What a starter scenario proposes for one column: to leave it out, or its kind of cost and its special codes."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.amounts import written_step
from lpgame.tables.applicants import Applicants
from lpgame.tables.binning import fit_binning
from lpgame.tables.columns.cells import Cells, matching, number_text
from lpgame.tables.columns.reading import Column
from lpgame.tables.scenario import DEFAULT_BINS
from lpgame.tables.sections import AttributeSpec
from lpgame.tables.tally import Tally

# Placeholders. Against this profit, a few steps or one change are worth paying for.
PROFIT = 1000
PRICE_OF_A_CHANGE = 200
_ALWAYS_WRITTEN = {"bad_share", "miss_cost", "false_alarm_cost", "bins"}  # by a starter, though each has a default
_PRICE_OF_THE_SPREAD = 500  # of a lie that crosses the middle half of a column's values
_MOST_FOR_A_WHOLE_UNIT = 200  # a count moves by whole units, and one more or less is a single change

_VALUES_OF_A_FLAG = 2
_LONGEST_WHOLE = 1e9  # a greater price reads better with an exponent
_MANY_CATEGORIES = 50  # more leave too few rows in each to estimate its shares
_FEW_ROWS = 20  # in so small a table, any column may look like an id or like the label
_SAME_AS_LABEL = 0.02  # the overlap of the two classes below which a column gives the outcome away
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index|unnamed: 0))$|[a-z]I[dD]$")
_NUMBER_NAME = re.compile(r"(?i:(^|[\W_])(number|no|nr)\.?)$|[a-z](Number|No|Nr)$")  # which a count may have too
_DISTINCT_IN_AN_ID = 0.95  # of its rows; amounts that are drawn from twice as many values as rows have 0.79
_FEWER_REPEATS = 6  # times; amounts hardly ever fall so far short of their repeats by chance
_LONG, _VERY_LONG = 7, 10  # digits
_EVEN = 0.1  # of their range, by which no number is off its place among evenly spread ones

# What lenders may not decide by, with the words that give it away in a column's name.
_PROTECTED = {
    "sex": "sex|gender|male|female",
    "race": r"race|racial|ethnic\w*",
    "religion": r"religio\w*",
    "marital status": r"marital\w*|(un)?married|marriage|divorced|widowed|(civil|family|personal) ?status",
}
_BETWEEN_WORDS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")

# How data vendors and surveys write "not known", "not applicable" and the like.
_LOW_CODE = re.compile(r"-(1|[789]|9+[6-9]|9+\.9+)")
_HIGH_CODE = re.compile(r"9+[6-9]|99+\.9+")
_FAR_ABOVE = 2  # times the greatest ordinary value
_LEAST_ORDINARY = 3  # values; -1 and 1 alone are a flag, not a code and a count

# Any other number is a code if it is common, and lies far beyond the ordinary values.
_MOST_FAR_CODES = 3  # at each end
_FAR_FROM_ALL = 10  # times the distance from the middle of the values to the last ordinary one
_SEVERAL = 5  # rows at least, and times as many as the usual value has
_COMMON_SHARE = 0.01  # of the rows, which is enough where all values have many


def has_leading_zeros(cells: Cells) -> bool:
    """Whether a column holds codes such as 007, which would else be read as amounts."""
    if cells.has_number_type or not matching(cells.texts, r"0\d+").any():
        return False
    return bool((matching(cells.texts, r"\d+") | cells.has_no_value).all())


def reason_to_leave_out(name: str, column: Column, is_bad: Booleans) -> str | None:
    words = _BETWEEN_WORDS.sub(" ", name).lower()
    for trait, pattern in _PROTECTED.items():
        if re.search(rf"\b({pattern})\b", words):
            return f"its name says {trait}, by which lenders may not decide"
    codes, values = pd.factorize(column.numbers if column.is_numeric else column.codes, use_na_sentinel=False)
    if len(values) == 1:
        return "it never varies"
    if column.reading.kind == "dates":
        return "it holds dates, which say more of the period than of the applicant. To bin them, list it"
    if column.is_numeric and _numbers_are_an_id(name, column.numbers):
        return "it looks like an id"
    if not column.is_numeric and (kind := _kind_of_many_categories(column, len(values))):
        return f"it looks like {kind} ({len(values):,} different values)"
    if len(codes) > _FEW_ROWS and _copies_the_label(name, column, codes, is_bad):
        return "it looks like a copy of the label"
    return None


def settings_for(column: Column) -> dict[str, Any]:
    """The keys of a column that is kept."""
    if not column.is_numeric:
        return {"flat": PRICE_OF_A_CHANGE}
    values, counts = np.unique(column.numbers[np.isfinite(column.numbers)], return_counts=True)
    low, high = _far_codes_at_top(-values[::-1], counts[::-1]), _far_codes_at_top(values, counts)
    ordinary, nines = _without_high_codes(values[low : len(values) - high])
    found = (*values[:low].tolist(), *_low_codes(ordinary), *nines, *values[len(values) - high :].tolist())
    codes = [int(code) if code.is_integer() else code for code in found]
    amounts = column.numbers[np.isfinite(column.numbers) & ~np.isin(column.numbers, codes)]
    return _cost_of_amounts(amounts) | ({"special": codes} if codes else {})


def placeholders_in(rows: Applicants) -> list[str]:
    """Which parts of a starter scenario are still as they were proposed. A scenario from elsewhere has none."""
    scenario, parts = rows.scenario, list[str]()
    if not scenario.model_fields_set >= _ALWAYS_WRITTEN:
        return parts
    if (scenario.profit, scenario.miss_cost, scenario.false_alarm_cost) == (PROFIT, 1, 1):
        parts.append("stakes")

    def is_as_proposed(name: str) -> bool:
        spec, keys = scenario.attributes[name], settings_for(rows.column(name))
        return (spec.flat, spec.per_unit and spec.per_unit.up) == (keys.get("flat"), keys.get("per_unit"))

    priced = [name for name, spec in scenario.attributes.items() if spec.flat or spec.per_unit or spec.per_level]
    if priced and all(map(is_as_proposed, priced)):
        parts.append("costs of faking")
    return parts


def _cost_of_amounts(amounts: Floats) -> dict[str, float]:
    """A price for each unit, which means the same under any bins. With only two values, a lie is just a change."""
    if len(np.unique(amounts)) <= _VALUES_OF_A_FLAG:
        return {"flat": PRICE_OF_A_CHANGE}
    price = _PRICE_OF_THE_SPREAD / _spread(amounts)
    if (amounts == np.round(amounts)).all():
        price = min(price, _MOST_FOR_A_WHOLE_UNIT)
    if not 0 < price < math.inf:  # the numbers are at the limits of a float
        return {"flat": PRICE_OF_A_CHANGE}
    rounded = float(f"{price:.0e}")
    keys = {
        "per_unit": rounded,
        "step": written_step(amounts),
        "min": float(amounts.min()),
        "max": float(amounts.max()),
    }
    return {name: _as_written(number) for name, number in keys.items() if number is not None}


def _as_written(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < _LONGEST_WHOLE else number


def _spread(amounts: Floats) -> float:
    """The distance between the quartiles. If they are equal, as among many zeros, the others' median distance."""
    low, high = np.quantile(amounts, [0.25, 0.75], method="inverted_cdf").tolist()
    return float(high - low or np.median(np.abs(amounts[amounts != low] - low)))


def _far_codes_at_top(values: Floats, counts: Integers) -> int:
    """How many of the greatest values lie far from all others and are common, which an outlier is not."""
    middle = (len(values) - 1) // 2
    for at in range(max(len(values) - _MOST_FAR_CODES, middle + _LEAST_ORDINARY), len(values)):
        is_far = values[at] - values[at - 1] > _FAR_FROM_ALL * (values[at - 1] - values[middle])
        common = min(_COMMON_SHARE * counts.sum(), _SEVERAL * np.median(counts))
        if is_far and counts[at:].min() >= max(common, _SEVERAL):
            return len(values) - at
    return 0


def _low_codes(values: Floats) -> list[float]:
    """The negative values, if they all look like codes and do not just continue the others' steps."""
    negative, ordinary = values[values < 0], values[values >= 0]
    if not len(negative) or len(ordinary) < _LEAST_ORDINARY:
        return []
    continues = ordinary[0] - negative[-1] == np.diff(ordinary).min()
    if continues or not all(_LOW_CODE.fullmatch(number_text(value)) for value in negative):
        return []
    return list(negative.tolist())


def _without_high_codes(values: Floats) -> tuple[Floats, list[float]]:
    """Split off the greatest values, if they look like codes and lie far above the rest."""
    first_code = len(values)
    for at in range(len(values) - 1, 1, -1):
        if not _HIGH_CODE.fullmatch(number_text(values[at])):
            break
        if values[at] > _FAR_ABOVE * values[at - 1]:
            first_code = at
    return values[:first_code], values[first_code:].tolist()


def _numbers_are_an_id(name: str, numbers: Floats) -> bool:
    """Whole numbers that were handed out and not measured. Where the numbers leave that open, the name decides."""
    filled = numbers[~np.isnan(numbers)]
    values, rows = np.unique(filled), len(filled)
    if not rows or not (np.isfinite(values) & (values == np.round(values))).all():
        return False
    hardly_repeats = rows > _FEW_ROWS and len(values) >= _DISTINCT_IN_AN_ID * rows
    if hardly_repeats and (_are_serial(values, rows) or _are_long_codes(values) or _NUMBER_NAME.search(name)):
        return True
    return bool(len(values) > len(numbers) / 2 and _ID_NAME.search(name))


def _are_serial(values: Floats, rows: int) -> bool:
    """Whether they leave few gaps, or lie so close that amounts would repeat many times as often."""
    # Amounts repeat in about one row of three times their median gap.
    repeats_of_amounts = rows / (3 * np.median(np.diff(values)))
    return bool(np.ptp(values) < 2 * rows or repeats_of_amounts > _FEWER_REPEATS * (rows - len(values) + 1))


def _are_long_codes(values: Floats) -> bool:
    """Whether they are all too long for amounts, or long and as evenly spread as random digits. Amounts bunch."""
    least, most = (len(f"{value:.0f}") for value in np.abs(values[[0, -1]]))
    is_even = np.abs(values - np.linspace(values[0], values[-1], len(values))).max() < _EVEN * np.ptp(values)
    return bool(least == most >= _VERY_LONG or (is_even and (least == most >= _LONG or most >= _VERY_LONG)))


def _kind_of_many_categories(column: Column, distinct: int) -> str | None:
    rows = len(column.codes)
    hardly_repeats = distinct > rows / 2 and rows > _FEW_ROWS
    if distinct <= _MANY_CATEGORIES and not hardly_repeats:
        return None
    if sum(" " in text for text in column.categories) > len(column.categories) / 2:
        return "free text"
    return "an id" if hardly_repeats else "too many categories"


def _copies_the_label(name: str, column: Column, codes: Any, is_bad: Booleans) -> bool:
    if column.is_numeric and codes.max() >= DEFAULT_BINS:
        bad, good = column.numbers[is_bad], column.numbers[~is_bad]
        if bad.min() > good.max() or bad.max() < good.min():
            return True
        codes = fit_binning(name, Tally.of(column), AttributeSpec(), DEFAULT_BINS).levels(column)
    good_shares, bad_shares = (
        np.bincount(codes[rows], minlength=codes.max() + 1) / rows.sum() for rows in (~is_bad, is_bad)
    )
    return bool(np.minimum(good_shares, bad_shares).sum() < _SAME_AS_LABEL)
