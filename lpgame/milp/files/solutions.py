"""Reads the solution files of HiGHS, CBC and GLPK."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lpgame.milp.solvers.outcome import Outcome
from lpgame.model.errors import LpgameError, SolverError


@dataclass(frozen=True)
class _Layout:
    """Two regular expressions that read one kind of file.

    `status` recognises the file, and captures the solver's status. `variable` captures the `name` and `value` on a
    variable's line. The name may be the variable's number, counted from 1.
    """

    status: str
    variable: str


_VALUE = r"(?P<value>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_LAYOUTS = [
    # highs --solution_file
    _Layout(status=r"\AModel status\n(.+)", variable=rf"^(?P<name>\S+) {_VALUE}$"),
    # The same as a table: number, basis status, two bounds, value, ..., name
    _Layout(status=r"^Model status: (.+)", variable=rf"^ +\d+ +(?:[A-Z]+ +)?\S+ +\S+ +{_VALUE} .*?(?P<name>\S+)$"),
    # cbc ... solution
    _Layout(status=r"\A(.+) - objective value", variable=rf"^[ *]*\d+ (?P<name>\S+) +{_VALUE} "),
    # glpsol --write
    _Layout(status=r"^s mip \d+ \d+ (\w)", variable=rf"^j (?P<name>\d+) {_VALUE}$"),
    # The same for a program without binaries
    _Layout(status=r"^s bas \d+ \d+ (\w \w)", variable=rf"^j (?P<name>\d+) \w {_VALUE} "),
    # glpsol --output
    _Layout(status=r"^Status: +(.+)", variable=rf"^ *\d+ (?P<name>\S+)\s+(?:[*A-Z]+ +)?{_VALUE}"),
]
# glpsol --write abbreviates: n for no feasible solution, and u for undefined.
_NO_SOLUTION = re.compile(r"infeasible|unbounded|empty|undefined|no integer solution|^[nu]\b", re.IGNORECASE)


def read_solution(path: Path, variables: Sequence[str]) -> Outcome:
    """The values that a solution file gives to the variables of these names."""
    status, listed = _parse(path)
    if _NO_SOLUTION.search(status) or not listed:
        raise SolverError(f"{path} holds no solution: the solver's status is {status!r}.")
    for number, name in enumerate(variables, start=1):
        if str(number) in listed:
            listed[name] = listed[str(number)]
    if not any(name in listed for name in variables):
        raise LpgameError(f"{path} names none of this program's variables. Is it the solution of another file?")
    values = np.array([listed.get(name, 0.0) for name in variables])  # cbc leaves out the variables that are 0
    return Outcome(values, timed_out="time" in status.lower())


def _parse(path: Path) -> tuple[str, dict[str, float]]:
    """The solver's status, and the values by the name or number that the file gives them."""
    try:
        text = path.read_text(encoding="ascii", errors="replace")
    except OSError as error:
        raise LpgameError(f"Cannot read {path}: {error.strerror}.") from None
    primal_part = text.partition("# Dual solution values")[0]  # HiGHS goes on to list the same names again
    for layout in _LAYOUTS:
        status = re.search(layout.status, text, re.MULTILINE)
        if status:
            lines = re.finditer(layout.variable, primal_part, re.MULTILINE)
            return status[1].strip(), {line["name"]: float(line["value"]) for line in lines}
    raise LpgameError(f"{path} is not a solution file of HiGHS, CBC or GLPK. Give the file that the solver wrote.")
