"""The paper's lending case (section 9): Lending Club's files, its preparation of them, and its Table 12."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lpgame.equilibrium.solve import Solver
from lpgame.model.costs import per_level
from lpgame.model.errors import LpgameError
from lpgame.model.evaluator import evaluate
from lpgame.model.game import Game
from lpgame.runtime.workers import Progress, Workers
from lpgame.scorecards.coordinated import on_rows
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.reading import Reading
from lpgame.tables.files.header import folded
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Fold, prepare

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
PENALISED = ("fico", "revolving_balance", "revolving_utilisation", "accounts_delinquent", "delinquent_amount")
PROFIT = 8978.8  # the paper's mean loan

_OTHER_COLUMNS = {"status": ("status", "loan_status", "class"), "issued": ("issued date", "issue_d")}
_CATEGORIES = ("purpose", "home_ownership")
_OUTCOMES = dict.fromkeys(["fully paid", "current", "good"], "good")
_OUTCOMES |= dict.fromkeys(["charged off", "default", "late (31-120 days)", "removed", "bad"], "bad")
_FICO_BANDS = np.array([660, 679, 714, 750, 780])
_PENALTIES = (500, 300, 400, 600)
_PRINTED = {"Initial": 0.8995, "No penalty": 0.6125, "$500 a level": 0.7228, "Top half, $500 a level": 0.7092}


def read_loans(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The paper's attributes that the file has, with `issued` and `outcome`, after the paper's preparation.

    `outcome` is "good", "bad", or else the status of a loan that the paper leaves out.
    """
    raw = _read(path)
    columns = {
        name: next((each for each in known if each in raw), None)
        for name, known in (ATTRIBUTES | _OTHER_COLUMNS).items()
    }
    if columns["status"] is None or not any(columns[name] for name in ATTRIBUTES):
        raise LpgameError(f"{path} lacks the Status or loan_status of a Lending Club file, or all its attributes.")
    raw = raw[(raw.iloc[:, 1:] != "").any(axis=1)].reset_index(drop=True)  # not section titles and footers
    loans = pd.DataFrame({name: _attribute(name, raw[column]) for name in ATTRIBUTES if (column := columns[name])})
    if columns["monthly_income"] == "annual_inc":
        loans["monthly_income"] /= 12
    status = raw[columns["status"]].str.replace(r"(?i)^.*status:", "", regex=True).str.strip()
    _worsen(loans, status.str.lower() == "removed")
    dates = (
        raw[columns["issued"]].str.replace(r"^([A-Za-z]{3})-(\d\d)$", r"\1-20\2", regex=True)
        if columns["issued"]
        else None
    )
    loans["issued"] = pd.NaT if dates is None else pd.to_datetime(dates, format="mixed", errors="coerce")
    loans["outcome"] = status.str.lower().map(_OUTCOMES).fillna(status)
    return loans


def _read(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Lending Club's files have a line of notes above the header, and ragged lines between and below the loans."""
    wanted = {column for known in (ATTRIBUTES | _OTHER_COLUMNS).values() for column in known}
    try:
        notes = int(pd.read_csv(path, nrows=0).columns[0].startswith("Notes offered"))
        raw = pd.read_csv(path, skiprows=notes, dtype=str, na_filter=False, usecols=lambda name: folded(name) in wanted)
    except (OSError, ValueError) as error:
        raise LpgameError(
            f"Cannot read the loans in {path}: {error}. Give a CSV file as Lending Club wrote it."
        ) from None
    return raw.rename(columns=folded).fillna("")


def _attribute(name: str, texts: "pd.Series[str]") -> Any:
    if name in _CATEGORIES:
        return texts
    if name == "fico":  # a band such as 660-678 or 780+ goes by its lower end
        texts = texts.str.replace(r"^(\d+)(-\d+|\+)$", r"\1", regex=True)
    return Reading("numbers", decimal=".").read(Cells(name, texts)).numbers


def _worsen(loans: pd.DataFrame, removed: "pd.Series[bool]") -> None:
    """The paper's changes to the applications that were removed."""
    for name, factor in (("debt_to_income", 3), ("revolving_utilisation", 3), ("monthly_income", 1 / 3)):
        if name in loans:
            loans.loc[removed, name] *= factor
    if "fico" in loans:
        fico = loans.loc[removed, "fico"].to_numpy()
        band = _FICO_BANDS.searchsorted(fico, side="right") - 1
        loans.loc[removed, "fico"] = np.minimum(fico, _FICO_BANDS[np.maximum(band - 3, 0)])


def issued_until(loans: pd.DataFrame, month: str = "2010-02") -> pd.DataFrame:
    """The loans up to the end of `month`, by default that of the paper's download."""
    return loans[loans["issued"] <= pd.Period(month, "M").end_time]


def scenario(loans: pd.DataFrame, penalty: float = 500, margin: float = 0.0) -> Scenario:
    """The paper's settings: ten buckets, equal priors and costs, and a price a level on five attributes."""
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
        bad_share=0.5,
        margin=margin,
        bins=10,
        attributes=attributes,
    )


def table_12(
    loans: pd.DataFrame,
    repeats: int = 10,
    folds: int = 10,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Held-out balanced accuracy in each scenario by the paper's method, with its spread over the repeats."""
    runs = [_Run(margin, seed) for margin in (0.0, 0.001) for seed in range(repeats)]
    accuracies = pd.DataFrame(Workers(n_jobs, progress).map("Cross-validation", partial(_repeat, loans, folds), runs))
    table = pd.DataFrame({"printed": pd.Series(_PRINTED)}, index=accuracies.columns)
    for name, rows in (("ties pass", accuracies[:repeats]), ("margin 0.001", accuracies[repeats:])):
        table[name], table[f"{name}, sd"] = rows.mean(), rows.std()
    return table


@dataclass(frozen=True)
class _Run:
    margin: float
    seed: int


def _repeat(loans: pd.DataFrame, folds: int, run: _Run) -> "pd.Series[float]":
    stages = prepare(loans, scenario(loans, margin=run.margin), run.seed).folds(folds)
    if not stages:
        raise LpgameError("Cross-validation needs at least two good and two bad loans. Give a larger file.")
    return pd.DataFrame([_scenarios(stage, run.seed) for stage in stages]).mean()


def _scenarios(stage: Fold, seed: int) -> dict[str, float]:
    game, solver = stage.fit.game, Solver("per_attribute", effort=0.5)

    def at(penalty: float) -> Game:
        names = (name for name in PENALISED if name in game.names)
        return game.with_costs({name: stage.fit.binnings[name].cost(per_level(penalty)) for name in names})

    # Under full mimicry all attributes tie, and the stronger one at first goes ahead.
    alone = {name: game.subset([name]) for name in game.names}
    ranked = sorted(alone, key=lambda name: (round(solver.solve(alone[name]).error, 9), evaluate(alone[name]).error))
    results = {
        "Initial": evaluate(game),
        "No penalty": solver.solve(at(0)),
        **{f"${penalty} a level": solver.solve(at(penalty)) for penalty in _PENALTIES},
        "Top half, $500 a level": solver.solve(game.subset(ranked[: -(-len(ranked) // 2)])),
    }
    return {name: 1 - on_rows(result, stage, seed).error for name, result in results.items()}
