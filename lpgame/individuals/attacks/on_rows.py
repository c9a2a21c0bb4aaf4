"""A card's figures on the rows of a fold, today and under attack. The fold's game gives the prices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.cards.content import UNSEEN_LABEL, least_approved, points_by_label
from lpgame.cards.scoring import total_points
from lpgame.individuals.attacks.card_bins import check_profit_of_unseen, move_costs_with_unseen
from lpgame.individuals.attacks.priced import PricedLevels, PricedScore, priced_score
from lpgame.individuals.attacks.responses import gets_through, good_responses, level_blocks
from lpgame.model.attribute import Attribute
from lpgame.model.costs import MatrixCost
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Figures
from lpgame.tables.binning import Binning
from lpgame.tables.bins import UNSEEN
from lpgame.tables.move_costs import dearest_move
from lpgame.tables.scenario import AttributeSpec
from lpgame.validation.figures import figures_of_mistakes
from lpgame.validation.study import FittedRows


@dataclass(frozen=True)
class CardFigures:
    """How a card does while nobody games it, and under attack at each cost factor.

    `good_spend` is what a good applicant then pays to get through, on average.
    """

    today: Figures
    attacked: Mapping[float, Figures]
    good_spend: Mapping[float, Money]

    @property
    def attacked_cost(self) -> Money:
        """The mean expected cost over the cost factors."""
        return fmean(figures.expected_cost for figures in self.attacked.values())


def figures_under_attack(card: Scorecard, rows: FittedRows, cost_factors: Sequence[float]) -> CardFigures:
    """Measure a card whose bins are those of `rows.fit`, at the game's costs of faking times each factor.

    The miss rate is that of `frozen_attack`: a row gets through if a way is found.
    """
    game = rows.fit.game
    score = price_on_fitted_rows(card, rows)
    is_blocked = total_points(card, rows.levels)[rows.is_bad] < least_approved(card)
    blocked = {name: levels[is_blocked] for name, levels in score.bad_levels.items()}
    blocked_book = score.bad_book.take(is_blocked)
    attacked, good_spend = {}, {}
    for factor in cost_factors:
        scaled = score.scaled(factor)
        got_through = np.zeros(int(is_blocked.sum()), dtype=bool)
        for block, levels in level_blocks(blocked):
            got_through[block] = gets_through(levels, scaled, game.pay, blocked_book.take(block).profit_factors)
        approved = (~is_blocked).astype(float)
        approved[is_blocked] = game.strategic_share * got_through
        good = good_responses(scaled, game.pay)
        attacked[factor] = score.figures(game, declined=good.declined, approved=approved)
        good_spend[factor] = good.spend
    return CardFigures(score.figures(game, declined=score.is_declined, approved=~is_blocked), attacked, good_spend)


def figures_without_classifier(rows: FittedRows, cost_factors: Sequence[float]) -> CardFigures:
    """Approving everyone or declining everyone, whichever the stakes favour. No attack changes that."""
    game = rows.fit.game
    approves = game.miss_weight <= game.false_alarm_weight
    figures = figures_of_mistakes(
        game,
        declined=np.full(int((~rows.is_bad).sum()), not approves),
        good_book=rows.book.take(~rows.is_bad),
        approved=np.full(int(rows.is_bad.sum()), approves),
        bad_book=rows.book.take(rows.is_bad),
    )
    return CardFigures(figures, dict.fromkeys(cost_factors, figures), dict.fromkeys(cost_factors, 0.0))


def price_on_fitted_rows(card: Scorecard, rows: FittedRows) -> PricedScore:
    """Price the card's levels by the game. Where rows have unseen values, those get one further level."""
    game = rows.fit.game
    attributes, good_levels, bad_levels = {}, {}, {}
    for attribute, part in zip(game.attributes, game.parts, strict=True):
        name, size = attribute.name, attribute.size
        points = list(points_by_label(card, name).values()) if name in card.points else [0.0] * size
        labels, move_costs = rows.fit.binnings[name].labels, attribute.move_costs
        levels = rows.levels[name][rows.is_bad]
        if (levels == UNSEEN).any():
            check_profit_of_unseen(name, part)
        if (rows.levels[name] == UNSEEN).any():
            levels = np.where(levels == UNSEEN, size, levels)
            labels = (*labels, UNSEEN_LABEL)
            points.append(card.unseen_points.get(name, 0.0))
            move_costs = np.pad(move_costs, (0, 1), constant_values=np.inf)
            move_costs[size] = np.append(costs_from_unseen(attribute, rows.fit.binnings[name]), 0.0)
            part = np.append(part, part[0])
        attributes[name] = PricedLevels(labels, -np.array(points), move_costs, part)
        good_levels[name], bad_levels[name] = rows.levels[name][~rows.is_bad], levels
    return priced_score(
        "the card",
        card,
        attributes,
        good_levels=good_levels,
        good_book=rows.book.take(~rows.is_bad),
        bad_levels=bad_levels,
        bad_book=rows.book.take(rows.is_bad),
    )


def costs_from_unseen(attribute: Attribute, binning: Binning) -> Floats:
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
