"""One decision against individuals: which rule to deploy, with which checks and on which columns.

`decisions/contest.py` says which change is proven. If none is, the advice is to keep what the user has.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from lpgame.auditing.flips import Flip, Standing, find_flips, least_catch, strategic_share_range
from lpgame.auditing.side_by_side import RuleProfile, profile
from lpgame.cards.card import Scorecard
from lpgame.cards.content import columns_with_points
from lpgame.decisions.contest import NEW_CARDS, OWN_RULES, Change, Contender, Contest, RuleName
from lpgame.evidence.comparison import CURRENT, NO_CLASSIFIER, Comparison, Record
from lpgame.evidence.paired import Lead
from lpgame.evidence.validation import Validation, attribute_weights, validate
from lpgame.individuals.card_rule import CardRule
from lpgame.individuals.fitting.settings import COST_FACTORS
from lpgame.individuals.rule import ScoringRule
from lpgame.individuals.scores import POINTS_TABLE
from lpgame.model.quantities import Money

Deploy: TypeAlias = Literal["hardened", "current", "no_classifier"]

_WORTH_PROVING = 0.02  # of the cost without a classifier: nobody would gather rows to prove less
_FOR_POWER = 2  # times the rows at which the margin equals the saving. They prove it four times in five


@dataclass(frozen=True)
class Option:
    """A set of checks with the best rule for it.

    Attributes
    ----------
    checks : tuple of str
        The names of the checks.
    rule : str
        The rule, as in `Advice.rule`.
    price : float
        What they cost for each applicant, as they are run only on some.
    expected_cost : float
        The cost under attack, without the price.
    basis : str
        The rows behind that cost.
    is_tied : bool
        Whether its cost plus price is within the noise of the advised option's, as that one's own is. Where the rows
        can prove nothing, only an equal cost ties.
    """

    checks: tuple[str, ...]
    rule: RuleName
    price: Money
    expected_cost: Money
    basis: str
    is_tied: bool


@dataclass(frozen=True)
class Unproven:
    """The most promising change that the rows do not prove.

    Attributes
    ----------
    rule : str
        Its rule, as in `Advice.rule`.
    checks : tuple of str
        Its checks.
    over : str
        The rule, without checks, over which its lead is the least certain.
    saving : Lead
        That lead.
    rows_needed : int or None
        Roughly how many rows in all would settle it: they would prove this saving, or one of 2% of the cost without a
        classifier if that is more, four times in five. None if more of the same rows would not help.
    """

    rule: RuleName
    checks: tuple[str, ...]
    over: str
    saving: Lead
    rows_needed: int | None


@dataclass(frozen=True, eq=False)
class Advice:
    """What to deploy against individuals, and what that saves. All money is for each applicant.

    Attributes
    ----------
    deploy : {"hardened", "current", "no_classifier"}
        Whether to deploy the new `card`, to keep your own score, or to approve or decline everyone.
    rule : {"no_classifier", "current", "new_cutoff", "drop_cheap", "hardened"}
        The same in more detail: your score as it is or with a new cut-off, and a new card on the dear columns only or
        a hardened one.
    is_change : bool
        Whether that differs from what you have, which without a score of yours is no classifier.
    cutoff : float or None
        The advised rule's cut-off: the least points that it approves or, for a model, the greatest chance of being bad.
    checks : tuple of str
        The checks to buy. Each verifies a column that the advised rule uses.
    price, price_today : float
        What they cost for each applicant, under attack and today. They are run only where an approval depends on them.
    checked_share : float
        The share of the applicants on whom a check is run under attack.
    least_catch : float or None
        Roughly the `catch` below which they stop paying, if all have it and the rule stays as it is. None without
        checks, or for a model that is slow to attack.
    columns, dropped : tuple of str
        The attributes that have points on `card`, the weightiest first, and the rest.
    card : Scorecard
        The advised new card, fitted to all training rows, or your own card with its new cut-off or checks. If the
        advice is neither, the hardened card that lost.
    validation : Validation or None
        The levels, odds and bands of the advised new card, with its checks in force. None if no new card is advised.
    expected_cost : float
        The advised rule's cost under attack, with the checks in force but without their price. It is a mean over the
        cost factors 0.5, 1 and 2. Each fold's rows meet the card and the checks that the other folds would choose.
    expected_cost_today : float
        Its cost while nobody games it.
    by_cost_factor : dict of float to float
        Its cost under attack at each factor.
    basis : str
        The rows behind these costs, as in `Individuals`.
    saving, saving_over_no_classifier : Lead
        What it saves over `Individuals.current` under attack and over having no classifier, net of the price.
    saving_from_checks : Lead or None
        What it saves, net of the price, over the same rule without checks, or over yours or none if that is better.
        None if no check is bought.
    unproven : Unproven or None
        A change that may be better, but is not proven.
    options : tuple of Option
        Buying nothing and the best sets within the budget, the advised one first. Empty if the scenario has no checks.
    is_exhaustive : bool
        Whether every set within the budget was tried.
    flips : tuple of Flip
        Where the advice changes between the cost factors 0.5 and 2.
    saving_by_strategic_share : dict of float to float
        What it saves over what you have at half, once and twice the scenario's `strategic_share`, up to 1.
    strategic_share_range : (float, float)
        The least and the greatest `strategic_share` at which it still saves anything over `Individuals.current`, over
        no classifier, and over doing without its checks.
    side_by_side : (RuleProfile, RuleProfile)
        `Individuals.current`, and the advised rule or, if the advice is no new rule, the hardened card.
    """

    deploy: Deploy
    rule: RuleName
    is_change: bool
    cutoff: float | None
    checks: tuple[str, ...]
    price: Money
    price_today: Money
    checked_share: float
    least_catch: float | None
    columns: tuple[str, ...]
    dropped: tuple[str, ...]
    card: Scorecard = field(repr=False)
    validation: Validation | None = field(repr=False)
    expected_cost: Money
    expected_cost_today: Money
    by_cost_factor: dict[float, Money]
    basis: str
    saving: Lead
    saving_over_no_classifier: Lead
    saving_from_checks: Lead | None
    unproven: Unproven | None
    options: tuple[Option, ...] = field(repr=False)
    is_exhaustive: bool
    flips: tuple[Flip, ...]
    saving_by_strategic_share: dict[float, Money]
    strategic_share_range: tuple[float, float]
    side_by_side: tuple[RuleProfile, RuleProfile] = field(repr=False)


def advise(contest: Contest, current: Record, current_rule: ScoringRule) -> Advice:
    """Decide. The current rule is the user's, or else the Naive Bayes that stands in, which never contends."""
    comparison = contest.comparison()
    comparison = replace(comparison, rules={**comparison.rules, CURRENT: current})
    status_quo = comparison.rules[contest.status_quo.name]
    proven = contest.proven
    if contest.advised:
        advised, name = contest.advised, contest.advised.name
    else:
        advised, name = Change(contest.status_quo, status_quo, (NO_CLASSIFIER,)), contest.status_quo.name
    (rule, checks, _), record = advised.contender, advised.record

    card, cutoff = _card_and_cutoff(advised.contender, contest)
    with_points = columns_with_points(card)
    columns = tuple(each for each in attribute_weights(card, comparison.split.training) if each in with_points)
    validation = None
    if rule in NEW_CARDS:
        validation = validate(card, comparison.split, comparison.rules[advised.contender.name].cards, checks)
    share = record.pooled.stakes.strategic_share
    shares = [min(1.0, share * factor) for factor in COST_FACTORS]
    return Advice(
        deploy="hardened" if rule in NEW_CARDS else "current" if rule in OWN_RULES else "no_classifier",
        rule=rule,
        is_change=bool(proven),
        cutoff=cutoff,
        checks=_names(advised.contender),
        price=record.price,
        price_today=record.price_today,
        checked_share=record.checked_share,
        least_catch=least_catch(contest, advised) if checks else None,
        columns=columns,
        dropped=tuple(each for each in comparison.split.training.scenario.attributes if each not in columns),
        card=card,
        validation=validation,
        expected_cost=record.expected_cost,
        expected_cost_today=record.expected_cost_today,
        by_cost_factor=record.by_cost_factor,
        basis=record.basis,
        saving=comparison.lead(name, over=CURRENT),
        saving_over_no_classifier=comparison.lead(name, over=NO_CLASSIFIER),
        saving_from_checks=comparison.lead(name, over=comparison.best(advised.rivals)) if checks else None,
        unproven=_unproven([each for each in contest.changes if each not in proven], comparison, name, bool(proven)),
        options=_options(contest, comparison, advised.contender, name),
        is_exhaustive=contest.is_exhaustive,
        flips=_flips(contest, comparison, advised, name),
        saving_by_strategic_share={at: status_quo.cost_at_share(at) - record.cost_at_share(at) for at in shares},
        strategic_share_range=strategic_share_range(
            record, [comparison.rules[each] for each in (*advised.rivals, CURRENT) if proven or contest.own]
        ),
        side_by_side=_side_by_side(contest, comparison, advised, current_rule),
    )


def _names(contender: Contender) -> tuple[str, ...]:
    return tuple(check.name for check in contender.checks)


def _card_and_cutoff(contender: Contender, contest: Contest) -> tuple[Scorecard, float | None]:
    own, trials = contest.own, contest.trials
    if contender.rule in NEW_CARDS:
        card = contest.card(contender)
        return card, card.cutoff
    if own is None or contender.rule == NO_CLASSIFIER:
        return trials.card(), None
    if contender == Contender("current"):
        return trials.card(), own.rule.cutoff
    moved = own.rule.with_checks(contender.checks)
    if contender.rule != CURRENT:
        moved = own.with_new_cutoff(trials.split, contender.checks)
    return moved.card if isinstance(moved, CardRule) and moved.kind == POINTS_TABLE else trials.card(), moved.cutoff


def _unproven(changes: list[Change], comparison: Comparison, advised: str, is_change: bool) -> Unproven | None:
    """The change of least cost, if it looks better than the advice, or more rows could turn a "keep" into it."""
    by_name = {each.name: each for each in changes if each.contender.rule != NO_CLASSIFIER}
    if not by_name:
        return None
    change = by_name[comparison.best(by_name)]
    leads = {rival: comparison.lead(change.name, over=rival) for rival in change.rivals}
    over = min(leads, key=lambda rival: (leads[rival].mean - leads[rival].margin, leads[rival].mean))
    saving, rows = leads[over], len(change.record.pooled.is_bad)
    worth_proving = max(saving.mean, _WORTH_PROVING * comparison.rules[NO_CLASSIFIER].expected_cost)
    rows_needed = None
    if math.isfinite(saving.margin) and not saving.is_beyond_noise and saving.mean + saving.margin > worth_proving > 0:
        rows_needed = round(float(f"{_FOR_POWER * rows * max(1, saving.margin / worth_proving) ** 2:.2g}"))
    looks_better = saving.mean > 0 and comparison.best([advised, change.name]) != advised
    if looks_better or (rows_needed and not is_change):
        return Unproven(change.contender.rule, _names(change.contender), over, saving, rows_needed)
    return None


def _options(contest: Contest, comparison: Comparison, advised: Contender, name: str) -> tuple[Option, ...]:
    if not comparison.split.training.scenario.checks:
        return ()
    by_name = {each.name: each for each in contest.contenders} | {name: advised}
    options: dict[tuple[str, ...], Option] = {}
    for each in (name, *comparison.ranked(by_name)):
        contender, record = by_name[each], comparison.rules[each]
        if _names(contender) not in options:
            is_tied = comparison.lead(name, over=each).is_tie
            price, cost = record.price, record.expected_cost
            options[_names(contender)] = Option(_names(contender), contender.rule, price, cost, record.basis, is_tied)
    return tuple(options.values())


def _flips(contest: Contest, comparison: Comparison, advised: Change, name: str) -> tuple[Flip, ...]:
    def standing(contender: Contender, record: Record, handicap: Money = 0.0) -> Standing:
        return Standing(contender, record, contest.columns(contender), handicap)

    beaten = [rival for rival in advised.rivals if comparison.lead(name, over=rival).mean > 0]
    others = [standing(each, comparison.rules[each.name]) for each in contest.contenders if each.name in beaten]
    for change in contest.changes:
        lead = comparison.lead(change.name, over=name)
        if change is not advised and lead.mean <= lead.margin:
            others.append(standing(change.contender, change.record, lead.margin))
    return find_flips(standing(advised.contender, advised.record), others)


def _side_by_side(
    contest: Contest, comparison: Comparison, advised: Change, current_rule: ScoringRule
) -> tuple[RuleProfile, RuleProfile]:
    contender, record, current = advised.contender, advised.record, comparison.rules[CURRENT]
    if contender in (Contender("no_classifier"), Contender("current")):
        contender = Contender("hardened")
        record = comparison.rules[contender.name]
    _, cutoff = _card_and_cutoff(contender, contest)
    return profile(CURRENT, current_rule.cutoff, current, record), profile(contender.rule, cutoff, record, current)
