"""Tries variants of a game, by the model or on rows. Selection and planning both search through this."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from lpgame.decisions.bait import Bait, find_bait
from lpgame.decisions.checks import Check
from lpgame.decisions.noise import find_noise
from lpgame.equilibrium.solve import Solver
from lpgame.equilibrium.worst_case import worst_case
from lpgame.model.costs import fixed
from lpgame.model.errors import LpgameError
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.results import Evaluation
from lpgame.model.strategy import Move
from lpgame.runtime.workers import Workers
from lpgame.scorecards.coordinated import on_rows
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Fold, Study, prepare

CRITERIA = ("expected_cost", "error")
MODEL, TRAINING, HELD_OUT = "model", "training rows", "held-out rows"


@dataclass(frozen=True, eq=False)
class Variant:
    """The game with these checks bought, only these attributes kept, and no moves allowed on the `held` ones."""

    names: tuple[str, ...]
    checks: tuple[Check, ...] = ()
    hint: Mapping[str, Move] = field(default_factory=dict)
    held: frozenset[str] = frozenset()

    def without(self, names: Collection[str]) -> "Variant":
        kept = tuple(name for name in self.names if name not in names)
        checks = tuple(check for check in self.checks if not check.attributes.keys().isdisjoint(kept))
        return replace(self, names=kept, checks=checks)

    def holding(self, names: frozenset[str]) -> "Variant":
        hint = {name: move for name, move in self.hint.items() if name not in names}
        return replace(self, hint=hint, held=self.held | names)


@dataclass(frozen=True, eq=False)
class Trial:
    """`today` has the initial figure, by criterion, of the attributes that are not erasable."""

    figures: dict[str, Any]
    moves: Mapping[str, Move]
    bait: Bait
    today: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class ScoredTrial:
    """A variant's true `figures` and, with no credit for noise or bait, its `scores` by criterion and the `gain`."""

    figures: dict[str, Any]
    moves: Mapping[str, Move]
    scores: Mapping[str, float]
    gain: float


_Task: TypeAlias = tuple[Game | Fold, Variant]


@dataclass(frozen=True, eq=False)
class VariantEvaluator:
    """`worse_end` takes the figures of the worst of the strategies that tie. `factor` scales all costs."""

    subject: Game | Study
    solver: Solver
    workers: Workers
    folds: int
    worse_end: bool
    factor: float = 1.0
    _solved: dict[Hashable, Trial] = field(default_factory=dict, init=False, repr=False)

    @property
    def game(self) -> Game:
        return self.subject if isinstance(self.subject, Game) else self.subject.fit.game

    @cached_property
    def stages(self) -> list[Fold]:
        return [] if isinstance(self.subject, Game) else self.subject.folds(self.folds)

    @cached_property
    def noise(self) -> dict[str, float]:
        """The attributes that carry no information, with their p-values."""
        return find_noise(self.game)

    def without_classifier(self, criterion: str) -> float:
        """The expected cost or the error of treating everyone alike, in the better way."""
        figure = getattr(self.game, criterion)
        return float(min(figure(1.0, 0.0), figure(0.0, 1.0)))

    def figures(self, label: str, variant: Variant) -> dict[str, Any]:
        """The figures of `trials`, without the work of a score."""
        return self._solve(label, [(self._training, variant)], self.solver)[0].figures

    def trials(self, label: str, variants: Sequence[Variant], effort: float | None = None) -> list[ScoredTrial]:
        """On the rows that the game was fitted to, if there are any."""
        solver = self.solver if effort is None else replace(self.solver, effort=effort)
        return self._score(label, [(self._training, variant) for variant in variants], solver)

    def held_out(self, variants: Sequence[Variant], trials: Sequence[ScoredTrial]) -> list[ScoredTrial]:
        """The variants' trials with their scores and row-based figures as means over the folds, if there are any."""
        if not self.stages:
            return list(trials)
        tasks = [(stage, replace(variant, hint={})) for stage in self.stages for variant in variants]
        by_fold = self._score("Held-out folds", tasks, self.solver)
        return [_over_folds(trial, by_fold[first :: len(variants)]) for first, trial in enumerate(trials)]

    @property
    def _training(self) -> Game | Fold:
        return self.subject if isinstance(self.subject, Game) else self.subject.training

    def _score(self, label: str, tasks: Sequence[_Task], solver: Solver) -> list[ScoredTrial]:
        """The one rule by which subsets and checks are valued.

        Noise is left out. While the equilibrium has bait, the game is solved again without its erasable attributes or,
        if it has none, with the inflated ones held. The score is the worst figure met, today's or an equilibrium's.
        """
        trials = self._solve(label, tasks, solver)
        scores = [dict.fromkeys(CRITERIA, 0.0) for _ in tasks]
        gains, erasing_costs = [0.0] * len(tasks), [0.0] * len(tasks)
        pending = {at: (ground, variant.without(self.noise)) for at, (ground, variant) in enumerate(tasks)}
        while pending:
            for at in [at for at, (_, variant) in pending.items() if not variant.names]:
                scores[at] = {name: max(scores[at][name], self.without_classifier(name)) for name in CRITERIA}
                gains[at] = self.game.money_scale - erasing_costs[at]
                del pending[at]
            solved = self._solve(f"{label}, without bait", list(pending.values()), solver)
            for at, trial in zip(list(pending), solved, strict=True):
                ground, variant = pending.pop(at)
                for name in CRITERIA:
                    scores[at][name] = max(scores[at][name], trial.figures[name], trial.today[name])
                gains[at] = trial.figures["gain"] - erasing_costs[at]
                if trial.bait.is_used and trial.bait.erasable:
                    erasing_costs[at] += sum(trial.bait.erasable.values())
                    pending[at] = ground, variant.without(trial.bait.erasable)
                elif trial.bait.is_used:
                    pending[at] = ground, variant.holding(trial.bait.inflated)
        return [ScoredTrial(trial.figures, trial.moves, scores[at], gains[at]) for at, trial in enumerate(trials)]

    def _solve(self, label: str, tasks: Sequence[_Task], solver: Solver) -> list[Trial]:
        """Each game is solved once, so a subset with bait scores exactly as the same subset without it."""
        keys = [(ground, each.names, each.checks, each.held, solver.effort) for ground, each in tasks]
        new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in self._solved}
        if new:
            solved = self.workers.map(label, partial(_paired, solver, self.worse_end, self.factor), list(new.values()))
            self._solved.update(zip(new, solved, strict=True))
        return [self._solved[key] for key in keys]


def _over_folds(trial: ScoredTrial, folds: Sequence[ScoredTrial]) -> ScoredTrial:
    names = [prefix + criterion for prefix in ("", "initial_", "worst_") for criterion in CRITERIA]
    means = {name: float(np.mean([fold.figures[name] for fold in folds])) for name in names}
    spreads = {f"{name}_sd": float(np.std([fold.figures[name] for fold in folds], ddof=1)) for name in CRITERIA}
    scores = {name: float(np.mean([fold.scores[name] for fold in folds])) for name in CRITERIA}
    return replace(trial, figures=trial.figures | means | spreads | {"basis": HELD_OUT}, scores=scores)


def subject_of(source: Game | Source, scenario: Scenario | None, seed: int) -> Game | Study:
    if isinstance(source, Game) != (scenario is None):
        raise LpgameError("Give either a game alone, or a table with its Scenario. Give other arguments by name.")
    return source if isinstance(source, Game) else prepare(source, scenario, seed)  # type: ignore[arg-type]


def _paired(solver: Solver, worse_end: bool, factor: float, task: _Task) -> Trial:
    return _trial(solver, worse_end, factor, *task)


def _trial(solver: Solver, worse_end: bool, factor: float, ground: Game | Fold, variant: Variant) -> Trial:
    game, binnings = (ground, {}) if isinstance(ground, Game) else (ground.fit.game, ground.fit.binnings)
    for check in variant.checks:
        game = check.applied(game, binnings)
    game = game.subset(variant.names)
    game = game if factor == 1 else game.scaled(factor)
    game = game.with_costs({name: fixed() for name in game.names if name in variant.held})
    result = solver.solve(game, variant.hint)
    tied: list[Evaluation] = [result, *result.rivals] if worse_end else [result]
    states = {"": tied, "initial_": [evaluate(game)], "worst_": [worst_case(game, result)]}

    figures: dict[str, Any] = {}
    for prefix, evaluations in states.items():
        scored = (
            evaluations if isinstance(ground, Game) else [on_rows(each, ground, solver.seed) for each in evaluations]
        )
        figures |= {prefix + name: max(getattr(each, name) for each in scored) for name in CRITERIA}
    if (costliest := max(("worst_", "", "initial_"), key=lambda prefix: figures[prefix + "expected_cost"])) != "worst_":
        figures |= {f"worst_{name}": figures[costliest + name] for name in CRITERIA}
    figures |= {"gain": result.gain, "gain_bound": result.gain_bound, "status": result.status}
    if isinstance(ground, Game):
        figures["basis"] = MODEL
    else:
        figures |= {f"model_{name}": max(getattr(each, name) for each in tied) for name in CRITERIA}
        figures |= {f"{name}_sd": np.nan for name in CRITERIA} | {"basis": TRAINING}

    bait = find_bait(result)
    today = {name: figures[f"initial_{name}"] for name in CRITERIA}
    lasting = [name for name in game.names if name not in bait.erasable]
    if bait.erasable and lasting:
        # Correlated columns can do harm today, so the erasable ones could make today's figure too high a floor.
        initial = evaluate(game.subset(lasting))
        measured = initial if isinstance(ground, Game) else on_rows(initial, ground, solver.seed)
        today = {name: getattr(measured, name) for name in CRITERIA}
    return Trial(figures, dict(zip(game.names, result.strategy, strict=True)), bait, today)
