"""What a set of checks is worth against individuals: the attacked cost of the hardened card that it allows.

That card is fitted anew: a check pays mostly by letting the card use a column that was too cheap to fake, so attacking
one card with and without it would miss its worth.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from lpgame.evidence.paired import standard_deviation
from lpgame.evidence.plan_search import SearchLimits
from lpgame.evidence.set_search import Score
from lpgame.evidence.split import Split
from lpgame.scorecards.advice.comparison import HARDENED, Record
from lpgame.scorecards.advice.own_rule import OwnRule
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.attack.outcome import Outcome
from lpgame.scorecards.cards.content import MOST_CHECKS
from lpgame.tables.checks import Checks

_FIT_LIMITS = SearchLimits(
    enumerated=64,  # all sets of six checks; each set is a fit of up to a second
    alone=24,
    greedy=32,  # with the checks alone and the folds, twenty checks then take about a hundred fits
    finalists=4,  # each takes a fit on every fold
    frontier=5,  # enough to show the shape of the curve
    checks=MOST_CHECKS,
)

_WIDE = 30  # attributes. With more, a fit takes seconds, and so fewer are made
_WIDE_LIMITS = SearchLimits(enumerated=16, alone=12, greedy=12, finalists=2, frontier=3, checks=MOST_CHECKS)


class CardValuer:
    """Values sets of checks by their cards on the training rows, and then by their hardened cards on the folds."""

    is_paid_by_use = True

    def __init__(self, trials: Trials) -> None:
        self.game = trials.split.training.game
        self.limits = _WIDE_LIMITS if len(self.game.names) > _WIDE else _FIT_LIMITS
        self._trials = trials
        self.holds_out = bool(trials.split.held_out)

    def scores(self, sets: Sequence[Checks]) -> list[Score]:
        return [_score(record, record) for record in self._trials.in_training(sets)]

    def held_out(self, sets: Sequence[Checks]) -> list[Score]:
        pairs = zip(self._trials.choosing(sets), self._trials.measuring(sets), strict=True)
        return [_score(choosing[HARDENED], measuring[HARDENED]) for choosing, measuring in pairs]


class OwnRuleValuer:
    """Values sets of checks by the user's own rule, on the training table. As nothing is fitted, it needs no folds."""

    is_paid_by_use = True
    holds_out = False

    def __init__(self, own: OwnRule, split: Split) -> None:
        self.game = split.training.game
        self.limits = _FIT_LIMITS._replace(checks=MOST_CHECKS - len(own.rule.checks))
        self._own, self._split = own, split.within_training()

    def scores(self, sets: Sequence[Checks]) -> list[Score]:
        records = (self._own.record(self._split, checks) for checks in sets)
        return [Score(record.expected_cost, {}, price=record.price) for record in records]

    def held_out(self, sets: Sequence[Checks]) -> list[Score]:
        return self.scores(sets)


def figures_of(record: Record) -> dict[str, Any]:
    """A record as the columns of a plan's tables."""
    return {
        "expected_cost": record.expected_cost,
        "error": fmean(figures.error for figures in record.pooled.attacked.values()),
        "initial_expected_cost": record.expected_cost_today,
        "initial_error": record.pooled.today.error,
        "cost_by_factor": record.by_cost_factor,
        "expected_cost_sd": standard_deviation([fold.attacked_cost for fold in record.by_fold]),
        "checked_share": record.checked_share,
        "basis": record.basis,
    }


def _score(choosing: Record, measuring: Record) -> Score:
    """The rows that choose give the score, and those that measure give the other columns."""
    columns = figures_of(measuring)
    if len(choosing.by_fold) == 1:
        return Score(choosing.expected_cost, columns, price=choosing.price)

    def pool(outcomes: Sequence[Outcome]) -> Score:
        record = replace(choosing, by_fold=tuple(outcomes))
        return _score(record, record)

    by_fold = tuple(fold.attacked_cost for fold in choosing.by_fold)
    return Score(choosing.expected_cost, columns, choosing.price, by_fold, choosing.by_fold, pool)
