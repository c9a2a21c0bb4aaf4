"""Which attributes will still work once the adversary has adapted (paper, 7 to 9)."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import pandas as pd

from lpgame.decisions.noise import total_variation
from lpgame.decisions.variants import CRITERIA, HELD_OUT, ScoredTrial, Variant, VariantEvaluator, subject_of
from lpgame.equilibrium.solve import Method, Solver
from lpgame.model.errors import LpgameError, check_choice, check_number, check_whole_number
from lpgame.model.game import Game
from lpgame.runtime.workers import Progress, Workers
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Study

Subset: TypeAlias = tuple[str, ...]
SearchName: TypeAlias = Literal["forward", "backward", "exhaustive", "ranking"]

MAX_SUBSETS = 20_000
SUBSET_EFFORT = 0.2
LEAST_SAVING = 0.01  # of the cost without a classifier: one that saves less counts as saving nothing
_FINALISTS, _RECHECKS = 10, 4
_GAIN_DIGITS = 2  # gains are compared in hundredths of the profit: erasing a chance pattern costs less than that
_WORTHWHILE = 0.005  # of the score without a classifier: with no size given, an attribute must save this much


def select(
    source: Game | Source,
    scenario: Scenario | None = None,
    *,
    size: int | None = None,
    search: SearchName = "forward",
    by: Literal["expected_cost", "error"] = "expected_cost",
    method: Method = "joint",
    keep: Iterable[str] = (),
    prices: Mapping[str, float] | None = None,
    folds: int = 5,
    seed: int = 0,
    effort: float = SUBSET_EFFORT,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Every subset tried, with the best of `size` attributes first; without a size, the best of any.

    `source` is a game, or a table with its scenario. A table is searched on its rows, and the finalists are
    ranked again on held-out folds. `score` is `by` at the equilibrium, at the worse end where several tie, with no
    credit for noise or bait, plus the `prices` of collecting the attributes. Attributes that carry no information
    are listed in `attrs["noise"]`, and are chosen only when no others are left. Those in `keep` are in every subset.
    """
    check_choice("search", search, ("forward", "backward", "exhaustive", "ranking"))
    check_choice("criterion", by, CRITERIA)
    solver, workers = Solver(method, seed=seed, effort=effort, ties=True), Workers(n_jobs, progress)
    judge = VariantEvaluator(subject_of(source, scenario, seed), solver, workers, folds, worse_end=True)
    return Selection(judge, size, by, [keep] if isinstance(keep, str) else keep, prices).run(search)


class Selection:
    def __init__(
        self,
        judge: VariantEvaluator,
        size: int | None,
        by: str,
        keep: Iterable[str] = (),
        prices: Mapping[str, float] | None = None,
        among: Sequence[str] = (),
    ) -> None:
        self._names = among or judge.game.names
        self._judge, self._size, self._by, game = judge, size, by, judge.game
        self._keep = self._ordered(keep)
        if prices is None:
            specs = judge.subject.scenario.attributes if isinstance(judge.subject, Study) else {}
            prices = {name: spec.price for name, spec in specs.items() if by == "expected_cost"}
        self._prices = {
            game.attribute(name).name: check_number(f"The price of {name!r}", each) for name, each in prices.items()
        }
        if by == "error" and any(self._prices.values()):
            raise LpgameError("Prices are money, and cannot be added to an error. Select by='expected_cost'.")
        if size is not None and not len(self._keep) <= check_whole_number("size", size, 1) <= len(game.names):
            raise LpgameError(f"size is {size}. Give one from {max(1, len(self._keep))} to {len(game.names)}.")
        self.score_without_classifier = judge.without_classifier(by)
        self._information = {each.name: total_variation(each.good, each.bad) for each in game.attributes}
        self._trials: dict[Subset, ScoredTrial] = {}

    def run(self, search: str) -> pd.DataFrame:
        self._check_effort(search)
        {
            "forward": self._forward,
            "backward": self._backward,
            "exhaustive": self._exhaustive,
            "ranking": self._ranking,
        }[search]()
        if isinstance(self._judge.subject, Game):
            self._recheck_leaders()
        else:
            finalists = [subset for subset in self._ranked()[:_FINALISTS] if self._qualifies(subset)]
            held_out = self._judge.held_out(
                [Variant(each) for each in finalists], [self._trials[each] for each in finalists]
            )
            self._trials |= zip(finalists, held_out, strict=True)
        table = pd.DataFrame([self._row(subset) for subset in self._ranked()])
        if isinstance(self._judge.subject, Study):
            table.attrs["rows"] = self._judge.subject.counts.totals
            table.attrs["presumed_good"] = dict(self._judge.subject.counts.presumed_good)
        table.attrs["cost_without_classifier"] = self._judge.game.cost_without_classifier
        table.attrs["noise"] = list(self._judge.noise)
        return table

    def _check_effort(self, search: str) -> None:
        free = len(self._names) - len(self._keep)
        wanted = None if self._size is None else self._size - len(self._keep)
        counts = {
            "exhaustive": 2**free if wanted is None else math.comb(free, wanted),
            "forward": sum(range(free + 1 - (wanted or 1), free + 1)),
            "backward": sum(range((wanted or 0) + 1, free + 1)),
        }
        if counts.get(search, 0) > MAX_SUBSETS:
            other, count = ("forward", counts["forward"]) if counts["forward"] <= MAX_SUBSETS else ("ranking", free)
            raise LpgameError(
                f"The {search} search would solve {counts[search]:,} subsets, past the limit of {MAX_SUBSETS:,}. "
                f"Use search={other!r}, which solves about {count:,}."
            )

    def _forward(self) -> None:
        chosen = self._keep
        self._try([chosen])
        while len(chosen) < (self._size or len(self._names)):
            larger = self._try(([*chosen, name] for name in self._others(chosen)), parent=chosen)[0]
            # Alone, no attribute may be strong enough to block anyone, so the first step is always followed up.
            is_early = len(self._informative(chosen)) < 2 and bool(self._informative(self._others(chosen)))
            if self._size is None and chosen and not is_early and self._rank(larger) > self._rank(chosen):
                return
            chosen = larger

    def _backward(self) -> None:
        chosen = self._try([self._names])[0]
        while len(chosen) > (self._size or max(1, len(self._keep))):
            chosen = self._try((set(chosen) - {name} for name in chosen if name not in self._keep), parent=chosen)[0]

    def _exhaustive(self) -> None:
        others = self._others(self._keep)
        sizes = range(len(others) + 1) if self._size is None else [self._size - len(self._keep)]
        self._try([*self._keep, *extra] for size in sizes for extra in itertools.combinations(others, size))

    def _ranking(self) -> None:
        """Section 9: judge each attribute alone, and take the best ones; without a size, half, noise aside."""
        ranked = [name for (name,) in self._try([name] for name in self._others(self._keep))]
        half = math.ceil(len(self._informative(self._names)) / 2)
        kept_noise = len(self._keep) - len(self._informative(self._keep))
        self._size = self._size or max(1, len(self._keep), half + kept_noise)
        self._try([[*self._keep, *ranked][: self._size]])

    def _recheck_leaders(self) -> None:
        """A hasty search can flatter a subset, so the leader must hold up under a full one."""
        solver, rechecked = self._judge.solver, set[Subset]()
        while solver.method == "joint" and solver.effort < 1 and len(rechecked) < _RECHECKS:
            # The runner-up goes with the leader: it is next in line, and a second worker would else sit idle.
            leaders = self._ranked()[: len(rechecked) + 2]
            unsure = [
                each for each in leaders if each not in rechecked and self._trials[each].figures["status"] != "optimal"
            ]
            if leaders[0] not in unsure:
                return
            pair = unsure[:2]
            rechecked.update(pair)
            variants = [Variant(each, hint=self._trials[each].moves) for each in pair]
            self._trials |= zip(pair, self._judge.trials("The best subsets", variants, effort=1.0), strict=True)

    def _try(self, subsets: Iterable[Iterable[str]], parent: Subset = ()) -> list[Subset]:
        """These subsets, the best first. They start from the equilibrium of their `parent`."""
        listed = [subset for subset in map(self._ordered, subsets) if subset]
        new = [subset for subset in listed if subset not in self._trials]
        hint = self._trials[parent].moves if parent else {}
        label = f"Subsets of {len(new[0])}" if len({len(subset) for subset in new}) == 1 else "Subsets"
        self._trials |= zip(new, self._judge.trials(label, [Variant(each, hint=hint) for each in new]), strict=True)
        return sorted(listed, key=self._rank)

    def _ordered(self, names: Iterable[str]) -> Subset:
        return tuple(sorted(set(names), key=self._judge.game.index))

    def _others(self, chosen: Sequence[str]) -> list[str]:
        return [name for name in self._names if name not in chosen]

    def _informative(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self._judge.noise]

    def _row(self, subset: Subset) -> dict[str, Any]:
        trial = self._trials[subset]
        price = math.fsum(self._prices.get(name, 0.0) for name in subset)
        score = trial.scores[self._by] + price
        return {"attributes": subset, "size": len(subset), "score": score, **trial.figures, "price": price}

    def _rank(self, subset: Subset) -> tuple[float, ...]:
        """The less noise the better and, where some cannot be avoided, the likeliest to be real; then the score.

        Of equal scores, the better leaves the adversary clearly less or, failing that, tells more today.
        """
        p_values = [self._judge.noise[name] for name in subset if name in self._judge.noise]
        score = self._row(subset)["score"] / self.score_without_classifier
        if self._size is None:
            score += _WORTHWHILE * len(subset)
        gain = self._trials[subset].gain / self._judge.game.money_scale
        information = math.fsum(self._information[name] for name in subset)
        return len(p_values), math.fsum(p_values), round(score, 7), round(gain, _GAIN_DIGITS), -information

    def _qualifies(self, subset: Subset) -> bool:
        return len(subset) == (self._size or len(subset)) and set(subset) >= set(self._keep)

    def _ranked(self) -> list[Subset]:
        def key(subset: Subset) -> tuple[float, ...]:
            return (
                not self._qualifies(subset),
                self._trials[subset].figures["basis"] != HELD_OUT,
                *self._rank(subset),
            )

        return sorted(self._trials, key=key)
