"""PMML's predicates. Each has three values: None is "unknown", as a test of an empty cell is."""

import operator
import re
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

from lpgame.model.errors import LpgameError

ORDERINGS = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
_COMPARISONS = {"equal": operator.eq, "notEqual": operator.ne, **ORDERINGS}
_PREDICATES = ("SimplePredicate", "SimpleSetPredicate", "CompoundPredicate", "True", "False")
_ARRAY_MEMBER = re.compile(r'"((?:\\"|[^"])*)"|(\S+)')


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
        return combined(name, [holds(part, value, parse) for part in predicates_in(predicate)])
    if name in ("isMissing", "isNotMissing"):
        return (value is None) == (name == "isMissing")
    if value is None:
        return None
    if name in ("isIn", "isNotIn"):
        return (value in map(parse, constants_in(predicate))) == (name == "isIn")
    if name not in _COMPARISONS or "value" not in predicate.attrib:
        raise LpgameError(f"It is damaged: a predicate has the operator {name!r}, or lacks its value.")
    return bool(_COMPARISONS[name](value, parse(predicate.attrib["value"])))


def combined(name: str | None, truths: list[bool | None]) -> bool | None:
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
