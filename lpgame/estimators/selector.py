"""The choice of attributes that last, as a scikit-learn feature selector."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted

from lpgame.estimators.base import DEFAULT_BINS, DROPPED, TableEstimator
from lpgame.game.selection.selection import SUBSET_EFFORT, SearchName, select
from lpgame.game.solve import Method
from lpgame.model.quantities import Booleans
from lpgame.model.stakes import Stakes


class EquilibriumSelector(SelectorMixin, TableEstimator):  # type: ignore[misc]
    """Keeps the columns that do best once a coordinated adversary has adapted, as `select` finds them.

    Parameters
    ----------
    size : int, optional
        How many columns to keep. By default the search chooses, as in `select`.
    costs : Cost, mapping or callable, optional
        What faking costs: one cost for all columns, or a mapping from columns to a `Cost` or to a scenario's
        entry, such as ``{"per_level": 500, "edges": [660, 700]}``. Other columns are free, and by default all are.
        A name that matches no column is refused. A function is given each column's name, and returns its cost or None.
    profit : float, default 1.0
        What a bad row earns by passing, in the money of `costs`.
    search : str, default "forward"
        How subsets of the columns are searched, as for `select`.
    folds : int, default 5
        The number of held-out folds on which a subset is scored. With 0, no rows are held out.
    bins : int, default 10
        The most bins for a column of numbers or dates.
    bad_label : object, optional
        The class that adapts to get through. It is needed where the labels are text. Of two numbers it is by
        default the greater.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are written as text. It is needed where they do not show it.
    bad_share : float, optional
        The share of bad rows in the population. By default it is their share in y.
    miss_cost : float, default 1.0
        What passing a bad row costs the defender.
    false_alarm_cost : float, default 1.0
        What blocking a good row costs the defender.
    strategic_share : float, default 1.0
        The share of bad rows that adapt.
    method : str, default "joint"
        How an equilibrium is found, as for `solve`.
    effort : float, optional
        How hard to search for it, as for `solve`. The default is that of `select`.
    seed : int, default 0
        The seed of all random draws.
    n_jobs : int, optional
        The number of worker processes, as for `select`. The result does not depend on it.

    Attributes
    ----------
    subsets_ : DataFrame
        What `select` returned: the subsets that were tried, with the best first.
    support_ : ndarray of bool
        Whether each column is kept.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : ndarray of str
        Their names, if X had any. Otherwise the columns are called x0, x1 and so on.

    Examples
    --------
    Both columns tell the classes apart today, but only one is hard to fake.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> X = pd.DataFrame({"stated": [0, 1] * 20, "bureau": [0, 1] * 20})
    >>> selector = lg.EquilibriumSelector(1, {"bureau": lg.fixed()}, folds=0).fit(X, [0, 1] * 20)
    >>> selector.get_feature_names_out().tolist()
    ['bureau']
    """

    def __init__(
        self,
        size: int | None = None,
        costs: Any = None,
        profit: float = 1.0,
        *,
        search: SearchName = "forward",
        folds: int = 5,
        bins: int = DEFAULT_BINS,
        bad_label: Any = None,
        decimal: Literal[".", ","] | None = None,
        bad_share: float | None = None,
        miss_cost: float = Stakes.miss_cost,
        false_alarm_cost: float = Stakes.false_alarm_cost,
        strategic_share: float = Stakes.strategic_share,
        method: Method = "joint",
        effort: float = SUBSET_EFFORT,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.size = size
        self.costs = costs
        self.profit = profit
        self.search = search
        self.folds = folds
        self.bins = bins
        self.bad_label = bad_label
        self.decimal = decimal
        self.bad_share = bad_share
        self.miss_cost = miss_cost
        self.false_alarm_cost = false_alarm_cost
        self.strategic_share = strategic_share
        self.method = method
        self.effort = effort
        self.seed = seed
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the best subset of the columns.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Raw rows. Columns may be of any type, and have empty cells.
        y : array-like of shape (n_rows,)
            Each row's class, of two.
        sample_weight : array-like of shape (n_rows,), optional
            Whole weights repeat the rows, as a scenario's `count` does. Any others are its `weight`.

        Returns
        -------
        EquilibriumSelector
            This estimator, fitted.

        Raises
        ------
        LpgameError
            If y does not have two classes, if the bad one is in doubt, or if a parameter does not fit the columns.
        """
        training = self._training(X, y, sample_weight)
        self.subsets_ = select(
            training.table,
            training.scenario,
            size=self.size,
            search=self.search,
            method=self.method,
            folds=self.folds,
            seed=self.seed,
            effort=self.effort,
            n_jobs=self.n_jobs,
        )
        columns_of = training.scenario.columns_by_attribute
        chosen = [column for name in self.subsets_["attributes"].iloc[0] for column in columns_of[name]]
        self.support_ = np.isin(list(training.scenario.attributes), chosen)
        return self

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Raw rows with the columns of the fit.

        Returns
        -------
        DataFrame or ndarray of shape (n_rows, n_kept)
            As `set_output` says. A DataFrame lists the other columns in its `attrs`, so that the next estimator
            can take the same `costs`.
        """
        kept = super().transform(X)
        if isinstance(kept, pd.DataFrame):
            dropped = [name for name in self._columns() if name not in kept.columns]
            kept.attrs[DROPPED] = [*kept.attrs.get(DROPPED, ()), *dropped]
        return kept

    def _get_support_mask(self) -> Booleans:
        check_is_fitted(self)
        return self.support_
