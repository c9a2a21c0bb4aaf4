"""Naive Bayes at the equilibrium, as a scikit-learn classifier."""

import math
from typing import Any, Literal, Self

import numpy as np

from lpgame.estimators.base import DEFAULT_BINS
from lpgame.estimators.card_classifier import CardClassifier
from lpgame.game.solve import Method, solve
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.model.stakes import Stakes
from lpgame.scorecards.cards.naive_bayes import naive_bayes_card
from lpgame.tables.applicants import read_applicants


class EquilibriumNB(CardClassifier):
    """Naive Bayes as it will be once the adversary has adapted and the defender has retrained.

    It assumes one coordinated adversary, who commits first for all bad rows. To see how it does against
    individuals who each look after themselves, give its `card_` to `frozen_attack`.

    Parameters
    ----------
    costs : Cost, mapping or callable, optional
        What faking costs: one cost for all columns, or a mapping from columns to a `Cost` or to a scenario's
        entry, such as ``{"per_level": 500, "edges": [660, 700]}``. Other columns are free, and by default all are.
        A name that matches no column is refused. A function is given each column's name, and returns its cost or None.
    profit : float, default 1.0
        What a bad row earns by passing, in the money of `costs`.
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
    effort : float, default 1.0
        How hard to search for it, as for `solve`.
    seed : int, default 0
        The seed of all random draws.

    Attributes
    ----------
    card_ : Scorecard
        The classifier. A level's points are the log of its good share over its bad share at the equilibrium.
        Its cut-off gives each row the class of least expected cost, and a tie goes to the good class.
    equilibrium_ : Result
        The equilibrium, with its game and figures.
    scenario_ : Scenario
        The scenario that the parameters stand for.
    binnings_ : mapping of str to Binning
        Each column's levels.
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
    Nothing can be faked here, so this is plain Naive Bayes. With one added to each count, 4 of 5 renters are bad.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> X = pd.DataFrame({"home": ["rent"] * 3 + ["own"] * 3})
    >>> model = lg.EquilibriumNB(lg.fixed()).fit(X, [1, 1, 1, 0, 0, 0])
    >>> model.predict_proba(X[:1]).round(2).tolist()
    [[0.2, 0.8]]
    """

    def __init__(
        self,
        costs: Any = None,
        profit: float = 1.0,
        *,
        bins: int = DEFAULT_BINS,
        bad_label: Any = None,
        decimal: Literal[".", ","] | None = None,
        bad_share: float | None = None,
        miss_cost: float = Stakes.miss_cost,
        false_alarm_cost: float = Stakes.false_alarm_cost,
        strategic_share: float = Stakes.strategic_share,
        method: Method = "joint",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.costs = costs
        self.profit = profit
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Bin the columns, and find the equilibrium of their game.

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
        EquilibriumNB
            This estimator, fitted.

        Raises
        ------
        LpgameError
            If y does not have two classes, if the bad one is in doubt, or if a parameter does not fit the columns.
        """
        training = self._training(X, y, sample_weight)
        if training.scenario.groups:
            raise LpgameError("Naive Bayes on single columns cannot take follows. Use HardenedScorecard.")
        applicants = read_applicants(training.table, training.scenario)
        game = applicants.game
        self._remember(training)
        self.binnings_ = applicants.binnings
        self.equilibrium_ = solve(game, self.method, seed=self.seed, effort=self.effort)
        self.card_ = naive_bayes_card(game, self.binnings_, self.equilibrium_.strategy)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The chance of each class at the equilibrium.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Raw rows with the columns of the fit. A value that the fit never met is no evidence either way.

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
        # An equilibrium puts many rows on the cut-off. Rounding must not rank them.
        is_tie = np.abs(scores - self.card_.cutoff) <= self.card_.tolerance
        scores[is_tie] = self.card_.cutoff
        bad_share = self.equilibrium_.game.bad_share
        return self._chances(scores + math.log((1 - bad_share) / bad_share))
