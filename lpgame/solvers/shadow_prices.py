"""The shadow prices of a MILP's rows: the duals of the linear program that is left when its integers are held.

    shadow price of a row  =  change in the objective / change in the row's limit

With the integers held, the optimum is piecewise linear in a limit. At a kink, the price lies between the two slopes.
"""

from dataclasses import replace

import numpy as np

from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import LinearModel


def row_prices(model: LinearModel, values: Floats) -> Floats:
    """Each row's price in the objective that users see. If the values are NaN, the model is solved first."""
    if np.isnan(values).any():
        best, _ = Highs(model).solve()
        if best is None:
            raise SolverError("The model is infeasible, so it has no shadow prices. Relax your constraints.")
        values = best.values
    held = values.round()
    lower, upper = (np.where(model.whole, held, side) for side in (model.lower, model.upper))
    highs = Highs(replace(model, lower=lower, upper=upper))
    if highs.solve_relaxation() is None:
        raise SolverError("With its integers held, the model is only just infeasible, so it has no shadow prices.")
    return 0.0 - highs.duals() if model.is_cost else highs.duals() + 0.0  # neither leaves a -0.0
