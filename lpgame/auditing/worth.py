"""What each attribute is worth alone, before and after, and how it is faked at the equilibrium."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from lpgame.equilibrium.solve import Solver
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.results import Evaluation
from lpgame.model.strategy import moved_share, observed_shares
from lpgame.runtime.workers import Workers

_MOVES, _NOTABLE = 3, 0.002


@dataclass(frozen=True)
class Alone:
    """A classifier on one attribute. Its `worth` is the share that it saves of the cost without a classifier."""

    worth: float
    error: float
    expected_cost: float
    auc: float
    rank: int


@dataclass(frozen=True)
class Fake:
    """The `share` of the players who have `true` and show `shown`, at `cost` each."""

    true: str
    shown: str
    share: float
    cost: float
    gives_up: bool  # the level shown looks riskier than the true one, even to the retrained classifier


@dataclass(frozen=True)
class AttributeAudit:
    name: str
    is_free: bool
    before: Alone
    after: Alone
    moved: float
    largest_moves: tuple[Fake, ...]


def audit_attributes(equilibrium: Evaluation, solver: Solver, workers: Workers) -> tuple[AttributeAudit, ...]:
    game = equilibrium.game
    pairs = workers.map("Attributes alone", partial(_alone, solver, game), game.names)
    before, after = (_ranked(list(side)) for side in zip(*pairs, strict=True))
    return tuple(
        AttributeAudit(
            name=each.name,
            is_free=each.is_free and each.size > 1,
            before=before[index],
            after=after[index],
            moved=moved_share(each, equilibrium.strategy[index]),
            largest_moves=_largest_moves(equilibrium, index),
        )
        for index, each in enumerate(game.attributes)
    )


def _alone(solver: Solver, game: Game, name: str) -> tuple[Evaluation, Evaluation]:
    alone = game.subset([name])
    return evaluate(alone), solver.solve(alone)


def _ranked(results: list[Evaluation]) -> list[Alone]:
    """By worth and then by AUC. Equal attributes share a rank."""
    game = results[0].game
    worths = [round(1 - each.expected_cost / game.cost_without_classifier, 9) + 0.0 for each in results]
    merits = [(round(worth, 6), round(each.auc, 6)) for worth, each in zip(worths, results, strict=True)]
    return [
        Alone(worth, each.error, each.expected_cost, each.auc, 1 + sum(other > merit for other in merits))
        for worth, each, merit in zip(worths, results, merits, strict=True)
    ]


def _largest_moves(equilibrium: Evaluation, index: int) -> tuple[Fake, ...]:
    attribute = equilibrium.game.attributes[index]
    flows = np.asarray(equilibrium.strategy[index]) * ~np.eye(attribute.size, dtype=bool)
    evidence = observed_shares(equilibrium.game, index, equilibrium.strategy[index]).log_ratio
    labels = list(map(str, attribute.levels))
    largest = np.column_stack(np.divmod(np.argsort(-flows, axis=None, kind="stable")[:_MOVES], attribute.size))
    return tuple(
        Fake(
            labels[true],
            labels[shown],
            float(flows[true, shown]),
            float(attribute.move_costs[true, shown]),
            bool(evidence[shown] > max(evidence[true], 0) + 0.2),
        )
        for true, shown in largest
        if flows[true, shown] >= _NOTABLE
    )
