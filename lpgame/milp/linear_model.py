"""A labelled sparse program that maximises. Every solver and file format is fed from this."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.quantities import Booleans, Floats, Integers

Sense: TypeAlias = Literal["<=", "=", ">="]


@dataclass(frozen=True, eq=False)
class Block:
    """Variables or rows that share a name. Member n is indexed by `key[n]` of each of `keys`."""

    name: str
    keys: tuple[Integers, ...]
    positions: Integers

    def indices(self) -> list[tuple[int, ...]]:
        return list(zip(*(key.tolist() for key in self.keys), strict=True)) if self.keys else [()]


@dataclass(eq=False)
class LinearModel:
    """Variables are at least 0. Rows are built by adding terms to them."""

    variables: dict[str, Block] = field(default_factory=dict)
    constraints: dict[str, Block] = field(default_factory=dict)
    objective: Floats = field(default_factory=lambda: np.empty(0))
    upper: Floats = field(default_factory=lambda: np.empty(0))
    binary: Booleans = field(default_factory=lambda: np.empty(0, dtype=bool))
    senses: list[Sense] = field(default_factory=list)
    limits: Floats = field(default_factory=lambda: np.empty(0))
    _terms: list[tuple[Integers, Integers, Floats]] = field(default_factory=list)

    def add_variables(
        self,
        name: str,
        *keys: Integers,
        gain: ArrayLike = 0.0,
        upper: ArrayLike = np.inf,
        binary: bool = False,
    ) -> Integers:
        count = len(keys[0]) if keys else 1
        positions = np.arange(len(self.objective), len(self.objective) + count)
        self.variables[name] = Block(name, keys, positions)
        self.objective = np.concatenate([self.objective, np.full(count, gain)])
        self.upper = np.concatenate([self.upper, np.full(count, 1.0 if binary else upper)])
        self.binary = np.concatenate([self.binary, np.full(count, binary)])
        return positions

    def add_rows(self, name: str, *keys: Integers, sense: Sense, limit: ArrayLike = 0.0) -> Integers:
        count = len(keys[0]) if keys else 1
        positions = np.arange(len(self.limits), len(self.limits) + count)
        self.constraints[name] = Block(name, keys, positions)
        self.senses += [sense] * count
        self.limits = np.concatenate([self.limits, np.full(count, limit)])
        return positions

    def add_terms(self, rows: Integers, variables: Integers, coefficients: ArrayLike = 1.0) -> None:
        """Add `coefficients * variables` to `rows`, element by element. No pair may be given twice."""
        if len(rows) != len(variables):
            rows, variables = np.broadcast_arrays(rows, variables)
        self._terms.append((rows, variables, np.full(len(rows), coefficients, dtype=float)))

    def matrix(self) -> tuple[Integers, Integers, Floats]:
        """The coefficients by row: where each row starts, then the variables and their coefficients."""
        rows, variables, coefficients = (np.concatenate(part) for part in zip(*self._terms, strict=True))
        held = np.flatnonzero(coefficients)
        order = held[rows[held].argsort(kind="stable")]
        return (
            rows[order].searchsorted(np.arange(len(self.limits) + 1)),
            variables[order],
            coefficients[order],
        )

    def row_bounds(self) -> tuple[Floats, Floats]:
        senses = np.array(self.senses)
        return np.where(senses == "<=", -np.inf, self.limits), np.where(senses == ">=", np.inf, self.limits)

    def violation(self, values: Floats) -> float:
        """By how much `values` break the worst row, bound or binary."""
        starts, variables, coefficients = self.matrix()
        rows = np.repeat(np.arange(len(self.limits)), np.diff(starts))
        activity = np.bincount(rows, coefficients * values[variables], len(self.limits))
        lower, upper = self.row_bounds()
        fractions = np.abs(values - values.round())[self.binary]
        return float(np.concatenate([lower - activity, activity - upper, -values, fractions]).max())
