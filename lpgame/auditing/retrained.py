"""The Naive Bayes that the rounds of `retraining` reach on a fold's training rows, with the memory of all rounds."""

from collections.abc import Sequence

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attacks.on_rows import price_on_fitted_rows
from lpgame.scorecards.attacks.priced import PricedScore
from lpgame.scorecards.attacks.responses import best_responses, good_responses
from lpgame.scorecards.card import Scorecard
from lpgame.scorecards.naive_bayes import naive_bayes_card
from lpgame.tables.build import Fit
from lpgame.tables.columns.book import or_ones
from lpgame.validation.cross_validation import rows_at
from lpgame.validation.study import FittedRows

ROUNDS = 12  # as in `retraining`
_MOST_PLAYERS = 2_000  # of each class. They only show how shares change, and so many give those to about a point
_GOOD, _BAD = 0, 1  # the rows of an attribute's sample


def retrained_card(training: FittedRows, cost_factor: float) -> Scorecard:
    """Return the classifier of the last round, which has learnt from the table and all rounds before."""
    fit = training.fit
    # The rows are shuffled, so the first of each class are a sample.
    first_rows = [np.flatnonzero(in_class)[:_MOST_PLAYERS] for in_class in (~training.is_bad, training.is_bad)]
    players = rows_at(training, np.concatenate(first_rows))
    true_counts = [np.asarray(attribute.sample) for attribute in fit.game.attributes]
    remembered = list(true_counts)
    card = naive_bayes_card(fit.game, fit.binnings)
    for number in range(1, ROUNDS):
        changes = _changes_of_shares(fit, price_on_fitted_rows(card, players).scaled(cost_factor))
        if number == 1 and not any(change.any() for change in changes):
            break  # nobody moves, so every round is the same
        for at, counts in enumerate(true_counts):
            # A sample can overstate how many leave a level.
            shown = np.maximum(counts + changes[at] * counts.sum(axis=1, keepdims=True), 0.0)
            remembered[at] = (number * remembered[at] + shown) / (number + 1)
        card = _refitted(fit, remembered)
    return card


def _changes_of_shares(fit: Fit, score: PricedScore) -> list[Floats]:
    """For each attribute, how the good and the bad shares of its levels change once the rows respond."""
    game = fit.game
    changes = [np.zeros((2, attribute.size)) for attribute in game.attributes]

    def count(in_class: int, true: Integers, shown: Integers, shares: Floats) -> None:
        for at, change in enumerate(changes):
            size = change.shape[1]
            change[in_class] += np.bincount(shown[:, at], shares, size) - np.bincount(true[:, at], shares, size)

    levels = np.column_stack(list(score.bad_levels.values())).astype(np.intp)
    bad = best_responses(levels, score, game.pay, score.bad_book.profit_factors)
    weights = or_ones(score.bad_book.weights, len(levels))
    count(_BAD, levels[bad.moves], bad.shown[bad.moves], (weights / weights.sum() * game.strategic_share)[bad.moves])

    good = good_responses(score, game.pay)
    if good.moved_share:
        weights = or_ones(score.good_book.weights, len(score.is_declined))
        shares = weights / weights.sum() * score.good_book.good_strategic_share
        true = np.column_stack(list(score.declined_levels.values())).astype(np.intp)
        count(_GOOD, true, good.shown, shares[score.is_declined])
    return changes


def _refitted(fit: Fit, counts: Sequence[Floats]) -> Scorecard:
    """Naive Bayes on these counts of the good and the bad rows, each raised by one as in `build_game`."""
    attributes = [
        Attribute(each.name, good=own[_GOOD] + 1, bad=own[_BAD] + 1, levels=each.levels)
        for each, own in zip(fit.game.attributes, counts, strict=True)
    ]
    return naive_bayes_card(fit.game.with_attributes(attributes), fit.binnings)
