"""One decision against individuals: which rule to deploy, with which checks and on which columns.

The contenders are having no classifier, the current rule, and the hardened card of each set of checks that the plan's
search brings to the folds. The one of least attacked cost plus price wins. Held-out folds decide where there are any,
and else the training rows. Test rows only measure, so a saving on them can be negative.

Checks are valued with a card that is fitted to them. The current rule contends as it is, without any.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from lpgame.auditing.contenders import Contender, Contest, Deploy, OwnScore, Saving, columns_with_points
from lpgame.auditing.flips import Flip, best_first, find_flips
from lpgame.auditing.individuals import Individuals
from lpgame.cards.card import Scorecard
from lpgame.decisions.checks import Check
from lpgame.decisions.plans.individuals import CardValuer
from lpgame.decisions.plans.search import Checks, PlanSearch
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.model.quantities import Money
from lpgame.runtime.workers import Workers
from lpgame.validation.cross_validation import Fold
from lpgame.validation.study import Study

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
        The rows behind these costs, as in `RuleCosts`.
    saving, saving_over_no_classifier : Saving
        What it saves over the current rule under attack and over having no classifier, net of the price.
    saving_from_checks : Saving or None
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
    saving: Saving
    saving_over_no_classifier: Saving
    saving_from_checks: Saving | None
    options: tuple[Option, ...] = field(repr=False)
    is_exhaustive: bool
    flips: tuple[Flip, ...]


def advise(
    study: Study,
    folds: Sequence[Fold],
    checks: Sequence[Check],
    individuals: Individuals,
    own: OwnScore | None,
    *,
    seed: int,
    workers: Workers,
) -> Advice:
    """Decide. `individuals` must have been measured on the same folds, with the same seed."""
    game = study.fit.game
    valuer = CardValuer(study.training, folds, FitSettings.of(study.scenario, seed=seed), workers)
    valuer.remember_without_checks(individuals.card, individuals.hardened.by_fold)
    contest = Contest(study, individuals, valuer, seed)
    finalists, is_exhaustive = _finalists(valuer, checks, study.scenario.budget)

    no_classifier, current = contest.no_classifier(), contest.current(own)
    cards = _cards_that_use_their_checks(contest, finalists, game.miss_weight)
    # Of equals the first wins. A rule in production is worth keeping, but a Naive Bayes that stands in for one is not.
    contenders = [no_classifier, *cards, current] if own is None else [no_classifier, current, *cards]
    ranked = best_first(contenders, game.miss_weight)
    best = ranked[0]
    without_checks = next(each for each in ranked if not each.checks)
    options = [each for each in ranked if each.checks or each is without_checks] if checks else []

    card = valuer.card(best.checks)
    columns = columns_with_points(card)
    return Advice(
        deploy=best.deploy,
        checks=best.check_names,
        price=best.price,
        columns=columns,
        dropped=tuple(name for name in game.names if name not in columns),
        card=card,
        expected_cost=best.costs.expected_cost,
        expected_cost_today=best.costs.expected_cost_today,
        by_cost_factor=best.costs.by_cost_factor,
        basis=best.costs.basis,
        saving=contest.saving(best, over=current),
        saving_over_no_classifier=contest.saving(best, over=no_classifier),
        saving_from_checks=contest.saving(best, over=without_checks) if best.checks else None,
        options=tuple(_option(each, contest.saving(best, over=each)) for each in options),
        is_exhaustive=is_exhaustive,
        flips=find_flips(contenders, best.deploy, game.miss_weight),
    )


def _finalists(valuer: CardValuer, checks: Sequence[Check], budget: Money | None) -> tuple[list[Checks], bool]:
    """The sets within the budget that the plan's search measures last, and whether it tried all."""
    if not checks:
        return [()], True
    # The advice draws no curve over budgets, so only the best sets need the folds.
    valuer.limits = valuer.limits._replace(frontier=0, finalists=min(valuer.limits.finalists, _FINALISTS))
    found = PlanSearch(valuer, checks, budget).run()
    affordable = [each for each in valuer.measured_sets if _is_within(budget, each)]
    return affordable, found.is_exhaustive


def _is_within(budget: Money | None, checks: Checks) -> bool:
    price = math.fsum(check.price for check in checks)
    return budget is None or price <= budget or math.isclose(price, budget)


def _cards_that_use_their_checks(contest: Contest, sets: Sequence[Checks], unit: Money) -> list[Contender]:
    """Leave out each set with a check that verifies no column of its card. The best one contends without that check."""
    cards = {card.check_names: card for card in map(contest.hardened, sets)}
    best = best_first(list(cards.values()), unit)[0]
    while best.checks_in_use != best.checks:
        best = contest.hardened(best.checks_in_use)
        cards[best.check_names] = best
    return [card for card in cards.values() if card.checks_in_use == card.checks]


def _option(contender: Contender, lead_of_best: Saving) -> Option:
    margin = lead_of_best.margin if math.isfinite(lead_of_best.margin) else 0.0
    return Option(
        checks=contender.check_names,
        price=contender.price,
        expected_cost=contender.costs.expected_cost,
        basis=contender.costs.basis,
        is_tied=abs(lead_of_best.mean) <= margin,
    )
