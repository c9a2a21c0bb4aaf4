"""What a notebook shows. Each display is parsed, so a user's text that became markup would be missed."""

from xml.etree import ElementTree

import pandas as pd
import pytest

import lpgame as lg

NAME = "<i>home</i> & co"
GAME = lg.Game([lg.Attribute(NAME, good=[90, 10], bad=[10, 90])], profit=100)
TABLE = pd.DataFrame({NAME: ["own"] * 40 + ["rent"] * 50 + ["own"] * 10, "y": [0] * 50 + [1] * 50})
SCENARIO = lg.Scenario(label="y", bad=1, profit=100, attributes={NAME: {"flat": 10}}, title=NAME, currency="$")
CARD = lg.Scorecard({NAME: {"rent": 0, "own": 10}}, cutoff=10)


def parsed(shown):
    """The text, and the cells of each row of a table."""
    root = ElementTree.fromstring(shown._repr_html_())
    assert "mathjax_ignore" in root.get("class")
    return "".join(root.itertext()).strip(), [[cell.text for cell in row] for row in root.iter("tr")]


@pytest.mark.parametrize(("find", "error"), [(lg.evaluate, "10.0%"), (lg.solve, "50.0%")])
def test_a_result_shows_its_figures(find, error):
    text, rows = parsed(find(GAME))
    assert ["Error", error] in rows
    assert NAME in text
    assert (["Status", "optimal"] in rows) == (find is lg.solve)


@pytest.mark.parametrize(("card", "level"), [(CARD, "own"), (lg.Scorecard({NAME: [0, 10]}, cutoff=10), "level 1")])
def test_a_card_shows_its_points(card, level):
    text, rows = parsed(card)
    assert "Approves at 10 points or more" in text
    assert rows[-1] == [NAME, level, "10"]


def test_an_attack_shows_who_is_approved_and_by_which_column():
    text, rows = parsed(lg.frozen_attack(TABLE, SCENARIO, CARD))
    assert ["Bad applicants approved", "20.0%", "100.0%"] in rows
    assert NAME in text


def test_a_plan_shows_what_to_buy():
    text, rows = parsed(lg.plan_verification(GAME, [lg.Check(NAME, 0.05, {NAME: lg.fixed()})]))
    assert f"buy {NAME}, for 0.05" in text
    assert rows[1:] == [[NAME, "model", "0.05", "0.1", None], ["none", "model", "0", "0.5", None]]


def test_a_plan_marks_its_ties():
    _, rows = parsed(lg.plan_verification(GAME, [lg.Check(name, 0.05, {NAME: lg.fixed()}) for name in "ab"]))
    assert [row[-1] for row in rows[1:]] == [None, "tied", None, None]


def test_an_audit_shows_its_four_answers_and_its_rules():
    audit = lg.audit(TABLE, SCENARIO, folds=0)
    text, rows = parsed(audit)
    assert text.startswith(NAME)
    assert [each["answer"] in text for each in lg.audit_data(audit)["answers"]] == [True] * 4
    assert ["No classifier", "$0.5", "$0.5"] in rows
