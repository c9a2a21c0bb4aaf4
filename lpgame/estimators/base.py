"""What the estimators share: X and y become a table, and the parameters become its scenario."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, validate_data

from lpgame.model.errors import LpgameError, check_choice, suggestion
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.scenario import Scenario

DEFAULT_BINS: int = Scenario.model_fields["bins"].default
DROPPED = "lpgame_dropped"  # the key in a DataFrame's attrs under which our selector lists the columns that it dropped

# No column has these names.
_LABEL = "\0is_bad"
_WEIGHT = "\0weight"


class Training(NamedTuple):
    """The arguments of `fit` in lpgame's terms."""

    table: pd.DataFrame
    scenario: Scenario
    classes: Any
    bad_index: int  # in `classes`


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """A base for estimators whose parameters include `costs`, `bad_label` and some keys of a scenario."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """X as a DataFrame with the names of the fit, which `reset` takes from this X."""
        # A DataFrame is not made into one array, as each of its columns has a type of its own.
        is_frame = isinstance(X, pd.DataFrame) and not X.empty
        checked = validate_data(self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False)
        frame = X if is_frame else pd.DataFrame(checked).infer_objects()
        return frame.set_axis(self._columns(), axis=1).reset_index(drop=True)

    def _columns(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)]))

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        """Check the arguments of `fit`, and record the names of the columns."""
        y = validate_data(self, y=y)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) != 2:
            count = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
            raise LpgameError(f"Only binary classification is supported. y has {count}; give good and bad rows.")
        bad = self._bad_class(classes)
        scenario = Scenario(
            label=_LABEL,
            bad=[True],
            profit=self.profit,
            bins=self.bins,
            bad_share=self.bad_share,
            miss_cost=self.miss_cost,
            false_alarm_cost=self.false_alarm_cost,
            strategic_share=self.strategic_share,
            decimal=self.decimal,
            attributes={name: self._cost_of(name) or {} for name in frame.columns},
        )
        if isinstance(self.costs, Mapping):
            self._check_names("costs", [name for name in self.costs if name not in frame.attrs.get(DROPPED, ())])
        table = frame.assign(**{_LABEL: y == bad})
        if sample_weight is not None:
            table[_WEIGHT] = weights = _checked_weights(sample_weight, y == bad)
            # To scikit-learn, a whole weight means so many copies of the row.
            scenario = scenario.changed(**{"count" if (weights == weights.round()).all() else "weight": _WEIGHT})
        return Training(table, scenario, classes, bad_index=classes.tolist().index(bad))

    def _bad_class(self, classes: Any) -> Any:
        """The class that adapts: `bad_label`, or else the greater number, as is scikit-learn's custom."""
        listed = classes.tolist()
        if self.bad_label is not None:
            check_choice("bad_label", self.bad_label, listed)
            return self.bad_label
        if any(isinstance(each, str | bytes) for each in listed):
            raise LpgameError(
                f"y has the labels {listed[0]!r} and {listed[1]!r}. Say which one adapts to get through, as in "
                f"bad_label={listed[0]!r} or bad_label={listed[1]!r}."
            )
        return listed[1]

    def _cost_of(self, column: str) -> Any:
        if isinstance(self.costs, Mapping):
            return self.costs.get(column)
        return self.costs(column) if callable(self.costs) else self.costs

    def _check_names(self, parameter: str, names: Iterable[str]) -> None:
        """Refuse a name that matches no column, and say how a step of a Pipeline may have caused that."""
        columns = self._columns()
        for name in names:
            if name in columns:
                continue
            if not hasattr(self, "feature_names_in_"):
                raise LpgameError(
                    f"{parameter} names {name!r}, but X has no column names. Give a DataFrame, "
                    "with set_output(transform='pandas') in a Pipeline, or use the names x0, x1, ..."
                )
            message = f"{parameter} names {name!r}, which X lacks. {suggestion(name, columns)}"
            if any("__" in column for column in columns):
                message += " A ColumnTransformer keeps the names if you give it verbose_feature_names_out=False."
            elif parameter == "costs":
                message += " If an earlier step may drop columns, give a function of the name, as in costs=costs.get."
            raise LpgameError(message)


def _checked_weights(sample_weight: Any, is_bad: Booleans) -> Floats:
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != is_bad.shape:
        raise LpgameError(
            f"sample_weight has the shape {weights.shape}. Give one weight for each of {len(is_bad)} rows."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise LpgameError("sample_weight has a negative, infinite or missing entry. Give finite weights of 0 or more.")
    if not (weights[is_bad].any() and weights[~is_bad].any()):
        raise LpgameError("sample_weight is zero for all rows of a class. Give weight to both classes.")
    return weights
