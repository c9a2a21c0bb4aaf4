"""A fitted model of the table's raw columns, as a function of raw rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.model.stakes import Stakes
from lpgame.scorecards.attack.functions.model import ChanceOfBad
from lpgame.scorecards.attack.models.classifier import MODEL_ROUNDING
from lpgame.scorecards.attack.models.cutoff import HIDDEN_CUTOFF, NO_LOG_ODDS, break_even_chance, has_own_cutoff
from lpgame.scorecards.attack.models.trace import AS_FUNCTION, feature_names
from lpgame.scorecards.cards.labels import listed
from lpgame.tables.files.header import folded, position_of
from lpgame.tables.scenario import Scenario


def names_an_attribute(model: object, scenario: Scenario) -> bool:
    """Whether one of a model's inputs has an attribute's name, so that it may take raw columns."""
    names = feature_names(model, scenario.attributes)
    return not set(map(folded, names)).isdisjoint(map(folded, scenario.attributes))


def raw_inputs(model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """The model's columns of these raw rows, in its order and by its names."""
    names, header = feature_names(model, rows.columns), list(rows.columns)
    if strangers := [name for name in names if folded(name) not in map(folded, header)]:
        raise LpgameError(f"The model takes {listed(strangers)}, which the table lacks. {AS_FUNCTION}")
    return rows.iloc[:, [position_of(name, header) for name in names]].set_axis(names, axis=1)


def as_function(
    model: Any, bad: int, rows: pd.DataFrame, stakes: Stakes, threshold: float | None
) -> tuple[ChanceOfBad, float, bool]:
    """The model as a function, the greatest answer that passes, and whether that answer is a chance.

    `bad` is its bad class, and `rows` are raw.
    """

    def chance(rows: pd.DataFrame) -> Floats:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(raw_inputs(model, rows))[:, bad])
        return chance_by_score(rows)

    def chance_by_score(rows: pd.DataFrame) -> Floats:
        decision = np.ravel(model.decision_function(raw_inputs(model, rows)))  # it speaks for the second class
        return np.asarray(expit(decision if bad == 1 else -decision))

    def blocks(rows: pd.DataFrame) -> Floats:
        return np.asarray(model.predict(raw_inputs(model, rows)) == model.classes_[bad], dtype=float)

    try:
        chances, is_blocked = chance(rows), blocks(rows) == 1
        is_a_chance = hasattr(model, "predict_proba") and (
            not hasattr(model, "decision_function")
            or np.allclose(chances, chance_by_score(rows), rtol=0, atol=MODEL_ROUNDING)
        )
    except LpgameError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise LpgameError(f"The model cannot score the table's raw columns: {error!s:.300}. {AS_FUNCTION}") from error

    if threshold is not None:
        if not is_a_chance:
            raise LpgameError(NO_LOG_ODDS)
        return chance, threshold, True
    if has_own_cutoff(model) or not is_a_chance:
        # Its own verdict decides, and its chance ranks the rows on either side.
        return lambda rows: (chance(rows) + 2 * blocks(rows)) / 3, 0.5, False
    if ((chances > 0.5) != is_blocked)[np.abs(chances - 0.5) > MODEL_ROUNDING].any():
        raise LpgameError(HIDDEN_CUTOFF)
    return chance, break_even_chance(stakes), True
