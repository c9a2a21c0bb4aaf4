"""What changed between two audits."""

from lpgame.report.tables import Table, rule_names
from lpgame.report.text import table_text
from lpgame.report.wording import LONG_LIST, Data, Words, amount, listing, percent, printable

_ABSENT = "-"
_DEPLOYED = {"hardened": "the hardened card", "current": "my rule", "no_classifier": "no classifier"}


def changes_text(before: Data, after: Data) -> str:
    """What `lpgame compare` prints: each input, figure and piece of advice that reads differently."""
    parts = {"Inputs": _inputs, "Expected costs and ranking": _figures, "Advice": _advice}
    sections = []
    for title, describe in parts.items():
        old, new = describe(before), describe(after)
        rows = [[name, old.get(name, _ABSENT), new.get(name, _ABSENT)] for name in old | new]
        changed = [row for row in rows if row[1] != row[2]]
        sections.append(table_text(Table(title, ["", "Before", "After"], changed, text_columns=3)))
    return "\n\n".join(filter(None, sections)) or "Nothing has changed, to the digits that an audit shows."


def _inputs(data: Data) -> dict[str, str]:
    about = data["about"]
    shown = {name.capitalize(): printable(about[name] or _ABSENT) for name in ("title", "table", "currency", "version")}
    shown["My rule"] = printable(about["score"])
    shown["Measured on"] = data["advice"]["basis"]
    shown |= {f"Rows, {name.replace('_', ' ')}": f"{count:,}" for name, count in data["rows"].items()}
    shown |= {f"Test rows, {name}": f"{count:,}" for name, count in (data["test_rows"] or {}).items()}
    for name, value in data["settings"].items():
        shown[name] = amount(value) if isinstance(value, float) else printable(value)
    shown |= {f"Cost to fake {printable(each['name'])}": printable(each["cost"]) for each in data["attributes"]}
    singles = (each for each in data["advice"]["options"] if len(each["checks"]) == 1)
    return shown | {f"Price of {listing(each['checks'])}": amount(each["price"]) for each in singles}


def _figures(data: Data) -> dict[str, str]:
    money = Words.of(data["about"]).money
    shown = {}
    for rule, name in (rule_names(data) | {"current": "My rule"}).items():
        shown[f"{name}, today"] = money(data["individuals"][rule]["expected_cost_today"])
        shown[f"{name}, gamed"] = money(data["individuals"][rule]["expected_cost"])
    shown["No classifier"] = money(data["no_classifier"]["expected_cost"])
    shown["Against one coordinated adversary"] = money(
        (data["holdout"] or data["training"])["equilibrium"]["expected_cost"]
    )
    for state, name in (("today", "today"), ("attacked", "gamed")):
        shown[f"Gini of my rule, {name}"] = percent(data["ranking"][state]["gini"])
    return shown


def _advice(data: Data) -> dict[str, str]:
    advice, money = data["advice"], Words.of(data["about"]).money
    shown = {
        "Deploy": _DEPLOYED[advice["deploy"]],
        "Checks": listing(advice["checks"], LONG_LIST),
        "Columns": listing(sorted(advice["columns"]), LONG_LIST),
        "Saving over my rule": money(advice["saving"]["mean"]),
    }
    if advice["deploy"] == "hardened":
        shown["Cut-off"] = f"{advice['card']['cutoff']:g}"
        for each in advice["card"]["points"]:
            shown[f"Points for {printable(each['attribute'])}: {printable(each['level'])}"] = f"{each['points']:g}"
    return shown
