"""The paper's lending case (section 9): Lending Club's files, its preparation of them, and its Table 12.

`accuracy_by_penalty` goes on from there, and asks how high the penalty must be for the classifier to work again.
"""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lpgame.evidence.split import Fold, Split
from lpgame.game.on_rows import on_rows
from lpgame.game.selection.scoring import VariantEvaluator
from lpgame.game.selection.variants import Variant
from lpgame.game.solve import Solver
from lpgame.model.costs import per_level
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Money
from lpgame.runtime.workers import Progress, Workers
from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.reading import Reading
from lpgame.tables.files.header import folded
from lpgame.tables.scenario import Scenario

# The paper's 15 attributes, with their columns in the old layout and in later ones.
ATTRIBUTES = {
    "amount": ("amount requested", "loan_amnt", "funded_amnt"),
    "purpose": ("loan purpose", "purpose"),
    "debt_to_income": ("debt-to-income ratio", "dti"),
    "home_ownership": ("home ownership", "home_ownership"),
    "monthly_income": ("monthly income", "annual_inc"),
    "fico": ("fico range", "fico_range_low"),
    "open_lines": ("open credit lines", "open_acc"),
    "total_lines": ("total credit lines", "total_acc"),
    "revolving_balance": ("revolving credit balance", "revol_bal"),
    "revolving_utilisation": ("revolving line utilization", "revol_util"),
    "inquiries": ("inquiries in the last 6 months", "inq_last_6mths"),
    "accounts_delinquent": ("accounts now delinquent", "acc_now_delinq"),
    "delinquent_amount": ("delinquent amount", "delinq_amnt"),
    "delinquencies": ("delinquencies (last 2 yrs)", "delinq_2yrs"),
    "months_since_delinquency": ("months since last delinquency", "mths_since_last_delinq"),
}
# The attributes on which the paper puts a penalty. The rest are free to fake.
PENALISED = ("fico", "revolving_balance", "revolving_utilisation", "accounts_delinquent", "delinquent_amount")
PROFIT: Money = 8978.8  # the paper's mean loan
RISING_PENALTIES = (500, 1000, 1500, 2000, 3000, 5000, 10_000)  # from the paper's own to more than the profit
# A hasty search flatters the classifier. From an effort of 1 on, `solve` also tightens a bound that is not needed here.
JOINT_EFFORT = 0.99

_KNOWN_COLUMNS = ATTRIBUTES | {"status": ("status", "loan_status", "class"), "issued": ("issued date", "issue_d")}
_CATEGORIES = ("purpose", "home_ownership")
_GOOD_STATUSES = ("fully paid", "current", "good")
_BAD_STATUSES = ("charged off", "default", "late (31-120 days)", "removed", "bad")
_MONTHS_IN_A_YEAR = 12

# How the paper makes the applications that were removed look worse.
_WORSENING_FACTORS = {"debt_to_income": 3, "revolving_utilisation": 3, "monthly_income": 1 / 3}
_FICO_BANDS = np.array([660, 679, 714, 750, 780])  # their lower ends
_FICO_BANDS_LOST = 3

# The paper's settings, and the balanced accuracies that it prints.
_BUCKETS = 10
_EQUAL_PRIORS = 0.5
_PENALTIES = (500, 300, 400, 600)
_PRINTED = {"Initial": 0.8995, "No penalty": 0.6125, "$500 a level": 0.7228, "Top half, $500 a level": 0.7092}

_MARGINS = {"ties pass": 0.0, "margin 0.001": 0.001}  # mimicry ends in ties, so both ways to treat them are shown
_EFFORT = 0.5  # the table needs thousands of solves, so each searches less than `solve` does
_ERROR_DIGITS = 9  # errors that agree to so many digits tie, so that rounding does not rank the attributes


def read_loans(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a Lending Club file, and prepare it as the paper does (section 9).

    Parameters
    ----------
    path : str or path
        A CSV file in the layout of 2010 or a later one. It may be compressed.

    Returns
    -------
    DataFrame
        Those of the paper's `ATTRIBUTES` that the file has, the date `issued`, and the `outcome`. That is "good",
        "bad", or else the status of a loan that the paper leaves out. Removed applications are made to look worse.

    Raises
    ------
    LpgameError
        If the file cannot be read, has no status column or none of the attributes, or has text in place of a number.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame import datasets, lending
    >>> lending.read_loans(datasets.LOANS)["outcome"].value_counts().to_dict()
    {'good': 9340, 'bad': 517}
    """
    cells = _read_cells(path)
    headers = _headers_found(cells)
    attributes = [name for name in ATTRIBUTES if name in headers]
    if "status" not in headers or not attributes:
        raise LpgameError(f"{path} lacks the Status or loan_status of a Lending Club file, or all its attributes.")
    is_loan = (cells.iloc[:, 1:] != "").any(axis=1)  # section titles and footers fill only the first cell
    cells = cells[is_loan].reset_index(drop=True)

    loans = pd.DataFrame({name: _attribute_values(name, cells[headers[name]]) for name in attributes})
    if headers.get("monthly_income") == "annual_inc":
        loans["monthly_income"] /= _MONTHS_IN_A_YEAR
    # Some statuses follow a remark, as in "Does not meet the credit policy. Status:Fully Paid".
    status = cells[headers["status"]].str.replace(r"(?i)^.*status:", "", regex=True).str.strip()
    _worsen(loans, is_removed=status.str.lower() == "removed")
    loans["issued"] = _dates(cells[headers["issued"]]) if "issued" in headers else pd.NaT
    outcomes = dict.fromkeys(_GOOD_STATUSES, "good") | dict.fromkeys(_BAD_STATUSES, "bad")
    loans["outcome"] = status.str.lower().map(outcomes).fillna(status)
    return loans


def _read_cells(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read the known columns as text. A line of notes may stand above the header, and ragged lines below it."""
    wanted = {header for headers in _KNOWN_COLUMNS.values() for header in headers}
    try:
        has_notes = pd.read_csv(path, nrows=0).columns[0].startswith("Notes offered")
        cells = pd.read_csv(
            path,
            skiprows=1 if has_notes else 0,
            dtype=str,
            na_filter=False,
            usecols=lambda header: folded(header) in wanted,
        )
    except (OSError, ValueError) as error:
        raise LpgameError(
            f"Cannot read the loans in {path}: {error}. Give a CSV file as Lending Club wrote it."
        ) from None
    return cells.rename(columns=folded).fillna("")


def _headers_found(cells: pd.DataFrame) -> dict[str, str]:
    """Return the file's header for each known column that it has."""
    found = {}
    for name, headers in _KNOWN_COLUMNS.items():
        present = [header for header in headers if header in cells]
        if present:
            found[name] = present[0]
    return found


def _attribute_values(name: str, texts: "pd.Series[str]") -> "pd.Series[str] | Floats":
    if name in _CATEGORIES:
        return texts
    if name == "fico":  # a band such as 660-678 or 780+ goes by its lower end
        texts = texts.str.replace(r"^(\d+)(-\d+|\+)$", r"\1", regex=True)
    return Reading("numbers", decimal=".").read(Cells(name, texts)).numbers


def _dates(texts: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    """Read the dates of issue. "Dec-11" is December 2011, and not the eleventh of that month."""
    with_century = texts.str.replace(r"^([A-Za-z]{3})-(\d\d)$", r"\1-20\2", regex=True)
    return pd.to_datetime(with_century, format="mixed", errors="coerce")


def _worsen(loans: pd.DataFrame, is_removed: "pd.Series[bool]") -> None:
    """Make the paper's changes to the applications that were removed, in place."""
    for name, factor in _WORSENING_FACTORS.items():
        if name in loans:
            loans.loc[is_removed, name] *= factor
    if "fico" in loans:
        fico = loans.loc[is_removed, "fico"].to_numpy()
        band = _FICO_BANDS.searchsorted(fico, side="right") - 1
        lower_band = np.maximum(band - _FICO_BANDS_LOST, 0)
        loans.loc[is_removed, "fico"] = np.minimum(fico, _FICO_BANDS[lower_band])


def issued_until(loans: pd.DataFrame, month: str = "2010-02") -> pd.DataFrame:
    """Keep the loans that were issued up to the end of a month.

    Parameters
    ----------
    loans : DataFrame
        Loans from `read_loans`.
    month : str, default "2010-02"
        The last month, by default that of the paper's download.

    Returns
    -------
    DataFrame
        Those loans. Loans without a date are left out.

    Examples
    --------
    >>> import lpgame as lg
    >>> import pandas as pd
    >>> from lpgame import lending
    >>> loans = pd.DataFrame({"amount": [500, 900], "issued": pd.to_datetime(["2010-02-28", "2010-03-01"])})
    >>> lending.issued_until(loans)["amount"].tolist()
    [500]
    """
    return loans[loans["issued"] <= pd.Period(month, "M").end_time]


def scenario(loans: pd.DataFrame, penalty: Money = 500, margin: float = 0.0) -> Scenario:
    """Make the paper's scenario: ten buckets, equal priors and costs, and a penalty on five attributes.

    Parameters
    ----------
    loans : DataFrame
        Loans from `read_loans`.
    penalty : float, default 500
        What it costs to move one of the `PENALISED` attributes by one level, in dollars.
    margin : float, default 0.0
        How far the classifier's threshold is lowered, as in `Game`. At 0, ties pass.

    Returns
    -------
    Scenario
        The scenario for those of the paper's attributes that `loans` has.

    Raises
    ------
    LpgameError
        If `loans` has none of the attributes, or the penalty or the margin is out of range.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame import datasets, lending
    >>> loans = lending.read_loans(datasets.LOANS)
    >>> game = lg.build_game(loans, lending.scenario(loans))
    >>> len(game.names), game.profit, game.bad_share
    (7, 8978.8, 0.5)
    """
    attributes: dict[str, dict[str, Any]] = {
        name: {"per_level": penalty} if name in PENALISED else {} for name in ATTRIBUTES if name in loans
    }
    if "months_since_delinquency" in attributes:
        attributes["months_since_delinquency"]["special"] = [0]  # "never", in the files of 2007 and 2008
    return Scenario(
        label="outcome",
        bad=["bad"],
        good=["good"],
        profit=PROFIT,
        bad_share=_EQUAL_PRIORS,
        margin=margin,
        bins=_BUCKETS,
        attributes=attributes,
    )


def table_12(
    loans: pd.DataFrame,
    repeats: int = 10,
    folds: int = 10,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Recompute the paper's Table 12: the balanced accuracy on held-out loans, by the paper's method.

    Parameters
    ----------
    loans : DataFrame
        Loans from `read_loans`.
    repeats : int, default 10
        How many times to cross-validate, each time with other folds.
    folds : int, default 10
        The number of folds.
    n_jobs : int, optional
        The number of workers, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    DataFrame
        A row for each of the paper's scenarios. "printed" is the paper's figure. "ties pass" and "margin 0.001" are
        the means over the repeats at a margin of 0 and of 0.001. Each has its standard deviation beside it.

    Raises
    ------
    LpgameError
        If there are no repeats, fewer than two folds, or fewer than two good or two bad loans.

    Examples
    --------
    Inquiries tell these loans apart without fail, but they are free to fake.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> from lpgame import lending
    >>> loans = pd.DataFrame({"inquiries": [0, 5] * 10, "outcome": ["good", "bad"] * 10})
    >>> lending.table_12(loans, repeats=1, folds=2).loc[["Initial", "No penalty"], ["printed", "ties pass"]]
                printed  ties pass
    Initial      0.8995        1.0
    No penalty   0.6125        0.5
    """
    check_whole_number("repeats", repeats, 1)
    check_whole_number("folds", folds, 2)
    runs = [_Run(margin, seed) for margin in _MARGINS.values() for seed in range(repeats)]
    by_run = Workers(n_jobs, progress).map("Cross-validation", partial(_mean_accuracies, loans, folds), runs)
    accuracies = pd.DataFrame(by_run)
    table = pd.DataFrame({"printed": pd.Series(_PRINTED)}, index=accuracies.columns)
    for column, margin in _MARGINS.items():
        at_margin = accuracies.loc[[run.margin == margin for run in runs]]
        table[column] = at_margin.mean()
        table[f"{column}, sd"] = at_margin.std()
    return table


@dataclass(frozen=True)
class _Run:
    """One cross-validation."""

    margin: float
    seed: int


def _mean_accuracies(loans: pd.DataFrame, folds: int, run: _Run) -> "pd.Series[float]":
    """Return each scenario's balanced accuracy, as the mean over the folds of one run."""
    return pd.DataFrame([_accuracies(fold, run.seed) for fold in _folds_of(loans, folds, run)]).mean()


def _folds_of(loans: pd.DataFrame, folds: int, run: _Run) -> tuple[Fold, ...]:
    split = Split.read(loans, scenario(loans, margin=run.margin), folds=folds, seed=run.seed)
    if not split.held_out:
        raise LpgameError("Cross-validation needs at least two good and two bad loans. Give a larger file.")
    return split.held_out


def _accuracies(fold: Fold, seed: int) -> dict[str, float]:
    """Solve each scenario on the training loans, and return its balanced accuracy on the held-out ones."""
    training = fold.training
    solver = Solver("per_attribute", effort=_EFFORT)
    top_half = _top_half(training.game, solver)
    results = {"Initial": evaluate(training.game), "No penalty": solver.solve(_with_penalty(training, 0))}
    for penalty in _PENALTIES:
        results[f"${penalty} a level"] = solver.solve(_with_penalty(training, penalty))
    results["Top half, $500 a level"] = solver.solve(training.game.subset(top_half))
    return {name: 1 - on_rows(result, training, fold.held_out, seed).error for name, result in results.items()}


def _with_penalty(training: Applicants, penalty: Money) -> Game:
    names = [name for name in PENALISED if name in training.game.names]
    return training.game.with_costs({name: training.binnings[name].cost(per_level(penalty)) for name in names})


def _top_half(game: Game, solver: Solver) -> list[str]:
    """Return the half of the attributes that have the least error alone, at their own equilibria."""

    def errors(name: str) -> tuple[float, float]:
        alone = game.subset([name])
        # Under full mimicry all attributes tie, and the one that is stronger today goes ahead.
        return round(solver.solve(alone).error, _ERROR_DIGITS), evaluate(alone).error

    return sorted(game.names, key=errors)[: math.ceil(len(game.names) / 2)]


def accuracy_by_penalty(
    loans: pd.DataFrame,
    penalties: Iterable[Money] = RISING_PENALTIES,
    folds: int = 3,
    effort: float = JOINT_EFFORT,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Measure the balanced accuracy on held-out loans at each penalty, by the paper's method and for the whole game.

    Parameters
    ----------
    loans : DataFrame
        Loans from `read_loans`.
    penalties : iterable of float, default `RISING_PENALTIES`
        What it costs to move one of the `PENALISED` attributes by one level, in dollars.
    folds : int, default 3
        The number of folds. All penalties share them.
    effort : float, default 0.99
        Multiplies the work of the search on the whole game, as in `solve`.
    n_jobs : int, optional
        The number of workers, or -1 for one on each core. It does not change the result.
    progress : callable, optional
        Called with a label, the number of steps done and their total, as `ProgressBar()` is.

    Returns
    -------
    DataFrame
        A row for each penalty, in rising order, with means over the folds. Ties pass. "paper's method" and
        "whole game" are the accuracies against each adversary. "without bait" is the whole game's when bait gets no
        credit, as in `select`. "paper's gain" and "whole gain" are what each adversary gains on the training loans.

    Raises
    ------
    LpgameError
        If there is no penalty, a setting is out of its range, or there are fewer than two good or two bad loans.

    Examples
    --------
    FICO tells these loans apart without fail, once faking it costs far more than the loan brings.

    >>> import lpgame as lg
    >>> import pandas as pd
    >>> from lpgame import lending
    >>> loans = pd.DataFrame({"fico": [780, 660] * 10, "outcome": ["good", "bad"] * 10})
    >>> lending.accuracy_by_penalty(loans, [500, 20_000])["whole game"].to_dict()
    {500.0: 0.5, 20000.0: 1.0}
    """
    rising = sorted({float(check_number("penalty", penalty, "[0, inf)")) for penalty in penalties})
    if not rising:
        raise LpgameError("There are no penalties to try. Give at least one.")
    check_whole_number("folds", folds, 2)
    check_number("effort", effort, "(0, inf)")
    run = _Run(margin=0.0, seed=0)
    tasks = [(fold, penalty) for fold in _folds_of(loans, folds, run) for penalty in rising]
    figures = Workers(n_jobs, progress).map("Rising penalties", partial(_both_methods, effort, run.seed), tasks)
    return pd.DataFrame(figures).groupby("penalty").mean()


def _both_methods(effort: float, seed: int, task: tuple[Fold, Money]) -> dict[str, float]:
    """Solve a fold's game at one penalty by both methods, and measure each on the held-out loans."""
    fold, penalty = task
    game = _with_penalty(fold.training, penalty)
    by_paper = Solver("per_attribute", effort=_EFFORT).solve(game)
    # No attribute is left out as noise, so that the score differs from the equilibrium's figure by bait alone.
    evaluator = VariantEvaluator(
        game, noise={}, fold=fold, split=None, solver=Solver(seed=seed, effort=effort), workers=None, scores_once=True
    )
    (whole,) = evaluator.score("The whole game", [Variant(game.names)])
    return {
        "penalty": penalty,
        "paper's method": 1 - on_rows(by_paper, fold.training, fold.held_out, seed).error,
        "whole game": 1 - whole.equilibrium.error,
        "without bait": 1 - whole.scores.error,
        "paper's gain": by_paper.gain,
        "whole gain": whole.gain,
    }


def accuracy_by_luck(loans: pd.DataFrame) -> float:
    """Return the balanced accuracy that guessing seldom beats: 50%, plus two standard errors of tossing a coin.

    Parameters
    ----------
    loans : DataFrame
        Loans from `read_loans`.

    Returns
    -------
    float
        ``0.5 + 0.5 * sqrt(1 / good + 1 / bad)``, for the numbers of good and of bad loans.

    Raises
    ------
    LpgameError
        If there is no good or no bad loan.

    Examples
    --------
    >>> import lpgame as lg
    >>> import pandas as pd
    >>> from lpgame import lending
    >>> lending.accuracy_by_luck(pd.DataFrame({"outcome": ["good", "bad"] * 200}))
    0.55
    """
    good, bad = (int((loans["outcome"] == kind).sum()) for kind in ("good", "bad"))
    if not good or not bad:
        raise LpgameError("A balanced accuracy needs both good and bad loans. Give a larger file.")
    standard_error = math.sqrt(0.25 / good + 0.25 / bad) / 2
    return 0.5 + 2 * standard_error


def working_penalty(accuracies: "pd.Series[float]", by_luck: float) -> Money | None:
    """Find the penalty at which the classifier starts to work: it beats luck there, and at every higher one tried.

    Parameters
    ----------
    accuracies : Series
        The accuracy at each penalty: a column of `accuracy_by_penalty`.
    by_luck : float
        The accuracy to beat, such as that of `accuracy_by_luck`.

    Returns
    -------
    float or None
        The least such penalty, or None if the classifier does not work at the highest.

    Examples
    --------
    >>> import lpgame as lg
    >>> import pandas as pd
    >>> from lpgame import lending
    >>> lending.working_penalty(pd.Series({500: 0.53, 1000: 0.5, 2000: 0.56, 5000: 0.6}), by_luck=0.52)
    2000.0
    """
    works_from_here_on = (accuracies.sort_index(ascending=False) > by_luck).cummin()
    return float(works_from_here_on.index[works_from_here_on].min()) if works_from_here_on.any() else None
