"""Fits the hardened card and its rivals to the rows of a fold."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.fit.candidates import best_of
from lpgame.scorecards.fit.groundwork import Groundwork
from lpgame.scorecards.fit.landing import landing_card
from lpgame.scorecards.fit.lines import card_of
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.regression import Regression
from lpgame.scorecards.fit.rivals import best_under_attack, cheapest_paid_move, dear_columns, ridge_logistic
from lpgame.scorecards.fit.rounds import fitted_points
from lpgame.scorecards.fit.scale import finely_rounded, on_scale
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.checks import Checks, in_doubt
from lpgame.tables.sections import Scale

_NEXT_TO_USELESS = 0.99  # of the cost without a classifier
_SPARE_ATTRIBUTES = 3  # beyond a card's size. So many are taken out one by one, with a fit for each choice


@dataclass(frozen=True, eq=False)
class FittedCards:
    """The hardened card and its rivals on some training rows, with some checks. Each is fitted when first asked for.

    The rivals use all attributes on the scenario's bins, whatever the settings ask of the hardened card.
    """

    groundwork: Groundwork
    settings: FitSettings
    checks: Checks = ()

    @cached_property
    def hardened(self) -> Scorecard:
        problem = self.groundwork.problem.under(self._moves, self.settings)
        if self.settings.size is None:
            used, listed = self.groundwork.is_telling, self._kept
            points = fitted_points(problem, self.groundwork.regression, listed, self.settings.seed)
        else:
            used = listed = self._attributes_for_size(problem, self.settings.size)
            points = self._points_on(problem, used, kept=used)
        candidate = on_scale(problem.merged_under(points), points, self._scale)
        if self.settings.size is None and (problem.approval_rate or candidate.cost > _NEXT_TO_USELESS):
            # A cheap column that tells much can keep all liars so far above the cut-off that the rounds miss them.
            dear = used & (listed | self._is_dear)
            if dear.any() and (dear != used).any():
                points = self._points_on(problem, dear, listed)
                candidate = best_of([candidate, on_scale(problem.merged_under(points), points, self._scale)])
        if landing := landing_card(problem, self._moves, self.settings, used):
            # The other card follows the rows more closely, and so may look better on them by two standard errors.
            noise = math.sqrt(candidate.cost * problem.row_stake / problem.cost_without_classifier)
            candidate = landing if landing.cost < candidate.cost + 2 * noise else candidate
        return card_of(candidate, listed, self._moves)

    @cached_property
    def without_approval_rate(self) -> Scorecard:
        return replace(self, settings=replace(self.settings, approval_rate=None)).hardened

    @cached_property
    def without_max_points(self) -> Scorecard:
        return replace(self, settings=replace(self.settings, max_points={})).hardened

    @cached_property
    def without_checks(self) -> Scorecard:
        return replace(self, checks=()).hardened

    @cached_property
    def cautious(self) -> Scorecard:
        """The hardened card that does not count on any check to be perfect, unless its `catch` says so."""
        return replace(self, checks=in_doubt(self.checks)).hardened

    @cached_property
    def logistic(self) -> Scorecard:
        """The regression on all columns, with the cut-off that is best while nobody games it."""
        problem = self._rivals_problem.unconstrained()
        log_odds = ridge_logistic(problem, np.ones(problem.attributes, dtype=bool))
        return self._rival(problem.without_lies(), log_odds)

    @cached_property
    def fixed_only(self) -> Scorecard:
        return self._rival(self._rivals_problem.unconstrained(), self._dear_regressions[0])

    @cached_property
    def drop_cheap(self) -> Scorecard:
        problem = self._rivals_problem.unconstrained()
        return self._rival(problem, best_under_attack(problem, self._dear_regressions))

    @cached_property
    def monotone_drop_cheap(self) -> Scorecard:
        """`drop_cheap` as it could be deployed: with points that run as the scenario's `monotone` says."""
        return self._rival(self._rivals_problem, best_under_attack(self._rivals_problem, self._dear_regressions))

    @cached_property
    def _moves(self) -> Moves:
        return self.groundwork.moves.with_checks(self.checks)

    @property
    def _scale(self) -> Scale:
        return self._moves.training.scenario.scale

    @cached_property
    def _kept(self) -> Booleans:
        return np.isin(list(self.groundwork.problem.bins), self.settings.keep)

    def _points_on(self, problem: Problem, used: Booleans, kept: Booleans) -> Floats:
        return fitted_points(problem, Regression.of(problem, used), kept, self.settings.seed)

    def _attributes_for_size(self, problem: Problem, size: int) -> Booleans:
        """Backward elimination: first in halves, by how little an attribute's points vary, and then one by one."""
        kept, used = self._kept, self.groundwork.is_telling.copy()
        if not kept.sum() <= size <= problem.attributes:
            raise LpgameError(f"size is {size}. Give one from {max(1, kept.sum())} to {problem.attributes}.")
        if used.sum() < size:
            kept, used = used, np.ones(problem.attributes, dtype=bool)
        while (excess := used.sum() - size - _SPARE_ATTRIBUTES) > 0:
            removable = np.flatnonzero(used & ~kept)
            spreads = problem.spreads(self._points_on(problem, used, kept))[removable]
            used[removable[spreads.argsort(kind="stable")[: math.ceil(excess / 2)]]] = False
        while used.sum() > size:
            smaller = [used & (np.arange(len(used)) != attribute) for attribute in np.flatnonzero(used & ~kept)]
            used = min(smaller, key=lambda each: finely_rounded(problem, self._points_on(problem, each, kept)).cost)
        return used

    @cached_property
    def _rivals_problem(self) -> Problem:
        own_bins = self._moves.training.bins
        return Problem.of(self._moves, self.settings, {name: own_bins[name] for name in self.groundwork.problem.bins})

    @cached_property
    def _dear_regressions(self) -> list[Floats]:
        problem, game = self._rivals_problem, self._moves.game
        cheapest = np.array([cheapest_paid_move(game.attribute(name)) for name in problem.bins])
        return [ridge_logistic(problem, used) for used in dear_columns(cheapest)]

    @cached_property
    def _is_dear(self) -> Booleans:
        """Whether each attribute is among those on which a plain regression does best under attack."""
        problem = self._rivals_problem
        return problem.ranges(best_under_attack(problem, self._dear_regressions)) > 0

    def _rival(self, problem: Problem, log_odds: Floats) -> Scorecard:
        return card_of(on_scale(problem, log_odds, self._scale), np.zeros(problem.attributes, dtype=bool), self._moves)
