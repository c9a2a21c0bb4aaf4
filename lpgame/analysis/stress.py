"""Costs are guesses: does the advice survive when they are all much lower or much higher?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from lpgame.analysis.checks import Check
from lpgame.analysis.selection import Selection
from lpgame.analysis.trials import Judge, Variant
from lpgame.analysis.verification import best_plan
from lpgame.model.errors import LpgameError, check_number

COST_FACTORS = (0.1, 1.0, 10.0)
_USEFUL = 0.99  # a subset counts as chosen only below this share of the cost without a classifier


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


def stress_test(judge: Judge, checks: Sequence[Check], budget: float | None, factors: Sequence[float]) -> Stress:
    """The equilibrium, a forward selection and the plan, at each factor on all costs of faking."""
    runs = []
    for factor in factors:
        scaled = replace(judge, factor=factor, worse_end=False)
        figures = scaled.trials(f"All costs × {factor:g}", [Variant(judge.game.names)])[0].figures
        selection = Selection(replace(scaled, worse_end=True), None, "expected_cost")
        best = selection.run("forward").iloc[0]
        selected = best["attributes"] if best["score"] < _USEFUL * selection.score_without_classifier else ()
        bought = best_plan(scaled, checks, budget).checks if checks else ()
        run = {name: figures[name] for name in ("expected_cost", "error", "gain", "basis")}
        runs.append({"factor": factor, **run, "selected": selected, "checks": bought})

    def verdicts(names: Iterable[str], column: str) -> dict[str, str]:
        counts = {name: sum(name in run[column] for run in runs) for name in names}
        return {name: {0: "drop", len(runs): "keep"}.get(count, "depends") for name, count in counts.items()}

    return Stress(
        pd.DataFrame(runs),
        verdicts(judge.game.names, "selected"),
        verdicts((each.name for each in checks), "checks"),
    )
