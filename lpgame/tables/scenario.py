"""A scenario: which columns of a table count, what each costs to fake, and the stakes."""

import contextlib
import datetime
import os
import reprlib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from lpgame.model import costs
from lpgame.model.attribute import MAX_LEVELS
from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.game import MAX_ATTRIBUTES
from lpgame.model.stakes import STAKE_NAMES, Pay, Stakes

FORMAT_VERSION = 1

_SAVE_AS_UTF8 = "Save it as UTF-8. A redirect in Windows PowerShell writes UTF-16, so use lpgame init --out FILE."


def _listed(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else [value]


def _under(key: str) -> BeforeValidator:
    """Lets `x` stand for `{key = x}`."""
    return BeforeValidator(lambda value: value if isinstance(value, dict | BaseModel) else {key: value})


def _built_in(value: Any) -> Any:
    """Values of numpy and pandas as the built-in ones that a TOML file would give."""
    if isinstance(value, Mapping):
        return {_built_in(name): _built_in(each) for name, each in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return [_built_in(each) for each in (value.to_numpy() if isinstance(value, pd.Series | pd.Index) else value)]
    if isinstance(value, np.floating):
        return float(str(value))  # as it prints, so that a float32 of 0.7 is 0.7
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    return value.item() if isinstance(value, np.generic) else value


def _as_date(edge: object) -> object:
    """Lets a timestamp, or text such as "2024-01-31", stand for its date."""
    if isinstance(edge, datetime.datetime):
        return edge.date()
    if isinstance(edge, str) and "-" in edge:
        with contextlib.suppress(ValueError):
            return datetime.date.fromisoformat(edge)
    return edge


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'Python knows no encoding {name!r}; give one such as "utf-8" or "cp1252"') from None
    return name


Cell: TypeAlias = bool | int | float | str
Cells: TypeAlias = Annotated[list[Cell], BeforeValidator(_listed), Field(min_length=1)]
Price: TypeAlias = Annotated[float, Field(ge=0)]
Finite: TypeAlias = Annotated[float, Field(allow_inf_nan=False)]
Amount: TypeAlias = Annotated[Finite, Field(ge=0)]
Edge: TypeAlias = Annotated[Finite | datetime.date, BeforeValidator(_as_date)]
Bins: TypeAlias = Annotated[int, Field(ge=1, le=MAX_LEVELS)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Rates(_Section):
    up: Price
    down: Price | None = None


class CostSpec(_Section):
    """At most one kind of cost. None at all means free."""

    fixed: bool = False
    flat: Price | None = None
    per_level: Annotated[Rates, _under("up")] | None = None
    per_unit: Annotated[Rates, _under("up")] | None = None
    matrix: list[list[Price]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_cost(cls, given: object) -> object:
        """Lets a `Cost`, such as `flat(50)`, stand for its keys."""
        if isinstance(given, costs.FlatCost):
            return {"flat": given.price}
        if isinstance(given, costs.LadderCost):
            return {"per_unit" if given.by_value else "per_level": {"up": given.up, "down": given.down}}
        if isinstance(given, costs.MatrixCost):
            return {"matrix": given.prices.tolist()}
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in ("flat", "per_level", "per_unit", "matrix") if getattr(self, kind) is not None]
        if len(kinds := kinds + ["fixed"] * self.fixed) > 1:
            raise ValueError(f"it has both {kinds[0]} and {kinds[1]}; keep one kind of cost")
        return self

    @property
    def cost(self) -> costs.Cost:
        if self.per_level is not None:
            return costs.per_level(self.per_level.up, self.per_level.down)
        if self.per_unit is not None:
            return costs.per_unit(self.per_unit.up, self.per_unit.down)
        if self.matrix is not None:
            return costs.cost_matrix(self.matrix)
        return costs.fixed() if self.fixed else costs.flat(self.flat or 0.0)


class Aside(_Section):
    """A level that is not one of a column's ordinary values."""

    at: Literal["top", "bottom"] | None = None
    enter: Price | None = None
    leave: Price | None = None


class Special(Aside):
    value: Cell


class AttributeSpec(CostSpec):
    bins: Bins | None = None
    edges: Annotated[list[Edge], Field(min_length=1, max_length=MAX_LEVELS)] | None = None
    order: Annotated[list[Cells], Field(min_length=1)] | None = None
    categorical: bool = False
    date_format: Annotated[str, Field(pattern="%")] | None = None
    missing: Aside | None = None
    special: Annotated[list[Annotated[Special, _under("value")]], BeforeValidator(_listed)] = []
    price: Amount = 0.0

    @model_validator(mode="after")
    def _one_binning(self) -> Self:
        ways = [way for way in ("bins", "edges") if getattr(self, way)] + ["categories"] * self.has_categories
        if len(ways) > 1:
            raise ValueError(f"it has both {ways[0]} and {ways[1]}; keep one way to make its levels")
        if self.edges and self.has_dates and not all(isinstance(edge, datetime.date) for edge in self.edges):
            raise ValueError("it holds dates, so all its edges must be dates, as in [2024-01-01]")
        if self.edges and self.edges != sorted(set(self.edges)):
            raise ValueError("its edges must rise, without repeats")
        return self

    @property
    def has_categories(self) -> bool:
        return self.categorical or self.order is not None

    @property
    def has_dates(self) -> bool:
        return self.date_format is not None or any(isinstance(edge, datetime.date) for edge in self.edges or ())

    @property
    def needs_amounts(self) -> bool:
        """Whether its bins or its cost make no sense for codes without an order."""
        return any(each is not None for each in (self.bins, self.edges, self.per_level, self.per_unit))


class CheckSpec(_Section):
    name: Annotated[str, Field(min_length=1)]
    price: Amount
    attributes: Annotated[dict[str, CostSpec], Field(min_length=1)]

    @model_validator(mode="before")
    @classmethod
    def _from_check(cls, given: object) -> object:
        """Lets a `Check` stand for its keys."""
        if all(hasattr(given, name) for name in cls.model_fields):
            return _built_in({name: getattr(given, name) for name in cls.model_fields})
        return given


class ScorecardSpec(_Section):
    cutoff: Finite
    points: dict[str, dict[str, Finite] | list[Finite]]


class FileSettings(_Section):
    """How to read a table, where that cannot be told from the file."""

    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    header: bool = True
    sheet: str | None = None
    skip_lines: Annotated[int, Field(ge=0, le=10**9)] = 0


class Scenario(FileSettings):
    """Read one with `Scenario.read(path)`, or give the same keys as arguments. docs/scenarios.md lists them."""

    version: Annotated[int, Field(ge=1)] = FORMAT_VERSION
    label: str
    bad: Cells
    good: Cells | None = None
    profit: Amount | dict[str, Amount | list[Amount]]
    bad_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    miss_cost: Annotated[Finite, Field(gt=0)] = Stakes.miss_cost
    false_alarm_cost: Annotated[Finite, Field(gt=0)] = Stakes.false_alarm_cost
    margin: Annotated[float, Field(ge=0, lt=1)] = Stakes.margin
    strategic_share: Annotated[float, Field(gt=0, le=1)] = Stakes.strategic_share
    pay: Pay = Stakes.pay
    bins: Bins = 10
    attributes: Annotated[dict[str, AttributeSpec], Field(min_length=1, max_length=MAX_ATTRIBUTES)]
    checks: list[CheckSpec] = []
    budget: Amount | None = None
    scorecard: ScorecardSpec | None = None

    def __init__(self, /, **settings: Any) -> None:
        if isinstance(version := settings.get("version"), int) and version > FORMAT_VERSION:
            raise LpgameError(
                f"The scenario has version {version}; this lpgame reads {FORMAT_VERSION}. Upgrade lpgame."
            )
        try:
            super().__init__(**_built_in(settings))
        except ValidationError as error:
            raise LpgameError(explain(error, Scenario)) from None
        uses = [("profit", list(self.profit) if isinstance(self.profit, dict) else [])]
        uses += [(f"The check {check.name!r}", list(check.attributes)) for check in self.checks]
        for where, names in uses:
            if unknown := [name for name in names if name not in self.attributes]:
                raise LpgameError(
                    f"{where} names {unknown[0]!r}, which is not under [attributes]. "
                    + suggestion(unknown[0], self.attributes)
                )

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Scenario":
        try:
            return cls(**tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise LpgameError(f"Cannot read the scenario {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise LpgameError(f"The scenario {path} is not UTF-8 text. {_SAVE_AS_UTF8}") from None
        except tomllib.TOMLDecodeError as error:
            raise LpgameError(f"The scenario {path} is not valid TOML: {error}.") from None
        except LpgameError as error:
            raise LpgameError(f"{path}: {error}") from None

    def changed(self, **settings: Any) -> "Scenario":
        """A copy with these keys replaced."""
        return Scenario(**{**self.model_dump(exclude_unset=True), **settings})

    @property
    def listed_labels(self) -> list[Cell]:
        """The labels under `bad` and under `good`."""
        return [*self.bad, *(self.good or [])]

    def stakes(self, observed_bad_share: float) -> Stakes:
        """The table's share of bad rows stands in for a `bad_share` that the scenario does not give."""
        given = {name: getattr(self, name) for name in STAKE_NAMES}
        given["bad_share"] = self.bad_share or observed_bad_share
        return Stakes(**given)


def explain(error: ValidationError, root: type[BaseModel]) -> str:
    """pydantic's findings in our words, misspelt keys first: they often cause the rest."""
    findings: dict[str, str] = {}
    for found in sorted(
        error.errors(), key=lambda each: (each["type"] != "extra_forbidden", each["type"].endswith("_type"))
    ):
        # Where a value may be of several types, pydantic adds the type that it tried to the path.
        path = [str(part) for part in found["loc"] if not _is_type_name(part)]
        where = ".".join(path) or "The scenario"
        if found["type"] == "extra_forbidden":
            text = f"Unknown key {where!r}. {suggestion(path[-1], _section_at(root, path[:-1]).model_fields)}"
        elif path[:1] == ["attributes"] and found["type"] == "model_type" and path[-1] in root.model_fields:
            text = f"The key {path[-1]!r} belongs above the line [attributes]. Move it there."
        elif found["type"] == "missing":
            text = f"The key {where!r} is missing. Add it."
        elif found["type"] == "too_long":
            limit = found["ctx"]["max_length"]
            text = f"{where} has {len(found['input']):,} entries, past the limit of {limit:,}. Give fewer."
        elif found["type"] == "value_error":
            text = f"{where}: {found['ctx']['error']}."
        else:
            wanted = "a table, as in { flat = 50 }" if found["type"] == "model_type" else None
            text = f"{where} is {reprlib.repr(found['input'])}. " + (
                f"Give {wanted}." if wanted else f"{found['msg']}."
            )
        findings.setdefault(path[0] if path[:1] == ["profit"] else where, text.replace("Input should be", "It must be"))
    return "\n".join(list(findings.values())[:5])


def _is_type_name(part: object) -> bool:
    return part in ("bool", "int", "float", "str", "date") or str(part).startswith(
        ("constrained-", "dict[", "list[", "function-")
    )


def _section_at(section: type[BaseModel], path: list[str]) -> type[BaseModel]:
    parts = iter(path)
    for part in parts:
        kinds = [section.model_fields[part].annotation] if part in section.model_fields else []
        if part == "attributes":
            next(parts, None)  # a column's name, which may be that of a key
        for kind in kinds:
            kinds += get_args(kind)
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                section = kind
    return section
