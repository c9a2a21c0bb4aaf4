"""Results as plain data for JSON. It holds no timings or folders, so equal input gives equal output."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from importlib.metadata import version
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from lpgame.auditing.advice import Advice
from lpgame.auditing.audit import Audit
from lpgame.auditing.individuals import RULES
from lpgame.auditing.paper import STATES
from lpgame.evidence.paired import Lead, standard_deviation
from lpgame.model.results import FIGURE_NAMES, Evaluation, Figures
from lpgame.model.strategy import observed_shares
from lpgame.report import findings
from lpgame.report.answers import answers
from lpgame.report.saved import FORMAT_VERSION
from lpgame.report.wording import DEFAULT_TITLE, Data
from lpgame.scorecards.advice.comparison import Headroom, Record
from lpgame.scorecards.advice.validation import Validation
from lpgame.scorecards.attack.frozen import FrozenAttack
from lpgame.scorecards.attack.scores import NAIVE_BAYES
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.fit.settings import COST_FACTORS
from lpgame.tables.columns.book import money_means
from lpgame.tables.scenario import Scenario

_MOST_ATTRIBUTES = 30  # with charts of their own
_MOST_LEVELS = 25  # in one bar chart
_MOST_FLOW_LEVELS = 12  # a wider heat map does not fit a phone
_DIGITS = 6  # of a share: far finer than a chart shows, and it keeps the JSON short


def audit_data(audit: Audit, *, plan: bool = False) -> dict[str, Any]:
    """Give an audit as plain data, as `lpgame audit --json` prints it.

    Parameters
    ----------
    audit : Audit
        The result of `audit`.
    plan : bool, default False
        Whether to give `Audit.plan`, which may have to be found first. An audit with a stress test always gives it.

    Returns
    -------
    dict
        Built-in types only, with None for what is not a finite number. docs/audit.md lists the keys.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> audit = lg.audit(LOANS, scenario, folds=0)
    >>> lg.audit_data(audit)["rows"]
    {'good': 9340, 'bad': 517, 'left_out': 0}
    """
    game, result = audit.game, audit.equilibrium
    stress = audit.stress
    found_plan = audit.plan if plan or stress else None
    search = _fields(result, "gain_bound", "status", "method", "error_range", "expected_cost_range", "ties")
    scenario, individuals = audit.scenario, audit.individuals
    settings = {"approval_rate": audit.approval_rate, "good_strategic_share": scenario.good_strategic_share}
    figures = {
        "rows": audit.rows.totals,
        "initial": _model(audit.initial),
        "equilibrium": _model(result) | search | {"check": result.check and asdict(result.check)},
        "worst_case": _model(audit.worst_case),
        "holdout": _holdout(audit),
        "attributes": [asdict(each) | {"cost": _cost_in_words(scenario, each.name)} for each in audit.attributes],
        "frozen": frozen_data(audit.frozen),
        "individuals": {rule: _rule(getattr(individuals, rule)) for rule in RULES},
        "no_classifier": {
            "expected_cost": individuals.no_classifier.expected_cost,
            "approves": game.approves_without_classifier,
        },
        **headroom_data(audit.headroom),
        "advice": _advice(audit.advice),
        "ranking": audit.ranking,
        "test_rows": audit.test_rows,
        "test_bad_share": audit.test_bad_share,
        "repeated_test_rows": [str(row) for row in audit.repeated_test_rows],
        "stability": audit.stability,
        "money_means": money_means(audit.scenario, game),
        "pass_everyone": asdict(Figures.of_rates(game, miss_rate=1.0, false_alarm_rate=0.0)) | {"auc": 0.5},
        "training": {state: asdict(figures) for state, figures in audit.training.items()},
        "settings": _fields(game, "bad_share") | game.stake_arguments | settings,
        "dependent_pairs": audit.dependent_pairs,
        "settled_apart": audit.settled_apart,
        "placeholders": audit.placeholders,
        "plan": found_plan
        and _fields(
            found_plan,
            "against",
            "checks",
            "price",
            "expected_cost",
            "error",
            "budget",
            "basis",
            "is_exhaustive",
            "curve",
        ),
        "stress": stress and _fields(stress, "runs", "attributes", "checks"),
        "details": _details(audit),
        "format_version": FORMAT_VERSION,
        "about": _about(audit),
    }
    data = dict(plain(figures))
    first_screen = answers(data, audit.hints)
    return data | {
        "answers": first_screen,
        "verdict": [each["answer"] for each in first_screen],
        "coordinated": findings.coordinated(audit),
        "assumptions": [*findings.assumptions(scenario, game, COST_FACTORS), findings.COSTLIEST_STRATEGY],
        "certainty": [*findings.certainty(audit), findings.attack_basis(audit)],
        "cautions": findings.cautions(audit),
        "notes": findings.notes(audit),
    }


def _cost_in_words(scenario: Scenario, name: str) -> str:
    """What the scenario says of the cost of an attribute of the game. A group names each of its columns."""
    words = {column: scenario.attributes[column].cost_in_words for column in scenario.columns_by_attribute[name]}
    return words.get(name) or "; ".join(f"{column}: {own}" for column, own in words.items())


def headroom_data(headroom: Headroom | None) -> dict[str, Any]:
    """The key "headroom", which is left out where there is no bound to show."""
    return {"headroom": _fields(headroom, "cost_bound", "card_cost", "gap")} if headroom else {}


def as_data(audit: Audit | Data, *, plan: bool = False) -> Data:
    """The data of an audit, which may be given as such."""
    return audit_data(audit, plan=plan) if isinstance(audit, Audit) else audit


def card_data(card: Scorecard) -> dict[str, Any]:
    return {"cutoff": card.cutoff, "points": card.table(), "checks": dict(card.checks)}


def validation_data(validation: Validation) -> dict[str, Any]:
    """The keys are those of `Validation`. JSON has no infinity, so `cannot_be_faked` marks an infinite price."""
    odds = validation.odds
    curve = [{"points": points, "bad_rate": float(odds.bad_chance(points))} for points, _ in odds.curve]
    further = {"curve": curve, "bad_rate_at_cutoff": float(odds.bad_chance(validation.cutoff))}
    return vars(validation) | {
        "odds": _fields(odds, "kind", "points", "odds", "doubling") | further,
        "levels": _levels_data(validation.levels),
        "own_levels": _levels_data(validation.own_levels),
        "ranking": validation.ranking.to_dict("index"),
    }


def _levels_data(levels: pd.DataFrame | None) -> pd.DataFrame | None:
    return None if levels is None else levels.assign(cannot_be_faked=np.isinf(levels["price"]))


def _about(audit: Audit) -> dict[str, Any]:
    scenario = audit.scenario
    is_own_score = audit.frozen.score != NAIVE_BAYES
    return {
        "title": scenario.title or DEFAULT_TITLE,
        "table": audit.table_name,
        "currency": scenario.currency,
        "version": version("lpgame"),
        "nouns": scenario.nouns.model_dump(),
        "score": f"your {audit.frozen.score.removeprefix('the ')}" if is_own_score else "Naive Bayes",
        "is_own_score": is_own_score,
    }


def _advice(advice: Advice) -> dict[str, Any]:
    data: dict[str, Any] = vars(advice) | {"card": card_data(advice.card)}
    data["validation"] = advice.validation and validation_data(advice.validation)
    for name in ("by_cost_factor", "saving_by_strategic_share"):
        data[name] = {f"{guess:g}": money for guess, money in data[name].items()}
    for name in ("saving", "saving_over_no_classifier", "saving_from_checks"):
        data[name] = data[name] and lead_data(data[name])
    if advice.unproven is not None:
        data["unproven"] = vars(advice.unproven) | {"saving": lead_data(advice.unproven.saving)}
    return data


def lead_data(lead: Lead) -> dict[str, Any]:
    return _fields(lead, "mean", "margin", "is_beyond_noise")


def frozen_data(attack: FrozenAttack) -> dict[str, Any]:
    """An attack's figures, without its rows."""
    figures = _fields(attack, "score", *FIGURE_NAMES, "initial_miss_rate", "unreachable_share", "cost_quantiles")
    exactness = _fields(attack, "is_exact", "miss_rate_bracket", "cost_gap")
    baselines = _fields(attack, "expected_cost_today", "initial_false_alarm_rate", "cost_without_classifier")
    spending = _fields(attack, "good_moved_share", "good_spend", "checked_share", "check_cost")
    return figures | exactness | baselines | spending | {"columns": attack.columns.reset_index()}


def _fields(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _model(state: Evaluation) -> dict[str, Any]:
    return _fields(state, "gain", *FIGURE_NAMES, "auc")


def _rule(record: Record) -> dict[str, Any]:
    by_factor = {f"{factor:g}": cost for factor, cost in record.by_cost_factor.items()}
    return _fields(record, "expected_cost", "expected_cost_today", "good_spend", "basis", "price", "price_today") | {
        "by_cost_factor": by_factor,
        "sd": standard_deviation([fold.attacked_cost for fold in record.by_fold]),
        "miss_rate": fmean(figures.miss_rate for figures in record.pooled.attacked.values()),
        "miss_rate_today": record.pooled.today.miss_rate,
    }


def _holdout(audit: Audit) -> dict[str, Any] | None:
    if audit.holdout is None:
        return None
    spreads = {state: getattr(audit.holdout, state) for state in STATES}
    baselines = _fields(audit.holdout, "cost_of_passing_everyone", "cost_without_classifier")
    return (
        _fields(audit.holdout, "folds", "rows", "is_sampled", "is_test")
        | baselines
        | {state: asdict(spread.mean) | {"sd": asdict(spread.sd)} for state, spread in spreads.items()}
    )


def _details(audit: Audit) -> list[dict[str, Any]]:
    """The shares and flows of the strongest attributes at the paper's equilibrium, the strongest first."""
    strongest_first = sorted(audit.attributes, key=lambda each: (each.before.rank, each.name))
    return [_detail(audit.equilibrium, each.name) for each in strongest_first[:_MOST_ATTRIBUTES]]


def _detail(equilibrium: Evaluation, name: str) -> dict[str, Any]:
    game = equilibrium.game
    attribute, index = game.attribute(name), game.index(name)
    flows = np.asarray(equilibrium.strategy[index])
    adapted = observed_shares(game, index, flows).seen
    commonest_first = np.argsort(-(attribute.good + attribute.bad + adapted), kind="stable")
    kept = np.sort(commonest_first[:_MOST_LEVELS])
    return {
        "name": name,
        "levels": [str(attribute.levels[level]) for level in kept],
        "levels_left_out": attribute.size - len(kept),
        "good": _rounded(attribute.good[kept]),
        "bad": _rounded(attribute.bad[kept]),
        "adapted": _rounded(adapted[kept]),
        "flows": _rounded(flows) if attribute.can_move and attribute.size <= _MOST_FLOW_LEVELS else None,
    }


def _rounded(shares: np.ndarray) -> Any:
    return (np.round(shares, _DIGITS) + 0.0).tolist()  # adding 0.0 turns -0.0 into 0.0


def plain(value: Any) -> Any:
    """Built-in types only. JSON has no infinity or NaN, so those become None."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if is_dataclass(value):
        return plain({each.name: getattr(value, each.name) for each in fields(value)})
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)  # an enumeration's member becomes its plain text
    return value.item() if isinstance(value, np.generic) else value


def json_text(value: Any) -> str:
    return json.dumps(plain(value), indent=2, allow_nan=False)
