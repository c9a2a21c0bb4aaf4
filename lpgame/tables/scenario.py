"""A scenario: which columns of a table count, what each costs to fake, and the stakes."""

import os
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.game import MAX_ATTRIBUTES
from lpgame.model.group import group_name
from lpgame.model.stakes import STAKE_NAMES, Pay, Stakes
from lpgame.tables.mistakes import explain
from lpgame.tables.sections import (
    Amount,
    AttributeSpec,
    Bins,
    Cell,
    Cells,
    CheckSpec,
    FileSettings,
    GoodProfit,
    Loss,
    MoneyColumn,
    Nouns,
    Profit,
    Scale,
    ScorecardSpec,
    built_in,
)

FORMAT_VERSION = 1
DEFAULT_BINS = 10  # deciles, as in the paper and in most scorecards

MONEY_OF_BAD_ROWS = ("profit", "miss_cost")
MONEY_OF_GOOD_ROWS = ("good_profit", "false_alarm_cost")

_SAVE_AS_UTF8 = "Save it as UTF-8. A redirect in Windows PowerShell writes UTF-16, so use lpgame init --out FILE."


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
    together : list of list of str, optional
        Columns that are faked together: a liar can show only those combinations of their levels that a row has.
        In the paper's game each list is one attribute.
    profit : float or dict
        What a bad applicant gains by passing, or each attribute's part of that. Like the three amounts below, it may
        also be a column times a factor, as in ``{"column": "loan_amnt", "times": 0.8}``.
    weight : str, optional
        A column of sampling weights, such as 20 where one applicant in twenty was kept. They add no evidence.
    count : str, optional
        A column that says how many observed applicants each row is. All results are those of the repeated rows.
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
    count: str | None = None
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
    together: list[Annotated[list[str], Field(min_length=2)]] = Field(default_factory=list)
    checks: list[CheckSpec] = Field(default_factory=list)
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
            super().__init__(**built_in(settings))
        except ValidationError as error:
            raise LpgameError(explain(error, Scenario)) from None
        if self.good_strategic_share and self.good_profit is None:
            raise LpgameError("good_strategic_share needs good_profit: what approval is worth to a good applicant.")
        if isinstance(self.profit, dict):
            self._check_names("profit", self.profit)
        for check in self.checks:
            self._check_names(f"The check {check.name!r}", check.attributes)
        self._check_groups()

    def _check_groups(self) -> None:
        listed = [name for names in self.together for name in names]
        self._check_names("together", listed)
        for name, count in Counter(listed).items():
            if count > 1:
                raise LpgameError(f"together has {name!r} twice. Put all columns that go with it into one list.")
        for name, spec in self.attributes.items():
            self._check_names(f"The follows of {name!r}", spec.follows)
            for driver in spec.follows:
                if self.attributes[driver].follows:
                    raise LpgameError(
                        f"{name!r} follows {driver!r}, which follows a column itself. Name only stated columns."
                    )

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

    @cached_property
    def ratios(self) -> list[tuple[str, ...]]:
        """The sets of columns that `follows` links: those that are computed, with those that they are computed from."""
        links = [[name, *spec.follows] for name, spec in self.attributes.items() if spec.follows]
        return linked(self.attributes, links)

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        """The sets of columns that `together` or `follows` links. Each is one attribute of the paper's game."""
        return linked(self.attributes, [*self.together, *self.ratios])

    @cached_property
    def columns_by_attribute(self) -> dict[str, tuple[str, ...]]:
        """The attributes of the paper's game, each with its columns. A group stands where its first column does."""
        group_of = {name: group for group in self.groups for name in group}
        each_column = (group_of.get(name, (name,)) for name in self.attributes)
        return {group_name(columns): columns for columns in each_column}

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
        names += [name for name in (self.weight, self.count, self.group) if name is not None]
        return list(dict.fromkeys(names))


def linked(names: Iterable[str], links: Iterable[Iterable[str]]) -> list[tuple[str, ...]]:
    """The sets of names that these links join, directly or through others. All keep the order of the `names`."""
    set_of: dict[str, set[str]] = {}
    for link in links:
        joined = set().union(*(set_of.get(name, {name}) for name in link))
        set_of |= dict.fromkeys(joined, joined)
    in_order = [name for name in names if name in set_of]
    return list(dict.fromkeys(tuple(each for each in in_order if each in set_of[name]) for name in in_order))


def stakes_of(scenario: Scenario, observed_bad_share: float, class_means: Mapping[str, float]) -> Stakes:
    """The stakes of a game on a table, which gives the means of its money columns and, if needed, the bad share."""
    given: dict[str, Any] = {name: class_means.get(name, getattr(scenario, name)) for name in STAKE_NAMES}
    given["bad_share"] = scenario.bad_share or observed_bad_share
    return Stakes(**given)
