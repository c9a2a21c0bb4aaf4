"""The score in production under attack, if nobody retrains it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from lpgame.analysis.knapsack import cheapest_moves, row_sums
from lpgame.analysis.scorecard import Score, Scorecard, logistic, naive_bayes
from lpgame.analysis.study import Study, prepare
from lpgame.model.arrays import Floats
from lpgame.tables.reading import Source
from lpgame.tables.scenario import Scenario

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_BLOCK = 100_000


@dataclass(frozen=True, eq=False)
class FrozenAttack:
    """`costs` holds each bad row's least cost to get through: 0 if it passes as it is, inf if it cannot.

    Of the rows blocked at first, `unreachable_share` cannot get through, and `cost_quantiles` are over the rest.
    `columns` has, for each attribute, the share of attackers who fake it, its share of the score that they
    gain, and their mean spend on it.
    """

    score: str
    miss_rate: float
    initial_miss_rate: float
    false_alarm_rate: float
    error: float
    expected_cost: float
    unreachable_share: float
    cost_quantiles: dict[float, float]
    columns: pd.DataFrame = field(repr=False)
    costs: Floats = field(repr=False)


def frozen_attack(table: Source, scenario: Scenario, score: Any = None, *, threshold: float = 0.5) -> FrozenAttack:
    """Each strategic bad row takes the cheapest moves that get it past `score`, if they cost less than the profit.

    `score` is a `Scorecard`, or a logistic regression fitted on `bin_table`, which passes a chance of being
    bad up to `threshold`. It defaults to the scenario's scorecard, or else to the initial Naive Bayes.
    """
    study = prepare(table, scenario, seed=0)
    return attack(study, resolve_score(study, score, threshold))


def resolve_score(study: Study, score: Any, threshold: float = 0.5) -> Score:
    game, listed = study.fit.game, study.scenario.scorecard
    if score is None:
        return Scorecard(listed.points, listed.cutoff).score(game) if listed else naive_bayes(game)
    return score.score(game) if isinstance(score, Scorecard) else logistic(score, game, threshold)


def attack(study: Study, score: Score) -> FrozenAttack:
    game, total = study.fit.game, study.counts.bad
    prices = [attribute.move_costs for attribute in game.attributes]
    costs, blocked, attackers = np.empty(total), np.empty(total, dtype=bool), 0
    fakes, drops, spends = np.zeros((3, len(game.names)))
    for start in range(0, total, _BLOCK):
        block = slice(start, start + _BLOCK)
        levels = np.column_stack([study.bad_levels[name][block] for name in game.names]).astype(np.intp)
        shown, costs[block] = cheapest_moves(levels, score.risks, prices, score.limit)
        blocked[block] = (shown != levels).any(axis=1) | np.isinf(costs[block])
        profit = row_sums(game.parts, shown)
        acts = blocked[block] & (costs[block] < profit * (1 - 1e-12))
        attackers += int(acts.sum())
        for at, (true, faked) in enumerate(zip(levels[acts].T, shown[acts].T, strict=True)):
            # Summed by move, so that the order of the rows cannot change the rounding.
            size = len(prices[at])
            moves, counts = np.unique(true * size + faked, return_counts=True)
            source, target = np.divmod(moves, size)
            fakes[at] += counts @ (source != target)
            drops[at] += counts @ (score.risks[at][source] - score.risks[at][target])
            spends[at] += counts @ prices[at][source, target]

    stage = study.training
    good = sum(risks[stage.levels[name][~stage.is_bad]] for risks, name in zip(score.risks, game.names, strict=True))
    false_alarms, initial = float(np.mean(good > score.limit)), float(1 - blocked.mean())
    misses, possible = initial + game.strategic_share * attackers / total, costs[blocked & np.isfinite(costs)]
    columns = pd.DataFrame(
        {
            "faked_by": fakes / max(attackers, 1),
            "share_of_attack": drops / (drops.sum() or 1.0),
            "mean_spend": spends / max(attackers, 1),
        },
        index=pd.Index(game.names, name="attribute"),
    )
    quantiles = np.quantile(possible, _QUANTILES, method="inverted_cdf").tolist() if len(possible) else []
    return FrozenAttack(
        score=score.kind,
        miss_rate=misses,
        initial_miss_rate=initial,
        false_alarm_rate=false_alarms,
        error=game.error(misses, false_alarms),
        expected_cost=game.expected_cost(misses, false_alarms),
        unreachable_share=float(np.isinf(costs).sum() / max(blocked.sum(), 1)),
        cost_quantiles=dict(zip(_QUANTILES, quantiles, strict=False)),
        columns=columns.sort_values("share_of_attack", ascending=False, kind="stable"),
        costs=costs,
    )
