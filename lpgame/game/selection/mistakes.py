"""A classifier's figures in a form that can be pooled over folds, without keeping the rows.

The cost and the error each have a part from the bad rows and a part from the good ones. Over all folds together,

    a class's part = the mean of its part in each fold, weighted by the weight of that class in the fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lpgame.evidence.figures import DecidedRows
from lpgame.model.quantities import Booleans, Money
from lpgame.model.results import Figures
from lpgame.model.stakes import Stakes
from lpgame.tables.columns.book import or_ones


@dataclass(frozen=True)
class Part:
    """What the mistakes on one class add to the cost and to the error, and the `weight` of its rows."""

    cost: Money
    error: float
    weight: float = 1.0


@dataclass(frozen=True)
class Mistakes:
    """The expected cost and the error of a classifier, by class."""

    bad: Part
    good: Part

    @classmethod
    def of_model(cls, stakes: Stakes, figures: Figures) -> "Mistakes":
        """The mistakes by the model's own figures."""
        missed, blocked = figures.miss_rate, figures.false_alarm_rate
        return cls(
            bad=Part(stakes.expected_cost(missed, 0.0), stakes.error(missed, 0.0)),
            good=Part(stakes.expected_cost(0.0, blocked), stakes.error(0.0, blocked)),
        )

    @classmethod
    def of_rows(cls, rows: DecidedRows) -> "Mistakes":
        """The mistakes of a decision on each row."""
        stakes, is_bad = rows.stakes, rows.is_bad

        def part(in_class: Booleans, cost_of_all: Money, share: float) -> Part:
            own, mistakes = rows.book.take(in_class), (rows.passes == is_bad)[in_class]
            weight = float(or_ones(own.weights, len(mistakes)).sum())
            return Part(cost_of_all * own.mean_loss(mistakes), share * own.mean(mistakes), weight)

        return cls(
            bad=part(is_bad, stakes.miss_weight, stakes.bad_share),
            good=part(~is_bad, stakes.false_alarm_weight, 1 - stakes.bad_share),
        )

    @classmethod
    def pooled(cls, folds: Sequence["Mistakes"]) -> "Mistakes":
        """The mistakes on all these folds' rows together."""
        return cls(_pooled([fold.bad for fold in folds]), _pooled([fold.good for fold in folds]))

    @staticmethod
    def greatest(among: Sequence["Mistakes"]) -> "Mistakes":
        """The greatest cost, with the greatest error."""
        return max(among, key=lambda each: each.expected_cost).with_error_of(max(among, key=lambda each: each.error))

    @property
    def expected_cost(self) -> Money:
        return self.bad.cost + self.good.cost

    @property
    def error(self) -> float:
        return self.bad.error + self.good.error

    def with_error_of(self, other: "Mistakes") -> "Mistakes":
        """This cost, with the error of other mistakes on the same rows."""
        return Mistakes(replace(self.bad, error=other.bad.error), replace(self.good, error=other.good.error))


def _pooled(parts: Sequence[Part]) -> Part:
    weights = [part.weight for part in parts]
    return Part(
        cost=float(np.average([part.cost for part in parts], weights=weights)),
        error=float(np.average([part.error for part in parts], weights=weights)),
        weight=sum(weights),
    )
