"""The kinds of numbers that the code passes around.

Money comes in two units. An amount is in the user's own unit, and annotated as `Money`, unless its name ends in
`_in_profits` or it is annotated as `InProfits`. It is then a share of `Game.money_scale`, the most that one object can
earn. Searches and tolerances use that unit, so that no answer depends on the currency.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Money: TypeAlias = float
InProfits: TypeAlias = float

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
