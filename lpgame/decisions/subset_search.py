"""Wrapper selection: searches over subsets of the attributes, each of which is solved and scored as a game.

Forward selection adds the best attribute in each step, and backward elimination drops the worst. Both are greedy,
and only the exhaustive search is sure to meet the best subset. Ranking scores each attribute alone (paper, 9).
"""

import itertools
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from lpgame.decisions.noise import total_variation
from lpgame.decisions.scoring import (
    SCORE_DIGITS,
    SCORE_ROUNDING,
    ScoredTrial,
    VariantEvaluator,
    score_without_classifier,
)
from lpgame.decisions.variants import HELD_OUT, Variant
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.quantities import InProfits, Money
from lpgame.model.results import Status
from lpgame.runtime.workers import Workers
from lpgame.validation.paired import Candidate, Tie, tie_with

logger = logging.getLogger(__name__)

Subset: TypeAlias = tuple[str, ...]

MAX_SUBSETS = 20_000  # each subset is a solve, so a larger search is refused before it starts
_FINALISTS = 10  # subsets measured again on the folds: more take longer, and flatter the winner more
_RECHECKS = 4  # once so many subsets were solved again, no more are: each costs several hasty solves
_RECHECKED_TOGETHER = 2  # the runner-up goes with the leader: it is next in line, and a second worker would sit idle
_RECHECK_EFFORT = 0.5  # a careful search, but without the tight bound, which changes no ranking
_GAIN_DIGITS = 2  # gains are compared in hundredths of the profit: erasing a chance pattern costs less than that
_WORTHWHILE = 0.005  # of the score without a classifier: with no size given, an attribute must save this much
# Two guesses that only pace the progress bar: the steps of forward selection without a size, and the rounds for bait.
_USUAL_STEPS = 4
_SOLVES_PER_SUBSET = 1.5


class _Rank(NamedTuple):
    """How good a subset is. Less is better, and an earlier field decides first."""

    noise_count: int
    noise_p_values: float  # where noise cannot be avoided, the likeliest to be real goes first
    relative_score: float
    adversary_gain: InProfits
    minus_information: float


class SubsetSearch:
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
        self._evaluator = evaluator
        self._noise = evaluator.subject.noise
        self._names = among or game.names
        self._size = size
        self._by = by
        self._keep = self._in_game_order(keep)
        self._prices = self._checked_prices(prices)
        if size is not None and not len(self._keep) <= check_whole_number("size", size, 1) <= len(game.names):
            raise LpgameError(f"size is {size}. Give one from {max(1, len(self._keep))} to {len(game.names)}.")
        self._score_without_classifier = score_without_classifier(game, by)
        self._information = {each.name: total_variation(each.good, each.bad) for each in game.attributes}
        self._trials: dict[Subset, ScoredTrial] = {}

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
        subject = self._evaluator.subject
        workers = self._evaluator.workers or Workers()
        subsets = self._subset_counts(open_steps=_USUAL_STEPS)[search]
        confirmations = min(subsets, _FINALISTS) * max(len(subject.folds), 1)
        with workers.stage("Selecting", size=subsets + confirmations):
            with workers.stage("Subsets", work=subsets, size=_SOLVES_PER_SUBSET * subsets):
                searches[search]()
            with workers.stage("The best subsets", work=confirmations, size=len(subject.folds) or _RECHECKS):
                if subject.testbed.has_rows:
                    self._cross_validate_finalists()
                else:
                    self._recheck_leaders()

        ranked = self._ranked()
        logger.info("The best of %d subsets is %s", len(ranked), ranked[0])
        table = pd.DataFrame([self._row(subset, winner=ranked[0]) for subset in ranked])
        table.attrs.update(subject.row_counts.items())
        table.attrs.setdefault("cost_without_classifier", self._evaluator.game.cost_without_classifier)
        table.attrs["noise"] = list(self._noise)
        return table

    def _checked_prices(self, prices: Mapping[str, Money] | None) -> dict[str, Money]:
        if prices is None:
            prices = self._evaluator.subject.prices if self._by == "expected_cost" else {}
        checked = {}
        for name, price in prices.items():
            attribute = self._evaluator.game.attribute(name)
            checked[attribute.name] = check_number(f"The price of {name!r}", price)
        if self._by == "error" and any(checked.values()):
            raise LpgameError("Prices are money, and cannot be added to an error. Select by='expected_cost'.")
        return checked

    def _subset_counts(self, open_steps: int) -> dict[str, int]:
        """How many subsets each search solves, if forward selection without a size takes `open_steps` steps."""
        candidates = len(self._names) - len(self._keep)
        to_add = None if self._size is None else self._size - len(self._keep)
        forward_steps = to_add or min(open_steps, candidates)
        return {
            "exhaustive": 2**candidates if to_add is None else math.comb(candidates, to_add),
            "forward": sum(candidates - step for step in range(forward_steps)),
            "backward": sum(range((to_add or 0) + 1, candidates + 1)),
            "ranking": candidates,
        }

    def _refuse_too_many_subsets(self, search: str) -> None:
        counts = self._subset_counts(open_steps=1)  # it may stop at any step, so only the first is certain
        if counts[search] > MAX_SUBSETS:
            cheaper = "forward" if counts["forward"] <= MAX_SUBSETS else "ranking"
            raise LpgameError(
                f"The {search} search would solve {counts[search]:,} subsets, past the limit of {MAX_SUBSETS:,}. "
                f"Use search={cheaper!r}, which solves about {counts[cheaper]:,}."
            )

    def _forward_selection(self) -> None:
        chosen = self._keep
        self._try([chosen])
        while len(chosen) < (self._size or len(self._names)):
            extensions = [[*chosen, name] for name in self._others(chosen)]
            larger = self._try(extensions, parent=chosen)[0]
            if self._may_stop_at(chosen) and self._rank(larger) > self._rank(chosen):
                return
            chosen = larger

    def _may_stop_at(self, chosen: Subset) -> bool:
        """Return whether forward selection may end here, if no further attribute helps."""
        if self._size is not None or not chosen:
            return False
        # Alone, no attribute may be strong enough to block anyone, so the first is followed up while others are left.
        return len(self._informative(chosen)) >= 2 or not self._informative(self._others(chosen))

    def _backward_elimination(self) -> None:
        chosen = self._try([self._names])[0]
        smallest = self._size or max(1, len(self._keep))
        while len(chosen) > smallest:
            reductions = [set(chosen) - {name} for name in chosen if name not in self._keep]
            chosen = self._try(reductions, parent=chosen)[0]

    def _exhaustive_search(self) -> None:
        others = self._others(self._keep)
        counts = range(len(others) + 1) if self._size is None else [self._size - len(self._keep)]
        self._try([*self._keep, *added] for count in counts for added in itertools.combinations(others, count))

    def _ranking(self) -> None:
        """Take the attributes that are best alone. Without a size, take half of those that are not noise."""
        singles = self._try([name] for name in self._others(self._keep))
        if self._size is None:
            half = math.ceil(len(self._informative(self._names)) / 2)
            kept_noise = len(self._keep) - len(self._informative(self._keep))
            self._size = max(1, len(self._keep), half + kept_noise)
        best_first = [*self._keep, *(single[0] for single in singles)]
        self._try([best_first[: self._size]])

    def _cross_validate_finalists(self) -> None:
        finalists = [subset for subset in self._ranked()[:_FINALISTS] if self._qualifies(subset)]
        variants = [Variant(subset) for subset in finalists]
        held_out = self._evaluator.held_out(variants, [self._trials[subset] for subset in finalists])
        self._trials.update(zip(finalists, held_out, strict=True))

    def _recheck_leaders(self) -> None:
        """Solve the leading subsets again with more effort, as a hasty search for the equilibrium can flatter one."""
        solver = self._evaluator.solver
        if solver.method != "joint" or solver.effort >= _RECHECK_EFFORT:
            return
        rechecked: set[Subset] = set()
        while len(rechecked) < _RECHECKS:
            leaders = self._ranked()[: len(rechecked) + _RECHECKED_TOGETHER]
            unproven = [each for each in leaders if self._trials[each].outcome.status != Status.OPTIMAL]
            unsure = [each for each in unproven if each not in rechecked]
            if leaders[0] not in unsure:
                return
            batch = unsure[:_RECHECKED_TOGETHER]
            rechecked.update(batch)
            variants = [Variant(subset, hint=self._trials[subset].moves) for subset in batch]
            trials = self._evaluator.score("The best subsets", variants, effort=_RECHECK_EFFORT)
            self._trials.update(zip(batch, trials, strict=True))

    def _try(self, subsets: Iterable[Iterable[str]], parent: Subset = ()) -> list[Subset]:
        """Score these subsets and return them, the best first. Their solves start from the equilibrium of `parent`."""
        listed = [subset for subset in map(self._in_game_order, subsets) if subset]
        untried = [subset for subset in listed if subset not in self._trials]
        hint = self._trials[parent].moves if parent else {}
        sizes = {len(subset) for subset in untried}
        label = f"Subsets of {sizes.pop()}" if len(sizes) == 1 else "Subsets"
        trials = self._evaluator.score(label, [Variant(subset, hint=hint) for subset in untried])
        self._trials.update(zip(untried, trials, strict=True))
        return sorted(listed, key=self._rank)

    def _in_game_order(self, names: Iterable[str]) -> Subset:
        return tuple(sorted(set(names), key=self._evaluator.game.index))

    def _others(self, chosen: Sequence[str]) -> list[str]:
        return [name for name in self._names if name not in chosen]

    def _informative(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self._noise]

    def _price(self, subset: Subset) -> Money:
        return math.fsum(self._prices.get(name, 0.0) for name in subset)

    def _score(self, subset: Subset) -> float:
        return self._trials[subset].scores[self._by] + self._price(subset)

    def _rank(self, subset: Subset) -> _Rank:
        p_values = [self._noise[name] for name in subset if name in self._noise]
        relative_score = self._score(subset) / self._score_without_classifier
        if self._size is None:
            relative_score += _WORTHWHILE * len(subset)
        gain_in_profits = self._trials[subset].gain / self._evaluator.game.money_scale
        return _Rank(
            noise_count=len(p_values),
            noise_p_values=math.fsum(p_values),
            relative_score=round(relative_score, SCORE_DIGITS),
            adversary_gain=round(gain_in_profits, _GAIN_DIGITS),
            minus_information=-math.fsum(self._information[name] for name in subset),
        )

    def _qualifies(self, subset: Subset) -> bool:
        """Return whether the subset has the size and the attributes that were asked for."""
        has_size = self._size is None or len(subset) == self._size
        return has_size and set(subset) >= set(self._keep)

    def _ranked(self) -> list[Subset]:
        """Return all subsets tried: those that qualify first, of these the cross-validated ones, and then by rank."""

        def order(subset: Subset) -> tuple[bool, bool, _Rank]:
            is_held_out = self._trials[subset].outcome.basis == HELD_OUT
            return not self._qualifies(subset), not is_held_out, self._rank(subset)

        return sorted(self._trials, key=order)

    def _candidate(self, subset: Subset) -> Candidate:
        price = self._price(subset)
        fold_costs = [scores[self._by] + price for scores in self._trials[subset].fold_scores]
        return Candidate(self._score(subset), fold_costs)

    def _tie(self, subset: Subset, winner: Subset) -> Tie:
        if not self._qualifies(subset):
            return Tie()
        rounding = SCORE_ROUNDING * self._score_without_classifier
        return tie_with(self._candidate(winner), self._candidate(subset), rounding=rounding)

    def _row(self, subset: Subset, winner: Subset) -> dict[str, Any]:
        return {
            "attributes": subset,
            "size": len(subset),
            "score": self._score(subset),
            **self._trials[subset].outcome.columns(),
            "price": self._price(subset),
            **self._tie(subset, winner)._asdict(),
        }
