"""What an audit found, in sentences. The text, the JSON and the page all use these."""

from collections.abc import Iterator, Sequence

import pandas as pd

from lpgame.auditing.audit import Audit
from lpgame.auditing.worth import Fake
from lpgame.decisions.selection import LEAST_SAVING
from lpgame.decisions.variants import HELD_OUT, TEST, TRAINING
from lpgame.model.results import Figures, Status
from lpgame.report.wording import (
    LONG_LIST,
    about_test_rows,
    about_the_papers_game,
    amount,
    good_spend_in_words,
    labels_with_counts,
    listing,
    percent,
    presumed_good,
    printable,
)
from lpgame.scorecards.attack import FrozenAttack
from lpgame.validation.figures import money_means

# When a figure is worth a sentence of its own.
_NEARLY_ALL = 0.995  # of a class, passed or blocked
_LARGE_DIFFERENCE = 0.03  # in error, between the model and the rows
_MOSTLY_FAKED = 0.05  # the share of players who fake an attribute
_CLEARLY_LESS = 0.99  # of today's cost

_SACRIFICE = (
    "The equilibrium costs you less than today: the adversary gives up some applicants, so that more of the rest "
    "pass. That takes a coordinated adversary, so weigh the worst case too."
)
_CHECK_STAKES = "Check that bad_share, miss_cost and false_alarm_cost are true of your applicants."


def basis(audit: Audit) -> str:
    if audit.holdout is None:
        return TRAINING
    return TEST if audit.holdout.is_test else HELD_OUT


def verdict(audit: Audit) -> list[str]:
    """The three sentences that lead the audit."""
    frozen = audit.frozen
    before, after = audit.on_rows("initial"), audit.on_rows("equilibrium")
    baseline = (audit.holdout or audit.game).cost_without_classifier
    saved_before = 1 - before.expected_cost / baseline
    saved_after = 1 - after.expected_cost / baseline
    if max(saved_before, saved_after) < LEAST_SAVING:
        value = f"Even now the classifier saves nothing over treating everyone alike. {_CHECK_STAKES}"
    elif saved_after < LEAST_SAVING:
        value = "Once bad applicants adapt, even a retrained classifier saves nothing over treating everyone alike."
    else:
        value = (
            f"The classifier saves {percent(saved_before)} of what it would cost to treat everyone alike. "
            f"Once bad applicants adapt and it is retrained, it saves {percent(saved_after)}."
        )
    return [
        f"{value} Its error goes from {percent(before.error)} to {percent(after.error)} on {basis(audit)}.",
        f"If nobody retrains {frozen.score}, the share of bad applicants that it passes goes from "
        f"{percent(frozen.initial_miss_rate)} to {at_least(frozen.miss_rate_bracket)}{percent(frozen.miss_rate)}.",
        f"Approving the best-scored {audit.approval_rate:.0%}, the bad rate among the approved goes from "
        f"{percent(before.bad_rate_approved)} to {percent(after.bad_rate_approved)} at the equilibrium.",
    ]


def certainty(audit: Audit) -> list[str]:
    """What is proven about the equilibrium, and how much tied strategies differ."""
    result = audit.equilibrium
    gain = f"{amount(result.gain)} per bad applicant"
    if result.status == Status.OPTIMAL:
        search = f"The equilibrium is proven: no strategy gains more than {gain}."
    else:
        found = "the best found"
        if result.method == "per_attribute":
            found = "the paper's heuristic, which can be far off"
        elif result.status == Status.TIME_LIMIT:
            found = "the best found before the time limit"
        search = f"The equilibrium is {found}. It gains {gain}; no strategy can gain over {amount(result.gain_bound)}."
    errors = " to ".join(dict.fromkeys(map(percent, result.error_range)))
    costs = " to ".join(dict.fromkeys(map(amount, result.expected_cost_range)))
    sentences = [search, f"Among {result.ties}, the model's error is {errors}, and its expected cost {costs}."]
    if result.check is not None:
        outcome = "a better strategy, which is the one shown" if result.check.adopted else "nothing better"
        sentences.append(f"Annealing, run as a check, reached a gain of {amount(result.check.gain)}: {outcome}.")
    return sentences


def notes(audit: Audit) -> list[str]:
    """Whatever could make a reader misjudge the figures."""
    about_figures = [*_extreme_rules(audit), *_model_against_rows(audit), *capped_attack(audit.frozen)]
    return [*about_figures, *_about_columns(audit), *_about_rows(audit), *_about_money(audit)]


def attack_basis(audit: Audit) -> str:
    """What the figures of the score that is never retrained rest on."""
    quality = "exact" if audit.frozen.is_exact else "the best found"
    if basis(audit) == TEST:
        return f"The attack on the score that is never retrained is {quality} for the test rows and these costs."
    return f"The attack on the score that is never retrained is {quality} for these rows and costs. It is not held out."


def at_least(miss_rate_bracket: Sequence[float]) -> str:
    """The words before a miss rate that a longer search might raise."""
    least, greatest = miss_rate_bracket
    return "at least " if least < greatest else ""


def capped_attack(frozen: FrozenAttack) -> Iterator[str]:
    """A note on an attack that is not exact."""
    if frozen.is_exact:
        return
    least, greatest = frozen.miss_rate_bracket
    miss_rate = "is exact all the same" if least == greatest else f"lies between {least:.3%} and {greatest:.3%}"
    yield (
        f"The attack on {frozen.score} was cut short, as there are too many ways through to try. "
        f"A row's cost may be overstated by up to {frozen.cost_gap:,.4g}. The miss rate {miss_rate}."
    )


def selection_notes(subsets: pd.DataFrame) -> Iterator[str]:
    best = subsets.iloc[0]
    before, after = best["initial_expected_cost"], best["expected_cost"]
    worthless = (1 - LEAST_SAVING) * subsets.attrs["cost_without_classifier"]
    noise = subsets.attrs["noise"]
    yield from presumed_good(subsets.attrs["presumed_good"])
    yield from about_test_rows(subsets.attrs["test_rows"], subsets.attrs["stability"])
    yield from about_the_papers_game(subsets.attrs["money_means"], subsets.attrs["good_strategic_share"])
    if noise:
        yield f"These cannot be told from noise, and so rank last: {listing(noise, LONG_LIST)}."
    if set(best["attributes"]) <= set(noise):
        yield "Even the best subset holds nothing but noise, so the order means little."
    elif after > worthless:
        cause = _CHECK_STAKES if before > worthless else "The attributes are too cheap to fake beside the profit."
        yield f"Even the best subset saves nothing over treating everyone alike, so the order means little. {cause}"
    elif after < _CLEARLY_LESS * before:
        yield f"{_SACRIFICE} The score gives no credit for it."


def _extreme(figures: Figures) -> str | None:
    """Whether a classifier "passes" or "blocks" nearly everyone."""
    if min(figures.miss_rate, 1 - figures.false_alarm_rate) >= _NEARLY_ALL:
        return "passes"
    return "blocks" if min(1 - figures.miss_rate, figures.false_alarm_rate) >= _NEARLY_ALL else None


def _extreme_rules(audit: Audit) -> Iterator[str]:
    game = audit.game
    settings = {name: getattr(game, name) for name in ("bad_share", "miss_cost", "false_alarm_cost", "margin")}
    stakes = listing(f"{name} = {amount(value)}" for name, value in settings.items() if value)
    initial = _extreme(audit.initial) or _extreme(audit.training["initial"])
    adapted = _extreme(audit.equilibrium) or _extreme(audit.training["equilibrium"])
    if initial:
        yield (
            f"The initial classifier {initial} everyone, or all but a few. At {stakes}, it blocks those who are over "
            f"{game.threshold:.3g} times as likely among the bad as among the good, and the attributes are too weak "
            "to put anyone on the other side of that. Check that these settings are true of your applicants."
        )
    if adapted and adapted != initial:
        cheap = [each.name for each in audit.attributes if each.moved >= _MOSTLY_FAKED]
        yield (
            f"At the equilibrium the classifier {adapted} everyone, or all but a few. Beside the profit, the costs set "
            f"for {listing(cheap or game.names)} are low enough to hide the bad among the good, and at {stakes} "
            f"it {adapted} an applicant who gives no evidence."
        )
    if audit.equilibrium.expected_cost < _CLEARLY_LESS * audit.initial.expected_cost:
        yield _SACRIFICE


def _model_against_rows(audit: Audit) -> Iterator[str]:
    state = max(("initial", "equilibrium"), key=lambda at: abs(getattr(audit, at).error - audit.on_rows(at).error))
    model, rows, training = getattr(audit, state).error, audit.on_rows(state).error, audit.training[state].error
    if abs(model - rows) < _LARGE_DIFFERENCE:
        return
    if abs(model - training) >= abs(training - rows):
        cause = "The model takes the columns to be independent within each class, and these are not"
    elif basis(audit) == TEST:
        cause = "The test rows differ from the training rows, through drift or by chance"
    else:
        cause = f"With {audit.rows.bad:,} bad rows, the bins and the strategy partly fit chance patterns"
    yield (
        f"The model's {state} error is {percent(model)}, but the {basis(audit)} give {percent(rows)}. "
        f"{cause}. Trust the rows."
    )


def _about_columns(audit: Audit) -> Iterator[str]:
    if free := [each.name for each in audit.attributes if each.is_free]:
        yield f"Left free to fake: {listing(free, LONG_LIST)}."
    if audit.dependent_pairs:
        pairs = listing(f"{one} with {other} ({strength:.2f})" for one, other, strength in audit.dependent_pairs)
        yield f"Strongly dependent columns: {pairs}. The model moves them one by one, which can make impossible rows."
    if constant := [each.name for each in audit.game.attributes if each.size == 1]:
        yield f"These never vary, and so are no evidence: {listing(constant)}."


def _about_rows(audit: Audit) -> Iterator[str]:
    rows, holdout = audit.rows, audit.holdout
    yield from about_test_rows(audit.test_rows, audit.stability)
    if rows.left_out:
        yield f"Rows left out, by label: {labels_with_counts(rows.left_out_by_label)}."
    yield from presumed_good(rows.presumed_good)
    if rows.absent_labels:
        yield f"The scenario lists labels that no row has: {listing(rows.absent_labels)}."
    folds = holdout.folds if holdout else 0
    is_tested = basis(audit) == TEST
    if folds < audit.folds_asked and not is_tested:
        run = f"the held-out run has {folds} folds, not {audit.folds_asked}" if folds else "there is no held-out run"
        yield f"One class has only {min(rows.good, rows.bad)} rows, so {run}."
    if audit.rows_scored < rows.good + rows.bad:
        sampled = TRAINING if is_tested else basis(audit)
        yield f"The figures on {sampled} use a sample of {audit.rows_scored:,} rows. The model uses all."


def _about_money(audit: Audit) -> Iterator[str]:
    scenario, frozen = audit.scenario, audit.frozen
    yield from about_the_papers_game(money_means(scenario, audit.game), scenario.good_strategic_share)
    if scenario.good_strategic_share:
        yield f"If nobody retrains {frozen.score}, {good_spend_in_words(frozen.good_moved_share, frozen.good_spend)}"


def move_in_words(move: Fake) -> str:
    price = f"paying {amount(move.cost)} each" if move.cost else "at no cost"
    purpose = " (giving up, so that the rest look better)" if move.gives_up else ""
    return f"{percent(move.share)} have {printable(move.true)} but show {printable(move.shown)}, {price}{purpose}"


def plan_in_words(audit: Audit) -> str:
    plan = audit.plan
    assert plan is not None
    rule = "Counting each check's price" if plan.budget is None else f"Within a budget of {amount(plan.budget)}"
    if not plan.checks:
        return f"{rule}, no check is worth buying."
    advice = (
        f"{rule}, buy {listing(plan.checks)} for {amount(plan.price)} per applicant. "
        f"The expected cost is then {amount(plan.expected_cost)} on {plan.basis}."
    )
    unchecked = plan.curve.iloc[0]
    if unchecked["expected_cost"] < plan.expected_cost and plan.basis == TEST:
        advice += f" With nothing spent it is {amount(unchecked['expected_cost'])} there. The training rows chose."
    elif unchecked["expected_cost"] < plan.expected_cost:
        advice += (
            f" With nothing spent it is {amount(unchecked['expected_cost'])}, but only while the adversary chooses to "
            "give up some applicants as bait. The plan does not count on that."
        )
    return advice


def stress_in_words(audit: Audit) -> str:
    stress = audit.stress
    if stress is None:
        return "The costs of faking are guesses. To test the advice on others, add --stress (cost_factors= in Python)."
    factors = listing(f"{factor:g}" for factor in stress.runs["factor"])
    verdicts = [
        *stress.attributes.items(),
        *((f"the check {name}", each) for name, each in stress.checks.items()),
    ]
    keep = [name for name, verdict in verdicts if verdict == "keep"]
    drop = [name for name, verdict in verdicts if verdict == "drop"]
    depends = [name for name, verdict in verdicts if verdict == "depends"]
    survives = "part of the advice changes" if depends else "the advice stays the same"
    return (
        f"With all costs of faking times {factors}, {survives}. Keep: {listing(keep, LONG_LIST)}. "
        f"Drop: {listing(drop, LONG_LIST)}. Depends on the costs: {listing(depends, LONG_LIST)}."
    )
