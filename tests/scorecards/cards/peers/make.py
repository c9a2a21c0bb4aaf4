"""Fits OptBinning and scorecardpy on made-up rows, and saves here what they write. It needs both installed.

Run it with pandas 2, which scorecardpy needs, and again with pandas 3, which prints groups of categories another way.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import scorecardpy
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression

HERE = Path(__file__).parent
NAMES = ["age", "income", "home", "trade"]
TRADES = [f"trade number {number}" for number in range(10)] + ["baker's, retail"]
SPECIAL = {"list": [-9, -8], "dict": {"no file": -9, "refused": [-8, -7]}}


def made_up_rows(count=3000):
    random = np.random.default_rng(0)
    age, income = random.integers(18, 80, count), random.integers(10, 99, count) / 7
    home, trade = random.integers(0, 4, count), random.integers(0, len(TRADES), count)
    log_odds = 2 - age / 30 - income / 6 + home / 3 + (trade > 7)
    rows = pd.DataFrame({"age": age.astype(float), "income": income})
    rows["home"] = np.array(["own", "mortgage", "rent", "with parents"], dtype=object)[home]
    rows["trade"] = np.array(TRADES, dtype=object)[trade]
    for name, value in [("age", -9), ("age", -8), ("income", np.nan), ("home", np.nan)]:
        chosen = random.random(count) < 0.06
        rows.loc[chosen, name] = value
        log_odds += chosen * random.uniform(0.3, 1)
    return rows.assign(bad=(random.random(count) < 1 / (1 + np.exp(-log_odds))).astype(int))


def fit_optbinning(rows, special, metric="empirical", **options):
    process = BinningProcess(NAMES, special_codes=special, max_n_bins=4)
    scaling = {"pdo": 20, "odds": 10, "scorecard_points": 600}
    card = Scorecard(process, LogisticRegression(), "pdo_odds", scaling, **options)
    return card.fit(rows[NAMES], rows["bad"], metric_special=metric, metric_missing=metric)


def save_scores(name, scores):
    (HERE / f"{name}-scores.json").write_text(json.dumps(scores.tolist()) + "\n")


def save_optbinning(rows, later, style):
    card = fit_optbinning(rows, SPECIAL[style])
    card.table("summary").to_csv(HERE / f"optbinning-{style}-summary.csv")
    card.table("detailed").to_csv(HERE / f"optbinning-{style}-detailed.csv", index=False)
    card.table("detailed").to_excel(HERE / f"optbinning-{style}-detailed.xlsx")
    save_scores(f"optbinning-{style}", card.score(later))


def save_scorecardpy(rows, later):
    """scorecardpy finds special codes only in a column of integers, so the one row without an age is scored apart."""
    rows = rows.astype({"age": int})
    bins = scorecardpy.woebin(rows, "bad", special_values={"age": [-9, -8]}, no_cores=1)
    weights = scorecardpy.woebin_ply(rows[NAMES], bins, no_cores=1)
    card = scorecardpy.scorecard(bins, LogisticRegression().fit(weights, rows["bad"]), weights.columns)
    pd.concat(card).to_csv(HERE / "scorecardpy.csv")
    parts = [later.iloc[:1], later.iloc[1:].astype({"age": int})]
    save_scores("scorecardpy", pd.concat(scorecardpy.scorecard_ply(part[NAMES], card)["score"] for part in parts))


def main():
    rows = made_up_rows()
    later = rows.head(200).copy()
    later.loc[0, "age"] = np.nan  # what no row of the fit had
    later.loc[1, "trade"] = "juggler"
    later.loc[2, "home"] = "boat"
    later.to_csv(HERE / "rows.csv", index=False)
    if pd.__version__.startswith("2."):
        save_optbinning(rows, later, "list")
        save_scorecardpy(rows, later)
    else:
        save_optbinning(rows, later, "dict")


if __name__ == "__main__":
    main()
