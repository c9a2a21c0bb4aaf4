"""Reads all that a user's Pyomo model holds, or refuses the component that it cannot carry over."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept
from pyomo.gdp import Disjunct, Disjunction, GDP_Error
from pyomo.repn import generate_standard_repn

from lpgame.model.errors import LpgameError
from lpgame.solvers.extended import Contents, Row, Variable, interval
from lpgame.solvers.linear_model import LinearModel, subscript
from lpgame.solvers.pyomo_bridge import home_of, variables_of

# The kinds of component that can be carried over, once Pyomo has made disjunctions and logic linear. Any other is
# refused, so that none is dropped without a word.
_LINEAR = {"Var", "Constraint", "Objective", "Expression", "Block"}
_DATA = {"Param", "Set", "RangeSet", "SetOf", "Suffix", "BuildAction", "BuildCheck", "BooleanVar"}
_CURE = "Write it with linear constraints and binaries, or as a Disjunction."


def contents(model: Any, linear: LinearModel) -> Contents:
    """All that is active in the model, with what the user has added or changed.

    If the model has become a block of a larger one, that is read too.
    """
    variables_of(model, linear)
    logic = [each.name for each in model.model().component_objects((pyo.LogicalConstraint, Disjunction), active=True)]
    originals: dict[int, Any] = {}
    if logic:
        model, originals = _linear_copy(model, " or ".join(logic))
    variables, root = variables_of(model, linear), model.model()
    _refuse_unknown_kinds(root)
    objectives = list(root.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise LpgameError(f"The model has {len(objectives)} active objectives, and needs exactly one.")

    numbers = {id(variable): number for number, variable in enumerate(variables)}

    def number_of(variable: Any, name: str) -> int:
        """A variable of the user's gets the next number when it first appears, here in the row of this name."""
        if id(variable) not in numbers:
            if variable.model() is not root:
                raise LpgameError(f"{name} uses {variable.name} of another model. Use this model's own.")
            numbers[id(variable)] = len(variables)
            variables.append(variable)
        return numbers[id(variable)]

    def row_of(name: str, body: Any, lower: float, upper: float, *, takes_products: bool) -> Row:
        parts = generate_standard_repn(body, quadratic=takes_products)
        if parts.nonlinear_expr is not None:
            raise LpgameError(f"{name} is not linear. {_CURE}")
        terms = [
            (number_of(each, name), float(factor))
            for each, factor in zip(parts.linear_vars, parts.linear_coefs, strict=True)
        ]
        products = [
            (number_of(first, name), number_of(second, name), float(factor))
            for (first, second), factor in zip(parts.quadratic_vars, parts.quadratic_coefs, strict=True)
        ]
        return Row(name, None, terms, lower - float(parts.constant), upper - float(parts.constant), products)

    rows: list[Row] = []
    positions = _row_positions(model, linear)
    with _unfixed(variables):
        for constraint in root.component_data_objects(pyo.Constraint, active=True):
            is_generated = bool(logic) and id(constraint) not in originals
            name = " or ".join(logic) if is_generated else constraint.name
            # Only a program that has products of its own goes to solvers that take them.
            row = row_of(
                name, constraint.body, *interval(constraint.lb, constraint.ub), takes_products=bool(linear.products)
            )
            rows.append(row._replace(position=positions.get(id(constraint))))
        objective = row_of(objectives[0].name, objectives[0].expr, 0.0, 0.0, takes_products=False)
    users_own = [originals.get(id(variable), variable) for variable in variables]
    columns = list(map(_column, variables, users_own))
    return Contents(
        columns, rows, objective.terms, -objective.upper, objectives[0].is_minimizing(), partial(_load, users_own)
    )


def symbols(model: Any, labels: list[str]) -> list[dict[str, int]]:
    """For each file that Pyomo wrote from the model: the names that it gave to these variables, with their numbers."""
    numbers = {label: number for number, label in enumerate(labels)}
    return [
        {symbol: numbers[each.name] for symbol, each in file.bySymbol.items() if each.name in numbers}
        for file in model.model().solutions.symbol_map.values()
    ]


def _refuse_unknown_kinds(model: Any) -> None:
    for component in model.component_objects(active=True):
        kind = component.ctype.__name__
        if kind == "Suffix" and component.local_name == "sosno":  # some solvers take this for a special ordered set
            kind = "SOSConstraint"
        if kind not in _LINEAR | _DATA:
            raise LpgameError(f"{component.name} is not linear: lpgame cannot carry over a {kind}. {_CURE}")


def _linear_copy(model: Any, name: str) -> tuple[Any, dict[int, Any]]:
    """A copy with big-M rows in place of its logic, and the original of each of its variables and rows, by `id`."""

    def members(block: Any) -> list[Any]:
        kinds = (pyo.Var, pyo.BooleanVar, pyo.Constraint)
        return list(block.component_data_objects(kinds, descend_into=(pyo.Block, Disjunct)))

    root = model.model()
    copy = root.clone()
    pairs = list(zip(members(copy), members(root), strict=True))
    try:
        with LoggingIntercept(io.StringIO(), "pyomo"):
            pyo.TransformationFactory("contrib.logical_to_disjunctive").apply_to(copy)
            pyo.TransformationFactory("gdp.bigm").apply_to(copy)
    except (GDP_Error, ValueError) as error:
        raise LpgameError(f"Pyomo cannot make {name} linear. Do all its variables have bounds? {error}") from None
    originals = {id(copied): original for copied, original in pairs}
    for copied, original in pairs:
        if copied.ctype is pyo.BooleanVar:
            originals.setdefault(id(copied.get_associated_binary()), original)
    return copy if model is root else copy.find_component(model), originals


def _row_positions(model: Any, linear: LinearModel) -> dict[int, int]:
    """The position of each of the program's rows that the model still has, by the row's `id`."""
    positions = {}
    for block in linear.constraints.values():
        component = getattr(home_of(model, block), block.name, {})
        for index, position in zip(block.indices(), block.positions.tolist(), strict=True):
            key = subscript(index) if index else None
            if key in component:
                positions[id(component[key])] = position
    return positions


@contextmanager
def _unfixed(variables: list[Any]) -> Iterator[None]:
    """Free these variables for a while, as Pyomo folds a fixed one into the constant of an expression."""
    fixed = [variable for variable in variables if variable.fixed]
    for variable in fixed:
        variable.unfix()
    try:
        yield
    finally:
        for variable in fixed:
            variable.fix()


def _column(variable: Any, original: Any) -> Variable:
    """The column of a variable. In a copy it stands for `original`, which may be a BooleanVar."""
    if not (variable.is_integer() or variable.is_continuous()):
        raise LpgameError(f"{variable.name} is neither continuous nor an integer. Give it such a domain.")
    if variable.fixed and variable.value is None:
        raise LpgameError(f"{variable.name} is fixed, but has no value. Give it one, as in fix(0).")
    bounds = (variable.value, variable.value) if variable.fixed else variable.bounds
    return Variable(original.name, *interval(*bounds), variable.is_integer(), original.value)


def _load(variables: list[Any], values: list[float]) -> None:
    for variable, value in zip(variables, values, strict=False):
        if not variable.fixed:
            variable.set_value(bool(value) if variable.ctype is pyo.BooleanVar else value, skip_validation=True)
