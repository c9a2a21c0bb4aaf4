"""How rules do on the same rows, and how much one saves over another."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist, fmean

import numpy as np
import pandas as pd

from lpgame.cards.card import Scorecard
from lpgame.evidence.paired import CONFIDENCE, Lead, paired_lead
from lpgame.evidence.split import Split
from lpgame.individuals.outcome import Outcome
from lpgame.model.errors import check_choice
from lpgame.model.quantities import Money
from lpgame.runtime.display import Displayed
from lpgame.tables.checks import Checks, price_of
from lpgame.tables.columns.book import or_ones

HARDENED = "hardened"
CURRENT = "current"
NO_CLASSIFIER = "no_classifier"
RIVALS = ("drop_cheap", "fixed_only", "logistic", NO_CLASSIFIER)

SCORE_DIGITS = 7  # relative costs that agree to so many digits are equal, so that rounding decides no ranking


@dataclass(frozen=True, eq=False)
class Record:
    """One rule's entry in a comparison. Its figures are for each applicant, as means over the folds.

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
    is_own_rule : bool
        Whether the rule is the user's, which was fitted to no fold.
    """

    by_fold: tuple[Outcome, ...] = field(repr=False)
    basis: str
    checks: Checks = ()
    is_own_rule: bool = False

    def __repr__(self) -> str:
        today, attacked = self.expected_cost_today, self.expected_cost
        return f"Record(expected_cost={attacked:.6g}, expected_cost_today={today:.6g}, basis={self.basis!r})"

    @property
    def expected_cost(self) -> Money:
        return fmean(fold.attacked_cost for fold in self.by_fold)

    @property
    def expected_cost_today(self) -> Money:
        return fmean(fold.today.expected_cost for fold in self.by_fold)

    @cached_property
    def by_cost_factor(self) -> dict[float, Money]:
        factors = self.by_fold[0].attacked
        return {each: fmean(fold.attacked[each].expected_cost for fold in self.by_fold) for each in factors}

    @property
    def good_spend(self) -> Money:
        return fmean(spend for fold in self.by_fold for spend in fold.good_spend.values())

    @property
    def price(self) -> Money:
        """What its checks cost."""
        return price_of(self.checks)

    def cost_at(self, factor: float) -> Money:
        """The cost under attack at any factor. Between those tried, it is taken as linear in the factor's logarithm."""
        by_factor = self.by_cost_factor
        return float(np.interp(math.log(factor), np.log(list(by_factor)), list(by_factor.values())))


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

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"bureau": ["clean", "late"] * 50, "y": [0, 1] * 50})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"bureau": {"fixed": True}})
    >>> lg.compare_rules(table, scenario).lead("hardened", over="no_classifier")
    Lead(mean=0.5, margin=0.0)
    """

    rules: Mapping[str, Record]
    card: Scorecard = field(repr=False)
    split: Split = field(repr=False)

    def lead(self, rule: str, over: str) -> Lead:
        """Say how much less one rule costs than another under attack, net of the price of any checks.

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
        if rule == over:
            return Lead(0.0, 0.0)
        records = self.rules[rule], self.rules[over]
        mean = (records[1].expected_cost + records[1].price) - (records[0].expected_cost + records[0].price)
        # The user's rule has no folds. Its margin is added to the other's as if the two were independent.
        samples = [[] if each.is_own_rule else self.split.sample_costs(each.by_fold) for each in records]
        no_noise = [0.0] * max(map(len, samples))
        paired = paired_lead(samples[0] or no_noise, samples[1] or no_noise, is_refitted=self.split.is_refitted)
        unpaired = [_sampling_margin(each.by_fold[0]) for each in records if each.is_own_rule]
        return Lead(mean, math.hypot(paired.margin, *unpaired))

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

        def rank(name: str) -> tuple[float, Money, int]:
            record = self.rules[name]
            cost = record.expected_cost if cost_factor is None else record.cost_at(cost_factor)
            relative_cost = (cost + record.price) / self.split.training.stakes.miss_weight
            return round(relative_cost, SCORE_DIGITS), record.price, len(record.checks)

        return sorted(self.rules if among is None else among, key=rank)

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
                    "approval_rate": fmean(fold.approval_rate for fold in record.by_fold),
                    "false_alarm_rate": fmean(fold.today.false_alarm_rate for fold in record.by_fold),
                    "good_spend": record.good_spend,
                    "basis": record.basis,
                    "lead": lead.mean,
                    "margin": lead.margin,
                    "is_beyond_noise": lead.is_beyond_noise,
                }
            )
        return pd.DataFrame(rows, index=pd.Index(list(self.rules), name="rule"))


def _sampling_margin(outcome: Outcome) -> Money:
    """The margin of a fixed rule's attacked cost, if each row is a mistake by chance, at the rate of its class."""
    miss_rate = fmean(each.miss_rate for each in outcome.attacked.values())
    false_alarm_rate = fmean(each.false_alarm_rate for each in outcome.attacked.values())
    stakes, errors = outcome.stakes, []
    classes = (
        (outcome.is_bad, miss_rate, stakes.miss_weight),
        (~outcome.is_bad, false_alarm_rate, stakes.false_alarm_weight),
    )
    for in_class, rate, weight in classes:
        book, rows = outcome.book.take(in_class), int(in_class.sum())
        weights = or_ones(book.weights, rows)
        shares = weights * or_ones(book.loss_factors, rows) / weights.sum()
        variance = max(0.0, rate * (1 - rate))  # a weighted rate can exceed 1 by rounding
        errors.append(weight * math.sqrt(variance) * float(np.linalg.norm(shares)))
    return NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * math.hypot(*errors)
