"""Makes a card smaller: what does not earn its place in attacked cost is given up, and the rest is fitted again.

A round tries three kinds of change:

1. A ladder is made monotone.
2. Neighbouring levels get the mean of their points, the most alike first. A level of a few rows does so in any case.
3. An attribute is dropped.

Each change is attacked anew, as a level that tells little may be what blocks a cheap lie. The change stands if the cost
rises by a negligible amount, or by no more than the noise. Costs are smoothed over the nearby cut-offs, so that a few
rows on the edge decide nothing.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.candidates import Candidate, best_of
from lpgame.scorecards.fit.chain import Chain
from lpgame.scorecards.fit.descent import polish
from lpgame.scorecards.fit.regression import ridge_logistic
from lpgame.scorecards.fit.scale import WORTH_OF_TRUE_ODDS, as_log_odds, measured, score_spread
from lpgame.scorecards.fit.settings import Direction

_ROUNDS = 2  # a refit brings more neighbours together

_REFIT_STEPS = 150
_PATIENCE = 12  # refusals in a row. The changes that are still untried then give up even more
_SHARES_OF_THE_REGRESSION = (1.0, 0.5)
_NEGLIGIBLE = 0.0005  # of the cost without a classifier, for each level that is saved

_NEGLIGIBLE_IN_ALL = 0.04  # on a wide table, many small losses must not add up

# How many standard errors a difference in points needs. `screen.py` has already kept out the attributes of pure noise.
_FOR_A_LEVEL = 1.0
_FOR_A_TURN = 3.0  # in a ladder


@dataclass(frozen=True, eq=False)
class Spared:
    """What pruning leaves alone, by attribute.

    Attributes
    ----------
    listed : array of bool
        Those that are not dropped.
    given_edges : array of bool
        Those whose levels are merged only where they have a few rows.
    placed_edges : array of bool
        Those that stay whole. Their levels lie where rows will land, which depends on all of them together.
    """

    listed: Booleans
    given_edges: Booleans
    placed_edges: Booleans


def pruned(start: Candidate, spared: Spared, seed: int) -> Candidate:
    """The smaller card, on the same levels as `start`. Those that it merges have equal points."""
    if spared.placed_edges.any():  # a descent on so many levels would follow chance patterns
        return start.with_points(_pruned_once(start, spared).candidate.points)
    random = np.random.default_rng(seed)
    card, group_of = start, np.arange(start.problem.levels)
    for _ in range(_ROUNDS):
        changes = _pruned_once(card, spared)
        points = changes.candidate.points
        groups = Chain.of(card.problem, points.astype(float)).groups
        problem = replace(card.problem, monotone=changes.monotone).on_groups(groups)
        group_points = points[np.unique(groups, return_index=True)[1]].astype(float)
        merged = measured(problem, problem.made_monotone(group_points))
        refitted = measured(problem, polish(problem, np.diff(problem.starts) > 1, merged, _REFIT_STEPS, random))
        card, group_of = best_of([merged, refitted]), groups[group_of]
    return start.with_points(_nearer_to_the_odds(card).points[group_of])


def _nearer_to_the_odds(card: Candidate) -> Candidate:
    """The card with its points moved towards those of a regression on its levels, as far as that costs next to nothing.

    The attacked cost depends only on who passes. Far from the cut-off, it leaves the points free to mean their odds.
    """
    problem, own = card.problem, as_log_odds(card.problem, card.points.astype(float))
    regression, _ = ridge_logistic(problem, problem.ranges(own) > 0)
    for share in _SHARES_OF_THE_REGRESSION:
        blend = measured(problem, problem.made_monotone(own + share * (regression - own)))
        if blend.cost <= card.cost + WORTH_OF_TRUE_ODDS:
            return blend
    return card


def _pruned_once(start: Candidate, spared: Spared) -> "_Changes":
    changes = _Changes(start, spared)
    changes.make_monotone()
    changes.merge()
    changes.drop()
    return changes


class _Changes:
    """A card that is changed step by step. `points` are not rounded, and `candidate` is their rounding."""

    def __init__(self, start: Candidate, spared: Spared) -> None:
        self.problem, self.spared = start.problem, spared
        self.monotone = dict(self.problem.monotone)
        self.points = start.points.astype(float)
        self.refusals = 0
        self.negligible = min(_NEGLIGIBLE, _NEGLIGIBLE_IN_ALL / self.problem.levels)
        width = score_spread(self.problem, self.points) * self.problem.effective_rows**-0.2  # Scott's rule
        self.candidate = replace(start, problem=self.problem.quick_to_attack(), smoothing=width)

    def make_monotone(self) -> None:
        for attribute, ladder in enumerate(self.problem.ladders):
            if attribute not in self.monotone and ladder.stop - ladder.start > 2:
                direction, rungs = _nearest_monotone(self.points[ladder], self.problem.level_weights[ladder])
                points = self.points.copy()
                points[ladder] = rungs
                if self._attempt(points, max(len(rungs) - len(np.unique(rungs)), 1), _FOR_A_TURN):
                    self.monotone[attribute] = direction

    def merge(self) -> None:
        """Many links are tried at once, to save attacks, and fewer after each refusal."""
        may_merge = ~self.spared.placed_edges
        chain = Chain.of(self.problem, self.points).without_small_blocks(may_merge)
        self.points, self.candidate = chain.points, self._rounded(chain.points)
        is_untried = chain.links_in(may_merge & ~self.spared.given_edges)
        at_once, self.refusals = math.ceil(is_untried.sum() / 4), 0
        while is_untried.any() and self.refusals < _PATIENCE:
            trial, links = chain, min(at_once, int(is_untried.sum()))
            for _ in range(links):
                trial = trial.joined(trial.closest(is_untried & ~trial.is_joined))
            if self._attempt(trial.points, links, _FOR_A_LEVEL):
                chain = trial
            elif links > 1:
                at_once = links // 2
                continue
            is_untried &= ~trial.is_joined

    def drop(self) -> None:
        self.refusals = 0
        for attribute in self.problem.spreads(self.points).argsort(kind="stable"):
            is_own = self.problem.attribute_of == attribute
            levels = len(np.unique(self.points[is_own]))
            if levels > 1 and not self.spared.placed_edges[attribute] and self.refusals < _PATIENCE:
                self._attempt(np.where(is_own, 0.0, self.points), levels, _FOR_A_LEVEL)

    def _attempt(self, points: Floats, levels_saved: int, standard_errors: float) -> bool:
        """Take these points, unless the differences that they give up earn their place."""
        before, after = self.candidate, self._rounded(points)
        loses_points = (self.problem.ranges(before.points) > 0) & (self.problem.ranges(after.points) == 0)
        if (loses_points & self.spared.listed).any():
            return False
        rise = after.smooth_cost - before.smooth_cost
        # The cost is at its least, so giving up a difference of z standard errors raises it by z / 2 of its own.
        if rise > self.negligible * levels_saved and rise > standard_errors / 2 * after.noise(before, before.smoothing):
            self.refusals += 1
            return False
        self.points, self.candidate, self.refusals = points, after, 0
        return True

    def _rounded(self, points: Floats) -> Candidate:
        return self.candidate.with_points(self.problem.rounded(points))


def _nearest_monotone(points: Floats, weights: Floats) -> tuple[Direction, Floats]:
    rising, falling = (isotonic_regression(points, weights=weights, increasing=is_up).x for is_up in (True, False))
    is_rising = weights @ (rising - points) ** 2 <= weights @ (falling - points) ** 2
    return ("up", rising) if is_rising else ("down", falling)
