"""CPLEX LP and free MPS text. The libraries' own writers each lose something in some reader."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from lpgame.milp.linear_model import LinearModel

_WIDTH = 100


def lp_text(model: LinearModel, variables: Sequence[str], rows: Sequence[str], header: Sequence[str]) -> str:
    def line(name: str, members: Sequence[int], coefficients: Sequence[float], end: str = "") -> str:
        terms = [f"{value:+}\0{variables[member]}" for member, value in zip(members, coefficients, strict=True)]
        wrapped = textwrap.fill(
            " ".join([f"{name}:", *terms, end]), _WIDTH,
            initial_indent=" ", subsequent_indent="   ", break_long_words=False, break_on_hyphens=False,
        )  # fmt: skip
        return wrapped.replace("\0", " ")

    starts, members, coefficients = (each.tolist() for each in model.matrix())
    # Every variable stands in the objective, which fixes their order for solution files without names.
    lines = [
        *_comments("\\", header),
        "Maximize",
        line("gain", range(len(variables)), (model.objective + 0.0).tolist()),
    ]
    lines.append("Subject To")
    for row, (sense, limit) in enumerate(zip(model.senses, model.limits.tolist(), strict=True)):
        span = slice(starts[row], starts[row + 1])
        lines.append(line(rows[row], members[span], coefficients[span], f"{sense}\0{limit}"))
    if model.binary.any():
        lines += ["Binary", *(f" {variables[member]}" for member in np.flatnonzero(model.binary).tolist())]
    return "\n".join([*lines, "End", ""])


def mps_text(model: LinearModel, variables: Sequence[str], rows: Sequence[str], header: Sequence[str]) -> str:
    """It minimises the negated objective: glpsol refuses an OBJSENSE section, and cbc ignores it."""
    kinds = {"<=": "L", "=": "E", ">=": "G"}
    lines = [*_comments("*", header), "NAME lpgame FREE", "ROWS", " N loss"]
    lines += [f" {kinds[sense]} {name}" for sense, name in zip(model.senses, rows, strict=True)]
    entries = [[f" {name} loss {0.0 - value}"] for name, value in zip(variables, model.objective.tolist(), strict=True)]
    starts, members, coefficients = model.matrix()
    for row, member, value in zip(np.repeat(rows, np.diff(starts)), members, coefficients.tolist(), strict=True):
        entries[member].append(f" {variables[member]} {row} {value}")
    lines.append("COLUMNS")
    for member, own in enumerate(entries):
        lines += [" M 'MARKER' 'INTORG'", *own, " M 'MARKER' 'INTEND'"] if model.binary[member] else own
    lines += [
        "RHS",
        *(f" RHS {name} {limit}" for name, limit in zip(rows, model.limits.tolist(), strict=True) if limit),
    ]
    lines += ["BOUNDS", *(f" UP BOUND {variables[member]} 1" for member in np.flatnonzero(model.binary).tolist())]
    return "\n".join([*lines, "ENDATA", ""])


def _comments(mark: str, paragraphs: Sequence[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        yield from (f"{mark} {line}" for line in textwrap.wrap(paragraph, _WIDTH, subsequent_indent="    "))
