"""The user's own rule on the rows of a split: as it is, with checks, and with a new cut-off."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lpgame.evidence.split import Split, naming_the_test_table
from lpgame.scorecards.advice.comparison import Record
from lpgame.scorecards.attack.cutoffs import Reach
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import Outcome, attack
from lpgame.scorecards.attack.rule import ScoringRule
from lpgame.scorecards.attack.scores import rule_of, takes_raw_rows
from lpgame.tables.applicants import Applicants, checked_scenario
from lpgame.tables.checks import Checks
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario


def read_split(table: Source, scenario: Scenario, score: object, **settings: Any) -> Split:
    """`Split.read` with these settings, and with all of the table that the user's `score` needs."""
    every_column = takes_raw_rows(score, checked_scenario(scenario))
    return Split.read(table, scenario, keeps_cells=score is not None, every_column=every_column, **settings)


def rule_on(split: Split, score: object, **settings: Any) -> ScoringRule:
    """`rule_of` with these settings. The rule meets any test rows at once, so that it fails early if it must."""
    rule = rule_of(score, split.everyone, **settings)
    if split.test is not None:
        with naming_the_test_table():
            rule.decide(split.test)
    return rule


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
        if split.test is None and split.training.is_sampled:
            rows = split.training  # only that sample is compared
        if (rows, checks) not in self._outcomes:
            self._outcomes[rows, checks] = attack(
                self.rule.with_checks(checks), Moves(rows, split.everyone), self.cost_factors
            )
        outcome = self._outcomes[rows, checks].as_measured(split, rows)
        return Record((outcome,), split.own_rule_basis, checks, may_know_rows=self.may_know(split))

    def with_new_cutoff(self, split: Split, checks: Checks = ()) -> ScoringRule:
        """The rule with these checks, and the cut-off that costs least under attack on all training rows."""
        return self.rule.with_checks(checks).with_limit(self._best_limit(split, checks, split.training))

    def _best_limit(self, split: Split, checks: Checks, fitted_to: Applicants) -> float:
        if checks not in self._reaches:
            moves = Moves(split.training, split.everyone)
            self._reaches[checks] = Reach.of(self.rule.with_checks(checks), moves, self.cost_factors)
        # A row with a count is there several times, and some of those may be held out.
        rows = split.training.table_rows
        fitted, in_all = (np.bincount(each, minlength=rows.max() + 1)[rows] for each in (fitted_to.table_rows, rows))
        return self._reaches[checks].best_limit(fitted / in_all)

    def record_with_new_cutoff(self, split: Split, checks: Checks = (), in_truth: Checks | None = None) -> Record:
        """Each fold's training rows choose the cut-off, and its held-out rows attack it.

        The checks that they meet may be `in_truth` other than those that the cut-off was chosen for.
        """

        def outcome(fitted_to: Applicants, rows: Applicants) -> Outcome:
            rule = self.rule.with_checks(in_truth or checks).with_limit(self._best_limit(split, checks, fitted_to))
            return attack(rule, Moves(rows, split.everyone), self.cost_factors)

        by_fold = tuple(outcome(fold.training, fold.held_out) for fold in split.measuring)
        in_training = None
        if split.is_refitted and self.rule.is_quick:
            in_training = outcome(split.training, split.training).as_measured(split, split.training)
        return Record(by_fold, split.basis, checks, in_training, may_know_rows=self.may_know(split))

    def may_know(self, split: Split) -> bool:
        """Whether the rule may have been fitted to the rows that measure."""
        return split.test is None and not self.fitted_elsewhere
