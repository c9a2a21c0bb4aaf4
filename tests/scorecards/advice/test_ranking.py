"""The ranking, against scikit-learn and SciPy on a table with one row for each applicant."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import lpgame as lg
from lpgame.scorecards.advice.ranking import ranking_under
from lpgame.scorecards.attack.cutoffs import Reach
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import attack
from lpgame.scorecards.attack.scores import rule_of
from lpgame.tables.applicants import read_applicants

POINTS = {"home": {"rent": 0, "own": 10}, "grade": {"a": 12, "b": 7, "c": 2, "d": -math.inf}}
CUTOFF = 15


def points(rows):
    total = rows["home"].map(POINTS["home"]).astype(float) + rows["grade"].map(POINTS["grade"]).astype(float)
    return total.clip(lower=-100)


def chance_of_bad(rows):
    """Blocks the same rows as the card, and ranks them alike."""
    return 1 / (1 + np.exp(points(rows) - CUTOFF))


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    y = np.arange(200) % 4 == 0
    home = np.where(random.random(200) < np.where(y, 0.2, 0.7), "own", "rent")
    grade = np.array(list("abcd"))[random.binomial(3, np.where(y, 0.55, 0.35))]
    return pd.DataFrame({"home": home, "grade": grade, "y": y.astype(int), "w": random.integers(1, 4, 200)})


def scenario_with(**keys):
    attributes = {"home": {"flat": 30}, "grade": {"fixed": True}}
    return lg.Scenario(label="y", bad=[1], profit=100, weight="w", attributes=attributes, **keys)


def applicants(table, *, bad_liars, good_liars, cutoff=CUTOFF):
    """Four applicants for each unit of weight, of whom so many claim a home if that gets them through."""
    rows = table.loc[table.index.repeat(4 * table["w"])].reset_index(drop=True)
    is_strategic = rows.index % 4 < np.where(rows["y"], bad_liars, good_liars)
    rows.loc[is_strategic & (points(rows.assign(home="own")) >= cutoff), "home"] = "own"
    return rows


def check(figures, table, bad_share, bad_liars=0, good_liars=0):
    rows = applicants(table, bad_liars=bad_liars, good_liars=good_liars)
    scores, is_bad = points(rows), rows["y"] == 1
    auc = roc_auc_score(is_bad, -scores)
    assert (figures.auc, figures.gini) == pytest.approx((auc, 2 * auc - 1))
    assert figures.ks == pytest.approx(ks_2samp(scores[is_bad], scores[~is_bad], method="asymp").statistic)

    # At any cut-off, those get through who would pass with a home.
    scores = points(applicants(table, bad_liars=bad_liars, good_liars=good_liars, cutoff=-math.inf))
    shares = pd.Series(np.where(is_bad, bad_share / is_bad.sum(), (1 - bad_share) / (~is_bad).sum()))
    of_all, of_bad = shares.groupby(-scores).sum(), (shares * is_bad).groupby(-scores).sum()
    for rate, bad_rate in zip(figures.approval_rates, figures.bad_rates, strict=True):
        chance_of_approval = ((rate - (of_all.cumsum() - of_all)) / of_all).clip(0, 1)
        assert bad_rate == pytest.approx(chance_of_approval @ of_bad / rate)


@pytest.mark.parametrize("score", [lg.Scorecard(POINTS, CUTOFF), chance_of_bad], ids=["card", "function"])
@pytest.mark.parametrize(("bad_liars", "good_liars"), [(4, 0), (1, 2)])
def test_the_figures_are_those_of_what_the_applicants_show(table, score, bad_liars, good_liars):
    scenario = scenario_with(
        strategic_share=bad_liars / 4, good_strategic_share=good_liars / 4, good_profit=50, bad_share=0.1
    )
    rows = read_applicants(table, scenario, every_column=True)
    rule = rule_of(score, rows)
    reach = Reach.of(rule, Moves(rows, rows), (1.0,))
    ranking = ranking_under(attack(rule, Moves(rows, rows), explained=True), reach, "all rows")
    check(ranking.today, table, 0.1)
    check(ranking.attacked, table, 0.1, bad_liars, good_liars)


def test_an_audit_ranks_its_test_rows(table):
    scenario = scenario_with(strategic_share=0.5, bad_share=0.2)
    later = table.iloc[120:]
    ranking = lg.audit(table.iloc[:120], scenario, test=later, score=lg.Scorecard(POINTS, CUTOFF)).ranking
    assert ranking.basis == "test rows"
    check(ranking.today, later, 0.2)
    check(ranking.attacked, later, 0.2, bad_liars=2)
