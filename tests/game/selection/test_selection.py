"""Which attributes `select` chooses, and what it reports."""

import itertools

import joblib
import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from decision_games import GAME, copied_columns
from support import loans, selection_text


@pytest.fixture(scope="module")
def pairs():
    results = {names: lg.solve(GAME.subset(names)) for names in itertools.combinations(GAME.names, 2)}
    return {names: result.expected_cost_range[1] for names, result in results.items()}


@pytest.mark.parametrize(("search", "tried"), [("forward", 9), ("backward", 8), ("exhaustive", 6), ("ranking", 5)])
def test_every_search_finds_the_best_pair(search, tried, pairs):
    table = lg.select(GAME, size=2, search=search)
    assert (pairs[table["attributes"][0]], len(table)) == (pytest.approx(min(pairs.values())), tried)
    assert table["expected_cost"][0] == pytest.approx(min(pairs.values()), abs=1e-3)


def test_dear_attributes_that_protect_only_together_are_found():
    """Faking any two of the dear ones pays, so that they look no better than the cheap ones until all three are in."""
    cheap = [lg.Attribute(f"cheap{at}", [95, 5], [5, 95], cost=lg.flat(1)) for at in range(3)]
    weak = [lg.Attribute(f"weak{at}", [55, 45], [45, 55], cost=lg.fixed()) for at in range(3)]
    dear = [lg.Attribute(f"dear{at}", [99, 1], [1, 99], cost=lg.flat(40)) for at in range(3)]
    subsets = lg.select(lg.Game([*cheap, *weak, *dear], profit=100), size=3)
    assert subsets["attributes"][0] == ("dear0", "dear1", "dear2") and subsets["score"][0] < 0.1


def test_a_swap_undoes_a_first_step_that_was_greedy():
    """The best column alone is a blurred sum of the two others, which together tell all."""
    random = np.random.default_rng(0)
    left, right = random.random((2, 2000)) < 0.3
    bad = left | right
    table = pd.DataFrame({"blurred": bad ^ (random.random(2000) < 0.1), "left": left, "right": right, "y": bad})
    attributes = {name: {"fixed": True} for name in ("blurred", "left", "right")}
    subsets = lg.select(table, lg.Scenario(label="y", bad=True, profit=1, attributes=attributes), size=2, folds=0)
    assert subsets.loc[subsets["size"] == 1, "attributes"].iloc[0] == ("blurred",)
    assert (subsets["attributes"][0], subsets["score"][0]) == (("left", "right"), 0)


def test_forced_attributes_and_prices():
    assert all("weak" in names for names in lg.select(GAME, size=2, keep=["weak"])["attributes"])
    assert lg.select(GAME, size=1)["attributes"][0] == ("dear",)
    assert lg.select(GAME, size=1, prices={"dear": 0.2})["attributes"][0] == ("fixed",)
    assert "strong but free" not in lg.select(GAME)["attributes"][0]


def test_selection_takes_the_worse_of_tied_equilibria():
    tied = lg.Game([lg.Attribute("x", [10, 90], [60, 40], cost=lg.flat(1))], 1, miss_cost=2, false_alarm_cost=1.5)
    assert lg.select(tied, size=1)["expected_cost"][0] == pytest.approx(0.75, abs=1e-6)
    assert lg.solve(tied).expected_cost == pytest.approx(0.475)


def test_a_search_that_is_too_large_is_refused():
    wide = lg.Game([lg.Attribute(f"a{index}", [1, 2], [2, 1]) for index in range(60)], 1)
    with pytest.raises(lg.LpgameError, match=r"5,461,512 subsets.*search='forward'"):
        lg.select(wide, size=5, search="exhaustive")


def test_any_number_of_workers_gives_the_same_table():
    from distributed import Client, LocalCluster

    steps = []
    alone = lg.select(GAME, size=2, progress=lambda *step: steps.append(step))
    pd.testing.assert_frame_equal(lg.select(GAME, size=2, n_jobs=2), alone)
    cluster = LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster), joblib.parallel_config("dask"):
        pd.testing.assert_frame_equal(lg.select(GAME, size=2, n_jobs=-1), alone)
    assert ("Subsets of 2", 3, 3) in steps


def test_rows_overrule_the_model_in_selection():
    table, attributes = copied_columns()
    table = table.assign(other=(np.random.default_rng(1).normal(size=len(table)) - 0.6 * table["y"]))
    scenario = lg.Scenario(label="y", bad=True, profit=1, bins=4, attributes=attributes | {"other": {"fixed": True}})
    by_model = lg.select(lg.build_game(table, scenario), size=3, search="exhaustive")["attributes"][0]
    by_rows = lg.select(table, scenario, size=3, search="exhaustive").iloc[0]
    assert sum(name.startswith("late") for name in by_model) == 2
    assert {"bureau", "other"} < set(by_rows["attributes"])
    assert by_rows["basis"] == "held-out rows" and 0 < by_rows["error_sd"] < 0.03


def test_a_table_needs_its_scenario():
    with pytest.raises(lg.LpgameError, match="with its Scenario"):
        lg.select(loans()[0], size=2)


@pytest.mark.parametrize(
    ("cost", "bad_share", "cause"), [({"fixed": True}, 0.5, None), ({}, 0.5, "too cheap"), ({}, 0.001, "bad_share")]
)
def test_the_text_says_when_no_subset_is_worth_having(cost, bad_share, cause):
    table, scenario = loans()
    scenario = scenario.changed(bad_share=bad_share, attributes={"score": cost, "income": cost})
    text = " ".join(selection_text(lg.select(table, scenario, size=1, folds=2)).split())
    assert "saves nothing" not in text if cause is None else "saves nothing" in text and cause in text


def test_the_worst_case_erases_every_attribute_that_can_move():
    # Whatever it costs, all but "fixed" can be mimicked. What is left errs on 35% of each class, or else on half.
    table = lg.select(GAME, size=2, search="exhaustive")
    by_hand = [0.35 if "fixed" in names else 0.5 for names in table["attributes"]]
    assert table["worst_expected_cost"].tolist() == pytest.approx(by_hand)
    # Some are far above both other states, so no maximum of those could give them.
    assert (table["worst_expected_cost"] > table[["expected_cost", "initial_expected_cost"]].max(axis=1) + 0.05).any()


def test_the_columns_of_a_game_and_of_a_table():
    figures = [state + name for state in ("", "initial_", "worst_") for name in ("expected_cost", "error")]
    shared = ["attributes", "size", "score", *figures, "gain", "gain_bound", "status"]
    of_rows = ["model_expected_cost", "model_error", "expected_cost_sd", "error_sd"]
    last = ["basis", "price", "is_tied", "tie_margin"]
    of_game = lg.select(GAME, size=1, method="per_attribute")
    of_table = lg.select(*loans(), size=1, folds=0)
    assert list(of_game) == [*shared, *last] and set(of_game["basis"]) == {"model"}
    assert list(of_table) == [*shared, *of_rows, *last] and set(of_table["basis"]) == {"training rows"}
    assert list(of_game.attrs) == ["cost_without_classifier", "noise"]
    assert list(of_table.attrs) == [
        "rows",
        "presumed_good",
        "test_rows",
        "stability",
        "bad_shares",
        "repeated_test_rows",
        "money_means",
        "good_strategic_share",
        "cost_without_classifier",
        "noise",
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"size": 5}, "from 1 to 4"),
        ({"size": 1, "keep": ["weak", "dear"]}, "from 2 to 4"),
        ({"by": "error", "prices": {"weak": 1}}, "Prices are money"),
        ({"scenario": loans()[1]}, "a game alone"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.select(GAME, **settings)


def test_the_search_logs_its_stages(caplog):
    with caplog.at_level("INFO", logger="lpgame.game.selection"):
        lg.select(GAME, size=1)
    assert "The best of 4 subsets is ('dear',)" in caplog.messages
