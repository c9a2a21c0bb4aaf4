"""A score at every cut-off, each attacked anew.

A strategic row gets through a cut-off if the least risk that it can afford does. So one search serves all cut-offs.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.evidence.figures import ApprovalCurve
from lpgame.model.quantities import Floats, Money
from lpgame.model.stakes import TIE
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.routes import main_gambles, shares_of_gambles
from lpgame.scorecards.attack.rule import ScoringRule
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import price_of
from lpgame.tables.columns.book import Book, or_ones


@dataclass(frozen=True, eq=False)
class Reach:
    """Each row's risk as it is, and then the least that it can afford, a line for each cost factor and gamble.

    Each of the latter lines holds for its share of the strategic rows. `price` is that of all the rule's checks.
    """

    applicants: Applicants
    risks: Floats
    shares: Floats
    price: Money

    @classmethod
    def of(cls, rule: ScoringRule, moves: Moves, cost_factors: tuple[float, ...]) -> "Reach":
        applicants, gambles = moves.applicants, main_gambles(rule.checks)
        lines = [rule.risks(applicants)]
        by_gamble = [gamble.moves(moves) for gamble in gambles]
        for factor in cost_factors:
            least = lines[0]
            for own in by_gamble:
                risks = lines[0].copy()
                risks[applicants.is_bad] = rule.least_risks(own.bad.scaled(factor))
                if applicants.book.good_strategic_share:
                    risks[~applicants.is_bad] = rule.least_risks(own.good.scaled(factor))
                least = np.minimum(least, risks)
                lines.append(least)
        return cls(applicants, np.array(lines), shares_of_gambles(gambles, len(cost_factors)), price_of(rule.checks))

    def curve(self) -> ApprovalCurve:
        """The shares of the classes that each cut-off approves under attack."""
        weights = self._split(or_ones(self.applicants.book.weights, len(self.applicants)))
        return ApprovalCurve.of(self.risks.ravel(), np.tile(self.applicants.is_bad, len(self.risks)), weights.ravel())

    def best_limit(self, parts: Floats) -> float:
        """The limit on the risk at which these parts of the rows cost least under attack, midway between two risks."""
        book, is_bad, stakes = self.applicants.book, self.applicants.is_bad, self.applicants.stakes
        weights, rows = or_ones(book.weights, len(parts)) * parts, parts > 0
        bad, good = stakes.miss_weight / weights[is_bad].sum(), stakes.false_alarm_weight / weights[~is_bad].sum()
        cost_of_approving = weights * or_ones(book.loss_factors, len(rows)) * np.where(is_bad, bad, -good)
        # Those near the cut-off are nearly all checked.
        cost_of_approving += self.price * Book(weights).shares(is_bad, stakes.bad_share)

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
        strategic = self.applicants.strategic_shares
        return np.asarray(np.vstack([1 - strategic, np.outer(self.shares, strategic)]) * amounts)
