"""The tables of an audit and of a selection, as text cells. The terminal and the page lay them out.

A table that does not apply has no rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lpgame.decisions.variants import HELD_OUT, TEST
from lpgame.report.wording import (
    LARGE_SHIFT,
    SOME_SHIFT,
    STATE_NAMES,
    Data,
    Words,
    amount,
    capitalised,
    figure,
    listing,
    percent,
    printable,
)

_SHOWN_SETS = 10  # of attributes or of checks


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


def rule_names(data: Data) -> dict[str, str]:
    """What to call each rule of `individuals`."""
    return {
        "current": capitalised(data["about"]["score"]),
        "retrained": "Naive Bayes, retrained",
        "fixed_only": "Fixed columns only",
        "drop_cheap": "Dear columns only",
        "hardened": "Hardened card",
    }


def rules(data: Data) -> Table:
    """What each rule costs against individuals and, if good rows game too, what they spend."""
    words, advice = Words.of(data["about"]), data["advice"]
    good_rows_game = bool(data["settings"]["good_strategic_share"])
    rows = []
    for rule, name in rule_names(data).items():
        costs = data["individuals"][rule]
        if costs["basis"] != advice["basis"]:
            name += f" ({costs['basis']})"
        rows.append(
            [name, *(words.money(costs[key]) for key in ("expected_cost_today", "expected_cost", "good_spend"))]
        )
    if advice["checks"]:
        with_price = (advice[key] + advice["price"] for key in ("expected_cost_today", "expected_cost"))
        rows.append(["Advised, with checks and their price", *map(words.money, with_price), ""])
    baseline = words.money(data["no_classifier"]["expected_cost"])
    rows.append(["No classifier", baseline, baseline, words.money(0)])
    header = ["", "Today", "Gamed", "Good spend"] if good_rows_game else ["", "Today", "Gamed"]
    title = f"Expected cost for each {words.one} against individuals, on {advice['basis']}.\n"
    title += "Gamed is the mean at 0.5, 1 and 2 times the costs of faking"
    return Table(title, header, [row[: len(header)] for row in rows])


def points(card: Data, words: Words) -> Table:
    """A card, from its `cutoff` and its `points`."""
    rows = [[printable(each["attribute"]), printable(each["level"]), f"{each['points']:g}"] for each in card["points"]]
    title = f"The card: {words.approved} at {card['cutoff']:g} points or more"
    return Table(title, ["Attribute", "Level", "Points"], rows, text_columns=2)


def card(data: Data) -> Table:
    """The card to deploy, if that is the advice."""
    if data["advice"]["deploy"] != "hardened":
        return Table("The card", [], [])
    return points(data["advice"]["card"], Words.of(data["about"]))


def check_options(data: Data) -> Table:
    """The best sets of checks against individuals."""
    money = Words.of(data["about"]).money
    rows = [
        [
            listing(each["checks"]),
            each["basis"],
            _tie(each["is_tied"], is_chosen=each["checks"] == data["advice"]["checks"]),
            *map(money, (each["price"], each["expected_cost"], each["price"] + each["expected_cost"])),
        ]
        for each in data["advice"]["options"][:_SHOWN_SETS]
    ]
    header = ["Checks", "Measured on", "", "Price", "Gamed", "Together"]
    return Table("Sets of checks, each with its own hardened card, against individuals", header, rows, text_columns=3)


def _tie(is_tied: bool, *, is_chosen: bool) -> str:
    if is_chosen:
        return "chosen"
    return "tied" if is_tied else ""


def ranking(data: Data) -> Table:
    """How well the current rule ranks the rows."""
    rows = [
        [name, *(f"{data['ranking'][state][key]:.3f}" for key in ("auc", "gini", "ks"))]
        for state, name in (("today", "Today"), ("attacked", "Gamed"))
    ]
    title = f"How well {data['about']['score']} ranks, on {data['ranking']['basis']}"
    return Table(title, ["", "AUC", "Gini", "KS"], rows)


def never_retrained(data: Data) -> Table:
    frozen, words = data["frozen"], Words.of(data["about"])
    states = {
        "Today": ("expected_cost_today", "initial_miss_rate", "initial_false_alarm_rate"),
        "Gamed": ("expected_cost", "miss_rate", "false_alarm_rate"),
    }
    rows = [
        [name, words.money(frozen[cost]), percent(frozen[misses]), percent(frozen[false_alarms])]
        for name, (cost, misses, false_alarms) in states.items()
    ]
    basis = "the test rows" if data["test_rows"] else "all rows"
    title = f"{capitalised(data['about']['score'])} against individuals, at the costs of faking as set, on {basis}"
    return Table(title, ["", "Expected cost", *_mistake_names(words).values()], rows)


def _mistake_names(words: Words) -> dict[str, str]:
    return {
        "miss_rate": f"Bad {words.many} {words.approved}",
        "false_alarm_rate": f"Good {words.many} {words.declined}",
    }


def cost_to_pass(frozen: Data) -> Table:
    quantiles = frozen["cost_quantiles"]
    row = [*map(amount, quantiles.values()), percent(frozen["unreachable_share"])]
    header = [
        *(f"Cheapest {float(share):.0%}" for share in quantiles),
        "No way through" if frozen["is_exact"] else "No way found",
    ]
    return Table("What a way through costs the bad rows that fail today, at most", header, [row], text_columns=0)


def attack_columns(frozen: Data) -> Table:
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


def on_rows(data: Data) -> Table:
    """The paper's game, measured on rows."""
    title, holdout = "Naive Bayes against one coordinated adversary", data["holdout"]
    if holdout is None:
        return _states(
            f"{title}, on the training rows, which flatter it", data["training"], data["pass_everyone"], data
        )
    everyone = data["pass_everyone"] | {"expected_cost": holdout["cost_of_passing_everyone"]}
    if holdout["is_test"]:
        return _states(f"{title}, on the test rows", holdout, everyone, data)
    return _states(f"{title}, on held-out rows: mean ± sd over {holdout['folds']} folds", holdout, everyone, data)


def by_model(data: Data) -> Table:
    """The paper's game, by its own calculation."""
    title = "The same in the paper's game itself, which takes the columns to be independent"
    return _states(title, data, data["pass_everyone"], data, gain="Adversary's gain")


def _states(title: str, source: Data, everyone: Data, data: Data, **further_names: str) -> Table:
    def cell(figures: Data, name: str) -> str:
        if name not in figures:
            return ""
        sd = figures.get("sd", {}).get(name)
        return figure(name, figures[name]) + ("" if sd is None else f" ± {_spread(name, sd)}")

    words = Words.of(data["about"])
    names = {"expected_cost": "Expected cost", "error": "Error", **_mistake_names(words), "auc": "AUC", **further_names}
    states = {label: source[state] for state, label in STATE_NAMES.items()} | {f"All {words.approved}": everyone}
    rows = [[label, *(cell(figures, name) for name in names)] for label, figures in states.items()]
    return Table(title, ["", *names.values()], rows)


def _spread(name: str, sd: float) -> str:
    return amount(float(f"{sd:.2g}")) if name == "expected_cost" else figure(name, sd).rstrip("%")


def attributes_alone(data: Data) -> Table:
    """Each attribute in a game of its own."""
    rows = []
    for each in sorted(data["attributes"], key=lambda each: (each["after"]["rank"], each["before"]["rank"])):
        before, after = each["before"], each["after"]
        rows.append(
            [
                printable(each["name"]),
                printable(each["cost"]),
                f"{percent(before['worth'])} → {percent(after['worth'])}",
                f"{before['auc']:.3f} → {after['auc']:.3f}",
                f"{before['rank']} → {after['rank']}",
            ]
        )
    title = "If an attribute were the only one: today → against one coordinated adversary"
    return Table(title, ["Attribute", "Cost to fake", "Cost saved", "AUC", "Rank"], rows, text_columns=2)


def attributes_faked(data: Data) -> Table:
    """Each attribute in the game of all of them."""
    most_faked_first = sorted(data["attributes"], key=lambda each: -each["moved"])
    rows = [[printable(each["name"]), percent(each["moved"])] for each in most_faked_first]
    title = "With all attributes together: the share of the coordinated players who fake each"
    return Table(title, ["Attribute", "Faked by"], rows)


def plan_curve(data: Data) -> Table:
    plan = data["plan"]
    rows = [
        [
            listing(row["checks"]),
            amount(row["budget"]),
            amount(row["score"]),
            *(_with_spread(row, name) for name in ("expected_cost", "error")),
        ]
        for row in (plan["curve"] if plan else [])
    ]
    title = "For comparison only: checks for Naive Bayes against one coordinated adversary, at each budget.\n"
    title += "The score is the expected cost with no credit for bait"
    if plan and plan["basis"] == TEST:
        title += ",\non the training rows, which choose. The other figures are on the test rows"
    return Table(title, ["Checks", "Budget", "Score", "Expected cost", "Error"], rows)


def stress_runs(data: Data) -> Table:
    rows = [
        [
            f"× {run['factor']:g}",
            listing(run["selected"]),
            listing(run["checks"]),
            amount(run["expected_cost"]),
            percent(run["error"]),
        ]
        for run in (data["stress"]["runs"] if data["stress"] else [])
    ]
    header = ["Costs", "Best attributes without checks", "Best checks", "Expected cost", "Error"]
    title = "For comparison only: one coordinated adversary at other costs of faking, on the training rows"
    return Table(title, header, rows, text_columns=3)


def subsets(selection: pd.DataFrame) -> Table:
    leading = selection[selection["basis"] == selection["basis"].iloc[0]].head(_SHOWN_SETS)
    rows = [
        [
            ", ".join(map(printable, row["attributes"])),
            _tie(row["is_tied"], is_chosen=place == 0),
            amount(row["score"]),
            *(_with_spread(row, name) for name in ("expected_cost", "error")),
            *(amount(row[name]) for name in ("initial_expected_cost", "worst_expected_cost")),
            amount(row["price"]),
        ]
        for place, row in enumerate(leading.to_dict("records"))
    ]
    title = f"The best of {len(selection):,} subsets against one coordinated adversary, on {leading['basis'].iloc[0]}"
    header = ["Attributes", "", "Score", "Expected cost", "Error", "Cost today", "Costliest strategy", "Price"]
    title += ".\nThe score gives no credit for bait. A tied subset is within the noise of the chosen one"
    if leading["basis"].iloc[0] == TEST:
        title += ".\nThe score and the order are those of the training rows"
    return Table(title, header, rows, text_columns=2)


def _with_spread(row: Mapping[Any, Any], name: str) -> str:
    return figure(name, row[name]) + (f" ± {_spread(name, row[f'{name}_sd'])}" if row["basis"] == HELD_OUT else "")
