"""Whether the model of a PMML file without a digest still scores as the card in its header does.

The points can change only at a value that the model or the card names, so it is enough to try those.
"""

import math
import re
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from lpgame.scorecards.cards.content import CardContent, as_saved, least_approved, with_bins
from lpgame.scorecards.cards.formats.cell_rules import first_days, level_of_number, levels_in_java, points_of_levels
from lpgame.scorecards.cards.formats.pmml_elements import in_xml
from lpgame.scorecards.cards.peers.pmml_predicates import combined, constants_in, holds, predicates_in
from lpgame.scorecards.cards.reasons import codes_of_levels
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import key, numbers_among

Probe = str | float | None  # a cell's tidy text, its amount, or an empty cell

_NEW_TEXT = "New"  # no tidy text has a capital


def scores_alike(root: Element, card: CardContent) -> bool:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    characteristics = root.findall("Scorecard/Characteristics/Characteristic")
    binned = with_bins(as_saved(card))
    try:
        return (
            _is_a_plain_sum(root, least_approved(card))
            and [each.get("name") for each in characteristics] == list(card.points)
            and all(_gives_its_points(each, card, binned) for each in characteristics)
        )
    except (ValueError, KeyError):  # a number or a field that is none
        return False


def _is_a_plain_sum(root: Element, least: float) -> bool:
    """Whether it adds up the points of the cells as they come, and approves from `least` on."""
    test = "Apply[@function='greaterOrEqual']/Constant"
    return (
        root.find(f"Scorecard[@initialScore='0']/Output/OutputField/{test}") is not None
        and {float(each.text or "") for each in root.iterfind(f"Scorecard/Output//{test}")} == {least}
        and all(each.attrib.keys() <= {"name", "usageType"} for each in root.iter("MiningField"))
        and not any(each.get("value", "").lstrip("-")[:1].isdigit() for each in root.iter("Value"))
        and not any(each.tag in ("Targets", "Interval") for each in root.iter())
    )


def _gives_its_points(characteristic: Element, card: CardContent, binned: CardContent) -> bool:
    name = characteristic.attrib["name"]
    points, reasons = points_of_levels(binned, name), codes_of_levels(binned, name)
    for probe, level in _levels_of_probes(characteristic, binned.bins[name]).items():
        chosen = next((each for each in characteristic if _holds(each[0], name, probe)), None)
        if chosen is None:
            # The labels of a card without bins may cover more values today than its writer gave points to.
            if level in points and (card.bins or isinstance(probe, float)):
                return False
            continue
        given = float(chosen.get("partialScore") or chosen.findtext("*/Constant", ""))
        if given != points.get(level) or chosen.get("reasonCode") not in (None, "(none)", reasons[level]):
            return False
    return len(characteristic) >= len(card.points[name])


def _levels_of_probes(characteristic: Element, bins: Bins) -> dict[Probe, int]:
    """The card's level for each value that the model or the card names, and for one in each gap between them."""
    tests = list(characteristic.iter("SimplePredicate"))
    texts = [text for each in tests if _tests_text(each, bins.name) for text in constants_in(each)]
    amounts = [float(text) for each in tests if not _tests_text(each, bins.name) for text in constants_in(each)]
    levels: dict[Probe, int] = {None: bins.by_key.get(EMPTY_KEY, UNSEEN)}
    if texts:
        known = {in_xml(text): level for text, level in levels_in_java(bins).items()}
        new = [] if bins.is_numeric else [_NEW_TEXT]
        for text in [*texts, *new, *(known.keys() & map(in_xml, bins.by_key))]:
            numbers = list(numbers_among([key(text)])) if bins.is_numeric else []
            levels[text] = known.get(text, level_of_number(bins, numbers[0]) if numbers else UNSEEN)
    if bins.reading.kind == "dates":  # the model has them as numbers such as 20240131
        bins = replace(bins, edges=np.array([float(day.replace("-", "")) for day in first_days(bins)]), closed="left")
    if amounts or not texts:
        for amount in [-math.inf, *amounts, *bins.edges.tolist(), *bins.special_numbers]:
            levels |= {each: level_of_number(bins, each) for each in (amount, math.nextafter(amount, math.inf))}
    return levels


def _tests_text(test: Element, name: str) -> bool:
    """Whether it tests the column's tidy text, and not its amount."""
    derived = re.fullmatch(rf"(?:card_)*(text|amount)\({re.escape(name)}\)", test.attrib["field"])
    if derived is None and test.attrib["field"] != name:
        raise KeyError(test.attrib["field"])
    return derived is not None and derived[1] == "text"


def _holds(predicate: Element, name: str, probe: Probe) -> bool | None:
    if predicate.tag == "CompoundPredicate":
        return combined(
            predicate.get("booleanOperator"), [_holds(each, name, probe) for each in predicates_in(predicate)]
        )
    if predicate.tag in ("True", "False") or predicate.get("operator") == "isMissing":
        return holds(predicate, probe, str)
    kind = str if _tests_text(predicate, name) else float
    return holds(predicate, probe if isinstance(probe, kind) else None, kind)
