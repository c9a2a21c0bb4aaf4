"""What the new rows of one period show."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pandas as pd

Finding: TypeAlias = Literal["gaming", "drift", "cannot_tell", "nothing"]


@dataclass(frozen=True, eq=False)
class Period:
    """What the new rows of one period show.

    Attributes
    ----------
    name : str
        Its value in the column of periods, or "all".
    rows : int
        How many rows it has.
    approval_rate : float
        The share of them that reach the cut-off.
    score_stability : float
        The population stability index of the score, over the reference's deciles.
    column_stability, unknown_values : dict
        For each column of the card, that index over its levels, and how many values the card does not know.
    shifted : tuple of str
        The columns that have shifted far and beyond chance, or have many more unknown values than the reference.
    has_drift : bool
        Whether a column or the score has.
    can_tell : bool
        Whether the rows show gaming, or would show it if a quarter of the bad applicants gamed.
    gaming_share, gaming_margin : float
        The estimated share of all applicants who would lie where it pays, and the margin of its interval. The intervals
        of all periods together hold with 95%. They are NaN and infinite where the rows say nothing.
    strategic_share, strategic_margin : float
        The same as a share of the bad applicants, at the reference's bad rate.
    rows_needed : int or None
        Where the margin is too wide to tell, roughly how many rows would do, if the reference grows alike. Otherwise,
        or if no number would, None.
    bands : DataFrame
        The scores around the cut-off, `from_points` to `below_points`. Each band has the share that is `seen`, and that
        `expected` if the applicants had drifted as they did, but nobody lied.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home": ["own", "rent"] * 50, "y": [0, 1] * 50})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 10}})
    >>> card = lg.Scorecard({"home": {"own": 1, "rent": 0}}, cutoff=1)
    >>> new_rows = pd.DataFrame({"home": ["own", "rent", "own", "own"], "month": [1, 1, 2, 2]})
    >>> watch = lg.monitor(table, scenario, card, new_rows, period="month")
    >>> [(period.name, period.approval_rate) for period in watch.periods]
    [('1', 0.5), ('2', 1.0)]
    """

    name: str
    rows: int
    approval_rate: float
    score_stability: float
    column_stability: dict[str, float] = field(repr=False)
    unknown_values: dict[str, int] = field(repr=False)
    shifted: tuple[str, ...]
    has_drift: bool
    can_tell: bool
    gaming_share: float
    gaming_margin: float
    strategic_share: float
    strategic_margin: float
    rows_needed: int | None
    bands: pd.DataFrame = field(repr=False)

    @property
    def is_gamed(self) -> bool:
        """Whether the interval lies above 0."""
        return self.gaming_share > self.gaming_margin

    @property
    def finding(self) -> Finding:
        """The first of these that holds: "gaming", "drift", "cannot_tell" and "nothing"."""
        if self.is_gamed:
            return "gaming"
        return "drift" if self.has_drift else "nothing" if self.can_tell else "cannot_tell"
