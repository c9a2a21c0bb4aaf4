"""The general route of the paper's section 3: any scikit-learn classifier, retrained on moved samples."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, frozen
from lpgame.simulation.base import Estimate, SimulatedGame

_TRAIN, _SEARCH, _REPORT = range(3)
_FEWEST_ROWS = 30


@dataclass(frozen=True, eq=False)
class SampledGame(SimulatedGame):
    """`good` and `bad` are samples with a row per object and a column per attribute.

    Half of each trains `classifier`, a quarter guides the annealer, and a quarter gives the figures, so
    that the search cannot flatter them. `seed` fixes the split, and any randomness of the classifier.
    """

    good: ArrayLike
    bad: ArrayLike
    classifier: Any
    seed: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(hasattr(self.classifier, method) for method in ("fit", "predict", "get_params")):
            raise LpgameError(f"{self.classifier!r} is not a scikit-learn classifier. Give one, unfitted.")
        vars(self).update(good=self._rows("good", self.good), bad=self._rows("bad", self.bad))
        vars(self).update(classifier=clone(self.classifier))
        _ = self._splits

    @cached_property
    def _splits(self) -> tuple[list[Floats], list[Floats]]:
        random = np.random.default_rng(self.seed)
        samples = (random.permutation(np.asarray(rows)) for rows in (self.good, self.bad))
        good, bad = (np.split(rows, [len(rows) // 2, 3 * len(rows) // 4]) for rows in samples)
        # Not every classifier takes weights, so priors and costs enter as the numbers of training rows.
        good_rows = min(len(good[_TRAIN]), len(bad[_TRAIN]) * self.threshold)
        good[_TRAIN] = good[_TRAIN][: max(1, round(good_rows))]
        bad[_TRAIN] = bad[_TRAIN][: max(1, round(good_rows / self.threshold))]
        return good, bad

    def _rows(self, kind: str, sample: ArrayLike) -> Floats:
        size = len(self.penalties)
        try:
            rows = np.array(sample, dtype=float)
        except (TypeError, ValueError) as error:
            raise LpgameError(f"The {kind} sample must hold numbers only: {error}.") from None
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.shape[1:] != (size,) or len(rows) < _FEWEST_ROWS or not np.isfinite(rows).all():
            raise LpgameError(f"The {kind} sample needs at least {_FEWEST_ROWS} rows of {size} finite numbers.")
        return frozen(rows)

    def evaluate(self, parameters: ArrayLike | None = None) -> Estimate:
        """Algorithm 3.1. The standard error covers the scored objects, not the luck of the training sample."""
        return self._at(self._checked(parameters), _REPORT)

    def _sampled_gain(self, random: np.random.Generator) -> Callable[[Floats], float]:
        return lambda parameters: self._at(parameters, _SEARCH).gain

    def _at(self, parameters: Floats, split: int) -> Estimate:
        good, bad = self._splits
        model = clone(self.classifier)
        unseeded = [
            name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, self.seed))
        training = [good[_TRAIN], self._moved(bad[_TRAIN], parameters)]
        model.fit(np.vstack(training), np.repeat([0, 1], [len(each) for each in training]))
        moved = self._moved(bad[split], parameters)
        earnings = self._earnings(np.abs(moved - bad[split]).T)
        return self._estimate(parameters, earnings, model.predict(moved) == 0, float(model.predict(good[split]).mean()))

    def _moved(self, rows: Floats, parameters: Floats) -> Floats:
        columns = zip(self.families, rows.T, parameters, strict=True)
        return np.column_stack([family.move(column, value) for family, column, value in columns])
