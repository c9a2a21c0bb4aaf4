"""Weights, money by row and good applicants who game: against repeated rows and enumeration."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from support import loans
from tiny_tables import BookEnumeration, tiny_book

pytestmark = pytest.mark.filterwarnings("ignore:No card beats")

TABLE, SCENARIO = loans(1_000)
WEIGHTED = TABLE.assign(copies=np.random.default_rng(0).integers(0, 4, len(TABLE)))
REPEATED = WEIGHTED.loc[WEIGHTED.index.repeat(WEIGHTED["copies"])]
FACTORS = (0.5, 1, 2)
FIGURES = ("expected_cost", "expected_cost_today", "miss_rate", "false_alarm_rate", "unreachable_share", "good_spend")


def assert_same_card_and_attack(table, scenario, other_table, other_scenario):
    card, other_card = lg.fit_scorecard(table, scenario), lg.fit_scorecard(other_table, other_scenario)
    pd.testing.assert_frame_equal(card.table(), other_card.table())
    assert card.cutoff == other_card.cutoff
    for score in (card, None):
        attack, other = lg.frozen_attack(table, scenario, score), lg.frozen_attack(other_table, other_scenario, score)
        assert [getattr(attack, name) for name in FIGURES] == pytest.approx([getattr(other, name) for name in FIGURES])
        assert attack.cost_quantiles == other.cost_quantiles
        pd.testing.assert_frame_equal(attack.columns, other.columns)
    rounds = lg.retraining(table, scenario, rounds=3)
    pd.testing.assert_frame_equal(rounds, lg.retraining(other_table, other_scenario, rounds=3))


@pytest.mark.parametrize("changes", [{}, {"bad_share": None, "good_strategic_share": 0.4, "good_profit": 300}])
@pytest.mark.parametrize("key", ["count", "weight"])
def test_counts_give_what_repeated_rows_give_and_whole_weights_give_their_game(changes, key):
    scenario = SCENARIO.changed(**changes)
    game, repeated_game = (
        lg.build_game(WEIGHTED, scenario.changed(**{key: "copies"})),
        lg.build_game(REPEATED, scenario),
    )
    assert game.bad_share == repeated_game.bad_share
    for attribute, other in zip(game.attributes, repeated_game.attributes, strict=True):
        assert attribute.levels == other.levels
        for name in ("good", "bad", "move_costs"):
            assert getattr(attribute, name) == pytest.approx(getattr(other, name), rel=1e-12)
    if key == "count":
        # The group says that repeated rows are different applicants, and no copies of one.
        each_its_own = REPEATED.assign(who=range(len(REPEATED)))
        assert_same_card_and_attack(
            WEIGHTED, scenario.changed(count="copies"), each_its_own, scenario.changed(group="who")
        )


def test_only_the_proportions_of_other_weights_count():
    scenario = SCENARIO.changed(weight="share")
    games = [lg.build_game(WEIGHTED.assign(share=WEIGHTED["copies"] * unit), scenario) for unit in (1e-4, 0.37)]
    for attribute, other in zip(*(game.attributes for game in games), strict=True):
        assert attribute.bad == pytest.approx(other.bad)


def test_a_constant_money_column_gives_what_the_number_gives():
    numbers = {"profit": 0.8 * 1100, "miss_cost": 0.3 * 1100, "false_alarm_cost": 0.2 * 1100, "good_profit": 0.1 * 1100}
    factors = dict(zip(numbers, (0.8, 0.3, 0.2, 0.1), strict=True))
    columns = {name: {"column": "amount", "times": times} for name, times in factors.items()}
    table, scenario = TABLE.assign(amount=1100), SCENARIO.changed(good_strategic_share=0.5, good_profit=1)
    assert_same_card_and_attack(table, scenario.changed(**columns), table, scenario.changed(**numbers))


def test_the_papers_game_takes_the_class_means():
    table = pd.DataFrame({"x": [0, 1, 0, 1], "y": [1, 1, 0, 0], "loan": [100, 400, 10, 30], "n": [2, 1, 1, 3]})
    loan = {"column": "loan"}
    stakes = {"profit": loan | {"times": 0.5}, "miss_cost": loan, "false_alarm_cost": loan}
    game = lg.build_game(table, lg.Scenario(label="y", bad=1, weight="n", attributes={"x": {}}, **stakes))
    assert (game.profit, game.miss_cost, game.false_alarm_cost, game.bad_share) == pytest.approx((100, 200, 25, 3 / 7))


@pytest.mark.parametrize(
    "key", [{"weight": "extra"}, {"profit": {"column": "extra"}}, {"miss_cost": {"column": "extra"}}]
)
@pytest.mark.parametrize(("cell", "cause"), [(-2, "negative"), (None, "empty"), (np.inf, "infinite"), ("many", "many")])
def test_a_wrong_weight_or_amount_is_named(key, cell, cause, tmp_path):
    table = TABLE.assign(extra=[2, 2, cell] + [2] * (len(TABLE) - 3))
    table.to_csv(tmp_path / "loans.csv", index=False)
    for source in (table, tmp_path / "loans.csv"):
        with pytest.raises(lg.LpgameError, match=f"(?s)'extra'.*{cause}"):
            lg.build_game(source, SCENARIO.changed(**key))
    with pytest.raises(lg.LpgameError, match="'extra'"):
        lg.build_game(TABLE, SCENARIO.changed(**key))


def test_settings_that_cannot_work_are_refused():
    with pytest.raises(lg.LpgameError, match="good_profit"):
        SCENARIO.changed(good_strategic_share=0.5)
    with pytest.raises(lg.LpgameError, match='needs pay = "always"'):
        lg.frozen_attack(WEIGHTED, SCENARIO.changed(profit={"column": "copies"}, pay="on_pass"))
    with pytest.raises(lg.LpgameError, match="Counts cannot give weight"):
        lg.counts_sql(SCENARIO.changed(weight="copies"), "loans")


def test_a_scenario_file_takes_the_keys(tmp_path):
    lines = ['label = "status"', 'bad = "Charged Off"', 'weight = "copies"', 'profit = { column = "score", times = 2 }']
    (tmp_path / "loans.toml").write_text("\n".join([*lines, "[attributes]", "home = {}"]))
    game = lg.build_game(WEIGHTED, lg.Scenario.read(tmp_path / "loans.toml"))
    assert game.profit == pytest.approx(2 * REPEATED["score"][REPEATED["status"] == "Charged Off"].mean())


@pytest.mark.parametrize("seed", range(12))
def test_the_attack_equals_enumeration(seed):
    table, scenario = tiny_book(seed, [3, 4, 2])
    random = np.random.default_rng(seed)
    points = {name: random.integers(0, 10, size).tolist() for name, size in zip("abc", [3, 4, 2], strict=True)}
    card, cells = lg.Scorecard(points, cutoff=14), BookEnumeration(table, scenario)
    passes = sum(np.array(points[name])[cells.cells[name]] for name in points) >= 14
    for factor in (0.3, 1):
        attack = lg.frozen_attack(table, scenario, card, cost_factor=factor)
        assert (attack.expected_cost, attack.good_spend) == pytest.approx(cells.cost_and_good_spend(passes, factor))


def test_on_tiny_tables_the_card_is_nearly_always_the_best_there_is():
    ratios = []
    for seed in range(15):
        table, scenario = tiny_book(seed, [[3, 3], [2, 2, 2]][seed % 2])
        table["n"] = (100_000 * table["n"] / table["n"].sum()).round()  # so that every difference is beyond the noise
        scenario = scenario.changed(weight=None, count="n")
        cells, comparison = BookEnumeration(table, scenario), lg.compare_rules(table, scenario, folds=0)
        cost = cells.attacked_cost(np.asarray(comparison.card.approves(cells.cells)))
        assert comparison.rules["hardened"].expected_cost == pytest.approx(cost)
        ratios.append(cost / cells.least_cost(2))
    assert np.sum(np.array(ratios) > 1 + 1e-12) <= 2 and max(ratios) < 1.02


def test_a_larger_card_gains_from_knowing_the_book():
    random = np.random.default_rng(0)
    table = TABLE.assign(loan=random.lognormal(0, 1, len(TABLE)))
    money = {name: {"column": "loan", "times": 1000} for name in ("profit", "miss_cost", "false_alarm_cost")}
    scenario = SCENARIO.changed(**money, good_strategic_share=0.8, good_profit=2000)
    costs = lg.compare_rules(table, scenario, folds=0, score=lg.fit_scorecard(table, SCENARIO)).table()["expected_cost"]
    assert costs["hardened"] < costs["current"]
