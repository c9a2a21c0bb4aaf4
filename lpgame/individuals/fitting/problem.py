"""The training rows in the form that the fit works on, and the exact attacked cost of a card on them.

The levels are numbered through all attributes, so a card is one array of points and a row is a list of positions in
it. A strategic row passes if the highest score within its reach does. So for a class with the strategic share s,

    declined(c) = (1 - s) * S(c) + s * R(c),

where S(c) is the money at stake in its rows that score below the cut-off c, and R(c) in those whose highest reachable
score is below c, as a mean over the cost factors. The attacked cost is that of the good rows declined and of the bad
rows not declined. One count of the scores gives it for every cut-off.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import isotonic_regression

from lpgame.individuals.fitting.kernels import best_responses, level_totals, row_scores
from lpgame.individuals.fitting.merged_rows import MergedRows, level_starts
from lpgame.individuals.moves import Moves
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.tables.bins import Bins

Direction: TypeAlias = Literal["up", "down"]

SAME_COST = 1e-12  # of the cost without a classifier; a smaller difference is rounding


@dataclass(frozen=True, eq=False)
class Candidate:
    """Whole points for every level, the least score that passes, and the attacked cost on the training rows.

    The cost is a share of that of having no classifier.
    """

    points: Integers
    cutoff: int
    cost: float


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, what moves lose, and the stakes.

    Attributes
    ----------
    game : Game
        The stakes and the costs of faking.
    bins : mapping of str to Bins
        Each attribute's levels.
    starts : array
        Each attribute's first level, and last the number of all levels.
    good, bad : MergedRows
        The rows of each class.
    ladders : list of slice
        Each attribute's levels that have an order.
    monotone : mapping of int to {"up", "down"}
        By attribute, the way in which its points must run along its ladder.
    """

    game: Game
    bins: Mapping[str, Bins]
    starts: Integers
    good: MergedRows
    bad: MergedRows
    ladders: Sequence[slice]
    monotone: Mapping[int, Direction]

    @classmethod
    def of(
        cls,
        moves: Moves,
        cost_factors: Sequence[float],
        monotone: Mapping[str, Direction],
        bins: Mapping[str, Bins] | None = None,
    ) -> "Problem":
        """The problem of the training rows, whose `moves` these are. By default the bins are the scenario's."""
        game, bins = moves.game, bins or moves.training.bins
        starts = level_starts(bins)
        ladders = []
        for (name, own), start in zip(bins.items(), starts.tolist(), strict=False):
            if name in monotone and not own.is_ordered:
                raise LpgameError(f"Attribute {name!r} holds categories, so monotone needs order = [...].")
            rungs = len(own.labels) - len(own.placed_at(None)) if own.is_ordered else 0
            ladders.append(slice(start, start + rungs))
        good_share = moves.applicants.book.good_strategic_share
        return cls(
            game=game,
            bins=bins,
            starts=starts,
            good=MergedRows.of(
                moves.good, bins, cost_factors, weight=game.false_alarm_weight, strategic_share=good_share
            ),
            bad=MergedRows.of(
                moves.bad, bins, cost_factors, weight=game.miss_weight, strategic_share=game.strategic_share
            ),
            ladders=ladders,
            monotone={game.index(name): direction for name, direction in monotone.items()},
        )

    @property
    def attributes(self) -> int:
        return len(self.starts) - 1

    @property
    def levels(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def attribute_of(self) -> Integers:
        """The attribute of each level."""
        return np.repeat(np.arange(self.attributes), np.diff(self.starts))

    @cached_property
    def level_shares(self) -> Floats:
        """The share of all rows at each level."""
        counts = [level_totals(rows.levels, rows.counts, self.levels) for rows in (self.good, self.bad)]
        return np.asarray((counts[0] + counts[1]) / self.applicants)

    @property
    def applicants(self) -> float:
        return self.good.applicants + self.bad.applicants

    @property
    def good_weight(self) -> float:
        """The good class's share of all that is at stake."""
        return self.good.stake / (self.good.stake + self.bad.stake)

    @property
    def cost_without_classifier(self) -> Money:
        """On these rows, whose money need not have the game's means."""
        return min(self.good.stake, self.bad.stake)

    def centred(self, points: Floats | Integers) -> Floats:
        """The points, with each attribute's shifted to a mean of 0 over the rows."""
        means = np.add.reduceat(points * self.level_shares, self.starts[:-1])
        return np.asarray(points - means[self.attribute_of])

    def spreads(self, points: Floats | Integers) -> Floats:
        """The standard deviation of each attribute's points over the rows."""
        return np.asarray(np.sqrt(np.add.reduceat(self.centred(points) ** 2 * self.level_shares, self.starts[:-1])))

    def ranges(self, points: Floats | Integers) -> Floats:
        """How far each attribute's most and fewest points lie apart."""
        first_levels = self.starts[:-1]
        return np.asarray(np.maximum.reduceat(points, first_levels) - np.minimum.reduceat(points, first_levels), float)

    def only(self, points: Floats, used: Booleans) -> Floats:
        """The points of the attributes that are used, and 0 for the rest."""
        return np.where(used[self.attribute_of], points, 0.0)

    def made_monotone(self, points: Floats) -> Floats:
        """The nearest points that run as `monotone` says."""
        points = points.copy()
        for attribute, direction in self.monotone.items():
            ladder = self.ladders[attribute]
            points[ladder] = isotonic_regression(points[ladder], increasing=direction == "up").x
        return points

    def rounded(self, points: Floats) -> Integers:
        """Whole points, counted down from each attribute's best level, so that nearly equal levels become equal."""
        best = np.maximum.reduceat(points, self.starts[:-1])
        return np.asarray(np.round(points - best[self.attribute_of]), dtype=np.intp)

    def responses(self, rows: MergedRows, chosen: Integers | slice, points: Integers, losses: Floats) -> Integers:
        """The levels of the highest score that each of the chosen rows can afford."""
        own, loss_starts = rows.levels[chosen], rows.loss_starts[chosen]
        return best_responses(own, points, self.starts, losses, loss_starts, rows.budgets[chosen])

    def with_best_cutoff(self, points: Integers, is_attacked: bool = True, smoothing: float = 0.0) -> Candidate:
        """The card with these points and the cut-off of least cost: under attack, or else today.

        With a `smoothing`, the cut-off is the best once the costs are averaged over about so many points to each side.
        """
        good_scores, good_costs = self._scores_and_costs(self.good, points, is_attacked)
        bad_scores, bad_costs = self._scores_and_costs(self.bad, points, is_attacked)
        lowest = int(min(good_scores.min(), bad_scores.min()))
        cutoffs = int(max(good_scores.max(), bad_scores.max())) - lowest + 2  # the last one declines everyone

        def declined(scores: Floats, costs: Floats) -> Floats:
            return np.bincount((scores - lowest).astype(np.intp) + 1, costs, minlength=cutoffs).cumsum()

        good_declined, bad_declined = declined(good_scores, good_costs), declined(bad_scores, bad_costs)
        # Both ends come from the same sums, so that treating everyone alike costs exactly 1.
        costs = (good_declined + (bad_declined[-1] - bad_declined)) / min(good_declined[-1], bad_declined[-1])
        smoothed = gaussian_filter1d(costs, smoothing, mode="nearest") if smoothing else costs
        best = _middle_of_first_run(smoothed <= smoothed.min() + SAME_COST)
        return Candidate(points, cutoff=lowest + best, cost=float(costs[best]))

    def is_clearly_better(self, candidate: Candidate, other: Candidate) -> bool:
        """Whether a candidate costs less than another by over two standard errors of the difference, row by row."""
        variance = 0.0
        for rows in (self.good, self.bad):
            difference = self._approved(rows, candidate) - self._approved(rows, other)
            variance += float(((difference * rows.costs) ** 2 / rows.counts).sum())
        return other.cost - candidate.cost > 2 * math.sqrt(variance) / self.cost_without_classifier

    def _approved(self, rows: MergedRows, candidate: Candidate) -> Floats:
        """Each row's chance of being approved under attack."""
        scores, costs = self._scores_and_costs(rows, candidate.points, is_attacked=True)
        approved = (costs * (scores >= candidate.cutoff)).reshape(-1, len(rows.costs)).sum(axis=0)
        return np.asarray(np.divide(approved, rows.costs, out=np.zeros(len(approved)), where=rows.costs > 0))

    def _scores_and_costs(self, rows: MergedRows, points: Integers, is_attacked: bool) -> tuple[Floats, Floats]:
        """Each row's own score and its highest at each cost factor, with the money that rides on each."""
        as_floats = points.astype(float)
        share = rows.strategic_share if is_attacked else 0.0
        scores, costs = [row_scores(rows.levels, as_floats)], [(1 - share) * rows.costs]
        if share:
            for losses in rows.losses:
                scores.append(row_scores(self.responses(rows, slice(None), points, losses), as_floats))
                costs.append(share / len(rows.losses) * rows.costs)
        return np.concatenate(scores), np.concatenate(costs)

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        """The least cost and, among equal costs, the fewest attributes. Of equals, the first."""
        least = min(each.cost for each in candidates)
        tied = [each for each in candidates if each.cost <= least + SAME_COST]
        return min(tied, key=lambda each: np.count_nonzero(self.ranges(each.points)))


def _middle_of_first_run(is_best: Booleans) -> int:
    """Of cut-offs that do equally well, the middle one leaves later rows the most room on both sides."""
    first = int(is_best.argmax())
    length = int(np.append(is_best[first:], False).argmin())
    return first + length // 2
