"""Fits cards to the rows of a fold, and turns the fit's arrays into scorecards."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.cards.labels import with_range_labels
from lpgame.individuals.fitting.edges import Regression, amounts_to_place, placed_bins, without_needless_edges
from lpgame.individuals.fitting.problem import SAME_COST, Candidate, Problem
from lpgame.individuals.fitting.rivals import Rivals, cheapest_paid_move, fit_rivals, plain_logistic
from lpgame.individuals.fitting.scale import base_points
from lpgame.individuals.fitting.search import best_card, best_card_near, best_card_of_size
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.individuals.moves import Moves
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import EMPTY_KEY, Bins


@dataclass(frozen=True, eq=False)
class FittedCards:
    """The hardened card and its rivals for the `moves` of some training rows. Each is fitted when first asked for.

    The rivals use all attributes as they please, whatever the settings ask of the hardened card.
    """

    moves: Moves
    settings: FitSettings

    @cached_property
    def hardened(self) -> Scorecard:
        candidate, listed = self._hardened
        on_placed_edges = self._on_placed_edges(listed)
        if on_placed_edges is not None and on_placed_edges[1].cost < candidate.cost - SAME_COST:
            return self._card(*on_placed_edges, listed)
        return self._card(self._problem, candidate, listed)

    @cached_property
    def logistic(self) -> Scorecard:
        return self._card(self._problem, plain_logistic(self._problem), self._everything)

    @cached_property
    def fixed_only(self) -> Scorecard:
        return self._card(self._problem, self._rivals.fixed_only, ~self._everything)

    @cached_property
    def drop_cheap(self) -> Scorecard:
        return self._card(self._problem, self._rivals.drop_cheap, ~self._everything)

    @cached_property
    def monotone_drop_cheap(self) -> Scorecard:
        """`drop_cheap` as it could be deployed: with points that run as the scenario's `monotone` says."""
        return self._card(self._problem, self._monotone_rivals.drop_cheap, ~self._everything)

    @cached_property
    def _monotone_rivals(self) -> Rivals:
        return fit_rivals(self._problem, self._everything) if self._problem.monotone else self._rivals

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
        """The best candidate on the scenario's bins, and the attributes that are on the card even without points."""
        problem, size, seed = self._problem, self.settings.size, self.settings.seed
        kept = np.zeros(problem.attributes, dtype=bool)
        kept[[problem.game.index(name) for name in self.settings.keep]] = True
        if size is not None and not kept.sum() <= size <= problem.attributes:
            raise LpgameError(f"size is {size}. Give one from {max(1, kept.sum())} to {problem.attributes}.")
        rivals = self._monotone_rivals
        if size is None:
            return best_card(problem, self._everything, rivals.drop_cheap, seed), kept
        return best_card_of_size(problem, size, kept, rivals.drop_cheap, seed)

    def _on_placed_edges(self, listed: Booleans) -> tuple[Problem, Candidate] | None:
        """The best candidate on edges of the fit's own, if it may place any. With a size, it uses those `listed`."""
        moves, settings, game = self.moves, self.settings, self._problem.game
        # An attribute that is free to fake tells nothing once it is gamed.
        used = listed if settings.size else np.array([cheapest_paid_move(each) > 0 for each in game.attributes])
        names = [name for name, is_used in zip(game.names, used, strict=True) if is_used]
        amounts = [name for name in amounts_to_place(moves) if name in names]
        if not amounts:
            return None
        regression = Regression.of(moves.training, amounts, names)
        bins = placed_bins(moves, regression, settings.cost_factors)
        problem = Problem.of(moves, settings.cost_factors, settings.monotone, bins)
        return problem, best_card_near(problem, used, regression.log_odds(bins, moves.training), settings.seed)

    def _card(self, problem: Problem, candidate: Candidate, listed: Booleans) -> Scorecard:
        """The scorecard of the attributes that are `listed` or have points. It needs at least one."""
        training = self.moves.training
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
            bins[name] = problem.bins[name]
            if bins[name] is not training.bins[name]:
                bins[name], own = without_needless_edges(training, bins[name], own)
            unmet = _unmet_codes(training, bins[name])
            own = np.where(np.isin(np.arange(len(own)), list(unmet.values())), own.min(), own)
            points[name] = (own - own.min() + worst).tolist()
            bins[name] = with_range_labels(replace(bins[name], unmet_codes=tuple(unmet)) if unmet else bins[name])
        # Any more for a value that the fit never met would be a way through that nobody has priced.
        unseen_points = {name: min(own) for name, own in points.items()}
        return Scorecard(points, candidate.cutoff + base, bins=bins, unseen_points=unseen_points)


def _unmet_codes(training: Applicants, bins: Bins) -> dict[str, int]:
    """The level of each special code that no training row has, so that nothing speaks for it."""
    codes = {code: level for code, level in bins.by_key.items() if level in bins.asides and code != EMPTY_KEY}
    return {code: level for code, level in codes.items() if not (training.levels(bins) == level).any()}
