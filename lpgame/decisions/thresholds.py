"""How hard an attribute must be to fake: the equilibrium as a factor on its costs grows (paper, 4)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from lpgame.equilibrium.solve import Solver
from lpgame.model.errors import check_choice, check_number
from lpgame.model.game import Game, checked_game
from lpgame.model.results import Result, Status
from lpgame.model.strategy import observed_shares
from lpgame.runtime.workers import Progress, Workers

_SWEEP = (0.0, *np.geomspace(0.01, 100, 17).tolist())
_ON_THE_LINE = 2e-8  # in profits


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
    """One row for each piece, from `from_factor` to `to_factor` times the costs of `name`.

    `gain` holds at `from_factor`, and `from_price` is the attribute's price there. For the attribute alone
    under `pay="always"`, the gain is convex and piecewise linear, every breakpoint is found, and the gain
    falls by `spend` for each unit of the factor. Otherwise, or if `factors` are given, the rows are only a
    sweep, which the column `kind` says.
    """
    check_choice("scope", scope, ("attribute", "game"))
    attribute, workers = checked_game(game).attribute(name), Workers(n_jobs, progress)
    game = game if scope == "game" else game.subset([name])
    if len(game.attributes) == 1 and game.pay == "always" and factors is None:
        pieces = _pieces(game, name)
        exact = all(line.result.status == Status.OPTIMAL for _, line in pieces)
        rows = [_row(start, line.at(start), line.result) | {"spend": line.spend} for start, line in pieces]
    else:
        swept = sorted(
            {check_number("A factor", each, "[0, inf]") for each in (_SWEEP if factors is None else factors)}
        )
        results = workers.map("Cost factors", partial(_solved, Solver(seed=seed), game, name), swept)
        exact, rows = (
            False,
            [_row(factor, each.gain, each) for factor, each in zip(swept, results, strict=True)],
        )
    table = pd.DataFrame(rows)
    price = attribute.family.quoted_price if attribute.family else attribute.cost.quoted_price
    table.insert(1, "to_factor", table["from_factor"].shift(-1, fill_value=math.inf))
    table.insert(2, "from_price", table["from_factor"] * price if 0 < price < math.inf else price)
    return table.assign(kind="exact" if exact else "sweep")


def _row(factor: float, gain: float, result: Result) -> dict[str, Any]:
    figures = {
        name: getattr(result, name) for name in ("error", "expected_cost", "miss_rate", "false_alarm_rate", "status")
    }
    return {"from_factor": factor, "gain": gain, **figures}


def _solved(solver: Solver, game: Game, name: str, factor: float) -> Result:
    return solver.solve(game.scaled(factor, [name]))


@dataclass(frozen=True, eq=False)
class _Line:
    """One strategy's gain, as the factor varies."""

    result: Result
    earnings: float
    spend: float

    def at(self, factor: float) -> float:
        return self.earnings - factor * self.spend


def _pieces(game: Game, name: str) -> list[tuple[float, _Line]]:
    """Solve where two known lines cross. Either that is a breakpoint, or a new line lies above both."""
    solver, tolerance = Solver(), _ON_THE_LINE * game.money_scale

    def line(factor: float) -> _Line:
        result = _solved(solver, game, name, factor)
        paid = observed_shares(result.game, 0, result.strategy[0]).paid
        return _Line(result, result.gain + paid, observed_shares(game, 0, result.strategy[0]).paid)

    pieces, ahead = [(0.0, line(0.0))], [line(math.inf)]
    while ahead:
        (start, left), right = pieces[-1], ahead[-1]
        if left.at(start) <= right.at(start) + tolerance:
            pieces[-1] = start, ahead.pop()
            continue
        if left.spend <= right.spend:
            ahead.pop()
            continue
        crossing = (left.earnings - right.earnings) / (left.spend - right.spend)
        middle = line(crossing)
        if middle.at(crossing) > left.at(crossing) + tolerance and right.spend < middle.spend < left.spend:
            ahead.append(middle)
        else:
            pieces.append((crossing, ahead.pop()))
    return pieces
