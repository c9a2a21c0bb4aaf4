"""Whom a card checks, as fields of its PMML.

A Scorecard shows only its total. So each attribute's points are derived once more, from the same predicates, and are
added up again for each set of checks.
"""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.checking import check_sets, fewest_points
from lpgame.scorecards.cards.content import CardContent, least_approved
from lpgame.scorecards.cards.decisions import APPROVE, CHECK, DECLINE, verdicts
from lpgame.scorecards.cards.formats.pmml_elements import NOT_IN_XML, apply, constant, double, node, reference

Case = tuple[Element, float]  # a predicate, and the points if it is the first that holds


def points_field(name: str, cases: Sequence[Case], text_field: str) -> Element:
    """A field with one attribute's points. The predicates compare numbers, except in `text_field`."""
    return node("DerivedField", _first_match(cases, text_field), name=name, optype="continuous", dataType="double")


def decision_fields(
    card: CardContent, terms: Mapping[str, str], approved: str, decision: str, checks: str
) -> list[Element]:
    """The outputs named `decision` and `checks`. `terms` names each attribute's `points_field`."""
    for name in card.checks:
        if NOT_IN_XML.search(name) or "\r" in name:  # which XML reads as another line break
            raise LpgameError(f"PMML cannot name the check {name!r}, as XML has no control characters. Rename it.")

    def is_secured(unverified: Sequence[str]) -> Element:
        # In the card's order, so that the sum rounds as the score does.
        parts = [_number(fewest_points(card, name)) if name in unverified else reference(terms[name]) for name in terms]
        return apply("greaterOrEqual", apply("sum", _number(0), *parts), _number(least_approved(card)))

    unchecked, *sets = check_sets(card.checks, card.check_prices)
    if_approved = apply("if", is_secured(unchecked.unverified), constant(APPROVE), constant(CHECK))
    decided = apply("if", reference(approved), if_approved, constant(DECLINE))

    *earlier, last = (constant(each.checks) for each in verdicts(card) if each.checks)
    for each, names in reversed(list(zip(sets, earlier, strict=False))):
        last = apply("if", is_secured(each.unverified), names, last)
    to_run = apply("if", apply("equal", reference(decision), constant(CHECK)), last)

    kind = {"optype": "categorical", "dataType": "string", "feature": "transformedValue"}
    return [node("OutputField", decided, name=decision, **kind), node("OutputField", to_run, name=checks, **kind)]


def _first_match(cases: Sequence[Case], text_field: str) -> Element:
    """By halves, so that many levels do not nest deeply. The Scorecard has refused a row for which none holds."""
    if len(cases) == 1:
        return _number(cases[0][1])
    first, second = cases[: len(cases) // 2], cases[len(cases) // 2 :]
    tests = [_holds(predicate, text_field) for predicate, _ in first]
    is_in_first = apply("or", *tests) if len(tests) > 1 else tests[0]
    return apply("if", is_in_first, _first_match(first, text_field), _first_match(second, text_field))


def _holds(predicate: Element, text_field: str) -> Element:
    """A predicate as an expression. PMML gives its operators and its functions the same names."""
    if predicate.tag == "CompoundPredicate":
        return apply(predicate.attrib["booleanOperator"], *(_holds(each, text_field) for each in predicate))
    field, operator, value = predicate.attrib["field"], predicate.attrib["operator"], predicate.get("value")
    if value is None:
        return apply(operator, reference(field))
    compared = apply(operator, reference(field), constant(value, "string" if field == text_field else "double"))
    # Comparing a missing value would make the whole expression missing.
    return apply("if", apply("isMissing", reference(field)), constant("false", "boolean"), compared)


def _number(number: float) -> Element:
    return constant(double(float(number)), "double")
