"""What a set of checks is worth against individuals: the attacked cost of the hardened card that it allows.

The card is fitted anew at the costs of faking that the checks leave. A check pays mostly by letting the card use a
column that was too cheap to fake, so attacking one card with and without it would miss its worth.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean, stdev

import joblib

from lpgame.cards.card import Scorecard
from lpgame.decisions.plans.search import Checks, SearchLimits, SetValue
from lpgame.decisions.variants import HELD_OUT, TEST, TRAINING
from lpgame.individuals.attacks.on_rows import CardFigures, figures_under_attack
from lpgame.individuals.fitting.hardened import fit_cards
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.runtime.workers import Workers
from lpgame.validation.cross_validation import Fold, cross_validate
from lpgame.validation.study import FittedRows

_LIMITS = SearchLimits(
    enumerated=64,  # all sets of six checks; each set is a fit of up to a second
    alone=24,
    greedy=32,  # with the checks alone and the folds, twenty checks then take about a hundred fits
    finalists=4,  # each takes a fit on every fold
    frontier=5,  # enough to show the shape of the curve
)

_WIDE = 30  # attributes. With more, a fit takes seconds, and so fewer are made
_WIDE_LIMITS = SearchLimits(enumerated=16, alone=12, greedy=12, finalists=2, frontier=3)


@dataclass(frozen=True, eq=False)
class _MeasuredCard:
    card: Scorecard
    figures: CardFigures


class CardValuer:
    """Values sets of checks by their hardened cards. Sets that leave the same costs of faking share a fit."""

    def __init__(self, training: FittedRows, folds: Sequence[Fold], settings: FitSettings, workers: Workers) -> None:
        self.game = training.fit.game
        self.limits = _WIDE_LIMITS if len(self.game.names) > _WIDE else _LIMITS
        self._training = training
        self._folds = folds
        self._settings = settings
        self._workers = workers
        self._by_effect: dict[str, _MeasuredCard] = {}
        self._by_fold: dict[Checks, Sequence[CardFigures]] = {}

    def card(self, checks: Checks) -> Scorecard:
        """Return the hardened card that these checks allow, fitted on all rows."""
        return self._on_all_rows([checks])[0].card

    def values(self, sets: Sequence[Checks]) -> list[SetValue]:
        return [_value([each.figures], TRAINING) for each in self._on_all_rows(sets)]

    def held_out(self, sets: Sequence[Checks]) -> list[SetValue]:
        by_set = self.figures(sets)
        if not self._folds:
            return self.values(sets)
        if not self._folds[0].is_test:
            return [_value(by_fold, HELD_OUT) for by_fold in by_set]
        # The score chooses the winner, and so is the training rows'.
        scores = [value.score for value in self.values(sets)]
        return [replace(_value(tested, TEST), score=score) for tested, score in zip(by_set, scores, strict=True)]

    def figures(self, sets: Sequence[Checks]) -> list[Sequence[CardFigures]]:
        """Return each set's figures in each fold. The test rows, or else the training rows, stand in for one."""
        new = [checks for checks in sets if checks not in self._by_fold]
        if new:
            self._by_fold.update(zip(new, self._measure(new), strict=True))
        return [self._by_fold[checks] for checks in sets]

    @property
    def measured_sets(self) -> list[Checks]:
        """The sets whose `figures` are known. After a search, these are its finalists."""
        return list(self._by_fold)

    def remember_without_checks(self, card: Scorecard, by_fold: Sequence[CardFigures]) -> None:
        """Take over the card and the `figures` of the empty set, from a fit on the same folds and settings."""
        in_training = figures_under_attack(card, self._training, self._settings.cost_factors)
        self._by_effect[_effect(self._training, ())] = _MeasuredCard(card, in_training)
        self._by_fold[()] = by_fold

    def _measure(self, sets: Sequence[Checks]) -> list[Sequence[CardFigures]]:
        if not self._folds:
            return [[fitted.figures] for fitted in self._on_all_rows(sets)]
        if self._folds[0].is_test:
            test, factors = self._folds[0].held_out, self._settings.cost_factors
            return [[figures_under_attack(self.card(checks), with_checks(test, checks), factors)] for checks in sets]
        measure = partial(_figures_on_fold, sets=sets, settings=self._settings)
        return list(zip(*cross_validate(measure, self._folds, self._workers), strict=True))

    def _on_all_rows(self, sets: Sequence[Checks]) -> list[_MeasuredCard]:
        effects = [_effect(self._training, checks) for checks in sets]
        new = {effect: checks for effect, checks in zip(effects, sets, strict=True) if effect not in self._by_effect}
        fit = partial(_measured_card, training=self._training, measured_on=self._training, settings=self._settings)
        cards = self._workers.map("Sets of checks", fit, list(new.values()))
        self._by_effect.update(zip(new, cards, strict=True))
        return [self._by_effect[effect] for effect in effects]


def with_checks(rows: FittedRows, checks: Checks) -> FittedRows:
    """Return the same rows, in the game in which these checks are bought."""
    game = rows.fit.game
    for check in checks:
        game = check.applied(game, rows.fit.binnings)
    return replace(rows, fit=replace(rows.fit, game=game))


def _effect(rows: FittedRows, checks: Checks) -> str:
    """Return a digest of the costs of faking that these checks leave."""
    attributes = with_checks(rows, checks).fit.game.attributes
    return str(joblib.hash([attribute.move_costs.tobytes() for attribute in attributes]))


def _measured_card(
    checks: Checks, *, training: FittedRows, measured_on: FittedRows, settings: FitSettings
) -> _MeasuredCard:
    card = fit_cards(with_checks(training, checks), settings).hardened
    return _MeasuredCard(card, figures_under_attack(card, with_checks(measured_on, checks), settings.cost_factors))


def _figures_on_fold(fold: Fold, *, sets: Sequence[Checks], settings: FitSettings) -> list[CardFigures]:
    """Fit each set's card to the fold's training rows, and attack it with the held-out ones."""
    effects = [_effect(fold.training, checks) for checks in sets]
    by_effect = {
        effect: _measured_card(checks, training=fold.training, measured_on=fold.held_out, settings=settings)
        for effect, checks in dict(zip(effects, sets, strict=True)).items()
    }
    return [by_effect[effect].figures for effect in effects]


def _value(measured: Sequence[CardFigures], basis: str) -> SetValue:
    """Return the mean of a set's figures: those of each fold, or the only ones on the training or test rows."""
    costs = tuple(each.attacked_cost for each in measured)
    factors = list(measured[0].attacked)
    is_held_out = basis == HELD_OUT
    columns = {
        "expected_cost": fmean(costs),
        "error": fmean(each.attacked[factor].error for each in measured for factor in factors),
        "initial_expected_cost": fmean(each.today.expected_cost for each in measured),
        "initial_error": fmean(each.today.error for each in measured),
        "cost_by_factor": {
            factor: fmean(each.attacked[factor].expected_cost for each in measured) for factor in factors
        },
        "expected_cost_sd": stdev(costs) if is_held_out else math.nan,
        "basis": basis,
    }
    return SetValue(fmean(costs), columns, fold_scores=costs if is_held_out else ())
