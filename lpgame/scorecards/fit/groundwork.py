"""What the fits on one fold's rows have in common, whatever checks are bought. Each part is worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Booleans
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.fit.edges import refined
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.regression import Regression
from lpgame.scorecards.fit.rivals import cheapest_paid_move
from lpgame.scorecards.fit.screen import telling_alone, telling_beside
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.scorecards.fit.staircase import without_idle_orders
from lpgame.tables.applicants import Applicants


@dataclass(frozen=True, eq=False)
class Groundwork:
    """Some training rows, binned and priced for the hardened card.

    Attributes
    ----------
    moves : Moves
        What the rows can show, with cheap blanks.
    problem : Problem
        The rows on the fit's own edges, without checks.
    is_telling : array of bool
        Whether each of its attributes may get points: it tells something, or the settings keep it.
    regression : Regression
        That on those attributes.
    """

    moves: Moves
    problem: Problem
    is_telling: Booleans
    regression: Regression

    @cached_property
    def true_moves(self) -> Moves:
        """What the rows can show at the scenario's own prices, by which cards are measured."""
        return Moves(self.moves.training, self.moves.training)

    @classmethod
    def of(cls, training: Applicants, settings: FitSettings) -> "Groundwork":
        moves, own_bins = Moves(training, training, has_cheap_blanks=True), training.bins
        names = [each.name for each in sorted(training.game_by_column.attributes, key=_content)]
        found = {name: refined(own_bins[name], moves) for name in names}
        problem = without_idle_orders(Problem.of(moves, settings, {name: bins for name, (bins, _) in found.items()}))

        passed = telling_alone(training).union(settings.keep)
        is_telling = np.array([name in passed or has_jump for name, (_, has_jump) in found.items()])
        regression = Regression.of(problem, is_telling)
        if (further := telling_beside(regression, problem, is_telling)).any():
            is_telling |= further
            regression = Regression.of(problem, is_telling)
        return cls(moves, problem, is_telling, regression)


def _content(attribute: Attribute) -> tuple[object, ...]:
    """A key that orders the attributes by what they hold, so that neither their order nor any name sways a fit."""
    counts = np.round(np.column_stack([attribute.good, attribute.bad]), 12).tolist()
    return sorted(counts), cheapest_paid_move(attribute)
