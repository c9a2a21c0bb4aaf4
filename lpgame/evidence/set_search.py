"""What the searches over sets share, whether they choose attributes to keep or checks to buy.

A search scores the sets that it tries by the model, or on the training rows. The best that are allowed are the
finalists. They are scored again on the folds, which have the last word. Of those within one standard error of the best,
the simplest wins (Breiman and others, 1984). The 95% margin of a few folds is so wide that it would give away much of
the saving. A test table only measures the finalists, and changes no score.

The rows that chose the winner would flatter it. So for its reported figures, each fold is measured with the finalist
that the other folds choose. That is mostly the winner itself, and it takes no further fit.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from lpgame.evidence.paired import SCORE_DIGITS, paired_lead, standard_error_of_folds
from lpgame.model.quantities import Money

Members: TypeAlias = tuple[str, ...]  # a set, as names in the order of the candidates

_SETS_AT_ONCE = 4  # few, so that a search soon moves on from a better set, but enough to share among workers
_FOLDS_TO_SIMPLIFY = 3  # the standard error of two folds is itself mostly chance


class Score(NamedTuple):
    """A set's score before any price, and its `columns` in a table.

    `price` is what its checks cost for each applicant, where that depends on whom they are run on. A set that was held
    out has its score `by_fold`, and its `results` on the folds. `pool` scores the rows of any such results together.
    """

    value: float
    columns: Mapping[str, Any]
    price: Money | None = None
    by_fold: tuple[float, ...] = ()
    results: Sequence[Any] = ()
    pool: Callable[[Sequence[Any]], "Score"] = lambda results: Score(math.nan, {})


class SetSearch(ABC):
    """The sets that one search has tried, with their scores. `unit` is the score of which roundings are shares."""

    def __init__(self, names: Sequence[str], unit: float) -> None:
        self._names = names
        self._unit = unit
        self._scores: dict[Members, Score] = {}
        self._held_out: dict[Members, Score] = {}  # of the allowed sets that were held out

    @abstractmethod
    def _score(self, sets: Sequence[Members]) -> list[Score]:
        """Score these sets by the model or on the training rows."""

    @abstractmethod
    def _score_held_out(self, sets: Sequence[Members]) -> list[Score]:
        """Score these sets on the folds or, if there are none, as before."""

    @abstractmethod
    def _charge(self, members: Members) -> Money:
        """What the ranking adds to a set's score."""

    @abstractmethod
    def _is_allowed(self, members: Members) -> bool:
        """Whether the set could be the answer."""

    @abstractmethod
    def _merit_at(self, members: Members, cost: float) -> tuple[float, ...]:
        """How good a set is at this cost. Less is better, and an earlier entry decides first."""

    @abstractmethod
    def _complexity(self, members: Members) -> tuple[float, ...]:
        """What decides among sets that the folds cannot tell apart. Less is better."""

    @abstractmethod
    def _row(self, members: Members) -> dict[str, Any]:
        """A set's row in the table, without the columns on ties."""

    def _in_order(self, names: Iterable[str]) -> Members:
        chosen = set(names)
        return tuple(name for name in self._names if name in chosen)

    def _try(self, sets: Iterable[Iterable[str]]) -> list[Members]:
        """Score those of the sets that are new, and return all of them, the best first."""
        listed = [self._in_order(each) for each in sets]
        untried = [each for each in listed if each not in self._scores]
        self._scores.update(zip(untried, self._score(untried), strict=True))
        return sorted(listed, key=self._merit)

    def _neighbours(self, members: Members, to_add: Sequence[str], to_drop: Sequence[str]) -> list[Members]:
        """The sets that add, drop or swap one member. Here and in both lists, the likeliest to help go first."""
        changes = [(place, self._in_order([*members, added])) for place, added in enumerate(to_add)]
        for drop_place, dropped in enumerate(to_drop):
            smaller = tuple(name for name in members if name != dropped)
            changes.append((drop_place, smaller))
            changes += [
                (drop_place + place + 1, self._in_order([*smaller, added])) for place, added in enumerate(to_add)
            ]
        changes.sort(key=lambda change: change[0])
        return [changed for _, changed in changes]

    def _improve(self, nearby: Callable[[Members], Iterable[Members]], tries: int) -> None:
        """Try the allowed sets that are `nearby` the best one so far, until none is new or the `tries` are used up."""
        while tries > 0:
            best = self._ranked()[0]
            untried = [each for each in dict.fromkeys(nearby(best)) if each not in self._scores]
            batch = [each for each in untried if self._is_allowed(each)][: min(_SETS_AT_ONCE, tries)]
            if not batch:
                return
            self._try(batch)
            tries -= len(batch)

    def _cost(self, members: Members) -> float:
        return self._scores[members].value + self._charge(members)

    def _merit(self, members: Members) -> tuple[float, ...]:
        return self._merit_at(members, self._cost(members))

    def _ranked(self) -> list[Members]:
        """All sets tried: the winner, then the allowed ones, of these first the held-out ones, and then by merit."""

        def order(members: Members) -> tuple[float, ...]:
            return not self._is_allowed(members), not self._scores[members].by_fold, *self._merit(members)

        ranked = sorted(self._scores, key=order)
        if not self._held_out:
            return ranked
        winner = self._choice({members: self._cost(members) for members in self._held_out})
        return [winner, *(members for members in ranked if members != winner)]

    def _finalists(self, most: int) -> list[Members]:
        return [members for members in self._ranked()[:most] if self._is_allowed(members)]

    def _hold_out(self, sets: Sequence[Members]) -> None:
        """Score the sets on the folds, and give the winner figures that its winning does not flatter."""
        scores = dict(zip(sets, self._score_held_out(sets), strict=True))
        self._scores.update(scores)
        self._held_out = {each: score for each, score in scores.items() if score.by_fold and self._is_allowed(each)}
        if self._held_out:
            winner = self._ranked()[0]
            self._scores[winner] = self._scores[winner]._replace(columns=self._unflattered_columns(winner))

    def _choice(self, costs: Mapping[Members, float]) -> Members:
        """The simplest of the finalists whose costs are within one standard error of the best one's."""
        by_merit = sorted(costs, key=lambda members: self._merit_at(members, costs[members]))
        best = by_merit[0]
        if len(self._held_out[best].by_fold) < _FOLDS_TO_SIMPLIFY:
            return best

        def is_close(members: Members) -> bool:
            standard_error = standard_error_of_folds(self._held_out[members].by_fold, self._held_out[best].by_fold)
            return costs[members] - costs[best] <= standard_error + self._rounding

        return min(filter(is_close, by_merit), key=self._complexity)

    def _unflattered_columns(self, winner: Members) -> dict[str, Any]:
        """The figures of all held-out rows, where each fold has the finalist that the other folds choose."""
        folds = self._held_out[winner]
        choices = [self._choice(self._costs_without(fold)) for fold in range(len(folds.results))]
        columns = dict(
            folds.pool([self._held_out[choice].results[fold] for fold, choice in enumerate(choices)]).columns
        )
        # The row shows the winner's price. A dearer choice must not lend it a saving for free.
        columns["expected_cost"] += fmean(self._charge(choice) - self._charge(winner) for choice in choices)
        return columns

    def _costs_without(self, fold: int) -> dict[Members, float]:
        """Each finalist's cost on the rows of all other folds."""
        return {
            members: folds.pool([*folds.results[:fold], *folds.results[fold + 1 :]]).value + self._charge(members)
            for members, folds in self._held_out.items()
        }

    @property
    def _rounding(self) -> float:
        return 10.0**-SCORE_DIGITS * self._unit

    def _margin(self, members: Members, other: Members) -> float:
        """By how much the costs of two finalists may differ by the noise of the folds."""
        return paired_lead(self._held_out[members].by_fold, self._held_out[other].by_fold).margin

    def _table(self, sets: Iterable[Members]) -> pd.DataFrame:
        winner = self._ranked()[0]
        rows = []
        for members in sets:
            is_tied, margin = self._tie(members, winner)
            rows.append(self._row(members) | {"is_tied": is_tied, "tie_margin": margin})
        return pd.DataFrame(rows)

    def _tie(self, members: Members, winner: Members) -> tuple[bool, float]:
        """Whether a set is as good as the winner, and by how much their costs may differ for that.

        Without folds, they tie only if their costs differ by mere rounding, and there is no margin.
        """
        difference = abs(self._cost(members) - self._cost(winner))
        if members in self._held_out:
            margin = self._margin(members, winner)
            return difference <= margin + self._rounding, margin
        return not self._held_out and self._is_allowed(members) and difference <= self._rounding, math.nan
