"""Fits the hardened card and its rivals to the rows of a fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.fit.candidates import SAME_COST, Candidate
from lpgame.scorecards.fit.edges import Regression, amounts_to_place, placed_bins
from lpgame.scorecards.fit.groundwork import Groundwork
from lpgame.scorecards.fit.lines import card_of
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.pruning import Spared, pruned
from lpgame.scorecards.fit.rivals import Rivals, cheapest_paid_move, fit_rivals, plain_logistic
from lpgame.scorecards.fit.scale import on_scale
from lpgame.scorecards.fit.search import best_card, best_card_near, best_card_of_size, quick_card
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks, in_doubt


@dataclass(frozen=True, eq=False)
class FittedCards:
    """The hardened card and its rivals on some training rows, with some checks. Each is fitted when first asked for.

    The rivals use all attributes as they please, whatever the settings ask of the hardened card.
    """

    groundwork: Groundwork
    checks: Checks = ()

    @property
    def settings(self) -> FitSettings:
        return self.groundwork.settings

    @cached_property
    def moves(self) -> Moves:
        return self.groundwork.moves.with_checks(self.checks)

    @cached_property
    def hardened(self) -> Scorecard:
        bins = self.moves.training.bins
        full, listed = self._full_card
        candidate = self._pruned(full, bins, listed)
        if placed := self._on_placed_edges(listed):
            on_placed_edges = self._pruned(*placed, listed)
            if on_placed_edges.cost < candidate.cost - SAME_COST:
                return self._card(on_placed_edges, placed[1], listed)
        return self._card(candidate, bins, listed)

    @cached_property
    def without_approval_rate(self) -> Scorecard:
        return self._hardened_under(replace(self.settings, approval_rate=None))

    @cached_property
    def without_max_points(self) -> Scorecard:
        return self._hardened_under(replace(self.settings, max_points={}))

    @cached_property
    def without_checks(self) -> Scorecard:
        return FittedCards(self.groundwork).hardened

    @property
    def unpruned(self) -> Candidate:
        """The best candidate that the descent finds with all levels of all attributes."""
        return best_card(self._problem, self._everything, self._start(self._everything), self.settings.seed)

    @cached_property
    def sketch(self) -> Scorecard:
        """A quick card that is not pruned. It only serves to compare sets of checks."""
        if amounts_to_place(self.moves):
            return self.hardened
        candidate = quick_card(self._problem.quick_to_attack(), self._usable, self.settings.seed)
        return card_of(candidate, self.moves.training.bins, self._kept, self.moves)

    @cached_property
    def cautious(self) -> Scorecard:
        """The hardened card that does not count on any check to be perfect, unless its `catch` says so."""
        return FittedCards(self.groundwork, in_doubt(self.checks)).hardened

    def _hardened_under(self, settings: FitSettings) -> Scorecard:
        return FittedCards(Groundwork(self.groundwork.training, settings), self.checks).hardened

    @cached_property
    def logistic(self) -> Scorecard:
        return self._rival(plain_logistic(self._problem.unconstrained(), self.groundwork.regression))

    @cached_property
    def fixed_only(self) -> Scorecard:
        return self._rival(self._rivals.fixed_only)

    @cached_property
    def drop_cheap(self) -> Scorecard:
        return self._rival(self._rivals.drop_cheap)

    @cached_property
    def monotone_drop_cheap(self) -> Scorecard:
        """`drop_cheap` as it could be deployed: with points that run as the scenario's `monotone` says."""
        return self._rival(self._rivals_on(self._everything).drop_cheap)

    @cached_property
    def _problem(self) -> Problem:
        return Problem.of(self.moves, self.settings) if self.checks else self.groundwork.problem

    @property
    def _everything(self) -> Booleans:
        return np.ones(self._problem.attributes, dtype=bool)

    @cached_property
    def _rivals(self) -> Rivals:
        return fit_rivals(self._problem.unconstrained(), self._everything, self.groundwork.regression)

    def _rivals_on(self, usable: Booleans) -> Rivals:
        """The rivals that obey the settings."""
        return fit_rivals(self._problem, usable, self.groundwork.regression)

    def _start(self, usable: Booleans) -> Candidate:
        return fit_rivals(self._problem.quick_to_attack(), usable, self.groundwork.regression).drop_cheap

    @cached_property
    def _kept(self) -> Booleans:
        game = self._problem.game
        return np.isin(np.arange(len(game.names)), [game.index(name) for name in self.settings.keep])

    @cached_property
    def _usable(self) -> Booleans:
        return self.groundwork.is_telling | self._kept

    @cached_property
    def _full_card(self) -> tuple[Candidate, Booleans]:
        """The best candidate on all levels of the scenario, and the attributes that are on it even without points."""
        problem, size, seed = self._problem, self.settings.size, self.settings.seed
        kept, usable = self._kept, self._usable
        if size is None:
            return best_card(problem, usable, self._start(usable), seed), kept
        if not kept.sum() <= size <= problem.attributes:
            raise LpgameError(f"size is {size}. Give one from {max(1, kept.sum())} to {problem.attributes}.")
        if usable.sum() < size:
            kept, usable = usable, self._everything
        return best_card_of_size(problem, size, kept, usable, self.groundwork.regression, seed)

    def _on_placed_edges(self, listed: Booleans) -> tuple[Candidate, Mapping[str, Bins]] | None:
        """The best candidate on edges of the fit's own, if it may place any. With a size, it uses those `listed`."""
        moves, settings, game = self.moves, self.settings, self._problem.game
        # An attribute that is free to fake tells nothing once it is gamed.
        is_paid = np.array([cheapest_paid_move(each) > 0 for each in game.attributes])
        used = listed if settings.size else self._usable & is_paid
        names = [name for name, is_used in zip(game.names, used, strict=True) if is_used]
        amounts = [name for name in amounts_to_place(moves) if name in names]
        if not amounts:
            return None
        regression = Regression.of(moves.training, amounts, names)
        bins = placed_bins(moves, regression, settings.cost_factors)
        problem = Problem.of(moves, settings, bins)
        return best_card_near(problem, used, regression.log_odds(bins, moves.training), settings.seed), bins

    def _pruned(self, candidate: Candidate, bins: Mapping[str, Bins], listed: Booleans) -> Candidate:
        training = self.moves.training
        given_edges = np.array([training.scenario.attributes[name].edges is not None for name in bins])
        placed_edges = np.array([own is not training.bins[name] for name, own in bins.items()])
        return pruned(candidate, Spared(listed, given_edges, placed_edges), self.settings.seed)

    def _rival(self, candidate: Candidate) -> Scorecard:
        return self._card(candidate, self.moves.training.bins, ~self._everything)

    def _card(self, candidate: Candidate, bins: Mapping[str, Bins], listed: Booleans) -> Scorecard:
        return card_of(on_scale(candidate, self.moves.training.scenario.scale), bins, listed, self.moves)
