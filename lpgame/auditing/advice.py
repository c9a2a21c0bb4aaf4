"""One decision against individuals: which rule to deploy, with which checks and on which columns.

The contenders are having no classifier, the current rule, and the hardened card of each set of checks that the plan's
search brings to the folds. The one of least attacked cost plus price wins. Held-out folds decide where there are any,
and else the training rows. Test rows only measure, so a saving on them can be negative.

Checks are valued with a card that is fitted to them. The current rule contends as it is, without any.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, cast

from lpgame.auditing.flips import Flip, find_flips
from lpgame.auditing.individuals import Individuals, initial_outcome
from lpgame.cards.card import Scorecard
from lpgame.decisions.plan_search import PlanSearch
from lpgame.decisions.valuers import HardenedValuer
from lpgame.evidence.comparison import CURRENT, HARDENED, NO_CLASSIFIER, Comparison, Record
from lpgame.evidence.hardening import columns_with_points
from lpgame.evidence.paired import Lead
from lpgame.evidence.split import TRAINING, Split
from lpgame.evidence.trials import Trials
from lpgame.individuals.fitting.settings import COST_FACTORS
from lpgame.individuals.moves import Moves
from lpgame.individuals.outcome import attack
from lpgame.individuals.rule import Rule
from lpgame.model.quantities import Money
from lpgame.tables.checks import Check, Checks

Deploy: TypeAlias = Literal["hardened", "current", "no_classifier"]

_FINALISTS = 3  # sets of checks, besides buying nothing. Each takes a fit on every fold


@dataclass(frozen=True)
class Option:
    """A set of checks with the best rule for it. Without checks, that may be the current rule or none.

    Attributes
    ----------
    checks : tuple of str
        The names of the checks.
    price : float
        What they cost together, for each applicant.
    expected_cost : float
        The cost under attack, without the price.
    basis : str
        The rows behind that cost.
    is_tied : bool
        Whether its cost plus price is within the noise of the advised option's, as that one's own is. Where no rows
        were held out, only an equal cost ties.
    """

    checks: tuple[str, ...]
    price: Money
    expected_cost: Money
    basis: str
    is_tied: bool


@dataclass(frozen=True, eq=False)
class Advice:
    """What to deploy against individuals, and what that saves. All money is for each applicant.

    Attributes
    ----------
    deploy : {"hardened", "current", "no_classifier"}
        The advised rule: `card`, the rule of `Individuals.current` as it is, or approving or declining everyone.
    checks : tuple of str
        The checks to buy. Each verifies a column that has points on the card. Only "hardened" has any.
    price : float
        What they cost together.
    columns, dropped : tuple of str
        The attributes that have points on `card`, and the rest.
    card : Scorecard
        The hardened card for these checks, fitted to all training rows. Unless `deploy` is "hardened", it has lost.
    expected_cost : float
        The advised rule's cost under attack, with the checks in force but without their price. It is a mean over the
        cost factors 0.5, 1 and 2.
    expected_cost_today : float
        Its cost while nobody games it.
    by_cost_factor : dict of float to float
        Its cost under attack at each factor.
    basis : str
        The rows behind these costs, as in `Individuals`.
    saving, saving_over_no_classifier : Lead
        What it saves over the current rule under attack and over having no classifier, net of the price.
    saving_from_checks : Lead or None
        What it saves over the best rule without checks, net of the price. None if no check is bought.
    options : tuple of Option
        Buying nothing and the best sets within the budget, the advised one first. Empty if the scenario has no checks.
    is_exhaustive : bool
        Whether every set within the budget was tried.
    flips : tuple of Flip
        Where the advice changes between the cost factors 0.5 and 2.
    """

    deploy: Deploy
    checks: tuple[str, ...]
    price: Money
    columns: tuple[str, ...]
    dropped: tuple[str, ...]
    card: Scorecard = field(repr=False)
    expected_cost: Money
    expected_cost_today: Money
    by_cost_factor: dict[float, Money]
    basis: str
    saving: Lead
    saving_over_no_classifier: Lead
    saving_from_checks: Lead | None
    options: tuple[Option, ...] = field(repr=False)
    is_exhaustive: bool
    flips: tuple[Flip, ...]


def advise(trials: Trials, checks: Sequence[Check], individuals: Individuals, own: Rule | None) -> Advice:
    """Decide. `individuals` must have been measured by the same trials, and `own` is the user's score, if any."""
    split = trials.split
    finalists, is_exhaustive = _finalists(trials, checks)
    sets = {_name(each): each for each in _sets_that_use_their_checks(trials, finalists)}

    def contenders(records: Callable[..., list[dict[str, Record]]], current: Record) -> Comparison:
        (no_classifier,) = records([()], [NO_CLASSIFIER])
        cards = {name: each[HARDENED] for name, each in zip(sets, records(list(sets.values())), strict=True)}
        # Of equals the first wins. A rule in production is worth keeping, but a Naive Bayes that stands in is not.
        others = cards | {CURRENT: current} if own is None else {CURRENT: current} | cards
        return Comparison(no_classifier | others, individuals.card, split)

    choosing = contenders(trials.choosing, _current_for_choosing(split, individuals, own))
    measured = contenders(trials.measuring, individuals.current)
    ranked = choosing.ranked()
    best, record = ranked[0], measured.rules[ranked[0]]
    without_checks = next(each for each in ranked if not measured.rules[each].checks)
    options = [each for each in ranked if measured.rules[each].checks or each == without_checks] if checks else []

    deploy = cast(Deploy, HARDENED if best in sets else best)
    card = trials.card(record.checks)
    columns = columns_with_points(card)
    return Advice(
        deploy=deploy,
        checks=tuple(check.name for check in record.checks),
        price=record.price,
        columns=columns,
        dropped=tuple(name for name in split.training.scenario.attributes if name not in columns),
        card=card,
        expected_cost=record.expected_cost,
        expected_cost_today=record.expected_cost_today,
        by_cost_factor=record.by_cost_factor,
        basis=record.basis,
        saving=measured.lead(best, over=CURRENT),
        saving_over_no_classifier=measured.lead(best, over=NO_CLASSIFIER),
        saving_from_checks=measured.lead(best, over=without_checks) if record.checks else None,
        options=tuple(_option(measured.rules[each], measured.lead(best, over=each)) for each in options),
        is_exhaustive=is_exhaustive,
        flips=find_flips(choosing, {name: columns_with_points(trials.card(sets[name])) for name in sets}, deploy),
    )


def _name(checks: Checks) -> str:
    """What the hardened card with these checks is called among the contenders."""
    return f"{HARDENED} with {[check.name for check in checks]}"


def _current_for_choosing(split: Split, individuals: Individuals, own: Rule | None) -> Record:
    """The current rule on the rows that may choose."""
    if split.choosing == split.measuring:
        return individuals.current
    if own is None:
        return Record((initial_outcome(split.whole),), TRAINING)
    return Record((attack(own, Moves(split.everyone, split.everyone), COST_FACTORS),), TRAINING)


def _finalists(trials: Trials, checks: Sequence[Check]) -> tuple[list[Checks], bool]:
    """Buying nothing and the other sets that the plan's search measures last, and whether it tried all."""
    if not checks:
        return [()], True
    valuer = HardenedValuer(trials)
    # The advice draws no curve over budgets, so only the best sets need the folds.
    limits = valuer.limits._replace(frontier=0, finalists=min(valuer.limits.finalists, _FINALISTS))
    found = PlanSearch(valuer, checks, trials.split.training.scenario.budget, limits).run()
    return list(dict.fromkeys([(), *found.finalists])), found.is_exhaustive


def _sets_that_use_their_checks(trials: Trials, sets: Sequence[Checks]) -> list[Checks]:
    """Leave out each set with a check that verifies no column of its card. The best one contends without that check."""

    def in_use(checks: Checks) -> Checks:
        columns = columns_with_points(trials.card(checks))
        return tuple(check for check in checks if any(name in columns for name in check.attributes))

    records = {_name(checks): each[HARDENED] for checks, each in zip(sets, trials.choosing(sets), strict=True)}
    best = records[Comparison(records, trials.card(), trials.split).best()].checks
    while in_use(best) != best:
        best = in_use(best)
    return [checks for checks in dict.fromkeys([*sets, best]) if in_use(checks) == checks]


def _option(record: Record, lead_of_best: Lead) -> Option:
    margin = lead_of_best.margin if math.isfinite(lead_of_best.margin) else 0.0
    return Option(
        checks=tuple(check.name for check in record.checks),
        price=record.price,
        expected_cost=record.expected_cost,
        basis=record.basis,
        is_tied=abs(lead_of_best.mean) <= margin,
    )
