"""The tables of an audit and of a selection, as text cells. The terminal and the page lay them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lpgame.auditing.audit import Audit
from lpgame.decisions.variants import HELD_OUT, TEST
from lpgame.report.wording import LARGE_SHIFT, SOME_SHIFT, STATE_NAMES, amount, figure, listing, percent, printable

_FIGURES = {
    "expected_cost": "Expected cost",
    "error": "Error",
    "miss_rate": "Miss rate",
    "false_alarm_rate": "False alarms",
    "auc": "AUC",
}
_RULES = {
    "current": "Today's score",
    "retrained": "Naive Bayes, retrained",
    "fixed_only": "Fixed columns only",
    "drop_cheap": "Dear columns only",
    "hardened": "Hardened card",
    "no_classifier": "No classifier",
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
        sd = figures.get("sd", {}).get(name)
        return figure(name, figures[name]) + ("" if sd is None else f" ± {_spread(name, sd)}")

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
    if data["holdout"]["is_test"]:
        pass_everyone = data["pass_everyone"] | {"expected_cost": data["holdout"]["cost_of_passing_everyone"]}
        return _states("On the test rows", data["holdout"], {"pass_everyone": pass_everyone}, _FIGURES)
    title = f"On held-out rows: mean ± standard deviation over {data['holdout']['folds']} folds"
    return _states(title, data["holdout"], data, _FIGURES)


def stability(indices: Mapping[str, float] | None) -> Table:
    """Each attribute's population stability index, the greatest first. It has no rows without a test table."""

    def shift(index: float) -> str:
        if index > LARGE_SHIFT:
            return "large"
        return "some" if index >= SOME_SHIFT else "little"

    greatest_first = sorted((indices or {}).items(), key=lambda pair: -pair[1])
    rows = [[printable(name), shift(index), f"{index:.3f}"] for name, index in greatest_first]
    title = "Population stability index (PSI) between the training and the test rows"
    return Table(title, ["Attribute", "Shift", "PSI"], rows, text_columns=2)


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
    rows = "the test rows" if data["test_rows"] else "all rows"
    return Table(f"If nobody retrains {frozen['score']}, on {rows}", header, [row])


def individuals(audit: Audit) -> Table:
    """What each rule costs against individuals and, if good applicants game too, what they spend."""
    header = ["", "Measured on", "Today", "Under attack"]
    if audit.scenario.good_strategic_share:
        header.append("Good spend")
    rows = []
    for rule, name in _RULES.items():
        costs = getattr(audit.individuals, rule)
        amounts = map(amount, (costs.expected_cost_today, costs.expected_cost, costs.good_spend))
        rows.append([name, costs.basis, *amounts][: len(header)])
    title = "Expected cost against individuals. Under attack: the mean at 0.5, 1 and 2 times the costs of faking"
    return Table(title, header, rows, text_columns=2)


def cost_to_pass(frozen: Mapping[str, Any]) -> Table:
    quantiles = frozen["cost_quantiles"]
    row = [*map(amount, quantiles.values()), percent(frozen["unreachable_share"])]
    header = [
        *(f"Cheapest {float(share):.0%}" for share in quantiles),
        "No way through" if frozen["is_exact"] else "No way found",
    ]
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
    if audit.plan and audit.plan.basis == TEST:
        title += ",\non the training rows, which choose. The other figures are on the test rows"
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
    title += ". The score gives no credit for bait"
    if leading["basis"].iloc[0] == TEST:
        title += ".\nThe score and the order are those of the training rows"
    return Table(title, header, rows)


def _with_spread(row: Mapping[Any, Any], name: str) -> str:
    return figure(name, row[name]) + (f" ± {_spread(name, row[f'{name}_sd'])}" if row["basis"] == HELD_OUT else "")
