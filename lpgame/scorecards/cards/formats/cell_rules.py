"""How a card reads cells, restated for SQL and PMML.

They cannot compute a cell's `key`. They tidy its spaces, lower its case, and look that up in a list of spellings.
"""

import itertools
import math
import re
import string
import unicodedata
from decimal import Decimal

from lpgame.scorecards.cards.content import CardContent, points_by_label
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import NO_VALUE, TRUTH_VALUES, key, number_text
from lpgame.tables.columns.dates import date_text

ISO_DATE = "%Y-%m-%d"
DATE_PARTS = {"%Y": 4, "%m": 2, "%d": 2}  # with the digits of each

_MOST_MIXED = 4  # letters beyond ASCII; each doubles the number of ways to mix capitals and small letters
_JAVA_PLAIN = (1e-3, 1e7)  # Java prints floats outside this range with an exponent
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def points_of_levels(card: CardContent, name: str) -> dict[int, float]:
    """The points by level, with those of `UNSEEN` if the card has any."""
    points = dict(enumerate(points_by_label(card, name).values()))
    if name in card.unseen_points:
        points[UNSEEN] = card.unseen_points[name]
    return points


def levels_of_texts(bins: Bins) -> dict[str, int]:
    """The level of each text that is not read as an amount. The texts are tidy, and lower case as far as ASCII goes."""
    no_values = NO_VALUE if bins.is_numeric else (EMPTY_KEY,)
    levels = dict.fromkeys(no_values, bins.by_key.get(EMPTY_KEY, UNSEEN))
    for its_key, level in bins.by_key.items():
        levels |= dict.fromkeys(_spellings(its_key, bins.labels[level]), level)
        if bins.reading.decimal == "," and re.fullmatch(r"-?\d+\.\d+", its_key) and not bins.is_numeric:
            levels[its_key.replace(".", ",")] = level
        if bins.reading.decimal == "," and re.fullmatch(r"-?\d+", its_key) and key(f"{its_key}.0") == its_key:
            levels[f"{its_key},0"] = level
    if bins.reading.kind == "numbers":
        for word, digit in TRUTH_VALUES.items():
            levels.setdefault(word, level_of_number(bins, float(digit)))
    return levels


def levels_of_floats(bins: Bins) -> dict[float, int]:
    """The level of each category that a cell of a floating-point type can be."""
    levels = {}
    for its_key, level in bins.by_key.items():
        if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", its_key) and number_text(float(its_key)) == its_key:
            levels[float(its_key)] = level
    return levels


def levels_in_java(bins: Bins) -> dict[str, int]:
    """As `levels_of_texts`, with the texts that Java makes of floats."""
    levels = levels_of_texts(bins)
    for number, level in levels_of_floats(bins).items():
        if number and not _JAVA_PLAIN[0] <= abs(number) < _JAVA_PLAIN[1]:
            levels.setdefault(java_text(number), level)
    return levels


def java_text(number: float) -> str:
    """A number in the scientific form in which Java prints large and small ones, in lower case."""
    digits, _, exponent = f"{Decimal(repr(number)).normalize():e}".partition("e")
    return f"{digits if '.' in digits else digits + '.0'}e{int(exponent)}"


def first_days(bins: Bins) -> list[str]:
    """The first day of each bin of dates after the first, in ISO form."""
    if bins.closed == "left":
        return [date_text(math.ceil(edge)) for edge in bins.edges]
    return [date_text(math.floor(edge) + 1) for edge in bins.edges]


def date_layouts(bins: Bins) -> list[list[str]]:
    """The forms of date that can be read by position, each cut into parts: ISO, and the card's own if all digits."""
    own = re.split(r"[ T]%[HI]", bins.reading.date_format or ISO_DATE)[0]
    layouts = [re.findall("%.|.", each) for each in dict.fromkeys([ISO_DATE, own])]
    return [parts for parts in layouts if sorted(each for each in parts if each not in "-/. ") == sorted(DATE_PARTS)]


def level_of_number(bins: Bins, number: float) -> int:
    is_past = bins.edges <= number if bins.closed == "left" else bins.edges < number
    return bins.special_numbers.get(number, bins.first_bin + int(is_past.sum()))


def _spellings(its_key: str, label: str) -> list[str]:
    """The texts with this key that a table is likely to hold. The label shows how the first table spelt it."""
    bases = {its_key, its_key.replace("ss", "ß"), f"{its_key}.0", *TRUTH_VALUES, label, *label.split(", ")}
    texts = set()
    for base in bases:
        if key(base) == its_key:
            texts |= _in_each_case(" ".join(base.split()))
    texts |= {unicodedata.normalize(form, text) for text in texts for form in ("NFC", "NFD")}
    # SQLite lowers only ASCII letters, and the others lower all.
    lowered = {text.translate(_ASCII_LOWER) for text in texts} | {text.lower() for text in texts}
    spellings = sorted(text for text in lowered if key(text) == its_key)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", its_key):
        spellings.append(f"{its_key} 00:00:00")
    return spellings


def _in_each_case(text: str) -> set[str]:
    texts = {text, text.upper(), text.title(), text.capitalize()}
    choices = [{letter} if letter.isascii() else {letter, letter.lower(), letter.upper()} for letter in text]
    if sum(len(each) > 1 for each in choices) <= _MOST_MIXED:
        texts |= {"".join(letters) for letters in itertools.product(*choices)}
    return texts
