"""Works out which value in a solution file belongs to which variable. Where the file does not prove it, it is refused.

The file has            It is proven by
our names               the names
names like flow(0_1)    the names, which Pyomo makes from a variable's index
names like x7           the record that Pyomo keeps in the model when it writes a file
numbers only            the rows' values, which the file lists too, and which our order must reproduce
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers.files.solutions import Listing
from lpgame.solvers.linear_model import LinearModel

_SAME_ACTIVITY = 1e-5  # glpsol rounds its integers after it has summed the rows
_PYOMO_SYMBOL = re.compile(r"x\d+")
_CURE = "Or write the file with program.write(path, model=model), whose solutions can be read."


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
