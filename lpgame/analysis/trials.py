"""Tries variants of a game, by the model or on rows. Selection and planning both search through this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lpgame.analysis.checks import Check
from lpgame.analysis.figures import on_rows
from lpgame.analysis.parallel import Workers
from lpgame.analysis.study import Stage, Study, prepare
from lpgame.equilibrium.solve import Solver
from lpgame.equilibrium.worst_case import worst_case
from lpgame.model.errors import LpgameError
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.results import Evaluation
from lpgame.model.strategy import Move
from lpgame.tables.reading import Source
from lpgame.tables.scenario import Scenario

CRITERIA = ("expected_cost", "error")
MODEL, TRAINING, HELD_OUT = "model", "training rows", "held-out rows"


@dataclass(frozen=True, eq=False)
class Variant:
    """The game with these checks bought, and then only these attributes kept."""

    names: tuple[str, ...]
    checks: tuple[Check, ...] = ()
    hint: Mapping[str, Move] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Trial:
    figures: dict[str, Any]
    moves: Mapping[str, Move]


@dataclass(frozen=True, eq=False)
class Judge:
    """`worse_end` takes the figures of the worst of the strategies that tie. `factor` scales all costs."""

    subject: Game | Study
    solver: Solver
    workers: Workers
    folds: int
    worse_end: bool
    factor: float = 1.0

    @property
    def game(self) -> Game:
        return self.subject if isinstance(self.subject, Game) else self.subject.fit.game

    @cached_property
    def stages(self) -> list[Stage]:
        return [] if isinstance(self.subject, Game) else self.subject.folds(self.folds)

    def trials(self, label: str, variants: Sequence[Variant], effort: float | None = None) -> list[Trial]:
        """On the rows that the game was fitted to, if there are any."""
        solver = self.solver if effort is None else replace(self.solver, effort=effort)
        ground = self.subject if isinstance(self.subject, Game) else self.subject.training
        return self.workers.map(label, partial(_trial, solver, self.worse_end, self.factor, ground), variants)

    def held_out(self, variants: Sequence[Variant]) -> list[dict[str, Any]]:
        """The row-based figures of each variant again, as means over the folds, with their spread."""
        tasks = [(stage, replace(variant, hint={})) for stage in self.stages for variant in variants]
        trials = self.workers.map("Held-out folds", partial(_paired, self.solver, self.worse_end, self.factor), tasks)
        summaries = []
        for first in range(len(variants) if self.stages else 0):
            folds = [trial.figures for trial in trials[first :: len(variants)]]
            names = [prefix + criterion for prefix in ("", "initial_", "worst_") for criterion in CRITERIA]
            summary: dict[str, Any] = {name: float(np.mean([fold[name] for fold in folds])) for name in names}
            summary |= {f"{name}_sd": float(np.std([fold[name] for fold in folds], ddof=1)) for name in CRITERIA}
            summaries.append(summary | {"basis": HELD_OUT})
        return summaries


def subject_of(source: Game | Source, scenario: Scenario | None, seed: int) -> Game | Study:
    if isinstance(source, Game) != (scenario is None):
        raise LpgameError("Give either a game alone, or a table with its Scenario. Give other arguments by name.")
    return source if isinstance(source, Game) else prepare(source, scenario, seed)  # type: ignore[arg-type]


def _paired(solver: Solver, worse_end: bool, factor: float, task: tuple[Stage, Variant]) -> Trial:
    return _trial(solver, worse_end, factor, *task)


def _trial(solver: Solver, worse_end: bool, factor: float, ground: Game | Stage, variant: Variant) -> Trial:
    game, binnings = (ground, {}) if isinstance(ground, Game) else (ground.fit.game, ground.fit.binnings)
    for check in variant.checks:
        game = check.applied(game, binnings)
    game = game.subset(variant.names)
    game = game if factor == 1 else game.scaled(factor)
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
    return Trial(figures, dict(zip(game.names, result.strategy, strict=True)))
