"""The training rows in the form that the fit works on, and what a card on them must obey.

The levels are numbered through all attributes, so a card is one array of points and a row is a list of positions in it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.cards.checking import check_sets
from lpgame.scorecards.fit.edges import enough_rows
from lpgame.scorecards.fit.kernels import best_first, best_responses, highest_scores, level_totals, row_scores
from lpgame.scorecards.fit.merged_rows import MergedRows, level_starts
from lpgame.scorecards.fit.settings import Direction, FitSettings
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks
from lpgame.tables.groups import row_kinds

_SAMPLING_ERRORS = 4
_SAMPLE = 256  # rows of each class that tell the spread of a score


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, what moves lose, and the stakes.

    Attributes
    ----------
    bins : mapping of str to Bins
        The attributes, with their levels.
    bad_share : float
        The share of the bad among all applicants.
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

    bins: Mapping[str, Bins]
    bad_share: float
    starts: Integers
    good: MergedRows
    bad: MergedRows
    ladders: Sequence[slice]
    checks: Checks
    monotone: Mapping[int, Direction]
    approval_rate: float
    most_log_odds: Floats

    @classmethod
    def of(cls, moves: Moves, settings: FitSettings, bins: Mapping[str, Bins] | None = None) -> "Problem":
        """The problem of the training rows, whose `moves` these are. By default the bins are the scenario's."""
        bins = bins or moves.training.bins
        starts, ladders = level_starts(bins), []
        for (name, own), start in zip(bins.items(), starts.tolist(), strict=False):
            if name in settings.monotone and not own.is_ordered:
                raise LpgameError(f"Attribute {name!r} holds categories, so monotone needs order = [...].")
            rungs = len(own.labels) - len(own.placed_at(None)) if own.is_ordered else 0
            ladders.append(slice(start, start + rungs))
        good, bad = (MergedRows.of(own, bins, settings.cost_factors) for own in (moves.good, moves.bad))
        monotone = {at: settings.monotone[name] for at, name in enumerate(bins) if name in settings.monotone}
        bad_share, checks = moves.training.stakes.bad_share, moves.checks
        return cls(bins, bad_share, starts, good, bad, ladders, checks, monotone, 0.0, np.empty(0)).under(
            moves, settings
        )

    def under(self, moves: Moves, settings: FitSettings) -> "Problem":
        """The same rows and bins, with the checks of these moves, and with these settings' limits on a card."""
        good, bad = self.classes
        if moves.checks != self.checks:
            good = MergedRows.of(moves.good, self.bins, settings.cost_factors) if good.strategic_share else good
            bad = MergedRows.of(moves.bad, self.bins, settings.cost_factors)
        most_points = np.array([settings.max_points.get(name, np.inf) for name in self.bins])
        return replace(
            self,
            good=good,
            bad=bad,
            checks=moves.checks,
            approval_rate=_with_room_for_sampling(settings.approval_rate or 0.0, moves.training),
            most_log_odds=most_points / moves.training.scenario.scale.points_per_log_odds,
        )

    def without_lies(self) -> "Problem":
        """The same rows, if all stay put."""
        return replace(self, good=self.good.without_lies(), bad=self.bad.without_lies())

    def merged_under(self, points: Floats) -> "Problem":
        """The problem with fewer rows, for cards on which the levels that have equal points here stay equal."""
        kind_of_level, firsts = row_kinds([self.attribute_of, np.unique(points, return_inverse=True)[1]])
        good, bad = (rows.merged_under(firsts[kind_of_level], self.ranges(points) > 0) for rows in self.classes)
        return replace(self, good=good, bad=bad)

    def unconstrained(self) -> "Problem":
        """The same rows, for cards that obey nothing."""
        return replace(self, monotone={}, approval_rate=0.0, most_log_odds=np.full(self.attributes, np.inf))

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

    @property
    def classes(self) -> tuple[MergedRows, MergedRows]:
        return self.good, self.bad

    @cached_property
    def level_rows(self) -> Floats:
        """How many rows each level has."""
        return np.asarray(sum(level_totals(rows.levels, rows.counts, self.levels) for rows in self.classes))

    @property
    def has_few_rows(self) -> Booleans:
        """Whether each level has too few rows for points of its own."""
        return self.level_rows < enough_rows(self.applicants)

    @cached_property
    def level_log_odds(self) -> tuple[Floats, Floats]:
        """The log-odds of being good among each level's rows, and their inverse variance. A few rows tell nothing."""
        good, bad = (level_totals(rows.levels, rows.counts, self.levels) + 0.5 for rows in self.classes)
        return np.log(good / bad), np.where(self.has_few_rows, 1e-6, 1 / (1 / good + 1 / bad))

    @cached_property
    def row_shares(self) -> list[Floats]:
        """For each class, each row's share of all applicants."""
        return [
            share * rows.counts / rows.applicants for rows, share in zip(self.classes, self.class_shares, strict=True)
        ]

    @property
    def applicants(self) -> float:
        return self.good.applicants + self.bad.applicants

    @property
    def class_shares(self) -> tuple[float, float]:
        """The shares of the good and of the bad among all applicants."""
        return 1 - self.bad_share, self.bad_share

    @cached_property
    def row_stake(self) -> Money:
        """What a wrong decision on a typical row costs."""
        return (self.good.stake + self.bad.stake) / self.effective_rows

    @cached_property
    def effective_rows(self) -> float:
        """Kish's effective number of rows, as they carry different weights."""
        return (self.good.stake + self.bad.stake) ** 2 / (self.good.variance_factor + self.bad.variance_factor)

    @property
    def cost_without_classifier(self) -> Money:
        """On these rows, whose money need not have the game's means."""
        return min(self.good.stake, self.bad.stake)

    def centred(self, points: Floats | Integers) -> Floats:
        """The points, with each attribute's shifted to a mean of 0 over the rows."""
        means = np.add.reduceat(points * self.level_rows, self.starts[:-1]) / self.applicants
        return np.asarray(points - means[self.attribute_of])

    def spreads(self, points: Floats | Integers) -> Floats:
        """The standard deviation of each attribute's points over the rows."""
        squares = np.add.reduceat(self.centred(points) ** 2 * self.level_rows, self.starts[:-1])
        return np.asarray(np.sqrt(squares / self.applicants))

    def score_spread(self, points: Floats) -> float:
        """About the standard deviation of the score, with the two classes alike in number."""
        # A level of very few rows may be missing from the sample.
        return max(float(row_scores(self._sample, points).std()), float(self.ranges(points).max()) / _SAMPLE**0.5)

    @cached_property
    def _sample(self) -> Integers:
        return np.concatenate([rows.levels[rows.drawn(_SAMPLE)] for rows in self.classes])

    def ranges(self, points: Floats | Integers) -> Floats:
        """How far each attribute's most and fewest points lie apart."""
        first_levels = self.starts[:-1]
        return np.asarray(np.maximum.reduceat(points, first_levels) - np.minimum.reduceat(points, first_levels), float)

    def capping_factors(self, points: Floats, most: Floats) -> Floats:
        """For each attribute, the factor that makes its points span no more than `most`."""
        ranges = self.ranges(points)
        return np.asarray(np.divide(most, ranges, out=np.ones(self.attributes), where=ranges > most))

    def capped(self, points: Floats, most: Floats) -> Floats:
        return np.asarray(points * self.capping_factors(points, most)[self.attribute_of])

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

    def responses(
        self, rows: MergedRows, chosen: Integers | slice, points: Floats | Integers, factor: int
    ) -> list[Integers]:
        """For each gamble, the levels of the highest score that each chosen row can afford by it or by a safer one.

        `factor` is the position of the cost factor. The points count as they are rounded down.
        """
        whole, starts = np.floor(points).astype(np.intp), rows.option_starts
        by_option = rows.points_of_options(whole)
        order = best_first(points if rows.bundles.are_alone else by_option, starts)
        own, loss_starts, budgets = rows.options[chosen], rows.loss_starts[chosen], rows.budgets[chosen]
        by_gamble: list[Integers] = []
        for losses in rows.losses[factor * len(rows.gambles) : (factor + 1) * len(rows.gambles)]:
            shown = rows.levels_in(best_responses(own, by_option, order, starts, losses, loss_starts, budgets))
            if by_gamble:
                is_no_better = whole[shown].sum(axis=1) <= whole[by_gamble[-1]].sum(axis=1)
                shown[is_no_better] = by_gamble[-1][is_no_better]
            by_gamble.append(shown)
        return by_gamble

    def highest_scores(self, rows: MergedRows, points: Integers) -> Integers:
        """For each way, the score of each row's `responses`."""
        gambles, markups = len(rows.gambles), np.ones(1) if rows.markups is None else rows.markups
        needed = rows.losses if rows.markups is None else rows.losses[:gambles]
        by_option, starts = rows.points_of_options(points), rows.option_starts
        order = best_first(by_option, starts)
        found = [
            highest_scores(rows.options, by_option, order, starts, each, rows.loss_starts, rows.budgets, markups)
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
        names, has_points = list(self.bins), self.ranges(points) > 0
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
