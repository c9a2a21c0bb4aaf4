"""A program as its user has changed it in Pyomo or PuLP, turned back into a linear model.

Solvers, files and checks all get that linear model, and never the user's own. So all see the same problem, and what
a bridge cannot carry over is refused once, for every route.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.solvers.files.names import MemberNames, added_names
from lpgame.solvers.linear_model import LinearModel, Product, Sense

_ADDED = -1  # the origin of a row that the user added


class Variable(NamedTuple):
    """A variable, by the name that its library gives it. `value` is None before a solve."""

    name: str
    lower: float
    upper: float
    is_whole: bool
    value: float | None


class Row(NamedTuple):
    """lower <= its terms and products <= upper. `position` is its place in the program, or None for a user's.

    A term is a column with its coefficient, and a product is two columns with theirs.
    """

    name: str
    position: int | None
    terms: list[tuple[int, float]]
    lower: float
    upper: float
    products: Sequence[tuple[int, int, float]] = ()


@dataclass(frozen=True)
class Contents:
    """What a bridge finds in a model. The program's variables are the first columns, in the program's order.

    `load` gives the model's variables a value for each column.
    """

    columns: list[Variable]
    rows: list[Row]
    objective: list[tuple[int, float]]
    constant: float
    minimises: bool
    load: Callable[[list[float]], None]


@dataclass(frozen=True)
class Extended:
    """The user's model, with the program's variables and rows first.

    `names` are for files, and `labels` are what the user knows the same variables and rows by. `origins` has each
    row's position in the program. `held` has each variable's value in the user's model, or NaN.
    """

    model: LinearModel
    names: MemberNames
    labels: MemberNames
    origins: Integers
    held: Floats
    load: Callable[[list[float]], None] | None

    @classmethod
    def by_nothing(cls, program: LinearModel, names: MemberNames, row_labels: list[str]) -> "Extended":
        """The program as it is, with no model to load values into."""
        labels = MemberNames(names.variables, row_labels)
        held = np.full(len(program.objective), np.nan)
        return cls(program, names, labels, np.arange(len(program.limits)), held, load=None)

    def has_objective_of(self, program: LinearModel) -> bool:
        """Whether the model still seeks what the program does."""
        own, added = np.split(self.model.objective, [len(program.objective)])
        return np.array_equal(own, program.objective) and not added.any()

    def has_rows_of(self, program: LinearModel) -> bool:
        """Whether the program's rows that are still active are unedited, and none of its bounds is wider."""
        model, size = self.model, len(program.objective)
        kept = np.flatnonzero(self.origins != _ADDED)
        origins = self.origins[kept]
        # Two linear functions that agree at a random point are the same.
        point = np.random.default_rng(0).random(len(model.objective))
        mine = [model.activity(point), *model.row_bounds()]
        original = [program.activity(point), *program.row_bounds()]
        is_within_bounds = (model.lower[:size] >= program.lower) & (model.upper[:size] <= program.upper)
        is_same = np.allclose(np.array(mine)[:, kept], np.array(original)[:, origins], rtol=1e-12, atol=1e-12)
        return is_same and bool(is_within_bounds.all())


def interval(lower: float | None, upper: float | None) -> tuple[float, float]:
    """Two bounds as numbers. The libraries have None for an open side."""
    return -math.inf if lower is None else float(lower), math.inf if upper is None else float(upper)


def extended(contents: Contents, own: MemberNames, row_labels: list[str]) -> Extended:
    """The contents as a linear model. The program's variables and rows keep their `own` names, and their labels."""
    columns, objective = list(contents.columns), list(contents.objective)
    if contents.constant:  # some formats and readers drop a constant from the objective
        objective.append((len(columns), contents.constant))
        columns.append(Variable("constant", 1.0, 1.0, is_whole=False, value=1.0))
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
    model.products = [Product(number, *product) for number, row in enumerate(sources) for product in row.products]

    labels = MemberNames(
        variables=[column.name for column in columns],
        rows=[row.name if row.position is None else row_labels[row.position] for row in sources],
    )
    origins = np.array([_ADDED if row.position is None else row.position for row in sources], dtype=np.intp)
    held = np.array([math.nan if column.value is None else column.value for column in columns], dtype=float)
    return Extended(model, _names(columns, sources, own), labels, origins, held, contents.load)


def _add_columns(model: LinearModel, columns: Sequence[Variable]) -> None:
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


def _names(columns: Sequence[Variable], sources: Sequence[Row], own: MemberNames) -> MemberNames:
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
