"""How rules do on the same rows, and how much one saves over another."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from lpgame.evidence.paired import SCORE_DIGITS, Lead, margin_by_row
from lpgame.evidence.split import HELD_OUT, TRAINING, Split
from lpgame.model.errors import check_choice
from lpgame.model.quantities import Booleans, Floats, Money
from lpgame.runtime.display import Displayed
from lpgame.scorecards.advice.validation import Validation, validate
from lpgame.scorecards.attack.outcome import Outcome
from lpgame.scorecards.attack.rule import ScoringRule
from lpgame.scorecards.cards.card import Scorecard
from lpgame.tables.checks import Checks

HARDENED = "hardened"
CURRENT = "current"
NO_CLASSIFIER = "no_classifier"
RIVALS = ("drop_cheap", "fixed_only", "logistic", NO_CLASSIFIER)
WITHOUT_CONSTRAINT = {"approval_rate": "without_approval_rate", "max_points": "without_max_points"}
WITHOUT_CHECKS = "without_checks"


@dataclass(frozen=True, eq=False)
class Record:
    """One rule's entry in a comparison. Its figures are for each applicant, pooled over the rows of all folds.

    Attributes
    ----------
    expected_cost : float
        The cost under attack, as a mean over the cost factors. The price of its checks is no part of it.
    expected_cost_today : float
        The cost while nobody games the rule.
    by_cost_factor : dict of float to float
        The cost under attack at each factor.
    good_spend : float
        What a good applicant pays to get through, as a mean over all good applicants and the factors.
    basis : str
        The rows behind the figures: "held-out rows", "test rows", "training rows" or, for your own score, "all rows".
    by_fold : tuple
        For each fold, the figures `today`, and those when `attacked` and the `good_spend` by cost factor. Any basis
        but held-out rows is a single fold.
    checks : tuple of Check
        The checks that are in force.
    in_training : Outcome or None
        On held-out rows, what becomes of them under the rule that is fitted to all rows. It widens margins.
    may_know_rows : bool
        Whether the rule is the user's, and may have been fitted to these very rows.
    cards : tuple of Scorecard
        The card of each fold, if the rule is a fitted card.
    """

    by_fold: tuple[Outcome, ...] = field(repr=False)
    basis: str
    checks: Checks = ()
    in_training: Outcome | None = None
    may_know_rows: bool = False
    cards: tuple[Scorecard, ...] = ()

    def __repr__(self) -> str:
        today, attacked = self.expected_cost_today, self.expected_cost
        return f"Record(expected_cost={attacked:.6g}, expected_cost_today={today:.6g}, basis={self.basis!r})"

    @cached_property
    def pooled(self) -> Outcome:
        """What becomes of the rows of all folds."""
        return self.by_fold[0] if len(self.by_fold) == 1 else Outcome.joined(self.by_fold)

    @property
    def expected_cost(self) -> Money:
        return self.pooled.attacked_cost

    @property
    def expected_cost_today(self) -> Money:
        return self.pooled.today.expected_cost

    @cached_property
    def by_cost_factor(self) -> dict[float, Money]:
        return {factor: figures.expected_cost for factor, figures in self.pooled.attacked.items()}

    @property
    def good_spend(self) -> Money:
        return fmean(self.pooled.good_spend.values())

    @property
    def price(self) -> Money:
        """What its checks cost for each applicant under attack, as a mean over the cost factors."""
        return fmean(self._price_by_factor.values())

    @property
    def price_today(self) -> Money:
        """What they cost while nobody games the rule."""
        return self.pooled.mean(self.pooled.check_costs_today)

    @property
    def checked_share(self) -> float:
        """The share of all applicants who are checked under attack, as a mean over the cost factors."""
        return fmean(map(self.pooled.mean, self.pooled.checked.values()))

    @property
    def checked_share_today(self) -> float:
        """The share of all applicants who are checked while nobody games the rule."""
        return self.pooled.mean(self.pooled.checked_today)

    @cached_property
    def _price_by_factor(self) -> dict[float, Money]:
        return {factor: self.pooled.mean(costs) for factor, costs in self.pooled.check_costs.items()}

    @property
    def instability(self) -> Floats | None:
        """What each row costs more than under the rule of all rows. None if the folds refit, but that is not known."""
        if self.basis != HELD_OUT:
            return np.zeros(len(self.pooled.is_bad))
        return None if self.in_training is None else self.pooled.row_costs - self.in_training.row_costs

    def take(self, rows: Booleans) -> "Record":
        """The record on some of the pooled rows."""
        in_training = self.in_training and self.in_training.take(rows)
        return replace(self, by_fold=(self.pooled.take(rows),), in_training=in_training)

    def cost_at_share(self, strategic_share: float) -> Money:
        """The cost under attack, with the checks' price, if another share of the bad applicants games the rule."""
        pooled = self.pooled
        liars_approved = np.mean(list(pooled.approved.values()), axis=0) - pooled.passes
        more_checks = np.mean(list(pooled.check_costs.values()), axis=0) - pooled.check_costs_today
        cost_of_liars = pooled.mean((pooled.losses * liars_approved + more_checks) * pooled.is_bad)
        return self.expected_cost + self.price + cost_of_liars * (strategic_share / pooled.stakes.strategic_share - 1)

    def cost_at(self, factor: float) -> Money:
        """The cost under attack at any factor, with the checks' price. It is linear in the factor's logarithm."""
        totals = [cost + self._price_by_factor[at] for at, cost in self.by_cost_factor.items()]
        return float(np.interp(math.log(factor), np.log(list(self.by_cost_factor)), totals))


def lead_of(ours: Record, theirs: Record, split: Split) -> Lead:
    """How much less one rule costs than another, which was measured on the same rows of the split."""
    if ours is theirs:
        return Lead(0.0, 0.0)
    lead = _paired(ours, theirs, split)
    ahead = ours if lead.mean > 0 else theirs
    if ours.basis == TRAINING or theirs.basis == TRAINING or ahead.may_know_rows:
        return Lead(lead.mean, math.inf)
    repeats = split.repeats
    if repeats is None or not repeats.any():
        return lead
    # Test rows that repeat training rows prove nothing, so the interval must hold that of the other rows.
    if len(np.unique(ours.pooled.is_bad[~repeats])) < 2:
        return Lead(lead.mean, math.inf)
    on_new_rows = _paired(ours.take(~repeats), theirs.take(~repeats), split)
    return Lead(lead.mean, max(lead.margin, abs(lead.mean - on_new_rows.mean) + on_new_rows.margin))


def _paired(ours: Record, theirs: Record, split: Split) -> Lead:
    mean = (theirs.expected_cost + theirs.price) - (ours.expected_cost + ours.price)
    own, other = ours.instability, theirs.instability
    instability = None if own is None or other is None else other - own
    differences = theirs.pooled.row_costs - ours.pooled.row_costs
    is_share_set = split.training.scenario.bad_share is not None
    return Lead(mean, margin_by_row(ours.pooled, differences, instability, is_share_set=is_share_set))


def beats(ours: Record, rivals: Iterable[Record], split: Split) -> bool:
    """Whether a rule's lead over each of the rivals is greater than its margin."""
    leads = (lead_of(ours, rival, split) for rival in rivals)
    return all(lead.mean > lead.margin for lead in leads)


def rank_of(record: Record, split: Split, cost_factor: float | None = None) -> tuple[float, Money, int]:
    """The key that sorts rules by their cost with their checks, then by those checks' price and number."""
    cost = record.expected_cost + record.price if cost_factor is None else record.cost_at(cost_factor)
    return round(cost / split.training.stakes.miss_weight, SCORE_DIGITS), record.price, len(record.checks)


@dataclass(frozen=True)
class Headroom:
    """The hardened card without checks beside the bound on any rule, both on the training rows.

    Attributes
    ----------
    cost_bound : float
        No rule without checks, on the scenario's levels, has a lower attacked cost there.
    card_cost : float
        The card's attacked cost there.
    """

    cost_bound: Money
    card_cost: Money

    @property
    def gap(self) -> float:
        """The greatest share of the card's cost that such a rule can save."""
        return 1 - self.cost_bound / self.card_cost


@dataclass(frozen=True, eq=False)
class Comparison(Displayed):
    """What each of some rules costs once applicants game it, on the same rows. `compare_rules` returns one.

    Attributes
    ----------
    rules : mapping of str to Record
        By name, each rule's `expected_cost`, `expected_cost_today`, `by_cost_factor`, `good_spend`, `basis` and
        `by_fold`. The last has what becomes of each held-out row.
    card : Scorecard
        The hardened card, fitted to all training rows.
    split : Split
        The rows. Its `test_rows` and `stability` are those of an audit.
    headroom : Headroom or None
        The `cost_bound` on any rule without checks, the `card_cost` and the `gap` between them, on the training rows.
        None if checks are bought, or unless the bound holds and is within 5% of that cost.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"bureau": ["clean", "late"] * 50, "y": [0, 1] * 50})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"bureau": {"fixed": True}})
    >>> lead = lg.compare_rules(table, scenario).lead("hardened", over="no_classifier")
    >>> lead.mean, lead.is_beyond_noise
    (0.5, True)
    """

    rules: Mapping[str, Record]
    card: Scorecard = field(repr=False)
    split: Split = field(repr=False)
    headroom: Headroom | None = field(default=None, repr=False)
    _own: ScoringRule | None = field(default=None, repr=False)

    @cached_property
    def validation(self) -> Validation:
        """The card's levels, odds, bands, Gini and KS, beside those of your own rule if you gave one."""
        return validate(self.card, self.split, self.rules[HARDENED].cards, self.rules[HARDENED].checks, self._own)

    def lead(self, rule: str, over: str) -> Lead:
        """Say how much less one rule costs than another under attack, net of the price of any checks.

        The two are compared row by row.

        Parameters
        ----------
        rule, over : str
            The names of the two rules.

        Returns
        -------
        Lead
            The `mean` saving for each applicant, the `margin` of its 95% interval, and whether it `is_beyond_noise`.

        Raises
        ------
        LpgameError
            If there is no such rule.
        """
        for name in (rule, over):
            check_choice("rule", name, self.rules)
        return lead_of(self.rules[rule], self.rules[over], self.split)

    def is_proven(self, rule: str, over: Iterable[str]) -> bool:
        """Say whether a rule beats some others beyond the noise.

        Parameters
        ----------
        rule : str
            The name of the rule.
        over : iterable of str
            The names of the others.

        Returns
        -------
        bool
            Whether its `lead` over each of them is greater than the margin.
        """
        leads = (self.lead(rule, over=other) for other in over)
        return all(lead.mean > lead.margin for lead in leads)

    def ranked(self, among: Iterable[str] | None = None, cost_factor: float | None = None) -> list[str]:
        """Order rules by their attacked cost plus the price of their checks.

        Of rules whose costs differ only by rounding, the one with cheaper checks goes first, then that with fewer,
        and then the earlier.

        Parameters
        ----------
        among : iterable of str, optional
            The rules to order. By default all.
        cost_factor : float, optional
            The factor on the costs of faking at which to compare them. By default the mean over all counts.

        Returns
        -------
        list of str
            The names, the best first.
        """

        names = self.rules if among is None else among
        return sorted(names, key=lambda name: rank_of(self.rules[name], self.split, cost_factor))

    def best(self, among: Iterable[str] | None = None) -> str:
        """Name the rule that costs least under attack.

        Parameters
        ----------
        among : iterable of str, optional
            The rules to choose from. By default all.

        Returns
        -------
        str
            The first of `ranked`.
        """
        return self.ranked(among)[0]

    def table(self) -> pd.DataFrame:
        """Give the figures of all rules.

        Returns
        -------
        DataFrame
            A row for each `rule`, with its `expected_cost` under attack, that cost at each factor (`gamed_0.5` and so
            on), `expected_cost_today`, today's `approval_rate` and `false_alarm_rate`, `good_spend` and `basis`.
            `check_cost` is what its checks cost besides, and `checked_share` the share on whom they are run.
            `lead` is what the hardened card saves over the rule, with its `margin` and `is_beyond_noise`.
        """
        rows = []
        for name, record in self.rules.items():
            lead = self.lead(HARDENED, over=name)
            rows.append(
                {
                    "expected_cost": record.expected_cost,
                    **{f"gamed_{factor:g}": cost for factor, cost in record.by_cost_factor.items()},
                    "expected_cost_today": record.expected_cost_today,
                    "approval_rate": record.pooled.approval_rate,
                    "false_alarm_rate": record.pooled.today.false_alarm_rate,
                    "good_spend": record.good_spend,
                    "check_cost": record.price,
                    "checked_share": record.checked_share,
                    "basis": record.basis,
                    "lead": lead.mean,
                    "margin": lead.margin,
                    "is_beyond_noise": lead.is_beyond_noise,
                }
            )
        return pd.DataFrame(rows, index=pd.Index(list(self.rules), name="rule"))
