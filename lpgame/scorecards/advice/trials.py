"""Fits rules to the training rows of folds, and attacks them with the held-out rows."""

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from lpgame.evidence.split import HELD_OUT, TRAINING, Fold, Split
from lpgame.runtime.workers import Workers, one_thread
from lpgame.scorecards.advice.comparison import HARDENED, NO_CLASSIFIER, Record
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.outcome import Outcome, attack
from lpgame.scorecards.attack.rule import NoClassifier, Rule
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import Checks

if TYPE_CHECKING:
    from lpgame.scorecards.fit.cards import FittedCards
    from lpgame.scorecards.fit.groundwork import Groundwork


# Fits that only the advice needs. The other fits have the names of their rules in a comparison.
CAUTIOUS = "cautious"
MONOTONE_DROP_CHEAP = "monotone_drop_cheap"

_FITS: dict[str, Callable[["FittedCards"], Scorecard]] = {
    HARDENED: lambda cards: cards.hardened,
    CAUTIOUS: lambda cards: cards.cautious,
    MONOTONE_DROP_CHEAP: lambda cards: cards.monotone_drop_cheap,
    "drop_cheap": lambda cards: cards.drop_cheap,
    "fixed_only": lambda cards: cards.fixed_only,
    "logistic": lambda cards: cards.logistic,
    "without_approval_rate": lambda cards: cards.without_approval_rate,
    "without_max_points": lambda cards: cards.without_max_points,
    "without_checks": lambda cards: cards.without_checks,
}

# The work on one fold with one set of checks: the rules to attack, each with its card if that is fitted already.
_Task: TypeAlias = tuple[Fold, "FittedCards", dict[str, Scorecard | None]]


class Trials:
    """The fitted rules of one split. Nothing is fitted or attacked twice."""

    def __init__(self, split: Split, settings: FitSettings, workers: Workers) -> None:
        self.split = split
        self.settings = settings
        self.workers = workers
        self._groundworks: dict[Applicants, Groundwork] = {}
        self._cards: dict[tuple[Applicants, Checks, str], Scorecard] = {}
        self._outcomes: dict[tuple[Fold, Checks, str], Outcome] = {}

    def card(self, checks: Checks = (), rule: str = HARDENED) -> Scorecard:
        """A card of all training rows, once these checks are bought."""
        training = self.split.training
        if (training, checks, rule) not in self._cards:
            with one_thread():
                self._cards[training, checks, rule] = _FITS[rule](self._fits(training, checks))
        return self._cards[training, checks, rule]

    def within_training(self) -> "Trials":
        """The trials on the training table alone. They share their fits with these."""
        trials = copy.copy(self)
        trials.split = self.split.within_training()
        return trials

    def in_training(self, sets: Sequence[Checks]) -> list[Record]:
        """The card of each set of checks, on the rows that it was fitted to."""
        return [each[HARDENED] for each in self._records("Sets of checks", [self.split.whole], sets, [HARDENED])]

    def choosing(self, sets: Sequence[Checks], rules: Sequence[str] = (HARDENED,)) -> list[dict[str, Record]]:
        """For each set of checks, these rules on the rows that may choose among them."""
        return self._records("Held-out folds", self.split.choosing, sets, rules)

    def measuring(self, sets: Sequence[Checks], rules: Sequence[str] = (HARDENED,)) -> list[dict[str, Record]]:
        """For each set of checks, these rules on the rows whose figures are reported."""
        return self._records("Held-out folds", self.split.measuring, sets, rules)

    def attacked_again(self, record: Record, checks: Checks) -> Record:
        """A measured rule with its cards unchanged, if its checks were in truth these, of the same names."""
        pairs = zip(self.split.measuring, record.cards, strict=True)
        tasks: list[_Task] = [(fold, self._fits(fold.training, checks), {HARDENED: card}) for fold, card in pairs]
        by_fold = tuple(outcomes[HARDENED] for _, outcomes in self.workers.map("Other catches", _tried, tasks))
        return Record(by_fold, record.basis, checks)

    def _records(
        self, label: str, folds: Sequence[Fold], sets: Sequence[Checks], rules: Sequence[str]
    ) -> list[dict[str, Record]]:
        split, whole = self.split, self.split.whole
        basis = TRAINING if folds[0] is whole else split.basis
        self._run(label, [whole, *folds] if basis == HELD_OUT else folds, sets, rules)

        def record(checks: Checks, rule: str) -> Record:
            in_training = None
            if basis == HELD_OUT:
                in_training = self._outcomes[whole, checks, rule].as_measured(split, whole.held_out)
            cards = tuple(self._cards[fold.training, checks, rule] for fold in folds if rule != NO_CLASSIFIER)
            by_fold = tuple(self._outcomes[fold, checks, rule] for fold in folds)
            return Record(by_fold, basis, checks, in_training, cards=cards)

        return [{rule: record(checks, rule) for rule in rules} for checks in sets]

    def _run(self, label: str, folds: Sequence[Fold], sets: Sequence[Checks], rules: Sequence[str]) -> None:
        """Do the trials that are still missing."""
        tasks: list[_Task] = []
        for fold in folds:
            for checks in dict.fromkeys(sets):
                if new_rules := [rule for rule in rules if (fold, checks, rule) not in self._outcomes]:
                    cards = {rule: self._cards.get((fold.training, checks, rule)) for rule in new_rules}
                    tasks.append((fold, self._fits(fold.training, checks), cards))
        if not tasks:
            return
        results = self.workers.map(label, _tried, tasks)
        for (fold, fits, _), (fitted, outcomes) in zip(tasks, results, strict=True):
            self._cards |= {(fold.training, fits.checks, rule): card for rule, card in fitted.items()}
            self._outcomes |= {(fold, fits.checks, rule): outcome for rule, outcome in outcomes.items()}

    def _fits(self, training: Applicants, checks: Checks) -> "FittedCards":
        """The groundwork is laid here, as a worker would not hand it back for the next fit."""
        from lpgame.scorecards.fit.cards import FittedCards  # loads numba, which is slow to import
        from lpgame.scorecards.fit.groundwork import Groundwork

        if training not in self._groundworks:
            with one_thread():
                self._groundworks[training] = Groundwork.of(training, self.settings)
        return FittedCards(self._groundworks[training], self.settings, checks)


def _tried(task: _Task) -> tuple[dict[str, Scorecard], dict[str, Outcome]]:
    """The cards that had to be fitted, and each rule's outcome."""
    fold, fits, cards = task
    fitted = {name: _FITS[name](fits) for name, card in cards.items() if card is None and name != NO_CLASSIFIER}
    moves, outcomes = fits.groundwork.true_moves.of_others(fold.held_out), {}
    for name, card in (cards | fitted).items():
        rule: Rule = NoClassifier(fold.training.stakes.approves_without_classifier)
        if card is not None:
            rule = CardRule.of(card, fold.training, known=fits.checks)
        outcomes[name] = attack(rule, moves, fits.settings.cost_factors)
    return fitted, outcomes
