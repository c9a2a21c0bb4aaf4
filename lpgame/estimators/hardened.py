"""The hardened scorecard, as a scikit-learn classifier."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np

from lpgame.estimators.base import DEFAULT_BINS
from lpgame.estimators.card_classifier import CardClassifier
from lpgame.evidence.split import Split
from lpgame.model.quantities import Floats
from lpgame.model.stakes import Stakes
from lpgame.scorecards.advice.hardening import fit_scorecard
from lpgame.scorecards.advice.odds import StatedOdds
from lpgame.scorecards.fit.settings import COST_FACTORS, MaxPoints

_HALF_A_POINT = 0.5  # scores are whole, so the boundary lies this far below the least one that is approved
_KEEPS_THE_ORDER = 1e-6  # log-odds a point: too little to matter, but rows of equal odds still rank by their scores


class HardenedScorecard(CardClassifier):
    """The scorecard that costs least once each bad row games it, as `fit_scorecard` finds it.

    It assumes individuals, who know the card and each look after themselves.

    Parameters
    ----------
    costs : Cost, mapping or callable, optional
        What faking costs: one cost for all columns, or a mapping from columns to a `Cost` or to a scenario's
        entry, such as ``{"per_level": 500, "monotone": "up"}``. Other columns are free, and by default all are.
        A name that matches no column is refused. A function is given each column's name, and returns its cost or None.
    profit : float, default 1.0
        What a bad row earns by passing, in the money of `costs`.
    size : int, optional
        How many columns the card has. By default it has those that earn their place.
    keep : str or sequence of str, optional
        Columns that are on the card in any case.
    approval_rate : float, optional
        The least share of the training rows that the card passes.
    max_points : int or mapping of str to int, optional
        How far apart one column's most and fewest points may lie: for every column, or for those named.
    cost_factors : sequence of float, default (0.5, 1, 2)
        Factors on all costs of faking, since those are guesses. The fit minimises the mean cost over them.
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
    seed : int, default 0
        The same rows and seed give the same card.

    Attributes
    ----------
    card_ : Scorecard
        The classifier, in whole points. More points are safer.
    odds_ : StatedOdds
        What its scores stand for among the rows of the fit.
    scenario_ : Scenario
        The scenario that the parameters stand for.
    classes_ : ndarray of shape (2,)
        The two classes, sorted.
    bad_index_ : int
        The position of the bad class in `classes_`.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : ndarray of str
        Their names, if X had any. Otherwise the columns are called x0, x1 and so on.

    Examples
    --------
    Both columns tell the classes apart today, but only one is hard to fake.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> X = pd.DataFrame({"stated": ["high", "low"] * 20, "bureau": ["clean", "late"] * 20})
    >>> model = lg.HardenedScorecard({"bureau": lg.fixed()}).fit(X, [0, 1] * 20)
    >>> model.predict(pd.DataFrame({"stated": ["high", "high"], "bureau": ["clean", "late"]})).tolist()
    [0, 1]
    """

    def __init__(
        self,
        costs: Any = None,
        profit: float = 1.0,
        *,
        size: int | None = None,
        keep: str | Iterable[str] = (),
        approval_rate: float | None = None,
        max_points: MaxPoints = None,
        cost_factors: Iterable[float] = COST_FACTORS,
        bins: int = DEFAULT_BINS,
        bad_label: Any = None,
        decimal: Literal[".", ","] | None = None,
        bad_share: float | None = None,
        miss_cost: float = Stakes.miss_cost,
        false_alarm_cost: float = Stakes.false_alarm_cost,
        strategic_share: float = Stakes.strategic_share,
        seed: int = 0,
    ) -> None:
        self.costs = costs
        self.profit = profit
        self.size = size
        self.keep = keep
        self.approval_rate = approval_rate
        self.max_points = max_points
        self.cost_factors = cost_factors
        self.bins = bins
        self.bad_label = bad_label
        self.decimal = decimal
        self.bad_share = bad_share
        self.miss_cost = miss_cost
        self.false_alarm_cost = false_alarm_cost
        self.strategic_share = strategic_share
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Bin the columns, and fit the card.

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
        HardenedScorecard
            This estimator, fitted.

        Raises
        ------
        LpgameError
            If y does not have two classes, if the bad one is in doubt, or if a parameter does not fit the columns.

        Warns
        -----
        UserWarning
            If no card beats having none. Every row then gets the same class.
        """
        training = self._training(X, y, sample_weight)
        keep = [self.keep] if isinstance(self.keep, str) else list(self.keep)
        self._check_names("keep", keep)
        if isinstance(self.max_points, Mapping):
            self._check_names("max_points", self.max_points)
        self.card_ = fit_scorecard(
            training.table,
            training.scenario,
            size=self.size,
            keep=keep,
            approval_rate=self.approval_rate,
            max_points=self.max_points,
            cost_factors=self.cost_factors,
            seed=self.seed,
        )
        self.odds_ = StatedOdds.of(self.card_, Split.read(training.table, training.scenario).training)
        self._remember(training)
        return self

    def decision_function(self, X: Any) -> Floats:
        """How many points each row lies from the card's boundary. It is positive where `predict` gives `classes_[1]`.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Raw rows with the columns of the fit. A value that the fit never met gets its column's fewest points.

        Returns
        -------
        ndarray of shape (n_rows,)
            The distances. The boundary is half a point below the cut-off, so none is 0.

        Raises
        ------
        LpgameError
            If a cell cannot be read as its column was in the fit.
        """
        margin_of_good = self._scores(X) - self.card_.cutoff + _HALF_A_POINT
        return -margin_of_good if self.bad_index_ == 1 else margin_of_good

    def predict_proba(self, X: Any) -> Floats:
        """The chance of each class, by the card's stated odds.

        Those are the scale's unless the rows of the fit contradict it, and else measured on them. The cut-off also
        allows for gaming. Where it overrules those odds, a row gets the odds at which approving it breaks even.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Raw rows with the columns of the fit. A value that the fit never met gets its column's fewest points.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The chances, in the order of `classes_`.

        Raises
        ------
        LpgameError
            If a cell cannot be read as its column was in the fit.
        """
        scores = self._scores(X)
        margins = scores - self.card_.cutoff + _HALF_A_POINT
        break_even = math.log(self.miss_cost / self.false_alarm_cost)
        stated = self.odds_.log_odds(scores)
        log_odds = np.where(margins > 0, np.maximum(stated, break_even), np.minimum(stated, break_even))
        return self._chances(log_odds + _KEEPS_THE_ORDER * margins)
