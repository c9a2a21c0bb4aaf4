"""Makes a rule of whatever a user gives as a score: a card, a fitted model, a function or nothing."""

import math
from typing import Any

from scipy.special import expit

from lpgame.evidence.figures import ApprovalCurve
from lpgame.model.errors import LpgameError, check_number
from lpgame.scorecards.attack.card_bins import with_attackable_bins
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.functions.rule import FunctionRule
from lpgame.scorecards.attack.models.classifier import bad_class
from lpgame.scorecards.attack.models.cutoff import break_even_chance
from lpgame.scorecards.attack.models.encoding import Inputs
from lpgame.scorecards.attack.models.points import check_ranking, model_rule
from lpgame.scorecards.attack.models.raw import as_function, names_an_attribute
from lpgame.scorecards.attack.models.trace import AS_FUNCTION
from lpgame.scorecards.attack.rule import ScoringRule
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.naive_bayes import naive_bayes_card
from lpgame.tables.applicants import Applicants, checked_scenario
from lpgame.tables.columns.book import effective_rows, or_ones
from lpgame.tables.scenario import Scenario

NAIVE_BAYES = "the initial Naive Bayes"
POINTS_TABLE = "the points table"
_STANDARD_ERRORS = 4  # a card that ranks at random falls this far below an AUC of 0.5 on one table in 30,000


def takes_raw_rows(score: object, scenario: Scenario) -> bool:
    """Whether the score may take raw rows, for which a table must be read with every column."""
    return names_an_attribute(score, checked_scenario(scenario)) if _is_classifier(score) else callable(score)


def _is_classifier(score: object) -> bool:
    return hasattr(score, "predict_proba") or hasattr(score, "decision_function")


def rule_of(
    score: Any,
    training: Applicants,
    *,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
) -> ScoringRule:
    """The rule of a user's score. `frozen_attack` describes the arguments."""
    if callable(score) and not _is_classifier(score):
        _refuse_model_keywords("a function of raw rows", inputs=inputs, bad_label=bad_label)
        return _function_rule(score, threshold, training)
    if score is not None and not isinstance(score, Scorecard):
        return _fitted_model_rule(score, training, threshold, inputs, bad_label)

    in_scenario = training.scenario.scorecard
    if score is None and in_scenario is not None:
        score = Scorecard(in_scenario.points, in_scenario.cutoff)
    kind = NAIVE_BAYES if score is None else POINTS_TABLE
    _refuse_model_keywords(kind, threshold=threshold, inputs=inputs, bad_label=bad_label)
    return naive_bayes_rule(training) if score is None else _points_rule(score, training)


def naive_bayes_rule(training: Applicants) -> CardRule:
    """The classifier of the paper's game, while nobody has moved."""
    binnings = training.binnings
    return CardRule.of(naive_bayes_card(training.game_by_column, binnings), training, NAIVE_BAYES)


def _fitted_model_rule(
    model: Any, training: Applicants, threshold: float | None, inputs: Inputs | None, bad_label: object | None
) -> ScoringRule:
    """A card with the model's points by level, as the attack on that is exact, or else a function of raw rows."""
    if not (isinstance(inputs, str) and inputs == "raw"):
        return model_rule(model, training, threshold=threshold, inputs=inputs, bad_label=bad_label)
    if not (_is_classifier(model) and names_an_attribute(model, training.scenario)):
        raise LpgameError(f'inputs="raw" is for a classifier with an attribute among its feature names. {AS_FUNCTION}')
    return _raw_model_rule(model, training, threshold, bad_label)


def _raw_model_rule(model: Any, training: Applicants, threshold: float | None, bad_label: object | None) -> ScoringRule:
    if threshold is not None:
        threshold = check_number("The threshold", threshold, "(0, 1)")
    bad, rows = bad_class(model, training.scenario, bad_label), training.cells.raw_rows(training.table_rows)
    function, threshold, shows_cutoff = as_function(model, bad, rows, training.stakes, threshold)
    rule = FunctionRule(function, threshold, training, shows_cutoff=shows_cutoff)
    if bad_label is None:  # a chance of 0 or 1 has the greatest log-odds there are, whose mean would overflow
        check_ranking(model, bad, expit(rule.risks(training)), training.is_bad)
    return rule


def _points_rule(card: Scorecard, training: Applicants) -> ScoringRule:
    rule = CardRule.of(with_attackable_bins(card, training), training, POINTS_TABLE)
    if (auc := _backwards_auc(rule, training)) is not None:
        raise LpgameError(
            f"The card ranks backwards: it takes the bad rows for the safer ones (AUC {auc:.2f}). If more points mean "
            "more risk, make it with higher_is_riskier=True (--higher-is-riskier), and if not, without. "
            "Otherwise check the scenario's bad label."
        )
    return rule


def _function_rule(function: Any, threshold: float | None, training: Applicants) -> ScoringRule:
    if threshold is None:
        threshold = break_even_chance(training.stakes)
    rule = FunctionRule(function, check_number("The threshold", threshold, "(0, 1)"), training)
    if (auc := _backwards_auc(rule, training)) is not None:
        raise LpgameError(
            f"The function ranks backwards: it takes the bad rows for the safer ones (AUC {auc:.2f}). It must return "
            "the chance of being bad. Check the column that it takes from predict_proba, and the scenario's bad label."
        )
    return rule


def _backwards_auc(rule: ScoringRule, applicants: Applicants) -> float | None:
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
