"""A card as a PMML 4.4 Scorecard.

PMML has no place for labels, order or typical values, so an Extension holds the card's JSON. A file is read back from
that, if a digest of its content shows that nobody has edited it. A file without that Extension is read as a peer's.
"""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring
from xml.sax.saxutils import unescape

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.content import CardContent, as_saved, least_approved, with_bins
from lpgame.scorecards.cards.formats.card_json import card_of_json, json_of_card
from lpgame.scorecards.cards.formats.cell_rules import (
    DATE_PARTS,
    date_layouts,
    first_days,
    levels_in_java,
    levels_of_texts,
    points_of_levels,
)
from lpgame.scorecards.cards.formats.pmml_checks import decision_fields, points_field
from lpgame.scorecards.cards.formats.pmml_elements import NOT_IN_XML, apply, constant, double, in_xml, node, reference
from lpgame.scorecards.cards.formats.pmml_probes import scores_alike
from lpgame.scorecards.cards.peers.pmml import foreign_card
from lpgame.scorecards.cards.reasons import baseline, codes_of_levels, shortfalls
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import NO_VALUE

_NAMESPACE = "http://www.dmg.org/PMML-4_4"

_SPACES = r"[\s\x1c-\x1f\x85\p{Z}]+"  # what Python takes for spaces, in Java's syntax
_NUMERAL = r"^[-+]?(\d+{mark}?\d*|{mark}\d+)(e[-+]?\d+)?$"

_REASONS = 4  # as many as `decide` gives
_NO_REASON = "(none)"  # the code of a level that loses nothing, since an evaluator ranks even a loss of 0
_BRACKETED_CONSTANT = re.compile(r"(<Constant [^>]*>)([^<]*\][^<]*)(?=</Constant>)")


def pmml_of_card(card: CardContent) -> str:
    binned = with_bins(card)
    points = {name: points_of_levels(binned, name) for name in binned.points}
    _check_expressible(points)
    codes = _reason_codes(binned)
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
    terms = {name: unused(f"points({name})") for name in points if card.checks}
    for name, own in points.items():
        fields = Fields(name, binned.bins[name], text=unused(f"text({name})"), amount=unused(f"amount({name})"))
        dictionary.append(fields.data_field())
        SubElement(schema, "MiningField", name=name)
        derived.extend(fields.derived_fields())
        characteristic = SubElement(characteristics, "Characteristic", name=name)
        if codes:
            characteristic.set("baselineScore", double(baseline(binned, name)))
        predicates = [(level, predicate) for level, predicate in fields.predicates() if level in own]
        for level, predicate in predicates:
            characteristic.append(_attribute(predicate, own[level]))
            if codes:
                characteristic[-1].set("reasonCode", codes[name][level])
        if card.checks:
            cases = [(predicate, own[level]) for level, predicate in predicates]
            derived.append(points_field(terms[name], cases, text_field=fields.text))

    approved = unused("approved")
    output = _output(card, points=unused("points"), approved=approved)
    if card.checks:
        output.extend(decision_fields(binned, terms, approved, decision=unused("decision"), checks=unused("checks")))
    if codes:
        output.extend(list(_reason_fields(unused, approved)))
    parts = [schema, output, *([derived] if len(derived) else []), characteristics]
    model = node("Scorecard", *parts, functionName="regression", initialScore="0", useReasonCodes="false")
    if codes:
        model.attrib.update(useReasonCodes="true", reasonCodeAlgorithm=card.reason_algorithm or "pointsBelow")
    extension = node("Extension", extender="lpgame", name="card")
    extension.text = json_of_card(card)
    header = node("Header", extension, node("Application", name="lpgame"))
    root = node("PMML", header, dictionary, model, xmlns=_NAMESPACE, version="4.4")
    extension.set("value", _digest(root, extension))
    indent(root)
    text = _BRACKETED_CONSTANT.sub(_in_cdata, tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _in_cdata(match: re.Match[str]) -> str:
    """pypmml's parser fails on a bare "]" in a constant, and ElementTree cannot write CDATA."""
    return f"{match[1]}<![CDATA[{unescape(match[2]).replace(']]>', ']]]]><![CDATA[>')}]]>"


def _reason_codes(card: CardContent) -> dict[str, list[str]]:
    """The code of each level, and last of unseen values. Empty if points are infinite, as no baseline can be."""
    if any(math.isinf(each) for name in card.points for each in points_of_levels(card, name).values()):
        return {}
    codes = {name: codes_of_levels(card, name) for name in card.points}
    users = Counter(code for own in codes.values() for code in set(own))
    for code in users:
        if NOT_IN_XML.search(code) or code == _NO_REASON:
            raise LpgameError(f"PMML cannot hold the reason {code!r}. Give the card other reason_codes.")
    for name, own in codes.items():
        losses = shortfalls(card, name)
        # Under a shared code, a gain offsets another attribute's loss.
        is_needed = [loss > 0 or (loss < 0 and users[code] > 1) for code, loss in zip(own, losses, strict=True)]
        codes[name] = [code if needed else _NO_REASON for code, needed in zip(own, is_needed, strict=True)]
    return codes


def _reason_fields(unused: Callable[[str], str], approved: str) -> Iterator[Element]:
    """For each rank, the code as PMML defines it, and the reason: that code if the row is declined and loses by it."""
    kind = {"optype": "categorical", "dataType": "string"}
    earlier: list[Element] = []
    for rank in range(1, _REASONS + 1):
        code = unused(f"code_{rank}")
        yield node("OutputField", name=code, **kind, feature="reasonCode", rank=str(rank))
        filled = node("FieldRef", field=code, mapMissingTo=_NO_REASON)
        # pypmml repeats a code in the ranks that are left over.
        is_new = [apply("notEqual", filled, other) for other in (constant(_NO_REASON), *earlier)]
        shown = apply("if", apply("and", apply("not", reference(approved)), *is_new), reference(code))
        yield node("OutputField", shown, name=unused(f"reason_{rank}"), **kind, feature="transformedValue")
        earlier.append(filled)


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
        foreign = foreign_card(root, 0.0 if cutoff is None else cutoff)  # its own faults are named first
        if cutoff is None:
            raise LpgameError("It has no cut-off. Give one with cutoff= (--cutoff).")
        return foreign
    card = card_of_json(extension.text or "")
    digest = extension.get("value")
    if not (scores_alike(root, card) if digest is None else digest == _digest(root, extension)):
        raise LpgameError("It is damaged, or its model was edited. Change the card's .csv or .json, and write it anew.")
    return as_saved(card)


def _digest(root: Element, extension: Element) -> str:
    """Of the card's JSON and of all but the Header, whatever the indentation and the order of attributes.

    Saved files hold this, so it must never change.
    """
    elements = [each for part in root if not part.tag.endswith("Header") for each in part.iter()]
    model = [(each.tag.rpartition("}")[2], each.attrib, (each.text or "").split(), len(each)) for each in elements]
    return hashlib.sha256(json.dumps([json.loads(extension.text or ""), model], sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Fields:
    """One attribute in PMML: its input field, the fields derived from that, and the predicate of each level.

    `name` is the column. `text` and `amount` name the fields for its tidy text and for its number or day.
    """

    name: str
    bins: Bins
    text: str
    amount: str

    @property
    def _is_plain(self) -> bool:
        """Whether the column can be a field of numbers, which needs nothing derived."""
        has_words = len(self.bins.by_key.keys() - {EMPTY_KEY}) > len(self.bins.special_numbers)
        return self.bins.reading.kind == "numbers" and self.bins.reading.decimal != "," and not has_words

    def data_field(self) -> Element:
        if not self._is_plain:
            return node("DataField", name=self.name, optype="categorical", dataType="string")
        words = sorted({spelling for word in NO_VALUE for spelling in (word, word.upper())} | {"NaN", " "})
        missing = [node("Value", value=word, property="missing") for word in words]
        return node("DataField", *missing, name=self.name, optype="continuous", dataType="double")

    def derived_fields(self) -> list[Element]:
        if self._is_plain:
            return []
        cell = node("FieldRef", field=self.name, mapMissingTo="")
        text = _replaced(apply("lowercase", cell), _SPACES, " ")
        text = _replaced(text, "^ ?(.*?) ?$", "$1")  # trimBlanks would take control characters too
        for character in sorted(set(NOT_IN_XML.findall("".join(levels_of_texts(self.bins))))):
            text = _replaced(text, rf"\u{ord(character):04x}", in_xml(character))
        fields = [node("DerivedField", text, name=self.text, optype="categorical", dataType="string")]
        if self.bins.is_numeric:
            amount = self._number() if self.bins.reading.kind == "numbers" else self._day()
            fields.append(node("DerivedField", amount, name=self.amount, optype="continuous", dataType="double"))
        return fields

    def predicates(self) -> list[tuple[int, Element]]:
        """Each level with its predicate. The first that holds counts, and an evaluator refuses a row if none does."""
        texts = {} if self._is_plain else levels_in_java(self.bins)
        tests = {self.bins.by_key.get(EMPTY_KEY, UNSEEN): [_test(self.name, "isMissing")]}
        for text, level in texts.items():
            tests.setdefault(level, []).append(_test(self.text, "equal", in_xml(text)))
        amount = self.name if self._is_plain else self.amount
        for number, level in self.bins.special_numbers.items():
            tests.setdefault(level, []).append(_test(amount, "equal", double(number)))
        predicates = [(level, _joined("or", own)) for level, own in tests.items()]
        if self.bins.is_numeric:
            return predicates + self._ranges(amount)
        return [*predicates, (UNSEEN, node("True"))]

    def _ranges(self, amount: str) -> list[tuple[int, Element]]:
        above, below = "greaterOrEqual", "lessThan"
        if self.bins.reading.kind == "dates":
            edges = [day.replace("-", "") for day in first_days(self.bins)]
        else:
            edges = [double(edge) for edge in self.bins.edges]
            if self.bins.closed == "right":
                above, below = "greaterThan", "lessOrEqual"
        ranges = []
        for at in range(len(edges) + 1):
            tests = [_test(amount, above, edges[at - 1])] if at else []
            if at < len(edges):
                tests.append(_test(amount, below, edges[at]))
            ranges.append((self.bins.first_bin + at, _joined("and", tests or [_test(amount, "isNotMissing")])))
        return ranges

    def _number(self) -> Element:
        """The number that the text is, or missing."""
        if self.bins.reading.decimal != ",":
            return apply("if", self._matches(_NUMERAL.format(mark=r"\.")), reference(self.text))
        # A typed 1.5 comes as text too. Only a point before three digits could mark thousands.
        pattern = r"(?!.*\.\d{3}$)" + _NUMERAL.format(mark="[.,]")
        return apply("if", self._matches(pattern), _replaced(reference(self.text), ",", "."))

    def _day(self) -> Element:
        """The date as a number such as 20240131, or missing."""
        otherwise: list[Element] = []
        for parts in reversed(date_layouts(self.bins)):
            groups = {"%Y": r"(\d{4})", "%m": "(0[1-9]|1[0-2])", "%d": r"(0[1-9]|[12]\d|3[01])"}
            pattern = "^" + "".join(groups.get(part, f"[{part}]") for part in parts) + r"([ t]\d\d?:\d\d.*)?$"
            order = [part for part in parts if part in DATE_PARTS]
            digits = "".join(f"${order.index(part) + 1}" for part in DATE_PARTS)
            otherwise = [
                apply("if", self._matches(pattern), _replaced(reference(self.text), pattern, digits), *otherwise)
            ]
        return otherwise[0]

    def _matches(self, pattern: str) -> Element:
        return apply("matches", reference(self.text), constant(pattern))


def _replaced(text: Element, pattern: str, replacement: str) -> Element:
    return apply("replace", text, constant(pattern), constant(replacement))


def _test(field: str, operator: str, value: str | None = None) -> Element:
    predicate = node("SimplePredicate", field=field, operator=operator)
    if value is not None:
        predicate.set("value", value)
    return predicate


def _joined(operator: str, tests: list[Element]) -> Element:
    return tests[0] if len(tests) == 1 else node("CompoundPredicate", *tests, booleanOperator=operator)
