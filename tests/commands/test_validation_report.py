"""A card's validation in the text, the page, the notebook and the JSON."""

import json
import math
from dataclasses import replace
from html import escape

import pytest

import lpgame as lg
from lpgame.report.data import plain, validation_data
from lpgame.report.text import WIDTH, as_text
from lpgame.report.validation import describe_validation
from lpgame.report.wording import Words
from lpgame.scorecards.advice.odds import StatedOdds
from support import loans

TABLE, SCENARIO = loans(800)
TITLES = ("Price to fake", "Stated and observed bad rates, on held-out rows", "Attributes by weight")


@pytest.fixture(scope="module")
def comparison():
    return lg.compare_rules(TABLE, SCENARIO, folds=2)


def text_of(validation, **changes):
    data = plain(validation_data(replace(validation, **changes)))
    return as_text(describe_validation(data, Words.of_scenario(SCENARIO)))


@pytest.mark.parametrize(
    ("odds", "hold", "said"),
    [
        (StatedOdds("scale", 600, math.log(50), 20), True, "600 points stand for odds of 50 good to 1 bad"),
        (StatedOdds("line", 600, math.log(12), 41.5), True, "12 good to 1 bad among today's applicants, and 41.5 more"),
        (StatedOdds("line", 600, math.log(3), math.inf), True, "every score stands for odds of 3 good"),
        (StatedOdds("curve", 600, 2, math.nan, ((500, 0), (600, 2))), True, "no one number of points doubles"),
        (StatedOdds("scale", 600, math.log(50), 20), False, "The held-out rows contradict the odds"),
    ],
)
def test_the_scale_is_claimed_only_where_it_holds(comparison, odds, hold, said):
    text = " ".join(text_of(comparison.validation, odds=odds, odds_hold=hold).split())
    assert said in text
    assert ("50 good to 1" in text) == ("20 more double" in text) == (odds.kind == "scale" and hold)


def test_long_labels_wrap_and_lose_nothing(comparison):
    members = [f"purpose_{at}," for at in range(30)]
    levels = comparison.validation.levels.head(2).assign(level=[" ".join(members), "rest"], price=[math.inf, math.nan])
    text = text_of(comparison.validation, levels=levels)
    assert max(map(len, text.splitlines())) <= WIDTH and set(members) <= set(text.split())
    assert [line.split()[-1] for line in text.splitlines() if "purpose_0," in line or " rest " in line] == [
        "cannot",
        "-",
    ]


def test_a_notebook_and_the_page_show_a_comparisons_tables(comparison, tmp_path):
    lg.write_report(comparison, tmp_path / "page.html")
    for shown in (comparison._repr_html_(), (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert all(title in shown for title in TITLES)


def test_the_command_writes_a_page_in_which_users_text_stays_text(lpgame, files, tmp_path):
    data = json.loads(lpgame("fit", *files, "--folds", 0, "--size", 2, "--json", "--report", "fit.html"))
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert "<script" not in page and "<img" not in page and escape("</title><script>") in page
    assert "No rows were held out" in page and data["validation"]["changed_decisions"] is None
    assert all(f">{100 * band['observed_bad_rate']:.1f}%<" in page for band in data["validation"]["bands"])
    assert "would both be" in lpgame("fit", *files, "--report", "c.json", "--out", "c.json", fails=True)


def test_an_audit_validates_the_advised_card_with_its_checks_in_force():
    checks = [{"name": "visit", "price": 0.001, "attributes": {"score": {"fixed": True}}}]
    scenario = SCENARIO.changed(attributes={"usage": {"fixed": True}, "score": {"flat": 1}}, checks=checks)
    audit = lg.audit(TABLE, scenario, folds=2)
    data = json.loads(json.dumps(lg.audit_data(audit), allow_nan=False))
    validation = data["advice"]["validation"]
    assert validation["checks"] == ["visit"] and all(each["price"] is None for each in validation["levels"])
    assert data["advice"]["columns"][0] == validation["attributes"][0]["attribute"] == "score"
    for shown in (audit._repr_html_(), lg.audit_text(data, full=True)):
        assert all(title in shown for title in TITLES)

    del data["advice"]["validation"]
    saved_without = lg.audit_text(data, full=True)
    assert "The card: approved at" in saved_without and not any(title in saved_without for title in TITLES)
