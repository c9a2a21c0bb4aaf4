"""Parses the solution files of HiGHS, CBC, GLPK, Gurobi, CPLEX and SCIP, which are told apart by their content."""

import json
import re
from dataclasses import dataclass

from defusedxml import ElementTree


@dataclass(frozen=True)
class Listing:
    """What a file says: the solver's status, which may be empty, and each solution's values by name or by number."""

    status: str
    solutions: list[dict[str, float]]


@dataclass(frozen=True)
class _Layout:
    """Two regular expressions that read one kind of file.

    `status` recognises the file, and captures the solver's status. `variable` captures the `name` and `value` on a
    variable's line. The name may be the variable's number, counted from 1.
    """

    status: str
    variable: str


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
    _Layout(status=r"^s mip \d+ \d+ (\w)", variable=rf"^j (?P<name>\d+) {_VALUE}$"),
    # The same for a program without binaries
    _Layout(status=r"^s bas \d+ \d+ (\w \w)", variable=rf"^j (?P<name>\d+) \w {_VALUE} "),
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
            return Listing(status[1].strip(), [{line["name"]: float(line["value"]) for line in lines}])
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
