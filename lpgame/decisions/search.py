"""What the searches over sets share, whether they choose attributes to keep or checks to buy.

A search scores the sets that it tries by the model, or on the training rows. The best that are allowed are the
finalists. They are scored again on the folds, which have the last word, and those that the folds cannot tell from
the winner are marked as tied. A test table only measures the finalists, and changes no score.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from lpgame.evidence.comparison import SCORE_DIGITS
from lpgame.evidence.paired import paired_lead
from lpgame.model.quantities import Money

Members: TypeAlias = tuple[str, ...]  # a set, as names in the order of the candidates

_SETS_AT_ONCE = 4  # few, so that a search soon moves on from a better set, but enough to share among workers


class Score(NamedTuple):
    """A set's score before any price, and its `columns` in a table. `by_fold` is empty until it is held out."""

    value: float
    columns: Mapping[str, Any]
    by_fold: tuple[float, ...] = ()


class SetSearch(ABC):
    """The sets that one search has tried, with their scores. `unit` is the score of which roundings are shares."""

    def __init__(self, names: Sequence[str], unit: float) -> None:
        self._names = names
        self._unit = unit
        self._scores: dict[Members, Score] = {}

    @abstractmethod
    def _score(self, sets: Sequence[Members], parent: Members) -> list[Score]:
        """Score these sets, which differ little from `parent`, by the model or on the training rows."""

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
    def _merit(self, members: Members) -> tuple[float, ...]:
        """How good a set is. Less is better, and an earlier entry decides first."""

    @abstractmethod
    def _row(self, members: Members) -> dict[str, Any]:
        """A set's row in the table, without the columns on ties."""

    def _in_order(self, names: Iterable[str]) -> Members:
        chosen = set(names)
        return tuple(name for name in self._names if name in chosen)

    def _try(self, sets: Iterable[Iterable[str]], parent: Members = ()) -> list[Members]:
        """Score those of the sets that are new, and return all of them, the best first."""
        listed = [self._in_order(each) for each in sets]
        untried = [each for each in listed if each not in self._scores]
        self._scores.update(zip(untried, self._score(untried, parent), strict=True))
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
            self._try(batch, parent=best)
            tries -= len(batch)

    def _cost(self, members: Members) -> float:
        return self._scores[members].value + self._charge(members)

    def _ranked(self) -> list[Members]:
        """All sets tried: the allowed ones first, of these the held-out ones, and then by merit."""

        def order(members: Members) -> tuple[float, ...]:
            return not self._is_allowed(members), not self._scores[members].by_fold, *self._merit(members)

        return sorted(self._scores, key=order)

    def _finalists(self, most: int) -> list[Members]:
        return [members for members in self._ranked()[:most] if self._is_allowed(members)]

    def _hold_out(self, sets: Sequence[Members]) -> None:
        self._scores.update(zip(sets, self._score_held_out(sets), strict=True))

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
        rounding = 10.0**-SCORE_DIGITS * self._unit
        own, winners = (
            [score + self._charge(each) for score in self._scores[each].by_fold] for each in (members, winner)
        )
        if not self._is_allowed(members) or (winners and not own):
            return False, math.nan
        if not winners:
            return abs(self._cost(members) - self._cost(winner)) <= rounding, math.nan
        lead = paired_lead(winners, own)
        return abs(lead.mean) <= lead.margin + rounding, lead.margin
