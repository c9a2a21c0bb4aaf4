"""Discretised attributes at other numbers of bins."""

from collections.abc import Callable

from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.results import Evaluation

_COARSE, _FINE_BINS = 1 / 16, 64_000


def coarse(game: Game) -> Game:
    """The game with few bins in its families: enough to find where the maxima are. T means the same."""
    return _rebinned(game, _COARSE, in_families=True)


def fine(game: Game, name: str) -> Game:
    """The game with many bins in one attribute's family."""
    attribute = game.attribute(name)
    finer = attribute.rebin(max(1, _FINE_BINS // attribute.size)) if attribute.rebin else attribute
    return game.with_attributes(finer if each is attribute else each for each in game.attributes)


def discretisation_error(result: Evaluation, solve: Callable[[Game], Evaluation]) -> float:
    """An estimate, in money, of how far the gain is from that with endlessly many bins.

    The error about halves when the bins double, so what is left is about the last change; twice that is
    reported. Families are scored again at the same T, and free movement is solved again.
    """
    game, error = result.game, 0.0
    if (finer := _rebinned(game, 3, in_families=True)) is not game:
        width = result.gain_bracket[1] - result.gain_bracket[0]
        error += 2 * abs(evaluate_strategy(finer, result.strategy).gain - result.gain) + width
    if (half := _rebinned(game, 1 / 2, in_families=False)) is not game:
        at_half, at_quarter = solve(half).gain, solve(_rebinned(game, 1 / 4, in_families=False)).gain
        error += 2 * max(abs(result.gain - at_half), abs(at_half - at_quarter) / 2)
    return error


def _rebinned(game: Game, multiple: float, in_families: bool) -> Game:
    changed = {
        each.name: each.rebin(multiple)
        for each in game.attributes
        if each.rebin is not None and (each.family is not None) == in_families
    }
    return game.with_attributes(changed.get(each.name, each) for each in game.attributes) if changed else game
