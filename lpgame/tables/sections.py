"""The sections of a scenario file, and the kinds of value that they hold."""

import contextlib
import datetime
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from lpgame.model import costs
from lpgame.model.attribute import MAX_LEVELS

_MOST_SKIPPED_LINES = 10**9  # pyarrow counts them in 32 bits
_MONEY_FORMS = 'Give a number, or a column as in { column = "amount", times = 0.8 }'


def _listed(value: object) -> object:
    """Lets `x` stand for `[x]`."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _under(key: str) -> BeforeValidator:
    """Lets `x` stand for `{key = x}`."""
    return BeforeValidator(lambda value: value if isinstance(value, dict | BaseModel) else {key: value})


def built_in(value: Any) -> Any:
    """Values of numpy and pandas as the built-in ones that a TOML file would give."""
    if isinstance(value, Mapping):
        return {built_in(name): built_in(each) for name, each in value.items()}
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return built_in(value.to_numpy())
    if isinstance(value, list | tuple | range | np.ndarray):
        return [built_in(each) for each in value]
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
    """The prices of a step up and a step down a ladder."""

    up: Price
    down: Price | None = None


class CostSpec(_Section):
    """At most one kind of cost, though `flat` may stand beside a ladder. None at all means free."""

    fixed: bool = False
    flat: Price | None = None
    per_level: Annotated[Rates, _under("up")] | None = None
    per_unit: Annotated[Rates, _under("up")] | None = None
    power: Annotated[Finite, Field(gt=0)] | None = None
    step: Annotated[Finite, Field(gt=0)] | None = None
    matrix: list[list[Price]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_cost(cls, given: object) -> object:
        """Lets a `Cost`, such as `flat(50)`, stand for its keys."""
        if isinstance(given, costs.FlatCost):
            return {"flat": given.price}
        if isinstance(given, costs.LadderCost):
            keys = {"per_unit" if given.by_value else "per_level": {"up": given.up, "down": given.down}}
            further = {"flat": given.flat, "power": None if given.power == 1 else given.power, "step": given.step}
            return keys | {name: each for name, each in further.items() if each}
        if isinstance(given, costs.MatrixCost):
            return {"matrix": given.prices.tolist()}
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in ("flat", "per_level", "per_unit", "matrix") if getattr(self, kind) is not None]
        if self.fixed:
            kinds.append("fixed")
        if "flat" in kinds and ("per_level" in kinds or "per_unit" in kinds):
            kinds.remove("flat")
        if len(kinds) > 1:
            raise ValueError(f"it has both {kinds[0]} and {kinds[1]}; keep one kind of cost")
        for name in ("power", "step"):
            if getattr(self, name) is not None and self.per_unit is None:
                raise ValueError(f"{name} belongs to a per_unit cost, which it lacks; give one, or leave {name} out")
        return self

    @property
    def cost(self) -> costs.Cost:
        if self.per_level is not None:
            return costs.per_level(self.per_level.up, self.per_level.down, flat=self.flat or 0.0)
        if self.per_unit is not None:
            up, down = self.per_unit.up, self.per_unit.down
            return costs.per_unit(up, down, flat=self.flat or 0.0, power=self.power or 1.0, step=self.step)
        if self.matrix is not None:
            return costs.cost_matrix(self.matrix)
        return costs.fixed() if self.fixed else costs.flat(self.flat or 0.0)


class Aside(_Section):
    """A level that is not one of a column's ordinary values."""

    at: Literal["top", "bottom"] | None = None
    enter: Price | None = None
    leave: Price | None = None


class Special(Aside):
    """A code that is no amount, such as -9 for "not known"."""

    value: Cell


class AttributeSpec(CostSpec):
    """A column's entry under [attributes]: its cost, and how to make its levels."""

    bins: Bins | None = None
    edges: Annotated[list[Edge], Field(min_length=1, max_length=MAX_LEVELS)] | None = None
    closed: Literal["left", "right"] = "left"
    order: Annotated[list[Cells], Field(min_length=1)] | None = None
    categorical: bool = False
    date_format: Annotated[str, Field(pattern="%")] | None = None
    missing: Aside | None = None
    special: Annotated[list[Annotated[Special, _under("value")]], BeforeValidator(_listed)] = []
    price: Amount = 0.0
    monotone: Literal["up", "down"] | None = None
    min: Annotated[float, Field(lt=math.inf)] | None = None
    max: Annotated[float, Field(gt=-math.inf)] | None = None
    follows: dict[str, Finite] = {}

    @model_validator(mode="after")
    def _follower_has_no_cost(self) -> Self:
        if self.follows and (self.cost != costs.free() or self.has_aside_prices):
            raise ValueError("it follows other columns, and so has no cost of its own; put the cost on those")
        if 0 in self.follows.values():
            raise ValueError("it follows a column to the power 0, which is not to follow it; give a power such as -1")
        return self

    @model_validator(mode="after")
    def _limits_of_numbers(self) -> Self:
        if (self.min is not None or self.max is not None) and (self.has_categories or self.has_dates):
            raise ValueError("min and max are for numbers, and it holds categories or dates; leave them out")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("its min is above its max")
        return self

    @model_validator(mode="after")
    def _one_binning(self) -> Self:
        ways = [way for way in ("bins", "edges") if getattr(self, way)]
        if self.has_categories:
            ways.append("categories")
        if len(ways) > 1:
            raise ValueError(f"it has both {ways[0]} and {ways[1]}; keep one way to make its levels")
        if self.closed == "right" and self.has_categories:
            raise ValueError("it has both closed and categories; only bins have edges to close")
        if self.edges and self.has_dates and not all(isinstance(edge, datetime.date) for edge in self.edges):
            raise ValueError("it holds dates, so all its edges must be dates, as in [2024-01-01]")
        if self.edges and self.edges != sorted(set(self.edges)):
            raise ValueError("its edges must rise, without repeats")
        return self

    @property
    def has_categories(self) -> bool:
        return self.categorical or self.order is not None

    @property
    def cost_in_words(self) -> str:
        return f"follows {' and '.join(self.follows)}" if self.follows else str(self.cost)

    @property
    def has_aside_prices(self) -> bool:
        """Whether empty cells or a special code have a price of their own to enter or to leave."""
        asides = [each for each in (self.missing, *self.special) if each is not None]
        return any(each.enter is not None or each.leave is not None for each in asides)

    @property
    def has_dates(self) -> bool:
        return self.date_format is not None or any(isinstance(edge, datetime.date) for edge in self.edges or ())

    @property
    def needs_amounts(self) -> bool:
        """Whether its bins or its cost make no sense for codes without an order."""
        keys = (self.bins, self.edges, self.per_level, self.per_unit, self.min, self.max)
        return bool(self.follows) or any(each is not None for each in keys)


class MoneyColumn(_Section):
    """An amount that differs by row: a column times a factor."""

    column: str
    times: Annotated[Finite, Field(gt=0)] = 1.0


def _shape_of_money(given: object) -> str:
    """Tells pydantic which form is meant, so that a mistake is explained for that form alone."""
    if isinstance(given, MoneyColumn) or (isinstance(given, dict) and isinstance(given.get("column"), str)):
        return "by row"
    return "by attribute" if isinstance(given, dict) else "one number"


_ByRow: TypeAlias = Annotated[MoneyColumn, Tag("by row")]
_ByAttribute: TypeAlias = Annotated[dict[str, Amount | list[Amount]], Tag("by attribute")]
_MONEY = Discriminator(_shape_of_money, custom_error_type="money", custom_error_message=_MONEY_FORMS)
Profit: TypeAlias = Annotated[Annotated[Amount, Tag("one number")] | _ByRow | _ByAttribute, _MONEY]
GoodProfit: TypeAlias = Annotated[Annotated[Amount, Tag("one number")] | _ByRow, _MONEY]
Loss: TypeAlias = Annotated[Annotated[Finite, Field(gt=0), Tag("one number")] | _ByRow, _MONEY]


class CheckSpec(_Section):
    """An entry under [[checks]]."""

    name: Annotated[str, Field(min_length=1)]
    price: Amount
    attributes: Annotated[dict[str, CostSpec], Field(min_length=1)]
    catch: Annotated[float, Field(ge=0, le=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_check(cls, given: object) -> object:
        """Lets a `Check` stand for its keys."""
        if all(hasattr(given, name) for name in cls.model_fields):
            return built_in({name: getattr(given, name) for name in cls.model_fields})
        return given


class ScorecardSpec(_Section):
    """The section [scorecard]."""

    cutoff: Finite
    points: dict[str, dict[str, Finite] | list[Finite]]


class Scale(_Section):
    """What a fitted card's points mean: `points` stand for `odds` good to 1 bad, and `doubling` more double them."""

    points: Finite = 600
    odds: Annotated[Finite, Field(gt=0)] = 50
    doubling: Annotated[Finite, Field(ge=1, le=1000)] = 20

    @property
    def points_per_log_odds(self) -> float:
        return self.doubling / math.log(2)

    @property
    def points_at_even_odds(self) -> float:
        return self.points - self.points_per_log_odds * math.log(self.odds)


class Nouns(_Section):
    """What the reports call the things that are screened, and the two decisions."""

    one: str = "applicant"
    many: str = "applicants"
    approved: str = "approved"
    declined: str = "declined"


class FileSettings(_Section):
    """How to read a table, where that cannot be told from the file."""

    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    header: bool = True
    sheet: str | None = None
    skip_lines: Annotated[int, Field(ge=0, le=_MOST_SKIPPED_LINES)] = 0
