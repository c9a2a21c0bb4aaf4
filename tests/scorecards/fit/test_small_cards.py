"""Small cards, their scale and a lender's constraints, on tables whose truth is known."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import lpgame as lg
from support import loans

FIXED = {"fixed": True}
TABLE, SCENARIO = loans(6_000)
SCENARIO = SCENARIO.changed(profit=SCENARIO.profit / 20)  # so that several columns hold


def drawn(log_odds_of, rows=20_000, seed=0, **columns):
    """Rows with uniform columns x and z, and any further ones, that are good with these log-odds."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"x": random.random(rows), "z": random.random(rows)})
    for name, values in columns.items():
        table[name] = random.choice(values, rows)
    return table.assign(y=random.random(rows) > expit(log_odds_of(table)))


def scenario_of(attributes, **settings):
    return lg.Scenario(label="y", bad=True, profit=100, attributes=attributes, **settings)


def spans(card):
    return {name: np.ptp(list(points.values())) for name, points in card.points.items()}


def attacked_cost(table, scenario, card):
    return np.mean([lg.frozen_attack(table, scenario, card, cost_factor=each).expected_cost for each in (0.5, 1, 2)])


def test_a_step_is_one_edge_and_a_useless_column_is_gone():
    table = drawn(lambda rows: np.where(rows["x"] < 0.3, -1, 1))
    card = lg.fit_scorecard(table, scenario_of({"x": FIXED, "z": FIXED}))
    assert list(card.points) == ["x"] and card.bins["x"].edges == pytest.approx([0.3], abs=0.02)
    assert spans(card)["x"] == pytest.approx(2 * 20 / math.log(2), abs=3)


def test_given_edges_stay_and_a_level_of_a_few_rows_shares_its_points():
    table = drawn(lambda rows: np.where(rows["x"] > 0.9995, -9, 4 * rows["x"] - 2))
    edges = [0.25, 0.5, 0.75, 0.9995]
    card = lg.fit_scorecard(table, scenario_of({"x": FIXED | {"edges": edges}}))
    points = list(card.points["x"].values())
    assert card.bins["x"].edges.tolist() == edges and points[0] < points[1] < points[2] < points[3] == points[4]


def test_a_few_empty_cells_have_no_points_of_their_own():
    table = drawn(lambda rows: 4 * rows["x"] - 2 + 3 * rows["z"] - 1.5)
    table.loc[table.index[table["y"]][:8], "x"] = np.nan
    points = dict(lg.fit_scorecard(table, scenario_of({"x": FIXED, "z": FIXED})).points["x"])
    assert points.pop("(empty)") in points.values()


@pytest.mark.parametrize("seed", range(5))
def test_a_ladder_is_monotone_unless_the_rows_clearly_say_otherwise(seed):
    table = drawn(lambda rows: 3 * rows["x"] - 12 * (rows["z"] - 0.5) ** 2 - 0.5, rows=4_000, seed=seed)
    card = lg.fit_scorecard(table, scenario_of({"x": FIXED, "z": FIXED}))
    rising, arched = (np.diff(list(card.points[name].values())) for name in "xz")
    assert (rising > 0).all() and arched[0] > 0 > arched[-1]


@pytest.mark.parametrize("towns", [["a", "b", "c", "d", "e", "f"], ["Paris, TX", "Rome, GA", "c", "d", "e;f", "g"]])
@pytest.mark.parametrize("suffix", [".json", ".csv", ".pmml"])
def test_categories_that_do_alike_are_one_line_that_names_them_all(towns, suffix, tmp_path):
    table = drawn(lambda rows: np.where(rows["town"].isin(towns[:4]), 1, -1), rows=3_000, town=towns)
    card = lg.fit_scorecard(table, scenario_of({"town": FIXED}))
    best = max(card.points["town"], key=card.points["town"].get)
    assert len(card.points["town"]) == 2 and all(town in best for town in towns[:4])
    card.write(tmp_path / f"card{suffix}")
    card.table().to_csv(tmp_path / "plain.csv", index=False)
    for again in (lg.Scorecard.read(tmp_path / f"card{suffix}"), lg.Scorecard.read(tmp_path / "plain.csv", 0)):
        assert again.score(table).tolist() == card.score(table).tolist()


def test_a_level_that_blocks_a_cheap_lie_is_not_merged_away():
    """The middle level is as safe as the top one today, but bad rows can afford to reach it."""
    counts = {(0, False): 100, (0, True): 1000, (1, False): 60, (1, True): 6, (2, False): 900, (2, True): 90}
    table = pd.DataFrame([cell for cell, count in counts.items() for _ in range(count)], columns=["x", "y"])
    card = lg.fit_scorecard(table, scenario_of({"x": {"per_level": 60}}), cost_factors=[1])
    assert card.approves(pd.DataFrame({"x": [0, 1, 2]})).tolist() == [False, False, True]


def test_pure_noise_hardly_ever_gets_on_a_card():
    cards_with_noise = 0
    for seed in range(12):
        noise = {f"noise{at}": np.arange(2 + at) for at in range(10)}
        table = drawn(lambda rows: 3 * rows["x"] - 1.5, rows=1_000, seed=seed, **noise)
        card = lg.fit_scorecard(table, scenario_of(dict.fromkeys(["x", *noise], FIXED)))
        cards_with_noise += list(card.points) != ["x"]
    assert cards_with_noise <= 1


def test_a_column_that_tells_only_beside_another_is_kept():
    random = np.random.default_rng(0)
    is_bad, bias = random.random(3_000) < 0.5, random.normal(size=3_000)
    table = pd.DataFrame({"reading": bias + is_bad + random.normal(0, 0.3, 3_000), "bias": bias, "y": is_bad})
    assert set(lg.fit_scorecard(table, scenario_of({"reading": FIXED, "bias": FIXED})).points) == {"reading", "bias"}


def test_the_weightiest_attribute_comes_first_and_none_spans_a_trifle():
    card = lg.fit_scorecard(TABLE, SCENARIO)
    alone = [lg.Scorecard({name: own}, 0, bins={name: card.bins[name]}) for name, own in card.points.items()]
    weights = [each.score(TABLE).std() for each in alone]
    assert len(weights) > 1 and weights == sorted(weights, reverse=True) and min(spans(card).values()) >= 3


def test_a_matrix_for_the_levels_keeps_their_lines():
    table = drawn(lambda rows: np.where(rows["grade"] < 2, -1, 1), rows=2_000, grade=[0, 1, 2, 3])
    scenario = scenario_of({"grade": {"matrix": (500 * (1 - np.eye(4))).tolist()}})
    card = lg.fit_scorecard(table, scenario)
    assert len(card.points["grade"]) == 4 and lg.frozen_attack(table[table["grade"] > 0], scenario, card).error < 0.3


@pytest.mark.parametrize(
    "scale", [{"points": 0, "odds": 1, "doubling": 100}, {"points": 700, "odds": 30, "doubling": 8}]
)
def test_the_scenario_sets_the_scale(scale):
    table = drawn(lambda rows: 3 * rows["x"] + 2 * rows["z"] - 2)
    card = lg.fit_scorecard(table, scenario_of({"x": FIXED, "z": FIXED}, scale=scale))
    line = LogisticRegression(C=1e6, tol=1e-8).fit(card.score(table)[:, None] - scale["points"], ~table["y"])
    assert line.coef_[0, 0] == pytest.approx(math.log(2) / scale["doubling"], rel=0.04)
    assert line.intercept_[0] == pytest.approx(math.log(scale["odds"]), abs=0.15)


def test_a_weak_score_is_not_stretched_unless_rounding_would_erase_it():
    table = drawn(lambda rows: np.where(rows["x"] < 0.5, -0.15, 0.15), rows=50_000)
    assert spans(lg.fit_scorecard(table, scenario_of({"x": FIXED})))["x"] == pytest.approx(
        0.3 * 20 / math.log(2), abs=1.5
    )
    coarse = lg.compare_rules(table, scenario_of({"x": FIXED}, scale={"doubling": 2}), folds=0)
    assert spans(coarse.card)["x"] >= 3 and coarse.validation.odds.kind != "scale"


@pytest.mark.parametrize("rate", [0.2, 0.7, 0.85, 1])
def test_the_approval_rate_is_met_with_the_classes_weighted(rate):
    card = lg.fit_scorecard(TABLE, SCENARIO, approval_rate=rate) if rate < 1 else None
    if card is None:
        with pytest.warns(UserWarning, match="approves everyone"):
            card = lg.fit_scorecard(TABLE, SCENARIO.changed(miss_cost=5), approval_rate=1)
    assert pd.Series(card.approves(TABLE)).groupby(TABLE["status"].to_numpy()).mean().mean() >= rate


def test_the_fit_meets_the_rate_for_less_than_a_lower_cutoff_does():
    """The flag marks few rows, but very bad ones. It matters only once nearly all must be approved."""
    table = drawn(lambda rows: np.where(rows["x"] < 0.5, -1, 1) - 3 * (rows["x"] < 0.5) * (rows["z"] < 0.2))
    table["w"] = np.where(table["y"], 0.0, 1.0)  # it tells all today, but is free to fake
    scenario = scenario_of({"x": FIXED, "z": FIXED, "w": {}})
    free, held = lg.fit_scorecard(table, scenario), lg.fit_scorecard(table, scenario, approval_rate=0.88)
    lowered = lg.Scorecard(free.points, np.quantile(free.score(table), 0.12, method="lower"), bins=free.bins)
    assert held.approves(table).mean() >= 0.88
    assert attacked_cost(table, scenario, held) < attacked_cost(table, scenario, lowered) - 0.02


@pytest.mark.parametrize("most", [3, 10, 25])
def test_no_attribute_spans_more_than_max_points(most):
    assert max(spans(lg.fit_scorecard(TABLE, SCENARIO, max_points=most, approval_rate=0.6)).values()) == most


def test_a_cap_may_name_its_attribute_and_the_evidence_prices_each_constraint():
    free = lg.fit_scorecard(TABLE, SCENARIO)
    first = next(iter(free.points))
    comparison = lg.compare_rules(TABLE, SCENARIO, folds=2, max_points={first: 5}, approval_rate=0.9)
    assert spans(comparison.card).get(first, 0) <= 5 < spans(free)[first]
    only_capped = lg.compare_rules(TABLE, SCENARIO, folds=2, max_points={first: 5})
    assert comparison.rules["without_approval_rate"].expected_cost == only_capped.rules["hardened"].expected_cost
    lead = comparison.lead("without_approval_rate", over="hardened")
    assert lead.mean > lead.margin and "without_max_points" in comparison.table().index


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"approval_rate": 80}, "approval_rate is 80"),
        ({"max_points": 2}, "cannot be met"),
        ({"max_points": 7.5}, "max_points is 7.5"),
        ({"max_points": {"scor": 20}}, "scor"),
    ],
)
def test_a_constraint_that_cannot_be_is_named(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.fit_scorecard(TABLE, SCENARIO, **arguments)


def test_an_edge_is_found_far_in_a_tail():
    table = pd.DataFrame({"x": np.arange(5_000), "y": np.arange(5_000) < 60})
    card = lg.fit_scorecard(table, scenario_of({"x": FIXED}))
    assert card.approves(table).tolist() == (~table["y"]).tolist()


def test_no_decision_depends_on_the_order_or_the_names_of_attributes_and_categories():
    approved = lg.fit_scorecard(TABLE, SCENARIO).approves(TABLE)
    names = {"score": "z", "income": "y", "usage": "x", "home": "a"}
    table = TABLE.rename(columns=names).replace({"a": {"Rent": "A", "Own": "zz", "None": "b"}})
    attributes = {names[name]: spec for name, spec in reversed(SCENARIO.attributes.items())}
    assert np.array_equal(lg.fit_scorecard(table, SCENARIO.changed(attributes=attributes)).approves(table), approved)


def test_a_sampling_weight_adds_no_evidence_and_the_warning_names_count():
    table = pd.DataFrame({"x": ["a", "b"] * 2, "y": [False, False, True, True], "n": [900, 100, 300, 700]})
    with pytest.warns(UserWarning, match="give its column as count"):
        lg.fit_scorecard(table, scenario_of({"x": FIXED}, weight="n"))
    assert lg.fit_scorecard(table, scenario_of({"x": FIXED}, count="n")).approves(table[:2]).tolist() == [True, False]
    verdict = lg.audit_data(lg.audit(table, scenario_of({"x": FIXED}, weight="n")))["verdict"]
    assert "give its column as count" in verdict[1]


@pytest.mark.parametrize("is_checked", [False, True])
def test_leaving_a_field_blank_passes_no_one_who_is_declined(is_checked):
    """Today only good applicants leave x blank. A check cannot verify what is not stated."""
    table = drawn(lambda rows: 4 * rows["x"] + 3 * rows["z"] - 3.5)
    table.loc[~table["y"] & (table.index % 20 == 0), "x"] = np.nan
    check = {"name": "look", "price": 0.001, "attributes": {"x": FIXED}}
    cost = {"per_level": 5} if is_checked else {"per_level": 80}
    card = lg.fit_scorecard(table, scenario_of({"x": cost, "z": FIXED}, checks=[check]), checks=["look"] * is_checked)
    declined = table[~card.approves(table) & table["y"]]
    assert "x" in card.points and card.approves(declined.assign(x=np.nan)).mean() < 0.05


@pytest.mark.parametrize(("bend", "turns"), [(0, 0), (8, 1)])
def test_a_ladder_turns_only_where_the_rows_clearly_do(bend, turns):
    for seed in range(5):
        table = drawn(lambda rows: rows["x"] - 0.5 - bend * ((rows["x"] - 0.5) ** 2 - 0.08), rows=3_000, seed=seed)
        steps = np.diff(list(lg.fit_scorecard(table, scenario_of({"x": FIXED})).points["x"].values()))
        assert np.count_nonzero(np.diff(np.sign(steps))) == turns


def test_an_order_that_only_prices_the_lies_does_not_blur_the_categories():
    random = np.random.default_rng(0)
    chances, kinds = random.choice([0.1, 0.9], 150), random.integers(150, size=4_000)
    table = pd.DataFrame({"kind": kinds, "y": random.random(len(kinds)) < chances[kinds]})
    attributes = {"kind": {"order": list(range(150)), "flat": 1_000}}
    card = lg.fit_scorecard(table, lg.Scenario(label="y", bad=True, profit=1, attributes=attributes))
    assert (card.approves(pd.DataFrame({"kind": range(150)})) == (chances < 0.5)).mean() > 0.95
