"""Array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]


def frozen(array: Floats) -> Floats:
    array.setflags(write=False)
    return array
