"""The evidence for a hardened card: how it and its rivals do on rows that they were not fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lpgame.model.quantities import Money
from lpgame.model.stakes import Stakes
from lpgame.runtime.workers import Workers
from lpgame.scorecards.attacks.on_rows import CardFigures, figures_under_attack, figures_without_classifier
from lpgame.scorecards.card import Scorecard
from lpgame.scorecards.fitting.hardened import fit_cards
from lpgame.scorecards.fitting.settings import FitSettings
from lpgame.validation.cross_validation import Fold, cross_validate
from lpgame.validation.paired import Lead, paired_lead
from lpgame.validation.study import Study

HARDENED = "hardened"
NO_CLASSIFIER = "no_classifier"
RIVALS = ("drop_cheap", "fixed_only", "logistic", NO_CLASSIFIER)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The card that is fitted to all rows, and each rule's figures in each fold.

    Without folds, the training rows stand in for a single one.
    """

    card: Scorecard
    beats_no_classifier_in_training: bool
    stakes: Stakes
    is_held_out: bool
    by_fold: Mapping[str, Sequence[CardFigures]]

    def attacked_cost(self, rule: str) -> Money:
        return float(np.mean([figures.attacked_cost for figures in self.by_fold[rule]]))

    @property
    def best_rival(self) -> str:
        """The one of least attacked cost. Of equals, the simplest."""
        return min(reversed(RIVALS), key=self.attacked_cost)

    def lead_over(self, rival: str) -> Lead:
        """How much less the hardened card costs under attack."""
        return paired_lead(
            [figures.attacked_cost for figures in self.by_fold[HARDENED]],
            [figures.attacked_cost for figures in self.by_fold[rival]],
        )


def compare_cards(study: Study, folds: Sequence[Fold], settings: FitSettings, workers: Workers) -> Comparison:
    """Fit the card to all rows. Then fit it and its rivals again inside each fold, and measure them on the rest."""
    cards = fit_cards(study.training, settings)
    card = cards.hardened  # first, so that a mistake in the settings ends the run at once
    measured = cross_validate(partial(_measure, settings), folds or [Fold(study.training, study.training)], workers)
    return Comparison(
        card=card,
        beats_no_classifier_in_training=cards.beats_no_classifier,
        stakes=study.fit.game,
        is_held_out=bool(folds),
        by_fold={rule: [figures[rule] for figures in measured] for rule in (HARDENED, *RIVALS)},
    )


def _measure(settings: FitSettings, fold: Fold) -> dict[str, CardFigures]:
    cards = fit_cards(fold.training, settings)
    fitted = {
        HARDENED: cards.hardened,
        "drop_cheap": cards.drop_cheap,
        "fixed_only": cards.fixed_only,
        "logistic": cards.logistic,
    }
    measured = {rule: figures_under_attack(card, fold.held_out, settings.cost_factors) for rule, card in fitted.items()}
    return measured | {NO_CLASSIFIER: figures_without_classifier(fold.held_out, settings.cost_factors)}
