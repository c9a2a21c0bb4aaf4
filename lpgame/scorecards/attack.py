"""The score in production under attack, if nobody retrains it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.scorecards.card import Scorecard, naive_bayes
from lpgame.scorecards.card_levels import CardLevels, card_levels
from lpgame.scorecards.fitted_models import model_score
from lpgame.scorecards.knapsack import cheapest_moves, row_sums
from lpgame.scorecards.model_inputs import Inputs
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Study, prepare

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_BLOCK = 100_000
_INDIFFERENCE = 1e-12  # a gain below this share of the profit is rounding, and moves nobody


@dataclass(frozen=True, eq=False)
class FrozenAttack:
    """`costs` holds each bad row's least cost to get through: 0 if it passes as it is, inf if it cannot.

    Of the rows blocked at first, `unreachable_share` cannot get through, and `cost_quantiles` are over the rest.
    `columns` has, for each attribute, the share of attackers who fake it, its share of the score that they
    gain, and their mean spend on it. Attackers are all who move, also those who passed and move to earn more.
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


@dataclass(frozen=True, eq=False)
class PricedScore:
    """A score with the scenario's costs and profit for each of its levels."""

    kind: str
    attributes: Sequence[CardLevels]
    limit: float


def frozen_attack(
    table: Source,
    scenario: Scenario,
    score: Any = None,
    *,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
) -> FrozenAttack:
    """Attack a score that is never retrained.

    Each strategic bad row shows the passing combination of levels that leaves it most, by the scenario's
    `profit` and `pay`, if that is more than staying put leaves it. Good rows stay put.

    Parameters
    ----------
    table : DataFrame or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes.
    score : Scorecard or fitted classifier, optional
        By default the scenario's scorecard, or else the initial Naive Bayes. A classifier follows scikit-learn's
        interface, and its score is a sum over the attributes of `bin_table`, as a logistic regression's is.
    threshold : float, optional
        The greatest chance of being bad that the classifier passes. By default its own `predict` decides.
    inputs : {"codes", "dummies"} or callable, optional
        What the classifier takes, where neither its feature names nor its own encoder show it. A function gets
        rows like those of `bin_table`, without the label, and returns the classifier's inputs.
    bad_label : optional
        Which of the classifier's `classes_` is bad. By default that is `bin_table`'s True, or the scenario's label.

    Returns
    -------
    FrozenAttack
        The rates before and after the attack, what getting through costs, and the columns that carry it.

    Raises
    ------
    LpgameError
        If the score does not fit the levels, if a classifier's inputs, bad class or cut-off are in doubt, or if
        the scenario cannot price a move to one of the score's levels.

    Examples
    --------
    The bad row that rents pays 30 to seem to own, and earns 100.

    >>> table = pd.DataFrame({"home": ["rent", "own", "own"], "y": [1, 1, 0]})
    >>> scenario = Scenario(label="y", bad=[1], profit=100, attributes={"home": {"flat": 30}})
    >>> result = frozen_attack(table, scenario, Scorecard({"home": {"rent": 0, "own": 10}}, cutoff=10))
    >>> result.initial_miss_rate, result.miss_rate, result.costs.tolist()
    (0.5, 1.0, [30.0, 0.0])
    """
    study = prepare(table, scenario, seed=0)
    return attack(study, resolve_score(study, score, threshold, inputs, bad_label))


def resolve_score(
    study: Study, given: Any, threshold: float | None, inputs: Inputs | None, bad_label: object | None
) -> PricedScore:
    game, listed = study.fit.game, study.scenario.scorecard
    if given is None and listed:
        given = Scorecard(listed.points, listed.cutoff)
    if given is None or isinstance(given, Scorecard):
        score = naive_bayes(game) if given is None else given.score(study.fit.binnings)
        for keyword, value in {"threshold": threshold, "inputs": inputs, "bad_label": bad_label}.items():
            if value is not None:
                raise LpgameError(f"{keyword} is for a fitted model, but the score is {score.kind}. Leave it out.")
    else:
        score = model_score(given, study, threshold, inputs, bad_label)
    attributes = [
        card_levels(study, name, risks, score.absent.get(name, {}))
        for name, risks in zip(game.names, score.risks, strict=True)
    ]
    return PricedScore(score.kind, attributes, score.limit)


def attack(study: Study, score: PricedScore) -> FrozenAttack:
    game, total = study.fit.game, study.counts.bad
    risks = [each.risks for each in score.attributes]
    prices = [each.move_costs for each in score.attributes]
    parts = [each.part for each in score.attributes]
    payments = [_payments(each, game.pay) for each in score.attributes]
    # What a move leaves, counted down from the attribute's greatest part: the least loss leaves most.
    losses = [payment + (part.max() - part) for payment, part in zip(payments, parts, strict=True)]
    cheapest_is_best = all(map(np.array_equal, losses, prices))

    costs, blocked, attackers, got_through = np.empty(total), np.empty(total, dtype=bool), 0, 0
    fakes, drops, spends = np.zeros((3, len(game.names)))
    for start in range(0, total, _BLOCK):
        block = slice(start, start + _BLOCK)
        levels = np.column_stack([study.bad_levels[name][block] for name in game.names]).astype(np.intp)
        shown, costs[block] = cheapest_moves(levels, risks, prices, score.limit)
        blocked[block] = (shown != levels).any(axis=1) | np.isinf(costs[block])
        if not cheapest_is_best:
            shown, _ = cheapest_moves(levels, risks, losses, score.limit)
        paid = sum(each[true, faked] for each, true, faked in zip(payments, levels.T, shown.T, strict=True))
        by_staying = np.where(blocked[block], 0.0, row_sums(parts, levels))
        acts = np.isfinite(costs[block]) & (paid + by_staying < row_sums(parts, shown) * (1 - _INDIFFERENCE))
        attackers += int(acts.sum())
        got_through += int((acts & blocked[block]).sum())
        for at, (true, faked) in enumerate(zip(levels[acts].T, shown[acts].T, strict=True)):
            # Summed by move, so that the order of the rows cannot change the rounding.
            size = len(prices[at])
            moves, counts = np.unique(true * size + faked, return_counts=True)
            source, target = np.divmod(moves, size)
            fakes[at] += counts @ (source != target)
            drops[at] += counts @ np.maximum(risks[at][source] - risks[at][target], 0.0)
            spends[at] += counts @ payments[at][source, target]

    stage = study.training
    good = sum(each[stage.levels[name][~stage.is_bad]] for each, name in zip(risks, game.names, strict=True))
    false_alarms, initial = float(np.mean(good > score.limit)), float(1 - blocked.mean())
    misses, possible = initial + game.strategic_share * got_through / total, costs[blocked & np.isfinite(costs)]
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


def _payments(attribute: CardLevels, pay: str) -> Floats:
    """What a passing row pays, by true and shown level. On passing, that is at most the attribute's part."""
    costs = attribute.move_costs
    if pay == "always":
        return costs
    return np.where(np.isfinite(costs), np.minimum(costs, attribute.part), np.inf)
