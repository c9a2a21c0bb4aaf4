"""A program as its user has changed it in Pyomo or PuLP, turned back into a linear model for files and for HiGHS."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lpgame.milp.files.names import MemberNames, added_names
from lpgame.milp.linear_model import LinearModel, Sense


class Column(NamedTuple):
    """A variable, by the name that its library gives it. `value` is None before a solve."""

    name: str
    lower: float
    upper: float
    is_whole: bool
    value: float | None


class Row(NamedTuple):
    """lower <= sum of coefficient * column <= upper. `position` is its place in the program, or None for a user's."""

    name: str
    position: int | None
    terms: list[tuple[int, float]]
    lower: float
    upper: float


@dataclass(frozen=True)
class Contents:
    """What a bridge finds in a model. The program's variables are the first columns, in the program's order."""

    columns: list[Column]
    rows: list[Row]
    objective: list[tuple[int, float]]
    constant: float
    minimises: bool


@dataclass(frozen=True)
class Extended:
    """The user's model, with the program's variables and rows first.

    `sources` has the user's row for each row of `model`. A range is the source of two.
    `held` has each variable's value in the user's model, or NaN.
    """

    model: LinearModel
    names: MemberNames
    sources: list[Row]
    held: list[float]


def interval(lower: float | None, upper: float | None) -> tuple[float, float]:
    """Two bounds as numbers. The libraries have None for an open side."""
    return -math.inf if lower is None else float(lower), math.inf if upper is None else float(upper)


def extended(contents: Contents, own: MemberNames) -> Extended:
    """The contents as a linear model. `own` has the names of the program's variables and rows, which are kept."""
    columns, objective = list(contents.columns), list(contents.objective)
    if contents.constant:  # some formats and readers drop a constant from the objective
        objective.append((len(columns), contents.constant))
        columns.append(Column("constant", 1.0, 1.0, is_whole=False, value=1.0))
    model = LinearModel(is_cost=contents.minimises)
    _add_columns(model, columns)
    for position, coefficient in objective:
        model.objective[position] += -coefficient if contents.minimises else coefficient

    rows = sorted(contents.rows, key=lambda row: math.inf if row.position is None else row.position)
    sides = [(row, sense, limit) for row in rows for sense, limit in _sides(row)]
    sources = [row for row, _, _ in sides]
    model.add_rows("rows", np.arange(len(sides)), sense="=", limit=[limit for _, _, limit in sides])
    model.senses = [sense for _, sense, _ in sides]
    entries = np.array([(number, *term) for number, row in enumerate(sources) for term in row.terms]).reshape(-1, 3)
    model.add_terms(entries[:, 0].astype(int), entries[:, 1].astype(int), entries[:, 2])

    held = [math.nan if column.value is None else column.value for column in columns]
    return Extended(model, _names(columns, sources, own), sources, held)


def _add_columns(model: LinearModel, columns: Sequence[Column]) -> None:
    lower, upper = np.array([column.lower for column in columns]), np.array([column.upper for column in columns])
    model.add_variables("columns", np.arange(len(columns)))
    whole = model.whole = np.array([column.is_whole for column in columns], dtype=bool)
    # glpsol refuses an integer whose bounds are fractions.
    model.lower = np.where(whole, np.ceil(lower), lower)
    model.upper = np.where(whole, np.floor(upper), upper)
    model.binary = model.whole & (model.lower == 0) & (model.upper == 1)


def _sides(row: Row) -> list[tuple[Sense, float]]:
    """The row's senses with their limits: two for a range, which LP files cannot all hold as one row."""
    if row.lower == row.upper:
        return [("=", row.upper)]
    sides: list[tuple[Sense, float]] = [(">=", row.lower), ("<=", row.upper)]
    return [(sense, limit) for sense, limit in sides if math.isfinite(limit)]


def _names(columns: Sequence[Column], sources: Sequence[Row], own: MemberNames) -> MemberNames:
    """The program's own names where it has them, and safe ones for the rest."""
    added = [column.name for column in columns[len(own.variables) :]]
    # Variables and rows are named together, as some solution files list both alike.
    spare = added_names([*added, *(row.name for row in sources)])
    unused = dict(enumerate(own.rows))
    rows = [
        name if row.position is None else unused.pop(row.position, name)
        for row, name in zip(sources, spare[len(added) :], strict=True)
    ]
    return MemberNames(variables=[*own.variables, *spare[: len(added)]], rows=rows)
