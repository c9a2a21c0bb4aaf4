"""The general route of the paper's section 3: any scikit-learn classifier, retrained on moved samples.

To score a T (Algorithm 3.1), move the bad rows, fit the classifier to the moved training rows, and let it judge
other rows. The gain is the mean earnings of those bad rows, with 0 for each that is blocked. The rows that give the
reported figures guide neither the training nor the search, so neither can flatter them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from lpgame.game.continuous.simulation import Estimate, SimulatedGame
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Money, frozen

_FEWEST_ROWS = 30  # of each class, which leaves only a handful in a quarter of them
_GOOD_LABEL = 0
_BAD_LABEL = 1


class _Rows(NamedTuple):
    """Some rows of each class."""

    good: Floats
    bad: Floats


class _Split(NamedTuple):
    """The samples, divided by what their rows are used for."""

    training: _Rows
    search: _Rows
    report: _Rows


@dataclass(frozen=True, eq=False)
class SampledGame(SimulatedGame):
    """A game on samples, against any scikit-learn classifier that is retrained at every T (paper, section 3).

    Half of each sample trains the classifier, a quarter guides `anneal`, and a quarter gives the figures. The bad
    share and the costs of mistakes reach the classifier as the ratio of good to bad training rows.

    Parameters
    ----------
    good, bad : array_like
        A sample of each class, with a row for each of at least 30 objects and a column for each attribute.
    classifier : scikit-learn classifier
        It is copied, and the copies are fitted.
    penalties : sequence of float
        For each attribute, what a move costs for each unit of distance.
    moves : Transform or sequence of Transform
        The family of moves: one for all attributes, or one for each.
    profit : float, default 1
        What a passing bad object earns before its penalties.
    bad_share : float, default 0.5
        The share of bad objects among all.
    miss_cost, false_alarm_cost : float, default 1
        What it costs the defender to pass a bad object, and to block a good one.
    shared_profit : bool, default False
        Whether the penalties come off the whole profit (Eq. 6.8). By default, each comes off its own attribute's
        equal part of it (Eq. 6.7). Either way, nothing falls below 0.
    seed : int, default 0
        Fixes the split, and any `random_state` of the classifier that is None.

    Raises
    ------
    LpgameError
        If a sample is too small or not all finite numbers, the numbers of attributes differ, a number is out of its
        range, or `classifier` is not a scikit-learn estimator.

    Examples
    --------
    >>> import lpgame as lg
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> good, bad = [10.0] * 40, [0.0] * 40
    >>> game = lg.SampledGame(good, bad, DecisionTreeClassifier(), penalties=[0.02], moves=lg.shift(0, 10))
    >>> game.evaluate().gain  # the tree tells the classes apart
    0.0
    >>> round(game.evaluate([10]).gain, 6)  # they coincide; all pass, and pay 0.2
    0.8
    """

    good: ArrayLike
    bad: ArrayLike
    classifier: Any
    seed: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(hasattr(self.classifier, method) for method in ("fit", "predict", "get_params")):
            raise LpgameError(f"{self.classifier!r} is not a scikit-learn classifier. Give one, unfitted.")
        vars(self).update(
            good=self._checked_sample("good", self.good),
            bad=self._checked_sample("bad", self.bad),
            classifier=clone(self.classifier),
        )
        _ = self._split  # drawn now, so that every copy of the game has the same one

    @cached_property
    def _split(self) -> _Split:
        random = np.random.default_rng(self.seed)
        good_training, good_search, good_report = _half_and_quarters(random.permutation(np.asarray(self.good)))
        bad_training, bad_search, bad_report = _half_and_quarters(random.permutation(np.asarray(self.bad)))
        # Not every classifier takes weights, so priors and costs enter as the numbers of training rows.
        good_count = min(len(good_training), len(bad_training) * self.threshold)
        bad_count = good_count / self.threshold
        if min(good_count, bad_count) < 1:
            raise LpgameError(
                f"These stakes call for {self.threshold:.3g} good training rows for each bad one, which leaves one "
                "class without any. Give larger samples, or check bad_share, miss_cost and false_alarm_cost."
            )
        return _Split(
            training=_Rows(good_training[: round(good_count)], bad_training[: round(bad_count)]),
            search=_Rows(good_search, bad_search),
            report=_Rows(good_report, bad_report),
        )

    def _checked_sample(self, kind: str, sample: ArrayLike) -> Floats:
        """A read-only copy of the good or the bad sample, with a column for each attribute."""
        size = len(self.penalties)
        try:
            rows = np.array(sample, dtype=float)
        except (TypeError, ValueError) as error:
            raise LpgameError(f"The {kind} sample must hold numbers only: {error}.") from None
        if rows.ndim == 1:
            rows = rows[:, None]
        if rows.shape[1:] != (size,) or len(rows) < _FEWEST_ROWS or not np.isfinite(rows).all():
            raise LpgameError(f"The {kind} sample needs at least {_FEWEST_ROWS} rows of {size} finite numbers.")
        return frozen(rows)

    def evaluate(self, parameters: ArrayLike | None = None) -> Estimate:
        """Retrain the classifier at these T, and score it on the rows kept for that (Algorithm 3.1).

        The standard error covers the scored rows, not the luck of the training sample.

        Parameters
        ----------
        parameters : array_like, optional
            One T for each attribute. By default nobody moves.

        Returns
        -------
        Estimate
            `parameters`, `gain` with its `standard_error`, and the defender's figures.

        Raises
        ------
        LpgameError
            If `parameters` is not one finite number for each attribute.
        """
        return self._simulate(self._checked_parameters(parameters), self._split.report)

    def _sampled_gain(self, random: np.random.Generator) -> Callable[[Floats], Money]:
        return lambda parameters: self._simulate(parameters, self._split.search).gain

    def _simulate(self, parameters: Floats, rows: _Rows) -> Estimate:
        """The figures on `rows` of the classifier that is retrained at these T."""
        model = self._retrained(parameters)
        moved = self._moved(rows.bad, parameters)
        return self._estimate(
            parameters,
            earnings=self._earnings(np.abs(moved - rows.bad).T),
            missed=model.predict(moved) == _GOOD_LABEL,
            false_alarm_rate=float((model.predict(rows.good) == _BAD_LABEL).mean()),
        )

    def _retrained(self, parameters: Floats) -> Any:
        """A seeded copy of the classifier, fitted to the training rows after the bad ones have moved."""
        model = clone(self.classifier)
        for name, value in model.get_params().items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: self.seed})
        good, bad = self._split.training
        labels = np.repeat([_GOOD_LABEL, _BAD_LABEL], [len(good), len(bad)])
        model.fit(np.vstack([good, self._moved(bad, parameters)]), labels)
        return model

    def _moved(self, rows: Floats, parameters: Floats) -> Floats:
        """The rows with each column moved by its attribute's T."""
        columns = zip(self.families, rows.T, parameters, strict=True)
        return np.column_stack([family.move(column, value) for family, column, value in columns])


def _half_and_quarters(rows: Floats) -> list[Floats]:
    """The first half of the rows, the third quarter, and the last quarter."""
    return np.split(rows, [len(rows) // 2, 3 * len(rows) // 4])
