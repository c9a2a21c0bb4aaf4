"""Makes a rule of whatever a user gives as a score: a card, a fitted model, a function or nothing."""

import math
from typing import Any

from lpgame.cards.card import Scorecard
from lpgame.cards.naive_bayes import naive_bayes_card
from lpgame.individuals.card_bins import with_attackable_bins
from lpgame.individuals.card_rule import CardRule
from lpgame.individuals.figures import ApprovalCurve
from lpgame.individuals.functions.rule import FunctionRule
from lpgame.individuals.models.cutoff import break_even_chance
from lpgame.individuals.models.encoding import Inputs
from lpgame.individuals.models.points import model_card
from lpgame.individuals.rule import Rule
from lpgame.model.errors import LpgameError, check_number
from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.book import effective_rows, or_ones

NAIVE_BAYES = "the initial Naive Bayes"
_POINTS_TABLE = "the points table"
_STANDARD_ERRORS = 4  # a card that ranks at random falls this far below an AUC of 0.5 on one table in 30,000


def takes_raw_rows(score: object) -> bool:
    """Whether the score is a function, for which a table must be read with every column."""
    is_classifier = hasattr(score, "predict_proba") or hasattr(score, "decision_function")
    return callable(score) and not is_classifier


def rule_of(
    score: Any,
    training: Applicants,
    *,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
) -> Rule:
    """The rule of a user's score. `frozen_attack` describes the arguments."""
    if takes_raw_rows(score):
        _refuse_model_keywords("a function of raw rows", inputs=inputs, bad_label=bad_label)
        return _function_rule(score, threshold, training)
    if score is not None and not isinstance(score, Scorecard):
        kind, card = model_card(score, training, threshold=threshold, inputs=inputs, bad_label=bad_label)
        return CardRule.of(with_attackable_bins(card, training), training, kind)

    in_scenario = training.scenario.scorecard
    if score is None and in_scenario is not None:
        score = Scorecard(in_scenario.points, in_scenario.cutoff)
    kind = NAIVE_BAYES if score is None else _POINTS_TABLE
    _refuse_model_keywords(kind, threshold=threshold, inputs=inputs, bad_label=bad_label)
    return naive_bayes_rule(training) if score is None else _points_rule(score, training)


def naive_bayes_rule(training: Applicants) -> CardRule:
    """The classifier of the paper's game, while nobody has moved."""
    binnings = training.binnings
    return CardRule.of(naive_bayes_card(training.game, binnings), training, NAIVE_BAYES)


def _points_rule(card: Scorecard, training: Applicants) -> Rule:
    rule = CardRule.of(with_attackable_bins(card, training), training, _POINTS_TABLE)
    if (auc := _backwards_auc(rule, training)) is not None:
        raise LpgameError(
            f"The card ranks backwards: it takes the bad rows for the safer ones (AUC {auc:.2f}). If more points mean "
            "more risk, make it with higher_is_riskier=True (--higher-is-riskier), and if not, without. "
            "Otherwise check the scenario's bad label."
        )
    return rule


def _function_rule(function: Any, threshold: float | None, training: Applicants) -> Rule:
    if threshold is None:
        threshold = break_even_chance(training.stakes)
    rule = FunctionRule(function, check_number("The threshold", threshold, "(0, 1)"), training)
    if (auc := _backwards_auc(rule, training)) is not None:
        raise LpgameError(
            f"The function ranks backwards: it takes the bad rows for the safer ones (AUC {auc:.2f}). It must return "
            "the chance of being bad. Check the column that it takes from predict_proba, and the scenario's bad label."
        )
    return rule


def _backwards_auc(rule: Rule, applicants: Applicants) -> float | None:
    """The rule's AUC if it is below 0.5 beyond doubt, and else None.

    The test is Mann and Whitney's. Ties, which it ignores, only make it more lenient.
    """
    is_bad, weights = applicants.is_bad, applicants.book.weights
    auc = ApprovalCurve.of(rule.risks(applicants), is_bad, weights).auc
    good_rows, bad_rows = (effective_rows(or_ones(weights, len(is_bad))[in_class]) for in_class in (~is_bad, is_bad))
    standard_error = math.sqrt((good_rows + bad_rows + 1) / (12 * good_rows * bad_rows))
    return auc if auc < 0.5 - _STANDARD_ERRORS * standard_error else None


def _refuse_model_keywords(kind: str, **keywords: object) -> None:
    for keyword, value in keywords.items():
        if value is not None:
            raise LpgameError(f"{keyword} is for a fitted model, but the score is {kind}. Leave it out.")
