"""A card as a PMML 4.4 Scorecard.

PMML has no place for labels, order or typical values, so an Extension holds the card's JSON. A file is read back from
that, and only if its model is still the one that the JSON gives. A file without it is read as a peer's.
"""

import math
from xml.etree.ElementTree import Element, ParseError, SubElement, canonicalize, indent, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from lpgame.cards.content import CardContent, checked_content, least_approved, with_bins
from lpgame.cards.formats.card_json import card_of_json, json_of_card
from lpgame.cards.formats.cell_rules import points_of_levels
from lpgame.cards.formats.pmml_fields import NOT_IN_XML, Fields, apply, constant, double, node, reference
from lpgame.cards.peers.pmml import foreign_card
from lpgame.model.errors import LpgameError

_NAMESPACE = "http://www.dmg.org/PMML-4_4"


def pmml_of_card(card: CardContent) -> str:
    binned = with_bins(card)
    points = {name: points_of_levels(binned, name) for name in binned.points}
    _check_expressible(points)
    taken = set(points)

    def unused(name: str) -> str:
        while name in taken:
            name = f"card_{name}"
        taken.add(name)
        return name

    score = unused("score")
    dictionary = node("DataDictionary", node("DataField", name=score, optype="continuous", dataType="double"))
    schema = node("MiningSchema", node("MiningField", name=score, usageType="target"))
    derived, characteristics = Element("LocalTransformations"), Element("Characteristics")
    for name, own in points.items():
        fields = Fields(name, binned.bins[name], text=unused(f"text({name})"), amount=unused(f"amount({name})"))
        dictionary.append(fields.data_field())
        SubElement(schema, "MiningField", name=name)
        derived.extend(fields.derived_fields())
        characteristic = SubElement(characteristics, "Characteristic", name=name)
        for level, predicate in fields.predicates():
            if level in own:
                characteristic.append(_attribute(predicate, own[level]))

    output = _output(card, points=unused("points"), approved=unused("approved"))
    parts = [schema, output, *([derived] if len(derived) else []), characteristics]
    model = node("Scorecard", *parts, functionName="regression", initialScore="0", useReasonCodes="false")
    extension = node("Extension", extender="lpgame", name="card")
    extension.text = json_of_card(card)
    header = node("Header", extension, node("Application", name="lpgame"))
    root = node("PMML", header, dictionary, model, xmlns=_NAMESPACE, version="4.4")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _check_expressible(points: dict[str, dict[int, float]]) -> None:
    for name in points:
        if NOT_IN_XML.search(name):
            raise LpgameError(f"PMML cannot name the column {name!r}, as XML has no control characters. Rename it.")
    if {math.inf, -math.inf} <= {each for own in points.values() for each in own.values()}:
        raise LpgameError("PMML cannot add up infinite points of both signs. Write the card as .json or .sql.")


def _attribute(predicate: Element, points: float) -> Element:
    if math.isinf(points):  # which partialScore cannot be
        return node("Attribute", predicate, node("ComplexPartialScore", constant(double(points), "double")))
    return node("Attribute", predicate, partialScore=double(points))


def _output(card: CardContent, points: str, approved: str) -> Element:
    decision = apply("greaterOrEqual", reference(points), constant(double(least_approved(card)), "double"))
    return node(
        "Output",
        node("OutputField", name=points, optype="continuous", dataType="double", feature="predictedValue"),
        node(
            "OutputField", decision, name=approved, optype="categorical", dataType="boolean", feature="transformedValue"
        ),
    )


def card_of_pmml(content: bytes, cutoff: float | None) -> CardContent:
    try:
        root = fromstring(content, forbid_dtd=True)
    except DefusedXmlException:
        raise LpgameError("It has a document type declaration, which is unsafe and which PMML does not use.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise LpgameError(f"Its XML is damaged: {error}.") from None
    extension = root.find("{*}Header/{*}Extension[@extender='lpgame']")
    if extension is None:
        peer = foreign_card(root)
        if cutoff is None:
            raise LpgameError("It has no cut-off. Give one with cutoff= (--cutoff).")
        return checked_content(peer.points, cutoff, bins=peer.bins, unseen_points=peer.unseen_points)
    card = card_of_json(extension.text or "")
    if _model_text(root) != _model_text(fromstring(pmml_of_card(card))):
        raise LpgameError("It is damaged, or its model was edited. Change the card's .csv or .json, and write it anew.")
    return card


def _model_text(root: Element) -> list[str]:
    """All but the Header, whatever the indentation and the order of attributes."""
    parts = [part for part in root if not part.tag.endswith("Header")]
    return [canonicalize(tostring(part), strip_text=True) for part in parts]
