"""One decision against individuals: which rule to deploy, with which checks and on which columns.

`scorecards/advice/contest.py` says which change is proven. If none is, the advice is to keep what the user has.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from lpgame.auditing.flips import Flip, Standing, find_flips, least_catch, strategic_share_range
from lpgame.auditing.side_by_side import RuleProfile, profile
from lpgame.evidence.paired import Lead
from lpgame.evidence.split import Split
from lpgame.model.quantities import Money
from lpgame.scorecards.advice.comparison import CURRENT, NO_CLASSIFIER, Record, lead_of, rank_of
from lpgame.scorecards.advice.contenders import NEW_CARDS, OWN_RULES, Change, Contender, Judge, RuleName
from lpgame.scorecards.advice.contest import Contest
from lpgame.scorecards.advice.validation import Validation, attribute_weights, validate
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.rule import ScoringRule
from lpgame.scorecards.attack.scores import POINTS_TABLE
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.content import columns_with_points
from lpgame.scorecards.fit.settings import COST_FACTORS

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
    checked_share, checked_share_today : float
        The share of the applicants on whom a check is run, under attack and today.
    declined_share_today : float
        The share of today's applicants that the advised rule declines.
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
    checked_share_today: float
    declined_share_today: float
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
    judge, proven = contest.judge, contest.proven
    split = judge.trials.split
    records = judge.records | {Contender("current"): current}
    status_quo, without_classifier = records[judge.status_quo], records[Contender("no_classifier")]
    advised = contest.advised or Change(judge.status_quo, status_quo, (Contender("no_classifier"),))
    (rule, checks, _), record = advised.contender, advised.record
    rivals = [records[each] for each in advised.rivals]
    best_rival = min(rivals, key=lambda rival: rank_of(rival, split))

    card, cutoff = _card_and_cutoff(advised.contender, judge)
    with_points = columns_with_points(card)
    columns = tuple(each for each in attribute_weights(card, split.training) if each in with_points)
    validation = None
    if rule in NEW_CARDS:
        own = current_rule if judge.own and current_rule.is_quick else None
        validation = validate(card, split, records[advised.contender].cards, checks, own)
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
        checked_share_today=record.checked_share_today,
        declined_share_today=1 - record.pooled.approval_rate,
        least_catch=least_catch(judge, advised) if checks else None,
        columns=columns,
        dropped=tuple(each for each in split.training.scenario.attributes if each not in columns),
        card=card,
        validation=validation,
        expected_cost=record.expected_cost,
        expected_cost_today=record.expected_cost_today,
        by_cost_factor=record.by_cost_factor,
        basis=record.basis,
        saving=lead_of(record, current, split),
        saving_over_no_classifier=lead_of(record, without_classifier, split),
        saving_from_checks=lead_of(record, best_rival, split) if checks else None,
        unproven=_unproven(contest, advised, records),
        options=_options(advised, judge.records, split),
        is_exhaustive=contest.is_exhaustive,
        flips=_flips(contest, advised),
        saving_by_strategic_share={at: status_quo.cost_at_share(at) - record.cost_at_share(at) for at in shares},
        strategic_share_range=strategic_share_range(record, [*rivals, current] if proven or judge.own else []),
        side_by_side=_side_by_side(judge, advised, current, current_rule),
    )


def _names(contender: Contender) -> tuple[str, ...]:
    return tuple(check.name for check in contender.checks)


def _card_and_cutoff(contender: Contender, judge: Judge) -> tuple[Scorecard, float | None]:
    own, trials = judge.own, judge.trials
    if contender.rule in NEW_CARDS:
        card = judge.card(contender)
        return card, card.cutoff
    if own is None or contender.rule == NO_CLASSIFIER:
        return trials.card(), None
    if contender == Contender("current"):
        return trials.card(), own.rule.cutoff
    moved = own.rule.with_checks(contender.checks)
    if contender.rule != CURRENT:
        moved = own.with_new_cutoff(trials.split, contender.checks)
    return moved.card if isinstance(moved, CardRule) and moved.kind == POINTS_TABLE else trials.card(), moved.cutoff


def _unproven(contest: Contest, advised: Change, records: Mapping[Contender, Record]) -> Unproven | None:
    """The change of least cost, if it looks better than the advice, or more rows could turn a "keep" into it."""
    split = contest.judge.trials.split
    changes = [each for each in contest.changes if each not in contest.proven and each.contender.rule != NO_CLASSIFIER]
    if not changes:
        return None
    change = min(changes, key=lambda each: rank_of(each.record, split))
    leads = {rival: lead_of(change.record, records[rival], split) for rival in change.rivals}
    over = min(leads, key=lambda rival: (leads[rival].mean - leads[rival].margin, leads[rival].mean))
    saving, rows = leads[over], len(change.record.pooled.is_bad)
    worth_proving = max(saving.mean, _WORTH_PROVING * records[Contender("no_classifier")].expected_cost)
    rows_needed = None
    if math.isfinite(saving.margin) and not saving.is_beyond_noise and saving.mean + saving.margin > worth_proving > 0:
        rows_needed = round(float(f"{_FOR_POWER * rows * max(1, saving.margin / worth_proving) ** 2:.2g}"))
    looks_better = saving.mean > 0 and rank_of(change.record, split) < rank_of(advised.record, split)
    if looks_better or (rows_needed and not contest.proven):
        return Unproven(change.contender.rule, _names(change.contender), over.rule, saving, rows_needed)
    return None


def _options(advised: Change, records: Mapping[Contender, Record], split: Split) -> tuple[Option, ...]:
    """The best rule for each set of checks, with the advice first."""
    if not split.training.scenario.checks:
        return ()
    ranked = sorted(records.items(), key=lambda entry: rank_of(entry[1], split))
    options: dict[tuple[str, ...], Option] = {}
    for contender, record in [(advised.contender, advised.record), *ranked]:
        if _names(contender) not in options:
            is_tied = lead_of(advised.record, record, split).is_tie
            price, cost = record.price, record.expected_cost
            options[_names(contender)] = Option(_names(contender), contender.rule, price, cost, record.basis, is_tied)
    return tuple(options.values())


def _flips(contest: Contest, advised: Change) -> tuple[Flip, ...]:
    judge, split = contest.judge, contest.judge.trials.split

    def standing(contender: Contender, record: Record, handicap: Money = 0.0) -> Standing:
        return Standing(contender, record, judge.columns(contender), handicap)

    rivals = {each: record for each, record in judge.records.items() if each in advised.rivals}
    others = [standing(each, rivals[each]) for each in rivals if lead_of(advised.record, rivals[each], split).mean > 0]
    for change in contest.changes:
        lead = lead_of(change.record, advised.record, split)
        if change is not advised and lead.mean <= lead.margin:
            others.append(standing(change.contender, change.record, lead.margin))
    return find_flips(standing(advised.contender, advised.record), others)


def _side_by_side(
    judge: Judge, advised: Change, current: Record, current_rule: ScoringRule
) -> tuple[RuleProfile, RuleProfile]:
    contender, record = advised.contender, advised.record
    if contender in (Contender("no_classifier"), Contender("current")):
        contender = Contender("hardened")
        record = judge.records[contender]
    _, cutoff = _card_and_cutoff(contender, judge)
    return profile(CURRENT, current_rule.cutoff, current, record), profile(contender.rule, cutoff, record, current)
