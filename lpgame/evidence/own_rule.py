"""The user's own rule on the rows of a split: as it is, with checks, and with a new cut-off."""

from dataclasses import dataclass, field

import numpy as np

from lpgame.evidence.comparison import Record
from lpgame.evidence.split import Split
from lpgame.individuals.cutoffs import Reach
from lpgame.individuals.moves import Moves
from lpgame.individuals.outcome import Outcome, attack
from lpgame.individuals.rule import ScoringRule
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import Checks


@dataclass(frozen=True, eq=False)
class OwnRule:
    """A rule that no fold has fitted, so that its lies are priced by the ladder of the whole training table.

    Unless it was `fitted_elsewhere`, it may have been fitted to the rows of that table, and they cannot prove it.
    """

    rule: ScoringRule
    fitted_elsewhere: bool
    cost_factors: tuple[float, ...]
    _outcomes: dict[tuple[Applicants, Checks], Outcome] = field(default_factory=dict, repr=False)
    _reaches: dict[Checks, Reach] = field(default_factory=dict, repr=False)

    def record(self, split: Split, checks: Checks = ()) -> Record:
        """The rule as it is, once these checks are bought."""
        rows = split.own_rule_rows
        if split.test is None and len(rows) > len(split.training):
            rows = split.training  # only that sample is compared
        if (rows, checks) not in self._outcomes:
            self._outcomes[rows, checks] = attack(self.rule, Moves(rows, split.everyone, checks), self.cost_factors)
        outcome = split.aligned(self._outcomes[rows, checks], rows)
        return Record((outcome,), split.own_rule_basis, checks, may_know_rows=self.may_know(split))

    def with_new_cutoff(self, split: Split, checks: Checks = (), fitted_to: Applicants | None = None) -> ScoringRule:
        """The rule with the cut-off that costs least under attack, on some of the training rows or on all."""
        training = split.training
        if checks not in self._reaches:
            self._reaches[checks] = Reach.of(self.rule, Moves(training, split.everyone, checks), self.cost_factors)
        rows = np.isin(training.table_rows, (fitted_to or training).table_rows)
        return self.rule.with_limit(self._reaches[checks].best_limit(rows))

    def record_with_new_cutoff(self, split: Split, checks: Checks = ()) -> Record:
        """Each fold's training rows choose the cut-off, and its held-out rows attack it."""

        def outcome(fitted_to: Applicants, rows: Applicants) -> Outcome:
            rule = self.with_new_cutoff(split, checks, fitted_to)
            return attack(rule, Moves(rows, split.everyone, checks), self.cost_factors)

        by_fold = tuple(outcome(fold.training, fold.held_out) for fold in split.measuring)
        in_training = None
        if split.is_refitted and self.rule.is_quick:
            in_training = split.aligned(outcome(split.training, split.training), split.training)
        return Record(by_fold, split.basis, checks, in_training, may_know_rows=self.may_know(split))

    def may_know(self, split: Split) -> bool:
        """Whether the rule may have been fitted to the rows that measure."""
        return split.test is None and not self.fitted_elsewhere
