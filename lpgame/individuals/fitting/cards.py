"""Fits cards to the rows of a fold, and turns the fit's arrays into scorecards."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.individuals.fitting.problem import Candidate, Problem
from lpgame.individuals.fitting.rivals import Rivals, fit_rivals, plain_logistic
from lpgame.individuals.fitting.scale import base_points
from lpgame.individuals.fitting.search import best_card, best_card_of_size
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.individuals.moves import Moves
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans


@dataclass(frozen=True, eq=False)
class FittedCards:
    """The hardened card and its rivals for the `moves` of some training rows. Each is fitted when first asked for.

    The rivals use all attributes as they please, whatever the settings ask of the hardened card.
    """

    moves: Moves
    settings: FitSettings

    @cached_property
    def hardened(self) -> Scorecard:
        return self._card(*self._hardened)

    @cached_property
    def logistic(self) -> Scorecard:
        return self._card(plain_logistic(self._problem), self._everything)

    @cached_property
    def fixed_only(self) -> Scorecard:
        return self._card(self._rivals.fixed_only, ~self._everything)

    @cached_property
    def drop_cheap(self) -> Scorecard:
        return self._card(self._rivals.drop_cheap, ~self._everything)

    @cached_property
    def _problem(self) -> Problem:
        return Problem.of(self.moves, self.settings.cost_factors, self.settings.monotone)

    @property
    def _everything(self) -> Booleans:
        return np.ones(self._problem.attributes, dtype=bool)

    @cached_property
    def _rivals(self) -> Rivals:
        return fit_rivals(replace(self._problem, monotone={}), self._everything)

    @cached_property
    def _hardened(self) -> tuple[Candidate, Booleans]:
        """The best candidate, and the attributes that are on the card even if they have no points."""
        problem, size, seed = self._problem, self.settings.size, self.settings.seed
        kept = np.zeros(problem.attributes, dtype=bool)
        kept[[problem.game.index(name) for name in self.settings.keep]] = True
        if size is not None and not kept.sum() <= size <= problem.attributes:
            raise LpgameError(f"size is {size}. Give one from {max(1, kept.sum())} to {problem.attributes}.")
        rivals = fit_rivals(problem, self._everything) if problem.monotone else self._rivals
        if size is None:
            return best_card(problem, self._everything, rivals.drop_cheap, seed), kept
        return best_card_of_size(problem, size, kept, rivals.drop_cheap, seed)

    def _card(self, candidate: Candidate, listed: Booleans) -> Scorecard:
        """The scorecard of the attributes that are `listed` or have points. It needs at least one."""
        problem = self._problem
        on_card = np.flatnonzero(listed | (problem.ranges(candidate.points) > 0)).tolist() or [0]
        by_attribute = np.split(candidate.points, problem.starts[1:-1])
        # Every attribute's worst level gets the same points, as nearly as whole points allow.
        lowest_score = sum(int(each.min()) for each in by_attribute)
        base = base_points(problem, candidate.points)
        floor, remainder = divmod(lowest_score + base, len(on_card))
        points, bins = {}, {}
        for position, attribute in enumerate(on_card):
            name, own = problem.game.names[attribute], by_attribute[attribute]
            worst = floor + 1 if position < remainder else floor
            points[name] = (own - own.min() + worst).tolist()
            bins[name] = problem.bins[name]
        # Any more for a value that the fit never met would be a way through that nobody has priced.
        unseen_points = {name: min(own) for name, own in points.items()}
        return Scorecard(points, candidate.cutoff + base, bins=bins, unseen_points=unseen_points)
