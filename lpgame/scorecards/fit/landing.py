"""A card for where good rows game too: a regression on the amounts, with edges where the rows land.

If good rows game a card too, everyone near the cut-off moves, and the best card expects that. Take a score that is
linear in the amounts. Every row can raise it by the same reach, so that score with its cut-off moved up by the reach
decides, once gamed, as it did ungamed (Levanon and Rosenfeld, 2021). Its cut-off may then lie beyond the data. A card
can follow it only if it has fine edges where the rows land.

This is for amounts with a `per_unit` cost. They are not pruned, since where a row lands depends on all their levels.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lpgame.model.costs import Cost, LadderCost, times
from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.attack.ladder import Ladder
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.edges import has_open_edges, with_edges
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.regression import Regression
from lpgame.scorecards.fit.rivals import cheapest_paid_move
from lpgame.scorecards.fit.rounds import fitted_points
from lpgame.scorecards.fit.scale import on_scale
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.columns.book import or_ones

_TAIL = 0.005  # the share of the rows, at each end of a column, that its edges need not cover
_EDGES = 16  # at least so many cover the rest. With fewer, a row loses a part of its reach by chance
_LEAST_SPREAD = 0.2  # of the reach. An amount that varies less would get a slope so steep that all lies go there
_BUDGET_STEPS = 200  # into which a good row's profit is cut, to share it among the amounts


def landing_card(problem: Problem, moves: Moves, settings: FitSettings, used: Booleans) -> Candidate | None:
    """The regression on the attributes that are `used`, on edges where the rows land. None if no amount is gamed so."""
    training, bins = moves.training, dict(problem.bins)
    names = [name for name, is_used in zip(bins, used, strict=True) if is_used]
    ladders = {name: ladder for name, ladder in _gamed_amounts(moves).items() if name in names}
    if not ladders:
        return None
    # What is free to fake tells nothing once it is gamed.
    others = [name not in ladders and cheapest_paid_move(moves.game.attribute(name)) > 0 for name in bins]
    nothing = np.zeros(len(bins), dtype=bool)
    honest = replace(problem.without_lies(), checks=())
    of_others = fitted_points(honest, Regression.of(honest, used & others), nothing, settings.seed)
    points = dict(zip(bins, np.split(of_others, problem.starts[1:-1]), strict=True))
    slopes, points = _regression(training, bins, {name: ladders[name] for name in bins if name in ladders}, points)

    shifts = [_best_shifts(training, ladders, slopes, factor) for factor in settings.cost_factors]
    for name, slope in slopes.items():
        edges = _even_edges(_range_of(training, bins[name]), [each[name] for each in shifts], ladders[name].step)
        # A bin is worth what the edge is by which rows enter it. The worst one gets a step less than the next.
        entries = [2 * edges[0] - edges[1], *edges] if slope > 0 else [*edges, 2 * edges[-1] - edges[-2]]
        below, _, above = np.split(points[name], np.add([0, len(bins[name].edges) + 1], bins[name].first_bin))
        points[name] = np.concatenate([below, slope * np.array(entries), above])
        bins[name] = with_edges(bins[name], np.array(edges))
    landing = Problem.of(moves, settings, bins)
    log_odds = landing.made_monotone(np.concatenate(list(points.values())))
    return on_scale(landing, log_odds, training.scenario.scale, is_smoothed=True)


def _gamed_amounts(moves: Moves) -> dict[str, Ladder]:
    """The ladders of the amounts that good rows game by the unit, and whose edges the scenario leaves open."""
    training = moves.training
    if not training.book.good_strategic_share:
        return {}
    return {
        each.bins.name: each.ladder
        for each in moves.choices(Menu(tuple(training.bins.values())))
        if each.bins.reading.kind == "numbers"
        and has_open_edges(each.bins, moves)
        and each.ladder.counts_units
        and np.ptp(_range_of(training, each.bins))
    }


def _regression(
    training: Applicants, bins: Mapping[str, Bins], amounts: Mapping[str, Ladder], points: Mapping[str, Floats]
) -> tuple[dict[str, float], dict[str, Floats]]:
    """scikit-learn's default ridge on the standardised amounts, on their empty cells and codes, and on other `points`.

    Return the slope of each amount, and the log-odds of all other levels.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import

    weights = or_ones(training.evidence, len(training))
    columns, means, spreads = [sum(points[name][training.levels(own)] for name, own in bins.items())], {}, {}
    for name, ladder in amounts.items():
        is_amount = _is_amount(training, bins[name])
        numbers = training.column(name).numbers.clip(*_range_of(training, bins[name]))
        means[name] = np.average(numbers[is_amount], weights=weights[is_amount])
        spread = math.sqrt(np.average((numbers[is_amount] - means[name]) ** 2, weights=weights[is_amount]))
        reach = max(_distances(ladder, np.array([training.book.good_profit]), is_up=up)[0] for up in (False, True))
        spreads[name] = max(spread, _LEAST_SPREAD * reach)
        columns.append(np.where(is_amount, (numbers - means[name]) / spreads[name], 0.0))
        columns += [training.levels(bins[name]) == level for level in bins[name].asides]
    model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
    coefficients = iter(model.fit(np.column_stack(columns), ~training.is_bad, weights).coef_[0].tolist())

    factor, slopes = max(next(coefficients), 0.0), {}
    log_odds = {name: factor * own for name, own in points.items()}
    for name in amounts:
        slopes[name] = next(coefficients) / spreads[name]
        for level in bins[name].asides:
            log_odds[name][level] = next(coefficients) + slopes[name] * means[name]  # as the slope counts from 0
    return slopes, log_odds


def _even_edges(covered: tuple[float, float], shifts: Sequence[float], step: float | None) -> list[float]:
    """Round edges over a range, and over that range moved by each shift."""
    low, high = covered
    spacing = _round_spacing((high - low) / _EDGES, step)
    marks = {
        mark
        for shift in (0.0, *shifts)
        for mark in range(math.floor((low + shift) / spacing), math.ceil((high + shift) / spacing) + 1)
    }
    return [float(f"{mark * spacing:.12g}") for mark in sorted(marks)]  # sheds the product's rounding


def _best_shifts(
    training: Applicants, ladders: Mapping[str, Ladder], slopes: Mapping[str, float], cost_factor: float
) -> dict[str, float]:
    """How far a good row moves in each amount, if it spends all its profit on them to raise the linear score."""
    spends = np.linspace(0, training.book.good_profit, _BUDGET_STEPS + 1)
    distances = {name: _distances(ladders[name], spends / cost_factor, is_up=slopes[name] > 0) for name in slopes}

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


def _distances(ladder: Ladder, spends: Floats, *, is_up: bool) -> Floats:
    """How far each sum takes a row along a ladder. No edge stops a free move, so that counts as 0."""
    reaches = [_reach(cost, spends, is_up=is_up) for cost in ladder.costs]
    return np.asarray(np.nan_to_num(np.min(reaches, axis=0), posinf=0.0))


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
