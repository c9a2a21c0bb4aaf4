"""A score at every cut-off, each attacked anew.

A strategic row gets through a cut-off if the least risk that it can afford does. So one search serves all cut-offs.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.individuals.figures import ApprovalCurve
from lpgame.individuals.moves import Moves
from lpgame.individuals.rule import ScoringRule
from lpgame.model.quantities import Booleans, Floats
from lpgame.model.stakes import TIE
from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.book import or_ones


@dataclass(frozen=True, eq=False)
class Reach:
    """Each row's risk as it is, and then the least that it can afford at each cost factor, a line for each."""

    applicants: Applicants
    risks: Floats

    @classmethod
    def of(cls, rule: ScoringRule, moves: Moves, cost_factors: tuple[float, ...]) -> "Reach":
        applicants = moves.applicants
        risks = np.tile(rule.risks(applicants), (1 + len(cost_factors), 1))
        for least, factor in zip(risks[1:], cost_factors, strict=True):
            least[applicants.is_bad] = rule.least_risks(moves.bad.scaled(factor))
            if applicants.book.good_strategic_share:
                least[~applicants.is_bad] = rule.least_risks(moves.good.scaled(factor))
        return cls(applicants, risks)

    def curve(self) -> ApprovalCurve:
        """The shares of the classes that each cut-off approves under attack."""
        weights = self._split(or_ones(self.applicants.book.weights, len(self.applicants)))
        return ApprovalCurve.of(self.risks.ravel(), np.tile(self.applicants.is_bad, len(self.risks)), weights.ravel())

    def best_limit(self, rows: Booleans) -> float:
        """The limit on the risk at which these rows cost least under attack. It lies midway between two risks."""
        book, is_bad, stakes = self.applicants.book, self.applicants.is_bad, self.applicants.stakes
        weights = or_ones(book.weights, len(rows)) * rows
        bad, good = stakes.miss_weight / weights[is_bad].sum(), stakes.false_alarm_weight / weights[~is_bad].sum()
        cost_of_approving = weights * or_ones(book.loss_factors, len(rows)) * np.where(is_bad, bad, -good)

        risks, risk_of_entry = np.unique(self.risks[:, rows].ravel(), return_inverse=True)
        costs = np.append(0.0, np.bincount(risk_of_entry, self._split(cost_of_approving)[:, rows].ravel()).cumsum())
        # Infinite points, and chances of 0 and 1, lie beyond any cut-off.
        is_ordinary = np.abs(risks) < np.finfo(float).max
        lowest, highest = risks[is_ordinary].min(initial=0.0), risks[is_ordinary].max(initial=0.0)
        ends = np.concatenate([[lowest - 2], risks.clip(lowest - 1, highest + 1), [highest + 2]])
        costs[np.diff(ends) <= TIE] = np.inf  # no cut-off parts risks that differ only by rounding
        best = int(costs.argmin())
        return float(ends[best] + ends[best + 1]) / 2

    def _split(self, amounts: Floats) -> Floats:
        """Each row's amount, split among its honest share and its strategic share at each factor."""
        strategic, factors = self.applicants.strategic_shares, len(self.risks) - 1
        return np.asarray(np.vstack([1 - strategic, *[strategic / factors] * factors]) * amounts)
