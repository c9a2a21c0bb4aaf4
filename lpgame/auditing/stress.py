"""Costs are guesses: does the advice survive when they are all much lower or much higher?"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from lpgame.auditing.plan import Plan, best_plan
from lpgame.game.selection.scoring import VariantEvaluator, score_without_classifier
from lpgame.game.selection.selection import LEAST_SAVING
from lpgame.game.selection.subset_search import SubsetSearch
from lpgame.game.selection.variants import Variant
from lpgame.model.errors import LpgameError, check_number
from lpgame.tables.checks import Check

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Stress:
    """The advice at several factors on all costs of faking.

    Attributes
    ----------
    runs : DataFrame
        A row for each `factor`: the equilibrium's `expected_cost`, `error` and `gain`, their `basis`, the attributes
        `selected` and the `checks` bought.
    attributes : mapping of str to str
        A verdict on each attribute: "keep" if it is chosen at every factor, "drop" if at none, and else "depends".
    checks : mapping of str to str
        The same verdict on each check.
    """

    runs: pd.DataFrame
    attributes: Mapping[str, str]
    checks: Mapping[str, str]


def checked_factors(factors: Iterable[float]) -> list[float]:
    """Return the distinct factors in rising order, and refuse an empty list."""
    listed = sorted({check_number("A cost factor", factor) for factor in factors})
    if not listed:
        raise LpgameError("There are no cost factors. Give some, such as 0.1, 1 and 10.")
    return listed


def stress_test(
    evaluator: VariantEvaluator, checks: Sequence[Check], plan: Plan | None, factors: Sequence[float]
) -> Stress:
    """Find the equilibrium, a forward selection and the plan at each factor, without folds.

    `plan` is the one at the costs as given, or None if there are no checks.
    """
    names = evaluator.game.names
    runs = []
    for factor in factors:
        logger.info("Testing the advice at %g times the costs", factor)
        scaled = replace(evaluator, split=None, cost_factor=factor)
        trial = scaled.unscored(f"All costs × {factor:g}", Variant(names))
        bought = _checks_bought(scaled, checks, plan)
        runs.append(
            {
                "factor": factor,
                "expected_cost": trial.equilibrium.expected_cost,
                "error": trial.equilibrium.error,
                "gain": trial.gain,
                "basis": trial.basis,
                "selected": _attributes_selected(scaled),
                "checks": bought,
            }
        )
    table = pd.DataFrame(runs)
    return Stress(
        runs=table,
        attributes={name: _verdict(name, table["selected"]) for name in names},
        checks={check.name: _verdict(check.name, table["checks"]) for check in checks},
    )


def _checks_bought(evaluator: VariantEvaluator, checks: Sequence[Check], plan: Plan | None) -> tuple[str, ...]:
    if plan is None:
        return ()
    if evaluator.cost_factor == 1:
        return plan.checks
    return best_plan(evaluator, checks, plan.budget).checks


def _attributes_selected(evaluator: VariantEvaluator) -> tuple[str, ...]:
    """Return what forward selection chooses, or nothing if that is hardly better than having no classifier."""
    game = evaluator.game
    # Noise, and what everyone can fake for nothing, cannot lower a score. Leaving them out saves their solves.
    lasting = [each.name for each in game.attributes if not each.is_free or game.strategic_share < 1]
    candidates = [name for name in lasting if name not in evaluator.noise]
    if not candidates:
        return ()
    best = SubsetSearch(replace(evaluator, worse_end=True), among=candidates).run("forward").iloc[0]
    if best["score"] < (1 - LEAST_SAVING) * score_without_classifier(game, "expected_cost"):
        return tuple(best["attributes"])
    return ()


def _verdict(name: str, choices: Iterable[tuple[str, ...]]) -> str:
    is_chosen = [name in choice for choice in choices]
    if all(is_chosen):
        return "keep"
    return "depends" if any(is_chosen) else "drop"
