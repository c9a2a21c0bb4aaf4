"""What the classifiers share: each predicts by a scorecard."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lpgame.estimators.base import TableEstimator, Training
from lpgame.model.quantities import Floats
from lpgame.scorecards.cards.card import Scorecard


class CardClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """A base for classifiers whose `fit` leaves a `card_`."""

    card_: Scorecard

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # it gives up accuracy on rows that have not moved
        return tags

    def predict(self, X: Any) -> Any:
        """The card's decision: the good class for each row that reaches the cut-off, and else the bad one.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            Raw rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes_` for each row.

        Raises
        ------
        LpgameError
            If a cell cannot be read as its column was in the fit.
        """
        check_is_fitted(self)
        is_approved = self.card_.approves(self._frame(X, reset=False))
        return self.classes_[np.where(is_approved, 1 - self.bad_index_, self.bad_index_)]

    def _remember(self, training: Training) -> None:
        self.scenario_ = training.scenario
        self.classes_ = training.classes
        self.bad_index_ = training.bad_index

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.card_.score(self._frame(X, reset=False))

    def _chances(self, log_odds_of_good: Floats) -> Floats:
        """Each row's chance of each class, in the order of `classes_`."""
        chances = np.empty((len(log_odds_of_good), 2))
        chances[:, self.bad_index_] = expit(-log_odds_of_good)
        chances[:, 1 - self.bad_index_] = expit(log_odds_of_good)
        return chances
