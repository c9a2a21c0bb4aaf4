"""What the new rows of one period show."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pandas as pd

Finding: TypeAlias = Literal["gaming", "suspicious", "drift", "cannot_tell", "nothing"]

TOLERATED = 0.1  # the share of the bad that may get through by lying before anything needs doing


@dataclass(frozen=True, eq=False)
class Period:
    """What the new rows of one period show.

    Attributes
    ----------
    name : str
        Its value in the column of periods, its month, or "all".
    rows : int
        How many applicants it has.
    approval_rate, expected_approval_rate : float
        The share of them that reach the cut-off, and the share that the fixed and the trusted columns predict.
    most_let_through : float
        The share of the bad applicants that may have got through by lying, in any way. It assumes the reference's bad
        rate, and that honest applicants are no worse than the reference's, but for what their scores show.
    rows_to_verify : int
        If so many random approved rows are verified and none lies, under a tenth of the bad got through (95%).
    marked : tuple of str
        The columns in which approved rows bear the mark of lies. It is empty if they bear none.
    has_excess : bool
        Whether approvals have clearly risen beyond those expected, by enough to hide a tenth of the bad.
    moved : dict of str to float
        The columns that can be faked and have clearly moved, each with the points that an applicant has gained in it.
    lacks_declined : bool
        Whether it has no declined row, beyond chance. The card is then neither called gamed nor drifted.
    score_stability : float
        The population stability index of the score, over the reference's deciles.
    column_stability, unknown_values : dict
        For each column of the card, that index over its levels, and how many values the card does not know.
    shifted : tuple of str
        The columns that have shifted far and beyond chance, or have many more unknown values than the reference.
    has_drift : bool
        Whether a column or the score has.
    gaming_share, gaming_margin : float
        The estimated share of all applicants who would tell the cheapest lie where it pays, and the margin of its
        interval. The intervals of all periods together hold with 95%. They are NaN and infinite where the rows say
        nothing, or do not fit that kind of lie. They do not decide the finding.
    strategic_share, strategic_margin : float
        The same as a share of the bad applicants, at the reference's bad rate.
    rows_needed : int or None
        Where `most_let_through` is over a tenth, roughly how many rows like the reference's would bring it below, if
        the reference has as many. None if it is below, or if more rows would not help.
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
    expected_approval_rate: float
    most_let_through: float
    rows_to_verify: int
    marked: tuple[str, ...]
    has_excess: bool = field(repr=False)
    moved: dict[str, float] = field(repr=False)
    lacks_declined: bool = field(repr=False)
    score_stability: float
    column_stability: dict[str, float] = field(repr=False)
    unknown_values: dict[str, int] = field(repr=False)
    shifted: tuple[str, ...]
    has_drift: bool
    gaming_share: float
    gaming_margin: float
    strategic_share: float
    strategic_margin: float
    rows_needed: int | None
    bands: pd.DataFrame = field(repr=False)

    @property
    def is_gamed(self) -> bool:
        """Whether approved rows bear a mark that neither drift in the columns nor selection on the score leaves."""
        return bool(self.marked)

    @property
    def can_tell(self) -> bool:
        """Whether the rows show gaming, or show that at most a tenth of the bad got through."""
        return self.is_gamed or (self.most_let_through <= TOLERATED and not self.lacks_declined)

    @property
    def finding(self) -> Finding:
        """The first of these that holds: "gaming", "suspicious", "drift", "cannot_tell" and "nothing"."""
        if self.is_gamed:
            return "gaming"
        if self.has_excess:
            return "suspicious"
        return "drift" if self.has_drift else "nothing" if self.can_tell else "cannot_tell"
