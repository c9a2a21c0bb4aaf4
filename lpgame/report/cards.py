"""What `lpgame fit` and `lpgame attack` print, as plain data and as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lpgame.individuals.attack import FrozenAttack
from lpgame.individuals.attacks.on_rows import CardFigures
from lpgame.individuals.comparison import HARDENED, NO_CLASSIFIER, RIVALS, Comparison
from lpgame.model.results import Figures
from lpgame.model.stakes import Stakes
from lpgame.report.data import card_data, frozen_data, plain
from lpgame.report.findings import capped_attack
from lpgame.report.tables import Table, attack_columns, cost_to_pass, points, stability
from lpgame.report.text import bullets, table_text
from lpgame.report.wording import (
    Words,
    about_test_rows,
    amount,
    good_spend_in_words,
    percent,
    presumed_good,
    row_counts,
)
from lpgame.tables.labels import RowCounts
from lpgame.validation.figures import class_counts, standard_deviation
from lpgame.validation.study import Study

RULE_NAMES = {
    HARDENED: "This card",
    "drop_cheap": "Dear columns only",
    "fixed_only": "Fixed columns only",
    "logistic": "Logistic, all columns",
    NO_CLASSIFIER: "No classifier",
}
_RIVALS_IN_WORDS = {
    "drop_cheap": "a logistic regression on the columns that are dear to fake",
    "fixed_only": "a logistic regression on the columns that cannot be faked",
    "logistic": "a logistic regression on all columns",
    NO_CLASSIFIER: "having no classifier",
}
_ADVERSARY = "individuals"


def comparison_data(comparison: Comparison, study: Study) -> dict[str, Any]:
    """What `lpgame fit --json` prints. docs/scorecards.md lists the keys."""
    rules = {rule: _summary(folds, comparison.stakes) for rule, folds in comparison.by_fold.items()}
    leads = {rival: comparison.lead_over(rival) for rival in RIVALS}
    words = Words.of_scenario(study.scenario)
    verdict = [_lead_in_words(comparison, words), _price_of_hardening(rules[HARDENED], rules["logistic"], words)]
    if study.scenario.good_strategic_share:
        verdict.append(
            f"Good {words.many} who game this card spend {words.money(rules[HARDENED]['good_spend'])} to get through, "
            f"on average over all good {words.many}. That is no part of the expected cost."
        )
    test_rows = None if study.test is None else class_counts(study.test)
    data = {
        "against": _ADVERSARY,
        "rows": study.counts.totals,
        "test_rows": test_rows,
        "stability": study.stability,
        "card": card_data(comparison.card),
        "folds": len(comparison.by_fold[HARDENED]) if comparison.is_held_out else 0,
        "rules": rules,
        "leads": {rival: vars(lead) | {"is_beyond_noise": lead.is_beyond_noise} for rival, lead in leads.items()},
        "verdict": verdict,
        "notes": [*presumed_good(study.counts.presumed_good), *about_test_rows(test_rows, study.stability)],
    }
    return dict(plain(data))


def comparison_text(data: Mapping[str, Any], words: Words) -> str:
    """What `lpgame fit` prints, from `comparison_data`."""
    sections = [
        row_counts(data["rows"]),
        table_text(points(data["card"], words)),
        table_text(_rules_table(data, words)),
        bullets("Verdict", data["verdict"]),
        table_text(stability(data["stability"])),
        bullets("Notes", data["notes"]),
    ]
    return "\n\n".join(filter(None, sections))


def approval_rate(figures: Figures, stakes: Stakes) -> float:
    """The share of all applicants that are approved."""
    return stakes.bad_share * figures.miss_rate + (1 - stakes.bad_share) * (1 - figures.false_alarm_rate)


def _summary(folds: Sequence[CardFigures], stakes: Stakes) -> dict[str, Any]:
    """A rule's figures as means over the folds, with their standard deviations under "sd"."""
    by_fold = {
        "expected_cost": [each.attacked_cost for each in folds],
        "expected_cost_today": [each.today.expected_cost for each in folds],
        "approval_rate": [approval_rate(each.today, stakes) for each in folds],
        "false_alarm_rate": [each.today.false_alarm_rate for each in folds],
        "good_spend": [float(np.mean(list(each.good_spend.values()))) for each in folds],
    }
    by_factor = {f"{factor:g}": [each.attacked[factor].expected_cost for each in folds] for factor in folds[0].attacked}

    means: dict[str, Any] = {name: np.mean(values) for name, values in by_fold.items()}
    means["by_cost_factor"] = {factor: np.mean(values) for factor, values in by_factor.items()}
    spreads: dict[str, Any] = {name: standard_deviation(values) for name, values in by_fold.items()}
    spreads["by_cost_factor"] = {factor: standard_deviation(values) for factor, values in by_factor.items()}
    return means | {"sd": spreads}


def _rules_table(data: Mapping[str, Any], words: Words) -> Table:
    def money(mean: float, sd: float | None) -> str:
        return amount(mean) if sd is None else f"{amount(mean)} ± {amount(float(f'{sd:.2g}'))}"

    factors = list(data["rules"][HARDENED]["by_cost_factor"])
    good_rows_pay = any(figures["good_spend"] for figures in data["rules"].values())
    rows = []
    for rule, figures in data["rules"].items():
        sd = figures["sd"]
        attacked = [money(figures["by_cost_factor"][each], sd["by_cost_factor"][each]) for each in factors]
        approved = percent(figures["approval_rate"])
        if sd["approval_rate"] is not None:
            approved += f" ± {percent(sd['approval_rate']).rstrip('%')}"
        rows.append(
            [RULE_NAMES[rule], money(figures["expected_cost_today"], sd["expected_cost_today"]), *attacked, approved]
        )
        if good_rows_pay:
            rows[-1].append(amount(figures["good_spend"]))
    basis = "on the training rows, which flatter every card"
    if data["test_rows"]:
        basis = "on the test rows"
    elif data["folds"]:
        basis = f"on held-out rows: mean ± standard deviation over {data['folds']} folds"
    header = ["", "Today", *(f"Gamed × {factor}" for factor in factors), words.approved.capitalize()]
    if good_rows_pay:
        header.append("Good spend")
    return Table(
        f"Expected cost for each {words.one}, today and gamed at each factor on the costs of faking,\n{basis}",
        header,
        rows,
    )


def _lead_in_words(comparison: Comparison, words: Words) -> str:
    cost, baseline = comparison.attacked_cost(HARDENED), comparison.attacked_cost(NO_CLASSIFIER)
    if not comparison.beats_no_classifier_in_training:
        return (
            "No card beats having none, so this one gives all the same decision. Either the attributes are too cheap "
            "to fake, or they tell too little at these stakes."
        )
    outcome = (
        f"Once each bad {words.one} games it, this card costs {words.money(cost)} for each {words.one}, against "
        f"{words.money(baseline)} with no classifier."
    )
    if cost >= baseline:
        rows = "the test rows" if comparison.is_tested else "held-out rows"
        return f"No card beats having none on {rows}, so do not deploy this one. {outcome}"
    lead, rival = comparison.lead_over(comparison.best_rival), _RIVALS_IN_WORDS[comparison.best_rival]
    if not comparison.is_held_out:
        return f"{outcome} Without folds, there is no telling whether that would hold on other rows."
    side = "ahead of" if lead.mean >= 0 else "behind"
    noise = "beyond" if lead.is_beyond_noise else "within"
    pairs = "the test rows" if comparison.is_tested else "paired folds"
    certainty = f"That is {noise} the noise of {pairs} (± {words.money(lead.margin)})."
    if np.isinf(lead.margin):
        certainty = "One class has a single test row, so there is no telling whether that is noise."
    return f"{outcome} It is {words.money(abs(lead.mean))} {side} the best rival, {rival}. {certainty}"


def _price_of_hardening(hardened: Mapping[str, Any], logistic: Mapping[str, Any], words: Words) -> str:
    dearer = hardened["expected_cost_today"] - logistic["expected_cost_today"]
    declined = hardened["false_alarm_rate"] - logistic["false_alarm_rate"]
    return (
        f"While nobody games, it costs {words.money(abs(dearer))} {'more' if dearer >= 0 else 'less'} for each "
        f"{words.one} than a logistic regression on all columns. Of 1,000 good {words.many} it declines "
        f"{1000 * hardened['false_alarm_rate']:.0f}, which is {1000 * abs(declined):.0f} "
        f"{'more' if declined >= 0 else 'fewer'}."
    )


def attack_data(attack: FrozenAttack, counts: RowCounts) -> dict[str, Any]:
    """What `lpgame attack --json` prints."""
    data = {
        "against": _ADVERSARY,
        "rows": counts.totals,
        **frozen_data(attack),
        "notes": [*capped_attack(attack), *presumed_good(counts.presumed_good)],
    }
    return dict(plain(data))


def attack_text(data: Mapping[str, Any], words: Words) -> str:
    """What `lpgame attack` prints, from `attack_data`."""
    verdict = [
        f"Once each bad {words.one} games {data['score']}, its expected cost goes from "
        f"{words.money(data['expected_cost_today'])} to {words.money(data['expected_cost'])} for each {words.one}. "
        f"Having no classifier costs {words.money(data['cost_without_classifier'])}.",
        f"The share of bad {words.many} {words.approved} goes from {percent(data['initial_miss_rate'])} to "
        f"{percent(data['miss_rate'])}. {percent(data['false_alarm_rate'])} of good {words.many} are {words.declined}.",
    ]
    if data["good_moved_share"]:
        verdict.append(good_spend_in_words(data["good_moved_share"], data["good_spend"], words))
    sections = [
        row_counts(data["rows"]),
        bullets("Verdict", verdict),
        table_text(cost_to_pass(data)),
        table_text(attack_columns(data)),
        bullets("Notes", data["notes"]),
    ]
    return "\n\n".join(filter(None, sections))
