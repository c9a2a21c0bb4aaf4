"""What each attribute is worth alone, before and after, and how it is faked at the equilibrium."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lpgame.game.solve import Solver
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.results import Evaluation
from lpgame.model.strategy import moved_share, observed_shares
from lpgame.runtime.workers import Workers

_MOST_MOVES = 3  # for each attribute, so that they fit one sentence of the report
_LEAST_SHARE = 0.002  # of the players: a rarer move is not worth the reader's time
_CLEARLY_RISKIER = 0.2  # in log-likelihood ratio, about 22% on the odds: a smaller rise is not called giving up
_WORTH_DIGITS = 9  # so that an attribute that saves nothing is worth 0, and not a rounding error
_RANK_DIGITS = 6  # attributes that agree to so many digits share a rank, whatever the solver's rounding


@dataclass(frozen=True)
class Alone:
    """A classifier on one attribute, by the model.

    Attributes
    ----------
    worth : float
        The share that it saves of the cost without a classifier.
    error, expected_cost, auc : float
        Its figures, as in `Evaluation`.
    rank : int
        Its place among the attributes, from 1, by worth and then by AUC. Equal attributes share a rank.
    """

    worth: float
    error: float
    expected_cost: Money
    auc: float
    rank: int


@dataclass(frozen=True)
class Fake:
    """One move of the equilibrium.

    Attributes
    ----------
    true, shown : str
        The level that the players have, and the one that they show.
    share : float
        The share of all players who make the move.
    cost : float
        What it costs each of them.
    gives_up : bool
        Whether the level shown counts against them and looks clearly riskier than the true one, after retraining.
    """

    true: str
    shown: str
    share: float
    cost: Money
    gives_up: bool


@dataclass(frozen=True)
class AttributeAudit:
    """What an audit says about one attribute.

    Attributes
    ----------
    name : str
        The attribute.
    is_free : bool
        Whether it has several levels and costs nothing to fake.
    before, after : Alone
        The classifier on this attribute alone, with no moves and at its own equilibrium.
    moved : float
        The share of the players who fake it at the equilibrium of the whole game.
    largest_moves : tuple of Fake
        The commonest moves there, at most three.
    """

    name: str
    is_free: bool
    before: Alone
    after: Alone
    moved: float
    largest_moves: tuple[Fake, ...]


def audit_attributes(equilibrium: Evaluation, solver: Solver, workers: Workers) -> tuple[AttributeAudit, ...]:
    """Solve each attribute alone, and describe its moves in the `equilibrium` of the whole game."""
    game = equilibrium.game
    solved = workers.map("Attributes alone", partial(_before_and_after, solver, game), game.names)
    before = _ranked([initial for initial, _ in solved])
    after = _ranked([adapted for _, adapted in solved])
    return tuple(
        AttributeAudit(
            name=attribute.name,
            is_free=attribute.is_free and attribute.size > 1,
            before=before[index],
            after=after[index],
            moved=moved_share(attribute, equilibrium.strategy[index]),
            largest_moves=_largest_moves(equilibrium, index),
        )
        for index, attribute in enumerate(game.attributes)
    )


def _before_and_after(solver: Solver, game: Game, name: str) -> tuple[Evaluation, Evaluation]:
    alone = game.subset([name])
    return evaluate(alone), solver.solve(alone)


def _ranked(results: Sequence[Evaluation]) -> list[Alone]:
    merits = [(round(_worth(result), _RANK_DIGITS), round(result.auc, _RANK_DIGITS)) for result in results]
    ranked = []
    for result, merit in zip(results, merits, strict=True):
        better = [other for other in merits if other > merit]
        ranked.append(
            Alone(
                worth=_worth(result),
                error=result.error,
                expected_cost=result.expected_cost,
                auc=result.auc,
                rank=len(better) + 1,
            )
        )
    return ranked


def _worth(result: Evaluation) -> float:
    saving = 1 - result.expected_cost / result.game.cost_without_classifier
    return round(saving, _WORTH_DIGITS) + 0.0  # adding 0.0 turns -0.0 into 0.0


def _largest_moves(equilibrium: Evaluation, index: int) -> tuple[Fake, ...]:
    attribute = equilibrium.game.attributes[index]
    log_ratio = observed_shares(equilibrium.game, index, equilibrium.strategy[index]).log_ratio
    flows = np.array(equilibrium.strategy[index])
    np.fill_diagonal(flows, 0.0)  # staying put is no move
    moves = []
    for cell in np.argsort(-flows, axis=None, kind="stable")[:_MOST_MOVES]:
        true, shown = divmod(int(cell), attribute.size)
        if flows[true, shown] >= _LEAST_SHARE:
            move = Fake(
                true=str(attribute.levels[true]),
                shown=str(attribute.levels[shown]),
                share=float(flows[true, shown]),
                cost=float(attribute.move_costs[true, shown]),
                gives_up=bool(log_ratio[shown] > max(log_ratio[true], 0) + _CLEARLY_RISKIER),
            )
            moves.append(move)
    return tuple(moves)
