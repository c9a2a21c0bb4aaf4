"""The tables of an audit and of a selection, as text cells. The terminal and the page lay them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lpgame.auditing.audit import Audit
from lpgame.decisions.variants import HELD_OUT
from lpgame.report.wording import STATE_NAMES, amount, figure, listing, percent, printable

_FIGURES = {
    "expected_cost": "Expected cost",
    "error": "Error",
    "miss_rate": "Miss rate",
    "false_alarm_rate": "False alarms",
    "auc": "AUC",
}
_SHOWN_SUBSETS = 10


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


def _states(title: str, source: Mapping[str, Any], data: Mapping[str, Any], names: Mapping[str, str]) -> Table:
    def cell(figures: Mapping[str, Any], name: str) -> str:
        if name not in figures:
            return ""
        return figure(name, figures[name]) + (f" ± {_spread(name, figures['sd'][name])}" if "sd" in figures else "")

    states = [
        *((label, source[state]) for state, label in STATE_NAMES.items()),
        ("Pass everyone", data["pass_everyone"]),
    ]
    return Table(
        title,
        ["", *names.values()],
        [[label, *(cell(figures, name) for name in names)] for label, figures in states],
    )


def _spread(name: str, sd: float) -> str:
    return amount(float(f"{sd:.2g}")) if name == "expected_cost" else figure(name, sd).rstrip("%")


def on_rows(data: Mapping[str, Any]) -> Table:
    if data["holdout"] is None:
        return _states("On the training rows, which flatter the classifier", data["training"], data, _FIGURES)
    title = f"On held-out rows: mean ± standard deviation over {data['holdout']['folds']} folds"
    return _states(title, data["holdout"], data, _FIGURES)


def by_model(data: Mapping[str, Any]) -> Table:
    return _states(
        "By the model, which takes the columns to be independent",
        data,
        data,
        _FIGURES | {"gain": "Adversary's gain"},
    )


def never_retrained(data: Mapping[str, Any]) -> Table:
    frozen, names = data["frozen"], list(_FIGURES)[:4]
    header = ["", *(_FIGURES[name] for name in names), "Miss rate before"]
    row = ["Under attack", *(figure(name, frozen[name]) for name in [*names, "initial_miss_rate"])]
    return Table(f"If nobody retrains {frozen['score']}, on all rows", header, [row])


def cost_to_pass(frozen: Mapping[str, Any]) -> Table:
    quantiles = frozen["cost_quantiles"]
    row = [*map(amount, quantiles.values()), percent(frozen["unreachable_share"])]
    header = [*(f"Cheapest {float(share):.0%}" for share in quantiles), "No way through"]
    return Table("The most that getting through costs the bad rows that are blocked now", header, [row], text_columns=0)


def attack_columns(frozen: Mapping[str, Any]) -> Table:
    rows = [
        [
            printable(column["attribute"]),
            percent(column["share_of_attack"]),
            percent(column["faked_by"]),
            amount(column["mean_spend"]),
        ]
        for column in frozen["columns"]
        if column["faked_by"] > 0
    ]
    header = ["Attribute", "Share of score gained", "Attackers who fake it", "Mean spend"]
    return Table("The columns that carry that attack", header, rows)


def attributes(audit: Audit) -> Table:
    rows = [
        [
            printable(each.name),
            str(audit.scenario.attributes[each.name].cost),
            f"{percent(each.before.worth)} → {percent(each.after.worth)}",
            f"{each.before.auc:.3f} → {each.after.auc:.3f}",
            f"{each.before.rank} → {each.after.rank}",
            percent(each.moved),
        ]
        for each in sorted(audit.attributes, key=lambda each: (each.after.rank, each.before.rank))
    ]
    header = ["Attribute", "Cost to fake", "Cost saved", "AUC", "Rank", "Faked"]
    return Table(
        "Each attribute alone, before → after; and how often it is faked in the whole game",
        header,
        rows,
        text_columns=2,
    )


def plan_curve(audit: Audit) -> Table:
    curve = audit.plan.curve.to_dict("records") if audit.plan else []
    rows = [
        [
            listing(row["checks"]),
            amount(row["budget"]),
            amount(row["score"]),
            *(_with_spread(row, name) for name in ("expected_cost", "error")),
        ]
        for row in curve
    ]
    title = "The best checks at each budget. The score is the expected cost with no credit for bait"
    return Table(title, ["Checks", "Budget", "Score", "Expected cost", "Error"], rows)


def stress_runs(audit: Audit) -> Table:
    runs = audit.stress.runs.to_dict("records") if audit.stress else []
    rows = [
        [
            f"× {run['factor']:g}",
            listing(run["selected"]),
            listing(run["checks"]),
            amount(run["expected_cost"]),
            percent(run["error"]),
        ]
        for run in runs
    ]
    header = ["Costs", "Attributes to keep", "Checks to buy", "Expected cost", "Error"]
    return Table("At other costs of faking, on the training rows", header, rows, text_columns=3)


def subsets(selection: pd.DataFrame) -> Table:
    leading = selection[selection["basis"] == selection["basis"].iloc[0]].head(_SHOWN_SUBSETS)
    rows = [
        [
            ", ".join(map(printable, row["attributes"])),
            amount(row["score"]),
            *(_with_spread(row, name) for name in ("expected_cost", "error")),
            *(percent(row[name]) for name in ("initial_error", "worst_error")),
            amount(row["price"]),
        ]
        for row in leading.to_dict("records")
    ]
    title = f"The best of {len(selection):,} subsets at the equilibrium, on {leading['basis'].iloc[0]}"
    header = ["Attributes", "Score", "Expected cost", "Error", "Initial error", "Worst-case error", "Price"]
    return Table(f"{title}. The score gives no credit for bait", header, rows)


def _with_spread(row: Mapping[Any, Any], name: str) -> str:
    return figure(name, row[name]) + (f" ± {_spread(name, row[f'{name}_sd'])}" if row["basis"] == HELD_OUT else "")
