"""Games whose continuous attributes have other numbers of bins, and the error that the bins bring."""

from collections.abc import Callable

from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.results import Evaluation

_COARSE_MULTIPLE = 1 / 16  # of the bins: much quicker, and still enough to show where the maxima are
_FINE_BINS = 64_000  # more bins flatten the ripples in the gain over T, and take longer
_CHECKING_MULTIPLE = 3  # of the bins, for scoring a family's T again
_SAFETY_FACTOR = 2  # on the estimate of the error, which rests on a rate of convergence that holds only roughly


def coarse(game: Game) -> Game:
    """Return the game with few bins in its families. A value of T means the same in both."""
    return _rebinned(game, _COARSE_MULTIPLE, in_families=True)


def fine(game: Game, name: str) -> Game:
    """Return the game with many bins in the family of the attribute `name`."""
    attribute = game.attribute(name)
    assert attribute.rebin is not None
    finer = attribute.rebin(max(1, _FINE_BINS // attribute.size))
    return game.with_attributes(finer if each is attribute else each for each in game.attributes)


def discretisation_error(result: Evaluation, solve: Callable[[Game], Evaluation]) -> Money:
    """Estimate how far the gain is from that with endlessly many bins.

    The error about halves when the bins double, so what is left of it is about the last change. Families are scored
    again at the same T with more bins. Flows do not carry over to other bins, so they are solved again with fewer.
    """
    game = result.game
    error = 0.0
    finer = _rebinned(game, _CHECKING_MULTIPLE, in_families=True)
    if finer is not game:
        change = abs(evaluate_strategy(finer, result.strategy).gain - result.gain)
        bracket_width = result.gain_bracket[1] - result.gain_bracket[0]
        error += _SAFETY_FACTOR * change + bracket_width
    halved = _rebinned(game, 1 / 2, in_families=False)
    if halved is not game:
        gain_at_half = solve(halved).gain
        gain_at_quarter = solve(_rebinned(game, 1 / 4, in_families=False)).gain
        # The change before the last counts too, in case the last is small by chance.
        error += _SAFETY_FACTOR * max(abs(result.gain - gain_at_half), abs(gain_at_half - gain_at_quarter) / 2)
    return error


def _rebinned(game: Game, multiple: float, *, in_families: bool) -> Game:
    """Multiply the bins of the continuous attributes with a family, or of those without. If none, return `game`."""
    changed = {}
    for attribute in game.attributes:
        has_family = attribute.family is not None
        if attribute.rebin is not None and has_family == in_families:
            changed[attribute.name] = attribute.rebin(multiple)
    if not changed:
        return game
    return game.with_attributes(changed.get(each.name, each) for each in game.attributes)
