"""The ways in which a user can say what a fitted model takes."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import pandas as pd

Inputs: TypeAlias = Literal["codes", "dummies"] | Callable[[pd.DataFrame], Any]
