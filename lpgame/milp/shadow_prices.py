"""The shadow prices of a MILP's rows: the duals of the linear program that is left when its integers are held.

    shadow price of a row  =  change in the objective / change in the row's limit

With the integers held, the optimum is piecewise linear in a limit. At a kink, the price lies between the two slopes.
"""

from dataclasses import replace

import numpy as np

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.highs import Highs
from lpgame.model.errors import SolverError
from lpgame.model.quantities import Booleans, Floats


def row_prices(model: LinearModel, values: Floats) -> Floats:
    """Each row's price in the objective that users see. An integer whose value is NaN is held where it is best."""
    held = model.whole & ~np.isnan(values)
    if (held != model.whole).any():
        best, _ = Highs(_holding(model, held, values)).solve()
        if best is None:
            raise SolverError("The model is infeasible, so it has no shadow prices. Relax your constraints.")
        values = best.values
    highs = Highs(_holding(model, model.whole, values))
    if highs.solve_relaxation() is None:
        raise SolverError(
            "With its integers held, the model is infeasible, so it has no shadow prices. "
            "Solve it again if you have changed it."
        )
    return 0.0 - highs.duals() if model.is_cost else highs.duals() + 0.0  # neither leaves a -0.0


def _holding(model: LinearModel, held: Booleans, values: Floats) -> LinearModel:
    """The model with these integers held at their values. One that is outside its bounds makes it infeasible."""
    whole = values.round()
    lower = np.where(held, np.maximum(model.lower, whole), model.lower)
    return replace(model, lower=lower, upper=np.where(held, np.minimum(model.upper, whole), model.upper))
