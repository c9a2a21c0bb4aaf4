"""A card as JSON, which holds all of it. Version 2 adds the checks. Every later release must open both versions."""

import json
import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.content import CardContent, ReasonAlgorithm, checked_content
from lpgame.scorecards.cards.labels import check_labels
from lpgame.tables.bins import Bins, Place
from lpgame.tables.columns.reading import Reading

FORMAT = "lpgame scorecard"
VERSION: Literal[2] = 2

Amount: TypeAlias = FiniteFloat | Literal["inf", "-inf"]  # JSON has no infinite numbers


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


Entry = TypeVar("Entry", bound=_Entry)


class _Level(_Entry):
    label: str
    keys: list[str]  # of the categories in it, or of its special code; "" stands for empty cells
    aside: Literal["bottom", "top", "off"] | None


class BinsEntry(_Entry):
    """The `Bins` of one attribute."""

    kind: Literal["numbers", "dates", "categories"]
    decimal: Literal[".", ","] | None
    date_format: str | None
    special: list[str]
    needs_cleaning: bool = False
    ordered: bool
    closed: Literal["left", "right"]
    edges: list[Amount]
    first_bin: Annotated[int, Field(ge=0)]
    levels: Annotated[list[_Level], Field(min_length=1)]
    typical_values: list[Amount] | None
    unmet_codes: list[str] = []
    rounding: Annotated[FiniteFloat, Field(ge=0)] = 0.0

    @model_validator(mode="after")
    def _check_that_the_parts_fit(self) -> Self:
        keys = [each for level in self.levels for each in level.keys]
        if len(set(keys)) < len(keys):
            raise ValueError("a key is in two levels")
        if any(float(lower) >= float(upper) for lower, upper in pairwise(self.edges)):
            raise ValueError("the edges do not rise")
        ordinary = [at for at, level in enumerate(self.levels) if level.aside is None]
        between_edges = list(range(self.first_bin, self.first_bin + len(self.edges) + 1))
        if self.kind != "categories" and ordinary != between_edges:
            raise ValueError("the edges do not fit the levels")
        on_ladder = [level for level in self.levels if level.aside != "off"]
        if self.typical_values is not None and len(self.typical_values) != len(on_ladder):
            raise ValueError("the typical values do not fit the levels")
        return self

    @classmethod
    def of(cls, bins: Bins) -> Self:
        levels = [_Level(label=label, keys=[], aside=None) for label in bins.labels]
        for its_key, level in bins.by_key.items():
            levels[level].keys.append(its_key)
        for level, place in bins.asides.items():
            levels[level].aside = place or "off"
        return cls(
            kind=bins.reading.kind,
            decimal=bins.reading.decimal,
            date_format=bins.reading.date_format,
            special=list(bins.reading.special),
            needs_cleaning=bins.reading.needs_cleaning,
            ordered=bins.is_ordered,
            closed=bins.closed,
            edges=[_amount(edge) for edge in bins.edges],
            first_bin=bins.first_bin,
            levels=levels,
            typical_values=None if bins.values is None else [_amount(value) for value in bins.values],
            unmet_codes=list(bins.unmet_codes),
            rounding=bins.rounding,
        )

    def bins(self, name: str) -> Bins:
        asides: dict[int, Place] = {}
        for at, level in enumerate(self.levels):
            if level.aside is not None:
                asides[at] = None if level.aside == "off" else level.aside
        return Bins(
            name=name,
            labels=tuple(level.label for level in self.levels),
            reading=Reading(self.kind, self.decimal, self.date_format, tuple(self.special), self.needs_cleaning),
            is_ordered=self.ordered,
            edges=np.array(self.edges, dtype=object).astype(float),
            first_bin=self.first_bin,
            by_key={each: at for at, level in enumerate(self.levels) for each in level.keys},
            values=None if self.typical_values is None else np.array(self.typical_values, dtype=object).astype(float),
            asides=asides,
            closed=self.closed,
            unmet_codes=tuple(self.unmet_codes),
            rounding=self.rounding,
        )


class ReasonsEntry(_Entry):
    """What a card says of one attribute's reasons."""

    reason_codes: str | dict[str, str] | None = None
    baseline: FiniteFloat | list[str] | None = None

    @classmethod
    def of(cls, card: CardContent, name: str) -> "ReasonsEntry":
        codes, baseline = card.reason_codes.get(name), card.baselines.get(name)
        return ReasonsEntry(
            reason_codes=dict(codes) if isinstance(codes, Mapping) else codes,
            baseline=list(baseline) if isinstance(baseline, tuple) else baseline,
        )


class _Attribute(ReasonsEntry):
    name: str
    points: dict[str, Amount] | list[Amount]
    unseen_points: Amount | None
    bins: BinsEntry | None


class _Check(_Entry):
    name: str
    columns: list[str]
    price: FiniteFloat


class ChecksEntry(_Entry):
    """A card's checks, in the order that settles ties between them."""

    checks: list[_Check] | None = None

    @classmethod
    def of(cls, card: CardContent) -> "ChecksEntry":
        checks = [
            _Check(name=name, columns=list(own), price=card.check_prices[name]) for name, own in card.checks.items()
        ]
        return ChecksEntry(checks=checks)

    def settings(self) -> dict[str, Any]:
        """A card's `checks` and `check_prices`."""
        checks = self.checks or []
        if len({each.name for each in checks}) < len(checks):
            raise LpgameError("It is damaged: it lists a check twice.")
        return {
            "checks": {each.name: each.columns for each in checks},
            "check_prices": {each.name: each.price for each in checks},
        }


class _Card(_Entry):
    format: str
    version: Literal[1, 2]
    cutoff: FiniteFloat
    tolerance: FiniteFloat
    attributes: list[_Attribute]
    reason_algorithm: ReasonAlgorithm | None = None
    checks: list[_Check] | None = None


def reason_settings(entries: Mapping[str, ReasonsEntry]) -> dict[str, Any]:
    """A card's `reason_codes` and `baselines`, from the entry of each attribute."""
    codes = {name: each.reason_codes for name, each in entries.items() if each.reason_codes is not None}
    given = {name: each.baseline for name, each in entries.items() if each.baseline is not None}
    baselines = {name: tuple(each) if isinstance(each, list) else each for name, each in given.items()}
    return {"reason_codes": codes, "baselines": baselines}


def json_of_card(card: CardContent) -> str:
    attributes = []
    for name, points in card.points.items():
        written: dict[str, Amount] | list[Amount]
        if isinstance(points, tuple):
            written = [_amount(each) for each in points]
        else:
            written = {label: _amount(each) for label, each in points.items()}
        unseen = _amount(card.unseen_points[name]) if name in card.unseen_points else None
        bins = BinsEntry.of(card.bins[name]) if card.bins else None
        reasons = ReasonsEntry.of(card, name).model_dump()
        attributes.append(_Attribute(name=str(name), points=written, unseen_points=unseen, bins=bins, **reasons))
    entry = _Card(
        format=FORMAT,
        version=VERSION,
        cutoff=card.cutoff,
        tolerance=card.tolerance,
        attributes=attributes,
        reason_algorithm=card.reason_algorithm,
        checks=ChecksEntry.of(card).checks,
    )
    return json.dumps(entry.model_dump(exclude_defaults=True), indent=2) + "\n"


def card_of_json(text: str) -> CardContent:
    content = parsed(text)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise LpgameError(f'It is damaged, or is no card: it lacks "format": "{FORMAT}".')
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise LpgameError(f"It has format version {version}; this lpgame reads up to {VERSION}. Upgrade lpgame.")
    entry = validated(_Card, content)
    if (entry.version == 1) != (entry.checks is None):
        raise LpgameError('It is damaged: a card has "checks" in format version 2, and only there.')

    points: dict[str, Any] = {}
    bins, unseen_points = {}, {}
    for attribute in entry.attributes:
        name = attribute.name
        if name in points:
            raise LpgameError(f"It is damaged: it lists the attribute {name!r} twice.")
        if isinstance(attribute.points, list):
            points[name] = [float(each) for each in attribute.points]
        else:
            points[name] = {label: float(each) for label, each in attribute.points.items()}
        if attribute.bins is not None:
            bins[name] = attribute.bins.bins(name)
            check_labels(bins[name])
        if attribute.unseen_points is not None:
            unseen_points[name] = float(attribute.unseen_points)
    return checked_content(
        points,
        entry.cutoff,
        bins=bins,
        unseen_points=unseen_points,
        tolerance=entry.tolerance,
        reason_algorithm=entry.reason_algorithm,
        **reason_settings({attribute.name: attribute for attribute in entry.attributes}),
        **ChecksEntry(checks=entry.checks).settings(),
    )


def parsed(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise LpgameError(f"Its JSON is damaged: {error}.") from None


def validated(kind: type[Entry], content: object) -> Entry:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise LpgameError(f"It is damaged at {'.'.join(map(str, first['loc'])) or 'bins'}: {first['msg']}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("an object has one key twice")
    return dict(pairs)


def _amount(number: float) -> Amount:
    if math.isinf(number):
        return "inf" if number > 0 else "-inf"
    return float(number)
