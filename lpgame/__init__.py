"""Predicts where a classifier and the people who game it settle. docs/api.md lists the names by topic."""

import importlib
from typing import TYPE_CHECKING, Any

# The public names, by module. Each is loaded on first use, so that a program pays only for what it needs:
# scoring with a card loads no solver, no compiler and no plotting library.
_PUBLIC = {
    "game.bernoulli": ["bernoulli"],
    "game.continuous.discretize": ["discretize"],
    "game.continuous.transforms": ["Transform", "scaling", "shift"],
    "auditing.audit": ["Audit", "audit"],
    "scorecards.cards.card": ["Scorecard"],
    "scorecards.cards.score_file": ["score_file"],
    "game.selection.risk": ["risk"],
    "game.selection.selection": ["select"],
    "game.selection.thresholds": ["cost_thresholds"],
    "auditing.plan": ["Plan", "plan_verification"],
    "game.annealing.anneal": ["anneal"],
    "game.annealing.cooling": ["Schedule"],
    "game.solve": ["solve"],
    "game.worst_case": ["worst_case"],
    "estimators.hardened": ["HardenedScorecard"],
    "estimators.naive_bayes": ["EquilibriumNB"],
    "estimators.selector": ["EquilibriumSelector"],
    "scorecards.advice.comparison": ["Comparison"],
    "scorecards.advice.hardening": ["compare_rules", "fit_scorecard"],
    "scorecards.monitor.monitor": ["Monitoring", "monitor"],
    "scorecards.monitor.periods": ["Period"],
    "scorecards.advice.validation": ["Validation"],
    "scorecards.attack.frozen": ["FrozenAttack", "frozen_attack"],
    "scorecards.fit.program.program": ["CardProgram", "CardSolution", "formulate_card"],
    "scorecards.fit.bound.certificate": ["CostBound", "cost_bound"],
    "scorecards.attack.retraining": ["retraining"],
    "game.formulate": ["formulate"],
    "game.milp.program": ["Program"],
    "game.whole.program": ["WholeProgram"],
    "model.attribute": ["Attribute"],
    "model.costs": ["Cost", "cost_matrix", "fixed", "flat", "free", "per_level", "per_unit"],
    "model.errors": ["LpgameError", "SolverError"],
    "model.evaluator": ["evaluate"],
    "model.game": ["Game"],
    "model.results": ["Evaluation", "Result", "Status"],
    "report.data": ["audit_data"],
    "report.export": ["export_programs"],
    "report.html": ["write_report"],
    "report.plots": [
        "plot_flows",
        "plot_ranks",
        "plot_retraining",
        "plot_rules",
        "plot_shares",
        "plot_states",
        "plot_thresholds",
    ],
    "report.progress": ["ProgressBar"],
    "report.saved": ["read_audit"],
    "report.text": ["audit_text"],
    "game.continuous.box_bounds": ["box_bounds"],
    "game.continuous.gaussian": ["GaussianGame"],
    "game.continuous.sampled": ["SampledGame"],
    "tables.build": ["bin_table", "build_game"],
    "tables.checks": ["Check"],
    "tables.counts": ["game_from_counts"],
    "tables.scenario": ["Scenario"],
    "tables.sql": ["counts_sql"],
    "tables.starter": ["starter_scenario"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)

if TYPE_CHECKING:  # type checkers and editors cannot read the table; tests/test_layout.py keeps the two alike
    from lpgame.auditing.audit import Audit as Audit
    from lpgame.auditing.audit import audit as audit
    from lpgame.auditing.plan import Plan as Plan
    from lpgame.auditing.plan import plan_verification as plan_verification
    from lpgame.estimators.hardened import HardenedScorecard as HardenedScorecard
    from lpgame.estimators.naive_bayes import EquilibriumNB as EquilibriumNB
    from lpgame.estimators.selector import EquilibriumSelector as EquilibriumSelector
    from lpgame.game.annealing.anneal import anneal as anneal
    from lpgame.game.annealing.cooling import Schedule as Schedule
    from lpgame.game.bernoulli import bernoulli as bernoulli
    from lpgame.game.continuous.box_bounds import box_bounds as box_bounds
    from lpgame.game.continuous.discretize import discretize as discretize
    from lpgame.game.continuous.gaussian import GaussianGame as GaussianGame
    from lpgame.game.continuous.sampled import SampledGame as SampledGame
    from lpgame.game.continuous.transforms import Transform as Transform
    from lpgame.game.continuous.transforms import scaling as scaling
    from lpgame.game.continuous.transforms import shift as shift
    from lpgame.game.formulate import formulate as formulate
    from lpgame.game.milp.program import Program as Program
    from lpgame.game.selection.risk import risk as risk
    from lpgame.game.selection.selection import select as select
    from lpgame.game.selection.thresholds import cost_thresholds as cost_thresholds
    from lpgame.game.solve import solve as solve
    from lpgame.game.whole.program import WholeProgram as WholeProgram
    from lpgame.game.worst_case import worst_case as worst_case
    from lpgame.model.attribute import Attribute as Attribute
    from lpgame.model.costs import Cost as Cost
    from lpgame.model.costs import cost_matrix as cost_matrix
    from lpgame.model.costs import fixed as fixed
    from lpgame.model.costs import flat as flat
    from lpgame.model.costs import free as free
    from lpgame.model.costs import per_level as per_level
    from lpgame.model.costs import per_unit as per_unit
    from lpgame.model.errors import LpgameError as LpgameError
    from lpgame.model.errors import SolverError as SolverError
    from lpgame.model.evaluator import evaluate as evaluate
    from lpgame.model.game import Game as Game
    from lpgame.model.results import Evaluation as Evaluation
    from lpgame.model.results import Result as Result
    from lpgame.model.results import Status as Status
    from lpgame.report.data import audit_data as audit_data
    from lpgame.report.export import export_programs as export_programs
    from lpgame.report.html import write_report as write_report
    from lpgame.report.plots import plot_flows as plot_flows
    from lpgame.report.plots import plot_ranks as plot_ranks
    from lpgame.report.plots import plot_retraining as plot_retraining
    from lpgame.report.plots import plot_rules as plot_rules
    from lpgame.report.plots import plot_shares as plot_shares
    from lpgame.report.plots import plot_states as plot_states
    from lpgame.report.plots import plot_thresholds as plot_thresholds
    from lpgame.report.progress import ProgressBar as ProgressBar
    from lpgame.report.saved import read_audit as read_audit
    from lpgame.report.text import audit_text as audit_text
    from lpgame.scorecards.advice.comparison import Comparison as Comparison
    from lpgame.scorecards.advice.hardening import compare_rules as compare_rules
    from lpgame.scorecards.advice.hardening import fit_scorecard as fit_scorecard
    from lpgame.scorecards.advice.validation import Validation as Validation
    from lpgame.scorecards.attack.frozen import FrozenAttack as FrozenAttack
    from lpgame.scorecards.attack.frozen import frozen_attack as frozen_attack
    from lpgame.scorecards.attack.retraining import retraining as retraining
    from lpgame.scorecards.cards.card import Scorecard as Scorecard
    from lpgame.scorecards.cards.score_file import score_file as score_file
    from lpgame.scorecards.fit.bound.certificate import CostBound as CostBound
    from lpgame.scorecards.fit.bound.certificate import cost_bound as cost_bound
    from lpgame.scorecards.fit.program.program import CardProgram as CardProgram
    from lpgame.scorecards.fit.program.program import CardSolution as CardSolution
    from lpgame.scorecards.fit.program.program import formulate_card as formulate_card
    from lpgame.scorecards.monitor.monitor import Monitoring as Monitoring
    from lpgame.scorecards.monitor.monitor import monitor as monitor
    from lpgame.scorecards.monitor.periods import Period as Period
    from lpgame.tables.build import bin_table as bin_table
    from lpgame.tables.build import build_game as build_game
    from lpgame.tables.checks import Check as Check
    from lpgame.tables.counts import game_from_counts as game_from_counts
    from lpgame.tables.scenario import Scenario as Scenario
    from lpgame.tables.sql import counts_sql as counts_sql
    from lpgame.tables.starter import starter_scenario as starter_scenario


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'lpgame' has no attribute {name!r}")
    public = getattr(importlib.import_module(f"lpgame.{_MODULE_OF[name]}"), name)
    globals()[name] = public  # so that Python finds it by itself from now on
    return public


def __dir__() -> list[str]:
    return __all__
