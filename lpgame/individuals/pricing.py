"""What one attribute's lies cost each row, and what each level earns, on the bins of some rule.

A row may have a value that the bins never met. All such rows get one further level, after those of the bins. They can
leave it, as they could any level off the ladder, but nobody can move there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lpgame.cards.content import UNSEEN_LABEL
from lpgame.cards.labels import listed
from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost, MatrixCost, cost_matrix
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins, numbers_among
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.move_costs import cost_on_bins, dearest_move, price_matrix
from lpgame.tables.scenario import Aside, AttributeSpec


def priced_rows(rows: Applicants, bins: Bins, costs: Sequence[Cost]) -> tuple[Integers, Integers, Floats]:
    """Each row's level and its origin, and the prices by origin and shown level. The dearest cost counts."""
    spec, size = rows.scenario.attributes[bins.name], len(bins.labels)
    levels = rows.levels(bins).astype(np.intp)
    is_unseen = levels == UNSEEN
    if not is_unseen.any():
        matrices = [price_matrix(cost_on_bins(cost, bins, aside_prices(bins, spec)), bins) for cost in costs]
        return levels, levels, np.maximum.reduce(matrices)
    column = rows.column(bins.name, bins.reading)
    origins = np.where(is_unseen, np.where(column.codes < 0, size, size + 1), levels)
    prices = np.maximum.reduce([_prices_with_unseen(bins, cost, spec) for cost in costs])
    return np.where(is_unseen, size, levels), origins, prices


def _prices_with_unseen(bins: Bins, cost: Cost, spec: AttributeSpec) -> Floats:
    """The prices with two further origins, for empty cells and for other values, and with their one level."""
    size = len(bins.labels)
    if isinstance(cost, MatrixCost):  # as on a ladder, a move from outside costs as much as the dearest inside
        padded = np.pad(price_matrix(cost, bins), (0, 2), constant_values=dearest_move(cost.prices))
        np.fill_diagonal(padded, 0.0)
        cost = cost_matrix(padded)
    widened = replace(
        bins,
        labels=(*bins.labels, EMPTY_LABEL, UNSEEN_LABEL),
        by_key={EMPTY_KEY: size, **bins.by_key},
        asides={**bins.asides, size: None, size + 1: None},
    )
    prices = np.array(price_matrix(cost_on_bins(cost, widened, aside_prices(widened, spec)), widened))[:, : size + 1]
    prices[:size, size] = np.inf
    prices[size:, size] = 0.0
    return prices


def aside_prices(bins: Bins, spec: AttributeSpec) -> dict[int, Aside]:
    """The scenario's prices for empty cells and special codes, by the card's level for each."""
    prices: dict[int, Aside] = {}
    if spec.missing is not None and EMPTY_KEY in bins.by_key:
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


def profit_parts(training: Applicants, bins: Bins, prices: Floats) -> Floats:
    """The attribute's part of a bad row's profit, for each level that its `prices` have."""
    name, profit, size = bins.name, training.stakes.profit, len(bins.labels)
    if not isinstance(profit, Mapping):
        return np.full(prices.shape[1], profit / len(training.scenario.attributes))

    own = training.binning(name) if np.size(profit.get(name, 0.0)) not in (1, size) else bins
    shares = np.ones(len(own.labels))
    own_profit = {name: profit[name]} if name in profit else {}
    (part,) = Game([Attribute(name, good=shares, bad=shares, levels=own.labels)], own_profit).parts
    if not np.ptp(part):
        return np.full(prices.shape[1], part[0])
    if prices.shape[1] > size:
        raise LpgameError(
            f"Some bad rows have a value of {name!r} that the card has no level for, so the profit by level "
            "does not say what they earn. Give the attribute one profit for all levels."
        )
    by_label = dict(zip(own.labels, part, strict=True))
    can_be_entered = np.isfinite(prices).sum(axis=0) > 1
    if absent := [label for at, label in enumerate(bins.labels) if label not in by_label and can_be_entered[at]]:
        raise LpgameError(
            f"The score has points for {listed(absent)} of {name!r}, which no row has, so the profit by level does not "
            "say what showing it earns. Make it a level with order, edges or missing = {}, and give its profit."
        )
    return np.array([by_label.get(label, part[0]) for label in bins.labels])
