"""`monitor`: whether a deployed card is being gamed, from new rows that have no labels yet."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lpgame.evidence.split import ALL_ROWS
from lpgame.model.errors import LpgameError, check_choice
from lpgame.model.quantities import Money
from lpgame.runtime.display import Displayed
from lpgame.runtime.workers import one_thread
from lpgame.scorecards.advice.comparison import Record
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.frozen import FrozenAttack, summary_of
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import attack
from lpgame.scorecards.attack.scores import rule_of
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.monitor.calendar import rows_by_period
from lpgame.scorecards.monitor.intake import Intake
from lpgame.scorecards.monitor.periods import Finding, Period
from lpgame.scorecards.monitor.reference import Reference
from lpgame.scorecards.monitor.watcher import Tally, Watcher
from lpgame.tables.applicants import Applicants, read_applicants
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import Source, read_table
from lpgame.tables.scenario import Scenario
from lpgame.tables.sections import AttributeSpec

ALL = "all"  # the name of all new rows together
_TABLE_COLUMNS = ("rows", "approval_rate", "score_stability", "gaming_share", "gaming_margin", "is_gamed")
_FURTHER_COLUMNS = ("strategic_share", "strategic_margin", "finding", "expected_approval_rate", "most_let_through")
_LEAST_SETTING = 0.01  # of `strategic_share`, which cannot be 0


@dataclass(frozen=True, eq=False)
class Monitoring(Displayed):
    """What `monitor` finds. The reference rows are taken to be ungamed.

    Attributes
    ----------
    finding : {"gaming", "suspicious", "drift", "cannot_tell", "nothing"}
        That of `decisive`. docs/scorecards/monitoring.md says what to do about each.
    decisive : Period
        The rows that call for the most. They are the first of these that exist: the latest gamed period, all rows if
        they are gamed, the latest suspicious period, all rows if they are suspicious, the latest period if it has
        drifted or lacks the declined, and all rows.
    periods : tuple of Period
        Each period, the earliest first. Without a column of periods, there is one.
    overall : Period
        All new rows together, but for periods that lack the declined.
    strategic_share : float or None
        The share of the bad applicants who game, from 0 to 1, as `decisive` shows it. It is at least the share that
        got through beyond those expected. None unless the card is gamed.
    expected_cost : float or None
        What the card costs for each applicant if so many tell the cheapest lie, on the reference rows and with any
        checks' price. This cost and the next two are NaN if the reference's declined rows have no outcomes.
    expected_cost_today, expected_cost_if_all_game : float
        What it costs there while nobody does, and if all the bad applicants do.
    attack : FrozenAttack
        The attack on the reference rows. Its `columns` carry the cheapest lies.
    controls : tuple of str
        The card's columns that are fixed or trusted.
    reference_rows, unlabelled_rows : int
        How many applicants the reference has, and how many of them have no outcome.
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
    controls: tuple[str, ...] = field(repr=False)
    reference_rows: int
    unlabelled_rows: int = field(repr=False)
    reference_approval_rate: float
    reference_bad_rate: float
    cutoff: float = field(repr=False)
    scenario: Scenario = field(repr=False)

    @property
    def columns(self) -> dict[str, float]:
        """The columns whose points have clearly risen in the decisive rows, each with its share of that rise."""
        risen = {name: gain for name, gain in self.decisive.moved.items() if gain > 0}
        return {name: gain / sum(risen.values()) for name, gain in risen.items()}

    def table(self) -> pd.DataFrame:
        """Give the main figures of each period.

        Returns
        -------
        DataFrame
            A row for each `period`, with its `rows`, `approval_rate`, `score_stability`, `gaming_share`,
            `gaming_margin`, `is_gamed`, `strategic_share`, `strategic_margin`, `finding`, `expected_approval_rate` and
            `most_let_through`, as in `Period`.
        """
        rows = [{name: getattr(each, name) for name in (*_TABLE_COLUMNS, *_FURTHER_COLUMNS)} for each in self.periods]
        return pd.DataFrame(rows, index=pd.Index([each.name for each in self.periods], name="period"))


def monitor(
    table: Source,
    scenario: Scenario,
    card: Scorecard,
    new_rows: Source,
    period: str | None = None,
    *,
    trusted: str | Iterable[str] = (),
) -> Monitoring:
    """See whether new applicants have drifted from the reference, and whether they game the card.

    A lie that works turns a decline into an approval. So the approvals beyond those that the fixed columns predict
    bound the lies, whatever their shape. docs/scorecards/monitoring.md has the method.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The reference: everyone who applied before anyone gamed the card. Declined rows need no outcome.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes. It also says how to read the files.
    card : Scorecard
        The deployed card, ours or a peer's.
    new_rows : DataFrame, Arrow table or path
        All new applicants as they applied, the declined too. They need the card's columns, and no label. If they
        have the scenario's `weight` or `count`, they count by it.
    period : str, optional
        A column of `new_rows`, such as the month. Days and time stamps are grouped by month.
    trusted : str or iterable of str, optional
        Columns in which a verified sample has found no lies. They count as fixed.

    Returns
    -------
    Monitoring
        The figures of each period, and what to do.

    Raises
    ------
    LpgameError
        If a table lacks a column or has no rows, if the reference has no declined rows, if the periods cannot be put
        in order, or if `card` is no scorecard or does not fit the scenario.

    Examples
    --------
    The new rows are the reference's own, so nothing has drifted and nobody games.

    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS_SCENARIO, load_loans
    >>> loans, scenario = load_loans(), lg.Scenario.read(LOANS_SCENARIO)
    >>> card = lg.fit_scorecard(loans, scenario)
    >>> lg.monitor(loans, scenario, card, loans).table()[["rows", "score_stability", "is_gamed"]].round(3)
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
    outcome = attack(rule, Moves(applicants, applicants), explained=True)
    reference = Reference.of(rule, applicants, outcome)
    names = list(reference.card.bins)
    fakeable = _fakeable(applicants, names, [trusted] if isinstance(trusted, str) else list(trusted))
    by_period = _new_rows(new_rows, reference.card, scenario, period)
    with one_thread():
        overall, periods = _watched(reference, [names.index(name) for name in fakeable], by_period)
    decisive = _decisive(overall, periods)

    record, share = Record((outcome,), ALL_ROWS), None
    if decisive.is_gamed:
        got_through = (decisive.approval_rate - decisive.expected_approval_rate) / reference.bad_rate
        share = float(np.clip(np.fmax(decisive.strategic_share, got_through), _LEAST_SETTING, 1.0))

    def cost_at(strategic_share: float) -> Money:
        return record.cost_at_share(strategic_share) if reference.has_outcomes else math.nan

    return Monitoring(
        decisive=decisive,
        periods=periods,
        overall=overall,
        finding=decisive.finding,
        strategic_share=share,
        expected_cost=None if share is None else cost_at(share),
        expected_cost_today=record.expected_cost_today + record.price_today if reference.has_outcomes else math.nan,
        expected_cost_if_all_game=cost_at(1.0),
        attack=summary_of(outcome, rule, applicants, applicants.stakes.cost_without_classifier),
        controls=tuple(name for name in names if name not in fakeable),
        reference_rows=reference.rows,
        unlabelled_rows=reference.unlabelled_rows,
        reference_approval_rate=reference.approval_rate,
        reference_bad_rate=reference.bad_rate,
        cutoff=card.cutoff,
        scenario=scenario,
    )


def _fakeable(applicants: Applicants, names: Sequence[str], trusted: Sequence[str]) -> list[str]:
    """The columns that are neither fixed nor trusted, the cheapest first. Costs are guesses, so a dear one counts."""
    specs, game, typical_costs = applicants.scenario.attributes, applicants.game_by_column, {}
    for name in trusted:
        check_choice("trusted column", name, specs)
    for name in names:
        sources = specs[name].follows or [name]
        if name not in trusted and not all(specs[each].fixed or each in trusted for each in sources):
            typical_costs[name] = np.minimum(game.attribute(name).move_costs, game.money_scale).mean()
    return sorted(typical_costs, key=lambda name: (typical_costs[name], name))


def _new_rows(new_rows: Source, card: Scorecard, scenario: Scenario, period: str | None) -> dict[str, Intake]:
    """The applicants of each period."""
    first, *others = dict.fromkeys([*card.points, *([] if period is None else [period])])
    wanted = Wanted(first, others, optional=[name for name in (scenario.weight, scenario.count) if name])
    try:
        raw, by_period = read_table(new_rows, wanted, scenario), {}
        if len(raw.frame):
            rows_of = {ALL: np.arange(len(raw.frame))}
            if period is not None:
                rows_of = rows_by_period(raw.frame[period], scenario.attributes.get(period, AttributeSpec()))
            is_in_a_period = np.zeros(len(raw.frame), dtype=bool)
            for rows in rows_of.values():
                is_in_a_period[rows] = True
            intake = Intake.read(raw, card, scenario, is_in_a_period)
            counted = {name: rows[intake.weights[rows] > 0] for name, rows in rows_of.items()}
            by_period = {name: intake.take(rows) for name, rows in counted.items() if len(rows)}
        if not by_period:
            raise LpgameError("There are none. Give a table with a row for each new applicant.")
    except LpgameError as error:
        raise LpgameError(f"In the new rows: {error}") from error.__cause__
    return by_period


def _watched(
    reference: Reference, fakeable: list[int], by_period: dict[str, Intake]
) -> tuple[Period, tuple[Period, ...]]:
    """The figures of all rows together, and those of each period."""
    watcher = Watcher(reference, fakeable, tests=len(by_period) + 1 if len(by_period) > 1 else 1)
    tallies = {name: watcher.tally(rows) for name, rows in by_period.items()}
    of_all = Tally.joined([each for each in tallies.values() if not watcher.lacks_declined(each)] or tallies.values())
    estimate = watcher.estimate(of_all)
    overall = watcher.period(ALL, of_all, estimate)
    if len(tallies) == 1:
        return overall, (replace(overall, name=next(iter(tallies))),)
    return overall, tuple(
        watcher.period(name, each, watcher.estimate(each, estimate)) for name, each in tallies.items()
    )


def _decisive(overall: Period, periods: Sequence[Period]) -> Period:
    for finding in ("gaming", "suspicious"):
        if found := [each for each in (overall, *periods) if each.finding == finding]:
            return found[-1]
    latest = periods[-1]
    return latest if latest.has_drift or latest.lacks_declined else overall
