"""Against the values that were recomputed for the paper's experiments by quadrature and enumeration."""

import json

import numpy as np
import pytest

import lpgame as lg
from paper_games import PRINTED, at, bernoulli_game, correlated_game, gaussian_game, names
from support import ROOT

TRUE = json.loads((ROOT / "tests" / "paper" / "recomputed.json").read_text())
FIVE = gaussian_game(PRINTED["table7"]["attributes"], 0.3)
TWENTY_FIVE = bernoulli_game(*PRINTED["table9"].values())


def assert_matches(result, values, tolerance=1e-3):
    assert (result.gain, result.error) == pytest.approx((values["W"], values["e"]), abs=tolerance)


@pytest.mark.parametrize("row", TRUE["table1"], ids=lambda row: str(row["cost_ratio"]))
def test_table_1_and_figures_1_to_3(row):
    def game(penalty):
        return gaussian_game([PRINTED["table1"]["attribute"] | {"a": penalty}], 0.35, row["cost_ratio"])

    assert_matches(lg.evaluate(game(0)), row)
    for best in TRUE["figures1_3"][str(row["cost_ratio"])]:
        assert_matches(at(game(best["a"]), best["T"]), best)
        assert lg.solve(game(best["a"])).gain == pytest.approx(best["W"], abs=1e-3)


def test_the_one_point_where_the_classes_coincide():
    game = gaussian_game([PRINTED["section5_1"]], 0.5)
    result = lg.solve(game)
    assert (result.parameters["X1"], result.gain, result.error) == pytest.approx((0.6, 1, 0.5), abs=1e-5)
    for point in TRUE["section5_1"]:
        assert_matches(at(game, point["T"]), point)


def test_table_5_picks_x2():
    game = gaussian_game(PRINTED["table5"], 0.5)
    for name, best in zip(game.names, TRUE["table5"], strict=True):
        assert_matches(lg.solve(game.subset([name])), best)
    assert lg.select(game, size=1)["attributes"][0] == ("X2",)


@pytest.mark.parametrize("name", PRINTED["pairs"])
def test_table_3_and_section_6_2_2(name):
    pair, true = PRINTED["pairs"][name], TRUE["pairs"][name]
    joint = correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"])
    naive = gaussian_game(pair["attributes"], 0.5)
    for values in true.values():
        assert_matches(joint.evaluate(values["T"]), values)
        if not pair["rho_g"]:
            assert_matches(at(naive, values["T"]), values)
    shared = correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"], shared_profit=True)
    for result in (joint.solve(), shared.solve(), *([] if pair["rho_g"] else [lg.solve(naive)])):
        assert result.gain == pytest.approx(true["true_Te"]["W"], abs=1e-3)
    assert joint.solve(groups=[[0], [1]]).gain == pytest.approx(true["true_Ta"]["W"], abs=1e-3)


def test_the_worst_case_of_section_6_2_2():
    worst = lg.worst_case(gaussian_game(PRINTED["pairs"]["section6_2_2"]["attributes"], 0.5))
    assert worst.error == pytest.approx(0.240086, abs=1e-4)


@pytest.mark.parametrize("row", TRUE["table7"], ids=lambda row: "".join(map(str, row["attributes"])))
def test_table_7(row):
    game = FIVE.subset(names(row["attributes"]))
    assert_matches(lg.evaluate(game), row["identity"])
    assert_matches(at(game, row["at_printed_Ta"]["T"]), row["at_printed_Ta"])
    assert_matches(lg.solve(game, "per_attribute"), row["true_Ta"])
    assert_matches(lg.solve(game), row["true_Te"])


def test_table_7s_best_triple():
    assert lg.select(FIVE, size=3, search="exhaustive")["attributes"][0] == ("X1", "X2", "X3")


@pytest.mark.parametrize(("case", "pair"), [("6.2.1_at_Ta", "table3_independent"), ("6.2.2_at_Ta", "section6_2_2")])
def test_the_bounds_of_appendix_a(case, pair):
    result = at(gaussian_game(PRINTED["pairs"][pair]["attributes"], 0.5), TRUE["appendix"][case]["T"])
    for terms, bounds in TRUE["appendix"][case]["by_terms"].items():
        assert lg.box_bounds(result, int(terms)) == pytest.approx(bounds, abs=1e-3)
    lower, upper = lg.box_bounds(four := lg.evaluate(FIVE.subset(names([1, 2, 3, 4]))), 5)
    assert lower < four.gain < upper


@pytest.mark.parametrize("ratio", [3, 6])
def test_bernoulli_thresholds_are_exact(ratio):
    game, true = bernoulli_game([0.1], [0.8], [0.5], ratio), TRUE["section5_2_1"][str(ratio)]
    result = lg.solve(game)
    assert (result.parameters["X1"], result.status) == (
        pytest.approx({3: 19 / 32, 6: 13 / 16}[ratio], abs=1e-12),
        "optimal",
    )
    assert_matches(result, true["exact"], 1e-9)
    for point in true["points"]:
        assert_matches(at(game, point["T"]), point, 1e-9)


def test_bernoulli_penalties():
    for best in TRUE["section5_2_2"]:
        result = lg.solve(bernoulli_game([0.1], [0.8], [best["a"]]))
        assert (result.gain, result.parameters["X1"]) == (
            pytest.approx(best["W"], abs=1e-6),
            pytest.approx(best["T"], abs=1e-3),
        )


def test_tables_10_and_11():
    for row in TRUE["tables10_11"]:
        game = TWENTY_FIVE.subset(names(row["subset"]))
        assert_matches(at(game, row["T"]), row, 1e-9)
        heuristic = [TRUE["heuristic_T"][number - 1] for number in row["subset"]]
        assert list(lg.solve(game, "per_attribute").parameters.values()) == pytest.approx(heuristic, abs=1e-3)


def test_true_equilibria_of_triples():
    for row in TRUE["triples"]:
        result = lg.solve(TWENTY_FIVE.subset(names(row["subset"])))
        assert (result.gain, result.error) == (pytest.approx(row["W"], abs=2e-4), pytest.approx(row["e"], abs=1e-3))
        assert row["W"] - 1e-6 <= result.gain_bound <= result.gain + 2e-4


def test_selection_among_triples_is_not_led_by_the_heuristic():
    game = TWENTY_FIVE.subset(names([1, 2, 10, 14, 15]))
    joint, heuristic = (
        lg.select(game, size=3, search="exhaustive", by="error", method=each) for each in ("joint", "per_attribute")
    )
    assert (joint["attributes"][0], joint["error"][0]) == (names([10, 14, 15]), pytest.approx(0.1144, abs=1e-4))
    assert heuristic["attributes"][0] == names([1, 2, 10])
    assert np.all(joint["worst_expected_cost"] >= joint["expected_cost"])
