"""The training rows in the form that the fit works on, and what a card on them must obey.

The levels are numbered through all attributes, so a card is one array of points and a row is a list of positions in it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.cards.checking import check_sets
from lpgame.scorecards.fit.kernels import best_responses, highest_scores, level_totals, row_scores
from lpgame.scorecards.fit.merged_rows import MergedRows, level_starts, pair_totals
from lpgame.scorecards.fit.settings import Direction, FitSettings
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks

_LEAST_SHARE = 1e-9
_SAMPLING_ERRORS = 4

_MOST_CELLS = 60_000  # rows that game, times attributes, in a quick attack
_LEAST_ROWS = 2_000
_STAYING_PER_GAMING = 5  # rows that stay put need no knapsack


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, what moves lose, and the stakes.

    Attributes
    ----------
    game : Game
        The stakes and the costs of faking.
    starts : array
        Each attribute's first level, and last the number of all levels.
    good, bad : MergedRows
        The rows of each class.
    ladders : list of slice
        Each attribute's levels that have an order.
    monotone : mapping of int to {"up", "down"}
        By attribute, the way in which its points must run along its ladder.
    approval_rate : float
        The least share of today's applicants that a card approves.
    most_log_odds : array
        By attribute, how far apart its most and fewest points may lie, in log-odds.
    checks : tuple of Check
        The checks that a card may run.
    """

    game: Game
    starts: Integers
    good: MergedRows
    bad: MergedRows
    ladders: Sequence[slice]
    monotone: Mapping[int, Direction]
    approval_rate: float
    most_log_odds: Floats
    checks: Checks

    @classmethod
    def of(cls, moves: Moves, settings: FitSettings, bins: Mapping[str, Bins] | None = None) -> "Problem":
        """The problem of the training rows, whose `moves` these are. By default the bins are the scenario's."""
        game, bins = moves.game, bins or moves.training.bins
        cost_factors, monotone, scale = settings.cost_factors, settings.monotone, moves.training.scenario.scale
        starts = level_starts(bins)
        ladders = []
        for (name, own), start in zip(bins.items(), starts.tolist(), strict=False):
            if name in monotone and not own.is_ordered:
                raise LpgameError(f"Attribute {name!r} holds categories, so monotone needs order = [...].")
            rungs = len(own.labels) - len(own.placed_at(None)) if own.is_ordered else 0
            ladders.append(slice(start, start + rungs))
        book = moves.applicants.book
        rows_of = partial(MergedRows.of, bins=bins, cost_factors=cost_factors)
        return cls(
            game=game,
            starts=starts,
            good=rows_of(moves.good, weight=game.false_alarm_weight, strategic_share=book.good_strategic_share),
            bad=rows_of(moves.bad, weight=game.miss_weight, strategic_share=game.strategic_share),
            ladders=ladders,
            monotone={game.index(name): direction for name, direction in monotone.items()},
            approval_rate=_with_room_for_sampling(settings.approval_rate or 0.0, moves.training),
            most_log_odds=np.array([settings.max_points.get(name, np.inf) for name in bins])
            / scale.points_per_log_odds,
            checks=moves.checks,
        )

    def unconstrained(self) -> "Problem":
        """The same rows, for cards that obey nothing."""
        return replace(self, monotone={}, approval_rate=0.0, most_log_odds=np.full(self.attributes, np.inf))

    def quick_to_attack(self) -> "Problem":
        """The problem on a sample of its rows, for choices that take many attacks."""
        most = max(_MOST_CELLS // max(int(np.count_nonzero(np.diff(self.starts) > 1)), 1), _LEAST_ROWS)
        good = self.good.thinned(most if self.good.strategic_share else _STAYING_PER_GAMING * most)
        return replace(self, good=good, bad=self.bad.thinned(most))

    def on_groups(self, group_of: Integers) -> "Problem":
        """The smaller problem in which each group of levels is one level, and so has the same points.

        Groups are numbered in the order of their first levels. On a ladder, they hold neighbours.
        """
        starts = np.append(group_of[self.starts[:-1]], group_of.max() + 1)
        rungs = [len(np.unique(group_of[ladder])) for ladder in self.ladders]
        return replace(
            self,
            starts=starts,
            good=self.good.on_groups(group_of, starts),
            bad=self.bad.on_groups(group_of, starts),
            ladders=[slice(start, start + each) for start, each in zip(starts.tolist(), rungs, strict=False)],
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

    @cached_property
    def level_covariance(self) -> Floats:
        """A rough covariance of the levels' dummies, from a sample of the rows."""
        second_moments = np.zeros((self.levels, self.levels))
        for rows in (self.good, self.bad):
            sample = rows.thinned(_LEAST_ROWS)
            shares = sample.counts / sample.applicants * rows.applicants / self.applicants
            second_moments += pair_totals(sample.levels, shares, self.levels)
        means = second_moments.diagonal()
        unsampled = np.maximum(self.level_shares - means, 0.0)  # or a rare level could seem to have no rows
        return np.asarray(second_moments - np.outer(means, means) + np.diag(unsampled))

    @property
    def applicants(self) -> float:
        return self.good.applicants + self.bad.applicants

    @property
    def class_shares(self) -> tuple[float, float]:
        """The shares of the good and of the bad among all applicants."""
        return 1 - self.game.bad_share, self.game.bad_share

    @property
    def effective_rows(self) -> float:
        """Kish's effective number of rows, as they carry different weights."""
        return (self.good.stake + self.bad.stake) ** 2 / (self.good.variance_factor + self.bad.variance_factor)

    @cached_property
    def level_weights(self) -> Floats:
        """The levels' shares, for a mean in which a level without rows must still count for something."""
        return self.level_shares + _LEAST_SHARE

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

    def capped(self, points: Floats, most: Floats) -> Floats:
        """The points, with each attribute's shrunk towards their mean until they span no more than `most`."""
        ranges = self.ranges(points)
        excess = 1 - np.divide(most, ranges, out=np.ones(self.attributes), where=ranges > most)
        return np.asarray(points - excess[self.attribute_of] * self.centred(points))

    def only(self, points: Floats, used: Booleans) -> Floats:
        """The points of the attributes that are used, and 0 for the rest."""
        return np.where(used[self.attribute_of], points, 0.0)

    def made_monotone(self, points: Floats) -> Floats:
        """The nearest points that run as `monotone` says."""
        points = points.copy()
        for attribute, direction in self.monotone.items():
            rungs = points[self.ladders[attribute]]
            if (rungs[1:] < rungs[:-1]).any() if direction == "up" else (rungs[1:] > rungs[:-1]).any():
                rungs[:] = isotonic_regression(rungs, increasing=direction == "up").x
        return points

    def rounded(self, points: Floats) -> Integers:
        """Whole points, counted down from each attribute's best level, so that nearly equal levels become equal."""
        best = np.maximum.reduceat(points, self.starts[:-1])
        return np.asarray(np.round(points - best[self.attribute_of]), dtype=np.intp)

    def responses(self, rows: MergedRows, chosen: Integers, points: Integers, factor: int) -> list[Integers]:
        """For each gamble, the levels of the highest score that each chosen row can afford by it or by a safer one.

        `factor` is the position of the cost factor.
        """
        # `take` gathers rows several times faster than indexing does.
        own, loss_starts = rows.options.take(chosen, axis=0), rows.loss_starts.take(chosen, axis=0)
        budgets, by_option = rows.budgets[chosen], rows.points_of_options(points)
        by_gamble: list[Integers] = []
        for losses in rows.losses[factor * len(rows.gambles) : (factor + 1) * len(rows.gambles)]:
            shown = rows.levels_in(best_responses(own, by_option, rows.option_starts, losses, loss_starts, budgets))
            if by_gamble:
                as_floats = points.astype(float)
                is_no_better = row_scores(shown, as_floats) <= row_scores(by_gamble[-1], as_floats)
                shown[is_no_better] = by_gamble[-1][is_no_better]
            by_gamble.append(shown)
        return by_gamble

    def highest_scores(self, rows: MergedRows, points: Integers) -> Integers:
        """For each way, the score of each row's `responses`."""
        gambles, markups = len(rows.gambles), np.ones(1) if rows.markups is None else rows.markups
        needed = rows.losses if rows.markups is None else rows.losses[:gambles]
        by_option = rows.points_of_options(points)
        found = [
            highest_scores(rows.options, by_option, rows.option_starts, each, rows.loss_starts, rows.budgets, markups)
            for each in needed
        ]
        by_factor = np.stack(found, axis=1).reshape(rows.cost_factors, gambles, -1)
        for gamble in range(1, gambles):
            np.maximum(by_factor[:, gamble], by_factor[:, gamble - 1], out=by_factor[:, gamble])
        return by_factor.reshape(len(rows.losses), -1)

    def price_steps(self, points: Floats | Integers) -> list[tuple[Money, Integers]]:
        """What a row's checks cost, step by step. Each step has a price, and what each level then counts as.

        An approved row pays for a step unless it passes with its levels counted so, or as in an earlier step. The first
        step has all checked columns at their fewest points. Sets of some but not all checks are left out, for speed.
        """
        names, has_points = self.game.names, self.ranges(points) > 0
        columns = {
            check.name: own
            for check in self.checks
            if (own := [name for name in check.attributes if has_points[names.index(name)]])
        }
        *smaller, whole = check_sets(columns, {check.name: check.price for check in self.checks})
        steps = []
        for each, dearer in pairwise([*(each for each in smaller if len(each.names) <= 1), whole]):
            counted_as = np.arange(self.levels)
            for at in map(names.index, each.unverified):
                first, stop = self.starts[at : at + 2]
                counted_as[first:stop] = first + points[first:stop].argmin()
            steps.append((dearer.price - each.price, counted_as))
        return steps


def _with_room_for_sampling(rate: float, training: Applicants) -> float:
    """A very large table is fitted on a sample, but all its rows must meet the rate."""
    if not training.is_sampled:
        return rate
    rows = max(training.class_counts.values())
    return min(1.0, rate + _SAMPLING_ERRORS * math.sqrt(rate * (1 - rate) / rows))
