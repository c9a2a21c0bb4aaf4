import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pyscipopt
import pytest
import typer

import lpgame as lg
from lpgame.cli import commands
from lpgame.report.wording import amount
from support import loans


def test_init_then_audit(lpgame, tmp_path):
    loans(300)[0][["score", "home", "status"]].to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.toml").write_text(lpgame("init", "t.csv", "--label", "status", "--bad", "Charged Off"))
    data = json.loads(lpgame("audit", "t.csv", "--scenario", "t.toml", "--json", "--folds", 0, "--anneal"))
    assert sum(data["rows"].values()) == 300 and data["holdout"] is None
    assert data["initial"]["gain"] <= data["equilibrium"]["gain"] <= data["equilibrium"]["gain_bound"]
    check = data["equilibrium"]["check"]
    assert check["adopted"] is False and check["climbed_gain"] == pytest.approx(data["equilibrium"]["gain"], rel=1e-4)
    assert f"annealing on its own reached a gain of {amount(check['gain'])}, and" in " ".join(data["certainty"])


def test_the_full_text_leads_with_the_decision_and_acts_on_no_label(lpgame, files):
    text = lpgame("audit", *files, "--folds", 2, "--full")
    assert text.index("What should I deploy") < text.index("Against one coordinated") < text.index("All approved")
    assert "\x1b" not in text and r"[red]\x1b[31m" in text and "[/bold]" in text


def test_select(lpgame, files):
    data = json.loads(lpgame("select", *files, "--size", 1, "--json", "--folds", 2))
    assert (data["best"]["attributes"], len(data["subsets"]), data["rows"]["left_out"]) == (["usage"], 2, 0)


def test_export_stays_inside_its_folder(lpgame, files, tmp_path):
    lpgame("export", *files, "--out", "programs", "--format", "mps")
    written = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.mps"))
    assert [path.parent for path in written] == [Path("programs")] * 2 and written[1].name == "usage.mps"
    assert all((tmp_path / path).read_text().replace("\n", "").isprintable() for path in written)


def test_export_writes_the_whole_game(lpgame, files, tmp_path):
    lpgame("export", *files, "--out", "programs", "--whole")
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(tmp_path / "programs" / "game.lp"))
    scip.optimize()
    game = lg.build_game(tmp_path / "loans.csv", lg.Scenario.read(tmp_path / "loans.toml"))
    assert scip.getObjVal() == pytest.approx(lg.solve(game).gain, abs=1e-4 * game.money_scale)
    assert "linear" in lpgame("export", *files, "--out", "programs", "--whole", "--format", "mps", fails=True)
    assert "Ask for one" in lpgame("export", *files, "--out", "programs", "--whole", "--card", fails=True)


@pytest.mark.parametrize("source", ["loans.csv", "loans.toml"])
def test_export_replaces_no_input(lpgame, files, source, tmp_path):
    (tmp_path / "usage.lp").hardlink_to(tmp_path / source)
    assert "one of the inputs" in lpgame("export", *files, "--out", ".", fails=True)
    assert (tmp_path / "usage.lp").samefile(tmp_path / source)


@pytest.mark.parametrize(
    ("option", "parameter"),
    [("folds", "folds"), ("bad_rate_at", "approval_rate"), ("method", "method"), ("seed", "seed")],
)
def test_the_audit_command_has_the_defaults_of_the_function(option, parameter):
    of_command, of_function = (inspect.signature(each).parameters for each in (commands.audit, lg.audit))
    assert of_command[option].default == of_function[parameter].default


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["audit", "--report", "missing/r.html"], "the folder missing does not exist"),
        (["audit", "--report", "./loans.csv"], "one of the inputs"),
        (["audit", "--out", "card.txt"], "kind of card file"),
        (["audit", "--out", "both.json", "--report", "both.json"], "different names"),
        (["export", "--out", "loans.toml"], "it is a file"),
        (["select", "--size", "9"], "size is 9"),
    ],
)
def test_mistakes_end_without_a_traceback_or_a_loss(lpgame, files, arguments, words, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert words in lpgame(arguments[0], *files, *arguments[1:], fails=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_init_writes_a_new_file_and_spares_an_edited_one(lpgame, tmp_path):
    table = loans(300)[0].replace("Own", "Öwn")
    table.to_csv(tmp_path / "t.csv", index=False, header=False, encoding="cp1252")
    arguments = ["init", "t.csv", "--label", "column_5", "--bad", "Charged Off", "--no-header", "--encoding", "cp1252"]
    lpgame(*arguments, "--out", "t.toml")
    game = lg.build_game(tmp_path / "t.csv", lg.Scenario.read(tmp_path / "t.toml"))
    assert "Öwn" in game.attribute("column_4").levels
    (tmp_path / "t.toml").write_text("profit = 9000")
    assert "exists" in lpgame(*arguments, "--out", "t.toml", fails=True)
    assert (tmp_path / "t.toml").read_text() == "profit = 9000"


@pytest.mark.parametrize(
    "arguments", [["audit", "--folds", 0], ["select", "--folds", 0, "--size", 1, "--json"], ["export", "--out", "lp"]]
)
def test_several_labels_that_count_as_good_are_named(lpgame, files, arguments, tmp_path):
    (tmp_path / "loans.csv").write_text((tmp_path / "loans.csv").read_text().replace("Fully Paid", "Late", 7))
    assert "and Late (7). If some are not" in " ".join(lpgame(arguments[0], *files, *arguments[1:]).split())


def test_the_words_of_a_fit_mean_nothing_else_in_an_audit(lpgame, files):
    for words in (["--check"], ["--approval-rate", 0.9]):
        assert "No such option" in lpgame("audit", *files, *words, fails=True)
    assert "--bad-rate-at" in lpgame("audit", *files, "--bad-rate-at", 70, fails=True)
    data = json.loads(lpgame("audit", *files, "--json", "--folds", 0, "--bad-rate-at", 1))
    assert data["training"]["initial"]["bad_rate_approved"] == pytest.approx(0.5)  # the scenario's share of bad


def test_the_help_lists_each_command_once_under_its_wing(lpgame):
    text = lpgame("--help")
    listed = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(commands.app).commands)
    assert text.index("The game") < text.index("  export") < text.index("Scorecards") < text.index("  fit")
    assert "no cards" in " ".join(text.split()) and "..." not in text.partition("Options")[2]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("attack loans.csv --scenario loans.toml", 0),
        ("attack absent.csv --scenario loans.toml", 1),
        ("attack loans.csv --scenario loans.toml --cost-factor -1", 1),
        ("attack loans.csv --scenario loans.toml --cost-factor many", 2),
        ("attack loans.csv", 2),
        ("attak", 2),
    ],
)
def test_exit_codes(files, tmp_path, words, code):
    done = subprocess.run([sys.executable, "-m", "lpgame", *words.split()], cwd=tmp_path, capture_output=True)
    assert done.returncode == code and done.stderr.count(b"Error:") == min(code, 1)
