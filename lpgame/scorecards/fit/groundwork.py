"""What the fits on one fold's rows have in common, whatever checks are bought. Each part is worked out once."""

from dataclasses import dataclass, field
from functools import cached_property

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.regression import ridge_logistic
from lpgame.scorecards.fit.screen import telling_attributes
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.applicants import Applicants


@dataclass(frozen=True, eq=False)
class Groundwork:
    """Some training rows, with the settings of their fits. A worker hands back the `regressions` that it has made."""

    training: Applicants
    settings: FitSettings
    regressions: dict[bytes, Floats] = field(default_factory=dict, repr=False)

    @cached_property
    def moves(self) -> Moves:
        return Moves(self.training, self.training)

    @cached_property
    def problem(self) -> Problem:
        """That without checks."""
        return Problem.of(self.moves, self.settings)

    @cached_property
    def is_telling(self) -> Booleans:
        return telling_attributes(self.problem)

    def regression(self, used: Booleans) -> Floats:
        """Each level's log-odds of being good, by a regression on these attributes."""
        if used.tobytes() not in self.regressions:
            self.regressions[used.tobytes()], _ = ridge_logistic(self.problem, used)
        return self.regressions[used.tobytes()]
