"""The elements that a card's PMML is built from."""

import re
from xml.etree.ElementTree import Element

from lpgame.tables.columns.cells import number_text

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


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


def in_xml(text: str) -> str:
    """With a stand-in for each character that XML lacks. Its capital keeps it apart from all lowered text."""
    return NOT_IN_XML.sub(lambda match: f"U{ord(match[0]):04x}", text)
