"""A card's figures on the rows of a fold, today and under attack. The fold's game gives the prices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.costs import MatrixCost
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Figures
from lpgame.scorecards.attacks.card_bins import check_profit_of_unseen, move_costs_with_unseen
from lpgame.scorecards.attacks.priced import PricedLevels, PricedScore, priced_score
from lpgame.scorecards.attacks.responses import gets_through, level_blocks
from lpgame.scorecards.card import UNSEEN_LABEL, Scorecard, least_approved, points_by_label, total_points
from lpgame.tables.binning import Binning
from lpgame.tables.bins import UNSEEN
from lpgame.tables.move_costs import dearest_move
from lpgame.tables.scenario import AttributeSpec
from lpgame.validation.study import FittedRows


@dataclass(frozen=True)
class CardFigures:
    """How a card does while nobody games it, and under attack at each cost factor."""

    today: Figures
    attacked: Mapping[float, Figures]

    @property
    def attacked_cost(self) -> Money:
        """The mean expected cost over the cost factors."""
        return fmean(figures.expected_cost for figures in self.attacked.values())


def figures_under_attack(card: Scorecard, rows: FittedRows, cost_factors: Sequence[float]) -> CardFigures:
    """Measure a card whose bins are those of `rows.fit`, at the game's costs of faking times each factor.

    The miss rate is that of `frozen_attack`: a row gets through if a way is found.
    """
    game = rows.fit.game
    is_approved = total_points(card, rows.levels) >= least_approved(card)
    false_alarm_rate = float(np.mean(~is_approved[~rows.is_bad]))
    miss_rate = float(np.mean(is_approved[rows.is_bad]))
    score = price_on_fitted_rows(card, rows)
    is_blocked = ~is_approved[rows.is_bad]
    blocked = {name: levels[is_blocked] for name, levels in score.bad_levels.items()}
    attacked = {}
    for factor in cost_factors:
        scaled = score.scaled(factor)
        count = sum(int(gets_through(levels, scaled, game.pay).sum()) for _, levels in level_blocks(blocked))
        got_through = count / len(is_blocked)
        attacked[factor] = Figures.of_rates(game, miss_rate + game.strategic_share * got_through, false_alarm_rate)
    return CardFigures(Figures.of_rates(game, miss_rate, false_alarm_rate), attacked)


def price_on_fitted_rows(card: Scorecard, rows: FittedRows) -> PricedScore:
    """Price the card's levels by the game. Where bad rows have unseen values, those get one further level."""
    game = rows.fit.game
    attributes, good_levels, bad_levels = {}, {}, {}
    for attribute, part in zip(game.attributes, game.parts, strict=True):
        name, size = attribute.name, attribute.size
        points = list(points_by_label(card, name).values()) if name in card.points else [0.0] * size
        labels, move_costs = rows.fit.binnings[name].labels, attribute.move_costs
        levels = rows.levels[name][rows.is_bad]
        if (levels == UNSEEN).any():
            check_profit_of_unseen(name, part)
            levels = np.where(levels == UNSEEN, size, levels)
            labels = (*labels, UNSEEN_LABEL)
            points.append(card.unseen_points.get(name, 0.0))
            move_costs = np.pad(move_costs, (0, 1), constant_values=np.inf)
            move_costs[size] = np.append(_costs_from_unseen(attribute, rows.fit.binnings[name]), 0.0)
            part = np.append(part, part[0])
        attributes[name] = PricedLevels(labels, -np.array(points), move_costs, part)
        good_levels[name], bad_levels[name] = rows.levels[name][~rows.is_bad], levels
    return priced_score("the card", card, attributes, good_levels=good_levels, bad_levels=bad_levels)


def _costs_from_unseen(attribute: Attribute, binning: Binning) -> Floats:
    """What a row with an unseen value pays to show each level."""
    size = attribute.size
    if not isinstance(attribute.cost, MatrixCost):
        return move_costs_with_unseen(binning, attribute.cost, AttributeSpec())[-1, :size]
    # The matrix has the prices to enter and leave levels built in. The dearest move is sought among the others.
    prices = attribute.move_costs
    has_entry_price = np.zeros(size, dtype=bool)
    has_exit_price = np.zeros(size, dtype=bool)
    for level, aside in binning.aside_prices.items():
        has_entry_price[level], has_exit_price[level] = aside.enter is not None, aside.leave is not None
    plain_prices = np.where(np.logical_or.outer(has_exit_price, has_entry_price), np.inf, prices)
    return np.where(has_entry_price, prices[binning.ordinary_levels[0]], dearest_move(plain_prices))
