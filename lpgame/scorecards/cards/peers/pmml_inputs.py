"""What a PMML file does to a cell before any predicate sees it, by the field's DataField and MiningField."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.tables.columns.cells import key, numbers_among

NUMBER_TYPES = ("integer", "float", "double")
NEW_CATEGORY = object()  # stands for every value that the file does not name

_TREATMENTS = {
    "invalidValueTreatment": ("returnInvalid", "asIs", "asMissing", "asValue"),
    "missingValueTreatment": ("asIs", "asMean", "asMode", "asMedian", "asValue", "returnInvalid"),
    "outliers": ("asIs", "asMissingValues", "asExtremeValues"),
}  # the first of each is the default
_CLOSURES = ("openOpen", "openClosed", "closedOpen", "closedClosed")


class Prepared(NamedTuple):
    """The value that the predicates test, which is None if it is missing. One that stands in is not ordinary."""

    value: Any
    is_ordinary: bool


@dataclass(frozen=True)
class InputField:
    """One raw column. A 32-bit float is held as the number that its shortest text gives, which keeps their order."""

    name: str
    declared: Element
    mined: Element

    def check(self) -> None:
        """Refuse declarations that PMML does not define, or that contradict each other."""
        for attribute, known in _TREATMENTS.items():
            if self.treatment(attribute) not in known:
                raise self._refusal(f"has the unknown {attribute} {self.treatment(attribute)!r}")
        if self.mined.get("usageType", "active") != "active":
            raise self._refusal(f"is tested, but its usageType is {self.mined.get('usageType')!r}")
        if (self.treatment("invalidValueTreatment") == "asValue") != ("invalidValueReplacement" in self.mined.attrib):
            raise self._refusal('needs both invalidValueTreatment="asValue" and invalidValueReplacement, or neither')
        if self.treatment("missingValueTreatment") == "returnInvalid" and self._replacement is not None:
            raise self._refusal('has both missingValueTreatment="returnInvalid" and a missingValueReplacement')
        if self.treatment("outliers") != "asIs":
            has_limits = {"lowValue", "highValue"} <= self.mined.attrib.keys()
            if not (self.is_continuous and has_limits and self._limits[0] <= self._limits[1]):
                raise self._refusal("treats outliers, so it must be continuous, with a lowValue up to its highValue")
        if self._intervals and (not self.is_continuous or self.listed("valid")):
            raise self._refusal("has an Interval, so it must be continuous and list no valid Value")
        if any(each.get("closure") not in _CLOSURES for each in self._intervals):
            raise self._refusal("has an Interval with an unknown closure")
        if any(self._is_word(text) for text in self._margins):
            raise self._refusal("has an Interval whose margin is no number")
        if any(each.get("property", "valid") not in ("valid", "invalid", "missing") for each in self._values):
            raise self._refusal("has a Value with an unknown property")

    @property
    def kind(self) -> str | None:
        return self.declared.get("dataType")

    @property
    def is_continuous(self) -> bool:
        return self.kind in NUMBER_TYPES and self.mined.get("optype", self.declared.get("optype")) == "continuous"

    @property
    def has_limits(self) -> bool:
        """Whether whole ranges of numbers are invalid, or outliers."""
        return bool(self._intervals) or self.treatment("outliers") != "asIs"

    def treatment(self, attribute: str) -> str:
        return self.mined.get(attribute, _TREATMENTS[attribute][0])

    def listed(self, status: Literal["valid", "invalid", "missing"]) -> list[Any]:
        """The values that are declared so. A field of numbers may list words too, such as "NA"."""
        texts = [each.get("value", "") for each in self._values if each.get("property", "valid") == status]
        return [text if self._is_word(text) else self.parse(text) for text in texts]

    @property
    def constants(self) -> list[Any]:
        """The values at which the treatment of a cell can change."""
        limits = self._limits if self.treatment("outliers") != "asIs" else ()
        listed = [*self.listed("valid"), *self.listed("invalid"), *self.listed("missing")]
        return [*listed, *limits, *map(self.parse, self._margins)]

    def prepared(self, value: Any) -> Prepared | None:
        """What becomes of a cell's value. None if the file gives its row no score."""
        if value is None or value in self._missing:
            return self._as_missing()
        if not self.is_valid(value):
            treatment = self.treatment("invalidValueTreatment")
            if treatment == "asValue":
                return Prepared(self.parse(self.mined.attrib["invalidValueReplacement"]), is_ordinary=False)
            if treatment == "asMissing":
                return self._as_missing()
            is_word = self.kind in NUMBER_TYPES and isinstance(value, str)
            # A value that is only not listed as valid, and is scored as it is, is as ordinary as any.
            return Prepared(value, value not in self._invalid) if treatment == "asIs" and not is_word else None
        if self.treatment("outliers") != "asIs":
            low, high = self._limits
            if self.treatment("outliers") == "asMissingValues" and not low <= value <= high:
                return self._as_missing()
            value = min(max(value, low), high)
        return Prepared(value, is_ordinary=True)

    def is_valid(self, value: Any) -> bool:
        if value in self._invalid:
            return False
        if self._valid:
            return value in self._valid
        return not self._intervals or any(self._holds(interval, value) for interval in self._intervals)

    def parse(self, text: str) -> Any:
        if self.kind not in NUMBER_TYPES:
            return key(text) if self.kind == "boolean" else text
        if self._is_word(text):
            raise LpgameError(f"It is damaged: it compares the numbers of {self.name!r} with {text!r}.")
        return float(str(_single(float(text)))) if self.kind == "float" else float(text)

    def following(self, number: float) -> float:
        """The next number that the field's type can hold."""
        if self.kind == "float":
            return float(str(_next_single(number, math.inf)))
        return math.nextafter(number, math.inf)

    def least_cell(self, number: float) -> float:
        """The least 64-bit cell that the field takes for this number."""
        if self.kind != "float":
            return number
        middle = (float(_next_single(number, -math.inf)) + float(_single(number))) / 2
        return middle if _single(middle) == _single(number) else math.nextafter(middle, math.inf)

    def spellings(self, value: Any) -> list[Any]:
        """The cells that stand for a value. A 32-bit 0.1 comes as 0.1, or widened to 0.10000000149011612."""
        if self.kind == "float" and isinstance(value, float):
            return list(dict.fromkeys([value, float(_single(value))]))
        return [value]

    def _as_missing(self) -> Prepared | None:
        if self.treatment("missingValueTreatment") == "returnInvalid":
            return None
        return Prepared(None if self._replacement is None else self.parse(self._replacement), is_ordinary=False)

    def _holds(self, interval: Element, number: float) -> bool:
        closure = interval.attrib["closure"]
        low, high = float(interval.get("leftMargin", "-inf")), float(interval.get("rightMargin", "inf"))
        if self.kind == "float":  # margins keep their 64 bits, so a 32-bit 0.7 is below a margin at 0.7
            number = float(_single(number))
        is_above = low <= number if closure.startswith("closed") else low < number
        return bool(is_above and (number <= high if closure.endswith("Closed") else number < high))

    def _is_word(self, text: str) -> bool:
        return self.kind in NUMBER_TYPES and all(map(math.isnan, numbers_among([text])))

    def _refusal(self, fault: str) -> LpgameError:
        return LpgameError(f"Its field {self.name!r} {fault}.")

    @property
    def _replacement(self) -> str | None:
        return self.mined.get("missingValueReplacement")

    @property
    def _limits(self) -> tuple[float, float]:
        return self.parse(self.mined.attrib["lowValue"]), self.parse(self.mined.attrib["highValue"])

    @property
    def _intervals(self) -> list[Element]:
        return self.declared.findall("Interval")

    @property
    def _margins(self) -> list[str]:
        margins = [each.get(side) for each in self._intervals for side in ("leftMargin", "rightMargin")]
        return [text for text in margins if text is not None]

    @property
    def _values(self) -> list[Element]:
        return self.declared.findall("Value")

    @cached_property
    def _valid(self) -> set[Any]:
        return set(self.listed("valid"))

    @cached_property
    def _invalid(self) -> set[Any]:
        return set(self.listed("invalid"))

    @cached_property
    def _missing(self) -> set[Any]:
        return set(self.listed("missing"))


def _single(number: float) -> np.float32:
    with np.errstate(over="ignore"):  # too large a number becomes infinite, as in an evaluator
        return np.float32(number)


def _next_single(number: float, towards: float) -> np.float32:
    with np.errstate(over="ignore", under="ignore"):
        return np.float32(np.nextafter(_single(number), np.float32(towards)))
