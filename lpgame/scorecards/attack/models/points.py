"""A fitted model's points, found by changing one level at a time.

If a score s is a sum over the attributes, then for any base row b, s(x) = s(b) + the sum over the attributes a of
s(b with x's level of a) - s(b). Each term depends on one level alone, so it is that level's risk: its points with the
sign turned. That the score is such a sum is checked on the table's rows and on random ones.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError, check_number
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.model.stakes import TIE
from lpgame.scorecards.attack.card_bins import check_absent, with_attackable_bins
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.knapsack import row_sums
from lpgame.scorecards.attack.models.classifier import MODEL_ROUNDING, Classifier, bad_class
from lpgame.scorecards.attack.models.cutoff import NO_LOG_ODDS, break_even_chance, has_own_cutoff, log_odds, own_limit
from lpgame.scorecards.attack.models.encoding import Inputs, encoding_of, random_rows
from lpgame.scorecards.attack.models.trace import AS_FUNCTION, layers
from lpgame.scorecards.cards.card import Scorecard
from lpgame.tables.applicants import Applicants, sample_by_class

_TRIALS = 2_000  # random rows of levels: attackers show combinations that no row of the table has


def model_rule(
    model: Any, training: Applicants, *, threshold: float | None, inputs: Inputs | None, bad_label: object | None
) -> CardRule:
    """The model as a card on the training rows' levels. `frozen_attack` describes the arguments."""
    if not hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
        raise LpgameError(
            f"The score is a {type(model).__name__}. Give a Scorecard or a fitted classifier. {AS_FUNCTION}"
        )
    if threshold is not None:
        threshold = check_number("The threshold", threshold, "(0, 1)")
    bad = bad_class(model, training.scenario, bad_label)
    binnings = training.bins
    levels = [training.levels(bins) for bins in binnings.values()]
    occupied = [np.flatnonzero(np.bincount(own)) for own in levels]
    encoding = encoding_of(model, {name: binning.labels for name, binning in binnings.items()}, occupied, inputs)
    for name, binning in binnings.items():
        check_absent(binning, encoding.labels[name][len(binning.labels) :])

    classifier = Classifier(model, encoding, bad)
    risks = _level_risks(classifier, occupied)
    sample = sample_by_class(training.is_bad, np.random.default_rng(0))
    rows = np.column_stack([own[sample] for own in levels]).astype(np.intp)
    trials = random_rows([np.flatnonzero(np.isfinite(each)) for each in risks], _TRIALS)
    _check_sums(classifier, risks, np.concatenate([rows, trials]))
    if inputs is not None and not np.ptp(row_sums(risks, trials)):
        raise LpgameError("With these inputs the model gives every row the same score. Correct inputs=.")
    if bad_label is None:
        check_ranking(model, bad, row_sums(risks, rows), training.is_bad[sample])

    is_log_odds = classifier.gives_log_odds(trials)
    if threshold is None:
        limit = own_limit(classifier, is_log_odds, risks, np.concatenate([rows, trials]))
        # That has refused any `predict` with a hidden cut-off. What is left of 0.5 is a default that nobody chose.
        if is_log_odds and not has_own_cutoff(model):
            limit = log_odds(break_even_chance(training.stakes)) + TIE
    elif is_log_odds:
        limit = log_odds(threshold) + TIE
    else:
        raise LpgameError(NO_LOG_ODDS)

    points = {}
    for (name, labels), own_risks in zip(encoding.labels.items(), risks, strict=True):
        points[name] = dict(zip(labels, (-own_risks).tolist(), strict=True))
    is_logistic = is_log_odds and hasattr(layers(model)[-1], "coef_")
    kind = "the logistic regression" if is_logistic else "the model"
    card = Scorecard(points, cutoff=-limit, tolerance=0.0)  # the limit has settled the ties
    return replace(CardRule.of(with_attackable_bins(card, training), training, kind), is_log_odds=is_log_odds)


def _level_risks(classifier: Classifier, occupied: list[Integers]) -> list[Floats]:
    """Each level's risk, such that a row's sum is the model's score.

    The model may never have met a level that no row has, such as an empty bin. If it cannot score that level,
    nobody passes there, and the risk is infinite.
    """
    base_row = np.array([levels[0] for levels in occupied], dtype=np.intp)
    (base_risk,) = classifier.risk(base_row[None])
    risks = []
    for at, labels in enumerate(classifier.encoding.labels.values()):
        rows = np.tile(base_row, (len(labels), 1))
        rows[:, at] = np.arange(len(labels))
        known = [level for level in range(len(labels)) if level in occupied[at] or classifier.can_score(rows[[level]])]
        scores = classifier.risk(rows[known])
        if not np.isfinite(scores).all():
            raise LpgameError(f"The model's score is infinite or missing for some rows. {AS_FUNCTION}")
        risks.append(np.full(len(labels), np.inf))
        risks[at][known] = scores - base_risk if at else scores  # the first attribute keeps the intercept
    return risks


def _check_sums(classifier: Classifier, risks: list[Floats], rows: Integers) -> None:
    # Each attribute's risk comes from another answer of the model, with a rounding of its own.
    if not np.allclose(classifier.risk(rows), row_sums(risks, rows), atol=MODEL_ROUNDING * len(risks)):
        raise LpgameError(
            "The model's score is not a sum over the attributes. Give one without interactions, "
            "whose inputs for a row do not depend on the other rows. " + AS_FUNCTION
        )


def check_ranking(model: Any, position: int, scores: Floats, is_bad: Booleans) -> None:
    """Refuse a model that finds the good rows riskier, as its bad class is then in doubt. That is at `position`."""
    if scores[is_bad].mean() < scores[~is_bad].mean() - TIE:
        classes = np.asarray(model.classes_).tolist()
        bad, other = classes[position], classes[1 - position]
        raise LpgameError(
            f"The model ranks backwards: it finds its class {bad!r} likelier for the table's good rows than for the "
            f"bad. If {other!r} is its bad class, give bad_label={other!r}. If it does rank backwards, give "
            f"bad_label={bad!r}. Otherwise its inputs are not what they seem: give inputs=lambda levels: ..."
        )
