"""What a lie costs, in cases that can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.tables.applicants import read_applicants
from support import attack_on_test_rows


def scenario(profit=100, **attributes):
    return lg.Scenario(label="y", bad=1, profit=profit, attributes=attributes)


def test_per_unit_charges_a_row_for_its_own_distance():
    """Ten more dollars of income cost 0.20, and 20,000 more cost 400."""
    table = pd.DataFrame({"income": [39_990] * 12 + [20_000] * 8 + [90_000] * 20, "y": [1] * 20 + [0] * 20})
    card = lg.Scorecard({"income": {"<40000": 0, "40000+": 10}}, cutoff=10)
    attack = lg.frozen_attack(table, scenario(income={"per_unit": 0.02, "edges": [40_000]}), card)
    assert attack.miss_rate == pytest.approx(0.6)
    assert attack.cost_quantiles[0.5] == pytest.approx(0.2)


def test_a_count_moves_by_whole_units():
    """To get below 2 inquiries, a row with 2 must shed a whole one. That costs 60, and from 3 it costs 120."""
    table = pd.DataFrame({"inquiries": [2] * 5 + [3] * 15 + [0] * 15 + [1] * 5, "y": [1] * 20 + [0] * 20})
    card = lg.Scorecard({"inquiries": {"<2": 10, "2+": 0}}, cutoff=10)
    attack = lg.frozen_attack(table, scenario(inquiries={"per_unit": 60, "edges": [2]}), card)
    assert attack.miss_rate == pytest.approx(0.25)


def ladder_case():
    random = np.random.default_rng(0)
    usage = random.random(2000)
    table = pd.DataFrame({"usage": usage, "y": (random.random(2000) < 0.05 + 0.8 * (usage > 0.5)).astype(int)})
    priced = scenario(1000, usage={"per_level": 600, "edges": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]})
    bins = ["(-inf, 0.50)", "[0.50, inf)", "Special", "Missing"]
    coarse = lg.Scorecard(pd.DataFrame({"Variable": "usage", "Bin": bins, "Points": [10, 0, 0, 0]}), 10, special=[])
    return table, priced, coarse


def test_two_cards_that_decide_alike_are_gamed_alike():
    table, priced, coarse = ladder_case()
    fine = lg.Scorecard({"usage": [10] * 5 + [0] * 5}, cutoff=10)
    gamed = [lg.frozen_attack(table, priced, card).miss_rate for card in (fine, coarse)]
    assert gamed[1] == pytest.approx(gamed[0])


def test_no_saving_is_claimed_for_a_card_that_changes_no_decision():
    table, priced, coarse = ladder_case()
    audit = lg.audit(table, priced, score=coarse, folds=3)
    assert audit.individuals.current.expected_cost < audit.individuals.hardened.expected_cost + 0.05


CATCH_ALL = """<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>
<DataDictionary><DataField name="home" optype="categorical" dataType="string"/></DataDictionary>
<Scorecard functionName="regression" useReasonCodes="false"><MiningSchema><MiningField name="home"/></MiningSchema>
<Characteristics><Characteristic name="home">
<Attribute partialScore="0"><SimplePredicate field="home" operator="isMissing"/></Attribute>
<Attribute partialScore="0"><SimplePredicate field="home" operator="equal" value="rent"/></Attribute>
<Attribute partialScore="10"><True/></Attribute>
</Characteristic></Characteristics></Scorecard></PMML>"""


def test_attackers_may_show_a_category_that_only_a_catch_all_scores(tmp_path):
    (tmp_path / "card.pmml").write_text(CATCH_ALL)
    table = pd.DataFrame({"home": ["rent"] * 10 + ["own"] * 10, "y": [1] * 10 + [0] * 10})
    card = lg.Scorecard.read(tmp_path / "card.pmml", cutoff=10)
    attack = lg.frozen_attack(table, scenario(home={"flat": 1}), card)
    assert attack.miss_rate == 1
    assert card.approves(attack.rows["value"]).all()
    ladder = scenario(home={"per_level": 7, "order": ["rent", "own", "villa", "castle"]})
    attack = lg.frozen_attack(table, ladder, card)
    assert (set(attack.costs), set(attack.rows["value", "home"])) == ({7}, {"own"})


def table_of(cells):
    """Bad rows, but for the last."""
    return pd.DataFrame({"x": cells, "y": [1] * (len(cells) - 1) + [0]})


def card_on(cells, levels, points, **keywords):
    return lg.Scorecard({"x": points}, 10, bins=read_applicants(table_of(cells), scenario(x=levels)).bins, **keywords)


def costs(cells, keys, card):
    return lg.frozen_attack(table_of(cells), scenario(x=keys), card).costs.tolist()


def test_a_value_inside_a_level_adds_the_share_of_rows_before_it():
    cells, keys = [0, 10, 11, 12, 13, 20, 20], {"per_level": 8, "edges": [10, 20]}
    assert costs(cells, keys, card_on(cells, {"edges": [13]}, [0, 10])) == [8 * 1.75, 8, 8, 8, 0, 0]
    assert costs(cells, keys, card_on(cells, {"edges": [12]}, [10, 0])) == [0, 0, 0, 8, 8, 8 * 1.5]


def test_a_code_at_the_top_is_one_step_beyond_the_ladder():
    cells, keys = [0, 1, 5, 99, 6], {"per_level": 4, "edges": [3], "special": {"value": 99, "at": "top"}}
    assert costs(cells, keys, card_on(cells, {"edges": [1], "special": 99}, [10, 0, 0])) == [0, 4, 4 * 1.5, 4 * 2.5]


def test_test_rows_climb_the_ladder_of_the_training_rows():
    early, later = table_of([0, 1, 2, 3, 4, 5, 6, 7]), table_of([0, 0, 0, 2, 7])
    card = card_on([0, 7], {"edges": [7]}, [0, 10])
    attack = attack_on_test_rows(early, later, scenario(x={"per_level": 8, "bins": 4}), card)
    assert attack.costs.tolist() == [8 * 3.5] * 3 + [8 * 2.5]


@pytest.mark.parametrize(
    ("order", "points"), [(list("abcd"), [0, 0, 0, 10]), ([list("abc"), "d"], [0, 10]), (list("dcba"), [10, 0, 0, 0])]
)
def test_an_ordered_column_is_its_own_ladder_under_any_card(order, points):
    cells = pd.Categorical(list("abcdd"), ordered=True)
    assert costs(cells, {"per_level": {"up": 5, "down": 1}}, card_on(cells, {"order": order}, points)) == [15, 10, 5, 0]


def test_a_category_that_neither_the_order_nor_the_card_knows_pays_the_dearest_move():
    card = card_on(list("abc"), {}, [0, 0, 10], unseen_points={"x": 0})
    assert costs(["b", "new", "c"], {"per_level": 5, "order": list("abc")}, card) == [5, 10]


@pytest.mark.parametrize("further", [{}, {"missing": {"leave": 3}}])
def test_a_flat_price_reaches_any_bin(further):
    assert costs([1, 2, 3], {"flat": 5} | further, card_on([1, 2], {"edges": [1.2, 1.8]}, [0, 10, 0])) == [5, 5]


def test_a_bin_beyond_the_scenarios_categories_is_shown_as_a_number():
    card = card_on([1, 2, 3], {"edges": [5]}, [0, 10])
    attack = lg.frozen_attack(table_of([1, 2, 3]), scenario(x={"per_level": 5, "order": [1, 2, 3]}), card)
    assert (attack.costs.tolist(), attack.rows["value", "x"].tolist()) == ([10, 10], [5, 5])


@pytest.mark.parametrize(("own", "checked", "step"), [(None, 0.5, 1), (100, 250, 500), (0.1, 0.25, 0.5), (5, None, 5)])
def test_a_checks_step_only_narrows_what_can_be_shown(own, checked, step):
    rows = read_applicants(table_of([1, 2, 3]), scenario(x=lg.per_unit(1, step=own)))
    moves = Moves(rows, rows, (lg.Check("payslip", 1, {"x": lg.per_unit(1, step=checked)}),))
    (choices,) = moves.choices(Menu(tuple(rows.bins.values())))
    assert choices.ladder.step == step


@pytest.mark.parametrize(
    ("cells", "levels", "card_levels", "words"),
    [
        ([0, 2, 4], {"edges": [3]}, {"edges": [1.5, 3]}, "at 1.5, inside the level '<3'"),
        ([0.5, 3, 4], {"edges": [3]}, {"edges": [3, 9], "closed": "right"}, r"at 3, inside the level '3\+'"),
        (list("abc"), {"order": [["a", "b"], "c"]}, {}, "at b, inside the level 'a, b'"),
    ],
)
def test_a_matrix_refuses_a_cut_inside_a_level(cells, levels, card_levels, words):
    with pytest.raises(lg.LpgameError, match=words):
        costs(cells, {"matrix": [[0, 3], [4, 0]]} | levels, card_on(cells, card_levels, [0, 10, 0]))


def test_a_profit_by_level_follows_the_scenarios_edges_or_else_the_card():
    table, card = table_of([0, 2, 5]), card_on([0, 5], {"edges": [1, 4]}, [0, 10, 10])
    by_edges = lg.frozen_attack(table, scenario({"x": [10, 100]}, x={"flat": 5, "edges": [3]}), card)
    by_card = lg.frozen_attack(table, scenario({"x": [10, 10, 100]}, x={"flat": 5}), card)
    assert (by_edges.rows["value", "x"].tolist(), by_card.rows["value", "x"].tolist()) == ([3, 3], [4, 4])
