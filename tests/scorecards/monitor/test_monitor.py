"""The monitor, on made-up tables with liars that share no code with it."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import lpgame as lg
from liars import drawn, gamed
from lpgame.scorecards.monitor.intake import CODE
from lpgame.scorecards.monitor.reweighting import Coded, Reweighted

EDGES = [-1, -0.3, 0.3, 1]
COSTS = {"a": {"per_level": 30}, "b": {"per_level": 45}, "c": {"fixed": True}, "d": {"flat": 60}, "e": {}}
ATTRIBUTES = {name: cost | {"edges": EDGES} for name, cost in COSTS.items()}
SCENARIO = lg.Scenario(label="y", bad=True, profit=100, miss_cost=2.5, attributes=ATTRIBUTES)
LABELS = ["<-1", "-1 to <-0.3", "-0.3 to <0.3", "0.3 to <1", "1+"]
STEPS = {"a": 7, "b": 9, "c": 11, "d": 5, "e": 2}
POINTS = {name: {label: step * at for at, label in enumerate(LABELS)} for name, step in STEPS.items()}


def population(rows, seed):
    """The columns go together a little, and the bad are lower in each."""
    random = np.random.default_rng(seed)
    is_bad, common = random.random(rows) < 0.25, random.normal(size=rows)
    columns = {name: random.normal(0.3 * common + 0.2 - step / 12 * is_bad) for name, step in STEPS.items()}
    return pd.DataFrame(columns).assign(y=is_bad)


REFERENCE, LATER = population(15_000, seed=2), population(60_000, seed=1)
CARD = lg.Scorecard(POINTS, 58, bins=lg.fit_scorecard(REFERENCE[:2000], SCENARIO, keep=list(STEPS)).bins)


@pytest.fixture(scope="module")
def lying():
    return [gamed(LATER, SCENARIO, CARD, takes_free_points=each) for each in (False, True)]


def new_rows(lying, rows, seed, **settings):
    new, truth = drawn(LATER, lying[seed % 2], LATER["y"].to_numpy(), rows, np.random.default_rng(seed), **settings)
    return new.drop(columns="y"), truth


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_interval_holds_the_true_share_under_drift(lying, share):
    held, found = [], []
    for seed in range(10):
        drift = 0.3 * LATER["abcde"[seed % 5]].to_numpy() * (-1) ** (seed // 5)
        new, truth = new_rows(lying, 10_000, seed, share=share, drift=drift, bad_odds=[0.7, 1, 1.4][seed % 3])
        seen = lg.monitor(REFERENCE, SCENARIO, CARD, new).overall
        held.append(abs(seen.gaming_share - truth) <= seen.gaming_margin < 0.06)
        found.append(seen.is_gamed)
    assert sum(held) >= 9 and (sum(found) == 10 if share else sum(found) <= 1)


def test_it_names_the_month_in_which_gaming_starts_and_what_that_costs(lying):
    months = {"Nov-2023": 0, "Dec-2023": 0, "Jan-2024": 0.5}
    parts = [
        new_rows(lying, 8_000, at, share=share)[0].assign(month=name) for at, (name, share) in enumerate(months.items())
    ]
    new = pd.concat(parts[::-1])
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new, period="month")
    table = watch.table()
    assert list(table.index) == list(months) and table["is_gamed"].tolist() == [False, False, True]
    assert table["approval_rate"].tolist() == pytest.approx([CARD.approves(each).mean() for each in parts])
    assert (watch.finding, watch.decisive.name) == ("gaming", "Jan-2024") and table["finding"].iloc[0] == "nothing"
    assert watch.strategic_share == pytest.approx(0.5, abs=watch.decisive.strategic_margin)
    attack = lg.frozen_attack(REFERENCE, SCENARIO.changed(strategic_share=watch.strategic_share), CARD)
    assert (watch.expected_cost, watch.expected_cost_today) == pytest.approx(
        (attack.expected_cost, attack.expected_cost_today)
    )
    just_above = watch.decisive.bands.query("from_points >= 57.9").iloc[0]
    assert just_above["seen"] > just_above["expected"]


def test_many_periods_do_not_multiply_the_false_alarms(lying):
    alarms = 0
    for seed in range(3):
        new = new_rows(lying, 40_000, seed)[0].assign(week=[f"week {row % 40 + 1}" for row in range(40_000)])
        watch = lg.monitor(REFERENCE, SCENARIO, CARD, new, period="week")
        alarms += watch.finding == "gaming"
    assert not alarms and list(watch.table().index[8:10]) == ["week 9", "week 10"]


def test_drift_is_called_drift_and_its_index_is_the_usual_one(lying):
    new, _ = new_rows(lying, 10_000, 0, drift=0.7 * LATER["c"].to_numpy())
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new)
    before, after = (np.bincount(np.searchsorted(EDGES, each["c"])) / len(each) for each in (REFERENCE, new))
    assert watch.overall.column_stability["c"] == pytest.approx((after - before) @ np.log(after / before))
    assert (watch.finding, watch.overall.shifted, watch.strategic_share) == ("drift", ("c",), None)


def test_few_rows_cannot_tell_and_as_many_as_are_asked_for_can(lying):
    for rows in (30, 100):
        few = lg.monitor(REFERENCE, SCENARIO, CARD, new_rows(lying, rows, 0)[0])
        assert few.finding == "cannot_tell" and few.overall.rows_needed > rows
    enough = lg.monitor(REFERENCE, SCENARIO, CARD, new_rows(lying, round(1.3 * few.overall.rows_needed), 0)[0])
    assert enough.finding == "nothing"


def test_a_card_that_nobody_can_fake_lets_nobody_through():
    fixed = {name: {"fixed": True, "edges": EDGES} for name in COSTS}
    watch = lg.monitor(REFERENCE, SCENARIO.changed(attributes=fixed), CARD, LATER[:50])
    assert (watch.finding, watch.overall.most_let_through) == ("nothing", 0) and math.isnan(watch.overall.gaming_share)


def test_lies_show_on_a_card_of_one_column_and_where_the_scenario_says_that_none_pays():
    card = lg.Scorecard({"a": POINTS["a"]}, 14)
    lying = LATER.assign(a=LATER["a"].mask(LATER["y"] & (LATER.index % 2 == 0), 2.0))
    for scenario in (SCENARIO, SCENARIO.changed(profit=1)):
        assert lg.monitor(REFERENCE, scenario, card, lying).finding == "suspicious"
        assert lg.monitor(REFERENCE, scenario, card, LATER).finding == "nothing"


def test_values_that_the_card_does_not_know_are_counted_and_not_taken_for_lies():
    new = LATER[-10_000:].assign(a=lambda rows: rows["a"].mask(rows.index % 10 == 0))
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new)
    assert watch.overall.unknown_values["a"] == 1_000 and watch.finding == "drift" and watch.overall.shifted == ("a",)


def test_good_applicants_who_game_are_expected_in_proportion(lying):
    scenario = SCENARIO.changed(strategic_share=0.8, good_strategic_share=0.8, good_profit=100)
    new = pd.concat([LATER[:12_000], lying[0][12_000:20_000]])
    seen = lg.monitor(REFERENCE, scenario, CARD, new).overall
    assert [seen.strategic_share, seen.gaming_share] == pytest.approx([0.4, 0.4], abs=seen.gaming_margin)
    assert seen.is_gamed


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"new_rows": LATER[:5].drop(columns="b")}, "In the new rows: .*'b'"),
        ({"new_rows": LATER[:0]}, "In the new rows"),
        ({"period": "mnth"}, "'mnth'"),
        ({"period": "a"}, "different values, and each would be a period"),
        ({"trusted": ["f"]}, "trusted column"),
        ({"table": REFERENCE[CARD.approves(REFERENCE)]}, "lacks the declined"),
        ({"card": "card.json"}, "needs a Scorecard"),
        ({"card": lg.Scorecard({"a": dict.fromkeys(LABELS, 1)}, 0)}, "same points"),
    ],
)
def test_mistakes_are_named(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.monitor(
            **{"table": REFERENCE[:500], "scenario": SCENARIO, "card": CARD, "new_rows": LATER[:500]} | arguments
        )


def with_lies(lie, rows=20_000):
    """Half of the declined bad applicants try a lie. Also the share of the bad that it gets through."""
    honest = LATER[:rows]
    lying = lie(honest)
    works = honest["y"] & ~CARD.approves(honest) & CARD.approves(lying) & (honest.index % 2 == 0)
    return honest.mask(works, lying, axis=0), works.sum() / honest["y"].sum()


def copied(rows):
    donors = rows[CARD.approves(rows) & ~rows["y"]].sample(len(rows), replace=True, random_state=0, ignore_index=True)
    return rows.assign(**donors[list("abde")])


@pytest.mark.parametrize(
    ("lie", "findings", "columns"),
    [
        (lambda rows: rows.assign(a=2.0, b=2.0, d=2.0), ["gaming"], "abd"),
        (lambda rows: rows.assign(d=2.0), ["gaming", "suspicious"], "d"),
        (copied, ["gaming", "suspicious"], "abde"),
    ],
    ids=["overshooting", "a dearer column", "copying"],
)
def test_the_bound_holds_for_lies_that_our_attack_would_not_tell(lie, findings, columns):
    new, through = with_lies(lie)
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new)
    assert watch.finding in findings and through <= watch.overall.most_let_through < through + 0.15
    assert watch.columns and set(watch.columns) <= set(columns)
    assert watch.overall.expected_approval_rate == pytest.approx(CARD.approves(LATER[:20_000]).mean(), abs=0.012)


def test_declined_applicants_who_stay_away_are_suspicious_until_the_columns_are_trusted():
    new = LATER[CARD.approves(LATER) | (LATER.index % 10 < 7)]
    seen = lg.monitor(REFERENCE, SCENARIO, CARD, new).overall
    liars_among_approved = 0.1 * REFERENCE["y"].mean() / CARD.approves(new).mean()
    missed = [(1 - liars_among_approved) ** rows for rows in (seen.rows_to_verify, seen.rows_to_verify - 1)]
    assert seen.finding == "suspicious" and missed[0] <= 0.05 < missed[1]
    assert lg.monitor(REFERENCE, SCENARIO, CARD, new, trusted=list("abde")).finding == "nothing"


def test_applicants_who_repeat_are_not_taken_for_liars():
    """Each of a thousand honest applicants has twenty rows, so the rows differ from the reference beyond chance."""
    tables = [pd.concat([population(1_000, seed)] * 20, ignore_index=True) for seed in range(10, 20)]
    assert sum(lg.monitor(REFERENCE, SCENARIO, CARD, each).overall.is_gamed for each in tables) <= 1


def test_worse_applicants_do_not_hide_the_liars():
    worse = LATER.sample(20_000, weights=np.exp(-0.009 * CARD.score(LATER)), replace=True, random_state=0)
    worse = worse.reset_index(drop=True)
    lying = copied(worse)
    new = worse.mask(worse["y"] & ~CARD.approves(worse) & CARD.approves(lying) & (worse.index % 3 == 0), lying, axis=0)
    assert CARD.approves(new).mean() < CARD.approves(REFERENCE).mean()
    assert lg.monitor(REFERENCE, SCENARIO, CARD, new).overall.most_let_through > 0.1


def test_declined_rows_without_an_outcome_belong_in_the_reference():
    booked = REFERENCE.assign(y=REFERENCE["y"].astype(object).where(CARD.approves(REFERENCE)))
    watch = lg.monitor(booked, SCENARIO, CARD, REFERENCE)
    assert (watch.reference_rows, watch.unlabelled_rows) == (len(REFERENCE), (~CARD.approves(REFERENCE)).sum())
    assert booked["y"].mean() < watch.reference_bad_rate < REFERENCE["y"].mean()
    assert watch.overall.score_stability == pytest.approx(0, abs=1e-9) and math.isnan(watch.expected_cost_today)
    new, through = with_lies(lambda rows: rows.assign(a=2.0, b=2.0, d=2.0))
    watch = lg.monitor(booked, SCENARIO, CARD, new)
    assert watch.finding == "gaming" and watch.overall.most_let_through > through


def test_a_month_without_the_declined_is_named_and_sways_nothing():
    booked = LATER[20_000:23_000].pipe(lambda rows: rows[CARD.approves(rows)])
    new = pd.concat([booked.assign(month="2024-01"), LATER[:20_000].assign(month="2024-02")])
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new, "month")
    assert [each.lacks_declined for each in watch.periods] == [True, False]
    assert (watch.periods[0].finding, watch.finding, watch.overall.rows) == ("cannot_tell", "nothing", 20_000)


FIGURES = ["rows", "approval_rate", "score_stability", "expected_approval_rate", "most_let_through", "gaming_share"]
COARSE = [each.assign(**np.floor(each[list(COSTS)].clip(-1.5, 1.5))) for each in (REFERENCE, LATER[:20_000])]


def counted(rows):
    return rows.groupby(list(rows)).size().rename("n").reset_index()


def test_counts_give_the_figures_of_the_repeated_rows_and_weights_add_no_evidence():
    scenario, card = SCENARIO, lg.Scorecard(CARD.points, 45, bins=CARD.bins)
    reference, new = map(counted, COARSE)
    repeated = lg.monitor(COARSE[0], scenario, card, COARSE[1]).table()[FIGURES]
    by_count = lg.monitor(reference, scenario.changed(count="n"), card, new).table()[FIGURES]
    pd.testing.assert_frame_equal(by_count, repeated)
    weighted = lg.monitor(reference, scenario.changed(weight="n"), card, new).table()
    assert weighted["approval_rate"].item() == pytest.approx(repeated["approval_rate"].item())
    assert weighted["most_let_through"].item() > 2 * repeated["most_let_through"].item()


@pytest.mark.parametrize("says_so", [True, False])
def test_a_row_of_totals_is_no_applicant(says_so, tmp_path):
    scenario, card = SCENARIO.changed(count="n"), lg.Scorecard(CARD.points, 45, bins=CARD.bins)
    reference, new = (counted(each).assign(month="2024-01") for each in COARSE)
    for name, table in {"old.csv": reference, "new.csv": new}.items():
        totals = {"a": "Total", "month": "Total"} if says_so else table[list(COSTS)].mean().to_dict()
        pd.concat([table, pd.DataFrame([totals | {"n": table["n"].sum()}])]).to_csv(tmp_path / name, index=False)
    with_totals = lg.monitor(tmp_path / "old.csv", scenario, card, tmp_path / "new.csv", "month")
    pd.testing.assert_frame_equal(with_totals.table(), lg.monitor(reference, scenario, card, new, "month").table())


@pytest.mark.parametrize(
    ("values", "periods"),
    [
        (["2024-02-03", "2023-12-31 23:59", "2024-02-29"], ["2023-12", "2024-02"]),
        (pd.to_datetime(["2024-02-03 08:00", "2024-02-09 00:00", None]), ["(empty)", "2024-02"]),
        ([20240203, 20231231, 20240229], ["2023-12", "2024-02"]),
        (["13/01/2024", "01/12/2023", "01/02/2024"], ["01/12/2023", "13/01/2024", "01/02/2024"]),
        (["Q1 2024", "2023Q4", "Q3 2023"], ["Q3 2023", "2023Q4", "Q1 2024"]),
        (["01/2024", "12/2023", ""], ["(empty)", "12/2023", "01/2024"]),
        (["W01 2024", "W52 2023", "W02 2024"], ["W52 2023", "W01 2024", "W02 2024"]),
        (pd.Categorical(["Jan", "Dec", "Nov"], ["Oct", "Nov", "Dec", "Jan"], ordered=True), ["Nov", "Dec", "Jan"]),
        ([10, 9, 11], ["9", "10", "11"]),
        (["Jan", "Feb", "Mar"], None),
        ([11, 12, 1], None),
        (["01/11/2023", "01/12/2023", "01/01/2024"], None),
    ],
)
def test_periods_go_in_their_true_order_or_are_refused(values, periods):
    new = LATER[:3].assign(when=values)
    if periods is None:
        with pytest.raises(lg.LpgameError, match="'when'"):
            lg.monitor(REFERENCE[:300], SCENARIO, CARD, new, "when")
    else:
        assert list(lg.monitor(REFERENCE[:300], SCENARIO, CARD, new, "when").table().index) == periods


def test_the_standard_error_of_a_surplus_is_that_of_repeated_samples():
    """The reference is reweighted to a new mix of x, and y depends on x alike in both tables."""
    random, surpluses, errors = np.random.default_rng(0), [], []
    for _ in range(400):
        x, new_x = random.choice(3, 500, p=[0.6, 0.3, 0.1]), random.choice(3, 800, p=[0.2, 0.3, 0.5])
        y, new_y = ((random.random(len(each)) < 0.1 + 0.3 * each).astype(CODE) for each in (x, new_x))
        given = Coded(x.astype(CODE)[:, None], np.bincount(new_x) / 800)
        reweighted = Reweighted.to_match(given, np.full(500, 1 / 500), np.ones(500))
        surplus = reweighted.surplus(Coded(y[:, None], np.bincount(new_y) / 800), csr_array([[0.0, 1.0]]))
        surpluses.append(surplus.mean[0])
        errors.append(surplus.standard_error(800)[0])
    assert abs(np.mean(surpluses)) < 0.005 and np.std(surpluses) == pytest.approx(np.mean(errors), rel=0.1)
