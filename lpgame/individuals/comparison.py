"""The evidence for a hardened card: how it and its rivals do on rows that they were not fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.individuals.attacks.on_rows import CardFigures, figures_under_attack, figures_without_classifier
from lpgame.individuals.fitting.hardened import fit_cards
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.model.quantities import Money
from lpgame.model.stakes import Stakes
from lpgame.runtime.workers import Workers
from lpgame.validation.cross_validation import Fold, cross_validate, stratified_parts
from lpgame.validation.paired import Lead, paired_lead
from lpgame.validation.study import FittedRows, Study

if TYPE_CHECKING:
    from lpgame.individuals.fitting.cards import FittedCards

HARDENED = "hardened"
NO_CLASSIFIER = "no_classifier"
RIVALS = ("drop_cheap", "fixed_only", "logistic", NO_CLASSIFIER)

TEST_PARTS = 20  # enough for Student's quantile to be near the normal one, and few enough to measure quickly


@dataclass(frozen=True, eq=False)
class Comparison:
    """The card that is fitted to all rows, and each rule's figures in each fold.

    Without folds, the training rows stand in for a single one. So do the rows of a test table, and `by_test_part`
    then has the figures on random parts of it, which show the noise.
    """

    card: Scorecard
    beats_no_classifier_in_training: bool
    stakes: Stakes
    is_held_out: bool
    by_fold: Mapping[str, Sequence[CardFigures]]
    by_test_part: Mapping[str, Sequence[CardFigures]] | None = None

    @property
    def is_tested(self) -> bool:
        return self.by_test_part is not None

    def attacked_cost(self, rule: str) -> Money:
        return float(np.mean([figures.attacked_cost for figures in self.by_fold[rule]]))

    @property
    def best_rival(self) -> str:
        """The one of least attacked cost. Of equals, the simplest."""
        return min(reversed(RIVALS), key=self.attacked_cost)

    def lead_over(self, rival: str) -> Lead:
        """How much less the hardened card costs under attack."""
        if self.by_test_part is None:
            return paired_lead(_attacked_costs(self.by_fold[HARDENED]), _attacked_costs(self.by_fold[rival]))
        parts = self.by_test_part
        on_parts = paired_lead(_attacked_costs(parts[HARDENED]), _attacked_costs(parts[rival]), is_refitted=False)
        return Lead(self.attacked_cost(rival) - self.attacked_cost(HARDENED), on_parts.margin)


def compare_cards(study: Study, folds: Sequence[Fold], settings: FitSettings, workers: Workers) -> Comparison:
    """Fit the card to all rows. Then fit it and its rivals again inside each fold, and measure them on the rest.

    A test table takes the place of the folds, and meets the cards of all training rows.
    """
    cards = fit_cards(study.training, settings)
    card = cards.hardened  # first, so that a mistake in the settings ends the run at once
    by_test_part = None
    if study.test is not None:
        measured = [_measure(cards, study.test)]
        parts = stratified_parts(study.test, TEST_PARTS, settings.seed)
        by_test_part = _by_rule([_measure(cards, part) for part in parts])
    elif folds:
        measured = cross_validate(partial(_fit_and_measure, settings), folds, workers)
    else:
        measured = [_measure(cards, study.training)]
    return Comparison(
        card=card,
        beats_no_classifier_in_training=cards.beats_no_classifier,
        stakes=study.fit.game,
        is_held_out=bool(folds),
        by_fold=_by_rule(measured),
        by_test_part=by_test_part,
    )


def _attacked_costs(measured: Sequence[CardFigures]) -> list[Money]:
    return [figures.attacked_cost for figures in measured]


def _by_rule(measured: Sequence[Mapping[str, CardFigures]]) -> dict[str, list[CardFigures]]:
    return {rule: [figures[rule] for figures in measured] for rule in (HARDENED, *RIVALS)}


def _fit_and_measure(settings: FitSettings, fold: Fold) -> dict[str, CardFigures]:
    return _measure(fit_cards(fold.training, settings), fold.held_out)


def _measure(cards: "FittedCards", rows: FittedRows) -> dict[str, CardFigures]:
    factors = cards.settings.cost_factors
    fitted = {
        HARDENED: cards.hardened,
        "drop_cheap": cards.drop_cheap,
        "fixed_only": cards.fixed_only,
        "logistic": cards.logistic,
    }
    measured = {rule: figures_under_attack(card, rows, factors) for rule, card in fitted.items()}
    return measured | {NO_CLASSIFIER: figures_without_classifier(rows, factors)}
