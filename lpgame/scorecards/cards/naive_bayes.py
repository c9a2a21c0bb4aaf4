"""Naive Bayes as a scorecard.

It passes a row if the sum of log(bad share / good share) over the row's levels is at most the log of the game's
threshold. With the signs turned, those are points and a cut-off. A level that no bad row shows has infinite points.
"""

import math
from collections.abc import Mapping

from lpgame.model.game import Game
from lpgame.model.stakes import TIE
from lpgame.model.strategy import Strategy, all_observed_shares, stay
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.labels import with_range_labels
from lpgame.tables.binning import Binning


def naive_bayes_card(game: Game, binnings: Mapping[str, Binning], strategy: Strategy | None = None) -> Scorecard:
    """The classifier that is trained on what the strategy shows. By default nobody has moved."""
    if strategy is None:
        strategy = tuple(stay(attribute) for attribute in game.attributes)
    shares = all_observed_shares(game, strategy)
    return Scorecard(
        {name: (0.0 - own.log_ratio).tolist() for name, own in zip(game.names, shares, strict=True)},
        cutoff=0.0 - math.log(game.threshold),
        bins={name: with_range_labels(binnings[name].without_prices) for name in game.names},
        unseen_points=dict.fromkeys(game.names, 0.0),  # a value that the fit never met is no evidence either way
        tolerance=TIE,
    )
