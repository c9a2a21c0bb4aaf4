"""One attribute's best response: its best move while the other attributes keep theirs.

The response maximises

    sum_j worth_j(y[j])  -  cost(flows),    y being the shares that the flows show.

A level's worth drops each time that its likelihood ratio rises past a step of the others' score distribution, and it
is linear between the steps. So the shares worth trying are the corners of that staircase. This module picks them, and
`milp.corners` solves the transport problem over them. An attribute with a family scans its parameter T instead.

Only some corners are tried, so the best move may be missed. A move is returned only if the objective confirms it.
"""

import numpy as np

from lpgame.equilibrium.search.objectives import Objective
from lpgame.equilibrium.search.precision import EQUAL_VALUE, SearchPrecision
from lpgame.equilibrium.search.scan import scan_peaks
from lpgame.milp.corners import Corners, improve_by_corners
from lpgame.model.family import ObservedShares
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution
from lpgame.model.strategy import Move, moved_share, observed_shares, resting_move

# Which steps become corners. Each further one makes a response more exact, and its program larger.
_QUANTILES = np.linspace(0, 1, 17)[1:]  # chances to pass that cover the whole staircase evenly
_NEARBY_CHANCES = np.array([-0.03, -0.01, 0.0, 0.01, 0.03])  # around a level's present chance, for small corrections
_HEAVY_MASS = 0.01  # a step this high matters enough to be met exactly
_MAX_HEAVY_STEPS = 10  # only the highest of those are taken

_PAST_A_STEP = 1e-6  # relative; well beyond the slack of a tie, so that the level falls off the step
_QUANTILE_ROUNDING = 1e-9  # a sum of masses that is this far under a quantile has reached it
_SHARE_ROUNDING = 1e-12  # chances and moved shares this close differ by rounding alone
_SAME_CORNER = 1e-13  # corners this close would be the same column of the program
_PRICELESS: InProfits = 1e9  # a solver cannot take dearer moves, and nobody would make them


def better_move(
    objective: Objective,
    index: int,
    others: ScoreDistribution,
    *,
    move: Move,
    observed: ObservedShares,
    precision: SearchPrecision,
) -> Move | None:
    """Return a better move for attribute `index` than `move`, which shows `observed`, or None if none is found."""
    attribute = objective.game.attributes[index]

    def value_of(candidate: Move) -> float:
        return float(objective.value(observed_shares(objective.game, index, candidate), others))

    to_beat = float(objective.value(observed, others))
    if precision.is_polish:
        resting = resting_move(attribute)
        has_moved = moved_share(attribute, move) > moved_share(attribute, resting) + _SHARE_ROUNDING
        if has_moved and value_of(resting) >= to_beat - EQUAL_VALUE:
            return resting

    if attribute.family is not None:
        peak = scan_peaks(
            objective, index, others, tolerance=precision.tolerance, known=[float(move)], local=precision.is_polish
        )[0]
        return peak.parameter if peak.value > to_beat + precision.tolerance else None

    return improve_by_corners(
        attribute,
        costs=_move_costs_in_profits(objective, index),
        corners=_corners(objective, index, others, observed),
        value=value_of,
        to_beat=to_beat,
        tolerance=precision.tolerance,
        max_nodes=precision.nodes,
    )


def _is_paid_on_passing(objective: Objective, index: int) -> bool:
    """Say whether the attribute has costs that count, and that only the passing objects pay."""
    game = objective.game
    return objective.counts_costs and game.pay == "on_pass" and not game.attributes[index].is_free


def _move_costs_in_profits(objective: Objective, index: int) -> Floats:
    """Return what the objective charges for each move, and infinity where the move is forbidden."""
    game = objective.game
    costs = game.attributes[index].move_costs
    if not objective.counts_costs:
        charged = np.zeros_like(costs)
    elif _is_paid_on_passing(objective, index):
        charged = np.minimum(costs, game.parts[index])
    else:
        charged = np.minimum(costs, _PRICELESS * game.money_scale)
    return np.where(np.isfinite(costs), charged / game.money_scale, np.inf)


def _corners(objective: Objective, index: int, others: ScoreDistribution, observed: ObservedShares) -> Corners:
    """Return the shares that each level may show, with the level's worth at each of them."""
    game = objective.game
    attribute, share = game.attributes[index], game.strategic_share

    # One row for each candidate, and one column for each level.
    seen = _candidate_ratios(objective, others, observed) * attribute.good
    on_steps = (seen - (1 - share) * attribute.bad) / share
    nobody, everybody = np.zeros(attribute.size), np.ones(attribute.size)
    shown = np.vstack([on_steps, nobody, everybody, attribute.bad, observed.shown])
    shown = np.sort(shown.clip(0, 1), axis=0)
    candidates = ObservedShares(
        good=attribute.good,
        unmoved=attribute.bad,
        shown=shown,
        earnings=shown * game.parts[index],
        strategic_share=share,
    )

    # Transposed, so that the corners come out level by level.
    distinct = (np.diff(shown, axis=0, prepend=-1.0) > _SAME_CORNER).T
    chance = None
    if _is_paid_on_passing(objective, index):
        chance = objective.passing(candidates, others)[PLAYERS].T[distinct]
    worth = objective.by_level(candidates, others).T[distinct]
    return Corners(level=np.nonzero(distinct)[0], shown=shown.T[distinct], worth=worth, chance=chance)


def _candidate_ratios(objective: Objective, others: ScoreDistribution, observed: ObservedShares) -> Floats:
    """Return likelihood ratios by candidate and level: at the main steps, past the heavy ones, and near the present."""
    mass = others.mass
    cumulative = mass.cumsum()
    last_step = len(others) - 1

    heavy = np.flatnonzero(mass >= _HEAVY_MASS)
    heavy = heavy[np.argsort(-mass[heavy], kind="stable")[:_MAX_HEAVY_STEPS]]
    quantiles = cumulative.searchsorted(_QUANTILES - _QUANTILE_ROUNDING).clip(0, last_step)
    main = np.unique(np.concatenate([[0], heavy, quantiles]))

    steps_passed = others.values.searchsorted(objective.game.log_cutoff - observed.log_ratio, side="right")
    present_chances = np.append(0.0, cumulative)[steps_passed]
    nearby = cumulative.searchsorted(present_chances + _NEARBY_CHANCES[:, None] - _SHARE_ROUNDING).clip(0, last_step)

    at_mimicry = [1.0]
    at_main = objective.greatest_passing_ratios(others.values[main])
    past_heavy = objective.greatest_passing_ratios(others.values[heavy]) * (1 + _PAST_A_STEP)
    for_all_levels = np.concatenate([at_mimicry, at_main, past_heavy])
    at_nearby = objective.greatest_passing_ratios(others.values[nearby])
    return np.vstack([for_all_levels[:, None].repeat(len(present_chances), axis=1), at_nearby])
