import math
import tomllib

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from support import ROOT, loans

VERSION_1 = ROOT / "tests" / "scenarios" / "version1.toml"
HEAD = 'label = "status"\nbad = ["Charged Off"]\nprofit = 1000\n'


def test_a_stored_scenario_opens_whole():
    scenario, stored = lg.Scenario.read(VERSION_1), tomllib.loads(VERSION_1.read_text())
    assert scenario.model_fields_set == set(stored)
    table = loans()[0].assign(since=np.resize([1, 2, 3, -7, -8, -9], 600), zip=np.resize([10001, 94110], 600))
    game = lg.build_game(table, scenario)
    assert (game.bad_share, game.miss_cost, game.false_alarm_cost) == (0.4, 3, 2)
    assert (game.margin, game.strategic_share, game.pay, game.money_scale) == (0.001, 0.8, "on_pass", 970)
    assert [each.size for each in game.attributes] == [3, 3, 5, 3, 6, 2]
    assert game.attribute("income").move_costs[1].tolist() == [math.inf, 0, 100]
    assert (scenario.budget, scenario.checks[0].price, scenario.attributes["score"].price) == (15, 12, 0.01)
    assert lg.frozen_attack(table, scenario).score == "the points table"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "[attributes]\nscore = { per_lvl = 5 }", "'attributes.score.per_lvl'. Did you mean 'per_level'"),
        (HEAD + "[attributes]\nmissing = { per_level = { upp = 5 } }", "Did you mean 'up'"),
        (HEAD + "[attributes]\nscore = { special = [{ valu = 5 }] }", "Did you mean 'value'"),
        (HEAD + "bad_shar = 0.5\n[attributes]\nscore = {}", "Did you mean 'bad_share'"),
        (HEAD + "bad_share = 1.5\n[attributes]\nscore = {}", "bad_share is 1.5. It must be less than 1"),
        (HEAD + "[attributes]\nscore = { flat = -5 }", "attributes.score.flat is -5"),
        (HEAD + "[attributes]\nscore = { flat = nan }", "attributes.score.flat is nan"),
        (HEAD + "[attributes]\nscore = 5", "attributes.score is 5. Give a table"),
        (HEAD + "[attributes]\nscore = { flat = 5, fixed = true }", "attributes.score: it has both flat and fixed"),
        (HEAD + "[attributes]\nscore = { edges = [700, 660] }", "edges must rise"),
        (HEAD.replace("1000", "-1") + "[attributes]\nscore = {}", "profit is -1"),
        (HEAD.replace("profit = 1000", "") + "[attributes]\nscore = {}", "'profit' is missing"),
        (HEAD + "[attributes]\nscore = {}\nbins = 5", "belongs above"),
        (HEAD + "version = 2\nnew_key = 1\n[attributes]\nscore = {}", "Upgrade lpgame"),
        (HEAD + "[attributes\n", "not valid TOML.*line 4"),
        (
            HEAD + '[attributes]\nscore = {}\n[[checks]]\nname = "x"\nprice = 1\nattributes = { scor = {} }',
            "Did you mean 'score'",
        ),
        (HEAD + "[attributes]\nincom = {}", "no column 'incom'. Did you mean 'income'"),
        (
            HEAD.replace("Charged Off", "Charged Of") + "[attributes]\nscore = {}",
            "never occurs.*Did you mean 'Charged Off'",
        ),
        (HEAD + 'good = ["Paid off", "Fuly Paid"]\n[attributes]\nscore = {}', "never occurs"),
        (HEAD.replace('"]', '", "Fully Paid"]') + "[attributes]\nscore = {}", "good class is empty"),
        (HEAD + "[attributes]\nstatus = {}", "label 'status' is also under"),
        (HEAD + "[attributes]\nhome = { per_level = 5 }", "'home'.*needs an order"),
        (HEAD + '[attributes]\nhome = { order = ["Rent", "Own"] }', "its order lacks: 'NA', 'None'"),
        (HEAD + "[attributes]\nhome = { per_unit = 5 }", "'home' holds categories, which have no units"),
    ],
)
def test_mistakes_are_named(text, words, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(lg.LpgameError, match=words):
        lg.build_game(loans()[0], lg.Scenario.read(tmp_path / "s.toml"))


def test_a_scenario_saved_on_windows(tmp_path):
    (tmp_path / "s.toml").write_text(VERSION_1.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert lg.Scenario.read(tmp_path / "s.toml") == lg.Scenario.read(VERSION_1)


def test_values_of_numpy_and_pandas():
    spec = {"edges": np.array([0.1, 0.7], dtype="float32"), "special": pd.Series([-9]), "per_level": np.int64(5)}
    given = lg.Scenario(label=np.str_("y"), bad=np.array([1]), profit=np.float64(9), attributes={"x": spec})
    spec = {"edges": [0.1, 0.7], "special": [-9], "per_level": 5}
    assert given == lg.Scenario(label="y", bad=[1], profit=9, attributes={"x": spec})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"attributes": {f"c{number}": {} for number in range(1001)}}, "attributes is .* at most 1000 items"),
        ({"encoding": "ansi-1252"}, "no encoding 'ansi-1252'.*cp1252"),
        ({"encoding": "base64"}, "no encoding"),
        ({"attributes": {"x": {"edges": [1, "2024-01-01"]}}}, "all its edges must be dates"),
        ({"attributes": {"x": list(range(5000))}}, "Give a table"),
    ],
)
def test_mistakes_get_a_short_message(keys, words):
    with pytest.raises(lg.LpgameError, match=words) as raised:
        loans()[1].changed(**keys)
    assert len(str(raised.value)) < 200
