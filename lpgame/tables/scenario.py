"""A scenario: which columns of a table count, what each costs to fake, and the stakes."""

import contextlib
import datetime
import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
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
    ValidationError,
    model_validator,
)

from lpgame.model import costs
from lpgame.model.attribute import MAX_LEVELS
from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.game import MAX_ATTRIBUTES
from lpgame.model.stakes import STAKE_NAMES, Pay, Stakes
from lpgame.tables.mistakes import explain

FORMAT_VERSION = 1
DEFAULT_BINS = 10  # deciles, as in the paper and in most scorecards
_MOST_SKIPPED_LINES = 10**9  # pyarrow counts them in 32 bits

MONEY_OF_BAD_ROWS = ("profit", "miss_cost")
MONEY_OF_GOOD_ROWS = ("good_profit", "false_alarm_cost")

_MONEY_FORMS = 'Give a number, or a column as in { column = "amount", times = 0.8 }'
_SAVE_AS_UTF8 = "Save it as UTF-8. A redirect in Windows PowerShell writes UTF-16, so use lpgame init --out FILE."


def _listed(value: object) -> object:
    """Lets `x` stand for `[x]`."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _under(key: str) -> BeforeValidator:
    """Lets `x` stand for `{key = x}`."""
    return BeforeValidator(lambda value: value if isinstance(value, dict | BaseModel) else {key: value})


def _built_in(value: Any) -> Any:
    """Values of numpy and pandas as the built-in ones that a TOML file would give."""
    if isinstance(value, Mapping):
        return {_built_in(name): _built_in(each) for name, each in value.items()}
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return _built_in(value.to_numpy())
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_built_in(each) for each in value]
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
    def has_dates(self) -> bool:
        return self.date_format is not None or any(isinstance(edge, datetime.date) for edge in self.edges or ())

    @property
    def needs_amounts(self) -> bool:
        """Whether its bins or its cost make no sense for codes without an order."""
        return any(each is not None for each in (self.bins, self.edges, self.per_level, self.per_unit))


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
            return _built_in({name: getattr(given, name) for name in cls.model_fields})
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


class Scenario(FileSettings):
    """Which columns of a table count, what each costs to fake, and what is at stake.

    Read one from a TOML file with `Scenario.read`, or give the same keys as arguments.

    Parameters
    ----------
    label : str
        The column of outcomes.
    bad : value or list
        The labels of bad rows.
    good : value or list, optional
        The labels of good rows. Rows with any other label are then left out and counted. By default, every other
        outcome is good.
    attributes : dict
        For each column that counts, its cost and its levels, as in ``{"per_level": 500, "edges": [660, 700]}``.
        A `Cost` may stand for the keys, and ``{}`` is free to fake. docs/scenarios.md lists the keys.
    profit : float or dict
        What a bad applicant gains by passing, or each attribute's part of that. Like the three amounts below, it may
        also be a column times a factor, as in ``{"column": "loan_amnt", "times": 0.8}``.
    weight : str, optional
        The column that says how many applicants each row stands for.
    group : str, optional
        The column that says who is who, such as a customer's number. Rows with the same value stay in one fold, and
        count as one applicant in the margin of a saving. By default that is done for rows that are plainly copies.
    bad_share : float, optional
        The share of bad among all who apply. By default it is the table's.
    miss_cost, false_alarm_cost : float or dict, default 1
        What approving a bad applicant, and declining a good one, cost the defender.
    margin : float, default 0
        Lowers the classifier's threshold by this share, so that ties are blocked.
    strategic_share : float, default 1
        The share of the bad applicants who fake where it pays.
    pay : {"always", "on_pass"}, default "always"
        Whether every move is paid for, or its cost comes off the profit of an object that passes.
    good_strategic_share : float, default 0
        The share of the good applicants that game a card where it pays. In the paper's game they stay put.
    good_profit : float or dict, optional
        What approval is worth to a good applicant.
    bins : int, default 10
        The number of bins for a column of numbers or dates that gives none of its own.
    checks : list of Check or dict, optional
        What could be verified, each with a `name`, a `price`, the new costs of its `attributes`, and maybe a `catch`.
    budget : float, optional
        The most that the checks may cost for each applicant.
    scorecard : dict, optional
        The score in production, as the `points` and the `cutoff` of a `Scorecard`.
    scale : dict, default {"points": 600, "odds": 50, "doubling": 20}
        What a fitted card's points mean: a score of `points` stands for `odds` good to 1 bad, and `doubling` more
        points double the odds.
    title, currency : str, optional
        What the reports are called, and the sign or code of their money, such as "$" or "CHF".
    nouns : dict, optional
        The reports' words for `one` and `many` of what is screened, and for being `approved` and `declined`.
    separator : str, optional
        The character between the cells of a text file, if it is no comma, semicolon, tab or bar.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are written as text, if the table does not show it.
    encoding : str, default "utf-8"
        The encoding of a text file.
    header : bool, default True
        Whether the file names its columns. If not, they are `column_1`, `column_2` and so on.
    sheet : str, optional
        The sheet of an Excel file. By default it is the first.
    skip_lines : int, default 0
        Lines to skip before looking for the header.
    version : int, default 1
        The version of the format.

    Raises
    ------
    LpgameError
        If a key is unknown or missing, or has a value that it cannot take.

    Examples
    --------
    >>> import lpgame as lg
    >>> scenario = lg.Scenario(label="status", bad="default", profit=9000, attributes={"income": {"flat": 50}})
    >>> print(scenario.attributes["income"].cost)
    50 a change
    """

    version: Annotated[int, Field(ge=1)] = FORMAT_VERSION
    label: str
    bad: Cells
    good: Cells | None = None
    weight: str | None = None
    group: str | None = None
    profit: Profit
    bad_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    miss_cost: Loss = Stakes.miss_cost
    false_alarm_cost: Loss = Stakes.false_alarm_cost
    margin: Annotated[float, Field(ge=0, lt=1)] = Stakes.margin
    strategic_share: Annotated[float, Field(gt=0, le=1)] = Stakes.strategic_share
    pay: Pay = Stakes.pay
    good_strategic_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    good_profit: GoodProfit | None = None
    bins: Bins = DEFAULT_BINS
    attributes: Annotated[dict[str, AttributeSpec], Field(min_length=1, max_length=MAX_ATTRIBUTES)]
    checks: list[CheckSpec] = []
    budget: Amount | None = None
    scorecard: ScorecardSpec | None = None
    scale: Scale = Scale()
    title: str | None = None
    currency: str = ""
    nouns: Nouns = Nouns()

    def __init__(self, /, **settings: Any) -> None:
        version = settings.get("version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise LpgameError(
                f"The scenario has version {version}; this lpgame reads {FORMAT_VERSION}. Upgrade lpgame."
            )
        try:
            super().__init__(**_built_in(settings))
        except ValidationError as error:
            raise LpgameError(explain(error, Scenario)) from None
        if self.good_strategic_share and self.good_profit is None:
            raise LpgameError("good_strategic_share needs good_profit: what approval is worth to a good applicant.")
        if isinstance(self.profit, dict):
            self._check_names("profit", self.profit)
        for check in self.checks:
            self._check_names(f"The check {check.name!r}", check.attributes)

    def _check_names(self, where: str, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.attributes:
                advice = suggestion(name, self.attributes)
                raise LpgameError(f"{where} names {name!r}, which is not under [attributes]. {advice}")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Scenario":
        """Read a scenario from a TOML file.

        Parameters
        ----------
        path : str or path
            A file in UTF-8, such as `lpgame init` writes.

        Returns
        -------
        Scenario
            The scenario.

        Raises
        ------
        LpgameError
            If the file cannot be read, is of a later version, or has a mistake. The message names the key.
        """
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
        """Make a copy with some keys replaced.

        Parameters
        ----------
        **settings
            Any of the arguments of `Scenario`.

        Returns
        -------
        Scenario
            The copy.

        Raises
        ------
        LpgameError
            If the new keys do not make a valid scenario.
        """
        return Scenario(**{**self.model_dump(exclude_unset=True), **settings})

    @property
    def listed_labels(self) -> list[Cell]:
        """The labels under `bad` and under `good`."""
        return [*self.bad, *(self.good or [])]

    @property
    def money_columns(self) -> dict[str, MoneyColumn]:
        """The amounts that differ by row, by their keys."""
        amounts = {name: getattr(self, name) for name in (*MONEY_OF_BAD_ROWS, *MONEY_OF_GOOD_ROWS)}
        return {name: amount for name, amount in amounts.items() if isinstance(amount, MoneyColumn)}

    @property
    def columns(self) -> list[str]:
        """The columns that a table must have besides the label."""
        names = [*self.attributes, *(amount.column for amount in self.money_columns.values())]
        names += [name for name in (self.weight, self.group) if name is not None]
        return list(dict.fromkeys(names))


def stakes_of(scenario: Scenario, observed_bad_share: float, class_means: Mapping[str, float]) -> Stakes:
    """The stakes of a game on a table, which gives the means of its money columns and, if needed, the bad share."""
    given: dict[str, Any] = {name: class_means.get(name, getattr(scenario, name)) for name in STAKE_NAMES}
    given["bad_share"] = scenario.bad_share or observed_bad_share
    return Stakes(**given)
