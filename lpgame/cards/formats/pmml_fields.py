"""One attribute in PMML: its input field, the fields derived from that, and the predicate of each level."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from lpgame.cards.formats.cell_rules import (
    DATE_PARTS,
    date_layouts,
    first_days,
    java_text,
    levels_of_floats,
    levels_of_texts,
)
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import NO_VALUE, number_text

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_SPACES = r"[\s\x1c-\x1f\x85\p{Z}]+"  # what Python takes for spaces, in Java's syntax
_NUMERAL = r"^[-+]?(\d+{mark}?\d*|{mark}\d+)(e[-+]?\d+)?$"
_JAVA_PLAIN = (1e-3, 1e7)  # Java prints floats outside this range with an exponent


def node(tag: str, *children: Element, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.extend(children)
    return element


def apply(function: str, *arguments: Element) -> Element:
    return node("Apply", *arguments, function=function)


def reference(field: str) -> Element:
    return node("FieldRef", field=field)


def constant(text: str, kind: str = "string") -> Element:
    element = node("Constant", dataType=kind)
    element.text = text
    return element


def double(number: float) -> str:
    return number_text(number).replace("inf", "INF")


@dataclass(frozen=True)
class Fields:
    """`name` is the column. `text` and `amount` name the fields for its tidy text and for its number or day."""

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
            text = _replaced(text, rf"\u{ord(character):04x}", _in_xml(character))
        fields = [node("DerivedField", text, name=self.text, optype="categorical", dataType="string")]
        if self.bins.is_numeric:
            amount = self._number() if self.bins.reading.kind == "numbers" else self._day()
            fields.append(node("DerivedField", amount, name=self.amount, optype="continuous", dataType="double"))
        return fields

    def predicates(self) -> list[tuple[int, Element]]:
        """Each level with its predicate. The first that holds counts, and an evaluator refuses a row if none does."""
        texts = {} if self._is_plain else self._levels_of_texts()
        tests = {self.bins.by_key.get(EMPTY_KEY, UNSEEN): [_test(self.name, "isMissing")]}
        for text, level in texts.items():
            tests.setdefault(level, []).append(_test(self.text, "equal", _in_xml(text)))
        amount = self.name if self._is_plain else self.amount
        for number, level in self.bins.special_numbers.items():
            tests.setdefault(level, []).append(_test(amount, "equal", double(number)))
        predicates = [(level, _joined("or", own)) for level, own in tests.items()]
        if self.bins.is_numeric:
            return predicates + self._ranges(amount)
        return [*predicates, (UNSEEN, node("True"))]

    def _levels_of_texts(self) -> dict[str, int]:
        levels = levels_of_texts(self.bins)
        for number, level in levels_of_floats(self.bins).items():
            if number and not _JAVA_PLAIN[0] <= abs(number) < _JAVA_PLAIN[1]:
                levels.setdefault(java_text(number), level)
        return levels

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


def _in_xml(text: str) -> str:
    """With a stand-in for each character that XML lacks. Its capital keeps it apart from all lowered text."""
    return NOT_IN_XML.sub(lambda match: f"U{ord(match[0]):04x}", text)


def _replaced(text: Element, pattern: str, replacement: str) -> Element:
    return apply("replace", text, constant(pattern), constant(replacement))


def _test(field: str, operator: str, value: str | None = None) -> Element:
    predicate = node("SimplePredicate", field=field, operator=operator)
    if value is not None:
        predicate.set("value", value)
    return predicate


def _joined(operator: str, tests: list[Element]) -> Element:
    return tests[0] if len(tests) == 1 else node("CompoundPredicate", *tests, booleanOperator=operator)
