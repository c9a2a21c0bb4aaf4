"""What an audit says first, and what can be done with it once it is saved."""

import copy
import json
import re
import tomllib
from pathlib import Path

import pytest

import lpgame as lg
from lpgame.report import tables
from lpgame.report.saved import describe_changes
from lpgame.report.text import as_text
from lpgame.report.wording import Words
from support import loans, selection_text

TABLE, PLAIN = loans(3_000)
SCENARIO = PLAIN.changed(
    title="Loans of March",
    currency="$",
    bad_share=0.3,
    miss_cost=900,
    false_alarm_cost=500,
    attributes={"income": {"per_unit": 0.001, "edges": [35000, 50000]}, "usage": {"fixed": True}},
    checks=[{"name": "payslip", "price": 2, "attributes": {"income": {"fixed": True}}}],
)
ON_INCOME = lg.Scorecard({"income": [0, 10, 10]}, cutoff=10)
VERSION_1 = Path(__file__).parent / "audits" / "version1.json"


@pytest.fixture(scope="module")
def data():
    return json.loads(json.dumps(lg.audit_data(lg.audit(TABLE, SCENARIO, score=ON_INCOME, folds=3))))


def flat(text):
    return " ".join(text.split())


def test_it_says_that_my_rule_costs_more_than_having_none(data):
    # Everyone can afford a high income, so all the bad get through, while the good on low incomes are still declined.
    declined = (TABLE["income"][TABLE["status"] == "Fully Paid"] < 35000).mean()
    gamed = 0.3 * 900 + 0.7 * 500 * declined
    answer = data["answers"][0]["answer"]
    assert answer.startswith("Your points table costs $") and "Naive Bayes" not in " ".join(data["verdict"])
    assert f"${gamed:.0f} once people game it, if 100.0% of the bad lie where it pays." in answer
    assert "That is more than the $270 of having no classifier" in answer


def test_the_checks_and_the_columns_agree(data):
    _, deploy, checks, _ = data["verdict"]
    advice = data["advice"]
    assert checks.startswith("Buy payslip.") and f"comes to ${2 * advice['checked_share']:.2f} for each" in checks
    assert "card on income and usage" in deploy and "body lies" in deploy
    declined, checked = advice["declined_share_today"], advice["checked_share_today"]
    assert f"declines {declined:.1%} of today's applicants and checks {checked:.1%}" in deploy
    assert 0 < checked <= 1 - declined + 1e-12
    assert not re.search(r"\b[Dd]rop\b", lg.audit_text(data, full=True))


def test_the_text_is_one_screen_and_names_what_it_is_about(data):
    lines = lg.audit_text(data).splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 100
    assert lines[0] == "Loans of March" and lines[2] == f"Amounts in $; lpgame {data['about']['version']}"
    text = flat(" ".join(lines))
    assert text.index("How sure is that?") < text.index("Against one coordinated adversary")
    assert "Gini" not in text


def test_the_words_are_a_practitioners(data):
    text = flat(lg.audit_text(data, full=True))
    assert not re.search("bad object|everyone alike|by the model|worst.case", text, re.IGNORECASE)
    for words in ("Bad applicants approved", "Good applicants declined", "Gini", "KS", "bad applicant gains $1,000"):
        assert words in text


def test_no_table_mixes_the_game_of_one_attribute_with_that_of_all(data):
    alone, together = tables.attributes_alone(data), tables.attributes_faked(data)
    assert "Cost saved" in alone.header and not any("Faked" in name for name in alone.header)
    assert together.header == ["Attribute", "Faked by"]


def test_mail_has_its_own_nouns_and_no_rule_may_beat_having_none():
    nouns = {"one": "message", "many": "messages", "approved": "delivered", "declined": "blocked"}
    scenario = PLAIN.changed(nouns=nouns, bad_share=0.3, attributes={"income": {}})
    text = flat(lg.audit_text(lg.audit(TABLE, scenario, folds=2), full=True))
    assert "no rule is shown to do better" in text and "no classifier (all delivered)" in text
    assert "Good messages blocked" in text and not re.search("applicant|approved|declined", text)


@pytest.mark.parametrize(
    ("currency", "value", "shown"),
    [
        ("$", 1234.4, "$1,234"),
        ("€", -2.5, "-€2.50"),
        ("CHF", 907.2, "907 CHF"),
        ("$", 0.0123, "$0.0123"),
        ("", 2.5, "2.5"),
    ],
)
def test_money(currency, value, shown):
    assert Words.of_scenario(PLAIN.changed(currency=currency)).money(value) == shown


def test_a_selection_shows_its_ties():
    twins = TABLE.assign(twin=TABLE["score"])
    scenario = PLAIN.changed(attributes={"score": {"fixed": True}, "twin": {"fixed": True}})
    text = selection_text(lg.select(twins, scenario, size=1, folds=3))
    assert re.search(r"score +chosen", text) and re.search(r"twin +tied", text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_audit_reads_back(data, encoding, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(data, indent=2), encoding=encoding, newline="\r\n")
    assert lg.read_audit(tmp_path / "a.json") == data


def test_the_page_is_made_again_from_json(lpgame, files, tmp_path):
    scenario = tmp_path / "loans.toml"
    scenario.write_text(scenario.read_text() + "score = { fixed = true }\n")  # a column that is worth a card
    saved = lpgame("audit", *files, "--folds", 2, "--json", "--report", "first.html", "--out", "card.json")
    (tmp_path / "a.json").write_text(saved)
    lpgame("report", "a.json")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "first.html").read_bytes()
    advised, card = json.loads(saved)["advice"]["card"], lg.Scorecard.read(tmp_path / "card.json")
    assert (card.cutoff, card.table().to_dict("records")) == (advised["cutoff"], advised["points"])
    assert json.loads(saved)["about"]["table"] == "loans.csv"
    assert "Loans of March" in lpgame("compare", "a.json", VERSION_1)


def test_an_audit_of_format_version_1_opens(tmp_path):
    saved = lg.read_audit(VERSION_1)
    lg.write_report(saved, tmp_path / "page.html")
    assert "Buy payslip" in (tmp_path / "page.html").read_text() and "Buy payslip" in lg.audit_text(saved, full=True)


def test_a_saved_check_without_the_climb_is_not_credited_to_annealing(tmp_path):
    saved = lg.read_audit(VERSION_1)
    saved["equilibrium"]["check"] = {"gain": 512.0, "adopted": False}
    saved["certainty"].append("Annealing, run as a check, reached a gain of 512: nothing better.")
    lg.write_report(saved, tmp_path / "page.html")
    for shown in (flat((tmp_path / "page.html").read_text()), flat(lg.audit_text(saved, full=True))):
        assert "The better of annealing and a hill climb" in shown and "reached a gain of 512" in shown
        assert "Annealing, run as a check" not in shown


def test_compare_shows_only_what_changed(data):
    later = copy.deepcopy(data)
    later["individuals"]["current"]["expected_cost"] = 1234.0
    later["advice"]["checks"] = []
    later["settings"]["profit"] = 2000.0
    text = flat(as_text(describe_changes(data, later)))
    assert re.search(r"My rule, gamed \$\d+ \$1,234", text) and "Checks payslip none" in text
    assert "profit 1,000 2,000" in text and "Hardened" not in text
    assert as_text(describe_changes(data, data)).startswith("Nothing has changed")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "damaged"),
        ("[]", "no saved audit"),
        ('{"equilibrium": {}}', "no saved audit"),
        ('{"equilibrium": {}, "format_version": 2}', "format version 2"),
        (None, "Cannot read"),
    ],
)
def test_a_file_that_is_no_audit_is_named(text, cause, tmp_path):
    if text is not None:
        (tmp_path / "a.json").write_text(text)
    with pytest.raises(lg.LpgameError, match=cause):
        lg.read_audit(tmp_path / "a.json")


def test_a_missing_part_is_named(lpgame, data, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({key: value for key, value in data.items() if key != "advice"}))
    assert "'advice'" in lpgame("report", "a.json", fails=True) and not (tmp_path / "a.html").exists()


def test_a_card_that_fails_on_the_test_rows_is_not_advised():
    scenario = PLAIN.changed(attributes={"score": {"fixed": True}})
    reversed_later = TABLE.assign(score=1400 - TABLE["score"])
    _, deploy, _, how_sure = lg.audit_data(lg.audit(TABLE, scenario, test=reversed_later, folds=0))["verdict"]
    assert deploy.startswith("Use no classifier") and "On test rows, even the best change saves little" in how_sure


def test_a_starter_scenario_gets_no_advice_to_deploy_until_its_stakes_and_costs_are_set():
    draft = lg.Scenario(**tomllib.loads(lg.starter_scenario(TABLE, "status", "Charged Off")))
    draft = draft.changed(attributes=draft.attributes | {"usage": {"fixed": True}})
    with_stakes = draft.changed(miss_cost=900, false_alarm_cost=500)
    with_costs = with_stakes.changed(attributes=draft.attributes | {"home": {"flat": 60}})
    answers = [lg.audit_data(lg.audit(TABLE, each, folds=2))["verdict"][1] for each in (draft, with_stakes, with_costs)]
    assert answers[0].startswith("First set the scenario's stakes and costs of faking")
    assert answers[1].startswith("First set the scenario's costs of faking")
    assert ["Deploy" in each for each in answers] == [False, False, True]
