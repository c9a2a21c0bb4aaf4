"""The first screen of an audit: four questions, answered in money from the audit's data."""

from collections.abc import Mapping
from typing import Any

from lpgame.evidence.split import TRAINING
from lpgame.report.tables import rule_names
from lpgame.report.wording import (
    CHECK_STAKES,
    Data,
    Words,
    at_least,
    capitalised,
    listing,
    no_classifier_in_words,
    percent,
    printable,
    two_digits,
)

_MOST_FLIPS = 3  # more would not fit the first screen; the JSON has all
_MOST_TIES = 2


def answers(data: Data) -> list[dict[str, str]]:
    """Each `question` with its `answer`. All four assume individuals, who each game the rule that they meet."""
    words = Words.of(data["about"])
    by_question = {
        "What does my rule cost today, and once people game it?": _cost_of_my_rule(data, words),
        "What should I deploy, and what does that save?": _what_to_deploy(data, words),
        "Which checks should I buy?": _checks_to_buy(data, words),
        "How sure is that?": _how_sure(data, words),
    }
    return [{"question": question, "answer": answer} for question, answer in by_question.items()]


def _cost_of_my_rule(data: Data, words: Words) -> str:
    about, current = data["about"], data["individuals"]["current"]
    baseline = data["no_classifier"]["expected_cost"]
    rule = capitalised(about["score"]) if about["is_own_score"] else f"You gave no rule. In its place, {about['score']}"
    bound = at_least(data["frozen"]["miss_rate_bracket"])
    sentences = [
        f"{rule} costs {words.money(current['expected_cost_today'])} for each {words.one} today, and "
        f"{bound}{words.money(current['expected_cost'])} once people game it."
    ]
    without = no_classifier_in_words(data, words)
    if current["expected_cost"] > baseline and words.money(current["expected_cost"]) != words.money(baseline):
        sentences.append(f"That is more than the {words.money(baseline)} of having {without}.")
    else:
        sentences.append(f"Having {without} costs {words.money(baseline)}.")
    sentences.append(
        f"Bad {words.many} {words.approved} go from {percent(current['miss_rate_today'])} to "
        f"{bound}{percent(current['miss_rate'])}."
    )
    return " ".join(sentences)


def _what_to_deploy(data: Data, words: Words) -> str:
    advice, rule = data["advice"], data["about"]["score"]
    without = no_classifier_in_words(data, words)
    if advice["deploy"] == "no_classifier":
        saving = advice["saving"]["mean"]
        saves = f" That saves {words.money(saving)} for each {words.one} over {rule}." if saving > 0 else ""
        return (
            f"No rule beats having none once people game it, so use {without}.{saves} "
            f"The columns are too cheap to fake, or tell too little at these stakes. {CHECK_STAKES}"
        )
    over_none = _saving(advice["saving_over_no_classifier"], words)
    if advice["deploy"] == "current":
        return f"Keep {rule}: the hardened card does no better once gamed. It saves {over_none} over having {without}."
    subject = "With the checks' price, it" if advice["checks"] else "It"
    today, attacked = (advice[name] + advice["price"] for name in ("expected_cost_today", "expected_cost"))
    costs = f"{words.money(today)} today and {words.money(attacked)} once gamed"
    if words.money(today) == words.money(attacked):
        costs = f"{words.money(today)}, gamed or not"
    return (
        f"Deploy the hardened card on {listing(advice['columns'])}. {subject} costs {costs}. Gamed, it saves "
        f"{_saving(advice['saving'], words)} for each {words.one} over {rule}, and {over_none} over no classifier."
        f"{_better_rival(data, attacked, words)}"
    )


def _better_rival(data: Data, advised_cost: float, words: Words) -> str:
    """A word on a simpler rule whose bar in the chart is the shorter one, if there is any."""
    costs = {rule: data["individuals"][rule]["expected_cost"] for rule in ("fixed_only", "drop_cheap")}
    best = min(costs, key=costs.__getitem__)
    if costs[best] >= advised_cost or words.money(costs[best]) == words.money(advised_cost):
        return ""
    return (
        f' On these rows, "{rule_names(data)[best]}" does better, at {words.money(costs[best])}; '
        "lpgame fit tests the card against it for noise."
    )


def _checks_to_buy(data: Data, words: Words) -> str:
    advice = data["advice"]
    if not advice["options"]:
        return "The scenario lists none to choose from."
    if advice["checks"]:
        saving = advice["saving_from_checks"]
        answer = (
            f"Buy {listing(advice['checks'])}, at {words.money(advice['price'])} for each {words.one}. "
            f"After the price, that saves {_saving(saving, words)}{_margin(saving, words)}."
        )
        if saving["margin"] is not None and not saving["is_beyond_noise"]:
            answer += " That may be chance."
    else:
        answer = "None: no check saves more than its price."
    tied = [each["checks"] for each in advice["options"] if each["is_tied"] and each["checks"] != advice["checks"]]
    if tied:
        named = [_set_of_checks(checks) for checks in sorted(tied, key=len)[:_MOST_TIES]]
        answer += f" Buying {' or '.join(named)} is within the noise of that choice."
    if not advice["is_exhaustive"]:
        answer += " Not every set of checks was tried."
    return answer


def _set_of_checks(checks: list[str]) -> str:
    return " with ".join(f'"{printable(name)}"' for name in checks) or "nothing"


def _how_sure(data: Data, words: Words) -> str:
    advice = data["advice"]
    keeps_rule = advice["deploy"] == "current"
    saving = advice["saving_over_no_classifier" if keeps_rule else "saving"]
    rival = "no classifier" if keeps_rule else data["about"]["score"]
    if advice["basis"] == TRAINING or saving["margin"] is None:
        noise = f"These figures are from the {advice['basis']}, and there is no telling whether they would hold."
    else:
        side = "beyond" if saving["is_beyond_noise"] else "within"
        noise = (
            f"On {advice['basis']}, the saving over {rival} is {words.money(saving['mean'])}{_margin(saving, words)}, "
            f"which is {side} the noise (95%)."
        )
    if min(advice["saving"]["mean"], advice["saving_over_no_classifier"]["mean"]) < 0 and data["test_rows"]:
        noise = f"The training rows chose this advice, and the test rows do not bear it out. {noise}"
    flips = "; ".join(_flip(each) for each in advice["flips"][:_MOST_FLIPS])
    if not flips:
        return f"{noise} The costs of faking are estimates, but the advice holds from half to twice them."
    return f"{noise} The costs of faking are estimates: {flips}."


def _flip(flip: Mapping[str, Any]) -> str:
    subjects = {
        "check": f"{_set_of_checks([flip['name']])} is worth buying",
        "column": f"{printable(flip['name'])} earns points",
        "card": "the advised rule is best",
    }
    side = "more" if flip["holds"] == "above" else "less"
    return f"{subjects[flip['kind']]} only if they are {side} than about {flip['factor']:.2g} times as high"


def _saving(saving: Mapping[str, Any], words: Words) -> str:
    mean = saving["mean"]
    return words.money(mean) if mean >= 0 else f"nothing (it costs {words.money(-mean)} more)"


def _margin(saving: Mapping[str, Any], words: Words) -> str:
    if saving["margin"] is None:
        return ""
    return f" ± {words.money(two_digits(saving['margin']))}"
