"""How hard an attribute must be to fake: the equilibrium as a factor on its costs grows (paper, 4).

Take one attribute whose moves are always paid for. At the factor f, a strategy s gains

    gain_s(f) = earnings_s - f * spend_s,

since what passes does not depend on the costs. The best gain is the maximum of these lines, and so is convex and
piecewise linear. The method of Eisner and Severance finds its pieces: solve where two known lines cross. If nothing
gains more there, convexity makes that point a breakpoint. Otherwise the solution is a new line between the two.

Other games, and attributes of very many levels, are only solved at a list of factors.
"""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from lpgame.game.solve import Solver
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_choice, check_number
from lpgame.model.game import Game, checked_game
from lpgame.model.quantities import InProfits, Money
from lpgame.model.results import Result, Status
from lpgame.model.strategy import observed_shares
from lpgame.runtime.workers import Progress, Workers

logger = logging.getLogger(__name__)

_DEFAULT_FACTORS = (0.0, *np.geomspace(0.01, 100, 17).tolist())  # free, and then four to each power of ten
_ON_THE_LINE: InProfits = 2e-8  # a gain that beats a line by less is the solver's rounding, and no new piece
# There is about a piece for each level, and each takes two solves. With more levels, the factors are swept.
_MOST_LEVELS = 50
_MOST_LADDER_LEVELS = 300


def cost_thresholds(
    game: Game,
    name: str,
    scope: Literal["attribute", "game"] = "attribute",
    *,
    factors: Iterable[float] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Trace the equilibrium as a factor on the costs of faking one attribute grows (paper, 4).

    For an attribute alone under `pay="always"`, the gain is convex and piecewise linear in the factor, and every
    breakpoint is found. Otherwise the game is solved at a list of factors: a sweep. That is also done if `factors`
    are given, and for an attribute of more than 50 levels, or a ladder of more than 300.

    Parameters
    ----------
    game : Game
        The game.
    name : str
        The attribute whose costs are scaled.
    scope : {"attribute", "game"}, default "attribute"
        Whether to solve the attribute alone or the whole game.
    factors : iterable of float, optional
        The factors of a sweep. By default 0, and 17 from 0.01 to 100 in equal ratios.
    seed : int, default 0
        Seeds the searches of a sweep.
    n_jobs : int, optional
        The number of workers for a sweep, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    DataFrame
        A row for each piece, which runs from `from_factor` to `to_factor`. `from_price` is the attribute's price at
        the start, and `gain` the gain there. `error`, `expected_cost`, `miss_rate`, `false_alarm_rate` and `status`
        are those of the piece's strategy. `kind` is "exact" or "sweep". Along an exact piece, the gain falls by
        `spend` for each unit of the factor.

    Raises
    ------
    LpgameError
        If the game has no such attribute, a factor is negative, or `factors` is empty.

    Examples
    --------
    Half of the bad objects move to lift the gain from 30 to 100. That stops paying at a price of 70 / 0.5 = 140.

    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> lg.cost_thresholds(game, "home")[["from_factor", "from_price", "gain", "error"]].round(2)
       from_factor  from_price   gain  error
    0          0.0         0.0  100.0   0.50
    1         14.0       140.0   30.0   0.25
    """
    check_choice("scope", scope, ("attribute", "game"))
    attribute = checked_game(game).attribute(name)
    workers = Workers(n_jobs, progress)
    if scope == "attribute":
        game = game.subset([name])

    is_linear = len(game.attributes) == 1 and game.pay == "always"
    if is_linear and _has_few_pieces(attribute) and factors is None:
        pieces = _linear_pieces(game, name)
        rows = [_row(start, line.gain_at(start), line.result) | {"spend": line.spend} for start, line in pieces]
        is_exact = all(piece.line.result.status == Status.OPTIMAL for piece in pieces)
    else:
        rows = _sweep(game, name, _DEFAULT_FACTORS if factors is None else factors, Solver(seed=seed), workers)
        is_exact = False

    table = pd.DataFrame(rows)
    price = attribute.family.quoted_price if attribute.family else attribute.cost.quoted_price
    is_scalable = 0 < price < math.inf  # free stays free, and fixed stays fixed
    table.insert(1, "to_factor", table["from_factor"].shift(-1, fill_value=math.inf))
    table.insert(2, "from_price", table["from_factor"] * price if is_scalable else price)
    return table.assign(kind="exact" if is_exact else "sweep")


def _has_few_pieces(attribute: Attribute) -> bool:
    if attribute.family is not None or attribute.size <= _MOST_LEVELS:
        return True
    return attribute.rungs is not None and attribute.size <= _MOST_LADDER_LEVELS


def _sweep(game: Game, name: str, factors: Iterable[float], solver: Solver, workers: Workers) -> list[dict[str, Any]]:
    listed = sorted({check_number("A factor", factor, "[0, inf]") for factor in factors})
    if not listed:
        raise LpgameError("There are no factors. Give some, such as 0.1, 1 and 10, or leave the argument out.")
    results = workers.map("Cost factors", partial(_solve_at, solver, game, name), listed)
    return [_row(factor, result.gain, result) for factor, result in zip(listed, results, strict=True)]


def _row(factor: float, gain: Money, result: Result) -> dict[str, Any]:
    return {
        "from_factor": factor,
        "gain": gain,
        "error": result.error,
        "expected_cost": result.expected_cost,
        "miss_rate": result.miss_rate,
        "false_alarm_rate": result.false_alarm_rate,
        "status": result.status,
    }


def _solve_at(solver: Solver, game: Game, name: str, factor: float) -> Result:
    logger.debug("Solving at %g times the costs of %r", factor, name)
    return solver.solve(game.scaled(factor, [name]))


@dataclass(frozen=True, eq=False)
class _Line:
    """One strategy's gain as the factor varies. `spend` is what its moves cost at a factor of 1."""

    result: Result
    earnings: Money
    spend: Money

    def gain_at(self, factor: float) -> Money:
        return self.earnings - factor * self.spend


class _Piece(NamedTuple):
    """The line that is best from the factor `start` up to the next piece."""

    start: float
    line: _Line


def _best_line(solver: Solver, game: Game, name: str, factor: float) -> _Line:
    """Return the line of the strategy that is best at this factor."""
    result = _solve_at(solver, game, name, factor)
    (move,) = result.strategy
    paid_at_factor = observed_shares(result.game, 0, move).paid
    return _Line(result, earnings=result.gain + paid_at_factor, spend=observed_shares(game, 0, move).paid)


def _linear_pieces(game: Game, name: str) -> list[_Piece]:
    """Return the pieces of the best gain of a game with one attribute, from left to right."""
    best_line = partial(_best_line, Solver(), game, name)
    tolerance = _ON_THE_LINE * game.money_scale
    pieces = [_Piece(0.0, best_line(0.0))]
    ahead = [best_line(math.inf)]  # a stack of lines that are best further right, with the nearest on top
    while ahead:
        start, left = pieces[-1]
        right = ahead[-1]
        if left.gain_at(start) <= right.gain_at(start) + tolerance:  # the left line is never the better one
            pieces[-1] = _Piece(start, ahead.pop())
        elif left.spend <= right.spend:  # the right line never catches up
            ahead.pop()
        else:
            crossing = (left.earnings - right.earnings) / (left.spend - right.spend)
            middle = best_line(crossing)
            is_above = middle.gain_at(crossing) > left.gain_at(crossing) + tolerance
            if is_above and right.spend < middle.spend < left.spend:
                ahead.append(middle)
            else:
                pieces.append(_Piece(crossing, ahead.pop()))
    return pieces
