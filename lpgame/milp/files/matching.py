"""Works out which value in a solution file belongs to which variable. Where the file does not prove it, it is refused.

The file has            It is proven by
our names               the names
names like flow(0_1)    the names, which Pyomo makes from a variable's index
names like x7           the record that Pyomo keeps in the model when it writes a file
numbers only            the rows' values, which the file lists too, and which our order must reproduce
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lpgame.milp.files.solutions import Listing
from lpgame.milp.linear_model import LinearModel
from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.quantities import Floats

_SAME_ACTIVITY = 1e-5  # glpsol rounds its integers after it has summed the rows
_PYOMO_SYMBOL = re.compile(r"x\d+")
_CURE = "Or write the file with program.write(path, model=model), whose solutions can be read."


@dataclass(frozen=True)
class PyomoRecord:
    """What a Pyomo model knows of the files that Pyomo wrote from it, by the positions of the program's variables.

    `symbols` has each file's names. `fixed` has the values of the variables that such a file leaves out.
    """

    symbols: list[dict[str, int]] = field(default_factory=list)
    fixed: dict[int, float] = field(default_factory=dict)


def by_name(
    path: Path, listed: Mapping[str, float], model: LinearModel, names: Sequence[str], record: PyomoRecord
) -> Floats:
    """One solution's values, in the order of the variables. Most solvers leave out those that are 0."""

    def found(positions: Mapping[str, int]) -> dict[int, float]:
        return {positions[name]: value for name, value in listed.items() if name in positions}

    ours = found({name: position for position, name in enumerate(names)})
    pyomos = found(_symbolic_names(model))
    if not ours and not pyomos:
        readings = [reading for reading in map(found, record.symbols) if reading]
        if not readings:
            raise LpgameError(_why_no_name_fits(path, listed))
        pyomos = readings[0]
        if any(reading != pyomos for reading in readings):
            raise LpgameError(
                f"Pyomo has written this model several times, with different names, and {path} does not say which "
                f"file it solves. Write it with io_options={{'symbolic_solver_labels': True}}. {_CURE}"
            )
    known = ours if len(ours) >= len(pyomos) else record.fixed | pyomos  # a variable without an index is in both
    values = np.zeros(len(names))
    values[list(known)] = list(known.values())
    return values


def by_number(path: Path, listing: Listing, model: LinearModel, changed: Callable[[], LinearModel] | None) -> Floats:
    """The values of a file without names. `changed` gives the user's model, whose rows may not be the program's."""
    values = np.array(list(listing.solutions[0].values()))
    if _reproduces(model, values, listing.activities) or (
        changed is not None and _reproduces(changed(), values, listing.activities)
    ):
        return values[: len(model.objective)]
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


def _symbolic_names(model: LinearModel) -> dict[str, int]:
    """Each variable's position, by the name that Pyomo writes under `symbolic_solver_labels`."""
    return {
        f"{block.name}({'_'.join(map(str, index))})" if index else block.name: position
        for block in model.variables.values()
        for index, position in zip(block.indices(), block.positions.tolist(), strict=True)
    }


def _why_no_name_fits(path: Path, listed: Mapping[str, float]) -> str:
    if any(map(_PYOMO_SYMBOL.fullmatch, listed)):
        return (
            f"{path} names none of this program's variables. It has names like x2, which Pyomo makes up, and only the "
            f"model that wrote the file knows them. Call result(path, model=model) with that model. {_CURE}"
        )
    return f"{path} names none of this program's variables. Is it the solution of another file?"
