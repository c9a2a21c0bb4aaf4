"""Predicts where a classifier and the people who game it settle. docs/api.md describes each name."""

import importlib
from typing import TYPE_CHECKING, Any

from lpgame.adapters.bernoulli import bernoulli
from lpgame.adapters.continuous import discretize
from lpgame.adapters.transforms import Transform, scaling, shift
from lpgame.auditing.audit import Audit, audit
from lpgame.cards.card import Scorecard
from lpgame.decisions.checks import Check
from lpgame.decisions.risk import risk
from lpgame.decisions.selection import select
from lpgame.decisions.thresholds import cost_thresholds
from lpgame.decisions.verification import Plan, plan_verification
from lpgame.equilibrium.annealing.anneal import anneal
from lpgame.equilibrium.annealing.cooling import Schedule
from lpgame.equilibrium.solve import solve
from lpgame.equilibrium.worst_case import worst_case
from lpgame.individuals.attack import FrozenAttack, frozen_attack
from lpgame.individuals.fitting.hardened import fit_scorecard
from lpgame.individuals.retraining import retraining
from lpgame.milp.program import Program, formulate
from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost, cost_matrix, fixed, flat, free, per_level, per_unit
from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.results import Evaluation, Result, Status
from lpgame.report import notebook  # noqa: F401 - it registers the displays
from lpgame.report.data import audit_data
from lpgame.report.export import export_programs
from lpgame.report.progress import ProgressBar
from lpgame.report.saved import read_audit
from lpgame.report.text import audit_text
from lpgame.simulation.box_bounds import box_bounds
from lpgame.tables.build import bin_table, build_game
from lpgame.tables.counts import game_from_counts
from lpgame.tables.scenario import Scenario
from lpgame.tables.sql import counts_sql
from lpgame.tables.starter import starter_scenario

if TYPE_CHECKING:
    from lpgame.estimators.hardened import HardenedScorecard
    from lpgame.estimators.naive_bayes import EquilibriumNB
    from lpgame.estimators.selector import EquilibriumSelector
    from lpgame.report.html import write_report
    from lpgame.report.plots import (
        plot_flows,
        plot_ranks,
        plot_retraining,
        plot_rules,
        plot_shares,
        plot_states,
        plot_thresholds,
    )
    from lpgame.simulation.gaussian import GaussianGame
    from lpgame.simulation.sampled import SampledGame

# These rest on scikit-learn, matplotlib or scipy.stats, which are slow to import.
_ON_FIRST_USE = {
    "estimators.hardened": ("HardenedScorecard",),
    "estimators.naive_bayes": ("EquilibriumNB",),
    "estimators.selector": ("EquilibriumSelector",),
    "report.html": ("write_report",),
    "report.plots": (
        "plot_flows",
        "plot_ranks",
        "plot_retraining",
        "plot_rules",
        "plot_shares",
        "plot_states",
        "plot_thresholds",
    ),
    "simulation.gaussian": ("GaussianGame",),
    "simulation.sampled": ("SampledGame",),
}

__all__ = [
    "Attribute",
    "Audit",
    "Check",
    "Cost",
    "EquilibriumNB",
    "EquilibriumSelector",
    "Evaluation",
    "FrozenAttack",
    "Game",
    "GaussianGame",
    "HardenedScorecard",
    "LpgameError",
    "Plan",
    "Program",
    "ProgressBar",
    "Result",
    "SampledGame",
    "Scenario",
    "Schedule",
    "Scorecard",
    "SolverError",
    "Status",
    "Transform",
    "anneal",
    "audit",
    "audit_data",
    "audit_text",
    "bernoulli",
    "bin_table",
    "box_bounds",
    "build_game",
    "cost_matrix",
    "cost_thresholds",
    "counts_sql",
    "discretize",
    "evaluate",
    "export_programs",
    "fit_scorecard",
    "fixed",
    "flat",
    "formulate",
    "free",
    "frozen_attack",
    "game_from_counts",
    "per_level",
    "per_unit",
    "plan_verification",
    "plot_flows",
    "plot_ranks",
    "plot_retraining",
    "plot_rules",
    "plot_shares",
    "plot_states",
    "plot_thresholds",
    "read_audit",
    "retraining",
    "risk",
    "scaling",
    "select",
    "shift",
    "solve",
    "starter_scenario",
    "worst_case",
    "write_report",
]


def __getattr__(name: str) -> Any:
    for module, names in _ON_FIRST_USE.items():
        if name in names:
            return getattr(importlib.import_module(f"lpgame.{module}"), name)
    raise AttributeError(f"module 'lpgame' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
