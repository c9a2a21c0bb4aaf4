"""A fitted classifier as points by level, with its own bad class and cut-off."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError, check_number
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.model.stakes import TIE
from lpgame.scorecards.card import Score
from lpgame.scorecards.card_levels import check_absent, listed
from lpgame.scorecards.knapsack import row_sums
from lpgame.scorecards.model_inputs import Encoding, Inputs, encoding_of, random_rows, wrapped
from lpgame.tables.columns.cells import key
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Study

_TRIALS = 2_000  # random rows of levels: attackers show combinations that no row of the table has
_ROUNDING = 1e-5  # of a score or a chance, which a model may work out in single precision
_CELLS_AT_ONCE = 5_000_000  # of dummies, which is 40 MB
_TRUTH_VALUES = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}


@dataclass(frozen=True, eq=False)
class _Classifier:
    """A model's answers for rows of levels. `bad` is the position of the bad class in its `classes_`."""

    model: Any
    encoding: Encoding
    bad: int

    def risk(self, levels: Integers) -> Floats:
        """Its score, turned so that more is riskier."""
        if not hasattr(self.model, "decision_function"):
            with np.errstate(divide="ignore"):
                log_chances = np.log(self._answers(self.model.predict_proba, levels))
            return np.asarray(log_chances[:, self.bad] - log_chances[:, 1 - self.bad])
        # A decision function speaks for the second class.
        decision = self._answers(self.model.decision_function, levels).astype(float).ravel()
        return np.asarray(decision if self.bad == 1 else -decision)

    def chance(self, levels: Integers) -> Floats:
        return np.asarray(self._answers(self.model.predict_proba, levels)[:, self.bad])

    def blocks(self, levels: Integers) -> Booleans:
        return np.asarray(self._answers(self.model.predict, levels) == self.model.classes_[self.bad])

    def gives_log_odds(self, levels: Integers) -> bool:
        if not hasattr(self.model, "predict_proba"):
            return False
        chances = np.exp(-np.logaddexp(0, -self.risk(levels)))
        return np.allclose(self.chance(levels), chances, rtol=0, atol=_ROUNDING)

    def can_score(self, levels: Integers) -> bool:
        try:
            return bool(np.isfinite(self.risk(levels)).all())
        except LpgameError:
            return False

    def _answers(self, method: Callable[[Any], Any], levels: Integers) -> Any:
        step = max(1, _CELLS_AT_ONCE // sum(map(len, self.encoding.labels.values())))
        try:
            blocks = (levels[start : start + step] for start in range(0, len(levels), step))
            answers = np.concatenate([method(self.encoding.inputs(block)) for block in blocks])
        except (LookupError, TypeError, ValueError) as error:
            raise LpgameError(
                f"The model cannot score these levels: {error!s:.300}. "
                "Fit it on bin_table(table, scenario), or correct inputs=."
            ) from error
        if len(answers) != len(levels):
            raise LpgameError(
                f"inputs gave {len(answers):,} rows for {len(levels):,} rows of levels. "
                "Give a function that encodes the rows that it is handed."
            )
        return answers


def model_score(
    model: Any, study: Study, threshold: float | None, inputs: Inputs | None, bad_label: object | None
) -> Score:
    """The points of a fitted model, found by changing one level at a time. `frozen_attack` describes the arguments."""
    if not hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
        raise LpgameError(f"The score is a {type(model).__name__}. Give a Scorecard or a fitted logistic regression.")
    if threshold is not None:
        threshold = check_number("The threshold", threshold, "(0, 1)")
    bad = _bad_class(model, study.scenario, bad_label)
    binnings = study.fit.binnings
    occupied = [np.union1d(study.training.levels[name], study.bad_levels[name]).astype(np.intp) for name in binnings]
    encoding = encoding_of(model, {name: binning.labels for name, binning in binnings.items()}, occupied, inputs)
    absent = {name: encoding.labels[name][len(binning.labels) :] for name, binning in binnings.items()}
    for name, binning in binnings.items():
        check_absent(binning, absent[name])

    classifier = _Classifier(model, encoding, bad)
    rows = np.column_stack([study.training.levels[name] for name in binnings]).astype(np.intp)
    risks = _points(classifier, occupied)
    trials = random_rows([np.flatnonzero(np.isfinite(each)) for each in risks], _TRIALS)
    _check_sums(classifier, risks, np.concatenate([rows, trials]))
    if inputs is not None and not np.ptp(row_sums(risks, trials)):
        raise LpgameError("With these inputs the model gives every row the same score. Correct inputs=.")
    if bad_label is None:
        _check_ranking(classifier, row_sums(risks, rows), study.training.is_bad)

    is_log_odds = classifier.gives_log_odds(trials)
    if threshold is None:
        limit = _own_limit(classifier, is_log_odds, risks, np.concatenate([rows, trials]))
    elif is_log_odds:
        limit = _log_odds(threshold) + TIE
    else:
        raise LpgameError(
            "The model's score is no log-odds, so a threshold on the chance of being bad has no place on it. "
            "Leave out threshold, to use the model's own cut-off."
        )

    own_risks, absent_risks = [], {}
    for (name, binning), each in zip(binnings.items(), risks, strict=True):
        own_risks.append(each[: len(binning.labels)])
        absent_risks[name] = dict(zip(absent[name], each[len(binning.labels) :], strict=True))
    is_logistic = is_log_odds and hasattr(_layers(model)[-1], "coef_")
    return Score("the logistic regression" if is_logistic else "the model", own_risks, limit, absent_risks)


def _layers(model: Any) -> list[Any]:
    """The model and each that it hands its verdict to, such as a pipeline's last step, from the outside in."""
    inner = wrapped(model)
    if inner is None and hasattr(model, "steps"):
        inner = model.steps[-1][1]
    return [model] if inner is None else [model, *_layers(inner)]


def _log_odds(chance: float) -> float:
    if not 0 < chance < 1:
        return math.inf if chance >= 1 else -math.inf
    return math.log(chance / (1 - chance))


def _bad_class(model: Any, scenario: Scenario, bad_label: object | None) -> int:
    """The position of the bad class in `classes_`."""
    if not hasattr(model, "classes_"):
        raise LpgameError(f"The {type(model).__name__} has no classes_. Give a classifier that has been fitted.")
    classes = np.asarray(model.classes_).tolist()
    if len(classes) != 2:
        raise LpgameError(f"The model has the classes {listed(classes)}. Give one that tells just good from bad.")
    say_which = f"Say which is bad, with bad_label={classes[0]!r} or bad_label={classes[1]!r}."
    if bad_label is not None:
        if bad_label not in classes:
            raise LpgameError(f"bad_label is {bad_label!r}, which is not one of the model's classes. {say_which}")
        return int(classes.index(bad_label))

    if classes == [False, True]:  # or 0 and 1
        if any(_TRUTH_VALUES.get(key(label)) is False for label in scenario.bad):
            raise LpgameError(
                f"The model's class {classes[0]!r} is bad if it was fitted on the table's labels, and good if it was "
                f"fitted on bin_table's. {say_which}"
            )
        return 1
    bad_keys = {key(label) for label in scenario.bad}
    is_bad = [each in scenario.bad or key(each) in bad_keys for each in classes]
    if sum(is_bad) != 1:
        raise LpgameError(f"The scenario's bad labels do not single out one of the model's classes. {say_which}")
    return is_bad.index(True)


def _points(classifier: _Classifier, occupied: list[Integers]) -> list[Floats]:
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
            raise LpgameError("The model's score is infinite or missing for some rows. Give a logistic regression.")
        risks.append(np.full(len(labels), np.inf))
        risks[at][known] = scores - base_risk if at else scores  # the first attribute keeps the intercept
    return risks


def _check_sums(classifier: _Classifier, risks: list[Floats], rows: Integers) -> None:
    if not np.allclose(classifier.risk(rows), row_sums(risks, rows), atol=_ROUNDING):
        raise LpgameError(
            "The model's score is not a sum over the attributes. Give one without interactions, "
            "whose inputs for a row do not depend on the other rows."
        )


def _check_ranking(classifier: _Classifier, scores: Floats, is_bad: Booleans) -> None:
    if scores[is_bad].mean() < scores[~is_bad].mean() - TIE:
        classes = np.asarray(classifier.model.classes_).tolist()
        bad, other = classes[classifier.bad], classes[1 - classifier.bad]
        raise LpgameError(
            f"The model ranks backwards: it finds its class {bad!r} likelier for the table's good rows than for the "
            f"bad. If {other!r} is its bad class, give bad_label={other!r}. If it does rank backwards, give "
            f"bad_label={bad!r}. Otherwise its inputs are not what they seem: give inputs=lambda levels: ..."
        )


def _own_limit(classifier: _Classifier, is_log_odds: bool, risks: list[Floats], rows: Integers) -> float:
    """The greatest risk that the model's `predict` passes. It must give the model's own verdict on all `rows`."""
    cutoff, tie_passes = _own_cutoff(classifier, is_log_odds)
    # A cut-off at a chance of 0 or 1 is infinite. Any beyond all scores does the same.
    beyond = 1 + sum(np.abs(each[np.isfinite(each)]).max() for each in risks)
    cutoff = float(np.clip(cutoff, -beyond, beyond))
    limit, scores = cutoff + (TIE if tie_passes else -TIE), row_sums(risks, rows)
    # A tuned cut-off can be some row's very score. The model's rounding there varies with the batch.
    is_tie = np.abs(scores - cutoff) <= TIE
    if not (is_tie | ((scores > limit) == classifier.blocks(rows))).all():
        raise LpgameError(
            "The model's predictions do not follow from its score and the cut-off that it shows. "
            "Give threshold=, the greatest chance of being bad that passes, or give its points as a Scorecard."
        )
    return limit


def _own_cutoff(classifier: _Classifier, is_log_odds: bool) -> tuple[float, bool]:
    """The risk at which the model's verdict turns, and whether a row at just that risk passes."""
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV  # slow to import

    kinds = (FixedThresholdClassifier, TunedThresholdClassifierCV)
    model = next((layer for layer in _layers(classifier.model) if isinstance(layer, kinds)), None)
    if model is None:
        return 0.0, classifier.bad == 1  # a tie goes to the first class

    if isinstance(model, FixedThresholdClassifier):
        threshold, positive = model.threshold, model.pos_label
    else:  # it has no public name for the class that its threshold is about
        threshold, positive = model.best_threshold_, model._curve_scorer._get_pos_label()
    positive_is_bad = classifier.bad == (1 if positive is None else list(model.classes_).index(positive))
    if threshold == "auto":
        threshold = 0.0
    elif model.response_method != "decision_function" and hasattr(model, "predict_proba"):
        if not is_log_odds:
            raise LpgameError(
                "The model's cut-off is on a chance, but its score is no log-odds. "
                'Set its cut-off with response_method="decision_function".'
            )
        threshold = _log_odds(threshold)
    # A tie goes to the positive class.
    return float(threshold if positive_is_bad else -threshold), not positive_is_bad
