"""A card's checks come back from its files."""

from pathlib import Path

import pandas as pd
import pytest
from checked_cards import ANSWERS, ANY_INFINITY, answers, cases

import lpgame as lg

STORED = Path(__file__).parent / "saved"
POINTS = {"income": {"<2": 0, "2+": 10}, "home": {"rent": 0, "own": 10}}


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_a_card_comes_back_with_its_checks(suffix, tmp_path):
    for card, rows, expected in cases(20, ANY_INFINITY):
        card.write(tmp_path / f"card{suffix}")
        read = lg.Scorecard.read(tmp_path / f"card{suffix}")
        assert read == card and answers(read.decide(rows)[ANSWERS]) == expected
        assert lg.Scorecard.read(tmp_path / f"card{suffix}", cutoff=3).checks == card.checks


@pytest.mark.parametrize("suffix", [".json", ".csv", ".pmml"])
def test_version_2_opens(suffix):
    card = lg.Scorecard.read(STORED / f"version2{suffix}")
    assert card.checks == {"payslip": ("income",), "visit": ("income", "home")}
    assert card.check_prices == {"payslip": 8, "visit": 20.5}
    rows = pd.DataFrame({"fico": [700, 700, 640, 640], "income": [3, 3, 3, 1], "home": ["own", "rent", "own", "boat"]})
    assert answers(card.decide(rows)[ANSWERS]) == [
        (35, "check", "payslip"),
        (25, "check", "payslip"),
        (20, "check", "visit"),
        (-1, "decline", None),
    ]


@pytest.mark.parametrize(
    ("suffix", "old", "new", "words"),
    [
        (".json", '"version": 2', '"version": 1', "only there"),
        (".json", '"visit"', '"payslip"', "a check twice"),
        (".json", "20.5", '"dear"', "damaged at checks.1.price"),
        (".json", "20.5", "-1", "price of check 'visit'"),
        (".csv", ",checks", ",notes", "has lost the list"),
        (".csv", '""visit""', '""payslip""', "a check twice"),
        (".csv", '[""income""]', '[""wage""]', "no points"),
        (".csv", ",,\n", ",,[{}]\n", "different lists"),
        (".csv", '""version"": 2', '""version"": 3', "version after 2"),
    ],
)
def test_damaged_checks_are_refused(suffix, old, new, words, tmp_path):
    path = tmp_path / f"card{suffix}"
    path.write_text((STORED / f"version2{suffix}").read_text().replace(old, new))
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard.read(path)


def test_a_table_without_bins_notices_that_its_checks_are_lost(tmp_path):
    lg.Scorecard(POINTS, 10, checks={"payslip": ["income"]}).write(tmp_path / "card.csv")
    pd.read_csv(tmp_path / "card.csv").drop(columns="checks").to_csv(tmp_path / "card.csv", index=False)
    with pytest.raises(lg.LpgameError, match="has lost the list"):
        lg.Scorecard.read(tmp_path / "card.csv")


def test_another_tools_column_of_that_name_is_passed_over(tmp_path):
    (tmp_path / "card.csv").write_text("attribute,level,points,checks\nx,a,1,[done]\nx,b,5,\n")
    assert not lg.Scorecard.read(tmp_path / "card.csv", 2).checks
