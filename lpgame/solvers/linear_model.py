"""A labelled sparse program that maximises. Every solver and file format is fed from this.

Its rows are linear, except that those of the whole game also hold products of two variables.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers

Sense: TypeAlias = Literal["<=", "=", ">="]


@dataclass(frozen=True, eq=False)
class Block:
    """Variables or rows that share a name, such as all of `flow[i, j]`.

    `keys` has one array for each index. Member n has the index `(keys[0][n], keys[1][n], ...)`, and is number
    `positions[n]` among the model's variables or rows. A block without keys has a single member.
    Where several attributes each have a block of this name, `owner` says whose it is.
    """

    name: str
    keys: tuple[Integers, ...]
    positions: Integers
    owner: str | None = None

    def indices(self) -> list[tuple[int, ...]]:
        """The index of each member."""
        if not self.keys:
            return [()]
        return list(zip(*(key.tolist() for key in self.keys), strict=True))


def subscript(index: tuple[Hashable, ...]) -> Hashable:
    """An index as users write it: a single one is not wrapped in a tuple."""
    return index[0] if len(index) == 1 else index


class Terms(NamedTuple):
    """Entries of the matrix: in row `rows[n]`, variable `variables[n]` has the coefficient `coefficients[n]`."""

    rows: Integers
    variables: Integers
    coefficients: Floats


class Product(NamedTuple):
    """A row holds `coefficient` times the variables `first` and `second`."""

    row: int
    first: int
    second: int
    coefficient: float


class SparseRows(NamedTuple):
    """A matrix as compressed sparse rows: the entries of row r lie from `starts[r]` up to `starts[r + 1]`."""

    starts: Integers
    variables: Integers
    coefficients: Floats


@dataclass(eq=False)
class LinearModel:
    """Maximise `objective @ x` over `lower` <= x <= `upper`, with each row held to its limit in its sense.

    Add the variables and the rows in blocks, and then fill the rows with `add_terms`. Variables that are `whole` are
    integers, and the `binary` ones are among them. A model that `is_cost` is shown to users as the minimum of a cost,
    which is the negative of its objective.
    """

    variables: dict[str, Block] = field(default_factory=dict)
    constraints: dict[str, Block] = field(default_factory=dict)
    objective: Floats = field(default_factory=lambda: np.empty(0))
    lower: Floats = field(default_factory=lambda: np.empty(0))  # 0, except where a user has changed the model
    upper: Floats = field(default_factory=lambda: np.empty(0))
    binary: Booleans = field(default_factory=lambda: np.empty(0, dtype=bool))
    whole: Booleans = field(default_factory=lambda: np.empty(0, dtype=bool))
    is_cost: bool = False
    senses: list[Sense] = field(default_factory=list)
    limits: Floats = field(default_factory=lambda: np.empty(0))
    products: list[Product] = field(default_factory=list)
    _terms: list[Terms] = field(default_factory=list)

    @property
    def objective_name(self) -> str:
        """What users know the objective as."""
        return "cost" if self.is_cost else "gain"

    @property
    def stated_objective(self) -> Floats:
        """The coefficients that users see: of the cost to minimise, or of the gain to maximise."""
        return 0.0 - self.objective if self.is_cost else self.objective + 0.0  # neither leaves a -0.0

    def add_variables(
        self,
        name: str,
        *keys: Integers,
        gain: ArrayLike = 0.0,
        upper: ArrayLike = np.inf,
        binary: bool = False,
        whole: bool = False,
    ) -> Integers:
        """Add a block of variables, whose coefficients in the objective are `gain`, and return their positions."""
        count = len(keys[0]) if keys else 1
        positions = np.arange(len(self.objective), len(self.objective) + count)
        self.variables[name] = Block(name, keys, positions)
        self.objective = np.concatenate([self.objective, np.full(count, gain)])
        self.lower = np.concatenate([self.lower, np.zeros(count)])
        self.upper = np.concatenate([self.upper, np.full(count, 1.0 if binary else upper)])
        self.binary = np.concatenate([self.binary, np.full(count, binary)])
        self.whole = np.concatenate([self.whole, np.full(count, binary or whole)])
        return positions

    def add_rows(self, name: str, *keys: Integers, sense: Sense, limit: ArrayLike = 0.0) -> Integers:
        """Add a block of empty rows, whose right-hand sides are `limit`, and return their positions."""
        count = len(keys[0]) if keys else 1
        positions = np.arange(len(self.limits), len(self.limits) + count)
        self.constraints[name] = Block(name, keys, positions)
        self.senses += [sense] * count
        self.limits = np.concatenate([self.limits, np.full(count, limit)])
        return positions

    def add_terms(self, rows: Integers, variables: Integers, coefficients: ArrayLike = 1.0) -> None:
        """Add `coefficients * variables` to `rows`, element by element. A row may be given each variable only once."""
        if len(rows) != len(variables):
            rows, variables = np.broadcast_arrays(rows, variables)
        self._terms.append(Terms(rows, variables, np.full(len(rows), coefficients, dtype=float)))

    def include(self, part: "LinearModel", owner: str) -> dict[str, Integers]:
        """Add all of a linear model, as the blocks of an `owner`. Return where each block of its variables now is."""
        first_variable, first_row = len(self.objective), len(self.limits)
        for blocks, added, first in (
            (self.variables, part.variables, first_variable),
            (self.constraints, part.constraints, first_row),
        ):
            for name, block in added.items():
                blocks[f"{owner}.{name}"] = replace(block, positions=block.positions + first, owner=owner)
        for name in ("objective", "lower", "upper", "binary", "whole", "limits"):
            setattr(self, name, np.concatenate([getattr(self, name), getattr(part, name)]))
        self.senses += part.senses
        rows, variables, coefficients = part.terms()
        self.add_terms(rows + first_row, variables + first_variable, coefficients)
        return {name: block.positions + first_variable for name, block in part.variables.items()}

    def refuse_products(self, taker: str) -> None:
        """Say that a solver or a format which takes only linear rows cannot take this model, if so."""
        if self.products:
            raise LpgameError(
                f"{taker} takes only linear rows, and the whole game multiplies the attributes' shares. "
                'Use the solver "scip" or "gurobi", Pyomo, or an LP file. '
                "With HiGHS alone, call solve(game), or formulate(game, name) for one attribute."
            )

    def tangent_at(self, values: Floats) -> "LinearModel":
        """The linear model in which each product is replaced by its tangent plane at `values`."""
        rows, first, second, coefficients = self._product_columns()
        count, size = len(self.limits), len(self.objective)
        slopes = Terms(
            np.tile(rows, 2), np.append(first, second), np.tile(coefficients, 2) * values[np.append(second, first)]
        )
        all_rows, variables, all_coefficients = map(np.concatenate, zip(self.terms(), slopes, strict=True))
        entries, entry = np.unique(all_rows * size + variables, return_inverse=True)  # a row may hold each only once
        terms = Terms(*np.divmod(entries, size), np.bincount(entry, all_coefficients).astype(float))
        limits = self.limits + np.bincount(rows, coefficients * values[first] * values[second], count)
        return replace(self, limits=limits, products=[], _terms=[terms])

    def _product_columns(self) -> tuple[Integers, Integers, Integers, Floats]:
        table = np.array(self.products, dtype=float).reshape(-1, 4)
        rows, first, second = table[:, :3].T.astype(np.intp)
        return rows, first, second, table[:, 3]

    def products_by_row(self) -> dict[int, list[Product]]:
        """The products of each row that has any."""
        by_row: dict[int, list[Product]] = {}
        for product in self.products:
            by_row.setdefault(product.row, []).append(product)
        return by_row

    def matrix(self) -> SparseRows:
        """The coefficients that are not 0. Within a row they keep the order in which they were added."""
        no_terms = Terms(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty(0))
        rows, variables, coefficients = map(np.concatenate, zip(no_terms, *self._terms, strict=True))
        nonzero = np.flatnonzero(coefficients)
        order = nonzero[rows[nonzero].argsort(kind="stable")]
        starts = rows[order].searchsorted(np.arange(len(self.limits) + 1))
        return SparseRows(starts, variables[order], coefficients[order])

    def terms_by_row(self) -> list[list[tuple[int, float]]]:
        """For each row, its variables with their coefficients, as Python's own numbers.

        Neither the libraries nor LP files take a row without a variable, so an empty one gets 0 times the first.
        """
        matrix = self.matrix()
        terms = list(zip(matrix.variables.tolist(), matrix.coefficients.tolist(), strict=True))
        return [terms[start:end] or [(0, 0.0)] for start, end in pairwise(matrix.starts.tolist())]

    def row_bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest value that each row may take."""
        senses = np.array(self.senses)
        lower = np.where(senses == "<=", -np.inf, self.limits)
        upper = np.where(senses == ">=", np.inf, self.limits)
        return lower, upper

    def terms(self) -> Terms:
        """The coefficients that are not 0, row by row."""
        matrix = self.matrix()
        return Terms(np.repeat(np.arange(len(self.limits)), np.diff(matrix.starts)), *matrix[1:])

    def activity(self, values: Floats) -> Floats:
        """The value of each row's left side."""
        rows, variables, coefficients = self.terms()
        linear = np.bincount(rows, coefficients * values[variables], len(self.limits)).astype(float)
        rows, first, second, coefficients = self._product_columns()
        return np.asarray(linear + np.bincount(rows, coefficients * values[first] * values[second], len(self.limits)))

    def row_sizes(self, values: Floats) -> Floats:
        """The yardstick for each row's tolerance: 1, or its greatest coefficient if that is less, plus its terms.

        Integers add nothing, as they are exact. So a big M does not widen a tolerance.
        """
        rows, variables, coefficients = self.terms()
        greatest = np.zeros(len(self.limits))
        np.maximum.at(greatest, rows, np.abs(coefficients))
        product_rows, _, _, product_coefficients = self._product_columns()
        np.maximum.at(greatest, product_rows, np.abs(product_coefficients))
        amounts = np.where(self.whole, 0.0, np.nan_to_num(values))
        sums = np.bincount(rows, np.abs(coefficients * amounts[variables]), len(self.limits))
        return np.asarray(np.where(greatest > 0, np.minimum(greatest, 1.0), 1.0) + sums)

    def normalised(self, values: Floats) -> "LinearModel":
        """The same model with each row divided by its size at `values`, since solvers' tolerances are absolute."""
        sizes = self.row_sizes(values)
        rows, variables, coefficients = self.terms()
        terms = Terms(rows, variables, coefficients / sizes[rows])
        products = [each._replace(coefficient=each.coefficient / float(sizes[each.row])) for each in self.products]
        return replace(self, limits=self.limits / sizes, products=products, _terms=[terms])

    def broken(self, values: Floats, tolerance: float) -> tuple[Integers, Integers]:
        """The rows that `values` break, and the variables that are out of bounds or not whole. NaN breaks nothing."""
        activity = self.activity(values)
        lower, upper = self.row_bounds()
        row_excess = np.maximum(lower - activity, activity - upper) / self.row_sizes(values)
        bound_excess = np.maximum(self.lower - values, values - self.upper) / np.maximum(np.abs(values), 1.0)
        is_fraction = self.whole & (values % 1 > 0)
        return np.flatnonzero(row_excess > tolerance), np.flatnonzero((bound_excess > tolerance) | is_fraction)
