"""What a defender can do against individuals, and what each choice costs on rows that it was not fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from lpgame.cards.card import Scorecard
from lpgame.decisions.variants import HELD_OUT, TEST, TRAINING
from lpgame.individuals.attack import FrozenAttack
from lpgame.individuals.attacks.on_rows import CardFigures, figures_under_attack
from lpgame.individuals.comparison import HARDENED, NO_CLASSIFIER, compare_cards
from lpgame.individuals.fitting.settings import COST_FACTORS, FitSettings
from lpgame.individuals.naive_bayes import naive_bayes_card
from lpgame.individuals.retraining import retrained_card
from lpgame.model.quantities import Money
from lpgame.model.results import FIGURE_NAMES, Figures
from lpgame.model.stakes import Stakes
from lpgame.runtime.workers import Workers
from lpgame.validation.cross_validation import Fold
from lpgame.validation.study import Study

RULES = ("current", "retrained", "fixed_only", "drop_cheap", "hardened")
ALL_ROWS = "all rows"  # the basis of a user's own score, which no fold has fitted


@dataclass(frozen=True, eq=False)
class RuleCosts:
    """What one rule costs for each applicant, as means over the folds.

    Attributes
    ----------
    expected_cost : float
        The cost under attack, as a mean over the cost factors 0.5, 1 and 2.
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
    """

    expected_cost: Money
    expected_cost_today: Money
    by_cost_factor: dict[float, Money]
    good_spend: Money
    basis: str
    by_fold: tuple[CardFigures, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Individuals:
    """What each rule costs once every applicant games it for themselves.

    Attributes
    ----------
    current : RuleCosts
        The score in production, never retrained. Without one, the initial Naive Bayes of each fold.
    retrained : RuleCosts
        Naive Bayes in the twelfth round of `retraining`. While nobody games it, it stays the initial one.
    fixed_only, drop_cheap : RuleCosts
        Logistic regressions on the columns that cannot be faked, and on those that are dear to fake.
    hardened : RuleCosts
        The card of `fit_scorecard`.
    no_classifier : RuleCosts
        Approving everyone or declining everyone, whichever the stakes favour.
    card : Scorecard
        The hardened card of all training rows.
    """

    current: RuleCosts
    retrained: RuleCosts
    fixed_only: RuleCosts
    drop_cheap: RuleCosts
    hardened: RuleCosts
    no_classifier: RuleCosts
    card: Scorecard = field(repr=False)


def against_individuals(
    study: Study,
    folds: Sequence[Fold],
    own_attacks: Mapping[float, FrozenAttack] | None,
    *,
    seed: int,
    workers: Workers,
) -> Individuals:
    """Measure all rules. `own_attacks` has those on the user's own score by cost factor, if there is such a score."""
    basis = HELD_OUT if folds else TRAINING
    if study.test is not None:
        basis = TEST
    comparison = compare_cards(study, folds, FitSettings.of(study.scenario, seed=seed), workers)
    measured_on = folds or [Fold(study.training, study.training)]
    initial, retrained = zip(*workers.map("Retraining", _initial_and_retrained, measured_on), strict=True)

    costs = partial(rule_costs, basis=basis)
    current = costs(initial)
    if own_attacks is not None:
        own_basis = ALL_ROWS if study.test is None else TEST
        current = rule_costs([_card_figures(own_attacks, study.fit.game)], own_basis)
    return Individuals(
        current=current,
        retrained=costs(retrained),
        fixed_only=costs(comparison.by_fold["fixed_only"]),
        drop_cheap=costs(comparison.by_fold["drop_cheap"]),
        hardened=costs(comparison.by_fold[HARDENED]),
        no_classifier=costs(comparison.by_fold[NO_CLASSIFIER]),
        card=comparison.card,
    )


def _initial_and_retrained(fold: Fold) -> tuple[CardFigures, CardFigures]:
    """Measure the fold's initial Naive Bayes, and the one that retraining reaches at each cost factor."""
    fit = fold.training.fit
    initial = figures_under_attack(naive_bayes_card(fit.game, fit.binnings), fold.held_out, COST_FACTORS)
    attacked, good_spend = {}, {}
    for factor in COST_FACTORS:
        figures = figures_under_attack(retrained_card(fold.training, factor), fold.held_out, [factor])
        attacked[factor], good_spend[factor] = figures.attacked[factor], figures.good_spend[factor]
    return initial, CardFigures(initial.today, attacked, good_spend)


def _card_figures(attacks: Mapping[float, FrozenAttack], stakes: Stakes) -> CardFigures:
    """The figures of these attacks on one score, without their rows."""
    first = next(iter(attacks.values()))
    today = Figures(
        expected_cost=first.expected_cost_today,
        error=stakes.error(first.initial_miss_rate, first.initial_false_alarm_rate),
        miss_rate=first.initial_miss_rate,
        false_alarm_rate=first.initial_false_alarm_rate,
    )
    attacked = {
        factor: Figures(**{name: getattr(attack, name) for name in FIGURE_NAMES}) for factor, attack in attacks.items()
    }
    return CardFigures(today, attacked, {factor: attack.good_spend for factor, attack in attacks.items()})


def rule_costs(by_fold: Sequence[CardFigures], basis: str) -> RuleCosts:
    """Sum up a rule's figures in each fold."""
    return RuleCosts(
        expected_cost=fmean(fold.attacked_cost for fold in by_fold),
        expected_cost_today=fmean(fold.today.expected_cost for fold in by_fold),
        by_cost_factor={each: fmean(fold.attacked[each].expected_cost for fold in by_fold) for each in COST_FACTORS},
        good_spend=fmean(spend for fold in by_fold for spend in fold.good_spend.values()),
        basis=basis,
        by_fold=tuple(by_fold),
    )
