"""Where a fitted model's verdict turns, on the scale of its risk."""

import math
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers
from lpgame.model.stakes import TIE, Stakes
from lpgame.scorecards.attack.knapsack import row_sums
from lpgame.scorecards.attack.models.classifier import MODEL_ROUNDING, Classifier
from lpgame.scorecards.attack.models.trace import layers

HIDDEN_CUTOFF = (
    "The model's predictions do not follow from its score and the cut-off that it shows. "
    "Give threshold=, the greatest chance of being bad that passes, or give its points as a Scorecard."
)
NO_LOG_ODDS = (
    "The model's score is no log-odds, so a threshold on the chance of being bad has no place on it. "
    "Leave out threshold, to use the model's own cut-off."
)


def log_odds(chance: float) -> float:
    """The log of the odds, which is infinite at a chance of 0 or 1."""
    if chance <= 0:
        return -math.inf
    if chance >= 1:
        return math.inf
    return math.log(chance / (1 - chance))


def break_even_chance(stakes: Stakes) -> float:
    """The chance of being bad at which approving and declining cost the same. `margin` lowers its odds."""
    false_alarm_cost = (1 - stakes.margin) * stakes.false_alarm_cost
    return false_alarm_cost / (false_alarm_cost + stakes.miss_cost)


def has_own_cutoff(model: Any) -> bool:
    """Whether someone chose the model's cut-off: by one of scikit-learn's wrappers, or by the stakes of our card."""
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV  # slow to import

    kinds = (FixedThresholdClassifier, TunedThresholdClassifierCV)
    return any(isinstance(layer, kinds) or hasattr(layer, "card_") for layer in layers(model))


def own_limit(classifier: Classifier, is_log_odds: bool, risks: list[Floats], rows: Integers) -> float:
    """The greatest risk that the model's `predict` passes. It must give the model's own verdict on all `rows`."""
    cutoff, tie_passes = _own_cutoff(classifier, is_log_odds)
    # A cut-off at a chance of 0 or 1 is infinite. Any beyond all scores does the same.
    beyond = 1 + sum(np.abs(each[np.isfinite(each)]).max() for each in risks)
    cutoff = float(np.clip(cutoff, -beyond, beyond))
    limit = cutoff + TIE if tie_passes else cutoff - TIE
    scores = row_sums(risks, rows)
    # A tuned cut-off can be some row's very score. The model's rounding there varies with the batch.
    is_tie = np.abs(scores - cutoff) <= MODEL_ROUNDING
    if not (is_tie | ((scores > limit) == classifier.blocks(rows))).all():
        raise LpgameError(HIDDEN_CUTOFF)
    return limit


def _own_cutoff(classifier: Classifier, is_log_odds: bool) -> tuple[float, bool]:
    """The risk at which the model's verdict turns, and whether a row at just that risk passes."""
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV  # slow to import

    kinds = (FixedThresholdClassifier, TunedThresholdClassifierCV)
    model = next((layer for layer in layers(classifier.model) if isinstance(layer, kinds)), None)
    if model is None:
        return 0.0, classifier.bad == 1  # a tie goes to the first class

    if isinstance(model, FixedThresholdClassifier):
        threshold, positive = model.threshold, model.pos_label
    else:  # it has no public name for the class that its threshold is about
        threshold, positive = model.best_threshold_, model._curve_scorer._get_pos_label()
    positive_at = 1 if positive is None else list(model.classes_).index(positive)
    positive_is_bad = classifier.bad == positive_at
    if threshold == "auto":
        threshold = 0.0
    elif model.response_method != "decision_function" and hasattr(model, "predict_proba"):
        if not is_log_odds:
            raise LpgameError(
                "The model's cut-off is on a chance, but its score is no log-odds. "
                'Set its cut-off with response_method="decision_function".'
            )
        threshold = log_odds(threshold)
    # A tie goes to the positive class.
    return float(threshold if positive_is_bad else -threshold), not positive_is_bad
