"""A card approves, checks or declines as a brute force does."""

import pandas as pd
import pytest
from checked_cards import ANSWERS, ANY_INFINITY, answers, cases, records

import lpgame as lg
from lpgame.scorecards.cards.checking import check_sets

POINTS = {"income": {"<2": 0, "2+": 10}, "home": {"rent": 0, "own": 10}}


def test_a_table_and_one_applicant_are_decided_as_by_brute_force():
    met = set()
    for card, rows, expected in cases(40, ANY_INFINITY):
        decided = card.decide(rows)
        assert list(decided[ANSWERS].itertuples(index=False, name=None)) == expected
        assert [card.decide(row) for row in records(rows)] == decided.to_dict("records")
        assert card.approves(rows).tolist() == (decided["decision"] != "decline").tolist()
        assert decided.loc[decided["decision"] != "decline", "reason_1"].isna().all()
        met |= {(decision, checks and min(checks.count(", ") + 1, 3)) for _, decision, checks in expected}
    assert met == {("approve", None), ("decline", None), ("check", 1), ("check", 2), ("check", 3)}


def test_the_checks_follow_the_decision_and_the_index_stays():
    card = lg.Scorecard(POINTS, 10, checks={"payslip": ["income"]})
    rows = pd.DataFrame({"income": [3, 3, 1], "home": ["own", "rent", "rent"]}, index=[7, 7, 2])
    decided = card.decide(rows)
    assert list(decided)[:4] == list(card.decide(rows.iloc[0]))[:4] == [*ANSWERS, "reason_1"]
    assert decided.index.tolist() == [7, 7, 2]
    assert answers(decided[ANSWERS]) == [(20, "approve", None), (10, "check", "payslip"), (0, "decline", None)]


def test_sets_go_by_price_then_by_size_and_useless_ones_are_left_out():
    sets = check_sets({"a": ["x"], "b": ["y"], "both": ["x", "y"]}, {"a": 0.2, "b": 0.1, "both": 0.3})
    assert [(each.names, each.unverified) for each in sets] == [
        ((), ("x", "y")),
        (("b",), ("x",)),
        (("a",), ("y",)),
        (("both",), ()),
    ]


@pytest.mark.parametrize(
    ("checks", "prices", "words"),
    [
        (["payslip"], None, "Give each name its columns"),
        ({"payslip": []}, None, "Give a list"),
        ({"payslip": ["wage"]}, None, "'wage', for which the card has no points"),
        ({"payslip": ["income"], "deed": ["home"]}, None, "one for each"),
        ({"payslip": ["income"]}, {"payslip": -1}, "price of check 'payslip'"),
        ({name: ["income"] for name in "abcdefg"}, None, "can carry 6 checks"),
    ],
)
def test_bad_checks_are_refused(checks, prices, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard(POINTS, 10, checks=checks, check_prices=prices)
