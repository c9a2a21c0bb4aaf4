"""Rounds of play in which individuals respond to Naive Bayes, and it is refitted on what they showed."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

import numpy as np
import pandas as pd

from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import attack
from lpgame.scorecards.attack.rule import Lies, Rule
from lpgame.scorecards.cards.naive_bayes import naive_bayes_card
from lpgame.tables.applicants import Applicants, read_applicants
from lpgame.tables.columns.book import or_ones
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario

ROUNDS = 12  # by default: a year of monthly refits
_MOST_PLAYERS = 2_000  # of each class in a fold. They only show how shares change, to about a point


def retraining(
    table: Source,
    scenario: Scenario,
    rounds: int = ROUNDS,
    memory: Literal["all", "last"] = "all",
    *,
    cost_factor: float = 1.0,
) -> pd.DataFrame:
    """Play rounds in which individuals game Naive Bayes, and it is then retrained.

    In each round the table's rows apply again, from their true levels, and respond to that round's classifier as in
    `frozen_attack`. The next classifier is fitted to what they showed, with the true labels of all rows, approved or
    not. The bins stay as they are. So the first round is the attack on the initial Naive Bayes.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes. Its scorecard is not used.
    rounds : int, default 12
        How many rounds to play.
    memory : {"all", "last"}, default "all"
        What the classifier is refitted on: the table and all rounds so far, with equal weights, or the last round.
    cost_factor : float, default 1.0
        Multiplies all costs of faking.

    Returns
    -------
    DataFrame
        One row for each `round`, from 1. It has the `expected_cost`, `error`, `miss_rate` and `false_alarm_rate`
        after the response, the share of the bad rows that `moved`, and the `cost_without_classifier` to compare with.

    Raises
    ------
    LpgameError
        If an argument is out of range, or the table does not fit the scenario.

    Examples
    --------
    The bad rows that rent seem to own. Retrained on that, the classifier blocks the owners, and so most good rows.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> table = pd.DataFrame({"home": ["rent"] * 4 + ["own"] * 5 + ["rent"], "y": [1] * 5 + [0] * 5})
    >>> scenario = lg.Scenario(label="y", bad=[1], profit=100, attributes={"home": {"flat": 30}})
    >>> lg.retraining(table, scenario, rounds=2, memory="last")[["miss_rate", "false_alarm_rate"]]
           miss_rate  false_alarm_rate
    round
    1            1.0               0.2
    2            1.0               0.8
    """
    rounds = check_whole_number("rounds", rounds, 1)
    cost_factor = check_number("cost_factor", cost_factor)
    if memory not in ("all", "last"):
        raise LpgameError(f'memory is {memory!r}. Give "all" or "last".')
    applicants = read_applicants(table, scenario)
    baseline = {"cost_without_classifier": applicants.stakes.cost_without_classifier}
    records = []
    players, classifier = Moves(applicants, applicants), _Retrained(applicants, memory)
    for _ in range(rounds):
        outcome = attack(classifier.rule, players, [cost_factor], explained=True)
        bad, good = outcome.responses[cost_factor]
        classifier.learn(applicants, outcome.passes, good.lies, bad.lies)
        moved = applicants.bad.book.mean(outcome.stakes.strategic_share * bad.moves)
        records.append(asdict(outcome.attacked[cost_factor]) | {"moved": moved} | baseline)
    return pd.DataFrame(records, index=pd.RangeIndex(1, rounds + 1, name="round"))


def retrained_rules(training: Applicants, cost_factors: Sequence[float]) -> dict[float, Rule]:
    """At each factor, the classifier of the last of the default rounds, which has learnt from all rounds before."""
    # The rows are shuffled, so the first of each class are a sample.
    first_rows = [np.flatnonzero(in_class)[:_MOST_PLAYERS] for in_class in (~training.is_bad, training.is_bad)]
    players = Moves(training.take(np.concatenate(first_rows)), training)  # one for all factors, which share its prices
    return {factor: _last_rule(players, factor) for factor in cost_factors}


def _last_rule(players: Moves, cost_factor: float) -> Rule:
    """Play the rounds without a whole `attack`, since only the lies are needed."""
    applicants, classifier = players.applicants, _Retrained(players.training, "all")
    for _ in range(ROUNDS - 1):
        rule, good = classifier.rule, None
        passes = rule.decide(applicants)
        if applicants.book.good_strategic_share and (declined := ~applicants.is_bad & ~passes).any():
            good = rule.respond(players.take(declined).scaled(cost_factor), with_least_costs=False).lies
        bad = rule.respond(players.bad.scaled(cost_factor), with_least_costs=False).lies
        classifier.learn(applicants, passes, good, bad)
    return classifier.rule


class _Retrained:
    """Naive Bayes, with the counts that it remembers from the table and the rounds so far."""

    def __init__(self, training: Applicants, memory: str) -> None:
        self._training = training
        self._memory = memory
        self._true_counts = [np.asarray(each.sample) for each in training.game_by_column.attributes]
        self._remembered = list(self._true_counts)
        self._rounds = 0
        self.rule = _refitted(training, self._remembered)

    def learn(self, players: Applicants, passes: Booleans, good: Lies | None, bad: Lies) -> None:
        """Refit after a round with these lies of the declined good players, and of all bad ones."""
        self._rounds += 1
        bad_shares = _shares_who_play(players, players.is_bad)
        good_shares = _shares_who_play(players, ~players.is_bad)[~passes[~players.is_bad]]
        for at, counts in enumerate(self._true_counts):
            size = counts.shape[1]
            good_change = np.zeros(size) if good is None else _change(good, good_shares, at, size)
            changes = np.array([good_change, _change(bad, bad_shares, at, size)])
            # A sample of the rows can overstate how many leave a level.
            shown = np.maximum(counts + changes * counts.sum(axis=1, keepdims=True), 0.0)
            if self._memory == "all":
                shown = (self._rounds * self._remembered[at] + shown) / (self._rounds + 1)
            self._remembered[at] = shown
        self.rule = _refitted(self._training, self._remembered)


def _refitted(training: Applicants, counts: Sequence[Floats]) -> Rule:
    """Naive Bayes on each attribute's counts of the good and the bad rows, each raised by one as in `build_game`."""
    attributes = [
        Attribute(each.name, good=good + 1, bad=bad + 1, levels=each.levels)
        for each, (good, bad) in zip(training.game_by_column.attributes, counts, strict=True)
    ]
    return CardRule.of(
        naive_bayes_card(training.game_by_column.with_attributes(attributes), training.binnings), training
    )


def _shares_who_play(players: Applicants, in_class: Booleans) -> Floats:
    """For each row of a class, the share of that class which is like it and strategic."""
    weights = or_ones(players.book.weights, len(in_class))[in_class]
    return np.asarray(weights / weights.sum() * players.strategic_shares[in_class])


def _change(lies: Lies, shares: Floats, attribute: int, size: int) -> Floats:
    """How a class's shares of one attribute's levels change by these lies."""
    is_own = lies.attributes == attribute
    moving = shares[lies.rows[is_own]]
    # A value that the bins have no level for is not counted.
    arriving = np.bincount(lies.shown[is_own], moving, size)[:size]
    return np.asarray(arriving - np.bincount(lies.true[is_own], moving, size))
