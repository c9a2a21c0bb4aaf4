"""The first screen of an audit: four questions, answered in money from the audit's data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lpgame.evidence.split import TRAINING
from lpgame.report.tables import basis
from lpgame.report.wording import (
    CHECK_STAKES,
    Data,
    Words,
    about_decisions,
    about_placeholders,
    about_settled_columns,
    at_least,
    capitalised,
    listing,
    no_classifier_in_words,
    percent,
    printable,
    with_prices,
)

_MOST_FLIPS = 3  # more would not fit the first screen; the JSON has all
_MOST_TIES = 2


def answers(data: Data, hints: Sequence[str] = ()) -> list[dict[str, str]]:
    """Each `question` with its `answer`. All four assume individuals, who each game the rule that they meet.

    The `hints` are given if no change is proven.
    """
    words = Words.of(data["about"])
    what_to_deploy = [
        *about_placeholders(data["placeholders"]),
        _what_to_deploy(data, words),
        *(() if data["advice"]["is_change"] else hints),
        *about_settled_columns(data["settled_apart"]),
    ]
    by_question = {
        "What does my rule cost today, and once people game it?": _cost_of_my_rule(data, words),
        "What should I deploy, and what does that save?": " ".join(what_to_deploy),
        "Which checks should I buy?": _checks_to_buy(data, words),
        "How sure is that?": _how_sure(data, words),
    }
    return [{"question": question, "answer": answer} for question, answer in by_question.items()]


def _cost_of_my_rule(data: Data, words: Words) -> str:
    about, current = data["about"], data["individuals"]["current"]
    baseline = data["no_classifier"]["expected_cost"]
    rule = capitalised(about["score"]) if about["is_own_score"] else f"You gave no rule. In its place, {about['score']}"
    today, attacked = with_prices(current)
    bound = at_least(data["frozen"]["miss_rate_bracket"])
    liars = percent(data["settings"]["strategic_share"])
    sentences = [
        f"{rule} costs {words.money(today)} for each {words.one} today, and "
        f"{bound}{words.money(attacked)} once people game it, if {liars} of the bad lie where it pays."
    ]
    without = no_classifier_in_words(data, words)
    if attacked > baseline and words.money(attacked) != words.money(baseline):
        sentences.append(f"That is more than the {words.money(baseline)} of having {without}.")
    else:
        sentences.append(f"Having {without} costs {words.money(baseline)}.")
    sentences.append(
        f"Bad {words.many} {words.approved} go from {percent(current['miss_rate_today'])} to "
        f"{bound}{percent(current['miss_rate'])}."
    )
    return " ".join(sentences)


def _what_to_deploy(data: Data, words: Words) -> str:
    advice, own_rule = data["advice"], data["about"]["score"]
    without = no_classifier_in_words(data, words)
    if advice["rule"] == "no_classifier":
        saves = ""
        if advice["is_change"]:
            saves = f" That saves {words.money(advice['saving']['mean'])} for each {words.one} over {own_rule}."
        answer = f"Use {without}: no rule is shown to do better once it is gamed.{saves}"
        if advice["unproven"] and advice["unproven"]["saving"]["mean"] > 0:
            return answer
        return f"{answer} The columns are too cheap to fake, or tell too little at these stakes. {CHECK_STAKES}"
    over_none = _saving(advice["saving_over_no_classifier"], words)
    if not advice["is_change"]:
        return (
            f"Keep {own_rule}: no change is shown to beat both it and having no classifier. "
            f"Gamed, it saves {over_none} over having {without}."
        )

    deploy = "With those, the best would be" if data["placeholders"] else "Deploy"
    actions = {
        "current": f"Keep {own_rule}, and buy checks for it",
        "new_cutoff": f"Keep {own_rule}, but move its cut-off to {advice['cutoff'] or 0:.6g}",
        "drop_cheap": f"{deploy} a plain card on the dear columns {listing(advice['columns'])}",
        "hardened": f"{deploy} the hardened card on {listing(advice['columns'])}",
    }
    subject = "With the checks' price, it" if advice["checks"] else "It"
    today, attacked = with_prices(advice)
    costs = f"{words.money(today)} if nobody lies and {words.money(attacked)} once gamed"
    if words.money(today) == words.money(attacked):
        costs = f"{words.money(today)}, whether or not anybody lies"
    return (
        f"{actions[advice['rule']]}. {subject} costs {costs}. Gamed, it saves {_saving(advice['saving'], words)} for "
        f"each {words.one} over {own_rule}{' as it is' if advice['deploy'] == 'current' else ''}, and {over_none} "
        f"over no classifier. {about_decisions(advice['declined_share_today'], advice['checked_share_today'], words)}"
    )


def _checks_to_buy(data: Data, words: Words) -> str:
    advice = data["advice"]
    if not advice["options"]:
        return "The scenario lists none to choose from."
    if advice["checks"]:
        saving = advice["saving_from_checks"]
        answer = (
            f"Buy {listing(advice['checks'])}. Once gamed, liars are checked too, and the price comes to "
            f"{words.money(advice['price'])} for each {words.one}. After that price, it saves "
            f"{_saving(saving, words)}{_margin(saving, words)} over doing without."
        )
    else:
        answer = "None: no check is shown to save more than its price."
    tied = [each for each in advice["options"] if each["is_tied"] and each["checks"] != advice["checks"]]
    for each in sorted(tied, key=lambda each: len(each["checks"]))[:_MOST_TIES]:
        if each["checks"]:
            answer += f" Buying {_set_of_checks(each['checks'])} is within the noise of that choice."
        else:
            answer += f" Another rule comes close without checks: {_rule_in_words(data, each['rule'])}."
    if not advice["is_exhaustive"]:
        answer += " Not every set of checks was tried."
    return answer


def _set_of_checks(checks: list[str]) -> str:
    return " with ".join(f'"{printable(name)}"' for name in checks)


def _how_sure(data: Data, words: Words) -> str:
    return " ".join(
        [
            *_noise(data, words),
            *_unproven(data, words),
            _cost_guesses(data),
            *_share_guess(data, words),
            *_catch_guess(data),
        ]
    )


def _noise(data: Data, words: Words) -> Iterator[str]:
    advice, about = data["advice"], data["about"]
    if basis(data) == TRAINING:
        yield "No rows were held out, so these figures are from the training rows, and can prove no change."
        return
    savings = {about["score"]: advice["saving"]} if advice["is_change"] and about["is_own_score"] else {}
    if advice["rule"] != "no_classifier":
        savings["no classifier"] = advice["saving_over_no_classifier"]
    if savings:
        rival, saving = min(savings.items(), key=lambda pair: pair[1]["mean"] - (pair[1]["margin"] or 0))
        yield f"On {advice['basis']}, the saving over {rival} is {_with_verdict(saving, words)}."
    elif not advice["unproven"]:
        yield f"On {basis(data)}, even the best change saves little or nothing (95%)."


def _unproven(data: Data, words: Words) -> Iterator[str]:
    """The best change that is not proven, and what would settle it."""
    advice, unproven = data["advice"], data["advice"]["unproven"]
    if basis(data) == TRAINING:
        return
    if unproven:
        change, over = _rule_in_words(data, unproven["rule"]), f" over {_rule_in_words(data, unproven['over'])}"
        if unproven["checks"]:
            change = f"buying {listing(unproven['checks'])} for {change}"
            over = "" if unproven["over"] == unproven["rule"] else over
        yield f"{capitalised(change)} would save {_with_verdict(unproven['saving'], words, over)}."
        if unproven["rows_needed"]:
            rows = "test rows" if data["test_rows"] else "rows"
            yield f"About {unproven['rows_needed']:,} {rows} would settle it."
    savings = [advice["saving_over_no_classifier"], *([unproven["saving"]] if unproven else [])]
    if any(each["margin"] is None for each in savings):
        if data["test_rows"]:
            yield "The test rows repeat the training rows."
        else:
            yield (
                f"{capitalised(data['about']['score'])} may have been fitted to these rows. Give test rows or, if it "
                "was not, say so with --fitted-elsewhere."
            )


def _rule_in_words(data: Data, rule: str) -> str:
    own_rule: str = data["about"]["score"]
    return {
        "no_classifier": "no classifier",
        "current": own_rule,
        "new_cutoff": f"{own_rule} at a new cut-off",
        "drop_cheap": "a plain card on the dear columns",
        "hardened": "the hardened card",
    }[rule]


def _with_verdict(saving: Data, words: Words, over: str = "") -> str:
    if saving["margin"] is None:
        return f"{words.money(saving['mean'])}{over}, which these rows cannot prove"
    side = "beyond" if saving["is_beyond_noise"] else "within"
    return f"{words.money(saving['mean'])}{_margin(saving, words)}{over}, which is {side} the noise (95%)"


def _cost_guesses(data: Data) -> str:
    flips = "; ".join(_flip(each) for each in data["advice"]["flips"][:_MOST_FLIPS])
    if not flips:
        return "The costs of faking are estimates, but the advice holds from half to twice them."
    return f"The costs of faking are estimates: {flips}."


def _share_guess(data: Data, words: Words) -> Iterator[str]:
    least, greatest = data["advice"]["strategic_share_range"]
    bounds = [f"more than {percent(least)}"] if least > 0 else []
    bounds += [f"less than {percent(greatest)}"] if greatest < 1 else []
    assumed = percent(data["settings"]["strategic_share"])
    if bounds:
        subject = "It" if data["advice"]["is_change"] else "Keeping it"
        yield f"{subject} pays only if {' and '.join(bounds)} of bad {words.many} game; strategic_share says {assumed}."
    elif data["advice"]["is_change"]:
        yield f"It pays whatever share of bad {words.many} game."


def _catch_guess(data: Data) -> Iterator[str]:
    checks, least = data["advice"]["checks"], data["advice"].get("least_catch")
    subject, verb = ("The check pays", "it catches") if len(checks) == 1 else ("The checks pay", "they catch")
    if least:
        yield f"{subject} only if {verb} more than about {least:.0%} of the lies."
    elif least is not None:
        yield f"{subject} even if {verb} few of the lies."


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
    return f" ± {words.money(saving['margin'])}"
