"""Edges where they are needed, and the regression whose points they carry.

If good rows game a card too, everyone near the cut-off moves, and the best card expects that. Take a score that is
linear in the amounts. Every row can raise it by the same reach, so that score with its cut-off moved up by the reach
decides, once gamed, as it did ungamed (Levanon and Rosenfeld, 2021). Its cut-off may then lie beyond the data. A card
can follow it only if it has fine edges where the rows land.

Edges are placed only for amounts with a `per_unit` cost, whose prices mean the same under any bins, and only where the
scenario gives none. Where only bad rows game, finer bins gain nothing.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lpgame.model.costs import Cost, LadderCost, MatrixCost, times
from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.tables.applicants import Applicants
from lpgame.tables.binning import fit_binning
from lpgame.tables.bins import Bins
from lpgame.tables.columns.book import or_ones
from lpgame.tables.tally import Tally

_TAIL = 0.005  # the share of the rows, at each end of a column, that its edges need not cover
_EDGES = 16  # at least so many cover the rest. With fewer, a row loses a part of its reach by chance
_BUDGET_STEPS = 200  # into which a good row's profit is cut, to share it among the amounts


@dataclass(frozen=True, eq=False)
class Regression:
    """The ungamed log-odds of being good: a slope for each amount, and a term for each other level.

    `levels` has those terms on the scenario's bins. An amount's ordinary levels have none.
    """

    slopes: Mapping[str, float]
    levels: Mapping[str, Floats]

    @classmethod
    def of(cls, training: Applicants, amounts: Sequence[str], used: Sequence[str]) -> "Regression":
        """scikit-learn's default ridge on the `used` attributes. The `amounts` among them are standardised numbers."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        rows, weights = np.arange(len(training)), or_ones(training.book.weights, len(training))
        blocks, spreads, means = [], {}, {}
        for name, bins in training.bins.items():
            levels, has_dummy = training.levels(bins), np.full(len(training), name in used)
            numbers = np.zeros(len(training))
            if name in amounts and name in used:
                is_amount = _is_amount(training, bins)
                own = training.column(name).numbers[is_amount].clip(*_range_of(training, bins))
                means[name] = np.average(own, weights=weights[is_amount])
                spreads[name] = math.sqrt(np.average((own - means[name]) ** 2, weights=weights[is_amount]))
                numbers[is_amount] = (own - means[name]) / spreads[name]
                has_dummy &= ~is_amount
            dummies = sparse.coo_array((has_dummy.astype(float), (rows, levels)), (len(rows), len(bins.labels)))
            blocks += [sparse.coo_array(numbers[:, None]), dummies]
        model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        model.fit(sparse.hstack(blocks, format="csr"), ~training.is_bad, weights)

        slopes, terms = {}, {}
        by_block = np.split(model.coef_[0], np.cumsum([block.shape[1] for block in blocks])[:-1])
        for name, (slope,), own in zip(training.bins, by_block[::2], by_block[1::2], strict=True):
            terms[name] = own
            if name in spreads:
                slopes[name] = slope / spreads[name]
                terms[name] = own + slopes[name] * means[name]  # as the slope will count from 0
        return cls(slopes, terms)

    def log_odds(self, bins: Mapping[str, Bins], training: Applicants) -> Floats:
        """The term of each level of these bins, numbered through all attributes."""
        by_attribute = []
        for name, own in bins.items():
            scenario_bins = training.bins[name]
            if own is scenario_bins:
                by_attribute.append(self.levels[name])
                continue
            terms, slope = np.zeros(len(own.labels)), self.slopes.get(name, 0.0)
            terms[sorted(own.asides)] = self.levels[name][sorted(scenario_bins.asides)]
            # A bin is worth what the edge is by which rows enter it. The worst one gets a step less than the next.
            steps = np.diff(own.edges)
            entries = [own.edges[0] - steps[0], *own.edges] if slope > 0 else [*own.edges, own.edges[-1] + steps[-1]]
            terms[own.ordinary_levels] = slope * np.array(entries)
            by_attribute.append(terms)
        return np.concatenate(by_attribute)


def amounts_to_place(moves: Moves) -> list[str]:
    """The attributes whose edges the fit may place."""
    training = moves.training
    if not training.book.good_strategic_share:
        return []
    amounts = []
    for choices in moves.choices(Menu(tuple(training.bins.values()))):
        bins, ladder = training.bins[choices.bins.name], choices.ladder
        is_free_to_place = bins.reading.kind == "numbers" and training.scenario.attributes[bins.name].edges is None
        is_tied_to_levels = any(isinstance(cost, MatrixCost) for cost in ladder.costs) or np.ptp(choices.parts) != 0
        if is_free_to_place and ladder.counts_units and not is_tied_to_levels and np.ptp(_range_of(training, bins)):
            amounts.append(bins.name)
    return amounts


def placed_bins(moves: Moves, regression: Regression, cost_factors: Sequence[float]) -> dict[str, Bins]:
    """The bins of all attributes. Those with a slope get even edges over their rows, and over where those land."""
    training, bins = moves.training, moves.training.bins
    shifts = [_best_shifts(moves, regression.slopes, factor) for factor in cost_factors]
    for choices in moves.choices(Menu(tuple(bins.values()))):
        name = choices.bins.name
        if name in regression.slopes:
            low, high = _range_of(training, bins[name])
            spacing = _round_spacing((high - low) / _EDGES, choices.ladder.step)
            marks = {
                mark
                for shift in (0.0, *(each[name] for each in shifts))
                for mark in range(math.floor((low + shift) / spacing), math.ceil((high + shift) / spacing) + 1)
            }
            edges = [float(f"{mark * spacing:.12g}") for mark in sorted(marks)]  # sheds the product's rounding
            bins[name] = _with_edges(training, name, edges)
    return bins


def _with_edges(training: Applicants, name: str, edges: list[float]) -> Bins:
    spec = training.scenario.attributes[name].model_copy(update={"edges": edges, "bins": None})
    return fit_binning(name, Tally.of(training.column(name), training.book.weights), spec, bins=1).without_prices


def _best_shifts(moves: Moves, slopes: Mapping[str, float], cost_factor: float) -> dict[str, float]:
    """How far a good row moves in each amount, if it spends all its profit on them to raise the linear score."""
    training = moves.training
    spends = np.linspace(0, training.book.good_profit, _BUDGET_STEPS + 1)
    distances = {}
    for choices in moves.choices(Menu(tuple(training.bins.values()))):
        if (name := choices.bins.name) in slopes:
            reaches = [_reach(cost, spends / cost_factor, is_up=slopes[name] > 0) for cost in choices.ladder.costs]
            distances[name] = np.nan_to_num(np.min(reaches, axis=0), posinf=0.0)  # no edge stops a free move

    # Dynamic programming: best[b] is the most that the amounts so far gain for b steps of the budget.
    steps = np.arange(_BUDGET_STEPS + 1)
    left = steps[:, None] - steps
    best, spent_on = np.zeros(len(steps)), {}
    for name, own in distances.items():
        gains = np.where(left >= 0, best[left] + abs(slopes[name]) * own, -np.inf)
        best, spent_on[name] = gains.max(axis=1), gains.argmax(axis=1)
    shifts, budget = {}, _BUDGET_STEPS
    for name in reversed(distances):
        shifts[name] = math.copysign(distances[name][spent_on[name][budget]], slopes[name])
        budget -= spent_on[name][budget]
    return shifts


def _reach(cost: Cost, spends: Floats, *, is_up: bool) -> Floats:
    """The distance that each sum buys."""
    if not isinstance(cost, LadderCost) or not cost.by_value:
        return np.where(spends >= cost.quoted_price, np.inf, 0.0)
    price = cost.up if is_up else cost.down
    left = np.maximum(spends - cost.flat, 0.0)
    return np.asarray(times(left, 1 / price if price else np.inf) ** (1 / cost.power))


def _round_spacing(most: float, step: float | None) -> float:
    """The greatest of 1, 2 and 5 times a power of ten up to `most`. With a step, that many steps, and at least one."""
    units = most / (step or 1.0)
    power = 10.0 ** math.floor(math.log10(units))
    round_units = max(each * power for each in (1, 2, 5) if each * power <= units * (1 + 1e-9))
    return max(round_units, 1.0) * step if step else round_units


def _is_amount(training: Applicants, bins: Bins) -> Booleans:
    return np.isin(training.levels(bins), bins.ordinary_levels)


def _range_of(training: Applicants, bins: Bins) -> tuple[float, float]:
    """The least and the greatest amount, but for the tails."""
    numbers = training.column(bins.name).numbers
    is_counted = _is_amount(training, bins) & np.isfinite(numbers)
    if not is_counted.any():
        return 0.0, 0.0
    weights = or_ones(training.book.weights, len(training))[is_counted]
    low, high = np.quantile(numbers[is_counted], [_TAIL, 1 - _TAIL], method="inverted_cdf", weights=weights)
    return float(low), float(high)
