"""Costs are guesses: does the advice survive when they are all much lower or much higher?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from lpgame.decisions.checks import Check
from lpgame.decisions.selection import LEAST_SAVING, Selection
from lpgame.decisions.variants import Variant, VariantEvaluator
from lpgame.decisions.verification import Plan, best_plan
from lpgame.model.errors import LpgameError, check_number

COST_FACTORS = (0.1, 1.0, 10.0)


@dataclass(frozen=True, eq=False)
class Stress:
    """`runs` has a row for each factor. A verdict is "keep" or "drop" if all factors agree, else "depends"."""

    runs: pd.DataFrame
    attributes: Mapping[str, str]
    checks: Mapping[str, str]


def checked_factors(factors: Iterable[float]) -> list[float]:
    if not (listed := sorted({check_number("A cost factor", factor) for factor in factors})):
        raise LpgameError("There are no cost factors. Give some, such as 0.1, 1 and 10.")
    return listed


def stress_test(
    judge: VariantEvaluator, checks: Sequence[Check], plan: Plan | None, factors: Sequence[float]
) -> Stress:
    """The equilibrium, a forward selection and the plan, at each factor on all costs of faking.

    `plan` is the one at the costs as given.
    """
    runs = []
    for factor in factors:
        scaled = replace(judge, factor=factor, worse_end=False)
        figures = scaled.figures(f"All costs × {factor:g}", Variant(judge.game.names))
        bought = (plan if factor == 1 else best_plan(scaled, checks, plan.budget)).checks if plan else ()
        run = {name: figures[name] for name in ("expected_cost", "error", "gain", "basis")}
        runs.append({"factor": factor, **run, "selected": _selected(scaled), "checks": bought})

    def verdicts(names: Iterable[str], column: str) -> dict[str, str]:
        counts = {name: sum(name in run[column] for run in runs) for name in names}
        return {name: {0: "drop", len(runs): "keep"}.get(count, "depends") for name, count in counts.items()}

    return Stress(
        pd.DataFrame(runs),
        verdicts(judge.game.names, "selected"),
        verdicts((each.name for each in checks), "checks"),
    )


def _selected(judge: VariantEvaluator) -> tuple[str, ...]:
    """Noise, and what everyone can fake for nothing, cannot lower a score. Leaving them out saves their solves."""
    game = judge.game
    lasting = [each.name for each in game.attributes if not each.is_free or game.strategic_share < 1]
    candidates = [name for name in lasting if name not in judge.noise]
    if not candidates:
        return ()
    selection = Selection(replace(judge, worse_end=True), None, "expected_cost", among=candidates)
    best = selection.run("forward").iloc[0]
    return tuple(best["attributes"]) if best["score"] < (1 - LEAST_SAVING) * selection.score_without_classifier else ()
