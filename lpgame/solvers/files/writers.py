"""CPLEX LP and free MPS text. The libraries' own writers each lose something in some reader."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Booleans
from lpgame.solvers.files.names import MemberNames
from lpgame.solvers.linear_model import LinearModel, Product

_WIDTH = 100  # lines are wrapped, as some readers limit their length
_UNBREAKABLE_SPACE = "\0"  # stands for a space while a line is wrapped, to keep a number with its variable or sense
_MPS_ROW_KINDS = {"<=": "L", "=": "E", ">=": "G"}


def lp_text(model: LinearModel, names: MemberNames, header: Sequence[str]) -> str:
    """The model in CPLEX LP format, below the header's paragraphs as comments."""
    lines = _comments("\\", header)
    # Every variable stands in the objective, which fixes their order for solution files without names.
    objective = _lp_row(model.objective_name, enumerate(model.stated_objective.tolist()), names)
    lines += ["Minimize" if model.is_cost else "Maximize", objective, "Subject To"]
    limits = model.limits.tolist()
    products = model.products_by_row()
    for row, terms in enumerate(model.terms_by_row()):
        right_side = f"{model.senses[row]}{_UNBREAKABLE_SPACE}{limits[row]}"
        if row in products:
            right_side = f"{_lp_products(products[row], names)} {right_side}"
        lines.append(_lp_row(names.rows[row], terms, names, right_side))
    if not limits:  # glpsol refuses a file without rows
        lines.append(_lp_row("no_rows", [(0, 0.0)], names, "= 0"))
    is_bounded = _has_bounds(model) & ~model.binary
    sections = {
        "Bounds": [f"{lower} <= {name} <= {upper:+}" for name, lower, upper in _bounds(model, names, is_bounded)],
        "General": _chosen(names, model.whole & ~model.binary),
        "Binary": _chosen(names, model.binary),
    }
    for title, entries in sections.items():
        if entries:
            lines += [title, *(f" {entry}" for entry in entries)]
    lines.append("End")
    return "\n".join(lines) + "\n"


def mps_text(model: LinearModel, names: MemberNames, header: Sequence[str]) -> str:
    """The model in free MPS format, below the header's paragraphs as comments.

    It minimises the negated objective, which is the cost if there is one,
    because glpsol refuses an OBJSENSE section and cbc ignores it.
    """
    model.refuse_products("An MPS file")
    lines = _comments("*", header)
    lines += ["NAME lpgame FREE", "ROWS", f" N {_mps_objective(model)}"]
    lines += [f" {_MPS_ROW_KINDS[sense]} {name}" for sense, name in zip(model.senses, names.rows, strict=True)]
    lines.append("COLUMNS")
    lines += _mps_columns(model, names)
    lines.append("RHS")
    lines += [f" RHS {name} {limit}" for name, limit in zip(names.rows, model.limits.tolist(), strict=True) if limit]
    lines.append("BOUNDS")
    # Readers take an integer without any bound for a binary.
    for name, lower, upper in _bounds(model, names, _has_bounds(model) | model.whole):
        lines += _mps_bounds(name, lower, upper)
    lines.append("ENDATA")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class FileFormat:
    """How a model becomes text, and whether the file can maximise."""

    text: Callable[[LinearModel, MemberNames, Sequence[str]], str]
    can_maximise: bool

    def objective(self, model: LinearModel, is_own: bool) -> str:
        """What the header says of the file's objective, which is the program's own or else a user's."""
        aim = f"{model.objective_name} / money_unit" if is_own else "(your objective)"
        if model.is_cost:
            return f"Minimises {aim}"
        return f"Maximises {aim}" if self.can_maximise else f"Minimises -{aim}"


FORMATS = {
    ".lp": FileFormat(lp_text, can_maximise=True),
    ".mps": FileFormat(mps_text, can_maximise=False),
}


def _lp_row(name: str, terms: Iterable[tuple[int, float]], names: MemberNames, right_side: str = "") -> str:
    """A row or the objective of an LP file, over as many lines as it needs."""
    words = [f"{coefficient:+}{_UNBREAKABLE_SPACE}{names.variables[position]}" for position, coefficient in terms]
    wrapped = textwrap.fill(
        " ".join([f"{name}:", *words, right_side]),
        width=_WIDTH,
        initial_indent=" ",
        subsequent_indent="   ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped.replace(_UNBREAKABLE_SPACE, " ")


def _lp_products(products: Iterable[Product], names: MemberNames) -> str:
    """The quadratic part of a row, which stands in brackets."""
    words = [
        f"{coefficient:+} {names.variables[first]} " + ("^2" if first == second else f"* {names.variables[second]}")
        for _, first, second, coefficient in products
    ]
    return " ".join(["+", "[", *(each.replace(" ", _UNBREAKABLE_SPACE) for each in words), "]"])


def _mps_columns(model: LinearModel, names: MemberNames) -> list[str]:
    """The lines that give the coefficients, variable by variable, with markers around each integer."""
    losses = (0.0 - model.objective).tolist()  # plain negation would write -0.0
    columns = [[f" {name} {_mps_objective(model)} {loss}"] for name, loss in zip(names.variables, losses, strict=True)]
    for row_name, terms in zip(names.rows, model.terms_by_row(), strict=True):
        for position, coefficient in terms:
            columns[position].append(f" {names.variables[position]} {row_name} {coefficient}")
    lines = []
    for column, is_whole in zip(columns, model.whole, strict=True):
        if is_whole:
            lines += [" M 'MARKER' 'INTORG'", *column, " M 'MARKER' 'INTEND'"]
        else:
            lines += column
    return lines


def _mps_objective(model: LinearModel) -> str:
    return "cost" if model.is_cost else "loss"


def _chosen(names: MemberNames, among: Booleans) -> list[str]:
    return [names.variables[position] for position in np.flatnonzero(among).tolist()]


def _has_bounds(model: LinearModel) -> Booleans:
    """Whether each variable has other bounds than both formats assume."""
    return np.asarray((model.lower != 0) | np.isfinite(model.upper))


def _bounds(model: LinearModel, names: MemberNames, among: Booleans) -> Iterable[tuple[str, float, float]]:
    return zip(_chosen(names, among), model.lower[among].tolist(), model.upper[among].tolist(), strict=True)


def _mps_bounds(name: str, lower: float, upper: float) -> list[str]:
    if lower == -np.inf and upper == np.inf:
        return [f" FR BOUND {name}"]
    below = f" MI BOUND {name}" if lower == -np.inf else f" LO BOUND {name} {lower}"
    above = f" PL BOUND {name}" if upper == np.inf else f" UP BOUND {name} {upper}"
    return [below, above] if lower else [above]


def _comments(mark: str, paragraphs: Sequence[str]) -> list[str]:
    """The paragraphs as wrapped lines, each of which starts with the format's mark for a comment."""
    lines = []
    for paragraph in paragraphs:
        lines += [f"{mark} {line}" for line in textwrap.wrap(paragraph, _WIDTH, subsequent_indent="    ")]
    return lines
