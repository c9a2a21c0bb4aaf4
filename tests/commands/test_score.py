"""`lpgame score` keeps every row and column, and adds the card's verdict."""

import csv
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import lpgame as lg
from lpgame.cli.cards import score

CARD = lg.Scorecard({"fico": {"<660": 0, "660+": 20, None: 5}, "=home": {"rent": 0, "own": 10, None: 1}}, 20)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CARD.write("card.json")
    app = typer.Typer()
    app.command()(score)

    def run(data, *options):
        CliRunner().invoke(app, [data, "--card", "card.json", "--out", "out.csv", *options], catch_exceptions=False)
        with Path("out.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    return run


def test_no_row_or_column_is_lost(run):
    Path("in.csv").write_text(',points,fico,=home\n007,@x,640,own\n,,,\n009,"a\nb",660,RENT\n010,-1.50,,rent\n')
    assert [row[:8] for row in run("in.csv")] == [
        ["", "points", "fico", "'=home", "card_points", "card_decision", "card_reason_1", "card_reason_2"],
        ["007", "'@x", "640", "own", "10", "decline", "fico", ""],
        ["", "", "", "", "6", "decline", "fico", "'=home"],
        ["009", "a\nb", "660", "RENT", "20", "approve", "", ""],
        ["010", "-1.50", "", "rent", "5", "decline", "fico", "'=home"],
    ]


def test_an_empty_line_is_a_row_of_one_column(run):
    lg.Scorecard({"fico": CARD.points["fico"]}, 20).write("card.json")
    Path("in.csv").write_text("fico\n640\n\n700\n")
    assert [row[1] for row in run("in.csv")] == ["points", "0", "5", "20"]


@pytest.mark.parametrize("name", ["in.parquet", "in.xlsx"])
def test_typed_files(run, name):
    rows = pd.DataFrame({"id": [1, 2], "fico": [659.5, None], "=home": "own"}).rename(columns={"=home": " =home"})
    (rows.to_parquet if name == "in.parquet" else rows.to_excel)(name, index=False)
    assert [row[:4] for row in run(name)[1:]] == [["1", "659.5", "own", "10"], ["2", "", "own", "15"]]


def test_file_options(run):
    Path("in.csv").write_text("Title\nwho;fico;=home\nZoë;1.200;own\n", encoding="cp1252")
    written = run("in.csv", "--encoding", "cp1252", "--decimal", ",", "--skip-lines", "1", "--cutoff", "31")
    assert written[1][:5] == ["Zoë", "1.200", "own", "30", "decline"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "no column '=home'"),
        (["--out", "in.csv"], "one of the inputs"),
        (["--out", "out.xlsx"], "End the name in .csv"),
        (["--card", "none.json"], "Cannot read the card"),
        (["--encoding", "none"], "encoding"),
    ],
)
def test_bad_input_writes_nothing(run, options, words):
    Path("in.csv").write_text("id,fico\n1,640\n")
    with pytest.raises(lg.LpgameError, match=words):
        run("in.csv", *options)
    assert not Path("out.csv").exists()


def test_a_card_with_checks_says_whom_to_check(run, capsys):
    lg.Scorecard(CARD.points, 10, checks={"=bureau": ["fico"]}).write("card.json")
    Path("in.csv").write_text("fico,=home\n700,own\n700,rent\n640,rent\n")
    assert [row[2:6] for row in run("in.csv")] == [
        ["points", "decision", "checks", "reason_1"],
        ["30", "approve", "", ""],
        ["20", "check", "'=bureau", ""],
        ["0", "decline", "", "fico"],
    ]
    score(Path("in.csv"), Path("card.json"), Path("out.parquet"))
    assert capsys.readouterr().out == "Wrote out.parquet: 2 of 3 rows are approved, 1 of them subject to a check.\n"
    assert pd.read_parquet("out.parquet")["checks"].fillna("none").tolist() == ["none", "=bureau", "none"]


def test_a_card_without_checks_leaves_their_name_to_the_table(run):
    Path("in.csv").write_text("checks,fico,=home\n1,700,own\n")
    assert run("in.csv")[0][3:6] == ["points", "decision", "reason_1"]
