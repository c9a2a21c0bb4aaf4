"""CPLEX LP and free MPS text. The libraries' own writers each lose something in some reader."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.milp.files.names import MemberNames
from lpgame.milp.linear_model import LinearModel

_WIDTH = 100  # lines are wrapped, as some readers limit their length
_UNBREAKABLE_SPACE = "\0"  # stands for a space while a line is wrapped, to keep a number with its variable or sense
_MPS_ROW_KINDS = {"<=": "L", "=": "E", ">=": "G"}


def lp_text(model: LinearModel, names: MemberNames, header: Sequence[str]) -> str:
    """The model in CPLEX LP format, below the header's paragraphs as comments."""
    lines = _comments("\\", header)
    # Every variable stands in the objective, which fixes their order for solution files without names.
    objective = (model.objective + 0.0).tolist()  # adding 0 turns -0.0 into 0.0
    lines += ["Maximize", _lp_row("gain", enumerate(objective), names), "Subject To"]
    limits = model.limits.tolist()
    for row, terms in enumerate(model.terms_by_row()):
        right_side = f"{model.senses[row]}{_UNBREAKABLE_SPACE}{limits[row]}"
        lines.append(_lp_row(names.rows[row], terms, names, right_side))
    if model.binary.any():
        lines.append("Binary")
        lines += [f" {name}" for name in _binaries(model, names)]
    lines.append("End")
    return "\n".join(lines) + "\n"


def mps_text(model: LinearModel, names: MemberNames, header: Sequence[str]) -> str:
    """The model in free MPS format, below the header's paragraphs as comments.

    It minimises the negated objective, because glpsol refuses an OBJSENSE section and cbc ignores it.
    """
    lines = _comments("*", header)
    lines += ["NAME lpgame FREE", "ROWS", " N loss"]
    lines += [f" {_MPS_ROW_KINDS[sense]} {name}" for sense, name in zip(model.senses, names.rows, strict=True)]
    lines.append("COLUMNS")
    lines += _mps_columns(model, names)
    lines.append("RHS")
    lines += [f" RHS {name} {limit}" for name, limit in zip(names.rows, model.limits.tolist(), strict=True) if limit]
    lines.append("BOUNDS")
    lines += [f" UP BOUND {name} 1" for name in _binaries(model, names)]
    lines.append("ENDATA")
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class FileFormat:
    """How a model becomes text, and what the header says of the file's objective."""

    text: Callable[[LinearModel, MemberNames, Sequence[str]], str]
    objective: str


FORMATS = {
    ".lp": FileFormat(lp_text, objective="Maximises gain / money_unit"),
    ".mps": FileFormat(mps_text, objective="Minimises -gain / money_unit"),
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


def _mps_columns(model: LinearModel, names: MemberNames) -> list[str]:
    """The lines that give the coefficients, variable by variable, with markers around each binary."""
    losses = (0.0 - model.objective).tolist()  # plain negation would write -0.0
    columns = [[f" {name} loss {loss}"] for name, loss in zip(names.variables, losses, strict=True)]
    for row_name, terms in zip(names.rows, model.terms_by_row(), strict=True):
        for position, coefficient in terms:
            columns[position].append(f" {names.variables[position]} {row_name} {coefficient}")
    lines = []
    for column, is_binary in zip(columns, model.binary, strict=True):
        if is_binary:
            lines += [" M 'MARKER' 'INTORG'", *column, " M 'MARKER' 'INTEND'"]
        else:
            lines += column
    return lines


def _binaries(model: LinearModel, names: MemberNames) -> list[str]:
    return [names.variables[position] for position in np.flatnonzero(model.binary).tolist()]


def _comments(mark: str, paragraphs: Sequence[str]) -> list[str]:
    """The paragraphs as wrapped lines, each of which starts with the format's mark for a comment."""
    lines = []
    for paragraph in paragraphs:
        lines += [f"{mark} {line}" for line in textwrap.wrap(paragraph, _WIDTH, subsequent_indent="    ")]
    return lines
