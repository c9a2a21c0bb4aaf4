"""Reads the variables' values from another solver's solution file.

The files of HiGHS, CBC, GLPK, Gurobi, CPLEX and SCIP are told apart by their content.
"""

import codecs
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from defusedxml import ElementTree

from lpgame.model.errors import LpgameError, SolverError

# glpsol --write abbreviates: n for no feasible solution, and u for undefined.
_NO_SOLUTION = re.compile(r"infeasible|unbounded|empty|undefined|no integer solution|^[nu]\b", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """What a file says: the solver's status, which may be empty, and each solution's values by name or by number.

    Only a file that goes by number has `activities`, the rows' values.
    """

    status: str
    solutions: list[dict[str, float]]
    is_numbered: bool = False
    activities: Sequence[float] = ()


@dataclass(frozen=True)
class _Layout:
    """Two regular expressions that read one kind of file.

    `status` recognises the file, and captures the solver's status. `variable` captures the `name` and `value` on a
    variable's line. The name may be the variable's number, counted from 1, and `row` then captures a row's value.
    """

    status: str
    variable: str
    row: str | None = None


_VALUE = r"(?P<value>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_SCIP_VARIABLE = rf"^(?P<name>\S+) +{_VALUE}\s+\(obj:"
_LAYOUTS = [
    # highs --solution_file. The sparse style adds the variable's number.
    _Layout(status=r"\AModel status\n(.+)", variable=rf"^(?P<name>\S+) {_VALUE}(?: \d+)?$"),
    # The same as a table: number, basis status, two bounds, value, ..., name
    _Layout(status=r"^Model status: (.+)", variable=rf"^ +\d+ +(?:[A-Z]+ +)?\S+ +\S+ +{_VALUE} .*?(?P<name>\S+)$"),
    # cbc ... solution
    _Layout(status=r"\A(.+) - objective value", variable=rf"^[ *]*\d+ (?P<name>\S+) +{_VALUE} "),
    # glpsol --write
    _Layout(status=r"^s mip \d+ \d+ (\w)", variable=rf"^j (?P<name>\d+) {_VALUE}$", row=rf"^i \d+ {_VALUE}$"),
    # The same for a program without binaries
    _Layout(status=r"^s bas \d+ \d+ (\w \w)", variable=rf"^j (?P<name>\d+) \w {_VALUE} ", row=rf"^i \d+ \w {_VALUE} "),
    # glpsol --output
    _Layout(status=r"^Status: +(.+)", variable=rf"^ *\d+ (?P<name>\S+)\s+(?:[*A-Z]+ +)?{_VALUE}"),
    # Gurobi's .sol, which has no status
    _Layout(status=r"^# Objective value = ()", variable=rf"^(?P<name>\S+) {_VALUE}$"),
    # SCIP's "write solution"
    _Layout(status=r"\Asolution status: (.+)", variable=_SCIP_VARIABLE),
    # The same from PySCIPOpt, which has a status only if there is no solution
    _Layout(status=r"\A(?=objective value:|no solution)(no solution available|)", variable=_SCIP_VARIABLE),
]
# The codes of Gurobi's statuses that bear on how a solution is taken.
_GUROBI_STATUSES = {3: "infeasible", 4: "infeasible or unbounded", 5: "unbounded", 9: "time limit"}


def parse(text: str) -> Listing | None:
    """The content of a solution file, or None if the text is of no known format.

    Raises `ValueError`, `SyntaxError`, `KeyError` or `TypeError` if it is of a known format, but damaged.
    """
    if text.startswith("<") and "<CPLEXSolution" in text:
        return _cplex_xml(text)
    if text.startswith("{") and '"SolutionInfo"' in text:
        return _gurobi_json(text)
    primal_part = text.partition("# Dual solution values")[0]  # HiGHS goes on to list the same names again
    for layout in _LAYOUTS:
        status = re.search(layout.status, text, re.MULTILINE)
        if status:
            lines = re.finditer(layout.variable, primal_part, re.MULTILINE)
            values = {line["name"]: float(line["value"]) for line in lines}
            rows = re.findall(layout.row, text, re.MULTILINE) if layout.row else []
            return Listing(status[1].strip(), [values], layout.row is not None, list(map(float, rows)))
    return None


def _cplex_xml(text: str) -> Listing:
    """One solution, or a pool of them. Of a pool that holds CPLEX's own choice, the incumbent, only that is listed."""
    root = ElementTree.fromstring(text, forbid_dtd=True)
    solutions = []
    for solution in root.iter("CPLEXSolution"):
        header = solution.find("header")
        facts = {} if header is None else header.attrib
        values = {each.attrib["name"]: float(each.attrib["value"]) for each in solution.iter("variable")}
        if solution is root or facts.get("solutionName") == "incumbent":
            return Listing(facts.get("solutionStatusString", ""), [values])
        solutions.append(values)
    return Listing("", solutions)


def _gurobi_json(text: str) -> Listing:
    """The best solution. Some versions of Gurobi write each number as a string."""
    content = json.loads(text)
    code = int(content["SolutionInfo"]["Status"])
    values = {variable["VarName"]: float(variable["X"]) for variable in content.get("Vars", [])}
    return Listing(_GUROBI_STATUSES.get(code, f"code {code}"), [values])


def read_solutions(path: Path) -> Listing:
    """What a file says, if it holds a solution."""
    listing = _listing(path)
    if _NO_SOLUTION.search(listing.status) or not any(listing.solutions):
        reason = f"the solver's status is {listing.status!r}" if listing.status else "it lists no values"
        raise SolverError(f"{path} holds no solution: {reason}.")
    if not all(math.isfinite(value) for listed in listing.solutions for value in listed.values()):
        raise LpgameError(f"{path} is damaged: a variable's value is not a finite number.")
    return listing


def _listing(path: Path) -> Listing:
    """What the file says, in whichever format it is."""
    text = _text(path)
    if not text:
        raise SolverError(f"{path} holds no solution: it is empty.")
    try:
        listing = parse(text)
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        raise LpgameError(f"{path} is damaged, or not as the solver wrote it: {error!r}.") from None
    if listing is None:
        raise LpgameError(
            f"{path} is not a solution file of HiGHS, CBC, GLPK, Gurobi, CPLEX or SCIP. "
            "Give the file that the solver wrote."
        )
    return listing


def _text(path: Path) -> str:
    """The file's text. Windows may have saved it with a byte order mark, in UTF-16, and with its own line ends."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise LpgameError(f"Cannot read {path}: {error.strerror}.") from None
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Our names are ASCII, so a character that is replaced is never one of theirs.
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    return "\n".join(text.splitlines())
