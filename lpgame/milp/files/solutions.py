"""Reads the solution files of HiGHS, CBC and GLPK."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lpgame.milp.solvers.outcome import Outcome
from lpgame.model.errors import LpgameError, SolverError

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# For each layout: the line with the status, and the lines with a variable's name (or number) and value.
_LAYOUTS = [
    (r"\AModel status\n(.+)", rf"^(?P<name>\S+) (?P<value>{_NUMBER})$"),  # highs --solution_file
    (
        r"^Model status: (.+)",
        rf"^ +\d+ +(?:[A-Z]+ +)?\S+ +\S+ +(?P<value>{_NUMBER}) .*?(?P<name>\S+)$",
    ),  # its table
    (r"\A(.+) - objective value", rf"^[ *]*\d+ (?P<name>\S+) +(?P<value>{_NUMBER}) "),  # cbc solution
    (r"^s mip \d+ \d+ (\w)", rf"^j (?P<name>\d+) (?P<value>{_NUMBER})$"),  # glpsol --write
    (r"^s bas \d+ \d+ (\w \w)", rf"^j (?P<name>\d+) \w (?P<value>{_NUMBER}) "),  # the same without binaries
    (r"^Status: +(.+)", rf"^ *\d+ (?P<name>\S+)\s+(?:[*A-Z]+ +)?(?P<value>{_NUMBER})"),  # glpsol --output
]
_NO_SOLUTION = re.compile(r"infeasible|unbounded|empty|undefined|no integer solution|^[nu]\b", re.IGNORECASE)


def read_solution(path: Path, variables: Sequence[str]) -> Outcome:
    try:
        text = path.read_text(encoding="ascii", errors="replace")
    except OSError as error:
        raise LpgameError(f"Cannot read {path}: {error.strerror}.") from None
    for status_line, value_line in _LAYOUTS:
        if found := re.search(status_line, text, re.MULTILINE):
            status = found[1].strip()
            primal = text.partition("# Dual solution values")[0]
            pairs = {each["name"]: float(each["value"]) for each in re.finditer(value_line, primal, re.MULTILINE)}
            break
    else:
        raise LpgameError(f"{path} is not a solution file of HiGHS, CBC or GLPK. Give the file that the solver wrote.")
    if _NO_SOLUTION.search(status) or not pairs:
        raise SolverError(f"{path} holds no solution: the solver's status is {status!r}.")
    pairs |= {name: pairs[str(number)] for number, name in enumerate(variables, start=1) if str(number) in pairs}
    if not any(name in pairs for name in variables):
        raise LpgameError(f"{path} names none of this program's variables. Is it the solution of another file?")
    # cbc leaves out the variables that are 0.
    return Outcome(np.array([pairs.get(name, 0.0) for name in variables]), timed_out="time" in status.lower())
