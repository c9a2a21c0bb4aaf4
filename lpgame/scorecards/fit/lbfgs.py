"""scipy's L-BFGS-B on one thread. Its matrices are tiny, and on a busy machine threads make it many times slower."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from lpgame.model.quantities import Floats

_THREADS = ThreadpoolController()


def minimiser(loss: Callable[[Floats], tuple[float, Any]], start: Floats, **settings: Any) -> Floats:
    """The point at which a smooth loss, which also returns its gradient, is least."""
    with _THREADS.limit(limits=1, user_api="blas"):
        return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", **settings).x)
