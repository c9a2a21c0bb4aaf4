"""The score in production under attack by individuals, if nobody retrains it."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.cards.card import Scorecard
from lpgame.individuals.attacks.attackers import Attackers
from lpgame.individuals.attacks.card_bins import price_on_card_bins
from lpgame.individuals.attacks.column_totals import ColumnTotals
from lpgame.individuals.attacks.direction import POINTS_TABLE
from lpgame.individuals.attacks.later_rows import on_later_rows
from lpgame.individuals.attacks.priced import PricedScore
from lpgame.individuals.attacks.responses import Responses, best_responses, good_responses, level_blocks
from lpgame.individuals.attacks.scenario_bins import price_on_scenario_bins
from lpgame.individuals.black_box.responses import bad_responses_to_model, gains_by_attribute, good_responses_to_model
from lpgame.individuals.black_box.score import BlackBoxScore, price_function
from lpgame.individuals.models.encoding import Inputs
from lpgame.individuals.models.points import model_card
from lpgame.individuals.naive_bayes import naive_bayes_card
from lpgame.model.errors import LpgameError, check_number
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.results import Figures
from lpgame.model.stakes import Pay, Stakes
from lpgame.runtime.display import Displayed
from lpgame.tables.columns.book import book_of, or_ones
from lpgame.tables.files.sources import Source
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Study, index_of_bad_rows, naming_the_test_table, prepare

logger = logging.getLogger(__name__)

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)  # of the cost of getting through: the median, quartiles and outer deciles
NAIVE_BAYES = "the initial Naive Bayes"


@dataclass(frozen=True, eq=False)
class FrozenAttack(Figures, Displayed):
    """How a score does once each bad row has responded to it. `frozen_attack` returns one.

    Attributes
    ----------
    expected_cost : float
        The defender's expected cost for each row, after the attack.
    error : float
        The share of rows that are misjudged after the attack, with the classes weighted by `bad_share`.
    miss_rate : float
        The share of bad rows that pass after the attack.
    false_alarm_rate : float
        The share of good rows that are blocked. They do not move.
    score : str
        What was attacked, such as "the points table".
    initial_miss_rate : float
        The share of bad rows that pass as they are.
    initial_false_alarm_rate : float
        The share of good rows that are declined while nobody games the score.
    expected_cost_today : float
        The expected cost while nobody games it.
    cost_without_classifier : float
        The expected cost of approving everyone or declining everyone, whichever is less.
    good_moved_share, good_spend : float
        The share of the good applicants that fake their way through, and what a good applicant pays for that on
        average. Both are 0 without a `good_strategic_share`.
    unreachable_share : float
        Of the bad rows that are blocked at first, the share that cannot get through at any price.
    cost_quantiles : dict of float to float
        Quantiles of the least cost of getting through, over the blocked rows that can. Empty if none can.
    columns : DataFrame
        By attribute: the share of attackers who fake it (`faked_by`), its share of the points that they gain
        (`share_of_attack`), and their `mean_spend` on it. Attackers are all who move, also those who passed
        and move to earn more. Against a function, a move gains what the chance of being bad would rise without it.
    costs : ndarray
        Each bad row's least cost of getting through: 0 if it passes as it is, and infinite if it cannot.
    is_exact : bool
        Whether every row's response is proven best. The search is capped, which matters only where points are
        not whole and cost about the same in many columns. All figures are then those of the best responses found.
        Against a function it matters where rows can afford too many moves, and the miss rate is then "at least".
    miss_rate_bracket : tuple of float
        The least and the greatest that the miss rate can be. The first is `miss_rate`, and mostly so is the second.
    cost_gap : float
        The most by which a row's cost may be overstated. It is 0 if the attack is exact. Against a function,
        this covers costs up to the row's profit. Higher ones, and `unreachable_share`, are the least found.
    rows : DataFrame
        What each attacker shows and pays.

    Examples
    --------
    >>> import lpgame as lg
    >>> import pandas as pd
    >>> table = pd.DataFrame({"home": ["rent", "own", "own"], "y": [1, 1, 0]})
    >>> scenario = lg.Scenario(label="y", bad=[1], profit=100, attributes={"home": {"flat": 30}})
    >>> attack = lg.frozen_attack(table, scenario, lg.Scorecard({"home": {"rent": 0, "own": 10}}, cutoff=10))
    >>> attack.columns.loc["home"].to_dict()
    {'faked_by': 1.0, 'share_of_attack': 1.0, 'mean_spend': 30.0}
    >>> attack.rows["shown"]
      home
    0  own
    """

    score: str
    initial_miss_rate: float
    initial_false_alarm_rate: float
    expected_cost_today: Money
    cost_without_classifier: Money
    good_moved_share: float
    good_spend: Money
    unreachable_share: float
    cost_quantiles: dict[float, Money]
    columns: pd.DataFrame = field(repr=False)
    costs: Floats = field(repr=False)
    is_exact: bool
    miss_rate_bracket: tuple[float, float]
    cost_gap: Money
    _attackers: Attackers = field(repr=False)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """What each attacker shows. The table is built on first use.

        Returns
        -------
        DataFrame
            One row for each bad row that moves if it is strategic, under the index of the attacked DataFrame. The
            rows of other tables are numbered from 0. `rows["true"]` and `rows["shown"]` have its level of each
            attribute, by label, and `rows["paid"]` has what it pays for each.
        """
        return self._attackers.table()


def frozen_attack(
    table: Source,
    scenario: Scenario,
    score: Any = None,
    *,
    threshold: float | None = None,
    inputs: Inputs | None = None,
    bad_label: object | None = None,
    cost_factor: float = 1.0,
) -> FrozenAttack:
    """Attack a score that is never retrained.

    Each strategic bad row shows the passing combination of levels that leaves it most, by the scenario's
    `profit` and `pay`, if that is more than staying put leaves it. Good rows stay put, unless the
    scenario has a `good_strategic_share`.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes.
    score : Scorecard, function or fitted classifier, optional
        By default the scenario's scorecard, or else the initial Naive Bayes. A classifier follows scikit-learn's
        interface, and its score is a sum over the attributes of `bin_table`, as a logistic regression's is.
        A card that has its own bins keeps them, and takes only the prices from the scenario.
        Any other model is given as a function. It gets a DataFrame of raw rows, with all the table's columns but
        the label, and returns each row's chance of being bad. A row that moves to a level shows that level's lower
        median in the table, or its commonest category, and keeps its other cells.
    threshold : float, optional
        The greatest chance of being bad that passes. By default it is where approving and declining cost the same:
        `false_alarm_cost / (false_alarm_cost + miss_cost)`. A classifier that has a cut-off of its own, or whose
        score is no log-odds, keeps its own `predict`.
    inputs : {"codes", "dummies"} or callable, optional
        What the classifier takes, where neither its feature names nor its own encoder show it. A function gets
        rows like those of `bin_table`, without the label, and returns the classifier's inputs.
    bad_label : object, optional
        Which of the classifier's `classes_` is bad. By default that is `bin_table`'s True, or the scenario's label.
    cost_factor : float, default 1.0
        Multiplies all costs of faking.

    Returns
    -------
    FrozenAttack
        The rates before and after the attack, what getting through costs, and the columns that carry it.

    Raises
    ------
    LpgameError
        If the score does not fit the levels, if a classifier's inputs, bad class or cut-off are in doubt, if
        the scenario cannot price a move to one of the score's levels, or if a function fails or returns anything
        but one chance for each row.

    Examples
    --------
    The bad row that rents pays 30 to seem to own, and earns 100.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> table = pd.DataFrame({"home": ["rent", "own", "own"], "y": [1, 1, 0]})
    >>> scenario = lg.Scenario(label="y", bad=[1], profit=100, attributes={"home": {"flat": 30}})
    >>> result = lg.frozen_attack(table, scenario, lg.Scorecard({"home": {"rent": 0, "own": 10}}, cutoff=10))
    >>> result.initial_miss_rate, result.miss_rate, result.costs.tolist()
    (0.5, 1.0, [30.0, 0.0])

    The same score as a function of raw rows:

    >>> result = lg.frozen_attack(table, scenario, lambda rows: rows["home"].map({"rent": 0.9, "own": 0.1}))
    >>> result.miss_rate, result.is_exact
    (1.0, True)
    """
    cost_factor = check_number("cost_factor", cost_factor)
    if _has_own_bins(score):  # the scenario's bins are not needed, and may not even suit the table
        _refuse_model_keywords(POINTS_TABLE, threshold=threshold, inputs=inputs, bad_label=bad_label)
        rows = load_rows(table, scenario)
        priced = price_on_card_bins(POINTS_TABLE, score, rows, rows.stakes).scaled(cost_factor)
        return _attack(rows.stakes, priced, index_of_bad_rows(table, rows))
    study = prepare(table, scenario, seed=0)
    return attack(study, resolve_score(study, score, threshold, inputs, bad_label, table=table).scaled(cost_factor))


def resolve_score(
    study: Study,
    given: Any,
    threshold: float | None,
    inputs: Inputs | None,
    bad_label: object | None,
    *,
    table: Source,
    test: Source | None = None,
) -> PricedScore:
    """Make a card of the score that a user gave, and price its levels. `frozen_attack` describes the arguments.

    A card with its own bins needs the study's `table`, as a study keeps only the scenario's levels of most rows.
    With `test`, the bins, stakes and money means are still the study's, but the rows are those of that later table.
    """
    if _is_function(given):
        _refuse_model_keywords("a function of raw rows", inputs=inputs, bad_label=bad_label)
        with nullcontext() if test is None else naming_the_test_table():
            return price_function(given, threshold, study, table=table, test=test)
    kind, card = _card_of(study, given, threshold=threshold, inputs=inputs, bad_label=bad_label)
    on_scenario_bins = None if _has_own_bins(given) else price_on_scenario_bins(kind, card, study)
    if test is None:
        return on_scenario_bins or price_on_card_bins(kind, card, load_rows(table, study.scenario), study.fit.game)
    with naming_the_test_table():
        rows = load_rows(test, study.scenario)
        if on_scenario_bins is None:
            priced = price_on_card_bins(kind, card, rows, study.fit.game)
        else:
            priced = on_later_rows(on_scenario_bins, study, rows, unseen_is_neutral=kind == NAIVE_BAYES)
        book = book_of(study.scenario, rows.is_bad, rows.weights, rows.money, study.money_means)
    return replace(
        priced,
        good_book=book.take(~rows.is_bad),
        bad_book=book.take(rows.is_bad),
        test_index=index_of_bad_rows(test, rows),
    )


def _card_of(study: Study, given: Any, **model_keywords: Any) -> tuple[str, Scorecard]:
    """What to call a score that is a sum of points, and its card."""
    if given is not None and not isinstance(given, Scorecard):
        return model_card(given, study, **model_keywords)
    in_scenario = study.scenario.scorecard
    if given is not None:
        kind, card = POINTS_TABLE, given
    elif in_scenario is not None:
        kind, card = POINTS_TABLE, Scorecard(in_scenario.points, in_scenario.cutoff)
    else:
        kind, card = NAIVE_BAYES, naive_bayes_card(study.fit.game, study.fit.binnings)
    _refuse_model_keywords(kind, **model_keywords)
    return kind, card


def attack(study: Study, score: PricedScore) -> FrozenAttack:
    """The attack on a score from `resolve_score`, at the study's stakes."""
    return _attack(study.fit.game, score, study.bad_index if score.test_index is None else score.test_index)


def attackers_of(result: FrozenAttack) -> Attackers:
    """Who moves where in an attack, with the score that they meet."""
    return result._attackers


def _is_function(score: object) -> bool:
    is_classifier = hasattr(score, "predict_proba") or hasattr(score, "decision_function")
    return callable(score) and not is_classifier


def _has_own_bins(score: object) -> bool:
    return isinstance(score, Scorecard) and bool(score.bins)


def _refuse_model_keywords(kind: str, **keywords: object) -> None:
    for keyword, value in keywords.items():
        if value is not None:
            raise LpgameError(f"{keyword} is for a fitted model, but the score is {kind}. Leave it out.")


def _attack(stakes: Stakes, score: PricedScore, bad_index: "pd.Index[Any]") -> FrozenAttack:
    bad_rows = len(next(iter(score.bad_levels.values())))
    logger.info("Attacking %s with %d bad rows", score.kind, bad_rows)
    costs = np.empty(bad_rows)
    is_blocked = np.empty(bad_rows, dtype=bool)
    moves = np.empty(bad_rows, dtype=bool)
    shown = []
    level_type = np.min_scalar_type(max(len(each.labels) for each in score.attributes.values()))
    is_in_doubt = np.empty(bad_rows, dtype=bool)
    cost_gap = 0.0
    book = score.bad_book
    weights = or_ones(book.weights, bad_rows)
    totals = ColumnTotals(score, stakes.pay)
    for block, levels, responses in _responses_in_blocks(score, stakes.pay):
        costs[block] = responses.least_costs
        is_blocked[block] = responses.is_blocked
        moves[block] = responses.moves
        shown.append(responses.shown[responses.moves].astype(level_type))
        is_in_doubt[block] = responses.is_in_doubt & responses.is_blocked
        cost_gap = max(cost_gap, float(responses.cost_gaps.max()))
        gains = gains_by_attribute(score, responses) if isinstance(score, BlackBoxScore) else None
        totals.add(levels[responses.moves], responses.shown[responses.moves], weights[block][responses.moves], gains)

    if isinstance(score, BlackBoxScore):
        good = good_responses_to_model(score, stakes.pay)
    else:
        good = good_responses(score, stakes.pay)
    cost_gap = max(cost_gap, good.cost_gap)
    today = score.figures(stakes, declined=score.is_declined, approved=~is_blocked)
    approved = np.where(is_blocked, stakes.strategic_share * moves, 1.0)
    attacked = score.figures(stakes, declined=good.declined, approved=approved)
    can_pass = is_blocked & np.isfinite(costs)
    return FrozenAttack(
        **vars(attacked),
        score=score.kind,
        initial_miss_rate=today.miss_rate,
        initial_false_alarm_rate=today.false_alarm_rate,
        expected_cost_today=today.expected_cost,
        cost_without_classifier=stakes.cost_without_classifier,
        good_moved_share=good.moved_share,
        good_spend=good.spend,
        unreachable_share=book.mean(np.isinf(costs)) / (book.mean(is_blocked) or 1.0),
        cost_quantiles=_quantiles(costs[can_pass], weights[can_pass]),
        columns=totals.table(),
        costs=costs,
        is_exact=cost_gap == 0,
        miss_rate_bracket=(attacked.miss_rate, attacked.miss_rate + stakes.strategic_share * book.mean(is_in_doubt)),
        cost_gap=cost_gap,
        _attackers=Attackers(score, bad_index, stakes.pay, moves, shown, good.shown.astype(level_type)),
    )


def _responses_in_blocks(score: PricedScore, pay: Pay) -> Iterator[tuple[slice, Integers, Responses]]:
    """Some bad rows at a time: their positions, their levels and what they do."""
    if isinstance(score, BlackBoxScore):  # its rows learn from each other, and it bounds its own memory
        yield slice(None), score.model.levels[score.bad_rows].astype(np.intp), bad_responses_to_model(score, pay)
        return
    for block, levels in level_blocks(score.bad_levels):
        yield block, levels, best_responses(levels, score, pay, score.bad_book.take(block).profit_factors)


def _quantiles(costs: Floats, weights: Floats) -> dict[float, Money]:
    if not len(costs):
        return {}
    return dict(
        zip(_QUANTILES, np.quantile(costs, _QUANTILES, method="inverted_cdf", weights=weights).tolist(), strict=True)
    )
