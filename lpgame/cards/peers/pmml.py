"""A PMML Scorecard that another tool wrote.

In each Characteristic, the first Attribute whose predicate holds gives the points. The choice can change only at a
constant that some predicate names, so trying each constant, and a value in each gap between them, finds all bins.

A predicate has three values: None is "unknown", as a test of an empty cell is.
"""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

from lpgame.cards.labels import listed
from lpgame.cards.peers.attribute import PeerAttribute, PeerCard
from lpgame.cards.peers.tables import number_of
from lpgame.model.errors import LpgameError
from lpgame.tables.bins import EMPTY_KEY
from lpgame.tables.columns.cells import key, number_text

Choice: TypeAlias = tuple[Element, ...]  # an Attribute of each Characteristic of a field; empty if one has none

_NUMBER_TYPES = ("integer", "float", "double")
_NEW_CATEGORY = object()

ORDERINGS = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
_COMPARISONS = {"equal": operator.eq, "notEqual": operator.ne, **ORDERINGS}
_PREDICATES = ("SimplePredicate", "SimpleSetPredicate", "CompoundPredicate", "True", "False")
_ARRAY_MEMBER = re.compile(r'"((?:\\"|[^"])*)"|(\S+)')


def foreign_card(root: Element) -> PeerCard:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # each version of PMML has its own namespace
    model = root.find("Scorecard")
    if model is None:
        raise LpgameError("It holds no PMML Scorecard. Other models cannot be read as a card.")
    for target in model.iterfind("Targets/Target"):
        if target.attrib.keys() - {"field", "optype"}:
            raise LpgameError("Its Target rescales, rounds or limits the score, which is then no plain sum of points.")

    base_points = number_of("Its initialScore", model.get("initialScore", "0"))
    by_field: dict[str, list[Element]] = {}
    for characteristic in model.iterfind("Characteristics/Characteristic"):
        names = sorted({each.attrib["field"] for each in characteristic.iter() if "field" in each.attrib})
        if len(names) != 1:
            raise LpgameError(
                f"Its Characteristic {characteristic.get('name')!r} reads {listed(names) or 'no field'}. "
                "Each must read just one column."
            )
        by_field.setdefault(names[0], []).append(characteristic)

    declared = {each.get("name"): each for each in root.iterfind("DataDictionary/DataField")}
    mined = {each.get("name"): each for each in model.iterfind("MiningSchema/MiningField")}
    attributes = []
    for name, characteristics in by_field.items():
        if name not in declared or name not in mined:
            raise LpgameError(f"Its field {name!r} is derived, or not declared. Predicates must test the raw columns.")
        attributes.append(_Field(name, declared[name], mined[name], characteristics).attribute())
    return PeerCard.of(attributes, base_points)


@dataclass(frozen=True)
class _Field:
    name: str
    declared: Element
    mined: Element
    characteristics: list[Element]

    def attribute(self) -> PeerAttribute:
        kind = self.declared.get("dataType")
        operators = {test.get("operator") for each in self.characteristics for test in each.iter("SimplePredicate")}
        is_ordered = bool(operators & ORDERINGS.keys())
        if kind not in _NUMBER_TYPES and (is_ordered or kind not in ("string", "boolean")):
            raise LpgameError(f"Its field {self.name!r} is a {kind}. Only numbers and unordered categories are read.")
        is_continuous = kind in _NUMBER_TYPES and self.declared.get("optype") == "continuous"
        has_ranges = is_ordered or (is_continuous and bool(self._choice(math.inf)))
        replaces_invalid = self._invalid_treatment in ("asMissing", "asValue")
        has_limits = self.declared.find("Interval") is not None or (has_ranges and bool(self._values("valid")))
        if self.mined.get("outliers", "asIs") != "asIs" or (replaces_invalid and has_limits):
            raise LpgameError(f"It replaces outliers or invalid numbers of {self.name!r}, which a card cannot do.")

        attribute = self._of_numbers() if has_ranges else self._of_categories()
        if missing := self._choice(None):
            attribute.value_points += [(each, _points(missing)) for each in [EMPTY_KEY, *self._values("missing")]]
        return attribute

    def _of_categories(self) -> PeerAttribute:
        attribute = PeerAttribute(self.name)
        for category in dict.fromkeys([*map(self._parse, self._values("valid")), *self._constants]):
            if choice := self._choice_of_category(category):
                attribute.value_points.append((category, _points(choice)))
        if choice := self._choice_of_category(_NEW_CATEGORY):
            attribute.unseen_points = _points(choice)
        return attribute

    def _choice_of_category(self, category: Any) -> Choice:
        """Where the field lists its valid values, any other is replaced or gets no score."""
        valid = [self._parse(text) for text in self._values("valid")]
        if not valid or category in valid or self._invalid_treatment == "asIs":
            return self._choice(category)
        if self._invalid_treatment == "asValue":
            return self._choice(self._parse(self.mined.get("invalidValueReplacement", "")))
        return self._choice(None) if self._invalid_treatment == "asMissing" else ()

    def _of_numbers(self) -> PeerAttribute:
        constants = sorted(set(self._constants))
        below = self._choice_above(-math.inf, min(constants, default=math.inf))
        attribute = PeerAttribute(self.name, bin_points=[_points(below)])
        sides = []
        for constant, following in zip(constants, [*constants[1:], math.inf], strict=False):
            at, above = self._choice(constant), self._choice_above(constant, following)
            if not at:
                raise self._gap(f"at {number_text(constant)}")
            if at not in (below, above):
                attribute.value_points.append((constant, _points(at)))
            if above != below:
                attribute.edges.append(constant)
                attribute.bin_points.append(_points(above))
                sides.append("right" if at == below else "left")
            below = above
        if set(sides) == {"right"}:
            attribute.closed = "right"
        else:  # being above an edge is being at the next float or above it
            attribute.edges = [
                math.nextafter(edge, math.inf) if side == "right" else edge
                for edge, side in zip(attribute.edges, sides, strict=True)
            ]
        return attribute

    def _choice_above(self, low: float, high: float) -> Choice:
        """The choice for the numbers between two neighbouring constants."""
        choice = self._choice(math.nextafter(low, high))
        if not choice and self.declared.get("dataType") == "integer" and high - low <= 1:  # no integer is between
            choice = self._choice(low)
        if not choice:
            raise self._gap(f"between {number_text(low)} and {number_text(high)}")
        return choice

    def _gap(self, where: str) -> LpgameError:
        return LpgameError(f"It has no points for {self.name!r} {where}. Its bins must hold every number.")

    def _choice(self, value: Any) -> Choice:
        if value is None and "missingValueReplacement" in self.mined.attrib:
            value = self._parse(self.mined.attrib["missingValueReplacement"])
        chosen = []
        for characteristic in self.characteristics:
            for candidate in characteristic.iterfind("Attribute"):
                if any(holds(predicate, value, self._parse) for predicate in predicates_in(candidate)):
                    chosen.append(candidate)
                    break
            else:
                return ()
        return tuple(chosen)

    @cached_property
    def _constants(self) -> list[Any]:
        constants = [self._parse(text) for each in self.characteristics for text in constants_in(each)]
        return [each for each in constants if each not in (-math.inf, math.inf)]

    @property
    def _invalid_treatment(self) -> str | None:
        return self.mined.get("invalidValueTreatment")

    def _values(self, status: str) -> list[str]:
        values = self.declared.iterfind("Value")
        return [each.get("value", "") for each in values if each.get("property", "valid") == status]

    def _parse(self, text: str) -> Any:
        if self.declared.get("dataType") not in _NUMBER_TYPES:
            return key(text) if self.declared.get("dataType") == "boolean" else text
        try:
            return float(text)
        except ValueError:
            raise LpgameError(f"It is damaged: it compares the numbers of {self.name!r} with {text!r}.") from None


def _points(choice: Choice) -> float:
    if any(each.find("ComplexPartialScore") is not None for each in choice):
        raise LpgameError("It computes points by a ComplexPartialScore. A card needs a partialScore for each bin.")
    return sum(number_of("A partialScore", each.get("partialScore")) for each in choice)


def predicates_in(parent: Element) -> list[Element]:
    return [child for child in parent if child.tag in _PREDICATES]


def constants_in(parent: Element) -> list[str]:
    """All values that the predicates under an element compare with."""
    constants = [test.attrib["value"] for test in parent.iter("SimplePredicate") if "value" in test.attrib]
    for array in parent.iter("Array"):
        constants += [bare or quoted.replace('\\"', '"') for quoted, bare in _ARRAY_MEMBER.findall(array.text or "")]
    return constants


def holds(predicate: Element, value: Any, parse: Callable[[str], Any]) -> bool | None:
    """Whether the predicate holds for a value, which is None if it is missing. `parse` reads a constant."""
    if predicate.tag in ("True", "False"):
        return predicate.tag == "True"
    name = predicate.get("operator") or predicate.get("booleanOperator")
    if predicate.tag == "CompoundPredicate":
        return _combined(name, [holds(part, value, parse) for part in predicates_in(predicate)])
    if name in ("isMissing", "isNotMissing"):
        return (value is None) == (name == "isMissing")
    if value is None:
        return None
    if name in ("isIn", "isNotIn"):
        return (value in map(parse, constants_in(predicate))) == (name == "isIn")
    if name not in _COMPARISONS or "value" not in predicate.attrib:
        raise LpgameError(f"It is damaged: a predicate has the operator {name!r}, or lacks its value.")
    return bool(_COMPARISONS[name](value, parse(predicate.attrib["value"])))


def _combined(name: str | None, truths: list[bool | None]) -> bool | None:
    if name == "surrogate":
        return next((truth for truth in truths if truth is not None), None)
    if name == "xor":
        return None if None in truths else truths.count(True) % 2 == 1
    if name not in ("and", "or"):
        raise LpgameError(f"It is damaged: a CompoundPredicate has the operator {name!r}.")
    decisive = name == "or"
    if decisive in truths:
        return decisive
    return None if None in truths else not decisive
