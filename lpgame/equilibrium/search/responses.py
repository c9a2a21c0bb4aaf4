"""One attribute's better move, given the sum of the others' log-ratios."""

from dataclasses import dataclass

import numpy as np

from lpgame.equilibrium.search.objectives import Objective
from lpgame.equilibrium.search.scan import high_points
from lpgame.milp.corners import Corners, improve
from lpgame.model.family import ObservedShares
from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution
from lpgame.model.strategy import Move, moved_share, observed_shares, resting_move

_QUANTILES = np.linspace(0, 1, 17)[1:]
_NEARBY = np.array([-0.03, -0.01, 0.0, 0.01, 0.03])[:, None]  # chances of passing around the present one
_HEAVY_MASS, _HEAVY_STEPS = 0.01, 10
_PRICELESS = 1e9  # in profits; a solver cannot take dearer moves, and nobody would


@dataclass(frozen=True)
class SearchPrecision:
    """How closely a response looks."""

    atoms: int
    nodes: int
    tolerance: float
    final: bool = False  # a family looks only around its present T, and moves that gain nothing are undone


BLURRED = SearchPrecision(atoms=60, nodes=8, tolerance=1e-3)
ROUGH = SearchPrecision(atoms=120, nodes=25, tolerance=3e-4)
FINE = SearchPrecision(atoms=500, nodes=30, tolerance=1e-5, final=True)


def better_move(
    objective: Objective,
    index: int,
    others: ScoreDistribution,
    move: Move,
    current: ObservedShares,
    care: SearchPrecision,
) -> Move | None:
    game = objective.game
    attribute = game.attributes[index]
    to_beat = float(objective.value(current, others))
    if care.final:
        resting = resting_move(attribute)
        moves = moved_share(attribute, move) > moved_share(attribute, resting) + 1e-12
        if moves and objective.value(observed_shares(game, index, resting), others) >= to_beat - 1e-12:
            return resting
    if attribute.family is not None:
        parameter, height = high_points(objective, index, others, care.tolerance, [float(move)], care.final)[0]
        return parameter if height > to_beat + care.tolerance else None

    costs, allowed = attribute.move_costs, np.isfinite(attribute.move_costs)
    on_pass = objective.counts_costs and game.pay == "on_pass" and not attribute.is_free
    charged = np.minimum(costs, game.parts[index] if on_pass else _PRICELESS * game.money_scale)
    charged = np.where(allowed, charged * objective.counts_costs / game.money_scale, np.inf)
    corners = _corners(objective, index, others, current, on_pass)

    def value(flows: Floats) -> float:
        return float(objective.value(observed_shares(game, index, flows), others))

    return improve(attribute, charged, corners, value, to_beat, care.tolerance, care.nodes)


def _corners(
    objective: Objective, index: int, others: ScoreDistribution, current: ObservedShares, on_pass: bool
) -> Corners:
    """Shown shares at the others' main steps, just past the heavy ones, and near where each level stands."""
    game = objective.game
    attribute, share = game.attributes[index], game.strategic_share
    mass, last = others.mass, len(others) - 1
    cumulative = mass.cumsum()
    heavy = np.flatnonzero(mass >= _HEAVY_MASS)
    heavy = heavy[np.argsort(-mass[heavy], kind="stable")[:_HEAVY_STEPS]]
    common = np.unique(np.concatenate([[0], heavy, cumulative.searchsorted(_QUANTILES - 1e-9).clip(0, last)]))
    standing = np.append(0.0, cumulative)[others.values.searchsorted(game.log_cutoff - current.log_ratio, "right")]
    nearby = cumulative.searchsorted(standing + _NEARBY - 1e-12).clip(0, last)

    def ratios(atoms: Floats) -> Floats:
        return np.asarray(game.threshold * np.exp(np.minimum(-atoms, 60.0)))

    shared = np.concatenate([[1.0], ratios(others.values[common]), ratios(others.values[heavy]) * (1 + 1e-6)])
    seen = np.vstack([shared[:, None] * attribute.good, ratios(others.values[nearby]) * attribute.good])
    special = [np.zeros(attribute.size), np.ones(attribute.size), attribute.bad, current.shown]
    shown = np.sort(np.vstack([(seen - (1 - share) * attribute.bad) / share, *special]).clip(0, 1), axis=0)

    options = ObservedShares(attribute.good, attribute.bad, shown, shown * game.parts[index], share)
    distinct = (np.diff(shown, axis=0, prepend=-1.0) > 1e-13).T
    chance = objective.passing(options, others)[PLAYERS].T[distinct] if on_pass else None
    return Corners(np.nonzero(distinct)[0], shown.T[distinct], objective.by_level(options, others).T[distinct], chance)
