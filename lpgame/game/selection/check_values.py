"""What a set of checks is worth against a coordinated adversary: the score of the game in which it is bought."""

from collections.abc import Sequence
from dataclasses import replace

from lpgame.evidence.plan_search import SearchLimits
from lpgame.evidence.set_search import Score
from lpgame.game.selection.scoring import VariantEvaluator
from lpgame.game.selection.variants import Trial, Variant
from lpgame.tables.checks import Check, Checks

_SOLVE_LIMITS = SearchLimits(
    enumerated=256,  # all sets of eight checks; each set is a solve
    alone=256,
    greedy=256,
    finalists=12,  # each takes a solve on every fold
    frontier=12,
)

# With many checks and many attributes, there are many sets and each takes seconds. So fewer are solved, in haste.
_MANY = 9
_HASTY_LIMITS = SearchLimits(enumerated=32, alone=20, greedy=16, finalists=2, frontier=3)
_HASTE = 0.2  # of the effort asked for, as `select` spends on each subset


class EquilibriumValuer:
    """Values sets of the checks by the score of `select`."""

    is_paid_by_use = False

    def __init__(self, evaluator: VariantEvaluator, checks: Sequence[Check]) -> None:
        self.game = evaluator.game
        self.holds_out = bool(evaluator.split and evaluator.split.held_out)
        self.limits = _SOLVE_LIMITS
        self._evaluator = evaluator
        if len(checks) >= _MANY and len(self.game.names) >= _MANY:
            self.limits = _HASTY_LIMITS
            hasty_solver = replace(evaluator.solver, effort=_HASTE * evaluator.solver.effort)
            self._evaluator = replace(evaluator, solver=hasty_solver)

    def scores(self, sets: Sequence[Checks]) -> list[Score]:
        return [trial.score_by("expected_cost") for trial in self._trials(sets)]

    def held_out(self, sets: Sequence[Checks]) -> list[Score]:
        trials = self._evaluator.held_out(self._variants(sets), self._trials(sets))
        return [trial.score_by("expected_cost") for trial in trials]

    def _trials(self, sets: Sequence[Checks]) -> list[Trial]:
        """The evaluator remembers its solves, so a set that was tried before takes no time."""
        return self._evaluator.score("Sets of checks", self._variants(sets))

    def _variants(self, sets: Sequence[Checks]) -> list[Variant]:
        return [Variant(self.game.names, checks=checks) for checks in sets]
