"""A fitted model's answers for rows of levels, and which of its classes is bad."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.models.encoding import Encoding
from lpgame.scorecards.attack.models.trace import AS_FUNCTION, margin_of
from lpgame.scorecards.cards.labels import listed
from lpgame.tables.columns.cells import key
from lpgame.tables.scenario import Scenario

MODEL_ROUNDING = 1e-5  # of a score or a chance, which a model may work out in single precision
_CELLS_AT_ONCE = 5_000_000  # of dummies, which is 40 MB
_TRUTH_VALUES = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}


@dataclass(frozen=True, eq=False)
class Classifier:
    """A model's answers for rows of levels. `bad` is the position of the bad class in its `classes_`."""

    model: Any
    encoding: Encoding
    bad: int

    def risk(self, levels: Integers) -> Floats:
        """Its score, turned so that more is riskier."""
        decision_function = getattr(self.model, "decision_function", None) or margin_of(self.model)
        if decision_function is None:
            with np.errstate(divide="ignore"):
                log_chances = np.log(self._answers(self.model.predict_proba, levels))
            return np.asarray(log_chances[:, self.bad] - log_chances[:, 1 - self.bad])
        # A decision function speaks for the second class.
        decision = self._answers(decision_function, levels).astype(float).ravel()
        return np.asarray(decision if self.bad == 1 else -decision)

    def chance(self, levels: Integers) -> Floats:
        """Its chance that each row is bad."""
        return np.asarray(self._answers(self.model.predict_proba, levels)[:, self.bad])

    def blocks(self, levels: Integers) -> Booleans:
        """Whether it predicts the bad class."""
        return np.asarray(self._answers(self.model.predict, levels) == self.model.classes_[self.bad])

    def gives_log_odds(self, levels: Integers) -> bool:
        """Whether its score is the log-odds of its own chances on these rows."""
        if not hasattr(self.model, "predict_proba"):
            return False
        chances = np.exp(-np.logaddexp(0, -self.risk(levels)))
        return np.allclose(self.chance(levels), chances, rtol=0, atol=MODEL_ROUNDING)

    def can_score(self, levels: Integers) -> bool:
        """Whether it gives these rows a finite score."""
        try:
            return bool(np.isfinite(self.risk(levels)).all())
        except LpgameError:
            return False

    def _answers(self, method: Callable[[Any], Any], levels: Integers) -> Any:
        """What one of the model's methods returns, asked in blocks of rows."""
        dummies_in_row = sum(len(labels) for labels in self.encoding.labels.values())
        step = max(1, _CELLS_AT_ONCE // dummies_in_row)
        try:
            blocks = (levels[start : start + step] for start in range(0, len(levels), step))
            answers = np.concatenate([method(self.encoding.inputs(block)) for block in blocks])
        except (LookupError, TypeError, ValueError) as error:
            raise LpgameError(
                f"The model cannot score these levels: {error!s:.300}. "
                f"Fit it on bin_table(table, scenario), or correct inputs=. {AS_FUNCTION}"
            ) from error
        if len(answers) != len(levels):
            raise LpgameError(
                f"inputs gave {len(answers):,} rows for {len(levels):,} rows of levels. "
                "Give a function that encodes the rows that it is handed."
            )
        return answers


def bad_class(model: Any, scenario: Scenario, bad_label: object | None) -> int:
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
