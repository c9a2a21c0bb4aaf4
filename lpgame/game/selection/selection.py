"""Which attributes will still work once the adversary has adapted (paper, 7 to 9)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

import pandas as pd

from lpgame.evidence.out_of_time import Date
from lpgame.evidence.split import Split
from lpgame.game.selection.scoring import CRITERIA, VariantEvaluator, game_or_split
from lpgame.game.selection.subset_search import SubsetSearch
from lpgame.game.solve import Method, Solver
from lpgame.model.errors import check_choice
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.runtime.workers import Progress, Workers
from lpgame.tables.columns.book import money_means
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario

SearchName: TypeAlias = Literal["forward", "backward", "exhaustive", "ranking"]

SUBSET_EFFORT = 0.2  # low, as a search solves many subsets and looks again at the best
LEAST_SAVING = 0.01  # of the cost without a classifier: a subset that saves less counts as saving nothing


def select(
    source: Game | Source,
    scenario: Scenario | None = None,
    *,
    size: int | None = None,
    search: SearchName = "forward",
    by: Literal["expected_cost", "error"] = "expected_cost",
    method: Method = "joint",
    keep: Iterable[str] = (),
    prices: Mapping[str, Money] | None = None,
    folds: int = 5,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
    seed: int = 0,
    effort: float = SUBSET_EFFORT,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Find the attributes that serve best once a coordinated adversary has adapted (paper, 7 to 9).

    A subset's score is `by` at its equilibrium, with no credit for noise or bait, plus the price of collecting it.
    Where several equilibria tie, the worst counts. A game is searched by the model's figures. A table is searched on
    its rows, and the ten best subsets are ranked again on held-out folds. For the winner's figures, each fold is
    measured with the subset that the other folds choose, so that winning does not flatter them.

    Parameters
    ----------
    source : Game, DataFrame or path
        A game, or a labelled table.
    scenario : Scenario, optional
        The table's attributes, costs and stakes. A game takes none.
    size : int, optional
        How many attributes to choose. Without it, each must lower the score by 0.5% of that of having no classifier,
        and the smallest subset within one standard error of the best wins.
    search : {"forward", "backward", "exhaustive", "ranking"}, default "forward"
        Add one attribute at a time, drop one at a time, try all subsets, or take the attributes that are best alone.
        After its steps, the forward search also tries subsets of dear attributes, and swaps attributes.
    by : {"expected_cost", "error"}, default "expected_cost"
        The figure to minimise.
    method : {"joint", "per_attribute"}, default "joint"
        How each subset is solved, as in `solve`.
    keep : str or iterable of str, default ()
        Attributes that the chosen subset must have.
    prices : mapping of str to float, optional
        What attributes cost to collect for each applicant, in the money of `miss_cost`. By default the scenario's.
    folds : int, default 5
        The number of folds for a table, or 0 to rank on the training rows alone.
    test : DataFrame, Arrow table or path, optional
        Later labelled rows, in place of the folds. The ten best subsets are measured on them, but the `score` and
        the order stay those of the training rows.
    date_column : str, optional
        A column of dates by which to split the table, in place of `test`.
    split_at : date or str, optional
        The first day of the test rows, as in "2011-01-01".
    seed : int, default 0
        Seeds the folds and the search for each equilibrium.
    effort : float, default 0.2
        The effort of each solve, as in `solve`.
    n_jobs : int, optional
        The number of workers, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    DataFrame
        A row for each subset tried, with the best one of the size asked for on top. It has the `attributes`, their
        `size`, `score` and `price`, and the equilibrium's `expected_cost`, `error`, `gain`, `gain_bound` and `status`.
        Columns that start with `initial_` and `worst_` are for no moves and for the worst case. `basis` says where
        the figures come from. A table adds the model's figures (`model_`) and the spread over the folds (`_sd`).
        `is_tied` marks the winner and the subsets whose score is within `tie_margin` of it, the noise of paired folds.
        Without folds, only equal scores tie.
        `attrs["noise"]` lists the attributes that carry no information, which are chosen only if no others are left.
        With test rows, `attrs["stability"]` has each attribute's population stability index.

    Raises
    ------
    LpgameError
        If a table lacks its scenario, a name is unknown, `size` is out of range, prices come with `by="error"`, or
        the search would solve more than 20,000 subsets.

    Examples
    --------
    Income tells more today, but it is free to fake.

    >>> import lpgame as lg
    >>> income = lg.Attribute("income", good=[90, 10], bad=[10, 90])
    >>> bureau = lg.Attribute("bureau", good=[65, 35], bad=[35, 65], cost=lg.fixed())
    >>> subsets = lg.select(lg.Game([income, bureau], profit=100), size=1)
    >>> subsets[["attributes", "initial_error", "error"]].round(2)
      attributes  initial_error  error
    0  (bureau,)           0.35   0.35
    1  (income,)           0.10   0.50
    """
    check_choice("search", search, get_args(SearchName))
    check_choice("criterion", by, CRITERIA)
    solver = Solver(method, seed=seed, effort=effort, ties=True)
    workers = Workers(n_jobs, progress)
    subject = game_or_split(
        source, scenario, folds=folds, seed=seed, test=test, date_column=date_column, split_at=split_at
    )
    evaluator = replace(VariantEvaluator.of(subject, solver, workers), worse_end=True)
    if isinstance(keep, str):
        keep = [keep]
    if prices is None and scenario is not None and by == "expected_cost":
        by_attribute = scenario.columns_by_attribute.items()
        prices = {name: sum(scenario.attributes[each].price for each in columns) for name, columns in by_attribute}
    subsets = SubsetSearch(evaluator, size=size, by=by, keep=keep, prices=prices).run(search)
    if isinstance(subject, Split):
        subsets.attrs.update(_about_rows(subject).items())
    subsets.attrs["cost_without_classifier"] = subject.cost_without_classifier
    subsets.attrs["noise"] = list(evaluator.noise)
    return subsets


def _about_rows(split: Split) -> dict[str, Any]:
    training = split.training
    return {
        "rows": training.counts.totals,
        "presumed_good": dict(training.counts.presumed_good),
        "test_rows": split.test_rows,
        "stability": split.stability,
        "bad_shares": (training.stakes.bad_share, split.test_bad_share),
        "repeated_test_rows": split.repeated_test_rows,
        "money_means": money_means(training.scenario, training.stakes),
        "good_strategic_share": training.scenario.good_strategic_share,
    }
