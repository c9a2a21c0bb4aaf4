"""`monitor`: whether a deployed card is being gamed, from new rows that have no labels yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lpgame.evidence.paired import CONFIDENCE
from lpgame.evidence.split import ALL_ROWS
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Money
from lpgame.runtime.display import Displayed
from lpgame.scorecards.advice.comparison import Record
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.frozen import FrozenAttack, summary_of
from lpgame.scorecards.attack.scores import rule_of
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.scoring import Doubts, levels_in
from lpgame.scorecards.monitor.baseline import Baseline
from lpgame.scorecards.monitor.calendar import rows_by_period
from lpgame.scorecards.monitor.periods import Finding, Period
from lpgame.scorecards.monitor.watcher import PeriodSums, Watcher
from lpgame.tables.applicants import Selection, read_applicants
from lpgame.tables.bins import Levels
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import Source, read_table
from lpgame.tables.scenario import Scenario

ALL = "all"  # the name of all new rows together
_TABLE_COLUMNS = ("rows", "approval_rate", "score_stability", "gaming_share", "gaming_margin", "is_gamed")
_FURTHER_COLUMNS = ("strategic_share", "strategic_margin", "finding")


@dataclass(frozen=True, eq=False)
class Monitoring(Displayed):
    """What `monitor` finds. The reference rows are taken to be ungamed.

    Attributes
    ----------
    finding : {"gaming", "drift", "cannot_tell", "nothing"}
        What to do: put `strategic_share` in the scenario and fit again, fit again on newer rows, gather more rows, or
        nothing. It is that of `decisive`.
    decisive : Period
        The latest period that is gamed. If none is, all new rows together if they are, and else the latest period if
        it has drifted, and else all new rows together.
    periods : tuple of Period
        Each period, the earliest first. Without a column of periods, there is one.
    overall : Period
        All new rows together.
    strategic_share : float or None
        The share of the bad applicants who game, from 0 to 1, as `decisive` shows it. None unless the card is gamed.
    expected_cost : float or None
        What the card costs for each applicant if so many game it, on the reference rows and with any checks' price.
    expected_cost_today, expected_cost_if_all_game : float
        What it costs there while nobody does, and if all the bad applicants do.
    attack : FrozenAttack
        The attack on the reference rows. Its `columns` say which of them carry the lies that are looked for.
    reference_rows : int
        How many good and bad rows the reference has.
    reference_approval_rate, reference_bad_rate : float
        The shares of them that reach the cut-off, and that are bad.
    cutoff : float
        The card's.
    scenario : Scenario
        The scenario.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home": ["own", "rent"] * 50, "y": [0, 1] * 50})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 10}})
    >>> card = lg.Scorecard({"home": {"own": 1, "rent": 0}}, cutoff=1)
    >>> lg.monitor(table, scenario, card, table[:10]).finding
    'cannot_tell'
    """

    decisive: Period = field(repr=False)
    periods: tuple[Period, ...] = field(repr=False)
    overall: Period = field(repr=False)
    finding: Finding
    strategic_share: float | None
    expected_cost: Money | None
    expected_cost_today: Money
    expected_cost_if_all_game: Money = field(repr=False)
    attack: FrozenAttack = field(repr=False)
    reference_rows: int
    reference_approval_rate: float
    reference_bad_rate: float
    cutoff: float = field(repr=False)
    scenario: Scenario = field(repr=False)

    def table(self) -> pd.DataFrame:
        """Give the main figures of each period.

        Returns
        -------
        DataFrame
            A row for each `period`, with its `rows`, `approval_rate`, `score_stability`, `gaming_share`,
            `gaming_margin`, `is_gamed`, `strategic_share`, `strategic_margin` and `finding`, as in `Period`.
        """
        rows = [{name: getattr(each, name) for name in (*_TABLE_COLUMNS, *_FURTHER_COLUMNS)} for each in self.periods]
        return pd.DataFrame(rows, index=pd.Index([each.name for each in self.periods], name="period"))


def monitor(
    table: Source, scenario: Scenario, card: Scorecard, new_rows: Source, period: str | None = None
) -> Monitoring:
    """See whether new applicants have drifted from the reference, and whether they game the card.

    Gaming empties the scores just below the cut-off and fills those just above, in the way that the attack on the
    reference rows predicts. Drift does not. docs/monitoring.md has the method.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The reference: labelled rows from before anyone gamed the card, such as those that it was fitted to.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes. It also says how to read the files.
    card : Scorecard
        The deployed card, ours or a peer's.
    new_rows : DataFrame, Arrow table or path
        All new applicants as they applied, the declined too. They need the card's columns, and no label.
    period : str, optional
        A column of `new_rows`, such as the month. Each of its values is one period.

    Returns
    -------
    Monitoring
        The figures of each period, and what to do.

    Raises
    ------
    LpgameError
        If a table lacks a column or has no rows, if the card does not fit the scenario, or if `card` is no scorecard.

    Examples
    --------
    The new rows are the reference's own, so nothing has drifted and nobody games.

    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS_SCENARIO, load_loans
    >>> loans, scenario = load_loans(), lg.Scenario.read(LOANS_SCENARIO)
    >>> card = lg.fit_scorecard(loans, scenario)
    >>> lg.monitor(loans, scenario, card, loans).table()[["rows", "score_stability", "is_gamed"]]
            rows  score_stability  is_gamed
    period
    all     9857              0.0     False
    """
    if not isinstance(card, Scorecard):
        raise LpgameError(
            f"A monitor needs a Scorecard, not {type(card).__name__}. A peer's card goes into Scorecard()."
        )
    applicants = read_applicants(table, scenario)
    rule = rule_of(card, applicants)
    assert isinstance(rule, CardRule)
    baseline = Baseline(rule, applicants)
    levels, rows_of_period = _new_levels(baseline, new_rows, period)

    # Bonferroni's correction, for each period and all of them together.
    tests = len(rows_of_period) + 1 if len(rows_of_period) > 1 else 1
    watcher = Watcher(baseline, critical=-float(ndtri((1 - CONFIDENCE) / 2 / tests)))
    tallies = {name: watcher.tally(baseline.numbered(levels, rows)) for name, rows in rows_of_period.items()}
    of_all = PeriodSums(*(np.sum(parts, axis=0) for parts in zip(*tallies.values(), strict=True)))
    estimate = watcher.estimate(of_all)
    overall = watcher.period(ALL, of_all, estimate)
    periods = tuple(
        watcher.period(name, tally, watcher.estimate(tally, near=estimate) if tests > 1 else estimate)
        for name, tally in tallies.items()
    )
    gamed = [each for each in (overall, *periods) if each.is_gamed]
    decisive = gamed[-1] if gamed else periods[-1] if periods[-1].has_drift else overall

    record, weights = Record((baseline.outcome,), ALL_ROWS), baseline.weights
    share = min(decisive.strategic_share, 1.0) if gamed else None
    return Monitoring(
        decisive=decisive,
        periods=periods,
        overall=overall,
        finding=decisive.finding,
        strategic_share=share,
        expected_cost=None if share is None else record.cost_at_share(share),
        expected_cost_today=record.expected_cost_today + record.price_today,
        expected_cost_if_all_game=record.cost_at_share(1.0),
        attack=summary_of(baseline.outcome, rule, applicants, applicants.stakes.cost_without_classifier),
        reference_rows=len(applicants),
        reference_approval_rate=float(np.average(baseline.outcome.passes, weights=weights)),
        reference_bad_rate=float(np.average(applicants.is_bad, weights=weights)),
        cutoff=card.cutoff,
        scenario=scenario,
    )


def _new_levels(
    baseline: Baseline, new_rows: Source, period: str | None
) -> tuple[dict[str, Levels], Mapping[str, Selection]]:
    """The levels of the new rows, and the rows of each period."""
    card, scenario = baseline.card, baseline.applicants.scenario
    first, *others = dict.fromkeys([*card.points, *([] if period is None else [period])])
    try:
        raw = read_table(new_rows, Wanted(first, others), scenario)
        if not len(raw.frame):
            raise LpgameError("There are none. Give a table with a row for each new applicant.")
        levels = levels_in(card, raw, scenario, Doubts())
        return levels, {ALL: slice(None)} if period is None else rows_by_period(raw.frame[period])
    except LpgameError as error:
        raise LpgameError(f"In the new rows: {error}") from error.__cause__
