"""Where to spend a budget for verification."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

import pandas as pd

from lpgame.decisions.checks import Check, as_checks
from lpgame.decisions.variants import HELD_OUT, ScoredTrial, Variant, VariantEvaluator, subject_of
from lpgame.equilibrium.solve import Method, Solver
from lpgame.model.errors import LpgameError, check_number
from lpgame.model.game import Game
from lpgame.runtime.workers import Progress, Workers
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario

_Bought: TypeAlias = tuple[int, ...]

MAX_ENUMERATED = 256
_FINALISTS = 12
_SLACK = 1 + 1e-12  # so that 0.1 + 0.2 fits a budget of 0.3


@dataclass(frozen=True, eq=False)
class Plan:
    """The best checks. `curve` has a row for each budget at which the best set changes; `options` all sets tried.

    Both are ranked by their `score`: the expected cost with no credit for noise or bait, before the checks' price.
    """

    checks: tuple[str, ...]
    price: float
    expected_cost: float
    error: float
    budget: float | None
    basis: str
    is_exhaustive: bool
    curve: pd.DataFrame = field(repr=False)
    options: pd.DataFrame = field(repr=False)


def plan_verification(
    source: Game | Source,
    checks: Iterable[Check | Mapping[str, Any]] | Scenario,
    budget: float | None = None,
    *,
    method: Method = "joint",
    folds: int = 5,
    seed: int = 0,
    effort: float = 1.0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Plan:
    """The set of checks with the least score, among those within `budget`.

    The score is that of `select`: the expected cost at the equilibrium, with no credit for noise or bait.
    Give a game with its checks, or a table with a scenario that lists them; then held-out rows have the last
    word. With no budget here or in the scenario, the best set is that of least score plus price.
    """
    scenario = checks if isinstance(checks, Scenario) else None
    listed = as_checks(checks.checks if isinstance(checks, Scenario) else checks)
    if not listed:
        raise LpgameError("There are no checks to choose from. Give some, or list them under [[checks]].")
    budget = scenario.budget if budget is None and scenario else budget
    subject = subject_of(source, None if isinstance(source, Game) else scenario, seed)
    judge = VariantEvaluator(
        subject, Solver(method, seed=seed, effort=effort), Workers(n_jobs, progress), folds, worse_end=False
    )
    return best_plan(judge, listed, budget)


def best_plan(judge: VariantEvaluator, checks: Sequence[Check], budget: float | None) -> Plan:
    limit = math.inf if budget is None else check_number("budget", budget, "[0, inf]") * _SLACK
    for name in (name for check in checks for name in check.attributes):
        judge.game.index(name)
    trials: dict[_Bought, ScoredTrial] = {}
    rows: dict[_Bought, dict[str, Any]] = {}

    def variants(sets: Iterable[_Bought]) -> list[Variant]:
        return [Variant(judge.game.names, tuple(checks[at] for at in bought)) for bought in sets]

    def record(sets: Sequence[_Bought], outcomes: Sequence[ScoredTrial]) -> None:
        for bought, trial in zip(sets, outcomes, strict=True):
            names, price = (
                tuple(checks[at].name for at in bought),
                math.fsum(checks[at].price for at in bought),
            )
            trials[bought] = trial
            rows[bought] = {"checks": names, "price": price, "score": trial.scores["expected_cost"], **trial.figures}

    def try_sets(sets: Sequence[_Bought]) -> None:
        record(sets, judge.trials("Sets of checks", variants(sets)))

    def merit(bought: _Bought) -> tuple[float, ...]:
        row = rows[bought]
        cost = row["score"] + (row["price"] if budget is None else 0.0)
        return row["price"] > limit, round(cost / judge.game.miss_weight, 7), row["price"], len(bought)

    everything = 2 ** len(checks) <= MAX_ENUMERATED
    affordable = list(islice(_within(checks, math.inf if everything else limit), MAX_ENUMERATED + 1))
    exhaustive = len(affordable) <= MAX_ENUMERATED
    try_sets(affordable if exhaustive else [()])
    while not exhaustive and (grown := _grown(_frontier(rows), checks, limit) - rows.keys()):
        try_sets(sorted(grown))

    finalists = list(dict.fromkeys([*_frontier(rows), *sorted(rows, key=merit)[:_FINALISTS]]))
    record(finalists, judge.held_out(variants(finalists), [trials[bought] for bought in finalists]))
    ranked = sorted(
        rows,
        key=lambda bought: (rows[bought]["price"] > limit, rows[bought]["basis"] != HELD_OUT, merit(bought)),
    )
    best = rows[ranked[0]]
    curve = pd.DataFrame([rows[bought] for bought in _frontier({each: rows[each] for each in finalists})])
    return Plan(
        best["checks"], best["price"], best["expected_cost"], best["error"], budget, best["basis"], exhaustive,
        curve.rename(columns={"price": "budget"}), pd.DataFrame([rows[bought] for bought in ranked]),
    )  # fmt: skip


def _within(checks: Sequence[Check], limit: float, bought: _Bought = ()) -> Iterator[_Bought]:
    yield bought
    for at in range(bought[-1] + 1 if bought else 0, len(checks)):
        if checks[at].price <= limit:
            yield from _within(checks, limit - checks[at].price, (*bought, at))


def _grown(sets: Iterable[_Bought], checks: Sequence[Check], limit: float) -> set[_Bought]:
    larger = {tuple(sorted({*bought, at})) for bought in sets for at in range(len(checks))}
    return {bought for bought in larger if sum(checks[at].price for at in bought) <= limit}


def _frontier(rows: Mapping[_Bought, Mapping[str, Any]]) -> list[_Bought]:
    """The sets that do better than every cheaper one."""
    frontier, least = [], math.inf
    for bought in sorted(rows, key=lambda each: (rows[each]["price"], rows[each]["score"], len(each))):
        if rows[bought]["score"] < least * (1 - 1e-7):
            frontier.append(bought)
            least = rows[bought]["score"]
    return frontier
