"""Other tools' cards score here as they do there. peers/make.py made the fixtures with those tools."""

import itertools
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import lpgame as lg
from lpgame.cli.commands import app

PEERS = Path(__file__).parent / "peers"
ROWS = pd.read_csv(PEERS / "rows.csv")
GROUPS = {"no file": -9, "refused": [-8, -7]}
SUMMARY = PEERS / "optbinning-list-summary.csv"
DETAILED = PEERS / "optbinning-list-detailed.csv"
ATTRIBUTES = {
    "age": {"per_unit": 2, "special": [-9, {"value": -8, "at": "bottom"}]},
    "income": {"per_level": 30, "missing": {"leave": 5}},
    "home": {"per_level": 20, "order": ["with parents", "rent", "mortgage", "own"]},
    "trade": {"fixed": True},
}
SCENARIO = lg.Scenario(label="bad", bad=1, profit=50, attributes=ATTRIBUTES)
EVALUATE = """
import json, sys
from jpmml_evaluator import make_evaluator
rows = json.load(sys.stdin)
evaluators = [make_evaluator(path).verify() for path in sys.argv[1:]]
print(json.dumps([[evaluator.evaluate(row)["score"] for row in rows] for evaluator in evaluators]))
"""


def their_scores(name):
    return np.array(json.loads((PEERS / f"{name}-scores.json").read_text()))


def optbinning_table(bins):
    return pd.DataFrame({"Variable": "x", "Bin": bins, "Points": range(len(bins))})


@pytest.mark.parametrize("file", ["summary.csv", "detailed.csv", "detailed.xlsx"])
@pytest.mark.parametrize(("style", "special"), [("list", [-9, -8]), ("list", {"age": [-9, -8]}), ("dict", GROUPS)])
def test_optbinning_scores_alike(style, special, file):
    card = lg.Scorecard.read(PEERS / f"optbinning-{style}-{file}", 540, special=special)
    assert card.score(ROWS) == pytest.approx(their_scores(f"optbinning-{style}"), abs=1e-9)


def test_scorecardpy_scores_alike():
    table = pd.read_csv(PEERS / "scorecardpy.csv")
    for given in (PEERS / "scorecardpy.csv", table, dict(list(table.groupby("variable")))):
        assert lg.Scorecard.read(given, 400).score(ROWS).tolist() == their_scores("scorecardpy").tolist()


def test_a_fitted_card_has_exact_edges_and_its_own_codes():
    numbers = optbinning_table(["(-inf, 0.33)", "[0.33, inf)", "no file", "refused", "Missing"])
    categories = optbinning_table([np.array(["a", "b"]), np.array(["c"]), "Special", "Missing"]).assign(Variable="y")
    binnings = {
        "x": SimpleNamespace(dtype="numerical", splits=np.array([1 / 3]), special_codes=GROUPS),
        "y": SimpleNamespace(dtype="categorical", special_codes=["?"], cat_unknown=None),
    }
    fitted = SimpleNamespace(binning_process=None, table=lambda: pd.concat([numbers, categories]), intercept_=100)
    with pytest.raises(lg.LpgameError, match="not fitted"):
        lg.Scorecard(fitted, 0)
    fitted.binning_process_ = SimpleNamespace(get_binned_variable=binnings.get)
    rows = pd.DataFrame({"x": [0.332, 0.334, -9, -7, None], "y": ["b", "c", "?", "new", None]})
    assert lg.Scorecard(fitted, 0).score(rows).tolist() == [100, 102, 104, 106, 107]


def test_special_codes_are_never_guessed():
    with pytest.raises(lg.LpgameError, match=r"'Special' of 'age'.*special=\[\] if there are none"):
        lg.Scorecard.read(SUMMARY, 540).score(ROWS)
    with pytest.raises(lg.LpgameError, match="does not say which values"):
        lg.Scorecard.read(DETAILED, 540, special=[])
    with pytest.raises(lg.LpgameError, match="which codes are in which"):
        lg.Scorecard.read(PEERS / "optbinning-dict-summary.csv", 540).score(ROWS, SCENARIO)
    with pytest.raises(lg.LpgameError, match="special names 'aeg'"):
        lg.Scorecard.read(SUMMARY, 540, special={"aeg": [-9]})
    with pytest.raises(lg.LpgameError, match="Leave it out"):
        lg.Scorecard.read(PEERS / "scorecardpy.csv", 540, special=[-9])
    unused = optbinning_table(["(-inf, 1.00)", "[1.00, inf)", "Special", "Missing"]).assign(Count=[5, 5, 0, 0])
    assert lg.Scorecard(unused, 1).score(pd.DataFrame({"x": [-9, 1, None]})).tolist() == [0, 1, 3]


@pytest.mark.parametrize("path", [SUMMARY, DETAILED])
def test_the_scenario_gives_the_codes_and_the_card_the_edges(path):
    card, scores = lg.Scorecard.read(path, 540), their_scores("optbinning-list")
    assert card.score(ROWS, SCENARIO) == pytest.approx(scores)
    for rows in (ROWS, ROWS.dropna().query("age > 0")):
        attack = lg.frozen_attack(rows, SCENARIO, card)
        assert attack.initial_miss_rate == pytest.approx(np.mean(scores[rows.index[rows["bad"] == 1]] >= 540))
        assert attack.miss_rate > attack.initial_miss_rate


def test_a_unit_is_priced_to_the_first_whole_number_past_the_edge():
    card = lg.Scorecard(optbinning_table(["(-inf, 5.00]", "(5.00, inf)", "Special", "Missing"]), 1)
    rows = pd.DataFrame({"x": [1, 3, 5, 10], "bad": [0, 0, 1, 0]})
    scenario = lg.Scenario(label="bad", bad=1, profit=50, attributes={"x": {"per_unit": 2, "missing": {"enter": 99}}})
    assert lg.frozen_attack(rows, scenario, card).costs.tolist() == [2 * (6 - 5)]


def test_a_card_that_ranks_backwards_is_refused():
    table = pd.read_csv(DETAILED)
    backwards = table.assign(Points=-table["Points"])
    with pytest.raises(lg.LpgameError, match=r"backwards.*higher_is_riskier"):
        lg.frozen_attack(ROWS, SCENARIO, lg.Scorecard(backwards, -540))
    assert lg.Scorecard(backwards, -540, higher_is_riskier=True) == lg.Scorecard(table, 540)

    rows = pd.DataFrame({"x": ["a", "b"] * 20, "bad": [0, 1] * 20})
    scenario = lg.Scenario(label="bad", bad=1, profit=1, attributes={"x": {"fixed": True}})
    with pytest.raises(lg.LpgameError, match="backwards"):
        lg.frozen_attack(rows, scenario, lg.Scorecard({"x": [0, 1]}, 1))
    assert lg.frozen_attack(rows.head(4), scenario, lg.Scorecard({"x": [0, 1]}, 1)).miss_rate == 1
    assert lg.frozen_attack(rows, scenario, lg.Scorecard({"x": [0, 1]}, 0, higher_is_riskier=True)).error == 0


@pytest.mark.parametrize("name", ["optbinning-list-detailed.csv", "scorecardpy.csv"])
def test_a_peers_card_survives_our_files(name, tmp_path):
    card = lg.Scorecard.read(PEERS / name, 540, special=[-9, -8] if name.startswith("opt") else None)
    for suffix in (".json", ".csv", ".pmml"):
        card.write(tmp_path / f"card{suffix}")
        assert lg.Scorecard.read(tmp_path / f"card{suffix}") == card
    card.write(tmp_path / "card.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        ROWS.to_sql("t", database)
        scores = database.execute(f"SELECT {(tmp_path / 'card.sql').read_text()} FROM t").fetchall()
    assert np.ravel(scores) == pytest.approx(card.score(ROWS))


def test_open_codes_stay_open_in_a_file(tmp_path):
    lg.Scorecard.read(SUMMARY, 540).write(tmp_path / "card.json")
    assert lg.Scorecard.read(tmp_path / "card.json", special=[-9]) == lg.Scorecard.read(SUMMARY, 540, special=[-9])
    with pytest.raises(lg.LpgameError, match="does not say which values"):
        lg.Scorecard.read(tmp_path / "card.json").write(tmp_path / "card.sql")


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("['a b' \"c's\"\n 'd']", ["a b", "c's", "d"]),
        ("[1, 2]", [1, 2]),
        ("[ 1. 20.]", [1, 20]),
        ("[np.str_('a'), np.str_('...')]", ["a", "..."]),
        ("['a', 'b']\nCategories (3, object): ['a', 'b', 'c']", ["a", "b"]),
    ],
)
def test_printed_groups(text, members):
    card = lg.Scorecard(optbinning_table([text, "Special", "Missing"]), 0, special=[])
    assert card.score(pd.DataFrame({"x": [*members, "new"]})).tolist() == [0] * len(members) + [2]


@pytest.mark.parametrize(
    ("bins", "words"),
    [
        (["['a' 'b' ... 'y' 'z']", "Missing"], "cut short with"),
        (["[a b, c]", "Missing"], "where each category ends"),
        (["<StringArray>\n['a', 'b', 'c']\nLength: 2, dtype: str", "Missing"], "where each category ends"),
        (["['a']", "['A']", "Special", "Missing"], "letter case"),
        (["['own']", "(rent", "Special", "Missing"], "no arrays"),
        (["(-inf, 0.01)", "[0.01, 0.01)", "[0.01, inf)", "Missing"], "rounded in print"),
        (["(-inf, 1)", "[2, inf)", "Missing"], "every number once"),
        (["(-inf, 1)", "[1, inf)", "Special"], "do not end in Missing"),
    ],
)
def test_a_doubtful_table_is_refused(bins, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard(optbinning_table(bins), 0)


def test_foreign_pmml_agrees_with_jpmml(tmp_path):
    card = lg.Scorecard.read(PEERS / "foreign.pmml", 300)
    assert card.bins["income"].labels == ("<=5", ">5 to 9.5", ">9.5", "(empty)")
    card.write(tmp_path / "ours.pmml")
    columns = {
        "age": [None, -10, -9, -8, 29, 30, 31],
        "income": [None, 5.0, 5.1, 9.5, 10.0],
        "debt": [None, 0.9, 1.0, 3.0, 3.1, 2.0],
        "home": [None, "own", "with parents", "rent", "boat"],
    }
    cells = zip(*map(itertools.cycle, columns.values()), strict=True)
    rows = [dict(zip(columns, row, strict=True)) for row in itertools.islice(cells, 42)]
    command = [sys.executable, "-c", EVALUATE, PEERS / "foreign.pmml", tmp_path / "ours.pmml"]
    done = subprocess.run(command, input=json.dumps(rows), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [card.score(pd.DataFrame(rows)).tolist()] * 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('value="30"', 'value="31"', "no points for 'age' between 29 and 31"),
        ('field="age" operator="isMissing"', 'field="debt" operator="isMissing"', "just one column"),
        ('<DataField name="age"', '<DataField name="born"', "derived"),
        ('dataType="integer"', 'dataType="date"', "is a date"),
        ('<MiningField name="age"', '<MiningField outliers="asExtremeValues" name="age"', "outliers"),
        ("<Characteristics>", '<Targets><Target rescaleFactor="2"/></Targets><Characteristics>', "rescales"),
        ('partialScore="3">', "><ComplexPartialScore/>", "ComplexPartialScore"),
        ('value="29"', 'value="old"', "compares the numbers"),
        ('"xor"', '"nand"', "damaged"),
        ('"lessThan"', '"below"', "damaged"),
        ("", "", "no cut-off"),
    ],
)
def test_pmml_that_is_no_plain_card_is_refused(old, new, words, tmp_path):
    (tmp_path / "card.xml").write_text((PEERS / "foreign.pmml").read_text().replace(old, new))
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard.read(tmp_path / "card.xml")


@pytest.mark.parametrize(
    ("treatment", "points"),
    [
        ('"asIs"', 300),
        ('"asMissing"', 100),
        ('"asValue" invalidValueReplacement="rent"', 200),
        ('"returnInvalid"', None),
    ],
)
def test_pmml_treats_a_category_that_is_not_valid_as_it_says(treatment, points, tmp_path):
    text = (PEERS / "foreign.pmml").read_text()
    text = text.replace('"string"/>', '"string"><Value value="rent"/><Value value="flat"/></DataField>')
    text = text.replace('<MiningField name="home"', f'<MiningField name="home" invalidValueTreatment={treatment}')
    (tmp_path / "card.pmml").write_text(text)
    card = lg.Scorecard.read(tmp_path / "card.pmml", 0)
    assert card.points["home"]["flat"] == 300 and card.unseen_points.get("home") == points


def test_the_score_command_takes_a_peers_card(tmp_path):
    options = ["--card", SUMMARY, "--cutoff", 540, "--special", "[-9, -8]", "--out", tmp_path / "scores.csv"]
    result = CliRunner().invoke(app, list(map(str, ["score", PEERS / "rows.csv", *options, "--higher-is-riskier"])))
    assert result.exit_code == 0, result.exception
    is_approved = pd.read_csv(tmp_path / "scores.csv")["decision"] == "approve"
    assert is_approved.tolist() == (their_scores("optbinning-list") <= 540).tolist()


@pytest.mark.parametrize("command", [["attack"], ["audit", "--folds", "0"]])
def test_attack_and_audit_take_a_peers_card(command, tmp_path):
    (tmp_path / "scenario.toml").write_text(
        'label = "bad"\nbad = 1\nprofit = 50\nbins = 2\n[attributes]\nage = { flat = 30, special = [-9, -8] }\n'
        "income = { fixed = true }\nhome = { fixed = true }\ntrade = { fixed = true }\n"
    )
    arguments = [*command, str(PEERS / "rows.csv"), "--scenario", str(tmp_path / "scenario.toml"), "--cutoff", "540"]
    assert "Give it with --card" in str(CliRunner().invoke(app, arguments).exception)
    arguments += ["--card", str(SUMMARY), "--json"]
    assert "backwards" in str(CliRunner().invoke(app, [*arguments, "--higher-is-riskier"]).exception)
    assert "Give JSON" in str(CliRunner().invoke(app, [*arguments, "--special", "-9 -8"]).exception)
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    passing = np.mean(their_scores("optbinning-list")[ROWS["bad"] == 1] >= 540)
    assert printed.get("frozen", printed)["initial_miss_rate"] == pytest.approx(passing)
