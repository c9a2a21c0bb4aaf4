"""Wrapper selection: searches over subsets of the attributes, each of which is solved and scored as a game.

Forward selection adds the best attribute in each step. It then tries subsets of dear attributes (see bait.py), and
adds, drops or swaps one attribute of the best subset while that helps. Backward elimination drops the worst in each
step. Only the exhaustive search is sure to meet the best subset. Ranking scores each attribute alone (paper, 9).
"""

import itertools
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from lpgame.evidence.paired import SCORE_DIGITS
from lpgame.evidence.set_search import Members, Score, SetSearch
from lpgame.game.selection.bait import dear_subsets
from lpgame.game.selection.scoring import VariantEvaluator, score_without_classifier
from lpgame.game.selection.variants import Trial, Variant
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.quantities import InProfits, Money
from lpgame.model.results import Status
from lpgame.tables.noise import total_variation

logger = logging.getLogger(__name__)

MAX_SUBSETS = 20_000  # each subset is a solve, so a larger search is refused before it starts
_FINALISTS = 10  # subsets measured again on the folds: each takes a solve on every fold
_RECHECKS = 4  # once so many subsets were solved again, no more are: each costs several hasty solves
_RECHECKED_TOGETHER = 2  # the runner-up goes with the leader: it is next in line, and a second worker would sit idle
_RECHECK_EFFORT = 0.5  # a careful search, but without the tight bound, which changes no ranking
_GAIN_DIGITS = 2  # gains are compared in hundredths of the profit: erasing a chance pattern costs less than that
_WORTHWHILE = 0.005  # of the score without a classifier: with no size given, an attribute must save this much
_DEAR_SUBSETS = 6  # the most that forward selection tries after its steps, the dearest first
_CHANGES = 12  # the most subsets that it then tries near the best one: about the work of one more step
_LEAST_DEAR_SIZE = 4  # with no size given. The steps may stop at two attributes, too few to protect each other


class _Merit(NamedTuple):
    """How good a subset is. Less is better, and an earlier field decides first."""

    noise_count: int
    noise_p_values: float  # where noise cannot be avoided, the likeliest to be real goes first
    relative_score: float
    adversary_gain: InProfits
    minus_information: float


class SubsetSearch(SetSearch):
    """One selection. The arguments are those of `select`, and `among` limits the candidates."""

    def __init__(
        self,
        evaluator: VariantEvaluator,
        *,
        size: int | None = None,
        by: str = "expected_cost",
        keep: Iterable[str] = (),
        prices: Mapping[str, Money] | None = None,
        among: Sequence[str] = (),
    ) -> None:
        game = evaluator.game
        super().__init__(among or game.names, unit=score_without_classifier(game, by))
        self._evaluator = evaluator
        self._noise = evaluator.noise
        self._size = size
        self._by = by
        self._keep = self._in_order(game.attribute(name).name for name in keep)
        self._prices = self._checked_prices(prices or {})
        if size is not None and not len(self._keep) <= check_whole_number("size", size, 1) <= len(game.names):
            raise LpgameError(f"size is {size}. Give one from {max(1, len(self._keep))} to {len(game.names)}.")
        self._information = {each.name: total_variation(each.good, each.bad) for each in game.attributes}
        self._trials: dict[Members, Trial] = {}

    def run(self, search: str) -> pd.DataFrame:
        """Search, confirm the best subsets, and return the table that `select` describes."""
        self._refuse_too_many_subsets(search)
        logger.info("Starting a %s search among %d attributes", search, len(self._names))
        searches = {
            "forward": self._forward_selection,
            "backward": self._backward_elimination,
            "exhaustive": self._exhaustive_search,
            "ranking": self._ranking,
        }
        searches[search]()
        if self._evaluator.fold:
            self._hold_out(self._finalists(_FINALISTS))
        else:
            self._recheck_leaders()

        ranked = self._ranked()
        logger.info("The best of %d subsets is %s", len(ranked), ranked[0])
        return self._table(ranked)

    def _checked_prices(self, prices: Mapping[str, Money]) -> dict[str, Money]:
        checked = {}
        for name, price in prices.items():
            attribute = self._evaluator.game.attribute(name)
            checked[attribute.name] = check_number(f"The price of {name!r}", price)
        if self._by == "error" and any(checked.values()):
            raise LpgameError("Prices are money, and cannot be added to an error. Select by='expected_cost'.")
        return checked

    def _subset_counts(self) -> dict[str, int]:
        """How many subsets each search solves. Without a size, only the first step of forward selection is certain."""
        candidates = len(self._names) - len(self._keep)
        to_add = None if self._size is None else self._size - len(self._keep)
        forward_steps = to_add or 1
        return {
            "exhaustive": 2**candidates if to_add is None else math.comb(candidates, to_add),
            "forward": sum(candidates - step for step in range(forward_steps))
            + (_DEAR_SUBSETS + _CHANGES) * (forward_steps > 1),
            "backward": sum(range((to_add or 0) + 1, candidates + 1)),
            "ranking": candidates,
        }

    def _refuse_too_many_subsets(self, search: str) -> None:
        counts = self._subset_counts()
        if counts[search] > MAX_SUBSETS:
            cheaper = "forward" if counts["forward"] <= MAX_SUBSETS else "ranking"
            raise LpgameError(
                f"The {search} search would solve {counts[search]:,} subsets, past the limit of {MAX_SUBSETS:,}. "
                f"Use search={cheaper!r}, which solves about {counts[cheaper]:,}."
            )

    def _forward_selection(self) -> None:
        self._add_in_turn()
        self._try_dear_subsets()
        self._improve(self._nearby_subsets, tries=_CHANGES)

    def _add_in_turn(self) -> None:
        chosen = self._keep
        self._try([chosen] if chosen else [])
        while len(chosen) < (self._size or len(self._names)):
            extensions = [[*chosen, name] for name in self._others(chosen)]
            larger = self._try(extensions)[0]
            if self._may_stop_at(chosen) and self._merit(larger) > self._merit(chosen):
                return
            chosen = larger

    def _may_stop_at(self, chosen: Members) -> bool:
        """Return whether forward selection may end here, if no further attribute helps."""
        if self._size is not None or not chosen:
            return False
        # Alone, no attribute may be strong enough to block anyone, so the first is followed up while others are left.
        return len(self._informative(chosen)) >= 2 or not self._informative(self._others(chosen))

    def _try_dear_subsets(self) -> None:
        candidates = self._informative(self._others(self._keep))
        size = self._size or max(len(self._ranked()[0]), _LEAST_DEAR_SIZE)
        to_add = min(size - len(self._keep), len(candidates))
        if to_add > 0:
            dear = dear_subsets(self._evaluator.game, candidates, to_add)[:_DEAR_SUBSETS]
            subsets = [self._in_order([*self._keep, *added]) for added in dear]
            self._try(subset for subset in subsets if self._is_allowed(subset))

    def _nearby_subsets(self, best: Members) -> list[Members]:
        """Return the neighbours of `best`. A change goes first if a subset that has made it already ranks high."""
        differences = (set(subset) ^ set(best) for subset in self._ranked())
        order = dict.fromkeys([*(name for names in differences for name in self._in_order(names)), *self._names])
        to_add = [name for name in order if name not in best and name not in self._noise]
        to_drop = [name for name in order if name in best and name not in self._keep]
        return [subset for subset in self._neighbours(best, to_add, to_drop) if subset]

    def _backward_elimination(self) -> None:
        chosen = self._try([self._names])[0]
        smallest = self._size or max(1, len(self._keep))
        while len(chosen) > smallest:
            reductions = [set(chosen) - {name} for name in chosen if name not in self._keep]
            chosen = self._try(reductions)[0]

    def _exhaustive_search(self) -> None:
        others = self._others(self._keep)
        counts = range(len(others) + 1) if self._size is None else [self._size - len(self._keep)]
        subsets = ([*self._keep, *added] for count in counts for added in itertools.combinations(others, count))
        self._try(subset for subset in subsets if subset)

    def _ranking(self) -> None:
        """Take the attributes that are best alone. Without a size, take half of those that are not noise."""
        singles = self._try([name] for name in self._others(self._keep))
        if self._size is None:
            half = math.ceil(len(self._informative(self._names)) / 2)
            kept_noise = len(self._keep) - len(self._informative(self._keep))
            self._size = max(1, len(self._keep), half + kept_noise)
        best_first = [*self._keep, *(single[0] for single in singles)]
        self._try([best_first[: self._size]])

    def _recheck_leaders(self) -> None:
        """Solve the leading subsets again with more effort, as a hasty search for the equilibrium can flatter one."""
        solver = self._evaluator.solver
        if solver.method != "joint" or solver.effort >= _RECHECK_EFFORT:
            return
        rechecked: set[Members] = set()
        while len(rechecked) < _RECHECKS:
            leaders = self._ranked()[: len(rechecked) + _RECHECKED_TOGETHER]
            unproven = [each for each in leaders if self._trials[each].status != Status.OPTIMAL]
            unsure = [each for each in unproven if each not in rechecked]
            if leaders[0] not in unsure:
                return
            batch = unsure[:_RECHECKED_TOGETHER]
            rechecked.update(batch)
            variants = [Variant(subset) for subset in batch]
            trials = self._evaluator.score("The best subsets", variants, effort=_RECHECK_EFFORT)
            self._scores.update(zip(batch, self._kept(batch, trials), strict=True))

    def _score(self, sets: Sequence[Members]) -> list[Score]:
        sizes = {len(subset) for subset in sets}
        label = f"Subsets of {sizes.pop()}" if len(sizes) == 1 else "Subsets"
        return self._kept(sets, self._evaluator.score(label, [Variant(subset) for subset in sets]))

    def _score_held_out(self, sets: Sequence[Members]) -> list[Score]:
        variants, trials = [Variant(subset) for subset in sets], [self._trials[subset] for subset in sets]
        return self._kept(sets, self._evaluator.held_out(variants, trials))

    def _kept(self, sets: Sequence[Members], trials: Sequence[Trial]) -> list[Score]:
        """Keep the trials, whose gains are needed later, and return their scores."""
        self._trials.update(zip(sets, trials, strict=True))
        return [trial.score_by(self._by) for trial in trials]

    def _others(self, chosen: Sequence[str]) -> list[str]:
        return [name for name in self._names if name not in chosen]

    def _informative(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self._noise]

    def _charge(self, members: Members) -> Money:
        return math.fsum(self._prices.get(name, 0.0) for name in members)

    def _merit_at(self, members: Members, cost: float) -> _Merit:
        p_values = [self._noise[name] for name in members if name in self._noise]
        relative_score = cost / self._unit
        if self._size is None:
            relative_score += _WORTHWHILE * len(members)
        gain_in_profits = self._trials[members].plain_gain / self._evaluator.game.money_scale
        return _Merit(
            noise_count=len(p_values),
            noise_p_values=math.fsum(p_values),
            relative_score=round(relative_score, SCORE_DIGITS),
            adversary_gain=round(gain_in_profits, _GAIN_DIGITS),
            minus_information=-math.fsum(self._information[name] for name in members),
        )

    def _complexity(self, members: Members) -> tuple[float, ...]:
        """Fewer attributes are simpler, but noise never wins for being so."""
        return len(members) - len(self._informative(members)), len(members)

    def _is_allowed(self, members: Members) -> bool:
        """Return whether the subset has the size and the attributes that were asked for."""
        has_size = self._size is None or len(members) == self._size
        return has_size and set(members) >= set(self._keep)

    def _row(self, members: Members) -> dict[str, Any]:
        summary = {"attributes": members, "size": len(members), "score": self._cost(members)}
        return {**summary, **self._scores[members].columns, "price": self._charge(members)}
