import re
import runpy
import shutil
import sys

import highspy
import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame import datasets, lending
from support import ROOT, real_table


def test_the_old_layout_and_the_papers_preparation():
    loans = lending.read_loans(real_table("lending_layouts/layout_2010.csv"))
    assert set(lending.ATTRIBUTES) <= set(loans.columns)
    assert loans["outcome"].tolist() == ["good", "good", "bad", "bad", "bad", "Late (16-30 days)", "Expired", "bad"]


def test_removed_applications_are_made_worse(tmp_path):
    header = "Status,FICO Range,Debt-To-Income Ratio,Revolving Line Utilization,Monthly Income\n"
    (tmp_path / "old.csv").write_text(
        header + "Removed,780+,5%,20%,900\nRemoved,679-713,1%,,30\nCurrent,780+,5%,20%,900\n"
    )
    loans = lending.read_loans(tmp_path / "old.csv")[
        ["fico", "debt_to_income", "revolving_utilisation", "monthly_income"]
    ]
    assert loans.fillna(-1).to_numpy().ravel() == pytest.approx([679, 15, 60, 300, 660, 3, -1, 10, 780, 5, 20, 900])


def test_the_later_layout():
    loans = lending.read_loans(real_table("lending_layouts/layout_2015.csv"))
    assert loans["outcome"].value_counts().to_dict() == {"good": 4, "bad": 2}
    assert set(lending.ATTRIBUTES) - set(loans.columns) == {"accounts_delinquent", "delinquent_amount"}


def test_table_12_on_the_loans_of_the_papers_period():
    loans = lending.issued_until(lending.read_loans(real_table("lending_club_2007_2011.csv.gz")))
    assert (len(loans), (loans["outcome"] == "bad").sum()) == (9621, 1544)
    table = lending.table_12(loans, repeats=1, folds=3)
    assert table["ties pass"]["Initial"] == pytest.approx(0.607, abs=0.02)
    assert table["ties pass"][["No penalty", "$500 a level"]].tolist() == [0.5, 0.5]


def test_the_bundled_loans_have_seven_of_the_attributes():
    loans = lending.read_loans(datasets.LOANS)
    assert (len(loans), len(lending.scenario(loans).attributes)) == (len(datasets.load_loans()), 7)


def test_the_demo_of_the_game_shows_that_faking_pays(capsys):
    runpy.run_path(str(ROOT / "cases" / "first_game.py"))
    text = capsys.readouterr().out
    today, gain, bound = (int(each.replace(",", "")) for each in re.findall(r"\$([\d,]+)", text)[-3:])
    assert today < gain <= bound and "(optimal)" in text and "LP file" in text


def test_the_custom_constraints_bind(capsys):
    runpy.run_path(str(ROOT / "cases" / "custom_constraints.py"))
    unlimited, spending, moving = capsys.readouterr().out.splitlines()
    assert "spent 450" in unlimited and "spent 150" in spending and "moved 20.0%" in moving


def test_the_rows_across_attributes_bind(capsys):
    runpy.run_path(str(ROOT / "cases" / "shared_budget.py"))
    lines = capsys.readouterr().out.splitlines()
    unlimited, by_scip, by_highs, few = (re.search(r"gain ([\d,]+) .* spent (\d+)", line).groups() for line in lines)
    assert int(unlimited[1]) > 100 and by_scip == by_highs and by_scip[1] == "100" and few != unlimited
    assert sum(map(float, re.findall(r"([\d.]+)%", lines[-1]))) == pytest.approx(10, abs=0.1)


def run_lending_case(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["lending.py", *map(str, arguments)])
    runpy.run_path(str(ROOT / "cases" / "lending.py"))


def test_the_lending_case_runs_on_a_file(monkeypatch, capsys):
    run_lending_case(monkeypatch, real_table("lending_layouts/layout_2010.csv"), "--repeats", 1, "--effort", 0.1)
    assert "2 good, 4 bad, 2 left out" in (printed := capsys.readouterr().out) and "89.95%" in printed
    assert "whole game: at no penalty up to $10,000" in printed


def test_the_lending_case_writes_its_picture_and_its_programs(monkeypatch, capsys, tmp_path):
    (tmp_path / "loans.csv").write_text("loan_status,fico_range_low\n" + "Current,780\nDefault,660\n" * 20)
    outputs = ["--plot", tmp_path / "accuracy.png", "--export", tmp_path / "programs"]
    run_lending_case(monkeypatch, tmp_path / "loans.csv", "--repeats", 1, *outputs)
    assert "whole game: at $10,000 a level, and not yet at $5,000" in capsys.readouterr().out
    assert (tmp_path / "accuracy.png").read_bytes().startswith(b"\x89PNG")
    highs = highspy.Highs()
    highs.readModel(str(tmp_path / "programs" / "fico.lp"))
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(lending.PROFIT - 500 * 20 / 22)  # smoothed, 20 of 22 must move


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--plot", "missing/accuracy.png", "does not exist"),
        ("--plot", "accuracy.txt", "png"),
        ("--export", "missing/programs", "does not exist"),
        ("--export", "taken", "it is a file"),
        ("--effort", "0", "--effort"),
        ("--repeats", "0", "--repeats"),
    ],
)
def test_the_lending_case_refuses_bad_input_before_the_long_work(monkeypatch, tmp_path, option, value, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    monkeypatch.delattr(lending, "table_12")
    with pytest.raises(SystemExit, match=words):
        run_lending_case(monkeypatch, option, value)


@pytest.mark.parametrize(
    ("case", "file"),
    [("spambase", "spambase.csv.gz"), ("phishing", "phishing_websites.csv.gz"), ("german_credit", "german_credit.csv")],
)
def test_the_scenarios_fit_their_tables(case, file):
    game = lg.build_game(real_table(file), lg.Scenario.read(ROOT / "cases" / f"{case}.toml"))
    assert lg.evaluate(game).auc > 0.75


@pytest.mark.parametrize(("text", "words"), [("", "Cannot read the loans"), ("dti,term\n5,36\n", "lacks the Status")])
def test_a_file_that_is_not_of_loans_is_refused(tmp_path, text, words):
    (tmp_path / "other.csv").write_text(text)
    with pytest.raises(lg.LpgameError, match=words):
        lending.read_loans(tmp_path / "other.csv")


@pytest.mark.parametrize(
    ("settings", "words"), [({"repeats": 0}, "repeats"), ({"folds": 0}, "folds"), ({}, "two good and two bad")]
)
def test_table_12_needs_something_to_cross_validate(tmp_path, settings, words):
    (tmp_path / "few.csv").write_text("loan_status,dti\nCurrent,5\nCurrent,6\nDefault,20\n")
    with pytest.raises(lg.LpgameError, match=words):
        lending.table_12(lending.read_loans(tmp_path / "few.csv"), **settings)


def loans_of(good, bad):
    """Loans from the number of good and of bad ones that have each pair of FICO and inquiries."""
    counted = {"good": good, "bad": bad}
    rows = [(*pair, outcome) for outcome in counted for pair, count in counted[outcome].items() for _ in range(count)]
    return pd.DataFrame(rows, columns=["fico", "inquiries", "outcome"])


def test_the_classifier_works_once_faking_costs_more_than_it_brings():
    """A fold trains on 20 loans of each class, and smoothing adds one to each level.

    So mimicry moves 20/22 of the bad loans, and without it 1/22 pass. It pays up to a penalty of 21/20 profits: $9,428.
    """
    loans = loans_of(good={(780, 0): 40}, bad={(660, 0): 40})
    table = lending.accuracy_by_penalty(loans, [9450, 500, 9400], folds=2)
    assert table.index.tolist() == [500, 9400, 9450]
    for column in ("paper's method", "whole game", "without bait"):
        assert table[column].tolist() == pytest.approx([0.5, 0.5, 1])
        assert lending.working_penalty(table[column], lending.accuracy_by_luck(loans)) == 9450
    gains = [lending.PROFIT - 500 * 20 / 22, lending.PROFIT - 9400 * 20 / 22, lending.PROFIT / 22]
    for column in ("paper's gain", "whole gain"):
        assert table[column].tolist() == pytest.approx(gains, abs=0.01)


def test_a_useless_attribute_adds_accuracy_only_as_bait():
    """FICO is too dear to fake. Alone, it passes 50% of the good loans and 25% of the bad: an accuracy of 62.5%.

    Inquiries are free, and 90% of both classes have none. If just 60% of the bad loans show none, a low FICO's ratio of
    1.5 is offset. Those 60% pass, as do 90% of the good loans, and all others are blocked: an accuracy of 65%.
    """
    good = {(780, 0): 4500, (780, 5): 500, (660, 0): 4500, (660, 5): 500}
    bad = {(780, 0): 2250, (780, 5): 250, (660, 0): 6750, (660, 5): 750}
    row = lending.accuracy_by_penalty(loans_of(good, bad), [1e6], folds=2).iloc[0]
    assert row[["paper's method", "whole game", "without bait"]].tolist() == pytest.approx(
        [0.625, 0.65, 0.625], abs=0.007
    )
    assert (row[["paper's gain", "whole gain"]] / lending.PROFIT).tolist() == pytest.approx([0.25, 0.6], abs=0.007)


def test_a_coin_beats_the_accuracy_by_luck_once_in_44_tries():
    random = np.random.default_rng(0)
    accuracies = (random.binomial(2000, 0.5, 50_000) / 2000 + random.binomial(300, 0.5, 50_000) / 300) / 2
    by_luck = lending.accuracy_by_luck(pd.DataFrame({"outcome": ["good"] * 2000 + ["bad"] * 300 + ["Expired"] * 500}))
    assert (accuracies > by_luck).mean() == pytest.approx(1 / 44, abs=0.003)


@pytest.mark.parametrize(
    ("accuracies", "penalty"), [([0.6, 0.6, 0.6], 1), ([0.6, 0.52, 0.6], 3), ([0.5, 0.6, 0.5], None)]
)
def test_the_classifier_must_work_at_every_higher_penalty(accuracies, penalty):
    assert lending.working_penalty(pd.Series(accuracies, index=[1, 2, 3]), by_luck=0.52) == penalty


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"penalties": []}, "no penalties"),
        ({"penalties": [-1]}, "penalty"),
        ({"effort": 0}, "effort"),
        ({"folds": 1}, "folds"),
    ],
)
def test_the_settings_of_rising_penalties_are_checked(settings, words):
    with pytest.raises(lg.LpgameError, match=words):
        lending.accuracy_by_penalty(loans_of(good={(780, 0): 4}, bad={(660, 0): 4}), **settings)


def test_the_boosted_trees_case_runs_on_a_sample(monkeypatch, capsys, tmp_path):
    loans = pd.read_csv(real_table("lending_club_2007_2011.csv.gz"))
    loans.sample(400, random_state=0).to_csv(tmp_path / "few.csv", index=False)
    monkeypatch.setattr(sys, "argv", ["boosted_trees.py", str(tmp_path / "few.csv")])
    attack = runpy.run_path(str(ROOT / "cases" / "boosted_trees.py"))["attack"]
    assert attack.miss_rate > attack.initial_miss_rate
    assert "Hardened card" in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("cbc"), reason="cbc is not installed")
def test_the_fair_card_obeys_its_constraints_in_both_solvers(capsys):
    runpy.run_path(str(ROOT / "cases" / "fair_card.py"))
    lines = capsys.readouterr().out.splitlines()[:3]
    free, highs, cbc = ([float(each) for each in re.findall(r"-?\d+\.\d+", line)] for line in lines)
    assert free[0] < highs[0] == cbc[0] and free[2] > 10 and lines[1].endswith("optimal")
    assert all(approved >= 55 and abs(gap) <= 10 for _, approved, gap in (highs, cbc))
