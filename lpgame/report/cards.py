"""A fitted card beside its rivals, and an attack on a rule: each as plain data and as its description."""

from statistics import fmean
from typing import Any

from lpgame.evidence.paired import standard_deviation
from lpgame.report import tables
from lpgame.report.blocks import Block, Bullets, Heading, Only, Paragraph, Section, Table
from lpgame.report.data import card_data, frozen_data, headroom_data, lead_data, plain, validation_data
from lpgame.report.findings import assumptions, capped_attack
from lpgame.report.validation import describe_validation
from lpgame.report.wording import (
    Data,
    Words,
    about_copies,
    about_decisions,
    about_placeholders,
    about_settled_columns,
    about_test_rows,
    amount,
    good_spend_in_words,
    headroom_in_words,
    percent,
    presumed_good,
    printable,
    row_counts,
    with_prices,
    with_spread,
)
from lpgame.scorecards.advice.comparison import HARDENED, WITHOUT_CHECKS, WITHOUT_CONSTRAINT, Comparison, Record
from lpgame.scorecards.advice.validation import one_decision
from lpgame.scorecards.attack.frozen import FrozenAttack
from lpgame.scorecards.attack.outcome import Outcome
from lpgame.tables.proposals import placeholders_in

RULE_NAMES = {
    "hardened": "This card",
    "without_approval_rate": "At any approval rate",
    "without_max_points": "With no cap on points",
    "without_checks": "Without checks",
    "drop_cheap": "Dear columns only",
    "fixed_only": "Fixed columns only",
    "logistic": "Logistic, all columns",
    "no_classifier": "No classifier",
    "current": "Your rule",
}
_RIVALS_IN_WORDS = {
    "drop_cheap": "a logistic regression on the columns that are dear to fake",
    "fixed_only": "a logistic regression on the columns that cannot be faked",
    "logistic": "a logistic regression on all columns",
    "no_classifier": "having no classifier",
    "current": "your rule",
}
_CONSTRAINTS_IN_WORDS = {"approval_rate": "The least approval rate", "max_points": "The cap on an attribute's points"}
_ADVERSARY = "individuals"
_DEFAULT_TITLE = "The hardened scorecard"
_NO_CARD = (
    "No card beats having none, so under this one everyone is {}. Either the attributes are too cheap "
    "to fake, or they tell too little at these stakes."
)


def comparison_data(comparison: Comparison) -> dict[str, Any]:
    """What `lpgame fit --json` prints. docs/scorecards/fit.md lists the keys."""
    split = comparison.split
    scenario, counts = split.training.scenario, split.training.counts
    leads = {rival: comparison.lead(HARDENED, over=rival) for rival in comparison.rules if rival != HARDENED}
    figures = {
        "against": _ADVERSARY,
        "title": scenario.title or _DEFAULT_TITLE,
        "rows": counts.totals,
        "test_rows": split.test_rows,
        "test_bad_share": split.test_bad_share,
        "stability": split.stability,
        "card": card_data(comparison.card),
        "validation": validation_data(comparison.validation),
        "folds": len(split.held_out),
        "rules": {name: _rule(record) for name, record in comparison.rules.items()},
        "leads": {rival: lead_data(lead) for rival, lead in leads.items()},
        **headroom_data(comparison.headroom),
    }
    data, words = dict(plain(figures)), Words.of_scenario(scenario)
    approves_all = one_decision(comparison.card, split.training)
    if approves_all is None:
        outcome = _lead_in_words(data, words, scenario.strategic_share)
    else:
        decision = words.approved if approves_all else words.declined
        outcome = " ".join([_NO_CARD.format(decision), *split.training.book.about_weights])
    verdict = [
        *about_placeholders(placeholders_in(split.training)),
        outcome,
        *_worth_of_checks(data, words),
        *_prices_of_constraints(data, words),
        _price_of_hardening(data["rules"]["hardened"], data["rules"]["logistic"], words),
    ]
    if scenario.good_strategic_share:
        verdict.append(_spend_of_the_good(data["rules"]["hardened"], words))
    verdict += [*headroom_in_words(data), *about_settled_columns(split.training.settled_apart)]
    bad_shares = split.training.stakes.bad_share, split.test_bad_share
    notes = [
        *presumed_good(counts.presumed_good),
        *about_test_rows(split.test_rows, split.stability, bad_shares, split.repeated_test_rows),
        *about_copies(split.copied_rows),
    ]
    assumed = assumptions(scenario, split.training.game, comparison.rules[HARDENED].by_cost_factor)
    return data | {"verdict": verdict, "assumptions": assumed, "notes": notes}


def describe_comparison(data: Data, words: Words) -> list[Block]:
    """What `lpgame fit` shows, from `comparison_data`. A page is read from its top, and a terminal from its end."""
    rows, verdict = row_counts(data["rows"]), Bullets(data["verdict"], title="Verdict")
    opening: list[Block] = [Heading(printable(data["title"]), [rows]), verdict]
    return [
        Only("page", opening),
        Only("notebook", opening),
        Only("text", [Paragraph(rows)]),
        *describe_validation(data["validation"], words),
        Section("The card beside its rivals", [_rules_table(data, words)]),
        Bullets(data["assumptions"], title="What the scenario assumes"),
        Only("text", [verdict]),
        tables.stability(data["stability"]),
        Bullets(data["notes"], title="Notes"),
    ]


def _rule(record: Record) -> dict[str, Any]:
    """A rule's figures on all rows that measure, with their standard deviations over the folds under "sd"."""
    pooled, by_fold = _figures(record.pooled), [_figures(each) for each in record.by_fold]
    spreads: dict[str, Any] = {name: standard_deviation([each[name] for each in by_fold]) for name in pooled}
    spreads["by_cost_factor"] = {
        f"{factor:g}": standard_deviation([each.attacked[factor].expected_cost for each in record.by_fold])
        for factor in record.by_cost_factor
    }
    by_factor = {f"{factor:g}": cost for factor, cost in record.by_cost_factor.items()}
    return pooled | {"by_cost_factor": by_factor, "sd": spreads}


def _figures(outcome: Outcome) -> dict[str, float]:
    return {
        "expected_cost": outcome.attacked_cost,
        "expected_cost_today": outcome.today.expected_cost,
        "approval_rate": outcome.approval_rate,
        "false_alarm_rate": outcome.today.false_alarm_rate,
        "good_spend": fmean(outcome.good_spend.values()),
        "price": fmean(map(outcome.mean, outcome.check_costs.values())),
        "price_today": outcome.mean(outcome.check_costs_today),
        "checked_share": fmean(map(outcome.mean, outcome.checked.values())),
        "checked_share_today": outcome.mean(outcome.checked_today),
    }


def _rules_table(data: Data, words: Words) -> Table:
    factors = list(data["rules"]["hardened"]["by_cost_factor"])
    good_rows_pay = any(figures["good_spend"] for figures in data["rules"].values())
    runs_checks = any(figures["checked_share"] for figures in data["rules"].values())
    rows = []
    for rule, means in data["rules"].items():
        sd = means["sd"]
        today = with_spread("expected_cost", means["expected_cost_today"], sd["expected_cost_today"])
        gamed = [with_spread("expected_cost", means["by_cost_factor"][at], sd["by_cost_factor"][at]) for at in factors]
        approved = with_spread("approval_rate", means["approval_rate"], sd["approval_rate"])
        rows.append([RULE_NAMES[rule], today, *gamed, approved])
        if runs_checks:
            rows[-1] += [percent(means["checked_share_today"]), amount(means["price"])]
        if good_rows_pay:
            rows[-1].append(amount(means["good_spend"]))
    basis = "on the training rows, which flatter every card"
    if data["test_rows"]:
        basis = "on the test rows"
    elif data["folds"]:
        basis = f"on held-out rows, ± the standard deviation over {data['folds']} folds"
    header = ["", "Today", *(f"Gamed × {factor}" for factor in factors), words.approved.capitalize()]
    if runs_checks:
        header += ["Checked", "Checks add"]
    if good_rows_pay:
        header.append("Good spend")
    return Table(
        f"Expected cost for each {words.one}, today and gamed at each factor on the costs of faking,\n{basis}. "
        f"The shares are of today's {words.many}",
        header,
        rows,
    )


def _lead_in_words(data: Data, words: Words, strategic_share: float) -> str:
    costs = {rule: with_prices(figures)[1] for rule, figures in data["rules"].items()}
    card = data["rules"]["hardened"]
    outcome = (
        f"Once {percent(strategic_share)} of bad {words.many} game it, this card costs "
        f"{words.money(costs['hardened'])} for each {words.one}, against {words.money(costs['no_classifier'])} with no "
        f"classifier. If nobody lies, it costs {words.money(with_prices(card)[0])}. "
        f"{about_decisions(1 - card['approval_rate'], card['checked_share_today'], words)}"
    )
    if costs["hardened"] >= costs["no_classifier"]:
        rows = "the test rows" if data["test_rows"] else "held-out rows"
        return f"No card beats having none on {rows}, so do not deploy this one. {outcome}"
    if not data["folds"]:
        return f"{outcome} Without folds, there is no telling whether that would hold on other rows."
    rivals = [rule for rule in data["leads"] if rule in _RIVALS_IN_WORDS]
    best_rival = min(reversed(rivals), key=costs.__getitem__)  # of equals, the last
    lead = data["leads"][best_rival]
    side = "ahead of" if lead["mean"] >= 0 else "behind"
    distance = f"It is {words.money(abs(lead['mean']))} {side} the best rival, {_RIVALS_IN_WORDS[best_rival]}."
    return f"{outcome} {distance} {_certainty(lead, data, words)}"


def _certainty(lead: Data, data: Data, words: Words) -> str:
    if lead["margin"] is None:
        return "These rows cannot tell whether that is noise."
    noise = "beyond" if lead["is_beyond_noise"] else "within"
    rows = "the test rows" if data["test_rows"] else "the held-out rows"
    return f"That is {noise} the noise of {rows} (± {words.money(lead['margin'])})."


def _worth_of_checks(data: Data, words: Words) -> list[str]:
    if (lead := data["leads"].get(WITHOUT_CHECKS)) is None:
        return []
    hardened = data["rules"]["hardened"]
    if not data["card"]["checks"]:
        return ["The card has no use for the checks, and runs none."]
    outcome = "save" if lead["mean"] >= 0 else "lose"
    return [
        f"{_checks_in_words(hardened['checked_share'], hardened['price'], words)} After that price, the checks "
        f"{outcome} {words.money(abs(lead['mean']))}. {_certainty(lead, data, words)}"
    ]


def _checks_in_words(share: float, price: float, words: Words) -> str:
    return f"Once gamed, it checks {percent(share)} of the {words.many}, at {words.money(price)} for each {words.one}."


def _prices_of_constraints(data: Data, words: Words) -> list[str]:
    sentences = []
    for constraint, rule in WITHOUT_CONSTRAINT.items():
        if (lead := data["leads"].get(rule)) is None:
            continue
        subject = _CONSTRAINTS_IN_WORDS[constraint]
        if lead["mean"] >= 0:
            sentences.append(f"{subject} costs nothing: the card without it is no better.")
        else:
            price = f"{subject} costs {words.money(-lead['mean'])} for each {words.one} under attack."
            sentences.append(f"{price} {_certainty(lead, data, words)}")
    return sentences


def _price_of_hardening(hardened: Data, logistic: Data, words: Words) -> str:
    dearer = with_prices(hardened)[0] - with_prices(logistic)[0]
    declined = hardened["false_alarm_rate"] - logistic["false_alarm_rate"]
    return (
        f"While nobody games, it costs {words.money(abs(dearer))} {'more' if dearer >= 0 else 'less'} for each "
        f"{words.one} than a logistic regression on all columns. Of 1,000 good {words.many} it declines "
        f"{1000 * hardened['false_alarm_rate']:.0f}, which is {1000 * abs(declined):.0f} "
        f"{'more' if declined >= 0 else 'fewer'}."
    )


def _spend_of_the_good(hardened: Data, words: Words) -> str:
    return (
        f"Good {words.many} who game this card spend {words.money(hardened['good_spend'])} to get through, "
        f"on average over all good {words.many}. That is no part of the expected cost."
    )


def attack_data(attack: FrozenAttack) -> dict[str, Any]:
    """What `lpgame attack --json` prints."""
    data = {
        "against": _ADVERSARY,
        "rows": attack.counts.totals,
        **frozen_data(attack),
        "notes": [*capped_attack(attack), *presumed_good(attack.counts.presumed_good)],
    }
    return dict(plain(data))


def describe_attack(data: Data, words: Words) -> list[Block]:
    """What an attack shows, from `attack_data`."""
    verdict = [
        f"Once bad {words.many} game {data['score']}, its expected cost goes from "
        f"{words.money(data['expected_cost_today'])} to {words.money(data['expected_cost'])} for each {words.one}. "
        f"Having no classifier costs {words.money(data['cost_without_classifier'])}.",
        f"The share of bad {words.many} {words.approved} goes from {percent(data['initial_miss_rate'])} to "
        f"{percent(data['miss_rate'])}. {percent(data['false_alarm_rate'])} of good {words.many} are {words.declined}.",
    ]
    if data["checked_share"]:
        verdict.append(_checks_in_words(data["checked_share"], data["check_cost"], words))
    if data["good_moved_share"]:
        verdict.append(good_spend_in_words(data["good_moved_share"], data["good_spend"], words))
    return [
        Paragraph(row_counts(data["rows"])),
        Bullets(verdict, title="Verdict"),
        Only("notebook", [_today_and_gamed(data, words)]),
        tables.cost_to_pass(data),
        tables.attack_columns(data),
        Bullets(data["notes"], title="Notes"),
    ]


def _today_and_gamed(data: Data, words: Words) -> Table:
    names = tables.mistake_names(words)
    rows = [["Expected cost", words.money(data["expected_cost_today"]), words.money(data["expected_cost"])]]
    rows += [[name, percent(data[f"initial_{rate}"]), percent(data[rate])] for rate, name in names.items()]
    return Table(f"Individuals against {data['score']}", ["", "Today", "Gamed"], rows)
