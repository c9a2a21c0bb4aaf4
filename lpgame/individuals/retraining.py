"""Rounds of play in which individuals respond to Naive Bayes, and it is refitted on what they showed."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from lpgame.cards.card import Scorecard
from lpgame.individuals.attacks.on_rows import price_on_fitted_rows
from lpgame.individuals.attacks.priced import PricedScore
from lpgame.individuals.attacks.responses import best_responses, good_responses, level_blocks
from lpgame.individuals.attacks.scenario_bins import price_on_scenario_bins
from lpgame.individuals.naive_bayes import naive_bayes_card
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers
from lpgame.model.results import Figures
from lpgame.tables.build import Fit
from lpgame.tables.columns.book import Book, or_ones
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.validation.cross_validation import rows_at
from lpgame.validation.study import FittedRows, prepare

ROUNDS = 12  # by default: a year of monthly refits
_MOST_PLAYERS = 2_000  # of each class in a fold. They only show how shares change, to about a point
_GOOD, _BAD = 0, 1  # the rows of an attribute's sample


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
    study = prepare(table, scenario, seed=0)
    baseline = {"cost_without_classifier": study.fit.game.cost_without_classifier}

    def priced(card: Scorecard) -> PricedScore:
        return price_on_scenario_bins("Naive Bayes", card, study).scaled(cost_factor)

    played = itertools.islice(_rounds(study.fit, priced, memory), rounds)
    records = [asdict(each.figures) | {"moved": each.moved} | baseline for each in played]
    return pd.DataFrame(records, index=pd.RangeIndex(1, rounds + 1, name="round"))


def retrained_card(training: FittedRows, cost_factor: float) -> Scorecard:
    """The classifier of the last of the default rounds, which has learnt from these rows and all rounds before."""
    # The rows are shuffled, so the first of each class are a sample.
    first_rows = [np.flatnonzero(in_class)[:_MOST_PLAYERS] for in_class in (~training.is_bad, training.is_bad)]
    players = rows_at(training, np.concatenate(first_rows))

    def priced(card: Scorecard) -> PricedScore:
        return price_on_fitted_rows(card, players).scaled(cost_factor)

    *_, last = itertools.islice(_rounds(training.fit, priced, "all"), ROUNDS)
    return last.card


class _Round(NamedTuple):
    card: Scorecard
    figures: Figures
    moved: float


def _rounds(fit: Fit, priced: Callable[[Scorecard], PricedScore], memory: str) -> Iterator[_Round]:
    """Rounds without end. `priced` sets a round's classifier before the rows that play."""
    true_counts = {each.name: np.asarray(each.sample) for each in fit.game.attributes}
    remembered = dict(true_counts)
    for number in itertools.count(1):
        card = _refitted(fit, remembered)
        figures, moved, changes = _play(fit.game, priced(card))
        yield _Round(card, figures, moved)
        for name, counts in true_counts.items():
            # A sample of the rows can overstate how many leave a level.
            shown = np.maximum(counts + changes[name] * counts.sum(axis=1, keepdims=True), 0.0)
            remembered[name] = shown if memory == "last" else (number * remembered[name] + shown) / (number + 1)


def _refitted(fit: Fit, counts: Mapping[str, Floats]) -> Scorecard:
    """Naive Bayes on these counts of the good and the bad rows, each raised by one as in `build_game`."""
    attributes = [
        Attribute(each.name, good=counts[each.name][_GOOD] + 1, bad=counts[each.name][_BAD] + 1, levels=each.levels)
        for each in fit.game.attributes
    ]
    return naive_bayes_card(fit.game.with_attributes(attributes), fit.binnings)


def _play(game: Game, score: PricedScore) -> tuple[Figures, float, dict[str, Floats]]:
    """One round: its figures, the share of the bad rows that move, and how each class's shares by level change."""
    changes = {each.name: np.zeros((2, each.size)) for each in game.attributes}

    def count(in_class: int, true: Integers, shown: Integers, shares: Floats) -> None:
        for at, change in enumerate(changes.values()):
            size = change.shape[1]
            change[in_class] += np.bincount(shown[:, at], shares, size) - np.bincount(true[:, at], shares, size)

    book, bad_rows = score.bad_book, len(score.bad_levels[game.names[0]])
    approved, moved = np.zeros((2, bad_rows))
    bad_shares = _shares(book, bad_rows) * game.strategic_share
    for block, levels in level_blocks(score.bad_levels):
        responses = best_responses(levels, score, game.pay, book.take(block).profit_factors)
        moves = responses.moves
        moved[block] = game.strategic_share * moves
        approved[block] = np.where(responses.is_blocked, moved[block], 1.0)
        count(_BAD, levels[moves], responses.shown[moves], bad_shares[block][moves])

    good = good_responses(score, game.pay)
    if good.moved_share:
        good_shares = _shares(score.good_book, len(score.is_declined)) * score.good_book.good_strategic_share
        true = np.column_stack(list(score.declined_levels.values())).astype(np.intp)
        count(_GOOD, true, good.shown, good_shares[score.is_declined])
    return score.figures(game, declined=good.declined, approved=approved), book.mean(moved), changes


def _shares(book: Book, rows: int) -> Floats:
    """Each row's share of its class."""
    weights = or_ones(book.weights, rows)
    return np.asarray(weights / weights.sum())
