"""A card's validation, against pandas on the raw rows."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import lpgame as lg
from lpgame.evidence.split import Split
from lpgame.report.data import plain, validation_data
from lpgame.report.text import as_text
from lpgame.report.validation import describe_validation
from lpgame.report.wording import Words
from lpgame.scorecards.advice.validation import validate
from lpgame.scorecards.attack.card_bins import with_attackable_bins
from lpgame.tables.checks import as_checks
from support import loans

TABLE = loans(3_000)[0].assign(w=lambda table: 1.0 + table.index % 3)
IS_BAD = TABLE["status"] == "Charged Off"
SHARES = TABLE["w"] / TABLE.groupby(IS_BAD)["w"].transform("sum") * np.where(IS_BAD, 0.2, 0.8)
SCENARIO = lg.Scenario(
    label="status",
    bad="Charged Off",
    profit=1000,
    bad_share=0.2,
    weight="w",
    attributes={
        "home": {"flat": 60},
        "income": {"per_unit": 0.01, "edges": [30_000, 50_000]},
        "score": {"fixed": True, "edges": [660, 690, 720]},
    },
    checks=[{"name": "deed", "price": 1, "attributes": {"home": {"flat": 900}}}],
)
POINTS = {"home": {"NA": 9, "None": 9, "Own": 9, "Rent": 0}, "income": [0, 20, 40], "score": [460, 490, 520, 550]}
ROW_POINTS = pd.DataFrame(
    {
        "home": TABLE["home"].map(POINTS["home"]),
        "income": np.take(POINTS["income"], np.digitize(TABLE["income"], [30_000, 50_000])),
        "score": np.take(POINTS["score"], np.digitize(TABLE["score"], [660, 690, 720])),
    }
)
SCORES = ROW_POINTS.sum(axis=1)
FOLDS = Split.read(TABLE, SCENARIO, folds=3)


def card(split=FOLDS, points=POINTS, cutoff=515):
    return with_attackable_bins(lg.Scorecard(points, cutoff), split.training)


def stretched(factor):
    points = {name: [factor * each for each in own.values()] for name, own in card().points.items()}
    return card(points=points, cutoff=515 * factor)


VALIDATION = validate(card(), FOLDS, [card()] * 3)
LEVELS = VALIDATION.levels.set_index(["attribute", "level"])


def test_shares_and_bad_rates_count_weights_and_the_bad_share():
    shares = SHARES.groupby(TABLE["home"]).sum()
    homes = LEVELS.loc["home"].loc[shares.index]
    assert homes["share"].tolist() == pytest.approx(shares.tolist())
    assert homes["bad_rate"].tolist() == pytest.approx(
        ((SHARES * IS_BAD).groupby(TABLE["home"]).sum() / shares).tolist()
    )
    assert homes["rows"].tolist() == TABLE.groupby("home").size().tolist()


def test_the_price_is_the_median_of_the_bad_rows_with_fewer_points():
    poorer = TABLE[IS_BAD & (TABLE["income"] < 50_000)]
    paid = np.sort(np.repeat(0.01 * (50_000 - poorer["income"]), poorer["w"].astype(int)))
    assert LEVELS.loc[("income", "50000+"), "price"] == pytest.approx(paid[(len(paid) - 1) // 2], abs=0.5)
    assert LEVELS.loc["score", "price"].tolist() == pytest.approx([math.nan, *[math.inf] * 3], nan_ok=True)
    assert LEVELS.loc[("home", "Own"), "price"] == 60


def test_a_check_in_force_raises_the_price():
    checked = validate(card(), FOLDS, [card()] * 3, tuple(as_checks(SCENARIO.checks, SCENARIO)))
    assert (checked.checks, checked.levels.set_index("level").loc["Own", "price"]) == (("deed",), 900)


def test_attributes_come_in_the_order_of_their_weight():
    weights = {name: math.sqrt(np.cov(ROW_POINTS[name], aweights=SHARES, ddof=0)) for name in ROW_POINTS}
    assert VALIDATION.attributes.set_index("attribute")["weight"].to_dict() == pytest.approx(weights)
    for table in (VALIDATION.attributes, VALIDATION.levels):
        assert table["attribute"].unique().tolist() == ["score", "income", "home"]


@pytest.mark.parametrize("test", [None, TABLE.iloc[::2]], ids=["training", "test"])
def test_without_folds_the_bands_are_ranges_of_points(test):
    split = Split.read(TABLE, SCENARIO, test=test)
    validation, rows = validate(card(split), split, [card(split)]), TABLE if test is None else test
    shares = (
        SHARES[rows.index] / SHARES[rows.index].groupby(IS_BAD).transform("sum") * IS_BAD.map({True: 0.2, False: 0.8})
    )
    assert validation.basis == ("training rows" if test is None else "test rows")
    assert validation.changed_decisions is None
    assert 515 in validation.bands["from_points"].tolist() and 7 <= len(validation.bands) <= 10
    for band in validation.bands.itertuples():
        inside = rows.index[SCORES[rows.index].between(band.from_points, band.below_points, inclusive="left")]
        chances = validation.odds.bad_chance(SCORES[inside])
        assert (band.rows, band.is_approved) == (len(inside), SCORES[inside].min() >= 515)
        assert band.observed_bad_rate == pytest.approx(np.average(IS_BAD[inside], weights=shares[inside]))
        assert band.stated_bad_rate == pytest.approx(np.average(chances, weights=shares[inside]))


def test_stretching_a_folds_card_changes_no_band():
    even, mixed = (validate(card(), FOLDS, [*map(stretched, each)]) for each in ([2, 2, 2], [2, 3, 7]))
    pd.testing.assert_frame_equal(even.bands, mixed.bands, rtol=1e-4)
    assert mixed.bands["rows"].sum() == len(TABLE)
    assert mixed.odds_hold == even.odds_hold and mixed.changed_decisions == 0


def test_a_row_is_stated_by_its_own_folds_card():
    blind = card(points={"home": [0] * 4})
    bands = validate(card(), FOLDS, [blind] * 3).bands
    assert bands["stated_bad_rate"].dropna().tolist() == pytest.approx([0.2])


def test_changed_decisions_are_those_of_each_folds_own_rows():
    without_home = card(points={name: POINTS[name] for name in ("income", "score")})
    validation = validate(card(), FOLDS, [card(), without_home, card()])
    differs = (SCORES >= 515) != (SCORES - ROW_POINTS["home"] >= 515)
    rows = FOLDS.measuring[1].held_out.index
    assert validation.changed_decisions == pytest.approx((SHARES * differs)[rows].sum())
    assert validation.changed_by_fold == pytest.approx([0, np.average(differs[rows], weights=SHARES[rows]), 0])
    assert validation.attributes["folds"].tolist() == [3, 3, 2]


def test_test_rows_can_contradict_the_odds():
    shuffled = TABLE.assign(status=np.random.default_rng(0).permutation(TABLE["status"]))
    split = Split.read(TABLE, SCENARIO, test=shuffled)
    validation = validate(card(split), split, [card(split)])
    assert not validation.odds_hold and not validation.bands["agrees"].iloc[[0, -1]].any()


def test_a_comparison_validates_the_cards_that_its_folds_measured():
    comparison = lg.compare_rules(*loans(800), folds=3)
    record = comparison.rules["hardened"]
    changed = record.pooled.shares @ (record.pooled.passes != record.in_training.passes)
    assert comparison.validation.changed_decisions == pytest.approx(changed)
    assert len(comparison.validation.levels) == len(comparison.card.table())


def test_the_information_value_is_the_lenders_and_covers_columns_that_are_not_on_the_card():
    attributes = validate(card(points={"score": POINTS["score"]}), FOLDS, [card()] * 3).attributes
    for name, levels in {"home": TABLE["home"], "score": ROW_POINTS["score"]}.items():
        good, bad = (SHARES[rows].groupby(levels).sum() / SHARES[rows].sum() for rows in (~IS_BAD, IS_BAD))
        value = attributes.set_index("attribute").loc[name, "information_value"]
        assert value == pytest.approx(((good - bad) * np.log(good / bad)).sum())
    assert attributes["attribute"][0] == "score" and len(attributes) == 3


def test_the_gini_and_ks_are_those_of_the_scores_that_the_rows_show():
    """The home is cheap to fake and decides alone, so every bad applicant shows the best one."""
    scenario = SCENARIO.changed(weight=None)
    split = Split.read(TABLE, scenario, folds=0)
    on_home = card(split, {"home": POINTS["home"]}, cutoff=9)
    ranking = validate(on_home, split, [on_home]).ranking.loc["card"]
    for state, points in {"today": ROW_POINTS["home"], "attacked": ROW_POINTS["home"].mask(IS_BAD, 9)}.items():
        assert ranking[f"gini_{state}"] == pytest.approx(2 * roc_auc_score(~IS_BAD, points) - 1)
        assert ranking[f"ks_{state}"] == pytest.approx(ks_2samp(points[IS_BAD], points[~IS_BAD]).statistic)


def test_the_users_own_card_stands_beside_ours(tmp_path):
    comparison = lg.compare_rules(TABLE, SCENARIO, score=lg.Scorecard(POINTS, 515), folds=3)
    validation = comparison.validation
    pd.testing.assert_frame_equal(validation.own_levels, VALIDATION.levels)
    assert validation.ranking.loc["current"].tolist() == pytest.approx(VALIDATION.ranking.loc["card"].tolist())
    lg.write_report(comparison, tmp_path / "card.html")
    page = (tmp_path / "card.html").read_text(encoding="utf-8")
    assert 'id="own-card"' in page and f"{validation.ranking.loc['current', 'gini_attacked']:.1%}" in page
    assert "20.0% of applicants are bad" in page and "Information value" in page


def test_a_turn_in_a_ladder_is_marked():
    levels = validate(card(points=POINTS | {"score": [460, 500, 500, 490]}), FOLDS, [card()] * 3).levels
    assert levels.loc[levels["turns"], "level"].tolist() == ["690 to <720"]
    assert not VALIDATION.levels["turns"].any()


@pytest.mark.parametrize(("catch", "price", "shown"), [(None, math.inf, "cannot"), (0.8, 60, "60, 80% caught")])
def test_a_lie_that_a_check_may_miss_has_its_plain_price(catch, price, shown):
    deed = lg.Check("deed", 1, {"home": lg.fixed()}, catch)
    validation = validate(card(), FOLDS, [card()] * 3, (deed,))
    assert validation.levels.set_index("level").loc["Own", "price"] == price
    text = as_text(describe_validation(plain(validation_data(validation)), Words.of_scenario(SCENARIO)))
    assert next(line for line in text.splitlines() if " Own " in line).rstrip().endswith(shown)
