"""The score in production under attack by individuals, if nobody retrains it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lpgame.model.errors import check_number
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Figures
from lpgame.runtime.display import Displayed
from lpgame.scorecards.attack.models.encoding import Inputs
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import Outcome, attack
from lpgame.scorecards.attack.rule import Lies, Responses, Rule
from lpgame.scorecards.attack.scores import rule_of, takes_raw_rows
from lpgame.scorecards.cards.content import UNSEEN_LABEL
from lpgame.tables.applicants import Applicants, read_applicants
from lpgame.tables.bins import UNSEEN, Bins, Levels
from lpgame.tables.columns.book import or_ones
from lpgame.tables.columns.cells import EMPTY_LABEL
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.scenario import Scenario

logger = logging.getLogger(__name__)

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)  # of the cost of getting through: the median, quartiles and outer deciles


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
    checked_share, check_cost : float
        The share of all applicants on whom the card runs a check under attack, and what that costs for each applicant.
        `expected_cost` is without that cost. Both are 0 for a card without checks.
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
        It can also be false where two checks verify the same column, and either of them lets some lies through,
        and it is false where a column follows several that can be faked.
        A function may pass any value that was not tried. So a row's response is proven only if every cheaper lie
        that it can afford was tried, as it can be among categories and few whole numbers. Otherwise the miss rate
        is "at least". The lies that count are the training rows' categories, codes and empty cells, and all numbers
        on the column's step that keep its sign, and keep a share within 0 and 1.
    miss_rate_bracket : tuple of float
        The least and the greatest that the miss rate can be. The first is `miss_rate`, and mostly so is the second.
        Against a function, the second counts every blocked row that can afford a lie that was not tried.
    cost_gap : float
        The most by which a row's cost may be overstated. It is 0 if the attack is exact. Against a function,
        this covers costs up to the row's profit. Higher ones, and `unreachable_share`, are the least found.
    counts : RowCounts
        How many of the table's rows are good, bad and left out.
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
    checked_share: float
    check_cost: Money
    unreachable_share: float
    cost_quantiles: dict[float, Money]
    columns: pd.DataFrame = field(repr=False)
    costs: Floats = field(repr=False)
    is_exact: bool
    miss_rate_bracket: tuple[float, float]
    cost_gap: Money
    counts: RowCounts = field(repr=False)
    _attackers: "_Attackers" = field(repr=False)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """What each attacker shows. The table is built on first use.

        Returns
        -------
        DataFrame
            One row for each bad row that moves if it is strategic, under the index of the attacked DataFrame. The
            rows of other tables are numbered from 0. `rows["true"]` and `rows["shown"]` have its level of each
            attribute, by label. `rows["value"]` has the value that it shows, and `rows["paid"]` what it pays for that.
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

    Each strategic bad row shows the passing values that leave it most, by the scenario's
    `profit` and `pay`, if that is more than staying put leaves it. Good rows stay put, unless the
    scenario has a `good_strategic_share`. A lie is priced from the row's own value to the one that it shows, whatever
    the score's bins are. If a card has checks, a liar either meets their dearer costs or gambles on their `catch`.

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
        A classifier of the table's raw columns, such as boosted trees, needs feature names and ``inputs="raw"``.
        Any other model is given as a function. It gets a DataFrame of raw rows, with all the table's columns but
        the label, and returns each row's chance of being bad. Against either, a row shows the nearest values that
        get it through, as far as a search finds them, and keeps its other cells.
    threshold : float, optional
        The greatest chance of being bad that passes. By default it is where approving and declining cost the same:
        `false_alarm_cost / (false_alarm_cost + miss_cost)`. A classifier that has a cut-off of its own, or whose
        score is no log-odds, keeps its own `predict`.
    inputs : {"codes", "dummies", "raw"} or callable, optional
        What the classifier takes, where the classifier does not show it. "raw" is the table's own columns. A function
        gets rows like those of `bin_table`, without the label, and returns the classifier's inputs.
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

    Notes
    -----
    Of equally cheap ways through a card, a row takes the one with the most points, less any needless free moves. It may
    show any value that the card scores and that can be told, also one that no row has.

    A classifier of `bin_table`'s levels needs no `inputs` if it was fitted on named dummies, or is a pipeline whose
    ``OneHotEncoder``, ``OrdinalEncoder`` or ``TargetEncoder`` knows the levels' labels. Otherwise give:

    - "dummies" for dummies in an array, with or without ``drop_first``, or for named dummies of levels that the table
      lacks;
    - "codes" for the levels' positions, 0, 1 and so on;
    - a function for any other encoding, such as weights of evidence.

    It needs `bad_label` if the scenario lists 0 or false as bad, or if it ranks the good rows as riskier.

    A function is called many times, with batches of rows. Each batch has the table's columns in their order and with
    their types, and an index from 0. From a text file or a sheet, numbers arrive as numbers ("53.7%" as 53.7), empty
    cells as NaN, and the rest as they are written. Against a function:

    - A liar can show any multiple of a number's `step`, any day, and the training rows' categories, codes and empty
      cells. Where numbers come as text, such as "5%", he shows only the training rows' values.
    - Beyond the data, he goes as far again as they span, or as far as his budget reaches under `per_unit`.
    - The function may take a logarithm, so by default it is shown no exact 0 or 1 that the data lack, except in a
      count. If it cannot score a number that no training row has, nobody shows that number.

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
    applicants = read_applicants(table, scenario, every_column=takes_raw_rows(score, scenario))
    rule = rule_of(score, applicants, threshold=threshold, inputs=inputs, bad_label=bad_label)
    logger.info("Attacking %s with %d bad rows", rule.kind, applicants.counts.bad)
    outcome = attack(rule, Moves(applicants, applicants), [cost_factor], explained=True)
    return summary_of(outcome, rule, applicants, applicants.stakes.cost_without_classifier)


def summary_of(outcome: Outcome, rule: Rule, applicants: Applicants, cost_without_classifier: Money) -> FrozenAttack:
    """Sum up an explained attack on these applicants at one cost factor."""
    ((factor, (bad, good)),) = outcome.responses.items()
    today, attacked = outcome.today, outcome.attacked[factor]
    book = applicants.bad.book
    weights = or_ones(book.weights, len(bad.moves))
    is_blocked = ~outcome.passes[outcome.is_bad]
    can_pass = is_blocked & np.isfinite(bad.least_costs)
    may_yet_pass = outcome.stakes.strategic_share - outcome.approved[factor][outcome.is_bad]
    share_in_doubt = book.mean(may_yet_pass * (bad.is_in_doubt & is_blocked))
    cost_gap = float(np.append(bad.cost_gaps, good.cost_gaps).max())
    return FrozenAttack(
        **vars(attacked),
        score=rule.kind,
        initial_miss_rate=today.miss_rate,
        initial_false_alarm_rate=today.false_alarm_rate,
        expected_cost_today=today.expected_cost,
        cost_without_classifier=cost_without_classifier,
        good_moved_share=today.false_alarm_rate - attacked.false_alarm_rate,
        good_spend=outcome.good_spend[factor],
        checked_share=outcome.mean(outcome.checked[factor]),
        check_cost=outcome.mean(outcome.check_costs[factor]),
        unreachable_share=book.mean(np.isinf(bad.least_costs)) / (book.mean(is_blocked) or 1.0),
        cost_quantiles=_quantiles(bad.least_costs[can_pass], weights[can_pass]),
        columns=_column_totals(list(rule.bins), bad, weights),
        costs=bad.least_costs,
        is_exact=cost_gap == 0,
        miss_rate_bracket=(attacked.miss_rate, attacked.miss_rate + share_in_doubt),
        cost_gap=cost_gap,
        counts=applicants.counts,
        _attackers=_Attackers.of(rule, applicants.bad, bad),
    )


def _column_totals(names: list[str], responses: Responses, weights: Floats) -> pd.DataFrame:
    """The `columns` of a `FrozenAttack`, with the one that carries most of the attack first."""
    lies = responses.lies

    def totals(amounts: Floats | float) -> Floats:
        weighted = weights[lies.rows] * amounts
        # Summed in rising order, so that the order of the rows cannot change the rounding.
        return np.array([np.sort(weighted[lies.attributes == at]).sum() for at in range(len(names))])

    attackers, gains = weights[responses.moves].sum() or 1.0, totals(lies.gains)
    columns = {
        "faked_by": totals(1.0) / attackers,
        "share_of_attack": gains / (gains.sum() or 1.0),
        "mean_spend": totals(lies.paid) / attackers,
    }
    table = pd.DataFrame(columns, index=pd.Index(names, name="attribute"))
    return table.sort_values("share_of_attack", ascending=False, kind="stable")


@dataclass(frozen=True, eq=False)
class _Attackers:
    """The bad rows that move: their own cells and levels, and their lies, whose rows count among them."""

    index: "pd.Index[Any]"
    bins: Mapping[str, Bins]
    columns: Mapping[str, Column]
    lies: Lies

    @classmethod
    def of(cls, rule: Rule, bad_rows: Applicants, responses: Responses) -> "_Attackers":
        movers = np.flatnonzero(responses.moves)
        columns = {name: bad_rows.column(name, bins.reading).take(movers) for name, bins in rule.bins.items()}
        place_among_movers = responses.moves.cumsum() - 1
        lies = responses.lies._replace(rows=place_among_movers[responses.lies.rows])
        return cls(bad_rows.index[movers], rule.bins, columns, lies)

    def table(self) -> pd.DataFrame:
        """The `rows` of a `FrozenAttack`."""
        parts: dict[str, dict[str, Any]] = {"true": {}, "shown": {}, "value": {}, "paid": {}}
        for at, (name, column) in enumerate(self.columns.items()):
            lies = Lies(*(each[self.lies.attributes == at] for each in self.lies))
            levels, values = self.bins[name].levels(column), column.values()
            parts["true"][name] = _labels(self.bins[name], levels, values)
            levels[lies.rows], values[lies.rows] = lies.shown, lies.values
            parts["shown"][name] = _labels(self.bins[name], levels, values)
            parts["value"][name] = pd.Series(np.where(pd.isna(values), np.nan, values)).infer_objects().array
            parts["paid"][name] = np.bincount(lies.rows, lies.paid, len(self.index)).astype(float)
        by_heading = {(part, name): cells for part, own in parts.items() for name, cells in own.items()}
        return pd.DataFrame(by_heading, index=self.index, copy=False)


def _labels(bins: Bins, levels: Levels, values: NDArray[Any]) -> "pd.Categorical[str]":
    """The levels by label. A value that has none is "(empty)" or "(other)"."""
    labels, codes = pd.Index(bins.labels), levels.copy()
    if (is_unseen := (levels == UNSEEN) | (levels == len(labels))).any():
        labels = pd.Index([*bins.labels, EMPTY_LABEL, UNSEEN_LABEL]).unique()
        codes[is_unseen] = labels.get_indexer(pd.Index(np.where(pd.isna(values[is_unseen]), EMPTY_LABEL, UNSEEN_LABEL)))
    return pd.Categorical.from_codes(codes, labels)


def _quantiles(costs: Floats, weights: Floats) -> dict[float, Money]:
    if not len(costs):
        return {}
    return dict(
        zip(_QUANTILES, np.quantile(costs, _QUANTILES, method="inverted_cdf", weights=weights).tolist(), strict=True)
    )
