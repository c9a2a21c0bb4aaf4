"""The one score by which subsets of attributes and sets of checks are ranked.

The equilibrium's own figure would reward noise and bait (see bait.py). So noise is left out first. Then, as long as
the equilibrium uses bait, the game is solved again without its erasable attributes or, if it has none, with the
inflated ones held fixed. Each round drops or fixes an attribute, so the rounds come to an end. By each criterion,

    score = the maximum over the rounds of max(the equilibrium's figure, today's figure).

A variant that has no attribute left scores as having no classifier does.
"""

import logging
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lpgame.evidence.figures import DecidedRows
from lpgame.evidence.plan_search import SearchLimits
from lpgame.evidence.set_search import Score
from lpgame.evidence.split import Fold, Split
from lpgame.game.selection.variants import Mistakes, Trial, Variant, run_trial
from lpgame.game.solve import Solver
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.results import Figures
from lpgame.runtime.workers import Workers
from lpgame.tables.checks import Check, Checks
from lpgame.tables.files.sources import Source
from lpgame.tables.noise import find_noise
from lpgame.tables.scenario import Scenario

logger = logging.getLogger(__name__)


CRITERIA = ("expected_cost", "error")

_SOLVE_LIMITS = SearchLimits(
    enumerated=256,  # all sets of eight checks; each set is a solve
    alone=256,
    greedy=256,
    finalists=12,  # each takes a solve on every fold
    frontier=12,
)

# With many checks and many attributes, there are many sets and each takes seconds. So fewer are solved, in haste.
_MANY = 9
_HASTY_LIMITS = SearchLimits(enumerated=32, alone=20, greedy=16, finalists=2, frontier=3)
_HASTE = 0.2  # of the effort asked for, as `select` spends on each subset


@dataclass(frozen=True, eq=False)
class VariantEvaluator:
    """Solves, measures and scores variants of a game, and solves none twice.

    Attributes
    ----------
    game : Game
        The game with all its attributes, at the costs as given.
    noise : mapping of str to float
        The attributes that carry no information, with their p-values.
    fold : Fold or None
        The rows on which variants are measured. Without any, the model's own figures count.
    split : Split or None
        Gives the rows on which the best variants are measured again.
    solver : Solver
        Finds the equilibria.
    workers : Workers or None
        Share out the variants. None within a worker.
    worse_end : bool
        Whether to take the figures of the worst of the equilibria that tie.
    cost_factor : float
        A factor on all costs of faking.
    scores_once : bool
        Whether `score` is called only once. No outcome of a round without bait is then ever reported.
    """

    game: Game
    noise: Mapping[str, float]
    fold: Fold | None
    split: Split | None
    solver: Solver
    workers: Workers | None
    worse_end: bool = False
    cost_factor: float = 1.0
    scores_once: bool = False
    _solved: dict[Hashable, Trial] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, source: Game | Split, solver: Solver, workers: Workers) -> "VariantEvaluator":
        """The evaluator of a game, or of a table's game on its training rows."""
        if isinstance(source, Game):
            return cls(source, find_noise(source), None, None, solver, workers)
        game = source.training.game
        return cls(game, find_noise(game, source.training.effective_class_sizes), source.whole, source, solver, workers)

    def unscored(self, label: str, variant: Variant) -> Trial:
        """Return a variant's trial, without the work of a score. `label` names the work in the progress."""
        return self._solve(label, [variant], self.solver)[0]

    def score(self, label: str, variants: Sequence[Variant], effort: float | None = None) -> list[Trial]:
        """Score variants, by default with the solver's own effort."""
        solver = self.solver if effort is None else replace(self.solver, effort=effort)
        trials = self._solve(label, variants, solver)
        without_classifier = self._without_classifier()
        rounds = [_BaitRounds(self.game, variant.without(self.noise), without_classifier) for variant in variants]
        # All variants go through a round together, so that the workers have enough to share.
        while pending := [each for each in rounds if not each.is_done]:
            without_bait = [each.variant for each in pending]
            solved = self._solve(f"{label}, without bait", without_bait, solver, for_score_only=self.scores_once)
            for each, trial in zip(pending, solved, strict=True):
                each.record(trial)
        return [
            replace(trial, scores=Mistakes.greatest(each.figures), plain_gain=each.gain)
            for trial, each in zip(trials, rounds, strict=True)
        ]

    def held_out(self, variants: Sequence[Variant], trials: Sequence[Trial]) -> list[Trial]:
        """Return the variants' trials with their scores and states pooled over the folds, if there are folds.

        A test table gives the states alone. The scores stay those of the training rows, as they choose the winner.
        """
        if self.split is None or not self.split.held_out:
            return list(trials)
        if not self.split.is_refitted:
            return self._tested(variants, trials, *self.split.held_out)
        score_on_fold = partial(
            _score_on_fold,
            variants=variants,
            noise=self.noise,
            solver=self.solver,
            worse_end=self.worse_end,
            cost_factor=self.cost_factor,
        )
        by_fold = (self.workers or Workers(1)).map("Held-out folds", score_on_fold, self.split.held_out)
        return [trial.pooled_over([fold[index] for fold in by_fold]) for index, trial in enumerate(trials)]

    def _without_classifier(self) -> Mistakes:
        """Return the figures of treating everyone alike, in the way that the game favours by each criterion."""

        def alike(passes: bool) -> Mistakes:
            if self.fold is None:
                return Mistakes.of_model(self.game, Figures.of_rates(self.game, float(passes), float(not passes)))
            rows = self.fold.held_out
            return Mistakes.of_rows(
                DecidedRows(rows.stakes, rows.is_bad, rows.book, np.zeros(len(rows)), np.full(len(rows), passes))
            )

        return alike(self.game.approves_without_classifier).with_error_of(alike(self.game.bad_share <= 0.5))

    def _tested(self, variants: Sequence[Variant], trials: Sequence[Trial], fold: Fold) -> list[Trial]:
        """Return the trials with their states measured on the test rows."""
        measured = replace(self, fold=fold)._solve("The test rows", variants, self.solver)
        return [
            replace(on_test, scores=trial.scores, plain_gain=trial.plain_gain, is_tested=True)
            for trial, on_test in zip(trials, measured, strict=True)
        ]

    def _solve(
        self, label: str, variants: Sequence[Variant], solver: Solver, *, for_score_only: bool = False
    ) -> list[Trial]:
        """Return each variant's trial. Each is run once, so a subset with bait scores exactly as it does without."""
        keys = [(variant.names, variant.checks, variant.held_fixed, solver.effort) for variant in variants]
        unsolved = {key: variant for key, variant in zip(keys, variants, strict=True) if key not in self._solved}
        if unsolved:
            logger.debug("%s: solving %d of %d variants", label, len(unsolved), len(variants))
            run = partial(
                run_trial,
                game=self.game,
                fold=self.fold,
                solver=solver,
                cost_factor=self.cost_factor,
                worse_end=self.worse_end,
                for_score_only=for_score_only,
            )
            if self.workers is None:
                trials = [run(variant) for variant in unsolved.values()]
            else:
                trials = self.workers.map(label, run, list(unsolved.values()))
            self._solved.update(zip(unsolved, trials, strict=True))
        return [self._solved[key] for key in keys]


def game_or_split(source: Game | Source, scenario: Scenario | None, **settings: Any) -> Game | Split:
    """Return a game as it is, or read a table with these `settings` of `Split.read`."""
    if isinstance(source, Game) and scenario is None:
        if any(settings.get(name) is not None for name in ("test", "date_column", "split_at")):
            raise LpgameError("A game has no rows to test on. Give the table and its Scenario in its place.")
        return source
    if isinstance(source, Game) or scenario is None:
        raise LpgameError("Give either a game alone, or a table with its Scenario. Give other arguments by name.")
    return Split.read(source, scenario, **settings)


def score_without_classifier(game: Game, criterion: str) -> float:
    """Return the expected cost or the error of having no classifier: all pass, or none does."""
    pass_all = Figures.of_rates(game, miss_rate=1.0, false_alarm_rate=0.0)
    block_all = Figures.of_rates(game, miss_rate=0.0, false_alarm_rate=1.0)
    return float(min(getattr(pass_all, criterion), getattr(block_all, criterion)))


class _BaitRounds:
    """One variant's way through the rounds. Until it `is_done`, `variant` is the next one to solve."""

    def __init__(self, game: Game, variant: Variant, without_classifier: Mistakes) -> None:
        self.figures: list[Mistakes] = []  # those that the score is the maximum of
        self._without_classifier = without_classifier
        self.gain: Money = 0.0
        self.is_done = False
        self._game = game
        self._erasing_cost: Money = 0.0  # what the adversary pays to erase the attributes that were dropped
        self._go_on_with(variant)

    def record(self, trial: Trial) -> None:
        """Take in the trial of `variant`, and set up the next round if it has bait."""
        self.figures.append(trial.scores)
        self.gain = trial.gain - self._erasing_cost
        if not trial.bait.is_used:
            self.is_done = True
        elif trial.bait.erasable:
            self._erasing_cost += sum(trial.bait.erasable.values())
            self._go_on_with(self.variant.without(trial.bait.erasable))
        else:
            self._go_on_with(self.variant.holding_fixed(trial.bait.inflated))

    def _go_on_with(self, variant: Variant) -> None:
        self.variant = variant
        if not variant.names:
            self.figures.append(self._without_classifier)
            self.gain = self._game.money_scale - self._erasing_cost
            self.is_done = True


def _score_on_fold(
    fold: Fold,
    *,
    variants: Sequence[Variant],
    noise: Mapping[str, float],
    solver: Solver,
    worse_end: bool,
    cost_factor: float,
) -> list[Trial]:
    """Solve the variants on a fold's training rows, and score them on its held-out rows."""
    evaluator = VariantEvaluator(
        fold.training.game,
        noise,
        fold,
        split=None,
        solver=solver,
        workers=None,
        worse_end=worse_end,
        cost_factor=cost_factor,
        scores_once=True,
    )
    return evaluator.score("A held-out fold", variants)


class EquilibriumValuer:
    """Values sets of the checks by the score of `select`."""

    is_paid_by_use = False

    def __init__(self, evaluator: VariantEvaluator, checks: Sequence[Check]) -> None:
        self.game = evaluator.game
        self.holds_out = bool(evaluator.split and evaluator.split.held_out)
        self.limits = _SOLVE_LIMITS
        self._evaluator = evaluator
        if len(checks) >= _MANY and len(self.game.names) >= _MANY:
            self.limits = _HASTY_LIMITS
            hasty_solver = replace(evaluator.solver, effort=_HASTE * evaluator.solver.effort)
            self._evaluator = replace(evaluator, solver=hasty_solver)

    def scores(self, sets: Sequence[Checks]) -> list[Score]:
        return [trial.score_by("expected_cost") for trial in self._trials(sets)]

    def held_out(self, sets: Sequence[Checks]) -> list[Score]:
        trials = self._evaluator.held_out(self._variants(sets), self._trials(sets))
        return [trial.score_by("expected_cost") for trial in trials]

    def _trials(self, sets: Sequence[Checks]) -> list[Trial]:
        """The evaluator remembers its solves, so a set that was tried before takes no time."""
        return self._evaluator.score("Sets of checks", self._variants(sets))

    def _variants(self, sets: Sequence[Checks]) -> list[Variant]:
        return [Variant(self.game.names, checks=checks) for checks in sets]
