"""Tables of a result's plain data. One that does not apply has no rows."""

import math
from collections.abc import Mapping, Sequence

from lpgame.evidence.out_of_time import LARGE_SHIFT, SOME_SHIFT
from lpgame.evidence.split import HELD_OUT, TEST
from lpgame.report.blocks import Table
from lpgame.report.wording import (
    STATE_NAMES,
    Data,
    Words,
    amount,
    capitalised,
    listing,
    percent,
    printable,
    with_prices,
    with_spread,
)

SHOWN_SETS = 10  # of attributes or of checks


def rule_names(data: Data) -> dict[str, str]:
    """What to call each rule of `individuals` that is shown. Beside a rule of the user's, Naive Bayes is not."""
    retrained = {} if data["about"]["is_own_score"] else {"retrained": "Naive Bayes, retrained"}
    return {
        "current": capitalised(data["about"]["score"]),
        **retrained,
        "fixed_only": "Fixed columns only",
        "drop_cheap": "Dear columns only",
        "hardened": "Hardened card",
    }


def basis(data: Data) -> str:
    """The rows on which the rules are compared."""
    return str(data["individuals"]["hardened"]["basis"])


def advised_rule(data: Data) -> str:
    """The advice's `rule`. An audit that was saved without one has said it all in `deploy`."""
    return str(data["advice"].get("rule", data["advice"]["deploy"]))


def rule_name(data: Data, rule: str, checks: Sequence[str] = ()) -> str:
    """What to call any contender for the advice."""
    names = rule_names(data)
    names |= {"no_classifier": "No classifier", "new_cutoff": f"{names['current']}, new cut-off"}
    return f"{names[rule]} with checks" if checks else names[rule]


def advised_apart(data: Data) -> str | None:
    """The name of the advice, if its costs are not those of a rule of `individuals` or of having no classifier."""
    advice, rule = data["advice"], advised_rule(data)
    if advice["checks"]:
        return f"{rule_name(data, rule, advice['checks'])} and their price"
    if rule == "new_cutoff":
        return rule_name(data, rule)
    if rule == "no_classifier" or math.isclose(advice["expected_cost"], data["individuals"][rule]["expected_cost"]):
        return None
    return f"{rule_name(data, rule)}, as the folds choose"


def rules(data: Data) -> Table:
    """What each rule costs against individuals and, if good rows game too, what they spend."""
    words, advice = Words.of(data["about"]), data["advice"]
    good_rows_game = bool(data["settings"]["good_strategic_share"])
    rows = []
    for rule, name in rule_names(data).items():
        costs = data["individuals"][rule]
        if costs["basis"] != basis(data):
            name += f" ({costs['basis']})"
        rows.append([name, *map(words.money, (*with_prices(costs), costs["good_spend"]))])
    if advised := advised_apart(data):
        rows.append([advised, *map(words.money, with_prices(advice)), ""])
    baseline = words.money(data["no_classifier"]["expected_cost"])
    rows.append(["No classifier", baseline, baseline, words.money(0)])
    header = ["", "Today", "Gamed", "Good spend"] if good_rows_game else ["", "Today", "Gamed"]
    title = f"Expected cost for each {words.one} against individuals, on {basis(data)}.\n"
    title += "Gamed is the mean at 0.5, 1 and 2 times the costs of faking"
    return Table(title, header, [row[: len(header)] for row in rows], id="rules")


def card_title(cutoff: float, words: Words) -> str:
    return f"The card: {words.approved} at {cutoff:g} points or more"


def card(data: Data) -> Table:
    """The card to deploy, if the advice is a new one."""
    advice = data["advice"]
    if advice["deploy"] != "hardened":
        return Table("The card", [], [])
    # A validation has the attributes in the order of their weight, but an audit may have been saved without one.
    levels = advice["validation"]["levels"] if advice.get("validation") else advice["card"]["points"]
    rows = [[printable(each["attribute"]), printable(each["level"]), f"{each['points']:g}"] for each in levels]
    title = card_title(advice["card"]["cutoff"], Words.of(data["about"]))
    return Table(title, ["Attribute", "Level", "Points"], rows, text_columns=2, id="card")


def check_options(data: Data) -> Table:
    """The best sets of checks against individuals."""
    money = Words.of(data["about"]).money
    rows = [
        [
            listing(each["checks"]),
            rule_name(data, each["rule"]) if "rule" in each else "",
            tie(each["is_tied"], is_chosen=each["checks"] == data["advice"]["checks"]),
            *map(money, (each["price"], each["expected_cost"], each["price"] + each["expected_cost"])),
        ]
        for each in data["advice"]["options"][:SHOWN_SETS]
    ]
    header = ["Checks", "Best rule", "", "Price", "Gamed", "Together"]
    return Table(
        f"Sets of checks, each with its best rule, against individuals, on {basis(data)}",
        header,
        rows,
        text_columns=3,
        id="checks",
    )


def side_by_side(data: Data) -> Table:
    """The current rule beside the advised one or, if there is no other, beside the hardened card."""
    words, profiles = Words.of(data["about"]), data["advice"].get("side_by_side", ())

    def share(value: float | None) -> str:
        return "-" if value is None else percent(value)

    rows = [
        ["Cut-off", *("-" if each["cutoff"] is None else f"{each['cutoff']:.6g}" for each in profiles)],
        ["Gini, today", *(f"{each['gini']:.3f}" for each in profiles)],
    ]
    groups = {"approved": capitalised(words.approved), "swap_set": f"Swap set: {words.approved} by this rule alone"}
    for suffix, state in (("", "today"), ("_attacked", "gamed")):
        for group, name in groups.items():
            rows.append([f"{name}, {state}", *(share(each[group + suffix]["share"]) for each in profiles)])
            rows.append(["Bad rate among those", *(share(each[group + suffix]["bad_rate"]) for each in profiles)])
    header = ["", *(rule_name(data, each["rule"], each["checks"]) for each in profiles)]
    title = f"Two rules side by side, on {basis(data)}"
    return Table(title, header, rows if profiles else [], id="side-by-side")


def strategic_shares(data: Data) -> Table:
    """What the advice saves if more or fewer game it."""
    words, advice = Words.of(data["about"]), data["advice"]
    savings = advice["saving_by_strategic_share"] if advice.get("is_change") else {}
    rival = data["about"]["score"] if data["about"]["is_own_score"] else "no classifier"
    rows = [[percent(float(share)), words.money(saving)] for share, saving in savings.items()]
    title = f"What the advice saves over {printable(rival)} for each {words.one}, by strategic_share"
    return Table(title, [f"Bad {words.many} who game", "Saving"], rows, id="strategic-shares")


def tie(is_tied: bool, *, is_chosen: bool) -> str:
    """The mark of a set that was chosen, or that is within the noise of that one."""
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
    return Table(title, ["", "AUC", "Gini", "KS"], rows, id="ranking")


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
    return Table(title, ["", "Expected cost", *mistake_names(words).values()], rows, id="frozen")


def mistake_names(words: Words) -> dict[str, str]:
    """What to call the rates of the two kinds of mistake."""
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
    return Table(
        "What a way through costs the bad rows that fail today, at most",
        header,
        [row],
        text_columns=0,
        id="cost-to-pass",
    )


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
    return Table("The columns that carry that attack", header, rows, id="attack")


def stability(indices: Mapping[str, float] | None) -> Table:
    """Each attribute's population stability index, the greatest first. It has no rows without a test table."""

    def shift(index: float) -> str:
        if index > LARGE_SHIFT:
            return "large"
        return "some" if index >= SOME_SHIFT else "little"

    greatest_first = sorted((indices or {}).items(), key=lambda pair: -pair[1])
    rows = [[printable(name), shift(index), f"{index:.3f}"] for name, index in greatest_first]
    title = "Population stability index (PSI) between the training and the test rows"
    return Table(title, ["Attribute", "Shift", "PSI"], rows, text_columns=2, id="stability")


def on_rows(data: Data) -> Table:
    """The paper's game, measured on rows."""
    holdout, everyone = data["holdout"], data["pass_everyone"]
    if holdout is None:
        basis = "the training rows, which flatter it"
    else:
        basis = "the test rows" if holdout["is_test"] else f"held-out rows, ± sd over {holdout['folds']} folds"
        everyone = everyone | {"expected_cost": holdout["cost_of_passing_everyone"]}
    header, rows = _states(holdout or data["training"], everyone, Words.of(data["about"]))
    return Table(f"Naive Bayes against one coordinated adversary, on {basis}", header, rows, id="rows")


def by_model(data: Data) -> Table:
    """The paper's game, by its own calculation."""
    header, rows = _states(data, data["pass_everyone"], Words.of(data["about"]), gain="Adversary's gain")
    title = "The same in the paper's game itself, which takes the columns to be independent"
    return Table(title, header, rows, id="model")


def _states(source: Data, everyone: Data, words: Words, **further_names: str) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each state of the paper's game and for approving everyone."""

    def cell(figures: Data, name: str) -> str:
        if name not in figures:
            return ""
        return with_spread(name, figures[name], figures.get("sd", {}).get(name))

    names = {"expected_cost": "Expected cost", "error": "Error", **mistake_names(words), "auc": "AUC", **further_names}
    states = {label: source[state] for state, label in STATE_NAMES.items()} | {f"All {words.approved}": everyone}
    rows = [[label, *(cell(figures, name) for name in names)] for label, figures in states.items()]
    return ["", *names.values()], rows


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
    return Table(
        title, ["Attribute", "Cost to fake", "Cost saved", "AUC", "Rank"], rows, text_columns=2, id="attributes-alone"
    )


def attributes_faked(data: Data) -> Table:
    """Each attribute in the game of all of them."""
    most_faked_first = sorted(data["attributes"], key=lambda each: -each["moved"])
    rows = [[printable(each["name"]), percent(each["moved"])] for each in most_faked_first]
    title = "With all attributes together: the share of the coordinated players who fake each"
    return Table(title, ["Attribute", "Faked by"], rows, id="attributes-faked")


def plan_curve(data: Data) -> Table:
    plan = data["plan"]
    rows = [
        [
            listing(row["checks"]),
            amount(row["budget"]),
            amount(row["score"]),
            *cost_and_error(row),
        ]
        for row in (plan["curve"] if plan else [])
    ]
    title = "For comparison only: checks for Naive Bayes against one coordinated adversary, at each budget.\n"
    title += "The score is the expected cost with no credit for bait"
    if plan and plan["basis"] == TEST:
        title += ",\non the training rows, which choose. The other figures are on the test rows"
    return Table(title, ["Checks", "Budget", "Score", "Expected cost", "Error"], rows, id="plan")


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
    return Table(title, header, rows, text_columns=3, id="stress")


def cost_and_error(row: Data) -> list[str]:
    """The cells of a set of checks or of attributes. On held-out rows, each has its spread over the folds."""
    is_held_out = row["basis"] == HELD_OUT
    return [
        with_spread(name, row[name], row[f"{name}_sd"] if is_held_out else None) for name in ("expected_cost", "error")
    ]
