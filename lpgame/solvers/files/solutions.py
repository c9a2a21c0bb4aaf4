"""Reads the variables' values from another solver's solution file.

The files of HiGHS, CBC, GLPK, Gurobi, CPLEX and SCIP are told apart by their content.

Works out which value in a solution file belongs to which variable. Where the file does not prove it, it is refused.

The file has            It is proven by
our names               the names
names like flow(0_1)    the names, which Pyomo makes from a variable's index
names like x7           the record that Pyomo keeps in the model when it writes a file
numbers only            the rows' values, which the file lists too, and which our order must reproduce
"""

import codecs
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from defusedxml import ElementTree

from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers.linear_model import LinearModel

# glpsol --write abbreviates: n for no feasible solution, and u for undefined.
_NO_SOLUTION = re.compile(r"infeasible|unbounded|empty|undefined|no integer solution|^[nu]\b", re.IGNORECASE)

_SAME_ACTIVITY = 1e-5  # glpsol rounds its integers after it has summed the rows
_PYOMO_SYMBOL = re.compile(r"x\d+")
_CURE = "Or write the file with program.write(path, model=model), whose solutions can be read."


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


def by_name(
    path: Path, listed: Mapping[str, float], model: LinearModel, namings: list[list[str]], symbols: list[dict[str, int]]
) -> Floats:
    """One solution's values, in the order of the variables.

    Each of the `namings` has a name for every variable. `symbols` has the names in each file that Pyomo wrote.
    Most solvers leave out the variables that are 0, and Pyomo those that are fixed.
    """

    def found(positions: Mapping[str, int]) -> dict[int, float]:
        return {positions[name]: value for name, value in listed.items() if name in positions}

    known = max((found({name: position for position, name in enumerate(names)}) for names in namings), key=len)
    readings = [reading for reading in map(found, symbols) if len(reading) > len(known)]
    if any(reading != readings[0] for reading in readings):
        raise LpgameError(
            f"Pyomo has written this model several times, with different names, and {path} does not say which "
            f"file it solves. Write it with io_options={{'symbolic_solver_labels': True}}. {_CURE}"
        )
    known = readings[0] if readings else known
    if not known:
        raise LpgameError(_why_no_name_fits(path, listed))
    values = np.where(model.lower == model.upper, model.lower, 0.0)
    values[list(known)] = list(known.values())
    return values


def by_number(path: Path, listing: Listing, models: Sequence[LinearModel]) -> Floats:
    """The values of a file without names, for the first of the models. Those that only it has may be NaN.

    The file may be of any of the models, whose variables start alike.
    """
    values = np.array(list(listing.solutions[0].values()))
    for model in models:
        if _reproduces(model, values, listing.activities):
            unknown = len(models[0].objective) - len(model.objective)
            return np.append(values[: len(model.objective)], np.full(unknown, np.nan))
    raise SolverError(
        f"{path} has numbers in place of names, and they are not in the order of this program's files. It solves a "
        "file that Pyomo or PuLP wrote, or another program, or one without some of its rows. Use glpsol's --output, "
        f"which has names. {_CURE} If you removed rows, give that model to result(path, model=model) too."
    )


def _reproduces(model: LinearModel, values: Floats, activities: Sequence[float]) -> bool:
    """Whether the first values give the model's rows the values that the file lists, before or after any others."""
    size, count = len(model.objective), len(model.limits)
    if len(values) < size:
        return False
    expected, listed = model.activity(values[:size]), np.array(activities)
    runs = (listed[start : start + count] for start in range(len(listed) - count + 1))
    return any(np.allclose(run, expected, rtol=_SAME_ACTIVITY, atol=_SAME_ACTIVITY) for run in runs)


def symbolic_names(model: LinearModel) -> list[str]:
    """The name that Pyomo writes for each variable under `symbolic_solver_labels`."""
    return [
        f"{block.name}({'_'.join(map(str, index))})" if index else block.name
        for block in model.variables.values()
        for index in block.indices()
    ]


def _why_no_name_fits(path: Path, listed: Mapping[str, float]) -> str:
    if any(map(_PYOMO_SYMBOL.fullmatch, listed)):
        return (
            f"{path} names none of this program's variables. It has names like x2, which Pyomo makes up, and only the "
            f"model that wrote the file knows them. Call result(path, model=model) with that model. {_CURE}"
        )
    return f"{path} names none of this program's variables. Is it the solution of another file?"
