"""What a set of checks is worth against a coordinated adversary: the score of the game in which it is bought."""

from collections.abc import Sequence
from dataclasses import replace

from lpgame.decisions.checks import Check
from lpgame.decisions.plans.search import Checks, SearchLimits, SetValue
from lpgame.decisions.scoring import ScoredTrial, VariantEvaluator
from lpgame.decisions.variants import Variant

_LIMITS = SearchLimits(
    enumerated=256,  # all sets of eight checks; each set is a solve
    alone=256,
    greedy=256,
    finalists=12,  # more take longer, and flatter the winner more
    frontier=12,
)

# With many checks and many attributes, there are many sets and each takes seconds. So fewer are solved, in haste.
_MANY = 9
_HASTY_LIMITS = SearchLimits(enumerated=32, alone=20, greedy=16, finalists=2, frontier=3)
_HASTE = 0.2  # of the effort asked for, as `select` spends on each subset


class EquilibriumValuer:
    """Values sets of the checks by the score of `select`."""

    def __init__(self, evaluator: VariantEvaluator, checks: Sequence[Check]) -> None:
        self.game = evaluator.game
        self.limits = _LIMITS
        self._evaluator = evaluator
        if len(checks) >= _MANY and len(self.game.names) >= _MANY:
            self.limits = _HASTY_LIMITS
            hasty_solver = replace(evaluator.solver, effort=_HASTE * evaluator.solver.effort)
            self._evaluator = replace(evaluator, solver=hasty_solver)

    def values(self, sets: Sequence[Checks]) -> list[SetValue]:
        return [_value(trial) for trial in self._trials(sets)]

    def held_out(self, sets: Sequence[Checks]) -> list[SetValue]:
        return [_value(trial) for trial in self._evaluator.held_out(self._variants(sets), self._trials(sets))]

    def _trials(self, sets: Sequence[Checks]) -> list[ScoredTrial]:
        """The evaluator remembers its solves, so a set that was tried before takes no time."""
        return self._evaluator.score("Sets of checks", self._variants(sets))

    def _variants(self, sets: Sequence[Checks]) -> list[Variant]:
        return [Variant(self.game.names, checks=checks) for checks in sets]


def _value(trial: ScoredTrial) -> SetValue:
    fold_scores = tuple(scores["expected_cost"] for scores in trial.fold_scores)
    return SetValue(trial.scores["expected_cost"], trial.outcome.columns(), fold_scores)
