"""The bound on any rule, with its proof in the table's own rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Money
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.fit.bound.cut import Cut, minimum_cut, shared_out
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.settings import COST_FACTORS, FitSettings
from lpgame.tables.applicants import Applicants, checked_scenario, read_applicants
from lpgame.tables.columns.book import or_ones
from lpgame.tables.files.sources import Source
from lpgame.tables.limits import check_limits
from lpgame.tables.scenario import Scenario


@dataclass(frozen=True, eq=False)
class CostBound:
    """What any rule must cost once applicants game it, with the proof. `cost_bound` returns one.

    Attributes
    ----------
    cost : float
        Money for each applicant. No rule without checks, on these rows and levels, has a lower attacked cost.
    cost_without_classifier : float
        The cost of approving everyone or of declining everyone, whichever is less.
    is_exact : bool
        Whether some rule is known to reach the bound. That rule need be no scorecard.
    flow : DataFrame
        The proof. In each line, the `bad_row` can afford to show the levels of the `good_row` at the `cost_factor`.
        That is NaN for the share of the bad row that does not game, whose levels must be the good row's already.
        The `amount` of all lines adds up to `cost`, and no row's amounts exceed what a wrong decision on it costs.
        Rows go by their labels in a DataFrame, and by their positions in any other table.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"income": ["high", "low"], "y": [0, 1]}, index=["Ann", "Bob"])
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"income": {"flat": 60}})
    >>> lg.cost_bound(table, scenario, cost_factors=[1, 2]).flow
      bad_row good_row  cost_factor  amount
    0     Bob      Ann          1.0    0.25
    """

    cost: Money
    cost_without_classifier: Money
    is_exact: bool
    flow: pd.DataFrame = field(repr=False)


def cost_bound(
    table: Source, scenario: Scenario, cost_factors: Iterable[float] = COST_FACTORS, *, time_limit: float | None = None
) -> CostBound:
    """Prove how much any rule must cost on these rows, once bad applicants game it.

    The bound covers every rule that decides by the scenario's levels and runs no check, whether a scorecard or not.
    It does not cover a rule that cuts inside a level or reads other columns, and it says nothing about other rows.
    All rows count, however large the table.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The attributes, what each costs to fake, and the stakes. Its checks count as not bought, and `monotone` is not
        asked of the rules.
    cost_factors : iterable of float, default (0.5, 1, 2)
        Factors on all costs of faking. The attacked cost is the mean over them, as in `fit_scorecard`.
    time_limit : float, optional
        Seconds after which no further work is begun. The bound is then lower, but still holds.

    Returns
    -------
    CostBound
        The `cost` for each applicant, and the `flow` that proves it.

    Raises
    ------
    LpgameError
        If the table does not fit the scenario, or if good applicants game too.

    Examples
    --------
    One bad applicant in three has a clean report, and can claim any income. No rule tells him from the good ones.

    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame(
    ...     {
    ...         "income": ["high", "high", "high", "low", "low", "low"],
    ...         "bureau": ["clean", "clean", "clean", "clean", "late", "late"],
    ...         "bad": [0, 0, 0, 1, 1, 1],
    ...     }
    ... )
    >>> scenario = lg.Scenario(label="bad", bad=1, profit=100, attributes={"income": {}, "bureau": {"fixed": True}})
    >>> round(lg.cost_bound(table, scenario).cost, 4)
    0.1667
    """
    settings, deadline = FitSettings.of(checked_scenario(scenario), cost_factors=cost_factors), Deadline(time_limit)
    if scenario.good_strategic_share:
        raise LpgameError(
            "There is no bound where good applicants game too: a rule can then decline their own levels and still "
            "let them through. It needs good_strategic_share = 0."
        )
    rows = read_applicants(table, scenario)
    check_limits(rows)
    moves = Moves(rows, rows)
    problem = Problem.of(moves, settings)
    cut = minimum_cut(problem, deadline)
    flow = _flow_by_row(cut, problem, moves, settings.cost_factors)
    return CostBound(cut.cost, problem.cost_without_classifier, cut.is_exact, flow)


def _flow_by_row(cut: Cut, problem: Problem, moves: Moves, cost_factors: tuple[float, ...]) -> pd.DataFrame:
    """The cut's flow, with that of each merged row shared among the table's rows in it."""
    bad, good = moves.bad.applicants, moves.good.applicants
    pieces = []
    for way, factor in enumerate((np.nan, *cost_factors)):
        own = cut.ways == way
        pairs, bad_rows, amounts = shared_out(
            cut.bad_rows[own], cut.amounts[own], problem.bad.merged_into, _weights(bad)
        )
        pieces.append((bad_rows, cut.good_rows[own][pairs], np.full(len(pairs), factor), amounts))
    bad_rows, merged_good_rows, factors, amounts = map(np.concatenate, zip(*pieces, strict=True))
    pairs, good_rows, amounts = shared_out(merged_good_rows, amounts, problem.good.merged_into, _weights(good))
    order = np.lexsort((good_rows, factors[pairs], bad_rows[pairs]))
    return pd.DataFrame(
        {
            "bad_row": bad.index.to_flat_index()[bad_rows[pairs][order]],
            "good_row": good.index.to_flat_index()[good_rows[order]],
            "cost_factor": factors[pairs][order],
            "amount": amounts[order],
        }
    )


def _weights(rows: Applicants) -> Floats:
    """Rows that were merged differ in nothing else."""
    return or_ones(rows.book.weights, len(rows))
