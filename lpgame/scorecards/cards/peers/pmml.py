"""A PMML Scorecard that another tool wrote.

In each Characteristic, the first Attribute whose predicate holds gives the points. The choice can change only at a
constant that a predicate or a declaration names, so trying each constant, and a value in each gap between them, finds
all bins.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.content import UNSEEN_LABEL, Baseline, CardContent, ReasonCode, changed, checked_content
from lpgame.scorecards.cards.labels import listed
from lpgame.scorecards.cards.peers.attribute import PeerAttribute, PeerCard
from lpgame.scorecards.cards.peers.pmml_inputs import NEW_CATEGORY, NUMBER_TYPES, InputField
from lpgame.scorecards.cards.peers.pmml_predicates import ORDERINGS, constants_in, holds, predicates_in
from lpgame.scorecards.cards.peers.tables import number_of
from lpgame.tables.bins import EMPTY_KEY, Bins, Closed
from lpgame.tables.columns.cells import key, number_text

_FALSE = ("false", "0")  # XML's two spellings
_WITHOUT_CODES = 'To read its points alone, set useReasonCodes="false" in the file.'


class _Choice(NamedTuple):
    """The Attribute that a value gets in each Characteristic of its field."""

    attributes: tuple[Element, ...]
    is_ordinary: bool

    @property
    def points(self) -> float:
        return sum(map(_partial_score, self.attributes))


def foreign_card(root: Element, cutoff: float) -> CardContent:
    model = _model_in(root)
    base_points = number_of("Its initialScore", model.get("initialScore", "0"))
    by_field: dict[str, list[Element]] = {}
    constants: dict[Element, Element] = {}  # the Attribute of each Characteristic that reads no field
    for characteristic in model.iterfind("Characteristics/Characteristic"):
        names = sorted({each.attrib["field"] for each in characteristic.iter() if "field" in each.attrib})
        if len(names) > 1:
            raise LpgameError(f"Its {_named(characteristic)} reads {listed(names)}. Each must read just one column.")
        if names:
            by_field.setdefault(names[0], []).append(characteristic)
        elif (chosen := _first_that_holds(characteristic, None, str)) is not None:
            constants[characteristic] = chosen
            base_points += _partial_score(chosen)
        else:
            raise LpgameError(f"Its {_named(characteristic)} has no Attribute that can hold, so no row has a score.")

    declared = {each.get("name"): each for each in root.iterfind("DataDictionary/DataField")}
    mined = {each.get("name"): each for each in model.iterfind("MiningSchema/MiningField")}
    levels = {}
    for name, characteristics in by_field.items():
        if name not in declared or name not in mined:
            raise LpgameError(f"Its field {name!r} is derived, or not declared. Predicates must test the raw columns.")
        levels[name] = _Field(InputField(name, declared[name], mined[name]), characteristics).levels()
    peer = PeerCard.of([own.attribute(name) for name, own in levels.items()], base_points)
    card = checked_content(peer.points, cutoff, bins=peer.bins, unseen_points=peer.unseen_points)

    choices = {name: own.by_label(card.bins[name]) for name, own in levels.items()}
    if model.get("useReasonCodes") in _FALSE or model.find(".//*[@reasonCode]") is None:
        return changed(card, baselines=_true_levels(card, choices))
    algorithm = model.get("reasonCodeAlgorithm", "pointsBelow")
    codes = {name: _codes(name, by_field[name], own) for name, own in choices.items()}
    baselines = {name: sum(_baseline(model, each) for each in own) for name, own in by_field.items()}
    baselines[next(iter(baselines))] += base_points  # as the first attribute's points hold them
    for characteristic, chosen in constants.items():
        _check_no_reason(model, characteristic, chosen)
    return changed(card, reason_codes=codes, baselines=baselines, reason_algorithm=algorithm)


def _model_in(root: Element) -> Element:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # each version of PMML has its own namespace
    model = root.find("Scorecard")
    if model is None:
        raise LpgameError("It holds no PMML Scorecard. Other models cannot be read as a card.")
    if len(root.findall("*/MiningSchema")) > 1:
        raise LpgameError("It holds several models. Leave only the Scorecard that is to be read.")
    if model.get("isScorable") in _FALSE:
        raise LpgameError('Its Scorecard has isScorable="false": its author does not want rows scored by it.')
    if model.get("functionName", "regression") != "regression":
        raise LpgameError(f"Its functionName is {model.get('functionName')!r}, but a Scorecard's is 'regression'.")
    if model.get("x-mathContext", "double") != "double":
        raise LpgameError("Its x-mathContext adds up points in 32 bits, which a card does not do.")
    for target in model.iterfind("Targets/Target"):
        if target.attrib.keys() - {"field", "optype"}:
            raise LpgameError("Its Target rescales, rounds or limits the score, which is then no plain sum of points.")
        if target.find("TargetValue[@defaultValue]") is not None:
            raise LpgameError("Its Target has a defaultValue for rows without a score, which a card cannot give.")
    return model


@dataclass
class _Levels:
    """The choice of each bin, of each single value, and of all values that the file does not name."""

    edges: list[float] = field(default_factory=list)
    closed: Closed = "left"
    of_bins: list[_Choice] = field(default_factory=list)
    of_values: list[tuple[object, _Choice]] = field(default_factory=list)
    of_unseen: _Choice | None = None

    def attribute(self, name: str) -> PeerAttribute:
        return PeerAttribute(
            name,
            edges=self.edges,
            closed=self.closed,
            bin_points=[choice.points for choice in self.of_bins],
            value_points=[(value, choice.points) for value, choice in self.of_values],
            unseen_points=self.of_unseen.points if self.of_unseen else None,
        )

    def by_label(self, bins: Bins) -> dict[str, _Choice]:
        by_level = dict(enumerate(self.of_bins, start=bins.first_bin))
        for value, choice in self.of_values:
            by_level.setdefault(bins.by_key[key(value)], choice)
        unseen = {UNSEEN_LABEL: self.of_unseen} if self.of_unseen else {}
        return unseen | {bins.labels[level]: choice for level, choice in sorted(by_level.items())}


@dataclass(frozen=True)
class _Field:
    source: InputField
    characteristics: list[Element]

    def levels(self) -> _Levels:
        source = self.source
        operators = {test.get("operator") for each in self.characteristics for test in each.iter("SimplePredicate")}
        is_ordered = bool(operators & ORDERINGS.keys())
        if source.kind not in NUMBER_TYPES and (is_ordered or source.kind not in ("string", "boolean")):
            raise LpgameError(
                f"Its field {source.name!r} is a {source.kind}. Only numbers and unordered categories are read."
            )
        source.check()
        is_listed = bool(source.listed("valid")) and source.treatment("invalidValueTreatment") != "asIs"
        has_ranges = is_ordered or source.has_limits or (source.is_continuous and bool(self._choice(math.inf)))
        levels = self._of_numbers() if has_ranges and not is_listed else self._of_categories()
        if missing := self._choice(None):
            levels.of_values.append((EMPTY_KEY, missing))
        elif levels.of_unseen:
            raise self._no_score("when it is missing", None)
        return levels

    def _of_categories(self) -> _Levels:
        levels = _Levels(of_unseen=self._choice(NEW_CATEGORY))
        for category in self._constants:
            if choice := self._choice(category):
                levels.of_values += [(cell, choice) for cell in self.source.spellings(category)]
            elif levels.of_unseen:  # which this category would get
                raise self._no_score(f"at {category!r}", category)
        return levels

    def _of_numbers(self) -> _Levels:
        source = self.source
        constants = sorted(each for each in self._constants if isinstance(each, float))
        below = self._choice_above(-math.inf, min(constants, default=math.inf))
        levels = _Levels(of_bins=[below])
        sides = []
        for constant, following in zip(constants, [*constants[1:], math.inf], strict=False):
            at, above = self._choice(constant), self._choice_above(constant, following)
            if at is None:
                raise self._no_score(f"at {number_text(constant)}", constant)
            if at not in (below, above):
                levels.of_values += [(cell, at) for cell in source.spellings(constant)]
            if above != below:
                levels.edges.append(constant)
                levels.of_bins.append(above)
                sides.append("right" if at == below else "left")
            below = above
        if set(sides) == {"right"} and source.kind != "float":
            levels.closed = "right"
        else:  # being above an edge is being at the next number or above it
            levels.edges = [
                source.least_cell(source.following(edge) if side == "right" else edge)
                for edge, side in zip(levels.edges, sides, strict=True)
            ]
        for word in self._constants:
            if isinstance(word, str) and (choice := self._choice(word)):
                levels.of_values.append((word, choice))
        return levels

    def _choice_above(self, low: float, high: float) -> _Choice:
        """The choice for the numbers between two neighbouring constants."""
        number = self.source.following(low)
        choice = self._choice(number)
        if choice is None and self.source.kind == "integer" and high - low <= 1:  # no integer is between
            choice = self._choice(low)
        if choice is None:
            raise self._no_score(f"between {number_text(low)} and {number_text(high)}", number)
        return choice

    def _no_score(self, where: str, value: Any) -> LpgameError:
        """A card cannot withhold a score from some numbers, nor from one category while all new ones have points."""
        source = self.source
        if source.prepared(value) is not None:
            remedy = "Add an Attribute that holds there."
        elif value is None or source.is_valid(value) or source.treatment("invalidValueTreatment") == "asMissing":
            remedy = 'Its missingValueTreatment is "returnInvalid", which a card cannot do here. Choose another.'
        else:
            remedy = (
                "An Interval or a Value makes that invalid, and a card cannot withhold its score. "
                'Set the MiningField\'s invalidValueTreatment to "asIs", "asMissing" or "asValue".'
            )
        return LpgameError(f"It has no points for {source.name!r} {where}. {remedy}")

    def _choice(self, value: Any) -> _Choice | None:
        """None if the file gives no score."""
        prepared = self.source.prepared(value)
        if prepared is None:
            return None
        chosen = []
        for characteristic in self.characteristics:
            candidate = _first_that_holds(characteristic, prepared.value, self.source.parse)
            if candidate is None:
                return None
            chosen.append(candidate)
        return _Choice(tuple(chosen), prepared.is_ordinary)

    @cached_property
    def _constants(self) -> list[Any]:
        tested = [self.source.parse(text) for each in self.characteristics for text in constants_in(each)]
        named = dict.fromkeys([*self.source.constants, *tested])
        return [each for each in named if each not in (-math.inf, math.inf, EMPTY_KEY)]


def _first_that_holds(characteristic: Element, value: Any, parse: Callable[[str], Any]) -> Element | None:
    for candidate in characteristic.iterfind("Attribute"):
        if any(holds(predicate, value, parse) for predicate in predicates_in(candidate)):
            return candidate
    return None


def _partial_score(attribute: Element) -> float:
    if attribute.find("ComplexPartialScore") is not None:
        raise LpgameError("It computes points by a ComplexPartialScore. A card needs a partialScore for each bin.")
    return number_of("A partialScore", attribute.get("partialScore"))


def _named(characteristic: Element) -> str:
    return f"Characteristic {characteristic.get('name', 'without a name')!r}"


def _true_levels(card: CardContent, choices: dict[str, dict[str, _Choice]]) -> dict[str, Baseline]:
    """The levels to measure reasons against, where some bins or categories hold only missing or invalid values."""
    baselines: dict[str, Baseline] = {}
    for name, bins in card.bins.items():
        labels = [bins.labels[level] for level in bins.ordinary_levels]
        if not all(choices[name][label].is_ordinary for label in labels):
            baselines[name] = tuple(label for label in labels if choices[name][label].is_ordinary)
    return baselines


def _codes(name: str, characteristics: list[Element], choices: dict[str, _Choice]) -> ReasonCode:
    """The reason code of each level of a field, or the one code that all have."""
    by_label = {}
    for label, choice in choices.items():
        codes = sorted(set(map(_code, characteristics, choice.attributes)))
        if len(codes) > 1:
            raise LpgameError(
                f"Its Characteristics give one value of {name!r} the reason codes {listed(codes)} at once, "
                f"but a card's level has one. {_WITHOUT_CODES}"
            )
        by_label[label] = codes[0]
    distinct = set(by_label.values())
    return distinct.pop() if len(distinct) == 1 else by_label


def _code(characteristic: Element, attribute: Element) -> str:
    code = attribute.get("reasonCode", characteristic.get("reasonCode"))
    if not code:
        raise LpgameError(f"Its {_named(characteristic)} has an Attribute without a reasonCode. {_WITHOUT_CODES}")
    return code


def _baseline(model: Element, characteristic: Element) -> float:
    text = characteristic.get("baselineScore", model.get("baselineScore"))
    if text is None:
        raise LpgameError(f"Its {_named(characteristic)} has no baselineScore for its reasons. {_WITHOUT_CODES}")
    return number_of("A baselineScore", text)


def _check_no_reason(model: Element, characteristic: Element, chosen: Element) -> None:
    """Constant points become base points, so they must neither be a reason nor offset one."""
    loss = _baseline(model, characteristic) - _partial_score(chosen)
    if model.get("reasonCodeAlgorithm") == "pointsAbove":
        loss = -loss
    others = [each for each in model.iterfind("Characteristics/Characteristic") if each is not characteristic]
    taken = {part.get("reasonCode") for each in others for part in each.iter()}
    if loss > 0 or (loss < 0 and _code(characteristic, chosen) in taken):
        raise LpgameError(
            f"Its constant {_named(characteristic)} differs from its baselineScore, "
            f"but a card's reasons come from its columns. {_WITHOUT_CODES}"
        )
