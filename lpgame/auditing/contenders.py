"""The rules among which the advice chooses, each with its checks, and what one of them saves over another."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Literal, TypeAlias

import numpy as np

from lpgame.auditing.individuals import Individuals, RuleCosts, rule_costs
from lpgame.cards.card import Scorecard
from lpgame.cards.content import points_by_label
from lpgame.decisions.plans.individuals import CardValuer, with_checks
from lpgame.decisions.plans.search import Checks
from lpgame.individuals.attack import attack
from lpgame.individuals.attacks.on_rows import CardFigures, figures_under_attack, figures_without_classifier
from lpgame.individuals.attacks.priced import PricedScore
from lpgame.individuals.comparison import TEST_PARTS
from lpgame.individuals.fitting.settings import COST_FACTORS
from lpgame.individuals.naive_bayes import naive_bayes_card
from lpgame.model.quantities import Money
from lpgame.model.stakes import Stakes
from lpgame.tables.columns.book import Book, or_ones
from lpgame.validation.cross_validation import stratified_parts
from lpgame.validation.paired import CONFIDENCE, paired_lead
from lpgame.validation.study import FittedRows, Study

Deploy: TypeAlias = Literal["hardened", "current", "no_classifier"]


@dataclass(frozen=True)
class Saving:
    """How much less one rule costs than another for each applicant, under attack and net of the price of checks.

    Attributes
    ----------
    mean : float
        The saving, as a mean over the cost factors. It is negative for a loss.
    margin : float
        The half-width of its 95% interval. It is infinite where no rows were held out.
    is_beyond_noise : bool
        Whether the interval leaves out 0, on either side.
    """

    mean: Money
    margin: Money

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the interval leaves out 0, on either side."""
        return abs(self.mean) > self.margin


@dataclass(frozen=True, eq=False)
class OwnScore:
    """The user's score before the rows that are reported, and before the training rows. Only a test table differs."""

    reported: PricedScore
    training: PricedScore


@dataclass(frozen=True, eq=False)
class Contender:
    """A rule that could be advised, with the checks that it needs.

    Attributes
    ----------
    costs : RuleCosts
        The figures to report.
    deciding_costs : mapping of float to float
        The attacked cost by cost factor on the rows that may decide: those of `costs`, but never test rows.
    samples : sequence of float
        The attacked cost on each fold, or on each part of a test table. Empty for the user's own score.
    unpaired_margin : float
        The margin of a cost that has no samples.
    """

    deploy: Deploy
    costs: RuleCosts
    deciding_costs: Mapping[float, Money]
    samples: Sequence[Money] = ()
    unpaired_margin: Money = 0.0
    checks: Checks = ()
    columns: tuple[str, ...] = ()

    @property
    def check_names(self) -> tuple[str, ...]:
        return tuple(check.name for check in self.checks)

    @property
    def price(self) -> Money:
        return math.fsum(check.price for check in self.checks)

    @property
    def checks_in_use(self) -> Checks:
        """The checks that verify a column with points."""
        return tuple(check for check in self.checks if any(name in self.columns for name in check.attributes))


class Contest:
    """Measures the contenders on one study. It fits no card that `individuals` or the valuer has already."""

    def __init__(self, study: Study, individuals: Individuals, valuer: CardValuer, seed: int) -> None:
        self._study = study
        self._individuals = individuals
        self._valuer = valuer
        self._test_parts = [] if study.test is None else stratified_parts(study.test, TEST_PARTS, seed)

    def no_classifier(self) -> Contender:
        costs = self._individuals.no_classifier
        if self._study.test is None:
            return Contender("no_classifier", costs, costs.by_cost_factor, _attacked_costs(costs.by_fold))
        in_training = figures_without_classifier(self._study.training, COST_FACTORS)
        on_parts = [figures_without_classifier(part, COST_FACTORS) for part in self._test_parts]
        return Contender("no_classifier", costs, _by_factor(in_training), _attacked_costs(on_parts))

    def current(self, own: OwnScore | None) -> Contender:
        """The user's own score or, without one, the initial Naive Bayes."""
        study, costs = self._study, self._individuals.current
        if own is None:
            card = naive_bayes_card(study.fit.game, study.fit.binnings)
            return Contender("current", costs, *self._evidence(card, (), costs))
        deciding_costs = costs.by_cost_factor
        if study.test is not None:
            deciding_costs = {each: attack(study, own.training.scaled(each)).expected_cost for each in COST_FACTORS}
        margin = _sampling_margin(own.reported, costs.by_fold[0], study.fit.game)
        return Contender("current", costs, deciding_costs, unpaired_margin=margin)

    def hardened(self, checks: Checks) -> Contender:
        """The hardened card that these checks allow."""
        card = self._valuer.card(checks)
        (by_fold,) = self._valuer.figures([checks])
        costs = rule_costs(by_fold, self._individuals.hardened.basis)
        deciding_costs, samples = self._evidence(card, checks, costs)
        return Contender("hardened", costs, deciding_costs, samples, checks=checks, columns=columns_with_points(card))

    def saving(self, rule: Contender, over: Contender) -> Saving:
        """The margin is paired where both have samples. Else the two margins add up as if they were independent."""
        if rule is over:
            return Saving(0.0, 0.0)
        mean = (over.costs.expected_cost + over.price) - (rule.costs.expected_cost + rule.price)
        no_noise = [0.0] * max(len(rule.samples), len(over.samples))
        lead = paired_lead(rule.samples or no_noise, over.samples or no_noise, is_refitted=self._study.test is None)
        return Saving(mean, math.hypot(lead.margin, rule.unpaired_margin, over.unpaired_margin))

    def _evidence(self, card: Scorecard, checks: Checks, costs: RuleCosts) -> tuple[dict[float, Money], list[Money]]:
        """The deciding costs and the samples of a card that was fitted to the training rows."""
        if self._study.test is None:
            return costs.by_cost_factor, _attacked_costs(costs.by_fold)

        def figures(rows: FittedRows) -> CardFigures:
            return figures_under_attack(card, with_checks(rows, checks), COST_FACTORS)

        return _by_factor(figures(self._study.training)), _attacked_costs([figures(part) for part in self._test_parts])


def columns_with_points(card: Scorecard) -> tuple[str, ...]:
    """The attributes whose levels differ in their points. A card that treats everyone alike has none."""
    return tuple(name for name in card.points if len(set(points_by_label(card, name).values())) > 1)


def _attacked_costs(measured: Sequence[CardFigures]) -> list[Money]:
    return [figures.attacked_cost for figures in measured]


def _by_factor(figures: CardFigures) -> dict[float, Money]:
    return {factor: attacked.expected_cost for factor, attacked in figures.attacked.items()}


def _sampling_margin(score: PricedScore, figures: CardFigures, stakes: Stakes) -> Money:
    """The margin of a fixed score's attacked cost, if each row is a mistake by chance, at the rate of its class."""
    miss_rate = fmean(each.miss_rate for each in figures.attacked.values())
    false_alarm_rate = fmean(each.false_alarm_rate for each in figures.attacked.values())
    bad_rows = len(next(iter(score.bad_levels.values())))
    standard_error = math.hypot(
        stakes.miss_weight * _standard_error(miss_rate, score.bad_book, bad_rows),
        stakes.false_alarm_weight * _standard_error(false_alarm_rate, score.good_book, len(score.is_declined)),
    )
    return NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * standard_error


def _standard_error(rate: float, book: Book, rows: int) -> float:
    """That of a class's rate of mistakes, where each row counts by its weight and its money."""
    weights = or_ones(book.weights, rows)
    shares = weights * or_ones(book.loss_factors, rows) / weights.sum()
    variance = max(0.0, rate * (1 - rate))  # a weighted rate can exceed 1 by rounding
    return math.sqrt(variance) * float(np.linalg.norm(shares))
