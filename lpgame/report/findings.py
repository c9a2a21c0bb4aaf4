"""What an audit found beyond its four answers, as the sentences that its plain data holds."""

from collections.abc import Iterable, Iterator

from lpgame.auditing.audit import Audit
from lpgame.evidence.split import HELD_OUT, TEST, TRAINING
from lpgame.game.selection.selection import LEAST_SAVING
from lpgame.model.game import Game
from lpgame.model.results import Figures, Status
from lpgame.report.wording import (
    LONG_LIST,
    Words,
    about_copies,
    about_test_rows,
    about_the_papers_game,
    amount,
    good_spend_in_words,
    labels_with_counts,
    listing,
    percent,
    presumed_good,
)
from lpgame.scorecards.attack.frozen import FrozenAttack
from lpgame.tables.columns.book import money_means
from lpgame.tables.scenario import Scenario

# When a figure is worth a sentence of its own.
_NEARLY_ALL = 0.995  # of a class, passed or blocked
_LARGE_DIFFERENCE = 0.03  # in error, between the model and the rows
_MOSTLY_FAKED = 0.05  # the share of players who fake an attribute
CLEARLY_LESS = 0.99  # of today's cost

SACRIFICE = (
    "The equilibrium costs you less than today: the adversary gives up some of its own, so that more of the rest "
    "pass. That takes a coordinated adversary, so weigh its costliest strategy too."
)
COSTLIEST_STRATEGY = (
    "In the paper's game, the costliest strategy is what a coordinated adversary could do to a classifier that "
    "is retrained at once, whatever it cost them. Individuals can do more harm to a rule that stays."
)


def basis(audit: Audit) -> str:
    if audit.holdout is None:
        return TRAINING
    return TEST if audit.holdout.is_test else HELD_OUT


def coordinated(audit: Audit) -> list[str]:
    """The paper's equilibrium, which follows the first screen."""
    words = Words.of_scenario(audit.scenario)
    before, after = audit.on_rows("initial"), audit.on_rows("equilibrium")
    baseline = (audit.holdout or audit.game).cost_without_classifier
    outcome = (
        "Against one coordinated adversary, the cost of a Naive Bayes that is retrained at once goes from "
        f"{words.money(before.expected_cost)} to {words.money(after.expected_cost)} for each {words.one}, "
        f"on {basis(audit)}."
    )
    if after.expected_cost > (1 - LEAST_SAVING) * baseline:
        outcome += " That saves nothing over having no classifier."
    elif after.expected_cost < CLEARLY_LESS * before.expected_cost:
        outcome += " It falls because the adversary gives up some of its own, so that more of the rest pass."
    return [outcome, "This is the paper's equilibrium: a forecast, and no rule to deploy against individuals."]


def assumptions(scenario: Scenario, game: Game, cost_factors: Iterable[float]) -> list[str]:
    """The scenario's stakes, in words."""
    words, factors = Words.of_scenario(scenario), listing(f"{factor:g}" for factor in cost_factors)
    most = "up to " if isinstance(scenario.profit, dict) else ""
    when_paid = "whether or not it works" if game.pay == "always" else "only if it works"
    good_rows = f"Good {words.many} do not fake."
    if scenario.good_strategic_share:
        good_rows = f"{percent(scenario.good_strategic_share)} of good {words.many} fake too, if it pays."
    return [
        f"{percent(game.bad_share)} of {words.many} are bad, and {percent(game.strategic_share)} of those fake their "
        f"attributes if it pays. {good_rows}",
        f"A bad {words.one} gains {most}{words.money(game.money_scale)} if {words.approved}, and pays for faking "
        f"{when_paid}.",
        f"A bad {words.one} {words.approved} costs us {words.money(game.miss_cost)}, and a good one {words.declined} "
        f"{words.money(game.false_alarm_cost)}.",
        f"The costs of faking are estimates. So a rule's cost once gamed is its mean at {factors} times them.",
    ]


def certainty(audit: Audit) -> list[str]:
    """What is proven about the equilibrium, and how much tied strategies differ."""
    result = audit.equilibrium
    words = Words.of_scenario(audit.scenario)
    gain = f"{words.money(result.gain)} for each bad {words.one}"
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
    sentences = [search, f"Among {result.ties}, the game's error is {errors}, and its expected cost {costs}."]
    if result.check is not None:
        outcome = "Neither surely beats the search."
        if result.check.adopted:
            outcome = "The better of the two beats the search, and is the one shown."
        sentences.append(
            f"As a check, annealing on its own reached a gain of {amount(result.check.gain)}, and a hill climb from "
            f"the search's answer reached {amount(result.check.climbed_gain)}. {outcome}"
        )
    return sentences


def cautions(audit: Audit) -> list[str]:
    """The notes on the table and the scenario, which every reader should see."""
    return [*capped_attack(audit.frozen), *_free_columns(audit), *_about_rows(audit), *_about_money(audit)]


def notes(audit: Audit) -> list[str]:
    """Whatever could make a reader misjudge the figures: the cautions, and then what bears on the paper's game."""
    return [*cautions(audit), *_extreme_rules(audit), *_model_against_rows(audit), *_about_columns(audit)]


def attack_basis(audit: Audit) -> str:
    """What the figures of the score that is never retrained rest on."""
    quality = "exact" if audit.frozen.is_exact else "the best found"
    if basis(audit) == TEST:
        return f"The attack on the score that is never retrained is {quality} for the test rows and these costs."
    return f"The attack on the score that is never retrained is {quality} for these rows and costs. It is not held out."


def capped_attack(frozen: FrozenAttack) -> Iterator[str]:
    """A note on an attack that is not exact."""
    if frozen.is_exact:
        return
    least, greatest = frozen.miss_rate_bracket
    miss_rate = "is exact all the same" if least == greatest else f"lies between {least:.3%} and {greatest:.3%}"
    yield (
        f"The attack on {frozen.score} was cut short, as there are too many values and ways through to try. "
        f"A row's cost may be overstated by up to {frozen.cost_gap:,.4g}. The miss rate {miss_rate}."
    )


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
            "to put anyone on the other side of that. Check that these settings are true of your rows."
        )
    if adapted and adapted != initial:
        cheap = [each.name for each in audit.attributes if each.moved >= _MOSTLY_FAKED]
        yield (
            f"At the equilibrium the classifier {adapted} everyone, or all but a few. Beside the profit, the costs set "
            f"for {listing(cheap or game.names)} are low enough to hide the bad among the good, and at {stakes} "
            f"it {adapted} a row that gives no evidence."
        )
    if audit.equilibrium.expected_cost < CLEARLY_LESS * audit.initial.expected_cost:
        yield SACRIFICE


def _model_against_rows(audit: Audit) -> Iterator[str]:
    state = max(("initial", "equilibrium"), key=lambda at: abs(getattr(audit, at).error - audit.on_rows(at).error))
    model, rows, training = getattr(audit, state).error, audit.on_rows(state).error, audit.training[state].error
    if abs(model - rows) < _LARGE_DIFFERENCE:
        return
    if abs(model - training) >= abs(training - rows):
        cause = "The game takes the columns to be independent within each class, and these are not"
    elif basis(audit) == TEST:
        cause = "The test rows differ from the training rows, through drift or by chance"
    else:
        cause = f"With {audit.rows.bad:,} bad rows, the bins and the strategy partly fit chance patterns"
    yield (
        f"The game's {state} error is {percent(model)}, but the {basis(audit)} give {percent(rows)}. "
        f"{cause}. Trust the rows."
    )


def _free_columns(audit: Audit) -> Iterator[str]:
    if free := [each.name for each in audit.attributes if each.is_free]:
        yield f"Left free to fake: {listing(free, LONG_LIST)}."


def _about_columns(audit: Audit) -> Iterator[str]:
    if audit.dependent_pairs:
        pairs = listing(f"{one} with {other} ({strength:.2f})" for one, other, strength in audit.dependent_pairs)
        yield f"Strongly dependent columns: {pairs}. Unless they are together, each is faked alone."
    if constant := [each.name for each in audit.game.attributes if each.size == 1]:
        yield f"These never vary, and so are no evidence: {listing(constant)}."


def _about_rows(audit: Audit) -> Iterator[str]:
    rows, holdout = audit.rows, audit.holdout
    bad_shares = audit.game.bad_share, audit.test_bad_share
    yield from about_test_rows(audit.test_rows, audit.stability, bad_shares, audit.repeated_test_rows)
    yield from about_copies(audit.copied_rows)
    if rows.left_out:
        yield f"Rows left out, by label: {labels_with_counts(rows.left_out_by_label)}."
    yield from presumed_good(rows.presumed_good)
    if rows.absent_labels:
        yield f"The scenario lists labels that no row has: {listing(rows.absent_labels)}."
    folds = holdout.folds if holdout else 0
    is_tested = basis(audit) == TEST
    if folds < audit.folds_asked and not is_tested:
        run = f"the held-out run has {folds} folds, not {audit.folds_asked}" if folds else "there is no held-out run"
        too_few = "too few applicants" if audit.copied_rows else f"only {min(rows.good, rows.bad)} rows"
        yield f"One class has {too_few}, so {run}."
    if audit.rows_scored < rows.good + rows.bad:
        sampled = TRAINING if is_tested else basis(audit)
        yield f"The figures on {sampled} use a sample of {audit.rows_scored:,} rows. The game uses all."


def _about_money(audit: Audit) -> Iterator[str]:
    scenario, frozen = audit.scenario, audit.frozen
    yield from about_the_papers_game(money_means(scenario, audit.game), scenario.good_strategic_share)
    if scenario.good_strategic_share:
        spend = good_spend_in_words(frozen.good_moved_share, frozen.good_spend, Words.of_scenario(scenario))
        yield f"If nobody retrains {frozen.score}, {spend}"
