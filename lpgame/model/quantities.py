"""Array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]


def frozen(array: Floats) -> Floats:
    """The same numbers over immutable bytes, so that nobody can make them writable or change them through a view."""
    owner: object = array
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        owner = owner.base
    if isinstance(owner, bytes):
        return array
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)
