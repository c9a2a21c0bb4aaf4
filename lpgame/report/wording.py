"""Numbers and users' text as we show them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from lpgame.evidence.out_of_time import LARGE_SHIFT
from lpgame.tables.scenario import Scenario

Data: TypeAlias = Mapping[str, Any]  # a result's plain data, or a part of it

STATE_NAMES = {"initial": "Today", "equilibrium": "Equilibrium", "worst_case": "Costliest strategy"}
DEFAULT_TITLE = "Will the classifier hold?"
CHECK_STAKES = "Check bad_share, miss_cost and false_alarm_cost."

# How many names a sentence lists before it says "and 5 more".
SHORT_LIST = 8
LONG_LIST = 30
_WHOLE_MONEY = 100  # from here on, cents say nothing of an estimate
_MONEY_IN_CENTS = 1  # below this, they say too little
_NOISE_DIGITS = 12  # decimals beyond these are a float's rounding


@dataclass(frozen=True)
class Words:
    """A scenario's nouns and currency, fit to be printed."""

    one: str
    many: str
    approved: str
    declined: str
    currency: str

    @classmethod
    def of(cls, about: Data) -> "Words":
        """From the `about` of an audit's data."""
        nouns = {name: printable(word) for name, word in about["nouns"].items()}
        return cls(**nouns, currency=printable(about["currency"]))

    @classmethod
    def of_scenario(cls, scenario: Scenario) -> "Words":
        return cls.of({"nouns": scenario.nouns.model_dump(), "currency": scenario.currency})

    def money(self, value: float) -> str:
        """A sign such as $ goes before the amount, and a code such as CHF after it."""
        if not self.currency:
            return amount(value)
        size = abs(value)
        digits = amount(size)
        if size >= _WHOLE_MONEY:
            digits = f"{size:,.0f}"
        elif size >= _MONEY_IN_CENTS:
            digits = f"{size:.2f}"
        minus = "-" if round(value, _NOISE_DIGITS) < 0 else ""
        return f"{minus}{digits} {self.currency}" if self.currency.isalpha() else f"{minus}{self.currency}{digits}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def at_least(miss_rate_bracket: Sequence[float]) -> str:
    """The words before a figure of an attack that a longer search might raise."""
    least, greatest = miss_rate_bracket
    return "at least " if least < greatest else ""


def printable(text: object) -> str:
    """Control characters spelled out, so that no terminal or page acts on them."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in str(text))


def percent(share: float) -> str:
    # Adding 0.0 turns a negative zero into a plain one.
    return f"{round(100 * share, 1) + 0.0:.1f}%"


def amount(money: float) -> str:
    """About four digits, without an exponent for ordinary amounts."""
    if abs(money) >= 1000 and math.isfinite(money):
        return f"{money:,.0f}"
    return f"{round(money, _NOISE_DIGITS) + 0.0:.4g}"


def listing(names: Iterable[object], most: int = SHORT_LIST) -> str:
    """Names as in "a, b and c", or "none"."""
    texts = [printable(name) for name in names]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} more"]
    if len(texts) < 2:
        return texts[0] if texts else "none"
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def row_counts(totals: Mapping[str, int]) -> str:
    return "{good:,} good rows, {bad:,} bad, {left_out:,} left out".format_map(totals)


def labels_with_counts(rows_by_label: Mapping[str, int]) -> str:
    commonest_first = sorted(rows_by_label.items(), key=lambda pair: -pair[1])
    return listing((f"{label} ({count:,})" for label, count in commonest_first), LONG_LIST)


def presumed_good(rows_by_label: Mapping[str, int]) -> list[str]:
    """A note on the labels that count as good only because the scenario lists none, if there are any."""
    if not rows_by_label:
        return []
    return [f"All these labels count as good: {labels_with_counts(rows_by_label)}. If some are not, set good = [...]."]


def about_test_rows(
    counts: Mapping[str, int] | None,
    stability: Mapping[str, float] | None,
    bad_shares: tuple[float, float | None],
    repeated: Sequence[object],
) -> list[str]:
    """Notes on a test table, if there is one. `bad_shares` are those at which the training and the test rows count."""
    in_training, in_test = bad_shares
    if counts is None or stability is None or in_test is None:
        return []
    notes = [
        f"The test rows are {counts['good']:,} good and {counts['bad']:,} bad. Nothing was fitted to them. They are "
        f"costed at a bad share of {percent(in_test)}, and the training rows at {percent(in_training)}."
    ]
    if repeated:
        notes.append(
            f"Test rows that repeat an applicant of the training rows: {len(repeated):,}, namely {listing(repeated)}. "
            "A saving is beyond the noise only if the other test rows show it too."
        )
    if shifted := [name for name, index in stability.items() if index > LARGE_SHIFT]:
        notes.append(f"These have shifted much between the training and the test rows: {listing(shifted, LONG_LIST)}.")
    return notes


def about_copies(copied_rows: int) -> list[str]:
    """A note on applicants who have several rows, if there are any."""
    if not copied_rows:
        return []
    return [
        f"Further rows or copies of one applicant: {copied_rows:,}. "
        "The rows of an applicant share a fold, and count as one in the margins."
    ]


def about_settled_columns(pairs: Iterable[Sequence[str]]) -> list[str]:
    """A warning that the attack lets columns lie alone which cannot, if there are any."""
    settled = [f"{first} settles {second}" for first, second in pairs]
    if not settled:
        return []
    return [f"Beware: {listing(settled)}. These figures let each be faked alone, so list them under together."]


def about_placeholders(parts: Sequence[str]) -> list[str]:
    """A warning that these parts of the scenario are made up, if there are any."""
    if not parts:
        return []
    return [f"First set the scenario's {' and '.join(parts)}: they are still the placeholders of lpgame init."]


def about_decisions(declined: float, checked: float, words: Words) -> str:
    """What a rule does to today's applicants."""
    checks = f" and checks {percent(checked)}" if checked else ""
    return f"It declines {percent(declined)} of today's {words.many}{checks}."


def about_the_papers_game(money_means: Mapping[str, float], good_strategic_share: float) -> list[str]:
    """Notes on the parts of a scenario that the paper's game simplifies."""
    notes = []
    if money_means:
        means = listing(f"{name} = {amount(mean)}" for name, mean in money_means.items())
        notes.append(
            f"The paper's game uses the class means of the money columns: {means}. "
            "The figures on rows count each mistake at the row's own amount."
        )
    if good_strategic_share:
        notes.append(
            "Good applicants stay put in the paper's game. Only the figures against individuals let "
            f"{percent(good_strategic_share)} of them game the score."
        )
    return notes


def good_spend_in_words(moved_share: float, spend: float, words: Words) -> str:
    return (
        f"{percent(moved_share)} of good {words.many} fake their way through. That costs them {words.money(spend)} "
        f"on average over all good {words.many}, which is no part of the expected cost."
    )


def headroom_in_words(data: Data) -> list[str]:
    """What the bound on any rule proves, if the data has one."""
    if not (headroom := data.get("headroom")):
        return []
    # Rounded up, so that it stays true. What lies below the bound's own precision is no gap.
    gap = math.ceil(round(1000 * headroom["gap"], 4)) / 1000
    better = f"more than {percent(gap)} better" if gap else "better"
    return [
        f"On the training rows, no rule without checks does {better} under attack than the hardened card, if it "
        "decides by the scenario's levels. To gain more takes a check, finer levels or another column."
    ]


def figure(name: str, value: float) -> str:
    """One of a classifier's figures, by its name."""
    if name == "auc":
        return f"{value:.3f}"
    return amount(value) if name in ("expected_cost", "gain", "gain_bound") else percent(value)


def no_classifier_in_words(data: Data, words: Words) -> str:
    """The better way to do without a classifier."""
    decision = words.approved if data["no_classifier"]["approves"] else words.declined
    return f"no classifier (all {decision})"


def with_spread(name: str, mean: float, sd: float | None) -> str:
    """A figure, and its standard deviation if it has one, as in "12.5% ± 0.4"."""
    if sd is None:
        return figure(name, mean)
    spread = amount(_two_digits(sd)) if name == "expected_cost" else figure(name, sd).rstrip("%")
    return f"{figure(name, mean)} ± {spread}"


def _two_digits(value: float) -> float:
    """A spread or a margin is itself an estimate, so more digits would say nothing."""
    return float(f"{value:.2g}")


def with_prices(costs: Data) -> tuple[float, float]:
    """What a rule costs today and once it is gamed, with the price of any checks that it runs."""
    price = costs.get("price", 0.0)
    return costs["expected_cost_today"] + costs.get("price_today", price), costs["expected_cost"] + price
