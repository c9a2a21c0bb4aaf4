"""Random trials of the priced bound against a gain that is known to be reached, for the tests and a benchmark."""

from typing import NamedTuple

import numpy as np

import lpgame as lg
from lpgame.game.bounds.priced.certificate import certified_bound
from lpgame.game.bounds.priced.fit import Passes, fit
from lpgame.game.bounds.priced.grid import DualPrices, grid_for
from lpgame.game.bounds.priced.relaxation import Box, relax
from lpgame.game.search.coordinate_ascent import SearchContext
from lpgame.game.search.objectives import ROUGH, Gain
from lpgame.game.search.starts import Starts
from lpgame.runtime.deadline import Deadline
from support import enumerated, random_game

SHORT_FIT = Passes(passes=24, steps=(0.08, 0.002), softness=(0.008, 0.001))


class Known(NamedTuple):
    """A game, and a strategy's flows and gain in profits."""

    game: lg.Game
    flows: dict
    gain: float
    is_optimum: bool


def known_strategy(seed):
    """For an even seed, the optimum of a game with one movable attribute. For an odd one, a local optimum."""
    random = np.random.default_rng([seed, 1])
    game = random_game(seed, random.integers(2, 5, size=random.integers(2, 4)))
    if seed % 2 == 0:
        names = game.names[: random.integers(1, len(game.names) + 1)]
        game = game.subset(names).with_costs(dict.fromkeys(names[1:], lg.fixed()))
        result = lg.solve(game, effort=0.5)
        strategy, is_optimum = result.strategy, result.status == "optimal"
    else:
        starts = Starts(game)
        ascent = SearchContext(Gain(game), Deadline()).ascent(starts.mimicry, ROUGH).ascend(starts.movable, sweeps=2)
        strategy, is_optimum = ascent.strategy, False
    flows = dict(zip(game.names, strategy, strict=True))
    return Known(game, flows, enumerated(game, flows)[0] / game.money_scale, is_optimum)


def box_around(known, relaxation, random):
    """A box that holds the strategy, with sides that touch it, are close, or are far."""
    whole = relaxation.whole_box()
    shown = np.empty(relaxation.size)
    for index, levels in zip(relaxation.indices, relaxation.levels, strict=True):
        shown[levels] = known.flows[known.game.names[index]].sum(axis=0)
    below, above = random.choice([1e-9, 0.02, 1], size=(2, relaxation.size))
    return Box(np.maximum(shown - below, whole.low), np.minimum(shown + above, whole.high))


def briefly_fitted_bound(known, seed, schedule=SHORT_FIT):
    """The certificate of a short fit: in random orders, tied or not, on all strategies or a box, at any fineness."""
    random = np.random.default_rng([seed, 2])
    relaxation = relax(Starts(known.game), Deadline())
    box = box_around(known, relaxation, random) if random.random() < 0.5 else relaxation.whole_box()
    count = 2 if random.random() < 0.2 else 1
    orders = [tuple(random.permutation(len(relaxation.stages))) for _ in range(count)]
    prices = DualPrices.first(relaxation, grid_for(relaxation), orders)
    if relaxation.stages:
        prices = fit(relaxation, box, prices, schedule, Deadline(), enough=-np.inf).prices
    return certified_bound(relaxation, box, prices, Deadline(), parts=int(random.choice([1, 2, 4])))
