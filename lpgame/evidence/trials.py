"""Fits rules to the training rows of folds, and attacks them with the held-out rows."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.evidence.comparison import HARDENED, NO_CLASSIFIER, Record
from lpgame.evidence.split import HELD_OUT, TRAINING, Fold, Split
from lpgame.individuals.card_rule import CardRule
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.individuals.moves import Moves
from lpgame.individuals.outcome import Outcome, attack
from lpgame.individuals.rule import NoClassifier, Rule
from lpgame.runtime.workers import Workers
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import Checks, price_of


class _Trial(NamedTuple):
    """The work on one fold with one set of checks: the rules to attack, each with its card if that is fitted."""

    fold: Fold
    checks: Checks
    cards: dict[str, Scorecard | None]


class Trials:
    """The fitted rules of one split. Nothing is fitted or attacked twice.

    Fits are kept by training rows and by `Moves`, so sets of checks that leave the same prices share one.
    """

    def __init__(self, split: Split, settings: FitSettings, workers: Workers) -> None:
        self.split = split
        self.settings = settings
        self.workers = workers
        self._digests: dict[tuple[Applicants, Checks], str] = {}
        self._cards: dict[tuple[Applicants, str, str], Scorecard] = {}
        self._outcomes: dict[tuple[Fold, str, str], Outcome] = {}

    def card(self, checks: Checks = (), rule: str = HARDENED) -> Scorecard:
        """A card of all training rows, once these checks are bought."""
        training = self.split.training
        key = (training, self._digest(training, checks), rule)
        if key not in self._cards:
            self._cards[key] = _fitted(Moves(training, training, checks), self.settings, [rule])[rule]
        return self._cards[key]

    def within_training(self) -> "Trials":
        """The trials on the training table alone. They share their fits with these."""
        trials = copy.copy(self)
        trials.split = self.split.within_training()
        return trials

    def in_training(self, sets: Sequence[Checks]) -> list[Record]:
        """The hardened card of each set of checks, on the rows that it was fitted to."""
        return [each[HARDENED] for each in self._records("Sets of checks", [self.split.whole], sets, [HARDENED])]

    def choosing(self, sets: Sequence[Checks], rules: Sequence[str] = (HARDENED,)) -> list[dict[str, Record]]:
        """For each set of checks, these rules on the rows that may choose among them."""
        return self._records("Held-out folds", self.split.choosing, sets, rules)

    def measuring(self, sets: Sequence[Checks], rules: Sequence[str] = (HARDENED,)) -> list[dict[str, Record]]:
        """For each set of checks, these rules on the rows whose figures are reported."""
        return self._records("Held-out folds", self.split.measuring, sets, rules)

    def _records(
        self, label: str, folds: Sequence[Fold], sets: Sequence[Checks], rules: Sequence[str]
    ) -> list[dict[str, Record]]:
        split, whole = self.split, self.split.whole
        basis = TRAINING if folds[0] is whole else split.basis
        self._run(label, [whole, *folds] if basis == HELD_OUT else folds, sets, rules)

        def outcome(fold: Fold, checks: Checks, rule: str) -> Outcome:
            shared = self._outcomes[fold, self._digest(fold.training, checks), rule]
            return replace(shared, check_costs=np.broadcast_to(price_of(checks), len(fold.held_out)))

        def record(checks: Checks, rule: str) -> Record:
            in_training = split.aligned(outcome(whole, checks, rule), whole.held_out) if basis == HELD_OUT else None
            fits = [(fold.training, self._digest(fold.training, checks), rule) for fold in folds]
            cards = tuple(self._cards[fit] for fit in fits if fit in self._cards)
            by_fold = tuple(outcome(fold, checks, rule) for fold in folds)
            return Record(by_fold, basis, checks, in_training, cards=cards)

        return [{rule: record(checks, rule) for rule in rules} for checks in sets]

    def _run(self, label: str, folds: Sequence[Fold], sets: Sequence[Checks], rules: Sequence[str]) -> None:
        """Do the trials that are still missing."""
        trials: dict[tuple[Fold, str], _Trial] = {}
        for fold in folds:
            for checks in sets:
                digest = self._digest(fold.training, checks)
                if new_rules := [rule for rule in rules if (fold, digest, rule) not in self._outcomes]:
                    cards = {rule: self._cards.get((fold.training, digest, rule)) for rule in new_rules}
                    trials[fold, digest] = _Trial(fold, checks, cards)
        if not trials:
            return
        results = self.workers.map(label, partial(_tried, settings=self.settings), list(trials.values()))
        for (fold, digest), (fitted, outcomes) in zip(trials, results, strict=True):
            self._cards |= {(fold.training, digest, rule): card for rule, card in fitted.items()}
            self._outcomes |= {(fold, digest, rule): outcome for rule, outcome in outcomes.items()}

    def _digest(self, training: Applicants, checks: Checks) -> str:
        if (training, checks) not in self._digests:
            self._digests[training, checks] = Moves(training, training, checks).digest
        return self._digests[training, checks]


def _tried(trial: _Trial, settings: FitSettings) -> tuple[dict[str, Scorecard], dict[str, Outcome]]:
    """The cards that had to be fitted, and the outcome of each rule."""
    training = trial.fold.training
    unfitted = [name for name, card in trial.cards.items() if card is None and name != NO_CLASSIFIER]
    fitted = _fitted(Moves(training, training, trial.checks), settings, unfitted)
    moves, outcomes = Moves(trial.fold.held_out, training, trial.checks), {}
    for name, card in (trial.cards | fitted).items():
        rule: Rule = NoClassifier(training.stakes.approves_without_classifier)
        if card is not None:
            rule = CardRule.of(card, training)
        outcomes[name] = attack(rule, moves, settings.cost_factors)
    return fitted, outcomes


def _fitted(moves: Moves, settings: FitSettings, names: Sequence[str]) -> dict[str, Scorecard]:
    from lpgame.individuals.fitting.cards import FittedCards  # loads numba, which is slow to import

    cards = FittedCards(moves, settings)
    return {name: getattr(cards, name) for name in names}
