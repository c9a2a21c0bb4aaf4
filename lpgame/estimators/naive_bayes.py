"""scikit-learn estimators: Naive Bayes at the equilibrium, and a selector of the attributes that last."""

import difflib
import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from lpgame.decisions.selection import SUBSET_EFFORT, SearchName, select
from lpgame.equilibrium.solve import Method, solve
from lpgame.model.errors import LpgameError, check_choice
from lpgame.model.quantities import Booleans, Floats
from lpgame.model.stakes import TIE
from lpgame.model.strategy import all_observed_shares
from lpgame.tables.build import fit_game
from lpgame.tables.columns.cells import Cells
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario

_LABEL = "\0is_bad"  # no column has this name


class _OnTable(BaseEstimator):  # type: ignore[misc]
    """Turns X and y into a table, and the parameters into its scenario."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """A DataFrame is not made into one array, as each of its columns has a type of its own."""
        is_frame = isinstance(X, pd.DataFrame) and not X.empty
        checked = validate_data(self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        frame = X if is_frame else pd.DataFrame(checked).infer_objects()
        return frame.set_axis(list(names), axis=1).reset_index(drop=True)

    def _table(self, X: Any, y: Any) -> tuple[pd.DataFrame, Scenario, Any]:
        y = validate_data(self, y=y)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) != 2:
            count = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
            raise LpgameError(f"Only binary classification is supported. y has {count}; give good and bad rows.")
        bad = self._bad_class(classes)
        costs = self.costs if isinstance(self.costs, Mapping) else dict.fromkeys(frame.columns, self.costs)
        scenario = Scenario(
            label=_LABEL, bad=[True], profit=self.profit, bins=self.bins, bad_share=self.bad_share,
            miss_cost=self.miss_cost, false_alarm_cost=self.false_alarm_cost, strategic_share=self.strategic_share,
            decimal=self.decimal, attributes={name: costs.get(name) or {} for name in frame.columns},
        )  # fmt: skip
        self._check_names(costs, [name for name in frame.columns if name not in costs], frame)
        return frame.assign(**{_LABEL: y == bad}), scenario, classes

    def _bad_class(self, classes: Any) -> Any:
        """By scikit-learn's custom, the greater number is the class to detect. The order of words says nothing."""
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

    def _check_names(self, costs: Mapping[str, Any], unpriced: list[str], frame: pd.DataFrame) -> None:
        """Behind a selector, `costs` may name columns that are gone. A misspelt name would leave one free."""
        for name in (name for name in costs if name not in frame.columns):
            if not hasattr(self, "feature_names_in_"):
                raise LpgameError(
                    f"costs names {name!r}, but X has no column names. Give a DataFrame, "
                    "with set_output(transform='pandas') in a Pipeline, or use the names x0, x1, ..."
                )
            if alike := difflib.get_close_matches(str(name), unpriced, n=1, cutoff=0.8):
                raise LpgameError(f"costs names {name!r}, which X lacks. If {alike[0]!r} is not meant, give it free().")


class EquilibriumNB(ClassifierMixin, _OnTable):  # type: ignore[misc]
    """Naive Bayes as it will be once the adversary has adapted and the defender has retrained.

    `costs` is one cost for all columns, or maps columns to a cost or to a scenario's entry such as
    `{"per_level": 500, "edges": [660, 700]}`; the rest are free. `bad_label` is needed where the labels
    are text; among numbers it defaults to the greater class. `decimal` is the mark of numbers that are written as text.
    `predict` minimises the expected cost, and `predict_proba` is the chance of each class.
    """

    def __init__(
        self,
        costs: Any = None,
        profit: float = 1.0,
        *,
        bins: int = 10,
        bad_label: Any = None,
        decimal: Literal[".", ","] | None = None,
        bad_share: float | None = None,
        miss_cost: float = 1.0,
        false_alarm_cost: float = 1.0,
        strategic_share: float = 1.0,
        method: Method = "joint",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.costs, self.profit, self.bins, self.bad_label, self.bad_share = (
            costs,
            profit,
            bins,
            bad_label,
            bad_share,
        )
        self.miss_cost, self.false_alarm_cost, self.strategic_share = (
            miss_cost,
            false_alarm_cost,
            strategic_share,
        )
        self.method, self.effort, self.seed, self.decimal = method, effort, seed, decimal

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # it gives up accuracy on rows that have not moved
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        table, self.scenario_, self.classes_ = self._table(X, y)
        rows = load_rows(table, self.scenario_)
        fit = fit_game(rows.columns(), rows.is_bad, self.scenario_)
        self.binnings_ = fit.binnings
        self.equilibrium_ = solve(fit.game, self.method, seed=self.seed, effort=self.effort)
        self.bad_index_ = self.classes_.tolist().index(self._bad_class(self.classes_))
        return self

    def _log_ratio(self, X: Any) -> Floats:
        """A value that the fit never met is no evidence either way."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        game, total = self.equilibrium_.game, np.zeros(len(frame))
        for name, shown in zip(game.names, all_observed_shares(game, self.equilibrium_.strategy), strict=True):
            binning = self.binnings_[name]
            column = binning.reading.read(Cells(name, frame[name]))
            total += np.append(shown.log_ratio, 0.0)[binning.levels(column)]
        tie = math.log(game.threshold)
        return np.where(np.abs(total - tie) <= TIE, tie, total)

    def predict(self, X: Any) -> Any:
        blocked = self._log_ratio(X) > self.equilibrium_.game.log_cutoff
        return self.classes_[np.where(blocked, self.bad_index_, 1 - self.bad_index_)]

    def predict_proba(self, X: Any) -> Floats:
        log_ratio, share = self._log_ratio(X), self.equilibrium_.game.bad_share
        odds = log_ratio - math.log((1 - share) / share)
        return np.asarray(expit(np.outer(odds, [-1, 1] if self.bad_index_ else [1, -1])))


class EquilibriumSelector(SelectorMixin, _OnTable):  # type: ignore[misc]
    """Keeps the columns that `select` finds best on these rows. Its parameters are those of `EquilibriumNB`."""

    def __init__(
        self,
        size: int | None = None,
        costs: Any = None,
        profit: float = 1.0,
        *,
        search: SearchName = "forward",
        folds: int = 5,
        bins: int = 10,
        bad_label: Any = None,
        decimal: Literal[".", ","] | None = None,
        bad_share: float | None = None,
        miss_cost: float = 1.0,
        false_alarm_cost: float = 1.0,
        strategic_share: float = 1.0,
        method: Method = "joint",
        effort: float = SUBSET_EFFORT,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.size, self.search, self.folds, self.n_jobs = size, search, folds, n_jobs
        self.costs, self.profit, self.bins, self.bad_label, self.bad_share = (
            costs,
            profit,
            bins,
            bad_label,
            bad_share,
        )
        self.miss_cost, self.false_alarm_cost, self.strategic_share = (
            miss_cost,
            false_alarm_cost,
            strategic_share,
        )
        self.method, self.effort, self.seed, self.decimal = method, effort, seed, decimal

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        table, scenario, _ = self._table(X, y)
        self.subsets_ = select(
            table, scenario, size=self.size, search=self.search, method=self.method, folds=self.folds,
            seed=self.seed, effort=self.effort, n_jobs=self.n_jobs,
        )  # fmt: skip
        self.support_ = np.isin(list(scenario.attributes), self.subsets_["attributes"].iloc[0])
        return self

    def _get_support_mask(self) -> Booleans:
        check_is_fitted(self)
        return self.support_
