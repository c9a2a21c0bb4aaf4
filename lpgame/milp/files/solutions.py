"""Reads the values of a program's variables from another solver's solution file."""

import codecs
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lpgame.milp.files.solution_formats import Listing, parse
from lpgame.milp.solvers.outcome import Outcome
from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.quantities import Floats

# glpsol --write abbreviates: n for no feasible solution, and u for undefined.
_NO_SOLUTION = re.compile(r"infeasible|unbounded|empty|undefined|no integer solution|^[nu]\b", re.IGNORECASE)


def read_solution(path: Path, variables: Sequence[str], objective: Floats) -> Outcome:
    """The values that a file gives to the variables of these names. Of several solutions, the best by `objective`."""
    listing = _listing(path)
    if _NO_SOLUTION.search(listing.status) or not any(listing.solutions):
        reason = f"the solver's status is {listing.status!r}" if listing.status else "it lists no values"
        raise SolverError(f"{path} holds no solution: {reason}.")
    solutions = [_values(path, listed, variables) for listed in listing.solutions]
    best = max(solutions, key=lambda values: float(objective @ values))
    return Outcome(best, timed_out="time" in listing.status.lower())


def _values(path: Path, listed: Mapping[str, float], variables: Sequence[str]) -> Floats:
    """One solution's values, in the order of the variables. Most solvers leave out those that are 0."""
    found = [listed.get(name, listed.get(str(number))) for number, name in enumerate(variables, start=1)]
    if all(value is None for value in found):
        raise LpgameError(f"{path} names none of this program's variables. Is it the solution of another file?")
    values = np.array([value or 0.0 for value in found])
    if not np.isfinite(values).all():
        raise LpgameError(f"{path} is damaged: a variable's value is not a finite number.")
    return values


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
