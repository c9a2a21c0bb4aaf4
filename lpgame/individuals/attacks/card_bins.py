"""Prices a card that has its own bins. Those are the levels, and the scenario gives only the prices.

The table may hold unseen values, which the card has no level for. They get two further levels off the ladder, one
for empty cells and one for the rest. A row can leave these levels, but nobody can move there.
"""

from dataclasses import replace

import numpy as np

from lpgame.cards.card import Scorecard, with_scenario_codes
from lpgame.cards.content import UNSEEN_LABEL, points_by_label
from lpgame.cards.labels import listed
from lpgame.cards.scoring import read_cells
from lpgame.individuals.attacks.direction import POINTS_TABLE, check_direction
from lpgame.individuals.attacks.priced import PricedLevels, PricedScore, check_attributes, priced_score
from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost, MatrixCost, cost_matrix
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.stakes import Stakes
from lpgame.tables.binning import fit_binning
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins, Levels, ladder_values, numbers_among
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.columns.reading import Column
from lpgame.tables.move_costs import cost_on_bins, dearest_move, price_matrix
from lpgame.tables.rows import Rows
from lpgame.tables.scenario import Aside, AttributeSpec
from lpgame.tables.tally import Tally

_UNSEEN_LABELS = (EMPTY_LABEL, UNSEEN_LABEL)  # of the two further levels


def price_on_card_bins(kind: str, card: Scorecard, rows: Rows, stakes: Stakes) -> PricedScore:
    """Read the rows by the card's bins, and price its levels by the rows' scenario."""
    scenario = rows.scenario
    check_attributes(card, scenario)
    card = with_scenario_codes(card, scenario)
    card = replace(card, bins={name: _on_ladder(card, name, rows) for name in card.bins})
    card = replace(card, bins={name: _ordered(bins, scenario.attributes[name]) for name, bins in card.bins.items()})

    all_bins, good_levels, bad_levels = {}, {}, {}
    for name, spec in scenario.attributes.items():
        if name in card.bins:
            column = read_cells(card, rows.cells(name), rows.table, scenario).take(rows.kept)
            all_bins[name] = card.bins[name]
        else:  # it has no points, but it does have a part of the profit
            column = rows.column(name)
            all_bins[name] = fit_binning(name, Tally.of(column, rows.weights), spec, scenario.bins)
        good_levels[name] = all_bins[name].levels(column.take(~rows.is_bad))
        bad_levels[name] = _levels_with_unseen(all_bins[name], column.take(rows.is_bad))

    if kind == POINTS_TABLE:
        # The further levels are UNSEEN to the card.
        seen = {name: np.where(own < len(all_bins[name].labels), own, UNSEEN) for name, own in bad_levels.items()}
        check_direction(card, good_levels, rows.book.take(~rows.is_bad), seen, rows.book.take(rows.is_bad))

    attributes = {}
    for (name, bins), part in zip(all_bins.items(), _parts(list(all_bins.values()), stakes), strict=True):
        size = len(bins.labels)
        if (bad_levels[name] >= size).any():
            check_profit_of_unseen(name, part)
        points = list(points_by_label(card, name).values()) if name in card.bins else [0.0] * size
        attributes[name] = PricedLevels(
            labels=(*bins.labels, *_UNSEEN_LABELS),
            risks=-np.append(points, [card.unseen_points.get(name, 0.0)] * len(_UNSEEN_LABELS)),
            move_costs=move_costs_with_unseen(bins, scenario.attributes[name].cost, scenario.attributes[name]),
            part=np.append(part, [part[0]] * len(_UNSEEN_LABELS)),
        )
    return priced_score(
        kind,
        card,
        attributes,
        good_levels=good_levels,
        good_book=rows.book.take(~rows.is_bad),
        bad_levels=bad_levels,
        bad_book=rows.book.take(rows.is_bad),
    )


def check_profit_of_unseen(name: str, part: Floats) -> None:
    """Refuse a profit that differs by level, for an attribute in which some bad rows have no level."""
    if np.ptp(part):
        raise LpgameError(
            f"Some bad rows have a value of {name!r} that the card has no level for, so the profit by level "
            "does not say what they earn. Give the attribute one profit for all levels."
        )


def _on_ladder(card: Scorecard, name: str, rows: Rows) -> Bins:
    """A peer's bins of numbers take their typical values from the table, and their asides' places from the scenario."""
    bins, spec = card.bins[name], rows.scenario.attributes[name]
    if bins.reading.kind != "numbers" or bins.values is not None:
        return bins
    column = read_cells(card, rows.cells(name), rows.table, rows.scenario).take(rows.kept)
    levels_spec = {"edges": bins.edges.tolist()} if len(bins.edges) else {"bins": 1}
    same_bins = AttributeSpec.model_validate(
        {**levels_spec, "closed": bins.closed, "special": list(bins.reading.special)}
    )
    medians = fit_binning(name, Tally.of(column, rows.weights), same_bins, rows.scenario.bins).values
    assert medians is not None

    if EMPTY_KEY not in bins.by_key:
        spec = spec.model_copy(update={"missing": None})
    places = {level: aside.at for level, aside in _aside_prices(bins, spec).items()}
    placed = replace(bins, asides={**bins.asides, **places})
    bottom, top = placed.placed_at("bottom"), placed.placed_at("top")
    old_levels = [*bottom, *bins.ordinary_levels, *top, *placed.placed_at(None)]
    return replace(
        bins,
        labels=tuple(bins.labels[level] for level in old_levels),
        first_bin=len(bottom),
        by_key={its_key: old_levels.index(level) for its_key, level in bins.by_key.items()},
        values=ladder_values(medians, len(bottom), len(top)),
        asides={old_levels.index(level): place for level, place in placed.asides.items()},
    )


def _ordered(bins: Bins, spec: AttributeSpec) -> Bins:
    """Categories that have no order on the card take the scenario's."""
    if bins.is_ordered or spec.order is None:
        return bins
    order = [bins.by_key.get(key(member), UNSEEN) for group in spec.order for member in group]
    if len(order) > len(spec.order) or sorted(order) != bins.ordinary_levels:
        if spec.per_level is None:
            return bins
        raise LpgameError(
            f"The card's categories of {bins.name!r} have no order, and the scenario's order is of other levels. "
            f"List just these under order, each alone: {listed(bins.labels[at] for at in bins.ordinary_levels)}."
        )
    old_levels = [*bins.placed_at("bottom"), *order, *bins.placed_at("top"), *bins.placed_at(None)]
    return replace(
        bins,
        labels=tuple(bins.labels[level] for level in old_levels),
        by_key={its_key: old_levels.index(level) for its_key, level in bins.by_key.items()},
        is_ordered=True,
    )


def _levels_with_unseen(bins: Bins, column: Column) -> Levels:
    """Each row's level, with unseen values at the two further levels."""
    levels = bins.levels(column)
    is_unseen = levels == UNSEEN
    is_empty = column.codes[is_unseen] < 0
    levels[is_unseen] = np.where(is_empty, len(bins.labels), len(bins.labels) + 1)
    return levels


def _parts(all_bins: list[Bins], stakes: Stakes) -> tuple[Floats, ...]:
    """Each attribute's part of the profit by level, as any game with these levels would divide it."""
    attributes = []
    for bins in all_bins:
        shares = np.ones(len(bins.labels))
        attributes.append(Attribute(bins.name, good=shares, bad=shares, levels=bins.labels))
    return Game(attributes, **stakes.stake_arguments).parts


def move_costs_with_unseen(bins: Bins, cost: Cost, spec: AttributeSpec) -> Floats:
    """The costs by true and shown level, for the card's levels and the two further ones. `spec` prices the asides."""
    size, further = len(bins.labels), len(_UNSEEN_LABELS)
    if isinstance(cost, MatrixCost):  # as on a ladder, a move from outside costs as much as the dearest inside
        prices = np.pad(price_matrix(cost, bins), (0, further), constant_values=dearest_move(cost.prices))
        np.fill_diagonal(prices, 0.0)
        cost = cost_matrix(prices)
    widened = replace(
        bins,
        labels=(*bins.labels, *_UNSEEN_LABELS),
        by_key={EMPTY_KEY: size, **bins.by_key},
        asides={**bins.asides, **dict.fromkeys(range(size, size + further))},
    )
    move_costs = np.array(price_matrix(cost_on_bins(cost, widened, _aside_prices(widened, spec)), widened))
    move_costs[:, size:] = np.inf
    np.fill_diagonal(move_costs, 0.0)
    return move_costs


def _aside_prices(bins: Bins, spec: AttributeSpec) -> dict[int, Aside]:
    """The scenario's prices for empty cells and special codes, by the card's level for each."""
    prices: dict[int, Aside] = {}
    if spec.missing is not None:
        prices[bins.by_key[EMPTY_KEY]] = spec.missing
    keys_of_numbers = numbers_among(bins.by_key)
    for special in spec.special:
        its_key = key(special.value)
        if its_key not in bins.by_key and not isinstance(special.value, str):  # the number 7 may be the card's 007
            its_key = keys_of_numbers.get(special.value, its_key)
        if its_key in bins.by_key:
            prices[bins.by_key[its_key]] = special
        elif special.enter is not None or special.leave is not None:
            raise LpgameError(
                f"The scenario prices the special code {special.value!r} of {bins.name!r}, but the card has no "
                "level for it. Remove the code's enter and leave."
            )
    return prices
